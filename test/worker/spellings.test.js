// The layers that turn other spellings into the usual ones.
import { BlockList } from 'node:net';
import t from 'tap';
import { buildSet } from '../../dist/src/rules/build-set.js';
import { readRuleFile } from '../../dist/src/rules/read-file.js';
import { WINDOW_GROUP_COUNT } from '../../dist/src/rules/tables/layout.js';
import { MAX_SIGNS } from '../../dist/src/rules/tables/run-signs.js';
import { redact } from '../support/redaction.js';
import { inChunks, onEachBackend, startServer } from '../support/server.js';

const FEED = [
  'https://a.test/x',
  'http://a.test/y?q',
  'https://site.test',
  'domain.test',
  'bare.test/z',
  'https://twin.test:443/x',
  '203.0.113.1',
  '198.51.100.0/24',
];

/** A text, with its hit marked by « and », and then the hit's rule and layers. */
const ADDRESSES = [
  ['GET «https://a.test:443/x» 200', 'https://a.test/x', 'address'],
  ['«HTTP://A.test:80/y?q»&r', 'http://a.test/y?q', 'address'],
  ['«https://a.test/x» https://b.test:443/x', 'https://a.test/x'],
  ['http://b.test:80/?to=«https://a.test:443/x»', 'https://a.test/x', 'address'],
  ['url=«bare.test:443/z»', 'bare.test/z', 'address'],
  ['http://«bare.test:80/z»', 'bare.test/z', 'address'],
  ['«u=https%3A%2F%2Fa.test%3A443%2Fx»', 'https://a.test/x', 'percent,address'],
  ['«https://a.test:443/x%20y»', 'https://a.test/x', 'percent,address'],
  ['«https://a.test:443/x»/b%20c', 'https://a.test/x', 'address'],
  ['https://b.test:443/x%20y «https://a.test:443/%78» http://b.test:80/%78', 'https://a.test/x', 'percent,address'],
  ['«https://site.test»:443/x', 'https://site.test'],
  ['https://«domain.test»:443/x', 'domain.test'],
  ['http://«203.0.113.1»:80/x', '203.0.113.1'],
  ['«https://twin.test:443/x»', 'https://twin.test:443/x'],
  ['«https://twin.test:443/x»%20y', 'https://twin.test:443/x'],
  ['https://a.test:80/x http://a.test:443/y?q https://a.test:4430/x https://a.test:443/xy ftp://bare.test:80/z'],
  ['[«::ffff:cb00:7101»]:80', '203.0.113.1', 'address'],
  ['ip:«::FFFF:CB00:7101»', '203.0.113.1', 'address'],
  ['/«0:0:0:0:0:ffff:cb00:7101»:8080', '203.0.113.1', 'address'],
  ['«0000:0000:0000:0000:0000:ffff:c633:64ff»', '198.51.100.0/24', 'address'],
  ['IP «0::ffff:c633:6400».443 > x', '198.51.100.0/24', 'address'],
  ['::ffff:«203.0.113.1» ::ffff:a00:1', '203.0.113.1'],
  [
    '::ffff:cb00:7102 2001:db8::ffff:cb00:7101 ::ffff:cb00:7101:1 ::cb00:7101 1:0:0:0:0:ffff:cb00:7101 0:ffff:cb00:7101',
  ],
];

const NUMBERS = [
  ['カード番号：«４１１１　１１１１　１１１１　１１１１»です', 'payment-card', 'fullwidth'],
  ['卡号«５５５５５５５５５５５５４４４４»，谢谢', 'payment-card', 'fullwidth'],
  ['«３７８２－８２２４６３－１０００５»', 'payment-card', 'fullwidth'],
  ['«４０１２ー８８８８ー８８８８ー１８８１»', 'payment-card', 'fullwidth'],
  ['«５１０５ｰ１０５１ｰ０５１０ｰ５１００»', 'payment-card', 'fullwidth'],
  ['«４２４２ 4242 4242 4242»', 'payment-card', 'fullwidth'],
  ['２０２４年：«4111 1111 1111 1111»。', 'payment-card'],
  ['«ＤＥ８９３７０４００４４０５３２０１３０００»', 'iban', 'fullwidth'],
  ['«ａｎｎ１２３＠ｃｏｒｐ．ｔｅｓｔ»', 'email-address', 'fullwidth'],
  [String.raw`"«\uff14\uff11\uff11\uff11111111111111»"`, 'payment-card', 'escape,fullwidth'],
  ['４１１１　１１１１　１１１１　１１１２、９４１１１１１１１１１１１１１１１'],
];

