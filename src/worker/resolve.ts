/**
 * Turns a piece's candidates into exact spans. The hits are provisional: they are what a search from the piece's start
 * finds, which is right unless an earlier hit ends inside one of them. `join.ts` settles that.
 */
import type { Span } from '../protocol/hit.js';
import type { OpenRule } from '../protocol/piece.js';
import type { Haystack } from '../regex/haystack.js';
import type { Searcher } from '../regex/searcher.js';
import { isLiteral, TRAITS, type RegexFacts, type RuleSet } from '../rules/rule-set.js';
import { NEARBY_REACH, START_REACH } from '../rules/tables/layout.js';
import type { AnchorsByRule } from './candidates.js';
import { isCrowded, literalEnd, literalSpans } from './literal.js';
import type { Marks } from './marks.js';
import type { MatchSink } from './match-sink.js';
import type { Matchers } from './matchers.js';
import { sinkFor } from './rounds.js';

export interface PieceToResolve {
  readonly start: number;
  readonly end: number;
  /** From here on, regex anchors may be missing. */
  readonly trustedEnd: number;
  /** The piece and its margin. */
  readonly haystack: Haystack;
  readonly anchors: AnchorsByRule | undefined;
  /** The offset that an anchor at 0 stands for. */
  readonly origin: number;
  /** Where the text begins for a rule. */
  readonly beginFor: (rule: number) => number;
  readonly marks?: Marks | undefined;
  /** Set if unlabelled candidates are left out of `anchors`. By rule, the marked segments where they count even so. */
  readonly unlabelled?: ReadonlyMap<number, readonly Span[]>;
  /** Where each rule's search is known to start, if the text before the piece has been resolved. */
  readonly cursors?: ReadonlyMap<number, number>;
}

/** What a regex needs in a piece beside its candidates. */
interface Needs {
  readonly facts: RegexFacts;
  /** Some of its matches have no anchor, and the piece must know which take bytes from another. */
  readonly isMarking: boolean;
  readonly mayAnchorLate: boolean;
  /** The kernels take a byte order mark for text, and so miss what matches only at the start of the text. */
  readonly isAfterMark: boolean;
  /** Its start check has not seen what lies before the cut. */
  readonly isChecked: boolean;
}

const NO_ANCHORS = new Uint32Array(0);
const MAX_NARROWED_BYTES = 64 * 1024;

/** Matches go to `hits` by rule and then by start. Once that is full, the result is of no use. */
export function resolvePiece(piece: PieceToResolve, matchers: Matchers, hits: MatchSink): OpenRule[] {
  const { set } = matchers;
  const { haystack, anchors, unlabelled } = piece;
  const open: OpenRule[] = [];
  const seesAll = haystack.isFinal && piece.trustedEnd === haystack.readableEnd;
  const isCut = piece.start > 0 || piece.end < haystack.readableEnd || !seesAll;
  const rules = [...(anchors?.keys() ?? [])];
  const needs = new Map<number, Needs>();
  for (const facts of seesAll ? matchers.unanchored : set.regexes) {
    const { rule, longestLead, isSequential, seeksStart, startCheck, marksUnlabelled } = facts;
    const isMarking =
      marksUnlabelled && unlabelled && (isCut || unlabelled.has(rule) || (piece.marks && anchors?.has(rule)));
    const mayAnchorLate = !seesAll && piece.end + longestLead > piece.trustedEnd;
    const isAfterMark = seeksStart && piece.beginFor(rule) >= Math.max(1, piece.start);
    const isChecked = Boolean(startCheck) && piece.start > 0;
    if (isSequential) open.push([rule, piece.start]);
    if (!(isSequential || isMarking || mayAnchorLate || isAfterMark || isChecked)) continue;
    needs.set(rule, { facts, isMarking: Boolean(isMarking), mayAnchorLate, isAfterMark, isChecked });
    if (!anchors?.has(rule)) rules.push(rule);
  }

  for (const rule of rules.sort((a, b) => a - b)) {
    // The rest are signs of encoded runs.
    if (rule >= set.traits.length) break;
    const need = needs.get(rule);
    if (need?.facts.isSequential) continue;
    let candidates = anchors?.get(rule) ?? NO_ANCHORS;
    haystack.begin = piece.beginFor(rule);
    const cursor = Math.max(piece.start, haystack.begin, piece.cursors?.get(rule) ?? 0);
    if (cursor >= piece.end || hits.isFull || hits.ignores?.(rule)) continue;
    if (isLiteral(set, rule)) {
      resolveLiteral(piece, cursor, set, rule, candidates, hits);
      continue;
    }
    if (need?.isAfterMark) candidates = Uint32Array.from([cursor - piece.origin, rule, ...candidates]);
    const sink = sinkFor(rule, haystack, matchers, hits);
    const take = (match: Span): number => (hits.isFull ? piece.end : takeMatch(set, rule, haystack, match, sink));
    const searcher = matchers.searcher(rule);
    const facts = need?.isMarking ? need.facts : undefined;
    const blindBytes = facts && piece.start > 0 ? NEARBY_REACH : need?.isChecked ? START_REACH : 0;
    const blindEnd = Math.min(piece.end, piece.start + blindBytes);
    let from = searchUpTo(blindEnd, cursor, searcher, haystack, take);
    if (from >= blindEnd) {
      from = facts
        ? resolveMarking(piece, from, searcher, candidates, facts, take)
        : resolveRegex(piece, from, searcher, candidates, need?.mayAnchorLate === true, take);
    }
    if (from < piece.end) open.push([rule, from]);
  }
  return open;
}

