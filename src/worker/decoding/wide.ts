/** Finds UTF-16 without a byte order mark, in cells. Programs hold it by the megabyte, so the inner loops make no calls. */
import { isAscii } from 'node:buffer';
import type { Span } from '../../protocol/hit.js';
import type { Encoding } from '../../protocol/signatures.js';
import { LINE_FEED, type Haystack } from '../../regex/haystack.js';
import { isTextByte } from '../../rules/encodings.js';
import { peekInRun } from '../byte-runs.js';
import { CELL_BYTES, cellAt, cellOfLine, IN_WORD, OVERLAP, reachOf } from './cells.js';
import { RETURN } from './escapes.js';
import type { NextPlace } from './places.js';
import type { EncodedRun } from './runs.js';

const IS_CHAR = new Uint8Array(256).map((_, byte) => Number(isTextByte(byte)));

/** No run begins with the end of a narrow line, which can therefore be settled without the byte after it. */
function endsNarrowLine(text: Haystack, at: number): boolean {
  return text.byteAt(at) === LINE_FEED && at > text.begin && text.byteAt(at - 1) !== 0;
}

/** Whether a character, a zero and another character begin at `at`. */
function isLink(text: Haystack, at: number): boolean {
  if (at + 2 >= text.readableEnd) {
    // It throws if the rest may still come.
    if (IS_CHAR[text.peek(at)] === 1 && !endsNarrowLine(text, at) && text.peek(at + 1) === 0) text.peek(at + 2);
    return false;
  }
  const { bytes, origin } = text.cover(at);
  const i = at - origin;
  return bytes[i + 1] === 0 && IS_CHAR[bytes[i]!] === 1 && IS_CHAR[bytes[i + 2]!] === 1 && !endsNarrowLine(text, at);
}

/** The last character that links lead to from `from`, up to `ceiling`. */
function lastLinked(text: Haystack, from: number, ceiling: number): number {
  let at = from;
  while (at + 2 < ceiling && isLink(text, at)) {
    const { bytes, origin } = text.cover(at);
    const stop = (Math.min(ceiling, text.to) - 2 - origin) | 0;
    let i = (at + 2 - origin) | 0;
    while (i < stop && bytes[i + 1] === 0 && IS_CHAR[bytes[i + 2]!] === 1) i += 2;
    at = i + origin;
    if (i < stop) break;
  }
  return at;
}

/** The last character of a word that begins in the cell and reaches `cut`, since it may be a run itself. */
function endOfWideWord(text: Haystack, cell: number, cut: number): number {
  const isInWord = (byte: number): boolean => IN_WORD[byte]! >= 0 || byte === LINE_FEED || byte === RETURN;
  let start = cut;
  while (start >= cell && start - 2 >= text.begin && isInWord(text.byteAt(start - 2)) && isLink(text, start - 2))
    start -= 2;
  let last = cut;
  while (start >= cell && isInWord(peekInRun(text, start, last + 2)) && isLink(text, last)) last += 2;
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
  for (let at = next(Math.max(text.begin, from - 2)); at <= to; at = next(at + 1)) {
    // A run at the range's end starts within it only if it is big-endian.
    if ((at === to && at > text.begin && text.byteAt(at - 1) !== 0) || !isLink(text, at)) continue;
    let first = at;
    while (first - 2 >= floor && isLink(text, first - 2)) first -= 2;
    at = lastLinked(text, at, ceiling);
    for (let cell = cellAt(Math.max(first, from)); cell <= Math.min(at, to); cell += CELL_BYTES) {
      const head = Math.max(first, cell - OVERLAP + (first % 2));
      const cut = cell + CELL_BYTES + OVERLAP - 2 + (first % 2);
      const last = at < cut ? at : endOfWideWord(text, cell, cut);
      const isWholeLittle = text.peek(last + 1) === 0;
      const isWholeBig = head > text.begin && text.byteAt(head - 1) === 0;
      if (isSecond && isWholeLittle && isWholeBig) continue;
      // A text does not end with half a character.
      const isLikelier = head % 2 === 0 && text.peek(last + 1) >= 0;
      const isLittle = (isWholeLittle === isWholeBig ? isLikelier : isWholeLittle) !== isSecond;
      const start = isLittle ? head : isWholeBig ? head - 1 : head + 1;
      const end = !isLittle ? last + 1 : isWholeLittle ? last + 2 : last;
      const own = isLittle ? cell : cell - 1;
      if (end - start >= 2 * minChars) yield { start, end, own: { start: own, end: own + CELL_BYTES } };
    }
  }
}

