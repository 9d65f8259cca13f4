// The filter tests a key by its length, by how many others there are, and by whether the text is ASCII.
import fc from 'fast-check';
import t from 'tap';
import { onEachBackend, startServer } from './support/server.js';

const OTHER_CASES = { k: 'K\u212a', s: 'S\u017f', é: 'É', ж: 'Ж', a: 'A', b: 'B' };
const sample = (arbitrary, numRuns) => fc.sample(arbitrary, { seed: 7, numRuns, unbiased: true });
const words = (letters, minLength, maxLength, count) =>
  sample(fc.string({ unit: fc.constantFrom(...letters), minLength, maxLength, size: 'max' }), count);

const SETS = {
  'a few keys': ['k', 'sb', 'ab.ks', 'é-a'],
  'short and long keys': [...words('abks.-_07@', 3, 14, 200), 'sk', '#'],
  'long keys and one of three bytes': [...words('abks.-_07@', 4, 14, 200), 'ask'],
  'keys beyond ASCII': words('aabbkkss.-07éж', 4, 14, 200),
};

/** Each key as it is, and with each letter in turn in each other case, at changing alignments. */
function textFor(keys) {
  const spellings = keys.flatMap((key) => [
    key,
    ...[...key].flatMap((letter, i) => [...(OTHER_CASES[letter] ?? '')].map((as) => [...key].with(i, as).join(''))),
  ]);
  return spellings.map((spelling, i) => spelling + ' '.repeat(i % 67)).join('');
}

await onEachBackend(t, async (t, backend) => {
  const server = await startServer(t, { backend, workers: 1 });
  for (const [name, keys] of Object.entries(SETS)) {
    const text = textFor(keys);
    const offsets = [0];
    for (const letter of text) offsets.push(offsets.at(-1) + Buffer.byteLength(letter));
    const expected = keys.flatMap((key, id) =>
      [...text.matchAll(new RegExp(key.replaceAll('.', '\\.'), 'giu'))].map(({ index }) => `${id}@${offsets[index]}`),
    );
    const rules = keys.map((literal, id) => ({ id: String(id), literal, caseInsensitive: true }));
    const { hits } = await server.scan(rules, [{ text }]);
    t.same(hits.map(({ ruleId, start }) => `${ruleId}@${start}`).sort(), expected.sort(), name);
  }
});
