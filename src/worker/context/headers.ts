/**
 * Finds the header of a table among the first lines of a text, below any title. Only the lines before a match have a say
 * in its header, so an upload gives the same answer however much of it has arrived.
 */
import { KiB } from '../../base/limits.js';
import type { Span } from '../../protocol/hit.js';
import { HEADER_BYTES } from '../../protocol/piece.js';
import type { Haystack } from '../../regex/haystack.js';
import { AlignedHeaders } from './aligned.js';
import { ANY_SEPARATOR, rowAt, SEPARATORS } from './rows.js';

const MAX_LINES = 24;
/** Of a line that a quoted cell carries on past a line end. */
const MAX_QUOTED_BYTES = 2 * KiB;
/** Rules out most lines of data, code and binary files before they are split. */
const NO_HEADER = /^\s*(?:[{</]|\*[\s/]|\[(?!\p{L}))|[{}\0\ufffd]\s*$|\0|:\/\/|\b\d{5}/u;
const EMPTY_OR_RULE = /^[\s;,|"+=:\u2500-\u257f-]*$/;
const NAME =
  /^(?:[\p{L}_#$%(@*?](?!.*[^_\d]\d{5}|.*\w@\w)[^={};"]{0,200}|\d\.? ?\p{L}[^={};"@]*|(?:19|20)\d\d(?:-\d\d)?)$/u;
const NUMBER = /^\d{1,4}(?:\.\d+)?$/;
/** Up to three words, perhaps with a remark or a mark after them. */
export const SHORT_NAME = /^[\p{L}\p{M}\p{N}_.'-]*(?: [\p{L}\p{M}\p{N}_.'-]+){0,2}(?: ?[([].{0,40}[)\]])?[*:#?]?$/u;
const MIN_SPARE_NAMES = 3;
const LONE_NAME = /^\p{L}[\p{L}\p{M}_.-]*(?: [\p{L}\p{M}.#]+){0,3}:?$/u;
/** Every input with a hit is searched for a header, so most lines are ruled out by their bytes, without a string. */
const [NO_RULE, NO_NAMES, NO_LONE_NAME, HAS_DIGIT, HAS_QUOTE, HAS_SEPARATOR, LINE_END] = [1, 2, 4, 8, 16, 32, 64];
const CLUE_BYTES = [/[^\s;,|"+=:-]/, /[={}]/, /[^\sA-Za-z_.#:"-]/, /\d/, /"/, /[\t;,|]/, /[\r\n]/];
const CLUES = new Uint8Array(256).map((_, byte) =>
  byte < 0x80 ? CLUE_BYTES.reduce((bits, chars, bit) => bits | (+chars.test(String.fromCharCode(byte)) << bit), 0) : 0,
);
/** A name that needs no tidying. */
const PLAIN_NAME = /^(?:\w[^\s"]*(?: [^\s"]+)*)?$/;

export interface Header {
  /** -1 for a table of one column. */
  readonly separator: number;
  readonly names: readonly string[];
  /** Its row, without the line end. */
  readonly span: Span;
  /** The next row, if it is all names too: a title may be as wide as its table, and a header may take two rows. */
  readonly second?: Header;
  /** It could be prose or a comment, as `Orders, March` could. */
  readonly isDoubtful: boolean;
  /** Some of its names are numbers, so it could be a row. */
  readonly hasNumbers?: boolean;
  /** It is doubtful, but no line has yet spoken against it. */
  readonly takesShortRows?: boolean;
}

/** Spreadsheets leave out the empty cells at the end of a row, or add some. */
export function takesRowOf({ names, isDoubtful, takesShortRows = false }: Header, width: number): boolean {
  return width === names.length || (width > 1 && (!isDoubtful || (takesShortRows && width < names.length)));
}

/** What holds after a line that changed it. */
export interface Change {
  readonly from: number;
  readonly header: Header | undefined;
}

export class Headers {
  private readonly aligned = new AlignedHeaders();
  /** The lines that `aligned` has yet to see, since few matches ask for it. */
  private readonly unaligned: Span[] = [];
  private readonly changes: Change[] = [];
  /** For a line that may be the header, although the rules for `changes` say otherwise. It supports matches, and no more. */
  private readonly spares: Change[] = [];
  private hasShortRow = false;
  private next: number;
  private lineCount = 0;
  /** A row has fitted the last header. */
  private isConfirmed = false;
  /** The line at `next` does not end before this. */
  private unendedTo = 0;
  /** Of its bytes so far. */
  private clues = 0;

  constructor(readonly head: Haystack) {
    this.next = head.begin;
  }

  before(at: number): Header | undefined {
    if (this.lineCount < MAX_LINES) this.readTo(Math.min(at, HEADER_BYTES));
    for (let i = this.changes.length - 1; i >= 0; i--) if (this.changes[i]!.from <= at) return this.changes[i]!.header;
    return undefined;
  }

  /** It has seen at least the lines before `at`. */
  alignedBefore(at: number): AlignedHeaders {
    const { aligned, unaligned } = this;
    this.before(at);
    for (let line; !aligned.isComplete && (line = unaligned.shift());)
      aligned.take(this.textOf(line.start, line.end), line.end + 1);
    return aligned;
  }

  changesBefore(at: number): Change[] {
    this.before(at);
    return this.changes.filter(({ from }) => from <= at);
  }

  sparesBefore(at: number): Change[] {
    this.before(at);
    return this.spares.filter(({ from }) => from <= at);
  }

  private readTo(limit: number): void {
    const { head } = this;
    while (this.lineCount < MAX_LINES && this.next < Math.min(limit, head.readableEnd)) {
      const at = this.gatherClues(Math.max(this.next, this.unendedTo), Math.min(limit, head.readableEnd));
      if (at < Math.min(limit, head.readableEnd) && !(this.clues & HAS_QUOTE)) {
        this.take(this.next, at, (this.clues & HAS_SEPARATOR) !== 0);
        this.moveTo(at + 1);
        continue;
      }
      const row = at < limit ? rowAt(head, this.next, limit, ANY_SEPARATOR) : undefined;
      if (!row) {
        // A quote that stays open would be read again for each match.
        if (at < limit && limit - this.next > MAX_QUOTED_BYTES) this.lineCount = MAX_LINES;
        this.unendedTo = at;
        return;
      }
      for (let end = at; end < row.end;) end = this.gatherClues(end + 1, row.end);
      if (row.end > at && row.end - this.next >= MAX_QUOTED_BYTES) this.lineCount = MAX_LINES;
      else this.take(this.next, row.end, row.starts.length > 1);
      this.moveTo(row.end + 1);
    }
  }

  private moveTo(lineStart: number): void {
    this.next = lineStart;
    this.clues = 0;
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

  private textOf(start: number, end: number): string {
    const text = this.head.slice(start, end).toString();
    return text.startsWith('\ufeff') ? text.slice(1) : text;
  }

  private take(start: number, end: number, hasSeparator: boolean): void {
    if (start === end || (!(this.clues & NO_RULE) && EMPTY_OR_RULE.test(this.textOf(start, end)))) return;
    this.lineCount++;
    this.unaligned.push({ start, end });
    const last = this.changes.at(-1)?.header;
    const change = (header: Header | undefined): void => {
      this.changes.push({ from: end + 1, header });
      this.isConfirmed = false;
    };
    const found = this.headerAt(start, end, hasSeparator);
    this.takeSpare(start, end, hasSeparator, found, last);
    if (!last) {
      if (found) change(found);
      return;
    }
    const width = hasSeparator ? (rowAt(this.head, start, end + 1, last.separator)?.starts.length ?? 0) : 1;
    const fits = width === last.names.length && (last.separator >= 0 || !hasSeparator);
    const isWider = found !== undefined && found.names.findLastIndex(Boolean) > last.names.findLastIndex(Boolean);
    const isBetter = found && !this.isConfirmed && (found.separator >= 0 || last.separator < 0);
    if (found && (isWider || (isBetter && replaces(found, last, fits)))) change(found);
    else if (fits) {
      if (!this.isConfirmed && found?.separator === last.separator) change({ ...last, second: found });
      this.isConfirmed = true;
    } else if (last.isDoubtful && !this.isConfirmed) change(undefined);
  }

  /** A header with numbers among its names, or one with spaces after its commas whose first rows are short. */
  private takeSpare(start: number, end: number, hasSeparator: boolean, found?: Header, usual?: Header): void {
    const { spares } = this;
    let last = spares.at(-1)?.header;
    if (last?.takesShortRows) {
      const width = rowAt(this.head, start, end + 1, last.separator)?.starts.length ?? 0;
      const isShort = width > 1 && width < last.names.length;
      this.hasShortRow ||= isShort;
      if (!isShort) {
        const isNeeded = width === last.names.length && (this.hasShortRow || last.hasNumbers);
        last = isNeeded ? { ...last, takesShortRows: false } : undefined;
        spares.push({ from: end + 1, header: last });
      }
    }
    const mayHaveNumbers = !found && hasSeparator && (this.clues & HAS_DIGIT) !== 0;
    const spare = mayHaveNumbers ? this.headerAt(start, end, true, true) : found?.isDoubtful ? found : undefined;
    const least = Math.max(MIN_SPARE_NAMES, ...[last, usual].map((other) => (other?.names.length ?? 0) + 1));
    if (!spare || spare.names.length < least || spare.names.every((name) => NUMBER.test(name))) return;
    if (spare.isDoubtful && !spare.names.every((name) => name && SHORT_NAME.test(name))) return;
    this.hasShortRow = false;
    spares.push({ from: end + 1, header: { ...spare, hasNumbers: mayHaveNumbers, takesShortRows: spare.isDoubtful } });
  }

  private headerAt(start: number, end: number, hasSeparator: boolean, takesNumbers = false): Header | undefined {
    if (this.clues & (hasSeparator ? NO_NAMES : NO_LONE_NAME)) return undefined;
    const line = this.textOf(start, end);
    if (!hasSeparator) return loneName(start, end, line);
    if (NO_HEADER.test(line)) return undefined;
    let best: Header | undefined;
    for (const separator of SEPARATORS) {
      const names = line.includes(String.fromCharCode(separator))
        ? namesIn(this.cellsOf(line, start, end, separator), takesNumbers)
        : [];
      if (names.length <= (best?.names.length ?? 0) || names.filter(Boolean).length < 2) continue;
      best = {
        separator,
        names,
        span: { start, end },
        isDoubtful: /^[# ]/.test(line) || line.includes(`${String.fromCharCode(separator)} `),
      };
    }
    return best;
  }

  private cellsOf(line: string, start: number, end: number, separator: number): string[] {
    if (!(this.clues & HAS_QUOTE)) return line.split(String.fromCharCode(separator));
    const { starts = [] } = rowAt(this.head, start, end + 1, separator) ?? {};
    return starts.map((from, i) => this.head.slice(from, (starts[i + 1] ?? end + 1) - 1).toString());
  }
}

/** None, unless each cell is a name or empty. */
function namesIn(cells: readonly string[], takesNumbers: boolean): string[] {
  const names: string[] = [];
  for (const cell of cells) {
    const name = nameIn(cell);
    if (name && !NAME.test(name) && !(takesNumbers && NUMBER.test(name))) return [];
    names.push(name);
  }
  return names;
}

function nameIn(cell: string): string {
  const name = cell.trim();
  if (PLAIN_NAME.test(name)) return name;
  return name
    .replace(/^# ?(?=\p{L})|^"|"$/gu, '')
    .replace(/^(?:\*+|['[])(\p{L}.*?)(?:\**|['\]])$/u, '$1')
    .replace(/\s+/g, ' ')
    .replaceAll('""', "'");
}

function loneName(start: number, end: number, line: string): Header | undefined {
  const name = line.trim().replace(/^"|"$/g, '');
  return LONE_NAME.test(name) ? { separator: -1, names: [name], span: { start, end }, isDoubtful: true } : undefined;
}

/** Whether the line above was a title, and this one is not the table's first row. */
function replaces(found: Header, last: Header, fits: boolean): boolean {
  if (found.separator < 0 || (last.isDoubtful && !found.isDoubtful)) return true;
  return !fits && (found.separator !== last.separator || last.isDoubtful);
}
