/** Hits in columns, which cross from a worker to the queue without an object each. */
import type { Hit, Span } from './hit.js';

export interface HitTable {
  /** Per row: key, start, end, verdict. The key is the rule, plus the number of rules if it matched in UTF-16 text. */
  readonly spans: Float64Array;
  /** Per row, if hits are described: the `Distance` to its start and to its end, and where its two strings end. */
  readonly details: Float64Array;
  /** Per row: the fingerprint followed by the preview, and its `Extras` as JSON if it has any. */
  readonly strings: string;
  /** Every row's verdict is `REPORTED`. */
  readonly isUnfiltered: boolean;
}

const SPAN_WIDTH = 4;
export const DETAIL_WIDTH = 6;
export const FINGERPRINT_LENGTH = 32;

/** A match that a filter drops keeps its row, since later matches of its rule still may not overlap it. */
export const DROPPED = 0;
export const REPORTED = 1;
/** By a marker on its line. */
export const SUPPRESSED = 2;
/** It can meet another rule's requirement. */
export const WITNESS = 4;

/** V8 boxes a float that it stores in an object or array, but not a small integer. */
export const unboxed = (whole: number): number => ((whole | 0) === whole ? whole | 0 : whole);

export const keyOf = (table: HitTable, row: number): number => table.spans[SPAN_WIDTH * row]!;
export const startOf = (table: HitTable, row: number): number => table.spans[SPAN_WIDTH * row + 1]!;
export const endOf = (table: HitTable, row: number): number => table.spans[SPAN_WIDTH * row + 2]!;
export const verdictOf = (table: HitTable, row: number): number => table.spans[SPAN_WIDTH * row + 3]!;
export const rowCountOf = (table: HitTable): number => table.spans.length / SPAN_WIDTH;

class Column {
  length = 0;
  private numbers = new Float64Array(0);

  push(value: number): this {
    if (this.length === this.numbers.length) {
      const larger = new Float64Array(8 + 2 * this.length);
      larger.set(this.numbers);
      this.numbers = larger;
    }
    this.numbers[this.length++] = value;
    return this;
  }

  /** A copy, since a view would take the spare room along to another thread. */
  finish(): Float64Array {
    return this.numbers.slice(0, this.length);
  }
}

export class HitTableBuilder {
  /** Of all its strings. */
  length = 0;
  private readonly spans = new Column();
  private readonly details = new Column();
  private readonly strings: string[] = [];
  private isUnfiltered = true;

  constructor(private readonly maxLength: number) {}

  get rowCount(): number {
    return this.spans.length / SPAN_WIDTH;
  }

  get isFull(): boolean {
    return this.length > this.maxLength;
  }

  addRow(key: number, start: number, end: number, verdict: number): void {
    this.spans.push(key).push(start).push(end).push(verdict);
    this.isUnfiltered &&= verdict === REPORTED;
  }

  /** `distances` are the lines and columns to the last row's start, and to its end. */
  describeRow(distances: readonly number[], label: string, extras: string): void {
    for (const distance of distances) this.details.push(distance);
    this.details.push((this.length += label.length)).push((this.length += extras.length));
    this.strings.push(label + extras);
  }

  finish(): HitTable {
    return {
      spans: this.spans.finish(),
      details: this.details.finish(),
      strings: this.strings.join(''),
      isUnfiltered: this.isUnfiltered,
    };
  }
}

/** What only some rows have. The secret's text is for `links.ts`, and goes no further. */
export type Extras = Partial<Hit> & { secretText?: string; isSecretCut?: boolean; plainSecret?: Span };

/** Settled hits of one rule, in order. In this module, a rule is a key as in a hit table. */
export interface Run {
  readonly rule: number;
  readonly table: HitTable;
  readonly firstRow: number;
  readonly endRow: number;
}

/** Divides rows where their rule changes. */
export function runsOf(table: HitTable, firstRow: number, endRow: number): Run[] {
  const runs: Run[] = [];
  for (let row = firstRow, next = row; row < endRow; row = next) {
    while (next < endRow && keyOf(table, next) === keyOf(table, row)) next++;
    runs.push({ rule: keyOf(table, row), table, firstRow: row, endRow: next });
  }
  return runs;
}
