/** Looks for any of some words: keywords, stopwords and inline markers. */
import type { Haystack } from '../../regex/haystack.js';
import { decodeAt, MAX_CHAR_BYTES } from '../../regex/utf8.js';

interface TrieNode {
  readonly children: Map<number, TrieNode>;
  endsWord: boolean;
}

const REPLACEMENT = 0xfffd;

/** The character at `position`, which is `length` bytes long. */
export function pointAt(haystack: Haystack, position: number, length: number): number {
  const { bytes, origin } = haystack.cover(position);
  const point = decodeAt(bytes, position - origin, length);
  return length === 1 && point >= 0x80 ? REPLACEMENT : point;
}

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
  /** Per ASCII byte, whether a word can start with it. */
  private readonly starts: Uint8Array;

  constructor(words: readonly string[], ignoresCase: boolean) {
    this.normalize = ignoresCase ? lowerCase : (point) => point;
    for (const word of words) {
      let node = this.root;
      for (const char of word) {
        const point = this.normalize(char.codePointAt(0)!);
        if (!node.children.has(point)) node.children.set(point, { children: new Map(), endsWord: false });
        node = node.children.get(point)!;
      }
      node.endsWord = true;
      this.longest = Math.max(this.longest, MAX_CHAR_BYTES * word.length);
    }
    const { children, endsWord } = this.root;
    this.starts = new Uint8Array(0x80).map((_, byte) => Number(endsWord || children.has(this.normalize(byte))));
  }

  /** The start of the first word that lies wholly from `from` to `to`, or -1. */
  find(haystack: Haystack, from: number, to: number): number {
    for (let start = from; start < to; start++) {
      if (this.starts[haystack.byteAt(start)] === 0) continue;
      let node: TrieNode | undefined = this.root;
      for (let at = start; node && at <= to;) {
        this.end = at;
        if (node.endsWord) return start;
        if (at === to) break;
        const length = haystack.charLengthAt(at);
        node = node.children.get(this.normalize(pointAt(haystack, at, length)));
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
