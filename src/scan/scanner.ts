/** What it takes to scan: the spool, the workers and the queue. The service and the command line both build on it. */
import type { Limits } from '../base/limits.js';
import type { Backend } from '../dispatch/backend.js';
import type { Hints } from '../dispatch/hints.js';
import type { Origin } from '../dispatch/origin.js';
import { Queue } from '../dispatch/queue.js';
import { ResidentBlocks } from '../dispatch/resident-blocks.js';
import type { Input, Inputs } from '../inputs/input.js';
import { rewritable } from '../inputs/rewritable.js';
import { Spool } from '../inputs/spool/spool.js';
import { Unpacker } from '../inputs/unpack/unpacker.js';
import type { UploadContext } from '../inputs/uploads/upload.js';
import type { MatchOptions } from '../protocol/piece.js';
import type { RenderPlan } from '../protocol/render.js';
import type { Skip } from '../protocol/skip.js';
import type { Summary } from '../protocol/summary.js';
import { DEFAULT_TUNING, type Tuning } from '../protocol/tuning.js';
import { exclusionOf } from '../rules/allowance.js';
import { buildSet } from '../rules/build-set.js';
import type { RuleSet } from '../rules/rule-set.js';
import { FILTER_LOOKBACK } from './cutter.js';
import type { Engine, ScannerSettings } from './engine.js';
import { deadlineOf, decodingsOf, matchOptionsOf, variantFor, type ScanOptions } from './options.js';
import type { Checkpoints } from './position.js';
import { QUICK_PATIENCE_MS, QuickScan, type QuickPlan, type QuickResult } from './quick-scan.js';
import { matchingFor, optionsFor, takesMail, type Redaction } from './redaction.js';
import type { RenderPool } from './render-pool.js';
import { Scan, type ScanPlan } from './scan.js';

export interface ScanRequest {
  readonly set: RuleSet;
  readonly setName: string;
  readonly inputs: Inputs;
  readonly options: ScanOptions;
  readonly hints: Hints;
  readonly origin?: Origin | undefined;
  readonly output: Pick<RenderPlan, 'mediaType' | 'isOrdered' | 'maxHits' | 'capUsed' | 'seq' | 'knownHits'>;
  readonly checkpoints?: Checkpoints;
  /** With it, the output is the inputs with their secrets replaced, and whatever would be a skip is a failure. */
  readonly redaction?: Redaction;
  /** The end of a live stream. The deadline counts from then, unless it is the request's own. */
  readonly liveUntil?: Promise<unknown> | undefined;
}

/** A scan that starts again in the usual way starts its deadline again, which must not matter. */
const QUICK_MIN_DEADLINE_MS = 30 * QUICK_PATIENCE_MS;
/** A quick scan is rendered on the HTTP thread, which a set of more fingerprints would hold up. */
const QUICK_MAX_IGNORED = 10_000;

export class Scanner {
  readonly limits: Limits;
  readonly spool: Spool;
  readonly backend: Backend;
  readonly queue: Queue;
  readonly residentBlocks: ResidentBlocks;
  readonly uploads: UploadContext;
  readonly unpacker: Unpacker;
  readonly renderers: RenderPool;
  /** Read at the start of each scan. */
  tuning: Tuning;
  /** Scans that share it send it to a worker once a batch. */
  private readonly usualMatching = new WeakMap<RuleSet, MatchOptions>();
  private emptySet: RuleSet | undefined;
  protected readonly scans = new Set<Scan>();
  protected onScanEnd: (summary: Summary) => void = () => undefined;
  protected onSkip: (skip: Skip) => void = () => undefined;

  constructor(
    private readonly settings: ScannerSettings,
    { spool, backend, renderers }: Engine,
  ) {
    const limits = (this.limits = settings.limits);
    this.spool = spool;
    this.backend = backend;
    this.renderers = renderers;
    const { tuning } = backend;
    this.tuning = { ...tuning, batchBytes: settings.batchSize ?? tuning.batchBytes };
    this.residentBlocks = new ResidentBlocks(backend.devices, () => this.tuning);
    this.queue = new Queue(backend.devices, this.residentBlocks, limits.dispatchTimeout);
    const workers = backend.devices.reduce((total, { pool }) => total + pool.size, 0);
    // Enough to keep every worker busy, and never less than what filters and the longest literal need around a cut.
    const wanted = Math.min(
      workers * Math.max(2 * DEFAULT_TUNING.batchBytes, tuning.batchBytes / 2),
      limits.maxSpool / 4,
    );
    const least = FILTER_LOOKBACK + 4 * limits.maxPattern + 1024;
    // Shared out, so that many uploads together take little more of the disk than one.
    const readAhead = (): number => Math.max(Math.ceil(wanted / Math.max(1, this.openRequests)), least);
    this.uploads = {
      spool,
      limits,
      get readAhead() {
        return readAhead();
      },
    };
    this.unpacker = new Unpacker(this.uploads);
  }

  protected get openRequests(): number {
    return this.scans.size;
  }

