/** The lines around a match. They are read only so far, since a line can be as long as its input. */
import type { Hit, Span } from '../protocol/hit.js';
import { REACH } from '../protocol/piece.js';
import { LINE_FEED, type Haystack } from '../regex/haystack.js';
import { isLineEdge } from '../regex/look.js';
import { isContinuation, MAX_CHAR_BYTES } from '../regex/utf8.js';
import { BUT_LINE_FEED, indexOfByte, startOfRun } from './byte-runs.js';

const MAX_LINE_TEXT = 4096;
const RETURN = 0x0d;

export class Lines {
  /** Two stretches without a line feed, which spare the hits on a long line from each reading it. A long run has one at each end. */
  private known = { from: 0, to: 0 };
  private earlier = { from: 0, to: 0 };

  constructor(private readonly haystack: Haystack) {}

  /** The lines that a span touches, without the last line feed, and at most `reach` beyond it. */
  around({ start, end }: Span, reach = REACH): Span {
    return { start: this.startOf(start, start - reach), end: this.endOf(Math.max(start, end - 1), end + reach) };
  }

  /** Its line as text and, if `context` is above 0, so many lines on either side. */
  excerpt(span: Span, context: number): Pick<Hit, 'lineText' | 'before' | 'after'> {
    const { haystack } = this;
    const line = this.around(span, context > 0 ? REACH : MAX_LINE_TEXT);
    const room = Math.max(0, MAX_LINE_TEXT - (span.end - span.start));
    const lead = Math.max(room >> 1, room - Math.max(0, line.end - span.end));
    const lineText = this.textOf(Math.max(line.start, span.start - lead), line.end, span.end);
    if (context === 0) return { lineText };

    const [before, after]: [string[], string[]] = [[], []];
    const floor = Math.max(haystack.begin, span.start - REACH);
    for (let { start } = line; before.length < context && start > floor;) {
      const end = start - 1;
      start = this.startOf(end, floor);
      before.unshift(this.textOf(start, end));
    }
    for (let { end } = line; after.length < context && end + 1 < span.end + REACH && haystack.peek(end + 1) >= 0;) {
      const start = end + 1;
      end = this.endOf(start, span.end + REACH);
      after.push(this.textOf(start, end));
    }
    return { lineText, before, after };
  }

  private startOf(position: number, floor: number): number {
    const { haystack } = this;
    const lowest = Math.min(position, Math.max(floor, haystack.begin));
    const known = this.knownAt(position);
    known.from = startOfRun(haystack, known.from, lowest, BUT_LINE_FEED);
    return Math.max(known.from, lowest);
  }

  private endOf(position: number, ceiling: number): number {
    const { haystack } = this;
    const known = this.knownAt(position);
    const limit = Math.min(ceiling, haystack.readableEnd);
    if (known.to < limit) known.to = indexOfByte(haystack, LINE_FEED, known.to, limit);
    if (known.to < ceiling) haystack.upTo(known.to + 1);
    return Math.min(known.to, ceiling);
  }

  private knownAt(position: number): Lines['known'] {
    const { known, earlier } = this;
    if (position >= known.from && position <= known.to) return known;
    if (position < earlier.from || position > earlier.to) earlier.from = earlier.to = position;
    this.earlier = known;
    return (this.known = earlier);
  }

  /** Whole characters, and without the CR of a CR LF unless that is before `keptTo`. */
  private textOf(from: number, lineEnd: number, keptTo = from): string {
    const { haystack } = this;
    let [start, end] = [from, Math.min(lineEnd, from + MAX_LINE_TEXT)];
    const isInside = (at: number): boolean => start < end && isContinuation(haystack.peek(at));
    if (!isLineEdge(haystack.kindAt(start - 1))) for (let i = 1; i < MAX_CHAR_BYTES && isInside(start); i++) start++;
    if (end < lineEnd) for (let i = 1; i < MAX_CHAR_BYTES && isInside(end); i++) end--;
    else if (end > Math.max(start, keptTo) && haystack.byteAt(end - 1) === RETURN) end--;
    return haystack.slice(start, end).toString();
  }
}
