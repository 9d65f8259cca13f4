/** The queue's view of one worker: it runs one task at a time, and remembers which rule sets it has been sent. */
import { LRUCache } from 'lru-cache';
import { MiB } from '../limits.js';
import { memoryBytesOf, type RuleSet } from '../rules/rule-set.js';
import type { DeviceInfo, Done, StartWorker, Task, WorkerLink, WorkerMessage } from '../work/tasks.js';

const MAX_HELD_SETS = 64;
const MAX_HELD_BYTES = 256 * MiB;
const START_TIMEOUT_MS = 60_000;

export class Worker {
  /** Rejects with the reason if the worker cannot start. */
  readonly ready: Promise<DeviceInfo>;
  /** Resolves with the reason once it has ended. */
  readonly ended: Promise<string>;
  /** Set as soon as it is known to be ending. */
  endReason: string | undefined;

  private readonly link: WorkerLink;
  private waiting: { resolve(message: WorkerMessage): void; reject(error: Error): void } | undefined;
  private readonly forgotten: string[] = [];
  private readonly held = new LRUCache<string, true>({
    max: MAX_HELD_SETS,
    maxSize: MAX_HELD_BYTES,
    dispose: (_, digest) => this.forgotten.push(digest),
  });

  constructor(start: StartWorker, spoolFd: number) {
    let reportEnd: (reason: string) => void;
    this.ended = new Promise((resolve) => (reportEnd = resolve));
    const timer = setTimeout(() => this.kill('it took too long to start'), START_TIMEOUT_MS).unref();
    this.ready = this.nextMessage().then((message) => {
      clearTimeout(timer);
      return (message as { ready: DeviceInfo }).ready;
    });
    this.link = start(spoolFd, {
      // After any failure its state is unknown, so it is replaced rather than trusted.
      onMessage: (message) => ('failed' in message ? this.kill(message.failed) : this.waiting?.resolve(message)),
      onExit: (reason) => {
        this.endReason ??= reason;
        this.waiting?.reject(new Error(this.endReason));
        reportEnd(this.endReason);
      },
    });
  }

  holds(set: RuleSet): boolean {
    return this.held.has(set.digest);
  }

  /** Rejects if the worker ends first. */
  async run<T extends Task>(set: RuleSet, task: T): Promise<Done<T>> {
    const isHeld = this.held.get(set.digest);
    if (!isHeld) this.held.set(set.digest, true, { size: Math.min(memoryBytesOf(set), MAX_HELD_BYTES) });
    const reply = this.nextMessage();
    this.link.send({ task, set: isHeld ? set.digest : set, forget: this.forgotten.splice(0) });
    return ((await reply) as { done: Done<T> }).done;
  }

  kill(reason: string): void {
    this.endReason ??= reason;
    this.link.kill();
  }

  private nextMessage(): Promise<WorkerMessage> {
    return new Promise((resolve, reject) => (this.waiting = { resolve, reject }));
  }
}
