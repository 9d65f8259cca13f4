/** The dense stage: shift-and over every byte, for rules without keys. Shader twin: `dense.wgsl`. */
import * as layout from '../rules/tables/layout.js';
import { MAX_BLOCK_BYTES } from './filter.js';
import type { Verifier } from './verify.js';

const { GROUP_FIRST_BITS, GROUP_LAST_BITS, GROUP_OWNERS, GROUP_WORDS, WINDOW_REACH } = layout;

/** For each position at which windows end: the position, and their last bits in each of two words. */
const endings = new Int32Array(3 * (MAX_BLOCK_BYTES + WINDOW_REACH + 1));

export function dense(tables: Int32Array, text: Uint8Array, from: number, to: number, verifier: Verifier): void {
  for (let i = 0; i < tables[layout.WINDOW_GROUP_COUNT]!; i++) {
    const start = tables[layout.AT_WINDOWS]! + i * GROUP_WORDS;
    const group = tables.subarray(start, start + GROUP_WORDS);
    for (let word = 0; word < 4 && group[GROUP_LAST_BITS + word] !== 0; word += 2) {
      const count = runTwoWords(group, word, text, from - 1, to + WINDOW_REACH);
      for (let at = 0; at < count; at += 3) {
        offerWindows(group, word, endings[at + 1]!, endings[at]!, to, verifier);
        offerWindows(group, word + 1, endings[at + 2]!, endings[at]!, to, verifier);
      }
    }
  }
}

/** Fills `endings`. Two words, and no call in the loop, is what fits in registers. */
function runTwoWords(group: Int32Array, word: number, text: Uint8Array, from: number, to: number): number {
  const firstA = group[GROUP_FIRST_BITS + word]! | 0;
  const firstB = group[GROUP_FIRST_BITS + word + 1]! | 0;
  const lastA = group[GROUP_LAST_BITS + word]! | 0;
  const lastB = group[GROUP_LAST_BITS + word + 1]! | 0;
  const found = endings;
  let count = 0;
  let a = 0;
  let b = 0;
  for (let at = from | 0; at < to; at++) {
    const masks = (text[at]! << 2) | word;
    a = ((a << 1) | firstA) & group[masks]!;
    b = ((b << 1) | firstB) & group[masks | 1]!;
    if (((a & lastA) | (b & lastB)) === 0) continue;
    found[count++] = at;
    found[count++] = a & lastA;
    found[count++] = b & lastB;
  }
  return count;
}

function offerWindows(
  group: Int32Array,
  word: number,
  ended: number,
  at: number,
  to: number,
  verifier: Verifier,
): void {
  for (let bits = ended; bits !== 0; bits &= bits - 1) {
    const owner = group[GROUP_OWNERS + 32 * word + 31 - Math.clz32(bits & -bits)]!;
    const anchor = at + 1 - (owner & 15);
    if (anchor < to) verifier.offer(owner >>> 4, anchor);
  }
}
