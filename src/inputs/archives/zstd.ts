/** zstd (RFC 8878). Only its frames go to the decoder, so that skippable frames and trailing bytes are scanned as they are. */
import { KiB } from '../../base/limits.js';
import { Reader, type Chunks } from '../reader.js';
import { CUT_SHORT, type Archive } from './archive.js';
import { decompress } from './compressed.js';
import { signatureAt } from './zip-records.js';

const FRAME = 0xfd2fb528;
const SKIPPABLE_FRAMES = 0x184d2a5;
const [HAS_CHECKSUM, IS_SINGLE_SEGMENT] = [4, 32];
const [IS_LAST_BLOCK, REPEATED_BYTE] = [1, 1];
const BLOCK_HEADER_BYTES = 3;
const TINY_BLOCK_BYTES = 64;
/** So few at a time that a bomb's first bytes are still unpacked and scanned. */
const MAX_TINY_BLOCKS = 16;

export async function unpackZstd(archive: Archive): Promise<void> {
  await passSkippableFrames(archive);
  if (signatureAt(await archive.reader.peek(4), 0) === FRAME)
    await decompress(archive, 'zstd', new Reader(framesOf(archive)));
}

/** lz4 has them too. */
export async function passSkippableFrames(archive: Archive): Promise<void> {
  const { reader, shell, budget } = archive;
  while (signatureAt(await reader.peek(8), 0) >>> 4 === SKIPPABLE_FRAMES && (await budget.countEntry())) {
    const length = 8 + signatureAt(await reader.peek(8), 4);
    const end = reader.position + length;
    await shell.copy(reader.stream(length));
    if (reader.position < end) archive.skip('damaged', CUT_SHORT);
  }
}

/** It only finds where each frame ends. The decoder tells of any damage. */
async function* framesOf(archive: Archive): Chunks<void> {
  const { reader, budget } = archive;
  for (let head = await reader.peek(5); signatureAt(head, 0) === FRAME; head = await reader.peek(5)) {
    const flags = head[4] ?? 0;
    const isSingle = flags & IS_SINGLE_SEGMENT;
    yield* reader.stream(5 + (isSingle ? 0 : 1) + [0, 1, 2, 4][flags & 3]! + [isSingle ? 1 : 0, 2, 4, 8][flags >> 6]!);
    for (let block = 0; !(block & IS_LAST_BLOCK);) {
      const bytes = await reader.peek(BLOCK_HEADER_BYTES);
      if (bytes.length < BLOCK_HEADER_BYTES) return;
      // All the blocks that begin in these bytes go at once, since the decoder waits each time that it asks for more.
      let [length, tinyBlocks] = [0, 0];
      while (!(block & IS_LAST_BLOCK) && length + BLOCK_HEADER_BYTES <= bytes.length && tinyBlocks < MAX_TINY_BLOCKS) {
        block = bytes.readUIntLE(length, BLOCK_HEADER_BYTES);
        if (block >> 3 < TINY_BLOCK_BYTES) tinyBlocks++;
        length += BLOCK_HEADER_BYTES + (((block >> 1) & 3) === REPEATED_BYTE ? 1 : block >> 3);
      }
      // Even a tiny block takes time.
      await budget.spend(tinyBlocks * KiB);
      if (budget.isSpent) return;
      yield* reader.stream(length);
    }
    if (flags & HAS_CHECKSUM) yield* reader.stream(4);
    await passSkippableFrames(archive);
  }
}
