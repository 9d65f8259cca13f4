/** Finds the ends of a run of bytes. A byte belongs to it unless its entry in `values` is negative. */
import { KiB } from '../base/limits.js';
import { LINE_FEED, Starved, type Haystack } from '../regex/haystack.js';

/** A call of `indexOf` takes as long as reading so many bytes. */
const NEAR_BYTES = 64;

export const BUT_LINE_FEED = new Int8Array(256).map((_, byte) => -Number(byte === LINE_FEED));

/** In a long run, this takes half as long as one at a time. */
function areFourIn(values: Int8Array, bytes: Uint8Array, at: number): boolean {
  return (values[bytes[at]!]! | values[bytes[at + 1]!]! | values[bytes[at + 2]!]! | values[bytes[at + 3]!]!) >= 0;
}

/** `to` if there is none. */
export function indexOfByte(text: Haystack, byte: number, from: number, to: number): number {
  for (let start = from; start < to; start = text.to) {
    const { bytes, origin } = text.cover(start);
    const end = Math.min(to, text.to);
    const nearEnd = Math.min(end, start + NEAR_BYTES);
    for (let at = start; at < nearEnd; at++) if (bytes[at - origin] === byte) return at;
    const found = nearEnd < end ? text.slice(nearEnd, end).indexOf(byte) : -1;
    if (found >= 0) return nearEnd + found;
  }
  return to;
}

/** Reads back from `from`. */
export function startOfRun(text: Haystack, from: number, floor: number, values: Int8Array): number {
  let start = from;
  while (start > floor) {
    const { bytes, origin } = text.cover(start - 1);
    const stop = (Math.max(floor, text.from) - origin) | 0;
    let at = (start - origin) | 0;
    while (at - 4 >= stop && areFourIn(values, bytes, at - 4)) at -= 4;
    while (at > stop && values[bytes[at - 1]!]! >= 0) at--;
    start = at + origin;
    if (at > stop) break;
  }
  return start;
}

/** Reads on from `from`, in a run that began at `start`. */
export function endOfRun(text: Haystack, start: number, from: number, values: Int8Array, ceiling = Infinity): number {
  let end = from;
  while (end < ceiling && values[peekInRun(text, start, end)]! >= 0) {
    const { bytes, origin } = text.cover(end);
    const stop = (Math.min(ceiling, text.to) - origin) | 0;
    let at = (end - origin) | 0;
    while (at + 4 <= stop && areFourIn(values, bytes, at)) at += 4;
    while (at < stop && values[bytes[at]!]! >= 0) at++;
    end = at + origin;
    if (at < stop) break;
  }
  return end;
}

/** Each try at a long run that is still arriving asks for twice as much, so that all tries together stay linear. */
export function peekInRun(text: Haystack, start: number, at: number): number {
  if (at >= text.readableEnd && !text.isFinal && at - start > 64 * KiB) throw new Starved(2 * at - start);
  return text.peek(at);
}
