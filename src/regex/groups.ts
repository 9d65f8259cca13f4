/**
 * Finds the capturing groups of a match whose span is known. A lazy DFA reads the match, and each of its steps
 * remembers which thread every new thread came from, and which group edges it passed. Following that trail back from
 * the thread that matched gives the groups, at two table lookups a byte.
 */
import type { Node } from './ast.js';
import { classifyBytes, type ByteClasses } from './byte-classes.js';
import { EXIT } from './class-automaton.js';
import type { Haystack } from './haystack.js';
import { holds, KIND_COUNT, KIND_OF_BYTE } from './look.js';
import { BYTES, FORK, LOOK, MATCH } from './nfa-states.js';
import { buildNfa, type Nfa } from './nfa.js';
import { withRoom } from './with-room.js';

/** Offsets by slot. Group `n` has the slots `2n` and `2n + 1`. */
type Slots = (number | undefined)[];

interface State {
  readonly threads: readonly number[];
  readonly kindBefore: number;
}

/** How an NFA state was reached: from which of the threads before, and past which group edges. */
interface Way {
  readonly state: number;
  readonly parent: number;
  /** An index into `passed`, or `NONE`. */
  readonly edges: number;
}

const NONE = 0;
/** The steps of the match in hand. A longer trail is folded into each thread's slots, so that memory does not grow with the match. */
const trail = new Int32Array(16_384);
const MAX_CACHED_WORDS = 1 << 20;
const BYTES_PER_WORD = 16;

export class GroupFinder {
  private readonly nfa: Nfa;
  private readonly classes: ByteClasses;
  /** A row has the next row and the step for each byte class, then the way to a match for each kind of next byte. */
  private readonly rowWords: number;
  private rows: Int32Array = new Int32Array(0);
  private states: State[] = [];
  private readonly rowOf = new Map<string, number>();
  private readonly startRows: number[] = [];
  /** A step has the `parent` and `edges` of each thread that it leads to. */
  private steps: Int32Array = new Int32Array(0);
  private stepWords = 1;
  /** Linked lists of group edges: a slot, then the index of the edge before it. */
  private passed = [NONE];

  constructor(pattern: Node) {
    this.nfa = buildNfa(pattern, { ranked: true, marksGroups: true });
    this.classes = classifyBytes(this.nfa);
    this.rowWords = 2 * this.classes.samples.length + KIND_COUNT;
  }

  get memoryBytes(): number {
    return BYTES_PER_WORD * (this.cachedWords + 4 * this.nfa.kinds.length);
  }

  private get cachedWords(): number {
    return this.states.length * this.rowWords + this.stepWords + this.passed.length;
  }

  /**
   * The slots of a group that took no part in the match are missing. `begin` must be where the text began for the
   * search, or an assertion could lead away from the match.
   */
  find(haystack: Haystack, start: number, end: number, begin = haystack.begin): Slots {
    const { classOf } = this.classes;
    const kindBefore = haystack.kindAt(start - 1, begin);
    let row = (this.startRows[kindBefore] ??= this.intern({ threads: [this.nfa.start], kindBefore }));
    let settled: Slots[] | undefined;
    let length = 0;
    for (let position = start; position < end;) {
      const { bytes, origin } = haystack.cover(position);
      const { rows } = this;
      const stop = (Math.min(end, haystack.to, position + trail.length - length) - origin) | 0;
      let at = (position - origin) | 0;
      for (; at < stop; at++) {
        const cell = row + 2 * classOf[bytes[at]!]!;
        if (rows[cell + 1] === NONE) break;
        trail[length++] = rows[cell + 1]!;
        row = rows[cell]!;
      }
      position = at + origin;
      if (length === trail.length || this.cachedWords > MAX_CACHED_WORDS) {
        settled = this.settle(row, length, position, settled);
        row = this.makeRoom(row);
        length = 0;
      }
      if (at < stop) {
        // Taken at once, in case it fills the cache again.
        const cell = this.addStep(row, bytes[at]!);
        trail[length++] = this.rows[cell + 1]!;
        row = this.rows[cell]!;
        position++;
      }
    }
    const ending = this.endingOf(row, haystack.kindAt(end, begin));
    return this.traceBack(this.steps[ending]!, this.steps[ending + 1]!, length, end, settled);
  }

