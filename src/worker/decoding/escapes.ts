/** Encodings that leave most of a text as it is: percent escapes, those of JSON, C, XML and terminals, and quoted-printable. */
import { encodedLength, encodeInto } from '../../regex/utf8.js';
import { DIGITS, isTextByte } from '../../rules/encodings.js';
import { LINE_FEED } from '../../regex/haystack.js';
import { AMPERSAND, decodeWhole, SEMICOLON, type LineCodec } from './codecs.js';

/** An escape's length, and below that what it stands for: a code point, a byte with `IS_BYTE`, or `NOTHING`. 0 for no escape. */
type Escape = number;

/** A terminal's code for a colour of 24 bits. */
export const MAX_ESCAPE_BYTES = 20;
const LENGTH_SHIFT = 22;
const IS_BYTE = 1 << 21;
const NOTHING = IS_BYTE | 0x100;
const VALUE_BITS = (1 << LENGTH_SHIFT) - 1;
export const [PERCENT, BACKSLASH, EQUALS, RETURN, ESC] = [0x25, 0x5c, 0x3d, 0x0d, 0x1b];
const [BRACKET, LETTER_M, CAPITAL_K] = Buffer.from('[mK');
const [LETTER_U, CAPITAL_U, LETTER_X, HASH] = Buffer.from('uUx#');
const HEX = DIGITS.hex.values;
const SINGLES = new Int8Array(256).fill(-1);
Buffer.from('abfnrtv"\'/\\').forEach((letter, i) => (SINGLES[letter] = '\x07\b\f\n\r\t\v"\'/\\'.charCodeAt(i)));
const ENTITIES = Object.entries({ amp: '&', lt: '<', gt: '>', quot: '"', apos: "'", nbsp: ' ' }).map(
  ([name, char]) => ({ name: Buffer.from(`&${name};`), char: char.charCodeAt(0) }),
);

const byteOf = (length: number, byte: number): Escape => (byte < 0 ? 0 : (length << LENGTH_SHIFT) | IS_BYTE | byte);
const charOf = (length: number, point: number): Escape =>
  point < 0 || point > 0x10ffff || point >> 11 === 0x1b ? 0 : (length << LENGTH_SHIFT) | point;

/** -1 unless there are so many digits. */
function numberAt(source: Uint8Array, at: number, end: number, count: number, base = 16): number {
  if (at + count > end) return -1;
  let value = 0;
  for (let i = at; i < at + count; i++) {
    const digit = HEX[source[i]!]!;
    if (digit < 0 || digit >= base) return -1;
    value = base * value + digit;
  }
  return value;
}

function readBackslash(source: Uint8Array, at: number, end: number): Escape {
  const letter = at + 1 < end ? source[at + 1]! : 0;
  if (SINGLES[letter]! >= 0) return byteOf(2, SINGLES[letter]!);
  if (letter === LETTER_X) return byteOf(4, numberAt(source, at + 2, end, 2));
  if (letter === CAPITAL_U) return charOf(10, numberAt(source, at + 2, end, 8));
  if (letter !== LETTER_U) {
    const octal = numberAt(source, at + 1, end, 3, 8);
    return octal >= 0 && octal < 0x100 ? byteOf(4, octal) : HEX[letter] === 0 ? byteOf(2, 0) : 0;
  }
  const unit = numberAt(source, at + 2, end, 4);
  const isPair = unit >> 10 === 0x36 && source[at + 6] === BACKSLASH && source[at + 7] === LETTER_U;
  const low = isPair ? numberAt(source, at + 8, end, 4) : -1;
  return low >> 10 === 0x37 ? charOf(12, 0x10000 + ((unit & 0x3ff) << 10) + (low & 0x3ff)) : charOf(6, unit);
}

/** The byte or code point that a backslash's escape at the end of `source` stands for, or -1. */
export function escapedAtEnd(source: Uint8Array): number {
  const { length } = source;
  for (let at = Math.max(0, length - MAX_ESCAPE_BYTES); at < length; at++) {
    const escape = source[at] === BACKSLASH ? readBackslash(source, at, length) : 0;
    if (at + (escape >> LENGTH_SHIFT) === length) return escape & (IS_BYTE - 1);
  }
  return -1;
}

function readEntity(source: Uint8Array, at: number, end: number): Escape {
  if (source[at + 1] !== HASH) {
    for (const { name, char } of ENTITIES) {
      let length = 1;
      while (length < name.length && source[at + length] === name[length]) length++;
      if (length === name.length && at + length <= end) return charOf(length, char);
    }
    return 0;
  }
  const isHex = (source[at + 2]! | 0x20) === LETTER_X;
  const first = at + (isHex ? 3 : 2);
  for (let last = first + 1; last < Math.min(end, at + MAX_ESCAPE_BYTES); last++) {
    if (source[last] === SEMICOLON)
      return charOf(last + 1 - at, numberAt(source, first, end, last - first, isHex ? 16 : 10));
  }
  return 0;
}

/** A colour, or the clearing of a line that `grep` puts after it. It ends in a letter, which would join the next word. */
function readColour(source: Uint8Array, at: number, end: number): Escape {
  if (source[at + 1] !== BRACKET) return 0;
  for (let last = at + 2; last < Math.min(end, at + MAX_ESCAPE_BYTES); last++) {
    const byte = source[last]!;
    if (byte === LETTER_M || byte === CAPITAL_K) return ((last + 1 - at) << LENGTH_SHIFT) | NOTHING;
    if (byte !== SEMICOLON && (byte < 0x30 || byte > 0x39)) break;
  }
  return 0;
}

