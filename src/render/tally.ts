/** Counts hits and applies the caps, for scans, jobs and the command line alike. */
import { InputCounts } from '../protocol/input-counts.js';
import type { Caps, CapUse } from '../protocol/render.js';
import type { Counts } from '../protocol/summary.js';

/** One rule's part of the tally. Callers keep it, so that a hit costs no look-up. */
export interface RuleTally {
  readonly id: string;
  count: number;
  /** How many were let through, by earlier scans of a job too. */
  used: number;
  isTruncated: boolean;
}

export class Tally {
  suppressed = 0;
  /** `maxHits` has left a hit out. */
  isFull = false;
  /** Callers add each hit that they count. */
  readonly byInput: InputCounts | undefined;
  private room: number;
  private readonly rules = new Map<string, RuleTally>();

  constructor(private readonly caps: Caps) {
    this.byInput = caps.countByInput ? new InputCounts() : undefined;
    this.room = caps.maxHits ?? Infinity;
  }

  /** Rules of several sets can have the same id, and each has its own cap. */
  of(id: string, ruleset: string | undefined): RuleTally {
    const key = ruleset === undefined ? id : `${ruleset}\0${id}`;
    let rule = this.rules.get(key);
    if (!rule) {
      const { capUsed = {} } = this.caps;
      rule = { id, count: 0, used: Object.hasOwn(capUsed, key) ? capUsed[key]! : 0, isTruncated: false };
      this.rules.set(key, rule);
    }
    return rule;
  }

  /** Counts hits, and returns how many of the first are to be written. */
  admit(rule: RuleTally, count = 1): number {
    const { countOnly, maxHitsPerRule = Infinity } = this.caps;
    rule.count += count;
    if (countOnly) return 0;
    const admitted = Math.max(0, Math.min(count, maxHitsPerRule - rule.used, this.room));
    rule.used += admitted;
    this.room -= admitted;
    if (admitted === count) return count;
    rule.isTruncated = true;
    this.isFull ||= rule.used < maxHitsPerRule;
    return admitted;
  }

  /** Empty unless something is capped. */
  get capUsed(): CapUse {
    const { maxHitsPerRule, maxHits, capUsed } = this.caps;
    if ((maxHitsPerRule ?? maxHits) === undefined) return {};
    return { ...capUsed, ...Object.fromEntries([...this.rules].map(([key, { used }]) => [key, used])) };
  }

  get counts(): Counts {
    const rules = [...this.rules.values()].filter(({ count }) => count > 0).sort((a, b) => (a.id < b.id ? -1 : 1));
    const byId = new Map<string, number>();
    for (const { id, count } of rules) byId.set(id, count + (byId.get(id) ?? 0));
    return {
      hits: rules.reduce((total, { count }) => total + count, 0),
      hitsByRule: Object.fromEntries(byId),
      ...this.byInput?.counts,
      suppressed: this.suppressed,
      truncatedRules: [...new Set(rules.filter(({ isTruncated }) => isTruncated).map(({ id }) => id))],
    };
  }
}
