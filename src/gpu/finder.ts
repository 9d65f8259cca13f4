/** The GPU backend: uploads a batch, runs the stages in one submission, and reads back the survivors. */
import { ROOT_COUNT, WINDOW_GROUP_COUNT } from '../rules/tables/layout.js';
import type { Candidates, Finder, Search } from '../work/finder.js';
import type { Crowded, Measures } from '../work/tasks.js';
import { Buffers } from './buffers.js';
import { GPUMapMode, withErrorsThrown } from './device.js';
import { FILTER_BYTES, WORKGROUP_SIZE, type Kernels, type Stage } from './kernels.js';

/** The sizes of `Item`, and of `Results` before its ring, in `common.wgsl`. */
const ITEM_BYTES = 8;
const COUNTER_BYTES = 16;
/** The frontier may be this many times larger than the ring before the batch is cut instead. */
const FRONTIER_RATIO = 8;
/** Counting stops here, since so large a frontier will never be stored. */
const GIVE_UP_AT = 1 << 25;
const MAX_ITEMS_PER_LANE = 64;
const SPARE_ROOM = 1.25;

interface Capacity {
  readonly frontierSlots: number;
  readonly ringSlots: number;
}

interface Readback {
  readonly frontier: number;
  readonly survivors: number;
  readonly wasCutShort: boolean;
  readonly ring: Uint32Array;
  readonly segments: Uint32Array;
}

export class GpuFinder implements Finder {
  private readonly buffers: Buffers;
  /** Per rule set, what its last batch needed, so that the next one does not have to run twice. */
  private readonly needs = new Map<string, Capacity>();
  private serial = 0;

  constructor(
    private readonly device: GPUDevice,
    private readonly kernels: Kernels,
  ) {
    this.buffers = new Buffers(device);
  }

  async find(search: Search, measures: Measures): Promise<Candidates | Crowded> {
    const { set, tuning, maxSurvivors } = search;
    const uploadAt = performance.now();
    const staging = await withErrorsThrown(this.device, () => this.stage(search.text));
    const startedAt = performance.now();
    measures.ms.upload = startedAt - uploadAt;
    const needed = this.needs.get(set.digest) ?? tuning;
    let frontierSlots = Math.max(tuning.frontierSlots, needed.frontierSlots);
    let ringSlots = Math.max(tuning.ringSlots, needed.ringSlots);
    for (let isFirstRun = true; ; isFirstRun = false, measures.requeues++) {
      const found = await withErrorsThrown(this.device, () =>
        this.run(search, { frontierSlots, ringSlots }, isFirstRun ? staging : undefined),
      );
      measures.ms.device = performance.now() - startedAt;
      // Only the stored part of the frontier was verified.
      const survivors = found.survivors * Math.max(1, found.frontier / frontierSlots);
      const excess = Math.max(survivors, found.frontier / FRONTIER_RATIO) / maxSurvivors;
      if (found.wasCutShort && maxSurvivors === Infinity) throw new Error('The driver ended a kernel early');
      if (excess > 1 || found.wasCutShort) return { excess: Math.max(excess, 1) };

      const next = {
        frontierSlots: Math.ceil(found.frontier * SPARE_ROOM),
        ringSlots: Math.ceil(survivors * SPARE_ROOM),
      };
      if (found.frontier <= frontierSlots && found.survivors <= ringSlots) {
        this.needs.set(set.digest, next);
        measures.frontier = found.frontier;
        measures.survivors = found.survivors;
        return { survivors: found.ring.subarray(0, 2 * found.survivors), segments: found.segments };
      }
      frontierSlots = Math.max(frontierSlots, next.frontierSlots);
      ringSlots = Math.max(ringSlots, next.ringSlots);
    }
  }

  forget(digest: string): void {
    this.buffers.forget(digest);
    this.needs.delete(digest);
  }

  /** The batch is copied rather than read in here: staging memory is uncached, and resolving in it is ten times slower. */
  private async stage(text: Uint8Array): Promise<GPUBuffer> {
    const staging = this.buffers.atLeast('staging', text.length);
    if (staging.mapState === 'unmapped') await staging.mapAsync(GPUMapMode.WRITE);
    new Uint8Array(staging.getMappedRange(0, text.length)).set(text);
    staging.unmap();
    return staging;
  }

