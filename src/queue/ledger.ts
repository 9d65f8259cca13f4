/**
 * The one account of a device's memory, across all its workers. A worker allocates only what a grant lists. It keeps
 * that while idle, for its next batch, until the room is needed.
 */
import { BUFFER_ROLES, bytesOf, type MemoryPlan } from '../work/launch.js';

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

  constructor(readonly budget: number) {}

  get used(): number {
    return this.sum(() => true);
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
   * other tables from its last batch, unless that would take it past `share` or the budget.
   */
  grant(holder: Holder, needed: MemoryPlan, share: number): MemoryPlan | undefined {
    const old = this.holdings.get(holder);
    const room = this.budget - this.used + (old?.bytes ?? 0);
    const roomy = old?.plan ? merge(old.plan, needed) : needed;
    const plan = bytesOf(roomy) <= Math.min(room, share) ? roomy : needed;
    if (bytesOf(plan) > room) return undefined;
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

  /** The holder has freed everything, or has ended. */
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
