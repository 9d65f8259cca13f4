/**
 * Finds the runs whose hits keep their own place: lines with an escape or another spelling, and wide text. One can be as long as its input,
 * so it is taken in cells, which lie at fixed offsets and are read with some overlap. Every way of cutting the text
 * then finds the same runs, and a piece takes the hits that start in it from each run that it touches.
 */
import { KiB } from '../../base/limits.js';
import type { Span } from '../../protocol/hit.js';
import { LINE_FEED, type Haystack } from '../../regex/haystack.js';
import { DIGITS, isTextByte, RULER_CHARS } from '../../rules/encodings.js';
import { endOfRun, indexOfByte, peekInRun, startOfRun } from '../byte-runs.js';
import { isBesideText } from './beside-text.js';
import { BACKSLASH, EQUALS, ESC, MAX_ESCAPE_BYTES, QUOTED_PRINTABLE, RETURN, type EscapeCodec } from './escapes.js';
import type { NextPlace } from './places.js';
import type { EncodedRun } from './runs.js';

const CELL_BYTES = 32 * KiB;
const OVERLAP = 8 * KiB;
/** A line ends at a control character, so that the strings of a binary file are lines too. */
const IN_LINE = new Int8Array(256).map((_, byte) => (byte >= 0x20 || byte === 0x09 || byte === ESC ? 0 : -1));
/** What base64 is made of where it is itself escaped. */
const IN_WORD = DIGITS.base64.values.map((value, byte) => (byte === BACKSLASH || byte === EQUALS ? 0 : value));
const IS_CHAR = new Uint8Array(256).map((_, byte) => Number(isTextByte(byte)));
const IN_RULER = new Int8Array(256).map((_, byte) => -Number(byte !== EQUALS));

/** So many characters beyond ASCII in a row end wide text. Any two bytes of narrow text look like one. */
const MAX_FOREIGN_CHARS = 2048;

const cellAt = (offset: number): number => offset - (offset % CELL_BYTES);

