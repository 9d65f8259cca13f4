/**
 * Chooses a pattern's anchor: a place within every match that is cheap to look for. Each non-empty match is a match
 * of `lead` followed by a non-empty match of `rest`, and the anchor is where they meet. The converse need not hold.
 */
import { choice, repeat, sequence, type Node } from './ast.js';
import { windowOf, type ByteWindow } from './byte-window.js';
import { flatten, leadAlong, type Route } from './lead.js';
import { MAX_DEPTH, prefixesOf } from './prefixes.js';
import { covers } from './ranges.js';
import { keyShare, windowShares } from './rarity.js';

interface Split {
  readonly route: Route;
  readonly rest: Node;
  /** Roughly, the share of positions that will need a closer look. */
  readonly cost: number;
}

/** Case-folded code points. */
type Key = readonly number[];
/** `rest` starts with one of `keys`. None begins with another. */
type KeyAnchor = Split & { readonly keys: readonly Key[] };
/** `rest` starts with bytes that fit `window`. */
type WindowAnchor = Split & { readonly window: ByteWindow };
export type Anchor = (KeyAnchor | WindowAnchor) & { readonly lead: Node };
/** Keys in one part. */
type PartKeys = Omit<KeyAnchor, 'route'> & { readonly within: readonly Route[] };

/** What a window costs on top of its candidates: it is tried at every byte, whereas all keys share one pass. */
export const WINDOW_COST = 0.004;
/** What keys of one or two bytes cost on top: the filter then makes a second look-up at every byte. */
const PAIR_COST = 0.0002;
/** Below this, a rarer key gains nothing, so the earliest wins. */
const NEGLIGIBLE = 1e-6;
const UNBOUNDED_LEAD_COST = 0.0005;
/** A candidate on the host, against one that the kernels rule out. */
const HOST_COST = 100;
/** So few are not worth a worse key. */
const RARE_ON_HOST = 5e-6;
const WIDE_GAP = 64;
const MAX_KEY_PLACES = 96;
/** Keeps a choice of thousands of words from taking quadratic time. */
const MAX_KNOWN_KEYS = 128;
const MAX_WINDOW_PLACES = 8;

export function chooseAnchor(pattern: Node): Anchor {
  const split = bestSplit(pattern);
  return { ...split, lead: leadAlong(pattern, split.route) };
}

function bestSplit(pattern: Node): KeyAnchor | WindowAnchor {
  if (pattern.minLength === 0) return windowAt([pattern], 0);
  const byKeys = bestKeys(pattern, 0);
  if (byKeys && byKeys.cost <= WINDOW_COST) return byKeys;
  const parts = flatten(pattern);
  const places = Array.from({ length: Math.min(parts.length, MAX_WINDOW_PLACES) }, (_, place) => place);
  const byWindows = places.map((place) => windowAt(parts, place)).filter(({ rest }) => rest.minLength > 0);
  return [...(byKeys ? [byKeys] : []), ...byWindows].reduce((best, next) => (next.cost < best.cost ? next : best));
}

/** The `known` keys are those of earlier branches, and so cost nothing more. */
function bestKeys(node: Node, depth: number, known: readonly Key[] = []): KeyAnchor | undefined {
  if (depth > MAX_DEPTH || node.minLength === 0) return undefined;
  const parts = flatten(node);
  let best: { place: number; inner: PartKeys; cost: number } | undefined;
  let leadLength = 0;
  for (const [place, part] of parts.slice(0, MAX_KEY_PLACES).entries()) {
    if (best && best.cost <= withLead(NEGLIGIBLE, leadLength)) break;
    for (const inner of [keysAt(parts, place, known), keysWithin(part, depth + 1, known)]) {
      const cost = withLead(inner?.cost ?? Infinity, leadLength);
      if (inner && cost < (best?.cost ?? Infinity)) best = { place, inner, cost };
    }
    leadLength += part.maxLength;
  }
  if (!best) return undefined;
  const { place, inner, cost } = best;
  const route: Route = [place, ...inner.within];
  return { keys: inner.keys, cost, route, rest: sequence([inner.rest, ...parts.slice(place + 1)]) };
}

