/** The first lines of a text, among which a table has its header. Most are no header, which their bytes show without a string. */
import { KiB } from '../../base/limits.js';
import type { Span } from '../../protocol/hit.js';
import { HEADER_BYTES } from '../../protocol/piece.js';
import type { Haystack } from '../../regex/haystack.js';
import { documentRowAt } from './document-rows.js';
import { ANY_SEPARATOR, rowAt } from './rows.js';

const MAX_LINES = 24;
/** Of a line that a quoted cell carries on past a line end. */
const MAX_QUOTED_BYTES = 2 * KiB;
const EMPTY_OR_RULE = /^[\s;,|"+=:\u2500-\u257f-]*$/;

const [NO_RULE, NO_NAMES, NO_LONE_NAME, HAS_DIGIT, HAS_QUOTE, HAS_SEPARATOR, LINE_END] = [1, 2, 4, 8, 16, 32, 64];
const CLUE_BYTES = [/[^\s;,|"+=:-]/, /[={}]/, /[^\sA-Za-z_.#:"-]/, /\d/, /"/, /[\t;,|]/, /[\r\n]/];
const CLUES = new Uint8Array(256).map((_, byte) =>
  byte < 0x80 ? CLUE_BYTES.reduce((bits, chars, bit) => bits | (+chars.test(String.fromCharCode(byte)) << bit), 0) : 0,
);

/** Without its line end. It is neither empty nor a rule. */
export interface HeadLine extends Span {
  /** Outside quotes. */
  readonly hasSeparator: boolean;
  /** It is a row of a document's table, with several cells. */
  readonly hasCells: boolean;
  readonly hasQuote: boolean;
  readonly hasDigit: boolean;
  readonly mayBeNames: boolean;
}

export class HeadLines {
  private readonly lines: HeadLine[] = [];
  private isComplete = false;
  private next: number;
  /** The line at `next` does not end before this. */
  private unendedTo = 0;
  /** Of its bytes so far. */
  private clues = 0;

  constructor(
    private readonly head: Haystack,
    private readonly isDocument: boolean,
  ) {
    this.next = head.begin;
  }

  /** At least those that end before `at`. */
  before(at: number): readonly HeadLine[] {
    if (!this.isComplete) this.readTo(Math.min(at, HEADER_BYTES));
    return this.lines;
  }

  textOf({ start, end }: Span): string {
    const text = this.head.slice(start, end).toString();
    return text.startsWith('\ufeff') ? text.slice(1) : text;
  }

  private readTo(limit: number): void {
    const { head } = this;
    const stop = Math.min(limit, head.readableEnd);
    while (!this.isComplete && this.next < stop) {
      const at = this.gatherClues(Math.max(this.next, this.unendedTo), stop);
      if (this.isDocument && at < limit) {
        const { starts, end } = documentRowAt(head, this.next, HEADER_BYTES);
        for (let to = at; to < end;) to = this.gatherClues(to + 1, end);
        const own =
          starts.length > 1 || !(this.clues & HAS_QUOTE) ? undefined : rowAt(head, this.next, end + 1, ANY_SEPARATOR);
        this.endLine(
          end,
          starts.length > 1 || (own ? own.starts.length > 1 : (this.clues & HAS_SEPARATOR) !== 0),
          starts.length > 1,
        );
        continue;
      }
      if (at < stop && !(this.clues & HAS_QUOTE)) {
        this.endLine(at, (this.clues & HAS_SEPARATOR) !== 0);
        continue;
      }
      const row = at < limit ? rowAt(head, this.next, limit, ANY_SEPARATOR) : undefined;
      if (!row) {
        // A quote that stays open would be read again for each match.
        this.isComplete = at < limit && limit - this.next > MAX_QUOTED_BYTES;
        this.unendedTo = at;
        return;
      }
      for (let end = at; end < row.end;) end = this.gatherClues(end + 1, row.end);
      if (row.end > at && row.end - this.next >= MAX_QUOTED_BYTES) this.isComplete = true;
      else this.endLine(row.end, row.starts.length > 1);
    }
  }

  private endLine(end: number, hasSeparator: boolean, hasCells = false): void {
    const { next: start, clues } = this;
    this.next = end + 1;
    this.clues = 0;
    if (start === end || (!(clues & NO_RULE) && EMPTY_OR_RULE.test(this.textOf({ start, end })))) return;
    const count = this.lines.push({
      start,
      end,
      hasSeparator,
      hasCells,
      hasQuote: (clues & HAS_QUOTE) !== 0,
      hasDigit: (clues & HAS_DIGIT) !== 0,
      mayBeNames: !(clues & (hasSeparator ? NO_NAMES : NO_LONE_NAME)),
    });
    this.isComplete = count === MAX_LINES;
  }

  /** Reads up to a line end or to `limit`, and returns where that is. */
  private gatherClues(from: number, limit: number): number {
    const { head } = this;
    let end = from;
    while (end < limit) {
      const { bytes, origin } = head.cover(end);
      const stop = (Math.min(limit, head.to) - origin) | 0;
      let at = (end - origin) | 0;
      let { clues } = this;
      for (let own; at < stop && (own = CLUES[bytes[at]!]!) < LINE_END; at++) clues |= own;
      this.clues = clues;
      end = at + origin;
      if (at < stop) break;
    }
    return end;
  }
}
