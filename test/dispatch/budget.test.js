import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import t from 'tap';
import { MiB } from '../../dist/src/base/limits.js';
import { NDJSON, needsAdapter, startServer, temporaryFolder, TOKEN, TOKEN_RULE } from '../support/server.js';
import { distinct, hintedScan, withBatches } from '../support/telemetry.js';

const memoryOf = async (server) => (await server.call('GET', '/v1/devices')).body.devices[0].memory;

const literals = (length) =>
  Array.from({ length }, (_, i) => ({ id: `r${i}`, literal: (i * 2_654_435_761).toString(36) }));

/** Watches the sizes that workers report for their real buffers, apart from the ledger's own sums. */
function watchRealPeak(server) {
  const { ledger } = server.service.backend.devices[0];
  const real = new Map();
  const seen = { peak: 0 };
  const { settle, close } = ledger;
  ledger.settle = (worker, bytes) => {
    seen.peak = Math.max(
      seen.peak,
      [...real.set(worker, bytes).values()].reduce((a, b) => a + b),
    );
    settle.call(ledger, worker, bytes);
  };
  ledger.close = (worker) => (real.delete(worker), close.call(ledger, worker));
  return seen;
}

await t.test('memory budget: 20 uploads of 16 MiB at once under 64 MiB', { ...needsAdapter }, async (t) => {
  const limits = { deviceMemoryBudget: 64 * MiB };
  const server = await startServer(t, {
    isFresh: true,
    backend: 'gpu',
    workers: 4,
    limits,
    tuning: { batchBytes: 16 * MiB },
  });
  const real = watchRealPeak(server);
  await server.put('t', TOKEN_RULE);
  const body = Buffer.alloc(16 * MiB, ' ');
  for (const offset of [0, 5 * MiB - 6, body.length - TOKEN.length]) body.write(TOKEN, offset);
  const answers = await Promise.all(Array.from({ length: 20 }, () => server.upload('t?countOnly', body)));
  t.same(
    answers.map(({ summary }) => [summary.status, summary.hits]),
    Array(20).fill(['complete', 3]),
  );
  const { peak, budget } = await memoryOf(server);
  t.equal(budget, 64 * MiB);
  t.ok(real.peak > MiB && real.peak <= peak && peak <= budget, `real ${real.peak}, granted ${peak}`);
});

await t.test('a tight budget', { ...needsAdapter }, async (t) => {
  const root = temporaryFolder(t);
  const server = await startServer(t, {
    isFresh: true,
    backend: 'gpu',
    workers: 3,
    roots: [root],
    limits: { deviceMemoryBudget: MiB },
  });
  const real = watchRealPeak(server);

  await t.test('is shared by different sets with dense hits, in smaller batches', async (t) => {
    const scans = ['a', 'aa', '[ab]{3}', 'a{4}'].map(async (regex, i) => {
      await server.put(`s${i}`, { id: 'r', regex });
      return withBatches(await server.upload(`s${i}?countOnly`, Buffer.alloc(240_000, 'a'), NDJSON));
    });
    const answers = await Promise.all(scans);
    t.same(
      answers.map(({ summary }) => summary.hits),
      [240_000, 120_000, 80_000, 60_000],
    );
    t.ok(real.peak <= MiB && (await memoryOf(server)).peak <= MiB);
  });

  await t.test('gives constrained launches to a set whose tables take most of it', async (t) => {
    await server.put('large', ...literals(4500));
    // A file, since an upload that pauses is cut into batches too small to need it.
    writeFileSync(join(root, 'input'), ' '.repeat(500_000) + literals(4500)[2999].literal);
    const { batches, summary } = withBatches(await server.scan('large', [{ path: 'input' }], {}, NDJSON));
    t.equal(summary.hitsByRule.r2999, 1);
    // The last batch is smaller, as are those after a slow one, and they may then need no constraint.
    const full = batches.filter(({ bytes }) => bytes >= batches[0].bytes);
    t.same(
      distinct(full, ({ launched }) => launched.topology),
      ['memory_constrained'],
    );
    t.ok(real.peak <= MiB);
  });

  await t.test('refuses what can never fit, with both numbers', async (t) => {
    const { status, body } = await hintedScan(server, literals(30_000), [{ text: 'x' }]);
    t.match(
      [status, body.code, body.detail],
      [422, 'budget_exceeded', /needs \d{7} bytes.*--device-memory-budget is 1048576/],
    );
  });
});
