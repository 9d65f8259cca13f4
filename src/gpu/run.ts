/** One submission: the stages and the readback. */
import {
  ITEM_BYTES,
  lineCountsIn,
  markWordsIn,
  PARAMS_BYTES,
  RESULTS_HEADER_BYTES,
  SAMPLE_COUNT,
  usesFrontier,
} from '../protocol/launch.js';
import type { Found, KernelRun, SetShape } from '../protocol/owner.js';
import { WINDOW_GROUP_COUNT } from '../rules/tables/layout.js';
import type { Bound } from './buffers.js';
import { GPUMapMode, withErrorsThrown } from './device.js';
import type { Pipelines } from './kernels.js';
import { isNeeded, lanesFor, LOCATE_GROUP_SIZE, type ScanStage, type Stage } from './programs.js';

/** Counting stops here, since so many items will never be stored. */
const GIVE_UP_AT = 1 << 25;

/** In the order of the bindings in `common.wgsl`. */
const BOUND = ['params', 'text', 'tables', 'frontier', 'results', 'segments', 'tables'] as const;

/** A position in a batch and this together fit in 32 bits. */
const MAX_STRIDE = 2 ** 31;

/** Each takes one run at a time, and so many fill a large card. */
const MAX_SCREEN_GROUPS = 8192;

/** The least that a run is said to take, so that a rate is finite. */
const LEAST_MS = 0.001;

export class Runner {
  private serial = 0;
  private readonly params = new Uint32Array(new ArrayBuffer(PARAMS_BYTES));
  /** One set serves all runs, since each submission resolves it before the next begins. */
  private readonly clock: GPUQuerySet | undefined;

  /** `timeOnDevice` stands in where the device has no clock. */
  constructor(
    private readonly device: GPUDevice,
    private readonly bindings: GPUBindGroupLayout,
    private readonly timeOnDevice: (submittedAt: number, mostMs?: number) => number,
  ) {
    if (device.features.has('timestamp-query')) this.clock = device.createQuerySet({ type: 'timestamp', count: 2 });
  }

  /** What it has found lies in the readback, until that is used again or freed. A copy would cost what `inbox.ts` saves. */
  async run(
    run: KernelRun,
    shape: SetShape,
    bound: Bound,
    pipelines: Pipelines,
  ): Promise<{ found: Found; deviceMs: number }> {
    const { device, clock } = this;
    const { readback } = bound;
    const { hitCapacity } = run.launch;
    const serial = (this.serial = (this.serial % 0xffffffff) + 1);
    const resultBytes = RESULTS_HEADER_BYTES + ITEM_BYTES * hitCapacity;
    const marksAt = 4 * lineCountsIn(run.length, run.segmentBytes);
    const countBytes = run.countsLines ? marksAt : 0;
    const markBytes = run.hasMarks ? 4 * markWordsIn(run.length, run.segmentBytes) : 0;
    const submittedAt = performance.now();
    readback.unmap();
    await withErrorsThrown(device, () => {
      device.queue.writeBuffer(
        bound.params,
        0,
        packParams(this.params, run, shape, serial, pipelines.stages.has('screen')),
      );
      const encoder = device.createCommandEncoder();
      encoder.clearBuffer(bound.results, 0, RESULTS_HEADER_BYTES);
      if (markBytes > 0) encoder.clearBuffer(bound.segments, marksAt, markBytes);
      this.encodeStages(encoder, run, shape, bound, pipelines);
      if (clock) encoder.resolveQuerySet(clock, 0, 2, bound.results, 0);
      encoder.copyBufferToBuffer(bound.results, 0, readback, 0, resultBytes);
      encoder.copyBufferToBuffer(bound.segments, marksAt - countBytes, readback, resultBytes, countBytes + markBytes);
      device.queue.submit([encoder.finish()]);
      return readback.mapAsync(GPUMapMode.READ);
    });

    const words = new Uint32Array(readback.getMappedRange(0, resultBytes + countBytes + markBytes));
    const [began = 0, , ended = 0, , queued = 0, survivors = 0, inline = 0, cutShort, stamp] = words;
    if (stamp !== serial) throw new Error('The device did not run the batch');
    const ring = RESULTS_HEADER_BYTES / 4;
    const found = {
      queued,
      inline,
      survivors,
      wasCutShort: cutShort !== 0,
      sampledRules: Array.from(words.subarray(ring - SAMPLE_COUNT, ring), (sample) => sample - 1).filter(
        (rule) => rule >= 0,
      ),
      pairs: words.subarray(ring, ring + (survivors > hitCapacity ? 0 : 2 * survivors)),
      segments: words.subarray(resultBytes / 4, (resultBytes + countBytes) / 4),
      marks: words.subarray((resultBytes + countBytes) / 4),
    };
    // The clock's low word wraps after four seconds.
    const clockMs = clock && performance.now() - submittedAt < 4000 ? ((ended - began) >>> 0) / 1e6 : undefined;
    const seenMs = this.timeOnDevice(submittedAt, clockMs);
    return { found, deviceMs: Math.max(LEAST_MS, clockMs ?? seenMs) };
  }

