/**
 * JSON, NDJSON, and objects within the lines of a log. No string holds a line feed, so each line is read by itself, and
 * only if it has a span. A line is prose from its first byte that JSON cannot have there.
 */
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
  SCALAR,
  SPACE,
  STRUCTURE,
  TAB,
  type Syntax,
} from './syntax.js';

const [PROSE, BETWEEN_VALUES, IN_STRING] = [0, 1, 2];
const [COLON, BACKSLASH, LETTER_U] = [0x3a, 0x5c, 0x75];
const [MAX_SCALAR_BYTES, MAX_BLANKS] = [512, 64];
const ENDS_PROSE = byteSet(/[\n{]/);
const ENDS_CHARACTERS = byteSet(/["\\\n]/);
const ENDS_SCALAR = byteSet(/[^\w.+-]/);
const MAY_FOLLOW_SCALAR = byteSet(/[,\]}\n]/);
const IS_PUNCTUATION = byteSet(/[ \t\r,:[\]{}]/);
const DEPTH_CHANGE = byteSet(/[[{]/).map((opens, byte) => (opens ? 2 : byte === 0x5d || byte === 0x7d ? 0 : 1));
const IS_SHORT_ESCAPE = byteSet(/["\\/bfnrt]/);
const IS_NO_DIGIT = byteSet(/\D/);
const SCALAR_TEXT = /^(?:-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][+-]?\d+)?|true|false|null)$/;
const UNICODE_ESCAPE = /^(?:\\ud[89ab][\da-f]{2}\\ud[c-f][\da-f]{2}|\\u[\da-f]{4})/i;

export class Json implements Syntax {
  kind = PLAIN;
  private mode: number;
  /** Of an object within prose. */
  private depth = 0;
  /** A colon follows only a string, which tells JSON from `[::1]`. */
  private mayHaveColon = false;
  private readonly braces = new ByteFinder(OPEN_BRACE);

  /** In a document, each line begins as JSON. If that is not known, the first line tells. */
  constructor(private isDocument: boolean | undefined) {
    this.mode = isDocument === false ? PROSE : BETWEEN_VALUES;
  }

  get needsWholeCharacters(): boolean {
    return this.mode !== PROSE;
  }

  /** The next byte follows the opening brace of an object. */
  enterObject(): void {
    this.mode = BETWEEN_VALUES;
    this.depth = 1;
  }

  pass(bytes: Buffer, from: number, to: number): number {
    let isOnLastLine = false;
    for (let at = from; at < to;) {
      if (this.isDocument === false && this.mode === PROSE && this.braces.from(bytes, at) >= to) break;
      if (!isOnLastLine && this.isDocument !== undefined) {
        isOnLastLine = true;
        let lineStart = to;
        while (lineStart > at && bytes[lineStart - 1] !== LINE_FEED) lineStart--;
        if (lineStart > at) this.beginLine();
        at = lineStart;
        continue;
      }
      if (this.mode !== PROSE && this.isDocument !== false && (at = this.skim(bytes, at, to)) === to) break;
      const end = this.mode === PROSE ? this.passProse(bytes, at, to) : this.next(bytes, at, to);
      if (end > to) return at;
      at = end;
    }
    return to;
  }

  next(bytes: Buffer, at: number, end: number): number {
    if (this.mode === IN_STRING) return this.nextInString(bytes, at, end);
    if (this.mode === BETWEEN_VALUES) return this.nextBetweenValues(bytes, at);
    this.kind = PLAIN;
    return end;
  }

  /** Does what `next` would for the usual tokens of a document, several times as fast, and stops at any other. */
  private skim(bytes: Buffer, from: number, to: number): number {
    let [at, isInString, mayHaveColon] = [from, this.mode === IN_STRING, this.mayHaveColon];
    for (; at < to; at++) {
      if (isInString && (at = firstOf(ENDS_CHARACTERS, bytes, at, to)) === to) break;
      const byte = bytes[at]!;
      if (byte === QUOTE) {
        mayHaveColon = isInString;
        isInString = !isInString;
      } else if (IS_PUNCTUATION[byte] === 1) {
        if (byte === COLON && !mayHaveColon) break;
        mayHaveColon &&= byte <= SPACE;
      } else {
        const end = firstOf(IS_NO_DIGIT, bytes, at, Math.min(to, at + MAX_SCALAR_BYTES));
        if (end === at || end === to || MAY_FOLLOW_SCALAR[bytes[end]!] === 0) break;
        at = end - 1;
      }
    }
    this.mode = isInString ? IN_STRING : BETWEEN_VALUES;
    this.mayHaveColon = mayHaveColon;
    return at;
  }

  private beginLine(): void {
    this.mayHaveColon = true;
    this.isDocument ??= true;
    this.mode = this.isDocument ? BETWEEN_VALUES : PROSE;
  }

  /** Takes no byte. */
  private turnToProse(at: number): number {
    this.isDocument ??= false;
    this.mode = PROSE;
    this.kind = PLAIN;
    return at;
  }

  private passProse(bytes: Buffer, from: number, to: number): number {
    const at = firstOf(ENDS_PROSE, bytes, from, to);
    if (at === to) return to;
    if (bytes[at] === LINE_FEED) this.beginLine();
    else if (bytes[afterBlanks(bytes, at + 1)] === QUOTE) this.enterObject();
    return at + 1;
  }

  private nextInString(bytes: Buffer, at: number, end: number): number {
    const byte = bytes[at]!;
    if (byte === LINE_FEED) return this.turnToProse(at);
    if (byte === QUOTE) {
      this.mode = BETWEEN_VALUES;
      this.mayHaveColon = true;
      this.kind = STRUCTURE;
      return at + 1;
    }
    const length = byte === BACKSLASH ? escapeLengthAt(bytes, at) : 0;
    this.kind = length > 0 ? ESCAPE : PLAIN;
    return length > 0 ? at + length : firstOf(ENDS_CHARACTERS, bytes, at + 1, end);
  }

  private nextBetweenValues(bytes: Buffer, at: number): number {
    const byte = bytes[at]!;
    this.kind = STRUCTURE;
    if (byte === QUOTE) {
      this.mode = IN_STRING;
    } else if (byte === LINE_FEED) {
      if (this.isDocument === false) return this.turnToProse(at);
      this.beginLine();
    } else if (IS_PUNCTUATION[byte] === 1) {
      if (byte === COLON && !this.mayHaveColon) return this.turnToProse(at);
      this.mayHaveColon &&= byte <= SPACE;
      if (this.isDocument === false && (this.depth += DEPTH_CHANGE[byte]! - 1) === 0) this.mode = PROSE;
    } else {
      const end = scalarEnd(bytes, at);
      this.kind = SCALAR;
      return end > at ? end : this.turnToProse(at);
    }
    return at + 1;
  }
}

function afterBlanks(bytes: Buffer, from: number): number {
  let at = from;
  while (at - from < MAX_BLANKS && (bytes[at] === SPACE || bytes[at] === TAB || bytes[at] === RETURN)) at++;
  return at;
}

/** A surrogate pair is one escape. */
function escapeLengthAt(bytes: Buffer, at: number): number {
  if (bytes[at + 1] !== LETTER_U) return IS_SHORT_ESCAPE[bytes[at + 1] ?? 0] === 1 ? 2 : 0;
  return UNICODE_ESCAPE.exec(bytes.toString('latin1', at, at + 12))?.[0].length ?? 0;
}

/** `start`, if no scalar stands there. */
function scalarEnd(bytes: Buffer, start: number): number {
  const end = firstOf(ENDS_SCALAR, bytes, start, Math.min(bytes.length, start + MAX_SCALAR_BYTES));
  const after = afterBlanks(bytes, end);
  if (after - end < MAX_BLANKS && MAY_FOLLOW_SCALAR[bytes[after] ?? LINE_FEED] === 0) return start;
  return firstOf(IS_NO_DIGIT, bytes, start, end) === end || SCALAR_TEXT.test(bytes.toString('latin1', start, end))
    ? end
    : start;
}
