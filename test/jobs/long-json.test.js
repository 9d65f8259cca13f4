import fc from 'fast-check';
import t from 'tap';
import { decodeJson, encodeJson } from '../../dist/src/base/long-json.js';

const text = fc.string({ unit: fc.constantFrom(...'[]{},:"\\\n é\0', '\ud800', '\u2028', '__proto__'), maxLength: 3 });
const { value } = fc.letrec((tie) => ({
  value: fc.oneof({ maxDepth: 3 }, text, fc.constantFrom(null, undefined, 1.5, [], {}), tie('list'), tie('object')),
  list: fc
    .tuple(tie('value'), fc.constantFrom(1, 100, 101, 200))
    .map(([item, length]) => Array.from({ length }, (_, i) => (i % 99 === 0 ? item : i))),
  object: fc.array(fc.tuple(text, tie('value')), { maxLength: 3 }).map(Object.fromEntries),
}));

await t.test('JSON in slices is ordinary JSON, and either kind is read back', async (t) => {
  const roundTrip = fc.asyncProperty(value, value, async (a, b) => {
    const [plain, sliced] = [JSON.stringify({ a, b }), await encodeJson({ a, b })];
    const read = [JSON.parse(sliced), await decodeJson(sliced), await decodeJson(Buffer.from(plain))];
    return read.every((one) => JSON.stringify(one) === plain);
  });
  await t.resolves(fc.assert(roundTrip, { seed: 1, numRuns: 200 }));

  const long = await encodeJson({ inputs: Array.from({ length: 250 }, (_, i) => i) });
  t.equal(String(long).split('\n').length, 7);
  await t.rejects(decodeJson(long.subarray(0, long.indexOf(',\n'))), /incomplete/);
});