  /** The scan runs while its output is read, until `signal` or its deadline ends it. */
  scan(request: ScanRequest, signal: AbortSignal, isCounted = true): Scan {
    const { set, inputs, options, checkpoints, redaction } = request;
    const plan = this.planOf(request);
    const { limits } = this;
    const unpacking = {
      decode: decodingsOf(set, options),
      wantsPacked: set.hasByteRules || set.digests !== undefined,
      isExcluded: plan.isExcluded,
    };
    // A job that goes on within an archive counts its members as they come.
    const resumed = checkpoints?.from?.input;
    const mayWait = ({ name, index }: Input): boolean => name !== resumed?.name || index !== resumed.index;
    // Begun when the scan first reads, by which time it has its signal.
    const unpacked = (): ScanPlan['inputs'] =>
      redaction
        ? rewritable(inputs, this.spool, { ...unpacking, signal: scan.signal }, takesMail(redaction))
        : this.unpacker.unpack(inputs, { ...unpacking, signal: scan.signal }, mayWait);
    const scan: Scan = new Scan(
      this.queue,
      this.renderers,
      Object.assign(plan, {
        inputs: { [Symbol.asyncIterator]: () => unpacked()[Symbol.asyncIterator]() },
        // A key pays for the bytes that its scans take, and an early search takes none.
        blocks: request.origin?.sender?.bytesPerSecond ? undefined : inputs.blocks,
        checkpoints,
        onSkip: (skip: Skip) => isCounted && this.onSkip(skip),
        onEnd: (summary: Summary) => isCounted && this.onScanEnd(summary),
      }),
    );
    const deadline = deadlineOf(options, limits);
    let timer: NodeJS.Timeout | undefined;
    const startTimer = (): void => {
      if (!signal.aborted) timer = setTimeout(() => scan.abort(deadline.error()), deadline.ms).unref();
    };
    if (request.liveUntil && options.timeoutMs === undefined) void request.liveUntil.then(startTimer);
    else startTimer();
    const stop = (): void => {
      clearTimeout(timer);
      this.scans.delete(scan);
      scan.abort(signal.reason);
    };
    this.scans.add(scan);
    // Without `once`, Node.js would keep a signal from `AbortSignal.any` for ever, and the scan with it.
    if (signal.aborted) stop();
    else signal.addEventListener('abort', stop, { once: true });
    return scan;
  }

  /** For a request with one input in memory. Without a result, `scan` must take it: see `QuickScan`. */
  scanQuickly(request: Omit<ScanRequest, 'inputs'>, input: Input): Promise<QuickResult | undefined> | undefined {
    const { set, options, hints } = request;
    const isPatient = (options.timeoutMs ?? this.limits.scanTimeout) >= QUICK_MIN_DEADLINE_MS;
    const isSimple =
      input.signature === 'plain' && input.content.length <= this.tuning.batchBytes && Object.keys(hints).length === 0;
    const isLight = (options.ignore?.length ?? 0) <= QUICK_MAX_IGNORED && !options.countByInput;
    if (!isPatient || !isSimple || !isLight || exclusionOf(set, options.commit)?.(input.name)) return undefined;
    return new Promise((resolve) => {
      new QuickScan(this.queue, this.planOf(request), input, (result) => {
        if (result) this.onScanEnd(result.summary);
        resolve(result);
      });
    });
  }

  /** Reads a dataset's inputs onto the device, by scanning them for a rule that cannot match. */
  async load(inputs: Inputs, signal: AbortSignal): Promise<void> {
    if (!this.residentBlocks.isAvailable) return;
    const set = (this.emptySet ??= buildSet([{ rules: [{ id: 'none', regex: '[^\\x00-\\x{10ffff}]' }] }]));
    const ended = new AbortController();
    const request = {
      set,
      setName: '',
      inputs,
      options: { countOnly: true },
      hints: {},
      output: { mediaType: 'application/json' as const },
    };
    try {
      await this.scan(request, AbortSignal.any([signal, ended.signal]), false)
        .output()
        .next();
    } finally {
      ended.abort();
    }
  }

  private planOf(request: Omit<ScanRequest, 'inputs'>): QuickPlan {
    if (!request.redaction) return this.scanPlanOf(request);
    const plan = this.scanPlanOf({ ...request, options: optionsFor(request.options) });
    const { replace, keepLast, replaceByRule, format, asText } = request.redaction;
    const redaction = { replace, keepLast, replaceByRule, format, asText, spoolFds: this.spool.fds };
    return Object.assign(plan, {
      matching: matchingFor(request.set, plan.matching, request.redaction, Boolean(request.options.ignore?.length)),
      rendering: Object.assign(plan.rendering, { redaction }),
      // An input that an allowlist leaves out has no hits, but it still has an output.
      isExcluded: undefined,
    });
  }

  private scanPlanOf({ set, setName, options, hints, origin, output }: Omit<ScanRequest, 'inputs'>): QuickPlan {
    this.queue.checkFits(set, this.tuning);
    const { countOnly, countByInput, maxHitsPerRule, ignore, revealSecret, commit } = options;
    const isUsual = Object.keys(options).length === 0;
    let matching = isUsual ? this.usualMatching.get(set) : undefined;
    if (!matching) {
      matching = matchOptionsOf(set, options, this.limits, this.settings.fingerprintKey);
      if (isUsual) this.usualMatching.set(set, matching);
    }
    return {
      set: variantFor(set, matching),
      setName,
      matching,
      // A spread here would be a tenth of a small scan's time.
      rendering: Object.assign({ set, countOnly, countByInput, maxHitsPerRule, ignore, revealSecret, commit }, output),
      isExcluded: exclusionOf(set, commit),
      priority: options.priority ?? 'normal',
      hints,
      origin,
      tuning: this.tuning,
      readAhead: this.uploads.readAhead,
      backend: this.backend.kind,
    };
  }

  async close(): Promise<void> {
    await Promise.all([this.backend.close(), this.unpacker.close(), this.renderers.close()]);
    await this.spool.close();
  }
}
