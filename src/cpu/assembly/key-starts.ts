// The filter's first test, which marks the positions of one chunk at which a key may start. Each step is a pass of
// its own with no branch that depends on a look-up, so that the core has many look-ups under way at once.
import { header, tableAt } from './common';
import * as layout from './layout';

export const CHUNK_BYTES: u32 = 1024;
/** A bit per position. */
export const MARKS = memory.data(CHUNK_BYTES / 8, 16);

/** A position also needs the entries of the next two grams. */
const LOOKAHEAD: u32 = 16;
/** That of all but the smallest and the largest sets. V8 shifts by a constant in a quarter of the instructions. */
const USUAL_SHIFT: u32 = 17;
const ADDRESSES = memory.data(4 * (CHUNK_BYTES + LOOKAHEAD), 16);
const ENTRIES = memory.data(CHUNK_BYTES + LOOKAHEAD, 16);

/** `length` is a multiple of 16. */
export function markKeyStarts(from: usize, length: u32): void {
  const nibbleKeys = header(layout.NIBBLE_KEYS);
  memory.fill(MARKS, 0, CHUNK_BYTES / 8);
  if (nibbleKeys != layout.NO_KEYS) markByNibbles(from, length);
  if (nibbleKeys == layout.ALL_KEYS) return;
  const shift = header(layout.GRAM_SHIFT);
  if (shift == USUAL_SHIFT) inline.always(hashGrams(from, length + LOOKAHEAD, USUAL_SHIFT));
  else inline.always(hashGrams(from, length + LOOKAHEAD, shift));
  readEntries(length + LOOKAHEAD);
  markByEntries(from, length);
}

function mark(offset: u32, passed: v128): void {
  const failed = i8x16.bitmask(i8x16.eq(passed, i8x16.splat(0)));
  store<u16>(offset >> 3, load<u16>(offset >> 3, MARKS) | ~failed, MARKS);
}

function bucketsOf(bytes: v128, lows: v128, highs: v128, nibble: v128): v128 {
  const byLow = i8x16.swizzle(lows, v128.and(bytes, nibble));
  return v128.and(byLow, i8x16.swizzle(highs, v128.and(i16x8.shr_u(bytes, 4), nibble)));
}

function markByNibbles(from: usize, length: u32): void {
  const table = tableAt(layout.AT_NIBBLES);
  const nibble = opaque(0x0f0f0f0f);
  for (let i: u32 = 0; i < length; i += 16) {
    const first = bucketsOf(v128.load(from + i), v128.load(table), v128.load(table, 16), nibble);
    const second = bucketsOf(v128.load(from + i, 1), v128.load(table, 32), v128.load(table, 48), nibble);
    const third = bucketsOf(v128.load(from + i, 2), v128.load(table, 64), v128.load(table, 80), nibble);
    mark(i, v128.and(v128.and(first, second), third));
  }
}

const OPAQUE = memory.data(4, 4);

/** Four copies of a word. V8 would build a vector that it knows to be constant anew in every round of a loop. */
function opaque(word: u32): v128 {
  store<u32>(OPAQUE, word);
  return v128.load32_splat(OPAQUE);
}

/** For each 16 positions, writes the addresses of the entries of positions 0, 4, 8, 12, then 1, 5, 9, 13 and so on. */
function hashGrams(from: usize, length: u32, shift: u32): void {
  const mask = opaque(u32.MAX_VALUE >> (32 - 8 * header(layout.GRAM_BYTES)));
  const caseBits = opaque(layout.CASE_BITS);
  const factor = opaque(layout.HASH_FACTOR);
  const grams = opaque(tableAt(layout.AT_GRAMS));
  for (let i: u32 = 0; i < length; i += 16) {
    const at = from + i;
    v128.store(4 * i, addressesOf(v128.load(at, 0), caseBits, mask, factor, shift, grams), ADDRESSES);
    v128.store(4 * i, addressesOf(v128.load(at, 1), caseBits, mask, factor, shift, grams), ADDRESSES + 16);
    v128.store(4 * i, addressesOf(v128.load(at, 2), caseBits, mask, factor, shift, grams), ADDRESSES + 32);
    v128.store(4 * i, addressesOf(v128.load(at, 3), caseBits, mask, factor, shift, grams), ADDRESSES + 48);
  }
}

