/** Counts a scan's hits, and applies its caps to those that are reported. */
import { stringAt } from '../rules/packed-strings.js';
import type { RuleSet } from '../rules/rule-set.js';
import type { Run } from './join.js';

export interface Caps {
  readonly maxHitsPerRule: number;
  readonly maxHits: number;
}

export interface Counts {
  hits: number;
  hitsByRule: Record<string, number>;
  truncatedRules: string[];
}

export class Tally {
  private readonly counts = new Map<number, number>();
  private readonly truncated = new Set<string>();
  private total = 0;
  private reported = 0;

  constructor(
    private readonly set: RuleSet,
    private readonly caps: Caps,
  ) {}

  /** Counts a run, and returns how many hits its rule had before. */
  count({ rule, firstRow, endRow }: Run): number {
    const before = this.counts.get(rule) ?? 0;
    if (endRow > firstRow) this.counts.set(rule, before + endRow - firstRow);
    this.total += endRow - firstRow;
    return before;
  }

  /** Counts a run, and returns the part of it that the cap per rule lets through. */
  countAndCap(run: Run): Run {
    const room = Math.max(0, this.caps.maxHitsPerRule - this.count(run));
    if (run.endRow - run.firstRow <= room) return run;
    this.truncated.add(stringAt(this.set.ids, run.rule));
    return { ...run, endRow: run.firstRow + room };
  }

  get isFull(): boolean {
    return this.reported >= this.caps.maxHits;
  }

  /** Whether the cap on all hits has room for one more. */
  admit(ruleId: string): boolean {
    if (this.isFull) this.truncated.add(ruleId);
    return this.reported++ < this.caps.maxHits;
  }

  /** Notes that a run is left out, without making its hits. */
  drop({ rule, firstRow, endRow }: Run): void {
    if (endRow > firstRow) this.truncated.add(stringAt(this.set.ids, rule));
  }

  summarize(): Counts {
    const counts = [...this.counts].sort(([a], [b]) => a - b);
    return {
      hits: this.total,
      hitsByRule: Object.fromEntries(counts.map(([rule, count]) => [stringAt(this.set.ids, rule), count])),
      truncatedRules: [...this.truncated].sort(),
    };
  }
}
