/**
 * Finds the runs of base64, hex and percent encoding that start in a range. Whether one starts somewhere depends only
 * on the bytes just before, so every way of cutting the text finds the same runs.
 */
import { KiB } from '../../base/limits.js';
import type { Layer } from '../../protocol/decodings.js';
import type { Span } from '../../protocol/hit.js';
import { Starved, type Haystack } from '../../regex/haystack.js';
import { LINE_FEED } from '../lines.js';
import { DIGITS, PERCENT, type DigitLayer } from './codecs.js';

export interface EncodedRun extends Span {
  readonly layer: Layer;
}

/** Shorter runs are mostly words. From `MIN_DIGITS` on, they count if they decode to text. */
const MIN_BINARY_DIGITS = 16;
export const MIN_DIGITS = 8;
/** The widths at which tools wrap such runs. A line of another length ends its run. */
const WRAP_WIDTHS = new Set([60, 64, 72, 76, 80]);
const [MIN_WRAP_WIDTH, MAX_WRAP_WIDTH] = [Math.min(...WRAP_WIDTHS), Math.max(...WRAP_WIDTHS)];
const MAX_INDENT = 64;
/** How far into a run another may start, after a separator that is also a digit, as in a URL's path. */
const MAX_PREFIX = 256;
const [RETURN, SPACE, TAB, EQUALS, BACKSLASH, LETTER_N] = Buffer.from('\r \t=\\n');
const IS_SEPARATOR = new Uint8Array(256).map((_, byte) => Number('/_-+'.includes(String.fromCharCode(byte))));
/** Like the values of digits: -1 for what a URL or a form's body cannot hold. */
const TOKEN_VALUES = new Int8Array(256).map((_, byte) =>
  byte > 0x20 && !'"\'<>`\x7f'.includes(String.fromCharCode(byte)) ? 0 : -1,
);
const GROUP_BYTES = 32 * KiB;

function isTextByte(byte: number): boolean {
  return (byte >= 0x20 && byte < 0x7f) || byte === LINE_FEED || byte === RETURN || byte === TAB;
}

export function isText(bytes: Uint8Array, start = 0, end = bytes.length): boolean {
  for (let at = start; at < end; at++) if (!isTextByte(bytes[at]!)) return false;
  return true;
}

/** In order, and in groups of a size that is worth a search. */
export function* runsIn(text: Haystack, from: number, to: number, layer: Layer): Generator<EncodedRun[]> {
  const values = layer === 'percent' ? TOKEN_VALUES : DIGITS[layer].values;
  // A run of digits that starts a little before the range can have a later start within it.
  let at = layer === 'percent' ? from : Math.max(text.begin, from - MAX_PREFIX - 1);
  if (at > text.begin && values[text.byteAt(at - 1)]! >= 0) while (at < to && values[text.byteAt(at)]! >= 0) at++;
  while (at < to) {
    const runs: EncodedRun[] = [];
    for (let bytes = 0; at < to && bytes < GROUP_BYTES;) {
      const count = runs.length;
      at = 1 + (layer === 'percent' ? addPercentRun(text, at, to, runs) : addDigitRuns(text, at, to, layer, runs));
      for (let i = count; i < runs.length; i++) bytes += runs[i]!.end - runs[i]!.start;
    }
    const owned = runs.filter(({ start }) => start >= from && start < to);
    if (owned.length > 0) yield owned;
  }
}

export function isEscapeAt(text: Haystack, at: number): boolean {
  const { values } = DIGITS.hex;
  return at >= 0 && text.peek(at) === PERCENT && values[text.peek(at + 1)]! >= 0 && values[text.peek(at + 2)]! >= 0;
}

/** Looks at the next word that may have an escape, and returns where it ends. */
function addPercentRun(text: Haystack, from: number, to: number, runs: EncodedRun[]): number {
  // The last word's escapes can lie past the range.
  let sign = Math.min(percentSignIn(text, from, to), to - 1);
  let start = sign;
  while (start > from && TOKEN_VALUES[text.byteAt(start - 1)]! >= 0) start--;
  const end = endOfRun(text, start, sign, TOKEN_VALUES);
  while (sign < end && !isEscapeAt(text, sign)) sign = percentSignIn(text, sign + 1, end);
  if (sign < end) runs.push({ layer: 'percent', start, end });
  return end;
}

/** `to` if there is none. */
function percentSignIn(text: Haystack, from: number, to: number): number {
  let at = from;
  for (const chunk of text.chunks(from, to)) {
    const found = chunk.indexOf(PERCENT);
    if (found >= 0) return at + found;
    at += chunk.length;
  }
  return to;
}

