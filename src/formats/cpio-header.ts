/** The header of a cpio member, in its new, old and binary forms. The name comes after it. */
export const MAX_CPIO_HEADER_BYTES = 110;

export interface CpioHeader {
  readonly length: number;
  /** With its NUL. */
  readonly nameLength: number;
  readonly mode: number;
  readonly size: number;
  /** The header with the name, and the data, are each padded to a multiple of this. */
  readonly alignment: number;
}

/** Nothing if the bytes do not begin with a whole one. */
export function parseCpioHeader(bytes: Buffer): CpioHeader | undefined {
  const text = bytes.toString('latin1', 0, MAX_CPIO_HEADER_BYTES);
  const field = (start: number, length: number, radix: number): number =>
    parseInt(text.slice(start, start + length), radix);
  if (/^07070[12][\da-f]{104}/i.test(text))
    return { length: 110, nameLength: field(94, 8, 16), mode: field(14, 8, 16), size: field(54, 8, 16), alignment: 4 };
  if (/^070707[0-7]{70}/.test(text))
    return { length: 76, nameLength: field(59, 6, 8), mode: field(18, 6, 8), size: field(65, 11, 8), alignment: 1 };
  if (bytes.length < 26) return undefined;
  const word = (at: number): number => (bytes[0] === 0xc7 ? bytes.readUInt16LE(at) : bytes.readUInt16BE(at));
  if (word(0) !== 0o70707) return undefined;
  return { length: 26, nameLength: word(20), mode: word(6), size: word(22) * 2 ** 16 + word(24), alignment: 2 };
}
