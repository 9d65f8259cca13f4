/** lz4, in frames or in the legacy form of the Linux kernel. The library decodes a block at a time, so memory stays flat. */
import type { XXHashAPI } from 'xxhash-wasm';
import { KiB, MiB } from '../../base/limits.js';
import { Reader, type Chunks } from '../reader.js';
import { BAD_CHECKSUM, CORRUPT, CUT_SHORT, type Archive } from './archive.js';
import type { Budget } from './budget.js';
import { Kept } from './kept.js';
import { signatureAt } from './zip-records.js';
import { passSkippableFrames } from './zstd.js';

const [FRAME, LEGACY] = [0x184d2204, 0x184c2102];
const [HAS_DICTIONARY, HAS_CHECKSUM, HAS_SIZE, HAS_BLOCK_CHECKSUMS, IS_INDEPENDENT] = [1, 4, 8, 16, 32];
const IS_STORED = 2 ** 31;
const HISTORY_BYTES = 64 * KiB;
const LEGACY_BLOCK_BYTES = 8 * MiB;
/** No block unpacks to more than this many times its size. */
const MAX_RATIO = 255;

let hashes: Promise<XXHashAPI> | undefined;
let decoder: Promise<typeof import('lz4-napi')> | undefined;

export function unpackLz4(archive: Archive): Promise<void> {
  return archive.member(new Reader(contentOf(archive)));
}

async function* contentOf(archive: Archive): Chunks<void> {
  const { reader, budget } = archive;
  while (await budget.countEntry()) {
    await passSkippableFrames(archive);
    const mark = signatureAt(await reader.peek(4), 0);
    if (mark !== FRAME && mark !== LEGACY) return;
    reader.take(4);
    const kept = new Kept(archive);
    const fault = yield* mark === FRAME ? frame(archive) : legacyFrame(archive);
    await kept.end(fault !== undefined);
    if (fault) {
      archive.skip('damaged', fault);
      return;
    }
  }
}

/** Returns what is wrong with it, if anything. */
async function* frame({ reader, budget }: Archive): Chunks<string | undefined> {
  const [flags = 0, sizes = 0] = await reader.read(2);
  await reader.read((flags & HAS_SIZE ? 8 : 0) + (flags & HAS_DICTIONARY ? 4 : 0) + 1);
  const maxLength = 2 ** (8 + 2 * ((sizes >> 4) & 7));
  const xxhash = await (hashes ??= import('xxhash-wasm').then(({ default: load }) => load()));
  const sum = xxhash.create32();
  let history: Buffer | undefined;
  while (!budget.isSpent) {
    if ((await reader.peek(4)).length < 4) return CUT_SHORT;
    const word = reader.take(4).readUInt32LE();
    if (word === 0) break;
    const length = word % IS_STORED;
    if (length > maxLength) return CORRUPT;
    const packed = (await reader.peek(length)).subarray(0, length);
    if (packed.length < length) return CUT_SHORT;
    const block = word >= IS_STORED ? Buffer.from(packed) : await decode(packed, maxLength, history);
    if (!block) return CORRUPT;
    const blockSum = flags & HAS_BLOCK_CHECKSUMS ? xxhash.h32Raw(packed) : undefined;
    reader.take(length);
    if (blockSum !== undefined && signatureAt(await reader.read(4), 0) !== blockSum) return BAD_CHECKSUM;
    if (flags & HAS_CHECKSUM) sum.update(block);
    if (!(flags & IS_INDEPENDENT))
      history = Buffer.concat(history ? [history, block] : [block]).subarray(-HISTORY_BYTES);
    yield await spendOn(block, budget);
  }
  if (!(flags & HAS_CHECKSUM)) return undefined;
  if ((await reader.peek(4)).length < 4) return CUT_SHORT;
  return reader.take(4).readUInt32LE() === sum.digest() ? undefined : BAD_CHECKSUM;
}

/** It has no end mark: it goes on while the next number could be a block's length. */
async function* legacyFrame({ reader, budget }: Archive): Chunks<string | undefined> {
  while (!budget.isSpent) {
    const length = signatureAt(await reader.peek(4), 0);
    if (length === 0 || length > 2 * LEGACY_BLOCK_BYTES) break;
    const packed = (await reader.peek(4 + length)).subarray(4, 4 + length);
    if (packed.length < length) return CUT_SHORT;
    const block = await decode(packed, LEGACY_BLOCK_BYTES);
    if (!block) return CORRUPT;
    reader.take(4 + length);
    yield await spendOn(block, budget);
  }
  return undefined;
}

/** Even a tiny block takes time. */
async function spendOn(block: Buffer, budget: Budget): Promise<Buffer> {
  return block.subarray(0, await budget.spend(Math.max(block.length, KiB)));
}

async function decode(packed: Buffer, maxLength: number, history?: Buffer): Promise<Buffer | undefined> {
  // The library takes the room that it may fill from the first four bytes.
  const sized = Buffer.concat([Buffer.alloc(4), packed]);
  sized.writeUInt32LE(Math.min(maxLength, MAX_RATIO * packed.length));
  try {
    return (await (decoder ??= import('lz4-napi'))).uncompressSync(sized, history);
  } catch {
    return undefined;
  }
}
