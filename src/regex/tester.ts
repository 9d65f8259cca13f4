/** Says whether a pattern matches anywhere in a span, which is taken as a text of its own. */
import type { Node } from './ast.js';
import { DEAD, LazyDfa } from './dfa.js';
import { Haystack } from './haystack.js';
import { EDGE } from './look.js';
import { buildNfa } from './nfa.js';

const CACHE_WORDS = 1 << 19;
/** In place of a state. */
const MATCHED = -Infinity;

export interface CutSpan {
  readonly start: number;
  readonly end: number;
  readonly kindBefore: number;
  readonly hasEnd: boolean;
}

export interface Tested {
  readonly isMatch: boolean;
  /** The automaton read from `from` to `end`. Its state is good until its next run, which may empty the cache. */
  readonly from: number;
  readonly end: number;
  readonly state: number;
  readonly run: number;
}

export class Tester {
  private readonly dfa: LazyDfa;
  private runs = 0;

  constructor(pattern: Node) {
    const nfa = buildNfa(pattern);
    this.dfa = new LazyDfa(nfa, { initial: [nfa.restart], preferFirst: true, cacheWords: CACHE_WORDS });
  }

  get memoryBytes(): number {
    return this.dfa.memoryBytes;
  }

  test(haystack: Haystack, start: number, end: number): boolean {
    const state = this.run(haystack, start, end, this.dfa.start(EDGE));
    return state === MATCHED || this.dfa.matchesAtEdge(state);
  }

  /**
   * For a span that may be cut from a longer text, and then has a `kindBefore` other than `EDGE`, or no `hasEnd`.
   * Given its last result in the same haystack, it reads little of what the two spans share.
   */
  testCut(haystack: Haystack, span: CutSpan, last: Tested | undefined): Tested {
    const { start, end, kindBefore, hasEnd } = span;
    const conclude = (from: number, state: number): Tested => {
      const isMatch = state === MATCHED || (hasEnd && this.dfa.matchesAtEdge(state));
      return { from, end, state, isMatch, run: this.runs };
    };
    if (last?.run === this.runs && last.from <= start && start <= last.end && last.end <= end) {
      // What does not match from an earlier start does not match from this one, unless this is a text's start.
      if (last.from === start || (kindBefore !== EDGE && last.state !== MATCHED)) {
        const resumed = conclude(
          last.from,
          last.state === MATCHED ? MATCHED : this.run(haystack, last.end, end, last.state),
        );
        if (!resumed.isMatch || last.from === start) return resumed;
      }
    }
    return conclude(start, this.run(haystack, start, end, this.dfa.start(kindBefore)));
  }

  private run(haystack: Haystack, start: number, end: number, from: number): number {
    const { dfa } = this;
    this.runs++;
    let state = from;
    for (let position = start; position < end && state !== DEAD;) {
      const { bytes, origin } = haystack.cover(position);
      state = dfa.run(bytes, position - origin, Math.min(end, haystack.to) - origin, state);
      if (dfa.matchAt >= 0) return MATCHED;
      position = dfa.stoppedAt + origin;
    }
    return state;
  }

  testText(text: string): boolean {
    const bytes = Buffer.from(text);
    return this.test(Haystack.ofBytes(bytes), 0, bytes.length);
  }
}
