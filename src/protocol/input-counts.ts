/** Hits by the name of their input. A summary is held and stored whole, so the hits of further names are only added up. */
import { MAX_FIELD_TEXT } from '../base/limits.js';
import type { Counts } from './summary.js';

type ByInput = Pick<Counts, 'hitsByInput' | 'unlistedHits'>;

const MAX_NAMES = 100_000;

export class InputCounts {
  private readonly byName = new Map<string, number>();
  private characters = 0;
  private unlistedHits = 0;

  get counts(): ByInput {
    const { unlistedHits } = this;
    return { hitsByInput: Object.fromEntries(this.byName), ...(unlistedHits > 0 && { unlistedHits }) };
  }

  add(name: string, hits: number): void {
    if (hits === 0) return;
    const earlier = this.byName.get(name);
    const isListed =
      earlier !== undefined || (this.byName.size < MAX_NAMES && (this.characters += name.length) <= MAX_FIELD_TEXT);
    if (isListed) this.byName.set(name, hits + (earlier ?? 0));
    else this.unlistedHits += hits;
  }

  static sum(...all: ByInput[]): ByInput {
    if (!all.some(({ hitsByInput }) => hitsByInput)) return {};
    const sum = new InputCounts();
    for (const { hitsByInput = {}, unlistedHits = 0 } of all) {
      for (const [name, hits] of Object.entries(hitsByInput)) sum.add(name, hits);
      sum.unlistedHits += unlistedHits;
    }
    return sum.counts;
  }
}
