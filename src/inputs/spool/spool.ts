/**
 * The spool: private files, unlinked as soon as they are open, and handed out in blocks. Workers inherit their
 * descriptors, so no path ever leads to scanned bytes and nothing is left behind after a crash. There are several
 * files because the kernel lets only one thread at a time write to each. A few more blocks, at negative positions, are
 * in memory that all threads share, so that an upload reaches the disk only when its scan falls behind.
 */
import { mkdir, type FileHandle } from 'node:fs/promises';
import { availableParallelism } from 'node:os';
import { copyShared, totalLength } from '../../base/buffers.js';
import { ServiceError } from '../../base/errors.js';
import { limitError, type Limits } from '../../base/limits.js';
import { openPrivateFile } from '../../base/private-file.js';
import { BLOCK_BYTES, placeInSpool, type SpoolFds } from '../../protocol/source.js';

const FILE_COUNT = Math.min(32, 2 * availableParallelism());
/** Enough for what the workers are reading and what arrives meanwhile. It takes no room until it is used. */
const MEMORY_BLOCKS = Math.min(128, 8 * availableParallelism());

/** Writing to new pages takes several times as long, so the files are emptied only after they have been unused this long. */
const IDLE_MS = 1000;

const sharedBlocks = (): Buffer => Buffer.from(new SharedArrayBuffer(MEMORY_BLOCKS * BLOCK_BYTES));

/** Puts chunks end to end at the start of shared memory. */
export type Copy = (chunks: readonly Uint8Array[], target: Uint8Array) => Promise<void> | undefined;

const copyHere: Copy = (chunks, target) => {
  let at = 0;
  for (const chunk of chunks) at += copyShared(chunk, target.subarray(at));
  return undefined;
};

export function throwSpoolError(error: unknown): never {
  const cause = (error as NodeJS.ErrnoException).code ?? 'an unknown error';
  throw new ServiceError('disk_error', `Writing to the spool failed with ${cause}: free space in --spool-dir.`);
}

export class Spool {
  /** What counts against `--max-spool`: the bytes of open matches and of unread hits. */
  charged = 0;
  private blockCount = 0;
  private freeBlocks: number[] = [];
  private memory = sharedBlocks();
  private readonly freeMemory = Array.from({ length: MEMORY_BLOCKS }, (_, i) => -(i + 1) * BLOCK_BYTES);
  private truncation: Promise<unknown> = Promise.resolve();
  private emptying: NodeJS.Timeout | undefined;

  private constructor(
    private readonly files: readonly FileHandle[],
    private readonly limits: Limits,
  ) {}

  static async open(directory: string, limits: Limits): Promise<Spool> {
    await mkdir(directory, { recursive: true, mode: 0o700 });
    const files = Array.from({ length: FILE_COUNT }, () => openPrivateFile(directory));
    return new Spool(await Promise.all(files), limits);
  }

  get fds(): SpoolFds {
    return this.files.map(({ fd }) => fd);
  }

  /** Resolves when the blocks allocated so far can be written to. */
  get writable(): Promise<unknown> {
    return this.truncation;
  }

  get allocatedBytes(): number {
    return (this.blockCount - this.freeBlocks.length + MEMORY_BLOCKS - this.freeMemory.length) * BLOCK_BYTES;
  }

  /** A negative amount gives room back. */
  charge(bytes: number): void {
    if (bytes > 0 && this.charged + bytes > this.limits.maxSpool)
      throw limitError(this.limits, 'maxSpool', 'spool_full');
    this.charged += bytes;
  }

  /** Returns the block's position. The one freed last comes first, since it is still in the page cache. */
  allocate(): number {
    return this.freeBlocks.pop() ?? this.blockCount++ * BLOCK_BYTES;
  }

  /** The same, but in memory while there is some. */
  allocateBriefly(): number {
    return this.freeMemory.pop() ?? this.allocate();
  }

  /** A view of a block's bytes, if it is in memory. */
  inMemory(position: number, length: number): Buffer | undefined {
    const start = this.memory.length + position;
    return position < 0 ? this.memory.subarray(start, start + length) : undefined;
  }

  free(position: number): void {
    (position < 0 ? this.freeMemory : this.freeBlocks).push(position);
    if (position < 0 || this.freeBlocks.length < this.blockCount) return;
    clearTimeout(this.emptying);
    this.emptying = setTimeout(() => this.emptyIfUnused(), IDLE_MS).unref();
  }

  /** Swaps the blocks in memory for untouched ones, if none is in use. */
  dropMemory(): void {
    if (this.freeMemory.length === MEMORY_BLOCKS) this.memory = sharedBlocks();
  }

  /** Within one block, as `read` is. */
  async write(chunks: Uint8Array[], position: number, copy: Copy = copyHere): Promise<void> {
    if (position < 0) {
      await copy(chunks, this.memory.subarray(this.memory.length + position));
      return;
    }
    await this.truncation;
    const { file, offset } = placeInSpool(position, this.files.length);
    const { bytesWritten } = await this.files[file]!.writev(chunks, offset).catch(throwSpoolError);
    if (bytesWritten < totalLength(chunks)) throwSpoolError({ code: 'ENOSPC' });
  }

  async read(position: number, length: number): Promise<Buffer> {
    if (position < 0) return Buffer.allocUnsafe(length).fill(this.inMemory(position, length)!);
    const { file, offset } = placeInSpool(position, this.files.length);
    const { buffer, bytesRead } = await this.files[file]!.read(Buffer.allocUnsafe(length), 0, length, offset);
    if (bytesRead !== length) throw new Error(`Read ${bytesRead} of ${length} bytes from the spool`);
    return buffer;
  }

  async close(): Promise<void> {
    clearTimeout(this.emptying);
    await this.truncation;
    await Promise.all(this.files.map((file) => file.close()));
  }

  private emptyIfUnused(): void {
    if (this.freeBlocks.length < this.blockCount) return;
    const used = this.files.slice(0, this.blockCount);
    this.blockCount = 0;
    this.freeBlocks = [];
    // A failure here costs only disk space, until the next try.
    this.truncation = this.truncation.then(() => Promise.allSettled(used.map((file) => file.truncate(0))));
  }
}
