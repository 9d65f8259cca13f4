/** Hashes and symbols, shared by the table builders and the CPU kernels. Shader twin: `common.wgsl`. */
import { fold } from '../../regex/fold.js';
import { announcedLength, decodeAt } from '../../regex/utf8.js';
import * as layout from './layout.js';

// As signed integers, which V8 keeps in registers.
const HASH_FACTOR = layout.HASH_FACTOR | 0;
const SYMBOL_FACTOR = layout.SYMBOL_FACTOR | 0;
const { CASE_BITS } = layout;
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

export function gramBit(word: number, shift: number): number {
  return Math.imul(word | CASE_BITS, HASH_FACTOR) >>> shift;
}

export function pairBit(word: number): number {
  return (word | CASE_BITS) & 0xffff;
}

/** Mixes a symbol into a literal's hash or, with a trie node as the hash, places an edge. */
export function mix(hash: number, symbol: number): number {
  return Math.imul(hash ^ (hash >>> 15) ^ Math.imul(symbol + 1, SYMBOL_FACTOR), HASH_FACTOR);
}
