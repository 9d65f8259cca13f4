import fc from 'fast-check';
import { RE2JS } from 're2js';
import t from 'tap';
import { EMPTY } from '../../dist/src/regex/ast.js';
import { Haystack } from '../../dist/src/regex/haystack.js';
import { parse } from '../../dist/src/regex/parse.js';
import { Searcher } from '../../dist/src/regex/searcher.js';
import { startServer } from '../support/server.js';

/** The spans in ASCII `text`, and how many bytes the searches read between them. */
function search(pattern, text, cache) {
  const bytes = Buffer.from(text);
  const haystack = Haystack.of({ bytes, origin: 0, start: 0, end: bytes.length }, true);
  const searcher = new Searcher(parse(pattern), EMPTY, cache);
  const spans = [];
  let bytesRead = 0;
  for (let from = 0; from < bytes.length && searcher.find(haystack, from, bytes.length) === 'found';) {
    const { start, end, reach } = searcher;
    if (end > start) spans.push(`${start}..${end}`);
    bytesRead += reach - from;
    from = Math.max(end, start + 1);
  }
  return { spans, bytesRead, memoryBytes: searcher.memoryBytes };
}

function referenceSpans(pattern, text) {
  const spans = [];
  for (const matcher = RE2JS.compile(pattern).matcher(text); matcher.find();) {
    if (matcher.end() > matcher.start()) spans.push(`${matcher.start()}..${matcher.end()}`);
  }
  return spans;
}

const lettersOf = (letters, length) =>
  fc.string({ unit: fc.constantFrom(...letters), minLength: length, maxLength: length });

await t.test('emptying the cache changes no hit, and bounds memory', async (t) => {
  const [text] = fc.sample(lettersOf('aaaaabbbbb c', 20_000), { seed: 1, numRuns: 1 });
  for (const pattern of ['[ab]*a[ab]{8}', 'a[^c]{12}b\\b', '\\b[ab]{3}a[ab ]*?c', '(?:a.{9}|b)+c']) {
    const expected = referenceSpans(pattern, text);
    t.ok(expected.length > 10, `${pattern} has ${expected.length} hits`);
    for (const cacheWords of [1, 100, 2000]) {
      const { spans, memoryBytes } = search(pattern, text, { cacheWords });
      t.same([spans.join(), memoryBytes < 100_000], [expected.join(), true], `${cacheWords} words`);
    }
  }
});

await t.test('trimming frees memory, and changes no match and no count', async (t) => {
  const [text] = fc.sample(lettersOf('aaaaabbbbb c', 3000), { seed: 1, numRuns: 1 });
  const haystack = Haystack.ofBytes(Buffer.from(text));
  for (const pattern of ['[ab]*a[ab]{8}', '\\b[ab]{3}a[ab ]*?c']) {
    const expected = referenceSpans(pattern, text);
    const [finder, counter] = [0, 1].map(() => new Searcher(parse(pattern), EMPTY));
    const spans = [];
    for (; finder.find(haystack, finder.end, text.length) === 'found'; finder.trim())
      spans.push(`${finder.start}..${finder.end}`);
    t.same(spans, expected);
    let count = 0;
    for (; counter.find(haystack, counter.end, text.length) === 'found'; counter.trim())
      count += 1 + counter.countOn(haystack, counter.end + 200);
    t.equal(count, expected.length);
    t.ok(finder.memoryBytes < search(pattern, text).memoryBytes);
  }
});

await t.test('searches that read far past their match stay linear', async (t) => {
  const cases = [
    ['a[^z]*z|a', 'a'],
    ['a(?:..)*z|a', 'a'],
    ['a(?:.{11})*z|a', 'a'],
    ['<[^>]*>|\\([^)]*\\)|\\S', '<('],
  ];
  const length = 20_000;
  for (const [pattern, unit] of cases) {
    const { spans, bytesRead } = search(pattern, unit.repeat(length / unit.length));
    t.same([spans.length, bytesRead < 200 * length], [length, true], `${pattern} read ${bytesRead} bytes`);
  }
  const server = await startServer(t);
  const { summary } = await server.scan([{ id: 'r', regex: 'a[^z]*z|a' }], ['a'.repeat(1e6)], { countOnly: true });
  t.has(summary, { status: 'complete', hits: 1e6 });
});