/** The first and the last offset that the cells of a range can read. */
function reachOf(text: Haystack, from: number, to: number): [number, number] {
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
function cellOfLine(start: number, end: number, cell: number): EncodedRun {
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

/** The last character of a word that begins in the cell and reaches `cut`, since it may be a run itself. */
function endOfWideWord(text: Haystack, cell: number, cut: number, isLink: (at: number) => boolean): number {
  const isInWord = (byte: number): boolean => IN_WORD[byte]! >= 0 || byte === LINE_FEED || byte === RETURN;
  let start = cut;
  while (start >= cell && start - 2 >= text.begin && isInWord(text.byteAt(start - 2)) && isLink(start - 2)) start -= 2;
  let last = cut;
  while (start >= cell && isInWord(peekInRun(text, start, last + 2)) && isLink(last)) last += 2;
  return last;
}

/**
 * Wide text in one byte order is, but for a character at either end, the same text in the other. The longer reading
 * comes first, or else the one at an even offset. With `isSecond` this gives the other, where it differs.
 */
export function* wideRuns(
  text: Haystack,
  from: number,
  to: number,
  next: NextPlace,
  minChars: number,
  isSecond: boolean,
): Generator<EncodedRun> {
  const [floor, ceiling] = reachOf(text, from, to);
  // No run begins with the end of a narrow line, which can therefore be settled without the byte after it.
  const endsNarrowLine = (at: number): boolean =>
    text.byteAt(at) === LINE_FEED && at > text.begin && text.byteAt(at - 1) !== 0;
  function isLink(at: number): boolean {
    if (at + 2 >= text.readableEnd) {
      // It throws if the rest may still come.
      if (IS_CHAR[text.peek(at)] === 1 && !endsNarrowLine(at) && text.peek(at + 1) === 0) text.peek(at + 2);
      return false;
    }
    const { bytes, origin } = text.cover(at);
    const i = at - origin;
    return bytes[i + 1] === 0 && IS_CHAR[bytes[i]!] === 1 && IS_CHAR[bytes[i + 2]!] === 1 && !endsNarrowLine(at);
  }
  for (let at = next(Math.max(text.begin, from - 2)); at <= to; at = next(at + 1)) {
    // A run at the range's end starts within it only if it is big-endian.
    if ((at === to && at > text.begin && text.byteAt(at - 1) !== 0) || !isLink(at)) continue;
    let first = at;
    while (first - 2 >= floor && isLink(first - 2)) first -= 2;
    while (at + 2 < ceiling && isLink(at)) at += 2;
    for (let cell = cellAt(Math.max(first, from)); cell <= Math.min(at, to); cell += CELL_BYTES) {
      const head = Math.max(first, cell - OVERLAP + (first % 2));
      const cut = cell + CELL_BYTES + OVERLAP - 2 + (first % 2);
      const last = at < cut ? at : endOfWideWord(text, cell, cut, isLink);
      const isWholeLittle = text.peek(last + 1) === 0;
      const isWholeBig = head > text.begin && text.byteAt(head - 1) === 0;
      if (isSecond && isWholeLittle && isWholeBig) continue;
      const isLittle = (isWholeLittle === isWholeBig ? head % 2 === 0 : isWholeLittle) !== isSecond;
      const [start, end] = isLittle
        ? [head, isWholeLittle ? last + 2 : last]
        : [isWholeBig ? head - 1 : head + 1, last + 1];
      const own = isLittle ? cell : cell - 1;
      if (end - start >= 2 * minChars) yield { start, end, own: { start: own, end: own + CELL_BYTES } };
    }
  }
}

const [OTHER, ASCII, FOREIGN] = [0, 1, 2];

/** Of a unit of UTF-16. Control characters and those for private use are `OTHER`, and end most binary data within a few units. */
function kindOf(high: number, low: number): number {
  if (high === 0 && low < 0xa0) return IS_CHAR[low] === 1 ? ASCII : OTHER;
  return (high >= 0xe0 && high < 0xf9) || (high === 0xff && low >= 0xfe) ? OTHER : FOREIGN;
}

/** Whether it has a character beyond ASCII, a sign for the kernels, and a line end, which few of a program's many translations have. */
function needsUtf16(bytes: Uint8Array, high: number, minChars: number): boolean {
  let hasForeign = false;
  let hasStretch = false;
  let hasLineEnd = false;
  for (let at = 0, chars = 0; at < bytes.length; at += 2) {
    const low = bytes[at + 1 - high]!;
    chars = bytes[at + high] === 0 && low < 0x80 ? chars + 1 : 0;
    hasForeign ||= chars === 0;
    hasStretch ||= chars === minChars;
    hasLineEnd ||= chars > 0 && (low === LINE_FEED || low === RETURN);
    if (hasForeign && hasStretch && hasLineEnd) return true;
  }
  return false;
}

/**
 * Lines of wide text that have characters beyond ASCII, which `wideRuns` gives only in parts. Their bytes do not tell the byte orders
 * apart, so their units must lie at even offsets, as they do in a file of such text. A run begins and ends with ASCII, or with the text.
 */
export function* utf16Runs(
  text: Haystack,
  from: number,
  to: number,
  next: NextPlace,
  minChars: number,
  isBigEndian: boolean,
): Generator<EncodedRun> {
  const [floor, ceiling] = reachOf(text, from, to);
  const high = isBigEndian ? 0 : 1;
  const isReadable = (at: number): boolean => at >= floor && at < ceiling && text.upTo(at + 2) === at + 2;
  const kindAt = (at: number): number =>
    isReadable(at) ? kindOf(text.byteAt(at + high), text.byteAt(at + 1 - high)) : OTHER;
  const isChar = (at: number): boolean => kindAt(at) === ASCII;
  const isForeign = (at: number): boolean => kindAt(at) === FOREIGN;
  /** The first unit from `start` on, in steps of 2 or -2, that is not of the kind, or is `most` units on. */
  function past(start: number, step: number, kind: number, most: number): number {
    let at = start;
    for (let left = most; isReadable(at);) {
      // A stretch holds the bytes just after each of its positions.
      const { bytes, origin } = text.cover(at);
      const lowest = Math.max(floor, text.from);
      const highest = Math.min(ceiling, text.to, text.readableEnd - 1);
      for (; at >= lowest && at < highest; at += step)
        if (kindOf(bytes[at - origin + high]!, bytes[at - origin + 1 - high]!) !== kind || left-- === 0) return at;
    }
    return at;
  }
  const pastForeign = (at: number, step: number): number => past(at, step, FOREIGN, MAX_FOREIGN_CHARS);
  const lastChar = (at: number, step: number): number => {
    for (;;) {
      const after = past(at + step, step, ASCII, ceiling - floor);
      at = pastForeign(after, step);
      if (!isChar(at)) return after - step;
    }
  };
  let searchedTo = 0;
  function* runsAround(at: number): Generator<EncodedRun> {
    const first = lastChar(at, -2);
    const last = lastChar(at, 2);
    const after = pastForeign(last + 2, 2);
    const start = pastForeign(first - 2, -2) < 0 ? 0 : first;
    searchedTo = text.isFinal && after + 2 > text.readableEnd ? after : last + 2;
    for (let cell = cellAt(Math.max(first, from)); cell < Math.min(searchedTo, to); cell += CELL_BYTES) {
      const run = cellOfLine(start, searchedTo, cell);
      if (needsUtf16(text.slice(run.start, run.end), high, minChars))
        yield { ...run, own: { start: Math.max(cell, first), end: cell + CELL_BYTES } };
    }
  }
  /** A run that crosses a cut can have all its ASCII further off than the places there reach. */
  function* runsAcross(cut: number): Generator<EncodedRun> {
    const at = pastForeign(cut - (cut % 2) - 2, -2);
    if (at >= searchedTo && isChar(at)) yield* runsAround(at);
  }
  yield* runsAcross(from);
  for (let at = next(Math.max(from, searchedTo)); at < to; at = next(Math.max(at + 1, searchedTo))) {
    const unit = at - (at % 2);
    // The end of a narrow line is settled without the byte after it.
    if (unit + 1 >= text.readableEnd || !isChar(unit)) continue;
    // Programs are full of wide words that touch nothing beyond ASCII.
    const after = past(unit, 2, ASCII, ceiling - floor);
    if (isForeign(after) || isForeign(past(unit, -2, ASCII, ceiling - floor))) yield* runsAround(unit);
    else searchedTo = after;
  }
  if (to < text.readableEnd || !text.isFinal) yield* runsAcross(to);
}

/** Whether a run of wide text is a cell that goes on from an earlier one. */
export function isLaterCell({ start, own }: EncodedRun): boolean {
  return own !== undefined && start <= own.start - OVERLAP + 2;
}
