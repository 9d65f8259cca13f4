/** The rows that scan the source as a dataset. */
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { GiB, MiB } from '../../src/base/limits.js';
import { doChores } from '../corpus.js';
import { Digest } from '../digest.js';
import { rateOf, rounded, type Figure } from '../report.js';
import { inputsOf, scanOf, WITHOUT_LAYERS, type Rig, type Timed, type Work } from '../rig.js';
import { SPARSE_SETS, type PatternSet } from '../rule-sets.js';
import { Server } from '../server.js';

const TARGETS = { gitleaks: 15, pii: 15, 'phishing-domains': 10, noseyparker: 10 };
/** How many times the large dataset has the source. */
export const COPIES = 8;
/** With less, the tables of a large rule set might not fit. */
const MIN_BUDGET = 64 * MiB;
const PAUSE_MS = 12_000;

export async function residentBytesOf(server: Server, dataset: string): Promise<number> {
  return (await server.get<{ residentBytes: number }>(`/v1/datasets/${dataset}`)).residentBytes;
}

const inMiB = (bytes: number): string => `${Math.round(bytes / MiB)} MiB`;

async function timeResident(rig: Rig, server: Server, set: PatternSet): Promise<Timed> {
  const files = await rig.corpus.joined(rig.settings.size);
  const inputs = await rig.dataset(server, 'source', inputsOf(files));
  return rig.time(server, scanOf(set, files, inputs), scanOf(set, files));
}

export async function dataset(rig: Rig): Promise<void> {
  for (const set of rig.chosen(SPARSE_SETS)) {
    await rig.report.add(`resident: ${set}`, async () => {
      const server = await rig.server('tested');
      return {
        ...(await timeResident(rig, server, set)),
        peer: await rig.hyperscan(set, await rig.corpus.joined(rig.settings.size), 'memory'),
        atLeast: TARGETS[set],
        ceiling: await rig.ceilingOf(server, true),
        note: `${inMiB(await residentBytesOf(server, 'source'))} resident`,
      };
    });
  }
}

/** Most services are idle between scans, and their threads then rest. */
export function afterPause(rig: Rig): Promise<void> {
  return rig.report.add(`resident, after ${PAUSE_MS / 1000} idle seconds: built-in secrets`, async () => {
    const [server, files] = [await rig.server('tested'), await rig.corpus.joined(rig.settings.size)];
    const inputs = await rig.dataset(server, 'source', inputsOf(files));
    const workOf = (fields = {}): Work => ({
      ...scanOf('built-in secrets', files, { ...WITHOUT_LAYERS, ...fields }),
      allowsSkips: true,
    });
    const { measured, summary } = await rig.time(server, workOf(inputs), workOf());
    await sleep(PAUSE_MS);
    const first = await rig.timeOnce(server, workOf(inputs), summary.hits);
    const peer = { name: 'without a pause', ...measured };
    return { measured: rateOf(files.bytes, [first.ms]), summary: first.summary, peer };
  });
}

/** Rates are bytes over the `device` stage's time. The two kinds take turns, so that they meet the same clocks. */
export async function generatedKernels(rig: Rig): Promise<void> {
  for (const set of rig.chosen(SPARSE_SETS)) {
    await rig.report.add(`generated kernel, device time: ${set}`, async () => {
      const server = await rig.server('tested');
      const files = await rig.corpus.joined(rig.settings.size);
      const inputs = await rig.dataset(server, 'source', inputsOf(files));
      const [interpreted, generated] = (['interpreter', 'jit'] as const).map((executionMode) =>
        scanOf(set, files, { ...inputs, hints: { executionMode } }),
      ) as [Work, Work];
      const hits = await rig.check(server, interpreted, scanOf(set, files));
      const { summary } = await rig.time(server, generated, scanOf(set, files));
      const deviceMs = async (work: Work): Promise<number> => {
        const { telemetry } = (await rig.timeOnce(server, work, hits)).summary;
        if (telemetry.backend === 'cpu') throw new Error('no GPU ran the scan');
        return telemetry.stages.device;
      };
      const rounds = await rig.repeat(async () => [await deviceMs(interpreted), await deviceMs(generated)]);
      const rateAt = (i: number): Figure =>
        rateOf(
          files.bytes,
          rounds.map((round) => round[i]!),
        );
      return {
        measured: rateAt(1),
        summary,
        peer: { name: 'interpreted', ...rateAt(0) },
        atLeast: 1.25,
        ceiling: await rig.ceilingOf(server, true),
      };
    });
  }
}

export function largeDataset(rig: Rig): Promise<void> {
  return rig.report.add(`resident, ${rounded((COPIES * rig.settings.size) / GiB)} GiB: gitleaks`, async () => {
    const [server, files] = [await rig.server('tested'), await rig.corpus.joined(rig.settings.size)];
    const [one, expected] = [await rig.reference(scanOf('gitleaks', files)), new Digest()];
    // Real copies, since links to one file share its blocks. Under their originals' names, they have the same hits.
    const inputs: { path: string; name: string }[] = [];
    for (let copy = 0; copy < COPIES; copy++) {
      // Each copy starts at another file, so that reading the wrong one shows in the hits.
      for (const name of [...files.paths.slice(copy), ...files.paths.slice(0, copy)])
        inputs.push({ path: copy === 0 ? name : join(rig.scratch, String(inputs.length)), name });
      expected.add(one.digest);
    }
    const copies = inputs.slice(files.paths.length);
    const large = { paths: [], bytes: COPIES * files.bytes };
    try {
      await doChores(copies.map(({ path, name }) => ({ kind: 'clone', from: name, to: path })));
      const work = scanOf('gitleaks', large, await rig.dataset(server, 'large', inputs));
      (await rig.find(server, work)).digest.mustEqual(expected);
      const timed = await rig.timeChecked(server, work, expected.count);
      const resident = await residentBytesOf(server, 'large');
      if (resident < large.bytes) throw new Error(`the hits are right, but only ${inMiB(resident)} are resident`);
      return { ...timed, ceiling: await rig.ceilingOf(server, true), note: `${inMiB(resident)} resident` };
    } finally {
      for (const { path } of copies) rmSync(path, { force: true });
      await fetch(`${server.url}/v1/datasets/large`, { method: 'DELETE' });
    }
  });
}

export function overBudget(rig: Rig): Promise<void> {
  return rig.report.add('a dataset larger than the budget: gitleaks', async () => {
    const { size } = rig.settings;
    const budget = Math.max(MIN_BUDGET, Math.ceil(size / 2));
    const server = await rig.start('tested', ['--device-memory-budget', String(budget)]);
    try {
      const timed = await timeResident(rig, server, 'gitleaks');
      const resident = await residentBytesOf(server, 'source');
      if (resident > budget) throw new Error(`${inMiB(resident)} are resident, with a budget of ${inMiB(budget)}`);
      return { ...timed, note: `${inMiB(resident)} of ${inMiB(size)} resident, with a budget of ${inMiB(budget)}` };
    } finally {
      await server.stop();
    }
  });
}
