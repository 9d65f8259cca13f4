/**
 * Finds the capturing groups of a match whose span is known. A lazy DFA reads the match, and each of its steps
 * remembers which thread every new thread came from, and which group edges it passed. Following that trail back from
 * the thread that matched gives the groups, at two table lookups a byte.
 */
import type { Node } from './ast.js';
import { classifyBytes, type ByteClasses } from './byte-classes.js';
import { EXIT } from './class-automaton.js';
import type { Haystack } from './haystack.js';
import { holds, KIND_OF_BYTE } from './look.js';
import { BYTES, FORK, LOOK, MATCH } from './nfa-states.js';
import { buildNfa, type Nfa } from './nfa.js';

/** The group edges that a thread passed at one position. Group `n` has the slots `2n` and `2n + 1`. */
interface Passed {
  readonly slot: number;
  readonly earlier: Passed | undefined;
}

interface Way {
  /** An index into the threads of the state before. */
  readonly parent: number;
  readonly passed: Passed | undefined;
}

interface Step {
  readonly to: State;
  /** One for each thread of `to`. */
  readonly ways: readonly Way[];
}

interface State {
  readonly threads: readonly number[];
  readonly kindBefore: number;
  /** By byte class. */
  readonly steps: (Step | undefined)[];
  /** By the kind of the next byte, the way to the preferred match. */
  readonly endings: (Way | undefined)[];
}

/** A longer trail is folded into each thread's slots, so that memory does not grow with the match. */
const MAX_TRAIL = 16_384;
const MAX_CACHED_WAYS = 200_000;
const BYTES_PER_WAY = 64;

export class GroupFinder {
  private readonly nfa: Nfa;
  private readonly classes: ByteClasses;
  private readonly states = new Map<string, State>();
  private cachedWays = 0;

  constructor(pattern: Node) {
    this.nfa = buildNfa(pattern, { ranked: true, marksGroups: true });
    this.classes = classifyBytes(this.nfa);
  }

  get memoryBytes(): number {
    return BYTES_PER_WAY * (this.cachedWays + this.nfa.kinds.length);
  }

  /**
   * Offsets by slot. Those of a group that took no part in the match are missing. `begin` must be where the text began
   * for the search, or an assertion could lead away from the match.
   */
  find(haystack: Haystack, start: number, end: number, begin = haystack.begin): (number | undefined)[] {
    const { classOf } = this.classes;
    let state = this.intern([this.nfa.start], haystack.kindAt(start - 1, begin));
    let settled: (number | undefined)[][] = [[]];
    let trail: Step[] = [];
    let trailWays = 0;

    function slotsOf({ parent, passed }: Way, position: number): (number | undefined)[] {
      const slots: (number | undefined)[] = [];
      let thread = parent;
      let edges = passed;
      for (let back = 0; ; back++) {
        for (; edges; edges = edges.earlier) slots[edges.slot] ??= position - back;
        if (back === trail.length) break;
        ({ parent: thread, passed: edges } = trail[trail.length - 1 - back]!.ways[thread]!);
      }
      settled[thread]!.forEach((offset, slot) => (slots[slot] ??= offset));
      return slots;
    }

    for (let position = start; position < end; position++) {
      const byte = haystack.byteAt(position);
      const step = (state.steps[classOf[byte]!] ??= this.stepFrom(state, byte));
      state = step.to;
      if (trail.length < MAX_TRAIL && (trailWays += step.ways.length) < MAX_CACHED_WAYS) {
        trail.push(step);
      } else {
        settled = step.ways.map((way) => slotsOf(way, position));
        [trail, trailWays] = [[], 0];
      }
    }
    const kindAfter = haystack.kindAt(end, begin);
    const ending = (state.endings[kindAfter] ??= this.expand(state, kindAfter).at(-1)!);
    return slotsOf(ending, end);
  }

  /** The states that empty moves lead to, by priority, up to the first that matches. */
  private expand({ threads, kindBefore }: State, kindAfter: number): (Way & { state: number })[] {
    const { kinds, next, other, slots } = this.nfa;
    const reached: (Way & { state: number })[] = [];
    const seen = new Set<number>();
    const pending: typeof reached = threads.map((state, parent) => ({ state, parent, passed: undefined })).reverse();
    for (let way = pending.pop(); way; way = pending.pop()) {
      const { state, parent, passed } = way;
      if (seen.has(state)) continue;
      seen.add(state);
      if (kinds[state] === FORK) {
        pending.push({ state: other[state]!, parent, passed }, { state: next[state]!, parent, passed });
      } else if (kinds[state] !== LOOK) {
        reached.push(way);
        if (kinds[state] === MATCH) break;
      } else if (holds(other[state]!, kindBefore, kindAfter)) {
        const slot = slots.get(state);
        pending.push({ state: next[state]!, parent, passed: slot === undefined ? passed : { slot, earlier: passed } });
      }
    }
    return reached;
  }

  private stepFrom(from: State, byte: number): Step {
    const { kinds, next, edges } = this.nfa;
    const ways = new Map<number, Way>();
    for (const way of this.expand(from, KIND_OF_BYTE[byte]!)) {
      const ranges = kinds[way.state] === BYTES ? edges[way.state]! : [];
      for (let i = 0; i < ranges.length; i += 3) {
        const target = ranges[i + 2] === EXIT ? next[way.state]! : way.state + ranges[i + 2]!;
        if (byte >= ranges[i]! && byte <= ranges[i + 1]! && !ways.has(target)) ways.set(target, way);
      }
    }
    if ((this.cachedWays += ways.size) > MAX_CACHED_WAYS) {
      for (const { steps } of this.states.values()) steps.length = 0;
      this.states.clear();
      this.cachedWays = 0;
    }
    return { to: this.intern([...ways.keys()], KIND_OF_BYTE[byte]!), ways: [...ways.values()] };
  }

  private intern(threads: number[], kindBefore: number): State {
    const key = `${kindBefore}:${threads.join()}`;
    let state = this.states.get(key);
    if (!state) this.states.set(key, (state = { threads, kindBefore, steps: [], endings: [] }));
    return state;
  }
}
