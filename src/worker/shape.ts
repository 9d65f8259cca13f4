/** Reads from a rule set's tables what its generated kernel depends on. */
import type { SetShape } from '../protocol/owner.js';
import type { RuleSet } from '../rules/rule-set.js';
import * as layout from '../rules/tables/layout.js';
import { decodesInPlace } from '../rules/with-signs.js';

/** So many are compared faster than they are looked up. */
const FEW_PAIRS = 8;

const shapes = new WeakMap<RuleSet, SetShape>();

export function shapeOf(set: RuleSet): SetShape {
  const { digest, tables, regexes, traits } = set;
  if (!shapes.has(set)) {
    const lastBits = tables[layout.AT_WINDOWS]! + layout.GROUP_LAST_BITS;
    shapes.set(set, {
      digest,
      header: [...tables.subarray(0, layout.HEADER_WORDS)],
      hasLiterals: regexes.length < traits.length,
      hasRegexes: regexes.length > 0 || set.findsSigns === true,
      pairs: pairsOf(tables.subarray(tables[layout.AT_PAIRS], tables[layout.AT_PAIRS]! + 2 ** 16 / 32)),
      windowWords:
        tables[layout.WINDOW_GROUP_COUNT] === 1
          ? 1 + tables.subarray(lastBits, lastBits + 4).findLastIndex(Boolean)
          : 4,
      screens: screensOf(set),
    });
  }
  return shapes.get(set)!;
}

/** A sequential rule matches without a candidate, so no run could be ruled out. */
function screensOf(set: RuleSet): SetShape['screens'] {
  if (!set.findsSigns || set.regexes.some(({ isSequential }) => isSequential)) return undefined;
  const words = [0, 0, 0, set.traits.length];
  set.signs!.screens.forEach((screen, sign) => {
    const inPlace = screen >= layout.SCREEN_PERCENT && decodesInPlace(set) ? layout.SCREEN_IN_PLACE : 0;
    words[sign >> 3]! |= (screen + inPlace) << (4 * (sign & 7));
  });
  return words;
}

function pairsOf(words: Uint32Array): SetShape['pairs'] {
  const pairs: number[] = [];
  words.forEach((word, i) => {
    for (let bits = word; bits !== 0 && pairs.length <= FEW_PAIRS; bits &= bits - 1)
      pairs.push(32 * i + 31 - Math.clz32(bits & -bits));
  });
  return pairs.length > FEW_PAIRS ? 'many' : pairs;
}
