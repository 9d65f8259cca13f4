/**
 * The spool: private files, unlinked as soon as they are open, and handed out in blocks. Workers inherit their
 * descriptors, so no path ever leads to scanned bytes and nothing is left behind after a crash. There are several
 * files because the kernel lets only one thread at a time write to each.
 */
import { randomUUID } from 'node:crypto';
import { mkdir, open, unlink, type FileHandle } from 'node:fs/promises';
import { availableParallelism } from 'node:os';
import { join } from 'node:path';
import { ServiceError } from '../../base/errors.js';
import { limitError, type Limits } from '../../base/limits.js';
import { BLOCK_BYTES, placeInSpool, type SpoolFds } from '../../protocol/source.js';

const FILE_COUNT = Math.min(32, 2 * availableParallelism());

export function throwSpoolError(error: unknown): never {
  const cause = (error as NodeJS.ErrnoException).code ?? 'an unknown error';
  throw new ServiceError('disk_error', `Writing to the spool failed with ${cause}: free space in --spool-dir.`);
}

export class Spool {
  /** What counts against `--max-spool`: the bytes of open matches and of unread hits. */
  charged = 0;
  private blockCount = 0;
  private freeBlocks: number[] = [];
  private truncation: Promise<unknown> = Promise.resolve();

  private constructor(
    private readonly files: readonly FileHandle[],
    private readonly limits: Limits,
  ) {}

  static async open(directory: string, limits: Limits): Promise<Spool> {
    await mkdir(directory, { recursive: true, mode: 0o700 });
    const files = Array.from({ length: FILE_COUNT }, async () => {
      const path = join(directory, `hitstream-${randomUUID()}.spool`);
      const file = await open(path, 'wx+', 0o600);
      await unlink(path);
      return file;
    });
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
    return (this.blockCount - this.freeBlocks.length) * BLOCK_BYTES;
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

  free(position: number): void {
    this.freeBlocks.push(position);
    if (this.allocatedBytes > 0) return;
    const used = this.files.slice(0, this.blockCount);
    this.blockCount = 0;
    this.freeBlocks = [];
    // A failure here costs only disk space, until the next try.
    this.truncation = this.truncation.then(() => Promise.allSettled(used.map((file) => file.truncate(0))));
  }

  /** Within one block, as `read` is. */
  async write(bytes: Uint8Array, position: number): Promise<void> {
    await this.truncation;
    const { file, offset } = placeInSpool(position, this.files.length);
    const { bytesWritten } = await this.files[file]!.write(bytes, 0, bytes.length, offset).catch(throwSpoolError);
    if (bytesWritten < bytes.length) throwSpoolError({ code: 'ENOSPC' });
  }

  async read(position: number, length: number): Promise<Buffer> {
    const { file, offset } = placeInSpool(position, this.files.length);
    const { buffer, bytesRead } = await this.files[file]!.read(Buffer.allocUnsafe(length), 0, length, offset);
    if (bytesRead !== length) throw new Error(`Read ${bytesRead} of ${length} bytes from the spool`);
    return buffer;
  }

  async close(): Promise<void> {
    await this.truncation;
    await Promise.all(this.files.map((file) => file.close()));
  }
}
