/** The encodings that are undone before matching. Each decodes a block at a time, and carries no state between blocks. */
import { encodedLength } from '../../regex/utf8.js';
import { DIGITS, type DigitLayer } from '../../rules/encodings.js';

/** From a decoded offset to the encoded one. One inside a character goes to its start, or with `roundUp` to its end. */
export type OffsetMap = (offset: number, roundUp: boolean) => number;

export interface Codec {
  /** How much of a block can be decoded without the bytes after it. */
  wholeLength(source: Buffer): number;
  decode(source: Buffer): Uint8Array;
  /** For encodings whose offsets are mapped: the encoded and the decoded length of the unit at `at`. */
  unitAt?(source: Buffer, at: number): readonly [encoded: number, decoded: number];
  /** How many bytes from `at` on, and before `end`, surely stand for themselves. */
  plainLength?(source: Buffer, at: number, end: number): number;
  /** In place of those two, where a unit depends on the text around it. Such a text is short, and is one block. */
  mapOf?(source: Buffer): OffsetMap;
}

/** That of a run. */
export interface RunCodec extends Codec {
  /** The most decoded bytes for each encoded one, if that is over 1. */
  readonly growth?: number;
  /** Returns where the bytes written to `target` end. */
  decodeInto(source: Uint8Array, from: number, to: number, target: Buffer, start: number): number;
}

/** That of a line, which leaves most of it as it is. */
export interface LineCodec extends RunCodec {
  /** For each decoded byte, and for their end, writes to `origins` where in `source` it came from. */
  trace(source: Uint8Array, origins: Int32Array): void;
}

export function decodeWhole(codec: Pick<RunCodec, 'decodeInto'>, source: Buffer): Uint8Array {
  const target = Buffer.allocUnsafe(source.length);
  return target.subarray(0, codec.decodeInto(source, 0, source.length, target, 0));
}

function runCodec(parts: Omit<RunCodec, 'decode'>): RunCodec {
  return { ...parts, decode: (source) => decodeWhole(parts, source) };
}

export const [AMPERSAND, SEMICOLON] = [0x26, 0x3b];

/** The last byte of what is no digit at `at`. An entity before a line end has digits of its own. */
function endOfGap(source: Uint8Array, at: number, to: number): number {
  if (source[at] === AMPERSAND) while (at < to && source[at] !== SEMICOLON) at++;
  return at;
}

/** It passes over what is not a digit. */
function digitCodec(layer: DigitLayer): RunCodec {
  const { values, bits, group } = DIGITS[layer];
  /** The bits of four digits, or less than 0. Those make whole bytes, so they take no branch for each. */
  function fourAt(source: Uint8Array, at: number, to: number): number {
    if (at + 4 > to) return -1;
    const early = (values[source[at]!]! << bits) | values[source[at + 1]!]!;
    return (early << (2 * bits)) | (values[source[at + 2]!]! << bits) | values[source[at + 3]!]!;
  }
  return runCodec({
    wholeLength(source: Buffer) {
      let length = 0;
      for (let at = 0, digits = 0; at < source.length; at++) {
        if (digits % group === 0) for (; fourAt(source, at, source.length) >= 0; at += 4) length = at + 4;
        if (at === source.length) break;
        if (values[source[at]!]! < 0) at = endOfGap(source, at, source.length);
        else if ((++digits & (group - 1)) === 0) length = at + 1;
      }
      return length;
    },
    decodeInto(source: Uint8Array, from: number, to: number, target: Uint8Array, start: number) {
      let end = start;
      for (let at = from, pending = 0, count = 0; at < to; at++) {
        for (let four; count === 0 && (four = fourAt(source, at, to)) >= 0; at += 4) {
          if (bits > 4) target[end++] = four >> 16;
          target[end++] = four >> 8;
          target[end++] = four;
        }
        if (at === to) break;
        const value = values[source[at]!]!;
        if (value < 0) {
          at = endOfGap(source, at, to);
          continue;
        }
        pending = (pending << bits) | value;
        if ((count += bits) >= 8) target[end++] = pending >> (count -= 8);
      }
      return end;
    },
  });
}

export const DIGIT_CODECS = { base64: digitCodec('base64'), hex: digitCodec('hex') };

/** For ASCII in UTF-16 of either byte order: one byte of each two is 0. */
export const WIDE = runCodec({
  wholeLength: (source: Buffer) => source.length & ~1,
  decodeInto(source: Uint8Array, from: number, to: number, target: Uint8Array, start: number) {
    let end = start;
    for (let at = from; at + 1 < to; at += 2) target[end++] = source[at]! | source[at + 1]!;
    return end;
  },
  unitAt: () => [2, 1] as const,
});

/** An unpaired surrogate becomes U+FFFD, and a last odd byte is left out. */
export function utf16Codec(isBigEndian: boolean): RunCodec {
  const unitOf = (source: Buffer, at: number): number =>
    at + 2 > source.length ? 0 : isBigEndian ? source.readUInt16BE(at) : source.readUInt16LE(at);
  const isHigh = (unit: number): boolean => unit >> 10 === 0x36;
  const textOf = (source: Uint8Array, from: number, to: number): string => {
    const even = Buffer.from(source.buffer, source.byteOffset + from, (to - from) & ~1);
    return (isBigEndian ? Buffer.from(even).swap16() : even).toString('utf16le');
  };
  return {
    growth: 1.5,
    decode: (source) => Buffer.from(textOf(source, 0, source.length)),
    decodeInto: (source, from, to, target, start) => start + target.write(textOf(source, from, to), start),
    wholeLength(source) {
      const even = source.length & ~1;
      return even > 0 && isHigh(unitOf(source, even - 2)) ? even - 2 : even;
    },
    unitAt(source, at) {
      if (at + 2 > source.length) return [1, 0];
      const unit = unitOf(source, at);
      return isHigh(unit) && unitOf(source, at + 2) >> 10 === 0x37 ? [4, 4] : [2, encodedLength(unit)];
    },
  };
}
