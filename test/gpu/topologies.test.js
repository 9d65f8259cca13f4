// Hints change how a scan runs, never its hits.
import t from 'tap';
import { FORCED_MODES, FORCED_TOPOLOGIES } from '../../dist/src/dispatch/hints.js';
import { needsAdapter, startServer, TOKEN, TOKEN_RULE, usualTuning } from '../support/server.js';
import { linesOf, needsShared, readShared } from '../support/shared-data.js';
import { distinct, hintedScan } from '../support/telemetry.js';

const LAUNCHES = FORCED_TOPOLOGIES.flatMap((topology) =>
  FORCED_MODES.map((executionMode) => ({ topology, executionMode })),
);
/** Each set costs a compile for every forced `jit`, and its rules times its inputs in hits. */
const CASES_PER_SET = 93;

// lavapipe would spend longer on optimising each kernel than on running it.
process.env.GALLIVM_PERF = 'nopt';
t.teardown(() => delete process.env.GALLIVM_PERF);

/** Many cases make one rule set and one scan, in which rule i must have case i's hits in input i. */
function conformanceGroups() {
  const cases = linesOf(readShared('conformance/regex.jsonl', 'utf8')).map((line) => JSON.parse(line));
  return Array.from({ length: Math.ceil(cases.length / CASES_PER_SET) }, (_, i) =>
    cases.slice(i * CASES_PER_SET, (i + 1) * CASES_PER_SET),
  );
}

