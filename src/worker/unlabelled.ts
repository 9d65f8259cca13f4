/**
 * The kernels mark a candidate that has no label near it. They cannot see a table's header, nor across a cut, so the host
 * decides which of them need a look. Mostly none does, and their text is never read.
 */
import type { Haystack } from '../regex/haystack.js';
import type { Searcher } from '../regex/searcher.js';
import { MAX_LABELLED_BYTES, NEARBY_REACH, UNLABELLED } from '../rules/tables/layout.js';
import { sortCandidates, type AnchorsByRule } from './candidates.js';
import { INNER_TABLE_BYTES, type InnerTable } from './context/inner-tables.js';
import type { HitFilter } from './filters/hit-filter.js';
import type { Matchers } from './matchers.js';
import type { PieceToResolve } from './resolve.js';

/** The piece's candidates, with those of the marked ones that can bear on a hit. */
export function neededAnchors(
  piece: PieceToResolve,
  matchers: Matchers,
  hitFilter: HitFilter,
  inner: readonly InnerTable[],
): AnchorsByRule | undefined {
  let anchors: AnchorsByRule | undefined;
  for (const [key, marked] of piece.anchors ?? []) {
    if (key < UNLABELLED) continue;
    const rule = key - UNLABELLED;
    const context = matchers.filter(rule).labels!;
    let others = piece.anchors!.get(rule) ?? new Uint32Array(0);
    let rest = marked;
    if (context.mayBeInHeader(hitFilter.surroundings, marked.at(-2)! + piece.origin)) {
      [others, rest] = [joined(rule, others, marked), new Uint32Array(0)];
    } else {
      const tables = inner.filter(({ names }) => context.isInAny(names));
      if (tables.length > 0) others = joined(rule, others, within(tables, marked, piece.origin));
    }
    others = joined(rule, others, besideOthers(piece, rule, rest, others, matchers));
    if (others.length > 0) (anchors ??= new Map(piece.anchors)).set(rule, others);
  }
  return anchors ?? piece.anchors;
}

function joined(rule: number, pairs: Uint32Array, more: ArrayLike<number>): Uint32Array {
  if (more.length === 0) return pairs;
  const all = new Uint32Array(pairs.length + more.length);
  all.set(pairs);
  all.set(more, pairs.length);
  for (let i = 1; i < all.length; i += 2) all[i] = rule;
  return sortCandidates(all);
}

/** Both are in order. */
function within(tables: readonly InnerTable[], pairs: Uint32Array, origin: number): number[] {
  const found: number[] = [];
  for (let i = 0, next = 0, end = 0; i < pairs.length; i += 2) {
    const anchor = pairs[i]! + origin;
    while (next < tables.length && tables[next]!.start <= anchor)
      end = tables[next++]!.start + INNER_TABLE_BYTES + MAX_LABELLED_BYTES;
    if (anchor < end) found.push(pairs[i]!, pairs[i + 1]!);
  }
  return found;
}

/**
 * Those whose label may be before the cut, and those whose match may take bytes from a later one that counts, or from
 * the next piece.
 */
function besideOthers(
  piece: PieceToResolve,
  rule: number,
  marked: Uint32Array,
  others: Uint32Array,
  matchers: Matchers,
): number[] {
  const { start, end, trustedEnd, origin, haystack } = piece;
  const { longestLead, longestMatch } = matchers.factsOf(rule)!;
  const blindTo = start > 0 ? start + NEARBY_REACH : 0;
  const floor = Math.max(start, (haystack.begin = piece.beginFor(rule)));
  const needed: number[] = [];
  let next = haystack.isFinal && end === haystack.readableEnd ? Infinity : Math.min(end, trustedEnd);
  let from = Infinity;
  for (let i = marked.length - 2, other = others.length - 2; i >= 0; i -= 2) {
    const anchor = marked[i]! + origin;
    for (; other >= 0 && others[other]! > marked[i]!; other -= 2) next = Math.min(next, others[other]! + origin);
    const nextStart = next - longestLead;
    if (from > nextStart && anchor + longestMatch > nextStart)
      from = outsideMatches(matchers.searcher(rule), haystack, floor, nextStart, longestMatch);
    if (anchor >= from || anchor < blindTo) needed.push(marked[i]!, rule);
  }
  return needed;
}

/** The last position up to `position` that lies within no match, wherever that starts from `floor` on. */
function outsideMatches(searcher: Searcher, text: Haystack, floor: number, position: number, longest: number): number {
  let outside = position;
  for (let from = Math.max(floor, outside - longest); from < outside;) {
    const outcome = searcher.find(text, from, outside);
    if (outcome === 'none') break;
    if (outcome === 'found' && searcher.end <= outside) {
      from = searcher.start + 1;
    } else {
      outside = outcome === 'found' ? searcher.start : from;
      from = Math.max(floor, outside - longest);
    }
  }
  return outside;
}
