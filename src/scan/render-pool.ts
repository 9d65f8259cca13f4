/** The threads that render results. Each keeps a `Renderer` for every answer that is open on it. */
import { availableParallelism } from 'node:os';
import { Worker } from 'node:worker_threads';
import { bundleOf } from '../base/bundles.js';
import { ServiceError } from '../base/errors.js';
import type {
  Chunk,
  FromRenderThread,
  RenderPlan,
  RenderRequest,
  RenderStatus,
  ToRenderThread,
} from '../protocol/render.js';
import { rendererFor } from '../render/redact/answers.js';

/** One keeps up with a scan's workers, but a redaction or compared hits are more work. */
const CORES_PER_THREAD = 4;

class RenderThread {
  /** How many answers are open on it. */
  load = 0;
  failure: Error | undefined;
  readonly worker = new Worker(bundleOf('render.cjs'));
  private readonly waiting: ((reply: FromRenderThread) => void)[] = [];

  constructor() {
    this.worker.on('message', (reply: FromRenderThread) => this.waiting.shift()!(reply));
    this.worker.on('error', (error) => (this.failure ??= error));
    this.worker.on('exit', () => {
      this.failure ??= new ServiceError('unavailable', 'The service is stopping.');
      for (const answer of this.waiting.splice(0)) answer({ type: 'failed', reason: this.failure.message });
    });
  }

  async ask(message: ToRenderThread, moved: ArrayBuffer[] = []): Promise<FromRenderThread> {
    if (this.failure) throw this.failure;
    this.worker.postMessage(message, moved);
    const reply = await new Promise<FromRenderThread>((resolve) => this.waiting.push(resolve));
    if (reply.type === 'failed') throw new Error(`Results could not be rendered: ${reply.reason}`);
    return reply;
  }
}

/** The HTTP thread's end of one `Renderer`. */
export interface OpenRenderer {
  chunk(request: Extract<RenderRequest, { type: 'render' | 'more' }>, moved?: ArrayBuffer[]): Promise<Chunk>;
  status(): Promise<RenderStatus>;
  close(): void;
}

/** On the calling thread. */
export function renderHere(plan: RenderPlan): OpenRenderer {
  const renderer = rendererFor(plan);
  let ms = 0;
  return {
    async chunk(request) {
      const startedAt = performance.now();
      const chunk =
        request.type === 'render' ? renderer.render(request.items, request.seq, request.likelyBytes) : renderer.more();
      ms += performance.now() - startedAt;
      return chunk;
    },
    status: async () => ({ ...renderer.status, ms }),
    close: () => undefined,
  };
}

export class RenderPool {
  private threads: RenderThread[] = [];
  /** With none, answers are rendered on the calling thread. */
  size = Math.ceil(availableParallelism() / CORES_PER_THREAD);
  private opened = 0;
  private isClosed = false;

  /** Starts the first thread, so that no scan waits for it. */
  start(): void {
    if (this.threads.length === 0) this.threads.push(new RenderThread());
  }

  /** Opens a renderer on the thread that has the fewest. Call its `close` once. */
  open(plan: RenderPlan): OpenRenderer {
    if (this.isClosed) throw new ServiceError('unavailable', 'The service is stopping.');
    this.threads = this.threads.filter(({ failure }) => !failure).sort((a, b) => a.load - b.load);
    if (this.threads[0]?.load !== 0 && this.threads.length < this.size) this.threads.unshift(new RenderThread());
    const [thread, id] = [this.threads[0]!, ++this.opened];
    thread.load++;
    // No renderer reads these, and they are nine tenths of what it costs to send a set.
    const set = plan.set && { ...plan.set, regexes: [] };
    thread.worker.postMessage({ type: 'open', id, plan: { ...plan, set } } satisfies ToRenderThread);
    return {
      chunk(request, moved) {
        const chunk = thread.ask({ ...request, id }, moved).then((reply) => (reply as { chunk: Chunk }).chunk);
        // Nobody waits for one that turns out to lie past the end, or hears of its failure.
        chunk.catch(() => undefined);
        return chunk;
      },
      status: async () => ((await thread.ask({ type: 'status', id })) as { status: RenderStatus }).status,
      close() {
        thread.load--;
        thread.worker.postMessage({ type: 'close', id } satisfies ToRenderThread);
      },
    };
  }

  async close(): Promise<void> {
    this.isClosed = true;
    await Promise.all(this.threads.map(({ worker }) => worker.terminate()));
  }
}
