/**
 * A DFA built as it is used. A state is a list of NFA threads and the kind of the byte last read. When the cache
 * is full it is emptied, so memory is bounded and the worst case is an NFA simulation: still linear in the text.
 *
 * Emptying the cache ends every state id but the one returned. Use `save` to keep a state across other calls.
 */
import { classifyBytes, type ByteClasses } from './byte-classes.js';
import { gapAt, type Gap } from './gap.js';
import { EDGE, KIND_COUNT, KIND_OF_BYTE, OTHER } from './look.js';
import type { Nfa } from './nfa.js';
import { Stepper } from './stepper.js';
import { withRoom } from './with-room.js';

/** The offset of a state's row in the table. */
export type StateId = number;
export const DEAD: StateId = 0;

/** A state apart from any cache: the kind of the last byte, then the threads. It can be sent to another worker. */
export type SavedState = Int32Array;

const UNKNOWN = -1;
/** In `chained`: not worked out yet; and the search ends, but its match did so earlier. */
const UNLINKED = 0;
const UNCHAINED = -1;
/** After so many bytes in one state, a quicker way through it is sought. */
const LONG_STAY = 512;
const DEFAULT_CACHE_WORDS = 1 << 21;

export interface DfaOptions {
  /** The threads that a search begins with. */
  readonly initial: readonly number[];
  readonly preferFirst: boolean;
  readonly cacheWords?: number;
}

export class LazyDfa {
  readonly classes: ByteClasses;
  /** After a run: where the last match that it passed ends, or -1; and where it stopped. */
  matchAt = -1;
  stoppedAt = 0;

  private madeStepper: Stepper | undefined;
  private readonly preferFirst: boolean;
  private readonly initial: Int32Array;
  private readonly cacheWords: number;
  /** A row has a cell per byte class, then where the state's saved form starts and ends, the next of its hash, and `withoutRestart`. */
  private readonly width: number;
  private readonly rowWords: number;
  /** A cell is the next state, doubled, plus 1 if a match ends before the byte. */
  private table: Int32Array;
  private tableWords = 0;
  /** For `count`, laid out like `table`. Where a search ends with its match, the next takes the byte, and the cell has 1 added. */
  private chained: Int32Array = new Int32Array(0);
  private saved: Int32Array = new Int32Array(64);
  private savedWords = 0;
  private readonly byHash = new Map<number, StateId>();
  private readonly starts = new Int32Array(KIND_COUNT);
  /** The last state that a long run stayed in, and its `Gap` if it is one. */
  private stayed: { readonly state: StateId; readonly gap: Gap | undefined } | undefined;
  private generation = 0;
  private lastExpanded = -1;

  constructor(
    private readonly nfa: Nfa,
    { initial, preferFirst, cacheWords = DEFAULT_CACHE_WORDS }: DfaOptions,
  ) {
    this.classes = classifyBytes(nfa);
    this.preferFirst = preferFirst;
    this.initial = Int32Array.from(initial);
    this.cacheWords = cacheWords;
    this.width = this.classes.samples.length;
    this.rowWords = this.width + 4;
    this.table = new Int32Array(8 * this.rowWords);
    this.clear();
  }

  /** Since the last `trim`. */
  get work(): number {
    return this.stepper.work;
  }

  /** Roughly, with the NFA and the stepper. */
  get memoryBytes(): number {
    return (
      this.table.byteLength +
      this.chained.byteLength +
      this.saved.byteLength +
      40 * this.byHash.size +
      (this.madeStepper ? 40 : 20) * this.nfa.kinds.length
    );
  }

  private get stepper(): Stepper {
    return (this.madeStepper ??= new Stepper(this.nfa, this.preferFirst));
  }

  /** Gives up the room that only new states need. All state ids stay valid. */
  trim(): void {
    if (!this.madeStepper) return;
    this.table = this.table.slice(0, this.tableWords);
    this.chained = this.chained.slice(0, this.tableWords);
    this.saved = this.saved.slice(0, this.savedWords);
    this.madeStepper = undefined;
    this.lastExpanded = -1;
  }

  start(kindBefore: number): StateId {
    if (this.starts[kindBefore] !== UNKNOWN) return this.starts[kindBefore]!;
    const state = this.intern(kindBefore, this.initial, this.initial.length);
    return (this.starts[kindBefore] = state);
  }

  /** The cell for one byte. */
  step(state: StateId, byte: number): number {
    const cell = this.table[state + this.classes.classOf[byte]!]!;
    return cell < 0 ? this.transition(state, byte) : cell;
  }

