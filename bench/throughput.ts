/** `npm run bench`: whole scans over HTTP on each backend, beside Hyperscan on the same files. */
import { hash } from 'node:crypto';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { availableParallelism, tmpdir } from 'node:os';
import { join } from 'node:path';
import { Command } from 'commander';
import { size, wholeNumber } from '../src/cli/flags.js';
import type { Hit } from '../src/hits/hit.js';
import type { Summary } from '../src/hits/summary.js';
import { MiB } from '../src/limits.js';
import { buildCorpus, type Corpus } from './corpus.js';
import { askRe2, timeHyperscan } from './peers.js';
import { readSet, SET_NAMES, type BenchSet } from './rule-sets.js';
import { buildSample } from './sample.js';
import { readEvents, Server } from './server.js';
import { medianBy, printTable } from './table.js';

const flags = new Command('npm run bench --')
  .option('--corpus <dir...>', 'folders of source code', ['node_modules'])
  .option('--size <size>', 'how much of them to scan', size, 64 * MiB)
  .option('--dense-size <size>', 'the same, for sets that hit every few bytes', size, 2 * MiB)
  .option('--data <dir>', 'the folder with rules/ and tools/', '../shared')
  .option('--sets <name...>', 'the rule sets', SET_NAMES)
  .option('--backends <name...>', 'the backends; one that does not start is left out', ['gpu', 'cpu'])
  .option('--runs <count>', 'timed runs, of which the median counts', wholeNumber(1), 5)
  .parse()
  .opts<{
    corpus: string[];
    size: number;
    denseSize: number;
    data: string;
    sets: string[];
    backends: string[];
    runs: number;
  }>();

const cores = availableParallelism();
const scratch = mkdtempSync(join(tmpdir(), 'hitstream-bench-'));
const servers = new Map<string, Server>();
const speeds: Record<string, string | number>[] = [];
const stages: Record<string, string | number>[] = [];
const KEPT_HITS_PER_RULE = 40;

async function scan(
  server: Server,
  set: BenchSet,
  files: readonly string[],
  onHit?: (hit: Hit) => void,
): Promise<Summary> {
  const inputs = files.map((path) => ({ path }));
  return readEvents(await server.request('POST', '/v1/scan', { ruleset: `bench-${set.name}`, inputs }), { onHit });
}

/** Also warms the server up. Returns a digest of every field of every hit, in any order, and a few of the hits. */
async function digestHits(server: Server, set: BenchSet, corpus: Corpus): Promise<{ digest: string; kept: Hit[] }> {
  const counts = new Map<string, number>();
  const kept: Hit[] = [];
  let sum = 0n;
  const { hits } = await scan(server, set, corpus.files, (hit) => {
    sum += BigInt(`0x${hash('sha1', JSON.stringify({ ...hit, seq: 0 }))}`);
    const count = counts.get(hit.ruleId) ?? 0;
    counts.set(hit.ruleId, count + 1);
    if (count < KEPT_HITS_PER_RULE && kept.length < 10_000) kept.push(hit);
  });
  return { digest: `${hits} ${sum}`, kept };
}

/** Throws unless all backends agree with each other and, on a sample, with RE2. Returns RE2's count of hits. */
async function checkHits(set: BenchSet, corpus: Corpus): Promise<number> {
  const found = [];
  for (const server of servers.values()) found.push(await digestHits(server, set, corpus));
  if (new Set(found.map(({ digest }) => digest)).size > 1) throw new Error(`${set.name}: the backends' hits differ`);

  const sample = join(scratch, 'sample');
  writeFileSync(sample, buildSample(set.rules, corpus.files, found[0]!.kept));
  const expected = (await askRe2(flags.data, set.rules, sample)).sort();
  for (const [backend, server] of servers) {
    const spans: string[] = [];
    await scan(server, set, [sample], ({ ruleId, start, end }) => spans.push(`${ruleId}\t${start}\t${end}`));
    if (spans.sort().join() !== expected.join())
      throw new Error(`${set.name}: the ${backend} backend differs from RE2`);
  }
  return expected.length;
}

async function measure(set: BenchSet, corpus: Corpus): Promise<void> {
  const compileMs = new Map<string, number>();
  let ruleCount = 0;
  for (const [backend, server] of servers) {
    const startedAt = performance.now();
    ruleCount = await server.putRules(`bench-${set.name}`, set.rules);
    compileMs.set(backend, performance.now() - startedAt);
  }
  const sampleHits = await checkHits(set, corpus);
  const row: Record<string, string | number> = { set: set.name, rules: ruleCount, MiB: Math.round(corpus.bytes / MiB) };
  const rate = (ms: number): string => (corpus.bytes / ms / 1e6).toPrecision(3);
  const record = (column: string, times: number[]): number => {
    const median = medianBy(times, Number);
    row[column] = `${rate(median)} (${rate(Math.max(...times))}–${rate(Math.min(...times))})`;
    return median;
  };

  const medians = [];
  for (const [backend, server] of servers) {
    const runs: { ms: number; summary: Summary }[] = [];
    while (runs.length < flags.runs) {
      const startedAt = performance.now();
      const summary = await scan(server, set, corpus.files);
      runs.push({ summary, ms: performance.now() - startedAt });
    }
    const { ms, summary } = medianBy(runs, (run) => run.ms);
    const { batches, frontier, survivors, requeues } = summary.telemetry;
    const times = Object.entries({ compile: compileMs.get(backend)!, wall: ms, ...summary.telemetry.stages });
    const rounded = Object.fromEntries(times.map(([stage, time]) => [stage, Math.round(time)]));
    stages.push({ set: set.name, backend, ...rounded, batches, requeues, frontier, survivors });
    row.hits = summary.hits;
    medians.push(
      record(
        backend,
        runs.map((run) => run.ms),
      ),
    );
  }
  for (const threads of new Set([1, cores])) {
    const peer = await timeHyperscan(set.rules, corpus.files, { threads, runs: flags.runs, scratch });
    const median = record(`Hyperscan ×${threads}`, peer.ms);
    row[`${[...servers.keys()][0]!} ÷ ×${threads}`] = (median / medians[0]!).toPrecision(3);
    if (peer.rules < set.rules.length)
      console.log(`${set.name}: Hyperscan took ${peer.rules} of ${set.rules.length} rules`);
  }
  speeds.push(row);
  console.log(
    `${set.name}: ${[...servers.keys()].join(' and ')} agree, and give RE2's ${sampleHits} hits on the sample`,
  );
}

try {
  // At least one file per core, or Hyperscan could not use them all.
  const corpusOf = (name: string, bytes: number): Corpus =>
    buildCorpus(flags.corpus, bytes, cores, join(scratch, name));
  const [large, small] = [corpusOf('large', flags.size), corpusOf('small', flags.denseSize)];
  for (const backend of flags.backends) {
    const server = await Server.start(backend, ['--root', scratch]).catch(() => undefined);
    console.log(`${backend}: ${server?.description ?? 'left out, since it did not start'}`);
    if (server) servers.set(backend, server);
  }
  if (servers.size === 0) throw new Error('no backend started');
  for (const set of flags.sets.map((name) => readSet(flags.data, name)))
    await measure(set, set.isDense ? small : large);
  console.log(`\nGB/s: the median of ${flags.runs} runs, with the slowest and the fastest.`);
  printTable(speeds);
  console.log('Milliseconds in the median run. From `queued` to `resolve` they are summed over workers.');
  printTable(stages);
} finally {
  await Promise.all([...servers.values()].map((server) => server.stop()));
  rmSync(scratch, { recursive: true });
}
