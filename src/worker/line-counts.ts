/** Sums of the kernels' line counts, so that the distance between any two segments takes few steps. */
import { LINE_SEGMENTS, lineCountsIn, TOTAL_SEGMENTS, totalWordsFor } from '../protocol/launch.js';
import type { BlockUse } from '../protocol/worker.js';

export interface LineCounts {
  /** For each `segmentBytes` of the text: its line feeds in the high half, and the characters after the last in the low. */
  readonly segments: Uint32Array;
  readonly segmentBytes: number;
  /** The lines and columns up to every `TOTAL_SEGMENTS`th segment. They are summed when they are first needed. */
  totals?: Uint32Array;
}

/** `found` are the segments, if the block has just been loaded. */
export function countsOfBlock({ lineCounts, length }: BlockUse, segmentBytes: number, found?: Uint32Array): LineCounts {
  const count = lineCountsIn(length, segmentBytes);
  const [segments, totals] = [lineCounts.subarray(0, count), lineCounts.subarray(count)];
  if (found) {
    segments.set(found);
    totals.set(totalsOf(found));
  }
  return { segments, segmentBytes: LINE_SEGMENTS * segmentBytes, totals };
}

export function totalsOf(segments: Uint32Array): Uint32Array {
  const totals = new Uint32Array(totalWordsFor(segments.length));
  const sum = { lines: 0, columns: 0 };
  for (let total = 1; 2 * total < totals.length; total++) {
    add(sum, segments, (total - 1) * TOTAL_SEGMENTS, total * TOTAL_SEGMENTS);
    totals[2 * total] = sum.lines;
    totals[2 * total + 1] = sum.columns;
  }
  return totals;
}

/** Measures from one segment to later ones. */
export class SegmentRuler {
  lines = 0;
  columns = 0;
  /** From the start of the text to `first`. */
  private base: { lines: number; columns: number } | undefined;

  constructor(
    private readonly counts: LineCounts,
    private readonly first: number,
  ) {}

  moveTo(segment: number): this {
    if (segment - this.first < TOTAL_SEGMENTS) {
      this.lines = this.columns = 0;
      add(this, this.counts.segments, this.first, segment);
      return this;
    }
    const base = (this.base ??= this.sumUpTo(this.first, { lines: 0, columns: 0 }));
    this.sumUpTo(segment, this);
    this.lines -= base.lines;
    if (this.lines === 0) this.columns -= base.columns;
    return this;
  }

  private sumUpTo(segment: number, sum: Sum): Sum {
    const { counts } = this;
    const totals = (counts.totals ??= totalsOf(counts.segments));
    const total = Math.floor(segment / TOTAL_SEGMENTS);
    sum.lines = totals[2 * total]!;
    sum.columns = totals[2 * total + 1]!;
    add(sum, counts.segments, total * TOTAL_SEGMENTS, segment);
    return sum;
  }
}

interface Sum {
  lines: number;
  columns: number;
}

function add(sum: Sum, segments: Uint32Array, from: number, to: number): void {
  let last = to;
  let columns = 0;
  // Only the segments from the last line feed on have a say in the columns.
  while (last > from && segments[last - 1]! <= 0xffff) columns += segments[--last]!;
  sum.columns = columns + (last > from ? segments[last - 1]! & 0xffff : sum.columns);
  let { lines } = sum;
  for (let i = from; i < last; i++) lines += segments[i]! >>> 16;
  sum.lines = lines;
}
