/** The filter's first test: two bitmaps that say whether any key can start with the four bytes at a position. */
import { orbitOf } from '../../regex/fold.js';
import { encode } from '../../regex/utf8.js';
import type { Keys } from './keys.js';
import { AT_GRAMS, AT_PAIRS, CASE_BITS, GRAM_SHIFT, TEXT_ROOT } from './layout.js';
import { foldedAt, gramBit, lengthOf, pairBit, symbolOf } from './symbols.js';
import type { TableWriter } from './table-writer.js';

const BITS_PER_GRAM = 64;

export function writeGrams(writer: TableWriter, { strings: { bytes, bounds }, roots }: Keys): void {
  const pairs = new Uint32Array(2 ** 16 / 32);
  /** The known starts of each length from 1 to 4 bytes, low byte first. */
  const starts = Array.from({ length: 5 }, () => new Set<number>());
  const spellings = new Map<number, number[][]>();

  /** The ways to write a symbol. The case of ASCII letters is lost in `CASE_BITS` anyway. */
  function spell(symbol: number, isText: boolean): number[][] {
    const key = isText ? symbol : -1 - symbol;
    if (!spellings.has(key)) {
      const points = orbitOf(symbol).filter((point) => (point < 0x41 || point > 0x5a) && (isText || point <= 0xff));
      spellings.set(key, points.map(isText ? encode : (point) => [point]));
    }
    return spellings.get(key)!;
  }

  function collect(at: number, end: number, isText: boolean, word: number, length: number): void {
    if (length >= 4 || at >= end) {
      starts[Math.min(length, 4)]!.add(word | CASE_BITS);
      return;
    }
    const folded = foldedAt(bytes, at, isText);
    for (const spelling of spell(symbolOf(folded), isText)) {
      const longer = spelling.reduce(
        (sum, byte, i) => (length + i < 4 ? sum | (byte << (8 * (length + i))) : sum),
        word,
      );
      collect(at + lengthOf(folded), end, isText, longer, length + spelling.length);
    }
  }

  roots.forEach((root, key) => collect(bounds[key]!, bounds[key + 1]!, root === TEXT_ROOT, 0, 0));

  const gramCount = starts[4]!.size + 128 * starts[3]!.size;
  const bits = Math.min(Math.max(Math.ceil(Math.log2(gramCount * BITS_PER_GRAM)), 12), 25);
  const grams = new Uint32Array(2 ** bits / 32);
  for (let length = 1; length <= 4; length++) {
    // A key of odd length is entered with every byte that can follow it.
    const endings = length % 2 === 0 ? 1 : 256;
    for (const start of starts[length]!) {
      for (let ending = 0; ending < endings; ending++) {
        const word = start | (ending << (8 * length));
        const bit = length <= 2 ? pairBit(word) : gramBit(word, 32 - bits);
        (length <= 2 ? pairs : grams)[bit >>> 5]! |= 1 << (bit & 31);
      }
    }
  }
  writer.header[AT_PAIRS] = writer.add(pairs);
  writer.header[AT_GRAMS] = writer.add(grams);
  writer.header[GRAM_SHIFT] = 32 - bits;
}
