/**
 * Moves bytes from files to the device. Node's thread pool reads them straight into mapped buffers, so they are copied
 * once on the host, by all cores, while earlier buffers cross the link.
 */
import * as fs from 'node:fs';
import { promisify } from 'node:util';
import pLimit from 'p-limit';
import { MiB } from '../base/limits.js';
import { PADDING } from '../protocol/batch-layout.js';
import { STAGING_BUFFERS } from '../protocol/launch.js';
import { FIRST_INHERITED_FD, type SearchAnswer, type Upload } from '../protocol/owner.js';
import type { FileSource } from '../protocol/source.js';
import { allocate, GPUBufferUsage, GPUMapMode, withErrorsThrown } from './device.js';
import { waitGently } from './polling.js';

const [open, read, fstat] = [promisify(fs.open), promisify(fs.read), promisify(fs.fstat)];

/** What one thread of the pool reads at a time. */
const READ_BYTES = 2 * MiB;

export class Staging {
  /** Mapped, and made only when all before them are in use. */
  private readonly idle: GPUBuffer[] = [];
  private readonly limit = pLimit(STAGING_BUFFERS);
  /** When the device was last seen to finish something. */
  private doneAt = 0;
  bytes = 0;

  constructor(
    private readonly device: GPUDevice,
    private readonly inherited: readonly number[],
  ) {}

  /** Returns whether everything could be read. Whatever happens, nothing is under way when it ends. */
  async upload(target: GPUBuffer, { from, to, reads }: Upload, size: number, ms: SearchAnswer['ms']): Promise<boolean> {
    const parts: Promise<boolean>[] = [];
    for (let start = from; start < to; start += size) {
      const end = Math.min(to, start + size);
      const own = reads.filter(({ position, length }) => position < end && position + length > start);
      parts.push(this.limit(() => this.uploadPart(target, { from: start, to: end, reads: own }, size, ms)));
    }
    await Promise.allSettled(parts);
    return (await Promise.all(parts)).every(Boolean);
  }

  /** Call when a submission has finished. The queue is in order, so it had the device from the end of the one before. */
  timeOnDevice(submittedAt: number): number {
    const startedAt = Math.max(submittedAt, this.doneAt);
    return (this.doneAt = performance.now()) - startedAt;
  }

  /** Only while no upload is under way. */
  free(): void {
    for (const buffer of this.idle.splice(0)) buffer.destroy();
    this.bytes = 0;
  }

  private async uploadPart(
    target: GPUBuffer,
    part: Omit<Upload, 'target'>,
    size: number,
    ms: SearchAnswer['ms'],
  ): Promise<boolean> {
    const { device } = this;
    const buffer = this.idle.pop() ?? (await this.create(size));
    const startedAt = performance.now();
    const wasRead = await this.fill(new Uint8Array(buffer.getMappedRange(0, part.to - part.from)), part);
    buffer.unmap();
    const submittedAt = performance.now();
    await withErrorsThrown(device, () => {
      const encoder = device.createCommandEncoder();
      // Other batches may be using these tables already.
      if (wasRead) encoder.copyBufferToBuffer(buffer, 0, target, part.from, part.to - part.from);
      device.queue.submit([encoder.finish()]);
      return buffer.mapAsync(GPUMapMode.WRITE);
    });
    ms.read += submittedAt - startedAt;
    ms.upload += this.timeOnDevice(submittedAt);
    this.idle.push(buffer);
    return wasRead;
  }

  private async create(size: number): Promise<GPUBuffer> {
    const buffer = await allocate(this.device, 'staging', size, GPUBufferUsage.MAP_WRITE | GPUBufferUsage.COPY_SRC);
    this.bytes += size;
    await waitGently(this.device, buffer.mapAsync(GPUMapMode.WRITE));
    return buffer;
  }

  private async fill(bytes: Uint8Array, { from, to, reads }: Omit<Upload, 'target'>): Promise<boolean> {
    let filled = 0;
    const results = reads.map(({ file, offset, position, length }) => {
      const [start, end] = [Math.max(position, from) - from, Math.min(position + length, to) - from];
      bytes.fill(PADDING, filled, start);
      filled = Math.max(filled, end);
      const [target, at] = [bytes.subarray(start, end), offset + from + start - position];
      if (typeof file !== 'number') return readFile(file, target, at).catch(() => false);
      return readAll(FIRST_INHERITED_FD + this.inherited.indexOf(file), target, at);
    });
    bytes.fill(PADDING, filled);
    return (await Promise.all(results)).every(Boolean);
  }
}

async function readFile(source: FileSource, target: Uint8Array, offset: number): Promise<boolean> {
  // Without O_NONBLOCK, a pipe put in the file's place would take a thread for good.
  const fd = await open(Buffer.from(source.path, 'latin1'), fs.constants.O_RDONLY | fs.constants.O_NONBLOCK);
  try {
    if (!(await readAll(fd, target, offset))) return false;
    const { ino, size, mtimeMs } = await fstat(fd);
    return ino === source.inode && (size !== source.size || mtimeMs === source.mtimeMs);
  } finally {
    fs.close(fd, () => undefined);
  }
}

/** It never rejects, since the memory must stay mapped until the last read has ended. */
async function readAll(fd: number, target: Uint8Array, offset: number): Promise<boolean> {
  const results: Promise<boolean>[] = [];
  for (let at = 0; at < target.length; at += READ_BYTES) {
    const length = Math.min(READ_BYTES, target.length - at);
    results.push(
      read(fd, target, at, length, offset + at).then(
        ({ bytesRead }) => bytesRead === length,
        () => false,
      ),
    );
  }
  return (await Promise.all(results)).every(Boolean);
}
