/** Writes a hit table, a row at a time. */
import { MiB } from '../base/limits.js';
import { COUNTED_WIDTH, DESCRIBED_WIDTH, END, HIT_START, JSON_END, KEY, type HitTable } from '../protocol/hit-table.js';

const NO_BYTES = Buffer.alloc(0);
const NO_SPARE = { numbers: new Float64Array(0), text: NO_BYTES };

/** The room of the last finished table. Growing it anew for each batch would keep the collector busy. */
let spare = NO_SPARE;
/** More than this is not kept. */
const MAX_SPARE_BYTES = 16 * MiB;

export class HitTableBuilder {
  rowCount = 0;
  private readonly width: number;
  private numbers = spare.numbers;
  private text = spare.text;
  private textLength = 0;
  private furthest = 0;

  constructor(
    describes: boolean,
    private readonly maxBytes: number,
  ) {
    this.width = describes ? DESCRIBED_WIDTH : COUNTED_WIDTH;
    spare = NO_SPARE;
  }

  get byteLength(): number {
    return 4 * this.width * this.rowCount + this.textLength;
  }

  get isFull(): boolean {
    return this.byteLength > this.maxBytes;
  }

  addRow(key: number, start: number, end: number, flags: number): void {
    const at = this.width * this.rowCount++;
    if (at + this.width > this.numbers.length) {
      const larger = new Float64Array(2 * at + 4 * DESCRIBED_WIDTH);
      larger.set(this.numbers);
      this.numbers = larger;
    }
    this.furthest = Math.max(this.furthest, end);
    this.setPair(KEY, key, start);
    this.setPair(END, end, flags);
    if (this.width === COUNTED_WIDTH) return;
    for (let column = HIT_START; column < JSON_END; column++) this.numbers[at + column] = 0;
    this.setPair(JSON_END, this.textLength, this.textLength);
  }

  /** Sets a column of the last row, and the column after it. */
  setPair(column: number, first: number, second: number): void {
    const at = this.width * (this.rowCount - 1) + column;
    this.numbers[at] = first;
    this.numbers[at + 1] = second;
  }

  /** For the last row: the first bytes of `label`, the rest of its JSON, and its secret. */
  setText(label: Uint8Array, labelLength: number, json: string, secret: Uint8Array = NO_BYTES): void {
    const needed = this.textLength + labelLength + 3 * json.length + secret.length;
    if (needed > this.text.length) {
      const larger = Buffer.allocUnsafe(2 * needed);
      this.text.copy(larger, 0, 0, this.textLength);
      this.text = larger;
    }
    const { text } = this;
    let jsonEnd = this.textLength;
    for (let i = 0; i < labelLength; i++) text[jsonEnd++] = label[i]!;
    if (json !== '') jsonEnd += text.write(json, jsonEnd);
    if (secret.length > 0) text.set(secret, jsonEnd);
    this.setPair(JSON_END, jsonEnd, (this.textLength = jsonEnd + secret.length));
  }

  /** Ends the builder. It copies, since a view would take the spare room along to another thread. */
  finish(): HitTable {
    const { width, text } = this;
    if (this.numbers.byteLength + text.length <= MAX_SPARE_BYTES) spare = { numbers: this.numbers, text };
    const used = this.numbers.subarray(0, width * this.rowCount);
    const numbers = this.furthest < 2 ** 31 ? new Uint32Array(used) : used.slice();
    return { numbers, width, text: new Uint8Array(this.text.subarray(0, this.textLength)) };
  }
}
