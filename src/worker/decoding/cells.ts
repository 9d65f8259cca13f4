/**
 * Finds the runs whose hits keep their own place: lines with an escape or another spelling, and wide text. One can be as long as its input,
 * so it is taken in cells, which lie at fixed offsets and are read with some overlap. Every way of cutting the text
 * then finds the same runs, and a piece takes the hits that start in it from each run that it touches.
 */
import { KiB } from '../../base/limits.js';
import type { Span } from '../../protocol/hit.js';
import { LINE_FEED, type Haystack } from '../../regex/haystack.js';
import { DIGITS, RULER_CHARS } from '../../rules/encodings.js';
import { endOfRun, indexOfByte, startOfRun } from '../byte-runs.js';
import { isBesideText } from './beside-text.js';
import { BACKSLASH, EQUALS, ESC, MAX_ESCAPE_BYTES, QUOTED_PRINTABLE, RETURN, type EscapeCodec } from './escapes.js';
import type { NextPlace } from './places.js';
import type { EncodedRun } from './runs.js';

export const CELL_BYTES = 32 * KiB;
export const OVERLAP = 8 * KiB;
/** A line ends at a control character, so that the strings of a binary file are lines too. */
const IN_LINE = new Int8Array(256).map((_, byte) => (byte >= 0x20 || byte === 0x09 || byte === ESC ? 0 : -1));
/** What base64 is made of where it is itself escaped. */
export const IN_WORD = DIGITS.base64.values.map((value, byte) => (byte === BACKSLASH || byte === EQUALS ? 0 : value));
const IN_RULER = new Int8Array(256).map((_, byte) => -Number(byte !== EQUALS));

export const cellAt = (offset: number): number => offset - (offset % CELL_BYTES);

/** The first and the last offset that the cells of a range can read. */
export function reachOf(text: Haystack, from: number, to: number): [number, number] {
  return [Math.max(text.begin, cellAt(from) - OVERLAP), cellAt(to) + CELL_BYTES + OVERLAP];
}

/** The length of the soft line break of quoted-printable that ends just before `end`, or 0. */
function softBreakBefore(text: Haystack, end: number): number {
  if (end - 2 < text.begin || text.peek(end - 1) !== LINE_FEED) return 0;
  const length = text.byteAt(end - 2) === RETURN ? 3 : 2;
  return end - length >= text.begin && text.byteAt(end - length) === EQUALS ? length : 0;
}

/** Where the bytes of `values` that reach `at` begin. With `joins`, soft line breaks are among them. */
function reachBack(text: Haystack, at: number, floor: number, values: Int8Array, joins: boolean): number {
  for (let start = at; ;) {
    start = startOfRun(text, start, floor, values);
    const length = joins && start > floor ? softBreakBefore(text, start) || softBreakBefore(text, start + 1) - 1 : 0;
    if (length <= 0) return Math.max(start, floor);
    start -= length;
  }
}

function reachOn(text: Haystack, at: number, ceiling: number, values: Int8Array, joins: boolean): number {
  for (let end = at; ;) {
    end = endOfRun(text, at, end, values, ceiling);
    if (!joins || end >= ceiling) return end;
    const next = text.peek(end) === RETURN ? end + 2 : end + 1;
    if (softBreakBefore(text, next) === 0) return end;
    end = next;
  }
}

/** The cell of a line from `start` to `end`, with its overlap. */
export function cellOfLine(start: number, end: number, cell: number): EncodedRun {
  const own = { start: cell, end: cell + CELL_BYTES };
  return { start: Math.max(start, cell - OVERLAP), end: Math.min(end, own.end + OVERLAP), own };
}

/** A word that begins in a cell is read to its end, since it may be a run itself. */
function withLastWord(text: Haystack, run: EncodedRun, joins: boolean): EncodedRun {
  const own = run.own!;
  const isCut = run.end === own.end + OVERLAP;
  const floor = Math.max(text.begin, own.start - 1);
  if (!isCut || reachBack(text, run.end, floor, IN_WORD, joins) < own.start) return run;
  return { ...run, end: reachOn(text, run.end, Infinity, IN_WORD, joins) };
}

function endsRuler(text: Haystack, at: number, length: number): boolean {
  const first = at + 1 - RULER_CHARS;
  return first >= text.begin && text.endsLineAt(at + length) && startOfRun(text, at, first, IN_RULER) === first;
}

/** Whether an escape that counts begins at `at`. */
function countsAsEscape(text: Haystack, at: number, end: number, codec: EscapeCodec): boolean {
  const { bytes, origin } = text.cover(at);
  const last = Math.min(end, at + MAX_ESCAPE_BYTES);
  const length =
    last <= text.to
      ? codec.lengthAt(bytes, at - origin, last - origin)
      : codec.lengthAt(text.slice(at, last), 0, last - at);
  if (codec === QUOTED_PRINTABLE && length > 0 && endsRuler(text, at, length)) return false;
  const isShort = length === 2 || codec === QUOTED_PRINTABLE;
  return length > 0 && (!isShort || isBesideText(text, at, at + length));
}

function hasEscape(text: Haystack, { start, end }: Span, codec: EscapeCodec): boolean {
  for (const opener of codec.openers) {
    for (let at = start; (at = indexOfByte(text, opener, at, end)) < end; at++)
      if (countsAsEscape(text, at, end, codec)) return true;
  }
  return false;
}

export function* escapedLines(
  text: Haystack,
  from: number,
  to: number,
  next: NextPlace,
  codec: EscapeCodec,
): Generator<EncodedRun> {
  const joins = codec === QUOTED_PRINTABLE;
  const [floor, ceiling] = reachOf(text, from, to - 1);
  for (let at = next(from); at < to;) {
    const start = reachBack(text, at, floor, IN_LINE, joins);
    const end = reachOn(text, at, ceiling, IN_LINE, joins);
    // Reading it for an escape takes as long as decoding it.
    const isKnown = end - start <= OVERLAP && at < end && countsAsEscape(text, at, end, codec);
    for (let cell = cellAt(Math.max(start, from)); cell < Math.min(end, to); cell += CELL_BYTES) {
      const run = withLastWord(text, cellOfLine(start, end, cell), joins);
      if (isKnown || hasEscape(text, run, codec)) yield run;
    }
    at = next(end + 1);
  }
}

/** The lines that have the sign of a spelling. */
export function* spelledLines(
  text: Haystack,
  from: number,
  to: number,
  next: NextPlace,
  sign: RegExp,
): Generator<EncodedRun> {
  const [floor, ceiling] = reachOf(text, from, to - 1);
  for (let at = next(from); at < to;) {
    const start = startOfRun(text, at, floor, IN_LINE);
    const end = endOfRun(text, at, at, IN_LINE, ceiling);
    for (let cell = cellAt(Math.max(start, from)); cell < Math.min(end, to); cell += CELL_BYTES) {
      const run = cellOfLine(start, end, cell);
      if (text.slice(run.start, run.end).toString('latin1').search(sign) >= 0) yield run;
    }
    at = next(end + 1);
  }
}