  private encodeStages(
    encoder: GPUCommandEncoder,
    run: KernelRun,
    { header }: SetShape,
    bound: Bound,
    pipelines: Pipelines,
  ): void {
    const { device, clock } = this;
    const { length, segmentBytes, launch } = run;
    const entries = BOUND.map((role, binding) => ({ binding, resource: { buffer: bound[role] } }));

    // Lanes stride over their work, so any number of groups covers it. The stage that verifies gets the policy's.
    const covering = (amount: number, perGroup: number): number =>
      Math.min(Math.ceil(amount / perGroup), device.limits.maxComputeWorkgroupsPerDimension);
    // With the most groups that a hint can ask for, a lane's stride would wrap around.
    const asked = Math.min(launch.workerGroups, Math.floor(MAX_STRIDE / (launch.workgroupSizeX * segmentBytes)));
    const scanning = (stage: ScanStage): number =>
      usesFrontier(launch.topology) ? covering(lanesFor(stage, run), pipelines.lanes[stage]) : asked;
    const groups: Record<Stage, number> = {
      filter_keys: scanning('filter_keys'),
      dense: scanning('dense'),
      fused: asked,
      verify: launch.workerGroups,
      screen: Math.min(length / segmentBytes, MAX_SCREEN_GROUPS),
      locate: covering(length / segmentBytes, LOCATE_GROUP_SIZE),
    };

    const pass = encoder.beginComputePass(
      clock && { timestampWrites: { querySet: clock, beginningOfPassWriteIndex: 0, endOfPassWriteIndex: 1 } },
    );
    pass.setBindGroup(0, device.createBindGroup({ layout: this.bindings, entries }));
    for (const [stage, pipeline] of pipelines.stages) {
      if (!isNeeded(stage, header)) continue;
      pass.setPipeline(pipeline);
      pass.dispatchWorkgroups(groups[stage], stage === 'dense' ? header[WINDOW_GROUP_COUNT] : 1);
    }
    pass.end();
  }
}

/** `Params` in `common.wgsl`. */
function packParams(
  words: Uint32Array<ArrayBuffer>,
  { length, anchorEnd, stepLimit, segmentBytes, launch }: KernelRun,
  { pairs, screens }: SetShape,
  serial: number,
  hasScreen: boolean,
): Uint32Array<ArrayBuffer> {
  const { frontierSlots, hitCapacity, busyRules } = launch;
  const giveUpAt = Math.max(GIVE_UP_AT, frontierSlots, hitCapacity);
  words
    .fill(0)
    .set([length, anchorEnd, segmentBytes, frontierSlots, hitCapacity, giveUpAt, serial, Number(pairs.length > 0)]);
  for (const rule of busyRules) words[8 + ((rule >> 5) & 7)]! |= 1 << (rule & 31);
  if (hasScreen) words.set(screens!, 16);
  words[20] = stepLimit;
  return words;
}
