/** Everything behind the routes: starts the parts, wires them together, and stops them. */
import type { Logger } from 'pino';
import { ServiceError } from './errors.js';
import { Roots } from './inputs/files.js';
import type { Inputs } from './inputs/input.js';
import { Spool } from './inputs/spool.js';
import type { UploadContext } from './inputs/upload.js';
import { describeLimit, type Limits } from './limits.js';
import { startBackend, type Backend, type BackendChoice } from './queue/backend.js';
import { Queue } from './queue/queue.js';
import { Scan } from './queue/scan.js';
import { Compiler } from './rules/compiler.js';
import type { RuleSet } from './rules/rule-set.js';
import { RuleSetStore } from './store/rule-sets.js';
import { DEFAULT_TUNING, HARDWARE_BATCH_BYTES, type Tuning } from './work/tuning.js';

export interface Settings {
  readonly backend: BackendChoice;
  readonly workers?: number | undefined;
  readonly roots: readonly string[];
  readonly spoolDir: string;
  readonly fingerprintKey?: string | undefined;
  readonly limits: Limits;
}

export interface ScanOptions {
  readonly reveal?: boolean;
  readonly countOnly?: boolean;
  readonly maxHitsPerRule?: number;
  readonly timeoutMs?: number;
}

export interface ScanRequest {
  readonly set: RuleSet;
  readonly setName: string;
  readonly inputs: Inputs;
  readonly options: ScanOptions;
  /** The answer is one sorted document, rather than a stream of events. */
  readonly isDocument: boolean;
}

/** `setTimeout` takes no longer delay. */
export const MAX_TIMEOUT_MS = 2 ** 31 - 1;

export class Service {
  readonly limits: Limits;
  readonly ruleSets = new RuleSetStore();
  readonly uploads: UploadContext;
  /** Read at the start of each scan. */
  tuning: Tuning;
  private readonly queue: Queue;

  private constructor(
    private readonly settings: Settings,
    readonly roots: Roots,
    readonly spool: Spool,
    readonly compiler: Compiler,
    readonly backend: Backend,
  ) {
    const limits = (this.limits = settings.limits);
    const isHardware = backend.kind === 'gpu' && !backend.device.isSoftware;
    this.tuning = isHardware ? { ...DEFAULT_TUNING, batchBytes: HARDWARE_BATCH_BYTES } : DEFAULT_TUNING;
    this.queue = new Queue(backend.pool);
    // Enough to keep every worker busy, and never less than the margin that the longest literal needs.
    const wanted = Math.min(2 * backend.pool.size * DEFAULT_TUNING.batchBytes, limits.maxSpool / 4);
    this.uploads = { spool, limits, readAhead: Math.max(Math.ceil(wanted), 4 * limits.maxPattern + 1024) };
  }

  static async start(settings: Settings, log: Logger): Promise<Service> {
    const roots = await Roots.open(settings.roots);
    const spool = await Spool.open(settings.spoolDir, settings.limits).catch((error: unknown) => {
      throw new Error(`--spool-dir cannot be used: ${(error as Error).message}`);
    });
    const compiler = new Compiler(settings.limits);
    try {
      const backend = await startBackend(settings.backend, settings.workers, spool.fd, log);
      return new Service(settings, roots, spool, compiler, backend);
    } catch (error) {
      await Promise.all([compiler.close(), spool.close()]);
      throw error;
    }
  }

  /** The scan runs while its findings are read, until `signal` or its deadline ends it. */
  scan({ set, setName, inputs, options, isDocument }: ScanRequest, signal: AbortSignal): Scan {
    const { limits } = this;
    const detail = { revealBytes: options.reveal ? limits.maxReveal : 0, fingerprintKey: this.settings.fingerprintKey };
    const scan = new Scan(this.queue, {
      set,
      setName,
      inputs,
      detail: options.countOnly ? undefined : detail,
      caps: { maxHitsPerRule: options.maxHitsPerRule ?? Infinity, maxHits: isDocument ? limits.maxJsonHits : Infinity },
      isOrdered: isDocument,
      tuning: this.tuning,
      readAhead: this.uploads.readAhead,
      backend: this.backend.kind,
    });
    const deadline = options.timeoutMs ? `its timeoutMs of ${options.timeoutMs}` : describeLimit(limits, 'scanTimeout');
    const timer = setTimeout(
      () => scan.abort(new ServiceError('timeout', `The scan passed ${deadline}.`)),
      Math.min(options.timeoutMs ?? limits.scanTimeout, MAX_TIMEOUT_MS),
    ).unref();
    const stop = (): void => {
      clearTimeout(timer);
      scan.abort(signal.reason);
    };
    if (signal.aborted) stop();
    else signal.addEventListener('abort', stop);
    return scan;
  }

  async close(): Promise<void> {
    await Promise.all([this.backend.pool.close(), this.compiler.close()]);
    await this.spool.close();
  }
}
