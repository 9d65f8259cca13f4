/** The segments in which the kernels saw an unlabelled candidate. No segment has two inputs. */
import type { Span } from '../protocol/hit.js';

/** The first bit that is set from `from` on, or at least `to` if there is none before that. */
export function nextBit(words: Uint32Array, from: number, to: number): number {
  const end = Math.min(words.length, (to + 31) >> 5);
  for (let index = from >> 5, mask = -1 << from; index < end; index++, mask = -1) {
    const bits = words[index]! & mask;
    if (bits !== 0) return 32 * index + 31 - Math.clz32(bits & -bits);
  }
  return to;
}

/** Those of one piece, by the offsets at which they start in its input. */
export class Marks {
  private constructor(
    private readonly words: Uint32Array,
    readonly segmentBytes: number,
    private readonly origin: number,
    private readonly firstSegment: number,
    private readonly endSegment: number,
  ) {}

  /** Nothing if there is none from `start` to `end` of the batch, whose position 0 stands for `origin`. */
  static within(
    words: Uint32Array,
    segmentBytes: number,
    origin: number,
    start: number,
    end: number,
  ): Marks | undefined {
    const endSegment = Math.ceil(end / segmentBytes);
    const first = nextBit(words, Math.floor(start / segmentBytes), endSegment);
    return first < endSegment ? new Marks(words, segmentBytes, origin, first, endSegment) : undefined;
  }

  get first(): number {
    return this.origin + this.firstSegment * this.segmentBytes;
  }

  get last(): number {
    let index = (this.endSegment - 1) >> 5;
    let bits = this.words[index]! & (-1 >>> -this.endSegment);
    while (bits === 0) bits = this.words[--index]! | 0;
    return this.origin + (32 * index + 31 - Math.clz32(bits)) * this.segmentBytes;
  }

  /** The first that has a byte from `from` up to `to`, or `Infinity`. */
  next(from: number, to = Infinity): number {
    const { origin, segmentBytes } = this;
    const end = Math.min(this.endSegment, Math.ceil((to - origin) / segmentBytes));
    const segment = nextBit(this.words, Math.max(this.firstSegment, Math.floor((from - origin) / segmentBytes)), end);
    return segment < end ? origin + segment * segmentBytes : Infinity;
  }

  /** Those that have a byte in one of the ranges, which rise. Neighbours are joined. */
  spansIn(ranges: readonly Span[]): Span[] {
    const spans: { start: number; end: number }[] = [];
    let at = 0;
    for (const range of ranges) {
      for (let start; (start = this.next(Math.max(at, range.start), range.end)) < Infinity;) {
        const end = start + this.segmentBytes;
        if (start === spans.at(-1)?.end) spans.at(-1)!.end = end;
        else spans.push({ start, end });
        at = end;
      }
    }
    return spans;
  }
}
