/** Searches text that is not in a batch, such as decoded text, with the CPU's kernels in whichever worker has it. */
import { KiB } from '../base/limits.js';
import { contextStart, layOut, PADDING } from '../protocol/batch-layout.js';
import type { Tuning } from '../protocol/tuning.js';
import { noMeasures } from '../protocol/worker.js';
import { Haystack } from '../regex/haystack.js';
import { MAX_CHAR_BYTES } from '../regex/utf8.js';
import { hasFilters, isLiteral, OVERLAPS, type RuleSet } from '../rules/rule-set.js';
import { groupCandidates } from './candidates.js';
import type { Candidates, HostFinder } from './finder.js';
import { follow } from './follow.js';
import { segmentsOf, type SegmentCounts } from './locator.js';
import type { Matchers } from './matchers.js';
import { resolvePiece, type PieceToResolve } from './resolve.js';

/** Thrown where a batch must be cut smaller. */
export class Overcrowded extends Error {
  constructor(readonly excess: number) {
    super('The batch has too many candidates');
  }
}

const PIECE_BYTES = 64 * KiB;

export class HostSearcher {
  readonly hasSequentialRule: boolean;
  readonly hasStartCheck: boolean;

  constructor(
    private readonly findOnHost: HostFinder,
    readonly matchers: Matchers,
    private readonly tuning: Tuning,
    private readonly maxCandidates: number,
  ) {
    this.hasSequentialRule = matchers.unanchored.some((rule) => rule.isSequential);
    this.hasStartCheck = matchers.unanchored.some((rule) => rule.startCheck);
  }

  /** `text` is laid out like a batch. */
  find(
    text: Uint8Array,
    anchorEnd: number,
    countsLines = false,
    maxCandidates = this.maxCandidates,
    set = this.matchers.set,
  ): Candidates {
    const { tuning } = this;
    // The label of a decoded value may stand outside its run, so unlabelled candidates count too.
    const search = { set, tuning, text, anchorEnd, maxCandidates, countsLines, hasMarks: false };
    const found = this.findOnHost(search, noMeasures());
    if (found.type === 'crowded') throw new Overcrowded(found.excess);
    return found;
  }

  get segmentBytes(): number {
    return this.tuning.segmentBytes;
  }

  /** Readies a range of `whole` for resolving. */
  prepare(
    whole: Haystack,
    start: number,
    end: number,
    countsLines: boolean,
    maxCandidates?: number,
    set?: RuleSet,
  ): Omit<PieceToResolve, 'beginFor'> & { segments: SegmentCounts } {
    const { segmentBytes, marginBytes } = this.tuning;
    const { longestLiteral, hasLiteralAcrossLines } = this.matchers.set;
    const least = !hasLiteralAcrossLines && whole.endsLineAt(end) ? 0 : longestLiteral + MAX_CHAR_BYTES;
    const readableEnd = Math.max(whole.upTo(end + least), Math.min(whole.readableEnd, end + marginBytes));
    const isFinal = whole.isFinal && readableEnd === whole.readableEnd;
    const { slots, length, anchorEnd } = layOut([{ start, end, readableEnd, isFinal }], segmentBytes);
    const { origin, trustedEnd } = slots[0]!;
    const first = contextStart(start);
    const bytes = new Uint8Array(length).fill(PADDING);
    whole.copyTo(bytes.subarray(first - origin, readableEnd - origin), first);
    const found = this.find(bytes, anchorEnd, countsLines, maxCandidates, set);
    const stretch = { bytes, origin, start: first, end: readableEnd };
    const read = (from: number, target: Uint8Array): void => whole.copyTo(target, from);
    return {
      start,
      end,
      origin,
      trustedEnd,
      haystack: Haystack.over(read, { start: 0, end: readableEnd, isFinal }, stretch),
      anchors: groupCandidates(found.pairs, [start - origin], [anchorEnd])[0],
      segments: segmentsOf(found, origin, start, readableEnd),
    };
  }

  /**
   * All matches in a text whose end is known, as triples of rule, start and end. It stops at about `most`.
   * `onAnchors` gets the kernels' results for each piece of it.
   */
  matchesIn(
    whole: Haystack,
    most: number,
    onAnchors?: (piece: PieceToResolve) => void,
  ): (readonly [number, number, number])[] {
    const matches: (readonly [number, number, number])[] = [];
    const cursors = new Map<number, number>();
    const sink = {
      isFull: most < 0,
      ignores: (rule: number): boolean => matchers.set.columnRules.includes(rule),
      add(rule: number, start: number, found: number): number {
        const traits = matchers.set.traits[rule]!;
        const hasEdges = hasFilters(matchers.set, rule) && !isLiteral(matchers.set, rule);
        const end = hasEdges ? matchers.filter(rule).endOf(whole, start, found, 0) : found;
        if (end >= 0) sink.isFull = matches.push([rule, start, end]) > most;
        const next = end < 0 || traits & OVERLAPS ? start + 1 : end;
        cursors.set(rule, next);
        return next;
      },
    };
    const { matchers } = this;
    const until = whole.readableEnd;
    for (let start = 0; start < until && !sink.isFull; start += PIECE_BYTES) {
      const end = Math.min(until, start + PIECE_BYTES);
      // Cutting the batch would not make this text shorter, so it is never crowded.
      const piece = { ...this.prepare(whole, start, end, false, Infinity), cursors, beginFor: () => 0 };
      onAnchors?.(piece);
      for (const [rule, from] of resolvePiece(piece, matchers, sink)) {
        const cursor = Math.max(from, cursors.get(rule) ?? 0);
        cursors.set(rule, follow({ rule, cursor, until, paused: undefined }, end, whole, matchers, sink).cursor);
      }
    }
    return matches;
  }
}
