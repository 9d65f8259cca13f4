/**
 * Says where the GPU's owner finds a batch's bytes. It reads large ranges from their sources. The rest would take too
 * much of its one thread, so the worker reads them, and leaves them in its exchange file.
 */
import { ftruncateSync, writeSync } from 'node:fs';
import { KiB, MiB } from '../base/limits.js';
import type { Span } from '../protocol/hit.js';
import type { Read, Upload } from '../protocol/owner.js';
import { LARGE_BYTES } from '../protocol/piece.js';
import { placeInSpool, type SpoolFds } from '../protocol/source.js';
import type { TextRange } from './batch-text.js';

const EXCHANGE_BYTES = 8 * MiB;
/** A block goes in steps of about this size, so that other batches get their turn at the disk in between. */
const STEP_BYTES = 64 * MiB;

/** Stays in the cache between reading and writing. */
const CHUNK_BYTES = 256 * KiB;

/** Emptied this soon, the file is seldom written to the disk. */
const IDLE_MS = 1000;

/** Fills `target` with the bytes from `position` on. */
export type Writer = (target: Uint8Array, position: number) => unknown;

export class ExchangeError extends Error {}

export class Exchange {
  private readonly chunk = Buffer.allocUnsafeSlow(CHUNK_BYTES);
  private emptying: NodeJS.Timeout | undefined;

  constructor(
    private readonly fd: number,
    private readonly spoolFds: SpoolFds,
  ) {}

  /** Each upload must be over before the next is asked for. Without `ranges`, all bytes go through the file. */
  *uploads(target: Upload['target'], length: number, write: Writer, ranges?: readonly TextRange[]): Generator<Upload> {
    clearTimeout(this.emptying);
    let [from, used, reads] = [0, 0, [] as Read[]];
    try {
      for (const part of ranges ? this.partsOf(ranges) : [{ start: 0, end: length }]) {
        if ('file' in part) {
          reads.push(part);
          while (part.position + part.length > from + STEP_BYTES) {
            const to = Math.max(from + STEP_BYTES, part.position & ~3);
            yield { target, from, to, reads };
            [from, used, reads] = [to, 0, [part]];
          }
          continue;
        }
        for (let position = part.start; position < part.end;) {
          if (used === EXCHANGE_BYTES) {
            yield { target, from, to: position, reads };
            [from, used, reads] = [position, 0, []];
          }
          const read = {
            file: this.fd,
            offset: used,
            position,
            length: Math.min(part.end - position, EXCHANGE_BYTES - used),
          };
          this.copy(read, write);
          reads.push(read);
          used += read.length;
          position += read.length;
        }
      }
      yield { target, from, to: length, reads };
    } finally {
      this.emptying = setTimeout(() => this.empty(), IDLE_MS).unref();
    }
  }

  /** Not in the thread pool: from there it could strike during the next batch, whose bytes would turn into zeros. */
  private empty(): void {
    try {
      ftruncateSync(this.fd);
    } catch {
      // That costs only disk space.
    }
  }

  /** The owner's own reads, and between them the spans of the batch that hold the other ranges. */
  private partsOf(ranges: readonly TextRange[]): (Read | Span)[] {
    const parts: (Read | { start: number; end: number })[] = [];
    for (const range of ranges) {
      const reads = this.readsOf(range);
      const last = parts.at(-1);
      // The device copies whole words.
      const [start, end] = [(range.start - range.origin) & ~3, (range.end - range.origin + 3) & ~3];
      if (reads) parts.push(...reads);
      else if (last && 'end' in last) last.end = end;
      else parts.push({ start, end });
    }
    return parts;
  }

  private readsOf({ source, origin, start, end }: TextRange): Read[] | undefined {
    if (end - start < LARGE_BYTES) return undefined;
    if (source.kind === 'file')
      return [{ file: source, offset: (source.offset ?? 0) + start, position: start - origin, length: end - start }];
    if (source.kind !== 'spool') return undefined;
    const reads = source.extents.flatMap((extent): Read[] => {
      const [from, to] = [Math.max(start, extent.start), Math.min(end, extent.start + extent.length)];
      const { file, offset } = placeInSpool(extent.position + from - extent.start, this.spoolFds.length);
      return from < to ? [{ file: this.spoolFds[file]!, offset, position: from - origin, length: to - from }] : [];
    });
    return reads.reduce((total, { length }) => total + length, 0) === end - start ? reads : undefined;
  }

  private copy({ offset, position, length }: Read, write: Writer): void {
    for (let at = 0; at < length; at += CHUNK_BYTES) {
      const chunk = this.chunk.subarray(0, Math.min(CHUNK_BYTES, length - at));
      write(chunk, position + at);
      try {
        if (writeSync(this.fd, chunk, 0, chunk.length, offset + at) === chunk.length) continue;
      } catch {
        // As after a short write, the disk is full.
      }
      throw new ExchangeError();
    }
  }
}
