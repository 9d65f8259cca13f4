import { createHmac } from 'node:crypto';
import t from 'tap';
import { bytesOf, finishSending, FORM, isProblem, KiB, MiB, placesOf, spoolEmpties } from '../support/requests.js';
import { inChunks, NDJSON, readAnswer, spansOf, startServer, TOKEN, TOKEN_RULE } from '../support/server.js';

async function startWithToken(t, settings) {
  const started = await startServer(t, settings);
  await started.put('token', TOKEN_RULE);
  return started;
}

const server = await startWithToken(t);

await t.test('text and base64 inputs', async (t) => {
  const rules = [TOKEN_RULE, { id: 'A', literal: 'tok' }];
  const inputs = [{ name: 'z.env', text: `é ${TOKEN}` }, '', bytesOf([0xff], TOKEN), `${' '.repeat(100_000)}tok`];
  const { hits, summary } = await server.scan(rules, inputs);
  t.same(
    hits.map(({ inputIndex, input, start, ruleId }) => [inputIndex, input, start, ruleId]),
    [
      [0, 'z.env', 3, 'A'],
      [0, 'z.env', 3, 'T'],
      [2, 'input-2', 1, 'A'],
      [2, 'input-2', 1, 'T'],
      [3, 'input-3', 100_000, 'A'],
    ],
  );
  t.has(summary, { status: 'complete', inputs: 4, bytes: 100_031, hits: 5, hitsByRule: { A: 3, T: 2 } });
  t.same((await server.scan('token', ['tok_ab12', 'cd34'])).hits, [], 'no match spans two inputs');
  const anchored = await server.scan([{ id: 'r', regex: '^a$' }], ['a', 'a']);
  t.same(placesOf(anchored), ['input-0@0', 'input-1@0'], 'each input has edges of its own');
  const wrapped = bytesOf([0xfb, 0xff], TOKEN).toString('base64url').replace(/.{8}/g, '$&\r\n');
  t.same(spansOf(await server.scan('token', [{ base64: wrapped }])), [[2, 14]], 'base64url in lines');
});

await t.test('bad requests say what to change', async (t) => {
  const inputs = [{ text: 'a' }];
  const cases = [
    [{ inputs }, /exactly one of `ruleset` and `rules`/],
    [{ ruleset: 'token', rules: [TOKEN_RULE], inputs }, /exactly one of `ruleset` and `rules`/],
    [{ ruleset: 'token', inputs: [] }, /inputs/],
    [{ ruleset: 'token', inputs: [{ text: 'a' }, { name: 'b' }] }, /inputs\/1 must have exactly one/],
    [{ ruleset: 'token', inputs: [{ text: 'a', base64: 'YQ==' }] }, /inputs\/0 must have exactly one/],
    [{ ruleset: 'token', inputs: [{ base64: 'YQ==YQ==' }] }, /not valid base64/],
    [{ ruleset: 'token', inputs: [{ txt: 'a' }] }, /`txt`/],
    [{ ruleset: 'token', inputs, options: { reveal: 'yes' } }, /reveal must be boolean/],
    [{ ruleset: 'token', inputs, options: { maxHitsPerRule: -1 } }, /maxHitsPerRule/],
  ];
  for (const [body, detail] of cases) {
    isProblem(t, await server.call('POST', '/v1/scan', body), 400, 'invalid_request', detail);
  }
  isProblem(t, await server.upload('token?revael=true', 'a'), 400, 'invalid_request', /`revael`/);
  isProblem(t, await server.upload('nothing', 'a'), 404, 'ruleset_not_found', /PUT/);
  isProblem(t, await server.scan([{ id: 'r', regex: '(' }], ['a']), 422, 'invalid_rules');
  isProblem(t, await server.upload('token', 'a', { accept: 'text/html' }), 406, 'not_acceptable', /x-ndjson/);
  isProblem(t, await server.call('POST', '/v1/scan', 'a'), 415, 'unsupported_media_type', /application\/json/);
  isProblem(t, await server.upload('token', 'a', { 'content-encoding': 'br' }), 415, 'unsupported_media_type');
});

