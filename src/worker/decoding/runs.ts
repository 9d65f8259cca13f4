/**
 * Finds the runs of base64, hex and percent encoding that start in a range. Whether one starts somewhere depends only
 * on the bytes just before, so every way of cutting the text finds the same runs.
 */
import type { Span } from '../../protocol/hit.js';
import { LINE_FEED, type Haystack } from '../../regex/haystack.js';
import { ARCHIVE_STARTS, DIGITS, isTextByte, MIN_DIGITS, WRAP_WIDTHS, type DigitLayer } from '../../rules/encodings.js';
import { endOfRun, indexOfByte, startOfRun } from '../byte-runs.js';
import { isBesideText } from './beside-text.js';
import { AMPERSAND, SEMICOLON } from './codecs.js';
import { BACKSLASH, EQUALS, PERCENT, RETURN } from './escapes.js';
import type { NextPlace } from './places.js';

export interface EncodedRun extends Span {
  /** Where a run is one of several that overlap: the offsets at which its hits start. */
  readonly own?: Span;
  /** For digits: they go on past a line's end, or they begin within a word. */
  readonly isWrapped?: boolean;
  readonly isRealigned?: boolean;
  /** They are wrapped, and some line has no entity at its end. */
  readonly hasWrapSign?: boolean;
}

