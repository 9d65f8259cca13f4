// Dense: shift-and over every byte, for rules without keys. Shader twin: dense.wgsl.
import { byteAt, header, tableAt, wordAt } from './common';
import * as layout from './layout';
import { gaveUp, offer } from './verify';

/** The bytes between two looks at whether a window has ended. */
const STRIDE: u32 = 8;

/** The masks of the group in hand. At a fixed address, each byte takes an instruction less. */
const MASKS = memory.data(2 * 256 * 16, 16);
/** The same moved on by a step, for the first of two bytes. */
const MOVED = MASKS + 256 * 16;

export function dense(from: usize, to: usize): void {
  for (let i: u32 = 0; i < header(layout.WINDOW_GROUP_COUNT); i++) {
    runGroup(tableAt(layout.AT_WINDOWS) + 4 * layout.GROUP_WORDS * i, from, to);
  }
}

function step(state: v128, firstBits: v128, byte: u32): v128 {
  return v128.and(v128.or(i32x4.add(state, state), firstBits), v128.load(byte << 4, MASKS));
}

function twoSteps(state: v128, firstTwoBits: v128, first: u32, second: u32): v128 {
  const masks = v128.and(v128.load(first << 4, MOVED), v128.load(second << 4, MASKS));
  return v128.and(v128.or(i32x4.shl(state, 2), firstTwoBits), masks);
}

/** Each step waits for the one before, so the two halves of the text run side by side. */
function runGroup(group: usize, from: usize, to: usize): void {
  const firstBits = v128.load(group, 4 * layout.GROUP_FIRST_BITS);
  const lastBits = v128.load(group, 4 * layout.GROUP_LAST_BITS);
  for (let row: u32 = 0; row < 256 * 16; row += 16) {
    const masks = v128.load(group + row);
    v128.store(row, masks, MASKS);
    v128.store(row, v128.or(i32x4.add(masks, masks), firstBits), MOVED);
  }
  const firstTwoBits = v128.or(firstBits, i32x4.add(firstBits, firstBits));
  // Only every other state is seen. A window that ends between two of them was a byte short in the first.
  const lastTwoBits = v128.or(lastBits, i32x4.shr_u(lastBits, 1));
  const half = (to - from + 1) >> 1;
  const middle = from + half;
  let early = i32x4.splat(0);
  let late = early;
  // A window's first bit stands for the byte before its anchor.
  for (let at = from - 1; at < middle + layout.WINDOW_REACH; at += STRIDE) {
    const earlyBefore = early;
    const lateBefore = late;
    const other = at + half;
    let seen = v128.or(early, late);
    early = twoSteps(early, firstTwoBits, load<u8>(at, 0), load<u8>(at, 1));
    late = twoSteps(late, firstTwoBits, load<u8>(other, 0), load<u8>(other, 1));
    seen = v128.or(seen, v128.or(early, late));
    early = twoSteps(early, firstTwoBits, load<u8>(at, 2), load<u8>(at, 3));
    late = twoSteps(late, firstTwoBits, load<u8>(other, 2), load<u8>(other, 3));
    seen = v128.or(seen, v128.or(early, late));
    early = twoSteps(early, firstTwoBits, load<u8>(at, 4), load<u8>(at, 5));
    late = twoSteps(late, firstTwoBits, load<u8>(other, 4), load<u8>(other, 5));
    seen = v128.or(seen, v128.or(early, late));
    early = twoSteps(early, firstTwoBits, load<u8>(at, 6), load<u8>(at, 7));
    late = twoSteps(late, firstTwoBits, load<u8>(other, 6), load<u8>(other, 7));
    if (!v128.any_true(v128.or(v128.and(seen, lastTwoBits), v128.and(v128.or(early, late), lastBits)))) continue;
    offerWindows(group, earlyBefore, at, middle);
    offerWindows(group, lateBefore, other, to);
    if (gaveUp) return;
  }
}

/** Goes over a stride again, and offers the windows that end in it and are anchored before `to`. */
function offerWindows(group: usize, before: v128, from: usize, to: usize): void {
  let state = before;
  for (let at = from; at < from + STRIDE; at++) {
    state = step(state, v128.load(group, 4 * layout.GROUP_FIRST_BITS), byteAt(at));
    const ended = v128.and(state, v128.load(group, 4 * layout.GROUP_LAST_BITS));
    if (!v128.any_true(ended)) continue;
    offerEnded(group + 4 * layout.GROUP_OWNERS, i64x2.extract_lane(ended, 0), at, to);
    offerEnded(group + 4 * (layout.GROUP_OWNERS + 64), i64x2.extract_lane(ended, 1), at, to);
  }
}

function offerEnded(owners: usize, ended: u64, at: usize, to: usize): void {
  for (let bits = ended; bits != 0; bits &= bits - 1) {
    const owner = wordAt(owners, u32(ctz(bits)));
    const anchor = at + 1 - (owner & 15);
    if (anchor < to) offer(owner >> 4, anchor);
  }
}