/** Looks at the next digits that may be enough for a run, and returns where they end. */
function addDigitRuns(text: Haystack, from: number, to: number, layer: DigitLayer, runs: EncodedRun[]): number {
  const { values } = DIGITS[layer];
  const start = skipShortWords(text, from, to, values);
  if (start >= to || values[text.byteAt(start)]! < 0) return start;
  let end = start;
  if (continuesRun(text, start, values)) {
    while (end < to && values[text.byteAt(end)]! >= 0) end++;
    return end;
  }
  for (let lineStart = start; ;) {
    end = endOfRun(text, start, end, values);
    const width = end - lineStart;
    const next = width >= MIN_WRAP_WIDTH && WRAP_WIDTHS.has(width) ? nextLineStart(text, end) : -1;
    if (next < 0 || !(values[text.peek(next)]! >= 0)) break;
    end = lineStart = next;
  }
  if (end - start >= MIN_DIGITS) addAlignments(text, start, end, layer, runs);
  return end;
}

/** Tests each word from its far end, and so reads only some of the bytes. It stops early at the end of a stretch. */
function skipShortWords(text: Haystack, from: number, to: number, values: Int8Array): number {
  const { bytes, origin } = text.cover(from);
  const last = Math.min(to, text.to - MIN_DIGITS) - origin;
  let start = from - origin;
  for (let known = start; start <= last;) {
    let at = start + MIN_DIGITS - 1;
    while (at >= known && values[bytes[at]!]! >= 0) at--;
    if (at < known) break;
    known = start + MIN_DIGITS;
    start = at + 1;
  }
  return start + origin;
}

/** The run itself, and what is left of it after each prefix that puts the digits out of step. */
function addAlignments(text: Haystack, start: number, digitsEnd: number, layer: DigitLayer, runs: EncodedRun[]): void {
  const { values, group } = DIGITS[layer];
  if (digitsEnd - start < MIN_BINARY_DIGITS && !startsAsText(text, start, digitsEnd, layer)) return;
  let end = digitsEnd;
  while (layer === 'base64' && end < digitsEnd + 2 && text.peek(end) === EQUALS) end++;
  runs.push({ layer, start, end });
  // The first digit may be a stray one: the `n` of `\n`, or a letter before hex.
  const mayBeStray =
    layer === 'hex' || (start > 0 && text.byteAt(start - 1) === BACKSLASH && text.byteAt(start) === LETTER_N);
  const lastStart = Math.min(start + (layer === 'hex' ? 1 : MAX_PREFIX), digitsEnd - MIN_BINARY_DIGITS);
  for (let at = start + 1, taken = 1; at <= lastStart; at++) {
    const previous = text.byteAt(at - 1);
    if (values[previous]! < 0) return;
    if (!IS_SEPARATOR[previous] && !(mayBeStray && at === start + 1)) continue;
    const step = 1 << ((at - start) % group);
    if (taken & step || !startsAsText(text, at, digitsEnd, layer)) continue;
    taken |= step;
    runs.push({ layer, start: at, end });
  }
}

function startsAsText(text: Haystack, start: number, end: number, layer: DigitLayer): boolean {
  const { values, bits } = DIGITS[layer];
  for (let at = start, pending = 0, count = 0; at < Math.min(end, start + MIN_BINARY_DIGITS); at++) {
    const value = values[text.byteAt(at)]!;
    if (value < 0) continue;
    pending = (pending << bits) | value;
    if ((count += bits) >= 8 && !isTextByte((pending >> (count -= 8)) & 0xff)) return false;
  }
  return true;
}

/** Reads on from `from`, in a run that began at `start`. */
function endOfRun(text: Haystack, start: number, from: number, values: Int8Array): number {
  let end = from;
  while (values[peekInRun(text, start, end)]! >= 0) {
    const { bytes, origin } = text.cover(end);
    const stop = text.to - origin;
    let at = end - origin;
    while (at < stop && values[bytes[at]!]! >= 0) at++;
    end = at + origin;
    if (at < stop) break;
  }
  return end;
}

/** Each try at a long run that is still arriving asks for twice as much, so that all tries together stay linear. */
function peekInRun(text: Haystack, start: number, at: number): number {
  if (at >= text.readableEnd && !text.isFinal && at - start > 64 * KiB) throw new Starved(2 * at - start);
  return text.peek(at);
}

/** After a line end at `at` and the indentation that follows it, or -1. */
function nextLineStart(text: Haystack, at: number): number {
  const feed = text.peek(at) === RETURN ? at + 1 : at;
  if (text.peek(feed) !== LINE_FEED) return -1;
  let next = feed + 1;
  while (next <= feed + MAX_INDENT && (text.peek(next) === SPACE || text.peek(next) === TAB)) next++;
  return next;
}

/** Whether the digit at `start` follows a full line of a wrapped run. */
function continuesRun(text: Haystack, start: number, values: Int8Array): boolean {
  let end = start;
  let byte = byteBefore(text, end);
  while (start - end < MAX_INDENT && (byte === SPACE || byte === TAB)) byte = byteBefore(text, --end);
  if (byte !== LINE_FEED) return false;
  if (byteBefore(text, --end) === RETURN) end--;
  let width = 0;
  while (width <= MAX_WRAP_WIDTH && values[byteBefore(text, end - width)]! >= 0) width++;
  return width >= MIN_WRAP_WIDTH && WRAP_WIDTHS.has(width);
}

function byteBefore(text: Haystack, at: number): number {
  return at > text.begin ? text.byteAt(at - 1) : 0;
}
