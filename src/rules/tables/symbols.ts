/** The table builders' hashes and symbols. Twins: `shaders/common.wgsl` and `src/cpu/assembly/common.ts`. */
import { fold } from '../../regex/fold.js';
import { announcedLength, decodeAt } from '../../regex/utf8.js';
import * as layout from './layout.js';

// As signed integers, which V8 keeps in registers.
const HASH_FACTOR = layout.HASH_FACTOR | 0;
const SYMBOL_FACTOR = layout.SYMBOL_FACTOR | 0;
const LENGTH_SHIFT = 24;

/**
 * The folded character at `at` with its length; see `symbolOf` and `lengthOf`. Decoding checks nothing: invalid text
 * can only add candidates, which the host drops.
 */
export function foldedAt(text: Uint8Array, at: number, decode: boolean): number {
  const length = decode ? announcedLength(text[at]!) : 1;
  return fold(decodeAt(text, at, length)) | (length << LENGTH_SHIFT);
}

export const symbolOf = (folded: number): number => folded & ((1 << LENGTH_SHIFT) - 1);
export const lengthOf = (folded: number): number => folded >>> LENGTH_SHIFT;

export function gramSlot(gram: number, shift: number): number {
  return Math.imul(gram, HASH_FACTOR) >>> shift;
}

/** The two bits that a prefix sets in the word that the top of its hash selects. */
export function prefixBits(hash: number): number {
  const mixed = hash ^ (hash >>> 15);
  return (1 << mixed) | (1 << (mixed >>> 5));
}

/** Mixes a symbol into a literal's hash, or a gram into a prefix's, or, with a trie node as the hash, places an edge. */
export function mix(hash: number, symbol: number): number {
  return Math.imul(hash ^ (hash >>> 15) ^ Math.imul(symbol + 1, SYMBOL_FACTOR), HASH_FACTOR);
}
