/** Finds the column of a table that a match stands in, and the cells of a column. */
import { lastNotAbove } from '../../base/search.js';
import type { Span } from '../../protocol/hit.js';
import type { Haystack } from '../../regex/haystack.js';
import type { Phrases } from '../../rules/phrases.js';
import { startOfRun } from '../byte-runs.js';
import { MAX_WIDTH } from './aligned.js';
import { merged, pickedTables, valuesIn, type Picks, type Value } from './column-values.js';
import { DocumentRows } from './document-rows.js';
import { Headers, takesRowOf, type Change, type Header } from './headers.js';
import { cellAt, DOCUMENT_SEPARATOR, MAX_ROW_BYTES, rowAt } from './rows.js';
import { byteSet, IN_LINE, isLineEnd, QUOTE, SPACE, type Field, type Row } from './syntax.js';

/** How many lines above a match its row may have begun, where a quoted cell holds line ends. */
const MAX_EARLIER_LINES = 8;
const MAX_KNOWN_ROWS = 256;
const UNQUOTED = byteSet(/[^"\r\n]/, true);

const MAX_QUOTES = 2;
/** Back to the line end before a match that fills a single column, but for its quotes, and may take its own line end along. */
const SINGLE_COLUMN_REACH = MAX_QUOTES + 2;

/** As in `trace_id` or `traceId`, which no title is. */
const IDENTIFIER = /^\w*(?:_|[a-z][A-Z])\w*$/;

export interface Column extends Field {
  readonly name: string;
  readonly cell: Span;
  /** No quote can have been taken for the edge of a cell. */
  readonly isSure?: boolean;
}

export class Columns {
  private opened: Headers | undefined;
  /** No line ends between these, which spares the matches on one line from each reading it. */
  private readonly line = { start: 0, end: 0 };
  private last: { lineStart: number; header: Header; row: Row | undefined } | undefined;
  /** By their start, rows that were split in vain. The matches on the next lines would each split them again. */
  private readonly rows = new Map<number, Row | undefined>();
  /** The start of a line that has no open line above it. */
  private closedTo = -1;
  private documentRows: DocumentRows | undefined;

  /** The text can be read from `first` on. Where that is not the input's start, `head` opens the start. */
  constructor(
    private readonly text: Haystack,
    private readonly first: number,
    private readonly isDocument: boolean,
    private readonly head?: () => Haystack,
  ) {}

  private get headers(): Headers {
    return (this.opened ??= new Headers(this.head?.() ?? this.text, this.isDocument));
  }

  /** Whether the header has been sought, which costs more than all else here. */
  get isOpen(): boolean {
    return this.opened !== undefined;
  }

  columnOf(span: Span): Column | undefined {
    return this.columnUnder(this.headers.before(this.head ? Infinity : span.start), span);
  }

  /** The name of a match's column under a spare header. */
  spareNameOf(span: Span): string | undefined {
    return this.columnUnder(this.headers.sparesBefore(this.head ? Infinity : span.start).at(-1)?.header, span)?.name;
  }

  private columnUnder(header: Header | undefined, { start, end }: Span): Column | undefined {
    if (!header) return undefined;
    const lineStart = this.lineStartOf(start, header.separator < 0 ? SINGLE_COLUMN_REACH : MAX_ROW_BYTES);
    if (lineStart < 0) return undefined;
    const row = this.rowOn(lineStart, header);
    if (!row) return undefined;
    const index = lastNotAbove(row.starts, start);
    const name = header.names[index];
    const cell = cellAt(row, index);
    if (!name || end > cell.end + 1) return undefined;
    const secondName = header.second?.names[index];
    const isSure = header.separator === DOCUMENT_SEPARATOR;
    if (row.starts.length > 1)
      return { name, isLoose: row.starts.length !== header.names.length, isGuess: false, isSure, secondName, cell };
    // Any words can be a first line, so a single column must hold the match and at most its quotes.
    if (cell.end - cell.start > end - start + MAX_QUOTES) return undefined;
    return { name, isLoose: isSure || !IDENTIFIER.test(name), isGuess: true, secondName: undefined, cell };
  }

  /** The values that start in a range, in the columns that are picked. */
  valuesIn(range: Span, picks: Picks): Iterable<Value> {
    const at = this.head ? Infinity : range.end;
    const under = (changes: Change[]): Iterable<Value> =>
      valuesIn(this.text, range, pickedTables(this.headers.head, changes, picks), picks);
    return merged(under(this.headers.changesBefore(at)), under(this.headers.sparesBefore(at)));
  }

  /** Whether a header that a match up to `position` may have, of cells or lined up, has one of the phrases. */
  hasInHeader(phrases: Phrases, position: number): boolean {
    const { headers } = this;
    const at = this.head ? Infinity : position;
    if (phrases.areInSomeOf(headers.alignedBefore(at).names)) return true;
    const isIn = (header?: Header): boolean => header?.names.some((name) => phrases.areIn(name)) === true;
    return (
      headers.mayHave(phrases, at) &&
      [...headers.changesBefore(at), ...headers.sparesBefore(at)].some(
        ({ header }) => isIn(header) || isIn(header?.second),
      )
    );
  }

  /** The names above a match that is a word of its line, in a table that is lined up with spaces. */
  namesAbove({ start, end }: Span): string {
    const { text } = this;
    const last = start > Math.max(this.first, text.begin) ? text.byteAt(start - 1) : SPACE;
    if (last !== SPACE && !isLineEnd(last)) return '';
    const at = this.head ? Infinity : start;
    const aligned = this.headers.alignedBefore(at);
    const lineStart = aligned.hasAnyBefore(at) ? this.lineStartOf(start, MAX_WIDTH + 1) : -1;
    if (lineStart < 0 || start - lineStart > MAX_WIDTH) return '';
    const before = text.slice(lineStart, start).toString();
    // Prose has no wide gaps.
    const isRow = / {2}|\u2502/.test(before) || (text.peek(end) === SPACE && text.peek(end + 1) === SPACE);
    return isRow ? aligned.namesAbove(at, before.length, before.length + end - start) : '';
  }

  /** -1 if that is too far back. */
  private lineStartOf(at: number, reach: number): number {
    const { text, line } = this;
    const first = Math.max(this.first, text.begin);
    const floor = Math.max(first, at - reach);
    const known = at > line.start ? Math.min(at, Math.max(line.end, floor)) : floor;
    let start = startOfRun(text, at, known, IN_LINE);
    if (start === known && start > floor) start = startOfRun(text, Math.max(line.start, floor), floor, IN_LINE);
    line.start = start;
    line.end = at;
    return start > floor || start === first ? start : -1;
  }

  private rowOn(lineStart: number, header: Header): Row | undefined {
    const { last, rows } = this;
    if (last?.lineStart === lineStart && last.header === header) return last.row;
    if (last?.header !== header || rows.size > MAX_KNOWN_ROWS) rows.clear();
    return (this.last = { lineStart, header, row: this.findRow(lineStart, header) }).row;
  }

  private rowFrom(start: number, separator: number): Row | undefined {
    return this.rows.get(start) ?? rowAt(this.text, start, start + MAX_ROW_BYTES, separator);
  }

  private findRow(lineStart: number, header: Header): Row | undefined {
    const { separator, names } = header;
    const { text, rows } = this;
    if (separator === DOCUMENT_SEPARATOR) {
      const row = (this.documentRows ??= new DocumentRows(text, MAX_ROW_BYTES)).rowOn(
        lineStart,
        Math.max(this.first, text.begin),
      );
      // A sheet's row ends with its last value, which may be in the first column.
      return row.starts.length === 1 || takesRowOf(header, row.starts.length) ? row : undefined;
    }
    const isExact = (row: Row | undefined): boolean => row?.starts.length === names.length && !row.hasStrayQuote;
    const own = this.rowFrom(lineStart, separator);
    if (isExact(own) || separator < 0) return own;
    rows.set(lineStart, own);
    const floor = Math.max(this.first, text.begin, lineStart - MAX_ROW_BYTES);
    const lines = this.hasOpenLineAbove(lineStart, floor) ? MAX_EARLIER_LINES : 0;
    for (let start = lineStart, count = 0; count < lines && start > floor; count++) {
      while (start > floor && isLineEnd(text.byteAt(start - 1))) start--;
      start = startOfRun(text, start, floor, IN_LINE);
      const row = this.rowFrom(start, separator);
      rows.set(start, row);
      if (!isExact(row)) continue;
      if (row!.end > lineStart) return row;
      if (!own?.hasStrayQuote) break;
    }
    return takesRowOf(header, own?.starts.length ?? 0) ? own : undefined;
  }

  /** Only a line with an odd number of quotes can carry an exact row on to the next. */
  private hasOpenLineAbove(lineStart: number, floor: number): boolean {
    const { text } = this;
    let start = lineStart;
    for (let count = 0; count < MAX_EARLIER_LINES && start > floor && start !== this.closedTo; count++) {
      while (start > floor && isLineEnd(text.byteAt(start - 1))) start--;
      let isOpen = false;
      for (; (start = startOfRun(text, start, floor, UNQUOTED)) > floor && text.byteAt(start - 1) === QUOTE; start--)
        isOpen = !isOpen;
      if (isOpen) return true;
    }
    this.closedTo = lineStart;
    return false;
  }
}
