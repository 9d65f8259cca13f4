/**
 * Chooses a pattern's anchor: a place within every match that is cheap to look for. Each non-empty match is a match
 * of `lead` followed by a non-empty match of `rest`, and the anchor is where they meet. The converse need not hold.
 */
import { choice, EMPTY, repeat, sequence, type Node } from './ast.js';
import { windowOf, type ByteWindow } from './byte-window.js';
import { MAX_DEPTH, prefixesOf } from './prefixes.js';
import { byteShare, symbolShare } from './rarity.js';

interface Split {
  readonly lead: Node;
  readonly rest: Node;
  /** Roughly, the share of positions that will need a closer look. */
  readonly cost: number;
}

/** `rest` starts with one of `keys`, which are case-folded code points. */
type KeyAnchor = Split & { readonly keys: readonly (readonly number[])[] };
/** `rest` starts with bytes that fit `window`. */
type WindowAnchor = Split & { readonly window: ByteWindow };
export type Anchor = KeyAnchor | WindowAnchor;

/** What a window costs on top of its candidates: it is tried at every byte, whereas all keys share one pass. */
export const WINDOW_COST = 0.002;
/** Below this, a rarer key gains nothing, so the earliest wins. */
const NEGLIGIBLE = 1e-6;
const MAX_KEY_PLACES = 96;
const MAX_WINDOW_PLACES = 8;

export function chooseAnchor(pattern: Node): Anchor {
  if (pattern.minLength === 0) return windowAt([pattern], 0);
  const byKeys = bestKeys(pattern, 0);
  if (byKeys && byKeys.cost <= WINDOW_COST) return byKeys;
  const parts = flatten(pattern);
  const places = Array.from({ length: Math.min(parts.length, MAX_WINDOW_PLACES) }, (_, place) => place);
  const byWindows = places.map((place) => windowAt(parts, place)).filter(({ rest }) => rest.minLength > 0);
  return [...(byKeys ? [byKeys] : []), ...byWindows].reduce((best, next) => (next.cost < best.cost ? next : best));
}

function bestKeys(node: Node, depth: number): KeyAnchor | undefined {
  if (depth > MAX_DEPTH || node.minLength === 0) return undefined;
  const parts = flatten(node);
  let best: { place: number; inner: KeyAnchor; cost: number } | undefined;
  let leadLength = 0;
  for (const [place, part] of parts.slice(0, MAX_KEY_PLACES).entries()) {
    if (best && best.cost <= NEGLIGIBLE * leadPenalty(leadLength)) break;
    for (const inner of [keysAt(parts, place), keysWithin(part, depth + 1)]) {
      const cost = (inner?.cost ?? Infinity) * leadPenalty(leadLength);
      if (inner && cost < (best?.cost ?? Infinity)) best = { place, inner, cost };
    }
    leadLength += part.maxLength;
  }
  if (!best) return undefined;
  const { place, inner, cost } = best;
  const lead = sequence([...parts.slice(0, place), inner.lead]);
  return { keys: inner.keys, cost, lead, rest: sequence([inner.rest, ...parts.slice(place + 1)]) };
}

/** Keys that start at a part and may run on into later ones. */
function keysAt(parts: readonly Node[], place: number): KeyAnchor | undefined {
  const keys = prefixesOf(parts, place).map((prefix) => prefix.symbols);
  if (keys.some((key) => key.length === 0)) return undefined;
  const cost = keys.reduce((total, key) => total + keyCost(key), NEGLIGIBLE / 2);
  return { keys, cost: Math.max(cost, NEGLIGIBLE), lead: EMPTY, rest: parts[place]! };
}

/** Keys from deeper in a part: from each branch of a choice, or from the first round of a repeat. */
function keysWithin(part: Node, depth: number): KeyAnchor | undefined {
  if (part.kind === 'repeat' && part.min > 0) {
    const first = bestKeys(part.body, depth);
    return first && { ...first, rest: sequence([first.rest, repeat(part.body, part.min - 1, part.max - 1, true)]) };
  }
  if (part.kind !== 'choice') return undefined;
  const branches: KeyAnchor[] = [];
  for (const node of part.parts) {
    const branch = bestKeys(node, depth);
    if (!branch) return undefined;
    branches.push(branch);
  }
  return {
    keys: branches.flatMap((branch) => branch.keys),
    cost: branches.reduce((total, branch) => total + branch.cost, 0),
    lead: choice(branches.map((branch) => branch.lead)),
    rest: choice(branches.map((branch) => branch.rest)),
  };
}

export function keyCost(key: readonly number[]): number {
  // Text is far from random, so each further symbol tells less than its share suggests.
  const shareOf = (symbols: readonly number[]): number =>
    symbols.reduce((share, symbol, i) => share * symbolShare(symbol) ** (i === 0 ? 1 : 0.8), 1);
  // The filter's first test sees only four bytes.
  return shareOf(key) + shareOf(key.slice(0, 4)) / 8;
}

function windowAt(parts: readonly Node[], place: number): WindowAnchor {
  const lead = sequence(parts.slice(0, place));
  const window = windowOf(parts.slice(place));
  let share = 1;
  for (let offset = 0; offset < window.length; offset++) {
    const fitting = window.offsetsOf.reduce((sum, bits, byte) => sum + ((bits >> offset) & 1) * byteShare(byte), 0);
    share *= Math.min(fitting, 1) ** (offset === 0 ? 1 : 0.8);
  }
  const cost = (WINDOW_COST + share) * leadPenalty(lead.maxLength);
  return { window, cost, lead, rest: sequence(parts.slice(place)) };
}

/** A lead must be read back at each candidate, and one without a bound at each cut as well. */
function leadPenalty(maxLength: number): number {
  return maxLength === 0 ? 1 : maxLength === Infinity ? 16 : 1.5;
}

/** The parts that `root` matches one after another, with groups and nested sequences opened. */
function flatten(root: Node): Node[] {
  const parts: Node[] = [];
  const pending = [root];
  for (let node = pending.pop(); node; node = pending.pop()) {
    if (node.kind === 'group') pending.push(node.body);
    else if (node.kind !== 'sequence') parts.push(node);
    else for (const part of node.parts.toReversed()) pending.push(part);
  }
  return parts;
}
