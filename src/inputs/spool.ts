/**
 * The spool: one private file, unlinked as soon as it is open, and handed out in blocks. Workers inherit its
 * descriptor, so no path ever leads to scanned bytes and nothing is left behind after a crash.
 */
import { randomUUID } from 'node:crypto';
import { mkdir, open, unlink, type FileHandle } from 'node:fs/promises';
import { join } from 'node:path';
import { ServiceError } from '../errors.js';
import { limitError, MiB, type Limits } from '../limits.js';

export const BLOCK_BYTES = MiB;

export class Spool {
  /** What counts against `--max-spool`: the bytes of open matches and of unread hits. */
  charged = 0;
  private blockCount = 0;
  private freeBlocks: number[] = [];
  private truncation: Promise<unknown> = Promise.resolve();

  private constructor(
    private readonly file: FileHandle,
    private readonly limits: Limits,
  ) {}

  static async open(directory: string, limits: Limits): Promise<Spool> {
    await mkdir(directory, { recursive: true, mode: 0o700 });
    const path = join(directory, `hitstream-${randomUUID()}.spool`);
    const file = await open(path, 'wx+', 0o600);
    await unlink(path);
    return new Spool(file, limits);
  }

  get fd(): number {
    return this.file.fd;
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
    this.blockCount = 0;
    this.freeBlocks = [];
    // A failure here costs only disk space, until the next try.
    this.truncation = this.truncation.then(() => this.file.truncate(0)).catch(() => undefined);
  }

  async write(chunks: Uint8Array[], position: number): Promise<void> {
    await this.truncation;
    const length = chunks.reduce((total, chunk) => total + chunk.length, 0);
    let cause = 'ENOSPC';
    try {
      if ((await this.file.writev(chunks, position)).bytesWritten === length) return;
    } catch (error) {
      cause = (error as NodeJS.ErrnoException).code ?? 'an unknown error';
    }
    throw new ServiceError('disk_error', `Writing to the spool failed with ${cause}: free space in --spool-dir.`);
  }

  async read(position: number, length: number): Promise<Buffer> {
    const { buffer, bytesRead } = await this.file.read(Buffer.allocUnsafe(length), 0, length, position);
    if (bytesRead !== length) throw new Error(`Read ${bytesRead} of ${length} bytes from the spool`);
    return buffer;
  }

  async close(): Promise<void> {
    await this.truncation;
    await this.file.close();
  }
}