/** No encoder escapes a letter or a digit, or writes small hex digits, and so `id=41` and `x=ab` stay as they are. */
function readQuotedPrintable(source: Uint8Array, at: number, end: number): Escape {
  const feed = source[at + 1] === RETURN ? at + 2 : at + 1;
  if (feed < end && source[feed] === LINE_FEED) return ((feed + 1 - at) << LENGTH_SHIFT) | NOTHING;
  const byte = numberAt(source, at + 1, end, 2);
  if (byte < 0 || source[at + 1]! > 0x60 || source[at + 2]! > 0x60) return 0;
  const digit = DIGITS.base64.values[byte]!;
  return byte >= 0x80 || (isTextByte(byte) && (digit < 0 || digit >= 62)) ? byteOf(3, byte) : 0;
}

function decodedLength(escape: Escape): number {
  const value = escape & VALUE_BITS;
  return value === NOTHING ? 0 : value & IS_BYTE ? 1 : encodedLength(value);
}

/** The byte at `at` must be one that opens an escape. */
function readEscape(source: Uint8Array, at: number, end: number): Escape {
  const opener = source[at];
  if (opener === BACKSLASH) return readBackslash(source, at, end);
  if (opener === EQUALS) return readQuotedPrintable(source, at, end);
  if (opener === PERCENT) return byteOf(3, numberAt(source, at + 1, end, 2));
  return opener === ESC ? readColour(source, at, end) : readEntity(source, at, end);
}

/** For an opener. Only `\\` and a pair of surrogates have a second one. */
function mayBeWithinEscape(source: Uint8Array, at: number): boolean {
  return source[at - 1] === BACKSLASH || (source[at + 1] === LETTER_U && HEX[source[at + 2]!] === 0xd);
}

/** Copies up to the next byte that `opens`, and returns how many that were. Four at a time take half as long. */
function copyPlain(
  source: Uint8Array,
  from: number,
  to: number,
  target: Uint8Array,
  start: number,
  opens: Uint8Array,
): number {
  let at = from;
  let end = start;
  for (; at + 4 <= to; at += 4, end += 4) {
    const a = source[at]!;
    const b = source[at + 1]!;
    const c = source[at + 2]!;
    const d = source[at + 3]!;
    if ((opens[a]! | opens[b]! | opens[c]! | opens[d]!) !== 0) break;
    target[end] = a;
    target[end + 1] = b;
    target[end + 2] = c;
    target[end + 3] = d;
  }
  while (at < to && opens[source[at]!] === 0) target[end++] = source[at++]!;
  return at - from;
}

/** A class, so that V8 compiles its loops once and well for all three codecs. */
export class EscapeCodec implements LineCodec {
  /** Per byte, whether an escape can begin with it. */
  readonly opens = new Uint8Array(256);

  constructor(readonly openers: readonly number[]) {
    for (const byte of openers) this.opens[byte] = 1;
  }

  /** Of the escape at `at`, or 0. */
  lengthAt(source: Uint8Array, at: number, end: number): number {
    return this.escapeAt(source, at, end) >> LENGTH_SHIFT;
  }

  wholeLength(source: Buffer): number {
    const { opens } = this;
    const { length } = source;
    // It can start reading where no escape reaches across: at most openers, and where there is none shortly before.
    let at = Math.max(0, length - MAX_ESCAPE_BYTES);
    for (let before = at - 1; before >= 0 && before > at - MAX_ESCAPE_BYTES; before--) {
      if (!opens[source[before]!]) continue;
      at = before;
      if (!mayBeWithinEscape(source, at)) break;
    }
    while (at < length && !(opens[source[at]!] && at + MAX_ESCAPE_BYTES > length))
      at += this.lengthAt(source, at, length) || 1;
    return at;
  }

  decode(source: Buffer): Uint8Array {
    return decodeWhole(this, source);
  }

  decodeInto(source: Uint8Array, from: number, to: number, target: Uint8Array, start: number): number {
    const last = to | 0;
    let end = start | 0;
    for (let at = from | 0; ;) {
      const length = copyPlain(source, at, last, target, end, this.opens);
      at += length;
      end += length;
      if (at === last) return end;
      const escape = readEscape(source, at, last) || byteOf(1, source[at]!);
      const value = escape & VALUE_BITS;
      if (value >= 0x80 && value < IS_BYTE) end = encodeInto(value, target, end);
      else if (value !== NOTHING) target[end++] = value;
      at += escape >> LENGTH_SHIFT;
    }
  }

  trace(source: Uint8Array, origins: Int32Array): void {
    let end = 0;
    for (let at = 0; at < source.length;) {
      const escape = this.escapeAt(source, at, source.length);
      for (let count = escape === 0 ? 1 : decodedLength(escape); count > 0; count--) origins[end++] = at;
      at += escape >> LENGTH_SHIFT || 1;
    }
    origins[end] = source.length;
  }

  unitAt(source: Buffer, at: number): readonly [encoded: number, decoded: number] {
    const escape = this.escapeAt(source, at, source.length);
    return escape === 0 ? [1, 1] : [escape >> LENGTH_SHIFT, decodedLength(escape)];
  }

  plainLength(source: Buffer, at: number, end: number): number {
    const { opens } = this;
    let next = at;
    while (next < end && opens[source[next]!] === 0) next++;
    return next - at;
  }

  private escapeAt(source: Uint8Array, at: number, end: number): Escape {
    return this.opens[source[at]!] ? readEscape(source, at, end) : 0;
  }
}

export const PERCENT_ESCAPES = new EscapeCodec([PERCENT]);
export const TEXT_ESCAPES = new EscapeCodec([BACKSLASH, AMPERSAND, ESC]);
export const QUOTED_PRINTABLE = new EscapeCodec([EQUALS]);
