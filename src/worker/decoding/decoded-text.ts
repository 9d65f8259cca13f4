/**
 * A range of a haystack, decoded. One pass notes where each block starts on both sides; after that any part can be
 * decoded again, so only the start of a long text is kept in memory.
 */
import { KiB, MiB } from '../../base/limits.js';
import { lastNotAbove } from '../../base/search.js';
import { Haystack, type Readable, type Stretch } from '../../regex/haystack.js';
import type { Codec, OffsetMap } from './codecs.js';

const BLOCK_BYTES = 2 * KiB;
const TRAIL_BYTES = 64;
const MAX_HELD_BYTES = 8 * MiB;

/** One place on both sides. */
interface Offsets {
  encoded: number;
  decoded: number;
}

/** The block in which an offset was last mapped. */
interface Walked {
  readonly block: number;
  readonly source: Buffer;
  /** Where that mapping ended, from which the next can usually go on. */
  readonly last: Offsets;
  /** The block's start, and some places on the way from there. A match is mapped several times, each from a little earlier. */
  readonly trail: Offsets[];
}

export class DecodedText {
  readonly haystack: Haystack;
  private readonly encodedStarts: number[];
  private readonly decodedStarts = [0];
  private readonly held: Stretch;
  private readonly isFinal: boolean;
  private walked: Walked | undefined;
  private map: OffsetMap | undefined;

  constructor(
    private readonly encoded: Haystack,
    { start, end, isFinal }: Readable,
    private readonly codec: Codec,
  ) {
    this.encodedStarts = [start];
    this.isFinal = isFinal;
    const blocks: Uint8Array[] = [];
    for (let at = start, length = 0; at < end;) {
      const block = encoded.slice(at, codec.mapOf ? end : Math.min(end, at + BLOCK_BYTES));
      const used = isFinal && at + block.length === end ? block.length : codec.wholeLength(block);
      if (used === 0) break;
      const bytes = codec.decode(block.subarray(0, used));
      if (length < MAX_HELD_BYTES) blocks.push(bytes);
      this.encodedStarts.push((at += used));
      this.decodedStarts.push((length += bytes.length));
    }
    const bytes = blocks.length === 1 ? blocks[0]! : Buffer.concat(blocks);
    this.held = { bytes, origin: 0, start: 0, end: bytes.length };
    this.haystack = this.newHaystack();
  }

  get length(): number {
    return this.decodedStarts.at(-1)!;
  }

  get encodedEnd(): number {
    return this.encodedStarts.at(-1)!;
  }

  newHaystack(): Haystack {
    const readable = { start: 0, end: this.length, isFinal: this.isFinal };
    return Haystack.over((start, target) => this.read(start, target), readable, this.held);
  }

  /** An offset inside a character goes to its start, or with `roundUp` to its end. */
  toEncoded(offset: number, roundUp: boolean): number {
    const start = this.encodedStarts[0]!;
    this.map ??= this.codec.mapOf?.(this.encoded.slice(start, this.encodedEnd));
    return this.map ? start + this.map(offset, roundUp) : this.walk('decoded', offset, roundUp).encoded;
  }

  /** Where the first character that starts at `offset` or later is. */
  toDecoded(offset: number): number {
    return this.walk('encoded', offset, true).decoded;
  }

  private walk(side: keyof Offsets, offset: number, roundUp: boolean): Offsets {
    const sought = offset - Number(roundUp);
    const offsetOf = ({ encoded, decoded }: Offsets): number => (side === 'encoded' ? encoded : decoded);
    const block = lastNotAbove(side === 'encoded' ? this.encodedStarts : this.decodedStarts, Math.max(0, sought));
    const origin = this.encodedStarts[block]!;
    if (this.walked?.block !== block) {
      const source = Buffer.from(this.encoded.slice(origin, this.encodedStarts[block + 1] ?? origin));
      const start = { encoded: origin, decoded: this.decodedStarts[block]! };
      this.walked = { block, source, last: { ...start }, trail: [start] };
    }
    const { source, last, trail } = this.walked;
    if (offsetOf(last) > sought) {
      while (trail.length > 1 && offsetOf(trail.at(-1)!) > sought) trail.pop();
      Object.assign(last, trail.at(-1));
    }
    let noteAt = trail.at(-1)!.encoded + TRAIL_BYTES;
    // A start lies after the soft line breaks at its offset, and an end before them.
    while (offsetOf(last) <= sought && last.encoded - origin < source.length) {
      const at = last.encoded - origin;
      const plain = this.codec.plainLength?.(source, at, Math.min(source.length, at + offset - offsetOf(last)));
      const [encoded, decoded] = plain ? [plain, plain] : this.codec.unitAt!(source, at);
      if (!roundUp && last.decoded + decoded > offset) break;
      last.encoded += encoded;
      last.decoded += decoded;
      if (last.encoded < noteAt) continue;
      trail.push({ encoded: last.encoded, decoded: last.decoded });
      noteAt = last.encoded + TRAIL_BYTES;
    }
    return last;
  }

  private read(start: number, target: Uint8Array): void {
    const { encodedStarts, decodedStarts } = this;
    for (let block = lastNotAbove(decodedStarts, start), filled = 0; filled < target.length; block++) {
      const bytes = this.codec.decode(this.encoded.slice(encodedStarts[block]!, encodedStarts[block + 1]!));
      const part = bytes.subarray(start + filled - decodedStarts[block]!).subarray(0, target.length - filled);
      target.set(part, filled);
      filled += part.length;
    }
  }
}
