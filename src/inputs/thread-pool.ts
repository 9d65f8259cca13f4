/**
 * The process's input threads, at most one a core. They start when there is work for them, end after a while without
 * any, and never keep the process alive while idle, so nothing has to open or close the pool. It is no `piscina`,
 * since a task that unpacks talks to the HTTP thread as it goes, and many such tasks wait on one thread.
 */
import { availableParallelism } from 'node:os';
import { Worker } from 'node:worker_threads';
import { bundleOf } from '../base/bundles.js';
import { ServiceError } from '../base/errors.js';
import { endSpareThread, SPARE_THREAD_MS } from '../base/rest.js';
import type { FromThread, Task, ToThread } from '../protocol/input-thread.js';
import type { FromExtractor, ToExtractor } from '../protocol/unpacking.js';
import { memoryForThread, returnAll } from './documents/memory.js';

export const MAX_THREADS = Math.min(32, availableParallelism());
/** Unpacking makes little garbage that lasts, and the default would let each thread grow by 48 MiB. */
const YOUNG_HEAP_MB = 8;

export interface Listener<Result = unknown> {
  onReport?(report: FromExtractor): void;
  onEnd(error: Error | undefined, results?: readonly Result[]): void;
}

/** The documents that one scan has had read. */
export interface DocumentSeries {
  count: number;
}

/** So many small ones are read in the time that another reading process takes to start. */
const FEW_DOCUMENTS = 32;

const threads = new Set<Thread>();
let taskCount = 0;

class Thread {
  isReady = false;
  readonly listeners = new Map<number, Listener>();
  readonly documents = new Map<number, DocumentSeries>();
  private readonly memory = memoryForThread();
  private readonly worker = new Worker(bundleOf('input.js'), {
    workerData: this.memory,
    resourceLimits: { maxYoungGenerationSizeMb: YOUNG_HEAP_MB },
  });
  private readonly idleTimer = setTimeout(() => this.endIfIdle(), SPARE_THREAD_MS).unref();

  constructor() {
    let reason = 'it ended';
    this.worker.on('message', (message: FromThread) => this.receive(message));
    this.worker.on('error', (error) => (reason = error.message));
    this.worker.on('exit', () => {
      threads.delete(this);
      returnAll(this.memory);
      const error = new ServiceError('worker_failed', `A thread that reads inputs failed: ${reason}.`);
      for (const listener of this.listeners.values()) listener.onEnd(error);
    });
    this.worker.unref();
    threads.add(this);
  }

  start(task: Task, listener: Listener, series?: DocumentSeries): (message: ToExtractor) => void {
    const id = taskCount++;
    this.worker.postMessage({ type: 'start', id, task } satisfies ToThread);
    this.listeners.set(id, listener);
    if (series) this.documents.set(id, series);
    this.worker.ref();
    return (message) => this.worker.postMessage({ type: 'continue', id, message } satisfies ToThread);
  }

  private receive(received: FromThread): void {
    this.isReady = true;
    if (received.type === 'ready') return;
    const { id } = received;
    const listener = this.listeners.get(id)!;
    if (received.type === 'report') {
      listener.onReport?.(received.report);
      return;
    }
    this.listeners.delete(id);
    this.documents.delete(id);
    if (this.listeners.size === 0) {
      this.worker.unref();
      this.idleTimer.refresh();
    }
    if (received.type === 'done') listener.onEnd(undefined, received.results);
    else
      listener.onEnd(received.code ? new ServiceError(received.code, received.message) : new Error(received.message));
  }

  private endIfIdle(): void {
    if (this.listeners.size > 0) return;
    threads.delete(this);
    void endSpareThread(this.worker);
  }
}

/** Starts another thread if there is a core for it, and there are fewer than `most`. */
export function addThread(most = MAX_THREADS): void {
  if (threads.size < most) new Thread();
}

export const hasIdleThread = (): boolean =>
  [...threads].some(({ isReady, listeners }) => isReady && listeners.size === 0);

/**
 * A long task is worth a thread of its own. A short one goes to a thread that is running, rather than wait for one.
 * A document goes to the first thread that is free of others, since that one is likely to have a reading process.
 */
export function startTask<Result>(
  task: Task,
  length: 'short' | 'long',
  listener: Listener<Result>,
  series?: DocumentSeries,
): (message: ToExtractor) => void {
  const ownSeries = series && series.count++ < FEW_DOCUMENTS && length === 'short' ? series : undefined;
  const loadOf = ({ listeners, documents }: Thread): number =>
    series ? [...documents.values()].filter((other) => other !== ownSeries).length : listeners.size;
  const all = [...threads];
  if (all.length === 0 || (length === 'long' && all.every((thread) => loadOf(thread) > 0))) addThread();
  const ready = length === 'short' ? all.filter(({ isReady }) => isReady) : [];
  const choices = ready.length > 0 ? ready : [...threads];
  return choices
    .reduce((best, thread) => (loadOf(thread) < loadOf(best) ? thread : best))
    .start(task, listener, series);
}
