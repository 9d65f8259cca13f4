/** The readable part of one input, addressed by offsets in the input, of which one stretch is in memory at a time. */
import { EDGE, KIND_OF_BYTE } from './look.js';
import { charLengthAt, decodeAt, MAX_CHAR_BYTES } from './utf8.js';

export interface Stretch {
  readonly bytes: Uint8Array;
  /** The input offset that `bytes[0]` stands for. */
  readonly origin: number;
  /** The offsets that `bytes` really holds. */
  readonly start: number;
  readonly end: number;
}

/** Reads a stretch that holds `position` and, where the input has them, `MAX_CHAR_BYTES` on either side. */
export type StretchLoader = (position: number) => Stretch;

/** The offsets of an input that can be read. With `isFinal` the input ends there; otherwise more may follow. */
export interface Readable {
  readonly start: number;
  readonly end: number;
  readonly isFinal: boolean;
}

/** The answer depends on bytes that are not readable yet, up to the offset `needed` at least. */
export class Starved extends Error {
  constructor(readonly needed: number) {
    super('More of the input is needed');
  }
}

const STRETCH_BYTES = 64 * 1024;
const REPLACEMENT = 0xfffd;
export const LINE_FEED = 0x0a;

export class Haystack {
  /** Where the text starts for `^`: after a byte order mark, if there is one. */
  begin = 0;
  /** The stretch in memory serves the positions from `from` up to `to`. */
  from = 0;
  to = 0;
  private stretch!: Stretch;
  private knownEnd: number;

  /** `isFinal` says that the input ends at `readableEnd`; otherwise more may follow. */
  constructor(
    private readonly load: StretchLoader,
    readonly readableEnd: number,
    readonly isFinal: boolean,
  ) {
    this.knownEnd = isFinal ? readableEnd : -1;
  }

  static of(stretch: Stretch, isFinal: boolean): Haystack {
    return new Haystack(() => stretch, stretch.end, isFinal);
  }

  static ofBytes(bytes: Uint8Array): Haystack {
    return Haystack.of({ bytes, origin: 0, start: 0, end: bytes.length }, true);
  }

  /** Calls `read` only for what `held` does not have. */
  static over(read: (start: number, target: Uint8Array) => void, readable: Readable, held?: Stretch): Haystack {
    let bytes: Uint8Array | undefined;
    // Each rule's search may look across the edge of `held`, and back again.
    let last: Stretch | undefined;
    function load(position: number): Stretch {
      const from = Math.max(readable.start, position - MAX_CHAR_BYTES);
      const to = Math.min(readable.end, position + 1 + MAX_CHAR_BYTES);
      if (held && from >= held.start && to <= held.end) return held;
      if (last && from >= last.start && to <= last.end) return last;
      const aligned = position - (position % STRETCH_BYTES);
      const origin = Math.max(readable.start, aligned - MAX_CHAR_BYTES);
      const end = Math.min(readable.end, aligned + STRETCH_BYTES + MAX_CHAR_BYTES);
      bytes ??= Buffer.allocUnsafe(Math.min(readable.end - readable.start, STRETCH_BYTES + 2 * MAX_CHAR_BYTES));
      last = undefined;
      read(origin, bytes.subarray(0, end - origin));
      return (last = { bytes, origin, start: origin, end });
    }
    return new Haystack(load, readable.end, readable.isFinal);
  }

  /** Searches stop here. Short of a final end, it is before any character that may be incomplete. */
  get end(): number {
    if (this.knownEnd < 0) {
      let end = this.readableEnd;
      while (end > 0 && this.readableEnd - end < MAX_CHAR_BYTES - 1 && this.byteAt(end - 1) >= 0x80) end--;
      this.knownEnd = end;
    }
    return this.knownEnd;
  }

  /** `wanted`, or the input's end if that comes first. Throws `Starved` if neither is readable yet. */
  upTo(wanted: number): number {
    if (wanted > this.readableEnd && !this.isFinal) throw new Starved(wanted);
    return Math.min(wanted, this.readableEnd);
  }

  /** Brings `position` into memory. */
  cover(position: number): Stretch {
    if (position < this.from || position >= this.to) {
      const { start, end } = (this.stretch = this.load(position));
      this.from = Math.min(position, start === 0 ? 0 : start + MAX_CHAR_BYTES);
      this.to = end >= this.readableEnd ? this.readableEnd : end - MAX_CHAR_BYTES;
    }
    return this.stretch;
  }

  byteAt(position: number): number {
    const { bytes, origin } = this.cover(position);
    return bytes[position - origin]!;
  }

  /** -1 past the end. Throws `Starved` if that is not known yet. */
  peek(position: number): number {
    return position < this.readableEnd || this.upTo(position + 1) > position ? this.byteAt(position) : -1;
  }

  /** Whether a line feed comes just before `position`. */
  endsLineAt(position: number): boolean {
    return position > 0 && this.byteAt(position - 1) === LINE_FEED;
  }

  /** Like `upTo`, but no further than past the first line feed from `from` on, so that a line is enough to tell. */
  inLineUpTo(from: number, wanted: number): number {
    for (let at = from; at < Math.min(wanted, this.readableEnd); at++) if (this.byteAt(at) === LINE_FEED) return at + 1;
    return this.upTo(wanted);
  }

  /** The kind of the byte at `position`, or `EDGE` just outside the text. */
  kindAt(position: number, begin = this.begin): number {
    return position < begin || position >= this.readableEnd ? EDGE : KIND_OF_BYTE[this.byteAt(position)]!;
  }

  charLengthAt(position: number): number {
    if (position >= this.readableEnd) return 1;
    const { bytes, origin, end } = this.cover(position);
    return charLengthAt(bytes, position - origin, end - origin);
  }

  /** The character at `position`, given its length. An invalid byte is U+FFFD. */
  pointAt(position: number, length: number): number {
    const { bytes, origin } = this.cover(position);
    const point = decodeAt(bytes, position - origin, length);
    return length === 1 && point >= 0x80 ? REPLACEMENT : point;
  }

  /** The bytes from `start` to `end`. Each chunk is valid until the next is asked for. */
  *chunks(start: number, end: number): Generator<Uint8Array> {
    for (let position = start; position < end;) {
      const { bytes, origin } = this.cover(position);
      const stop = Math.min(end, this.to);
      yield bytes.subarray(position - origin, stop - origin);
      position = stop;
    }
  }

  copyTo(target: Uint8Array, start: number): void {
    let filled = 0;
    for (const chunk of this.chunks(start, start + target.length)) {
      target.set(chunk, filled);
      filled += chunk.length;
    }
  }

  /** It may be a view, which is valid only until the haystack is next used. */
  slice(start: number, end: number): Buffer {
    if (start < end) {
      const { bytes, origin } = this.cover(start);
      if (end <= this.to) return Buffer.from(bytes.buffer, bytes.byteOffset + start - origin, end - start);
    }
    const copy = Buffer.allocUnsafe(end - start);
    this.copyTo(copy, start);
    return copy;
  }
}
