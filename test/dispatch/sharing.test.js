import t from 'tap';
import { Turns } from '../../dist/src/dispatch/turns.js';
import { eventually, NDJSON, needsAdapter, startServer, TOKEN, TOKEN_RULE } from '../support/server.js';
import { freezeOwner, hintedScan, withBatches } from '../support/telemetry.js';

await t.test('with one busy worker', { ...needsAdapter }, async (t) => {
  const server = await startServer(t, { isFresh: true, backend: 'gpu', workers: 1, tuning: { batchBytes: 16_384 } });
  const { queue, backend } = server.service;
  const rules = [TOKEN_RULE, { id: 'whole', regex: '(?s)\\A.+\\z' }, { id: 'across', regex: '(?s)ab12.*cd34!' }];
  await server.put('shared', ...rules);
  await server.put('t', TOKEN_RULE);

  /** Starts scans while the worker is held up, and lets it go once they are all waiting. */
  async function behindBlocker(start) {
    const thaw = freezeOwner(server);
    // Of two inputs, since a quick scan of one would give up on the frozen worker and join the others.
    const blocker = server.scan('t', ['x', 'x']);
    await eventually(() => backend.devices[0].pool.available.length === 0);
    const scans = start();
    await eventually(() => queue.length > scans.length);
    t.match((await server.call('GET', '/metrics')).text, `queue_depth ${scans.length}\n`, 'without the one that runs');
    thaw();
    await blocker;
    return Promise.all(scans);
  }

  await t.test("batch-mates never see each other's bytes or hits, and no match spans two inputs", async (t) => {
    const texts = Array.from(
      { length: 24 },
      (_, i) => ['tok_ab12', 'cd34!', `tok_${String(i).padStart(8, '0')}`, ''][i % 4],
    );
    const scanOf = (text, i) =>
      hintedScan(server, 'shared', [{ text, name: `n${i}` }], undefined, { reveal: i % 3 > 0, countOnly: i === 5 });
    const together = await behindBlocker(() => texts.map(scanOf));
    t.ok(
      together.every(({ batches }) => batches[0].jobs === texts.length),
      'one batch took them all',
    );
    const comparable = ({ hits, summary }) => [
      hits.map((hit) => ({ ...hit, seq: 0 })),
      summary.hitsByRule,
      summary.bytes,
    ];
    for (const [i, text] of texts.entries()) t.same(comparable(together[i]), comparable(await scanOf(text, i)));
    t.notOk(together.some(({ summary }) => summary.hitsByRule.across));
  });

  await t.test("a hinted scan steers nobody else's batch", async (t) => {
    const answers = await behindBlocker(() =>
      [{}, { topology: 'dense_frontier' }, {}].map((hints) => hintedScan(server, 't', [{ text: TOKEN }], hints)),
    );
    const launches = answers.map(({ batches: [{ jobs, launched }] }) => `${jobs} ${launched.topology}`);
    t.same(launches, ['2 sparse_frontier', '1 dense_frontier', '2 sparse_frontier']);
  });

  await t.test('a crowded batch-mate costs the others nothing', async (t) => {
    await server.put('x', { id: 'x', literal: 'x' });
    const answers = await behindBlocker(() => [1, 9000, 2].map((count) => server.scan('x', ['x'.repeat(count)])));
    t.same(
      answers.map(({ hits }) => hits.length),
      [1, 9000, 2],
    );
  });

  await t.test('high priority goes first, and ageing lifts a low one before it is done', async (t) => {
    const upload = (priority, batches) =>
      server.scan('t', Array(batches).fill(' '.repeat(16_384)), { priority }, NDJSON).then(withBatches);
    const [low, high] = await behindBlocker(() => [upload('low', 3), upload('high', 90)]);
    const [lowIds, highIds] = [low, high].map(({ batches }) =>
      batches.map(({ batchId }) => batchId - high.batches[0].batchId),
    );
    t.ok(lowIds[0] >= 30 && lowIds[0] <= 35, `the low scan waited ${lowIds[0]} batches`);
    t.ok(lowIds[1] - lowIds[0] >= 30 && lowIds[1] < highIds.at(-1), 'and as long again');
    t.ok(high.batches.some(({ recommendation }) => recommendation.agePriorityWork));
  });

  await t.test('a huge scan does not hold up a small one of the same priority', async (t) => {
    const scanOf = (text) => server.scan('t', Array(text === TOKEN ? 1 : 50).fill(text), {}, NDJSON).then(withBatches);
    const [huge, small] = await behindBlocker(() => [scanOf(' '.repeat(16_384)), scanOf(TOKEN)]);
    t.ok(small.batches[0].batchId <= huge.batches[1].batchId);
  });
});

await t.test('a costly scan leaves a worker for a small one', async (t) => {
  const server = await startServer(t, { isFresh: true, workers: 3, tuning: { batchBytes: 1 << 20 } });
  const { pool } = server.service.backend.devices[0];
  // A thousand threads of the automaton stay alive at every byte, in ever new combinations.
  const noise = Array.from({ length: 1 << 20 }, (_, i) => 'ab'[Math.imul(i ^ (i >> 7), 0x9e3779b1) >>> 31]).join('');
  const { request } = server.open('POST', '/v1/scan', { 'content-type': 'application/json' });
  const inputs = Array.from({ length: 64 }, () => ({ text: noise.slice(0, 65_536) }));
  request.on('error', () => {}).end(JSON.stringify({ rules: [{ id: 'r', regex: '[ab]*a[ab]{999}c?' }], inputs }));
  await eventually(() => pool.available.length === 1);
  t.equal((await server.scan([TOKEN_RULE], [TOKEN])).summary.hits, 1);
  t.equal(pool.available.length, 1, 'while the costly one still runs');
  request.destroy();
});

await t.test('lifts take at most every other turn', async (t) => {
  const turns = new Turns();
  const sources = ['low', 'low', 'low', 'high'].map((priority) => ({
    options: { priority },
    history: { workerMs: 0 },
  }));
  for (const source of sources) turns.join(source);
  const order = Array.from({ length: 6 }, () => {
    const next = turns.next();
    turns.served([next], true);
    return sources.indexOf(next);
  });
  t.same(order, [3, 0, 3, 1, 3, 2]);
});

await t.test(
  'equals share the workers by time, and a newcomer has no credit for the time before it came',
  async (t) => {
    const turns = new Turns();
    const scanOf = (batchMs) => ({ options: { priority: 'normal' }, history: { workerMs: 0 }, batchMs, spent: 0 });
    const runFor = (ms) => {
      for (let next; ms > 0; ms -= next.batchMs) {
        turns.served([(next = turns.next())], false);
        next.history.workerMs += next.batchMs;
        next.spent += next.batchMs;
      }
    };
    const [costly, cheap, late] = [100, 5, 10].map(scanOf);
    turns.join(costly);
    turns.join(cheap);
    runFor(2000);
    t.same([costly.spent, cheap.spent], [1000, 1000]);
    turns.join(late);
    runFor(3000);
    t.ok(Math.abs(late.spent - 1000) <= 100, `${late.spent} ms of 3000`);
  },
);
