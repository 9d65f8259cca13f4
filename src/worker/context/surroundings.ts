/** What stands around the matches in one text: the field of each, and the words near it. */
import type { Span } from '../../protocol/hit.js';
import type { Haystack } from '../../regex/haystack.js';
import { FoldedText } from '../../rules/phrases.js';
import { CONTEXT_REACH } from '../../rules/tables/layout.js';
import { startOfRun } from '../byte-runs.js';
import type { InnerTables, TableRange } from '../tables/inner-tables.js';
import { Columns } from './columns.js';
import { Keys } from './keys.js';
import {
  byteClass,
  byteSet,
  COLON,
  COMMA,
  isAssignment,
  isBlank,
  isInName,
  isLineEnd,
  isQuote,
  SPACE,
  SPACES,
  type Field,
} from './syntax.js';

/** Words are sought on the match's line, and no further from it than this. */
const NEAR_BYTES = 256;
/** From the end of a key to the next cell: a quote, a sign and some blanks. */
const MAX_KEY_GAP = 6;

const isInWord = byteClass(/[A-Za-z0-9]/, true);
const endsClause = byteClass(/[,;|\t]/);
const opensBlock = byteClass(/[:{[>]/);
const startsValue = byteClass(/[:=#\d]/);

/** One look-up tells what a byte before a match can mean. */
const [IN_WORD, DIGIT, ENDS_CLAUSE, ENDS_LINE, ASSIGNS] = [1, 2, 4, 8, 16];
const TESTS = [isInWord, byteClass(/\d/), endsClause, isLineEnd, isAssignment];
const MEANINGS = new Uint8Array(256).map((_, byte) =>
  TESTS.reduce((bits, test, bit) => bits | (Number(test(byte)) << bit), 0),
);
const IN_CELL = byteSet(/[^,;|\t\r\n]/, true);

const bytes = new Uint8Array(NEAR_BYTES);
const folded = new FoldedText();

/** Where a text can be read. */
export interface TextStart {
  readonly first: number;
  /** Opens the start of the input, if the text does not reach back to it. */
  readonly head?: (() => Haystack) | undefined;
  /** Its tabs and marks are those of `cell-marks.ts`. */
  readonly isDocument?: boolean;
  /** It may begin with rows of HTML. Sniffing tells, but does not look past a byte order mark. */
  readonly mayBeRows?: boolean;
  /** The piece, if the text is an input's. */
  readonly range?: TableRange;
}

/** A text that a method returns is valid until the next call. */
export class Surroundings {
  readonly columns: Columns;
  private readonly keys: Keys;
  private readonly first: number;
  private knownStart = -1;
  private knownEnd = -1;
  private known: Field | undefined;

  constructor(
    readonly text: Haystack,
    { first, head, isDocument = false }: TextStart = { first: 0 },
    readonly inner?: InnerTables,
  ) {
    this.first = first;
    this.keys = new Keys(text, first);
    this.columns = new Columns(text, first, isDocument, head);
  }

  /** Nothing before this can be read. */
  get firstOffset(): number {
    return Math.max(this.first, this.text.begin);
  }

  fieldOf(span: Span): Field | undefined {
    if (span.start === this.knownStart && span.end === this.knownEnd) return this.known;
    this.known = this.findField(span);
    this.knownStart = span.start;
    this.knownEnd = span.end;
    return this.known;
  }

  startsLine(at: number): boolean {
    return isLineEnd(this.before(at));
  }

  /** Whether two words come right before a match, so that its value is a sentence and no mere id. */
  isInSentence(start: number): boolean {
    let gaps = 0;
    for (let at = start, byte; gaps < 2 && start - at < NEAR_BYTES; at--) {
      if ((byte = this.before(at)) === SPACE) gaps += Number(isInWord(this.before(at - 1)));
      else if (!isInWord(byte)) break;
    }
    return gaps === 2;
  }

  namesAbove(span: Span): string {
    return this.columns.namesAbove(span);
  }

  /** A key's text. The first part is any key that it is the value of. */
  spelling(name: Span): [outer: string, name: string] {
    const start = this.keys.outerStart(name);
    const outer = start < name.start ? this.text.slice(start, name.start).toString() : '';
    return [outer, this.text.slice(name.start, name.end).toString()];
  }

  /** With `isWide`, a key such as the `ID` of `Card ID:` takes the word before it along. */
  nameOf({ name }: Field, isWide = false): FoldedText | string {
    if (typeof name === 'string') return name;
    let { start } = name;
    if (isWide && this.before(start) === SPACE && this.text.byteAt(name.end) === COLON)
      for (start--; name.start - start < NEAR_BYTES && isInWord(this.before(start));) start--;
    return this.foldRange(start, Math.min(name.end, start + NEAR_BYTES));
  }

  /**
   * So many words before a match, without the keys of other fields. Words that may rule a match out are `isStrict`:
   * they end at a separator. Others go on to earlier cells, or to a heading on the line above, until they meet a number.
   */
  wordsBefore(start: number, count: number, field: Field | undefined, isStrict: boolean): FoldedText {
    const ownKey = typeof field?.name === 'object' ? field.name.start : -1;
    const isColumn = typeof field?.name === 'string';
    const mayClimb = !isStrict && !isColumn;
    const { text } = this;
    const first = Math.max(this.firstOffset, start - CONTEXT_REACH);
    let room = NEAR_BYTES;
    let words = 0;
    let hasClimbed = false;
    let hasPassedKey = false;
    let stops = isStrict ? ENDS_CLAUSE : 0;
    let next = 0;
    let at = start;
    reading: while (room > 0 && at > first) {
      const { bytes: source, origin } = text.cover(at - 1);
      const stop = (Math.max(first, text.from, at - room) - origin) | 0;
      let i = (at - origin) | 0;
      for (; i > stop; i--) {
        const meaning = MEANINGS[source[i - 1]!]!;
        words += meaning & ~next & IN_WORD;
        if (words > count || meaning & stops) break reading;
        if (meaning & ENDS_CLAUSE && isColumn) stops |= DIGIT;
        next = meaning;
        if (meaning & (ENDS_LINE | ASSIGNS)) break;
        bytes[--room] = source[i - 1]!;
      }
      at = i + origin;
      if (i === stop) continue;
      let byte = source[i - 1]!;
      at--;
      if (next & ENDS_LINE) {
        if (!mayClimb || hasClimbed) break;
        at = startOfRun(text, at, Math.max(first, start - NEAR_BYTES), SPACES);
        if ((words > 0 || hasPassedKey) && !opensBlock(this.before(at))) break;
        hasClimbed = true;
        stops |= DIGIT;
      } else if (at < ownKey) {
        const sign = at;
        at = this.beforeOtherKey(sign, byte);
        hasPassedKey ||= at < sign;
        // No phrase goes on across a key.
        if (at < sign) byte = COMMA;
      }
      bytes[--room] = byte;
    }
    // The end of a word is no word.
    if ((room === 0 || at <= first) && isInWord(this.before(at))) while (isInWord(bytes[room] ?? -1)) room++;
    return folded.fold(bytes, room, NEAR_BYTES);
  }

  /** So many words after a match, in its clause. Nothing where they are the label of another value. */
  wordsAfter(end: number, count: number): FoldedText {
    let at = end;
    for (let words = 0, last = SPACE, byte; count > 0 && at - end < NEAR_BYTES; at++, last = byte) {
      byte = this.text.peek(at);
      if (byte < 0 || isLineEnd(byte) || endsClause(byte) || (byte === SPACE && last === 0x2e)) break;
      if (startsValue(byte)) return this.foldRange(end, end);
      if (isInWord(byte) && !isInWord(last) && words++ === count) break;
    }
    return this.foldRange(end, at);
  }

  /** The byte before `at`, or -1. */
  before(at: number): number {
    return at > this.first && at > this.text.begin ? this.text.byteAt(at - 1) : -1;
  }

  /** Most matches need only one of their key and their column. */
  private findField(span: Span): Field | undefined {
    const { columns, keys } = this;
    const { start } = span;
    if (!columns.isOpen) {
      const key = keys.keyOf(start);
      if (key?.isLoose === false && startOfRun(this.text, start, key.name.start, IN_CELL) === key.name.start)
        return key;
    }
    const column = columns.columnOf(span);
    if (!column) return keys.keyOf(start);
    if (column.isLoose && column.isSure) {
      // A line with tabs may be a form, as `Card:` and its number are. A key in any other cell says nothing.
      const key = keys.keyOf(start);
      if (!key || key.name.end < column.cell.start - MAX_KEY_GAP) return column;
      return key.name.start < column.cell.start || key.isLoose ? { ...key, secondName: column.name } : key;
    }
    if (column.isLoose || column.isGuess) return keys.keyOf(start) ?? column;
    // A key within a cell is nearer than the header, but prose there may only look like one.
    const key = start > column.cell.start + 1 ? keys.keyOf(start) : undefined;
    return key && key.name.start >= column.cell.start && !key.isLoose ? key : column;
  }

  /** Passes over a `name=` or a `"name":`, unless its value is an object or a list, which the match may be in. */
  private beforeOtherKey(sign: number, byte: number): number {
    const quote = this.before(sign);
    const value = this.text.byteAt(isBlank(this.text.byteAt(sign + 1)) ? sign + 2 : sign + 1);
    if ((byte === COLON && !isQuote(quote)) || opensBlock(value) || isLineEnd(value)) return sign;
    let at = isQuote(quote) ? sign - 1 : sign;
    const isInKey = (other: number): boolean => isInName(other) || (other === SPACE && isQuote(quote));
    while (sign - at < NEAR_BYTES && isInKey(this.before(at))) at--;
    return at;
  }

  private foldRange(start: number, end: number): FoldedText {
    for (let at = start; at < end; at++) bytes[at - start] = this.text.byteAt(at);
    return folded.fold(bytes, 0, end - start);
  }
}
