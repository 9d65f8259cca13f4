/** Writes a hit table, a row at a time. */
import { MiB } from '../base/limits.js';
import { whenResting } from '../base/rest.js';
import {
  COUNT,
  COUNTED_WIDTH,
  DESCRIBED_WIDTH,
  DROPPED,
  END,
  FLAGS,
  JSON_END,
  KEY,
  REDACTED_WIDTH,
  START,
  TEXT_END,
  type HitTable,
} from '../protocol/hit-table.js';

const NO_BYTES = Buffer.alloc(0);
const NO_SPARE = { numbers: new Uint32Array(0), text: NO_BYTES };

/** By width. Shared, so that a message with many small scans in it carries each once. */
const emptyTables: HitTable[] = [];

/** The room of the last finished table. Growing it anew for each batch would keep the collector busy. */
let spare = NO_SPARE;
whenResting(() => (spare = NO_SPARE));
/** More than this is not kept. */
const MAX_SPARE_BYTES = 16 * MiB;

export class HitTableBuilder {
  rowCount = 0;
  private readonly width: number;
  private numbers: HitTable['numbers'] = spare.numbers;
  private text = spare.text;
  private textLength = 0;
  /** Where the last row begins. */
  private at = 0;
  /** As `mergeRowsFrom` set it. */
  mergeFrom = Infinity;
  /** The key of the last row, if it may take more matches. */
  private mergedKey = -1;

  constructor(
    describes: boolean,
    private readonly maxBytes: number,
    redacts = false,
  ) {
    this.width = redacts ? REDACTED_WIDTH : describes ? DESCRIBED_WIDTH : COUNTED_WIDTH;
    spare = NO_SPARE;
  }

  get byteLength(): number {
    return this.numbers.BYTES_PER_ELEMENT * this.width * this.rowCount + this.textLength;
  }

  get isFull(): boolean {
    return this.byteLength > this.maxBytes;
  }

  /** Of the rows to come, one that starts at `offset` or later takes in its rule's next matches. With descriptions, only dropped ones merge. */
  mergeRowsFrom(offset: number): void {
    this.mergeFrom = offset;
    this.mergedKey = -1;
  }

  isMerging(key: number): boolean {
    return key === this.mergedKey;
  }

  addRow(key: number, start: number, end: number, flags: number, count = Number(flags !== DROPPED)): void {
    if (this.isMerging(key) && this.merge(end, flags, count)) return;
    const at = (this.at = this.width * this.rowCount++);
    if (at + this.width > this.numbers.length || end >= 2 ** 31) this.makeRoom(at, end);
    const { numbers } = this;
    numbers[at + KEY] = key;
    numbers[at + START] = start;
    numbers[at + END] = end;
    numbers[at + FLAGS] = flags;
    if (this.width === COUNTED_WIDTH) {
      numbers[at + COUNT] = count;
      this.mergedKey = start >= this.mergeFrom ? key : -1;
      return;
    }
    this.mergedKey = flags === DROPPED && start >= this.mergeFrom ? key : -1;
    numbers[at + JSON_END] = numbers[at + TEXT_END] = this.textLength;
  }

  /** Sets a column of the last row, and the column after it. Those that are not set may not be read. */
  setPair(column: number, first: number, second: number): void {
    this.numbers[this.at + column] = first;
    this.numbers[this.at + column + 1] = second;
  }

  /** For the last row: the first bytes of `label`, the rest of its JSON, and its secret. */
  setText(label: Uint8Array, labelLength: number, json: string, secret: Uint8Array = NO_BYTES): void {
    const needed = this.textLength + label.length + 3 * json.length + secret.length;
    if (needed > this.text.length) {
      const larger = Buffer.allocUnsafe(2 * needed);
      this.text.copy(larger, 0, 0, this.textLength);
      this.text = larger;
    }
    const { text } = this;
    // All of it is copied quicker than a part.
    text.set(label, this.textLength);
    let jsonEnd = this.textLength + labelLength;
    if (json !== '') jsonEnd += text.write(json, jsonEnd);
    if (secret.length > 0) text.set(secret, jsonEnd);
    this.setPair(JSON_END, jsonEnd, (this.textLength = jsonEnd + secret.length));
  }

  /** Ends the builder. It copies, since a view would take the spare room along to another thread. */
  finish(): HitTable {
    const { width, numbers, text } = this;
    if (numbers instanceof Uint32Array && numbers.byteLength + text.length <= MAX_SPARE_BYTES)
      spare = { numbers: numbers as typeof spare.numbers, text };
    if (this.rowCount === 0)
      return (emptyTables[width] ??= { numbers: new Uint32Array(0), width, text: new Uint8Array(0) });
    return {
      numbers: numbers.slice(0, width * this.rowCount),
      width,
      text: new Uint8Array(text.subarray(0, this.textLength)),
    };
  }

  private merge(end: number, flags: number, count: number): boolean {
    const { at } = this;
    const known = this.numbers[at + FLAGS]!;
    const isCounted = this.width === COUNTED_WIDTH;
    if (flags !== known && !(isCounted && (flags === DROPPED || known === DROPPED))) return false;
    if (end >= 2 ** 31) this.makeRoom(at + this.width, end);
    const { numbers } = this;
    numbers[at + END] = end;
    numbers[at + FLAGS] = known | flags;
    if (isCounted) numbers[at + COUNT]! += count;
    return true;
  }

  private makeRoom(used: number, end: number): void {
    const { numbers } = this;
    const wasWide = numbers instanceof Float64Array;
    if (wasWide && used + this.width <= numbers.length) return;
    this.numbers = new (wasWide || end >= 2 ** 31 ? Float64Array : Uint32Array)(2 * used + 4 * DESCRIBED_WIDTH);
    this.numbers.set(numbers.subarray(0, used));
  }
}
