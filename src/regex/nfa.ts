/** A Thompson NFA over bytes. Loops have the same shape as RE2's, because the shape decides which match is preferred. */
import { ANY_BYTE, someNode, type Node, type RepeatNode } from './ast.js';
import { reverseAutomaton, type ClassAutomaton } from './class-automaton.js';
import { orderLikeRe2 } from './empty-loops.js';
import { ALWAYS, reversed, withPaddedEdges, type Look } from './look.js';
import { BYTES, FORK, LOOK, MATCH, NfaDraft } from './nfa-states.js';

/** Its states are as in `NfaDraft`, in less than half the room. */
export interface Nfa {
  readonly kinds: Uint8Array;
  readonly next: Int32Array;
  readonly other: Int32Array;
  readonly edges: readonly (readonly number[])[];
  readonly start: number;
  /** Starts a match here or, with the lowest priority, at any later byte. The pattern's states all come before it. */
  readonly restart: number;
  /** With `marksGroups`, the states at the edges of groups: `2n` at the start of group `n`, and `2n + 1` at its end. */
  readonly slots: ReadonlyMap<number, number>;
}

export interface NfaOptions {
  /** Read matches from their last byte to their first. */
  readonly backward?: boolean;
  /** See `withPaddedEdges`. */
  readonly paddedEdges?: boolean;
  /** It matters which match is preferred, and not only whether there is one. */
  readonly ranked?: boolean;
  readonly marksGroups?: boolean;
}

const reversedAutomata = new WeakMap<ClassAutomaton, ClassAutomaton>();

/** Yields a child with the state that follows it, and is resumed with the child's first state. */
type Step = Generator<[Node, number], number, number>;

export function buildNfa(root: Node, options: NfaOptions = {}): Nfa {
  const { backward = false, paddedEdges = false, ranked = false, marksGroups = false } = options;
  const slots = new Map<number, number>();
  const draft = new NfaDraft();
  const { kinds, next, other, edges } = draft;
  const adaptedLooks = new Map<Look, Look>();
  const hasEmptyLoop = ranked && someNode(root, isEmptyLoop);

  function addClass(automaton: ClassAutomaton, after: number): number {
    if (backward && !reversedAutomata.has(automaton)) reversedAutomata.set(automaton, reverseAutomaton(automaton));
    const entry = kinds.length;
    for (const node of backward ? reversedAutomata.get(automaton)! : automaton) draft.add(BYTES, after, 0, node);
    return entry;
  }

  function addLook(look: Look, after: number): number {
    if (!adaptedLooks.has(look)) {
      const padded = paddedEdges ? withPaddedEdges(look) : look;
      adaptedLooks.set(look, backward ? reversed(padded) : padded);
    }
    return draft.add(LOOK, after, adaptedLooks.get(look));
  }

  // A node's own states come before its children's, and later children before earlier ones: see `orderLikeRe2`.
  const addForks = (count: number, after: number): number[] =>
    Array.from({ length: count }, () => draft.add(FORK, after, after));

  function* addGroup(body: Node, index: number, after: number): Step {
    if (!hasEmptyLoop && !marksGroups) return yield [body, after];
    const closing = addLook(ALWAYS, after);
    const opening = addLook(ALWAYS, after);
    slots.set(opening, 2 * index).set(closing, 2 * index + 1);
    next[opening] = yield [body, closing];
    return opening;
  }

  function* addRepeat(node: RepeatNode, after: number): Step {
    const { body, min, max } = node;
    const intoBody = node.greedy ? next : other;
    let entry = after;
    if (max === Infinity) {
      // A body that can be empty gets `(x+)?` for `x*`, so that an empty round does not lose its priority.
      const forks = addForks(min === 0 && isEmptyLoop(node) ? 2 : 1, after);
      entry = yield [body, forks.at(-1)!];
      for (const fork of forks) intoBody[fork] = entry;
      if (min === 0) entry = forks[0]!;
    } else {
      for (const fork of addForks(max - min, after).reverse()) {
        intoBody[fork] = yield [body, entry];
        entry = fork;
      }
    }
    for (let copies = max === Infinity ? min - 1 : min; copies > 0; copies--) entry = yield [body, entry];
    return entry;
  }

  /** `a|b|c` is `(a|b)|c`. */
  function* addChoice(parts: readonly Node[], after: number): Step {
    const forks = addForks(parts.length - 1, after);
    for (const [i, fork] of forks.entries()) {
      other[fork] = yield [parts.at(-1 - i)!, after];
      next[fork] = forks[i + 1] ?? (yield [parts[0]!, after]);
    }
    return forks[0]!;
  }

  function* addNode(node: Node, after: number): Step {
    switch (node.kind) {
      case 'set':
        return addClass(node.automaton, after);
      case 'look':
        return addLook(node.look, after);
      case 'group':
        return yield* addGroup(node.body, node.index, after);
      case 'repeat':
        return yield* addRepeat(node, after);
      case 'choice':
        return yield* addChoice(node.parts, after);
      case 'sequence': {
        let entry = after;
        for (const part of backward ? node.parts : node.parts.toReversed()) entry = yield [part, entry];
        return entry;
      }
    }
  }

  // The steps are stacked on the heap, so any depth of nesting is safe.
  const steps = [addNode(root, draft.add(MATCH, 0))];
  let start = 0;
  while (steps.length > 0) {
    const step = steps.at(-1)!.next(start);
    if (step.done) {
      steps.pop();
      start = step.value;
    } else {
      steps.push(addNode(...step.value));
    }
  }
  if (hasEmptyLoop) orderLikeRe2(draft, start);
  const restart = draft.add(FORK, start);
  other[restart] = addClass(ANY_BYTE.automaton, restart);
  return {
    kinds: new Uint8Array(kinds),
    next: new Int32Array(next),
    other: new Int32Array(other),
    edges: edges.slice(),
    start,
    restart,
    slots,
  };
}

function isEmptyLoop(node: Node): boolean {
  return node.kind === 'repeat' && node.max === Infinity && node.body.minLength === 0;
}