await t.test('a raw body is the content, whatever its type', async (t) => {
  const types = ['application/json', 'text/plain; charset=utf-16', 'application/x-www-form-urlencoded', ';;', ''];
  for (const type of types) {
    const answer = await server.upload('token?name=a%20b.txt', `{"k": ${TOKEN}`, { 'content-type': type });
    t.same(placesOf(answer), ['a b.txt@6'], `type ${JSON.stringify(type)}`);
  }
  t.same(placesOf(await server.upload('token', { k: TOKEN })), ['input-0@6'], 'valid JSON');
  t.has((await server.upload('token')).summary, { status: 'complete', inputs: 1, bytes: 0 }, 'no body');
});

await t.test('JSON, NDJSON and server-sent events say the same', async (t) => {
  const text = `${TOKEN}\n\n${TOKEN}`;
  const document = await server.upload('token', text, { accept: '*/*' });
  const lines = await server.upload('token', text, NDJSON);
  const sent = await server.upload('token', text, { accept: 'application/json;q=0.5, text/event-stream' });
  t.match(sent.headers['content-type'], /^text\/event-stream/);
  const frames = [...sent.text.matchAll(/^id: (\d+)\nevent: (\w+)\ndata: (.*)\n\n/gm)];
  const events = frames.map((frame) => JSON.parse(frame[3]));
  t.same(
    frames.map(([, id, name]) => [Number(id), name]),
    events.map(({ seq, type }) => [seq, type]),
  );
  for (const stream of [lines.events, events]) {
    const hits = stream.filter(({ type }) => type === 'hit').sort((a, b) => a.start - b.start);
    t.same(
      hits,
      document.hits.map((hit, i) => ({ seq: hits[i].seq, type: 'hit', ...hit })),
    );
    t.ok(
      stream.every(({ seq }, i) => i === 0 || seq > stream[i - 1].seq),
      'seq rises',
    );
    t.has(stream.at(-1), { type: 'summary', status: 'complete', hits: 2, bytes: 26, ruleset: 'token' });
  }
});

await t.test('a hit holds its text only on request', async (t) => {
  t.notMatch((await server.upload('token', TOKEN)).text, 'ab12cd34');
  t.has((await server.upload('token?reveal', TOKEN)).hits[0], { text: TOKEN });
  const words = ['abc', 'abcd', 'abcdefgh', 'x'.repeat(99), '😀é€ß😀é€ß'];
  const { hits } = await server.scan([{ id: 'r', regex: '.+' }], words, { reveal: true });
  t.same(
    hits.map(({ preview, text }) => [preview, text]),
    ['', 'a', 'ab', 'xxxx', '😀é'].map((preview, i) => [preview, words[i]]),
  );
});

await t.test('fingerprints', async (t) => {
  const digest = (hash) => hash.update(`T\0a.env\0${TOKEN}`).digest('hex').slice(0, 32);
  const fingerprintsFrom = async (from) =>
    (await from.upload('token?name=a.env', `${TOKEN}\n  ${TOKEN}`)).hits.map((hit) => hit.fingerprint);
  t.match(
    await fingerprintsFrom(server),
    [/^\w{16}0{7}10{7}1$/, /^\w{16}0{7}20{7}3$/],
    'so short a token could be guessed',
  );
  const keyed = await startWithToken(t, { fingerprintKey: 'pepper' });
  t.same(await fingerprintsFrom(keyed), Array(2).fill(digest(createHmac('sha256', 'pepper'))));
});

await t.test('countOnly and maxHitsPerRule', async (t) => {
  const inputs = [`${TOKEN} ${TOKEN}`, `${TOKEN} ${TOKEN}`];
  const counted = await server.scan('token', inputs, { countOnly: true, maxHitsPerRule: 1 });
  t.same([counted.hits, counted.summary.hits, counted.summary.status], [[], 4, 'complete']);
  for (const headers of [{}, NDJSON]) {
    const capped = await server.scan('token', inputs, { maxHitsPerRule: 3 }, headers);
    t.same(placesOf(capped).sort(), ['input-0@0', 'input-0@13', 'input-1@0'], 'the cap is for the whole scan');
    t.has(capped.summary, { status: 'partial', hits: 4, truncatedRules: ['T'] });
  }
  t.equal((await server.scan('token', inputs, { maxHitsPerRule: 4 })).summary.status, 'complete');
});