/** For a run of `wideRuns`. */
export function byteOrderOf(text: Haystack, { start }: EncodedRun): Encoding {
  return text.byteAt(start) === 0 ? 'utf-16be' : 'utf-16le';
}

/** More characters beyond ASCII in a row than fit in this end wide text. Any two bytes of narrow text look like one. */
const MAX_FOREIGN_BYTES = 4096;

/** Control characters and those for private use are neither this nor ASCII, and end most binary data within a few units. */
function isForeign(high: number, low: number): boolean {
  return high === 0 ? low >= 0xa0 : high < 0xe0 || (high >= 0xf9 && (high < 0xff || low < 0xfe));
}

/** The units of UTF-16 at every second offset from `floor` up to `ceiling`. */
class Units {
  /** Where the last walk met a unit that it could not take, and whether it took any beyond ASCII. */
  stop = 0;
  hasForeign = false;

  /** `high` is the place of a unit's high byte. */
  constructor(
    private readonly text: Haystack,
    private readonly high: number,
    private readonly floor: number,
    private readonly ceiling: number,
  ) {}

  /** -1 out of reach. */
  valueAt(at: number): number {
    if (!this.isReadable(at)) return -1;
    const { bytes, origin } = this.text.cover(at);
    return (bytes[at - origin + this.high]! << 8) | bytes[at - origin + 1 - this.high]!;
  }

  isChar(at: number): boolean {
    const value = this.valueAt(at);
    return value >= 0 && value < 0x80 && IS_CHAR[value] === 1;
  }

  /** Reads the text after the unit at `from`, in steps of 2 or -2. Gives its last ASCII or, with `toFirst`, its first, or else `from`. */
  walk(from: number, step: number, toFirst = false): number {
    const { text, high } = this;
    let last = from;
    let at = from + step;
    let foreign = 0;
    let hasForeign = false;
    for (let isDone = false; !isDone && this.isReadable(at);) {
      // A stretch holds the bytes just after each of its positions.
      const { bytes, origin } = text.cover(at);
      const lowest = (Math.max(this.floor, text.from) - origin) | 0;
      const highest = (Math.min(this.ceiling, text.to, text.readableEnd - 1) - origin) | 0;
      let i = (at - origin) | 0;
      for (; i >= lowest && i < highest; i += step) {
        const upper = bytes[i + high]!;
        const lower = bytes[i + 1 - high]!;
        if (upper === 0 && IS_CHAR[lower] === 1) {
          last = i + origin;
          foreign = 0;
          if (toFirst) break;
        } else if (isForeign(upper, lower) && (foreign += 2) <= MAX_FOREIGN_BYTES) hasForeign = true;
        else break;
      }
      isDone = i >= lowest && i < highest;
      at = i + origin;
    }
    this.stop = at;
    this.hasForeign = hasForeign;
    return last;
  }

