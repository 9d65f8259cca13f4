/** Drops the hits that only the command line knows to drop. What is left is counted and capped as in a scan. */
import type { Hit } from '../../protocol/hit.js';
import type { Counts } from '../../protocol/summary.js';
import { Tally } from '../../render/tally.js';
import type { ScanOptions } from '../../scan/options.js';
import type { ReportEvent, Round } from './workload.js';

export class LocalFilter {
  private readonly tally: Tally;

  constructor(
    private readonly isSuppressed: ((hit: Hit) => boolean) | undefined,
    private readonly options: ScanOptions,
  ) {
    this.tally = new Tally(options);
  }

  /** A scan that capped or only counted its hits might leave out the very ones that pass. */
  get scanOptions(): ScanOptions {
    const entries = Object.entries(this.options);
    return Object.fromEntries(entries.filter(([name]) => name !== 'countOnly' && name !== 'maxHitsPerRule'));
  }

  async apply(event: ReportEvent, isWanted?: Round['isWanted']): Promise<ReportEvent> {
    if (event.type !== 'hits') return event;
    const { tally } = this;
    const hits: Hit[] = [];
    for (const hit of event.hits) {
      if (isWanted && !(await isWanted(hit))) continue;
      if (this.isSuppressed?.(hit)) tally.suppressed++;
      else if (tally.admit(tally.of(hit.ruleId, hit.ruleset))) hits.push(hit);
    }
    return { type: 'hits', hits };
  }

  /** `scanned` is what the scans themselves counted. */
  summarize(scanned: Counts): Counts {
    return { ...this.tally.counts, suppressed: scanned.suppressed + this.tally.suppressed };
  }
}
