/**
 * Hands work to idle workers. Scans are asked for a batch only when a worker is free, in turn, so a batch is cut
 * from whatever has arrived by then. Work whose worker dies runs again.
 */
import { ServiceError } from '../errors.js';
import type { RuleSet } from '../rules/rule-set.js';
import type { Done, Task } from '../work/tasks.js';
import type { Pool } from './pool.js';
import type { Worker } from './worker.js';

export interface Job<T extends Task = Task> {
  readonly set: RuleSet;
  readonly task: T;
  readonly signal: AbortSignal;
  /** When its work could first have started. */
  readonly readyAt: number;
  resolve(done: Done<T>): void;
  reject(error: unknown): void;
}

export interface JobSource {
  /** The next job, if there is one now. */
  take(): Job | undefined;
}

const MAX_ATTEMPTS = 3;
/** A worker still busy with a cancelled task after this long is ended, since a search cannot be interrupted. */
const CANCEL_GRACE_MS = 2000;

export class Queue {
  private readonly sources = new Set<JobSource>();
  /** Jobs that hold up a scan's results, so they go first. */
  private readonly urgent: { job: Job; attempts: number }[] = [];
  private isWaking = false;

  constructor(private readonly pool: Pool) {
    pool.onChange = () => this.wake();
  }

  add(source: JobSource): void {
    this.sources.add(source);
  }

  remove(source: JobSource): void {
    this.sources.delete(source);
  }

  runFirst<T extends Task>(set: RuleSet, task: T, signal: AbortSignal): Promise<Done<T>> {
    return new Promise((resolve, reject) => {
      const job: Job<T> = { set, task, signal, readyAt: performance.now(), resolve, reject };
      this.urgent.push({ job, attempts: 0 });
      this.wake();
    });
  }

  /** Call when a source may have new work. Calls in one turn of the event loop add up to one batch. */
  wake(): void {
    if (this.isWaking) return;
    this.isWaking = true;
    setImmediate(() => {
      this.isWaking = false;
      this.dispatch();
    });
  }

  private dispatch(): void {
    while (this.pool.hasIdle || !this.pool.isUsable) {
      const { job, attempts } = this.urgent.shift() ?? { job: this.takeInTurn(), attempts: 0 };
      if (!job) return;
      if (job.signal.aborted) job.reject(job.signal.reason);
      else if (this.pool.hasIdle) void this.run(this.pool.borrow(job.set), job, attempts);
      else job.reject(new ServiceError('unavailable', 'No worker can be started; the cause is in the service log.'));
    }
  }

  private takeInTurn(): Job | undefined {
    for (const source of this.sources) {
      const job = source.take();
      if (!job) continue;
      this.sources.delete(source);
      this.sources.add(source);
      return job;
    }
    return undefined;
  }

  private async run(worker: Worker, job: Job, attempts: number): Promise<void> {
    const queuedMs = performance.now() - job.readyAt;
    let timer: NodeJS.Timeout | undefined;
    const onAbort = (): void => {
      job.reject(job.signal.reason);
      timer = setTimeout(() => worker.kill('its scan was cancelled'), CANCEL_GRACE_MS);
    };
    job.signal.addEventListener('abort', onAbort);
    try {
      const done = await worker.run(job.set, job.task);
      done.measures.ms.queued = queuedMs;
      done.measures.requeues += attempts;
      job.resolve(done);
    } catch {
      // The pool logs why the worker ended.
      if (attempts + 1 < MAX_ATTEMPTS) this.urgent.push({ job, attempts: attempts + 1 });
      else
        job.reject(new ServiceError('worker_failed', `The work ended ${MAX_ATTEMPTS} workers; see the service log.`));
    } finally {
      clearTimeout(timer);
      job.signal.removeEventListener('abort', onAbort);
      this.pool.giveBack(worker);
    }
  }
}
