/** The schemas of the launch policy and the roofline. */
import { Type, type TInteger } from 'typebox';
import { BatchDispatchConfig } from '../../src/policy/config.js';
import { EXECUTION_MODES, launchRecommendation, TOPOLOGIES } from '../../src/policy/launch.js';
import { scanRoofline } from '../../src/policy/roofline.js';
import { figure, int64, oneOfStrings, ref } from './common.js';

const upTo =
  (maximum: number) =>
  (description: string): TInteger =>
    int64({ minimum: 0, maximum, description });
const u16 = upTo(2 ** 16 - 1);
const u32 = upTo(2 ** 32 - 1);
/** A larger number would be rounded as the JSON is read. */
const u64 = upTo(Number.MAX_SAFE_INTEGER);

const EXAMPLE_CONFIG = { workerGroups: 512, frontierDensityBps: 200, deviceMemoryBudgetBytes: 268_435_456 };
const EXAMPLE_LIMITS = { maxComputeWorkgroupsPerDimension: 65_535, maxComputeInvocationsPerWorkgroup: 256 };
const EXAMPLE_QUEUE_LEN = 10_000;
const EXAMPLE_RECOMMENDATION = launchRecommendation(
  new BatchDispatchConfig(EXAMPLE_CONFIG),
  EXAMPLE_LIMITS,
  EXAMPLE_QUEUE_LEN,
);

const DEFAULTS = new BatchDispatchConfig();

export const DispatchConfig = Type.Object(
  {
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
  {
    $id: 'DispatchConfig',
    description: 'What the launch policy is told. A field is 0 by default unless it says otherwise.',
    additionalProperties: false,
    examples: [EXAMPLE_CONFIG],
  },
);

export const DeviceLimits = Type.Object(
  {
    maxComputeWorkgroupsPerDimension: u32('The most workgroups along one side of a dispatch.'),
    maxComputeInvocationsPerWorkgroup: u32('The most lanes in a workgroup.'),
  },
  { $id: 'DeviceLimits', description: 'As in WebGPU.', additionalProperties: false, examples: [EXAMPLE_LIMITS] },
);

export const PlanRequest = Type.Object(
  {
    config: Type.Optional(ref(DispatchConfig)),
    limits: Type.Optional(ref(DeviceLimits)),
    queueLen: u32('The items of work that wait.'),
    previousTopology: Type.Optional(oneOfStrings(TOPOLOGIES, 'It is kept until a signal is 250 bps past a threshold.')),
  },
  {
    $id: 'PlanRequest',
    description: "Without `limits`, those of the service's device apply.",
    additionalProperties: false,
    examples: [{ config: EXAMPLE_CONFIG, limits: EXAMPLE_LIMITS, queueLen: EXAMPLE_QUEUE_LEN }],
  },
);

export const Recommendation = Type.Object(
  {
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
  { $id: 'Recommendation', examples: [EXAMPLE_RECOMMENDATION] },
);

export const PlanResult = Type.Object(
  { recommendation: ref(Recommendation) },
  { $id: 'PlanResult', examples: [{ recommendation: EXAMPLE_RECOMMENDATION }] },
);

export const Roofline = Type.Object(
  {
    contractId: Type.String(),
    bandwidthGbS: figure("Reading the device's memory, as measured."),
    computeGflops: figure('Billions of integer operations a second, as measured.'),
    uploadGbS: figure('One thread sending bytes to the device, as measured.'),
    opsPerByte: figure('The operations that scanning a byte is taken to cost.'),
    bwCeiling: Type.Number(),
    computeCeiling: Type.Number(),
    uploadCeiling: Type.Number(),
    throughputCeiling: figure('The lowest of the three.'),
    bottleneck: oneOfStrings(['bandwidth', 'compute', 'upload']),
  },
  {
    $id: 'Roofline',
    description: 'What bounds the speed of a scan. Ceilings are in MiB a second, and a GB is 10^9 bytes.',
    examples: [scanRoofline({ bandwidthGbS: 2700, computeGflops: 20_000, uploadGbS: 5.8 }, 16)],
  },
);

export const PLANNING_SCHEMAS: readonly object[] = [
  DispatchConfig,
  DeviceLimits,
  PlanRequest,
  Recommendation,
  PlanResult,
  Roofline,
];
