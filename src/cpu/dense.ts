/** The dense stage: shift-and over every byte, for rules without keys. Shader twin: `dense.wgsl`. */
import * as layout from '../rules/tables/layout.js';
import type { Verifier } from './verify.js';

const { GROUP_FIRST_BITS, GROUP_LAST_BITS, GROUP_OWNERS, GROUP_WORDS, WINDOW_REACH } = layout;

export function dense(tables: Uint32Array, text: Uint8Array, from: number, to: number, verifier: Verifier): void {
  const words = new Int32Array(tables.buffer, tables.byteOffset, tables.length);
  for (let i = 0; i < tables[layout.WINDOW_GROUP_COUNT]!; i++) {
    const start = tables[layout.AT_WINDOWS]! + i * GROUP_WORDS;
    const group = words.subarray(start, start + GROUP_WORDS);
    // Two words at a time is what fits in registers.
    for (let word = 0; word < 4 && group[GROUP_LAST_BITS + word] !== 0; word += 2) {
      runPair(group, word, text, from, to, verifier);
    }
  }
}

function runPair(
  group: Int32Array,
  word: number,
  text: Uint8Array,
  from: number,
  to: number,
  verifier: Verifier,
): void {
  const firstA = group[GROUP_FIRST_BITS + word]!;
  const firstB = group[GROUP_FIRST_BITS + word + 1]!;
  const lastA = group[GROUP_LAST_BITS + word]!;
  const lastB = group[GROUP_LAST_BITS + word + 1]!;
  let a = 0;
  let b = 0;
  for (let at = from - 1; at < to + WINDOW_REACH; at++) {
    const masks = 4 * text[at]! + word;
    a = ((a << 1) | firstA) & group[masks]!;
    b = ((b << 1) | firstB) & group[masks + 1]!;
    if (((a & lastA) | (b & lastB)) === 0) continue;
    offerWindows(group, word, a & lastA, at, to, verifier);
    offerWindows(group, word + 1, b & lastB, at, to, verifier);
  }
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
