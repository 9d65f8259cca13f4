import { DEAD, type LazyDfa } from './dfa.js';
import type { Haystack } from './haystack.js';

/**
 * The lowest position from `floor` on at which `dfa`, reading back from `from`, matches. With `orBefore`, the floor also
 * stands for any match that may lie before it.
 */
export function readBack(dfa: LazyDfa, haystack: Haystack, floor: number, from: number, orBefore = false): number {
  // A match shows one byte late, so the byte before the floor is read too.
  const lowest = Math.max(floor - 1, haystack.begin);
  let state = dfa.start(haystack.kindAt(from));
  let earliest = from;
  for (let position = from; state !== DEAD && position > lowest;) {
    const { bytes, origin } = haystack.cover(position - 1);
    state = dfa.runBackward(bytes, position - origin, Math.max(haystack.from, lowest) - origin, state);
    position = dfa.stoppedAt + origin;
    if (dfa.matchAt >= 0) earliest = dfa.matchAt + origin;
  }
  if (orBefore && state !== DEAD && floor > haystack.begin) return floor;
  return floor === haystack.begin && dfa.matchesAtEdge(state) ? floor : earliest;
}
