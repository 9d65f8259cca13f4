/** Says whether a pattern matches text that ends, or starts, at a position. Most tests are over after a byte or two. */
import type { Node } from './ast.js';
import { DEAD, LazyDfa } from './dfa.js';
import { LINE_FEED, type Haystack } from './haystack.js';
import { EDGE } from './look.js';
import { buildNfa } from './nfa.js';

const REACH_BYTES = 64;

export class EdgeTester {
  private readonly dfa: LazyDfa;

  constructor(
    pattern: Node,
    private readonly backward: boolean,
  ) {
    const nfa = buildNfa(pattern, { backward });
    this.dfa = new LazyDfa(nfa, { initial: [nfa.start], preferFirst: false });
  }

  get memoryBytes(): number {
    return this.dfa.memoryBytes;
  }

  /** The text is what lies between the position and the edge of its line. */
  test(haystack: Haystack, position: number): boolean {
    const { dfa, backward } = this;
    let state = dfa.start(EDGE);
    for (let count = 0; state !== DEAD && count <= REACH_BYTES; count++) {
      const at = backward ? position - 1 - count : position + count;
      const byte = at < haystack.begin ? -1 : haystack.peek(at);
      if (byte < 0 || byte === LINE_FEED) return count > 0 && dfa.matchesAtEdge(state);
      const cell = dfa.step(state, byte);
      if (cell & 1) return true;
      state = cell >> 1;
    }
    return false;
  }
}
