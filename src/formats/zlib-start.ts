/** A zlib header is two bytes, which may even be letters. */
import { constants, inflateSync } from 'node:zlib';
import { MiB } from '../base/limits.js';

/** What is not text counts even if it fails at once, since that is what damage looks like. */
export function isZlibStart(head: Buffer, isBinary: boolean): boolean {
  // A table of small numbers reads as a stored block with a wrong length. Such a block would hide nothing.
  const isStored = ((head[2] ?? 0) & 6) === 0;
  if (isStored && (head.length < 7 || head.readUInt16LE(3) + head.readUInt16LE(5) !== 0xffff)) return false;
  return isBinary || (head[1]! > 0x7f && head.toString().slice(0, -1).includes('\ufffd')) || isWholeZlib(head);
}

/** Few programs write a smaller window, and much else begins like such a header, so the data must be sound. */
export function isSoundZlibStart(head: Buffer): boolean {
  if (head.length < 8 || head.readUInt16BE() % 31 !== 0 || head[1]! & 0x20) return false;
  try {
    const start = inflateSync(head, { finishFlush: constants.Z_SYNC_FLUSH });
    // Almost any bytes pass for a block with the fixed codes.
    return (head[2]! & 6) === 2 ? isWholeZlib(head) : start.length > 0;
  } catch {
    return false;
  }
}

export function isWholeZlib(bytes: Buffer): boolean {
  try {
    inflateSync(bytes, { maxOutputLength: MiB });
    return true;
  } catch (error) {
    return error instanceof RangeError;
  }
}
