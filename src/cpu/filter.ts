/** The filter stage: one pass for all keys. Shader twin: `filter.wgsl`. */
import * as layout from '../rules/tables/layout.js';
import { foldedAt, lengthOf, mix, symbolOf } from '../rules/tables/symbols.js';
import type { Verifier } from './verify.js';

const { CASE_BITS, EDGE_WORDS, MAX_KEY_SYMBOLS, TEXT_ROOT } = layout;
const HASH_FACTOR = layout.HASH_FACTOR | 0;

export function filter(tables: Uint32Array, text: Uint8Array, from: number, to: number, verifier: Verifier): void {
  const rootCount = tables[layout.ROOT_COUNT]!;
  if (rootCount === 0) return;
  const pairs = tables[layout.AT_PAIRS]!;
  const grams = tables[layout.AT_GRAMS]!;
  const shift = tables[layout.GRAM_SHIFT]!;
  let word = (text[from]! << 8) | (text[from + 1]! << 16) | (text[from + 2]! << 24);
  for (let at = from; at < to; at++) {
    // `gramBit` and `pairBit`, written out. Neither lookup waits for the last byte's, which a table walk would.
    word = (word >>> 8) | (text[at + 3]! << 24) | CASE_BITS;
    const gram = Math.imul(word, HASH_FACTOR) >>> shift;
    const bits = (tables[grams + (gram >>> 5)]! >>> gram) | (tables[pairs + ((word & 0xffff) >>> 5)]! >>> word);
    if ((bits & 1) === 0) continue;
    for (let root = 0; root < rootCount; root++) walkTrie(tables, text, root, at, verifier);
  }
}

function walkTrie(tables: Uint32Array, text: Uint8Array, root: number, position: number, verifier: Verifier): void {
  const edges = tables[layout.AT_EDGES]!;
  const shift = tables[layout.EDGE_SHIFT]!;
  const lists = tables[layout.AT_RULE_LISTS]!;
  let node = root;
  let at = position;
  for (let depth = 0; depth < MAX_KEY_SYMBOLS && at + 4 < text.length; depth++) {
    const folded = foldedAt(text, at, root === TEXT_ROOT);
    const symbol = symbolOf(folded);
    at += lengthOf(folded);
    for (let slot = mix(node, symbol) >>> shift; ; slot = (slot + 1) & (-1 >>> shift)) {
      const edge = edges + EDGE_WORDS * slot;
      const child = tables[edge + 2]!;
      if (child === 0) return;
      if (tables[edge] !== node || tables[edge + 1] !== symbol) continue;
      node = child;
      break;
    }
    for (let i = tables[lists + node]!; i < tables[lists + node + 1]!; i++) verifier.offer(tables[i]!, position);
  }
}
