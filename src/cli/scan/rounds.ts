/** Scans a source's rounds, and reports them as one scan. */
import { DECODINGS } from '../../protocol/decodings.js';
import type { Totals } from '../../protocol/summary.js';
import type { ScanOptions } from '../../scan/options.js';
import { addTotals, noTotals } from '../../scan/totals.js';
import type { Progress } from '../report/progress.js';
import type { ScanFlags } from './flags.js';
import type { LocalFilter } from './local-filter.js';
import type { Found, Runner, Source } from './source.js';

export interface Rounds {
  readonly source: Source;
  readonly runner: Runner;
  readonly options: ScanOptions;
  readonly filter: LocalFilter | undefined;
  readonly progress: Progress;
  readonly report: (found: Found) => Promise<void>;
}

/** `ignore` is left to the local filter, since a long baseline fits in no query. */
export function optionsOf(flags: ScanFlags, { hasGitleaksRules }: Runner): ScanOptions {
  const { reveal, context, countOnly, maxHitsPerRule, inlineAllow, commit, timeoutMs, priority } = flags;
  const decode = flags.decode ?? (hasGitleaksRules ? DECODINGS : undefined);
  const options = { decode, reveal, context, countOnly, maxHitsPerRule, inlineAllow, commit, timeoutMs, priority };
  return Object.fromEntries(Object.entries(options).filter(([, value]) => value !== undefined));
}

export async function scanRounds(plan: Rounds, signal: AbortSignal): Promise<Totals> {
  const { source, runner, filter, progress, report } = plan;
  const options = filter?.scanOptions ?? plan.options;
  let totals = noTotals('cpu');
  for await (const round of source.rounds) {
    signal.throwIfAborted();
    // A scan holds on to its signal until that is aborted.
    const control = new AbortController();
    const abort = (): void => control.abort(signal.reason);
    signal.addEventListener('abort', abort);
    try {
      const findings = runner.scan(
        round.targets,
        { ...options, ...(round.commit && { commit: round.commit }) },
        control.signal,
      );
      let next;
      while (!(next = await findings.next()).done) {
        const found = next.value;
        if (found.type === 'telemetry') progress.bytes += found.batch.bytes;
        await report(filter ? await filter.apply(found, round.isWanted) : found);
      }
      totals = addTotals(totals, next.value);
    } finally {
      signal.removeEventListener('abort', abort);
      abort();
    }
    progress.rounds++;
  }
  // A server's skips and those found here come apart.
  const skipped = totals.skipped.toSorted((a, b) => Number(a.input > b.input) - Number(a.input < b.input));
  return { ...totals, ...filter?.summarize(totals), skipped };
}
