/** A Thompson NFA over bytes. Loops have the same shape as RE2's, because the shape decides which match is preferred. */
import { ANY_BYTE, type Node, type RepeatNode } from './ast.js';
import { reverseAutomaton, type ClassAutomaton } from './class-automaton.js';
import { reversed, withPaddedEdges, type Look } from './look.js';

/** Kinds of state. */
export const MATCH = 0;
export const BYTES = 1;
export const FORK = 2;
export const LOOK = 3;

export interface Nfa {
  readonly kinds: readonly number[];
  /** Where a state leads: a fork's preferred way, or what follows an assertion or a character. */
  readonly next: readonly number[];
  /** A fork's other way, or an assertion's `Look`. */
  readonly other: readonly number[];
  /** For `BYTES` states, as in `ClassAutomaton`. */
  readonly edges: readonly (readonly number[])[];
  readonly start: number;
  /** Starts a match here or, with the lowest priority, at any later byte. */
  readonly restart: number;
}

export interface NfaOptions {
  /** Read matches from their last byte to their first. */
  readonly backward?: boolean;
  /** See `withPaddedEdges`. */
  readonly paddedEdges?: boolean;
}

const NO_EDGES: readonly number[] = [];
const reversedAutomata = new WeakMap<ClassAutomaton, ClassAutomaton>();

/** Yields a child with the state that follows it, and is resumed with the child's first state. */
type Step = Generator<[Node, number], number, number>;

export function buildNfa(root: Node, { backward = false, paddedEdges = false }: NfaOptions = {}): Nfa {
  const kinds: number[] = [];
  const next: number[] = [];
  const other: number[] = [];
  const edges: (readonly number[])[] = [];
  const adaptedLooks = new Map<Look, Look>();

  function add(kind: number, to: number, extra = 0, byteEdges = NO_EDGES): number {
    next.push(to);
    other.push(extra);
    edges.push(byteEdges);
    return kinds.push(kind) - 1;
  }

  function addClass(automaton: ClassAutomaton, after: number): number {
    if (backward && !reversedAutomata.has(automaton)) reversedAutomata.set(automaton, reverseAutomaton(automaton));
    const entry = kinds.length;
    for (const node of backward ? reversedAutomata.get(automaton)! : automaton) add(BYTES, after, 0, node);
    return entry;
  }

  function addLook(look: Look, after: number): number {
    if (!adaptedLooks.has(look)) {
      const padded = paddedEdges ? withPaddedEdges(look) : look;
      adaptedLooks.set(look, backward ? reversed(padded) : padded);
    }
    return add(LOOK, after, adaptedLooks.get(look));
  }

  function* addRepeat({ body, min, max, greedy }: RepeatNode, after: number): Step {
    const optional = (entry: number): number => (greedy ? add(FORK, entry, after) : add(FORK, after, entry));
    let entry = after;
    let copies = min;
    if (max === Infinity) {
      const loop = optional(after);
      entry = yield [body, loop];
      (greedy ? next : other)[loop] = entry;
      copies--;
      // A body that can be empty gets `(x+)?` for `x*`, so that an empty round does not lose its priority.
      if (min === 0) entry = body.minLength === 0 ? optional(entry) : loop;
    } else {
      for (let count = min; count < max; count++) entry = optional(yield [body, entry]);
    }
    for (; copies > 0; copies--) entry = yield [body, entry];
    return entry;
  }

  function* addNode(node: Node, after: number): Step {
    switch (node.kind) {
      case 'set':
        return addClass(node.automaton, after);
      case 'look':
        return addLook(node.look, after);
      case 'group':
        return yield [node.body, after];
      case 'repeat':
        return yield* addRepeat(node, after);
      case 'sequence': {
        let entry = after;
        for (const part of backward ? node.parts : node.parts.toReversed()) entry = yield [part, entry];
        return entry;
      }
      case 'choice': {
        let entry = -1;
        for (const part of node.parts.toReversed()) {
          const branch = yield [part, after];
          entry = entry < 0 ? branch : add(FORK, branch, entry);
        }
        return entry;
      }
    }
  }

  // The steps are stacked on the heap, so any depth of nesting is safe.
  const steps = [addNode(root, add(MATCH, 0))];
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
  const restart = add(FORK, start);
  other[restart] = addClass(ANY_BYTE.automaton, restart);
  return { kinds, next, other, edges, start, restart };
}
