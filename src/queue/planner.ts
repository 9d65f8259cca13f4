/** Asks the launch policy about a batch, and turns its answer into a launch and the buffers for it. */
import { KiB, MiB } from '../limits.js';
import { BatchDispatchConfig } from '../policy/config.js';
import { launchRecommendation, type Recommendation } from '../policy/launch.js';
import type { RuleSet } from '../rules/rule-set.js';
import { layOut } from '../work/batch-layout.js';
import * as work from '../work/launch.js';
import type { Piece } from '../work/tasks.js';
import type { Device } from './device.js';
import type { Hints } from './hints.js';
import { bytesIn, type WorkSource } from './portion.js';
import type { PolicyRequest } from '../work/telemetry.js';

export interface Plan {
  readonly request: PolicyRequest;
  readonly recommendation: Recommendation;
  readonly launch: work.Launch;
  readonly memory: work.MemoryPlan;
  /** What the measurements alone recommend. Only this may affect other scans. */
  readonly unhinted: Recommendation;
}

/** What the queue knows at this moment. */
export interface Situation {
  readonly maxPriorityAge: number;
  readonly timeoutMs: number;
  /** The batch has been made smaller because memory is short, which is then the launch even if that relieved it. */
  readonly isConstrained: boolean;
}

const SPARE_ROOM = 1.25;
const MIN_SLOTS = 1024;
const BYTES_PER_GROUP = KiB;
const [MIN_GROUPS, MAX_GROUPS] = [64, 16_384];
/** Kernels are timed against each other only on a batch this large. */
const MIN_TRIAL_BYTES = 64 * KiB;
/** A dispatch cannot be cancelled, so a narrow hinted launch gets batches of at most this much per lane. */
const MAX_BYTES_PER_LANE = 4 * KiB;
/** Staging, text, and about a quarter each for the frontier and the ring. */
const DEVICE_BYTES_PER_BYTE = 3.2;

/** The most input for one batch, so that the budget has room for every worker, or for as many as is worthwhile. */
export function batchLimit(device: Device, { options: { set, hints, tuning } }: WorkSource): number {
  if (device.kind === 'cpu') return Infinity;
  const fitting = (bytes: number): number => Math.floor((bytes - set.tables.byteLength) / DEVICE_BYTES_PER_BYTE);
  const { budget } = device.ledger;
  const byMemory = Math.max(fitting(budget / device.pool.size), Math.min(fitting(budget), MiB), 1);
  const groups = hints.workerGroups || MAX_GROUPS;
  const byLanes = groups * Math.min(groups, hints.workgroupSizeX ?? work.USUAL_GROUP_SIZE) * MAX_BYTES_PER_LANE;
  return Math.min(byMemory, byLanes, tuning.batchBytes);
}

/** The device memory of the smallest batch that is sure to make progress. */
export function leastMemory(set: RuleSet, segmentBytes: number, marginBytes: number): number {
  const length = Math.max(marginBytes, set.longestLiteral) + 4 * segmentBytes;
  const buffers = work.bufferSizes(length, segmentBytes, { frontierSlots: MIN_SLOTS, hitCapacity: MIN_SLOTS });
  return work.bytesOf({ buffers, tables: new Map([[set.digest, set.tables.byteLength]]) });
}

