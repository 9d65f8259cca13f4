/**
 * Whose turn it is. Higher priorities go first, and among equals the API key that has had the least of the workers' time,
 * with its scan that has had the least. A waiting scan ages by one with every batch that goes to another; when the policy says so, the oldest is lifted over
 * all priorities.
 */
import type { BatchHistory } from './batch-history.js';
import type { Priority } from './hints.js';
import type { QueuedScan } from './queued-scan.js';

const HIGHEST_FIRST: readonly Priority[] = ['high', 'normal', 'low'];
/** For this long after a scan's batch, more of its kind is likely to come. */
const RECENT_MS = 1000;

/** One key's scans of one priority. */
interface Share {
  workerMs: number;
  /** The `workerMs` of its scan that was served last. */
  clock: number;
}

interface Arrival {
  readonly share: Share;
  readonly batch: number;
  readonly time: number;
}

export class Turns {
  /** In order of arrival. */
  private readonly lines: Record<Priority, Map<QueuedScan, Arrival>> = {
    high: new Map(),
    normal: new Map(),
    low: new Map(),
  };
  private readonly shares: Record<Priority, Map<string | undefined, Share>> = {
    high: new Map(),
    normal: new Map(),
    low: new Map(),
  };
  /** The `workerMs` of the share served last. Whatever joins starts from a clock, since time spent idle earns no credit. */
  private readonly clocks: Record<Priority, number> = { high: 0, normal: 0, low: 0 };
  private batches = 0;
  private isLifting = false;
  private lastUrgentAt = -Infinity;
  private lastLead: BatchHistory | undefined;
  private lastRivalAt = -Infinity;

  get length(): number {
    return HIGHEST_FIRST.reduce((total, priority) => total + this.lines[priority].size, 0);
  }

  /** In batches. */
  get maxAge(): number {
    const oldest = this.oldest();
    return oldest ? this.batches - oldest[1].batch : 0;
  }

  get expectsUrgent(): boolean {
    return performance.now() - this.lastUrgentAt < RECENT_MS;
  }

  /** Whether scans are taking turns. */
  get isContended(): boolean {
    return this.length > 1 || performance.now() - this.lastRivalAt < RECENT_MS;
  }

  /** It keeps its place if it has one. Returns whether it had none. */
  join(scan: QueuedScan): boolean {
    const { priority } = scan.options;
    if (this.lines[priority].has(scan)) return false;
    const share = this.shareOf(scan);
    this.lines[priority].set(scan, { share, batch: this.batches, time: performance.now() });
    share.workerMs = Math.max(share.workerMs, this.clocks[priority]);
    scan.history.workerMs = Math.max(scan.history.workerMs, share.clock);
    return true;
  }

  leave(scan: QueuedScan): void {
    this.lines[scan.options.priority].delete(scan);
  }

  charge(scan: QueuedScan, ms: number): void {
    scan.history.workerMs += ms;
    this.shareOf(scan).workerMs += ms;
  }

  waitedMs(scan: QueuedScan): number {
    const now = performance.now();
    return now - (this.lines[scan.options.priority].get(scan)?.time ?? now);
  }

  next(isEligible: (scan: QueuedScan) => boolean = () => true): QueuedScan | undefined {
    const lifted = this.isLifting ? this.oldest()?.[0] : undefined;
    if (lifted && isEligible(lifted)) return lifted;
    for (const priority of HIGHEST_FIRST) {
      let best: QueuedScan | undefined;
      let leastMs = Infinity;
      for (const [scan, { share }] of this.lines[priority]) {
        const isBetter = (share.workerMs - leastMs || scan.history.workerMs - best!.history.workerMs) < 0;
        if (isBetter && isEligible(scan)) [best, leastMs] = [scan, share.workerMs];
      }
      if (best) return best;
    }
    return undefined;
  }

  *inOrder(): Generator<QueuedScan, undefined> {
    for (const priority of HIGHEST_FIRST) yield* this.lines[priority].keys();
  }

  /** Call before the batch's time is charged. Scans that are spent leave. At most every other batch is a lifted one, so urgent work keeps moving too. */
  served(scans: readonly QueuedScan[], shouldLift: boolean): void {
    const lead = scans[0]!;
    const { priority } = lead.options;
    if (this.lastLead !== lead.history && this.lastLead?.running) this.lastRivalAt = performance.now();
    this.lastLead = lead.history;
    if (!this.isLifting) {
      const share = this.shareOf(lead);
      this.clocks[priority] = Math.max(this.clocks[priority], share.workerMs);
      share.clock = Math.max(share.clock, lead.history.workerMs);
    }
    // V8 keeps the entries that an old `Map` has had until a full collection, and with them their requests.
    this.lines[priority] = new Map(this.lines[priority]);
    this.batches++;
    this.isLifting = shouldLift && !this.isLifting;
    for (const scan of scans) {
      if (scan.options.priority === 'high') this.lastUrgentAt = performance.now();
      this.leave(scan);
      if (!scan.isSpent) this.join(scan);
    }
  }

  private shareOf({ options: { priority, origin } }: QueuedScan): Share {
    const shares = this.shares[priority];
    let share = shares.get(origin?.sender?.key);
    if (!share) shares.set(origin?.sender?.key, (share = { workerMs: 0, clock: 0 }));
    return share;
  }

  private oldest(): [QueuedScan, Arrival] | undefined {
    const heads = HIGHEST_FIRST.map((priority) => this.lines[priority].entries().next().value);
    return heads.reduce((oldest, head) => (head && (!oldest || head[1].batch < oldest[1].batch) ? head : oldest));
  }
}
