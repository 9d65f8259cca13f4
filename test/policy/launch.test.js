import t from 'tap';
import { BatchDispatchConfig } from '../../dist/src/policy/config.js';
import { launchRecommendation, PolicyError } from '../../dist/src/policy/launch.js';
import { linesOf, needsShared, readShared } from '../support/shared-data.js';

const LIMITS = { maxComputeWorkgroupsPerDimension: 65_535, maxComputeInvocationsPerWorkgroup: 256 };

const plan = (fields, queueLen, previous, limits = LIMITS) =>
  launchRecommendation(new BatchDispatchConfig(fields), limits, queueLen, previous);

function outcomeOf({ config, queueLen, previousTopology, limits }) {
  try {
    return { recommendation: plan(config, queueLen, previousTopology, limits) };
  } catch (error) {
    if (!(error instanceof PolicyError)) throw error;
    return { error: error.code };
  }
}

await t.test('every vector of the original gives the same answer', { ...needsShared }, async (t) => {
  const vectors = linesOf(readShared('spec/launch-policy.vectors.jsonl', 'utf8')).map((line) => JSON.parse(line));
  t.equal(vectors.length, 600);
  const answers = vectors.map(({ request }) => ({ request, ...outcomeOf(request) }));
  t.strictSame(answers, vectors);
});

await t.test('the defaults', async (t) => {
  t.strictSame(plan({}, 65), {
    geometry: { workgroupSizeX: 64, slotCount: 128, dispatchGrid: [2, 1, 1] },
    workerGroups: 255,
    hitCapacity: 65_536,
    pressure: 'light',
    executionMode: 'interpreter',
    topology: 'dense_frontier',
    promoteHotOpcodes: false,
    promoteHotWindows: false,
    agePriorityWork: false,
    estimatedPeakDeviceBytes: 1_048_600,
    deviceMemoryBudgetBytes: 0,
  });
});

await t.test('a topology holds for 250 bps past its threshold', async (t) => {
  const fusable = { hotOpcodeCount: 8, graphEdgeCount: 65_536 };
  const cases = [
    ['sparse_frontier', 'frontierDensityBps', 750, 751, 'hybrid_frontier'],
    ['hybrid_frontier', 'frontierDensityBps', 250, 249, 'sparse_frontier'],
    ['hybrid_frontier', 'frontierDensityBps', 4250, 4251, 'dense_frontier'],
    ['dense_frontier', 'frontierDensityBps', 3750, 3749, 'hybrid_frontier'],
    ['fused_dense', 'frontierDensityBps', 3750, 3749, 'hybrid_frontier', fusable],
    ['memory_constrained', 'memoryPressureBps', 8250, 8249, 'dense_frontier'],
  ];
  for (const [previous, signal, inside, outside, next, rest] of cases) {
    t.equal(plan({ ...rest, [signal]: inside }, 100, previous).topology, previous);
    t.equal(plan({ ...rest, [signal]: outside }, 100, previous).topology, next);
  }
});

await t.test('groups are shed under memory pressure and on a sparse frontier', async (t) => {
  t.equal(plan({ workerGroups: 48, memoryPressureBps: 8500 }, 100).workerGroups, 36);
  t.equal(plan({ workerGroups: 48, memoryPressureBps: 65_535 }, 100).workerGroups, 24);
  t.equal(plan({ workerGroups: 1000, frontierDensityBps: 100 }, 100).workerGroups, 200);
  t.equal(plan({ workerGroups: 1000, frontierDensityBps: 1 }, 100).workerGroups, 32);
});

await t.test('memory pressure is exact where a double would round up', async (t) => {
  const budget = { deviceMemoryBudgetBytes: 9_000_000_000_000_013 };
  t.equal(plan({ ...budget, residentDeviceBytes: 7_650_000_000_000_011 - 24 }, 1).topology, 'dense_frontier');
  t.equal(plan({ ...budget, residentDeviceBytes: 7_650_000_000_000_012 - 24 }, 1).topology, 'memory_constrained');
});

await t.test('errors carry their numbers', async (t) => {
  t.ok(plan({ deviceMemoryBudgetBytes: 1_048_600 }, 1));
  t.throws(() => plan({ deviceMemoryBudgetBytes: 1_048_599 }, 1), {
    code: 'budget_exceeded',
    message: /1048600.*1048599/,
    neededBytes: 1_048_600,
    budgetBytes: 1_048_599,
  });
  t.throws(() => plan({ workgroupSizeX: 0 }, 0), { code: 'invalid_limits', message: /workgroupSizeX/ });
  t.throws(() => plan({ hitCapacity: 0 }, 2 ** 31), { code: 'overflow', message: /4294967296.*4294967295/ });
  t.throws(() => plan({ residentDeviceBytes: 2 ** 64, workgroupSizeX: 0 }, 1), { code: 'overflow' });
  t.throws(() => plan({ residentDeviceBytes: 2 ** 64 - 4096 }, 1), { code: 'overflow' });
});

await t.test('a builder overwrites its fields in a copy, and keeps the rest', async (t) => {
  const base = new BatchDispatchConfig({ workerGroups: 7, graphEdgeCount: 9, requeueCount: 3 });
  const before = { ...base };
  const built = base.withGraphHints(5, 0, 10_001, 20_000).withDeviceMemoryBudget(9, 8).withExecutionHints(1, 2, 0, 4);
  t.strictSame(
    { ...built },
    {
      ...before,
      ...{ graphNodeCount: 5, graphEdgeCount: 0, frontierDensityBps: 10_000, memoryPressureBps: 10_000 },
      ...{ residentDeviceBytes: 9, deviceMemoryBudgetBytes: 8 },
      ...{ hotOpcodeCount: 1, hotWindowCount: 2, requeueCount: 0, maxPriorityAge: 4 },
    },
  );
  t.strictSame({ ...base }, before);
});
