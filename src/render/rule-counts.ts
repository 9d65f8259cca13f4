/** The counts of a scan that writes no hits. They are kept by the rules' numbers, since there can be a million. */
import type { Counts } from '../protocol/summary.js';
import { stringAt, type PackedStrings } from '../rules/packed-strings.js';

export class RuleCounts {
  private readonly byRule: Float64Array;
  private readonly rulesWithHits: number[] = [];

  constructor(private readonly ids: PackedStrings) {
    this.byRule = new Float64Array(ids.bounds.length - 1);
  }

  add(rule: number, count: number): void {
    if (count > 0 && this.byRule[rule] === 0) this.rulesWithHits.push(rule);
    this.byRule[rule]! += count;
  }

  get counts(): Pick<Counts, 'hits' | 'hitsByRule'> {
    const entries: [string, number][] = [];
    let hits = 0;
    // Rules are numbered in the order of their ids, and those of several sets can have the same.
    for (const rule of Uint32Array.from(this.rulesWithHits).sort()) {
      const id = stringAt(this.ids, rule);
      if (entries.at(-1)?.[0] !== id) entries.push([id, 0]);
      entries.at(-1)![1] += this.byRule[rule]!;
      hits += this.byRule[rule]!;
    }
    return { hits, hitsByRule: Object.fromEntries(entries) };
  }
}
