/** Sorts a batch's survivors by piece, rule and position. */
import { lastNotAbove } from '../base/search.js';

/** Per rule, its survivors as pairs of a position in the batch and the rule, rising. */
export type AnchorsByRule = Map<number, Uint32Array>;

/** The pieces lie from `starts` to `ends` in the batch, and survivors elsewhere are dropped. Sorts `survivors` in place. */
export function groupCandidates(
  survivors: Uint32Array,
  starts: readonly number[],
  ends: readonly number[],
): (AnchorsByRule | undefined)[] {
  // Low word first, so as 64-bit numbers the pairs sort by rule and then by position.
  new BigUint64Array(survivors.buffer, survivors.byteOffset, survivors.length / 2).sort();
  const pieces = new Array<AnchorsByRule | undefined>(starts.length);
  for (let first = 0, end = 0; first < survivors.length; first = end) {
    const rule = survivors[first + 1]!;
    const piece = lastNotAbove(starts, survivors[first]!);
    const isInside = survivors[first]! >= starts[piece]! && survivors[first]! < ends[piece]!;
    end += 2;
    if (!isInside) continue;
    while (end < survivors.length && survivors[end + 1] === rule && survivors[end]! < ends[piece]!) end += 2;
    (pieces[piece] ??= new Map()).set(rule, survivors.subarray(first, end));
  }
  return pieces;
}
