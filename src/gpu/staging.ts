/**
 * Moves bytes from files to the device. Node's thread pool reads them straight into mapped buffers, so they are copied
 * once on the host, by several cores, while earlier buffers cross the link.
 */
import { closeSync, fstatSync, read } from 'node:fs';
import pLimit from 'p-limit';
import { MiB } from '../base/limits.js';
import { PADDING } from '../protocol/batch-layout.js';
import { STAGING_BUFFERS } from '../protocol/launch.js';
import { FIRST_INHERITED_FD, type Read, type SearchAnswer, type Upload } from '../protocol/owner.js';
import { isAsListed, openSource, type FileSource } from '../protocol/source.js';
import { allocate, GPUBufferUsage, GPUMapMode, withErrorsThrown } from './device.js';
import { waitGently } from './polling.js';

/** The most that one thread of the pool reads at a time: about half a buffer. */
const READ_BYTES = 10.25 * MiB;

/**
 * Enough to keep the link busy. V8 counts mapped memory as its own, and collects all garbage whenever that has grown by
 * 64 MiB, so the buffers that are unmapped at any time must come to less.
 */
const BUFFERS_ON_LINK = 2;

/** How much of the measured time on the link is kept from one copy to the next. */
const LINK_MEMORY = 0.95;

interface Mapped {
  readonly buffer: GPUBuffer;
  readonly bytes: Uint8Array;
}

/** With a descriptor of this process. */
type OpenRead = Omit<Read, 'file'> & { readonly file: number };

export class Staging {
  /** They are made only when all before them are in use. */
  private readonly idle: Mapped[] = [];
  private readonly withBuffer = pLimit(STAGING_BUFFERS);
  private readonly withLink = pLimit(BUFFERS_ON_LINK);
  /** When the device was last seen to finish something. */
  private doneAt = 0;
  private readonly recent = { ms: 0, bytes: 0 };
  bytes = 0;

  constructor(
    private readonly device: GPUDevice,
    private readonly inherited: readonly number[],
  ) {}

  /** Returns whether everything could be read. Whatever happens, nothing is under way when it ends. */
  async upload(target: GPUBuffer, upload: Upload, size: number, ms: SearchAnswer['ms']): Promise<boolean> {
    const opened = new Map<number, FileSource>();
    try {
      const reads = this.open(upload.reads, opened);
      if (!reads) return false;
      const parts: Promise<boolean>[] = [];
      for (let from = upload.from; from < upload.to; from += size) {
        const to = Math.min(upload.to, from + size);
        const own = reads.filter(({ position, length }) => position < to && position + length > from);
        parts.push(this.withBuffer(() => this.uploadPart(target, from, to, own, size, ms)));
      }
      await Promise.allSettled(parts);
      return (
        (await Promise.all(parts)).every(Boolean) && [...opened].every(([fd, source]) => isStillListed(fd, source))
      );
    } finally {
      for (const fd of opened.keys()) closeSync(fd);
    }
  }

  /**
   * Call when a submission has finished. The queue is in order, so it had the device from the end of the one before.
   * If it is known to have taken `mostMs`, the rest of that time went to those after it.
   */
  timeOnDevice(submittedAt: number, mostMs = Infinity): number {
    const startedAt = Math.max(submittedAt, this.doneAt);
    return (this.doneAt = Math.min(performance.now(), startedAt + mostMs)) - startedAt;
  }

  /** Copies that are seen to finish together cannot be timed apart, so each gets its share of the recent ones' time. */
  private timeOnLink(bytes: number, submittedAt: number): number {
    const { recent } = this;
    recent.ms = LINK_MEMORY * recent.ms + this.timeOnDevice(submittedAt);
    recent.bytes = LINK_MEMORY * recent.bytes + bytes;
    return (bytes * recent.ms) / recent.bytes;
  }

  /** Frees the buffers that are not in use. */
  free(): void {
    for (const { buffer } of this.idle.splice(0)) {
      this.bytes -= buffer.size;
      buffer.destroy();
    }
  }

  /** On this thread, since handing so short a call to the pool takes longer than making it. */
  private open(reads: readonly Read[], opened: Map<number, FileSource>): OpenRead[] | undefined {
    try {
      return reads.map(({ file, ...place }) => {
        if (typeof file === 'number') return { ...place, file: FIRST_INHERITED_FD + this.inherited.indexOf(file) };
        const fd = openSource(file);
        opened.set(fd, file);
        return { ...place, file: fd };
      });
    } catch {
      return undefined;
    }
  }

  private async uploadPart(
    target: GPUBuffer,
    from: number,
    to: number,
    reads: readonly OpenRead[],
    size: number,
    ms: SearchAnswer['ms'],
  ): Promise<boolean> {
    const { device } = this;
    const { buffer, bytes } = this.idle.pop() ?? (await this.create(size));
    const startedAt = performance.now();
    const wasRead = await fill(bytes.subarray(0, to - from), from, reads);
    ms.read += performance.now() - startedAt;
    await this.withLink(async () => {
      const submittedAt = performance.now();
      buffer.unmap();
      await withErrorsThrown(device, () => {
        const encoder = device.createCommandEncoder();
        // Other batches may be using these tables already.
        if (wasRead) encoder.copyBufferToBuffer(buffer, 0, target, from, to - from);
        device.queue.submit([encoder.finish()]);
        return buffer.mapAsync(GPUMapMode.WRITE);
      });
      ms.upload += this.timeOnLink(to - from, submittedAt);
      this.idle.push({ buffer, bytes: new Uint8Array(buffer.getMappedRange()) });
    });
    return wasRead;
  }

  private async create(size: number): Promise<Mapped> {
    const buffer = await allocate(this.device, 'staging', size, GPUBufferUsage.MAP_WRITE | GPUBufferUsage.COPY_SRC);
    this.bytes += size;
    await waitGently(this.device, buffer.mapAsync(GPUMapMode.WRITE));
    return { buffer, bytes: new Uint8Array(buffer.getMappedRange()) };
  }
}

function isStillListed(fd: number, source: FileSource): boolean {
  try {
    return isAsListed(fstatSync(fd), source);
  } catch {
    return false;
  }
}

/** `bytes` stand for the positions from `from` on. It never rejects, since they must stay mapped until the last read has ended. */
async function fill(bytes: Uint8Array, from: number, reads: readonly OpenRead[]): Promise<boolean> {
  const results: Promise<boolean>[] = [];
  let filled = 0;
  for (const { file, offset, position, length } of reads) {
    const [start, end] = [Math.max(position - from, 0), Math.min(position + length - from, bytes.length)];
    bytes.fill(PADDING, filled, start);
    filled = Math.max(filled, end);
    for (let at = start; at < end; at += READ_BYTES) {
      const wanted = Math.min(READ_BYTES, end - at);
      const inFile = offset + from + at - position;
      results.push(
        new Promise((resolve) => read(file, bytes, at, wanted, inFile, (_, count) => resolve(count === wanted))),
      );
    }
  }
  bytes.fill(PADDING, filled);
  return (await Promise.all(results)).every(Boolean);
}