  /** Whether a run has a character beyond ASCII, and so many others in a row that the kernels see a sign. */
  isMixed({ start, end }: EncodedRun, minChars: number): boolean {
    const { text, high } = this;
    let hasForeign = false;
    let hasStretch = false;
    for (let at = start, chars = 0; at < end && !(hasForeign && hasStretch);) {
      const { bytes, origin } = text.cover(at);
      const stop = (Math.min(end, text.to) - origin) | 0;
      let i = (at - origin) | 0;
      for (; i < stop && !(hasForeign && hasStretch); i += 2) {
        chars = bytes[i + high] === 0 && bytes[i + 1 - high]! < 0x80 ? chars + 1 : 0;
        hasForeign ||= chars === 0;
        hasStretch ||= chars === minChars;
      }
      at = i + origin;
    }
    return hasForeign && hasStretch;
  }

  private isReadable(at: number): boolean {
    return at >= this.floor && at < this.ceiling && this.text.upTo(at + 2) === at + 2;
  }
}

/**
 * Wide text that has characters beyond ASCII, which `wideRuns` gives only in parts. Its units lie at even offsets, as
 * they do in a file of such text, or with `parity` 1 at odd ones. Most bytes look like such characters, so a run begins
 * with ASCII or with the text, and ends with ASCII, at a zero or with the text.
 */
export function utf16Runs(
  text: Haystack,
  from: number,
  to: number,
  next: NextPlace,
  minChars: number,
  isBigEndian: boolean,
  parity: 0 | 1,
): EncodedRun[] {
  const [floor, ceiling] = reachOf(text, from, to);
  // Whether a run goes on past the cells' reach can show only this much further off.
  const beyond = MAX_FOREIGN_BYTES + 2;
  const units = new Units(text, isBigEndian ? 0 : 1, Math.max(text.begin, floor - beyond), ceiling + beyond);
  const runs: EncodedRun[] = [];
  const skewOf = (at: number): number => (at + parity) % 2;
  let searchedTo = 0;
  function addRunsAround(at: number): void {
    const first = units.walk(at, -2);
    const start = units.stop < 0 && parity === 0 ? 0 : first;
    const hasForeign = units.hasForeign && start < at;
    const last = units.walk(at, 2);
    const { stop } = units;
    searchedTo = (text.isFinal && stop + 2 > text.readableEnd) || units.valueAt(stop) === 0 ? stop : last + 2;
    if (!hasForeign && !(units.hasForeign && searchedTo > at + 2)) return;
    const ownStart = start < first && first < firstLineEnd(text) ? start : first;
    for (let cell = cellAt(Math.max(first, from)); cell < Math.min(searchedTo, to); cell += CELL_BYTES) {
      const { start: head, end } = cellOfLine(start, searchedTo, cell);
      const run = {
        start: head + skewOf(head),
        end: end - skewOf(end),
        own: { start: Math.max(cell, ownStart), end: cell + CELL_BYTES },
      };
      if (units.isMixed(run, minChars)) runs.push(run);
    }
  }
  /** A run that crosses a cut can have all its ASCII further off than the places there reach. */
  function addRunsAcross(cut: number): void {
    const unit = cut - skewOf(cut);
    const before = units.walk(unit, -2, true);
    if (before < unit) {
      if (before >= searchedTo) addRunsAround(before);
    } else if (cut > 0 && parity === 0 && units.stop < 0 && searchedTo === 0) {
      const first = new Units(text, isBigEndian ? 0 : 1, 0, firstLineEnd(text)).walk(-2, 2, true);
      if (first >= 0) addRunsAround(first);
    }
  }
  addRunsAcross(from);
  for (let at = next(Math.max(from, searchedTo)); at < to; at = next(Math.max(at + 1, searchedTo))) {
    // In big-endian text, a sign can begin with the low byte of a character beyond ASCII.
    const unit = at - skewOf(at) + (isBigEndian && skewOf(at) === 1 && (at === 0 || text.byteAt(at - 1) !== 0) ? 2 : 0);
    // The end of a narrow line is settled without the byte after it.
    if (unit + 1 < text.readableEnd && units.isChar(unit)) addRunsAround(unit);
  }
  if (to < text.readableEnd || !text.isFinal) addRunsAcross(to);
  return runs;
}

