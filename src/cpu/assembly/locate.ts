// Locate: per segment, its line feeds in the high half of a word, and its characters after the last of them in the low
// half. Shader twin: locate.wgsl.
import { announcedLength, byteAt, decodeAt, textEnd, textStart } from './common';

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
  for (let at = max(start - 3, textStart); at < end; at++) {
    if (byteAt(at) < 0xc2) continue;
    count += max<i32>(0, min(at + charLength(at), end) - max(at + 1, start));
  }
  return count;
}

/** It is 1 if the character is invalid. */
function charLength(at: usize): u32 {
  const length = announcedLength(byteAt(at));
  if (byteAt(at) > 0xf4 || at + length > textEnd) return 1;
  for (let i: u32 = 1; i < length; i++) if ((byteAt(at + i) & 0xc0) != 0x80) return 1;
  const point = decodeAt(at, length);
  const shortest = 1 + u32(point >= 0x80) + u32(point >= 0x800) + u32(point >= 0x10000);
  return shortest == length && point <= 0x10ffff && point >> 11 != 0x1b ? length : 1;
}
