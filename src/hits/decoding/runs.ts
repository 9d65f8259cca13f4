/**
 * Finds the runs of base64, hex and percent encoding that start in a range. Whether one starts somewhere depends only
 * on the bytes just before, so every way of cutting the text finds the same runs.
 */
import type { Layer } from '../../inputs/decodings.js';
import { KiB } from '../../limits.js';
import { Starved, type Haystack } from '../../regex/haystack.js';
import type { Span } from '../hit.js';
import { LINE_FEED } from '../lines.js';
import { decodeDigits, DIGITS, PERCENT, type DigitLayer } from './codecs.js';

export interface EncodedRun extends Span {
  readonly layer: Layer;
}

/** Shorter runs are mostly words. From `MIN_DIGITS` on, they count if they decode to text. */
const MIN_BINARY_DIGITS = 16;
export const MIN_DIGITS = 8;
/** The widths at which tools wrap such runs. A line of another length ends its run. */
const WRAP_WIDTHS = new Set([60, 64, 72, 76, 80]);
const MAX_WRAP_WIDTH = 80;
const MAX_INDENT = 64;
/** How far into a run another may start, after a separator that is also a digit, as in a URL's path. */
const MAX_PREFIX = 256;
const [RETURN, SPACE, TAB, EQUALS, BACKSLASH, LETTER_N] = Buffer.from('\r \t=\\n');
const SEPARATORS = new Set(Buffer.from('/_-+'));

/** What a URL or a form's body can hold. */
const IN_TOKEN = new Uint8Array(256).map((_, byte) =>
  Number(byte > 0x20 && !'"\'<>`\x7f'.includes(String.fromCharCode(byte))),
);
const scratch = new Uint8Array(MIN_BINARY_DIGITS);

export function isText(bytes: Uint8Array): boolean {
  return bytes.every((byte) => (byte >= 0x20 && byte < 0x7f) || byte === LINE_FEED || byte === RETURN || byte === TAB);
}

export function* runsIn(text: Haystack, from: number, to: number, layer: Layer): Generator<EncodedRun> {
  if (layer === 'percent') yield* percentRuns(text, from, to);
  else yield* digitRuns(text, from, to, layer);
}

export function isEscapeAt(text: Haystack, at: number): boolean {
  const { values } = DIGITS.hex;
  return at >= 0 && text.peek(at) === PERCENT && values[text.peek(at + 1)]! >= 0 && values[text.peek(at + 2)]! >= 0;
}

function* percentRuns(text: Haystack, from: number, to: number): Generator<EncodedRun> {
  let start = from;
  if (from > text.begin && IN_TOKEN[text.byteAt(from - 1)]) while (start < to && IN_TOKEN[text.byteAt(start)]) start++;
  for (; start < to; start++) {
    let end = start;
    let hasEscape = false;
    for (let byte; IN_TOKEN[(byte = peekInRun(text, start, end))]; end++)
      hasEscape ||= byte === PERCENT && isEscapeAt(text, end);
    if (hasEscape) yield { layer: 'percent', start, end };
    start = end;
  }
}

function* digitRuns(text: Haystack, from: number, to: number, layer: DigitLayer): Generator<EncodedRun> {
  const { values } = DIGITS[layer];
  // A run that starts a little before the range can have a later start within it.
  let start = Math.max(text.begin, from - MAX_PREFIX - 1);
  if (start > text.begin) while (start < to && values[text.byteAt(start)]! >= 0) start++;
  for (; start < to; start++) {
    if (values[text.byteAt(start)]! < 0) continue;
    const isContinued = continuesRun(text, start, values);
    let end = start;
    for (let lineStart = start; ;) {
      while ((!isContinued || end < to) && values[peekInRun(text, start, end)]! >= 0) end++;
      const next = !isContinued && WRAP_WIDTHS.has(end - lineStart) ? nextLineStart(text, end) : -1;
      if (next < 0 || !(values[text.peek(next)]! >= 0)) break;
      end = lineStart = next;
    }
    if (!isContinued && end - start >= MIN_DIGITS) {
      for (const run of alignmentsOf(text, start, end, layer)) if (run.start >= from && run.start < to) yield run;
    }
    start = end;
  }
}

/** The run itself, and what is left of it after each prefix that puts the digits out of step. */
function* alignmentsOf(text: Haystack, start: number, digitsEnd: number, layer: DigitLayer): Generator<EncodedRun> {
  const { group } = DIGITS[layer];
  let end = digitsEnd;
  while (layer === 'base64' && end < digitsEnd + 2 && text.peek(end) === EQUALS) end++;
  const startsAsText = (at: number): boolean => {
    const digits = text.slice(at, Math.min(digitsEnd, at + MIN_BINARY_DIGITS));
    return isText(scratch.subarray(0, decodeDigits(layer, digits, 0, digits.length, scratch, 0)));
  };
  if (digitsEnd - start >= MIN_BINARY_DIGITS || startsAsText(start)) yield { layer, start, end };
  // The first digit may be a stray one: the `n` of `\n`, or a letter before hex.
  const mayBeStray =
    layer === 'hex' || (start > 0 && text.byteAt(start - 1) === BACKSLASH && text.byteAt(start) === LETTER_N);
  let taken = 1;
  for (let at = start + 1; at <= Math.min(start + MAX_PREFIX, digitsEnd - MIN_BINARY_DIGITS); at++) {
    const previous = text.byteAt(at - 1);
    if (DIGITS[layer].values[previous]! < 0) return;
    const step = 1 << ((at - start) % group);
    if (taken & step || !(SEPARATORS.has(previous) || (mayBeStray && at === start + 1)) || !startsAsText(at)) continue;
    taken |= step;
    yield { layer, start: at, end };
  }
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
  const before = (at: number): number => (at > text.begin ? text.byteAt(at - 1) : 0);
  let end = start;
  while (start - end < MAX_INDENT && (before(end) === SPACE || before(end) === TAB)) end--;
  if (before(end--) !== LINE_FEED) return false;
  if (before(end) === RETURN) end--;
  let width = 0;
  while (width <= MAX_WRAP_WIDTH && values[before(end - width)]! >= 0) width++;
  return WRAP_WIDTHS.has(width);
}
