// Locate: per segment, its line feeds in the high half of a word, and its characters after the last of them in the low
// half. Shader twin: locate.wgsl.

export function locate(from: usize, to: usize, segmentBytes: u32, counts: usize): void {
  for (let start = from; start < to; start += segmentBytes) {
    store<u32>(counts, countSegment(start, start + segmentBytes));
    counts += 4;
  }
}

function countSegment(start: usize, end: usize): u32 {
  const feed = i8x16.splat(0x0a);
  let lines: u32 = 0;
  let lineStart = start;
  let highBits = i8x16.splat(0);
  for (let at = start; at < end; at += 32) {
    const low = v128.load(at);
    const high = v128.load(at, 16);
    const feeds = i8x16.bitmask(i8x16.eq(low, feed)) | (i8x16.bitmask(i8x16.eq(high, feed)) << 16);
    lines += popcnt(feeds);
    lineStart = select<usize>(at + 32 - clz(feeds), lineStart, feeds != 0);
    highBits = v128.or(highBits, v128.or(low, high));
  }
  // Only the last line's characters count, and only beyond ASCII do they differ from its bytes.
  return (lines << 16) | (end - lineStart - (i8x16.bitmask(highBits) == 0 ? 0 : countLaterBytes(lineStart, end)));
}

/** The bytes that are within a valid character and not its first, which may lie before `start`. */
function countLaterBytes(start: usize, end: usize): u32 {
  let count: u32 = 0;
  let later = laterBytesOf(start - 16);
  for (let at = start; at < end; at += 16) {
    later = (later >> 16) | laterBytesOf(at);
    count += popcnt(later & ((1 << min<u32>(16, end - at)) - 1));
  }
  return count;
}

// By the high and low half of a character's first byte and the high half of its second, a bit for each way to be valid:
// 1 C2-CF, 2 D0-DF, 4 E0, 8 ED, 16 the other Es, 32 F0, 64 F1-F3, 128 F4.
const BY_FIRST_HIGH = memory.data<u8>([0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1, 2, 28, 224], 16);
const BY_FIRST_LOW = memory.data<u8>([38, 82, 83, 83, 147, 19, 19, 19, 19, 19, 19, 19, 19, 11, 19, 19], 16);
const BY_SECOND_HIGH = memory.data<u8>([0, 0, 0, 0, 0, 0, 0, 0, 219, 123, 119, 119, 0, 0, 0, 0], 16);
const SPLATS = memory.data<u32>([0x0f0f0f0f, 0xc0c0c0c0, 0xe0e0e0e0, 0xf0f0f0f0], 16);

/** A bit for each later byte of the valid characters that start in these 16 bytes. */
function laterBytesOf(at: usize): u32 {
  const nibble = v128.load32_splat(SPLATS);
  const first = v128.load(at);
  const byHigh = i8x16.swizzle(v128.load(BY_FIRST_HIGH), v128.and(i16x8.shr_u(first, 4), nibble));
  const byLow = i8x16.swizzle(v128.load(BY_FIRST_LOW), v128.and(first, nibble));
  const bySecond = i8x16.swizzle(v128.load(BY_SECOND_HIGH), v128.and(i16x8.shr_u(v128.load(at, 1), 4), nibble));
  const isBroken = i8x16.eq(v128.and(v128.and(byHigh, byLow), bySecond), i8x16.splat(0));
  const hasThird = i8x16.bitmask(i8x16.ge_u(first, v128.load32_splat(SPLATS, 8)));
  const hasFourth = i8x16.bitmask(i8x16.ge_u(first, v128.load32_splat(SPLATS, 12)));
  const lacksThird = hasThird & ~continuationsAt(at + 2);
  const valid = 0xffff & ~(i8x16.bitmask(isBroken) | lacksThird | (hasFourth & ~continuationsAt(at + 3)));
  return (valid << 1) | ((valid & hasThird) << 2) | ((valid & hasFourth) << 3);
}

function continuationsAt(at: usize): u32 {
  return i8x16.bitmask(i8x16.lt_s(v128.load(at), v128.load32_splat(SPLATS, 4)));
}
