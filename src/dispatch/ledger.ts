/**
 * The one account of a device's memory, across all its workers. The owner allocates only what a grant lists. A worker
 * keeps that while idle, for its next batch, until the room is needed.
 */
import { BUFFER_ROLES, bytesOf, type MemoryPlan } from '../protocol/launch.js';

/** Tables of other rule sets that a worker keeps while there is room. */
const MAX_KEPT_TABLES = 16;

interface Holding {
  readonly plan: MemoryPlan | undefined;
  readonly bytes: number;
  readonly isInUse: boolean;
}

export class Ledger<Holder> {
  peak = 0;
  private readonly holdings = new Map<Holder, Holding>();
  /** The bytes of the blocks of datasets. */
  resident = 0;
  /** What may be granted. It is below `limit` for a while after the card has refused a buffer. */
  budget = 0;
  limit = 0;
  /** Of all staging buffers, which are there while any holder is. */
  staging = 0;

  /** For a new owner, which holds nothing. */
  reset(limit: number, staging: number): void {
    this.holdings.clear();
    this.resident = 0;
    this.budget = this.limit = limit;
    this.staging = staging;
  }

  get used(): number {
    return this.sum(() => true) + this.resident + (this.holdings.size > 0 ? this.staging : 0);
  }

  /** What the batches of all workers can have. */
  get working(): number {
    return this.budget - this.resident - this.staging;
  }

  /** What running batches hold, which cannot be evicted. */
  get pinned(): number {
    return this.sum((holding) => holding.isInUse);
  }

  /** Those that could give memory back, the largest first. */
  idleHolders(): Holder[] {
    const idle = [...this.holdings].filter(([, holding]) => !holding.isInUse);
    return idle.sort(([, a], [, b]) => b.bytes - a.bytes).map(([holder]) => holder);
  }

  /**
   * Grants at least `needed`, or nothing if others must give memory back first. The holder keeps larger buffers and
   * other tables from its last batch, unless that would take it past `share` or the budget. `blockBytes` come on top, and
   * count as `resident`.
   */
  grant(holder: Holder, needed: MemoryPlan, share: number, blockBytes = 0): MemoryPlan | undefined {
    const old = this.holdings.get(holder);
    const room = this.working - this.sum(() => true) - blockBytes + (old?.bytes ?? 0);
    const roomy = old?.plan ? merge(old.plan, needed) : needed;
    const plan = bytesOf(roomy) <= Math.min(room, share) ? roomy : needed;
    if (Math.max(bytesOf(plan), old?.bytes ?? 0) > room) return undefined;
    this.resident += blockBytes;
    // Until the worker has freed its old buffers, the larger amount counts.
    this.record(holder, { plan, bytes: Math.max(bytesOf(plan), old?.bytes ?? 0), isInUse: true });
    return plan;
  }

  /** The holder's task is over, and its real buffers come to `bytes`. Without, the task did not reach the device. */
  settle(holder: Holder, bytes = this.holdings.get(holder)?.bytes ?? 0): void {
    this.record(holder, { plan: this.holdings.get(holder)?.plan, bytes, isInUse: false });
  }

  holdsTables(holder: Holder, digest: string): boolean {
    return this.holdings.get(holder)?.plan?.tables.has(digest) ?? false;
  }

  /** The holder's buffers have been freed. */
  close(holder: Holder): void {
    this.holdings.delete(holder);
  }

  private record(holder: Holder, holding: Holding): void {
    this.holdings.set(holder, holding);
    this.peak = Math.max(this.peak, this.used);
  }

  private sum(counts: (holding: Holding) => boolean): number {
    return [...this.holdings.values()].reduce((total, holding) => total + (counts(holding) ? holding.bytes : 0), 0);
  }
}

function merge(old: MemoryPlan, needed: MemoryPlan): MemoryPlan {
  const buffers = { ...needed.buffers };
  for (const role of BUFFER_ROLES) buffers[role] = Math.max(buffers[role], old.buffers[role]);
  const kept = [...old.tables].filter(([digest]) => !needed.tables.has(digest)).slice(-MAX_KEPT_TABLES);
  return { ...needed, buffers, tables: new Map([...kept, ...needed.tables]) };
}
