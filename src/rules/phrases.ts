/**
 * Finds the words of a rule's `context` in a short text. Both sides are folded first: case and accents go, and a name such
 * as `taxId` or `tax_id` becomes two words. It runs for each match, so it makes no strings.
 */
import type { Haystack } from '../regex/haystack.js';
import { charLengthAt, decodeAt } from '../regex/utf8.js';
import { Edges } from './tables/trie.js';

const ROOT = 0;
const [WHOLE, PREFIX] = [1, 2];
const PLURAL = 0x73;
/** `UNSPACED` is for scripts that put no spaces between words, where each character can start one. */
const [NO_LETTER, DIGIT, LOWER, UPPER, UNSPACED, ACCENT] = [0, 1, 2, 3, 4, 5];
const KIND_BITS = 3;
const MAX_POINTS = 2048;
const MAX_KNOWN_NAMES = 256;
const MAX_KNOWN_LENGTH = 128;

/** By code point: its folded form, and its kind in the low bits. */
const folds = new Map<number, number>();
const ASCII_FOLDS = Uint32Array.from({ length: 0x80 }, (_, point) => foldOf(point));

function foldOf(point: number): number {
  const char = String.fromCodePoint(point);
  // A comma stays, so that the arguments `t,e,l` are not the word `tel`.
  if (/[,\p{sc=Thai}\p{sc=Han}\p{sc=Hangul}\p{sc=Hiragana}\p{sc=Katakana}]/u.test(char))
    return (point << KIND_BITS) | UNSPACED;
  if (!/[\p{L}\d]/u.test(char)) return /\p{M}/u.test(char) ? ACCENT : NO_LETTER;
  const folded = char === 'ı' ? 'i' : char.normalize('NFD').toLowerCase();
  return (folded.codePointAt(0)! << KIND_BITS) | (/\d/.test(char) ? DIGIT : /\p{Lu}/u.test(char) ? UPPER : LOWER);
}

/** The letters and digits of a text. */
export class FoldedText {
  readonly points = new Uint32Array(MAX_POINTS);
  /** Whether a word starts at each, and at the end. */
  readonly starts = new Uint8Array(MAX_POINTS + 1);
  length = 0;

  /** Replaces what it held. */
  fold(bytes: Uint8Array, start = 0, end = bytes.length): this {
    const { points, starts } = this;
    let count = 0;
    for (let at = start, last = NO_LETTER; at < end && count < MAX_POINTS;) {
      let fold = bytes[at]! < 0x80 ? ASCII_FOLDS[bytes[at++]!] : undefined;
      if (fold === undefined) {
        const length = charLengthAt(bytes, at, end);
        const point = length === 1 ? 0 : decodeAt(bytes, at, length);
        if (folds.size > MAX_POINTS) folds.clear();
        if ((fold = folds.get(point)) === undefined) folds.set(point, (fold = point > 0x10ffff ? 0 : foldOf(point)));
        at += length;
      }
      const kind = fold & ((1 << KIND_BITS) - 1);
      if (kind === ACCENT) continue;
      if (kind !== NO_LETTER) {
        // In `SSNValue`, the last capital starts a word. In `SSNs` it does not.
        if (last === UPPER && kind === LOWER && fold >> KIND_BITS !== PLURAL) starts[count - 1] = 1;
        starts[count] = Number(kind === UNSPACED || (kind !== last && !(last === UPPER && kind === LOWER)));
        points[count++] = fold >> KIND_BITS;
      }
      last = kind;
    }
    starts[(this.length = count)] = 1;
    return this;
  }
}

const scratch = new FoldedText();

export function hasLetters(phrase: string): boolean {
  return scratch.fold(Buffer.from(phrase.replaceAll(',', ''))).length > 0;
}

/** The folded letters and digits of a phrase. */
export function spellingOf(phrase: string): number[] {
  const { points, length } = scratch.fold(Buffer.from(phrase));
  return [...points.subarray(0, length)];
}

/** Spaces within a phrase are optional, a plural `s` may follow it, and one that ends in `*` may go on in any way. */
export class Phrases {
  private readonly trie = new Edges();
  private readonly endings: Uint8Array;
  /** The root's children in ASCII, where most words of a text already fail. */
  private readonly firsts: Uint32Array;
  private readonly knownNames = new Map<string, boolean>();

  constructor(phrases: readonly string[]) {
    const ends = phrases.map((phrase) => spellingOf(phrase).reduce((node, point) => this.trie.add(node, point), ROOT));
    this.endings = new Uint8Array(this.trie.nodeCount);
    ends.forEach((node, i) => (this.endings[node]! |= phrases[i]!.endsWith('*') ? PREFIX : WHOLE));
    this.firsts = new Uint32Array(0x80).map((_, point) => this.trie.childOf(ROOT, point));
  }

  get memoryBytes(): number {
    return this.trie.slots.byteLength;
  }

  /** How many letters follow the last phrase in the text; `Infinity` if it has none. */
  lettersAfter(text: FoldedText): number {
    const { points, starts, length } = text;
    const { trie, firsts } = this;
    for (let start = length - 1; start >= 0; start--) {
      if (!starts[start] || (points[start]! < 0x80 && firsts[points[start]!] === ROOT)) continue;
      for (let at = start, node = ROOT; at < length && (node = trie.childOf(node, points[at++]!)) !== ROOT;) {
        if (this.endsAt(node, text, at)) return length - at;
      }
    }
    return Infinity;
  }

  /** Whether a phrase is in any of the texts, or in some of them that are put together in order. */
  areInSomeOf(texts: readonly string[]): boolean {
    const begun: number[] = [];
    return texts.some((text) => {
      const { points, starts, length } = scratch.fold(Buffer.from(text));
      const follows = (first: number, start: number): boolean => {
        for (let at = start, node = first; at < length && (node = this.trie.childOf(node, points[at++]!)) !== ROOT;) {
          if (this.endsAt(node, scratch, at)) return true;
          if (at === length && !begun.includes(node)) begun.push(node);
        }
        return false;
      };
      if (begun.slice().some((node) => follows(node, 0))) return true;
      return starts.subarray(0, length).some((isStart, start) => isStart && follows(ROOT, start));
    });
  }

  /** True for a span that is too long to tell. */
  mayBeIn(text: Haystack, { start, end }: { start: number; end: number }): boolean {
    const { bytes, origin } = text.cover(start);
    return end > text.to || end - start > MAX_POINTS || this.areIn(scratch.fold(bytes, start - origin, end - origin));
  }

  /** A string is the name of a column, which comes again in every row. */
  areIn(text: FoldedText | string): boolean {
    if (typeof text !== 'string') return this.lettersAfter(text) < Infinity;
    let isIn = this.knownNames.get(text);
    if (isIn !== undefined) return isIn;
    isIn = this.areIn(scratch.fold(Buffer.from(text)));
    if (this.knownNames.size === MAX_KNOWN_NAMES) this.knownNames.clear();
    if (text.length <= MAX_KNOWN_LENGTH) this.knownNames.set(text, isIn);
    return isIn;
  }

  private endsAt(node: number, { points, starts }: FoldedText, at: number): boolean {
    const isWhole = starts[at] === 1 || (points[at] === PLURAL && starts[at + 1] === 1);
    return (this.endings[node]! & (isWhole ? WHOLE | PREFIX : PREFIX)) !== 0;
  }
}
