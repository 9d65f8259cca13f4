/** `hitstream scan` with `--backend auto` against `cpu`, from the start of the process to its end. */
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { KiB, MiB } from '../../src/base/limits.js';
import { Digest } from '../digest.js';
import { median } from '../ranks.js';
import { rounded, type Figure, type Result } from '../report.js';
import type { Rig } from '../rig.js';
import { MAIN, readEvents } from '../server.js';

/** Shares of `--size`. The last is twice what the command takes for large. */
const SHARES = [1 / 4096, 1 / 64, 1 / 8];
/** Small scans are noisy, so they get more runs; and no size gets another pair of runs after this long. */
const MAX_RUNS = 9;
const MAX_MS = 3000;

async function scan(rig: Rig, backend: string, paths: readonly string[]): Promise<{ ms: number; digest: Digest }> {
  const flags = ['--backend', backend, '--ruleset', 'secrets', '--format', 'ndjson'];
  const startedAt = performance.now();
  const child = spawn(process.execPath, [MAIN, 'scan', ...flags, '--cache-dir', join(rig.folder, 'cache'), ...paths], {
    cwd: rig.folder,
    stdio: ['ignore', 'pipe', 'ignore'],
    signal: rig.report.signal,
  });
  const digest = new Digest();
  const onLines = (lines: Buffer): void => digest.addLines(lines);
  await Promise.all([readEvents(child.stdout, { onLines, allowsSkips: true }), once(child, 'exit')]);
  return { ms: performance.now() - startedAt, digest };
}

async function compare(rig: Rig, paths: readonly string[]): Promise<Result> {
  const ms = { auto: [] as number[], cpu: [] as number[] };
  const startedAt = performance.now();
  const limit = paths[0] === rig.settings.tree ? rig.settings.rowCap / 4 : MAX_MS;
  let expected: Digest | undefined;
  do {
    // They take turns to go first.
    for (const backend of ms.cpu.length % 2 ? (['auto', 'cpu'] as const) : (['cpu', 'auto'] as const)) {
      const run = await scan(rig, backend, paths);
      run.digest.mustEqual((expected ??= run.digest));
      ms[backend].push(run.ms);
    }
  } while (ms.cpu.length < MAX_RUNS && performance.now() - startedAt < limit);
  const speedOf = (times: number[]): Figure => ({ values: times.map((time) => 1000 / time), unit: 'scans/s' });
  const [auto, cpu] = [speedOf(ms.auto), speedOf(ms.cpu)];
  return {
    measured: auto,
    peer: { name: '--backend cpu', ...cpu },
    atLeast: 0.9,
    note: `${rounded(1000 / median(auto.values))} ms against ${rounded(1000 / median(cpu.values))}, ${ms.cpu.length} run(s)`,
  };
}

export async function command(rig: Rig): Promise<void> {
  const add = (name: string, pathsOf: () => Promise<readonly string[]>): Promise<void> =>
    rig.report.add(`hitstream scan, auto: ${name}`, async () => compare(rig, await pathsOf()));
  await add('1 KB', async () => {
    const { paths } = await rig.corpus.joined(KiB, 1);
    // Fills the cache of compiled rules.
    await scan(rig, 'cpu', paths);
    return paths;
  });
  for (const bytes of SHARES.map((share) => Math.ceil(share * rig.settings.size)))
    await add(`${rounded(bytes / MiB)} MiB`, async () => (await rig.corpus.joined(bytes)).paths);
  await add('the real tree', () => Promise.resolve([rig.settings.tree]));
}