/** All cases in one text, after `lead`, and the hits that it must give. */
function joined(cases, separator = '\n', lead = '') {
  let text = lead;
  const hits = [];
  for (const [marked, ruleId, layers] of cases) {
    const [before, hit = '', after = ''] = marked.split(/[«»]/);
    const start = Buffer.byteLength(text + before);
    if (ruleId) hits.push([start, start + Buffer.byteLength(hit), ruleId, layers]);
    text += before + hit + after + separator;
  }
  return { bytes: Buffer.from(text), hits };
}

const hitsIn = ({ hits }) =>
  hits
    .map(({ start, end, ruleId, decoded }) => [start, end, ruleId, decoded?.layers.join()])
    .sort((a, b) => a[0] - b[0]);

async function givesItsHits(t, server, set, cases) {
  const { service } = server;
  const usual = service.tuning;
  const lines = joined(cases);
  for (const batchBytes of [usual.batchBytes, 37, 101]) {
    service.tuning = { ...usual, batchBytes, marginBytes: 0 };
    t.same(hitsIn(await server.upload(set, inChunks(lines.bytes, batchBytes))), lines.hits, `${set} by ${batchBytes}`);
  }
  // The first hit lies across the end of a cell.
  const line = joined(cases, ' | ', '- '.repeat(16_378));
  for (const batchBytes of [usual.batchBytes, 32_771]) {
    service.tuning = { ...usual, batchBytes };
    t.same(hitsIn(await server.upload(set, line.bytes)), line.hits, `${set} in a long line`);
  }
  service.tuning = usual;
}

const server = await startServer(t);
const putFeed = (server, name, lines) => server.call('PUT', `/v1/rulesets/${name}?format=indicators`, lines.join('\n'));
await putFeed(server, 'feed', FEED);

await t.test('an indicator hits once, with a default port and in hex', async (t) => {
  await onEachBackend(t, async (t, backend) => {
    const own = await startServer(t, { backend });
    await putFeed(own, 'feed', FEED);
    await givesItsHits(t, own, 'feed', ADDRESSES);
  });
  const { rules } = (await server.call('GET', '/v1/rulesets/feed')).body;
  await server.put('signless', ...rules);
  await givesItsHits(t, server, 'signless?decode=percent,address', ADDRESSES);
});

await t.test('also within other layers, and where hits are only counted', async (t) => {
  const { bytes, hits } = joined(ADDRESSES);
  const json = String.raw`"https:\/\/a.test:443\/x"`;
  t.same(hitsIn(await server.upload('feed?decode=escape,address', json)), [[1, 24, FEED[0], 'escape,address']]);
  const long = Buffer.concat([Buffer.alloc(70_000, '- \n'), bytes]).toString('base64');
  t.equal((await server.upload('feed?decode=base64,percent,address', long)).hits.length, hits.length);
  const dense = Buffer.concat([Buffer.from('domain.test\n'.repeat(20_000)), bytes, Buffer.alloc(99, '\n')]);
  t.equal((await server.upload('feed?countOnly', dense)).summary.hits, 20_000 + hits.length);
});

await t.test('their signs cost no pass over the text', async (t) => {
  const { tables, signs } = buildSet([readRuleFile(Buffer.from(`${FEED[0]}\n203.0.113.1`), 'indicators').definition]);
  t.same([tables[WINDOW_GROUP_COUNT], signs.groupCount, signs.of.length], [0, 1, MAX_SIGNS]);
});

await t.test('only indicators gain from that', async (t) => {
  const { hits } = await server.upload('feed,pii', 'from ::ffff:cb00:7101');
  t.same(hits.map(({ ruleId }) => ruleId).sort(), ['203.0.113.1', 'ipv6-address']);
});

await t.test('a mapped address is in a range if the system says so', async (t) => {
  const range = new BlockList();
  range.addRange('0.255.9.250', '1.0.16.3');
  await putFeed(server, 'range', ['0.255.9.250-1.0.16.3']);
  const groups = ['0', 'ff', '00fe', '100', '101', '9f9', '9FA', '1003', '1004', 'ffff'];
  const texts = groups.flatMap((high) => groups.map((low) => `::ffff:${high}:${low}`));
  const inRange = texts.filter((text) => range.check(text, 'ipv6'));
  const line = texts.join(' ');
  t.same(
    hitsIn(await server.upload('range', line)).map(([start, end]) => line.slice(start, end)),
    inRange,
  );
  t.ok(inRange.length > 0);
});

await t.test('full-width digits are digits', async (t) => {
  await onEachBackend(t, async (t, backend) => givesItsHits(t, await startServer(t, { backend }), 'pii', NUMBERS));
  const { bytes, hits } = joined(NUMBERS);
  t.equal((await server.upload('pii', Buffer.from(`\ufeff${bytes}`, 'utf16le'))).hits.length, hits.length);
  const without = NUMBERS.map(([marked]) => `${marked.replace(/«.*»/, '')}\n`).join('');
  t.equal(String(await redact(server, 'pii?replace=remove', bytes)), without);
});
