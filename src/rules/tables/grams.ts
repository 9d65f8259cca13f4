/**
 * The filter's first two tests. The gram table takes one look-up a position, and passes those whose grams each stand at
 * that offset in some key. The Bloom filter then asks whether they stand together in one. See `layout.ts`.
 */
import { KeyStarts, MAX_PREFIX_BYTES } from './key-starts.js';
import type { Keys } from './keys.js';
import * as layout from './layout.js';
import { writeNibbles } from './nibbles.js';
import { gramSlot, mix, prefixBits } from './symbols.js';
import type { TableWriter } from './table-writer.js';

const { CASE_BITS, HIGH_BITS, GRAM_SHORT } = layout;
/** The bytes that can follow a start, once case is lost. */
const ENDINGS = Array.from({ length: 256 }, (_, byte) => byte).filter((byte) => byte & CASE_BITS);

const bitsFor = (count: number, least: number, most: number): number =>
  Math.min(Math.max(Math.ceil(Math.log2(count)), least), most);

class GramTables {
  readonly grams: Uint8Array;
  readonly prefixes: Uint32Array;
  readonly alphabet = new Uint32Array(8);
  readonly gramShift: number;
  readonly prefixShift: number;

  constructor(
    private readonly gramBytes: number,
    keyCount: number,
    shortCount: number,
    foreignCount: number,
  ) {
    // A short key passes on one gram alone, so it needs more room. Small tables can afford more, and stay in the cache.
    const roomy = Math.min(256 * shortCount + 64 * keyCount, 2 ** 15);
    const gramBits = bitsFor(Math.max(roomy, 32 * shortCount, 4 * keyCount), 10, 22);
    const prefixWordBits = bitsFor(keyCount + shortCount + foreignCount, 8, 20);
    this.grams = new Uint8Array(2 ** gramBits);
    this.prefixes = new Uint32Array(2 ** prefixWordBits);
    this.gramShift = 32 - gramBits;
    this.prefixShift = 32 - prefixWordBits;
  }

  /** A gram that is all that is known of a key. Beyond ASCII any first bit passes, and the last costs ASCII least. */
  addGram(gram: number): void {
    this.mark(gram, gram & HIGH_BITS ? layout.GRAM_SECOND_OF_THREE >> 3 : GRAM_SHORT);
    this.addHash(mix(0, gram));
  }

  /** Takes the first `length` bytes, which are at least a gram. */
  addPrefix(prefix: Buffer, length: number): void {
    const { gramBytes } = this;
    const gramAt = (offset: number): number => (prefix.readInt32LE(offset) | CASE_BITS) & (-1 >>> (32 - 8 * gramBytes));
    const first = gramAt(0);
    const second = gramAt(gramBytes);
    const hash = mix(0, first);
    if (length === gramBytes) {
      this.addGram(first);
    } else if (length < 2 * gramBytes) {
      this.markBoth(first, gramAt(1), layout.GRAM_OVERLAPPING);
      this.addHash(mix(hash, second & 0xff));
    } else if (length < 3 * gramBytes) {
      this.markBoth(first, second, layout.GRAM_SECOND_OF_TWO);
      this.addHash(mix(hash, second));
    } else {
      this.markBoth(first, second, layout.GRAM_SECOND_OF_THREE);
      this.mark(gramAt(2 * gramBytes), layout.GRAM_THIRD);
      this.addHash(mix(mix(hash, second), gramAt(2 * gramBytes)));
    }
  }

  private markBoth(first: number, follower: number, followerBit: number): void {
    this.mark(first, followerBit >> 3);
    this.mark(follower, followerBit);
  }

  private mark(gram: number, bit: number): void {
    this.grams[gramSlot(gram, this.gramShift)]! |= bit;
    for (let i = 0; i < this.gramBytes; i++) {
      const byte = (gram >>> (8 * i)) & 0xff;
      this.alphabet[byte >> 5]! |= 1 << byte;
    }
  }

  private addHash(hash: number): void {
    this.prefixes[hash >>> this.prefixShift]! |= prefixBits(hash);
  }
}

export function writeGrams(writer: TableWriter, keys: Keys): void {
  const keyCount = keys.rules.length;
  const { bounds } = keys.strings;
  const countOfLength = (length: number): number =>
    keys.rules.reduce((count, _, key) => count + Number(bounds[key + 1]! - bounds[key]! === length), 0);
  // Longer grams tell more, unless they are mostly the padded forms of keys of three bytes.
  const gramBytes = ENDINGS.length * countOfLength(3) > keyCount ? 3 : 4;
  const starts = new KeyStarts(keys, gramBytes);
  const padded = gramBytes === 4 ? [...starts.irregular[3]!] : [];
  const foreign = starts.irregular[gramBytes]!;
  const shortCount = countOfLength(gramBytes) + ENDINGS.length * padded.length;
  const tables = new GramTables(gramBytes, keyCount, shortCount, foreign.size);

  const prefix = Buffer.alloc(MAX_PREFIX_BYTES);
  for (let key = 0; key < keyCount; key++) {
    const length = starts.readAsciiPrefix(key, prefix);
    if (length >= gramBytes) tables.addPrefix(prefix, length);
  }
  for (const gram of foreign) tables.addGram(gram);
  for (const start of padded) for (const ending of ENDINGS) tables.addGram(start | (ending << 24));

  const pairs = new Uint32Array(2 ** 16 / 32);
  const addPair = (pair: number): number => (pairs[pair >>> 5]! |= 1 << pair);
  for (const start of starts.irregular[1]!) for (const ending of ENDINGS) addPair(start | (ending << 8));
  for (const start of starts.irregular[2]!) addPair(start);

  const { header } = writer;
  header[layout.AT_PAIRS] = writer.add(pairs);
  header[layout.AT_GRAMS] = writer.add(new Uint32Array(tables.grams.buffer));
  header[layout.GRAM_SHIFT] = tables.gramShift;
  header[layout.GRAM_BYTES] = gramBytes;
  header.set(tables.alphabet, layout.ALPHABET);
  header[layout.AT_PREFIXES] = writer.add(tables.prefixes);
  header[layout.PREFIX_SHIFT] = tables.prefixShift;
  writeNibbles(writer, starts);
}
