/** `hitstream scan`, from its flags to its exit status. */
import { unlessAborted } from '../../base/abort.js';
import { summaryOf } from '../../scan/totals.js';
import type { History } from '../git/history.js';
import { Progress } from '../report/progress.js';
import { ReaderLeft, Report } from '../report/report.js';
import { abortOnSignal } from '../signals.js';
import { EXIT, notify } from '../terminal.js';
import { checkDatasetFlags, DATASET_WORKLOAD } from './dataset.js';
import { exclusionOf } from './exclusion.js';
import { fileWorkload } from './files.js';
import { readsGit, type ScanFlags } from './flags.js';
import { LocalFilter } from './local-filter.js';
import { findPlace, STANDARD_INPUT } from './place.js';
import { optionsOf, scanRounds } from './rounds.js';
import { chooseRules } from './rules.js';
import { suppressionsOf, type Suppressions } from './suppressions.js';
import type { ReportEvent, Runner, Workload } from './workload.js';

const NO_FILE = 'there is no file, or --exclude or an allowlist left each one out';
const NO_INPUT = 'the dataset has no such input, or an allowlist left each one out';

export async function runScan(paths: readonly string[], flags: ScanFlags): Promise<number> {
  const usesGit = readsGit(flags);
  checkDatasetFlags(paths, flags);
  if (!usesGit && paths.length === 0 && flags.dataset === undefined)
    throw new Error('Say what to scan: a path such as ".", - for standard input, --staged or --git RANGE');
  if (usesGit && paths.includes(STANDARD_INPUT))
    throw new Error('Standard input cannot be scanned with --staged or --git');
  if (flags.git === undefined && (flags.not ?? flags.since) !== undefined)
    throw new Error('--not and --since need --git RANGE');
  if (flags.untrusted && flags.since !== undefined)
    throw new Error('--since cannot be used with --untrusted: anyone can date a commit');
  if (flags.context && !flags.reveal) notify('warning', '--context shows nothing without --reveal');
  const place = findPlace(paths, usesGit);
  if (usesGit && !place.gitRoot)
    throw new Error(`--staged and --git need a git repository, and ${place.folder} is in none`);
  const range = flags.git === undefined ? undefined : { ...flags, git: flags.git };
  const base = range && (await import('../git/base.js')).RangeBase.of(place.base, range);
  const rules = await chooseRules(flags, place, base);
  const selection = { place, paths, isExcluded: exclusionOf(flags, rules, place, paths) };
  const suppressions = suppressionsOf(flags, selection, base);
  const openWorkload = async (): Promise<Workload> =>
    usesGit ? (await import('../git/workload.js')).gitWorkload(selection, range) : fileWorkload(selection, flags.name);
  // Both take a moment, so the scanner's code is loaded while the files or commits are being listed.
  const loading = flags.server === undefined ? import('./local.js') : import('../remote/runner.js');
  const [{ startRunner }, workload] = await Promise.all([
    loading,
    flags.dataset === undefined ? openWorkload() : DATASET_WORKLOAD,
  ]);
  let runner: Runner | undefined;
  try {
    runner = await startRunner(rules, flags, workload);
    return await scanAndReport(flags, rules.name, workload, runner, suppressions, place.base);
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
  suppressions: Suppressions,
  root: string,
): Promise<number> {
  const { known, update } = suppressions;
  // Among others, a saved baseline may know a guessable secret by its hash.
  const comparesSecrets = (known ?? flags.groupBy ?? flags.git) !== undefined;
  const options = { ...optionsOf(flags), ...(comparesSecrets && { revealSecret: true }) };
  const filter =
    readsGit(flags) || Object.keys(suppressions).length > 0 ? new LocalFilter(suppressions, options) : undefined;
  const control = new AbortController();
  let status: number | undefined;
  abortOnSignal(control, (signalled) => (status = signalled));
  const { timeoutMs } = flags;
  const timer =
    timeoutMs &&
    setTimeout(() => control.abort(new Error(`The scan passed its --timeout-ms of ${timeoutMs}`)), timeoutMs);
  const progress = new Progress(workload);
  let report: Report | undefined;
  let history: History | undefined;
  let hitCount = 0;
  // Decided as each skip comes, since a summary lists only the first thousand.
  let isIncomplete = false as boolean;
  try {
    const started = (report = new Report(flags, runner.notesOf, progress));
    history =
      flags.git === undefined
        ? undefined
        : new (await import('../git/history.js')).History(root, flags, control.signal);
    const add = async (event: ReportEvent): Promise<void> => {
      control.signal.throwIfAborted();
      if (event.type === 'hits') hitCount += event.hits.length;
      if (event.type === 'skip' && !flags.allowSkip?.includes(event.skip.code)) isIncomplete = true;
      if (event.type === 'skip') update?.skip(event.skip.input);
      const hits = await history?.add(event.type === 'hits' ? event.hits : []);
      if (hits?.length) await started.add({ type: 'hits', hits });
      if (!hits || event.type !== 'hits') await started.add(event);
    };
    const rounds = { workload, runner, options, filter, progress, report: add };
    const summary = summaryOf(await unlessAborted(scanRounds(rounds, control.signal), control.signal), setName);
    if (history) await started.add({ type: 'hits', hits: await unlessAborted(history.flush(), control.signal) });
    progress.stop();
    update?.save(runner.notesOf);
    status = summary.hits > 0 && !update ? EXIT.hits : isIncomplete ? EXIT.error : EXIT.clean;
    if (summary.inputs === 0 && status === EXIT.clean && !readsGit(flags))
      notify('warning', `Nothing was scanned: ${flags.dataset === undefined ? NO_FILE : NO_INPUT}`);
    await unlessAborted(report.finish(summary), control.signal);
    return status;
  } catch (error) {
    if (error instanceof ReaderLeft) return status ?? (hitCount > 0 ? EXIT.hits : EXIT.error);
    if (status !== undefined && status > EXIT.signalled) return status;
    if (history) await report?.add({ type: 'hits', hits: history.take() });
    await report?.flush();
    throw error;
  } finally {
    clearTimeout(timer);
    control.abort();
    progress.stop();
    report?.close();
  }
}
