/**
 * Finds the key that a value stands under, in JSON, YAML, XML or a `name=`. It parses nothing from the start: it reads
 * back from the value, and only so far, so that the answer is the same wherever the input was cut.
 */
import type { Span } from '../../protocol/hit.js';
import type { Haystack } from '../../regex/haystack.js';
import {
  BACKSLASH,
  byteClass,
  COLON,
  COMMA,
  DASH,
  EQUALS,
  isAssignment,
  isBlank,
  isInName,
  isLineEnd,
  isQuote,
  QUOTE,
  SLASH,
  SPACE,
  type Field,
} from './syntax.js';

const KEY_REACH = 1024;
const MAX_NAME_BYTES = 96;
/** How much of an unquoted value may come before a match, as in `id=order-123`. */
const MAX_PREFIX_BYTES = 40;
const [LESS, GREATER, OPEN, CLOSE] = [0x3c, 0x3e, 0x5b, 0x5d];

const isSpace = byteClass(/[ \t\r\n]/);
const isInValue = byteClass(/[^\s"'`,;&|<>[\]]/, true);
const startsName = byteClass(/[A-Za-z_]/, true);
const mayPrecedeName = byteClass(/[\s"'`{[(<>,;&?|$#*]/);
/** What may follow a YAML key whose value is on the next lines. */
const isBlockMark = byteClass(/[|>+-]/);
/** A table, since every byte back to the start of a value is looked up. */
const MAY_OPEN = new Uint8Array(256).map((_, byte) => Number(/["'>\r\n]/.test(String.fromCharCode(byte))));

export interface Key extends Field {
  readonly name: Span;
}

export class Keys {
  /** Nothing before this is read for the value in hand. */
  private floor = 0;
  /** No value opens from `from` up to `to`, which spares the matches in one long value from each reading it. */
  private readonly plain = { from: 0, to: 0 };

  /** The text can be read from `first` on. */
  constructor(
    private readonly text: Haystack,
    private readonly first: number,
  ) {}

  keyOf(at: number): Key | undefined {
    this.floor = Math.max(this.first, this.text.begin, at - KEY_REACH);
    if (at <= this.floor || isLineEnd(this.before(at))) return undefined;
    return this.justBefore(at) ?? this.around(at);
  }

  /** Where the key starts whose value begins with this name, as in `password: a=b`. Otherwise, where the name does. */
  outerStart({ start }: Span): number {
    return this.assignedTo(start - Number(isQuote(this.before(start))))?.start ?? start;
  }

  private before(at: number): number {
    return at > this.floor ? this.text.byteAt(at - 1) : -1;
  }

  private back(from: number, passes: (byte: number) => boolean, most = KEY_REACH): number {
    let at = from;
    while (from - at < most && passes(this.before(at))) at--;
    return at;
  }

  /** For a match in the first word of an unquoted value. */
  private justBefore(start: number): Key | undefined {
    let isLoose = false;
    let at = start;
    for (let byte; start - at < MAX_PREFIX_BYTES && isInValue((byte = this.before(at))); at--) {
      const next = this.text.byteAt(at);
      const name = isAssignment(byte) && next !== SLASH && next !== byte ? this.assignedTo(at) : undefined;
      if (name) return { name, isLoose };
      isLoose ||= !isInName(byte);
    }
    const name = this.assignedTo(at);
    if (name) return { name, isLoose };
    const list = this.listAround(at);
    return list && { name: list, isLoose };
  }

  /** For a match anywhere in a string, an element or a line of YAML. */
  private around(at: number): Key | undefined {
    const start = this.valueStart(at);
    const opener = this.before(start);
    let name: Span | undefined;
    if (isQuote(opener)) {
      const quote = start - 1 - Number(this.before(start - 1) === BACKSLASH);
      name = this.assignedTo(quote) ?? this.listAround(quote);
    } else if (opener === GREATER) {
      name = this.tagBefore(start);
    } else if (opener >= 0 || start === Math.max(this.first, this.text.begin)) {
      return this.ofLine(start, at);
    }
    return name && { name, isLoose: false };
  }

  private valueStart(at: number): number {
    const { plain, floor } = this;
    let start = at;
    for (;;) {
      if (start > plain.from && start <= plain.to) start = Math.max(plain.from, floor);
      if (start <= floor) break;
      const { bytes, origin } = this.text.cover(start - 1);
      const stop = Math.max(floor, this.text.from, start > plain.to ? plain.to : 0) - origin;
      let i = start - origin;
      while (i > stop && MAY_OPEN[bytes[i - 1]!] === 0) i--;
      start = i + origin;
      if (i === stop) continue;
      if (this.opensAt(start)) break;
      start--;
    }
    plain.from = start;
    plain.to = at;
    return start;
  }

  /** It reads past the floor, since its answer is kept for other values. */
  private opensAt(start: number): boolean {
    if (isLineEnd(this.text.byteAt(start - 1))) return true;
    const { floor } = this;
    this.floor = Math.max(this.first, this.text.begin, start - KEY_REACH);
    const byte = this.before(start);
    const isEscaped = this.before(start - 1) === BACKSLASH;
    let opens = byte === QUOTE && !isEscaped;
    if (byte === GREATER) {
      opens = this.tagStart(start) >= 0;
    } else if (!opens) {
      const last = this.before(this.back(start - 1 - Number(isEscaped), isBlank, 2));
      opens = isAssignment(last) || last === OPEN || last === COMMA || last === GREATER || last === DASH;
    }
    this.floor = floor;
    return opens;
  }

  /** The name before the `:`, `=`, `:=` or `=>` that comes before `at`. */
  private assignedTo(at: number): Span | undefined {
    let end = this.back(at, isBlank);
    if (this.before(end) === GREATER && this.before(end - 1) === EQUALS) end--;
    if (!isAssignment(this.before(end--))) return undefined;
    if (this.before(end) === COLON && this.before(end + 1) === EQUALS) end--;
    end = this.back(end, isBlank);
    if (this.before(end) === CLOSE) end--;
    const quote = this.before(end);
    if (isQuote(quote)) {
      end -= this.before(end - 1) === BACKSLASH ? 2 : 1;
      const start = this.back(end, (byte) => byte !== quote && byte >= SPACE, MAX_NAME_BYTES);
      return this.before(start) === quote && start < end ? { start, end } : undefined;
    }
    let start = this.back(end, isInName, MAX_NAME_BYTES);
    const isAtEdge = start === Math.max(this.first, this.text.begin);
    if (!isAtEdge && !mayPrecedeName(this.before(start))) return undefined;
    while (start < end && this.text.byteAt(start) === DASH) start++;
    return start < end && startsName(this.text.byteAt(start)) ? { start, end } : undefined;
  }

  /** The key of the list in which an item starts at `item`: in brackets, or under dashes. */
  private listAround(item: number): Span | undefined {
    let at = this.back(item, isBlank);
    if (this.before(at) === DASH && at < item) return this.aboveDashes(at);
    for (at = this.back(at, isSpace); this.before(at) === COMMA; at = this.back(at, isSpace)) {
      const quote = this.before(--at);
      at = isQuote(quote) ? this.back(at - 1, (byte) => byte !== quote && byte >= SPACE) - 1 : this.back(at, isInName);
    }
    return this.before(at) === OPEN ? this.assignedTo(at - 1) : undefined;
  }

  private aboveDashes(afterDash: number): Span | undefined {
    for (let at = this.back(afterDash - 1, isBlank); isLineEnd(this.before(at));) {
      const end = this.back(at, isSpace);
      at = this.back(end, (byte) => byte >= 0 && !isLineEnd(byte));
      if (at === end) break;
      if (this.text.byteAt(this.skipBlanks(at, end)) !== DASH) return this.assignedTo(end);
    }
    return undefined;
  }

  private skipBlanks(from: number, limit: number): number {
    let at = from;
    while (at < limit && isBlank(this.text.byteAt(at))) at++;
    return at;
  }

  /** Just after the `<` of the tag that ends at `end`, or -1. */
  private tagStart(end: number): number {
    const start = this.back(end - 1, (byte) => byte !== LESS && byte !== GREATER && byte >= SPACE);
    return this.before(start) === LESS ? start : -1;
  }

  private tagBefore(end: number): Span | undefined {
    const start = this.tagStart(end);
    if (start < 0 || this.before(end - 1) === SLASH || !startsName(this.text.byteAt(start))) return undefined;
    let last = start;
    while (isInName(this.text.byteAt(last)) || this.text.byteAt(last) === COLON) last++;
    return { start, end: last };
  }

  /** The key that starts the line, or else the key or tag that ends the line above an indented one. */
  private ofLine(lineStart: number, at: number): Key | undefined {
    const { text } = this;
    let start = this.skipBlanks(lineStart, at);
    if (start < at && text.byteAt(start) === DASH) start = this.skipBlanks(start + 1, at);
    let end = start;
    while (end < at && end - start < MAX_NAME_BYTES && isInName(text.byteAt(end))) end++;
    if (end + 1 < at && text.byteAt(end) === COLON && isBlank(text.byteAt(end + 1)))
      return start < end && startsName(text.byteAt(start)) ? { name: { start, end }, isLoose: true } : undefined;
    if (start === lineStart) return undefined;
    const above = this.back(lineStart, isSpace);
    const name =
      (this.before(above) === GREATER ? this.tagBefore(above) : undefined) ??
      this.assignedTo(this.back(above, isBlockMark, 2));
    return name && { name, isLoose: start < at };
  }
}