/** Keys that start at a part and may run on into later ones. */
function keysAt(parts: readonly Node[], place: number, known: readonly Key[]): PartKeys | undefined {
  const prefixes = prefixesOf(parts, place).map((prefix) => prefix.symbols);
  if (prefixes.some((key) => key.length === 0)) return undefined;
  const keys = shortestKeys(prefixes);
  const share = keysCost(keys);
  let cost = share;
  if (share > RARE_ON_HOST && endsInWideGap(parts, place)) cost *= HOST_COST;
  else if (known.length > 0) cost = keysCost(keys.filter((key) => !known.some((other) => beginsWith(key, other))));
  return { keys, cost: Math.max(cost, NEGLIGIBLE), within: [], rest: parts[place]! };
}

/** As in `data:(?s:.){0,100}`. A check DFA runs out of states in such a gap, so each key there goes to the host. */
function endsInWideGap(parts: readonly Node[], place: number, depth = 0): boolean {
  const next = parts.slice(place, place + MAX_KEY_PLACES).find(({ kind }) => kind !== 'set' && kind !== 'look');
  if (next?.kind === 'choice' && depth < MAX_DEPTH)
    return next.parts.some((branch) => endsInWideGap(flatten(branch), 0, depth + 1));
  if (next?.kind !== 'repeat' || next.max === Infinity || next.max - next.min < WIDE_GAP) return false;
  const { body } = next;
  return body.kind === 'set' && [...Buffer.from('\n e')].every((byte) => covers(body.ranges, byte));
}

const beginsWith = (key: Key, start: Key): boolean => start.every((symbol, i) => symbol === key[i]);

/** Drops each key that begins with another. */
function shortestKeys(keys: readonly Key[]): Key[] {
  const sorted = keys.toSorted((a, b) => {
    const at = a.findIndex((symbol, i) => symbol !== b[i]);
    return at < 0 ? a.length - b.length : a[at]! - (b[at] ?? -1);
  });
  const kept: Key[] = [];
  for (const key of sorted) if (kept.length === 0 || !beginsWith(key, kept.at(-1)!)) kept.push(key);
  return kept;
}

/** Keys from deeper in a part: from each branch of a choice, or from the first round of a repeat. */
function keysWithin(part: Node, depth: number, known: readonly Key[]): PartKeys | undefined {
  if (part.kind === 'repeat' && part.min > 0) {
    const first = bestKeys(part.body, depth, known);
    const others = repeat(part.body, part.min - 1, part.max - 1, true);
    return first && { ...first, within: [first.route], rest: sequence([first.rest, others]) };
  }
  if (part.kind !== 'choice') return undefined;
  const branches: KeyAnchor[] = [];
  const taken = [...known];
  for (const node of part.parts) {
    const branch = bestKeys(node, depth, taken);
    if (!branch) return undefined;
    branches.push(branch);
    taken.push(...branch.keys.slice(0, Math.max(0, MAX_KNOWN_KEYS - taken.length)));
  }
  return {
    keys: shortestKeys(branches.flatMap((branch) => branch.keys)),
    cost: branches.reduce((total, branch) => total + branch.cost, 0),
    within: branches.map((branch) => branch.route),
    rest: choice(branches.map((branch) => branch.rest)),
  };
}

export function keysCost(keys: readonly Key[]): number {
  const hasPairs = keys.some((key) => key.length < 3 && key.every((symbol) => symbol < 0x80));
  // The filter's first test may see only four bytes.
  return keys.reduce((total, key) => total + keyShare(key) + keyShare(key.slice(0, 4)) / 64, hasPairs ? PAIR_COST : 0);
}

function windowAt(parts: readonly Node[], place: number): WindowAnchor {
  const lead = sequence(parts.slice(0, place));
  const window = windowOf(parts.slice(place));
  const share = Math.max(windowShares(window.offsetsOf, window.length).at(-1)!, NEGLIGIBLE);
  return {
    window,
    cost: WINDOW_COST + withLead(share, lead.maxLength),
    route: [place],
    rest: sequence(parts.slice(place)),
  };
}

/** A lead must be read back at each candidate, and one without a bound at each cut as well. */
function withLead(cost: number, maxLength: number): number {
  return maxLength === 0 ? cost : 1.5 * cost + (maxLength === Infinity ? UNBOUNDED_LEAD_COST : 0);
}
