/** A dataset that has gained and lost a tenth of its inputs a hundred times, beside a new one with the same inputs. */
import { readdirSync, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { MiB } from '../../src/base/limits.js';
import { Digest } from '../digest.js';
import { rounded, type Result } from '../report.js';
import type { Rig } from '../rig.js';
import { FORM_TYPE, ROLLING_RULE, RollingWindow } from '../rolling-window.js';
import { readEvents, timeScan, type Server } from '../server.js';
import { residentBytesOf } from './resident.js';

const [INPUTS, ROUNDS, MAX_BYTES] = [400, 100, 32 * MiB];
/** A scan takes milliseconds, so it takes many to see a fifth of that. */
const SCANS_PER_RUN = 20;

function bytesIn(folder: string): number {
  const sizes = readdirSync(folder).map((file) => statSync(join(folder, file), { throwIfNoEntry: false })?.size ?? 0);
  return sizes.reduce((total, size) => total + size, 0);
}

async function add(server: Server, dataset: string, body: Buffer): Promise<void> {
  const init = { method: 'POST', headers: { 'content-type': FORM_TYPE }, body };
  const response = await fetch(`${server.url}/v1/datasets/${dataset}/inputs`, init);
  const answer = await response.text();
  if (!response.ok) throw new Error(answer);
}

async function measure(rig: Rig, server: Server, dataDir: string): Promise<Result> {
  const window = new RollingWindow(INPUTS, Math.floor(Math.min(MAX_BYTES, rig.settings.size) / INPUTS), ROUNDS);
  const [disk, device]: [number[], number[]] = [[], []];
  await server.putRules('rolling', [ROLLING_RULE]);
  await add(server, 'rolled', window.formOf(window.addedIn(0)));
  for (let round = 1; round <= ROUNDS; round++) {
    await text(await server.request('DELETE', `/v1/datasets/rolled/inputs?prefix=${round}/`));
    await add(server, 'rolled', window.formOf(window.addedIn(round)));
    disk.push(bytesIn(join(dataDir, 'datasets')));
    device.push((await server.get<{ devices: { memory: { used: number } }[] }>('/v1/devices')).devices[0]!.memory.used);
  }
  await add(server, 'fresh', window.formOf(window.kept));

  const ask = (dataset: string): ReturnType<Server['request']> =>
    server.request('POST', '/v1/scan', { ruleset: 'rolling', inputs: [{ dataset }] });
  const digests = { rolled: new Digest(), fresh: new Digest() };
  for (const [dataset, digest] of Object.entries(digests))
    await readEvents(await ask(dataset), { onLines: (lines) => digest.addLines(lines) });
  digests.rolled.mustEqual(digests.fresh);
  const timeBoth = async (): Promise<[number, number]> => [
    await timeScan(() => ask('rolled'), INPUTS),
    await timeScan(() => ask('fresh'), INPUTS),
  ];
  for (const end = performance.now() + rig.settings.warmUp; performance.now() < end;) await timeBoth();
  const times = await rig.repeat(timeBoth, SCANS_PER_RUN * rig.settings.runs);

  const most = (bytes: number[]): string => rounded(Math.max(...bytes) / MiB);
  const halves = (bytes: number[]): string =>
    `${most(bytes.slice(0, ROUNDS / 2))} and ${most(bytes.slice(ROUNDS / 2))}`;
  const resident = rounded((await residentBytesOf(server, 'rolled')) / MiB);
  return {
    measured: { values: times.map(([rolled]) => rolled), unit: 'ms' },
    peer: { name: 'a fresh dataset', values: times.map(([, fresh]) => fresh), unit: 'ms' },
    atMost: 1.2,
    note: `${resident} MiB resident; the most MiB in each half of the rounds: disk ${halves(disk)}, device ${halves(device)}`,
  };
}

export function rolling(rig: Rig): Promise<void> {
  return rig.report.add(`a dataset after ${ROUNDS} changes of a tenth`, async () => {
    const dataDir = join(rig.scratch, 'rolling');
    const server = await rig.start('tested', ['--data-dir', dataDir]);
    try {
      return await measure(rig, server, dataDir);
    } finally {
      await server.stop();
      rmSync(dataDir, { recursive: true });
    }
  });
}
