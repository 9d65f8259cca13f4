/** Where in a text runs are sought: at the signs that the kernels found, or everywhere. */
import type { Haystack } from '../../regex/haystack.js';
import { DIGITS } from '../../rules/encodings.js';
import type { RuleSet } from '../../rules/rule-set.js';
import { keyedAmong, SPELLINGS } from '../../rules/spellings.js';
import { LINE_CONTEXT } from '../../rules/tables/layout.js';
import type { Signed } from '../../rules/tables/run-signs.js';
import { decodesInPlace } from '../../rules/with-signs.js';
import type { PieceToResolve } from '../resolve.js';

/** The first place from `at` on that is worth a look. `at` must not fall from one call to the next. */
export type NextPlace = (at: number) => number;
/** Nothing if no place is worth a look. */
export type Places = (of: Signed) => NextPlace | undefined;

export type Anchored = Pick<PieceToResolve, 'start' | 'end' | 'origin' | 'anchors'>;

export const EVERYWHERE: Places = () => (at) => at;

/** Near a cut the kernels see padding, and a run that crosses it can have its signs on the other side. */
const EDGE_BYTES = 16;
/** A cut can also fall between two lines of digits, in an entity, a line end and indentation. */
const MAX_WRAP_BYTES = 80;
/** A GPU screens such a run in its line, of which it may have seen only a part. */
const SEEN_IN_PLACE: readonly Signed[] = ['base64', 'hex', 'percent'];

/** Adds the keyed signs, for a text in which the kernels have sought only the others. */
export function withKeyedSigns(set: RuleSet, text: Haystack, anchored: Anchored): Anchored {
  const names = keyedAmong(set.spellings);
  if (names.length === 0) return anchored;
  const { start, end, origin } = anchored;
  const anchors = new Map(anchored.anchors);
  const bytes = text.slice(start, end).toString('latin1');
  for (const name of names) {
    const rule = set.traits.length + set.signs!.of.findIndex((kinds) => kinds.includes(name));
    const pairs: number[] = [];
    for (const { index } of bytes.matchAll(SPELLINGS[name].sign)) pairs.push(start + index - origin, rule);
    if (pairs.length > 0) anchors.set(rule, Uint32Array.from(pairs));
  }
  return { start, end, origin, anchors };
}

/** `anchors` are those of the text from `start` to `end`, where 0 stands for `origin`. */
export function signedPlaces(set: RuleSet, text: Haystack, { start, end, origin, anchors }: Anchored): Places {
  return (of) => {
    const edgeBytes = EDGE_BYTES + (decodesInPlace(set) && SEEN_IN_PLACE.includes(of) ? LINE_CONTEXT : 0);
    const head = start > 0 || text.begin > 0 ? start + edgeBytes : -1;
    const tail =
      text.isFinal && end === text.readableEnd ? Infinity : end - edgeBytes - (of in DIGITS ? MAX_WRAP_BYTES : 0);
    const lists: Uint32Array[] = [];
    set.signs!.of.forEach((kinds, sign) => {
      const pairs = anchors?.get(set.traits.length + sign);
      if (pairs && kinds.includes(of)) lists.push(pairs);
    });
    if (lists.length === 0 && head < 0 && tail === Infinity) return undefined;
    const cursors = lists.map(() => 0);
    return (at) => {
      if (at < head || at >= tail) return at;
      let next = tail;
      for (let i = 0; i < lists.length; i++) {
        const pairs = lists[i]!;
        while (cursors[i]! < pairs.length && pairs[cursors[i]!]! + origin < at) cursors[i]! += 2;
        if (cursors[i]! < pairs.length) next = Math.min(next, pairs[cursors[i]!]! + origin);
      }
      return next;
    };
  };
}
