/**
 * The launch policy of vyre 0.6.5: how to run a queue of work, as a pure function of what is known about it.
 * The arithmetic is on integers and rounds down. Doubles hold all of it exactly, but for one product.
 */
import { ALL_BPS, type ConfigFields } from './config.js';

export const TOPOLOGIES = [
  'empty',
  'sparse_frontier',
  'hybrid_frontier',
  'dense_frontier',
  'fused_dense',
  'memory_constrained',
] as const;
export type Topology = (typeof TOPOLOGIES)[number];

export const EXECUTION_MODES = ['interpreter', 'jit'] as const;
export type ExecutionMode = (typeof EXECUTION_MODES)[number];

export interface DeviceLimits {
  readonly maxComputeWorkgroupsPerDimension: number;
  readonly maxComputeInvocationsPerWorkgroup: number;
}

export interface Recommendation {
  /** `workgroupSizeX` is not checked against the device's limit, and need not be a power of two. */
  geometry: { workgroupSizeX: number; slotCount: number; dispatchGrid: [number, number, number] };
  workerGroups: number;
  hitCapacity: number;
  pressure: 'empty' | 'light' | 'balanced' | 'saturated';
  executionMode: ExecutionMode;
  topology: Topology;
  promoteHotOpcodes: boolean;
  promoteHotWindows: boolean;
  agePriorityWork: boolean;
  /** What is resident, the queue's state and the hits. The queue's slots are left out. */
  estimatedPeakDeviceBytes: number;
  deviceMemoryBudgetBytes: number;
}

export class PolicyError extends Error {
  override name = 'PolicyError';

  /** The byte counts come with `budget_exceeded`. */
  constructor(
    readonly code: 'overflow' | 'invalid_limits' | 'budget_exceeded',
    message: string,
    readonly neededBytes?: number,
    readonly budgetBytes?: number,
  ) {
    super(message);
  }
}

const MAX_U32 = 2 ** 32 - 1;
const QUEUE_STATE_BYTES = 24;
const HIT_BYTES = 16;
const MIN_DERIVED_HITS = 1024;
const MAX_GRID = 1024;

const SPARSE_BPS = 500;
const DENSE_BPS = 4000;
const CONSTRAINED_BPS = 8500;
const HYSTERESIS_BPS = 250;

const HOT_OPCODES = 8;
const HOT_WINDOWS = 4;
const FUSABLE_EDGES = 65_536;
const JIT_QUEUE_LEN = 4096;
const STARVING_AGE = 32;
const SATURATED_ITEMS_PER_LANE = 4;

/** Shedding leaves a sparse launch this many groups, and takes a constrained one's by a share in this range. */
const MIN_SPARSE_GROUPS = 32;
const LEAST_SHED_BPS = 2500;
const MOST_SHED_BPS = 5000;

interface Signals {
  densityBps: number;
  memoryBps: number;
  isFusable: boolean;
}

/** Throws a `PolicyError` where there is no launch. `previousTopology` holds a signal near a threshold steady. */
export function launchRecommendation(
  config: ConfigFields,
  limits: DeviceLimits,
  queueLen: number,
  previousTopology?: Topology,
): Recommendation {
  const residentBytes = addBytes(config.residentDeviceBytes, QUEUE_STATE_BYTES);
  requirePositive('workgroupSizeX', config.workgroupSizeX);
  requirePositive('maxComputeWorkgroupsPerDimension', limits.maxComputeWorkgroupsPerDimension);
  requirePositive('maxComputeInvocationsPerWorkgroup', limits.maxComputeInvocationsPerWorkgroup);

  const promoteHotOpcodes = config.hotOpcodeCount >= HOT_OPCODES;
  const promoteHotWindows = config.hotWindowCount >= HOT_WINDOWS;
  const isHot = promoteHotOpcodes || promoteHotWindows;
  const budgetBytes = config.deviceMemoryBudgetBytes;
  const signals: Signals = {
    densityBps: config.frontierDensityBps || inferDensity(queueLen, config.graphNodeCount),
    memoryBps: config.memoryPressureBps || inferMemoryPressure(residentBytes, budgetBytes),
    isFusable: isHot && config.graphEdgeCount >= FUSABLE_EDGES,
  };

  const hitCapacity = config.hitCapacity || deriveHitCapacity(queueLen, signals);
  const peakBytes = addBytes(residentBytes, HIT_BYTES * hitCapacity);
  if (budgetBytes > 0 && peakBytes > budgetBytes) {
    const message = `The launch needs ${peakBytes} bytes of device memory and the budget is ${budgetBytes}: raise the budget, or lower the hit capacity or what is resident.`;
    throw new PolicyError('budget_exceeded', message, peakBytes, budgetBytes);
  }

  const topology = queueLen === 0 ? 'empty' : chooseTopology(signals, previousTopology);
  const wantedGroups = shedGroups(config.workerGroups, topology, signals) || deriveGroups(limits);
  const workerGroups = Math.min(wantedGroups, limits.maxComputeWorkgroupsPerDimension);
  const geometry = geometryOf(queueLen, workerGroups, config.workgroupSizeX);
  const hasRequeues = config.requeueCount > 0;
  return {
    geometry,
    workerGroups,
    hitCapacity,
    pressure: pressureOf(queueLen, geometry.dispatchGrid[0] * geometry.workgroupSizeX, hasRequeues),
    executionMode: isHot || queueLen >= JIT_QUEUE_LEN ? 'jit' : 'interpreter',
    topology,
    promoteHotOpcodes,
    promoteHotWindows,
    agePriorityWork: hasRequeues || config.maxPriorityAge >= STARVING_AGE,
    estimatedPeakDeviceBytes: peakBytes,
    deviceMemoryBudgetBytes: budgetBytes,
  };
}

