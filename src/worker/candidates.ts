/** Sorts a batch's candidates by piece, rule and position. */
import { lastNotAbove } from '../base/search.js';

/** Per rule, its candidates as pairs of a position in the batch and the rule, rising. */
export type AnchorsByRule = Map<number, Uint32Array>;

/** The pieces lie from `starts` to `ends` in the batch, and candidates elsewhere are dropped. Sorts `candidates` in place. */
export function groupCandidates(
  candidates: Uint32Array,
  starts: readonly number[],
  ends: readonly number[],
): (AnchorsByRule | undefined)[] {
  sortCandidates(candidates);
  const pieces = new Array<AnchorsByRule | undefined>(starts.length);
  for (let first = 0, end = 0; first < candidates.length; first = end) {
    const rule = candidates[first + 1]!;
    const piece = lastNotAbove(starts, candidates[first]!);
    const isInside = candidates[first]! >= starts[piece]! && candidates[first]! < ends[piece]!;
    end += 2;
    if (!isInside) continue;
    while (end < candidates.length && candidates[end + 1] === rule && candidates[end]! < ends[piece]!) end += 2;
    (pieces[piece] ??= new Map()).set(rule, candidates.subarray(first, end));
  }
  return pieces;
}

/** In place. */
export function sortCandidates(candidates: Uint32Array): Uint32Array {
  // Low word first, so as 64-bit numbers the pairs sort by rule and then by position.
  new BigUint64Array(candidates.buffer, candidates.byteOffset, candidates.length / 2).sort();
  return candidates;
}
