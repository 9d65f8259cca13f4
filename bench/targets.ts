/** `npm run bench`: each speed target beside its peer. A scan's speed is given only if its hits are the CPU backend's. */
import { existsSync, mkdirSync, mkdtempSync, realpathSync, rmSync, statfsSync } from 'node:fs';
import { tmpdir, totalmem } from 'node:os';
import { join } from 'node:path';
import { Command, InvalidArgumentError } from 'commander';
import { GiB, KiB, MiB } from '../src/base/limits.js';
import { duration, size, wholeNumber } from '../src/cli/flags.js';
import { rounded } from './report.js';
import { Rig, type Settings } from './rig.js';
import { cpuBackend, dense, denseCounts, filters, fromFiles, smallFiles } from './rows/bulk.js';
import { builtIn } from './rows/built-in.js';
import { command } from './rows/command.js';
import { escapedLogs } from './rows/escaped-logs.js';
import { formats, packedLogs } from './rows/formats.js';
import { httpThread } from './rows/http-thread.js';
import { idleAfterScans, idleAtStart } from './rows/idle.js';
import { preparePeers } from './rows/peers.js';
import { sameAsRe2 } from './rows/re2.js';
import { accessLog, layers, newRule, realTree, treeFeed } from './rows/real.js';
import { redact } from './rows/redact.js';
import { latency, smallScans, upload } from './rows/requests.js';
import { afterPause, COPIES, dataset, generatedKernels, largeDataset, overBudget } from './rows/resident.js';
import { besideRipgrep, gzippedLogs } from './rows/ripgrep.js';
import { rolling } from './rows/rolling.js';
import { roofline } from './rows/roofline.js';
import { compiles, longLine, tenTimes } from './rows/scaling.js';
import { sharing } from './rows/sharing.js';
import { DENSE_SETS, SPARSE_SETS } from './rule-sets.js';

type Rows = Record<string, (rig: Rig) => Promise<void>>;

const MAIN_ROWS: Rows = {
  'idle-start': idleAtStart,
  files: fromFiles,
  dataset,
  kernels: generatedKernels,
  roofline,
  filters,
  cpu: cpuBackend,
  'real-tree': realTree,
  'tree-feed': treeFeed,
  layers,
  'new-rule': newRule,
  'access-log': accessLog,
  'escaped-logs': escapedLogs,
  upload,
  'small-scans': smallScans,
  redact,
  'dense-counts': denseCounts,
  re2: sameAsRe2,
  idle: idleAfterScans,
  'large-dataset': largeDataset,
  'over-budget': overBudget,
  rolling,
  command,
};
/** The others run only when they are named. */
const ROWS: Rows = {
  ...MAIN_ROWS,
  'small-files': smallFiles,
  logs: gzippedLogs,
  'packed-logs': packedLogs,
  formats,
  'built-in': builtIn,
  'after-pause': afterPause,
  latency,
  compile: compiles,
  'ten-times': tenTimes,
  'long-line': longLine,
  dense,
  'http-thread': httpThread,
  sharing,
  ripgrep: besideRipgrep,
  peers: preparePeers,
};
/** They need no prepared source. */
const ROWS_WITHOUT_SOURCE = [
  'idle-start',
  'idle',
  'real-tree',
  'tree-feed',
  'layers',
  'new-rule',
  'access-log',
  'escaped-logs',
  'redact',
  'rolling',
  'http-thread',
  'sharing',
  'peers',
  'packed-logs',
  'formats',
];
const MEMORY_FOLDER = '/dev/shm';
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
  .option('--tree <dir>', 'a folder to scan as it lies (default: the first of the corpus)')
  .option('--size <size>', 'how much source to scan; it is repeated if there is less', size, 4 * GiB)
  .option('--dense-size <size>', 'the same, for sets that hit every few bytes', size, 512 * KiB)
  .option('--keep <dir>', 'keeps the prepared inputs there, and uses those it finds')
  .option('--data <dir>', 'the folder with rules/ and tools/', '../shared')
  .option(
    '--rows <a,b>',
    `the rows, in this order: some of ${Object.keys(ROWS).join(', ')}`,
    someOf(Object.keys(ROWS)),
    Object.keys(MAIN_ROWS),
  )
  .option('--sets <a,b>', 'the rule sets, for rows that have several', someOf(SETS), SETS)
  .option('--runs <count>', 'timed runs, of which the median counts', wholeNumber(1), 5)
  .option(
    '--warm-up <time>',
    'untimed runs before those, until the workers and the card are at full speed',
    duration(60_000),
    3000,
  )
  .option('--backend <name>', 'the backend under test', 'auto')
  .option('--server-flags <flags>', 'more flags for the service under test, as one argument', words, [])
  .option('--cpu-flags <flags>', 'the same, for the CPU backend', words, [])
  .option('--peer-cap <time>', 'how long ripgrep gets for a rule set', duration(3_600_000), 4000)
  .option(
    '--row-cap <time>',
    'a row makes fewer runs after half of this, and fails after all',
    duration(3_600_000),
    60_000,
  )
  .option('--earlier-sets <file>', 'earlier built-in sets by name, as JSON, for the row built-in')
  .option('--json <file>', 'saves the figures there, after each row')
  .parse()
  .opts<Omit<Settings, 'tree'> & { tree?: string; keep?: string; rows: string[] }>();

const folder = flags.keep ?? mkdtempSync(join(tmpdir(), 'hitstream-bench-'));
mkdirSync(folder, { recursive: true });
// Memory takes the large dataset's copies much sooner than a disk does.
const room = existsSync(MEMORY_FOLDER) ? statfsSync(MEMORY_FOLDER) : { bavail: 0, bsize: 0 };
const fitsMemory = Math.min(room.bavail * room.bsize, totalmem() / 2) > COPIES * flags.size;
const scratch = realpathSync(mkdtempSync(join(fitsMemory ? MEMORY_FOLDER : folder, 'hitstream-bench-')));
const rig = new Rig({ ...flags, tree: realpathSync(flags.tree ?? flags.corpus[0]!) }, realpathSync(folder), scratch);
try {
  if (flags.rows.some((name) => !ROWS_WITHOUT_SOURCE.includes(name))) {
    const { count, bytes } = await rig.corpus.source();
    await rig.corpus.joined(flags.size);
    const [distinct, all] = [Math.min(bytes, flags.size), flags.size].map((amount) => Math.round(amount / MiB));
    console.log(
      `${rig.cores} cores; ${all!} MiB of source, of which ${distinct!} MiB (${count} files) are not repeats; ready after ${rounded(performance.now() / 1000)} s`,
    );
  }
  for (const name of flags.rows) {
    await ROWS[name]!(rig).catch((error: unknown) => rig.report.add(name, () => Promise.reject(error as Error)));
  }
  rig.report.print(flags.runs);
} finally {
  await rig.close();
  rmSync(scratch, { recursive: true });
  if (!flags.keep) rmSync(folder, { recursive: true });
}
