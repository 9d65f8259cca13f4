// Seeded generators of patterns, inputs and tunings. A small alphabet makes matches, near misses and overlaps common.
import fc from 'fast-check';

/** PROPERTY_SEED and PROPERTY_SCALE explore further than the fixed, quick run. */
export const runs = (count) => ({
  seed: Number(process.env.PROPERTY_SEED ?? 20_261_225),
  numRuns: count * Number(process.env.PROPERTY_SCALE ?? 1),
});

const WORDS = [
  'a',
  'b',
  'ab',
  'aa',
  'k',
  'K',
  's',
  'z',
  '0',
  '7',
  '_',
  ' ',
  '@',
  '-',
  '\n',
  '\r\n',
  '\r',
  'key',
  'qzx',
];
const WIDE_WORDS = ['é', 'É', '\u212a', 'ſ', 'ж', 'Ж', '中', '😀', '\ufeff'];
const INVALID = ['80', 'c3', 'ff', 'e284', 'c080', 'e08080', 'eda080', 'f4908080', 'f09f98', 'e9', 'c9', '00'];

export const CLASSES = ['.', '[ab]', '[^a]', '[a-z]', '[^\\n]', '\\d', '\\w', '\\W', '\\s', '\\S', '[0-9a-f]', '[^z]'];
export const WIDE_CLASSES = [
  '\\pL',
  '\\p{Lu}',
  '\\PL',
  '\\p{Cyrillic}',
  '[é-ж]',
  '[^é]',
  '[[:upper:]]',
  '[\\x{80}-\\x{10FFFF}]',
];
export const ASSERTIONS = ['^', '$', '\\b', '\\B', '\\A', '\\z'];
const REPEATS = ['*', '+', '?', '{2}', '{0,2}', '{1,3}', '{2,}', '{3,9}', '{0,20}'];

export const asciiWord = fc.constantFrom(...WORDS);
export const word = fc.oneof({ weight: 4, arbitrary: asciiWord }, fc.constantFrom(...WIDE_WORDS));
const invalidBytes = fc.constantFrom(...INVALID).map((hex) => Buffer.from(hex, 'hex'));

export const escaped = (text) => text.replaceAll('\n', '\\n').replaceAll('\r', '\\r');

/** With `emptyLoops: false`, nothing that can be empty is repeated, so backtracking engines agree with RE2. */
export function pattern({ words, classes, openers, assertions = ASSERTIONS, emptyLoops = true }) {
  const solid = (source) => ({ source, canBeEmpty: false });
  const { node } = fc.letrec((tie) => ({
    node: fc.oneof(
      { maxDepth: 4, depthSize: 'medium' },
      { weight: 4, arbitrary: words.map((text) => solid(escaped(text))) },
      { weight: 3, arbitrary: fc.constantFrom(...classes).map(solid) },
      { weight: 1, arbitrary: fc.constantFrom(...assertions, '').map((source) => ({ source, canBeEmpty: true })) },
      { weight: 6, arbitrary: tie('sequence') },
      { weight: 3, arbitrary: tie('choice') },
      { weight: 5, arbitrary: tie('repeat') },
    ),
    sequence: fc.array(tie('node'), { minLength: 2, maxLength: 4 }).map((parts) => ({
      source: parts.map((part) => part.source).join(''),
      canBeEmpty: parts.every((part) => part.canBeEmpty),
    })),
    choice: fc
      .tuple(fc.constantFrom(...openers), fc.array(tie('node'), { minLength: 1, maxLength: 3 }))
      .map(([opener, parts]) => ({
        source: `${opener}${parts.map((part) => part.source).join('|')})`,
        canBeEmpty: parts.some((part) => part.canBeEmpty),
      })),
    repeat: fc.tuple(tie('node'), fc.constantFrom(...REPEATS), fc.boolean()).map(([body, operator, isLazy]) =>
      !emptyLoops && (body.canBeEmpty || body.source.includes('(?:'))
        ? body
        : {
            source: `(?:${body.source})${operator}${isLazy ? '?' : ''}`,
            canBeEmpty: body.canBeEmpty || /^[*?]|\{0/.test(operator),
          },
    ),
  }));
  return node.map(({ source }) => source);
}

/** Runs of one word make matches that are longer than a kernel's reach. */
export function input(words, { invalid = false, longestRun = 400 } = {}) {
  const run = fc.tuple(words, fc.integer({ min: 2, max: longestRun })).map(([text, count]) => text.repeat(count));
  const part = fc.oneof({ weight: 40, arbitrary: words }, run, { weight: invalid ? 3 : 0, arbitrary: invalidBytes });
  return fc
    .array(part, { maxLength: 200, size: 'max' })
    .map((parts) => Buffer.concat(parts.map((bytes) => Buffer.from(bytes))));
}

/** Each is a part of a pattern, with the text that it matches. None makes a field, which the references do not know. */
const MARKS = [
  ['@', '@'],
  ['the', 'the'],
  ['\\b7', ' 7'],
  ['[!#]\\d', '!4'],
  ['(?m:^)e', '\ne'],
  ['e(?m:$)', 'e\n'],
  ['(?:é|to)', 'é'],
  ['t?', ''],
];
/** The same, with how often the text may be repeated. */
const GAPS = [
  ['.*', 'a ', 400],
  ['(?s:.*?)', 'a\n', 400],
  ['[^!]+', 'aж', 300],
  ['\\s*', ' ', 700],
  ['[a-d]{1,24}', 'a', 24],
  ['[a-d]{0,300}', 'b', 300],
  ['.{0,40}?', 'ж', 40],
  ['(?:ab|c )*', 'abc ', 200],
  ['(?:-.{0,33})+', '-aaaa', 100],
  ['(?:a{5,9}|_b*)', 'a', 9],
];
const gap = fc
  .constantFrom(...GAPS)
  .chain(([source, text, most]) => fc.integer({ min: 1, max: most + 1 }).map((count) => [source, text.repeat(count)]));
const stretch = fc.array(fc.tuple(fc.constantFrom(...MARKS), gap), { maxLength: 2 }).map((pairs) => pairs.flat());

/** A regex with the text of a match or a near miss, whose ends lie far from its one rare word. Chance seldom makes such. */
export const farMatch = fc
  .tuple(stretch, fc.constantFrom('z9q8x7w6', 'ZQXJ', 'qzx'), stretch)
  .map(([lead, rare, tail]) => [...lead, [rare, rare], ...tail.reverse()])
  .map((parts) => ({ regex: parts.map(([source]) => source).join(''), text: parts.map(([, text]) => text).join('') }));

export const tuning = fc.record({
  batchBytes: fc.oneof(fc.integer({ min: 20, max: 100 }), fc.integer({ min: 100, max: 3000 })),
  marginBytes: fc.oneof(fc.integer({ min: 0, max: 8 }), fc.integer({ min: 255, max: 300 }), fc.constant(4096)),
  segmentBytes: fc.constantFrom(32, 64, 96, 256, 1024),
  frontierSlots: fc.constantFrom(1, 50, 65_536),
  ringSlots: fc.constantFrom(1, 8, 65_536),
  maxCandidates: fc.constantFrom(500, 262_144),
  sliceCandidates: fc.constant(1536),
  tableBytes: fc.constant(1 << 22),
});
