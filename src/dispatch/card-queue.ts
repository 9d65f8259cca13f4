/**
 * The searches of resident blocks that a card has still to finish. It runs one after the other, so with more than a few
 * waiting their workers would idle while slices wait, and with none the card would idle while slices are resolved.
 */
import type { Worker } from './worker.js';

/** Several trips to the card and back, so that the next search is there in time. */
const ENOUGH_MS = 6;
const LEAST_SEARCHES = 2;

type Searching = Pick<Worker, 'hasSearched'>;

export class CardQueue {
  private readonly expectedMs = new Map<Searching, number>();

  get isFull(): boolean {
    let [count, ms] = [0, 0];
    for (const [worker, own] of this.expectedMs) if (!worker.hasSearched) [count, ms] = [count + 1, ms + own];
    return count >= LEAST_SEARCHES && ms >= ENOUGH_MS;
  }

  add(worker: Searching, ms: number): void {
    this.expectedMs.set(worker, ms);
  }

  delete(worker: Searching): void {
    this.expectedMs.delete(worker);
  }
}
