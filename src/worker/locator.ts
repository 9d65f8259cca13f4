/** Lines and columns. With the kernels' counts per segment, the host reads only the bytes next to each hit. */
import type { Distance } from '../protocol/piece.js';
import { LINE_FEED, type Haystack } from '../regex/haystack.js';
import { isInsideChar } from '../regex/utf8.js';
import { SegmentRuler, type LineCounts } from './line-counts.js';

/** The segments that lie wholly in a piece and its margin. */
export interface SegmentCounts {
  readonly counts: LineCounts;
  readonly first: number;
  readonly length: number;
  /** How far from the piece's start the first of them begins. */
  readonly head: number;
}

/** For the text from `start` to `end` of an input, where position 0 of the batch stands for `origin`. */
export function segmentsOf(counts: LineCounts, origin: number, start: number, end: number): SegmentCounts {
  const { segments, segmentBytes } = counts;
  const first = Math.ceil((start - origin) / segmentBytes);
  const length = Math.max(0, Math.min(segments.length, Math.floor((end - origin) / segmentBytes)) - first);
  return { counts, first, length, head: first * segmentBytes + origin - start };
}

export const BYTE_ORDER_MARK = [0xef, 0xbb, 0xbf];

const NO_SEGMENTS = segmentsOf({ segments: new Uint32Array(0), segmentBytes: 1 }, 0, 0, 0);

export class Locator {
  /** After `moveTo`, the distance from the piece's start. */
  lines = 0;
  columns = 0;
  private position: number;
  private readonly ruler: SegmentRuler;
  /** To the first segment. No count covers those bytes. */
  private head: Distance | undefined;
  private viewed: { readonly bytes: Uint8Array; readonly view: DataView } | undefined;

  constructor(
    private readonly haystack: Haystack,
    private readonly start: number,
    private readonly segments = NO_SEGMENTS,
  ) {
    this.position = start;
    this.ruler = new SegmentRuler(segments.counts, segments.first);
  }

  moveTo(target: number): this {
    const { counts, length, head } = this.segments;
    const { segmentBytes } = counts;
    const segment = Math.min(Math.floor((target - this.start - head) / segmentBytes), length) | 0;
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

  private measureHead(): Distance {
    this.position = this.start;
    this.lines = this.columns = 0;
    for (const end = this.start + this.segments.head; this.position < end;) this.walk(end);
    return { lines: this.lines, columns: this.columns };
  }

  private jumpTo(segment: number): void {
    const head = (this.head ??= this.measureHead());
    const { lines, columns } = this.ruler.moveTo(this.segments.first + segment);
    this.lines = head.lines + lines;
    this.columns = lines > 0 ? columns : head.columns + columns;
  }

  private walk(target: number): void {
    const { haystack } = this;
    const { bytes, origin, start, end } = haystack.cover(this.position);
    if (this.viewed?.bytes !== bytes)
      this.viewed = { bytes, view: new DataView(bytes.buffer, bytes.byteOffset, bytes.length) };
    const { view } = this.viewed;
    const stop = Math.min(target, haystack.to);
    const first = (this.position - origin) | 0;
    const last = (stop - origin) | 0;
    let lineStart = last;
    let seen = 0;
    for (let word; lineStart - 4 >= first && feedsIn((word = view.getInt32(lineStart - 4, true))) === 0; lineStart -= 4)
      seen |= word;
    while (lineStart > first && bytes[lineStart - 1] !== LINE_FEED) seen |= bytes[--lineStart]!;
    if (lineStart > first) {
      this.lines += countLineFeeds(view, first, lineStart);
      this.columns = 0;
    }
    let columns = last - lineStart;
    if (seen & 0x80808080)
      for (let at = lineStart; at < last; at++)
        if (bytes[at]! >= 0x80 && isInsideChar(bytes, at, start - origin, end - origin)) columns--;
    this.columns += columns;
    this.position = stop;
  }

  private hasByteOrderMark(): boolean {
    return this.haystack.charLengthAt(0) === 3 && BYTE_ORDER_MARK.every((byte, i) => this.haystack.byteAt(i) === byte);
  }
}

/** The top bit of each byte that is a line feed. */
function feedsIn(word: number): number {
  const zeroed = word ^ 0x0a0a0a0a;
  return ~(((zeroed & 0x7f7f7f7f) + 0x7f7f7f7f) | zeroed | 0x7f7f7f7f);
}

const feedBitsAt = (view: DataView, at: number): number => feedsIn(view.getInt32(at, true)) >>> 7;

function countLineFeeds(view: DataView, from: number, to: number): number {
  let count = 0;
  let at = from;
  // The product adds the bits up in its top byte.
  for (; at + 16 <= to; at += 16) {
    const bits = feedBitsAt(view, at) + feedBitsAt(view, at + 4) + feedBitsAt(view, at + 8) + feedBitsAt(view, at + 12);
    count += Math.imul(bits, 0x01010101) >>> 24;
  }
  for (; at + 4 <= to; at += 4) count += Math.imul(feedBitsAt(view, at), 0x01010101) >>> 24;
  for (; at < to; at++) if (view.getUint8(at) === LINE_FEED) count++;
  return count;
}
