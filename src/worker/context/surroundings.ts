/** What stands around the matches in one text: the field of each, and the words near it. */
import type { Span } from '../../protocol/hit.js';
import type { Haystack } from '../../regex/haystack.js';
import { FoldedText } from '../../rules/phrases.js';
import { Columns } from './columns.js';
import { Keys } from './keys.js';
import { byteClass, COLON, isAssignment, isBlank, isInName, isLineEnd, isQuote, SPACE, type Field } from './syntax.js';

/** Words are sought on the match's line, and no further from it than this. */
const NEAR_BYTES = 256;

const isInWord = byteClass(/[A-Za-z0-9]/, true);
const isDigit = byteClass(/\d/);
const endsClause = byteClass(/[,;|\t]/);
const opensBlock = byteClass(/[:{[>]/);
const startsValue = byteClass(/[:=#\d]/);

const bytes = new Uint8Array(NEAR_BYTES);
const folded = new FoldedText();

/** Where a text can be read. */
export interface TextStart {
  readonly first: number;
  /** Opens the start of the input, if the text does not reach back to it. */
  readonly head?: (() => Haystack) | undefined;
}

/** A text that a method returns is valid until the next call. */
export class Surroundings {
  private readonly keys: Keys;
  private readonly columns: Columns;
  private readonly first: number;
  private knownStart = -1;
  private knownEnd = -1;
  private known: Field | undefined;

  constructor(
    readonly text: Haystack,
    { first, head }: TextStart = { first: 0 },
  ) {
    this.first = first;
    this.keys = new Keys(text, first);
    this.columns = new Columns(text, first, head);
  }

  fieldOf(span: Span): Field | undefined {
    if (span.start === this.knownStart && span.end === this.knownEnd) return this.known;
    const column = this.columns.columnOf(span);
    const key = this.keys.keyOf(span.start);
    // A key within a cell is nearer than the header, but prose there may only look like one.
    const isKey =
      key && (!column || column.isLoose || column.isGuess || (key.name.start >= column.cell.start && !key.isLoose));
    this.knownStart = span.start;
    this.knownEnd = span.end;
    return (this.known = isKey ? key : column);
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

  secondNameOf({ secondName }: Field): FoldedText | undefined {
    return secondName ? folded.fold(Buffer.from(secondName)) : undefined;
  }

  namesAbove(span: Span): FoldedText | undefined {
    const names = this.columns.namesAbove(span);
    return names ? folded.fold(Buffer.from(names)) : undefined;
  }

  /** A key's text. The first part is any key that it is the value of. */
  spelling(name: Span): [outer: string, name: string] {
    const start = this.keys.outerStart(name);
    const outer = start < name.start ? this.text.slice(start, name.start).toString() : '';
    return [outer, this.text.slice(name.start, name.end).toString()];
  }

  /** With `isWide`, a key such as the `ID` of `Card ID:` takes the word before it along. */
  nameOf({ name }: Field, isWide = false): FoldedText {
    if (typeof name === 'string') return folded.fold(Buffer.from(name));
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
    let room = NEAR_BYTES;
    let words = 0;
    let hasClimbed = false;
    let hasLeftCell = false;
    for (let at = start, next = SPACE, byte; room > 0 && (byte = this.before(at)) >= 0; next = byte) {
      if (isInWord(byte) && !isInWord(next) && words++ === count) break;
      if (isStrict ? endsClause(byte) : (hasClimbed || hasLeftCell) && isDigit(byte)) break;
      hasLeftCell ||= isColumn && endsClause(byte);
      at--;
      if (isLineEnd(byte)) {
        if (!mayClimb || hasClimbed) break;
        while (start - at < NEAR_BYTES && (isBlank(this.before(at)) || isLineEnd(this.before(at)))) at--;
        if (words > 0 && !opensBlock(this.before(at))) break;
        hasClimbed = true;
      } else if (at < ownKey && isAssignment(byte)) {
        at = this.beforeOtherKey(at, byte);
      }
      bytes[--room] = byte;
    }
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
