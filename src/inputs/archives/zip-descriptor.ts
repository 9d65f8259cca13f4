/** Data descriptors: the sums that follow a zip member's data, with or without a signature, in 32 or 64 bits. */
import type { Chunks, Reader } from '../reader.js';
import { CENTRAL, DESCRIPTOR, LOCAL, readWide, SIGNATURE_START, signatureAt, type Sums } from './zip-records.js';

const NARROW_BYTES = 12;
const WIDE_BYTES = 20;
/** The longest descriptor, and the signature after it. */
const REACH = 4 + WIDE_BYTES + 4;

/** Takes the descriptor for `packedSize` bytes of data, if that is what comes next. */
export async function readDescriptor(reader: Reader, packedSize: number, isZip64: boolean): Promise<Sums | undefined> {
  const bytes = await reader.peek(REACH);
  const at = signatureAt(bytes, 0) === DESCRIPTOR ? 4 : 0;
  // Not every program marks a wide one as zip64, so the best sign is the record that follows.
  const fitting = (isZip64 ? [WIDE_BYTES, NARROW_BYTES] : [NARROW_BYTES, WIDE_BYTES]).filter(
    (length) => sumsAt(bytes, at, length)?.packedSize === packedSize,
  );
  const length = fitting.find((length) => startsEntry(bytes, at + length)) ?? fitting[0];
  return length === undefined ? undefined : sumsAt(reader.take(at + length), at, length);
}

/** Takes data that does not show its own end: up to a descriptor that states the distance to itself. */
export function upToDescriptor(reader: Reader): Chunks<void> {
  const start = reader.position;
  return reader.upTo((bytes) => descriptorIn(bytes, reader.position - start), REACH);
}

function descriptorIn(bytes: Buffer, sizeBefore: number): number {
  const fits = (start: number, at: number, length: number): boolean =>
    start >= 0 && sumsAt(bytes, at, length)?.packedSize === sizeBefore + start;
  for (let at = bytes.indexOf(SIGNATURE_START); at >= 0; at = bytes.indexOf(SIGNATURE_START, at + 1)) {
    if (signatureAt(bytes, at) === DESCRIPTOR) {
      if (fits(at, at + 4, NARROW_BYTES) || fits(at, at + 4, WIDE_BYTES)) return at;
    } else if (startsEntry(bytes, at)) {
      const length = [WIDE_BYTES, NARROW_BYTES].find((length) => fits(at - length, at - length, length));
      if (length) return at - length;
    }
  }
  return -1;
}

function sumsAt(bytes: Buffer, at: number, length: number): Sums | undefined {
  if (at + length > bytes.length) return undefined;
  const crc = bytes.readUInt32LE(at);
  return length === WIDE_BYTES
    ? { crc, packedSize: readWide(bytes, at + 4), size: readWide(bytes, at + 12) }
    : { crc, packedSize: bytes.readUInt32LE(at + 4), size: bytes.readUInt32LE(at + 8) };
}

function startsEntry(bytes: Buffer, at: number): boolean {
  return [LOCAL, CENTRAL].includes(signatureAt(bytes, at));
}
