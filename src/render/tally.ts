/** Counts a scan's hits, and applies its caps to those that are reported. */
import type { Run } from '../protocol/hit-table.js';
import type { Counts } from '../protocol/summary.js';
import { stringAt } from '../rules/packed-strings.js';
import type { RuleSet } from '../rules/rule-set.js';

export interface Caps {
  readonly maxHitsPerRule: number;
  readonly maxHits: number;
}

export class Tally {
  suppressed = 0;
  private readonly counts = new Map<number, number>();
  private readonly truncated = new Set<string>();
  private total = 0;
  private reported = 0;

  constructor(
    private readonly set: RuleSet,
    private readonly caps: Caps,
  ) {}

  /** Returns how many hits the rule had before. */
  count(rule: number, hits: number): number {
    const before = this.counts.get(rule) ?? 0;
    if (hits > 0) this.counts.set(rule, before + hits);
    this.total += hits;
    return before;
  }

  /** Returns how many of the hits the cap per rule lets through. */
  countAndCap(rule: number, hits: number): number {
    const room = Math.max(0, this.caps.maxHitsPerRule - this.count(rule, hits));
    if (hits > room) this.truncated.add(stringAt(this.set.ids, rule));
    return Math.min(hits, room);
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
    const byId = new Map<string, number>();
    for (const [rule, count] of [...this.counts].sort(([a], [b]) => a - b)) {
      // Rules of several sets can have the same id.
      const id = stringAt(this.set.ids, rule);
      byId.set(id, count + (byId.get(id) ?? 0));
    }
    return {
      hits: this.total,
      hitsByRule: Object.fromEntries(byId),
      suppressed: this.suppressed,
      truncatedRules: [...this.truncated].sort(),
    };
  }
}
