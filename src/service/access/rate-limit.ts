/** A token bucket for each caller: it may use a whole period's requests at once, and gets them back evenly. */
import { ServiceError } from '../../base/errors.js';

export interface Rate {
  readonly count: number;
  readonly periodMs: number;
}

export class RateLimit {
  private readonly buckets = new WeakMap<object, { tokens: number; filledAt: number }>();

  constructor(private readonly rate: Rate) {}

  /** Counts a request, or throws. One that is refused costs nothing. */
  take(caller: object, now = performance.now()): void {
    const { count, periodMs } = this.rate;
    let bucket = this.buckets.get(caller);
    if (!bucket) this.buckets.set(caller, (bucket = { tokens: count, filledAt: now }));
    bucket.tokens = Math.min(count, bucket.tokens + ((now - bucket.filledAt) * count) / periodMs);
    bucket.filledAt = now;
    if (bucket.tokens < 1) {
      const seconds = Math.ceil(((1 - bucket.tokens) * periodMs) / count / 1000);
      const limit = `the limit of ${count} requests in ${periodMs / 1000} s (--rate-limit)`;
      throw new RateError(`The caller passed ${limit}: try again in ${seconds} s.`, seconds);
    }
    bucket.tokens--;
  }
}

export class RateError extends ServiceError {
  constructor(
    message: string,
    readonly retryAfterSeconds: number,
  ) {
    super('rate_limited', message);
  }
}
