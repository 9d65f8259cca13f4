/** Reads the rows of a document's table back, as `cell-marks.ts` describes them. */
import { CLOSE_CELL, FILLER, OPEN_CELL } from '../../protocol/cell-marks.js';
import type { Span } from '../../protocol/hit.js';
import type { Haystack } from '../../regex/haystack.js';
import { endOfRun, indexOfByte, startOfRun } from '../byte-runs.js';
import { IN_LINE, isLineEnd, TAB, type Row } from './syntax.js';

const [OPEN, CLOSE, FILL] = Buffer.from(OPEN_CELL + CLOSE_CELL + FILLER);
const IN_CELL = IN_LINE.with(TAB, -1).with(OPEN!, -1);
const NO_OPENER = new Int8Array(256).with(OPEN!, -1);
const NO_CLOSER = new Int8Array(256).with(CLOSE!, -1).with(FILL!, -1);
const FILLERS = new Int8Array(256).fill(-1).with(FILL!, 0);

const isCloser = (byte: number): boolean => byte === CLOSE || byte === FILL;

/** A row that passes `limit` is cut there, or after the first line of a cell that does. */
export function documentRowAt(text: Haystack, start: number, limit: number): Row {
  const starts = [start];
  let at = start;
  while (at < limit && text.peek(at) === FILL) starts.push(++at);
  // The row began too far back to tell the columns.
  if (text.peek(start) === CLOSE) at = endOfRun(text, at, at, IN_LINE, limit);
  while ((at = endOfRun(text, at, at, IN_CELL, limit)) < limit) {
    const byte = text.peek(at);
    if (byte === TAB) {
      starts.push(++at);
      continue;
    }
    if (byte !== OPEN) break;
    const closer = closerAfter(text, at, limit);
    const isClosed = closer < limit;
    if (isClosed ? text.byteAt(closer) === FILL : at > starts.at(-1)!) starts.push(at + 1);
    if (!isClosed) return { starts, end: endOfRun(text, at, at, IN_LINE, limit), hasStrayQuote: false };
    at = endOfRun(text, closer, closer + 1, FILLERS, limit);
  }
  return { starts, end: at, hasStrayQuote: false };
}

/** Or else `limit`. Only at the start of a line is such a byte a mark. */
function closerAfter(text: Haystack, open: number, limit: number): number {
  for (let at = open; (at = endOfRun(text, at, at + 1, NO_CLOSER, limit)) < limit && text.peek(at) >= 0;)
    if (isLineEnd(text.byteAt(at - 1))) return at;
  return limit;
}

/** Without its marks. Of a cell that has quotes among its lines, which is mostly JSON or code, it is the first line. */
export function insideOf(text: Haystack, { start, end }: Span): Span {
  if (start >= end) return { start, end };
  if (text.byteAt(start) === OPEN && text.byteAt(end - 1) === CLOSE) return { start: start + 1, end: end - 1 };
  return { start, end: endOfRun(text, start, start, IN_LINE, end) };
}

/** Finds the rows that lines belong to. It is quickest if they come in order. */
export class DocumentRows {
  /** What has been searched for marks, and the last that opens a cell there. */
  private searched = { start: 0, end: 0, open: -1 };
  private last: { open: number; row: Row } | undefined;

  constructor(
    private readonly text: Haystack,
    private readonly maxBytes: number,
  ) {}

  /** Nothing before `first` can be read. */
  rowOn(lineStart: number, first: number): Row {
    const floor = Math.max(first, lineStart - this.maxBytes);
    const open = this.openBefore(lineStart, floor);
    if (open >= 0 && this.last?.open !== open)
      this.last = { open, row: this.rowFrom(this.startOfRow(open, Math.max(first, open - this.maxBytes))) };
    return open >= 0 && this.last!.row.end > lineStart ? this.last!.row : this.rowFrom(lineStart);
  }

  private rowFrom(start: number): Row {
    return documentRowAt(this.text, start, start + this.maxBytes);
  }

  /** -1 if there is none. */
  private openBefore(end: number, floor: number): number {
    const { text } = this;
    if (floor < this.searched.start || floor > this.searched.end || end < this.searched.end)
      this.searched = { start: floor, end: floor, open: -1 };
    const { searched } = this;
    for (let at = searched.end; (at = indexOfByte(text, OPEN!, at, end)) < end; at++) searched.open = at;
    searched.end = end;
    return searched.open >= floor ? searched.open : -1;
  }

  /** A line that closes one cell can open the next. */
  private startOfRow(open: number, floor: number): number {
    const { text } = this;
    for (let at = open; ;) {
      const start = startOfRun(text, at, floor, IN_LINE);
      const earlier = isCloser(text.byteAt(start)) ? startOfRun(text, start, floor, NO_OPENER) : floor;
      if (earlier === floor) return start;
      at = earlier - 1;
    }
  }
}
