/** Drops a pattern's wide upper bounds: counting makes automata large, and seldom decides whether text matches. */
import { choice, repeat, sequence, someNode, type Node, type RepeatNode } from './ast.js';
import { MAX_DEPTH } from './prefixes.js';
import { covers } from './ranges.js';

/** Bounds that lie closer together cost few states. */
const WIDE_RANGE = 32;
const SPACE = 0x20;

const isWide = ({ min, max }: RepeatNode): boolean => max - min >= WIDE_RANGE && max < Infinity;

/** Such as `.{0,100}`. A word soon ends by itself, but a gap ends only by its bound. */
export function isWideGap(node: Node): boolean {
  return (
    node.kind === 'repeat' && isWide(node) && someNode(node, (it) => it.kind === 'set' && covers(it.ranges, SPACE))
  );
}

/** A tree that matches all that `node` does, without the upper bounds of wide ranges. `node` itself if it has none. */
export function loosen(node: Node, depth = 0): Node {
  if (depth > MAX_DEPTH || node.kind === 'set' || node.kind === 'look') return node;
  if ('parts' in node) {
    const parts = node.parts.map((part) => loosen(part, depth + 1));
    if (parts.every((part, i) => part === node.parts[i])) return node;
    return node.kind === 'choice' ? choice(parts) : sequence(parts);
  }
  const body = loosen(node.body, depth + 1);
  if (node.kind === 'group') return body === node.body ? node : body;
  const max = isWide(node) && !isWideGap(node) ? Infinity : node.max;
  return body === node.body && max === node.max ? node : repeat(body, node.min, max, node.greedy);
}
