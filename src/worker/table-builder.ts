/** Writes a hit table, a row at a time. */
import { COUNTED_WIDTH, DESCRIBED_WIDTH, END, JSON_END, KEY, type HitTable } from '../protocol/hit-table.js';

const NO_BYTES = Buffer.alloc(0);

export class HitTableBuilder {
  rowCount = 0;
  private readonly width: number;
  private numbers = new Float64Array(0);
  private text = NO_BYTES;
  private textLength = 0;
  private furthest = 0;

  constructor(
    describes: boolean,
    private readonly maxBytes: number,
  ) {
    this.width = describes ? DESCRIBED_WIDTH : COUNTED_WIDTH;
  }

  get byteLength(): number {
    return 4 * this.width * this.rowCount + this.textLength;
  }

  get isFull(): boolean {
    return this.byteLength > this.maxBytes;
  }

  addRow(key: number, start: number, end: number, flags: number): void {
    const at = this.width * this.rowCount++;
    if (at === this.numbers.length) {
      const larger = new Float64Array(2 * at + 4 * this.width);
      larger.set(this.numbers);
      this.numbers = larger;
    }
    this.furthest = Math.max(this.furthest, end);
    this.setPair(KEY, key, start);
    this.setPair(END, end, flags);
    if (this.width === DESCRIBED_WIDTH) this.setPair(JSON_END, this.textLength, this.textLength);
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

  /** Copies, since a view would take the spare room along to another thread. */
  finish(): HitTable {
    const { width } = this;
    const used = this.numbers.subarray(0, width * this.rowCount);
    const numbers = this.furthest < 2 ** 31 ? new Uint32Array(used) : used.slice();
    return { numbers, width, text: new Uint8Array(this.text.subarray(0, this.textLength)) };
  }
}
