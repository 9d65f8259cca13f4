/**
 * Gives a pattern such as `(?:a??)+` the priorities that RE2 gives it. Where a loop can go round without reading a
 * byte, which way is preferred depends on when a state counts as already visited. RE2 lays its states out as lists
 * of ways, each with a head, and remembers only the heads; a fork that two lists share is tried once for each.
 * This rebuilds the forks in the same manner. Without such loops the order of ways would not change.
 */
import { FORK, MATCH, type NfaDraft } from './nfa-states.js';

/** Lists can be quadratic in the pattern. Past this many steps the forks stay as they are. */
const MAX_EFFORT = 5_000_000;

/** `draft` must have its states in the reverse of RE2's order, and one at each end of a capturing group. */
export function orderLikeRe2(draft: NfaDraft, start: number): void {
  const { kinds, next, other } = draft;
  const forksInto = kinds.map((): number[] => []);
  const heads = new Set([start]);
  kinds.forEach((kind, state) => {
    if (kind === FORK) for (const way of [next[state]!, other[state]!]) forksInto[way]!.push(state);
    else if (kind !== MATCH) heads.add(next[state]!);
  });

  let effort = 0;
  /** The states that forks lead to from `head`, by priority, going no further than other heads. */
  function spread(head: number): Set<number> {
    const reached = new Set<number>();
    for (const pending = [head]; pending.length > 0 && effort++ < MAX_EFFORT;) {
      const state = pending.pop()!;
      if (reached.has(state)) continue;
      reached.add(state);
      if (kinds[state] === FORK && (state === head || !heads.has(state))) pending.push(other[state]!, next[state]!);
    }
    return reached;
  }

  // A state that can also be entered from outside a list becomes a head, though its own list is not looked at again.
  for (const head of [...heads].filter((state) => state !== start).sort((a, b) => a - b)) {
    const reached = spread(head);
    for (const state of reached) if (forksInto[state]!.some((fork) => !reached.has(fork))) heads.add(state);
  }
  const isWay = (state: number, head: number): boolean => kinds[state] !== FORK || (state !== head && heads.has(state));
  const lists = [...heads].map((head) => ({ head, ways: [...spread(head)].filter((state) => isWay(state, head)) }));
  if (effort >= MAX_EFFORT) return;

  for (const { head, ways } of lists) {
    if (kinds[head] !== FORK) continue;
    next[head] = ways[0]!;
    other[head] = ways.slice(1).reduceRight((rest, way) => draft.add(FORK, way, rest), ways[0]!);
  }
}