await t.test('stopping at a dead end loses no match', async (t) => {
  const branch = fc.constantFrom(
    'a[^z]*z',
    'b[^y]*y',
    'a(?:..)*z',
    'b(?:...)*?y\\b',
    'a[ab]*$',
    'ab*',
    'a',
    'b',
    'a.{70}',
  );
  const patterns = fc.array(branch, { minLength: 2, maxLength: 4 }).map((branches) => `${branches.join('|')}|[ab]`);
  const stretch = fc.tuple(lettersOf('ab', 3), fc.nat(300), fc.constantFrom('', 'z', 'y', 'y ', '\n'));
  const texts = fc
    .array(stretch, { minLength: 1, maxLength: 3 })
    .map((stretches) => stretches.map(([unit, count, end]) => unit.repeat(count) + end).join(''));
  const wrong = fc.sample(fc.tuple(patterns, texts), { seed: 2, numRuns: 60 }).filter(([pattern, text]) => {
    // These patterns mean the same to JavaScript, which is far quicker here than a matcher without dead ends.
    const expected = [...text.matchAll(new RegExp(pattern, 'g'))].map(
      ({ 0: hit, index }) => `${index}..${index + hit.length}`,
    );
    return [{}, { cacheWords: 1 }].some((cache) => search(pattern, text, cache).spans.join() !== expected.join());
  });
  t.same(wrong, []);
});

function spansByV8(regex, text) {
  const bytesTo = (index) => Buffer.byteLength(text.slice(0, index));
  return [...text.matchAll(regex)].map(({ 0: hit, index }) => `${bytesTo(index)}..${bytesTo(index + hit.length)}`);
}

await t.test('a long gap ends at the right byte, wherever that stands', async (t) => {
  const wrong = [];
  for (const pattern of ['<[^<]*?[Kk]ey', '<[^<>]*>', '<[^<]*?é', '<[^\\0<]*\\0', '<[^<abcd]*d']) {
    for (let length = 3000; length < 3008; length++) {
      const text = ['x', 'y ü', 'kK'].map((unit) => `<${'x'.repeat(length)}${unit.repeat(9)}Keyé>\0d`).join('');
      const expected = spansByV8(new RegExp(pattern, 'g'), text);
      if (search(pattern, text).spans.join() !== expected.join()) wrong.push([pattern, length]);
    }
  }
  t.same(wrong, []);
});

await t.test('a long gap ends at the right word, whatever starts like it', async (t) => {
  const wrong = [];
  const near = [
    'k',
    'ke',
    'kke',
    'kek',
    'KEY',
    'keY',
    'k\u212aey',
    'ke\u212aey',
    'keé',
    'K\x05Y',
    'kekey',
    'keey',
    '{{[}',
  ];
  const patterns = [
    ['key!'],
    ['key'],
    ['key', 'i'],
    ['keke'],
    ['keey'],
    ['ke(?:y|k)!'],
    ['(?:key|ek)'],
    ['ke?y!'],
    ['\\{\\[\\}'],
  ];
  for (const [word, flag = ''] of patterns) {
    for (const [i, unit] of near.entries()) {
      const text =
        [0, 1, 2, 3].map((shift) => `<${'x'.repeat(2500 + shift)}${unit}${'x'.repeat(40 + i)}${unit}!`).join('') +
        'key!';
      const expected = spansByV8(new RegExp(`<.*?${word}`, `gsu${flag}`), text);
      if (search(`(?s${flag})<.*?${word}`, text).spans.join() !== expected.join()) wrong.push([word, unit]);
    }
  }
  t.same(wrong, []);
});

await t.test('loops that can be empty prefer what RE2 prefers', async (t) => {
  // From C++ RE2. Its ports to other languages differ here.
  const text = 'baba ababb c cc bababab abc ababbb c';
  const cases = [
    ['(?:(?:(?:ba){1,}){0,2}?)+', ''],
    ['((?:(?:(?:[ab])??){0,})+)+', '0..4 5..10 16..23 24..26 28..34'],
    ['(?:(?:(?:c)??\\b)*){2,}?', '11..12 14..15 26..27 35..36'],
    ['(?:(?:(?:b)+)??(?:(?:ab){2,}|))*', '5..9 17..23 28..32'],
  ];
  for (const [pattern, spans] of cases) t.equal(search(pattern, text).spans.join(' '), spans, pattern);
});
