/**
 * Turns a piece's survivors into exact spans. The hits are provisional: they are what a search from the piece's start
 * finds, which is right unless an earlier hit ends inside one of them. `join.ts` settles that.
 */
import type { Haystack } from '../regex/haystack.js';
import type { Searcher } from '../regex/searcher.js';
import { isLiteral, type RuleSet } from '../rules/rule-set.js';
import type { HitWriter } from './describe.js';
import { isCrowded, literalEnd, literalSpans } from './literal.js';
import type { Distance } from './locator.js';
import type { Matchers } from './matchers.js';
import type { AnchorsByRule } from './survivors.js';

export interface PieceToResolve {
  readonly start: number;
  readonly end: number;
  /** From here on, regex anchors may be missing. */
  readonly trustedEnd: number;
  readonly haystack: Haystack;
  readonly anchors: AnchorsByRule;
}

export interface PieceResult {
  /** Its rows in the batch's hit table, by rule and then by start. */
  readonly firstRow: number;
  readonly endRow: number;
  /** Per rule that the bytes at hand could not decide, the offset from which its hits are unknown. */
  readonly open: readonly (readonly [rule: number, from: number])[];
  /** From the piece's start to its end, if another follows it and hits are located. */
  readonly distance: Distance | undefined;
}

const NO_ANCHORS = new Uint32Array(0);

export function resolvePiece(piece: PieceToResolve, matchers: Matchers, writer: HitWriter): PieceResult {
  const { set } = matchers;
  const { haystack, anchors } = piece;
  const firstRow = writer.rowCount;
  const open: [number, number][] = [];
  const seesAll = haystack.isFinal && piece.trustedEnd === haystack.end;
  const lateAnchored = new Set<number>();
  for (const { rule, longestLead, isSequential } of set.regexes) {
    if (isSequential) open.push([rule, piece.start]);
    else if (!seesAll && piece.end + longestLead > piece.trustedEnd) lateAnchored.add(rule);
  }
  const rules = new Set([...anchors.keys(), ...lateAnchored]);
  for (const [rule] of open) rules.delete(rule);

  for (const rule of Uint32Array.from(rules).sort()) {
    const survivors = anchors.get(rule) ?? NO_ANCHORS;
    if (isLiteral(set, rule)) {
      resolveLiteral(piece, set, rule, survivors, writer);
    } else {
      const from = resolveRegex(piece, matchers.searcher(rule), rule, survivors, lateAnchored.has(rule), writer);
      if (from < piece.end) open.push([rule, from]);
    }
  }
  const isLast = haystack.isFinal && piece.end === haystack.end;
  return { firstRow, endRow: writer.rowCount, open, distance: isLast ? undefined : writer.distanceTo(piece.end) };
}

/** A piece's margin always has room for the longest literal, so none stays open. */
function resolveLiteral(piece: PieceToResolve, set: RuleSet, rule: number, pairs: Uint32Array, hits: HitWriter): void {
  const { origin } = piece.haystack.cover(piece.start);
  let cursor = piece.start;
  if (isCrowded(set, rule, pairs.length / 2, piece.end - piece.start)) {
    for (const [start, end] of literalSpans(set, rule, piece.haystack, piece.start, piece.end)) {
      if (start >= cursor) hits.add(rule, start, (cursor = end));
    }
    return;
  }
  for (let i = 0; i < pairs.length; i += 2) {
    const start = pairs[i]! + origin;
    if (start < cursor || start >= piece.end) continue;
    const end = literalEnd(set, rule, piece.haystack, start);
    if (end >= 0) hits.add(rule, start, (cursor = end));
  }
}

/** Returns the offset up to which the rule's hits are known. */
function resolveRegex(
  { start, end, trustedEnd, haystack }: PieceToResolve,
  searcher: Searcher,
  rule: number,
  pairs: Uint32Array,
  mayAnchorLate: boolean,
  hits: HitWriter,
): number {
  const { origin } = haystack.cover(start);
  let cursor = start;
  let reach = start;
  // One more round stands for all anchors past the trusted end.
  for (let i = 0; i <= pairs.length && cursor < end; i += 2) {
    const anchor = i < pairs.length ? Math.min(pairs[i]! + origin, trustedEnd) : trustedEnd;
    const isLate = anchor === trustedEnd;
    if (isLate && !mayAnchorLate) break;
    const lastStart = isLate ? end - 1 : Math.min(anchor, end - 1);
    while (cursor <= lastStart) {
      // Every match from the cursor on has its anchor here or later, so this loses none.
      cursor = searcher.earliestStart(haystack, cursor, anchor);
      if (cursor >= end) break;
      // Allowing starts as far as a failed search has read keeps the next anchors from reading it all again.
      const startLimit = Math.min(end, Math.max(lastStart + 1, reach));
      const outcome = searcher.find(haystack, cursor, startLimit);
      if (outcome === 'open') return cursor;
      reach = searcher.reach;
      cursor = outcome === 'none' ? startLimit : hits.addMatch(rule, searcher);
    }
  }
  return end;
}
