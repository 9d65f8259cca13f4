// Inputs that other scanners got wrong. `npm run bench:memory` runs the largest of them at full size.
import http from 'node:http';
import t from 'tap';
import { expectedHits } from './support/reference.js';
import { bytesOf, eventsOf, finishSending, isProblem, KiB, MiB, nextEvent, spoolEmpties } from './support/requests.js';
import {
  eventually,
  inChunks,
  NDJSON,
  onEachBackend,
  spansOf,
  startServer,
  TOKEN,
  TOKEN_RULE,
  writeAll,
} from './support/server.js';
import { linesOf, needsShared, readShared } from './support/shared-data.js';

const runOf = (char, length) => Buffer.alloc(length, char);

/** Checks a stream of hits without keeping them: each must be `width` long, at its own multiple of `width`. */
async function countTiles(response, width, length) {
  const seen = new Uint8Array(length);
  const result = { tiles: 0, strays: 0 };
  for await (const { type, start, end, status } of eventsOf(response)) {
    if (type === 'summary') result.status = status;
    if (type === 'hit')
      result[start % width === 0 && end === start + width && seen[start]++ === 0 ? 'tiles' : 'strays']++;
  }
  return result;
}

await onEachBackend(t, async (t, backend) => {
  const server = await startServer(t, { backend });
  const { service } = server;
  const usual = service.tuning;
  t.afterEach(() => (service.tuning = usual));
  // The kernel lets a connection that has read much buffer 32 MiB, and a reader on it would never seem slow.
  t.beforeEach(() => http.globalAgent.destroy());
  await server.put('token', TOKEN_RULE);
  await server.put('block', { id: 'block', regex: 'BEGIN[a-z]+END' });
  await server.put('pair', { id: 'pair', regex: 'aa' });

  await t.test('chunk edges', async (t) => {
    const input = runOf(' ', 8 * MiB);
    const spans = Array.from({ length: 2047 }, (_, i) => [4096 * (i + 1) - 6, 4096 * (i + 1) + 6]);
    for (const [start] of spans) input.write(TOKEN, start);
    for (const size of [input.length, 4096, 4093, 64 * KiB + 1]) {
      t.same(spansOf(await server.upload('token', inChunks(input, size))), spans, `in chunks of ${size}`);
    }
    service.tuning = { ...usual, batchBytes: 256 * KiB, marginBytes: 0 };
    t.same(spansOf(await server.upload('token', input)), spans, 'with batches that end inside hits');
  });

  await t.test('long match', async (t) => {
    const { hits } = await server.upload('block', bytesOf('BEGIN', runOf('a', 5_000_000), 'END'));
    t.equal(hits.length, 1);
    t.has(hits[0], { start: 0, end: 5_000_008, endLine: 1, endColumn: 5_000_009, preview: 'BEGI' });
  });

  await t.test('overlap', async (t) => {
    const input = runOf('a', 8 * MiB + 1);
    t.has((await server.upload('pair?countOnly', input)).summary, { status: 'complete', hits: 4_194_304 });

    // Every other batch then begins inside a hit, and never falls into step with the one before it.
    service.tuning = { ...usual, batchBytes: 33_333 };
    const { request, response } = server.open('POST', '/v1/scan/pair', NDJSON);
    request.end(input.subarray(0, 200_001));
    t.same(await countTiles(await response, 2, 200_001), { tiles: 100_000, strays: 0, status: 'complete' });
  });

  await t.test('late decision', async (t) => {
    await server.put('late', { id: 'late', regex: 'a[^z]*z|a' });
    const input = bytesOf('a', runOf(' ', 64 * MiB), 'z');
    t.same(spansOf(await server.upload('late', input.subarray(0, -1))), [[0, 1]]);
    t.same(spansOf(await server.upload('late', input)), [[0, input.length]]);
  });

  await t.test('open match that outlasts many batches', async (t) => {
    service.tuning = { ...usual, batchBytes: 256 * KiB };
    const input = bytesOf('BEGIN', runOf('a', 6 * MiB), 'END');
    t.same(spansOf(await server.upload('block', inChunks(input, 64 * KiB))), [[0, input.length]]);
    const { summary } = await server.upload('block', inChunks(input.subarray(0, -1), 64 * KiB));
    t.has(summary, { status: 'complete', hits: 0, bytes: input.length - 1 });
    await spoolEmpties(t, server);
  });

  await t.test('slow reader', async (t) => {
    const length = 200_000;
    const all = { tiles: length / 2, strays: 0, status: 'complete' };

    const sender = server.open('POST', '/v1/scan/pair', NDJSON);
    sender.request.write(runOf('a', length));
    sender.request.write(runOf(' ', 16 * KiB));
    await eventually(() => service.spool.charged > MiB);
    await finishSending(sender.request, runOf(' ', 20 * MiB));
    t.same(await countTiles(await sender.response, 2, length), all, 'one that sends everything before it reads');

    const pauser = server.open('POST', '/v1/scan/pair', NDJSON);
    await finishSending(pauser.request, runOf('a', length));
    const paused = await pauser.response;
    await eventually(() => paused.readableLength >= paused.readableHighWaterMark);
    t.equal((await server.upload('token', TOKEN)).hits.length, 1, 'other scans go on meanwhile');
    t.same(await countTiles(paused, 2, length), all, 'one that pauses');
    await spoolEmpties(t, server);
  });

  await t.test('cut upload', async (t) => {
    const half = bytesOf(TOKEN, ' BEGIN', runOf('a', 2 * MiB));
    await server.put('both', TOKEN_RULE, { id: 'block', regex: 'BEGIN[a-z]+END' });
    for (const accept of ['application/json', NDJSON.accept]) {
      const { request, response } = server.open('POST', '/v1/scan/both', { accept, 'content-length': 2 * half.length });
      request.on('error', () => {});
      await writeAll(request, [half]);
      await eventually(() => service.spool.charged > 0);
      let received = '';
      request.socket.on('data', (chunk) => (received += chunk));
      void response.then((answer) => answer.on('error', () => {}).resume()).catch(() => {});
      // Only the sending half closes, so whatever the service still says is heard.
      await new Promise((resolve) => request.socket.end().on('close', resolve));
      t.notMatch(received, '"complete"', accept);
      await spoolEmpties(t, server);
    }
  });

  await t.test('a reader that leaves', async (t) => {
    const { request, response } = server.open('POST', '/v1/scan/pair', NDJSON);
    request.on('error', () => {}).write(runOf('a', 300_000));
    await eventually(() => service.spool.charged > MiB);
    (await response).destroy();
    await spoolEmpties(t, server);
  });

  await t.test('hits arrive before the upload ends', async (t) => {
    const { request, response } = server.open('POST', '/v1/scan/token', NDJSON);
    request.write(`${TOKEN} and some more of the line\n`);
    const events = eventsOf(await response);
    t.has(await nextEvent(events, 'hit'), { start: 0, line: 1 });
    request.end(TOKEN);
    t.has(await nextEvent(events, 'hit'), { start: 39, line: 2 });
    t.has(await nextEvent(events, 'summary'), { status: 'complete', hits: 2 });
  });

  await t.test('noisy rule', async (t) => {
    const rules = [{ id: 'x', regex: 'x' }, TOKEN_RULE];
    const { hits, summary } = await server.scan(rules, [`${'x'.repeat(100_000)} ${TOKEN}`], { maxHitsPerRule: 10 });
    t.same(
      hits.map((hit) => hit.start),
      [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 100_001],
    );
    t.same([summary.status, summary.hitsByRule, summary.truncatedRules], ['partial', { x: 100_000, T: 1 }, ['x']]);
  });

  // A quadratic search of a million bytes would outlast the test's timeout.
  await t.test('backtracking', async (t) => {
    const run = 'a'.repeat(1_000_000);
    const { summary } = await server.scan([{ id: 'r', regex: '(a+)+b' }], [`${run}cb`]);
    t.has(summary, { status: 'complete', hits: 0 });
    t.same(spansOf(await server.scan([{ id: 'r', regex: '\\w+@\\w' }], [`${run}@x`])), [[0, 1_000_002]]);
  });

  await t.test('repeats', async (t) => {
    const { hits } = await server.upload('token', `${TOKEN}\n`.repeat(3));
    t.same(
      hits.map((hit) => hit.line),
      [1, 2, 3],
    );
  });

  await t.test('columns', async (t) => {
    const firstHit = async (...parts) => (await server.upload('token', bytesOf(...parts, TOKEN))).hits[0];
    t.has(await firstHit('a\n  '), { start: 4, end: 16, line: 2, column: 3, endLine: 2, endColumn: 15 });
    t.has(await firstHit('é€😀'), { start: 9, column: 4 }, 'a code point is one');
    t.has(await firstHit([0xff, 0xe2, 0x82]), { start: 3, column: 4 }, 'an invalid byte is one');
    t.has(await firstHit('\ufeffk='), { start: 5, column: 3 }, 'a byte order mark is none');
    const forms =
      'c3a9 e284aa f09f9880 f48fbfbf 80 c0af c3 e080af e0a0 eda080 f0 f08f8080 f4908080 f8 ff 61 ee8080'.split(' ');
    const line = bytesOf(...forms.flatMap((first) => forms.map((second) => Buffer.from(first + second, 'hex'))));
    const [{ column }] = expectedHits([TOKEN_RULE], [bytesOf(line, TOKEN)], () => () => [
      [line.length, line.length + 12],
    ]);
    for (const shift of ['', ' ', '  ', '   ']) {
      t.equal((await firstHit(`${shift}\n`, line)).column, column, 'every pair of valid and invalid characters');
    }
    service.tuning = { ...usual, batchBytes: 1000 };
    t.has(await firstHit('\n\n', '€'.repeat(5000)), { line: 3, column: 5001 }, 'across batches');
  });

  await t.test("secret's span", async (t) => {
    const rule = { id: 'r', regex: 'key=(tok_[a-z0-9]{8})', secretGroup: 1 };
    const { hits } = await server.scan([rule], [`x key=${TOKEN}`]);
    t.equal(hits.length, 1);
    t.has(hits[0], { start: 2, end: 18, secret: { start: 6, end: 18 }, preview: 'tok' });
  });

  await t.test('UTF-16', async (t) => {
    const littleEndian = Buffer.from(`\ufeffk=${TOKEN}`, 'utf16le');
    for (const input of [littleEndian, Buffer.from(littleEndian).swap16()]) {
      const { hits } = await server.upload('token', input);
      t.equal(hits.length, 1);
      t.has(hits[0], { start: 6, end: 30, line: 1, column: 3 });
    }
  });

  await t.test('base64', async (t) => {
    const { hits } = await server.upload('token?decode=base64', 'v: a2V5PXRva19hYjEyY2QzNA==');
    t.equal(hits.length, 1);
    t.has(hits[0], { start: 3, end: 27, decoded: { layers: ['base64'], start: 4, end: 16 } });
  });

  await t.test('CR LF', async (t) => {
    const { hits } = await server.scan([{ id: 'r', regex: '(?mR)^tok_[a-z0-9]{8}$' }], [`a\r\n${TOKEN}\r\n`]);
    t.equal(hits.length, 1);
    t.has(hits[0], { start: 3, end: 15, line: 2 });
  });

  await t.test('bad rules', async (t) => {
    const answer = await server.put(
      'bad',
      TOKEN_RULE,
      { id: 'ahead', regex: '(?=x)' },
      { id: 'count', regex: 'a{2,1}' },
    );
    isProblem(t, answer, 422, 'invalid_rules', /2 rules/);
    t.match(answer.body.errors, [
      { ruleId: 'ahead', offset: 0, message: /lookahead/ },
      { ruleId: 'count', offset: 1, message: /minimum is above its maximum/ },
    ]);
    t.equal((await server.call('GET', '/v1/rulesets/bad')).status, 404, 'nothing is stored');
  });

  await t.test('large list', { ...needsShared }, async (t) => {
    const list = readShared('rules/phishing-domains.txt', 'utf8');
    const domains = [...new Set(linesOf(list).filter((line) => !line.startsWith('#')))];
    const { body } = await server.call('PUT', '/v1/rulesets/domains?format=literals', list);
    t.equal(body.ruleCount, domains.length);
    const text = domains.filter((_, i) => i % 5000 === 0).join(' ');
    const { summary } = await server.upload('domains', text);
    t.same(Object.keys(summary.hitsByRule).sort(), domains.filter((domain) => text.includes(domain)).sort());
  });
});
