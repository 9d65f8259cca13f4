/** zlib (RFC 1950). Its mark is weak, so the start of a stream that fails is scanned as it is too. */
import { KiB } from '../../base/limits.js';
import { Reader, type Chunks } from '../reader.js';
import { BAD_CHECKSUM, CORRUPT, CUT_SHORT, type Archive } from './archive.js';
import { inflate } from './inflate.js';

const HEADER_BYTES = 2;
const TRAILER_BYTES = 4;
const KEPT_BYTES = 64 * KiB;
const MODULUS = 65521;
/** The sums stay small integers over this many bytes. */
const RUN_BYTES = 2048;

export function unpackZlib(archive: Archive): Promise<void> {
  return archive.member(new Reader(contentOf(archive)));
}

async function* contentOf(archive: Archive): Chunks<void> {
  const { reader, shell, budget } = archive;
  const start = reader.position;
  const kept = Buffer.from((await reader.peek(KEPT_BYTES)).subarray(0, KEPT_BYTES));
  reader.take(HEADER_BYTES);
  const chunks = inflate(reader, budget);
  let sum = 1;
  let next = await chunks.next();
  for (; !next.done; next = await chunks.next()) {
    sum = adler32(next.value, sum);
    yield next.value;
  }
  const trailer = await reader.peek(TRAILER_BYTES);
  const { outcome } = next.value;
  const isWhole = outcome === 'ended' && trailer.length >= TRAILER_BYTES;
  if (isWhole && trailer.readUInt32BE() === sum) return void reader.take(TRAILER_BYTES);
  archive.skip('damaged', isWhole ? BAD_CHECKSUM : outcome === 'corrupt' ? CORRUPT : CUT_SHORT);
  await shell.extend(start, kept.subarray(0, reader.position - start));
}

function adler32(bytes: Buffer, sum: number): number {
  let [low, high] = [sum & 0xffff, sum >>> 16];
  for (let at = 0; at < bytes.length; low %= MODULUS, high %= MODULUS) {
    for (const end = Math.min(bytes.length, at + RUN_BYTES); at < end; at++) high += low += bytes[at]!;
  }
  return high * 2 ** 16 + low;
}
