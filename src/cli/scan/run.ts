/** `hitstream scan`, from its flags to its exit status. */
import { constants } from 'node:os';
import { unlessAborted } from '../../base/abort.js';
import { summaryOf } from '../../scan/totals.js';
import { Progress } from '../report/progress.js';
import { ReaderLeft, Report } from '../report/report.js';
import { EXIT, notify } from '../terminal.js';
import { exclusionOf } from './exclusion.js';
import { fileWorkload } from './files.js';
import type { ScanFlags } from './flags.js';
import { LocalFilter } from './local-filter.js';
import { findPlace, STANDARD_INPUT } from './place.js';
import { optionsOf, scanRounds } from './rounds.js';
import { chooseRules } from './rules.js';
import { suppressionOf } from './suppressions.js';
import type { ReportEvent, Runner, Workload } from './workload.js';

const SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;

const readsGit = ({ staged, git }: ScanFlags): boolean => staged === true || git !== undefined;

export async function runScan(paths: readonly string[], flags: ScanFlags): Promise<number> {
  const usesGit = readsGit(flags);
  if (!usesGit && paths.length === 0)
    throw new Error('Say what to scan: a path such as ".", - for standard input, --staged or --git RANGE');
  if (usesGit && paths.includes(STANDARD_INPUT))
    throw new Error('Standard input cannot be scanned with --staged or --git');
  if (flags.context && !flags.reveal) notify('warning', '--context shows nothing without --reveal');
  const place = findPlace(paths, usesGit);
  if (usesGit && !place.gitRoot)
    throw new Error(`--staged and --git need a git repository, and ${place.folder} is in none`);
  const base =
    flags.git === undefined ? undefined : (await import('../git/base.js')).RangeBase.of(place.base, flags.git);
  const rules = await chooseRules(flags, place, base);
  const isSuppressed = suppressionOf(flags, place, base);
  const selection = { place, paths, isExcluded: exclusionOf(flags, rules, place, paths) };
  const openWorkload = async (): Promise<Workload> =>
    usesGit
      ? (await import('../git/workload.js')).gitWorkload(selection, flags.git)
      : fileWorkload(selection, flags.name);
  // Both take a moment, so the scanner's code is loaded while the files or commits are being listed.
  const loading = flags.server === undefined ? import('./local.js') : import('../remote/runner.js');
  const [{ startRunner }, workload] = await Promise.all([loading, openWorkload()]);
  let runner: Runner | undefined;
  try {
    runner = await startRunner(rules, flags, workload);
    const filter = usesGit || isSuppressed ? new LocalFilter(isSuppressed, optionsOf(flags)) : undefined;
    return await scanAndReport(flags, rules.name, workload, runner, filter);
  } finally {
    workload.close();
    await runner?.close();
  }
}

async function scanAndReport(
  flags: ScanFlags,
  setName: string,
  workload: Workload,
  runner: Runner,
  filter: LocalFilter | undefined,
): Promise<number> {
  const control = new AbortController();
  let status: number | undefined;
  // Once only, so that a second Ctrl-C does not wait for the tidying up.
  for (const name of SIGNALS) {
    process.once(name, () => {
      status = EXIT.signalled + constants.signals[name];
      control.abort();
    });
  }
  const { timeoutMs } = flags;
  const timer =
    timeoutMs &&
    setTimeout(() => control.abort(new Error(`The scan passed its --timeout-ms of ${timeoutMs}`)), timeoutMs);
  const progress = new Progress(workload);
  let report: Report | undefined;
  let hitCount = 0;
  // Decided as each skip comes, since a summary lists only the first thousand.
  let isIncomplete = false as boolean;
  try {
    const started = (report = new Report(flags, runner.notesOf, progress));
    const add = async (event: ReportEvent): Promise<void> => {
      control.signal.throwIfAborted();
      if (event.type === 'hits') hitCount += event.hits.length;
      if (event.type === 'skip' && !flags.allowSkip?.includes(event.skip.code)) isIncomplete = true;
      await started.add(event);
    };
    const rounds = { workload, runner, options: optionsOf(flags), filter, progress, report: add };
    const summary = summaryOf(await unlessAborted(scanRounds(rounds, control.signal), control.signal), setName);
    status = summary.hits > 0 ? EXIT.hits : isIncomplete ? EXIT.error : EXIT.clean;
    progress.stop();
    if (summary.inputs === 0 && status === EXIT.clean && !readsGit(flags))
      notify('warning', 'Nothing was scanned: there is no file, or --exclude or an allowlist left each one out');
    await unlessAborted(report.finish(summary), control.signal);
    return status;
  } catch (error) {
    if (error instanceof ReaderLeft) return status ?? (hitCount > 0 ? EXIT.hits : EXIT.error);
    if (status !== undefined && status > EXIT.signalled) return status;
    throw error;
  } finally {
    clearTimeout(timer);
    control.abort();
    progress.stop();
    report?.close();
  }
}
