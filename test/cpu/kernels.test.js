import { readFileSync } from 'node:fs';
import fc from 'fast-check';
import t from 'tap';
import { findOnHost } from '../../dist/src/cpu/finder.js';
import { BLOCK_BYTES } from '../../dist/src/cpu/kernels.js';
import { isInsideChar } from '../../dist/src/regex/utf8.js';
import { buildSet } from '../../dist/src/rules/build-set.js';
import { ROOT_COUNT, WINDOW_GROUP_COUNT } from '../../dist/src/rules/tables/layout.js';
import { noMeasures } from '../../dist/src/protocol/worker.js';
import { compileWasm, MODULES } from '../../scripts/compile-wasm.js';

const setOf = (...rules) =>
  buildSet([{ rules: rules.map((rule, i) => ({ id: String(i).padStart(6, '0'), ...rule })) }]);

function find(set, bytes, { segmentBytes = 32, maxCandidates = Infinity } = {}) {
  const text = Buffer.alloc(segmentBytes * Math.ceil((segmentBytes + bytes.length + 64) / segmentBytes), '\n');
  text.set(bytes, segmentBytes);
  const anchorEnd = segmentBytes + bytes.length;
  const measures = noMeasures();
  const search = { set, tuning: { segmentBytes }, text, anchorEnd, maxCandidates, countsLines: true };
  const found = findOnHost(search, measures);
  const anchors = found.pairs?.filter((_, i) => i % 2 === 0).map((position) => position - segmentBytes);
  return { ...found, text, measures, anchors: anchors && [...anchors.sort()] };
}

function countSegments(text, segmentBytes) {
  const counts = new Uint32Array(text.length / segmentBytes);
  text.forEach((byte, at) => {
    const segment = Math.floor(at / segmentBytes);
    if (byte === 0x0a) counts[segment] = (counts[segment] | 0xffff) + 1;
    else if (!isInsideChar(text, at, 0, text.length)) counts[segment]++;
  });
  return counts;
}

await t.test('the compiled kernels are those of the AssemblyScript', async (t) => {
  for (const module of MODULES)
    t.ok(readFileSync(module.target, 'utf8') === (await compileWasm(module)), 'if not, run `npm run wasm`');
});

await t.test('an anchor is found once, and checked in full, wherever a block or its halves divide it', async (t) => {
  const cases = [
    [{ literal: 'k'.repeat(200), caseInsensitive: true }, 'K'.repeat(200), 0, 'K'.repeat(63)],
    [{ regex: '\\b\\d{15}[a-f]{40}' }, '7'.repeat(15) + 'a'.repeat(40), 15, '7'.repeat(15) + 'a'.repeat(39)],
    [{ regex: '[a-z]{100}@@@' }, `${'a'.repeat(100)}@@@`, 100, `${'a'.repeat(99)}@@@`],
  ];
  for (const [rule, match, lead, nearMiss] of cases) {
    const set = setOf(rule);
    const wrong = [];
    for (const cut of [BLOCK_BYTES, 1.5 * BLOCK_BYTES]) {
      for (let anchor = cut - 64; anchor < cut; anchor++) {
        const anchorsOf = (planted) =>
          find(set, Buffer.from((' '.repeat(anchor - lead) + planted).padEnd(2 * BLOCK_BYTES + 99))).anchors;
        const found = anchorsOf(match).filter((at) => !rule.literal || at <= anchor);
        if (found.join() !== String(anchor) || anchorsOf(nearMiss).length > 0) wrong.push(anchor);
      }
    }
    t.same(wrong, []);
  }
});

await t.test('segments count line feeds and characters, valid or not', async () => {
  const set = setOf({ literal: 'x' });
  const pieces = ['0a', '61', 'c3a9', 'e284aa', 'f09f9880', '80', 'c0', 'c3', 'e080', 'eda0', 'f0', 'f490', 'ff'];
  const pattern = fc.array(fc.constantFrom(...pieces), { minLength: 1, maxLength: 60, size: 'max' });
  const property = fc.property(pattern, fc.constantFrom(32, 96, 256), (hex, segmentBytes) => {
    const { text, segments } = find(set, Buffer.alloc(BLOCK_BYTES + 500, hex.join(''), 'hex'), { segmentBytes });
    return segments.join() === countSegments(text, segmentBytes).join();
  });
  fc.assert(property, { seed: 1, numRuns: 60 });
});

