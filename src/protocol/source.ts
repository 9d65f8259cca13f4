/** Says where an input's bytes are, so that any worker can read them by offset. */
import { closeSync, constants, fstatSync, openSync, readSync, type Stats } from 'node:fs';
import { copyShared } from '../base/buffers.js';
import { KiB, MiB } from '../base/limits.js';

export const BLOCK_BYTES = MiB;

/** The spool's files, over which its blocks are dealt in turn. */
export type SpoolFds = readonly number[];

/** Which of the spool's files holds a position, and where. */
export function placeInSpool(position: number, fileCount: number): { file: number; offset: number } {
  const block = Math.floor(position / BLOCK_BYTES);
  return { file: block % fileCount, offset: Math.floor(block / fileCount) * BLOCK_BYTES + (position % BLOCK_BYTES) };
}

export interface FileSource {
  readonly kind: 'file';
  /** The bytes of the path as Latin-1, since a file name need not be UTF-8. */
  readonly path: string;
  /** The file that was listed, so that another one put in its place is noticed. */
  readonly inode: number;
  /** As it was listed, so that an edit in place is noticed. The service's own files have neither. */
  readonly size?: number | undefined;
  readonly mtimeMs?: number | undefined;
  /** Where the input begins, in a file that holds several. */
  readonly offset?: number;
}

/** `length` input bytes from `start` on, at `position` in the spool and within one block. */
export interface Extent {
  readonly start: number;
  readonly position: number;
  readonly length: number;
  /** Set if the block is in memory that all threads share. Its `position` is then in no file. */
  readonly bytes?: Uint8Array | undefined;
}

export type Source =
  | FileSource
  /** In `memory`, some extents have their `bytes`. With a `fault`, the input broke off after them all, and it says why. */
  | { readonly kind: 'spool' | 'memory'; readonly extents: readonly Extent[]; readonly fault?: string }
  | { readonly kind: 'inline'; readonly start: number; readonly bytes: Uint8Array };

/** A file or object cannot be read as it was listed. The scan goes on, and reports a skip. */
export class UnreadableError extends Error {
  override name = 'UnreadableError';
}

/** A file up to this size is read in an instant, so the look at it when it is opened is enough. */
const SMALL_FILE_BYTES = 64 * KiB;
/** A write that adds to a file sets its time first, and its size up to this much later. */
const APPEND_MS = 250;

/** It blocks, so only workers use it. The last file stays open until `close`. */
export class SourceReader {
  private open: { source: FileSource; fd: number; isUnchecked: boolean } | undefined;
  private checksLater = false;

  constructor(private readonly spoolFds: SpoolFds) {}

  /** Fills `target` with the input's bytes from `start` on. */
  read(source: Source, start: number, target: Uint8Array): void {
    if (source.kind !== 'file') {
      readHeld(source, this.spoolFds, start, target);
      return;
    }
    try {
      const fd = this.descriptorOf(source);
      if (readFully(fd, target, (source.offset ?? 0) + start) < target.length)
        throw new UnreadableError('The file shrank during the scan.');
      this.open!.isUnchecked = (source.size ?? 0) > SMALL_FILE_BYTES;
    } catch (error) {
      this.fail(error);
    }
    if (!this.checksLater) this.check();
  }

  /** Runs `work`, which reads one input. A look at the file after the last read shows an edit during any of them. */
  checkOnce<T>(work: () => T): T {
    this.checksLater = true;
    try {
      return work();
    } finally {
      this.checksLater = false;
      this.check();
    }
  }

  close(): void {
    if (this.open) closeSync(this.open.fd);
    this.open = undefined;
  }

  private check(): void {
    const { open } = this;
    if (!open?.isUnchecked) return;
    open.isUnchecked = false;
    try {
      checkUnchanged(open.fd, open.source);
    } catch (error) {
      this.fail(error);
    }
  }

  private fail(error: unknown): never {
    this.close();
    throw error instanceof UnreadableError ? error : new UnreadableError(describeFileError(error));
  }

  private descriptorOf(source: FileSource): number {
    const last = this.open?.source;
    if (last?.path === source.path && last.inode === source.inode && last.mtimeMs === source.mtimeMs)
      return this.open!.fd;
    this.check();
    this.close();
    const fd = openSource(source);
    this.open = { source, fd, isUnchecked: false };
    checkUnchanged(fd, source);
    return fd;
  }
}

/** Without O_NONBLOCK, a pipe put in the file's place would hang the thread. */
export const openSource = ({ path }: FileSource): number =>
  openSync(Buffer.from(path, 'latin1'), constants.O_RDONLY | constants.O_NONBLOCK);

/** A file that has grown passes, since a log does that all the time. */
export const isAsListed = (found: Stats, { inode, size, mtimeMs }: FileSource): boolean =>
  found.ino === inode && (found.size !== size || found.mtimeMs === mtimeMs);

function checkUnchanged(fd: number, source: FileSource): void {
  const { inode, size } = source;
  const found = fstatSync(fd);
  if (isAsListed(found, source)) return;
  if (found.ino !== inode) throw new UnreadableError('The file was replaced during the scan.');
  const pause = new Int32Array(new SharedArrayBuffer(4));
  while (Math.abs(Date.now() - found.mtimeMs) < APPEND_MS && fstatSync(fd).size === size) Atomics.wait(pause, 0, 0, 2);
  if (fstatSync(fd).size === size) throw new UnreadableError('The file was edited during the scan.');
}

/** For a single read. */
export function readSource(source: Source, spoolFds: SpoolFds, start: number, target: Uint8Array): void {
  const reader = new SourceReader(spoolFds);
  reader.read(source, start, target);
  reader.close();
}

function readHeld(source: Exclude<Source, FileSource>, spoolFds: SpoolFds, start: number, target: Uint8Array): void {
  let filled = 0;
  if (source.kind === 'inline') {
    const part = source.bytes.subarray(start - source.start, start - source.start + target.length);
    target.set(part);
    filled = part.length;
  } else {
    for (const extent of source.extents) {
      const from = Math.max(start, extent.start);
      const to = Math.min(start + target.length, extent.start + extent.length);
      if (from >= to) continue;
      if (extent.bytes) {
        filled += copyShared(extent.bytes.subarray(from - extent.start), target.subarray(from - start, to - start));
        continue;
      }
      const { file, offset } = placeInSpool(extent.position + from - extent.start, spoolFds.length);
      filled += readFully(spoolFds[file]!, target.subarray(from - start, to - start), offset);
    }
  }
  if (filled === target.length) return;
  if (source.kind !== 'inline' && source.fault !== undefined) throw new UnreadableError(source.fault);
  throw new Error(`Read ${filled} of ${target.length} held bytes at offset ${start}`);
}

function readFully(fd: number, target: Uint8Array, position: number): number {
  let filled = 0;
  for (let count = -1; count !== 0 && filled < target.length; filled += count) {
    count = readSync(fd, target, filled, target.length - filled, position + filled);
  }
  return filled;
}

/** Node's message without the server's own path, which follows the comma. */
export function describeFileError(error: unknown): string {
  return `It cannot be read (${(error as Error).message.split(',')[0]!}).`;
}
