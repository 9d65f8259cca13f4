/** Looks at the datasets that have a `maxAge`, each by a timer of its own. */
import { msOfAge } from '../../inputs/selection.js';
import type { DatasetContext } from './context.js';
import type { Dataset } from './dataset.js';

/** Inputs that came one by one go together, since each removal loads a block again. */
const MAX_INTERVAL_MS = 60_000;
const LOOKS_PER_AGE = 10;

export class Expiry {
  private readonly timers = new Map<Dataset, NodeJS.Timeout>();

  /** `expire` is to `watch` the dataset again. */
  constructor(
    private readonly context: DatasetContext,
    private readonly expire: (dataset: Dataset, signal: AbortSignal) => Promise<void>,
  ) {}

  watch(dataset: Dataset): void {
    if (dataset.maxAge === undefined || this.timers.has(dataset)) return;
    const ms = Math.min(MAX_INTERVAL_MS, msOfAge(dataset.maxAge) / LOOKS_PER_AGE);
    this.timers.set(dataset, setTimeout(() => this.look(dataset), ms).unref());
  }

  forget(dataset: Dataset): void {
    clearTimeout(this.timers.get(dataset));
    this.timers.delete(dataset);
  }

  private look(dataset: Dataset): void {
    const { chores, stopping } = this.context;
    this.timers.delete(dataset);
    if (stopping.aborted) return;
    const ended = new AbortController();
    const end = (): void => ended.abort(stopping.reason);
    stopping.addEventListener('abort', end, { signal: ended.signal });
    chores.add(this.expire(dataset, ended.signal).finally(end));
  }
}

export function removeExpired(dataset: Dataset): Promise<number> {
  const now = Date.now();
  return dataset.remove((part) => dataset.expiryOf(part) <= now);
}
