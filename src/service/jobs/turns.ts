/** Lets a bounded number of jobs run at once: by priority, and then in order of arrival. */
import { PRIORITIES, type Priority } from '../../dispatch/hints.js';

/** A job that has seen this many others start counts as one priority higher, so none waits for ever. */
export const STARTS_PER_LEVEL = 8;

interface Waiter {
  /** The lowest goes first. */
  readonly rank: number;
  readonly start: () => void;
}

export class Turns {
  private readonly waiting = new Set<Waiter>();
  private starts = 0;

  constructor(private free: number) {}

  /** Runs `work` when its turn comes, unless `signal` ends the wait. */
  async run(priority: Priority, signal: AbortSignal, work: () => Promise<void>): Promise<void> {
    signal.throwIfAborted();
    await new Promise<void>((resolve, reject) => {
      const waiter = { rank: this.starts - STARTS_PER_LEVEL * PRIORITIES.indexOf(priority), start: resolve };
      signal.addEventListener('abort', () => this.waiting.delete(waiter) && reject(signal.reason as Error));
      this.waiting.add(waiter);
      // Later, so that jobs which come together, as after a restart, start by priority.
      queueMicrotask(() => this.startNext());
    });
    try {
      await work();
    } finally {
      this.free++;
      this.startNext();
    }
  }

  private startNext(): void {
    if (this.free === 0 || this.waiting.size === 0) return;
    const next = [...this.waiting].reduce((best, waiter) => (waiter.rank < best.rank ? waiter : best));
    this.waiting.delete(next);
    this.free--;
    this.starts++;
    next.start();
  }
}
