import t from 'tap';
import { eventually, needsAdapter, startServer, TOKEN, TOKEN_RULE } from '../support/server.js';
import { hintedScan, workersOf } from '../support/telemetry.js';

await t.test('kernels', { ...needsAdapter }, async (t) => {
  const server = await startServer(t, { isFresh: true, backend: 'gpu', workers: 1 });
  const [device] = server.service.backend.devices;
  const cache = async () => (await server.call('GET', '/v1/kernels')).body;
  const scan = (rules, text, hints) => hintedScan(server, rules, [{ text }], hints, { countOnly: true });

  await t.test('are compiled once, with true statistics', async (t) => {
    const { body } = await server.call('DELETE', '/v1/kernels');
    t.same(
      [body.stats, body.kernels],
      [{ cacheHits: 0, cacheMisses: 0, kernelsCompiled: 0, totalCompilationTime: 0 }, []],
    );
    // With a hint, since a quick scan would start again if the compile were slow.
    for (const id of ['a', 'b', 'c']) await scan([{ ...TOKEN_RULE, id }], TOKEN, { hitCapacity: 1024 });
    const { stats, kernels } = await cache();
    t.has(stats, { cacheHits: 2, cacheMisses: 1, kernelsCompiled: 1 });
    t.has(kernels, [{ id: 'sparse_frontier/32/interpreter', level: 'basic', useCount: 3, runs: 3 }]);
    t.ok(Math.abs(3 * kernels[0].meanMs - kernels[0].totalMs) < 1e-6);
  });

  await t.test('a hot set is specialised in the background, timed, and dropped when cold', async (t) => {
    const { digest } = (await server.put('hot', TOKEN_RULE)).body;
    for (let i = 0; i < 9; i++) await scan('hot', TOKEN);
    t.same((await cache()).hot, []);
    await scan('hot', TOKEN);
    t.match(await cache(), { hot: [digest], recompile: [digest] });

    const signals = device.signals.of(digest);
    const text = `${TOKEN} `.repeat(100).padEnd(128 * 1024);
    await eventually(async () => (await scan('hot', text)).summary.hits === 100 && signals.verdicts.size > 0);
    const { recompile, kernels } = await cache();
    t.same(recompile, []);
    t.equal(
      kernels.some(({ level }) => level === 'aggressive'),
      signals.verdicts.get('sparse_frontier'),
      'kept only if faster',
    );

    // Either verdict can come out of the timing, so both are set here to see what follows from them.
    const modeWhenRecommended = async () =>
      (await scan('hot', text, { hotWindowCount: 4 })).batches[0].launched.executionMode;
    signals.verdicts.set('sparse_frontier', true);
    await eventually(async () => (await modeWhenRecommended()) === 'jit');
    signals.verdicts.set('sparse_frontier', false);
    t.equal(await modeWhenRecommended(), 'interpreter');

    signals.lastRunAt -= 301_000;
    t.same((await cache()).cold, [digest]);
    t.ok(device.ledger.holdsTables(workersOf(server)[0], digest));
    device.dropColdSets();
    await eventually(() => device.ledger.used === 0);
    t.same((await cache()).cold, []);
    t.equal((await scan('hot', TOKEN)).summary.hits, 1, 'and it still scans');
  });
});
