/** Tries a request until it works. The SDK's own retries end where a body begins, and cannot be aborted while they wait. */
import { setTimeout as sleep } from 'node:timers/promises';
import { unlessAborted } from '../../base/abort.js';
import { failureOf, S3Failure } from './failure.js';

export interface Patience {
  /** How many tries in a row may bring nothing. */
  readonly attempts: number;
  /** How long one may be silent. */
  readonly timeoutMs: number;
}

export interface Attempt {
  readonly abortSignal: AbortSignal;
  /** Bytes have come that no later try needs to fetch again. */
  readonly onProgress: () => void;
}

const FIRST_PAUSE_MS = 200;
const LONGEST_PAUSE_MS = 10_000;

/** Throws an `S3Failure`, or the reason of `signal`. */
export async function withRetries<T>(
  { attempts, timeoutMs }: Patience,
  permission: string,
  signal: AbortSignal,
  request: (attempt: Attempt) => Promise<T>,
): Promise<T> {
  for (let failures = 0; ;) {
    signal.throwIfAborted();
    const control = new AbortController();
    const abort = (): void => control.abort(signal.reason);
    const timer = setTimeout(() => {
      control.abort(new S3Failure(`S3 sent nothing for ${timeoutMs} ms (--s3-timeout).`, 'transient'));
    }, timeoutMs);
    const onProgress = (): void => {
      failures = 0;
      timer.refresh();
    };
    signal.addEventListener('abort', abort);
    try {
      return await unlessAborted(request({ abortSignal: control.signal, onProgress }), control.signal);
    } catch (error) {
      control.abort(error);
      signal.throwIfAborted();
      const failure = failureOf(error, permission);
      if (failure.kind !== 'transient') throw failure;
      if (++failures >= attempts) throw new S3Failure(`${failure.message} Attempts: ${attempts} (--s3-attempts).`);
    } finally {
      clearTimeout(timer);
      signal.removeEventListener('abort', abort);
    }
    const pause = Math.min(FIRST_PAUSE_MS * 2 ** (failures - 1), LONGEST_PAUSE_MS);
    await sleep((pause * (1 + Math.random())) / 2, undefined, { signal }).catch(() => undefined);
  }
}