  private settle(row: number, length: number, position: number, settled: Slots[] | undefined): Slots[] {
    return this.stateAt(row).threads.map((_, thread) => this.traceBack(thread, NONE, length, position, settled));
  }

  /** The slots of a thread that passed `lastEdges` at `position`, which is `length` steps along the trail. */
  private traceBack(last: number, lastEdges: number, length: number, position: number, settled?: Slots[]): Slots {
    const { steps, passed } = this;
    const slots: Slots = [];
    let thread = last;
    for (let back = 0, edges = lastEdges; ; back++) {
      for (; edges !== NONE; edges = passed[edges + 1]!) slots[passed[edges]!] ??= position - back;
      if (back === length) break;
      const way = trail[length - 1 - back]! + 2 * thread;
      thread = steps[way]!;
      edges = steps[way + 1]!;
    }
    settled?.[thread]!.forEach((offset, slot) => (slots[slot] ??= offset));
    return slots;
  }

  private stateAt(row: number): State {
    return this.states[row / this.rowWords]!;
  }

  /** Empties the cache if it is full, and returns the state's row in it. */
  private makeRoom(row: number): number {
    if (this.cachedWords <= MAX_CACHED_WORDS) return row;
    const state = this.stateAt(row);
    this.rows.fill(NONE);
    this.rowOf.clear();
    [this.states, this.passed, this.stepWords, this.startRows.length] = [[], [NONE], 1, 0];
    return this.intern(state);
  }

  /** The states that empty moves lead to, by priority, up to the first that matches. */
  private expand({ threads, kindBefore }: State, kindAfter: number): Way[] {
    const { kinds, next, other, slots } = this.nfa;
    const reached: Way[] = [];
    const seen = new Set<number>();
    const pending = threads.map((state, parent): Way => ({ state, parent, edges: NONE })).reverse();
    for (let way = pending.pop(); way; way = pending.pop()) {
      const { state, parent, edges } = way;
      if (seen.has(state)) continue;
      seen.add(state);
      if (kinds[state] === FORK) {
        pending.push({ state: other[state]!, parent, edges }, { state: next[state]!, parent, edges });
      } else if (kinds[state] !== LOOK) {
        reached.push(way);
        if (kinds[state] === MATCH) break;
      } else if (holds(other[state]!, kindBefore, kindAfter)) {
        const slot = slots.get(state);
        pending.push({
          state: next[state]!,
          parent,
          edges: slot === undefined ? edges : this.passed.push(slot, edges) - 2,
        });
      }
    }
    return reached;
  }

  /** Returns its cell. */
  private addStep(row: number, byte: number): number {
    const { kinds, next, edges } = this.nfa;
    const kind = KIND_OF_BYTE[byte]!;
    const ways = new Map<number, Way>();
    for (const way of this.expand(this.stateAt(row), kind)) {
      const ranges = kinds[way.state] === BYTES ? edges[way.state]! : [];
      for (let i = 0; i < ranges.length; i += 3) {
        if (byte < ranges[i]! || byte > ranges[i + 1]!) continue;
        const target = ranges[i + 2] === EXIT ? next[way.state]! : way.state + ranges[i + 2]!;
        if (!ways.has(target)) ways.set(target, way);
      }
    }
    const cell = row + 2 * this.classes.classOf[byte]!;
    const nextRow = this.intern({ threads: [...ways.keys()], kindBefore: kind });
    this.rows[cell] = nextRow;
    this.rows[cell + 1] = this.store([...ways.values()]);
    return cell;
  }

  /** A step to the preferred match. */
  private endingOf(row: number, kindAfter: number): number {
    const cell = row + this.rowWords - KIND_COUNT + kindAfter;
    return (this.rows[cell] ||= this.store(this.expand(this.stateAt(row), kindAfter).slice(-1)));
  }

  private store(ways: readonly Way[]): number {
    const step = this.stepWords;
    this.steps = withRoom(this.steps, step + 2 * ways.length);
    for (const { parent, edges } of ways) {
      this.steps[this.stepWords++] = parent;
      this.steps[this.stepWords++] = edges;
    }
    return step;
  }

  private intern(state: State): number {
    const key = `${state.kindBefore}:${state.threads.join()}`;
    let row = this.rowOf.get(key);
    if (row === undefined) {
      row = this.states.length * this.rowWords;
      this.rows = withRoom(this.rows, this.states.push(state) * this.rowWords);
      this.rowOf.set(key, row);
    }
    return row;
  }
}
