import { BlockList } from 'node:net';
import fc from 'fast-check';
import t from 'tap';
import { AddressRange } from '../../dist/src/rules/address.js';
import { inChunks, startServer } from '../support/server.js';

const server = await startServer(t);

/** In each text, the hit is marked with « and ». */
async function hitsMarked(t, rule, marked) {
  const texts = marked.map((text) => text.replace(/[«»]/g, ''));
  const { body } = await server.scan([{ id: 'r', ...rule }], texts, { decode: [] });
  for (const { inputIndex: i, start, end } of body.hits.toReversed()) {
    texts[i] = `${texts[i].slice(0, start)}«${texts[i].slice(start, end)}»${texts[i].slice(end)}`;
  }
  t.same(texts, marked, JSON.stringify(rule));
  const counted = await server.scan([{ id: 'r', ...rule }], [marked.join('\n').replace(/[«»]/g, '')], {
    countOnly: true,
  });
  t.equal(counted.body.summary.hits, body.hits.length, 'as many are counted');
}

await t.test('an IPv4 address is matched as an address', async (t) => {
  const texts = [
    ...['«A»', 'IP «A».443 > 10.0.0.1.5: x', 'IP 10.0.0.1.5 > «A».https: x', 'from «A».', '«A»:80', '::ffff:«A»'],
    ...['«A»-198.51.100.1', 'ip-«A»', '1.A', '1A', 'A77', 'A.1.2', 'A.example', 'A.123456', 'vA'],
  ].map((text) => text.replace('A', '203.0.113.7'));
  await hitsMarked(t, { literal: '203.0.113.7', indicator: true }, texts);
  await hitsMarked(t, { address: '203.0.113.7' }, texts);
});

await t.test('IPv4 ranges', async (t) => {
  await hitsMarked(t, { address: '203.0.113.9/24' }, ['«203.0.113.0» «203.0.113.255»', '203.0.114.9', '203.0.113.256']);
  await hitsMarked(t, { address: '10.0.0.250-10.0.1.3' }, ['10.0.0.249 «10.0.0.250» «10.0.1.3» 10.0.1.4']);
});

await t.test('an IPv6 address hits in any spelling, and never as part of another', async (t) => {
  await hitsMarked(t, { address: '2001:DB8:0::1' }, [
    ...[
      '«2001:db8::1»',
      '[«2001:0DB8:0000:0000:0000:0000:0000:0001»]:443',
      '«2001:db8:0:0::0:01»',
      '«2001:db8::0.0.0.1»',
    ],
    ...[
      '«2001:db8::1».443 >',
      '«2001:db8::1»: failed',
      '«2001:db8:0:0:0:0:0:1»:443',
      'IPv6:«2001:db8::1»',
      '«2001:db8::1»%eth0',
    ],
    ...['2001:db8::10', '2001:db8::1:2', '2001:db8::1a', 'a:2001:db8::1', '12001:db8::1', '2001:db8::1.2.3.4'],
  ]);
  await hitsMarked(t, { address: '2001:db8::' }, ['«2001:db8::» «2001:db8::0»', '2001:db8::5']);
  await hitsMarked(t, { address: '2001:db8::/33' }, [
    '«2001:db8:7fff::1» 2001:db8:8000::1 «2001:db8::a:b».80',
    '2001:db8:1',
  ]);
});

await t.test('the pattern of a range matches every spelling of every address in it', async (t) => {
  const groups = fc.array(fc.oneof(fc.constant(0), fc.nat(0xff), fc.nat(0xffff)), { minLength: 8, maxLength: 8 });
  const cases = [groups, groups, fc.nat(128), fc.nat(7), fc.nat(4), fc.boolean()];
  const property = fc.property(...cases, (own, other, bits, from, width, isDotted) => {
    const mixed = own.map((group, i) => (16 * i < bits ? group : other[i]));
    const parts = mixed.map((group) => group.toString(16).padStart(width, '0'));
    if (isDotted)
      parts.splice(
        6,
        2,
        mixed
          .slice(6)
          .flatMap((group) => [group >> 8, group & 255])
          .join('.'),
      );
    let to = from;
    while (to < (isDotted ? 6 : 8) && mixed[to] === 0) to++;
    const text = to > from ? `${parts.slice(0, from).join(':')}::${parts.slice(to).join(':')}` : parts.join(':');
    const network = own.map((group) => group.toString(16)).join(':');
    const range = new AddressRange(`${network}/${bits}`);
    const list = new BlockList();
    list.addSubnet(network, bits, 'ipv6');
    const match = new RegExp(`^(?:${range.regex.replace('(?i)', '')})(?!\\w)`).exec(text);
    return list.check(text, 'ipv6') && range.has(text) && match?.[0] === text;
  });
  t.doesNotThrow(() => fc.assert(property, { numRuns: 500 }));
});

await t.test('a URL hits what lies under it', async (t) => {
  const url = (literal) => ({ literal, indicator: true });
  await hitsMarked(t, url('http://bad.test/a'), ['«http://bad.test/a»/b «http://bad.test/a»?c', 'http://bad.test/ab']);
  await hitsMarked(t, url('http://bad.test/a/'), ['«http://bad.test/a/»b.exe', 'xhttp://bad.test/a/b']);
  await hitsMarked(t, url('/gate.php?id='), ['a.test«/gate.php?id=»7']);
});

await t.test('the same hits however an upload is cut', async (t) => {
  const own = await startServer(t, { tuning: { batchBytes: 4096, marginBytes: 1 } });
  await own.put('ips', { id: 'one', literal: '1.2.3.4', indicator: true });
  await own.put('nets', { id: 'net', address: '2001:db8::/32' });
  const text = Buffer.from('1.2.3.4.https: 1.2.3.4.65535.1 9.1.2.3.4 2001:db8::1.80 a:2001:db8::1 \n'.repeat(3000));
  t.same((await own.upload('ips?countOnly', inChunks(text, 1000))).body.summary.hitsByRule, { one: 3000 });
  t.same((await own.upload('nets?countOnly', inChunks(text, 1000))).body.summary.hitsByRule, { net: 3000 });
});

await t.test('a bad address is refused', async (t) => {
  const bad = ['1.2.3', '1.2.3.4/33', '1.2.3.9-1.2.3.4', '1.2.3.4-::1', ''];
  const { body } = await server.put('bad', ...bad.map((address, i) => ({ id: `r${i}`, address })));
  t.match(
    body.errors,
    bad.map((_, i) => ({ ruleId: `r${i}`, message: /`address` must be/ })),
  );
});
