import t from 'tap';
import { GpuKernelCache } from '../../dist/src/gpu/kernel-cache.js';
import { HotPathDetector } from '../../dist/src/policy/hot-paths.js';

const NO_STATS = { cacheHits: 0, cacheMisses: 0, kernelsCompiled: 0, totalCompilationTime: 0 };

const spec = (source, rest) => ({ id: source, source, backend: 'wgsl', options: [], level: 'basic', ...rest });

function setUp(options) {
  const clock = { ms: 1000 };
  const cache = new GpuKernelCache({ capacity: 10, profilingWindow: 100, now: () => clock.ms, ...options });
  const get = (source, rest) => cache.getOrCompileKernel(spec(source, rest), async () => ({ source }));
  /** Begins a compile that the test ends. */
  function begin(source) {
    const job = {};
    const compile = () => new Promise((resolve, reject) => Object.assign(job, { resolve, reject }));
    job.kernel = cache.getOrCompileKernel(spec(source), compile);
    return job;
  }
  return { cache, clock, get, begin, ids: () => cache.list().map(({ id }) => id) };
}

await t.test('the key is the content, not the label', async (t) => {
  const { cache, get } = setUp();
  t.equal(await get('a'), await get('a', { id: 'other' }));
  await get('b', { id: 'a' });
  for (const rest of [{ backend: 'spirv' }, { options: ['xy'] }, { options: ['x', 'y'] }]) await get('a', rest);
  t.has(cache.getCacheStats(), { cacheHits: 1, cacheMisses: 5, kernelsCompiled: 5 });
  t.has(cache.list().at(-1), { id: 'a', useCount: 2 });
});

await t.test('simultaneous misses share one compile', async (t) => {
  const { cache, clock, get, begin } = setUp();
  const [job, joiner] = [begin('a'), get('a')];
  t.equal(cache.peek(spec('a')), undefined);
  clock.ms += 25;
  job.resolve('handle');
  t.equal(await joiner, await job.kernel);
  t.equal(cache.peek(spec('a')).handle, 'handle');
  t.strictSame(cache.getCacheStats(), { cacheHits: 1, cacheMisses: 1, kernelsCompiled: 1, totalCompilationTime: 25 });
  t.has(cache.list(), [{ useCount: 2, compileMs: 25, lastRunAt: 1025, runs: 0 }]);
});

await t.test('a failed compile fails all its callers and is tried again', async (t) => {
  const { cache, get, begin } = setUp();
  const [job, joiner] = [begin('a'), get('a')];
  job.reject(new Error('syntax'));
  await Promise.all([t.rejects(job.kernel, /syntax/), t.rejects(joiner, /syntax/)]);
  await t.rejects(cache.getOrCompileKernel(spec('a'), () => JSON.parse('{')));
  t.strictSame(cache.list(), []);
  await get('a');
  t.has(cache.getCacheStats(), { cacheMisses: 3, kernelsCompiled: 1 });
});

await t.test('the least recently used kernel goes, where a run is a use and a peek is not', async (t) => {
  const { cache, get, ids } = setUp({ capacity: 3 });
  const [a] = [await get('a'), await get('b'), await get('c')];
  cache.updateKernelStats(a.key, 1, 1, 1);
  await get('b');
  cache.peek(spec('c'));
  await get('d');
  t.strictSame(ids(), ['d', 'b', 'a']);
  t.strictSame([cache.remove(a.key), cache.remove(a.key), ids()], [true, false, ['d', 'b']]);
});

await t.test('a compile that clearing overtakes is neither stored nor counted', async (t) => {
  const { cache, get, begin } = setUp();
  await get('b');
  const early = begin('a');
  cache.clearCache();
  t.strictSame(cache.getCacheStats(), NO_STATS);
  const late = begin('a');
  early.resolve('early');
  t.equal((await early.kernel).handle, 'early');
  t.strictSame([cache.list(), cache.getCacheStats()], [[], { ...NO_STATS, cacheMisses: 1 }]);
  late.resolve('late');
  await late.kernel;
  t.equal(cache.peek(spec('a')).handle, 'late');
});

await t.test('run statistics are true from the first sample', async (t) => {
  const { cache, clock, get } = setUp();
  const { key } = await get('a');
  t.equal(cache.updateKernelStats(key, 6, 100, 0.5), true);
  const [first] = cache.list();
  clock.ms = 2000;
  cache.updateKernelStats(key, 2, 200, 0.5);
  t.has(first, { runs: 1, meanMs: 6, minMs: 6, memoryBandwidth: 100, computeUtilization: 0.5 });
  t.has(structuredClone(cache.list()), [
    { runs: 2, totalMs: 8, meanMs: 4, minMs: 2, maxMs: 6, memoryBandwidth: 110, lastRunAt: 2000 },
  ]);
  t.equal(cache.updateKernelStats('unknown', 1, 1, 1), false);
});

await t.test('heat fades as other kernels run', async (t) => {
  const { cache, clock, get } = setUp({ profilingWindow: 20 });
  const hot = () => new HotPathDetector().detectHotPaths(cache.list(), clock.ms);
  const run = ({ key }, times) => Array.from({ length: times }, () => cache.updateKernelStats(key, 1, 1, 1));
  const [a, b] = [await get('a'), await get('b')];
  run(a, 500);
  t.strictSame(hot(), [a.key]);
  run(b, 11);
  t.strictSame(hot(), [b.key]);

  cache.remove(a.key);
  await get('a');
  run(b, 20);
  t.has(cache.list(), [{ recentRuns: 20 }, { id: 'a', recentRuns: 0 }], 'a new compile starts afresh');
});
