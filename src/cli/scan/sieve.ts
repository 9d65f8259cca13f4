/** Drops the hits that only the command line knows to drop, and then counts and caps the rest as a scan would. */
import type { Hit } from '../../protocol/hit.js';
import type { Counts } from '../../protocol/summary.js';
import type { ScanOptions } from '../../scan/options.js';
import type { Round } from './source.js';

export class Sieve {
  private suppressed = 0;
  private readonly hitsByRule = new Map<string, number>();
  /** By set and id, since sets may share an id. */
  private readonly reported = new Map<string, number>();
  private readonly truncated = new Set<string>();

  constructor(
    private readonly isSuppressed: ((hit: Hit) => boolean) | undefined,
    private readonly options: ScanOptions,
  ) {}

  /** A scan that capped or only counted its hits might leave out the very ones that pass. */
  get scanOptions(): ScanOptions {
    const entries = Object.entries(this.options);
    return Object.fromEntries(entries.filter(([name]) => name !== 'countOnly' && name !== 'maxHitsPerRule'));
  }

  async sift(hits: readonly Hit[], { isWanted }: Round): Promise<Hit[]> {
    const kept: Hit[] = [];
    for (const hit of hits) {
      if (isWanted && !(await isWanted(hit))) continue;
      if (this.isSuppressed?.(hit)) this.suppressed++;
      else if (this.admit(hit)) kept.push(hit);
    }
    return kept;
  }

  /** `scanned` is what the scans themselves counted. */
  summarize(scanned: Counts): Counts {
    const counts = [...this.hitsByRule].sort(([a], [b]) => (a < b ? -1 : 1));
    return {
      hits: counts.reduce((total, [, count]) => total + count, 0),
      hitsByRule: Object.fromEntries(counts),
      suppressed: scanned.suppressed + this.suppressed,
      truncatedRules: [...this.truncated].sort(),
    };
  }

  private admit({ ruleId, ruleset = '' }: Hit): boolean {
    const { countOnly, maxHitsPerRule } = this.options;
    increment(this.hitsByRule, ruleId);
    if (countOnly) return false;
    if (maxHitsPerRule === undefined || increment(this.reported, `${ruleset}\0${ruleId}`) <= maxHitsPerRule)
      return true;
    this.truncated.add(ruleId);
    return false;
  }
}

function increment(counts: Map<string, number>, key: string): number {
  const count = 1 + (counts.get(key) ?? 0);
  counts.set(key, count);
  return count;
}
