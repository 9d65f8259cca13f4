/** What happens to work whose worker ends, or that has too many candidates. */
import { ServiceError } from '../base/errors.js';
import type { BatchTask, Done } from '../protocol/worker.js';
import type { Batch } from './batcher.js';
import { TIMED_OUT, type Worker } from './worker.js';

export const MAX_WORKERS_LOST = 3;
/** A worker still busy with cancelled work after this long is ended, since a search cannot be interrupted. */
const CANCEL_GRACE_MS = 1500;
const TIMEOUT_EXCESS = 4;

export function workersLost(): ServiceError {
  return new ServiceError('worker_failed', `The work ended ${MAX_WORKERS_LOST} workers; see the service log.`);
}

/** Resolves with nothing if the worker ends; the pool logs why. */
export async function superviseRun<T>(
  worker: Worker,
  isAbandoned: () => boolean,
  running: Promise<T>,
): Promise<T | undefined> {
  let wasAbandoned = false;
  const timer = setInterval(() => {
    if (wasAbandoned) worker.kill('its work was cancelled');
    wasAbandoned = isAbandoned();
  }, CANCEL_GRACE_MS);
  const result = await running.catch(() => undefined);
  clearInterval(timer);
  return result;
}

export function requeue(
  { worker, taken, pieces }: Pick<Batch, 'worker' | 'taken' | 'pieces'>,
  done: Done<BatchTask> | undefined,
): void {
  const crowded = done?.outcome.type === 'crowded' && { ...done.outcome, measures: done.measures };
  // A block cannot be cut smaller, and one that ended its worker is not trusted again in this scan.
  const leavesBlock = !crowded || crowded.excess > 1;
  for (const own of taken) {
    const { scan } = own;
    const { history } = scan;
    own.giveBack(leavesBlock);
    history.requeues++;
    // A shared batch that only needs more room gets one more try as it is.
    const mayShareAgain = crowded && crowded.excess <= 1 && history.requeues === 1;
    if (taken.length > 1 && !mayShareAgain) history.isIsolated = true;
    else if (crowded) history.overflowed(pieces, crowded.measures, crowded.excess);
    else if (history.lostWorker(pieces) >= MAX_WORKERS_LOST) scan.fail(workersLost());
    else if (worker.endReason === TIMED_OUT) history.shrink(pieces, TIMEOUT_EXCESS);
  }
}
