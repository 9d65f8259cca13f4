/** Says where an input's bytes are, so that any worker can read them by offset. */
import { closeSync, constants, fstatSync, openSync, readSync } from 'node:fs';
import { MiB } from '../base/limits.js';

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
  /** Where the input begins, in a file that holds several. */
  readonly offset?: number;
}

/** `length` input bytes from `start` on, at `position` in the spool and within one block. */
export interface Extent {
  readonly start: number;
  readonly position: number;
  readonly length: number;
}

export type Source =
  | FileSource
  /** With a `fault`, the input broke off after these extents, and it says why. */
  | { readonly kind: 'spool'; readonly extents: readonly Extent[]; readonly fault?: string }
  | { readonly kind: 'inline'; readonly start: number; readonly bytes: Uint8Array };

/** A file or object cannot be read as it was listed. The scan goes on, and reports a skip. */
export class UnreadableError extends Error {
  override name = 'UnreadableError';
}

/** It blocks, so only workers use it. The last file stays open until `close`. */
export class SourceReader {
  private open: { source: FileSource; fd: number } | undefined;

  constructor(private readonly spoolFds: SpoolFds) {}

  /** Fills `target` with the input's bytes from `start` on. */
  read(source: Source, start: number, target: Uint8Array): void {
    if (source.kind !== 'file') {
      readHeld(source, this.spoolFds, start, target);
      return;
    }
    try {
      if (readFully(this.descriptorOf(source), target, (source.offset ?? 0) + start) < target.length)
        throw new UnreadableError('The file shrank during the scan.');
    } catch (error) {
      this.close();
      throw error instanceof UnreadableError ? error : new UnreadableError(describeFileError(error));
    }
  }

  close(): void {
    if (this.open) closeSync(this.open.fd);
    this.open = undefined;
  }

  private descriptorOf(source: FileSource): number {
    if (this.open?.source.path === source.path && this.open.source.inode === source.inode) return this.open.fd;
    this.close();
    // Without O_NONBLOCK, a pipe put in the file's place would hang the worker.
    const fd = openSync(Buffer.from(source.path, 'latin1'), constants.O_RDONLY | constants.O_NONBLOCK);
    this.open = { source, fd };
    if (fstatSync(fd).ino !== source.inode) throw new UnreadableError('The file was replaced during the scan.');
    return fd;
  }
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
      const { file, offset } = placeInSpool(extent.position + from - extent.start, spoolFds.length);
      filled += readFully(spoolFds[file]!, target.subarray(from - start, to - start), offset);
    }
  }
  if (filled === target.length) return;
  if (source.kind === 'spool' && source.fault !== undefined) throw new UnreadableError(source.fault);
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
