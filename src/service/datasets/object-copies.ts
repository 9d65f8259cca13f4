/**
 * One dataset's copies of objects, by stamp. Workers resolve hits from local files, so an object can be resident only
 * if it has a copy, and one that has is not fetched again.
 */
import { unlessAborted } from '../../base/abort.js';
import { ServiceError } from '../../base/errors.js';
import { MiB } from '../../base/limits.js';
import type { Content, Input } from '../../inputs/input.js';
import type { Wanted } from '../../inputs/s3/buckets.js';
import { skipOf } from '../../inputs/s3/download.js';
import { chunksOf } from '../../inputs/spool/chunks.js';
import { signatureOfFile } from '../../inputs/unpack/sniff.js';
import type { Skip } from '../../protocol/skip.js';
import type { FileSource } from '../../protocol/source.js';
import type { Pack } from '../store/store.js';
import type { DatasetContext } from './context.js';
import { Shared, type Lease } from './shared.js';

export interface Copy extends Pick<Input, 'content' | 'signature'> {
  /** Its file, which goes with the last copy in it. */
  readonly file: Shared;
}

/** A file that is being written. */
interface Batch {
  readonly pack: Pack;
  readonly file: Shared;
  readonly copies: Map<string, Copy>;
  bytes: number;
}

/** Small objects share a file until it is this long. A longer one is alone in its file, so that it goes when it changes. */
const SHARED_BYTES = MiB;

export function stampOf({ bucket, object: { key, size, etag } }: Wanted): string {
  return JSON.stringify([bucket, key, size, etag]);
}

export class ObjectCopies {
  private readonly copies = new Map<string, Copy>();
  private lastTurn: Promise<unknown> = Promise.resolve();

  constructor(private readonly context: DatasetContext) {}

  /**
   * Drops the copies that are not `current`, and fetches what is wanted and has none. Gives, by stamp, each copy or
   * why the object could not be read; what there is no room for has neither. Scans take turns, so none fetches twice.
   */
  update(wanted: readonly Wanted[], current: ReadonlySet<string>, lease: Lease): Promise<Map<string, Copy | Skip>> {
    const turn = this.lastTurn.then(async () => {
      lease.signal.throwIfAborted();
      this.keepOnly(current);
      const found = new Map<string, Copy | Skip>(await this.fetch(wanted, lease.signal));
      for (const [stamp, copy] of this.copies) found.set(stamp, copy);
      for (const file of new Set([...this.copies.values()].map((copy) => copy.file))) lease.keep(file);
      return found;
    });
    this.lastTurn = turn.catch(() => undefined);
    this.context.chores.add(this.lastTurn);
    return unlessAborted(turn, lease.signal);
  }

  keepOnly(stamps: ReadonlySet<string>): void {
    for (const [stamp, { file }] of this.copies) {
      if (stamps.has(stamp)) continue;
      this.copies.delete(stamp);
      file.release();
    }
  }

  private async fetch(wanted: readonly Wanted[], signal: AbortSignal): Promise<Map<string, Skip>> {
    const { host, log, copyRoom } = this.context;
    const skips = new Map<string, Skip>();
    const missing = new Map<string, Wanted>();
    let reserved = 0;
    for (const next of wanted) {
      const [stamp, { size, etag }] = [stampOf(next), next.object];
      // Without an ETag, nothing would tell when the copy is out of date.
      if (this.copies.has(stamp) || missing.has(stamp) || !etag || reserved + size > copyRoom.bytes) continue;
      missing.set(stamp, next);
      reserved += size;
    }
    if (missing.size === 0) return skips;

    copyRoom.bytes -= reserved;
    const stamps = missing.keys();
    let batch: Batch | undefined;
    try {
      for await (const entry of host.buckets.fetch([...missing.values()], signal)) {
        const stamp = stamps.next().value!;
        if (entry.type === 'skip') {
          skips.set(stamp, entry.skip);
          continue;
        }
        const { size } = entry.object!;
        try {
          if (batch && Math.max(batch.bytes, size) >= SHARED_BYTES) {
            await this.publish(batch, signal);
            batch = undefined;
          }
          batch ??= await this.begin();
          batch.bytes += size;
          reserved -= size;
          const content = batch.pack.content(await batch.pack.add(chunksOf(entry.content, host.spool)));
          batch.copies.set(stamp, { content, signature: entry.signature, file: batch.file });
        } catch (error) {
          skips.set(stamp, skipOf(entry.name, error));
        } finally {
          entry.content.close();
        }
      }
      if (batch) await this.publish(batch, signal);
      batch = undefined;
    } catch (err) {
      if (!(err instanceof ServiceError && err.code === 'disk_error')) throw err;
      log.warn({ err }, "A dataset's objects could not be copied, and are scanned from S3");
    } finally {
      batch?.file.release();
      copyRoom.bytes += reserved;
    }
    return skips;
  }

  private async begin(): Promise<Batch> {
    const { records, chores, copyRoom } = this.context;
    const pack = await records.pack();
    const file = new Shared(() => {
      copyRoom.bytes += batch.bytes;
      chores.add(pack.discard());
    });
    const batch: Batch = { pack, file, copies: new Map(), bytes: 0 };
    return batch;
  }

  private async publish({ pack, file, copies }: Batch, signal: AbortSignal): Promise<void> {
    await pack.finish();
    for (const [stamp, copy] of copies) {
      if (!copy.signature) copies.set(stamp, { ...copy, signature: await signatureOf(copy.content) });
    }
    // Once the scan has ended, its dataset may be gone, and nobody would drop these.
    signal.throwIfAborted();
    for (const [stamp, copy] of copies) {
      file.retain();
      this.copies.set(stamp, copy);
    }
    file.release();
  }
}

function signatureOf(content: Content): ReturnType<typeof signatureOfFile> {
  return signatureOfFile(content.source(0, 0) as FileSource, content.length);
}
