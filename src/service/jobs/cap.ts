/** `maxHitsPerRule` across several scans: a rule can pass it in all together without passing it in any one. */
import type { Hit } from '../../protocol/hit.js';
import type { CapUse } from '../store/job-record.js';

export interface CapOptions {
  readonly countOnly?: boolean | undefined;
  readonly maxHitsPerRule?: number | undefined;
}

export class Cap {
  readonly truncated = new Set<string>();
  readonly isSet: boolean;
  private readonly max: number;
  private readonly seen: Map<string, number>;

  constructor({ countOnly, maxHitsPerRule = Infinity }: CapOptions, used: CapUse = {}) {
    this.max = maxHitsPerRule;
    this.isSet = !countOnly && maxHitsPerRule < Infinity;
    this.seen = new Map(Object.entries(used));
  }

  get used(): CapUse {
    return Object.fromEntries(this.seen);
  }

  /** Counts the hit, if there is room for it. */
  admits({ ruleId, ruleset }: Pick<Hit, 'ruleId' | 'ruleset'>): boolean {
    if (!this.isSet) return true;
    const key = ruleset === undefined ? ruleId : `${ruleset}\0${ruleId}`;
    const before = this.seen.get(key) ?? 0;
    if (before < this.max) this.seen.set(key, before + 1);
    else this.truncated.add(ruleId);
    return before < this.max;
  }
}
