/** Asks the launch policy about a batch, and turns its answer into a launch and the buffers for it. */
import { KiB } from '../base/limits.js';
import type { Block } from '../inputs/placement.js';
import { BatchDispatchConfig } from '../policy/config.js';
import { launchRecommendation, type Recommendation } from '../policy/launch.js';
import * as work from '../protocol/launch.js';
import type { Piece } from '../protocol/piece.js';
import { isUtf16 } from '../protocol/signatures.js';
import type { PolicyRequest } from '../protocol/telemetry.js';
import type { TextPlace } from '../protocol/worker.js';
import { canUseGpu, demandOf, MIN_SLOTS, type Demand } from './demand.js';
import type { Device } from './device.js';
import type { Hints } from './hints.js';
import type { QueuedScan } from './queued-scan.js';

interface Advice {
  readonly request: PolicyRequest;
  readonly recommendation: Recommendation;
  /** What the measurements alone recommend. Only this may affect other scans. */
  readonly unhinted: Recommendation;
}

export interface Plan extends Advice {
  readonly launch: work.Launch;
  readonly memory: work.MemoryPlan;
  readonly textPlace: TextPlace;
}

/** What the queue knows at this moment. */
export interface Situation {
  readonly maxPriorityAge: number;
  readonly timeoutMs: number;
  /** The batch has been made smaller because memory is short, which is then the launch even if that relieved it. */
  readonly isConstrained: boolean;
  /** For a batch of a dataset's block, which `isNew` if it is not on the device yet. */
  readonly resident?: { readonly block: Block; readonly isNew: boolean; readonly hotBlockCount: number };
}

/** The policy sheds a sparse launch's groups by its density, which leaves about a lane for each candidate. */
const BYTES_PER_GROUP = 512;
const MIN_GROUPS = 64;
/** Kernels are timed against each other only on a batch this large. */
const MIN_TRIAL_BYTES = 64 * KiB;
/** Reading a page again costs about as much as copying this much text. */
const BYTES_PER_PAGE_READ = 8 * KiB;
/** Throws the policy's `budget_exceeded` if the batch does not fit beside those that are running. */
export function planBatch(device: Device, lead: QueuedScan, pieces: readonly Piece[], situation: Situation): Plan {
  const { set, tuning, hints } = lead.options;
  const { resident } = situation;
  const demand = demandOf(device, lead, pieces, resident?.block);
  const textPlace = resident ? 'device' : placeFor(device, lead, pieces, demand);
  const tables = new Map([[set.digest, set.tables.byteLength]]);
  const memoryFor = (slots: Pick<work.Launch, 'frontierSlots' | 'hitCapacity'>): work.MemoryPlan => ({
    tables,
    buffers: work.bufferSizes(demand.length, tuning.segmentBytes, slots, resident !== undefined),
    stagingBytes: device.ledger.staging / work.STAGING_BUFFERS,
  });
  const ask = (frontierSlots: number): Advice =>
    askPolicy(device, lead, demand, work.bytesOf(memoryFor({ frontierSlots, hitCapacity: 0 })), situation);
  const topologyOf = ({ recommendation }: Advice): work.WorkingTopology =>
    hints.topology ?? (recommendation.topology as work.WorkingTopology);

  // A frontier counts as resident only if the launch has one, and counting it can in turn rule such a launch out.
  let advice = ask(0);
  if (textPlace !== 'host' && work.usesFrontier(topologyOf(advice))) advice = ask(demand.frontierSlots);
  const launch = textPlace === 'host' ? cpuLaunch(lead) : gpuLaunch(device, lead, demand, advice, topologyOf(advice));
  const { request, recommendation, unhinted } = advice;
  return { request, recommendation, unhinted, launch, memory: memoryFor(launch), textPlace };
}

function placeFor(
  device: Device,
  lead: QueuedScan,
  pieces: readonly Piece[],
  { bytes, survivorRate }: Demand,
): TextPlace {
  const isTiny = bytes <= device.hostBatchBytes && Object.keys(lead.options.hints).length === 0;
  if (isTiny || !canUseGpu(device, lead)) return 'host';
  const readsAll = pieces.some(
    ({ encoding, options }) => isUtf16({ encoding }) || (options.layers.length > 0 && !lead.options.set.findsSigns),
  );
  return readsAll || survivorRate * BYTES_PER_PAGE_READ > 1 ? 'both' : 'device';
}

