/** One dataset's unpacked archives, by `DatasetInput.stamp`. Scans that meet the same archive share one unpacking. */
import pLimit from 'p-limit';
import { ServiceError } from '../../base/errors.js';
import { MAX_THREADS } from '../../inputs/thread-pool.js';
import type { Pack } from '../store/local-datasets.js';
import { unpackInto, type Unpacked } from './archive.js';
import type { DatasetContext } from './context.js';
import type { DatasetInput } from './items.js';
import { RefCount } from './ref-count.js';

const UNWANTED = new ServiceError('cancelled', 'The archive is no longer in its dataset.');

interface CachedArchive {
  readonly users: RefCount;
  readonly unpacked: Promise<Unpacked | undefined>;
}

export class ArchiveCache {
  private readonly kept = new Map<string, CachedArchive>();
  private readonly limit = pLimit(MAX_THREADS);

  constructor(private readonly context: DatasetContext) {}

  /** It stays readable until `signal` aborts. Gives nothing if it cannot be kept, as on a full disk. */
  get(archive: DatasetInput, signal: AbortSignal): Promise<Unpacked | undefined> {
    signal.throwIfAborted();
    const kept = this.kept.get(archive.stamp) ?? this.add(archive);
    kept.users.retainUntil(signal);
    return kept.unpacked;
  }

  keepOnly(stamps: ReadonlySet<string>): void {
    for (const stamp of this.kept.keys()) if (!stamps.has(stamp)) this.forget(stamp);
  }

  private add(input: DatasetInput): CachedArchive {
    const { stamp } = input;
    const { host, records, log, chores } = this.context;
    const control = new AbortController();
    let pack: Pack | undefined;
    const unpack = async (): Promise<Unpacked> => {
      control.signal.throwIfAborted();
      return unpackInto((pack = await records.pack()), input, host, control.signal);
    };
    const unpacked = this.limit(unpack).catch((err: unknown) => {
      if (!control.signal.aborted) log.warn({ err }, "A dataset's archive could not be kept unpacked");
      if (this.kept.get(stamp) === kept) this.forget(stamp);
      return undefined;
    });
    const users = new RefCount(() => {
      control.abort(UNWANTED);
      chores.add(unpacked.then(() => pack?.discard()));
    });
    const kept: CachedArchive = { users, unpacked };
    this.kept.set(stamp, kept);
    return kept;
  }

  private forget(stamp: string): void {
    this.kept.get(stamp)!.users.release();
    this.kept.delete(stamp);
  }
}
