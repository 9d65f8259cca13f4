/** Lines and columns. With the kernels' counts per segment, the host reads only the bytes next to each hit. */
import type { Haystack } from '../regex/haystack.js';
import { isInsideChar } from '../regex/utf8.js';
import type { Candidates } from './finder.js';

export interface SegmentCounts {
  /** As in `Candidates`, for the segments that lie wholly in the piece and its margin. */
  readonly counts: Uint32Array;
  readonly segmentBytes: number;
  /** How far from the piece's start the first of them begins. */
  readonly head: number;
}

/** For the text from `start` to `end` of an input, where position 0 of the batch stands for `origin`. */
export function segmentsOf(
  { segments, segmentBytes }: Candidates,
  origin: number,
  start: number,
  end: number,
): SegmentCounts {
  const first = Math.ceil((start - origin) / segmentBytes);
  const counts = segments.subarray(first, Math.floor((end - origin) / segmentBytes));
  return { counts, segmentBytes, head: first * segmentBytes + origin - start };
}

export const BYTE_ORDER_MARK = [0xef, 0xbb, 0xbf];

const MARK_SEGMENTS = 32;
const NO_SEGMENTS: SegmentCounts = { counts: new Uint32Array(0), segmentBytes: 1, head: 0 };

export class Locator {
  /** After `moveTo`, the distance from the piece's start. */
  lines = 0;
  columns = 0;
  private position: number;
  /** The distance to the start of every `MARK_SEGMENTS`th segment so far, as pairs. */
  private readonly marks: number[] = [];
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
    const { counts, segmentBytes, head } = this.segments;
    const segment = Math.min(Math.floor((target - this.start - head) / segmentBytes), counts.length) | 0;
    const segmentStart = segment > 0 ? this.start + head + segment * segmentBytes : this.start;
    if (target < this.position || segmentStart > this.position || this.position === this.start) {
      if (segment > 0) this.jumpTo(segment);
      else this.lines = this.columns = 0;
      this.position = segmentStart;
      // A byte order mark is counted like any character, and takes no column.
      if (this.start === 0 && this.lines === 0 && target > 0 && this.hasByteOrderMark()) this.columns--;
    }
    while (this.position < target) this.walk(target);
    return this;
  }

  /** No count covers the bytes before the first segment. */
  private markHead(): void {
    this.position = this.start;
    this.lines = this.columns = 0;
    for (const end = this.start + this.segments.head; this.position < end;) this.walk(end);
    this.marks.push((this.reached.lines = this.lines), (this.reached.columns = this.columns));
  }

  private jumpTo(segment: number): void {
    const { marks, reached } = this;
    const { counts } = this.segments;
    if (marks.length === 0) this.markHead();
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
    const last = (stop - origin) | 0;
    let at = (this.position - origin) | 0;
    let lineStart = last;
    while (lineStart > at && bytes[lineStart - 1] !== 0x0a) lineStart--;
    if (lineStart > at) {
      this.lines += countLineFeeds(bytes, at, lineStart);
      this.columns = 0;
    }
    let columns = last - lineStart;
    for (at = lineStart; at < last; at++) {
      if (bytes[at]! >= 0x80 && isInsideChar(bytes, at, start - origin, end - origin)) columns--;
    }
    this.columns += columns;
    this.position = stop;
  }

  private hasByteOrderMark(): boolean {
    return this.haystack.charLengthAt(0) === 3 && BYTE_ORDER_MARK.every((byte, i) => this.haystack.byteAt(i) === byte);
  }
}

/** Below this, a view of the bytes costs more than it saves. */
const MIN_WORDWISE_BYTES = 64;

function countLineFeeds(bytes: Uint8Array, from: number, to: number): number {
  let count = 0;
  let at = from;
  if (to - from >= MIN_WORDWISE_BYTES) {
    const view = new DataView(bytes.buffer, bytes.byteOffset, to);
    for (; at + 4 <= to; at += 4) {
      const zeroed = view.getInt32(at, true) ^ 0x0a0a0a0a;
      // The low bit of each byte that is a line feed. The product adds them up in its top byte.
      const feeds = (~(((zeroed & 0x7f7f7f7f) + 0x7f7f7f7f) | zeroed) >>> 7) & 0x01010101;
      count += Math.imul(feeds, 0x01010101) >>> 24;
    }
  }
  for (; at < to; at++) if (bytes[at] === 0x0a) count++;
  return count;
}
