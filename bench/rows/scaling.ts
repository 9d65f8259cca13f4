/** The rows about how cost grows, and about compiling. */
import { randomUUID } from 'node:crypto';
import { MiB } from '../../src/base/limits.js';
import type { Figure } from '../report.js';
import { scanOf, type Rig } from '../rig.js';
import { readRuleFile, RULE_FILES } from '../rule-sets.js';
import { readEvents } from '../server.js';

const LINE_BYTES = 16 * MiB;
/** What counts as flat. */
export const MAX_MEMORY_GROWTH = 1.2;

/** A rule that no earlier run had keeps every cache cold. */
const COMPILES = [
  { set: 'gitleaks-toml', atMost: 3, extra: (word: string) => `\n[[rules]]\nid = "${word}"\nregex = "${word}"\n` },
  { set: 'phishing-indicators', atMost: 5, extra: (word: string) => `\n${word}.test\n` },
] as const;

/** On a new server each time, from sending the file to the end of a first scan. */
export async function compiles(rig: Rig): Promise<void> {
  for (const { set, atMost, extra } of COMPILES) {
    const { file, format } = RULE_FILES[set];
    await rig.report.add(`first compile: ${file}`, async () => {
      const values: number[] = [];
      while (values.length < rig.settings.runs) {
        const word = randomUUID();
        const content = Buffer.concat([readRuleFile(rig.settings.data, file), Buffer.from(extra(word))]);
        const server = await rig.start('cpu', ['--workers', '1']);
        try {
          const startedAt = performance.now();
          await server.putRuleFile('cold', format, content);
          const { hits } = await readEvents(
            await server.request('POST', '/v1/scan/cold', [Buffer.from(`${word}.test`)]),
          );
          values.push((performance.now() - startedAt) / 1000);
          if (hits !== 1) throw new Error(`the first scan had ${hits} hits, not one`);
        } finally {
          await server.stop();
        }
      }
      return { measured: { values, unit: 's' }, atMost };
    });
  }
}

/** On a new server, the small input first, since a peak never falls. */
export async function tenTimes(rig: Rig): Promise<void> {
  const tenth = await rig.corpus.joined(Math.ceil(rig.settings.size / 10));
  const tenfold = { paths: Array.from({ length: 10 }, () => tenth.paths).flat(), bytes: 10 * tenth.bytes };
  const server = await rig.start('tested');
  const measure = async (files: typeof tenth): Promise<Record<'time' | 'memory', Figure>> => {
    const { measured } = await rig.time(server, scanOf('gitleaks', files));
    return {
      time: { values: measured.values.map((rate) => files.bytes / rate / 1e6), unit: 'ms' },
      memory: { values: [server.peakMemory() / MiB], unit: 'MiB' },
    };
  };
  try {
    const [small, large] = [await measure(tenth), await measure(tenfold)];
    const name = `${Math.round(tenth.bytes / MiB)} MiB of input`;
    for (const [what, atMost] of [
      ['time', 11],
      ['memory', MAX_MEMORY_GROWTH],
    ] as const) {
      const result = { measured: large[what], peer: { name, ...small[what] }, atMost };
      await rig.report.add(`ten times the input: ${what}`, () => Promise.resolve(result));
    }
  } finally {
    await server.stop();
  }
}

/** The same bytes, with spaces for line ends. Some of gitleaks' filters read a hit's line. */
export async function longLine(rig: Rig): Promise<void> {
  const bytes = Math.min(LINE_BYTES, rig.settings.size);
  for (const set of ['gitleaks', 'gitleaks-toml'] as const) {
    await rig.report.add(`one line of ${Math.round(bytes / MiB)} MiB: ${set}`, async () => {
      const server = await rig.server('tested');
      const short = await rig.time(server, scanOf(set, await rig.corpus.joined(bytes, 1)));
      const long = await rig.time(server, scanOf(set, await rig.corpus.joined(bytes, 1, true)));
      return { ...long, peer: { name: 'short lines', ...short.measured }, atLeast: 1 };
    });
  }
}
