/**
 * Repeats of repeats. RE2 merges some of them, such as `(?:x+)?` into `x*`. That matches the same text, but changes
 * which match is preferred where a loop can be empty, so the same ones are merged here.
 */
import { repeat, sequence, type Node, type RepeatNode } from './ast.js';

export interface Repetition {
  readonly min: number;
  readonly max: number;
  readonly greedy: boolean;
  /** Written with braces rather than as `*`, `+` or `?`. */
  readonly isCounted: boolean;
}

/** `inner` is the repetition that `body` was written as, if it was one. */
export function repeatLikeRe2(body: Node, { min, max, greedy, isCounted }: Repetition, inner?: Repetition): Node {
  const plain = asPlainRepeat(body, greedy);
  if (!plain || min === max) return repeat(body, min, max, greedy);
  const merge = (least: number, most: number): Node =>
    plain.min === least && plain.max === most ? body : repeat(plain.body, 0, Infinity, greedy);
  if (!isCounted) {
    const isSame = plain.min === min && plain.max === max;
    return isSame || inner?.isCounted === false ? merge(min, max) : repeat(body, min, max, greedy);
  }
  // Counts are written out first, and only their last round is a plain repeat.
  const copies = (count: number): Node => repeat(body, count, count, greedy);
  if (max === Infinity) return min <= 1 ? merge(min, max) : sequence([copies(min - 1), merge(1, max)]);
  if (max - min === 1) return min === 0 ? merge(0, 1) : sequence([copies(min), merge(0, 1)]);
  return repeat(body, min, max, greedy);
}

/** `node` as `x*`, `x+` or `x?`, if it is one with this greed. `x{0,3}` is `(?:xx{0,2})?`. */
function asPlainRepeat(node: Node, greedy: boolean): Pick<RepeatNode, 'body' | 'min' | 'max'> | undefined {
  if (node.kind !== 'repeat' || node.greedy !== greedy || node.min > (node.max === Infinity ? 1 : 0)) return undefined;
  if (node.max === 1 || node.max === Infinity) return node;
  return { body: sequence([node.body, repeat(node.body, 0, node.max - 1, greedy)]), min: 0, max: 1 };
}
