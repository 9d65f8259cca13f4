// Datasets on the device: what stays there, what is evicted, and that neither changes a hit.
import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import t from 'tap';
import { KiB, MiB } from '../support/requests.js';
import {
  eventually,
  NDJSON,
  needsAdapter,
  startServer,
  temporaryFolder,
  TOKEN,
  TOKEN_RULE,
} from '../support/server.js';
import { ownerOf, withBatches } from '../support/telemetry.js';

await t.test('datasets under a budget of 4 MiB', { ...needsAdapter }, async (t) => {
  const root = temporaryFolder(t);
  const limits = { deviceMemoryBudget: 4 * MiB };
  const server = await startServer(t, {
    isFresh: true,
    backend: 'gpu',
    roots: [root],
    limits,
    tuning: { batchBytes: 256 * KiB },
  });
  const { ledger } = server.service.backend.devices[0];
  const rules = [TOKEN_RULE, { id: 'long', regex: 'BEGIN[ \\n]+END' }, { id: 'word', literal: 'needle' }];
  await server.put('set', ...rules);

  /** Tokens straddle every multiple of 4 KiB, and so the edges of pages and blocks. */
  function write(name, length, token = TOKEN) {
    const bytes = Buffer.alloc(length, `${' '.repeat(99)}\n`);
    bytes.write('BEGIN');
    bytes.write('END needle', 300_000);
    for (let at = 320 * KiB; at < length - 6; at += 4 * KiB) bytes.write(token, at - 6);
    writeFileSync(join(root, name), bytes);
  }
  const put = async (name, ...paths) =>
    (await server.call('PUT', `/v1/datasets/${name}`, { inputs: paths.map((path) => ({ path })) })).body;
  const resident = async (name) => (await server.call('GET', `/v1/datasets/${name}`)).body.residentBytes;
  const hitsOf = ({ hits }) => hits.map((hit) => JSON.stringify({ ...hit, seq: 0, inputIndex: 0 })).sort();
  async function scansLikeItsFiles(t, name, paths, set = 'set') {
    const answer = withBatches(await server.scan(set, [{ dataset: name }], { reveal: true }, NDJSON));
    const direct = await server.scan(
      set,
      paths.map((path) => ({ path })),
      { reveal: true },
      NDJSON,
    );
    t.same([answer.summary.status, answer.summary.bytes], [direct.summary.status, direct.summary.bytes]);
    t.ok(answer.hits.length > 0 && hitsOf(answer).join() === hitsOf(direct).join(), `${answer.hits.length} equal hits`);
    return answer;
  }
  const reads = ({ batches }) => batches.filter(({ ms }) => ms.read > 0).length;

  write('a', MiB);
  write('b', MiB + 1);
  write('c', 2 * MiB);
  // Until a file's times can be trusted, each scan reads it again.
  await sleep(40);

  await t.test('one that fits is read once, for any rules', async (t) => {
    t.has(await put('first', 'a'), { bytes: MiB, residentBytes: MiB });
    t.equal(reads(await scansLikeItsFiles(t, 'first', ['a'])), 0);
    const other = await scansLikeItsFiles(t, 'first', ['a'], [{ id: 'r', regex: 'ab1\\w+' }]);
    const [first] = other.batches.toSorted((a, b) => a.batchId - b.batchId);
    t.same([reads(other), first.request.config.hotWindowCount], [0, 0]);
    t.equal((await scansLikeItsFiles(t, 'first', ['a'])).batches[0].request.config.hotWindowCount, 4);
  });

  await t.test('only a file that changed is read again', async (t) => {
    await put('second', 'b', 'a');
    write('b', MiB + 1, 'tok_zz99zz99');
    t.equal(reads(await scansLikeItsFiles(t, 'second', ['b', 'a'])), 5);
    t.equal(await resident('second'), 2 * MiB + 1);
  });

  await t.test('the coldest is evicted first, and read again when it is needed', async (t) => {
    await server.call('DELETE', '/v1/datasets/second');
    await put('second', 'b');
    await scansLikeItsFiles(t, 'first', ['a']);
    await put('third', 'a');
    t.same([await resident('first'), await resident('third')], [MiB, MiB]);
    t.ok((await resident('second')) < MiB);
    t.ok(reads(await scansLikeItsFiles(t, 'second', ['b'])) > 0);
    t.equal(await resident('second'), MiB + 1);
  });

  await t.test('what does not fit is scanned from its source, and what does stays', async (t) => {
    const { residentBytes } = await put('large', 'a', 'b', 'c');
    t.ok(residentBytes > 2 * MiB && residentBytes < 3 * MiB, `${residentBytes} bytes`);
    const answers = await Promise.all([0, 1].map(() => scansLikeItsFiles(t, 'large', ['a', 'b', 'c'])));
    t.ok(answers.every((answer) => reads(answer) > 0 && reads(answer) < answer.batches.length));
  });

  await t.test('a set that needs the room gets it', async (t) => {
    const literals = Array.from({ length: 12_000 }, (_, i) => ({
      id: `r${i}`,
      literal: `w${(i * 2_654_435_761).toString(36)}`,
    }));
    const before = ledger.resident;
    await scansLikeItsFiles(t, 'large', ['a', 'b', 'c'], [...literals, TOKEN_RULE]);
    t.ok(ledger.resident < before);
  });

  await t.test('hits too dense for a block, and an owner that ends', async (t) => {
    const { tuning } = server.service;
    server.service.tuning = { ...tuning, maxCandidates: 1000 };
    const { summary } = await server.scan([{ id: 'r', regex: '\\n' }], [{ dataset: 'first' }], { countOnly: true });
    const lineFeeds = readFileSync(join(root, 'a')).filter((byte) => byte === 10).length;
    t.has(summary, { status: 'complete', hits: lineFeeds });
    t.ok(summary.telemetry.batches > 10);
    server.service.tuning = tuning;
    await scansLikeItsFiles(t, 'first', ['a']);
    ownerOf(server).kill('of a test');
    await scansLikeItsFiles(t, 'first', ['a']);
    await eventually(() => ownerOf(server));
    await scansLikeItsFiles(t, 'first', ['a']);
    t.equal(await resident('first'), MiB);
  });

  await t.test('deleting frees the device, and the budget was never passed', async (t) => {
    rmSync(join(root, 'a'));
    t.has((await server.scan('set', [{ dataset: 'first' }])).summary, { status: 'partial', hits: 0 });
    for (const name of ['first', 'second', 'third', 'large']) await server.call('DELETE', `/v1/datasets/${name}`);
    await eventually(() => ledger.resident === 0);
    t.ok(ledger.peak <= ledger.budget);
  });
});
