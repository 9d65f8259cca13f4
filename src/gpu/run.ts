/** One submission: the upload, the stages and the readback. */
import { ITEM_BYTES, PARAMS_BYTES, RESULTS_HEADER_BYTES, SAMPLE_COUNT, usesFrontier } from '../protocol/launch.js';
import { WINDOW_GROUP_COUNT } from '../rules/tables/layout.js';
import type { DeviceSearch } from '../worker/finder.js';
import type { Buffers } from './buffers.js';
import { GPUMapMode } from './device.js';
import type { Pipelines } from './kernels.js';
import { FILTER_BYTES, hasPairs, isNeeded, LOCATE_GROUP_SIZE, type Stage } from './programs.js';

/** Counting stops here, since so many items will never be stored. */
const GIVE_UP_AT = 1 << 25;

export interface Readback {
  /** The candidates that were meant for the frontier, and those that were checked where they were found. */
  readonly queued: number;
  readonly inline: number;
  readonly survivors: number;
  readonly wasCutShort: boolean;
  readonly sampledRules: number[];
  readonly ring: Uint32Array;
  readonly segments: Uint32Array;
}

export class Runner {
  private serial = 0;

  constructor(
    private readonly device: GPUDevice,
    private readonly buffers: Buffers,
    private readonly bindings: GPUBindGroupLayout,
  ) {}

  /** Without `staging`, it runs on the text that is on the device already. The result is valid until the next run. */
  async run(search: DeviceSearch, pipelines: Pipelines, staging?: GPUBuffer): Promise<Readback> {
    const { device, buffers } = this;
    const serial = (this.serial = (this.serial % 0xffffffff) + 1);
    const resultBytes = RESULTS_HEADER_BYTES + ITEM_BYTES * search.launch.hitCapacity;
    const segmentBytes = 4 * (search.length / search.tuning.segmentBytes);
    const readback = buffers.get('readback');
    if (readback.mapState === 'mapped') readback.unmap();
    device.queue.writeBuffer(buffers.get('params'), 0, packParams(search, serial));

    const encoder = device.createCommandEncoder();
    if (staging) encoder.copyBufferToBuffer(staging, 0, buffers.get('text'), 0, search.length);
    encoder.clearBuffer(buffers.get('results'), 0, RESULTS_HEADER_BYTES);
    this.encodeStages(encoder, search, pipelines);
    encoder.copyBufferToBuffer(buffers.get('results'), 0, readback, 0, resultBytes);
    encoder.copyBufferToBuffer(buffers.get('segments'), 0, readback, resultBytes, segmentBytes);
    device.queue.submit([encoder.finish()]);
    // Mapping the staging buffer in the same wait spares the next batch one.
    await Promise.all([readback.mapAsync(GPUMapMode.READ), staging?.mapAsync(GPUMapMode.WRITE)]);

    const words = new Uint32Array(readback.getMappedRange(0, resultBytes + segmentBytes));
    const [queued = 0, survivors = 0, inline = 0, cutShort, stamp] = words;
    if (stamp !== serial) throw new Error('The device did not run the batch');
    const samples = words.subarray(RESULTS_HEADER_BYTES / 4 - SAMPLE_COUNT, RESULTS_HEADER_BYTES / 4);
    return {
      queued,
      inline,
      survivors,
      wasCutShort: cutShort !== 0,
      sampledRules: [...samples].flatMap((sample) => (sample === 0 ? [] : sample - 1)),
      ring: words.subarray(RESULTS_HEADER_BYTES / 4, resultBytes / 4),
      segments: words.subarray(resultBytes / 4),
    };
  }

  private encodeStages(encoder: GPUCommandEncoder, search: DeviceSearch, pipelines: Pipelines): void {
    const { device, buffers } = this;
    const { set, block, length, anchorEnd, launch, tuning } = search;
    const bound = ['params', 'text', set.digest, 'frontier', 'results', 'segments', set.digest];
    const bufferOf = (name: string): GPUBuffer =>
      name === 'text' && block ? buffers.blocks.get(block)! : buffers.get(name);
    const entries = bound.map((name, binding) => ({ binding, resource: { buffer: bufferOf(name) } }));
    // Lanes stride over their work, so any number of groups covers it. The stage that verifies gets the policy's.
    const covering = (lanes: number, size: number): number =>
      Math.min(Math.ceil(lanes / size), device.limits.maxComputeWorkgroupsPerDimension);
    const scanning = (laneBytes: number): number =>
      usesFrontier(launch.topology) ? covering(anchorEnd / laneBytes, launch.workgroupSizeX) : launch.workerGroups;
    const groups: Record<Stage, number> = {
      filter_keys: scanning(FILTER_BYTES),
      dense: scanning(tuning.segmentBytes),
      fused: launch.workerGroups,
      verify: launch.workerGroups,
      locate: covering(length / tuning.segmentBytes, LOCATE_GROUP_SIZE),
    };
    const pass = encoder.beginComputePass();
    pass.setBindGroup(0, device.createBindGroup({ layout: this.bindings, entries }));
    for (const [stage, pipeline] of pipelines) {
      if (!isNeeded(stage, set.tables)) continue;
      pass.setPipeline(pipeline);
      pass.dispatchWorkgroups(groups[stage], stage === 'dense' ? set.tables[WINDOW_GROUP_COUNT] : 1);
    }
    pass.end();
  }
}

/** `Params` in `common.wgsl`. */
function packParams(
  { set, length, anchorEnd, tuning, launch }: DeviceSearch,
  serial: number,
): Uint32Array<ArrayBuffer> {
  const { frontierSlots, hitCapacity, busyRules } = launch;
  const giveUpAt = Math.max(GIVE_UP_AT, frontierSlots, hitCapacity);
  const words = new Uint32Array(PARAMS_BYTES / 4);
  words.set([
    length,
    anchorEnd,
    tuning.segmentBytes,
    frontierSlots,
    hitCapacity,
    giveUpAt,
    serial,
    Number(hasPairs(set.tables)),
  ]);
  for (const rule of busyRules) words[8 + ((rule >> 5) & 7)]! |= 1 << (rule & 31);
  return words;
}
