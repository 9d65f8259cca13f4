/** XML. What is no well-formed markup counts as text, so that nothing but real names and punctuation stays of a span. */
import {
  ByteFinder,
  byteSet,
  ESCAPE,
  firstOf,
  LINE_FEED,
  NAME,
  PLAIN,
  QUOTE,
  STRUCTURE,
  type Syntax,
} from './syntax.js';

const [IN_TEXT, AT_ELEMENT, IN_TAG, IN_VALUE, IN_SECTION] = [0, 1, 2, 3, 4];
const [AMPERSAND, APOSTROPHE, SLASH, LESS, EQUALS, GREATER] = [0x26, 0x27, 0x2f, 0x3c, 0x3d, 0x3e];
const [HYPHEN, QUESTION_MARK, CLOSE_BRACKET] = [0x2d, 0x3f, 0x5d];
const [MAX_NAME_BYTES, MAX_REFERENCE_BYTES, MAX_BLANKS] = [256, 40, 64];
const STARTS_NAME = byteSet(/[A-Za-z_:\x80-\xff]/);
const ENDS_NAME = byteSet(/[^\w:.\x80-\xff-]/);
const MAY_FOLLOW_ELEMENT = byteSet(/[ \t\r\n/>]/);
const IS_TAG_PUNCTUATION = byteSet(/[ \t\r\n/=]/);
const IS_NO_BLANK = byteSet(/[^ \t]/);
const ENDS_TEXT = byteSet(/[<&]/);
const ENDS_VALUE = byteSet(/["'&<]/);
const ENDS_SECTION = byteSet(/[-\]?>[]/);
const REFERENCE = /^&#?[\w.-]+;/;
/** Each opening, and what closes it. A declaration also ends where its inner ones begin. */
const SECTIONS = [
  ['<!--', '-->'],
  ['<![CDATA[', ']]>'],
  ['<?', '?>'],
  ['<!', '>', '['],
].map((marks) => marks.map((mark) => Buffer.from(mark)));

export class Xml implements Syntax {
  kind = PLAIN;
  readonly needsWholeCharacters = true;
  private mode = IN_TEXT;
  private quote = QUOTE;
  private closings: readonly Buffer[] = [];
  private readonly sectionMarks = [...Buffer.from('!?')].map((byte) => new ByteFinder(byte));

  /** A chat can begin with `<name>` too. Until more shows that it is XML, markup within a span is replaced with it. */
  constructor(private isSure: boolean) {}

  static opens(bytes: Buffer, at: number): boolean {
    return bytes[at] === LESS && (elementAt(bytes, at + 1) || SECTIONS.some(([mark]) => startsWith(bytes, at, mark!)));
  }

  pass(bytes: Buffer, from: number, to: number): number {
    for (let at = from, skimmedTo = from; at < to;) {
      // Outside sections, a `<` begins anew whatever came before. So only the last one before a section matters.
      if (this.isSure && this.mode !== IN_SECTION && at >= skimmedTo) {
        skimmedTo = Math.min(to, ...this.sectionMarks.map((finder) => finder.from(bytes, at)));
        let last = skimmedTo - 1;
        while (last > at && bytes[last] !== LESS) last--;
        if (last > at) [at, this.mode] = [last, IN_TEXT];
        skimmedTo++;
      }
      const { mode, closings } = this;
      const end = this.take(bytes, at, to);
      if (end > to) {
        [this.mode, this.closings] = [mode, closings];
        return at;
      }
      at = end;
    }
    return to;
  }

  next(bytes: Buffer, at: number, end: number): number {
    const taken = this.take(bytes, at, end);
    if (!this.isSure && this.kind !== ESCAPE) this.kind = PLAIN;
    return taken;
  }

  /** `]]>` may not stand in text either, nor `--` in a comment. */
  joins(last: number, bytes: Buffer, at: number, isRemoved: boolean): boolean {
    const next = bytes[at];
    if (last === CLOSE_BRACKET && this.mode !== IN_VALUE)
      return next === CLOSE_BRACKET ? bytes[at + 1] === GREATER : isRemoved && next === GREATER;
    if (this.mode !== IN_SECTION || last !== this.closings[0]![0]) return false;
    return last === HYPHEN ? next === HYPHEN : last === QUESTION_MARK && next === GREATER;
  }

  private take(bytes: Buffer, at: number, end: number): number {
    const { mode } = this;
    const byte = bytes[at]!;
    this.kind = STRUCTURE;
    if (mode === AT_ELEMENT) return this.takeName(bytes, at);
    if (mode === IN_TAG) return this.takeInTag(bytes, at);
    if (mode === IN_SECTION) {
      const closing = this.closings.find((mark) => startsWith(bytes, at, mark));
      return closing ? this.turnTo(IN_TEXT, at + closing.length) : this.takePlain(ENDS_SECTION, bytes, at, end);
    }
    if (byte === AMPERSAND) {
      const reference = REFERENCE.exec(bytes.toString('latin1', at, at + MAX_REFERENCE_BYTES));
      this.kind = ESCAPE;
      if (reference) return at + reference[0].length;
    }
    if (mode === IN_VALUE && byte === LESS) return this.turnTo(IN_TEXT, at);
    if (mode === IN_VALUE)
      return byte === this.quote ? this.turnTo(IN_TAG, at + 1) : this.takePlain(ENDS_VALUE, bytes, at, end);
    return (byte === LESS && this.takeOpening(bytes, at)) || this.takePlain(ENDS_TEXT, bytes, at, end);
  }

  /** 0 if no markup begins here. */
  private takeOpening(bytes: Buffer, at: number): number {
    const isClosing = bytes[at + 1] === SLASH;
    const nameStart = at + 1 + Number(isClosing);
    if (elementAt(bytes, nameStart)) {
      this.isSure ||= isClosing;
      return this.turnTo(AT_ELEMENT, nameStart);
    }
    const section = SECTIONS.find(([mark]) => startsWith(bytes, at, mark!));
    if (!section) return 0;
    this.isSure = true;
    this.closings = section.slice(1);
    return this.turnTo(IN_SECTION, at + section[0]!.length);
  }

  private takeInTag(bytes: Buffer, at: number): number {
    const byte = bytes[at]!;
    if (IS_TAG_PUNCTUATION[byte] === 1) return at + 1;
    if (byte === GREATER) {
      this.isSure ||= bytes[at + 1] === LESS || bytes[at + 1] === LINE_FEED;
      return this.turnTo(IN_TEXT, at + 1);
    }
    if (byte === QUOTE || byte === APOSTROPHE) {
      [this.quote, this.isSure] = [byte, true];
      return this.turnTo(IN_VALUE, at + 1);
    }
    const end = nameEnd(bytes, at);
    const after = bytes[firstOf(IS_NO_BLANK, bytes, end, Math.min(bytes.length, end + MAX_BLANKS))];
    if (end > at && after === EQUALS) return this.takeName(bytes, at);
    this.kind = PLAIN;
    return this.turnTo(IN_TEXT, at);
  }

  private takeName(bytes: Buffer, at: number): number {
    this.kind = NAME;
    return this.turnTo(IN_TAG, nameEnd(bytes, at));
  }

  private takePlain(ends: Uint8Array, bytes: Buffer, at: number, end: number): number {
    this.kind = PLAIN;
    return firstOf(ends, bytes, at + 1, end);
  }

  private turnTo(mode: number, at: number): number {
    this.mode = mode;
    return at;
  }
}

function startsWith(bytes: Buffer, at: number, mark: Buffer): boolean {
  let length = 0;
  while (length < mark.length && bytes[at + length] === mark[length]) length++;
  return length === mark.length;
}

function nameEnd(bytes: Buffer, at: number): number {
  if (STARTS_NAME[bytes[at] ?? 0] === 0) return at;
  return firstOf(ENDS_NAME, bytes, at, Math.min(bytes.length, at + MAX_NAME_BYTES));
}

function elementAt(bytes: Buffer, at: number): boolean {
  const end = nameEnd(bytes, at);
  return end > at && MAY_FOLLOW_ELEMENT[bytes[end] ?? 0] === 1;
}