function requirePositive(name: string, value: number): void {
  if (value === 0) throw new PolicyError('invalid_limits', `\`${name}\` is 0, and must be at least 1.`);
}

function addBytes(first: number, second: number): number {
  const sum = first + second;
  if (sum >= 2 ** 64) throw new PolicyError('overflow', `${first} and ${second} bytes together do not fit in 64 bits.`);
  return sum;
}

function inferDensity(queueLen: number, nodeCount: number): number {
  return queueLen >= nodeCount ? ALL_BPS : Math.max(1, Math.floor((queueLen * ALL_BPS) / nodeCount));
}

function inferMemoryPressure(residentBytes: number, budgetBytes: number): number {
  if (budgetBytes === 0) return 0;
  if (residentBytes >= budgetBytes) return ALL_BPS;
  const scaled = residentBytes * ALL_BPS;
  // BigInt is slow, and needed only from 900 GB up.
  if (Number.isSafeInteger(scaled)) return Math.floor(scaled / budgetBytes);
  return Number((BigInt(residentBytes) * BigInt(ALL_BPS)) / BigInt(budgetBytes));
}

function deriveHitCapacity(queueLen: number, { memoryBps }: Signals): number {
  const slots = memoryBps >= CONSTRAINED_BPS ? queueLen : 2 * queueLen;
  if (slots > MAX_U32) {
    const message = `The queue needs ${slots} hit slots and the most is ${MAX_U32}: shorten it, or set \`hitCapacity\`.`;
    throw new PolicyError('overflow', message);
  }
  return Math.max(MIN_DERIVED_HITS, slots);
}

function chooseTopology(signals: Signals, previous: Topology | undefined): Topology {
  const { densityBps, memoryBps, isFusable } = signals;
  if (memoryBps >= CONSTRAINED_BPS) return 'memory_constrained';
  const dense = isFusable ? 'fused_dense' : 'dense_frontier';
  const raw = densityBps <= SPARSE_BPS ? 'sparse_frontier' : densityBps >= DENSE_BPS ? dense : 'hybrid_frontier';
  return previous && stays(previous, raw, signals) ? previous : raw;
}

/** Whether the signals are still within the band around the threshold that they crossed. */
function stays(previous: Topology, raw: Topology, { densityBps, memoryBps, isFusable }: Signals): boolean {
  switch (previous) {
    case 'empty':
      return false;
    case 'memory_constrained':
      return memoryBps >= CONSTRAINED_BPS - HYSTERESIS_BPS;
    case 'sparse_frontier':
      return densityBps <= SPARSE_BPS + HYSTERESIS_BPS;
    case 'hybrid_frontier':
      return densityBps >= SPARSE_BPS - HYSTERESIS_BPS && densityBps <= DENSE_BPS + HYSTERESIS_BPS;
    case 'dense_frontier':
      return raw === 'hybrid_frontier' && densityBps >= DENSE_BPS - HYSTERESIS_BPS;
    case 'fused_dense':
      return isFusable && densityBps >= DENSE_BPS - HYSTERESIS_BPS;
  }
}

/** Only groups that were asked for are shed: 0 stays 0, and is derived afterwards. */
function shedGroups(groups: number, topology: Topology, { densityBps, memoryBps }: Signals): number {
  if (groups <= 1) return groups;
  if (topology === 'memory_constrained') {
    const span = ALL_BPS - CONSTRAINED_BPS;
    const over = Math.min(span, Math.max(0, memoryBps - CONSTRAINED_BPS));
    const shedBps = LEAST_SHED_BPS + Math.floor((over * (MOST_SHED_BPS - LEAST_SHED_BPS)) / span);
    return Math.max(1, Math.floor((groups * (ALL_BPS - shedBps)) / ALL_BPS));
  }
  if (topology === 'sparse_frontier') {
    const busyGroups = Math.floor((groups * Math.min(densityBps, SPARSE_BPS)) / SPARSE_BPS);
    return Math.max(Math.min(groups, MIN_SPARSE_GROUPS), busyGroups);
  }
  return groups;
}

/** A guess at the device's size, which WebGPU's limits do not tell: the usual 65,535 gives 255 groups. */
function deriveGroups(limits: DeviceLimits): number {
  const least = limits.maxComputeInvocationsPerWorkgroup >= 4096 ? 64 : 1;
  return Math.max(least, Math.min(Math.floor(limits.maxComputeWorkgroupsPerDimension / 256), MAX_GRID));
}

function geometryOf(queueLen: number, groups: number, maxLanes: number): Recommendation['geometry'] {
  // Few groups also make narrow ones.
  const workgroupSizeX = Math.min(groups, maxLanes);
  const blocks = Math.floor(Math.min(Math.max(queueLen, 1) + workgroupSizeX - 1, MAX_U32) / workgroupSizeX);
  return {
    workgroupSizeX,
    slotCount: blocks * workgroupSizeX,
    dispatchGrid: [Math.min(blocks, groups, MAX_GRID), 1, 1],
  };
}

function pressureOf(queueLen: number, lanes: number, hasRequeues: boolean): Recommendation['pressure'] {
  if (queueLen === 0) return 'empty';
  if (hasRequeues || queueLen >= SATURATED_ITEMS_PER_LANE * lanes) return 'saturated';
  return queueLen >= lanes ? 'balanced' : 'light';
}
