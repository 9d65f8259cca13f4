/** zlib (RFC 1950). It keeps the archive's name. */
import { Reader, type Chunks } from '../reader.js';
import { BAD_CHECKSUM, CORRUPT, CUT_SHORT, type Archive } from './archive.js';
import { inflate } from './inflate.js';
import { Kept } from './kept.js';

const HEADER_BYTES = 2;
const TRAILER_BYTES = 4;
const MODULUS = 65521;
/** The sums stay small integers over this many bytes. */
const RUN_BYTES = 2048;

export function unpackZlib(archive: Archive): Promise<void> {
  return archive.member(new Reader(contentOf(archive)));
}

async function* contentOf(archive: Archive): Chunks<void> {
  const { reader, budget } = archive;
  const kept = new Kept(archive);
  await reader.read(HEADER_BYTES);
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
  const isSound = isWhole && trailer.readUInt32BE() === sum;
  await kept.end(!isSound);
  if (isSound) reader.take(TRAILER_BYTES);
  else archive.skip('damaged', isWhole ? BAD_CHECKSUM : outcome === 'corrupt' ? CORRUPT : CUT_SHORT);
}

function adler32(bytes: Buffer, sum: number): number {
  let [low, high] = [sum & 0xffff, sum >>> 16];
  for (let at = 0; at < bytes.length; low %= MODULUS, high %= MODULUS) {
    for (const end = Math.min(bytes.length, at + RUN_BYTES); at < end; at++) high += low += bytes[at]!;
  }
  return high * 2 ** 16 + low;
}
