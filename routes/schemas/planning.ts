/** The schemas of the launch policy and the roofline. */
import { Type } from 'typebox';
import { BatchDispatchConfig } from '../../src/policy/config.js';
import { EXECUTION_MODES, launchRecommendation, TOPOLOGIES } from '../../src/policy/launch.js';
import { scanRoofline } from '../../src/policy/roofline.js';
import { component, figure, int64, oneOfStrings, ref, u16, u32, u64 } from './common.js';

const EXAMPLE_CONFIG = { workerGroups: 512, frontierDensityBps: 200, deviceMemoryBudgetBytes: 268_435_456 };
const EXAMPLE_LIMITS = { maxComputeWorkgroupsPerDimension: 65_535, maxComputeInvocationsPerWorkgroup: 256 };
const EXAMPLE_QUEUE_LEN = 10_000;
const EXAMPLE_RECOMMENDATION = launchRecommendation(
  new BatchDispatchConfig(EXAMPLE_CONFIG),
  EXAMPLE_LIMITS,
  EXAMPLE_QUEUE_LEN,
);

const DEFAULTS = new BatchDispatchConfig();

export const DispatchConfig = component('DispatchConfig', {
  description: 'What the launch policy is told. A field is 0 by default unless it says otherwise.',
  additionalProperties: false,
  fields: {
    workgroupSizeX: Type.Optional(u32(`The most lanes in a workgroup. Default: ${DEFAULTS.workgroupSizeX}.`)),
    workerGroups: Type.Optional(u32('The workgroups wanted. 0 derives them from the limits.')),
    hitCapacity: Type.Optional(u32(`Result slots. 0 derives them from the queue. Default: ${DEFAULTS.hitCapacity}.`)),
    timeoutMs: Type.Optional(u32(`Has no effect on the recommendation. Default: ${DEFAULTS.timeoutMs}.`)),
    graphNodeCount: Type.Optional(u32("The rule set's states. 0 is unknown.")),
    graphEdgeCount: Type.Optional(u32("The rule set's transitions. Fusing needs 65,536.")),
    frontierDensityBps: Type.Optional(u16('The active share of the graph, of 10,000. 0 infers it from the queue.')),
    memoryPressureBps: Type.Optional(u16('The used share of memory, of 10,000. 0 infers it from the budget.')),
    residentDeviceBytes: Type.Optional(u64('Device memory that is already in use.')),
    deviceMemoryBudgetBytes: Type.Optional(u64('The ceiling on device memory. 0 is none.')),
    hotOpcodeCount: Type.Optional(u32('Hot rules. They are promoted from 8 up.')),
    hotWindowCount: Type.Optional(u32('Hot ranges of data. They are promoted from 4 up.')),
    requeueCount: Type.Optional(u64('Work that had to run again. Any saturates the queue and turns ageing on.')),
    maxPriorityAge: Type.Optional(u32('The age of the work that has waited longest. Ageing is on from 32 up.')),
  },
  example: EXAMPLE_CONFIG,
});

export const DeviceLimits = component('DeviceLimits', {
  description: 'As in WebGPU.',
  additionalProperties: false,
  fields: {
    maxComputeWorkgroupsPerDimension: u32('The most workgroups along one side of a dispatch.'),
    maxComputeInvocationsPerWorkgroup: u32('The most lanes in a workgroup.'),
  },
  example: EXAMPLE_LIMITS,
});

export const PlanRequest = component('PlanRequest', {
  description: "Without `limits`, those of the service's device apply.",
  additionalProperties: false,
  fields: {
    config: Type.Optional(ref(DispatchConfig)),
    limits: Type.Optional(ref(DeviceLimits)),
    queueLen: u32('The items of work that wait.'),
    previousTopology: Type.Optional(oneOfStrings(TOPOLOGIES, 'It is kept until a signal is 250 bps past a threshold.')),
  },
  example: { config: EXAMPLE_CONFIG, limits: EXAMPLE_LIMITS, queueLen: EXAMPLE_QUEUE_LEN },
});

export const Recommendation = component('Recommendation', {
  fields: {
    geometry: Type.Object({
      workgroupSizeX: int64({ description: "Lanes in a workgroup. It is not checked against the device's limit." }),
      slotCount: int64({ description: 'The queue length, rounded up to whole workgroups.' }),
      dispatchGrid: Type.Array(int64(), { minItems: 3, maxItems: 3, description: 'Workgroups along x, y and z.' }),
    }),
    workerGroups: int64(),
    hitCapacity: int64(),
    pressure: oneOfStrings(['empty', 'light', 'balanced', 'saturated'], 'The queue against the lanes launched.'),
    executionMode: oneOfStrings(EXECUTION_MODES),
    topology: oneOfStrings(TOPOLOGIES),
    promoteHotOpcodes: Type.Boolean(),
    promoteHotWindows: Type.Boolean(),
    agePriorityWork: Type.Boolean(),
    estimatedPeakDeviceBytes: int64({ description: 'What is resident, 24 bytes of queue state and 16 a hit slot.' }),
    deviceMemoryBudgetBytes: int64({ description: '0 is none.' }),
  },
  example: EXAMPLE_RECOMMENDATION,
});

export const PlanResult = component('PlanResult', {
  fields: { recommendation: ref(Recommendation) },
  example: { recommendation: EXAMPLE_RECOMMENDATION },
});

export const Roofline = component('Roofline', {
  description:
    'What bounds the speed of one batch on a GPU, or on one thread of the CPU. Ceilings are in MiB a second, and a GB is 10^9 bytes.',
  fields: {
    contractId: Type.String(),
    bandwidthGbS: figure("Reading the device's memory, as measured."),
    computeGflops: figure('Billions of operations on 32-bit integers a second, as measured.'),
    uploadGbS: figure("Copying bytes into the device's memory, as measured."),
    opsPerByte: figure('The fewest operations that scanning a byte takes.'),
    bwCeiling: Type.Number(),
    computeCeiling: Type.Number(),
    uploadCeiling: Type.Number(),
    throughputCeiling: figure('The lowest of the three. For a batch that needs no upload, the lower of the other two.'),
    bottleneck: oneOfStrings(
      ['bandwidth', 'compute', 'upload'],
      "Which ceiling that is. A summary's `slowestStage` says what held a scan up.",
    ),
  },
  example: scanRoofline({ bandwidthGbS: 2700, computeGflops: 20_000, uploadGbS: 5.8 }, 16),
});

export const PLANNING_SCHEMAS: readonly object[] = [
  DispatchConfig,
  DeviceLimits,
  PlanRequest,
  Recommendation,
  PlanResult,
  Roofline,
];
