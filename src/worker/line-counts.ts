/** Sums of the kernels' line counts, so that the distance between any two segments takes few steps. */
import { LINE_SEGMENTS, lineCountsIn, MARK_SEGMENTS, markWordsFor } from '../protocol/launch.js';
import type { BlockUse } from '../protocol/worker.js';

export interface LineCounts {
  /** For each `segmentBytes` of the text: its line feeds in the high half, and the characters after the last in the low. */
  readonly segments: Uint32Array;
  readonly segmentBytes: number;
  /** The lines and columns up to every `MARK_SEGMENTS`th segment. They are summed when they are first needed. */
  marks?: Uint32Array;
}

/** `found` are the segments, if the block has just been loaded. */
export function countsOfBlock({ lineCounts, length }: BlockUse, segmentBytes: number, found?: Uint32Array): LineCounts {
  const count = lineCountsIn(length, segmentBytes);
  const [segments, marks] = [lineCounts.subarray(0, count), lineCounts.subarray(count)];
  if (found) {
    segments.set(found);
    marks.set(marksOf(found));
  }
  return { segments, segmentBytes: LINE_SEGMENTS * segmentBytes, marks };
}

function marksOf(segments: Uint32Array): Uint32Array {
  const marks = new Uint32Array(markWordsFor(segments.length));
  const sum = { lines: 0, columns: 0 };
  for (let mark = 1; 2 * mark < marks.length; mark++) {
    add(sum, segments, (mark - 1) * MARK_SEGMENTS, mark * MARK_SEGMENTS);
    marks[2 * mark] = sum.lines;
    marks[2 * mark + 1] = sum.columns;
  }
  return marks;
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
    if (segment - this.first < MARK_SEGMENTS) {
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
    const marks = (counts.marks ??= marksOf(counts.segments));
    const mark = Math.floor(segment / MARK_SEGMENTS);
    sum.lines = marks[2 * mark]!;
    sum.columns = marks[2 * mark + 1]!;
    add(sum, counts.segments, mark * MARK_SEGMENTS, segment);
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