/** Throws the policy's `budget_exceeded` if the batch does not fit beside those that are running. */
export function planBatch(device: Device, lead: WorkSource, pieces: readonly Piece[], situation: Situation): Plan {
  const { set, tuning, hints } = lead.options;
  const { ledger, info } = device;
  const isGpu = device.kind === 'gpu';
  const signals = device.signals.of(set.digest);
  const bytes = bytesIn(pieces);
  const { length } = layOut(pieces, tuning.segmentBytes);
  const own = lead.footing.rates;
  const slotsFor = (rate = 0): number => work.roundUp(Math.ceil(SPARE_ROOM * rate * Math.max(bytes, 1)));
  const usual = (most: number, bytesPerSlot: number): number =>
    Math.min(most, Math.max(MIN_SLOTS, work.roundUp(bytes / bytesPerSlot)));
  const predicted = own ?? signals.rates;
  const frontierSlots = Math.max(usual(tuning.frontierSlots, 32), slotsFor(predicted.frontier));
  const tables = new Map([[set.digest, set.tables.byteLength]]);
  const withoutRing = work.bytesOf({
    tables,
    buffers: work.bufferSizes(length, tuning.segmentBytes, { frontierSlots, hitCapacity: 0 }),
  });

  const measured = new BatchDispatchConfig({
    workgroupSizeX: work.USUAL_GROUP_SIZE,
    workerGroups: Math.min(MAX_GROUPS, Math.max(MIN_GROUPS, Math.ceil(bytes / BYTES_PER_GROUP))),
    hitCapacity: isGpu ? Math.max(usual(tuning.ringSlots, 64), slotsFor(predicted.survivors)) : tuning.maxSurvivors,
    timeoutMs: situation.timeoutMs,
  })
    .withGraphHints(set.graph.states, set.graph.transitions, signals.densityBps, situation.isConstrained ? 10_000 : 0)
    .withDeviceMemoryBudget(isGpu ? ledger.pinned + withoutRing : 0, ledger.budget)
    .withExecutionHints(signals.busyRules.length, 0, lead.footing.requeues, situation.maxPriorityAge);
  const { limits } = info;
  const queueLen = Math.min(Math.max(1, Math.round(predicted.frontier * bytes)), 2 ** 30);
  const { previousTopology } = signals;
  const unhinted = launchRecommendation(measured, limits, queueLen, previousTopology);

  const config = withHints(measured, hints, device, { leastRing: slotsFor(own?.survivors), queueLen, withoutRing });
  const recommendation =
    config === measured ? unhinted : launchRecommendation(config, limits, queueLen, previousTopology);
  const request = { config, limits, queueLen, ...(previousTopology && { previousTopology }) };

  // A thread filters and verifies in one go, whatever is recommended.
  const topology = isGpu ? (hints.topology ?? (recommendation.topology as work.WorkingTopology)) : 'sparse_frontier';
  const verdict = signals.verdicts.get(topology);
  const recommendsJit = recommendation.executionMode === 'jit';
  const wantsTrial = verdict === undefined && (recommendsJit || device.signals.wantsRecompile(set.digest));
  const isTrial = isGpu && !hints.executionMode && wantsTrial && bytes >= MIN_TRIAL_BYTES;
  const promotes = work.usesFrontier(topology) && (topology === 'hybrid_frontier' || recommendation.promoteHotOpcodes);
  const launch: work.Launch = {
    topology,
    executionMode: hints.executionMode ?? (recommendsJit && (verdict ?? isTrial) ? 'jit' : 'interpreter'),
    special: hints.executionMode === 'jit' ? 'wait' : isTrial ? 'time' : undefined,
    workgroupSizeX: isGpu
      ? Math.min(recommendation.geometry.workgroupSizeX, limits.maxComputeInvocationsPerWorkgroup)
      : 1,
    workerGroups: isGpu ? recommendation.workerGroups : 1,
    hitCapacity: isGpu ? recommendation.hitCapacity : tuning.maxSurvivors,
    frontierSlots: work.usesFrontier(topology) ? frontierSlots : 0,
    busyRules: promotes ? signals.busyRules : [],
    evictsColdKernels: unhinted.topology === 'memory_constrained',
    computeGflops: device.roofline.computeGflops,
  };
  const memory = { buffers: work.bufferSizes(length, tuning.segmentBytes, launch), tables };
  return { request, recommendation, launch, memory, unhinted };
}

/** Hints override the measurements, except that the ring stays within one worker's share and is never known too small. */
function withHints(
  measured: BatchDispatchConfig,
  { topology, executionMode, ...hints }: Hints,
  device: Device,
  { leastRing, queueLen, withoutRing }: { leastRing: number; queueLen: number; withoutRing: number },
): BatchDispatchConfig {
  if (!topology && !executionMode && Object.keys(hints).length === 0) return measured;
  const { budget, used } = device.ledger;
  const spare = Math.min(budget / device.pool.size, budget - used, device.info.maxBufferBytes) - withoutRing;
  const mostRing = Math.max(measured.hitCapacity, Math.floor(spare / (2 * work.ITEM_BYTES)) - MIN_SLOTS);
  // 0 asks the policy to derive the ring from the queue, which it may do if that is bound to be within these limits.
  const isDerivable = hints.hitCapacity === 0 && leastRing <= queueLen && Math.max(MIN_SLOTS, 2 * queueLen) <= mostRing;
  const wanted = hints.hitCapacity || measured.hitCapacity;
  const hitCapacity = isDerivable ? 0 : Math.max(leastRing, Math.min(wanted, mostRing));
  return new BatchDispatchConfig(Object.assign({}, measured, hints, { hitCapacity }));
}
