/** Hits in columns, which cross from a worker to the queue without an object each. */

export interface HitTable {
  /** Per row: rule, start, end. */
  readonly spans: Float64Array;
  /** Per row, if hits are described: the `Distance` to its start and to its end, and where its two strings end. */
  readonly details: Float64Array;
  /** Per row: the fingerprint followed by the preview, and the revealed text. */
  readonly strings: string;
}

export const SPAN_WIDTH = 3;
export const DETAIL_WIDTH = 6;
export const FINGERPRINT_LENGTH = 32;

export const ruleOf = (table: HitTable, row: number): number => table.spans[SPAN_WIDTH * row]!;
export const startOf = (table: HitTable, row: number): number => table.spans[SPAN_WIDTH * row + 1]!;
export const endOf = (table: HitTable, row: number): number => table.spans[SPAN_WIDTH * row + 2]!;
export const rowCountOf = (table: HitTable): number => table.spans.length / SPAN_WIDTH;

export class HitTableBuilder {
  readonly spans: number[] = [];
  readonly details: number[] = [];
  private readonly strings: string[] = [];
  private length = 0;

  constructor(private readonly maxLength: number) {}

  get isFull(): boolean {
    return this.length > this.maxLength;
  }

  addString(string: string): void {
    this.strings.push(string);
    this.details.push((this.length += string.length));
  }

  finish(): HitTable {
    return {
      spans: new Float64Array(this.spans),
      details: new Float64Array(this.details),
      strings: this.strings.join(''),
    };
  }
}
