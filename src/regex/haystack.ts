/** The readable part of one input, addressed by offsets in the input, of which one stretch is in memory at a time. */
import { EDGE, KIND_OF_BYTE } from './look.js';
import { charLengthAt, MAX_CHAR_BYTES } from './utf8.js';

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

export class Haystack {
  /** Searches stop here. Short of a final end, it is before any character that may be incomplete. */
  readonly end: number;
  /** The stretch in memory serves the positions from `from` up to `to`. */
  from = 0;
  to = 0;
  stretch!: Stretch;

  /** `isFinal` says that the input ends at `readableEnd`; otherwise more may follow. */
  constructor(
    private readonly load: StretchLoader,
    private readonly readableEnd: number,
    readonly isFinal: boolean,
  ) {
    let end = readableEnd;
    while (!isFinal && end > 0 && readableEnd - end < MAX_CHAR_BYTES - 1 && this.byteAt(end - 1) >= 0x80) end--;
    this.end = end;
  }

  static of(stretch: Stretch, isFinal: boolean): Haystack {
    return new Haystack(() => stretch, stretch.end, isFinal);
  }

  /** Brings `position` into memory. */
  cover(position: number): Stretch {
    if (position < this.from || position >= this.to) {
      const { start, end } = (this.stretch = this.load(position));
      this.from = Math.min(position, start === 0 ? 0 : start + MAX_CHAR_BYTES);
      this.to = end === this.readableEnd ? end : end - MAX_CHAR_BYTES;
    }
    return this.stretch;
  }

  byteAt(position: number): number {
    const { bytes, origin } = this.cover(position);
    return bytes[position - origin]!;
  }

  /** The kind of the byte at `position`, or `EDGE` just outside the input. */
  kindAt(position: number): number {
    return position < 0 || position >= this.readableEnd ? EDGE : KIND_OF_BYTE[this.byteAt(position)]!;
  }

  charLengthAt(position: number): number {
    if (position >= this.readableEnd) return 1;
    const { bytes, origin, end } = this.cover(position);
    return charLengthAt(bytes, position - origin, end - origin);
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
}
