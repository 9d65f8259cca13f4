/** Compiles rule sets on threads of their own, so that a costly set holds up neither HTTP nor other compiles. */
import { setImmediate } from 'node:timers/promises';
import { LRUCache } from 'lru-cache';
import pLimit from 'p-limit';
import { Piscina } from 'piscina';
import { withMovableCopies } from '../base/buffers.js';
import { bundleOf } from '../base/bundles.js';
import { ServiceError } from '../base/errors.js';
import { KiB, limitError, MiB, type Limits } from '../base/limits.js';
import type { CompileReply, CompileTask } from '../protocol/compiler.js';
import type { Compiled } from '../rules/compile.js';
import type { NamedFile } from '../rules/read-file.js';
import { memoryBytesOf } from '../rules/rule-set.js';
import { digestOf, textBytesOf, type JsonSource, type RuleSource, type StoredSource } from '../rules/source.js';
import { WorkClock } from './work-clock.js';

const MAX_THREADS = 8;
const MAX_HEAP_MB = 2048;
const IDLE_MS = 10_000;
/** A thread that compiled more than this is ended, to give its heap back. */
const MAX_REUSE_BYTES = 512 * KiB;

function startPool(minThreads: number, idleTimeout: number): Piscina<CompileTask, CompileReply> {
  const pool = new Piscina<CompileTask, CompileReply>({
    filename: bundleOf('compiler.cjs').href,
    minThreads,
    maxThreads: MAX_THREADS,
    idleTimeout,
    resourceLimits: { maxOldGenerationSizeMb: MAX_HEAP_MB },
    // Otherwise an idle thread blocks, and never collects its garbage.
    atomics: 'disabled',
    recordTiming: false,
  });
  // A task reports its thread's error; an idle thread just leaves the pool.
  return pool.on('error', () => undefined);
}

export class Compiler {
  private smallSets: Piscina<CompileTask, CompileReply> | undefined;
  private readonly largeSets = startPool(0, 0);
  /** Over both pools. The timeout begins when a task's turn has come. */
  private readonly limitConcurrency = pLimit(MAX_THREADS);
  private readonly clock = new WorkClock();
  private readonly inlineSets = new LRUCache<string, Compiled>({
    max: 256,
    maxSize: 256 * MiB,
    sizeCalculation: ({ set }) => memoryBytesOf(set),
  });

  constructor(private readonly limits: Limits) {}

  /** From now on one thread is always there, so that small sets do not wait for it. */
  start(): Piscina<CompileTask, CompileReply> {
    return (this.smallSets ??= startPool(1, IDLE_MS));
  }

  compile(source: RuleSource, skipInvalid: boolean, signal: AbortSignal, cacheDir?: string): Promise<Compiled> {
    return this.limitConcurrency(async () => {
      const moved: ArrayBuffer[] = [];
      const request = { source: await withMovableCopies(source, moved), skipInvalid, limits: this.limits };
      return this.run<Compiled>({ type: 'compile', request, cacheDir }, textBytesOf(source), signal, moved);
    });
  }

  /** The file's faults are reported when the result is compiled. `base` is what `extend.useDefault` means. */
  read(files: readonly NamedFile[], base: StoredSource | undefined, signal: AbortSignal): Promise<JsonSource> {
    const task: CompileTask = { type: 'read', files, base, limits: this.limits };
    const textBytes = files.reduce((total, { bytes }) => total + bytes.length, base?.body.length ?? 0);
    return this.limitConcurrency(() => this.run<JsonSource>(task, textBytes, signal));
  }

  /** For rules that come with a scan, and are likely to come again. */
  async compileInline(source: JsonSource, signal: AbortSignal): Promise<Compiled> {
    const key = digestOf(source);
    const compiled = this.inlineSets.get(key) ?? (await this.compile(source, false, signal));
    this.inlineSets.set(key, compiled);
    return compiled;
  }

  async close(): Promise<void> {
    await Promise.all([this.smallSets?.destroy(), this.largeSets.destroy()]);
  }

  private async run<Result>(
    task: CompileTask,
    textBytes: number,
    signal: AbortSignal,
    transferList: ArrayBuffer[] = [],
  ): Promise<Result> {
    const pool = textBytes <= MAX_REUSE_BYTES ? this.start() : this.largeSets;
    // The caller may just have copied the text, and sending it is another copy.
    if (pool === this.largeSets) await setImmediate();
    signal.throwIfAborted();
    const stop = new AbortController();
    const onAbort = (): void => stop.abort(signal.reason);
    const onTimeout = (): void => stop.abort(limitError(this.limits, 'compileTimeout', 'rules_too_costly'));
    const stopClock = this.clock.start(this.limits.compileTimeout, onTimeout);
    signal.addEventListener('abort', onAbort);
    try {
      const reply = await pool.run(task, { signal: stop.signal, transferList });
      if (reply.type === 'result') return reply.result as Result;
      throw new ServiceError(reply.problem.code, reply.problem.detail, reply.problem.errors);
    } catch (error) {
      stop.signal.throwIfAborted();
      if ((error as NodeJS.ErrnoException).code !== 'ERR_WORKER_OUT_OF_MEMORY') throw error;
      throw new ServiceError('rules_too_costly', `Compiling needs more than ${MAX_HEAP_MB} MiB: split the rule set.`);
    } finally {
      stopClock();
      signal.removeEventListener('abort', onAbort);
    }
  }
}
