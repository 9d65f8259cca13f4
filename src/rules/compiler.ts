/** Compiles rule sets on threads of their own, so that a costly set holds up neither HTTP nor other compiles. */
import { hash } from 'node:crypto';
import { once } from 'node:events';
import { Worker } from 'node:worker_threads';
import { LRUCache } from 'lru-cache';
import pLimit from 'p-limit';
import { unlessAborted } from '../base/abort.js';
import { ServiceError } from '../base/errors.js';
import { KiB, limitError, MiB, type Limits } from '../base/limits.js';
import type { CompileReply, CompileTask } from './compile-thread.js';
import type { Compiled } from './compile.js';
import type { RuleFormat } from './read-file.js';
import { memoryBytesOf } from './rule-set.js';
import { textBytesOf, type JsonSource, type RuleSource, type StoredSource } from './source.js';

const MAX_THREADS = 8;
const MAX_IDLE_THREADS = 2;
const MAX_HEAP_MB = 2048;
/** A thread that compiled more than this is ended, to give its heap back. */
const MAX_REUSE_BYTES = 512 * KiB;

export class Compiler {
  /** Each with a promise that it has loaded its modules. */
  private readonly threads = new Map<Worker, Promise<unknown>>();
  private readonly idle: Worker[] = [];
  private readonly limitConcurrency = pLimit(MAX_THREADS);
  private readonly inlineSets = new LRUCache<string, Compiled>({
    max: 256,
    maxSize: 256 * MiB,
    sizeCalculation: ({ set }) => memoryBytesOf(set),
  });

  constructor(private readonly limits: Limits) {
    // Started now, so that the first rules do not wait for it.
    this.idle.push(this.startThread());
  }

  compile(source: RuleSource, skipInvalid: boolean, signal: AbortSignal, cacheDir?: string): Promise<Compiled> {
    const task = { request: { source, skipInvalid, limits: this.limits }, cacheDir };
    return this.limitConcurrency(() => this.run<Compiled>(task, textBytesOf(source), signal));
  }

  /** The file's faults are reported when the result is compiled. `base` is what `extend.useDefault` means. */
  read(file: Uint8Array, format: RuleFormat, base: StoredSource | undefined, signal: AbortSignal): Promise<JsonSource> {
    const task = { file, format, base, limits: this.limits };
    return this.limitConcurrency(() => this.run<JsonSource>(task, file.length + (base?.body.length ?? 0), signal));
  }

  /** For rules that come with a scan, and are likely to come again. */
  async compileInline({ json }: JsonSource, signal: AbortSignal): Promise<Compiled> {
    const key = hash('sha256', json);
    const compiled = this.inlineSets.get(key) ?? (await this.compile({ json }, false, signal));
    this.inlineSets.set(key, compiled);
    return compiled;
  }

  async close(): Promise<void> {
    await Promise.all([...this.threads.keys()].map((thread) => thread.terminate()));
  }

  private async run<Result>(task: CompileTask, textBytes: number, signal: AbortSignal): Promise<Result> {
    signal.throwIfAborted();
    const thread = await this.takeThread(signal);
    const reply = await this.ask(thread, task, signal);
    if (textBytes <= MAX_REUSE_BYTES && this.idle.length < MAX_IDLE_THREADS) this.idle.push(thread);
    else void thread.terminate();
    if ('problem' in reply) throw new ServiceError(reply.problem.code, reply.problem.detail, reply.problem.errors);
    return reply.result as Result;
  }

  /** If the caller leaves first, the thread is kept: one that is ended while it loads leaves its modules' files open. */
  private async takeThread(signal: AbortSignal): Promise<Worker> {
    const thread = this.idle.pop() ?? this.startThread();
    try {
      await unlessAborted(this.threads.get(thread)!, signal);
      signal.throwIfAborted();
      return thread;
    } catch (error) {
      if (signal.aborted && this.threads.has(thread)) this.idle.push(thread);
      throw error;
    }
  }

  private async ask(thread: Worker, task: CompileTask, signal: AbortSignal): Promise<CompileReply> {
    const stop = new AbortController();
    const onAbort = (): void => stop.abort(signal.reason);
    const onTimeout = (): void => stop.abort(limitError(this.limits, 'compileTimeout', 'rules_too_costly'));
    const timer = setTimeout(onTimeout, this.limits.compileTimeout);
    signal.addEventListener('abort', onAbort);
    try {
      thread.postMessage(task);
      return ((await once(thread, 'message', { signal: stop.signal })) as [CompileReply])[0];
    } catch (error) {
      void thread.terminate();
      stop.signal.throwIfAborted();
      if ((error as NodeJS.ErrnoException).code !== 'ERR_WORKER_OUT_OF_MEMORY') throw error;
      throw new ServiceError('rules_too_costly', `Compiling needs more than ${MAX_HEAP_MB} MiB: split the rule set.`);
    } finally {
      clearTimeout(timer);
      signal.removeEventListener('abort', onAbort);
    }
  }

  private startThread(): Worker {
    const thread = new Worker(new URL('./compile-thread.js', import.meta.url), {
      resourceLimits: { maxOldGenerationSizeMb: MAX_HEAP_MB },
    });
    const loaded = once(thread, 'message');
    loaded.catch(() => undefined);
    this.threads.set(thread, loaded);
    // Whoever waits for a thread reports its error; an idle one just leaves the pool.
    thread.on('error', () => undefined);
    thread.on('exit', () => {
      this.threads.delete(thread);
      if (this.idle.includes(thread)) this.idle.splice(this.idle.indexOf(thread), 1);
    });
    return thread;
  }
}
