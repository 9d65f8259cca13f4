/** UTF-8 at the level of single characters. */

export const MAX_CHAR_BYTES = 4;

export function encodedLength(point: number): number {
  return point < 0x80 ? 1 : point < 0x800 ? 2 : point < 0x10000 ? 3 : 4;
}

/** Unlike `Buffer.from`, this encodes surrogates too, as RE2 does for `\x{D800}`. */
export function encode(point: number): number[] {
  const bytes: number[] = [];
  encodeInto(point, bytes, 0);
  return bytes;
}

/** Returns where the character ends. */
export function encodeInto(point: number, target: Uint8Array | number[], start: number): number {
  const length = encodedLength(point);
  target[start] = length === 1 ? point : ((0xf00 >> length) & 0xff) | (point >> (6 * (length - 1)));
  for (let i = 1; i < length; i++) target[start + i] = 0x80 | ((point >> (6 * (length - 1 - i))) & 0x3f);
  return start + length;
}

/** The length that a first byte announces. */
export function announcedLength(first: number): number {
  return first < 0xc0 ? 1 : first < 0xe0 ? 2 : first < 0xf0 ? 3 : 4;
}

/** Decodes `length` bytes without checking them. */
export function decodeAt(bytes: Uint8Array, at: number, length: number): number {
  if (length === 1) return bytes[at]!;
  let point = bytes[at]! & (0x7f >> length);
  for (let i = 1; i < length; i++) point = (point << 6) | (bytes[at + i]! & 0x3f);
  return point;
}

export function isContinuation(byte: number): boolean {
  return (byte & 0xc0) === 0x80;
}

/** The length of the character at `at`, which is 1 if it is invalid or passes `end`. */
export function charLengthAt(bytes: Uint8Array, at: number, end: number): number {
  const first = bytes[at]!;
  if (first < 0xc2 || first > 0xf4) return 1;
  const length = announcedLength(first);
  if (at + length > end) return 1;
  for (let i = 1; i < length; i++) if (!isContinuation(bytes[at + i]!)) return 1;
  const point = decodeAt(bytes, at, length);
  const isSurrogate = point >= 0xd800 && point <= 0xdfff;
  return encodedLength(point) === length && point <= 0x10ffff && !isSurrogate ? length : 1;
}

/** Whether the byte at `at` is a later byte of a valid character that lies within `start..end`. */
export function isInsideChar(bytes: Uint8Array, at: number, start: number, end: number): boolean {
  if (!isContinuation(bytes[at]!)) return false;
  for (let first = at - 1; first >= start && at - first < MAX_CHAR_BYTES; first--) {
    if (!isContinuation(bytes[first]!)) return first + charLengthAt(bytes, first, end) > at;
  }
  return false;
}