  /** Reads `text` from `from` up to `to`, or until the state is dead. */
  run(text: Uint8Array, from: number, to: number, state: StateId): StateId {
    const { classOf } = this.classes;
    let { table } = this;
    let matchAt = -1;
    let at = from;
    for (; at < to && state !== DEAD; at++) {
      let cell = table[state + classOf[text[at]!]!]!;
      if (cell < 0) {
        cell = this.transition(state, text[at]!);
        table = this.table;
      }
      if (cell & 1) matchAt = at;
      state = cell >> 1;
    }
    this.matchAt = matchAt;
    this.stoppedAt = at;
    return state;
  }

  /**
   * Counts the matches in sequence from `from` on, none of which may be empty, and leaves the end of the last in
   * `stoppedAt`. It stops at a search that is not decided before `to`, or within `patience` bytes.
   */
  count(text: Uint8Array, from: number, to: number, patience: number): number {
    const { classOf } = this.classes;
    let count = 0;
    let cursor = from | 0;
    let at = cursor;
    let state = this.start(KIND_OF_BYTE[text[at - 1]!]!);
    for (let stop; at < (stop = Math.min(to, cursor + patience) | 0);) {
      const chained = (this.chained = withRoom(this.chained, this.table.length));
      let cell = UNLINKED;
      // Matches come too irregularly for a branch.
      for (; at < stop && (cell = chained[(state + classOf[text[at]!]!) | 0]!) > 0; at++) {
        cursor ^= (cursor ^ at) & -(cell & 1);
        count = (count + (cell & 1)) | 0;
        state = cell >> 1;
      }
      if (at === stop) continue;
      if (cell === UNLINKED && this.link(state, text[at - 1]!, text[at]!)) continue;
      const last = this.run(text, cursor, stop, this.start(KIND_OF_BYTE[text[cursor - 1]!]!));
      if (last !== DEAD || this.matchAt < 0) break;
      count++;
      at = cursor = this.matchAt;
      state = this.start(KIND_OF_BYTE[text[at - 1]!]!);
    }
    this.stoppedAt = cursor;
    return count;
  }

  /** Works out the cell of `chained`. Returns false if that has emptied the cache. */
  private link(state: StateId, before: number, byte: number): boolean {
    const { generation } = this;
    const cell = this.transition(state, byte);
    const restarted = cell === 1 ? this.transition(this.start(KIND_OF_BYTE[before]!), byte) : cell;
    if (generation !== this.generation) return false;
    const linked = restarted >> 1 === DEAD ? UNCHAINED : (restarted & ~1) | Number(cell === 1);
    this.chained[state + this.classes.classOf[byte]!] = linked;
    return true;
  }

  /** The same as `run`, but quicker over a long gap such as `.*?`: bytes that leave the state as it is need not wait for each other. */
  runFar(text: Uint8Array, from: number, to: number, first: StateId): StateId {
    const { classOf } = this.classes;
    let state = first;
    let matchAt = -1;
    let at = from | 0;
    const view = new DataView(text.buffer, text.byteOffset, text.length);
    while (at < to && state !== DEAD) {
      const { table, stayed } = this;
      if (stayed?.gap && stayed.state === state) at = stayed.gap.skip(view, at, to);
      const start = at;
      for (const stay = 2 * state, last = (to - 4) | 0; at <= last; at += 4) {
        const early = (table[state + classOf[text[at]!]!]! ^ stay) | (table[state + classOf[text[at + 1]!]!]! ^ stay);
        const late =
          (table[state + classOf[text[at + 2]!]!]! ^ stay) | (table[state + classOf[text[at + 3]!]!]! ^ stay);
        if ((early | late) !== 0) break;
      }
      if (at - start >= LONG_STAY && stayed?.state !== state) state = this.study(state);
      state = this.run(text, at, Math.min(to, at + 16), state);
      at = this.stoppedAt;
      matchAt = Math.max(matchAt, this.matchAt);
    }
    this.matchAt = matchAt;
    this.stoppedAt = at;
    return state;
  }

  /** Finds what leads out of a state. Returns its id, which is new if that has emptied the cache. */
  private study(state: StateId): StateId {
    const { generation } = this;
    const saved = this.save(state);
    // Once the cache is emptied, no id is of use.
    const gap = gapAt(state, (from, byte) => (generation === this.generation ? this.step(from, byte) : DEAD));
    if (generation !== this.generation) return this.restore(saved);
    this.stayed = { state, gap };
    return state;
  }

