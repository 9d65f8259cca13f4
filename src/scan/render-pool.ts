/** The threads that render results. An answer stays on one of them, since its caps and filters have a memory. */
import { availableParallelism } from 'node:os';
import { Worker } from 'node:worker_threads';
import { ServiceError } from '../base/errors.js';
import type { FromRenderThread, RenderItem, RenderPlan, RenderStatus, ToRenderThread } from '../protocol/render.js';

/** One renders about as many hits as a dozen workers resolve, and the socket takes. */
const CORES_PER_THREAD = 4;
const CHUNKS_AHEAD = 3;

class RenderThread {
  /** How many answers are open on it. */
  load = 0;
  failure: Error | undefined;
  readonly worker = new Worker(new URL('../render/thread.js', import.meta.url));
  private readonly waiting: ((reply: FromRenderThread) => void)[] = [];

  constructor() {
    this.worker.on('message', (reply: FromRenderThread) => this.waiting.shift()!(reply));
    this.worker.on('error', (error) => (this.failure ??= error));
    this.worker.on('exit', () => {
      this.failure ??= new ServiceError('unavailable', 'The service is stopping.');
      for (const answer of this.waiting.splice(0)) answer({ type: 'failed', reason: this.failure.message });
    });
  }

  async ask<Type extends FromRenderThread['type']>(
    message: ToRenderThread,
    moved: ArrayBuffer[] = [],
  ): Promise<Extract<FromRenderThread, { type: Type }>> {
    if (this.failure) throw this.failure;
    this.worker.postMessage(message, moved);
    const reply = await new Promise<FromRenderThread>((resolve) => this.waiting.push(resolve));
    if (reply.type === 'failed') throw new Error(`Results could not be rendered: ${reply.reason}`);
    return reply as Extract<FromRenderThread, { type: Type }>;
  }
}

/** The HTTP thread's end of one `Renderer`. */
export class Rendering {
  /** `maxHits` has left a hit out. */
  isFull = false;

  constructor(
    private readonly thread: RenderThread,
    private readonly id: number,
    plan: RenderPlan,
  ) {
    thread.load++;
    thread.worker.postMessage({ type: 'open', id, plan } satisfies ToRenderThread);
  }

  /** Each chunk is the caller's to `free`. The next ones are rendered while it is being sent. */
  async *render(items: readonly RenderItem[], moved?: ArrayBuffer[]): AsyncGenerator<Buffer> {
    const { thread, id } = this;
    const asked = [thread.ask<'chunk'>({ type: 'render', id, items }, moved)];
    for (let hasMore = true; hasMore;) {
      const { chunk } = await asked.shift()!;
      ({ hasMore, isFull: this.isFull } = chunk);
      while (hasMore && asked.length < CHUNKS_AHEAD) {
        // One that is past the end is empty. Nobody waits for it, or hears of its failure.
        asked.push(thread.ask<'chunk'>({ type: 'more', id }));
        asked.at(-1)!.catch(() => undefined);
      }
      if (chunk.bytes.length > 0) yield Buffer.from(chunk.bytes.buffer, chunk.bytes.byteOffset, chunk.bytes.length);
    }
  }

  async status(): Promise<RenderStatus> {
    return (await this.thread.ask<'status'>({ type: 'status', id: this.id })).status;
  }

  /** Call once. */
  close(): void {
    this.thread.load--;
    this.thread.worker.postMessage({ type: 'close', id: this.id } satisfies ToRenderThread);
  }
}

export class RenderPool {
  /** The first starts beside the workers, so that no scan waits for it. */
  private threads = [new RenderThread()];
  private readonly size = Math.ceil(availableParallelism() / CORES_PER_THREAD);
  private opened = 0;
  private isClosed = false;

  open(plan: RenderPlan): Rendering {
    if (this.isClosed) throw new ServiceError('unavailable', 'The service is stopping.');
    this.threads = this.threads.filter(({ failure }) => !failure).sort((a, b) => a.load - b.load);
    if (this.threads[0]?.load !== 0 && this.threads.length < this.size) this.threads.unshift(new RenderThread());
    return new Rendering(this.threads[0]!, ++this.opened, plan);
  }

  async close(): Promise<void> {
    this.isClosed = true;
    await Promise.all(this.threads.map(({ worker }) => worker.terminate()));
  }
}
