/** Scans a workload's rounds (all the files, git's index, or one commit each), and reports them as one scan. */
import type { Totals } from '../../protocol/summary.js';
import type { ScanOptions } from '../../scan/options.js';
import { addTotals, noTotals } from '../../scan/totals.js';
import type { Progress } from '../report/progress.js';
import type { ScanFlags } from './flags.js';
import type { LocalFilter } from './local-filter.js';
import type { ReportEvent, Runner, Workload } from './workload.js';

export interface RoundsPlan {
  readonly workload: Workload;
  readonly runner: Runner;
  readonly options: ScanOptions;
  readonly filter: LocalFilter | undefined;
  readonly progress: Progress;
  readonly report: (event: ReportEvent) => Promise<void>;
}

/** `ignore` is left to the local filter, since a long baseline fits in no query. */
export function optionsOf(flags: ScanFlags): ScanOptions {
  const { decode, reveal, context, countOnly, countByInput, maxHitsPerRule, commit, timeoutMs, priority } = flags;
  const inlineAllow = flags.untrusted ? false : flags.inlineAllow;
  const markers = inlineAllow === undefined ? { inlineAllowSecrets: true } : { inlineAllow };
  const options = {
    decode,
    reveal,
    context,
    countOnly,
    countByInput,
    maxHitsPerRule,
    ...markers,
    commit,
    timeoutMs,
    priority,
  };
  return Object.fromEntries(Object.entries(options).filter(([, value]) => value !== undefined));
}

export async function scanRounds(plan: RoundsPlan, signal: AbortSignal): Promise<Totals> {
  const { workload, runner, filter, progress, report } = plan;
  const options = filter?.scanOptions ?? plan.options;
  let totals = noTotals('cpu');
  for await (const { targets, commit, isWanted } of workload.rounds) {
    signal.throwIfAborted();
    // A scan is kept in memory until its signal aborts, so each round gets its own.
    const control = new AbortController();
    const abort = (): void => control.abort(signal.reason);
    signal.addEventListener('abort', abort);
    try {
      const events = runner.scan(targets, { ...options, ...(commit && { commit }) }, control.signal);
      let next;
      while (!(next = await events.next()).done) {
        const event = next.value;
        if (event.type === 'telemetry') progress.bytes += event.batch.bytes;
        await report(filter ? await filter.apply(event, isWanted) : event);
      }
      if (filter) await report({ type: 'hits', hits: filter.flush() });
      totals = addTotals(totals, next.value);
    } finally {
      signal.removeEventListener('abort', abort);
      abort();
    }
    progress.rounds++;
  }
  // A server's skips and those found while reading arrive separately, so they are put in order.
  const skipped = totals.skipped.toSorted((a, b) => Number(a.input > b.input) - Number(a.input < b.input));
  return { ...totals, ...filter?.summarize(totals), skipped };
}