function askPolicy(
  device: Device,
  lead: QueuedScan,
  demand: Demand,
  withoutRing: number,
  situation: Situation,
): Advice {
  const { set, hints } = lead.options;
  const { ledger, info } = device;
  const { densityBps, busyRules, previousTopology } = device.signals.of(set.digest);
  const { limits } = info;
  const { queueLen } = demand;
  const usesGpu = canUseGpu(device, lead);
  const measured = new BatchDispatchConfig({
    workgroupSizeX: work.USUAL_GROUP_SIZE,
    workerGroups: Math.max(MIN_GROUPS, Math.ceil(demand.bytes / BYTES_PER_GROUP)),
    hitCapacity: demand.ringSlots,
    timeoutMs: situation.timeoutMs,
  })
    .withGraphHints(set.graph.states, set.graph.transitions, densityBps, situation.isConstrained ? 10_000 : 0)
    .withDeviceMemoryBudget(usesGpu ? ledger.staging + ledger.pinned + withoutRing : 0, usesGpu ? ledger.budget : 0)
    .withExecutionHints(
      busyRules.length,
      situation.resident?.hotBlockCount ?? 0,
      lead.history.requeues,
      situation.maxPriorityAge,
    );
  const unhinted = launchRecommendation(measured, limits, queueLen, previousTopology);
  const config = Object.keys(hints).length === 0 ? measured : withHints(measured, hints, device, demand, withoutRing);
  const recommendation =
    config === measured ? unhinted : launchRecommendation(config, limits, queueLen, previousTopology);
  return {
    request: { config, limits, queueLen, ...(previousTopology && { previousTopology }) },
    recommendation,
    unhinted,
  };
}

/** Hints override the measurements, except that the ring stays within one worker's share and is never known too small. */
function withHints(
  measured: BatchDispatchConfig,
  hints: Hints,
  { ledger, pool, info }: Device,
  { leastRingSlots, queueLen }: Demand,
  withoutRing: number,
): BatchDispatchConfig {
  const spare = Math.min(ledger.budget / pool.size, ledger.budget - ledger.used, info.maxBufferBytes) - withoutRing;
  const mostRing = Math.max(measured.hitCapacity, Math.floor(spare / (2 * work.ITEM_BYTES)) - MIN_SLOTS);
  // 0 asks the policy to derive the ring from the queue, which it may do if that is bound to be within these limits.
  const isDerivable =
    hints.hitCapacity === 0 && leastRingSlots <= queueLen && Math.max(MIN_SLOTS, 2 * queueLen) <= mostRing;
  const wanted = hints.hitCapacity || measured.hitCapacity;
  const hitCapacity = isDerivable ? 0 : Math.max(leastRingSlots, Math.min(wanted, mostRing));
  const numbers = Object.fromEntries(Object.entries(hints).filter(([, value]) => typeof value === 'number'));
  return new BatchDispatchConfig(Object.assign({}, measured, numbers, { hitCapacity }));
}

function gpuLaunch(
  device: Device,
  { options: { set, hints } }: QueuedScan,
  demand: Demand,
  { recommendation, unhinted }: Advice,
  topology: work.WorkingTopology,
): work.Launch {
  const { verdicts, busyRules } = device.signals.of(set.digest);
  const verdict = verdicts.get(topology);
  const recommendsJit = recommendation.executionMode === 'jit';
  const mayTry = verdict === undefined && !hints.executionMode && demand.bytes >= MIN_TRIAL_BYTES;
  const isTrial = mayTry && (recommendsJit || device.signals.wantsRecompile(set.digest));
  const hasFrontier = work.usesFrontier(topology);
  return {
    topology,
    executionMode: hints.executionMode ?? (recommendsJit && (verdict ?? isTrial) ? 'jit' : 'interpreter'),
    special: hints.executionMode === 'jit' ? 'wait' : isTrial ? 'time' : undefined,
    workgroupSizeX: Math.min(
      recommendation.geometry.workgroupSizeX,
      device.info.limits.maxComputeInvocationsPerWorkgroup,
    ),
    workerGroups: recommendation.workerGroups,
    hitCapacity: recommendation.hitCapacity,
    frontierSlots: hasFrontier ? demand.frontierSlots : 0,
    busyRules: topology === 'hybrid_frontier' || (hasFrontier && recommendation.promoteHotOpcodes) ? busyRules : [],
    evictsColdKernels: unhinted.topology === 'memory_constrained',
    computeGflops: device.roofline.computeGflops,
  };
}

/** A thread filters and verifies as one lane, whatever is recommended. */
function cpuLaunch({ options: { tuning } }: QueuedScan): work.Launch {
  return {
    topology: 'sparse_frontier',
    executionMode: 'interpreter',
    special: undefined,
    workgroupSizeX: 1,
    workerGroups: 1,
    hitCapacity: tuning.maxCandidates,
    frontierSlots: 0,
    busyRules: [],
    evictsColdKernels: false,
    computeGflops: 0,
  };
}
