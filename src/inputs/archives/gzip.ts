/** gzip (RFC 1952). Its members make one stream, which keeps the archive's name. */
import { KiB } from '../../base/limits.js';
import { Reader, type Chunks } from '../reader.js';
import { BAD_CHECKSUM, CORRUPT, CUT_SHORT, type Archive } from './archive.js';
import { inflate } from './inflate.js';
import { Kept } from './kept.js';

const MAGIC = Buffer.from([0x1f, 0x8b, 0x08]);
const HEADER_BYTES = 10;
const TRAILER_BYTES = 8;
const [HAS_CRC, HAS_EXTRA, HAS_NAME, HAS_COMMENT, RESERVED] = [2, 4, 8, 16, 0xe0];
/** What each further member counts as, at least, since even an empty one takes time. */
const MEMBER_COST = KiB;

export function unpackGzip(archive: Archive): Promise<void> {
  return archive.member(new Reader(contentOf(archive)));
}

async function* contentOf(archive: Archive): Chunks<void> {
  const fault = yield* members(archive);
  if (fault) archive.skip('damaged', fault);
}

/** Returns what ended them, if that is damage. */
async function* members(archive: Archive): Chunks<string | undefined> {
  const { reader, budget } = archive;
  for (let isFirst = true; !budget.isSpent; isFirst = false) {
    const kept = new Kept(archive);
    const fault = await readHeader(archive, kept);
    if (fault) return kept.end(true).then(() => fault);
    const { outcome, size, crc } = yield* inflate(reader, budget);
    const trailer = await reader.peek(TRAILER_BYTES);
    const isWhole = outcome === 'ended' && trailer.length >= TRAILER_BYTES;
    const isSound = isWhole && trailer.readUInt32LE(0) === crc && trailer.readUInt32LE(4) === size % 2 ** 32;
    await kept.end(!isSound);
    if (!isWhole) return outcome === 'corrupt' ? CORRUPT : CUT_SHORT;
    if (!isSound) {
      archive.skip('damaged', BAD_CHECKSUM);
      // With no member after them, these bytes may be anything, so they are left for the shell.
      const end = TRAILER_BYTES + MAGIC.length;
      if (!MAGIC.equals((await reader.peek(end)).subarray(TRAILER_BYTES, end))) break;
    }
    reader.take(TRAILER_BYTES);
    if (!isFirst) await budget.spend(Math.max(0, MEMBER_COST - size));
    if (!(await reader.skipZeros())) break;
    const next = await reader.peek(MAGIC.length);
    // Less than the whole magic is a member that has been cut short.
    const isMember = next.subarray(0, MAGIC.length).equals(MAGIC.subarray(0, next.length));
    if (!isMember && (await archive.nextArchive()) !== 'gzip') break;
  }
  return undefined;
}

/** Returns what is wrong with it, if anything. */
async function readHeader({ reader, shell, budget }: Archive, kept: Kept): Promise<string | undefined> {
  const header = await reader.peek(HEADER_BYTES);
  if (header.length < HEADER_BYTES) return CUT_SHORT;
  const flags = header[3]!;
  if (flags & RESERVED) return 'Its gzip header has unknown flags.';
  reader.take(HEADER_BYTES);
  if (flags & (HAS_EXTRA | HAS_NAME | HAS_COMMENT)) await budget.countEntry();
  if (flags & HAS_EXTRA) {
    const length = await reader.read(2);
    if (length.length < 2) return CUT_SHORT;
    await shell.add(reader.position, await reader.read(length.readUInt16LE()));
  }
  for (const text of [HAS_NAME, HAS_COMMENT]) {
    if (!(flags & text)) continue;
    await shell.copy(reader.upTo((bytes) => bytes.indexOf(0)));
    reader.take(1);
  }
  // The shell has these fields already.
  if (flags & (HAS_EXTRA | HAS_NAME | HAS_COMMENT)) kept.clear();
  if (flags & HAS_CRC) await reader.read(2);
  return undefined;
}
