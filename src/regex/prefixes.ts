/** Works out a small set of case-folded strings, one of which starts every match of a tree. */
import type { Node, RepeatNode, SetNode } from './ast.js';
import { fold } from './fold.js';
import { countMembers, members } from './ranges.js';

export interface Prefix {
  /** Folded code points. */
  readonly symbols: readonly number[];
  /** The symbols are the whole of a match, so what follows the tree may be added. */
  readonly isWhole: boolean;
}

const MAX_SYMBOLS = 10;
const MAX_CLASS = 10;
/** Classes and optional parts multiply prefixes, and stop at this many. Plain alternatives only add up. */
const MAX_PRODUCT = 48;
/** Analyses give up below this depth, which is always safe. */
export const MAX_DEPTH = 24;

const NOTHING_YET: readonly Prefix[] = [{ symbols: [], isWhole: true }];
const ANYTHING: readonly Prefix[] = [{ symbols: [], isWhole: false }];

const known = new WeakMap<Node, readonly Prefix[]>();

/** The prefixes of the sequence of `parts` from index `from` on. */
export function prefixesOf(parts: readonly Node[], from = 0, depth = 0): readonly Prefix[] {
  let prefixes = NOTHING_YET;
  for (let i = from; i < parts.length && prefixes.some((prefix) => prefix.isWhole); i++) {
    const part = parts[i]!;
    if (!known.has(part)) known.set(part, depth > MAX_DEPTH ? ANYTHING : analyse(part, depth + 1));
    prefixes = i - from > 4 * MAX_SYMBOLS ? closed(prefixes) : extend(prefixes, known.get(part)!);
  }
  return prefixes;
}

function analyse(node: Node, depth: number): readonly Prefix[] {
  switch (node.kind) {
    case 'set':
      return ofSet(node);
    case 'look':
      return NOTHING_YET;
    case 'group':
      return prefixesOf([node.body], 0, depth);
    case 'sequence':
      return prefixesOf(node.parts, 0, depth);
    case 'choice':
      return node.parts.flatMap((part) => prefixesOf([part], 0, depth));
    case 'repeat':
      return ofRepeat(node, depth);
  }
}

function ofSet({ ranges }: SetNode): readonly Prefix[] {
  if (countMembers(ranges) > 4 * MAX_CLASS) return ANYTHING;
  const symbols = new Set(members(ranges).map(fold));
  return symbols.size > MAX_CLASS ? ANYTHING : [...symbols].map((symbol) => ({ symbols: [symbol], isWhole: true }));
}

function ofRepeat({ body, min, max }: RepeatNode, depth: number): readonly Prefix[] {
  const copies = Math.min(Math.max(min, 1), MAX_SYMBOLS);
  const prefixes = prefixesOf(new Array<Node>(copies).fill(body), 0, depth);
  return [...(copies === max ? prefixes : closed(prefixes)), ...(min === 0 ? NOTHING_YET : [])];
}

function extend(heads: readonly Prefix[], tails: readonly Prefix[]): readonly Prefix[] {
  if (heads === NOTHING_YET) return tails;
  const growing = heads.filter((head) => head.isWhole).length;
  if (growing > 1 && tails.length > 1 && growing * tails.length > MAX_PRODUCT) return closed(heads);
  return heads.flatMap((head) =>
    head.isWhole
      ? tails.map((tail) => {
          const symbols = [...head.symbols, ...tail.symbols].slice(0, MAX_SYMBOLS);
          return { symbols, isWhole: tail.isWhole && symbols.length < MAX_SYMBOLS };
        })
      : [head],
  );
}

function closed(prefixes: readonly Prefix[]): readonly Prefix[] {
  return prefixes.map(({ symbols }) => ({ symbols, isWhole: false }));
}
