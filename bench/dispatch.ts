/** `npm run bench:dispatch`: each topology and mode on a sparse and a dense workload, and small scans beside a bulk one. */
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import type { IncomingMessage } from 'node:http';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Command } from 'commander';
import { KiB, MiB } from '../src/base/limits.js';
import { size, wholeNumber } from '../src/cli/flags.js';
import { FORCED_MODES, FORCED_TOPOLOGIES, type Hints } from '../src/dispatch/hints.js';
import type { BatchTelemetry } from '../src/protocol/telemetry.js';
import type { Rule } from '../src/rules/rule.js';
import { Corpus } from './corpus.js';
import { medianBy, percentile } from './ranks.js';
import { readRules } from './rule-sets.js';
import { readEvents, Server } from './server.js';
import { printTable } from './table.js';

const flags = new Command('npm run bench:dispatch --')
  .option('--corpus <dir...>', 'folders of source code', ['node_modules'])
  .option('--size <size>', 'how much of them to scan', size, 8 * MiB)
  .option('--data <dir>', 'the folder with rules/', '../shared')
  .option('--runs <count>', 'timed runs of each launch, of which the median counts; 0 for none', wholeNumber(0), 5)
  .option('--small-scans <count>', 'how many small scans are timed', wholeNumber(1), 200)
  .parse()
  .opts<{ corpus: string[]; size: number; data: string; runs: number; smallScans: number }>();

const LAUNCHES = new Map<string, Hints>([
  ['unhinted', {}],
  ...FORCED_TOPOLOGIES.flatMap((topology) =>
    FORCED_MODES.map((executionMode): [string, Hints] => [
      `${topology}, ${executionMode}`,
      { topology, executionMode },
    ]),
  ),
]);

/** Nearly every byte is a candidate for one of the regexes, which then fails, so the kernels' cost is what shows. */
const denseRules: Rule[] = [
  ...['[a-z_]', '[ \\t]', '\\W'].map((members, i) => ({
    id: `r${i}`,
    regex: `(?:${members}(?s:.){16}[^\\x00-\\x7f]{40})+`,
  })),
  { id: 'marker', literal: 'FIXME' },
];

const scratch = mkdtempSync(join(tmpdir(), 'hitstream-bench-'));
const corpus = await new Corpus(flags.corpus, flags.size, scratch).joined(flags.size, 1);
const server = await Server.start('gpu', ['--root', scratch]);

function request(ruleset: string, hints: Hints): Promise<IncomingMessage> {
  return server.request('POST', '/v1/scan', { ruleset, hints, inputs: corpus.paths.map((path) => ({ path })) });
}

async function scan(ruleset: string, hints: Hints): Promise<{ ms: number; hits: number; batches: BatchTelemetry[] }> {
  const batches: BatchTelemetry[] = [];
  const startedAt = performance.now();
  const response = await request(ruleset, hints);
  const { hits } = await readEvents(response, { onBatch: (batch) => batches.push(batch) });
  return { ms: performance.now() - startedAt, hits, batches };
}

/**
 * The launches take turns, so that drift in the machine's speed falls on all alike. Each timed run follows an untimed
 * one of the same launch, which replaces the buffers that the last launch left behind.
 */
async function compareLaunches(workload: string, rules: readonly Rule[], leastDensity = 0): Promise<void> {
  await server.putRules(workload, rules);
  if (flags.runs === 0) return;
  const runs = new Map([...LAUNCHES.keys()].map((name) => [name, [] as Awaited<ReturnType<typeof scan>>[]]));
  for (let round = -1; round < flags.runs; round++) {
    for (const [name, hints] of LAUNCHES) {
      await scan(workload, hints);
      const run = await scan(workload, hints);
      if (round >= 0) runs.get(name)!.push(run);
    }
  }
  const hitCounts = new Set([...runs.values()].flat().map((run) => run.hits));
  if (hitCounts.size > 1) throw new Error(`${workload}: the launches' hits differ`);
  const medians = new Map([...runs].map(([name, all]) => [name, medianBy(all, (run) => run.ms)]));
  const best = Math.min(...[...medians].flatMap(([name, { ms }]) => (name === 'unhinted' ? [] : ms)));
  const { batches, hits } = medians.get('unhinted')!;
  const density = batches.reduce((total, batch) => total + batch.frontier, 0) / corpus.bytes;
  if (density < leastDensity) throw new Error(`${workload}: only ${density} candidates a byte`);
  const chosen = new Set(batches.map(({ launched }) => `${launched.topology}, ${launched.executionMode}`));
  console.log(
    `${workload}: ${density.toPrecision(2)} candidates a byte, ${hits} hits; unhinted ran ${[...chosen].join('; ')}`,
  );
  printTable(
    [...medians].map(([launch, run]) => ({
      launch,
      'GB/s': (corpus.bytes / run.ms / 1e6).toPrecision(3),
      'time ÷ best forced': (run.ms / best).toFixed(2),
      'device ms': Math.round(run.batches.reduce((total, batch) => total + batch.ms.device, 0)),
    })),
  );
}

async function timeSmallScans(): Promise<void> {
  const text = readFileSync(corpus.paths[0]!);
  const state = { isDone: false, bulkScans: 0 };
  // Every worker meets the rules before anything is timed.
  for (let i = 0; i < 3; i++) await scan('sparse', {});
  // Two at a time, so that the workers have no pause between one and the next.
  const bulk = [1, 2].map(async () => {
    for (; !state.isDone; state.bulkScans++) await readEvents(await request('sparse', {}));
  });
  const times: number[] = [];
  for (let i = 0; i < flags.smallScans; i++) {
    const start = (i * 61 * KiB) % (text.length - 4 * KiB);
    const startedAt = performance.now();
    await readEvents(
      await server.request('POST', '/v1/scan/sparse?priority=high', [text.subarray(start, start + 4 * KiB)]),
    );
    times.push(performance.now() - startedAt);
  }
  state.isDone = true;
  await Promise.all(bulk);
  const at = (share: number): string => percentile(times, share).toFixed(1);
  printTable([
    {
      'high-priority 4 KiB scans': times.length,
      'bulk scans meanwhile': state.bulkScans,
      'p50 ms': at(0.5),
      'p99 ms': at(0.99),
      'max ms': at(1),
    },
  ]);
}

try {
  console.log(`${server.description}; ${Math.round(corpus.bytes / MiB)} MiB`);
  await compareLaunches('sparse', readRules(flags.data, 'gitleaks'));
  await compareLaunches('dense', denseRules, 0.5);
  await timeSmallScans();
  console.log(JSON.stringify(await server.get('/v1/devices')));
} finally {
  await server.stop();
  rmSync(scratch, { recursive: true });
}
