/** How the keys can begin in the text, in any case. A start is up to four bytes, low byte first, with `CASE_BITS`. */
import { orbitOf } from '../../regex/fold.js';
import { encode } from '../../regex/utf8.js';
import type { Keys } from './keys.js';
import { CASE_BITS, HIGH_BITS, TEXT_ROOT } from './layout.js';
import { foldedAt, lengthOf, symbolOf } from './symbols.js';

/** Three grams of four bytes. */
export const MAX_PREFIX_BYTES = 12;

export class KeyStarts {
  /** The starts that are a whole gram of ASCII. */
  readonly regular = new Set<number>();
  /** By length, the others: whole keys that are shorter than a gram, and grams with a byte beyond ASCII. */
  readonly irregular = Array.from({ length: 5 }, () => new Set<number>());
  private readonly spellings = new Map<number, number[][]>();

  constructor(
    private readonly keys: Keys,
    private readonly gramBytes: number,
  ) {
    const { bounds } = keys.strings;
    keys.roots.forEach((root, key) => this.collect(bounds[key]!, bounds[key + 1]!, root === TEXT_ROOT, 0, 0));
  }

  /** Writes the key's folded symbols for as long as they are ASCII and fit, and returns how many. */
  readAsciiPrefix(key: number, into: Uint8Array): number {
    const { bytes, bounds } = this.keys.strings;
    let length = 0;
    for (let at = bounds[key]!; at < bounds[key + 1]! && length < into.length; length++) {
      const folded = foldedAt(bytes, at, this.keys.roots[key] === TEXT_ROOT);
      if (symbolOf(folded) >= 0x80) break;
      into[length] = symbolOf(folded);
      at += lengthOf(folded);
    }
    return length;
  }

  private collect(at: number, end: number, isText: boolean, word: number, length: number): void {
    if (length >= this.gramBytes || at >= end) {
      const kept = Math.min(length, this.gramBytes);
      const start = (word | CASE_BITS) & (-1 >>> (32 - 8 * kept));
      (kept === this.gramBytes && !(start & HIGH_BITS) ? this.regular : this.irregular[kept]!).add(start);
      return;
    }
    const folded = foldedAt(this.keys.strings.bytes, at, isText);
    for (const spelling of this.spell(symbolOf(folded), isText)) {
      let longer = word;
      for (let i = 0; i < spelling.length && length + i < 4; i++) longer |= spelling[i]! << (8 * (length + i));
      this.collect(at + lengthOf(folded), end, isText, longer, length + spelling.length);
    }
  }

  /** The ways to write a symbol. The case of ASCII letters is lost in `CASE_BITS` anyway. */
  private spell(symbol: number, isText: boolean): number[][] {
    const key = isText ? symbol : -1 - symbol;
    let spellings = this.spellings.get(key);
    if (!spellings) {
      const points = orbitOf(symbol).filter((point) => (point < 0x41 || point > 0x5a) && (isText || point <= 0xff));
      this.spellings.set(key, (spellings = points.map(isText ? encode : (point) => [point])));
    }
    return spellings;
  }
}
