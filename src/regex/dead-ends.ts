/**
 * Remembers NFA threads from which no match follows. After each `a`, the pattern `a[^z]*z|a` reads to the end of the
 * input before it settles for the short match. That is quadratic, unless a later search sees that an earlier one has
 * tried all of its threads, and stops. The threads of all such searches are kept as one set, since they may take
 * turns, as in `a[^z]*z|b[^y]*y|a|b`.
 */
import { DEAD, type LazyDfa, type SavedState } from './dfa.js';
import type { Haystack } from './haystack.js';

export interface DeadEnd {
  readonly position: number;
  readonly state: SavedState;
}

/** Each method but `reset` may empty the DFA's cache. */
export class DeadEnds {
  private known: DeadEnd | undefined;

  constructor(private readonly dfa: LazyDfa) {}

  /** For a search from `from` whose last match ended at `end`: whatever was alive after that led nowhere. */
  add(haystack: Haystack, from: number, end: number): void {
    const start = { position: from, state: this.dfa.save(this.dfa.start(haystack.kindAt(from - 1))) };
    // A match shows one byte late.
    const { position, state } = this.moveUp(haystack, start, end + 1);
    if (state.length === 0) return;
    const earlier = this.known && this.moveUp(haystack, this.known, position);
    const threads = new Set([
      ...state.subarray(1),
      ...(earlier?.position === position ? earlier.state.subarray(1) : []),
    ]);
    this.known = { position, state: Int32Array.from([state[0]!, ...threads]) };
  }

  reset(known: DeadEnd | undefined): void {
    this.known = known;
  }

  /** What is known, as of `position` or later. */
  from(haystack: Haystack, position: number): DeadEnd | undefined {
    const deadEnd = this.known && this.moveUp(haystack, this.known, Math.min(position, haystack.end));
    return deadEnd?.state.length ? deadEnd : undefined;
  }

  /** Whether a search whose best match ends at `end` can find no other. */
  has(haystack: Haystack, end: number, { position, state }: DeadEnd): boolean {
    if (!this.known || this.known.position > position) return false;
    // The next search starts at `end`, so only a copy may move further.
    this.known = this.moveUp(haystack, this.known, end);
    const dead = new Set(this.moveUp(haystack, this.known, position).state.subarray(1));
    return state.subarray(1).every((thread) => dead.has(thread));
  }

  /** What follows from a dead end is a dead end. */
  private moveUp(haystack: Haystack, deadEnd: DeadEnd, position: number): DeadEnd {
    if (deadEnd.position >= position || deadEnd.state.length === 0) return deadEnd;
    let state = this.dfa.restore(deadEnd.state);
    for (const chunk of haystack.chunks(deadEnd.position, position)) {
      state = this.dfa.run(chunk, 0, chunk.length, state);
      if (state === DEAD) break;
    }
    return { position, state: this.dfa.save(state) };
  }
}
