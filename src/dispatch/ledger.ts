/**
 * The one account of a device's memory, across all its workers. A worker allocates only what a grant lists. It keeps
 * that while idle, for its next batch, until the room is needed.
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
  /** Per holder, the bytes of its blocks of datasets. */
  private readonly blocks = new Map<Holder, number>();

  constructor(readonly budget: number) {}

  get used(): number {
    return this.sum(() => true) + this.resident;
  }

  get resident(): number {
    return [...this.blocks.values()].reduce((total, bytes) => total + bytes, 0);
  }

  residentWith(holder: Holder): number {
    return this.blocks.get(holder) ?? 0;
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
   * stay until they are unloaded.
   */
  grant(holder: Holder, needed: MemoryPlan, share: number, blockBytes = 0): MemoryPlan | undefined {
    const old = this.holdings.get(holder);
    const room = this.budget - this.used - blockBytes + (old?.bytes ?? 0);
    const roomy = old?.plan ? merge(old.plan, needed) : needed;
    const plan = bytesOf(roomy) <= Math.min(room, share) ? roomy : needed;
    if (Math.max(bytesOf(plan), old?.bytes ?? 0) > room) return undefined;
    if (blockBytes > 0) this.blocks.set(holder, this.residentWith(holder) + blockBytes);
    // Until the worker has freed its old buffers, the larger amount counts.
    this.record(holder, { plan, bytes: Math.max(bytesOf(plan), old?.bytes ?? 0), isInUse: true });
    return plan;
  }

  /** The holder's task is over, and its real buffers come to `bytes`. */
  settle(holder: Holder, bytes: number): void {
    this.record(holder, { plan: this.holdings.get(holder)?.plan, bytes, isInUse: false });
  }

  holdsTables(holder: Holder, digest: string): boolean {
    return this.holdings.get(holder)?.plan?.tables.has(digest) ?? false;
  }

  unload(holder: Holder, blockBytes: number): void {
    this.blocks.set(holder, this.residentWith(holder) - blockBytes);
    if (this.residentWith(holder) === 0) this.blocks.delete(holder);
  }

  /** The holder has freed everything but its blocks, or has ended. */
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
  return { buffers, tables: new Map([...kept, ...needed.tables]) };
}
