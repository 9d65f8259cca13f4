/** The GPU backend: uploads a batch, picks its kernel, runs it, and judges whether everything fitted. */
import { KiB } from '../base/limits.js';
import { findOnHost } from '../cpu/finder.js';
import type { Measured } from '../policy/roofline.js';
import { FRONTIER_RATIO, OPS_PER_BYTE } from '../protocol/launch.js';
import { crowded, type Crowded, type DeviceInfo, type DeviceReport, type Measures } from '../protocol/worker.js';
import type { Candidates, DeviceSearch, Finder } from '../worker/finder.js';
import { Buffers } from './buffers.js';
import { withErrorsThrown } from './device.js';
import type { Compiled, Kernels } from './kernels.js';
import { measureDevice } from './probe.js';
import { Runner, type Readback } from './run.js';

const TRIAL_ROUNDS = 3;
/** A software adapter is timed on the start of a batch only. */
const SOFTWARE_TRIAL_BYTES = 128 * KiB;

export class GpuFinder implements Finder {
  readonly findOnHost = findOnHost;
  private readonly buffers: Buffers;
  private readonly runner: Runner;

  constructor(
    private readonly device: GPUDevice,
    private readonly info: DeviceInfo,
    private readonly kernels: Kernels,
  ) {
    this.buffers = new Buffers(device);
    this.runner = new Runner(device, this.buffers, kernels.bindings);
  }

  async findOnDevice(search: DeviceSearch, measures: Measures, report: DeviceReport): Promise<Candidates | Crowded> {
    const { frontierSlots, hitCapacity } = search.launch;
    const uploadAt = performance.now();
    const wasRead = await this.upload(search);
    measures.ms.upload = performance.now() - uploadAt;
    report.deviceBytes = this.buffers.bytes;
    if (!wasRead) {
      report.isBlockUnread = true;
      return crowded(1);
    }
    const found = await this.launch(search, measures, report);
    // Only the stored part of the frontier was verified.
    const verifiedShare =
      found.queued > frontierSlots ? (found.inline + frontierSlots) / (found.inline + found.queued) : 1;
    measures.frontier = found.queued + found.inline;
    measures.survivors = Math.ceil(found.survivors / verifiedShare);
    report.sampledRules = found.sampledRules;

    if (found.wasCutShort && search.maxCandidates === Infinity) throw new Error('The driver ended a kernel early');
    if (found.wasCutShort) return crowded(2);
    const excess = Math.max(measures.survivors, found.queued / FRONTIER_RATIO) / search.maxCandidates;
    if (excess > 1 || found.queued > frontierSlots || found.survivors > hitCapacity) return crowded(excess);
    return { type: 'candidates', pairs: found.ring.subarray(0, 2 * found.survivors), segments: found.segments };
  }

  async probe(maxBytes: number, report: DeviceReport): Promise<Measured> {
    const { peakBytes, ...measured } = await measureDevice(this.device, maxBytes, this.info.isSoftware);
    report.deviceBytes = peakBytes;
    return measured;
  }

  release(): void {
    this.buffers.free();
  }

  evict(blocks: readonly string[]): void {
    for (const key of blocks) this.buffers.evict(key);
  }

  /** False if a block could not be read. Other batches run without the pieces that could not. */
  private async upload({ memory, set, block, length, write }: DeviceSearch): Promise<boolean> {
    const { device, buffers } = this;
    await withErrorsThrown(device, () => buffers.conform(memory, set));
    if (block !== undefined)
      return buffers.blocks.has(block) || withErrorsThrown(device, () => buffers.load(block, length, write));
    await buffers.stage(length, write);
    return true;
  }

  private async launch(search: DeviceSearch, measures: Measures, report: DeviceReport): Promise<Readback> {
    const { device, buffers, kernels } = this;
    const { launch, set } = search;
    if (launch.evictsColdKernels) kernels.evictIdle();
    const wantsSpecial = launch.executionMode === 'jit' || launch.special !== undefined;
    const special = wantsSpecial ? await kernels.special(launch, set, launch.special === 'wait') : undefined;
    const locate = search.countsLines ? await kernels.locate() : undefined;

    let staging = search.block === undefined ? buffers.get('staging') : undefined;
    if (special && launch.special === 'time') {
      report.isSpecialFaster = await this.isFaster(special, await kernels.generic(launch), search, staging);
      if (!report.isSpecialFaster) kernels.remove(special);
      staging = undefined;
    }
    const useSpecial = special && launch.executionMode === 'jit' && report.isSpecialFaster !== false;
    const kernel = useSpecial ? special : await kernels.generic(launch);
    report.executionMode = useSpecial ? 'jit' : 'interpreter';

    const startedAt = performance.now();
    const pipelines = new Map([...kernel.handle, ...(locate?.handle ?? [])]);
    const found = await withErrorsThrown(device, () => this.runner.run(search, pipelines, staging));
    const ms = (measures.ms.device = performance.now() - startedAt);
    const gbPerSecond = search.length / ms / 1e6;
    kernels.record(kernel, ms, gbPerSecond, Math.min(1, (gbPerSecond * OPS_PER_BYTE) / launch.computeGflops));
    return found;
  }

  /** Runs both on the batch in turn, and compares their best times. */
  private async isFaster(
    special: Compiled,
    generic: Compiled,
    whole: DeviceSearch,
    staging?: GPUBuffer,
  ): Promise<boolean> {
    const search = this.info.isSoftware
      ? { ...whole, anchorEnd: Math.min(whole.anchorEnd, SOFTWARE_TRIAL_BYTES) }
      : whole;
    const time = async ({ handle }: Compiled, upload?: GPUBuffer): Promise<number> => {
      const startedAt = performance.now();
      await withErrorsThrown(this.device, () => this.runner.run(search, handle, upload));
      return performance.now() - startedAt;
    };
    await time(special, staging);
    let [specialMs, genericMs] = [Infinity, Infinity];
    for (let round = 0; round < TRIAL_ROUNDS; round++) {
      genericMs = Math.min(genericMs, await time(generic));
      specialMs = Math.min(specialMs, await time(special));
    }
    return specialMs < genericMs;
  }
}
