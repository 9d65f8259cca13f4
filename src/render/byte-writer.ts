/** Writes text and numbers into bytes, without a string in between. Where hits are many, this is most of rendering. */

/** Text as whole words, so that it is copied four bytes at a time. */
export interface Phrase {
  readonly words: Int32Array;
  readonly length: number;
}

export function phraseOf(text: string): Phrase {
  const length = Buffer.byteLength(text);
  // From Node's pool, which aligns it, since a buffer of its own would cost more than writing a few hits.
  const bytes = Buffer.allocUnsafe(length + 3);
  bytes.write(text);
  return { words: new Int32Array(bytes.buffer, bytes.byteOffset, Math.ceil(length / 4)), length };
}

/** What `reserve` leaves beyond the bytes asked for: enough for a hit's numbers, field names and framing. */
const SLACK = 512;
const FIRST_SIZE = 2048;
const GROUP = 10_000;
/** Each number below `GROUP` as four digits. */
const DIGITS = new Int32Array(GROUP).map(
  (_, n) =>
    0x30303030 +
    Math.floor(n / 1000) +
    ((Math.floor(n / 100) % 10) << 8) +
    ((Math.floor(n / 10) % 10) << 16) +
    ((n % 10) << 24),
);
/** Below this, a loop copies faster than a call. */
const SHORT_COPY = 128;
const NO_BYTES = Buffer.alloc(0);
const NO_VIEW = new DataView(NO_BYTES.buffer, 0, 0);

/** Only `text` makes room for itself. Call `reserve` before the others. */
export class ByteWriter {
  length = 0;
  private bytes: Buffer = NO_BYTES;
  private view: DataView = NO_VIEW;
  /** The next chunk is likely to be as large as the last. */
  private lastLength = 0;
  private source: { bytes: Uint8Array; view: DataView } | undefined;

  reserve(bytes: number): this {
    const needed = this.length + bytes + SLACK;
    if (needed <= this.bytes.length) return this;
    const larger = Buffer.allocUnsafe(Math.max(FIRST_SIZE, 2 * needed, this.lastLength + 4 * SLACK));
    this.bytes.copy(larger, 0, 0, this.length);
    this.bytes = larger;
    this.view = new DataView(larger.buffer, larger.byteOffset, larger.length);
    return this;
  }

  phrase({ words, length }: Phrase): this {
    const { view } = this;
    for (let i = 0, at = this.length; 4 * i < length; i++, at += 4) view.setInt32(at, words[i]!, true);
    this.length += length;
    return this;
  }

  /** A whole number from 0 up. */
  number(value: number): this {
    const { view } = this;
    if (value >= GROUP) {
      // Integer division is several times faster, where it will do.
      const high = value < 2 ** 31 ? ((value | 0) / GROUP) | 0 : Math.floor(value / GROUP);
      this.number(high);
      view.setInt32(this.length, DIGITS[(value - high * GROUP) | 0]!, true);
      this.length += 4;
    } else {
      const zeros = Number(value < 10) + Number(value < 100) + Number(value < 1000);
      view.setInt32(this.length, DIGITS[value | 0]! >> (8 * zeros), true);
      this.length += 4 - zeros;
    }
    return this;
  }

  copy(source: Uint8Array, start: number, end: number): this {
    if (end - start > SHORT_COPY || end + 4 > source.length) {
      this.bytes.set(source.subarray(start, end), this.length);
    } else {
      if (source !== this.source?.bytes)
        this.source = { bytes: source, view: new DataView(source.buffer, source.byteOffset) };
      const { view } = this;
      const from = this.source.view;
      for (let at = start, to = this.length; at < end; at += 4, to += 4)
        view.setInt32(to, from.getInt32(at, true), true);
    }
    this.length += end - start;
    return this;
  }

  text(text: string): this {
    this.reserve(Buffer.byteLength(text));
    this.length += this.bytes.write(text, this.length);
    return this;
  }

  /** Takes back what was written from `start` on. */
  unwrite(start: number): string {
    const text = this.bytes.toString('utf8', start, this.length);
    this.length = start;
    return text;
  }

  /** Hands over all that was written. It takes little more memory than its length, however long it is kept. */
  take(): Buffer {
    const used = this.bytes.subarray(0, this.length);
    const isTight = this.bytes.length <= 2 * this.length + FIRST_SIZE;
    [this.lastLength, this.length, this.bytes, this.view] = [this.length, 0, NO_BYTES, NO_VIEW];
    this.source = undefined;
    return isTight ? used : Buffer.from(used);
  }
}
