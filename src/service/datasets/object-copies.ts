/**
 * A dataset's objects in S3, and its copies of them. Workers resolve hits from local files, so an object can be
 * resident only if it has a copy, and one that has is not fetched again.
 */
import pLimit from 'p-limit';
import { unlessAborted } from '../../base/abort.js';
import { MiB } from '../../base/limits.js';
import { skipItem, type Input, type SkipItem } from '../../inputs/input.js';
import type { S3Input } from '../../inputs/s3/address.js';
import { skipOf } from '../../inputs/s3/download.js';
import { S3Failure } from '../../inputs/s3/failure.js';
import type { ListedObject } from '../../inputs/s3/read-ahead.js';
import { chunksOf } from '../../inputs/spool/chunks.js';
import { withSignature } from '../../inputs/unpack/sniff.js';
import type { Skip } from '../../protocol/skip.js';
import { isDiskError } from '../store/disk.js';
import type { Pack } from '../store/local-datasets.js';
import type { DatasetContext } from './context.js';
import type { DatasetItem } from './items.js';
import { RefCount } from './ref-count.js';

interface Copy extends Pick<Input, 'content' | 'signature'> {
  /** Its file, which goes with the last copy in it. */
  readonly file: RefCount;
}

/** A file that is being written. */
interface OpenFile {
  readonly pack: Pack;
  readonly file: RefCount;
  readonly copies: Map<string, Copy>;
  bytes: number;
}

/** Small objects share a file until it is this long. A longer one is alone in its file, so that it goes when it changes. */
const SHARED_BYTES = MiB;
const PARALLEL_LISTINGS = 16;

/** It changes whenever the bytes may have. */
function stampOf({ bucket, object: { key, size, etag } }: ListedObject): string {
  return JSON.stringify([bucket, key, size, etag]);
}

export class ObjectCopies {
  /** By stamp. */
  private readonly copies = new Map<string, Copy>();
  /** The stamps of each part's last whole listing, so that an outage costs no copies. */
  private readonly stamps = new Map<number, readonly string[]>();
  /** Scans take turns, so none fetches twice. */
  private readonly inTurn = pLimit(1);

  constructor(private readonly context: DatasetContext) {}

  /** What each part comes to now, in order of name. Copies what is new and fits, and drops the copies that are stale. */
  async list(parts: readonly S3Input[], signal: AbortSignal): Promise<Map<number, DatasetItem[]>> {
    const listed = await pLimit(PARALLEL_LISTINGS).map(parts, (part) => this.listOne(part, signal));
    const wanted = listed.flat().filter((item) => item.type === 'object');
    const current = new Set([...wanted.map(stampOf), ...parts.flatMap(({ index }) => this.stamps.get(index) ?? [])]);
    const turn = this.inTurn(async () => {
      signal.throwIfAborted();
      this.keepOnly(current);
      const skips = await this.fetch(wanted, signal);
      for (const { file } of this.copies.values()) file.retainUntil(signal);
      return new Map(parts.map(({ index }, i) => [index, listed[i]!.map((item) => this.withCopy(item, index, skips))]));
    });
    this.context.chores.add(turn.catch(() => undefined));
    return unlessAborted(turn, signal);
  }

  keepOnly(stamps: ReadonlySet<string>): void {
    for (const [stamp, { file }] of this.copies) {
      if (stamps.has(stamp)) continue;
      this.copies.delete(stamp);
      file.release();
    }
  }

  private async listOne(part: S3Input, signal: AbortSignal): Promise<(ListedObject | SkipItem)[]> {
    const { buckets } = this.context.host;
    const objects: ListedObject[] = [];
    const skips: SkipItem[] = [];
    try {
      for await (const object of buckets.list(part.s3, signal)) objects.push(buckets.listed(part, object));
      this.stamps.set(part.index, objects.map(stampOf));
    } catch (error) {
      skips.push(skipOf(part.name, error));
      if (error instanceof S3Failure && error.kind === 'missing') this.stamps.delete(part.index);
    }
    return [...objects.sort((a, b) => (a.name < b.name ? -1 : 1)), ...skips];
  }

  private withCopy(item: ListedObject | SkipItem, part: number, skips: Map<string, Skip>): DatasetItem {
    if (item.type === 'skip') return { ...item, part };
    const { name, index, object } = item;
    const stamp = stampOf(item);
    const [copy, skip] = [this.copies.get(stamp), skips.get(stamp)];
    if (copy)
      return { type: 'input', name, index, part, object, content: copy.content, signature: copy.signature, stamp };
    return { ...(skip ? skipItem(name, skip.code, skip.message) : item), part };
  }

  /** Copies those that have no copy and fit. Gives, by stamp, why any could not be read. */
  private async fetch(wanted: readonly ListedObject[], signal: AbortSignal): Promise<Map<string, Skip>> {
    const { host, log, cacheLeft } = this.context;
    const skips = new Map<string, Skip>();
    const missing = new Map<string, ListedObject>();
    let reserved = 0;
    for (const next of wanted) {
      const [stamp, { size, etag }] = [stampOf(next), next.object];
      // Without an ETag, nothing would tell when the copy is out of date.
      if (this.copies.has(stamp) || missing.has(stamp) || !etag || reserved + size > cacheLeft.bytes) continue;
      missing.set(stamp, next);
      reserved += size;
    }
    if (missing.size === 0) return skips;

    cacheLeft.bytes -= reserved;
    const stamps = missing.keys();
    let open: OpenFile | undefined;
    try {
      for await (const item of host.buckets.fetch([...missing.values()], signal)) {
        const stamp = stamps.next().value!;
        if (item.type === 'skip') {
          skips.set(stamp, item.skip);
          continue;
        }
        const { size } = item.object!;
        try {
          if (open && Math.max(open.bytes, size) >= SHARED_BYTES) {
            await this.publish(open, signal);
            open = undefined;
          }
          open ??= await this.begin();
          open.bytes += size;
          reserved -= size;
          const content = open.pack.content(await open.pack.add(chunksOf(item.content, host.spool)));
          open.copies.set(stamp, { content, signature: item.signature, file: open.file });
        } catch (error) {
          skips.set(stamp, skipOf(item.name, error).skip);
        } finally {
          item.content.close();
        }
      }
      if (open) await this.publish(open, signal);
      open = undefined;
    } catch (err) {
      if (!isDiskError(err)) throw err;
      log.warn({ err }, "A dataset's objects could not be copied, and are scanned from S3");
    } finally {
      open?.file.release();
      cacheLeft.bytes += reserved;
    }
    return skips;
  }

  private async begin(): Promise<OpenFile> {
    const { records, chores, cacheLeft } = this.context;
    const pack = await records.pack();
    const file = new RefCount(() => {
      cacheLeft.bytes += open.bytes;
      chores.add(pack.discard());
    });
    const open: OpenFile = { pack, file, copies: new Map(), bytes: 0 };
    return open;
  }

  private async publish({ pack, file, copies }: OpenFile, signal: AbortSignal): Promise<void> {
    await pack.finish();
    for (const [stamp, copy] of copies) copies.set(stamp, await withSignature(copy));
    // Once the scan has ended, its dataset may be gone, and nobody would drop these.
    signal.throwIfAborted();
    for (const [stamp, copy] of copies) {
      file.retain();
      this.copies.set(stamp, copy);
    }
    file.release();
  }
}
