/**
 * Finds the key that a value stands under, in JSON, YAML, XML or a `name=`. It parses nothing from the start: it reads
 * back from the value, and only so far, so that the answer is the same wherever the input was cut. The kernels
 * must read as far: see `BEFORE` in label-check.ts.
 */
import type { Span } from '../../protocol/hit.js';
import type { Haystack } from '../../regex/haystack.js';
import { CONTEXT_REACH } from '../../rules/tables/layout.js';
import { endOfRun, startOfRun } from '../byte-runs.js';
import {
  BACKSLASH,
  BLANKS,
  byteClass,
  byteSet,
  IN_LINE,
  IN_NAME,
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
  SPACES,
  type Field,
} from './syntax.js';

const MAX_NAME_BYTES = 96;
/** How much of an unquoted value may come before a match, as in `id=order-123`. */
const MAX_PREFIX_BYTES = 40;
const [LESS, GREATER, OPEN, CLOSE] = [0x3c, 0x3e, 0x5b, 0x5d];

const IN_QUOTES = byteSet(/[ !#-\x7f]/, true);
const IN_APOSTROPHES = byteSet(/[ -&(-\x7f]/, true);
const IN_TAG = byteSet(/[ -;=?-\x7f]/, true);
const isInValue = byteClass(/[^\s"'`,;&|<>[\]]/, true);
const startsName = byteClass(/[A-Za-z_]/, true);
const mayPrecedeName = byteClass(/[\s"'`{[(<>,;&?|$#*]/);
/** What may follow a YAML key whose value is on the next lines. */
const BLOCK_MARKS = byteSet(/[|>+-]/);
const OPENS_NO_VALUE = byteSet(/[^"'>\r\n]/, true);

const within = (quote: number): Int8Array => (quote === QUOTE ? IN_QUOTES : IN_APOSTROPHES);

export interface Key extends Field {
  readonly name: Span;
}

export class Keys {
  /** Nothing before this is read for the value in hand. */
  private floor = 0;
  /** No value opens from `from` up to `to`, which spares the matches in one long value from each reading it. */
  private readonly plain = { from: 0, to: 0 };
  /** The same for the items of a list, as they were last read above that floor. */
  private readonly items = { from: 0, to: 0, floor: 0 };

  /** The text can be read from `first` on. */
  constructor(
    private readonly text: Haystack,
    private readonly first: number,
  ) {}

  keyOf(at: number): Key | undefined {
    this.floor = Math.max(this.first, this.text.begin, at - CONTEXT_REACH);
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

  private back(from: number, values: Int8Array, most = CONTEXT_REACH): number {
    return startOfRun(this.text, from, Math.max(this.floor, from - most), values);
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
      const stop = Math.max(floor, start > plain.to ? plain.to : 0);
      start = startOfRun(this.text, start, stop, OPENS_NO_VALUE);
      if (start === stop) continue;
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
    this.floor = Math.max(this.first, this.text.begin, start - CONTEXT_REACH);
    const byte = this.before(start);
    const isEscaped = this.before(start - 1) === BACKSLASH;
    let opens = byte === QUOTE && !isEscaped;
    if (byte === GREATER) {
      opens = this.tagStart(start) >= 0;
    } else if (!opens) {
      const last = this.before(this.back(start - 1 - Number(isEscaped), BLANKS, 2));
      opens = isAssignment(last) || last === OPEN || last === COMMA || last === GREATER || last === DASH;
    }
    this.floor = floor;
    return opens;
  }

  /** The name before the `:`, `=`, `:=` or `=>` that comes before `at`. */
  private assignedTo(at: number): Span | undefined {
    let end = this.back(at, BLANKS);
    if (this.before(end) === GREATER && this.before(end - 1) === EQUALS) end--;
    if (!isAssignment(this.before(end--))) return undefined;
    if (this.before(end) === COLON && this.before(end + 1) === EQUALS) end--;
    end = this.back(end, BLANKS);
    if (this.before(end) === CLOSE) end--;
    const quote = this.before(end);
    if (isQuote(quote)) {
      end -= this.before(end - 1) === BACKSLASH ? 2 : 1;
      const start = this.back(end, within(quote), MAX_NAME_BYTES);
      return this.before(start) === quote && start < end ? { start, end } : undefined;
    }
    let start = this.back(end, IN_NAME, MAX_NAME_BYTES);
    const isAtEdge = start === Math.max(this.first, this.text.begin);
    if (!isAtEdge && !mayPrecedeName(this.before(start))) return undefined;
    while (start < end && this.text.byteAt(start) === DASH) start++;
    return start < end && startsName(this.text.byteAt(start)) ? { start, end } : undefined;
  }

  /** The key of the list in which an item starts at `item`: in brackets, or under dashes. */
  private listAround(item: number): Span | undefined {
    const at = this.back(item, BLANKS);
    if (this.before(at) === DASH && at < item) return this.aboveDashes(at);
    const start = this.beforeItems(this.back(at, SPACES));
    return this.before(start) === OPEN ? this.assignedTo(start - 1) : undefined;
  }

  /** Passes over the items that end in a comma before `from`. */
  private beforeItems(from: number): number {
    if (this.before(from) !== COMMA) return from;
    const { items, floor } = this;
    let at = from;
    for (; this.before(at) === COMMA; at = this.back(at, SPACES)) {
      if (at === items.to && floor >= items.floor) {
        at = items.from;
        break;
      }
      const quote = this.before(--at);
      at = isQuote(quote) ? this.back(at - 1, within(quote)) - 1 : this.back(at, IN_NAME);
    }
    items.from = at;
    items.to = from;
    items.floor = floor;
    return at;
  }

  private aboveDashes(afterDash: number): Span | undefined {
    for (let at = this.back(afterDash - 1, BLANKS); isLineEnd(this.before(at));) {
      const end = this.back(at, SPACES);
      at = this.back(end, IN_LINE);
      if (at === end) break;
      if (this.text.byteAt(this.skipBlanks(at, end)) !== DASH) return this.assignedTo(end);
    }
    return undefined;
  }

  private skipBlanks(from: number, limit: number): number {
    return endOfRun(this.text, from, from, BLANKS, limit);
  }

  /** Just after the `<` of the tag that ends at `end`, or -1. */
  private tagStart(end: number): number {
    const start = this.back(end - 1, IN_TAG);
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
    const above = this.back(lineStart, SPACES);
    const name =
      (this.before(above) === GREATER ? this.tagBefore(above) : undefined) ??
      this.assignedTo(this.back(above, BLOCK_MARKS, 2));
    return name && { name, isLoose: start < at };
  }
}
