/** Drops the hits that only the command line knows to drop. What is left is counted and capped as in a scan. */
import type { Hit } from '../../protocol/hit.js';
import type { Counts } from '../../protocol/summary.js';
import { Tally } from '../../render/tally.js';
import type { ScanOptions } from '../../scan/options.js';
import type { Sighting } from './known-hits.js';
import type { Suppressions } from './suppressions.js';
import type { ReportEvent, Round } from './workload.js';

export class LocalFilter {
  private readonly tally: Tally;
  /** Of one input, from its first hit that may have moved. */
  private readonly held: Sighting[] = [];

  constructor(
    private readonly suppressions: Suppressions,
    private readonly options: ScanOptions,
  ) {
    this.tally = new Tally(options);
  }

  /** A scan that capped or only counted its hits might leave out the very ones that pass. */
  get scanOptions(): ScanOptions {
    const entries = Object.entries(this.options);
    return Object.fromEntries(
      entries.filter(([name]) => !['countOnly', 'countByInput', 'maxHitsPerRule'].includes(name)),
    );
  }

  /** Leaves the hits that are known to pass. The others come from a later call, or from `flush`. */
  async apply(event: ReportEvent, isWanted?: Round['isWanted']): Promise<ReportEvent> {
    if (event.type !== 'hits') return event;
    const { known, isListed } = this.suppressions;
    const passed: Hit[] = [];
    for (const hit of event.hits) {
      if (this.held[0]?.hit.input !== hit.input) this.flush(passed);
      const sighting = { hit, isWanted: !isWanted || (await isWanted(hit)) };
      if (isListed?.(hit)) this.tally.suppressed += Number(sighting.isWanted);
      else if (this.held.length > 0 || known?.mayHaveMoved(hit)) this.held.push(sighting);
      else this.settle([sighting], passed);
    }
    return { type: 'hits', hits: passed };
  }

  /** For the end of a round. */
  flush(passed: Hit[] = []): Hit[] {
    if (this.held.length > 0) this.settle(this.held.splice(0), passed);
    return passed;
  }

  /** `scanned` is what the scans themselves counted. */
  summarize(scanned: Counts): Counts {
    return { ...this.tally.counts, suppressed: scanned.suppressed + this.tally.suppressed };
  }

  private settle(sightings: readonly Sighting[], passed: Hit[]): void {
    const { tally } = this;
    const { known, update } = this.suppressions;
    known?.match(sightings);
    for (const sighting of sightings) {
      const { hit, isWanted, entry } = sighting;
      if (!isWanted) continue;
      update?.add(sighting);
      if (!entry) tally.byInput?.add(hit.input, 1);
      if (entry) tally.suppressed++;
      else if (tally.admit(tally.of(hit.ruleId, hit.ruleset)) > 0) passed.push(hit);
    }
  }
}
