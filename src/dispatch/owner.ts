/** The queue's view of a GPU's owner, from its start to its end. */
import { MessageChannel, Worker as Thread } from 'node:worker_threads';
import type { KernelReport } from '../protocol/kernel-report.js';
import type { FromOwner, OwnerAnswers, OwnerSettings, OwnerTask, ToRelay } from '../protocol/owner.js';
import type { DeviceInfo } from '../protocol/worker.js';
import type { Worker } from './worker.js';

const START_TIMEOUT_MS = 60_000;
const TASK_TIMEOUT_MS = 60_000;

export class Owner {
  /** Rejects with the reason if it cannot start. */
  readonly ready: Promise<DeviceInfo>;
  /** Resolves with the reason once its process has ended. */
  readonly ended: Promise<string>;
  /** Set as soon as it is known to be ending. */
  endReason: string | undefined;
  pid: number | undefined;
  kernels: KernelReport | undefined;

  private readonly relay: Thread;
  private readonly connected = new WeakSet<Worker>();
  /** By the id of a task, or 0 for the start. */
  private readonly waiting = new Map<number, (answer: unknown) => void>();
  private tasks = 0;

  constructor(settings: OwnerSettings, requireHardware = false) {
    this.relay = new Thread(new URL('./relay.js', import.meta.url), { workerData: settings });
    this.relay.on('message', (message: FromOwner) => this.receive(message, requireHardware));
    this.relay.on('error', (error) => (this.endReason ??= error.message));
    this.ended = new Promise((resolve) =>
      this.relay.on('exit', () => {
        this.endReason ??= 'its relay ended';
        for (const settle of this.waiting.values()) settle(new Error(this.endReason));
        resolve(this.endReason);
      }),
    );
    this.ready = this.wait(0, START_TIMEOUT_MS);
  }

  /** Call before a worker is given a batch for this owner. */
  connect(worker: Worker): void {
    if (this.connected.has(worker)) return;
    this.connected.add(worker);
    const { port1, port2 } = new MessageChannel();
    this.relay.postMessage({ type: 'connect', worker: worker.id, port: port1 } satisfies ToRelay, [port1]);
    worker.connect(port2);
  }

  /** Rejects if it ends first, which frees all its memory too. */
  run<T extends OwnerTask>(task: T): Promise<OwnerAnswers[T['type']]> {
    if (this.endReason !== undefined) return this.ended.then((reason) => Promise.reject(new Error(reason)));
    this.relay.postMessage({ type: 'task', id: ++this.tasks, task } satisfies ToRelay);
    return this.wait(this.tasks, TASK_TIMEOUT_MS);
  }

  kill(reason: string): void {
    this.endReason ??= reason;
    this.relay.postMessage({ type: 'kill' } satisfies ToRelay);
  }

  private receive(message: FromOwner, requireHardware: boolean): void {
    if (message.type === 'kernels') this.kernels = message.kernels;
    else if (message.type === 'answer') this.waiting.get(message.id)?.(message.answer);
    // After any failure its state is unknown, so it is replaced rather than trusted.
    else if (message.type === 'failed') this.kill(message.reason);
    if (message.type !== 'ready') return;
    this.pid = message.pid;
    if (requireHardware && message.info.isSoftware) this.kill(`the adapter is software (${message.info.name})`);
    else this.waiting.get(0)?.(message.info);
  }

  private wait<T>(id: number, timeoutMs: number): Promise<T> {
    const timer = setTimeout(() => this.kill('it took too long to answer'), timeoutMs);
    return new Promise((resolve, reject) =>
      this.waiting.set(id, (answer) => {
        clearTimeout(timer);
        this.waiting.delete(id);
        if (answer instanceof Error) reject(answer);
        else resolve(answer as T);
      }),
    );
  }
}
