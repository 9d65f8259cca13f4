/** One dataset's unpacked archives, by stamp. Scans that meet the same archive share one unpacking. */
import { unlessAborted } from '../../base/abort.js';
import { ServiceError } from '../../base/errors.js';
import type { Pack } from '../store/store.js';
import { unpackInto, type Unpacked } from './archive.js';
import type { DatasetContext } from './context.js';
import type { Item } from './listing.js';
import { Shared, type Lease } from './shared.js';

const UNWANTED = new ServiceError('cancelled', 'The archive is no longer in its dataset.');

interface Kept {
  readonly shared: Shared;
  readonly unpacked: Promise<Unpacked | undefined>;
}

export class ArchiveCache {
  private readonly kept = new Map<string, Kept>();

  constructor(private readonly context: DatasetContext) {}

  /** Nothing if it cannot be kept, as on a full disk. */
  get(archive: Item, lease: Lease): Promise<Unpacked | undefined> {
    lease.signal.throwIfAborted();
    const kept = this.kept.get(archive.stamp) ?? this.add(archive);
    lease.keep(kept.shared);
    return unlessAborted(kept.unpacked, lease.signal);
  }

  keepOnly(stamps: ReadonlySet<string>): void {
    for (const stamp of this.kept.keys()) if (!stamps.has(stamp)) this.forget(stamp);
  }

  private add({ input, stamp }: Item): Kept {
    const { host, records, log, chores } = this.context;
    const control = new AbortController();
    let pack: Pack | undefined;
    const unpack = async (): Promise<Unpacked> =>
      unpackInto((pack = await records.pack()), input, host, control.signal);
    const unpacked = unpack().catch((err: unknown) => {
      if (!control.signal.aborted) log.warn({ err }, "A dataset's archive could not be kept unpacked");
      if (this.kept.get(stamp) === kept) this.forget(stamp);
      return undefined;
    });
    const shared = new Shared(() => {
      control.abort(UNWANTED);
      chores.add(unpacked.then(() => pack?.discard()));
    });
    const kept: Kept = { shared, unpacked };
    this.kept.set(stamp, kept);
    return kept;
  }

  private forget(stamp: string): void {
    this.kept.get(stamp)!.shared.release();
    this.kept.delete(stamp);
  }
}
