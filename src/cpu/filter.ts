/** The filter stage: one pass for all keys. Shader twin: `filter.wgsl`. */
import * as layout from '../rules/tables/layout.js';
import { foldedAt, lengthOf, mix, symbolOf } from '../rules/tables/symbols.js';
import type { Verifier } from './verify.js';

const { EDGE_WORDS, MAX_KEY_SYMBOLS, TEXT_ROOT } = layout;

/** The most positions that one call takes. */
export const MAX_BLOCK_BYTES = 32 * 1024;
const starts = new Int32Array(MAX_BLOCK_BYTES + 8);

export function filter(tables: Int32Array, text: Uint8Array, from: number, to: number, verifier: Verifier): void {
  const rootCount = tables[layout.ROOT_COUNT]!;
  if (rootCount === 0) return;
  const count = testGrams(
    tables,
    new Int32Array(text.buffer, text.byteOffset, text.length >> 2),
    from >> 2,
    (to + 3) >> 2,
  );
  for (let i = 0; i < count; i++) {
    const position = starts[i]!;
    if (position < from || position >= to) continue;
    for (let root = 0; root < rootCount; root++) walkTrie(tables, text, root, position, verifier);
  }
}

/**
 * Lists in `starts` the positions in these words at which a key may start. It is `gramBit` and `pairBit` written out
 * for four positions at a time, with no call in the loop, so that everything stays in registers.
 */
function testGrams(tables: Int32Array, words: Int32Array, from: number, to: number): number {
  const pairs = tables[layout.AT_PAIRS]!;
  const grams = tables[layout.AT_GRAMS]!;
  const shift = tables[layout.GRAM_SHIFT]!;
  const caseBits = layout.CASE_BITS | 0;
  const factor = layout.HASH_FACTOR | 0;
  const found = starts;
  let count = 0;
  let a = words[from]! | caseBits;
  for (let i = from; i < to; i++) {
    const next = words[i + 1]! | caseBits;
    const b = (a >>> 8) | (next << 24);
    const c = (a >>> 16) | (next << 16);
    const d = (a >>> 24) | (next << 8);
    const gramA = (Math.imul(a, factor) >>> shift) | 0;
    const gramB = (Math.imul(b, factor) >>> shift) | 0;
    const gramC = (Math.imul(c, factor) >>> shift) | 0;
    const gramD = (Math.imul(d, factor) >>> shift) | 0;
    const hitA = (tables[(grams + (gramA >> 5)) | 0]! >> gramA) | (tables[(pairs + ((a >> 5) & 0x7ff)) | 0]! >> a);
    const hitB = (tables[(grams + (gramB >> 5)) | 0]! >> gramB) | (tables[(pairs + ((b >> 5) & 0x7ff)) | 0]! >> b);
    const hitC = (tables[(grams + (gramC >> 5)) | 0]! >> gramC) | (tables[(pairs + ((c >> 5) & 0x7ff)) | 0]! >> c);
    const hitD = (tables[(grams + (gramD >> 5)) | 0]! >> gramD) | (tables[(pairs + ((d >> 5) & 0x7ff)) | 0]! >> d);
    a = next;
    if (((hitA | hitB | hitC | hitD) & 1) === 0) continue;
    // Each position is written, and kept only if it hit: a branch here would be mispredicted.
    found[count] = i << 2;
    found[(count += hitA & 1)] = (i << 2) | 1;
    found[(count += hitB & 1)] = (i << 2) | 2;
    found[(count += hitC & 1)] = (i << 2) | 3;
    count += hitD & 1;
  }
  return count;
}

function walkTrie(tables: Int32Array, text: Uint8Array, root: number, position: number, verifier: Verifier): void {
  const edges = tables[layout.AT_EDGES]!;
  const shift = tables[layout.EDGE_SHIFT]!;
  const lists = tables[layout.AT_RULE_LISTS]!;
  let node = root;
  let at = position;
  for (let depth = 0; depth < MAX_KEY_SYMBOLS && at + 4 < text.length; depth++) {
    let symbol = text[at]!;
    if (symbol < 0x80) {
      if (symbol >= 0x41 && symbol <= 0x5a) symbol |= 0x20;
      at++;
    } else {
      const folded = foldedAt(text, at, root === TEXT_ROOT);
      symbol = symbolOf(folded);
      at += lengthOf(folded);
    }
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
