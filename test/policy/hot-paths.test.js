import t from 'tap';
import { HotPathDetector } from '../../dist/src/policy/hot-paths.js';

const NOW = 1_000_000;
const entry = (key, recentRuns, level = 'basic', idleMs = 0) => ({ key, level, recentRuns, lastRunAt: NOW - idleMs });

await t.test('ten recent runs make a key hot, and the hottest comes first', async (t) => {
  const entries = Object.freeze([entry('a', 9), entry('b', 10), entry('c', 40, 'aggressive')]);
  const detector = new HotPathDetector();
  t.strictSame(detector.detectHotPaths(entries, NOW), ['c', 'b']);
  t.strictSame(detector.recommendRecompilation(entries, NOW), [{ key: 'b', level: 'aggressive' }]);
  t.strictSame(detector.recommendDeoptimization(entries, NOW), []);
});

await t.test('a key that is idle past 300 s is cold, however often it ran', async (t) => {
  const entries = [entry('edge', 50, 'basic', 300_000), entry('idle', 50, 'basic', 300_001)];
  const detector = new HotPathDetector();
  t.strictSame(detector.detectHotPaths(entries, NOW), ['edge']);
  t.strictSame(detector.recommendRecompilation(entries, NOW), [{ key: 'edge', level: 'aggressive' }]);
  t.strictSame(detector.recommendDeoptimization(entries, NOW), ['idle']);
  t.strictSame(new HotPathDetector({ enableDeoptimization: false }).recommendDeoptimization(entries, NOW), []);
});

await t.test('keys at or above the hot level count against the cap', async (t) => {
  const entries = [
    entry('a', 10),
    entry('b', 30),
    entry('c', 20),
    entry('d', 0, 'moderate'),
    entry('e', 0, 'aggressive'),
  ];
  const advice = (maxSpecializations) =>
    new HotPathDetector({ maxSpecializations, hotPathOptimization: 'moderate' })
      .recommendRecompilation(entries, NOW)
      .map(({ key }) => key);
  t.strictSame([1, 2, 4, 9].map(advice), [[], [], ['b', 'c'], ['b', 'c', 'a']]);
});
