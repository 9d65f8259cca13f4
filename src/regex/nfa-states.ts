/** The states of an NFA, as parallel arrays. */

/** Kinds of state. */
export const MATCH = 0;
export const BYTES = 1;
export const FORK = 2;
export const LOOK = 3;

const NO_EDGES: readonly number[] = [];

export class NfaDraft {
  readonly kinds: number[] = [];
  /** Where a state leads: a fork's preferred way, or what follows an assertion or a character. */
  readonly next: number[] = [];
  /** A fork's other way, or an assertion's `Look`. */
  readonly other: number[] = [];
  /** For `BYTES` states, as in `ClassAutomaton`. */
  readonly edges: (readonly number[])[] = [];

  add(kind: number, next: number, other = 0, edges = NO_EDGES): number {
    this.next.push(next);
    this.other.push(other);
    this.edges.push(edges);
    return this.kinds.push(kind) - 1;
  }
}
