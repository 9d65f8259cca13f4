/** Looks for any of some words: keywords, stopwords and inline markers. */
import type { Haystack } from '../regex/haystack.js';
import { MAX_CHAR_BYTES } from '../regex/utf8.js';
import { Edges } from './tables/trie.js';

const MAX_STRIDE = 7;
/** The same for both cases of a letter. */
const pairOf = (first: number, second: number): number => ((first << 8) | second) & 0xdfdf;
/** What a pair of bytes may be in a word: among its first `stride` pairs, and its very first. */
const [EARLY, FIRST] = [1, 2];
/** The bytes of U+0130 and U+212A, the only letters beyond ASCII whose lower case is in it. */
const BYTES_OF_OTHER_CASES = [...Buffer.from('\u0130\u212a')];
const BYTES_BEYOND_ASCII = Array.from({ length: 0x80 }, (_, i) => 0x80 + i);
const ROOT = 0;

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
  private readonly trie = new Edges();
  /** By the trie's node. */
  private readonly endsWord: Uint8Array;
  private readonly pairs = new Uint8Array(pairOf(0xff, 0xff) + 1);
  /** Every occurrence has an early pair at a multiple of this, so the bytes between are not read. 0 for very short words. */
  private readonly stride: number;

  constructor(
    words: readonly string[],
    private readonly ignoresCase: boolean,
  ) {
    const { pairs, trie } = this;
    const spellings = words.map((word) => Array.from(word, (char) => this.normalize(char.codePointAt(0)!)));
    this.stride = Math.max(0, spellings.reduce((least, { length }) => Math.min(least, length), MAX_STRIDE + 1) - 1);
    const ends = spellings.map((points) => points.reduce((node, point) => trie.add(node, point), ROOT));
    this.endsWord = new Uint8Array(trie.nodeCount);
    for (const node of ends) this.endsWord[node] = 1;
    for (const points of spellings) {
      for (let i = 0; i < this.stride; i++)
        pairs[pairOf(points[i]!, points[i + 1]!)]! |= i === 0 ? EARLY | FIRST : EARLY;
      this.longest = Math.max(this.longest, MAX_CHAR_BYTES * points.length);
    }
    const isAscii = spellings.every((points) => points.every((point) => point < 0x80));
    for (const byte of isAscii ? BYTES_OF_OTHER_CASES : BYTES_BEYOND_ASCII) {
      for (let other = 0; other < 256; other++) pairs[pairOf(byte, other)] = pairs[pairOf(other, byte)] = EARLY | FIRST;
    }
  }

  get memoryBytes(): number {
    return this.pairs.length + this.trie.slots.byteLength;
  }

  /** The start of the first word that lies wholly from `from` to `to`, or -1. */
  find(haystack: Haystack, from: number, to: number): number {
    const { stride } = this;
    // Every word is longer than the stride.
    for (let start = from, limit = to - stride; start < limit; start++) {
      if (stride > 0) start = this.nextStart(haystack, start, limit);
      if (start < limit && this.startsAt(haystack, start, to)) return start;
    }
    return -1;
  }

  private normalize(point: number): number {
    return this.ignoresCase ? lowerCase(point) : point;
  }

  /** Passes over positions at which no word starts, at most to `limit` or a little beyond. */
  private nextStart(haystack: Haystack, from: number, limit: number): number {
    const { pairs, stride } = this;
    const { bytes, origin } = haystack.cover(from);
    const stop = (Math.min(limit, haystack.to - stride) - origin) | 0;
    let at = (from - origin) | 0;
    for (; at < stop; at += stride) {
      if (pairs[pairOf(bytes[at + stride - 1]!, bytes[at + stride]!)] === 0) continue;
      for (let start = at; start < at + stride; start++)
        if (pairs[pairOf(bytes[start]!, bytes[start + 1]!)]! & FIRST) return start + origin;
    }
    return at + origin;
  }

  private startsAt(haystack: Haystack, start: number, to: number): boolean {
    let node = ROOT;
    for (let at = start; at <= to && start < to;) {
      this.end = at;
      if (this.endsWord[node]) return true;
      if (at === to) break;
      const byte = haystack.byteAt(at);
      const length = byte < 0x80 ? 1 : haystack.charLengthAt(at);
      node = this.trie.childOf(node, this.normalize(byte < 0x80 ? byte : haystack.pointAt(at, length)));
      if (node === ROOT) break;
      at += length;
    }
    return false;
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