await t.test('every pair of first bytes is counted as a character or not, whatever follows', async (t) => {
  for (const tail of ['', '80', '8080', '6180']) {
    const pairs = Array.from({ length: 0x8000 }, (_, i) => (0x8000 + i).toString(16) + tail);
    const bytes = Buffer.concat(pairs.map((hex) => Buffer.from(hex.padStart(64, '0'), 'hex')));
    const { text, segments } = find(setOf({ literal: 'x' }), bytes);
    t.ok(segments.join() === countSegments(text, 32).join(), `before ${tail || 'nothing'}`);
  }
});

await t.test('a crowded search stops early, and says by how much it is too large', async (t) => {
  const set = setOf(...Array(1000).fill({ literal: 'a' }));
  const { excess, measures } = find(set, Buffer.alloc(100_000, 'a'), { maxCandidates: 100_000 });
  t.ok(measures.survivors < 102_000);
  t.ok(excess > 900 && excess < 1100, `${excess}`);
});

await t.test('results stay valid, and sets are found again after others have pushed them out', async (t) => {
  const text = Buffer.from('zero one');
  const sets = [setOf({ literal: 'zero' }), setOf({ literal: 'one' })];
  const first = find(sets[0], text);
  const wrong = [];
  for (let i = 0; i < 1000; i++) {
    const copy = { tables: sets[i % 2].tables.slice() };
    if (find(copy, text).anchors[0] !== 5 * (i % 2) || find(sets[0], text).anchors[0] !== 0) wrong.push(i);
  }
  t.same(wrong, []);
  t.same([...first.pairs], [32, 0]);
});

await t.test('a pattern with too many states to check exactly still rejects long near misses', async (t) => {
  const set = setOf({ regex: 'zqx.{0,40}=[a-z]{10,150};' });
  const anchorsOf = (text) => find(set, Buffer.from(text)).anchors;
  t.same(anchorsOf(`zqx${'é'.repeat(40)}=${'a'.repeat(150)};`), [0]);
  t.same(anchorsOf(`zqx=${'a'.repeat(10)};`), [0]);
  t.same(anchorsOf(`zqx${'a'.repeat(30)}=${'a'.repeat(60)}\n`), []);
});

await t.test('a boundary spares the candidates within a word, though a letter has a case beyond ASCII', async (t) => {
  const set = setOf({ regex: '(?i)\\b[a-z0-9]{20}' });
  t.equal(find(set, Buffer.alloc(1000, 'f')).measures.frontier, 1);
  t.same(find(set, Buffer.from(`a\u017f${'a'.repeat(19)}`)).anchors, [0, 1]);
});

await t.test('windows are shortened to share a group, and a common key joins them', async (t) => {
  const lengths = [20, 21, 22, 23, 24, 25, 26, 27, 28];
  const set = setOf({ regex: '[a-z]+@[a-z]+\\.[a-z]' }, ...lengths.map((n) => ({ regex: `\\b[A-Z]{${n}}\\b` })));
  t.same([set.tables[WINDOW_GROUP_COUNT], set.tables[ROOT_COUNT]], [1, 0]);
  t.equal(find(set, Buffer.from('@ab.cd a@-b @@@@')).measures.frontier, 0);
  const { pairs } = find(set, Buffer.from(['a@b.c', ...lengths.map((n) => 'Q'.repeat(n))].join(' ')));
  t.same([...pairs.filter((_, i) => i % 2).sort()], [0, 1, 2, 3, 4, 5, 6, 7, 8, 9]);
});

await t.test('a key is the rare word of a pattern, not its common one', async (t) => {
  const set = setOf({ regex: '(?i)sonar[_-]?(?:login|token)=\\w{8}' });
  t.equal(find(set, Buffer.from('login token '.repeat(9))).measures.frontier, 0);
  t.same(find(set, Buffer.from('sonar_token=12345678')).anchors, [0]);
});
