/** The counts of a scan that writes no hits. They are kept by the rules' numbers, since there can be a million. */
import type { Counts } from '../protocol/summary.js';
import type { PackedStrings } from '../rules/packed-strings.js';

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
    const { bytes, bounds } = this.ids;
    const text = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
    // Without a prototype, an id can be `__proto__`.
    const hitsByRule = Object.create(null) as Counts['hitsByRule'];
    let hits = 0;
    // Rules are numbered in the order of their ids, and those of several sets can have the same.
    for (const rule of Uint32Array.from(this.rulesWithHits).sort()) {
      const id = text.toString('utf8', bounds[rule], bounds[rule + 1]);
      hitsByRule[id] = this.byRule[rule]! + (hitsByRule[id] ?? 0);
      hits += this.byRule[rule]!;
    }
    return { hits, hitsByRule };
  }
}
