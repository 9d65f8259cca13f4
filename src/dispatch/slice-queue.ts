/** The batches that have been searched, while they wait to be resolved in slices. */
import { SHARES_PER_SLICE } from '../protocol/worker.js';
import type { Device } from './device.js';
import { mayWait, type QueuedScan } from './queued-scan.js';
import type { SearchedBatch } from './searched-batch.js';

/** Until so many wait, blocks go before slices. The card then works while the workers do, and no block is left to the end. */
const SLICES_PER_WORKER = 2;

export interface NextSlice {
  readonly batch: SearchedBatch;
  readonly shares: number;
}

export class SliceQueue {
  private batches: SearchedBatch[] = [];

  add(batch: SearchedBatch): void {
    this.batches.push(batch);
  }

  remove(batch: SearchedBatch): void {
    this.batches.splice(this.batches.indexOf(batch), 1);
  }

  withdraw(scan: QueuedScan): void {
    if (this.batches.length > 0) this.batches = this.batches.filter((batch) => batch.scan !== scan);
  }

  failAll(error: Error): void {
    for (const { scan } of this.batches.splice(0)) scan.fail(error);
  }

  hasEnoughFor({ pool }: Device): boolean {
    const slices = SLICES_PER_WORKER * pool.size;
    return this.shares >= SHARES_PER_SLICE * slices || this.batches.length >= slices;
  }

  /** If the resolvers have fallen behind, this also makes more of them. */
  next(device: Device, mayRun: (scan: QueuedScan) => boolean): NextSlice | undefined {
    const { resolvers } = device;
    const { shares } = this;
    if (shares === 0) return undefined;
    const count = resolvers.countFor(this.hasEnoughFor(device) ? Infinity : shares, this.batches[0]!.since);
    const { hasIdle } = resolvers;
    const batch = this.batches.find(({ scan }) => mayRun(scan) && (hasIdle || !mayWait(scan)));
    // When little is left, every resolver gets some of it.
    return batch && { batch, shares: Math.min(SHARES_PER_SLICE, Math.ceil(shares / count)) };
  }

  private get shares(): number {
    return this.batches.reduce((total, { shares }) => total + shares, 0);
  }
}
