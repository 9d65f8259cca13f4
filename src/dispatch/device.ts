/** One adapter, or the CPU: its workers, its memory and what has been measured on it. */
import { scanRoofline, type Measured, type ScanRoofline } from '../policy/roofline.js';
import { mergeKernelReports, type KernelReport } from '../protocol/kernel-report.js';
import { OPS_PER_BYTE } from '../protocol/launch.js';
import type { DeviceInfo } from '../protocol/worker.js';
import { Ledger } from './ledger.js';
import type { Pool } from './pool.js';
import { Signals } from './signals.js';
import type { Worker } from './worker.js';

export type BackendKind = 'gpu' | 'cpu';

const SWEEP_MS = 60_000;
const RELEASE_TIMEOUT_MS = 30_000;

export class Device {
  readonly ledger: Ledger<Worker>;
  readonly signals = new Signals();
  readonly roofline: ScanRoofline;
  /** The statistics of workers that have ended, which still count. */
  private endedStats: KernelReport[] = [];
  private readonly sweeper = setInterval(() => this.dropColdSets(), SWEEP_MS).unref();

  constructor(
    readonly kind: BackendKind,
    readonly info: DeviceInfo,
    readonly pool: Pool,
    /** Up to this size, a GPU's worker searches a batch itself rather than wait for the device. */
    readonly hostBatchBytes: number,
    budget: number,
    probe: { measured: Measured; bytes: number },
  ) {
    this.ledger = new Ledger(budget);
    this.ledger.peak = probe.bytes;
    this.roofline = scanRoofline(probe.measured, OPS_PER_BYTE);
    pool.on('ended', (worker) => {
      this.ledger.close(worker);
      if (worker.kernels)
        this.endedStats = [mergeKernelReports([...this.endedStats, { ...worker.kernels, kernels: [] }])];
    });
  }

  kernelReports(): KernelReport[] {
    return [...this.endedStats, ...[...this.pool.workers].flatMap((worker) => worker.kernels ?? [])];
  }

  clearKernels(): void {
    this.endedStats = [];
    this.signals.forgetKernels();
    for (const worker of this.pool.workers) worker.clearKernels();
  }

  /** Has an idle worker free its device memory. The pool reports a change when it has. */
  reclaim(worker: Worker): void {
    const release = async (): Promise<void> => {
      await worker.run({ type: 'release' }, undefined, RELEASE_TIMEOUT_MS);
      this.ledger.close(worker);
    };
    // A worker that ends instead has freed its memory too.
    this.pool.lend(worker, release).catch(() => undefined);
  }

  /** Forgets the rule sets that the detector finds cold, and frees their tables. */
  dropColdSets(): void {
    for (const digest of this.signals.hotPaths().cold) {
      this.signals.drop(digest);
      for (const worker of this.pool.workers) worker.forget(digest);
      for (const worker of this.pool.available) if (this.ledger.holdsTables(worker, digest)) this.reclaim(worker);
    }
  }

  close(): Promise<void> {
    clearInterval(this.sweeper);
    return this.pool.close();
  }
}
