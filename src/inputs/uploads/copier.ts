/**
 * A thread that copies long uploads into the spool's memory. That is a fifth of the HTTP thread's work on one, and
 * handing the chunks over costs no more than freeing them. It runs only while there are such uploads.
 */
import { once } from 'node:events';
import { Worker } from 'node:worker_threads';
import { copyShared } from '../../base/buffers.js';
import { malloc } from '../../base/malloc.js';
import { endSpareThread, SPARE_THREAD_MS } from '../../base/rest.js';

/** Each of the `buffers` goes to its offset in `target`. The answer is empty. */
export interface CopyRequest {
  readonly target: Uint8Array;
  readonly buffers: ArrayBuffer[];
  readonly offsets: number[];
}

let running: Copier | undefined;

export class Copier {
  readonly started: Promise<unknown>;
  private isReady = false;
  private readonly thread = new Worker(new URL('./copier-thread.js', import.meta.url));
  private readonly waiting: { resolve(): void; reject(error: Error): void }[] = [];
  private readonly idleTimer = setTimeout(() => this.endIfIdle(), SPARE_THREAD_MS).unref();

  private constructor() {
    const { thread, waiting } = this;
    // Or glibc would give the freed chunks' pages back, and have them mapped anew for the next.
    void malloc();
    this.started = once(thread, 'message').catch(() => undefined);
    thread.on('message', () => {
      this.isReady = true;
      waiting.shift()?.resolve();
      if (waiting.length === 0) thread.unref();
    });
    thread.on('error', (error) => {
      this.isReady = false;
      for (const copy of waiting.splice(0)) copy.reject(error);
    });
  }

  /** Starts it if need be. It may end once the caller has yielded. */
  static get(): Copier {
    running?.idleTimer.refresh();
    return (running ??= new Copier());
  }

  /** Fills `target` from its start. The chunks in `spare` have their buffers to themselves, and may be empty afterwards. */
  copy(chunks: readonly Uint8Array[], target: Uint8Array, spare: ReadonlySet<Uint8Array>): Promise<void> | undefined {
    const request: CopyRequest = { target, buffers: [], offsets: [] };
    let at = 0;
    for (const chunk of chunks) {
      if (this.isReady && spare.has(chunk)) {
        request.buffers.push(chunk.buffer as ArrayBuffer);
        request.offsets.push(at);
      } else {
        copyShared(chunk, target.subarray(at));
      }
      at += chunk.length;
    }
    if (request.buffers.length === 0) return undefined;
    this.thread.postMessage(request, request.buffers);
    this.thread.ref();
    return new Promise((resolve, reject) => this.waiting.push({ resolve, reject }));
  }

  private endIfIdle(): void {
    if (this.waiting.length > 0) {
      this.idleTimer.refresh();
      return;
    }
    running = undefined;
    void endSpareThread(this.thread);
  }
}
