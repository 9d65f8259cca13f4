/** An archive can follow other bytes, as in a self-extracting program. Then the last bytes may give it away. */
import { crc32 } from 'node:zlib';
import { totalLength } from '../base/buffers.js';
import { GiB, KiB, MiB } from '../base/limits.js';
import { isScript } from './program.js';

const END_MARK = Buffer.from('PK\x05\x06');
const END_BYTES = 22;
const CENTRAL_ENTRY_BYTES = 46;
/** The record, and the longest comment after it. */
export const TAIL_BYTES = END_BYTES + 0xffff;
const MAX_CHUNKS = 64;
/** So much of either end of a file is searched for marks. It takes no longer to read than less would. */
export const EDGE_BYTES = 4 * KiB;
/** Compressed data has about 160 different values in 256 bytes. */
const [SAMPLE_BYTES, LEAST_VALUES] = [256, 128];
const [MAX_GZIP_SIZE, MAX_GZIP_RATIO, MAX_SEARCHED_BYTES] = [256 * MiB, 200, GiB];

export function endsZip(tail: Buffer): boolean {
  // Text has many a `P`, at which a search for the whole mark would stop.
  if (!tail.includes(END_MARK[2]!)) return false;
  for (let at = tail.indexOf(END_MARK); at >= 0 && at + END_BYTES <= tail.length; at = tail.indexOf(END_MARK, at + 1)) {
    // Programs that read zips hold the mark too, but not a single disk with a directory of some entries.
    const [disks, entries] = [tail.readInt32LE(at + 4), tail.readUInt16LE(at + 10)];
    const isOneDisk = (disks === 0 || disks === -1) && tail.readUInt16LE(at + 8) === entries;
    if (isOneDisk && entries > 0 && tail.readUInt32LE(at + 12) >= entries * CENTRAL_ENTRY_BYTES) return true;
  }
  return false;
}

export function endsPdf(tail: Buffer): boolean {
  return (
    tail.includes(0x25, Math.max(0, tail.length - 16)) &&
    /startxref\s+\d+\s+%%EOF\s*$/.test(tail.toString('latin1', Math.max(0, tail.length - 48)))
  );
}

/** Its footer has a checksum and two letters. */
export function endsXz(tail: Buffer): boolean {
  if (tail.length < 12 || tail.readUInt16BE(tail.length - 2) !== 0x595a) return false;
  return tail.readUInt32LE(tail.length - 12) === crc32(tail.subarray(-8, -2));
}

/** Compressed data, and then a likely size. It is a guess, which only a search of the file confirms. */
export function mayEndGzip(tail: Buffer, size: number): boolean {
  if (tail.length < SAMPLE_BYTES || size > MAX_SEARCHED_BYTES) return false;
  const stated = tail.readUInt32LE(tail.length - 4);
  const isGzip = stated >= SAMPLE_BYTES && stated <= Math.min(MAX_GZIP_SIZE, MAX_GZIP_RATIO * size);
  return isGzip && new Set(tail.subarray(-SAMPLE_BYTES)).size >= LEAST_VALUES;
}

/** For where looking at every tail would cost too much: scripts and binaries may hide an archive, and text seldom does. */
export function mayHideArchive(head: Buffer): boolean {
  return head.includes(0) || isScript(head);
}

/** The last bytes of a stream. It keeps the chunks that it is given. */
export class Tail {
  private chunks: Buffer[] = [];
  private length = 0;

  get bytes(): Buffer {
    return (this.chunks.length === 1 ? this.chunks[0]! : Buffer.concat(this.chunks)).subarray(-TAIL_BYTES);
  }

  /** Returns chunks that it needs no more. */
  add(...chunks: Buffer[]): Buffer[] {
    const dropped: Buffer[] = [];
    this.chunks.push(...chunks);
    this.length += totalLength(chunks);
    while (this.length - this.chunks[0]!.length >= TAIL_BYTES) {
      dropped.push(this.chunks.shift()!);
      this.length -= dropped.at(-1)!.length;
    }
    if (this.chunks.length > MAX_CHUNKS) {
      this.chunks = [this.bytes];
      this.length = this.chunks[0]!.length;
    }
    return dropped;
  }
}
