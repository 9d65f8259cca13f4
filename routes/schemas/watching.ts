/** The schemas of devices, kernels and telemetry. */
import { Type } from 'typebox';
import { BatchDispatchConfig } from '../../src/policy/config.js';
import { OPTIMIZATION_LEVELS } from '../../src/policy/hot-paths.js';
import { EXECUTION_MODES, launchRecommendation, TOPOLOGIES } from '../../src/policy/launch.js';
import { scanRoofline } from '../../src/policy/roofline.js';
import { OPS_PER_BYTE } from '../../src/protocol/launch.js';
import { component, figure, flag, int64, oneOfStrings, ref, text } from './common.js';
import { PlanRequest, Recommendation, Roofline } from './planning.js';
import { StageTimes } from './results.js';

const LIMITS = { maxComputeWorkgroupsPerDimension: 65_535, maxComputeInvocationsPerWorkgroup: 256 };
const roofline = scanRoofline({ bandwidthGbS: 2700, computeGflops: 20_000, uploadGbS: 5.8 }, OPS_PER_BYTE);

const EXAMPLE_DEVICE = {
  name: 'nvidia-h100-80gb-hbm3',
  backend: 'gpu',
  software: false,
  workers: 12,
  limits: LIMITS,
  memory: { budget: 2 ** 30, used: 41_943_040, peak: 524_288_000 },
  roofline,
};

export const Device = component('Device', {
  fields: {
    name: Type.String(),
    backend: oneOfStrings(['gpu', 'cpu']),
    software: flag('The adapter emulates a GPU.'),
    workers: int64(),
    limits: Type.Object({ maxComputeWorkgroupsPerDimension: int64(), maxComputeInvocationsPerWorkgroup: int64() }),
    memory: Type.Object(
      { budget: int64(), used: int64(), peak: int64() },
      { description: 'Bytes of buffers, over all its workers. All 0 for the CPU.' },
    ),
    roofline: ref(Roofline),
  },
  example: EXAMPLE_DEVICE,
});

export const DeviceList = component('DeviceList', {
  fields: { devices: Type.Array(ref(Device)) },
  example: { devices: [EXAMPLE_DEVICE] },
});

const EXAMPLE_KERNEL = {
  key: '5d41402abc4b2a76b9719d911017c5925d41402abc4b2a76b9719d911017c592',
  id: 'sparse_frontier/32/interpreter',
  level: 'basic',
  useCount: 3,
  runs: 2,
  compileMs: 48,
  totalMs: 3,
  meanMs: 1.5,
  minMs: 1.2,
  maxMs: 1.8,
  memoryBandwidth: 11.2,
  computeUtilization: 0.013,
};

export const Kernel = component('Kernel', {
  description: 'Added up over workers.',
  fields: {
    key: text('A hash of its source and options.'),
    id: text('Its topology, workgroup size and mode.'),
    level: oneOfStrings(OPTIMIZATION_LEVELS),
    useCount: int64(),
    runs: int64(),
    compileMs: Type.Number(),
    totalMs: Type.Number(),
    meanMs: Type.Number(),
    minMs: Type.Number(),
    maxMs: Type.Number(),
    memoryBandwidth: figure('GB of input a second, smoothed.'),
    computeUtilization: figure('From 0 to 1, smoothed.'),
  },
  example: EXAMPLE_KERNEL,
});

const digests = (description: string): Type.TArray<Type.TString> =>
  Type.Array(Type.String(), { description: `The digests of rule sets that ${description}.` });

export const KernelCache = component('KernelCache', {
  fields: {
    stats: Type.Object({
      cacheHits: int64(),
      cacheMisses: int64(),
      kernelsCompiled: int64(),
      totalCompilationTime: figure('In milliseconds.'),
    }),
    kernels: Type.Array(ref(Kernel)),
    hot: digests('ran at least 10 of the last 100 batches'),
    recompile: digests('are hot, and whose specialised kernel has yet to be timed'),
    cold: digests('have been idle for five minutes, and are about to be dropped from the device'),
  },
  example: {
    stats: { cacheHits: 2, cacheMisses: 1, kernelsCompiled: 1, totalCompilationTime: 48 },
    kernels: [EXAMPLE_KERNEL],
    hot: [],
    recompile: [],
    cold: [],
  },
});

const exampleConfig = { workgroupSizeX: 32, workerGroups: 64, hitCapacity: 1024, frontierDensityBps: 1 };

/** The document has it only as a part of `TelemetryEvent`. */
export const BatchTelemetry = component('BatchTelemetry', {
  fields: {
    batchId: int64(),
    backend: oneOfStrings(['gpu', 'cpu']),
    device: Type.String(),
    jobs: int64({ description: 'How many scans shared the batch. The other figures are for all of them.' }),
    bytes: int64(),
    frontier: int64(),
    survivors: int64(),
    requeues: int64({ description: 'How often work had to run again before this batch succeeded.' }),
    request: ref(PlanRequest),
    recommendation: ref(Recommendation),
    launched: Type.Object({
      topology: oneOfStrings(TOPOLOGIES),
      executionMode: oneOfStrings(EXECUTION_MODES),
      workgroupSizeX: int64(),
      workerGroups: int64(),
      hitCapacity: int64(),
    }),
    ms: ref(StageTimes),
    roofline: Type.Object({
      ...Roofline.properties,
      achieved: figure("This batch's MiB a second, over `upload` and `device`."),
    }),
  },
  example: {
    batchId: 7,
    backend: 'gpu',
    device: EXAMPLE_DEVICE.name,
    jobs: 1,
    bytes: 4096,
    frontier: 1,
    survivors: 1,
    requeues: 0,
    request: { config: exampleConfig, limits: LIMITS, queueLen: 1 },
    recommendation: launchRecommendation(new BatchDispatchConfig(exampleConfig), LIMITS, 1),
    launched: {
      topology: 'sparse_frontier',
      executionMode: 'interpreter',
      workgroupSizeX: 32,
      workerGroups: 32,
      hitCapacity: 1024,
    },
    ms: { queued: 0.1, read: 0.02, upload: 0.01, device: 0.4, resolve: 0.1 },
    roofline: { ...roofline, achieved: 9.5 },
  },
});

export const WATCHING_SCHEMAS: readonly object[] = [Device, DeviceList, Kernel, KernelCache];
