/** Says whether a pattern matches anywhere in a span, which is taken as a text of its own. */
import type { Node } from './ast.js';
import { DEAD, LazyDfa } from './dfa.js';
import { Haystack } from './haystack.js';
import { EDGE } from './look.js';
import { buildNfa } from './nfa.js';

const CACHE_WORDS = 1 << 19;

export class Tester {
  private readonly dfa: LazyDfa;

  constructor(pattern: Node) {
    const nfa = buildNfa(pattern);
    this.dfa = new LazyDfa(nfa, { initial: [nfa.restart], preferFirst: true, cacheWords: CACHE_WORDS });
  }

  get memoryBytes(): number {
    return this.dfa.memoryBytes;
  }

  /** A span that was cut from a longer text has a `kindBefore` other than `EDGE`, or no `hasEnd`. */
  test(haystack: Haystack, start: number, end: number, kindBefore = EDGE, hasEnd = true): boolean {
    const { dfa } = this;
    let state = dfa.start(kindBefore);
    for (let position = start; position < end && state !== DEAD;) {
      const { bytes, origin } = haystack.cover(position);
      state = dfa.run(bytes, position - origin, Math.min(end, haystack.to) - origin, state);
      if (dfa.matchAt >= 0) return true;
      position = dfa.stoppedAt + origin;
    }
    return hasEnd && dfa.matchesAtEdge(state);
  }

  testText(text: string): boolean {
    const bytes = Buffer.from(text);
    return this.test(Haystack.ofBytes(bytes), 0, bytes.length);
  }
}
