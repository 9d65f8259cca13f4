/** A pool of workers and, on the GPU backend, the card that searches for them: its owner, its memory and its measurements. */
import { EventEmitter } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Logger } from 'pino';
import { MiB } from '../base/limits.js';
import { scanRoofline, type ScanRoofline } from '../policy/roofline.js';
import { mergeKernelReports, type KernelReport } from '../protocol/kernel-report.js';
import { OPS_PER_BYTE, roundUp, STAGING_BUFFERS } from '../protocol/launch.js';
import type { DeviceInfo, Measures } from '../protocol/worker.js';
import { Ledger } from './ledger.js';
import type { Owner } from './owner.js';
import { PendingSearches } from './pending-searches.js';
import { RESTART_DELAY_MS, type Pool } from './pool.js';
import { Resolvers } from './resolvers.js';
import { Signals } from './signals.js';
import type { Worker } from './worker.js';

export type BackendKind = 'gpu' | 'cpu';

/** A GPU whose first owner is ready. */
export interface Gpu {
  readonly info: DeviceInfo;
  readonly owner: Owner;
  readonly restart: () => Owner;
  readonly budget: number;
  /** Up to this size, a worker searches a batch itself rather than wait for the device. */
  readonly hostBatchBytes: number;
}

const SWEEP_MS = 60_000;

/** Three hold a full batch with its margins, and are all that may be on the link at once. */
const MAX_STAGING_BYTES = { hardware: 20.25 * MiB, software: MiB };
const STAGING_SHARE = 1 / 16;

/** Of what the card held when it refused more. */
const BACKED_OFF_SHARE = 3 / 4;

/** It is `reset` when its owner has ended, and with it all that was on the card. */
export class Device extends EventEmitter<{ reset: [] }> {
  readonly ledger = new Ledger<Worker>();
  readonly signals = new Signals();
  readonly pendingSearches = new PendingSearches(() => this.pool.emit('change'));
  readonly resolvers: Resolvers;
  kind: BackendKind = 'cpu';
  info!: DeviceInfo;
  roofline!: ScanRoofline;
  hostBatchBytes = Infinity;
  /** False while no owner can be started. */
  hasGpu = false;
  private current: Owner | undefined;
  private isOwnerReady = false;
  private isStagingOnCard = false;
  /** The statistics of owners that have ended, which still count. */
  private endedStats: KernelReport[] = [];
  private readonly sweeper = setInterval(() => this.sweep(), SWEEP_MS).unref();
  private readonly closing = new AbortController();

  constructor(
    readonly pool: Pool,
    readonly expectsGpu: boolean,
    readonly log: Logger,
  ) {
    super();
    this.resolvers = new Resolvers(pool);
    // The owner may still be reading tables, which all workers share, from the exchange file that the next one gets.
    pool.cleanUp = (worker) => this.release(worker);
  }

  /** Without it, workers search on the CPU. */
  get owner(): Owner | undefined {
    return this.isOwnerReady && this.current!.endReason === undefined ? this.current : undefined;
  }

  async useCpu(): Promise<void> {
    await this.pool.started();
    const [worker] = this.pool.available;
    if (!worker) throw new Error('No worker can be started');
    const { outcome } = await this.pool.lend(worker, () => worker.run({ type: 'probe' }, undefined));
    this.info = await worker.ready;
    this.roofline = scanRoofline(outcome, OPS_PER_BYTE);
  }

  async useGpu({ info, owner, restart, budget, hostBatchBytes }: Gpu): Promise<void> {
    const { peakBytes, isStagingOnCard, ...measured } = await owner.run({ type: 'probe', maxBytes: budget / 2 });
    const most = MAX_STAGING_BYTES[info.isSoftware ? 'software' : 'hardware'];
    const each = Math.min(most, roundUp((STAGING_SHARE * budget) / STAGING_BUFFERS));
    this.ledger.reset(budget, STAGING_BUFFERS * each);
    this.ledger.peak = peakBytes;
    this.isStagingOnCard = isStagingOnCard;
    Object.assign(this, { kind: 'gpu', info, hostBatchBytes, roofline: scanRoofline(measured, OPS_PER_BYTE) });
    this.hasGpu = this.isOwnerReady = true;
    void this.keepOwner(owner, restart);
  }

  /** Into staging memory on the card, bytes cross the link as they are read, so a part of that time counts too. */
  uploadMs({ read, upload }: Measures['ms'], bytes: number): number {
    return upload + (this.isStagingOnCard ? Math.min(read, bytes / this.roofline.uploadGbS / 1e6) : 0);
  }

  /** The card refused a buffer while it held so much. */
  backOff(heldBytes: number): void {
    const budget = Math.floor(BACKED_OFF_SHARE * heldBytes);
    if (budget >= this.ledger.budget) return;
    this.ledger.budget = budget;
    this.log.warn({ budget }, 'The GPU is out of memory, so the budget is lowered for a while');
  }

  kernelReports(): KernelReport[] {
    return [...this.endedStats, ...(this.current?.kernels ? [this.current.kernels] : [])];
  }

  async clearKernels(): Promise<void> {
    await this.owner?.run({ type: 'clear' }).catch(() => undefined);
    this.endedStats = [];
    this.signals.forgetKernels();
  }

  /** Frees an idle worker's device memory. The pool reports a change when that is done. */
  reclaim(worker: Worker): void {
    void this.pool.lend(worker, () => this.release(worker));
  }

  /** Forgets the rule sets that the detector finds cold, and frees their tables. */
  dropColdSets(): void {
    for (const digest of this.signals.hotPaths().cold) {
      this.signals.drop(digest);
      for (const worker of this.pool.workers) worker.forget(digest);
      for (const worker of this.pool.available) if (this.ledger.holdsTables(worker, digest)) this.reclaim(worker);
    }
  }

  async close(): Promise<void> {
    clearInterval(this.sweeper);
    this.closing.abort();
    this.current?.kill('the service is stopping');
    await Promise.all([this.pool.close(), this.current?.ended]);
  }

  private sweep(): void {
    this.dropColdSets();
    // Whatever took the card's memory may have gone.
    this.ledger.budget = this.ledger.limit;
  }

  private async release(worker: Worker): Promise<void> {
    await this.owner?.run({ type: 'release', worker: worker.id }).catch(() => undefined);
    this.ledger.close(worker);
    this.pool.emit('change');
  }

  private async keepOwner(first: Owner, restart: () => Owner): Promise<void> {
    const { ledger, log, closing } = this;
    const { signal } = closing;
    for (let owner = first; ; owner = restart()) {
      this.current = owner;
      if (signal.aborted) owner.kill('the service is stopping');
      this.hasGpu = this.isOwnerReady = await owner.ready.then(Boolean, () => false);
      const reason = await owner.ended;
      if (signal.aborted) return;
      this.isOwnerReady = false;
      if (owner.kernels)
        this.endedStats = [mergeKernelReports([...this.endedStats, { ...owner.kernels, kernels: [] }])];
      owner.kernels = undefined;
      this.emit('reset');
      ledger.reset(ledger.limit, ledger.staging);
      this.pool.emit('change');
      if (this.hasGpu) {
        log.warn({ reason }, "The GPU's process ended and is being replaced");
        continue;
      }
      log.error({ reason }, "The GPU's process could not start");
      if (await sleep(RESTART_DELAY_MS, false, { signal }).catch(() => true)) return;
    }
  }
}
