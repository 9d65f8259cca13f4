/**
 * Moves a list of NFA threads over one byte. Assertions need the byte after a position, so a list holds states
 * before their empty moves, and a match is seen one byte late.
 */
import { EXIT } from './class-automaton.js';
import { holds } from './look.js';
import { BYTES, FORK, LOOK } from './nfa-states.js';
import type { Nfa } from './nfa.js';

export class Stepper {
  /** After `advance`, the new threads: the first `threadCount` of these, by priority. */
  readonly threads: Int32Array;
  threadCount = 0;
  /** After `expand`, whether a thread has matched. */
  matched = false;
  /** States visited so far, for callers that bound their effort. */
  work = 0;

  private readonly waiting: Int32Array;
  /** After `expand`, how many threads want a byte. */
  waitingCount = 0;
  private readonly stack: Int32Array;
  private readonly seenIn: Float64Array;
  private round = 0;

  /** With `preferFirst`, a match ends every thread of lower priority: leftmost-first semantics. */
  constructor(
    private readonly nfa: Nfa,
    private readonly preferFirst: boolean,
  ) {
    const size = nfa.kinds.length;
    this.threads = new Int32Array(size);
    this.waiting = new Int32Array(size);
    this.stack = new Int32Array(size + 1);
    this.seenIn = new Float64Array(size);
  }

  /** Follows the empty moves from `from[start..end]` at a position between bytes of these kinds. */
  expand(from: Int32Array, start: number, end: number, before: number, after: number): void {
    const { kinds, next, other } = this.nfa;
    const { stack, seenIn, waiting } = this;
    const round = ++this.round;
    let count = 0;
    let visited = 0;
    this.matched = false;
    threads: for (let i = start; i < end; i++) {
      stack[0] = from[i]!;
      for (let depth = 1; depth > 0; visited++) {
        const state = stack[--depth]!;
        if (seenIn[state] === round) continue;
        seenIn[state] = round;
        const kind = kinds[state];
        if (kind === BYTES) {
          waiting[count++] = state;
        } else if (kind === FORK) {
          stack[depth++] = other[state]!;
          stack[depth++] = next[state]!;
        } else if (kind === LOOK) {
          if (holds(other[state]!, before, after)) stack[depth++] = next[state]!;
        } else {
          this.matched = true;
          if (this.preferFirst) break threads;
        }
      }
    }
    this.waitingCount = count;
    this.work += visited;
  }

  /** Feeds `byte` to the threads of the last `expand`. */
  advance(byte: number): void {
    const { edges, next } = this.nfa;
    const { seenIn, threads, waiting, waitingCount } = this;
    const round = ++this.round;
    let count = 0;
    for (let i = 0; i < waitingCount; i++) {
      const state = waiting[i]!;
      const ways = edges[state]!;
      for (let way = 0; way < ways.length; way += 3) {
        if (byte < ways[way]! || byte > ways[way + 1]!) continue;
        const target = ways[way + 2] === EXIT ? next[state]! : state + ways[way + 2]!;
        if (seenIn[target] === round) continue;
        seenIn[target] = round;
        threads[count++] = target;
      }
    }
    // Without priorities, one order for each set keeps equal DFA states from multiplying.
    if (!this.preferFirst && count > 1) threads.subarray(0, count).sort();
    this.threadCount = count;
    this.work += waitingCount + 1;
  }
}
