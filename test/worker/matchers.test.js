import fc from 'fast-check';
import t from 'tap';
import { Haystack } from '../../dist/src/regex/haystack.js';
import { buildSet } from '../../dist/src/rules/build-set.js';
import { shrinkForRest } from '../../dist/src/worker/executor.js';
import { Matchers } from '../../dist/src/worker/matchers.js';

const [LARGE, SMALL] = [0, 1];
const RULES = [
  { id: 'a-large', regex: '[ab]*a[ab]{10}c' },
  { id: 'b-small', regex: 'key=\\d+' },
];
const [letters] = fc.sample(fc.string({ unit: fc.constantFrom('a', 'b'), minLength: 9000, maxLength: 9000 }), {
  seed: 1,
  numRuns: 1,
});
const bytes = Buffer.from(`${letters}abbbbbbbbbbc key=42`);
const text = Haystack.ofBytes(bytes);

function spanOf(matchers, rule) {
  const searcher = matchers.searcher(rule);
  return [searcher.find(text, 0, bytes.length), searcher.start, searcher.end];
}

await t.test('shrinking drops the largest automata, keeps the others, and changes no match', async (t) => {
  const matchers = new Matchers(buildSet([{ rules: RULES }]), () => []);
  const spans = [
    ['found', 0, 9012],
    ['found', 9013, 9019],
  ];
  const search = () => [LARGE, SMALL].map((rule) => spanOf(matchers, rule));
  t.same(search(), spans);
  const [large, small, filter] = [matchers.searcher(LARGE), matchers.searcher(SMALL), matchers.filter(SMALL)];

  matchers.shrinkTo(Infinity);
  t.equal(matchers.searcher(LARGE), large, 'what fits is kept');

  const room = matchers.memoryBytes - 1;
  matchers.shrinkTo(room);
  t.equal(matchers.memoryBytes, room + 1 - large.memoryBytes);
  t.equal(matchers.searcher(SMALL), small);
  t.equal(matchers.filter(SMALL), filter);
  t.not(matchers.searcher(LARGE), large);
  t.same(search(), spans);

  matchers.filter(LARGE).matchIn(text, 0, bytes.length);
  matchers.shrinkTo(room);
  t.ok(matchers.memoryBytes <= room, 'a filter that has grown counts too');
  t.equal(matchers.searcher(SMALL), small);

  matchers.shrinkTo(0);
  t.equal(matchers.memoryBytes, 0);
  t.same(search(), spans);
});

await t.test('at rest, the last set with automata keeps more than earlier ones', async (t) => {
  function keptOf(sizes) {
    const sets = sizes.map((size) => ({
      memoryBytes: size * 2 ** 20,
      shrinkTo(bytes) {
        this.memoryBytes = Math.max(0, Math.min(this.memoryBytes, bytes));
      },
    }));
    shrinkForRest(sets);
    return sets.map(({ memoryBytes }) => memoryBytes / 2 ** 20);
  }
  t.same(keptOf([0, 20, 1]), [0, 10, 0]);
  t.same(keptOf([1, 2, 20, 1]), [1, 2, 2, 0]);
});
