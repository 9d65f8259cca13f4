/**
 * Writes text and numbers into bytes, without a string in between. Where hits are many, this is most of rendering. Each
 * `put` returns where it ended, and may scribble up to eight bytes further.
 */

/** UTF-8 as floats, so that it is copied eight bytes at a time. No such bytes spell a NaN, whose bits could change. */
export interface Phrase {
  readonly words: readonly number[];
  readonly length: number;
}

export function phraseOf(text: string): Phrase {
  const bytes = Buffer.from(`${text}       `);
  const length = bytes.length - 7;
  const words: number[] = [];
  for (let at = 0; at < length; at += 8) words.push(bytes.readDoubleLE(at));
  return { words, length };
}

export function putPhrase(view: DataView, at: number, { words, length }: Phrase): number {
  for (let i = 0; i < words.length; i++) view.setFloat64(at + 8 * i, words[i]!, true);
  return at + length;
}

const GROUP = 10_000;
/** Each number below `GROUP` as four digits. */
const DIGITS = new Int32Array(GROUP).fill(0x30303030);
for (let n = 1; n < GROUP; n++) DIGITS[n] = (DIGITS[(n / 10) | 0]! >>> 8) | ((0x30 + (n % 10)) << 24);

/** A whole number from 0 up. */
export function putNumber(view: DataView, start: number, value: number): number {
  if (value < GROUP) {
    const low = value | 0;
    const zeros = Number(low < 10) + Number(low < 100) + Number(low < 1000);
    view.setInt32(start, DIGITS[low]! >> (8 * zeros), true);
    return start + 4 - zeros;
  }
  // Integer division is several times faster, where it will do.
  const high = value < 2 ** 31 ? ((value | 0) / GROUP) | 0 : Math.floor(value / GROUP);
  const at = putNumber(view, start, high);
  view.setInt32(at, DIGITS[(value - high * GROUP) | 0]!, true);
  return at + 4;
}

/** What `reserve` leaves beyond the bytes asked for: enough for a hit's numbers, field names and framing. */
const SLACK = 512;
/** Enough for a small scan's whole answer, and still from Node's pool. */
const FIRST_SIZE = 4000;
/** Below this, a loop copies faster than a call. */
const SHORT_COPY = 128;
const NO_BYTES = Buffer.alloc(0);
const NO_VIEW = new DataView(NO_BYTES.buffer, 0, 0);

/** Only `text` makes room for itself. Call `reserve` before writing in any other way. */
export class ByteWriter {
  length = 0;
  view: DataView = NO_VIEW;
  /** Of the next chunk. Unless it is set, that of the last. */
  likelyLength = 0;
  private bytes: Buffer = NO_BYTES;
  private source: Uint8Array = NO_BYTES;
  private sourceView: DataView = NO_VIEW;

  reserve(bytes: number): this {
    const needed = this.length + bytes + SLACK;
    if (needed <= this.bytes.length) return this;
    const larger = Buffer.allocUnsafe(
      needed <= FIRST_SIZE && this.likelyLength <= FIRST_SIZE
        ? FIRST_SIZE
        : Math.max(2 * needed, this.likelyLength + 4 * SLACK),
    );
    this.bytes.copy(larger, 0, 0, this.length);
    this.bytes = larger;
    this.view = new DataView(larger.buffer, larger.byteOffset, larger.length);
    return this;
  }

  putBytes(at: number, source: Uint8Array, start: number, end: number): number {
    if (end - start > SHORT_COPY || end + 4 > source.length) {
      this.bytes.set(source.subarray(start, end), at);
    } else {
      if (source !== this.source) this.sourceView = new DataView((this.source = source).buffer, source.byteOffset);
      const { view, sourceView } = this;
      for (let from = start, to = at; from < end; from += 4, to += 4)
        view.setInt32(to, sourceView.getInt32(from, true), true);
    }
    return at + end - start;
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
    [this.likelyLength, this.length] = [this.length, 0];
    this.bytes = this.source = NO_BYTES;
    this.view = this.sourceView = NO_VIEW;
    return isTight ? used : Buffer.from(used);
  }
}
