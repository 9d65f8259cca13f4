/** Finds a pattern's lead again from the way to its anchor, since choosing the anchor takes every worker far longer. */
import { choice, sequence, type Node } from './ast.js';

/** The place of the anchor's part, and then the routes within that part: one for a repeat's body, or one for each branch. */
export type Route = readonly [place: number, ...within: Route[]];

export function leadAlong(pattern: Node, [place, ...within]: Route): Node {
  const parts = flatten(pattern);
  const part = parts[place]!;
  const before = parts.slice(0, place);
  if (within.length === 0) return sequence(before);
  const branches = part.kind === 'choice' ? part.parts : part.kind === 'repeat' ? [part.body] : [];
  return sequence([...before, choice(branches.map((branch, i) => leadAlong(branch, within[i]!)))]);
}

/** The parts that `root` matches one after another, with groups and nested sequences opened. */
export function flatten(root: Node): Node[] {
  const parts: Node[] = [];
  const pending = [root];
  for (let node = pending.pop(); node; node = pending.pop()) {
    if (node.kind === 'group') pending.push(node.body);
    else if (node.kind !== 'sequence') parts.push(node);
    else for (const part of node.parts.toReversed()) pending.push(part);
  }
  return parts;
}
