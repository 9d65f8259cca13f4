/** The rows about each format: how its cost grows, what a bomb of it takes, and compressed logs beside ripgrep. */
import { readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import pLimit from 'p-limit';
import { totalLength } from '../../src/base/buffers.js';
import { KiB, MiB } from '../../src/base/limits.js';
import type { Summary } from '../../src/protocol/summary.js';
import { makeLog } from '../logs.js';
import { ARCHIVES, DOCUMENTS, pack } from '../packers.js';
import { rateOf, rounded, type Figure } from '../report.js';
import { scanOf, type Rig } from '../rig.js';
import { ripgrepVersion, timeRipgrep } from '../ripgrep.js';
import { RULE_FILES } from '../rule-sets.js';
import { readEvents, type Server } from '../server.js';
import { MAX_MEMORY_GROWTH } from './scaling.js';

const PLANTED = { id: 'planted', regex: String.raw`listed\.example` };
/** Lower than the defaults, so that bombs are quick to make. */
const LIMITS = ['--max-unpacked', '32MiB', '--max-unpack-ratio', '20', '--max-document', '32MiB'];
const BOMB_BYTES = 256 * MiB;
const SAMPLE_MS = 50;
const LOGS_IN_ONE_FILE = 16;

interface Scanned {
  readonly summary: Summary;
  readonly ms: number;
  readonly memory: Figure;
}

/** Memory is sampled, since a reading process that is ended takes its peak with it. */
async function scan(server: Server, path: string): Promise<Scanned> {
  let most = 0;
  const timer = setInterval(() => (most = Math.max(most, server.memory())), SAMPLE_MS);
  const startedAt = performance.now();
  const summary = await server
    .request('POST', '/v1/scan', { rules: [PLANTED], inputs: [{ path }] })
    .then((response) => readEvents(response, { allowsSkips: true }))
    .finally(() => clearInterval(timer));
  const ms = performance.now() - startedAt;
  return { summary, ms, memory: { values: [Math.max(most, server.memory()) / MiB], unit: 'MiB' } };
}

export async function formats(rig: Rig): Promise<void> {
  const path = join(rig.scratch, 'packed');
  for (const [format, command] of Object.entries({ ...ARCHIVES, ...DOCUMENTS })) {
    const isDocument = format in DOCUMENTS;
    const bytes = isDocument ? 200 * KiB : 2 * MiB;
    const server = await rig.start('tested', LIMITS);
    const usual = async (length: number): Promise<{ time: Figure; memory: Figure }> => {
      const log = makeLog(length, 0, ['listed.example']);
      const { summary } = await scan(server, await pack(command, log, path));
      if (summary.status !== 'complete' || summary.hits === 0) throw new Error('the planted name was not found');
      const runs = await rig.repeat(() => scan(server, path));
      return { time: { values: runs.map(({ ms }) => ms), unit: 'ms' }, memory: runs.at(-1)!.memory };
    };
    let peer: (Figure & { name: string }) | undefined;
    await rig.report.add(`ten times the input: ${format}`, async () => {
      const [small, large] = [await usual(bytes), await usual(10 * bytes)];
      peer = { name: 'a usual file', ...large.memory };
      return { measured: large.time, peer: { name: `${bytes / KiB} KiB`, ...small.time }, atMost: 11 };
    });
    await rig.report.add(`a bomb: ${format}`, async () => {
      const bomb = Buffer.alloc(BOMB_BYTES, `${'a'.repeat(KiB - 1)}\n`);
      const { summary, ms, memory } = await scan(server, await pack(command, bomb, path));
      if (!summary.skipped.some(({ code }) => code === 'limit')) throw new Error('it was not refused');
      // A document is held whole, so its memory is bounded by the limits and not flat.
      const atMost = isDocument ? undefined : MAX_MEMORY_GROWTH;
      return { measured: memory, peer, atMost, note: `refused after ${rounded(ms)} ms` };
    });
    await server.stop();
    rmSync(path, { force: true });
  }
}

/** The gzipped logs, packed anew. With one regex, ripgrep costs little more than its decoder. */
export async function packedLogs(rig: Rig): Promise<void> {
  const { size, data, runs, rowCap } = rig.settings;
  const list = join(data, 'rules', RULE_FILES['phishing-indicators'].file);
  const gzipped = await rig.corpus.logs(Math.ceil(size / 4), list);
  const inTurn = pLimit(rig.cores);
  const rule = { id: 'key', regex: String.raw`AKIA[0-9A-Z]{16}` };
  for (const [format, suffix] of [
    ['zstd', 'zst'],
    ['xz', 'xz'],
  ] as const) {
    const paths = await inTurn.map(gzipped.paths, (from, i) =>
      pack(ARCHIVES[format], gunzipSync(readFileSync(from)), join(rig.scratch, `${i}.log.${suffix}`)),
    );
    const joined = gzipped.paths.slice(0, LOGS_IN_ONE_FILE).map((from) => gunzipSync(readFileSync(from)));
    const large = await pack(ARCHIVES[format], Buffer.concat(joined), join(rig.scratch, `large.log.${suffix}`));
    const [many, one] = [
      { paths, bytes: gzipped.bytes },
      { paths: [large], bytes: totalLength(joined) },
    ];
    const oneRegex = { ruleset: undefined, rules: [rule] };
    for (const [row, logs, fields, flags] of [
      ['logs: phishing-domains', many, {}, ['-F', '-f', list]],
      ['logs: one regex', many, oneRegex, ['-e', rule.regex]],
      ['log in one file: one regex', one, oneRegex, ['-e', rule.regex]],
    ] as const) {
      await rig.report.add(`${format} ${row}`, async () => {
        const timed = await rig.time(await rig.server('tested'), scanOf('phishing-indicators', logs, fields));
        const { ms } = timeRipgrep(['-z', ...flags, ...logs.paths], runs, rowCap / 3);
        const peer = { name: `${ripgrepVersion()} -z`, ...rateOf(logs.bytes, ms.length > 0 ? ms : [rowCap / 3]) };
        const note = `${logs.paths.length} file(s), ${Math.round(logs.bytes / MiB)} MiB unpacked`;
        return { ...timed, peer, atLeast: 1, note: ms.length > 0 ? note : `${note}; the peer was stopped` };
      });
    }
    for (const path of [...paths, large]) rmSync(path);
  }
}