  /** Without `staging`, it runs on the text that is on the device already. */
  private async run(search: Search, { frontierSlots, ringSlots }: Capacity, staging?: GPUBuffer): Promise<Readback> {
    const { device, buffers } = this;
    const { anchorEnd, tuning } = search;
    const { length } = search.text;
    const serial = ++this.serial >>> 0;
    const resultBytes = COUNTER_BYTES + ITEM_BYTES * ringSlots;
    const segmentBytes = 4 * (length / tuning.segmentBytes);
    const giveUpAt = Math.max(GIVE_UP_AT, frontierSlots);
    const values = Uint32Array.of(length, anchorEnd, tuning.segmentBytes, frontierSlots, ringSlots, giveUpAt, serial);

    const params = buffers.atLeast('params', values.byteLength);
    const text = buffers.atLeast('text', length);
    const frontier = buffers.atLeast('frontier', ITEM_BYTES * frontierSlots);
    const results = buffers.atLeast('results', resultBytes);
    const segments = buffers.atLeast('segments', segmentBytes);
    const readback = buffers.atLeast('readback', resultBytes + segmentBytes);
    if (readback.mapState === 'mapped') readback.unmap();
    device.queue.writeBuffer(params, 0, values);

    const encoder = device.createCommandEncoder();
    if (staging) encoder.copyBufferToBuffer(staging, 0, text, 0, length);
    encoder.clearBuffer(results, 0, COUNTER_BYTES);
    this.encodeStages(encoder, search, frontierSlots, [
      params,
      text,
      buffers.tablesOf(search.set),
      frontier,
      results,
      segments,
    ]);
    encoder.copyBufferToBuffer(results, 0, readback, 0, resultBytes);
    encoder.copyBufferToBuffer(segments, 0, readback, resultBytes, segmentBytes);
    device.queue.submit([encoder.finish()]);
    // Mapping the staging buffer in the same wait spares the next batch one.
    await Promise.all([readback.mapAsync(GPUMapMode.READ), staging?.mapAsync(GPUMapMode.WRITE)]);

    const words = new Uint32Array(readback.getMappedRange(0, resultBytes + segmentBytes));
    if (words[3] !== serial) throw new Error('The device did not run the batch');
    return {
      frontier: words[0]!,
      survivors: words[1]!,
      wasCutShort: words[2] !== 0,
      ring: words.subarray(COUNTER_BYTES / 4, resultBytes / 4),
      segments: words.subarray(resultBytes / 4),
    };
  }

  private encodeStages(encoder: GPUCommandEncoder, search: Search, frontierSlots: number, bound: GPUBuffer[]): void {
    const { device, kernels } = this;
    const { set, text, anchorEnd, tuning } = search;
    const entries = bound.map((buffer, binding) => ({ binding, resource: { buffer } }));
    const pass = encoder.beginComputePass();
    pass.setBindGroup(0, device.createBindGroup({ layout: kernels.bindings, entries }));
    // Lanes stride over their work, so any number of groups covers it.
    const launch = (stage: Stage, lanes: number, rows = 1): void => {
      const groups = Math.min(Math.ceil(lanes / WORKGROUP_SIZE), device.limits.maxComputeWorkgroupsPerDimension);
      pass.setPipeline(kernels.pipelines[stage]);
      pass.dispatchWorkgroups(groups, rows);
    };
    const windowGroups = set.tables[WINDOW_GROUP_COUNT]!;
    if (set.tables[ROOT_COUNT] !== 0) launch('filter', anchorEnd / FILTER_BYTES);
    if (windowGroups > 0) launch('dense', anchorEnd / tuning.segmentBytes, windowGroups);
    if (search.countsLines) launch('locate', text.length / tuning.segmentBytes);
    // The frontier's length is not known yet, so the last batch's stands in for it.
    const predicted = this.needs.get(set.digest)?.frontierSlots ?? 0;
    launch('verify', Math.max(predicted, Math.min(frontierSlots, anchorEnd) / MAX_ITEMS_PER_LANE));
    pass.end();
  }
}
