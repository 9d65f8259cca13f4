/** Works out which bytes can stand at each of the first few offsets of a match. */
import type { Node, RepeatNode, SetNode } from './ast.js';
import { MAX_DEPTH } from './prefixes.js';

/** With the byte before it, a window takes at most half a 32-bit word. */
export const MAX_WINDOW = 15;
/** Nested repeats visit a node again and again. Past so many visits any byte may stand anywhere, which is always safe. */
const MAX_EFFORT = 20_000;

export interface ByteWindow {
  readonly length: number;
  /** Per byte, a bit for each offset at which it can stand. */
  readonly offsetsOf: Uint16Array;
}

/** For the sequence of `parts`. It is no longer than the shortest match that is not empty. */
export function windowOf(parts: readonly Node[]): ByteWindow {
  const shortest = parts.reduce((total, part) => total + part.minLength, 0);
  const length = Math.min(Math.max(shortest, 1), MAX_WINDOW);
  const inWindow = (1 << length) - 1;
  const offsetsOf = new Uint16Array(256);
  let effort = MAX_EFFORT;

  function allow(low: number, high: number, offsets: number): void {
    for (let byte = low; byte <= high; byte++) offsetsOf[byte]! |= offsets & inWindow;
  }

  /** Takes the offsets at which `node` can start, as bits, and returns those at which it can end. */
  function spread(node: Node, starts: number, depth: number): number {
    if (starts === 0 || node.maxLength === 0) return starts;
    if (depth > MAX_DEPTH || effort-- < 0) {
      const fromFirstStart = -(starts & -starts) & inWindow;
      allow(0, 0xff, fromFirstStart);
      return fromFirstStart;
    }
    switch (node.kind) {
      case 'look':
        return starts;
      case 'set':
        return spreadSet(node, starts);
      case 'group':
        return spread(node.body, starts, depth + 1);
      case 'sequence':
        return node.parts.reduce((offsets, part) => spread(part, offsets, depth + 1), starts);
      case 'choice':
        return node.parts.reduce((ends, part) => ends | spread(part, starts, depth + 1), 0);
      case 'repeat':
        return spreadRepeat(node, starts, depth + 1);
    }
  }

  function spreadSet({ automaton, minLength, maxLength }: SetNode, starts: number): number {
    const first = automaton[0]!;
    for (let i = 0; i < first.length; i += 3) allow(first[i]!, first[i + 1]!, starts);
    let ends = 0;
    for (let bytes = 1; bytes <= maxLength; bytes++) {
      if (bytes < maxLength) allow(0x80, 0xbf, starts << bytes);
      if (bytes >= minLength) ends |= starts << bytes;
    }
    return ends & inWindow;
  }

  function spreadRepeat({ body, min, max }: RepeatNode, starts: number, depth: number): number {
    let ends = min === 0 ? starts : 0;
    let offsets = starts;
    for (let count = 1; count <= max && offsets !== 0; count++) {
      const previous = offsets;
      offsets = spread(body, offsets, depth);
      if (count >= min || offsets === previous) ends |= offsets;
      if (offsets === previous) break;
    }
    return ends;
  }

  parts.reduce((offsets, part) => spread(part, offsets, 0), 1);
  return { length, offsetsOf };
}