  /** Reads the bytes before `from`, down to the one at `to`, or until the state is dead. */
  runBackward(text: Uint8Array, from: number, to: number, state: StateId): StateId {
    const { classOf } = this.classes;
    let { table } = this;
    let matchAt = -1;
    let at = from;
    for (; at > to && state !== DEAD; at--) {
      let cell = table[state + classOf[text[at - 1]!]!]!;
      if (cell < 0) {
        cell = this.transition(state, text[at - 1]!);
        table = this.table;
      }
      if (cell & 1) matchAt = at;
      state = cell >> 1;
    }
    this.matchAt = matchAt;
    this.stoppedAt = at;
    return state;
  }

  /** Works out and stores the cell for `byte`. */
  transition(state: StateId, byte: number): number {
    const { stepper, generation } = this;
    const kind = this.classes.hasLooks ? KIND_OF_BYTE[byte]! : OTHER;
    this.expand(state, kind);
    stepper.advance(byte);
    const cell = 2 * this.intern(kind, stepper.threads, stepper.threadCount) + Number(stepper.matched);
    if (generation === this.generation) this.table[state + this.classes.classOf[byte]!] = cell;
    return cell;
  }

  matchesAtEdge(state: StateId): boolean {
    if (state === DEAD) return false;
    this.expand(state, EDGE);
    return this.stepper.matched;
  }

  /** Whether a match ends here and no better one can follow, whatever the next byte is. */
  isDecided(state: StateId): boolean {
    for (let kind = 0; kind < KIND_COUNT; kind++) {
      this.expand(state, kind);
      if (!this.stepper.matched || this.stepper.waitingCount > 0) return false;
    }
    return true;
  }

  /** The same state, except that no more matches may start. */
  withoutRestart(state: StateId): StateId {
    const start = this.table[state + this.width]!;
    const end = this.table[state + this.width + 1]!;
    if (state === DEAD || this.saved[end - 1] !== this.nfa.restart) return state;
    const { generation } = this;
    const known = this.table[state + this.width + 3]!;
    if (known !== UNKNOWN) return known;
    const result = end - start === 2 ? DEAD : this.restore(this.saved.slice(start, end - 1));
    if (generation === this.generation) this.table[state + this.width + 3] = result;
    return result;
  }

  save(state: StateId): SavedState {
    return this.saved.slice(this.table[state + this.width], this.table[state + this.width + 1]);
  }

  restore(saved: SavedState): StateId {
    return saved.length === 0 ? DEAD : this.intern(saved[0]!, saved.subarray(1), saved.length - 1);
  }

  private expand(state: StateId, kindAfter: number): void {
    const key = state * KIND_COUNT + kindAfter;
    if (key === this.lastExpanded) return;
    this.lastExpanded = key;
    const start = this.table[state + this.width]!;
    this.stepper.expand(this.saved, start + 1, this.table[state + this.width + 1]!, this.saved[start]!, kindAfter);
  }

  private intern(kindBefore: number, threads: Int32Array, count: number): StateId {
    if (count === 0) return DEAD;
    const kind = this.classes.hasLooks ? kindBefore : OTHER;
    let hash = kind;
    for (let i = 0; i < count; i++) hash = Math.imul(hash ^ (hash >>> 15) ^ threads[i]!, 0x9e3779b1);
    hash >>= 2;
    for (let state = this.byHash.get(hash) ?? DEAD; state !== DEAD; state = this.table[state + this.width + 2]!) {
      if (this.equals(state, kind, threads, count)) return state;
    }
    if (this.tableWords + this.savedWords > this.cacheWords) this.clear();

    const state = this.tableWords;
    const start = this.savedWords;
    this.table = withRoom(this.table, (this.tableWords += this.rowWords));
    this.saved = withRoom(this.saved, (this.savedWords += count + 1));
    this.saved[start] = kind;
    for (let i = 0; i < count; i++) this.saved[start + 1 + i] = threads[i]!;
    const tail = state + this.width;
    this.table.fill(UNKNOWN, state, tail);
    this.table[tail] = start;
    this.table[tail + 1] = this.savedWords;
    this.table[tail + 2] = this.byHash.get(hash) ?? DEAD;
    this.table[tail + 3] = UNKNOWN;
    this.byHash.set(hash, state);
    return state;
  }

  private equals(state: StateId, kind: number, threads: Int32Array, count: number): boolean {
    const start = this.table[state + this.width]!;
    if (this.saved[start] !== kind || this.table[state + this.width + 1] !== start + 1 + count) return false;
    for (let i = 0; i < count; i++) if (this.saved[start + 1 + i] !== threads[i]) return false;
    return true;
  }

  private clear(): void {
    // The first row, all zeros, is the dead state's.
    this.tableWords = this.rowWords;
    this.savedWords = 0;
    this.chained.fill(UNLINKED);
    this.byHash.clear();
    this.starts.fill(UNKNOWN);
    this.lastExpanded = -1;
    this.stayed = undefined;
    this.generation++;
  }
}
