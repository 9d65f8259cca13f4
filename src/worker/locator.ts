/** Lines and columns. With the kernels' counts per segment, the host reads only the bytes next to each hit. */
import type { Haystack } from '../regex/haystack.js';
import { isInsideChar } from '../regex/utf8.js';

export interface SegmentCounts {
  /** As in `Candidates`, for the piece and its margin. */
  readonly counts: Uint32Array;
  readonly segmentBytes: number;
}

export const BYTE_ORDER_MARK = [0xef, 0xbb, 0xbf];

const MARK_SEGMENTS = 32;
const NO_SEGMENTS: SegmentCounts = { counts: new Uint32Array(0), segmentBytes: 1 };

export class Locator {
  /** After `moveTo`, the distance from the piece's start. */
  lines = 0;
  columns = 0;
  private position: number;
  /** The distance to the start of every `MARK_SEGMENTS`th segment so far, as pairs. */
  private readonly marks = [0, 0];
  /** The same for the segment of the last jump. */
  private readonly reached = { segment: 0, lines: 0, columns: 0 };

  constructor(
    private readonly haystack: Haystack,
    private readonly start: number,
    private readonly segments = NO_SEGMENTS,
  ) {
    this.position = start;
  }

  moveTo(target: number): this {
    const { counts, segmentBytes } = this.segments;
    const segment = Math.min(Math.floor((target - this.start) / segmentBytes), counts.length) | 0;
    const segmentStart = this.start + segment * segmentBytes;
    if (target < this.position || segmentStart > this.position || this.position === this.start) {
      this.jumpTo(segment);
      this.position = segmentStart;
      // A byte order mark is counted like any character, and takes no column.
      if (this.start === 0 && this.lines === 0 && target > 0 && this.hasByteOrderMark()) this.columns--;
    }
    while (this.position < target) this.walk(target);
    return this;
  }

  private jumpTo(segment: number): void {
    const { marks, reached } = this;
    const { counts } = this.segments;
    if (segment < reached.segment || segment - reached.segment > MARK_SEGMENTS) {
      const mark = Math.min(Math.floor(segment / MARK_SEGMENTS), marks.length / 2 - 1);
      reached.segment = mark * MARK_SEGMENTS;
      reached.lines = marks[2 * mark]!;
      reached.columns = marks[2 * mark + 1]!;
    }
    let { lines, columns } = reached;
    for (let i = reached.segment; i < segment;) {
      const count = counts[i++]!;
      lines += count >>> 16;
      columns = (count >>> 16 > 0 ? 0 : columns) + (count & 0xffff);
      if (2 * i === marks.length * MARK_SEGMENTS) marks.push(lines, columns);
    }
    reached.segment = segment;
    this.lines = reached.lines = lines;
    this.columns = reached.columns = columns;
  }

  private walk(target: number): void {
    const { bytes, origin, start, end } = this.haystack.cover(this.position);
    const stop = Math.min(target, this.haystack.to);
    let lines = 0;
    let columns = 0;
    for (let at = (this.position - origin) | 0, last = (stop - origin) | 0; at < last; at++) {
      const byte = bytes[at]!;
      if (byte === 0x0a) {
        lines++;
        columns = 0;
      } else if (byte < 0x80 || !isInsideChar(bytes, at, start - origin, end - origin)) {
        columns++;
      }
    }
    this.lines += lines;
    this.columns = lines > 0 ? columns : this.columns + columns;
    this.position = stop;
  }

  private hasByteOrderMark(): boolean {
    return this.haystack.charLengthAt(0) === 3 && BYTE_ORDER_MARK.every((byte, i) => this.haystack.byteAt(i) === byte);
  }
}
