/** Follows a job across connections. A `seq` names the same event for ever, so the last one is all the state there is. */
import { ApiError, ConnectionError, IncompleteStreamError } from './errors.js';
import { untilSummary } from './events.js';
import { sleep } from './sleep.js';
import type { CallOptions, ScanEvent } from './types.js';

export interface RetryOptions {
  /** The first wait. Each further one is up to twice as long. Default: 100. */
  minDelayMs?: number;
  /** The longest wait, unless `Retry-After` asks for more. Default: 5,000. */
  maxDelayMs?: number;
  /** How long to try without a working connection. 0 never tries again. Default: 120,000. */
  giveUpAfterMs?: number;
}

export interface FollowOptions extends CallOptions {
  /** The `seq` of the last event that the caller already has. */
  after?: number | undefined;
  retry?: RetryOptions | undefined;
  /** Called before each wait. */
  onRetry?: ((error: Error, delayMs: number) => void) | undefined;
}

/** The service is busy or stopping, or a proxy cannot reach it. */
const PASSING_STATUSES = [429, 502, 503, 504];
/** A job may find nothing for hours while a proxy cuts idle connections. One that lasted this long was working. */
const STEADY_MS = 1000;

export async function* resumedBatches(
  open: (after: number) => Promise<{ response: Response }>,
  { after = 0, signal, retry = {}, onRetry }: FollowOptions,
): AsyncGenerator<ScanEvent[]> {
  const { minDelayMs = 100, maxDelayMs = 5000, giveUpAfterMs = 120_000 } = retry;
  let outage: { since: number; waits: number } | undefined;
  for (;;) {
    let openedAt = Infinity;
    try {
      const { response } = await open(after);
      if (response.status === 204) break;
      openedAt = performance.now();
      for await (const events of untilSummary(response, after)) {
        outage = undefined;
        after = events.at(-1)!.seq;
        yield events;
      }
      return;
    } catch (error) {
      signal?.throwIfAborted();
      if (!mayPass(error)) throw error;
      const now = performance.now();
      if (!outage || now - openedAt >= STEADY_MS) outage = { since: now, waits: 0 };
      const leftMs = outage.since + giveUpAfterMs - now;
      const askedMs = (error instanceof ApiError ? error.retryAfterMs : undefined) ?? 0;
      if (askedMs >= leftMs) throw new IncompleteStreamError(after, { cause: error });
      // The followers of a service that restarts should not all come back at once.
      const backOffMs = Math.min(maxDelayMs, minDelayMs * 2 ** outage.waits++) * (1 - Math.random() / 2);
      const delayMs = Math.max(askedMs, Math.min(backOffMs, leftMs));
      onRetry?.(error, delayMs);
      await sleep(delayMs, signal);
    }
  }
  throw new RangeError(`The job is done, and has no event after ${after}`);
}

function mayPass(error: unknown): error is Error {
  return error instanceof ConnectionError || (error instanceof ApiError && PASSING_STATUSES.includes(error.status));
}
