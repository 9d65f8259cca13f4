/** Keeps a number of workers of one device alive, and lends out those that are idle. */
import { EventEmitter } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Logger } from 'pino';
import { asError } from '../base/errors.js';
import { Worker } from './worker.js';

export const RESTART_DELAY_MS = 1000;
const MAX_SIZE_WITHOUT_RESERVE = 2;

/** There is a `change` when a worker becomes idle, ends, or fails to start. */
export class Pool extends EventEmitter<{ change: [] }> {
  readonly workers = new Set<Worker>();
  /** The place of a worker that has ended stays empty until this resolves. */
  cleanUp: ((worker: Worker) => Promise<void>) | undefined;
  private readonly idle: Worker[] = [];
  /** The places in the pool whose last worker could not start. */
  private readonly broken = new Set<number>();
  private readonly closing = new AbortController();

  constructor(
    readonly size: number,
    private readonly startWorker: (place: number) => Worker,
    private readonly log: Logger,
  ) {
    super();
    for (let place = 0; place < size; place++) void this.keepAlive(place);
  }

  /** False while no worker can be started. */
  get isUsable(): boolean {
    return this.broken.size < this.size && !this.closing.signal.aborted;
  }

  /** The one that was used last comes last. */
  get available(): Worker[] {
    return this.idle.filter((worker) => worker.endReason === undefined);
  }

  /** The last idle worker is kept for small batches, so that a small scan need not wait for large ones to end. */
  get isDownToReserve(): boolean {
    return this.size > MAX_SIZE_WITHOUT_RESERVE && this.available.length === 1;
  }

  /** Keeps an idle worker from other work until `work` is done. */
  async lend<T>(worker: Worker, work: () => Promise<T>): Promise<T> {
    this.idle.splice(this.idle.indexOf(worker), 1);
    try {
      return await work();
    } finally {
      this.giveBack(worker);
    }
  }

  private giveBack(worker: Worker): void {
    if (worker.endReason === undefined) this.idle.push(worker);
    this.emit('change');
  }

  /** Resolves when each worker has started, or failed to. */
  async started(): Promise<void> {
    await Promise.allSettled([...this.workers].map((worker) => worker.ready));
  }

  async close(): Promise<void> {
    this.closing.abort();
    for (const worker of this.workers) worker.kill('the service is stopping');
    this.emit('change');
    await Promise.all([...this.workers].map((worker) => worker.ended));
  }

  private async keepAlive(place: number): Promise<void> {
    const { signal } = this.closing;
    for (;;) {
      const worker = this.startWorker(place);
      this.workers.add(worker);
      try {
        await worker.ready;
        this.broken.delete(place);
        this.giveBack(worker);
        const reason = await worker.ended;
        if (!signal.aborted) this.log.warn({ reason }, 'A worker ended and is being replaced');
      } catch (error) {
        if (!signal.aborted) this.log.error({ reason: asError(error).message }, 'A worker could not start');
        this.broken.add(place);
        this.emit('change');
        await sleep(RESTART_DELAY_MS, undefined, { signal }).catch(() => undefined);
      }
      this.workers.delete(worker);
      this.emit('change');
      if (this.idle.includes(worker)) this.idle.splice(this.idle.indexOf(worker), 1);
      await this.cleanUp?.(worker);
      if (signal.aborted) return;
    }
  }
}