/** Adds a match unless it is empty, and returns where the next search starts. */
export function takeMatch(
  set: RuleSet,
  rule: number,
  haystack: Haystack,
  { start, end }: Span,
  hits: Pick<MatchSink, 'add'>,
): number {
  if (start < end) return hits.add(rule, start, end);
  return end + (set.traits[rule]! & TRAITS.bytes ? 1 : haystack.charLengthAt(end));
}

/** A piece's margin always has room for the longest literal, so none stays open. */
function resolveLiteral(
  piece: PieceToResolve,
  from: number,
  set: RuleSet,
  rule: number,
  pairs: Uint32Array,
  hits: MatchSink,
): void {
  const { origin } = piece;
  if (isCrowded(set, rule, pairs.length / 2, piece.end - from)) {
    sweepLiteral(piece, from, set, rule, hits);
    return;
  }
  let cursor = from;
  for (let i = 0; i < pairs.length && !hits.isFull; i += 2) {
    const start = pairs[i]! + origin;
    if (start < cursor || start >= piece.end) continue;
    const end = literalEnd(set, rule, piece.haystack, start);
    if (end >= 0) cursor = hits.add(rule, start, end);
  }
}

/** Takes a literal's matches in one pass, without candidates. */
export function sweepLiteral(piece: PieceToResolve, from: number, set: RuleSet, rule: number, hits: MatchSink): void {
  let cursor = from;
  for (const [start, end] of literalSpans(set, rule, piece.haystack, from, piece.end)) {
    if (hits.isFull) break;
    if (start >= cursor) cursor = hits.add(rule, start, end);
  }
}

/** The lines of a live stream that come before the open match need not wait for it. */
function firstOpenStart(searcher: Searcher, haystack: Haystack, from: number, startLimit: number): number {
  let [low, high] = [from, haystack.readableEnd - from <= MAX_NARROWED_BYTES ? startLimit : from];
  while (high - low > 1) {
    const middle = Math.floor((low + high) / 2);
    if (searcher.find(haystack, low, middle) === 'none') low = middle;
    else high = middle;
  }
  return low;
}

/** Takes the matches that start before `limit`, without candidates. Stops short of it at one that stays open. */
function searchUpTo(
  limit: number,
  start: number,
  searcher: Searcher,
  haystack: Haystack,
  take: (match: Span) => number,
): number {
  let cursor = start;
  while (cursor < limit) {
    const outcome = searcher.find(haystack, cursor, limit);
    if (outcome === 'open') return firstOpenStart(searcher, haystack, cursor, limit);
    cursor = outcome === 'none' ? limit : take(searcher);
  }
  return cursor;
}

/** As `resolveRegex`, for a rule with short matches whose unlabelled candidates are left out. */
function resolveMarking(
  { end, origin, trustedEnd, haystack, marks, unlabelled }: PieceToResolve,
  start: number,
  searcher: Searcher,
  pairs: Uint32Array,
  { rule, longestLead, longestMatch }: RegexFacts,
  take: (match: Span) => number,
): number {
  const ranges = [...(unlabelled!.get(rule) ?? [])];
  for (let i = 0; i < pairs.length; i += 2) ranges.push({ start: pairs[i]! + origin, end: pairs[i]! + origin + 1 });
  if (!haystack.isFinal || end < haystack.readableEnd) ranges.push({ start: Math.min(end - 1, trustedEnd), end });
  let cursor = start;
  for (const range of ranges.sort((a, b) => a.start - b.start)) {
    const [first, limit] = [range.start - longestLead, Math.min(end, range.end)];
    if (first >= end) break;
    // A match without a label still uses up its bytes.
    if (first > cursor) {
      const mayBeTaken = marks !== undefined && marks.next(first - longestMatch, range.start + 1) < Infinity;
      cursor = mayBeTaken ? outsideMatches(searcher, haystack, cursor, first, longestMatch) : first;
    }
    cursor = searchUpTo(limit, cursor, searcher, haystack, take);
    if (cursor < limit) return cursor;
  }
  return end;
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

/** Returns the offset up to which the rule's hits are known. */
function resolveRegex(
  { end, origin, trustedEnd, haystack }: PieceToResolve,
  start: number,
  searcher: Searcher,
  pairs: Uint32Array,
  mayAnchorLate: boolean,
  take: (match: Span) => number,
): number {
  let cursor = start;
  let reach = start;
  // One more round stands for all anchors past the trusted end.
  for (let i = 0; i <= pairs.length && cursor < end; i += 2) {
    const anchor = i < pairs.length ? Math.min(pairs[i]! + origin, trustedEnd) : trustedEnd;
    const isLate = anchor === trustedEnd;
    if (isLate && !(mayAnchorLate && searcher.lead.mayStartBefore(haystack, end, anchor))) break;
    const lastStart = isLate ? end - 1 : Math.min(anchor, end - 1);
    while (cursor <= lastStart) {
      // Every match from the cursor on has its anchor here or later, so this loses none.
      cursor = searcher.lead.earliestStart(haystack, cursor, anchor);
      if (cursor >= end) break;
      // Allowing starts as far as a failed search has read keeps the next anchors from reading it all again.
      const startLimit = Math.min(end, Math.max(lastStart + 1, reach));
      // A search from one start takes fewer states, and no reading back.
      const isLikely = searcher.lead.readsText && cursor >= reach && cursor + 1 < startLimit;
      let outcome = isLikely ? searcher.find(haystack, cursor, cursor + 1) : 'none';
      if (outcome === 'none') outcome = searcher.find(haystack, cursor, startLimit);
      if (outcome === 'open') return firstOpenStart(searcher, haystack, cursor, startLimit);
      reach = searcher.reach;
      cursor = outcome === 'none' ? startLimit : take(searcher);
    }
  }
  return end;
}
