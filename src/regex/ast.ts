/** The syntax tree. A node's lengths and size are worked out when it is made, so no later pass recurses for them. */
import { byteAutomaton, utf8Automaton, type ClassAutomaton } from './class-automaton.js';
import type { Look } from './look.js';
import { clip, type Ranges } from './ranges.js';
import { encodedLength } from './utf8.js';

interface Measures {
  /** Bounds on the bytes that a match takes. */
  readonly minLength: number;
  readonly maxLength: number;
  /** A bound on the states that the node adds to an NFA. */
  readonly size: number;
}

export interface SetNode extends Measures {
  readonly kind: 'set';
  readonly ranges: Ranges;
  /** The members are bytes rather than code points. */
  readonly isBytes: boolean;
  readonly automaton: ClassAutomaton;
}

export interface RepeatNode extends Measures {
  readonly kind: 'repeat';
  readonly body: Node;
  readonly min: number;
  readonly max: number;
  readonly greedy: boolean;
}

export type Node =
  | SetNode
  | RepeatNode
  | (Measures & { readonly kind: 'look'; readonly look: Look })
  | (Measures & { readonly kind: 'group'; readonly body: Node; readonly index: number })
  | (Measures & { readonly kind: 'sequence' | 'choice'; readonly parts: readonly Node[] });

export const EMPTY: Node = { kind: 'sequence', parts: [], minLength: 0, maxLength: 0, size: 0 };

export function set(members: Ranges, isBytes: boolean): SetNode {
  const ranges = isBytes ? clip(members, 0, 0xff) : members;
  const automaton = isBytes ? byteAutomaton(ranges) : utf8Automaton(ranges);
  const lengthOf = (point = 0): number => (isBytes ? 1 : encodedLength(point));
  const [minLength, maxLength] = [lengthOf(ranges[0]), lengthOf(ranges.at(-1))];
  return { kind: 'set', ranges, isBytes, automaton, minLength, maxLength, size: automaton.length };
}

export const ANY_BYTE = set([0, 0xff], true);

export function assertion(look: Look): Node {
  return { kind: 'look', look, minLength: 0, maxLength: 0, size: 1 };
}

/** A capturing group. They are numbered from 1, by their opening brackets. */
export function group(body: Node, index: number): Node {
  return { kind: 'group', body, index, minLength: body.minLength, maxLength: body.maxLength, size: body.size + 2 };
}

export function sequence(parts: readonly Node[]): Node {
  if (parts.length <= 1) return parts[0] ?? EMPTY;
  const [minLength, maxLength, size] = [sum(parts, 'minLength'), sum(parts, 'maxLength'), sum(parts, 'size')];
  return { kind: 'sequence', parts, minLength, maxLength, size };
}

/** Earlier parts are preferred. */
export function choice(parts: readonly Node[]): Node {
  if (parts.length === 1) return parts[0]!;
  const minLength = parts.reduce((least, part) => Math.min(least, part.minLength), Infinity);
  const maxLength = parts.reduce((most, part) => Math.max(most, part.maxLength), 0);
  return { kind: 'choice', parts, minLength, maxLength, size: sum(parts, 'size') + parts.length };
}

export function repeat(body: Node, min: number, max: number, greedy: boolean): Node {
  if (max === 0 || body === EMPTY) return EMPTY;
  if (min === 1 && max === 1) return body;
  const copies = max === Infinity ? Math.max(min, 1) : max;
  const [minLength, maxLength] = [body.minLength * min, body.maxLength === 0 ? 0 : body.maxLength * max];
  return { kind: 'repeat', body, min, max, greedy, minLength, maxLength, size: copies * (body.size + 1) + 2 };
}

export function someNode(root: Node, test: (node: Node) => boolean): boolean {
  const nodes = new Set([root]);
  for (const node of nodes) {
    if ('body' in node) nodes.add(node.body);
    if ('parts' in node) for (const part of node.parts) nodes.add(part);
  }
  return [...nodes].some(test);
}

function sum(parts: readonly Node[], measure: keyof Measures): number {
  return parts.reduce((total, part) => total + part[measure], 0);
}
