// `wholeWord` beyond ASCII, against lookaround in V8.
import fc from 'fast-check';
import t from 'tap';
import { onEachBackend, spansOf, startServer } from '../support/server.js';

const WORD = '[\\w\\p{LC}\\u0300-\\u036f]';
const PATTERNS = ['Zo', 'Zo|Zoë', 'ë', 'o Z', 'Z[^ ]*?', '[a-zë]+ [A-Za-z]+', '(Z)(o|oë|oë Z)', '[Zoë ]{2,9}'];
const RULES = PATTERNS.flatMap((regex, i) => [
  { id: `r${i}`, regex, wholeWord: true },
  ...(/^[\wë ]+$/.test(regex) ? [{ id: `l${i}`, literal: regex, wholeWord: true }] : []),
]);
const word = fc.constantFrom(
  'Zo',
  'Zo',
  'Zo ',
  'ë',
  'ë',
  ' ',
  ' ',
  'o',
  ' o Z',
  'Ж',
  'ế',
  '\u0308',
  '𐐀',
  '×',
  '—',
  '密',
  '😀',
);
const TEXTS = fc
  .sample(fc.array(word, { minLength: 300, maxLength: 600 }), { seed: 1, numRuns: 6 })
  .map((words) => words.join(''));

function expectedSpans({ regex, literal }, text) {
  const offsetOf = (index) => Buffer.byteLength(text.slice(0, index));
  const matches = text.matchAll(new RegExp(`(?<!${WORD})(?:${regex ?? literal})(?!${WORD})`, 'gu'));
  return [...matches].map(({ 0: found, index }) => [offsetOf(index), offsetOf(index + found.length)]);
}

await onEachBackend(t, async (t, backend) => {
  const server = await startServer(t, { backend, workers: 1 });
  const usual = server.service.tuning;
  const spansFor = async (rule, input, options) =>
    spansOf(await server.scan([{ id: 'r', wholeWord: true, ...rule }], [input], options));
  for (const syntax of ['literal', 'regex']) {
    t.same(
      await spansFor({ [syntax]: 'Zo' }, 'Zoë éZo Zoe\u0301 «Zo» 是Zo的'),
      [
        [18, 20],
        [26, 28],
      ],
      syntax,
    );
    t.same(await spansFor({ [syntax]: 'Zo', bytes: true }, 'Zoë'), [[0, 2]], 'in bytes, only ASCII is a letter');
    t.same(await spansFor({ [syntax]: 'Zo' }, Buffer.from('\ufeffZoë Zo', 'utf16le')), [[10, 14]], 'UTF-16');
  }
  t.same(await spansFor({ regex: 'Zo|Zoë' }, Buffer.concat([Buffer.from('Zoë'), Buffer.of(0xe9, 0x20)])), [[0, 4]]);
  const encoded = Buffer.from('some words: éa b c, and more').toString('base64');
  t.equal((await spansFor({ regex: '[a-c] [a-c]' }, encoded, { decode: ['base64'] })).length, 1, 'in a decoded run');

  for (const tuning of [usual, { ...usual, batchBytes: 257, marginBytes: 0 }]) {
    server.service.tuning = tuning;
    const { hits } = await server.scan(RULES, TEXTS);
    const { hitsByRule } = (await server.scan(RULES, TEXTS, { countOnly: true })).summary;
    for (const rule of RULES) {
      const expected = TEXTS.flatMap((text) => expectedSpans(rule, text));
      t.same(spansOf({ hits: hits.filter(({ ruleId }) => ruleId === rule.id) }), expected, JSON.stringify(rule));
      t.equal(hitsByRule[rule.id], expected.length, 'and when they are only counted');
    }
  }
});
