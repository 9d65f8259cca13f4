/** The encodings that are undone before matching. Each decodes a block at a time, and carries no state between blocks. */
import type { Layer } from '../../protocol/decodings.js';
import { encodedLength } from '../../regex/utf8.js';

export interface Codec {
  /** How much of a block can be decoded without the bytes after it. */
  wholeLength(source: Buffer): number;
  decode(source: Buffer): Uint8Array;
  /** For encodings whose offsets are mapped: the encoded and the decoded length of the unit at `at`. */
  unitAt?(source: Buffer, at: number): readonly [encoded: number, decoded: number];
}

function digitValues(...alphabets: string[]): Int8Array {
  const values = new Int8Array(256).fill(-1);
  for (const alphabet of alphabets) Buffer.from(alphabet).forEach((byte, value) => (values[byte] = value));
  return values;
}

const ALPHANUMERICS = 'ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789';
export const PERCENT = 0x25;

/** Per byte, its value as a digit or -1; the bits in a digit; and the digits that make a whole number of bytes. */
export const DIGITS = {
  base64: { values: digitValues(`${ALPHANUMERICS}+/`, `${ALPHANUMERICS}-_`), bits: 6, group: 4 },
  hex: { values: digitValues('0123456789abcdef', '0123456789ABCDEF'), bits: 4, group: 2 },
};
export type DigitLayer = keyof typeof DIGITS;

/** Passes over what is not a digit, and returns where the bytes written to `target` end. */
export function decodeDigits(
  layer: DigitLayer,
  source: Uint8Array,
  from: number,
  to: number,
  target: Uint8Array,
  start: number,
): number {
  const { values, bits } = DIGITS[layer];
  let end = start;
  for (let at = from, pending = 0, count = 0; at < to; at++) {
    const value = values[source[at]!]!;
    if (value < 0) continue;
    pending = (pending << bits) | value;
    if ((count += bits) >= 8) target[end++] = pending >> (count -= 8);
  }
  return end;
}

function digitCodec(layer: DigitLayer): Codec {
  const { values, group } = DIGITS[layer];
  return {
    wholeLength(source) {
      let length = 0;
      for (let at = 0, digits = 0; at < source.length; at++) {
        if (values[source[at]!]! >= 0 && ++digits % group === 0) length = at + 1;
      }
      return length;
    },
    decode(source) {
      const target = Buffer.allocUnsafe(source.length);
      return target.subarray(0, decodeDigits(layer, source, 0, source.length, target, 0));
    },
  };
}

/** The byte that an escape at `at` stands for, or -1. */
function escapeAt(source: Uint8Array, at: number): number {
  if (source[at] !== PERCENT || at + 2 >= source.length) return -1;
  const { values } = DIGITS.hex;
  return Math.max(-1, (values[source[at + 1]!]! << 4) | values[source[at + 2]!]!);
}

const percent: Codec = {
  wholeLength(source) {
    const at = source.indexOf(PERCENT, -2);
    return at < 0 ? source.length : at;
  },
  decode(source) {
    const target = Buffer.allocUnsafe(source.length);
    let end = 0;
    for (let at = 0; at < source.length; at++) {
      const byte = escapeAt(source, at);
      target[end++] = byte < 0 ? source[at]! : byte;
      if (byte >= 0) at += 2;
    }
    return target.subarray(0, end);
  },
  unitAt: (source, at) => [escapeAt(source, at) < 0 ? 1 : 3, 1],
};

export const LAYER_CODECS: Record<Layer, Codec> = { base64: digitCodec('base64'), hex: digitCodec('hex'), percent };

/** An unpaired surrogate becomes U+FFFD, and a last odd byte is left out. */
export function utf16Codec(isBigEndian: boolean): Codec {
  const unitOf = (source: Buffer, at: number): number =>
    at + 2 > source.length ? 0 : isBigEndian ? source.readUInt16BE(at) : source.readUInt16LE(at);
  const isHigh = (unit: number): boolean => unit >> 10 === 0x36;
  return {
    wholeLength(source) {
      const even = source.length & ~1;
      return even > 0 && isHigh(unitOf(source, even - 2)) ? even - 2 : even;
    },
    decode(source) {
      const even = source.subarray(0, source.length & ~1);
      return Buffer.from((isBigEndian ? Buffer.from(even).swap16() : even).toString('utf16le'));
    },
    unitAt(source, at) {
      if (at + 2 > source.length) return [1, 0];
      const unit = unitOf(source, at);
      return isHigh(unit) && unitOf(source, at + 2) >> 10 === 0x37 ? [4, 4] : [2, encodedLength(unit)];
    },
  };
}
