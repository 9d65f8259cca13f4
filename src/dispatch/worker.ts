/** The queue's view of one worker thread: it runs one task at a time, and remembers which rule sets it has been sent. */
import { Worker as Thread, type MessagePort } from 'node:worker_threads';
import { LRUCache } from 'lru-cache';
import { movable } from '../base/buffers.js';
import { bundleOf } from '../base/bundles.js';
import { MiB } from '../base/limits.js';
import {
  DISPATCHED,
  memoryOfFound,
  type BatchTask,
  type DeviceInfo,
  type Done,
  type FromWorker,
  type Task,
  type ToWorker,
  type WorkerSettings,
} from '../protocol/worker.js';
import { memoryBytesOf, type RuleSet } from '../rules/rule-set.js';

const MAX_HELD_SETS = 64;
const MAX_HELD_BYTES = 256 * MiB;
const START_TIMEOUT_MS = 60_000;
export const TIMED_OUT = 'it passed the dispatch timeout';

function memoryOfBatch({ pieces, slice }: BatchTask): ArrayBuffer[] {
  return [...movable([pieces.inline, pieces.numbers]), ...(slice ? memoryOfFound(slice.found) : [])];
}

export class Worker {
  /** Rejects with the reason if the worker cannot start. */
  readonly ready: Promise<DeviceInfo>;
  /** Resolves with the reason once it has ended. */
  readonly ended: Promise<string>;
  /** Set as soon as it is known to be ending. */
  endReason: string | undefined;
  readonly id: number;

  private readonly thread: Thread;
  private waiting: { resolve(message: FromWorker): void; reject(error: Error): void } | undefined;
  private onSearched: (() => void) | undefined;
  private timer: NodeJS.Timeout | undefined;
  private readonly progress = new Int32Array(new SharedArrayBuffer(4));
  private readonly forgotten: string[] = [];
  private readonly held = new LRUCache<string, true>({
    max: MAX_HELD_SETS,
    maxSize: MAX_HELD_BYTES,
    dispose: (_, digest) => this.forgotten.push(digest),
  });

  constructor(settings: Omit<WorkerSettings, 'progress'>) {
    let reportEnd: (reason: string) => void;
    this.ended = new Promise((resolve) => (reportEnd = resolve));
    this.timer = setTimeout(() => this.kill('it took too long to start'), START_TIMEOUT_MS);
    this.ready = this.nextMessage().then((message) => (message as { info: DeviceInfo }).info);
    this.thread = new Thread(bundleOf('worker.cjs'), {
      workerData: { ...settings, progress: this.progress },
    });
    this.id = this.thread.threadId;
    this.thread.on('message', (message: FromWorker) => this.receive(message));
    this.thread.on('error', (error) => (this.endReason ??= error.message));
    this.thread.on('exit', (code) => {
      clearTimeout(this.timer);
      this.endReason ??= `exit status ${code}`;
      this.waiting?.reject(new Error(this.endReason));
      reportEnd(this.endReason);
    });
  }

  holds(set: RuleSet): boolean {
    return this.held.has(set.digest);
  }

  forget(digest: string): void {
    this.held.delete(digest);
  }

  /** Rejects if the worker ends first. It is ended if its backend gets no further in `timeoutMs`. `onSearched` is for a block that it goes on to resolve. */
  async run<T extends Task>(task: T, set?: RuleSet, timeoutMs?: number, onSearched?: () => void): Promise<Done<T>> {
    this.onSearched = onSearched;
    const isNew = set && !this.held.get(set.digest);
    if (isNew) this.held.set(set.digest, true, { size: Math.min(memoryBytesOf(set), MAX_HELD_BYTES) });
    Atomics.store(this.progress, 0, 0);
    if (timeoutMs !== undefined) this.watch(timeoutMs, 0);
    const reply = this.nextMessage();
    const forget = this.forgotten.splice(0);
    const message: ToWorker = { type: 'task', task, set: isNew ? set : set?.digest, forget };
    this.thread.postMessage(message, task.type === 'batch' ? memoryOfBatch(task) : []);
    return ((await reply) as { done: Done }).done as Done<T>;
  }

  connect(port: MessagePort): void {
    this.thread.postMessage({ type: 'connect', port } satisfies ToWorker, [port]);
  }

  kill(reason: string): void {
    this.endReason ??= reason;
    void this.thread.terminate();
  }

  /** Many blocks that share a slow disk take long together, so a batch goes on for as long as it gets further. */
  private watch(timeoutMs: number, stepsBefore: number): void {
    this.timer = setTimeout(() => {
      const steps = Atomics.load(this.progress, 0);
      if (steps === stepsBefore) this.kill(TIMED_OUT);
      else if (steps !== DISPATCHED) this.watch(timeoutMs, steps);
    }, timeoutMs);
  }

  private receive(message: FromWorker): void {
    clearTimeout(this.timer);
    // After any failure its state is unknown, so it is replaced rather than trusted.
    if (message.type === 'failed') this.kill(message.reason);
    else if (message.type === 'searched') this.onSearched?.();
    else this.waiting?.resolve(message);
  }

  private nextMessage(): Promise<FromWorker> {
    return new Promise((resolve, reject) => (this.waiting = { resolve, reject }));
  }
}
