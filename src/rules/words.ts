/** Looks for any of some words: keywords, stopwords and inline markers. */
import type { Haystack } from '../regex/haystack.js';
import { MAX_CHAR_BYTES } from '../regex/utf8.js';

interface TrieNode {
  readonly children: Map<number, TrieNode>;
  endsWord: boolean;
}

const MAX_STRIDE = 7;

/** The same for both cases of a letter. */
const pairBit = (first: number, second: number): number => ((first & 0x5f) << 7) | (second & 0x5f);

/** Unicode's simple mapping. Only U+0130 has a longer one, which begins with the simple one. */
function lowerCase(point: number): number {
  if (point < 0x80) return point >= 0x41 && point <= 0x5a ? point | 0x20 : point;
  return String.fromCodePoint(point).toLowerCase().codePointAt(0)!;
}

export class Words {
  /** The most bytes that an occurrence can take. */
  readonly longest: number = 0;
  /** Where the occurrence that `find` found ends. */
  end = 0;
  private readonly root: TrieNode = { children: new Map(), endsWord: false };
  private readonly normalize: (point: number) => number;
  /** A bit for each pair of ASCII bytes among the first `stride + 1` characters of any word. */
  private readonly pairs = new Int32Array((1 << 14) / 32);
  /** Every occurrence has such a pair at a multiple of this, so the bytes between are not read. 0 for very short words. */
  private readonly stride: number;

  constructor(words: readonly string[], ignoresCase: boolean) {
    this.normalize = ignoresCase ? lowerCase : (point) => point;
    const spellings = words.map((word) => Array.from(word, (char) => this.normalize(char.codePointAt(0)!)));
    this.stride = Math.max(0, spellings.reduce((least, { length }) => Math.min(least, length), MAX_STRIDE + 1) - 1);
    for (const points of spellings) {
      for (let i = 0; i < this.stride; i++) {
        const bit = pairBit(points[i]!, points[i + 1]!);
        this.pairs[bit >> 5]! |= 1 << bit;
      }
      let node = this.root;
      for (const point of points) {
        if (!node.children.has(point)) node.children.set(point, { children: new Map(), endsWord: false });
        node = node.children.get(point)!;
      }
      node.endsWord = true;
      this.longest = Math.max(this.longest, MAX_CHAR_BYTES * points.length);
    }
  }

  /** The start of the first word that lies wholly from `from` to `to`, or -1. */
  find(haystack: Haystack, from: number, to: number): number {
    const { stride } = this;
    if (stride === 0) return this.tryEach(haystack, from, to, to);
    for (let at = from + stride - 1; (at = this.nextPair(haystack, at, to - 1)) < to - 1; at += stride) {
      const start = this.tryEach(haystack, at - stride + 1, at + 1, to);
      if (start >= 0) return start;
    }
    return -1;
  }

  /** Stops at a pair that may be a word's, or at `limit` or beyond. */
  private nextPair(haystack: Haystack, from: number, limit: number): number {
    const { pairs, stride } = this;
    let position = from;
    while (position < limit) {
      const { bytes, origin } = haystack.cover(position);
      let at = (position - origin) | 0;
      for (const stop = (Math.min(limit, haystack.to) - origin) | 0; at < stop; at += stride) {
        const bit = pairBit(bytes[at]!, bytes[at + 1]!);
        if ((((bytes[at]! | bytes[at + 1]!) >> 7) | (pairs[bit >> 5]! >> bit)) & 1) return at + origin;
      }
      position = at + origin;
    }
    return position;
  }

  private tryEach(haystack: Haystack, from: number, startLimit: number, to: number): number {
    for (let start = from; start < startLimit; start++) {
      let node: TrieNode | undefined = this.root;
      for (let at = start; node && at <= to;) {
        this.end = at;
        if (node.endsWord) return start;
        if (at === to) break;
        const length = haystack.charLengthAt(at);
        node = node.children.get(this.normalize(haystack.pointAt(at, length)));
        at += length;
      }
    }
    return -1;
  }
}

/** Asks about one text again and again. Ranges that move forward are read only once, however they overlap. */
export class Sightings {
  private found = { start: -1, end: -1 };
  private clear = { start: 0, end: 0 };

  constructor(
    private readonly words: Words,
    private readonly haystack: Haystack,
  ) {}

  within(from: number, to: number): boolean {
    const { words, found, clear } = this;
    if (found.start >= from && found.end <= to) return true;
    const isKnown = from >= clear.start && from < clear.end;
    const start = words.find(this.haystack, isKnown ? Math.max(from, clear.end - words.longest) : from, to);
    if (start >= 0) this.found = { start, end: words.end };
    else this.clear = { start: from, end: isKnown ? Math.max(to, clear.end) : to };
    return start >= 0;
  }
}
