/** Lets a bounded number of jobs run at once: by priority, then by turns between keys, and then in order of arrival. */
import { PRIORITIES, type Priority } from '../../dispatch/hints.js';
import type { Sender } from '../../dispatch/origin.js';
import { KeyTurns } from './key-turns.js';

/** A job that has seen this many others start counts as one priority higher, so none waits for ever. */
export const STARTS_PER_LEVEL = 8;

interface Waiter {
  /** The lowest goes first. */
  readonly rank: number;
  readonly level: number;
  readonly sender: Sender | undefined;
  readonly start: () => void;
}

export class Turns {
  private readonly waiting = new Set<Waiter>();
  private readonly keys = new KeyTurns();
  private starts = 0;

  constructor(private free: number) {}

  /** Runs `work` when its turn comes, unless `signal` ends the wait. */
  async run(priority: Priority, signal: AbortSignal, work: () => Promise<void>, sender?: Sender): Promise<void> {
    signal.throwIfAborted();
    await new Promise<void>((resolve, reject) => {
      const level = PRIORITIES.indexOf(priority);
      const waiter = { rank: this.starts - STARTS_PER_LEVEL * level, level, sender, start: resolve };
      signal.addEventListener('abort', () => this.waiting.delete(waiter) && reject(signal.reason as Error));
      this.waiting.add(waiter);
      // Later, so that jobs which come together, as after a restart, start by priority.
      queueMicrotask(() => this.startNext());
    });
    try {
      await work();
    } finally {
      this.free++;
      this.keys.end(sender?.key);
      this.startNext();
    }
  }

  private startNext(): void {
    if (this.free === 0) return;
    const { keys } = this;
    const ready = [...this.waiting].filter(({ sender }) => keys.mayStart(sender?.key, Boolean(sender?.bytesPerSecond)));
    if (ready.length === 0) return;
    const { level } = ready.reduce((best, waiter) => (waiter.rank < best.rank ? waiter : best));
    // Age lifts a job over more urgent ones, but does not let one key's backlog keep other keys waiting.
    const next = ready
      .filter((waiter) => waiter.level >= level)
      .reduce((best, one) =>
        (keys.compare(one.sender?.key, best.sender?.key) || one.rank - best.rank) < 0 ? one : best,
      );
    keys.start(next.sender?.key);
    this.waiting.delete(next);
    this.free--;
    this.starts++;
    next.start();
    // The end of a paced job can let two start.
    this.startNext();
  }
}
