/** `npm run bench:memory`: cases too large for the tests. Each runs at two sizes, and must take about the same memory. */
import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import { Command } from 'commander';
import { GiB, MiB } from '../src/base/limits.js';
import type { Hit } from '../src/protocol/hit.js';
import { MAX_MEMORY_GROWTH } from './rows/scaling.js';
import { readEvents, Server } from './server.js';
import { printTable } from './table.js';
import { zipBomb } from './zip.js';

interface Case {
  readonly regex: string;
  readonly sizes: readonly [small: number, large: number];
  readonly body: (bytes: number) => Iterable<Uint8Array>;
  /** The number of hits, and the start, end and line of the last. */
  readonly expected: (bytes: number) => number[];
  readonly pauseMs?: number;
  readonly status?: 'partial';
}

const TOKEN_LINE = 'tok_ab12cd34'.padEnd(15) + '\n';

function* run(before: string, filler: string, bytes: number, after: string): Generator<Uint8Array> {
  const block = Buffer.alloc(MiB, filler);
  if (before) yield Buffer.from(before);
  for (let sent = 0; sent < bytes; sent += MiB) yield block;
  if (after) yield Buffer.from(after);
}

const CASES: Record<string, Case> = {
  'huge input': {
    regex: 'tok_[a-z0-9]{8}',
    sizes: [500 * MiB, 5 * GiB],
    body: (bytes) => run('', '\n', bytes, 'tok_ab12cd34'),
    expected: (bytes) => [1, bytes, bytes + 12, bytes + 1],
  },
  'huge open match, closed': {
    regex: 'BEGIN[a-z]+END',
    sizes: [256 * MiB, GiB],
    body: (bytes) => run('BEGIN', 'a', bytes, 'END'),
    expected: (bytes) => [1, 0, bytes + 8, 1],
  },
  'huge open match, never closed': {
    regex: 'BEGIN[a-z]+END',
    sizes: [256 * MiB, GiB],
    body: (bytes) => run('BEGIN', 'a', bytes, ''),
    expected: () => [0],
  },
  'slow reader': {
    regex: 'tok_[a-z0-9]{8}',
    sizes: [48 * MiB, 192 * MiB],
    body: (bytes) => run('', TOKEN_LINE, bytes, ''),
    expected: (bytes) => [bytes / 16, bytes - 16, bytes - 4, bytes / 16],
    pauseMs: 10_000,
  },
  'zip bomb': {
    regex: 'tok_[a-z0-9]{8}',
    sizes: [2 * GiB, 16 * GiB],
    body: zipBomb,
    expected: () => [0],
    status: 'partial',
  },
};

const flags = new Command('npm run bench:memory --')
  .option('--backends <name...>', 'the backends', ['gpu', 'cpu'])
  .option('--cases <name...>', 'the cases', Object.keys(CASES))
  .parse()
  .opts<{ backends: string[]; cases: string[] }>();

/** On a fresh server, since a peak never falls. */
async function measure(
  backend: string,
  { regex, body, expected, pauseMs = 0, status }: Case,
  bytes: number,
): Promise<[number, number]> {
  const server = await Server.start(backend);
  try {
    await server.putRules('case', [{ id: 'r', regex }]);
    const response = await server.request('POST', '/v1/scan/case', body(bytes));
    await sleep(pauseMs);
    let count = 0;
    let last: Hit | undefined;
    const onHit = (hit: Hit): void => {
      count++;
      if (!last || hit.start > last.start) last = hit;
    };
    const summary = await readEvents(response, { onHit, status });
    assert.deepEqual(last ? [count, last.start, last.end, last.line] : [count], expected(bytes));
    return [server.peakMemory(), summary.telemetry.ms];
  } finally {
    await server.stop();
  }
}

const rows = [];
for (const backend of flags.backends) {
  for (const name of flags.cases) {
    const testCase = CASES[name];
    if (!testCase) throw new Error(`unknown case ${name}: choose from ${Object.keys(CASES).join('; ')}`);
    const [small] = await measure(backend, testCase, testCase.sizes[0]);
    const [large, ms] = await measure(backend, testCase, testCase.sizes[1]);
    const inMiB = (values: readonly number[]): string => values.map((bytes) => Math.round(bytes / MiB)).join(', ');
    const [growth, seconds] = [(large / small).toFixed(2), (ms / 1000).toFixed(1)];
    rows.push({
      case: name,
      backend,
      'input MiB': inMiB(testCase.sizes),
      'peak MiB': inMiB([small, large]),
      growth,
      seconds,
    });
    console.log(`${name} on ${backend}: the right hits, and ${growth} times the memory`);
    if (large > MAX_MEMORY_GROWTH * small) process.exitCode = 1;
  }
}
printTable(rows);
