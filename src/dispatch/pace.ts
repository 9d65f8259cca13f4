/** Keeps each key to its bytes a second. A batch is paid for afterwards, by waiting, so one of any size can run. */
import { KiB, MAX_TIMER_MS } from '../base/limits.js';
import type { QueuedScan } from './queued-scan.js';

/** A key that has been idle may scan this much of its allowance at once. */
const BURST_MS = 1000;
const BATCHES_PER_SECOND = 4;
const MIN_BATCH_BYTES = 16 * KiB;

interface Account {
  /** When all that it has scanned is paid for. */
  paidAt: number;
  /** Only while it waits. */
  held?: Set<QueuedScan> | undefined;
}

/** The most that one of the scan's batches should take. */
export function pacedBytes({ options }: QueuedScan): number {
  const rate = options.origin?.sender?.bytesPerSecond ?? Infinity;
  return Math.max(MIN_BATCH_BYTES, Math.floor(rate / BATCHES_PER_SECOND));
}

export class Pace {
  private readonly accounts = new Map<string, Account>();

  /** `resume` is given each scan that was held, once its key may go on. */
  constructor(private readonly resume: (scan: QueuedScan) => void) {}

  /** Returns whether the scan's key must wait now. */
  charge(scan: QueuedScan, bytes: number): boolean {
    const account = this.accountOf(scan);
    if (!account) return false;
    const now = performance.now();
    const ms = (1000 * bytes) / scan.options.origin!.sender!.bytesPerSecond!;
    account.paidAt = Math.max(account.paidAt, now - BURST_MS) + ms;
    if (account.paidAt > now && !account.held) {
      account.held = new Set();
      this.awaitPayment(account);
    }
    return account.held !== undefined;
  }

  /** Takes the scan if its key must wait, and returns whether it did. */
  holds(scan: QueuedScan): boolean {
    return this.accountOf(scan)?.held?.add(scan) !== undefined;
  }

  forget(scan: QueuedScan): void {
    this.accountOf(scan)?.held?.delete(scan);
  }

  private awaitPayment(account: Account): void {
    const ms = account.paidAt - performance.now();
    if (ms > 0) {
      setTimeout(() => this.awaitPayment(account), Math.min(ms, MAX_TIMER_MS)).unref();
      return;
    }
    const { held } = account;
    account.held = undefined;
    held!.forEach((scan) => this.resume(scan));
  }

  private accountOf({ options }: QueuedScan): Account | undefined {
    const sender = options.origin?.sender;
    if (!sender?.bytesPerSecond) return undefined;
    if (!this.accounts.has(sender.key)) this.accounts.set(sender.key, { paidAt: -Infinity });
    return this.accounts.get(sender.key);
  }
}
