/**
 * CSV with any usual separator. Unless it is known to be one, a text is a table from a line of names on, or from two
 * rows with the same three or more cells. One whose first lines show no table is prose, which `Json` reads.
 */
import { KiB } from '../../base/limits.js';
import { Json } from './json.js';
import {
  ByteFinder,
  byteSet,
  ESCAPE,
  firstOf,
  LINE_FEED,
  OPEN_BRACE,
  PLAIN,
  QUOTE,
  RETURN,
  SPACE,
  STRUCTURE,
  type Syntax,
} from './syntax.js';

const SEPARATORS = [...Buffer.from('\t;,|')];
const [MAX_HEAD_ROWS, MAX_HEAD_BYTES] = [24, 64 * KiB];
/** Closer quotes than this are found sooner by a loop than by a call. */
const NEAR_BYTES = 48;
const IS_QUOTE = byteSet(/"/);
const IS_SPECIAL = byteSet(/["\t;,|\r\n]/);
const IS_CELL_EDGE = byteSet(/[\t;,|\r\n]/);
const IS_DIGIT = byteSet(/\d/);
const IS_NO_NAME = byteSet(/[=:@{]/);

export class Table implements Syntax {
  private ownKind = PLAIN;
  /** Set once it is no table. */
  private prose: Json | undefined;
  private isQuoted = false;
  /** The last byte outside quotes that is no space. */
  private last = LINE_FEED;
  private separator = -1;
  /** How many separators the last row had, and whether that makes it a table so far. */
  private width = 0;
  private isLikely = false;
  private isConfirmed = false;
  private headRows = 0;
  private headBytes = 0;
  private row = newRow();
  private readonly quotes = new ByteFinder(QUOTE);

  constructor(private readonly isStated: boolean) {}

  get kind(): number {
    return this.prose ? this.prose.kind : this.ownKind;
  }

  get needsWholeCharacters(): boolean {
    return this.prose ? this.prose.needsWholeCharacters : this.isTable;
  }

  private get isTable(): boolean {
    return this.isStated || this.isLikely;
  }

  pass(bytes: Buffer, from: number, to: number): number {
    for (let at = from; at < to;) {
      if (this.prose) return this.prose.pass(bytes, at, to);
      if (this.isConfirmed && (at = this.skim(bytes, at, to)) === to) break;
      const end = this.next(bytes, at, to);
      if (end > to) return at;
      at = end;
    }
    return to;
  }

  next(bytes: Buffer, at: number, end: number): number {
    if (this.prose) return this.prose.next(bytes, at, end);
    const byte = bytes[at]!;
    this.ownKind = PLAIN;
    if (byte === QUOTE) return this.isQuoted ? this.takeQuoteInCell(bytes, at) : this.takeQuote(at);
    if (this.isQuoted) return this.takeCharacters(bytes, at, this.quoteFrom(bytes, at, end));
    if (IS_CELL_EDGE[byte] === 0) return this.takeCharacters(bytes, at, firstOf(IS_SPECIAL, bytes, at, end));
    const isLineEnd = byte === LINE_FEED || byte === RETURN;
    // A line with no separator is no row, unless the format is stated.
    const endsRow = isLineEnd && (this.isConfirmed || this.isStated || this.row.counts.some(Boolean));
    if (this.isTable && (endsRow || this.isSeparator(byte))) this.ownKind = STRUCTURE;
    this.last = byte;
    if (!this.isConfirmed) this.learn(byte, bytes[at + 1]);
    return at + 1;
  }

  /** Only quotes matter once the separator is known. This stops at one that does not plainly open or close a cell. */
  private skim(bytes: Buffer, from: number, to: number): number {
    const { separator } = this;
    let [at, afterQuote, isQuoted] = [from, from, this.isQuoted];
    for (; (at = this.quoteFrom(bytes, at, to)) < to; afterQuote = ++at) {
      const beside = isQuoted ? bytes[at + 1] : at > from ? bytes[at - 1] : -2;
      if (beside !== separator && beside !== LINE_FEED && beside !== RETURN) break;
      isQuoted = !isQuoted;
    }
    if (afterQuote > from) this.last = QUOTE;
    this.isQuoted = isQuoted;
    return this.takeCharacters(bytes, afterQuote, at);
  }

  private isSeparator(byte: number): boolean {
    return this.separator < 0 ? SEPARATORS.includes(byte) : byte === this.separator;
  }

  private quoteFrom(bytes: Buffer, at: number, end: number): number {
    const near = Math.min(end, at + NEAR_BYTES);
    const found = firstOf(IS_QUOTE, bytes, at, near);
    return found < near || near === end ? found : Math.min(end, this.quotes.from(bytes, near));
  }

  private takeCharacters(bytes: Buffer, from: number, to: number): number {
    if (!this.isConfirmed) {
      const { row } = this;
      const end = Math.min(to, from + MAX_HEAD_BYTES - this.headBytes);
      if (firstOf(IS_NO_NAME, bytes, from, end) < end || (row.isCellEmpty && IS_DIGIT[bytes[from]!] === 1))
        row.isNames = false;
      this.headBytes += to - from;
      row.isBlank = row.isCellEmpty = false;
    }
    let at = to;
    while (at > from && bytes[at - 1] === SPACE) at--;
    if (at > from && !this.isQuoted) this.last = bytes[at - 1]!;
    return to;
  }

  private takeQuote(at: number): number {
    const { last } = this;
    if (last === OPEN_BRACE && !this.isStated) {
      this.giveUp().enterObject();
      return at;
    }
    this.isQuoted = last === LINE_FEED || last === RETURN || this.isSeparator(last);
    // Before the separator is sure, the line above may have been a title.
    this.isQuoted ||= !this.isConfirmed && IS_CELL_EDGE[last] === 1;
    if (this.isQuoted && this.isTable) this.ownKind = STRUCTURE;
    this.row.hasStrayQuote ||= !this.isQuoted;
    this.last = QUOTE;
    return at + 1;
  }

  private takeQuoteInCell(bytes: Buffer, at: number): number {
    const after = bytes[at + 1] ?? LINE_FEED;
    if (after === QUOTE) {
      this.ownKind = ESCAPE;
      return at + 2;
    }
    if (IS_CELL_EDGE[after] === 0 && !this.isStated) {
      this.giveUp();
      return at;
    }
    this.isQuoted = false;
    if (this.isTable) this.ownKind = STRUCTURE;
    return at + 1;
  }

  /** For a separator or a line end, while the table is in doubt. */
  private learn(byte: number, after: number | undefined): void {
    const place = SEPARATORS.indexOf(byte);
    this.headBytes++;
    // In prose, a space follows.
    if (place >= 0 && (after !== SPACE || byte === this.separator || this.isStated)) this.row.counts[place]!++;
    if (place >= 0) this.row.isCellEmpty = true;
    else if (!this.row.isBlank) this.endRow();
    else this.row = newRow();
    if (this.isConfirmed || (this.headRows < MAX_HEAD_ROWS && this.headBytes < MAX_HEAD_BYTES)) return;
    if (this.isStated) this.isConfirmed = true;
    else this.giveUp();
  }

  private endRow(): void {
    const { counts, isNames, hasStrayQuote } = this.row;
    const fits = this.width > 0 && counts[SEPARATORS.indexOf(this.separator)] === this.width;
    this.row = newRow();
    this.headRows++;
    if (fits && (this.isTable || (this.width > 1 && !hasStrayQuote))) {
      this.isConfirmed = this.isLikely = true;
      return;
    }
    this.width = hasStrayQuote ? 0 : Math.max(...counts);
    if (this.width > 0) this.separator = SEPARATORS[counts.indexOf(this.width)]!;
    this.isLikely = this.width > 0 && isNames;
  }

  private giveUp(): Json {
    return (this.prose = new Json(false));
  }
}

function newRow(): { counts: number[] } & Record<'isBlank' | 'isCellEmpty' | 'isNames' | 'hasStrayQuote', boolean> {
  return { counts: SEPARATORS.map(() => 0), isBlank: true, isCellEmpty: true, isNames: true, hasStrayQuote: false };
}
