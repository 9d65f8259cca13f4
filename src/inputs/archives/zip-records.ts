/** The records of a zip file, as in PKWARE's APPNOTE. */
import { isUtf8 } from 'node:buffer';
import { crc32 } from 'node:zlib';
import type { Reader } from '../reader.js';

export const LOCAL = 0x04034b50;
export const CENTRAL = 0x02014b50;
export const DESCRIPTOR = 0x08074b50;
export const END = 0x06054b50;
export const END_64 = 0x06064b50;
export const LOCATOR_64 = 0x07064b50;
export const SIGNATURE_START = Buffer.from('PK');

export const STORED = 0;
export const DEFLATED = 8;

const [IS_ENCRYPTED, HAS_DESCRIPTOR] = [1, 8];
const [ZIP64_FIELD, UNICODE_PATH_FIELD] = [0x0001, 0x7075];
/** Stands for a number that is in the zip64 field. */
const WIDE = 0xffffffff;
const CP437_HIGH =
  'ÇüéâäàåçêëèïîìÄÅÉæÆôöòûùÿÖÜ¢£¥₧ƒáíóúñÑªº¿⌐¬½¼¡«»░▒▓│┤╡╢╖╕╣║╗╝╜╛┐└┴┬├─┼╞╟╚╔╩╦╠═╬╧╨╤╥╙╘╒╓╫╪┘┌█▄▌▐▀αßΓπΣσµτΦΘΩδ∞φε∩≡±≥≤⌠⌡÷≈°∙·√ⁿ²■\u00a0';

/** Bytes of a record, and where they are in the archive. */
export interface Span {
  readonly offset: number;
  readonly bytes: Buffer;
}

export interface Sums {
  readonly crc: number;
  readonly packedSize: number;
  readonly size: number;
}

/** A local header, or an entry of the central directory. */
export interface ZipEntry extends Sums {
  readonly method: number;
  readonly isEncrypted: boolean;
  /** The sums follow the data. */
  readonly hasDescriptor: boolean;
  readonly isZip64: boolean;
  /** Of the local header, as a central entry states it. */
  readonly localOffset: number;
  readonly name: Span;
  readonly extra: Span;
  readonly comment: Span;
}

/** Nothing, and no byte taken, if the record is cut short. */
export async function readEntry(reader: Reader, kind: typeof LOCAL | typeof CENTRAL): Promise<ZipEntry | undefined> {
  // From the flags to the lengths, both records have the same fields.
  const [fixedBytes, shift] = kind === LOCAL ? [30, 0] : [46, 2];
  const fixed = await reader.peek(fixedBytes);
  if (fixed.length < fixedBytes) return undefined;
  const extraAt = fixedBytes + fixed.readUInt16LE(26 + shift);
  const commentAt = extraAt + fixed.readUInt16LE(28 + shift);
  const length = commentAt + (kind === LOCAL ? 0 : fixed.readUInt16LE(32));
  if ((await reader.peek(length)).length < length) return undefined;

  const { position } = reader;
  const record = Buffer.from(reader.take(length));
  const span = (start: number, end: number): Span => ({ offset: position + start, bytes: record.subarray(start, end) });
  const extra = span(extraAt, commentAt);
  const zip64 = fieldIn(extra.bytes, ZIP64_FIELD);
  let wideAt = 0;
  const widen = (value: number): number =>
    value === WIDE && zip64 && wideAt + 8 <= zip64.length ? readWide(zip64, (wideAt += 8) - 8) : value;
  const flags = record.readUInt16LE(6 + shift);
  return {
    method: record.readUInt16LE(8 + shift),
    isEncrypted: (flags & IS_ENCRYPTED) !== 0,
    hasDescriptor: (flags & HAS_DESCRIPTOR) !== 0,
    isZip64: zip64 !== undefined,
    crc: record.readUInt32LE(14 + shift),
    // In the order of the zip64 field.
    size: widen(record.readUInt32LE(22 + shift)),
    packedSize: widen(record.readUInt32LE(18 + shift)),
    localOffset: kind === LOCAL ? position : widen(record.readUInt32LE(42)),
    name: span(fixedBytes, extraAt),
    extra,
    comment: span(commentAt, length),
  };
}

/** Many programs write UTF-8 without setting its flag, and other code pages are hardly ever valid UTF-8. */
export function pathOf({ name: { bytes }, extra }: ZipEntry): string {
  const unicode = fieldIn(extra.bytes, UNICODE_PATH_FIELD);
  if (unicode && unicode.length > 5 && unicode.readUInt32LE(1) === crc32(bytes)) return unicode.toString('utf8', 5);
  if (isUtf8(bytes)) return bytes.toString();
  return Array.from(bytes, (byte) => (byte < 0x80 ? String.fromCharCode(byte) : CP437_HIGH[byte - 0x80])).join('');
}

export function readWide(bytes: Buffer, at: number): number {
  return bytes.readUInt32LE(at) + 2 ** 32 * bytes.readUInt32LE(at + 4);
}

export function signatureAt(bytes: Buffer, at: number): number {
  return at + 4 <= bytes.length ? bytes.readUInt32LE(at) : 0;
}

function fieldIn(extra: Buffer, id: number): Buffer | undefined {
  for (let at = 0; at + 4 <= extra.length; at += 4 + extra.readUInt16LE(at + 2)) {
    if (extra.readUInt16LE(at) === id) return extra.subarray(at + 4, at + 4 + extra.readUInt16LE(at + 2));
  }
  return undefined;
}
