/** `npm run bench`: each speed target beside its peer. A scan's speed is given only if its hits are the CPU backend's. */
import { mkdirSync, mkdtempSync, realpathSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Command, InvalidArgumentError } from 'commander';
import { GiB, KiB, MiB } from '../src/base/limits.js';
import { duration, size, wholeNumber } from '../src/cli/flags.js';
import { Rig, type Settings } from './rig.js';
import { cpuBackend, dataset, dense, filters, fromFiles, smallFiles } from './rows/bulk.js';
import { httpThread } from './rows/http-thread.js';
import { preparePeers } from './rows/peers.js';
import { sameAsRe2 } from './rows/re2.js';
import { accessLog, realTree } from './rows/real.js';
import { smallScans, upload } from './rows/requests.js';
import { besideRipgrep, gzippedLogs } from './rows/ripgrep.js';
import { compiles, longLine, tenTimes } from './rows/scaling.js';
import { sharing } from './rows/sharing.js';
import { DENSE_SETS, SPARSE_SETS } from './rule-sets.js';

const ROWS: Record<string, (rig: Rig) => Promise<void>> = {
  files: fromFiles,
  dataset,
  'small-files': smallFiles,
  logs: gzippedLogs,
  filters,
  upload,
  'small-scans': smallScans,
  cpu: cpuBackend,
  compile: compiles,
  'ten-times': tenTimes,
  'long-line': longLine,
  dense,
  'real-tree': realTree,
  'access-log': accessLog,
  'http-thread': httpThread,
  sharing,
  ripgrep: besideRipgrep,
  re2: sameAsRe2,
  peers: preparePeers,
};
/** They need no prepared source. */
const ROWS_WITHOUT_SOURCE = ['real-tree', 'access-log', 'http-thread', 'sharing', 'peers'];
const SETS = [...SPARSE_SETS, ...DENSE_SETS];

function someOf(choices: readonly string[]): (list: string) => string[] {
  return (list) => {
    if (list.split(',').every((name) => choices.includes(name))) return list.split(',');
    throw new InvalidArgumentError(`Choose from ${choices.join(',')}.`);
  };
}

const words = (line: string): string[] => line.split(' ').filter(Boolean);

const flags = new Command('npm run bench --')
  .option('--corpus <dir...>', 'folders of source code', ['node_modules'])
  .option('--size <size>', 'how much source to scan; it is repeated if there is less', size, 4 * GiB)
  .option('--dense-size <size>', 'the same, for sets that hit every few bytes', size, 512 * KiB)
  .option('--keep <dir>', 'keeps the prepared inputs there, and uses those it finds')
  .option('--data <dir>', 'the folder with rules/ and tools/', '../shared')
  .option('--rows <a,b>', 'the rows, in this order', someOf(Object.keys(ROWS)), Object.keys(ROWS))
  .option('--sets <a,b>', 'the rule sets, for rows that have several', someOf(SETS), SETS)
  .option('--runs <count>', 'timed runs, of which the median counts', wholeNumber(1), 5)
  .option('--backend <name>', 'the backend under test', 'auto')
  .option('--server-flags <flags>', 'more flags for the service under test, as one argument', words, [])
  .option('--cpu-flags <flags>', 'the same, for the CPU backend', words, [])
  .option('--peer-cap <time>', 'how long ripgrep gets for a rule set', duration(3_600_000), 4000)
  .parse()
  .opts<Settings & { keep?: string; rows: string[] }>();

const folder = flags.keep ?? mkdtempSync(join(tmpdir(), 'hitstream-bench-'));
mkdirSync(folder, { recursive: true });
const rig = new Rig(flags, realpathSync(folder));
try {
  if (flags.rows.some((name) => !ROWS_WITHOUT_SOURCE.includes(name))) {
    const { count, bytes } = await rig.corpus.source();
    const [distinct, all] = [Math.min(bytes, flags.size), flags.size].map((amount) => Math.round(amount / MiB));
    console.log(
      `${rig.cores} cores; ${all!} MiB of source, of which ${distinct!} MiB (${count} files) are not repeats`,
    );
  }
  for (const name of flags.rows) {
    await ROWS[name]!(rig).catch((error: unknown) => rig.report.add(name, () => Promise.reject(error as Error)));
  }
  rig.report.print(flags.runs);
} finally {
  await rig.close();
  if (!flags.keep) rmSync(folder, { recursive: true });
}
