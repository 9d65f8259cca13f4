/**
 * Whose turn it is. Higher priorities go first, and equals take turns a batch at a time. A waiting scan ages by one
 * with every batch that goes to another; when the policy says so, the oldest is lifted over all priorities.
 */
import type { Priority } from './hints.js';
import type { QueuedScan } from './queued-scan.js';

const HIGHEST_FIRST: readonly Priority[] = ['high', 'normal', 'low'];

const URGENT_SPELL_MS = 1000;

interface Ticket {
  readonly batch: number;
  readonly time: number;
}

export class Turns {
  /** In order of arrival. */
  private readonly lines: Record<Priority, Map<QueuedScan, Ticket>> = {
    high: new Map(),
    normal: new Map(),
    low: new Map(),
  };
  private batches = 0;
  private isLifting = false;
  private lastUrgentAt = -Infinity;

  get length(): number {
    return HIGHEST_FIRST.reduce((total, priority) => total + this.lines[priority].size, 0);
  }

  /** In batches. */
  get maxAge(): number {
    const oldest = this.oldest();
    return oldest ? this.batches - oldest[1].batch : 0;
  }

  /** Whether high-priority work has run lately, so that more is likely to come. */
  get expectsUrgent(): boolean {
    return performance.now() - this.lastUrgentAt < URGENT_SPELL_MS;
  }

  /** It keeps its place if it has one. */
  join(source: QueuedScan): void {
    const line = this.lines[source.options.priority];
    if (!line.has(source)) line.set(source, { batch: this.batches, time: performance.now() });
  }

  leave(source: QueuedScan): void {
    this.lines[source.options.priority].delete(source);
  }

  waitedMs(source: QueuedScan): number {
    const now = performance.now();
    return now - (this.lines[source.options.priority].get(source)?.time ?? now);
  }

  next(isEligible: (source: QueuedScan) => boolean = () => true): QueuedScan | undefined {
    const lifted = this.isLifting ? this.oldest()?.[0] : undefined;
    if (lifted && isEligible(lifted)) return lifted;
    for (const source of this.inOrder()) if (isEligible(source)) return source;
    return undefined;
  }

  *inOrder(): Generator<QueuedScan, undefined> {
    for (const priority of HIGHEST_FIRST) yield* this.lines[priority].keys();
  }

  /** Sends a batch's scans to the back. At most every other batch is a lifted one, so urgent work keeps moving too. */
  served(sources: readonly QueuedScan[], shouldLift: boolean): void {
    this.batches++;
    this.isLifting = shouldLift && !this.isLifting;
    for (const source of sources) {
      if (source.options.priority === 'high') this.lastUrgentAt = performance.now();
      this.leave(source);
      this.join(source);
    }
  }

  private oldest(): [QueuedScan, Ticket] | undefined {
    const heads = HIGHEST_FIRST.map((priority) => this.lines[priority].entries().next().value);
    return heads.reduce((oldest, head) => (head && (!oldest || head[1].batch < oldest[1].batch) ? head : oldest));
  }
}
