/** Everything behind the routes: starts the parts, wires them together, and stops them. */
import type { Logger } from 'pino';
import { Admission } from './admission.js';
import { ServiceError } from './errors.js';
import { Roots } from './inputs/files.js';
import type { Inputs } from './inputs/input.js';
import { Spool } from './inputs/spool.js';
import type { UploadContext } from './inputs/upload.js';
import { Jobs } from './jobs/jobs.js';
import { describeLimit, type Limits } from './limits.js';
import { Metrics } from './metrics.js';
import { startBackend, type Backend, type BackendChoice } from './queue/backend.js';
import type { Hints, Priority } from './queue/hints.js';
import { Queue } from './queue/queue.js';
import { Scan, type ScanPlan } from './queue/scan.js';
import { Compiler } from './rules/compiler.js';
import type { RuleSet } from './rules/rule-set.js';
import { openLocalStore } from './store/local.js';
import { RuleSetStore } from './store/rule-sets.js';
import type { Store } from './store/store.js';
import { DEFAULT_TUNING, HARDWARE_BATCH_BYTES, type Tuning } from './work/tuning.js';

export interface Settings {
  readonly backend: BackendChoice;
  readonly workers?: number | undefined;
  readonly roots: readonly string[];
  readonly spoolDir: string;
  /** Without it, nothing outlasts the service. */
  readonly dataDir?: string | undefined;
  readonly fingerprintKey?: string | undefined;
  readonly limits: Limits;
}

export interface ScanOptions {
  readonly reveal?: boolean;
  readonly countOnly?: boolean;
  readonly maxHitsPerRule?: number;
  readonly timeoutMs?: number;
  readonly priority?: Priority;
}

export interface ScanRequest {
  readonly set: RuleSet;
  readonly setName: string;
  readonly inputs: Inputs;
  readonly options: ScanOptions;
  readonly hints: Hints;
  /** Hits must come by input, start and rule. */
  readonly isOrdered: boolean;
  /** How many hits are reported in all; by default, every one. */
  readonly maxHits?: number;
  readonly beforeRange?: ScanPlan['beforeRange'];
}

/** `setTimeout` takes no longer delay. */
export const MAX_TIMEOUT_MS = 2 ** 31 - 1;

export class Service {
  readonly limits: Limits;
  readonly admission: Admission;
  readonly jobs: Jobs;
  readonly uploads: UploadContext;
  /** Read at the start of each scan. */
  tuning: Tuning;
  readonly queue: Queue;
  readonly metrics: Metrics;
  private readonly scans = new Set<Scan>();

  private constructor(
    private readonly settings: Settings,
    readonly roots: Roots,
    readonly spool: Spool,
    readonly compiler: Compiler,
    readonly backend: Backend,
    private readonly store: Store,
    readonly ruleSets: RuleSetStore,
    log: Logger,
  ) {
    const limits = (this.limits = settings.limits);
    const isHardware = backend.kind === 'gpu' && !backend.devices[0]!.info.isSoftware;
    this.tuning = isHardware ? { ...DEFAULT_TUNING, batchBytes: HARDWARE_BATCH_BYTES } : DEFAULT_TUNING;
    this.queue = new Queue(backend.devices, limits.dispatchTimeout);
    this.metrics = new Metrics(this.queue, backend.devices);
    const workers = backend.devices.reduce((total, { pool }) => total + pool.size, 0);
    // Enough to keep every worker busy, and never less than the margin that the longest literal needs.
    const wanted = Math.min(2 * workers * DEFAULT_TUNING.batchBytes, limits.maxSpool / 4);
    const least = 4 * limits.maxPattern + 1024;
    const admission = (this.admission = new Admission(limits));
    this.uploads = {
      spool,
      limits,
      // Shared out, so that many uploads together take little more of the disk than one.
      get readAhead() {
        return Math.max(Math.ceil(wanted / Math.max(1, admission.requests)), least);
      },
    };
    this.jobs = new Jobs(this, store.jobs, admission, log);
  }

  static async start(settings: Settings, log: Logger): Promise<Service> {
    const roots = await Roots.open(settings.roots);
    const spool = await Spool.open(settings.spoolDir, settings.limits).catch((error: unknown) => {
      throw new Error(`--spool-dir cannot be used: ${(error as Error).message}`);
    });
    const compiler = new Compiler(settings.limits);
    let store: Store | undefined;
    let backend: Backend | undefined;
    try {
      store = await openLocalStore(settings.dataDir || undefined);
      roots.hide(store.localPaths);
      const ruleSets = await RuleSetStore.open(store.ruleSets, compiler);
      backend = await startBackend(
        {
          choice: settings.backend,
          workers: settings.workers,
          memoryBudget: settings.limits.deviceMemoryBudget,
          spoolFd: spool.fd,
        },
        log,
      );
      const service = new Service(settings, roots, spool, compiler, backend, store, ruleSets, log);
      await service.jobs.start();
      return service;
    } catch (error) {
      await Promise.all([compiler.close(), backend?.close(), store?.close()]);
      await spool.close();
      throw error;
    }
  }

  /** The scan runs while its findings are read, until `signal` or its deadline ends it. */
  scan(request: ScanRequest, signal: AbortSignal): Scan {
    const { set, setName, inputs, options, hints, isOrdered, maxHits = Infinity, beforeRange } = request;
    const { limits } = this;
    this.queue.checkFits(set, this.tuning);
    const detail = { revealBytes: options.reveal ? limits.maxReveal : 0, fingerprintKey: this.settings.fingerprintKey };
    const scan = new Scan(this.queue, {
      set,
      setName,
      inputs,
      detail: options.countOnly ? undefined : detail,
      caps: { maxHitsPerRule: options.maxHitsPerRule ?? Infinity, maxHits },
      isOrdered,
      beforeRange,
      priority: options.priority ?? 'normal',
      hints,
      tuning: this.tuning,
      readAhead: this.uploads.readAhead,
      backend: this.backend.kind,
      onEnd: (summary) => this.metrics.scanEnded(summary),
    });
    const deadline = options.timeoutMs ? `its timeoutMs of ${options.timeoutMs}` : describeLimit(limits, 'scanTimeout');
    const timer = setTimeout(
      () => scan.abort(new ServiceError('timeout', `The scan passed ${deadline}.`)),
      Math.min(options.timeoutMs ?? limits.scanTimeout, MAX_TIMEOUT_MS),
    ).unref();
    const stop = (): void => {
      clearTimeout(timer);
      this.scans.delete(scan);
      scan.abort(signal.reason);
    };
    this.scans.add(scan);
    if (signal.aborted) stop();
    else signal.addEventListener('abort', stop);
    return scan;
  }

  /** Refuses new work, puts jobs aside, and gives the admitted requests until `--drain-timeout` to end. */
  async drain(): Promise<void> {
    const timer = setTimeout(() => {
      const detail = `The service is stopping, and the scan passed ${describeLimit(this.limits, 'drainTimeout')}.`;
      for (const scan of this.scans) scan.abort(new ServiceError('unavailable', detail));
    }, this.limits.drainTimeout);
    await Promise.all([this.admission.drain(), this.jobs.stop()]);
    clearTimeout(timer);
  }

  async close(): Promise<void> {
    await this.jobs.stop();
    await Promise.all([this.backend.close(), this.compiler.close()]);
    await Promise.all([this.spool.close(), this.store.close()]);
  }
}