await t.test('--max-json-hits, --max-reveal and --max-input', async (t) => {
  const small = await startWithToken(t, { limits: { maxJsonHits: 2, maxReveal: 5, maxInput: 100 * KiB } });
  t.equal((await small.upload('token', TOKEN.repeat(2))).summary.status, 'complete');
  const capped = await small.upload('token', TOKEN.repeat(3));
  t.same(placesOf(capped), ['input-0@0', 'input-0@12']);
  t.has(capped.summary, { status: 'partial', hits: 3, truncatedRules: ['T'] });
  t.equal((await small.upload('token', TOKEN.repeat(3), NDJSON)).hits.length, 3, 'streams have no limit');
  t.has((await small.upload('token?reveal', TOKEN)).hits[0], { text: 'tok_a', textTruncated: true });

  t.equal((await small.upload('token', Buffer.alloc(100 * KiB))).summary.status, 'complete');
  const tooLong = Buffer.alloc(100 * KiB + 1);
  isProblem(t, await small.upload('token', tooLong), 413, 'limit_exceeded', /100 KiB .*--max-input/);
  const { summary } = await small.upload('token', inChunks(tooLong, KiB), NDJSON);
  t.match(summary, { status: 'failed', error: { detail: /--max-input/ } });
  const text = await small.scan('token', [' '.repeat(200 * KiB)]);
  t.equal(text.summary?.status, 'complete', 'text in a JSON body is not a streamed input');
  await spoolEmpties(t, small);
});

await t.test('--max-spool', async (t) => {
  const small = await startWithToken(t, { limits: { maxSpool: 2 * MiB } });
  await small.put('block', { id: 'block', regex: 'BEGIN[a-z]+END' });
  const run = Buffer.alloc(12 * MiB, 'a');
  const harmless = await small.upload('block', bytesOf(run, 'BEGINxEND'));
  t.same(spansOf(harmless), [[run.length, run.length + 9]], 'a larger upload passes');

  const open = bytesOf('BEGIN', run, 'END');
  isProblem(t, await small.upload('block', open), 413, 'spool_full', /2 MiB .*--max-spool/);
  t.match((await small.upload('block', open, NDJSON)).summary, { status: 'failed', error: { code: 'spool_full' } });
  await spoolEmpties(t, small);

  const { request, response } = small.open('POST', '/v1/scan/token', NDJSON);
  await finishSending(request, bytesOf(TOKEN.repeat(150_000), run, run));
  const unread = await readAnswer(await response);
  t.match(unread.summary, { status: 'failed', error: { detail: /--max-spool/ } }, 'unread hits count too');
  await spoolEmpties(t, small);
});

await t.test('a deadline ends a scan whose upload has stalled', async (t) => {
  async function stall(target, path, headers) {
    const { request, response } = target.open('POST', `/v1/scan/${path}`, headers);
    request.write(TOKEN);
    const answer = await readAnswer(await response);
    request.destroy();
    return answer;
  }
  isProblem(t, await stall(server, 'token?timeoutMs=50'), 408, 'timeout', /timeoutMs of 50/);
  isProblem(t, await stall(server, 'token?timeoutMs=50', FORM), 408, 'timeout');
  t.has((await stall(server, 'token?timeoutMs=50', NDJSON)).summary, { status: 'failed', error: { code: 'timeout' } });
  const hasty = await startWithToken(t, { limits: { scanTimeout: 50 } });
  isProblem(t, await stall(hasty, 'token'), 408, 'timeout', /--scan-timeout/);
});

await t.test('scanned bytes reach neither errors nor the log', async (t) => {
  const json = { 'content-type': 'application/json' };
  const refusals = [
    await server.call('POST', '/v1/scan', `{"inputs": [{"text": ${TOKEN}}]}`, json),
    await server.call('POST', '/v1/scan', TOKEN, json),
    await server.call('POST', '/v1/scan', bytesOf('"', TOKEN, [0xff], '"'), json),
    await server.scan('token', [{ base64: `${TOKEN}!` }]),
    await server.scan('token', [{ text: [TOKEN] }]),
    await server.upload('token', TOKEN, FORM),
  ];
  for (const { status, text } of refusals) t.same([status, text.includes('tok_ab')], [400, false]);
  await server.upload('token?reveal', TOKEN);
  t.ok(server.logs.length > 0);
  t.notMatch(server.logs.join(''), 'tok_ab');
});
