/** Sorts a batch's survivors by piece, rule and position. */
import { lastNotAbove } from '../search.js';

/** Per rule, its survivors as pairs of a position in the batch and the rule, rising. */
export type AnchorsByRule = Map<number, Uint32Array>;

/** `starts` are the pieces' positions in the batch. Sorts `survivors` in place. */
export function groupSurvivors(survivors: Uint32Array, starts: readonly number[]): AnchorsByRule[] {
  // Low word first, so as 64-bit numbers the pairs sort by rule and then by position.
  new BigUint64Array(survivors.buffer, survivors.byteOffset, survivors.length / 2).sort();
  const pieces = starts.map((): AnchorsByRule => new Map());
  for (let first = 0, end = 0; first < survivors.length; first = end) {
    const rule = survivors[first + 1]!;
    const piece = lastNotAbove(starts, survivors[first]!);
    const nextStart = starts[piece + 1] ?? Infinity;
    while (end < survivors.length && survivors[end + 1] === rule && survivors[end]! < nextStart) end += 2;
    pieces[piece]!.set(rule, survivors.subarray(first, end));
  }
  return pieces;
}
