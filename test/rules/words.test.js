import assert from 'node:assert/strict';
import fc from 'fast-check';
import t from 'tap';
import { Words } from '../../dist/src/rules/words.js';
import { Haystack } from '../../dist/src/regex/haystack.js';
import { runs } from '../support/generators.js';

await t.test('words are found as in lower-cased text, whatever bytes are passed over', async (t) => {
  const text = (limits) => fc.array(fc.constantFrom(...'kK\u212aiİéÉ_'), { ...limits, size: 'max' });
  const lower = (chars) => chars.map((char) => char.toLowerCase()[0]).join('');
  let found = 0;
  const words = fc
    .integer({ min: 1, max: 4 })
    .chain((minLength) => fc.array(text({ minLength, maxLength: 5 }), { minLength: 1, maxLength: 3 }));
  const property = fc.property(words, text({ maxLength: 60 }), (list, chars) => {
    const bytes = Buffer.from(chars.join(''));
    const first = chars.findIndex((_, at) => list.some((word) => lower(chars.slice(at)).startsWith(lower(word))));
    const expected = first < 0 ? -1 : Buffer.byteLength(chars.slice(0, first).join(''));
    const finder = new Words(
      list.map((word) => word.join('')),
      true,
    );
    assert.equal(finder.find(Haystack.ofBytes(bytes), 0, bytes.length), expected);
    found += Number(first >= 0);
  });
  fc.assert(property, runs(3000));
  t.ok(found > 500 && found < 2500, `${found} texts had a word`);
});
