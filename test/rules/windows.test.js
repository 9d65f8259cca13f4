// However a rule's window is tightened and divided, each match fits exactly one part, and no other text fits two.
import fc from 'fast-check';
import t from 'tap';
import { EMPTY } from '../../dist/src/regex/ast.js';
import { parse } from '../../dist/src/regex/parse.js';
import { numericShares, windowShares } from '../../dist/src/regex/rarity.js';
import { buildCheckDfa } from '../../dist/src/rules/tables/check-dfa.js';
import { divisionsOf } from '../../dist/src/rules/tables/window-parts.js';
import { windowsFor } from '../../dist/src/rules/tables/windows.js';
import { runs } from '../support/generators.js';

const costOf = ({ bitsOf, bitCount }) => windowShares(bitsOf, bitCount).at(-1) + numericShares(bitsOf, bitCount).at(-1);

function coversOf(pattern, maxStates = 512) {
  const rest = parse(pattern);
  const forward = buildCheckDfa(rest, false, maxStates);
  return [...divisionsOf(windowsFor({ rule: 0, anchor: { lead: EMPTY, rest }, forward }), forward, costOf)];
}

/** `bytes` start with the one before the anchor. */
const fits = (bytes, { bitsOf }, bitCount) =>
  bytes.subarray(0, bitCount).every((byte, bit) => (bitsOf[byte] >> bit) & 1);
const fitting = (bytes, cover) => cover.filter((window) => fits(bytes, window, window.bitCount)).length;
const padded = (text) => Buffer.from(text.padEnd(16, '\n'));

await t.test('parts leave out what only the mixture of two branches would fit', async (t) => {
  const covers = coversOf(String.raw`\+\d{7}|\d{3}-\d{4}`);
  const counts = (cover) =>
    [' +1234567', ' 123-4567', ' 12345678', ' +12-4567'].map((text) => fitting(padded(text), cover));
  t.same(counts(covers[0]), [1, 1, 1, 1]);
  t.same(counts(covers[1]), [1, 1, 0, 0]);
});

await t.test('a window takes in the byte after the shortest match', async (t) => {
  const [cover] = coversOf(String.raw`\d{3}\b`);
  t.same([fitting(padded(' 123 '), cover), fitting(padded(' 1234'), cover)], [1, 0]);
});

await t.test('any pattern', async (t) => {
  const atom = fc.constantFrom('a', 'B', '1', '-', 'é', '\\d', '[a-z]', '[ é-]', '\\w', '\\d{2}', '(?:a|1-)');
  const part = fc.tuple(atom, fc.constantFrom('', '', '', '\\b', 'a?', '\\d*', '(?:-1)?')).map((both) => both.join(''));
  const branch = fc.array(part, { minLength: 2, maxLength: 4 }).map((parts) => parts.join(''));
  const patterns = fc.array(branch, { minLength: 1, maxLength: 4 }).map((branches) => branches.join('|'));
  const text = fc.sample(fc.constantFrom(...'aaB1112-é \n'), runs(1500)).join('');
  const places = Array.from({ length: text.length - 1 }, (_, i) => [
    i + 1,
    padded(text.slice(i, i + 16)).subarray(Buffer.byteLength(text[i]) - 1),
  ]);
  let [matches, divided] = [0, 0];
  const property = fc.property(patterns, fc.constantFrom(4, 512), (pattern, maxStates) => {
    const regex = new RegExp(pattern, 'y');
    const covers = coversOf(pattern, maxStates);
    divided += covers.length - 1;
    return places.every(([at, bytes]) => {
      regex.lastIndex = at;
      const isMatch = regex.test(text);
      matches += Number(isMatch);
      const isDoubled = (cover) => cover.filter((window) => fits(bytes, window, window.leastBits)).length > 1;
      return covers.every((cover) => !isDoubled(cover) && (!isMatch || fitting(bytes, cover) === 1));
    });
  });
  fc.assert(property, runs(40));
  t.ok(matches > 1000 && divided > 40, `${matches} matches, and ${divided} divisions`);
});
