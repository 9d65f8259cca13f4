/** Serves the workers' requests, many at once, so that reading, the link and the kernels all stay busy. */
import { KiB, MiB } from '../base/limits.js';
import { whenResting } from '../base/rest.js';
import { OPS_PER_BYTE } from '../protocol/launch.js';
import type { Found, KernelRun, SearchAnswer, SearchRequest, SetShape } from '../protocol/owner.js';
import type { DeviceInfo, Refused } from '../protocol/worker.js';
import { Buffers, type Bound } from './buffers.js';
import { OutOfMemory } from './device.js';
import type { Compiled, Kernels } from './kernels.js';
import { waitGently } from './polling.js';
import { variantName } from './programs.js';
import { Runner } from './run.js';
import { Staging } from './staging.js';

const TRIAL_ROUNDS = 3;

/** Kernels are timed on the start of a batch. Less would not fill a large card for long enough to tell. */
const TRIAL_BYTES = { hardware: 128 * MiB, software: 128 * KiB };

export class Searches {
  private readonly buffers: Buffers;
  private readonly staging: Staging;
  private readonly runner: Runner;
  /** By worker, which has one request at a time. It can end while that is still under way. */
  private readonly running = new Map<number, { block: string | undefined; answer: Promise<unknown> }>();
  /** All the batches of a set that are under way ask for its trial, and share one. */
  private readonly trials = new Map<string, Promise<boolean>>();

  constructor(
    device: GPUDevice,
    private readonly info: DeviceInfo,
    private readonly kernels: Kernels,
    fds: readonly number[],
  ) {
    this.buffers = new Buffers(device);
    this.staging = new Staging(device, fds);
    this.runner = new Runner(device, kernels.bindings, (...times) => this.staging.timeOnDevice(...times));
    whenResting(() => {
      this.staging.free();
      this.buffers.freeReadbacks((worker) => !this.running.has(worker));
      // Dawn frees a buffer's memory only when it next sees the queue get further.
      device.queue.submit([device.createCommandEncoder().finish()]);
      void waitGently(device, device.queue.onSubmittedWorkDone());
    });
  }

  /** The answer is valid only while `reply` runs, since it lies in the worker's buffers. */
  answer(worker: number, request: SearchRequest, reply: (answer: SearchAnswer | Refused) => void): Promise<void> {
    const answer = this.search(worker, request)
      .catch((error: unknown): Refused => {
        if (!(error instanceof OutOfMemory)) throw error;
        const heldBytes = this.buffers.bytes + this.staging.bytes;
        this.free(worker);
        return { type: 'refused', cause: 'memory', heldBytes };
      })
      .then((answer) => {
        this.running.delete(worker);
        // First, so that a scan's kernels are known by the time it ends.
        this.kernels.report(this.running.size === 0);
        reply(answer);
      });
    this.running.set(worker, { block: request.block?.key, answer });
    return answer;
  }

  async release(worker: number): Promise<void> {
    await this.running.get(worker)?.answer;
    this.free(worker);
  }

  async evict(keys: readonly string[]): Promise<void> {
    for (const { block, answer } of [...this.running.values()]) if (keys.includes(block!)) await answer;
    for (const key of keys) this.buffers.evict(key);
  }

  private free(worker: number): void {
    this.buffers.release(worker);
    if (!this.buffers.hasWorkers) this.staging.free();
  }

  private async search(worker: number, request: SearchRequest): Promise<SearchAnswer> {
    const { buffers } = this;
    const { memory, shape, block, upload, run } = request;
    // A new buffer is all zeros, in which nothing would be found.
    if (block && upload?.from !== 0 && !buffers.holdsBlock(block.key)) throw new Error('A block is not on the device');
    const bound = await buffers.conform(worker, request);
    const answer = { ms: { read: 0, upload: 0, device: 0 }, report: { deviceBytes: buffers.bytesOf(worker) } };
    if (upload?.target !== 'tables' && !buffers.written.has(bound.tables)) return { ...answer, type: 'lacks-tables' };
    if (upload) {
      const target = bound[upload.target];
      if (!(await this.staging.upload(target, upload, memory.stagingBytes, answer.ms)))
        return { ...answer, type: 'unread' };
      if (upload.target === 'tables' && upload.to === target.size) buffers.written.add(target);
    }
    return { ...answer, type: 'done', ...(run && { found: await this.launch(run, shape, bound, answer) }) };
  }

  private async launch(
    run: KernelRun,
    shape: SetShape,
    bound: Bound,
    { ms, report }: Pick<SearchAnswer, 'ms' | 'report'>,
  ): Promise<Found> {
    const { kernels } = this;
    const { launch } = run;
    if (launch.evictsColdKernels) kernels.evictIdle();
    const wantsSpecial = launch.executionMode === 'jit' || launch.special !== undefined;
    const compiled = wantsSpecial ? await kernels.special(launch, shape, launch.special === 'wait') : undefined;
    const special = compiled instanceof Error ? undefined : compiled;
    // To end over this would cost all scans the card, and datasets their blocks, each time that the set is hot.
    if (compiled instanceof Error) [report.isSpecialFaster, report.compileError] = [false, compiled.message];
    const locate = run.countsLines ? await kernels.locate() : undefined;
    const screen = run.screensRuns && shape.screens ? await kernels.screen() : undefined;
    if (special && launch.special === 'time') {
      const key = `${variantName(launch)}/${shape.digest}`;
      const generic = await kernels.generic(launch);
      if (!this.trials.has(key)) this.trials.set(key, this.isFaster(special, generic, run, shape, bound));
      report.isSpecialFaster = await this.trials.get(key)!.finally(() => this.trials.delete(key));
      if (!report.isSpecialFaster) kernels.remove(special);
    }
    const useSpecial = special && launch.executionMode === 'jit' && report.isSpecialFaster !== false;
    const kernel = useSpecial ? special : await kernels.generic(launch);
    report.executionMode = useSpecial ? 'jit' : 'interpreter';

    const pipelines = {
      ...kernel.handle,
      stages: new Map([...kernel.handle.stages, ...(screen?.handle.stages ?? []), ...(locate?.handle.stages ?? [])]),
    };
    const { found, deviceMs } = await this.runner.run(run, shape, bound, pipelines);
    const gbPerSecond = run.length / (ms.device = deviceMs) / 1e6;
    kernels.record(kernel, deviceMs, gbPerSecond, Math.min(1, (gbPerSecond * OPS_PER_BYTE) / launch.computeGflops));
    return found;
  }

  /** Runs both on the batch in turn, and compares their best times. */
  private async isFaster(
    special: Compiled,
    generic: Compiled,
    whole: KernelRun,
    shape: SetShape,
    bound: Bound,
  ): Promise<boolean> {
    const anchorEnd = Math.min(whole.anchorEnd, TRIAL_BYTES[this.info.isSoftware ? 'software' : 'hardware']);
    const time = async ({ handle }: Compiled): Promise<number> =>
      (await this.runner.run({ ...whole, anchorEnd, countsLines: false }, shape, bound, handle)).deviceMs;
    let [specialMs, genericMs] = [Infinity, Infinity];
    for (let round = 0; round < TRIAL_ROUNDS; round++) {
      genericMs = Math.min(genericMs, await time(generic));
      specialMs = Math.min(specialMs, await time(special));
    }
    return specialMs < genericMs;
  }
}
