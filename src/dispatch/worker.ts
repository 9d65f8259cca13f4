/** The queue's view of one worker: it runs one task at a time, and remembers which rule sets it has been sent. */
import { LRUCache } from 'lru-cache';
import { MiB } from '../base/limits.js';
import type { KernelReport } from '../protocol/kernel-report.js';
import type { DeviceInfo, Done, FromWorker, StartWorker, Task, WorkerLink } from '../protocol/worker.js';
import { memoryBytesOf, type RuleSet } from '../rules/rule-set.js';

const MAX_HELD_SETS = 64;
const MAX_HELD_BYTES = 256 * MiB;
const START_TIMEOUT_MS = 60_000;
export const TIMED_OUT = 'it passed the dispatch timeout';

export class Worker {
  /** Rejects with the reason if the worker cannot start. */
  readonly ready: Promise<DeviceInfo>;
  /** Resolves with the reason once it has ended. */
  readonly ended: Promise<string>;
  /** Set as soon as it is known to be ending. */
  endReason: string | undefined;
  kernels: KernelReport | undefined;

  private readonly link: WorkerLink;
  private waiting: { resolve(message: FromWorker): void; reject(error: Error): void } | undefined;
  private timer: NodeJS.Timeout | undefined;
  private clearings = 0;
  private readonly forgotten: string[] = [];
  private readonly held = new LRUCache<string, true>({
    max: MAX_HELD_SETS,
    maxSize: MAX_HELD_BYTES,
    dispose: (_, digest) => this.forgotten.push(digest),
  });

  constructor(start: StartWorker) {
    let reportEnd: (reason: string) => void;
    this.ended = new Promise((resolve) => (reportEnd = resolve));
    this.timer = setTimeout(() => this.kill('it took too long to start'), START_TIMEOUT_MS);
    this.ready = this.nextMessage().then((message) => (message as { info: DeviceInfo }).info);
    this.link = start({
      onMessage: (message) => this.receive(message),
      onExit: (reason) => {
        clearTimeout(this.timer);
        this.endReason ??= reason;
        this.waiting?.reject(new Error(this.endReason));
        reportEnd(this.endReason);
      },
    });
  }

  /** Its process or thread id. */
  get id(): number | undefined {
    return this.link.id;
  }

  holds(set: RuleSet): boolean {
    return this.held.has(set.digest);
  }

  forget(digest: string): void {
    this.held.delete(digest);
  }

  /** Rejects if the worker ends first. It is ended if its backend takes longer than `timeoutMs`. */
  async run<T extends Task>(task: T, set?: RuleSet, timeoutMs?: number): Promise<Done<T>> {
    const isNew = set && !this.held.get(set.digest);
    if (isNew) this.held.set(set.digest, true, { size: Math.min(memoryBytesOf(set), MAX_HELD_BYTES) });
    if (timeoutMs !== undefined) this.timer = setTimeout(() => this.kill(TIMED_OUT), timeoutMs);
    const reply = this.nextMessage();
    this.link.send({ type: 'task', task, set: isNew ? set : set?.digest, forget: this.forgotten.splice(0) });
    return ((await reply) as { done: Done }).done as Done<T>;
  }

  clearKernels(): void {
    this.kernels = undefined;
    this.link.send({ type: 'clear', clearing: ++this.clearings });
  }

  kill(reason: string): void {
    this.endReason ??= reason;
    this.link.kill();
  }

  private receive(message: FromWorker): void {
    if (message.type === 'kernels') {
      if (message.clearing === this.clearings) this.kernels = message.kernels;
      return;
    }
    clearTimeout(this.timer);
    // After any failure its state is unknown, so it is replaced rather than trusted.
    if (message.type === 'failed') this.kill(message.reason);
    else if (message.type !== 'dispatched') this.waiting?.resolve(message);
  }

  private nextMessage(): Promise<FromWorker> {
    return new Promise((resolve, reject) => (this.waiting = { resolve, reject }));
  }
}