function addressesOf(words: v128, caseBits: v128, mask: v128, factor: v128, shift: u32, grams: v128): v128 {
  return i32x4.add(i32x4.shr_u(i32x4.mul(v128.and(v128.or(words, caseBits), mask), factor), shift), grams);
}

function readEntries(length: u32): void {
  for (let i: u32 = 0; i < length; i += 16) {
    const at = 4 * i;
    store<u8>(i, load<u8>(load<u32>(at, ADDRESSES + 0)), ENTRIES + 0);
    store<u8>(i, load<u8>(load<u32>(at, ADDRESSES + 16)), ENTRIES + 1);
    store<u8>(i, load<u8>(load<u32>(at, ADDRESSES + 32)), ENTRIES + 2);
    store<u8>(i, load<u8>(load<u32>(at, ADDRESSES + 48)), ENTRIES + 3);
    store<u8>(i, load<u8>(load<u32>(at, ADDRESSES + 4)), ENTRIES + 4);
    store<u8>(i, load<u8>(load<u32>(at, ADDRESSES + 20)), ENTRIES + 5);
    store<u8>(i, load<u8>(load<u32>(at, ADDRESSES + 36)), ENTRIES + 6);
    store<u8>(i, load<u8>(load<u32>(at, ADDRESSES + 52)), ENTRIES + 7);
    store<u8>(i, load<u8>(load<u32>(at, ADDRESSES + 8)), ENTRIES + 8);
    store<u8>(i, load<u8>(load<u32>(at, ADDRESSES + 24)), ENTRIES + 9);
    store<u8>(i, load<u8>(load<u32>(at, ADDRESSES + 40)), ENTRIES + 10);
    store<u8>(i, load<u8>(load<u32>(at, ADDRESSES + 56)), ENTRIES + 11);
    store<u8>(i, load<u8>(load<u32>(at, ADDRESSES + 12)), ENTRIES + 12);
    store<u8>(i, load<u8>(load<u32>(at, ADDRESSES + 28)), ENTRIES + 13);
    store<u8>(i, load<u8>(load<u32>(at, ADDRESSES + 44)), ENTRIES + 14);
    store<u8>(i, load<u8>(load<u32>(at, ADDRESSES + 60)), ENTRIES + 15);
  }
}

function markByEntries(from: usize, length: u32): void {
  const gramBytes = header(layout.GRAM_BYTES);
  const overlapping = opaque(layout.GRAM_OVERLAPPING * 0x01010101);
  const secondOfTwo = opaque(layout.GRAM_SECOND_OF_TWO * 0x01010101);
  const secondOfThree = opaque(layout.GRAM_SECOND_OF_THREE * 0x01010101);
  const short = opaque(layout.GRAM_SHORT * 0x01010101);
  const firsts = opaque(layout.GRAM_FIRSTS * 0x01010101);
  for (let i: u32 = 0; i < length; i += 16) {
    let allowed = firsts;
    if (i8x16.bitmask(v128.or(v128.load(from + i), v128.load(from + i, 12))) == 0) {
      const third = i16x8.shr_u(v128.load(i + 2 * gramBytes, ENTRIES), 1);
      const seconds = v128.and(v128.load(i + gramBytes, ENTRIES), v128.or(secondOfTwo, v128.and(third, secondOfThree)));
      const followers = v128.or(v128.and(v128.load(i, ENTRIES + 1), overlapping), seconds);
      allowed = v128.or(i16x8.shr_u(followers, 3), short);
    }
    mark(i, v128.and(v128.load(i, ENTRIES), allowed));
  }
}