await t.test('on the device', { ...needsAdapter }, async (t) => {
  const server = await startServer(t, { isFresh: true, backend: 'gpu', workers: 1 });
  const checkLaunch = (t, batches, { topology, executionMode }) => {
    const launches = distinct(batches, ({ launched }) => `${launched.topology} ${launched.executionMode}`);
    t.same(launches, [`${topology} ${executionMode}`], `${topology} ${executionMode} was launched`);
  };

  await t.test('regex.jsonl under each launch, from a ring of 8 slots', { ...needsShared }, async (t) => {
    // Less padding between the tiny inputs, which would be most of the work.
    const usual = usualTuning(t, server);
    server.service.tuning = { ...usual, segmentBytes: 32 };
    for (const launch of LAUNCHES) {
      const wrong = [];
      const batches = [];
      for (const [group, cases] of conformanceGroups().entries()) {
        // Each pairing of a set and a topology is a compile, so sets take the topologies in turn unless all are asked for.
        const isTurn = FORCED_TOPOLOGIES[group % FORCED_TOPOLOGIES.length] === launch.topology;
        if (launch.executionMode === 'jit' && !isTurn && !process.env.ALL_LAUNCHES) continue;
        const rules = cases.map(({ rule }, i) => ({ id: String(i), ...rule }));
        const inputs = cases.map(({ inputBase64 }) => ({ base64: inputBase64 }));
        const answer = await hintedScan(server, rules, inputs, { ...launch, hitCapacity: 8 });
        batches.push(...answer.batches);
        const owned = answer.hits.filter((hit) => hit.ruleId === String(hit.inputIndex));
        cases.forEach(({ name, hits }, i) => {
          const own = owned.filter((hit) => hit.inputIndex === i);
          if (JSON.stringify(own.map(({ start, end }) => [start, end])) !== JSON.stringify(hits)) wrong.push(name);
        });
      }
      t.same(wrong, []);
      checkLaunch(t, batches, launch);
      t.ok(
        batches.some(({ requeues }) => requeues > 0),
        'the ring overflowed',
      );
    }
  });

  await t.test('rebar.json under each launch', { ...needsShared }, async (t) => {
    for (const [i, { name, rules, rulesFile, haystack, count }] of JSON.parse(
      readShared('conformance/rebar.json'),
    ).entries()) {
      if (rulesFile) await server.call('PUT', '/v1/rulesets/rebar?format=literals', readShared(rulesFile));
      else await server.put('rebar', ...rules);
      // Every pairing takes minutes in software, so each case takes one launch in turn unless all are asked for.
      const launches = process.env.ALL_LAUNCHES ? LAUNCHES : [LAUNCHES[i % LAUNCHES.length]];
      for (const launch of launches) {
        const inputs = [{ base64: readShared(haystack, 'base64') }];
        const { hits, batches } = await hintedScan(server, 'rebar', inputs, { ...launch, hitCapacity: 8 });
        t.equal(hits.length, count, name);
        checkLaunch(t, batches, launch);
      }
    }
  });

  const tokens = (count) => [{ text: `${TOKEN} `.repeat(count) }];

  await t.test('a ring of 8 slots is launched, and grows when it overflows', async (t) => {
    const fits = await hintedScan(server, [TOKEN_RULE], tokens(8), { hitCapacity: 8 });
    t.match(fits.batches, [{ requeues: 0, survivors: 8, launched: { hitCapacity: 8 } }]);
    const overflows = await hintedScan(server, [TOKEN_RULE], tokens(500), { hitCapacity: 8 });
    t.equal(overflows.hits.length, 500);
    t.match(overflows.batches, [{ requeues: 1, recommendation: { pressure: 'saturated', agePriorityWork: true } }]);
    t.ok(overflows.batches[0].launched.hitCapacity >= 500);
  });

  await t.test('numeric hints reach the policy, and its answer is launched', async (t) => {
    const expectations = [
      [{ frontierDensityBps: 2000 }, { topology: 'hybrid_frontier' }],
      [{ frontierDensityBps: 9000 }, { topology: 'dense_frontier' }],
      [{ frontierDensityBps: 9000, hotOpcodeCount: 8, graphEdgeCount: 70_000 }, { topology: 'fused_dense' }],
      [{ memoryPressureBps: 9000 }, { topology: 'memory_constrained', workerGroups: 42 }],
      [
        { workgroupSizeX: 4, workerGroups: 7 },
        { workgroupSizeX: 4, workerGroups: 7 },
      ],
      [{ workerGroups: 1 }, { workgroupSizeX: 1, workerGroups: 1 }],
      [{ hitCapacity: 0 }, { hitCapacity: 1024 }],
    ];
    for (const [hints, launched] of expectations) {
      const { hits, batches } = await hintedScan(server, [{ ...TOKEN_RULE, id: 'hinted' }], tokens(20), hints);
      t.equal(hits.length, 20);
      t.match(batches, [{ request: { config: hints }, launched }], JSON.stringify(hints));
      const { body } = await server.call('POST', '/v1/plan', batches[0].request);
      t.same(body.recommendation, batches[0].recommendation, '/v1/plan gives the same answer');
    }
  });

  await t.test("hints cannot pass the device's limits or the budget", async (t) => {
    const most = 2 ** 32 - 1;
    const hints = { workgroupSizeX: most, workerGroups: 1000, hitCapacity: most, frontierDensityBps: 1000 };
    const { hits, batches } = await hintedScan(server, [TOKEN_RULE], tokens(20), hints);
    const [{ memory, limits }] = (await server.call('GET', '/v1/devices')).body.devices;
    t.equal(hits.length, 20);
    t.equal(batches[0].launched.workgroupSizeX, limits.maxComputeInvocationsPerWorkgroup);
    t.ok(memory.peak <= memory.budget);
  });

  await t.test('the widest launch searches each byte once', async (t) => {
    const rules = [{ id: 'r', regex: '[0-9]{3}-[0-9]{4}' }];
    const hints = { workgroupSizeX: 256, workerGroups: 65_535, frontierDensityBps: 9000 };
    const { batches } = await hintedScan(server, rules, [{ text: `555-0100${' '.repeat(200_000)}` }], hints);
    t.match(batches, [{ survivors: 1 }]);
  });

  await t.test('few lanes search each byte once, where candidates come in bursts', async (t) => {
    const usual = usualTuning(t, server);
    const rules = [
      { id: 'window', regex: '[0-9]{3}-[0-9]{4}' },
      { id: 'key', literal: 'needle' },
    ];
    const stretch = (i) => '555-0100 needle '.repeat(i % 40 === 7 ? 4000 : 1) + ' '.repeat(9001 + i);
    const text = Array.from({ length: 130 }, (_, i) => stretch(i)).join('');
    const starts = [...text.matchAll(/555|needle/g)].map(({ index }) => index);
    for (const denseLanes of [1, 2048]) {
      server.service.tuning = { ...usual, denseLanes };
      for (const executionMode of FORCED_MODES) {
        const hints = { topology: 'sparse_frontier', executionMode };
        const { spans, summary } = await hintedScan(server, rules, [{ text }], hints);
        t.equal(spans.map(([start]) => start).join(), starts.join(), `${denseLanes} lanes, ${executionMode}`);
        t.ok(summary.telemetry.survivors < 1.2 * starts.length, 'only the margins are searched twice');
      }
    }
  });

  await t.test('where many keys stand before a gap, their checks read on, but not past a margin', async (t) => {
    const usual = usualTuning(t, server);
    const rules = [
      { id: 'ahead', regex: 'quixotic.*=[0-9]' },
      { id: 'behind', regex: '=.{0,1000}z9q8x7w6' },
    ];
    const pattern = new RegExp(rules.map(({ regex }) => regex).join('|'), 'g');
    const misses = `quixotic${' '.repeat(300)}z9q8x7w6\n`.repeat(1200);
    const hits = [300, 990, 3000, 5000].map((gap) => `quixotic${' '.repeat(gap)}=1\n=${' '.repeat(gap)}z9q8x7w6\n`);
    const text = misses + hits[2] + hits.join('');
    const expected = [...text.matchAll(pattern)].map(({ 0: match, index }) => [index, index + match.length]);
    // The cut lies just after the first hit's key.
    for (const marginBytes of [0, 2500, usual.marginBytes]) {
      server.service.tuning = { ...usual, batchBytes: misses.length + 10, marginBytes };
      for (const topology of ['sparse_frontier', 'fused_dense']) {
        const { spans, summary } = await hintedScan(server, rules, [{ text }], { topology });
        t.same(spans, expected, `a margin of ${marginBytes}, ${topology}`);
        t.equal(summary.telemetry.survivors < 600, marginBytes > 0, `${summary.telemetry.survivors} survivors`);
      }
    }
  });

  await t.test('without hints, measurements move a set to dense and back', async (t) => {
    server.service.tuning = { ...server.service.tuning, batchBytes: 128 * 1024 };
    const rules = [{ id: 'r', regex: 'aaaaaaaaaa[b-z]+' }];
    const topologiesFor = async (text) =>
      distinct((await hintedScan(server, rules, [{ text }])).batches, ({ launched }) => launched.topology);
    t.same(await topologiesFor(' '), ['sparse_frontier']);
    // The sparse launch overflows, and only batches that succeed are reported.
    t.same(await topologiesFor('a'.repeat(200_000)), ['dense_frontier']);
    t.same(await topologiesFor(' '.repeat(6_000_000)), ['dense_frontier', 'hybrid_frontier', 'sparse_frontier']);
  });
});