const [ENDS_WORD, IN_ASCII_WORD, BEYOND_ASCII] = [0, 1, 2];
const ENDS_WORDS = new Set(Buffer.from('\0\t\n\r "\''));
/** Of a match, so many of its last units are compared, and two after it. */
const COMPARED_UNITS = 256;

/**
 * How unlike text some units are, whose first low byte is at `from`. Read in the wrong order, a character beyond ASCII gives
 * its high byte to the next one, which makes control characters and mixed words.
 */
function roughnessOf(text: Haystack, from: number, count: number, toHigh: 1 | -1): number {
  let roughness = 0;
  for (let at = from, last = ENDS_WORD; at < from + 2 * (count + 2); at += 2) {
    const [low, high] = [text.peek(at), text.peek(at + toHigh)];
    if (low === high && low <= 0) break;
    const isChar = high === 0 && IS_CHAR[low] === 1;
    if (!isChar && (low < 0 || high < 0 || !isForeign(high, low)))
      return at < from + 2 * count ? COMPARED_UNITS * 2 : roughness + 2;
    const kind = !isChar ? BEYOND_ASCII : ENDS_WORDS.has(low) ? ENDS_WORD : IN_ASCII_WORD;
    if (kind !== last && kind !== ENDS_WORD && last !== ENDS_WORD) roughness++;
    if (kind === BEYOND_ASCII && ENDS_WORDS.has(low)) roughness++;
    last = kind;
  }
  return roughness;
}

/** How much more a match at an odd offset is like text than the same bytes in the other order, whose units are one byte off. */
export function leadOfReading(text: Haystack, { start, end }: Span, encoding: Encoding): number {
  const toHigh = encoding === 'utf-16le' ? 1 : -1;
  const lowOf = (unit: number): number => (toHigh === 1 ? unit : unit + 1);
  // In the other order, the match's first character is lost.
  if (text.byteAt(lowOf(start) + toHigh) === 0 && text.peek(lowOf(start) - toHigh) !== 0) return 1;
  const count = Math.min(COMPARED_UNITS, (end - start) / 2);
  const from = lowOf(end - 2 * count);
  const lead = roughnessOf(text, from, count, toHigh === 1 ? -1 : 1) - roughnessOf(text, from, count, toHigh);
  // Read as little-endian, the last character of big-endian text merges with the byte after it.
  return lead || Number(toHigh === -1 && text.byteAt(end - 2) === 0 && text.peek(end) !== 0);
}

/** For spans that may be in different byte orders, and so one byte apart. */
export function holdsWide(outer: Span, inner: Span): boolean {
  return outer.start <= inner.start + 1 && inner.end + Math.max(-1, outer.start - inner.start) <= outer.end;
}

/** What comes before a text's first ASCII can begin a hit only if it is no line of narrow text, which a live stream must pass on. */
function firstLineEnd(text: Haystack): number {
  return text.inLineUpTo(0, MAX_FOREIGN_BYTES + 3) - 1;
}

/** Whether a run of wide text is a cell that goes on from an earlier one. */
export function isLaterCell({ start, own }: EncodedRun): boolean {
  return own !== undefined && start <= own.start - OVERLAP + 2;
}

/**
 * Whether a secret in the decoded text of a run of `utf16Runs` has a character beyond ASCII. Amid other bytes, one whose low byte is 0 or 1 is
 * more likely what stands between two strings of a program, as in .NET: the end of one and the length of the next.
 */
export function hasForeignChar(run: EncodedRun, decoded: Haystack, { start, end }: Span): boolean {
  const bytes = decoded.slice(start, end);
  if (isAscii(bytes)) return false;
  const isGlue = (char: string): boolean => char.charCodeAt(0) > 0xff && char.charCodeAt(0) % 0x100 <= 1;
  return run.start === 0 || isLaterCell(run) || !Array.from(bytes.toString()).some(isGlue);
}
