/**
 * Remembers DFA states from which no match follows. After each `a`, the pattern `a[^z]*z|a` reads to the end of the
 * input before it settles for the short match. That is quadratic, unless a later search sees that it has come to the
 * state of an earlier one and stops.
 */
import { DEAD, type LazyDfa, type SavedState } from './dfa.js';
import type { Haystack } from './haystack.js';

const MAX_REMEMBERED = 8;

export interface DeadEnd {
  position: number;
  state: SavedState;
}

export class DeadEnds {
  private known: DeadEnd[] = [];

  constructor(private readonly dfa: LazyDfa) {}

  add(deadEnd: DeadEnd): void {
    this.known = [deadEnd, ...this.known].slice(0, MAX_REMEMBERED);
  }

  clear(): void {
    if (this.known.length > 0) this.known = [];
  }

  /** May empty the DFA's cache. */
  has(haystack: Haystack, { position, state }: DeadEnd): boolean {
    return this.known.some((deadEnd) => {
      this.moveUp(haystack, deadEnd, position);
      const isSame = deadEnd.position === position && deadEnd.state.length === state.length;
      return isSame && deadEnd.state.every((thread, i) => thread === state[i]);
    });
  }

  /** What follows from a dead end is a dead end. */
  private moveUp(haystack: Haystack, deadEnd: DeadEnd, position: number): void {
    if (deadEnd.position >= position) return;
    let state = this.dfa.restore(deadEnd.state);
    for (const chunk of haystack.chunks(deadEnd.position, position)) {
      state = this.dfa.run(chunk, 0, chunk.length, state);
      if (state === DEAD) break;
    }
    deadEnd.position = position;
    deadEnd.state = this.dfa.save(state);
  }
}