/** Shorter runs are mostly words. From `MIN_DIGITS` on, they count if they decode to text. */
export const MIN_BINARY_DIGITS = 16;
const [MIN_WRAP_WIDTH, MAX_WRAP_WIDTH] = [Math.min(...WRAP_WIDTHS), Math.max(...WRAP_WIDTHS)];
const MAX_INDENT = 64;
/** XML would lose a CR before a line feed, so its writers escape it. */
const [RETURN_AT_START, RETURN_AT_END] = [/^&#(?:0{0,3}13|x0{0,3}d);/i, /&#(?:0{0,3}13|x0{0,3}d);$/i];
const MAX_ENTITY_BYTES = 8;
/** How far into a run another may start, after a separator that is also a digit, as in a URL's path. */
const MAX_PREFIX = 256;
const [SPACE, TAB, LETTER_N] = Buffer.from(' \tn');
const IS_SEPARATOR = new Uint8Array(256).map((_, byte) => Number('/_-+'.includes(String.fromCharCode(byte))));
/** Like the values of digits: -1 for what a URL or a form's body cannot hold. */
const TOKEN_VALUES = new Int8Array(256).map((_, byte) =>
  byte > 0x20 && !'"\'<>`\x7f'.includes(String.fromCharCode(byte)) ? 0 : -1,
);

export function isText(bytes: Uint8Array, start = 0, end = bytes.length): boolean {
  for (let at = start; at < end; at++) if (!isTextByte(bytes[at]!)) return false;
  return true;
}

export function* digitRuns(
  text: Haystack,
  from: number,
  to: number,
  next: NextPlace,
  layer: DigitLayer,
): Generator<EncodedRun> {
  const { values } = DIGITS[layer];
  // A run that starts a little before the range can have a later start within it.
  let at = wordFrom(text, Math.max(text.begin, from - MAX_PREFIX - 1), to, values);
  const runs: EncodedRun[] = [];
  for (let place; (place = next(at)) < to; runs.length = 0) {
    // Where each place is worth a look, short words are passed over many at a time.
    const last = place === at && next(at + 1) === at + 1 ? Math.min(to, at + MAX_PREFIX) : place;
    const start = skipShortWords(text, startOfRun(text, place, at, values), last, values);
    const isWord = start < to && values[text.byteAt(start)]! >= 0;
    at = 1 + Math.max(place, isWord ? addDigitRuns(text, start, at, to, layer, runs) : start);
    for (const run of runs) if (run.start >= from && run.start < to) yield run;
  }
}

/** The words that have an escape beside text. */
export function* percentRuns(text: Haystack, from: number, to: number, next: NextPlace): Generator<EncodedRun> {
  for (let at = wordFrom(text, from, to, TOKEN_VALUES), place; (place = next(at)) < to;) {
    // The escapes of a word can lie before the place that leads to it, and those of the last word past the range.
    let sign =
      place > at ? place : Math.min(indexOfByte(text, PERCENT, place, Math.min(to, place + MAX_PREFIX)), to - 1);
    const start = startOfRun(text, sign, at, TOKEN_VALUES);
    const end = endOfRun(text, start, sign, TOKEN_VALUES);
    for (sign = start; sign < end && !(isEscapeAt(text, sign) && isBesideText(text, sign, sign + 3));)
      sign = indexOfByte(text, PERCENT, sign + 1, end);
    if (sign < end) yield { start, end };
    at = end + 1;
  }
}

/** Passes over the rest of a word that began before `from`. */
function wordFrom(text: Haystack, from: number, to: number, values: Int8Array): number {
  return from > text.begin && values[text.byteAt(from - 1)]! >= 0 ? endOfRun(text, from, from, values, to) : from;
}

export function isEscapeAt(text: Haystack, at: number): boolean {
  const { values } = DIGITS.hex;
  return at >= 0 && text.peek(at) === PERCENT && values[text.peek(at + 1)]! >= 0 && values[text.peek(at + 2)]! >= 0;
}

/** Adds the runs of the word at `word`, which may begin on a line from `floor` on, and returns where its digits end. */
function addDigitRuns(
  text: Haystack,
  word: number,
  floor: number,
  to: number,
  layer: DigitLayer,
  runs: EncodedRun[],
): number {
  const { values } = DIGITS[layer];
  let start = word;
  let line;
  // The kernels have no sign for a line that ends in an entity, so the first sign of its run can be on any line.
  while ((line = lineBefore(text, start, values)) >= floor) start = line;
  if (line >= 0) return endOfRun(text, start, start, values, to);
  let [end, lineStart, hasWrapSign] = [start, start, false];
  for (;;) {
    end = endOfRun(text, start, end, values);
    const width = end - lineStart;
    const next = width >= MIN_WRAP_WIDTH && WRAP_WIDTHS.has(width) ? nextLineStart(text, end) : -1;
    if (next < 0 || !(values[text.peek(next)]! >= 0)) break;
    hasWrapSign ||= text.byteAt(end) !== AMPERSAND;
    end = lineStart = next;
  }
  if (end - start >= MIN_DIGITS)
    addAlignments(text, { start, end, isWrapped: lineStart > start, hasWrapSign }, layer, runs);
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
function addAlignments(text: Haystack, digits: EncodedRun, layer: DigitLayer, runs: EncodedRun[]): void {
  const { start, end: digitsEnd, isWrapped = false, hasWrapSign = false } = digits;
  const { values, group } = DIGITS[layer];
  if (digitsEnd - start < MIN_BINARY_DIGITS && !startsAsText(text, start, digitsEnd, layer)) return;
  let end = digitsEnd;
  while (layer === 'base64' && end < digitsEnd + 2 && text.peek(end) === EQUALS) end++;
  runs.push({ start, end, isWrapped, hasWrapSign, isRealigned: false });
  // The first digit may be a stray one: the `n` of `\n`, or a letter before hex.
  const mayBeStray =
    layer === 'hex' || (start > 0 && text.byteAt(start - 1) === BACKSLASH && text.byteAt(start) === LETTER_N);
  const lastStart = Math.min(start + (layer === 'hex' ? 1 : MAX_PREFIX), digitsEnd - MIN_BINARY_DIGITS);
  for (let at = start + 1, taken = 1; at <= lastStart; at++) {
    const previous = text.byteAt(at - 1);
    if (values[previous]! < 0) return;
    if (!IS_SEPARATOR[previous] && !(mayBeStray && at === start + 1)) continue;
    const step = 1 << ((at - start) % group);
    if (taken & step || !(startsAsText(text, at, digitsEnd, layer) || startsAsArchive(text, at, layer))) continue;
    taken |= step;
    runs.push({ start: at, end, isWrapped, hasWrapSign, isRealigned: true });
  }
}

function startsAsArchive(text: Haystack, start: number, layer: DigitLayer): boolean {
  const startsWith = (digits: string): boolean =>
    text.byteAt(start) === digits.charCodeAt(0) &&
    text.slice(start, start + digits.length).toString('latin1') === digits;
  return layer === 'base64' && ARCHIVE_STARTS.some(startsWith);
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

/** After a line end at `at` and the indentation that follows it, or -1. */
function nextLineStart(text: Haystack, at: number): number {
  let feed = at;
  if (text.peek(at) === AMPERSAND)
    feed +=
      RETURN_AT_START.exec(text.slice(at, text.inLineUpTo(at, at + MAX_ENTITY_BYTES)).toString('latin1'))?.[0].length ??
      0;
  if (text.peek(feed) === RETURN) feed++;
  if (text.peek(feed) !== LINE_FEED) return -1;
  let next = feed + 1;
  while (next <= feed + MAX_INDENT && (text.peek(next) === SPACE || text.peek(next) === TAB)) next++;
  return next;
}

/** Where the digits begin of the full line of a wrapped run that the digit at `start` follows, or -1. */
function lineBefore(text: Haystack, start: number, values: Int8Array): number {
  let end = start;
  let byte = byteBefore(text, end);
  while (start - end < MAX_INDENT && (byte === SPACE || byte === TAB)) byte = byteBefore(text, --end);
  if (byte !== LINE_FEED) return -1;
  if (byteBefore(text, --end) === RETURN) end--;
  if (byteBefore(text, end) === SEMICOLON)
    end -=
      RETURN_AT_END.exec(text.slice(Math.max(text.begin, end - MAX_ENTITY_BYTES), end).toString('latin1'))?.[0]
        .length ?? 0;
  let width = 0;
  while (width <= MAX_WRAP_WIDTH && values[byteBefore(text, end - width)]! >= 0) width++;
  return width >= MIN_WRAP_WIDTH && WRAP_WIDTHS.has(width) ? end - width : -1;
}

function byteBefore(text: Haystack, at: number): number {
  return at > text.begin ? text.byteAt(at - 1) : 0;
}
