/**
 * Hits that bear on others, in order of their starts. Tens of thousands can be within reach of each one that is
 * being decided, so they are searched through indexes. Each is built when it is first needed.
 */
import { firstWhere, lastNotAbove } from '../base/search.js';
import { DECODED } from '../protocol/hit-table.js';
import type { Span } from '../protocol/hit.js';
import { secretTextOf, type ComparedHit } from './compared-hit.js';

/** Columns are kept sorted for aligned blocks of hits: of this many, and of each multiple by `BLOCK_GROWTH`. */
const SMALLEST_BLOCK = 16;
const BLOCK_GROWTH = 4;

/** A hit of the path alone stands for the whole input. */
export function extentOf(hit: ComparedHit): number {
  return hit.start < hit.end ? hit.end : Infinity;
}

export class Evidence {
  /** Per hit, the furthest extent up to it. Their own do not rise: a hit in an encoded run can span others. */
  private readonly furthest: number[] = [];
  /** By the sum of a block's two bounds, which no other block has. */
  private readonly sortedColumns = new Map<number, Float64Array>();
  private joined = { text: '', starts: [0] };
  /** The hits of the run that was asked for last by their secrets' starts, and the furthest end up to each. */
  private run: { start: number; hits: ComparedHit[]; furthest: number[] } | undefined;

  /** Hits may be added at the end. */
  constructor(readonly hits: ComparedHit[] = []) {}

  /** Without those that end before `position`. */
  reaching(position: number): Evidence {
    const kept = this.hits.filter((hit) => extentOf(hit) >= position);
    return kept.length === this.hits.length ? this : new Evidence(kept);
  }

  /** The index of the first that ends at `position` or later. Some after it may end earlier. */
  firstReaching(position: number): number {
    const { hits, furthest } = this;
    while (furthest.length < hits.length) {
      furthest.push(Math.max(furthest.at(-1) ?? 0, extentOf(hits[furthest.length]!)));
    }
    return firstWhere(furthest, (end) => end >= position);
  }

  /** Those in the encoded run at `start` whose secret overlaps `secret`. All hits of the run must have been added. */
  overlappingInRun(start: number, secret: Span): ComparedHit[] {
    if (this.run?.start !== start) {
      const firstFrom = (at: number): number => firstWhere(this.hits, (hit) => hit.start >= at);
      const hits = this.hits.slice(firstFrom(start), firstFrom(start + 1)).filter(({ flags }) => flags & DECODED);
      hits.sort((a, b) => a.secret!.start - b.secret!.start);
      let reach = 0;
      this.run = { start, hits, furthest: hits.map((hit) => (reach = Math.max(reach, hit.secret!.end))) };
    }
    const { hits, furthest } = this.run;
    const first = firstWhere(furthest, (end) => end > secret.start);
    const last = firstWhere(hits, (hit) => hit.secret!.start >= secret.end);
    return hits.slice(first, last).filter((hit) => hit.secret!.end > secret.start);
  }

  /** Whether one from `first` up to `last` starts in a column from `low` to `high`, and passes `test`. */
  someInColumns(first: number, last: number, low: number, high: number, test: (hit: ComparedHit) => boolean): boolean {
    for (let at = first; at < last;) {
      let skipped = 0;
      for (let size = SMALLEST_BLOCK; at % size === 0 && at + size <= last; size *= BLOCK_GROWTH) {
        const columns = this.columnsOf(at, at + size);
        if ((columns[firstWhere(columns, (column) => column >= low)] ?? NaN) <= high) break;
        skipped = size;
      }
      const hit = this.hits[at]!;
      if (hit.column >= low && hit.column <= high && test(hit)) return true;
      at += Math.max(skipped, 1);
    }
    return false;
  }

  /** Whether one from `first` up to `last` may have `secret` within its own, and passes `test`. */
  someHolding(first: number, last: number, secret: string, test: (hit: ComparedHit) => boolean): boolean {
    const { text, starts } = this.joinedSecrets();
    const searched = text.slice(0, starts[last]);
    for (let index = first; index < last; index++) {
      const at = searched.indexOf(secret, starts[index]);
      if (at < 0) break;
      index = lastNotAbove(starts, at);
      if (test(this.hits[index]!)) return true;
    }
    return false;
  }

  /** One text is searched far faster than each secret by itself. */
  private joinedSecrets(): { text: string; starts: number[] } {
    const { hits } = this;
    if (this.joined.starts.length !== hits.length + 1) {
      const starts = [0];
      const secrets = hits.map(secretTextOf);
      for (const { length } of secrets) starts.push(starts.at(-1)! + length + 1);
      this.joined = { text: secrets.join('\0') + '\0', starts };
    }
    return this.joined;
  }

  private columnsOf(first: number, last: number): Float64Array {
    let columns = this.sortedColumns.get(first + last);
    if (!columns) {
      columns = Float64Array.from(this.hits.slice(first, last), ({ column }) => column).sort();
      this.sortedColumns.set(first + last, columns);
    }
    return columns;
  }
}
