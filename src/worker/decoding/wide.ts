/** Finds UTF-16 without a byte order mark, in cells. Programs hold it by the megabyte, so the inner loops make no calls. */
import type { Span } from '../../protocol/hit.js';
import type { Encoding } from '../../protocol/signatures.js';
import { LINE_FEED, type Haystack } from '../../regex/haystack.js';
import { isTextByte } from '../../rules/encodings.js';
import { peekInRun } from '../byte-runs.js';
import { byteClass } from '../context/syntax.js';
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

/** Control characters, and those that are private or unassigned, are neither this nor ASCII, and end most binary data within a few units. */
function isForeign(high: number, low: number): boolean {
  return high === 0 ? low >= 0xa0 : high < 0xe0 || (high >= 0xf9 && (high < 0xff || (low > 0 && low < 0xfe)));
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
      if (!(parity === 1 && isMisread(text, run, isBigEndian)) && units.isMixed(run, minChars)) runs.push(run);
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

const isBlank = byteClass(/[\t\n\r ]/);
const isQuote = byteClass(/["']/);
const isInName = byteClass(/\w/);
/** The votes of a clear sign. A letter or digit alone beside a foreign word has only one. */
const CLEAR = 3;
/** On either side of a match's end. */
const COMPARED_BYTES = 512;

/**
 * What the units say for little-endian, from the one whose low byte is at `from` on, in steps of 2 or -2. Beside a character beyond
 * ASCII, only one order reads a unit as ASCII. That is likely right if it gives a blank or a quote, and wrong if it gives no text.
 */
function votesFrom(text: Haystack, from: number, step: number): number {
  const byteAt = (offset: number): number => (offset < text.begin ? -1 : text.peek(offset));
  let votes = 0;
  // It counts only once more wide text follows, since it may be for the bytes around that.
  let vote = 0;
  for (let at = from, low; Math.abs(at - from) < COMPARED_BYTES && (low = byteAt(at)) >= 0; at += step) {
    const side = Number(byteAt(at + 1) === 0) - Number(byteAt(at - 1) === 0);
    if (side === 0 && byteAt(at + 1) !== 0) continue;
    const isText = IS_CHAR[low] === 1 || low >= 0xa0;
    votes += vote;
    if (side === 0 && !isText) break;
    // A file begins and ends with a whole character.
    const isFirstOrLast = (toHigh: number): boolean =>
      byteAt(at + toHigh) === 0 && Math.min(byteAt(at - toHigh), byteAt(at + 2 * toHigh)) < 0;
    if (isText) votes += CLEAR * (Number(isFirstOrLast(1)) - Number(isFirstOrLast(-1)));
    const isAlone = !isInName(byteAt(at + 2 * side));
    if (isBlank(low) || (isQuote(low) && isAlone)) vote = CLEAR * side;
    else vote = -side * (isText || low === 0 ? Number(isAlone && isInName(low)) : CLEAR);
  }
  return votes;
}

/** Whether both ends of a long run are plainly in the other byte order, which spares most text a second search. */
function isMisread(text: Haystack, { start, end }: Span, isBigEndian: boolean): boolean {
  const [low, sign] = isBigEndian ? [1, -1] : [0, 1];
  const isAgainst = (from: number, step: number): boolean => sign * votesFrom(text, from + low, step) < -3 * CLEAR;
  return end - start > 2 * COMPARED_BYTES && isAgainst(start, 2) && isAgainst(end - 2, -2);
}

/** How much likelier a match's byte order is than the other, whose units are one byte off. */
function leadOfReading(text: Haystack, { start, end }: Span, encoding: Encoding): number {
  const isLittle = encoding === 'utf-16le';
  // In the other order, the match's first character is lost.
  if (isLittle && text.byteAt(start + 1) === 0 && start > text.begin && text.byteAt(start - 1) !== 0) return CLEAR;
  const last = isLittle ? end - 2 : end - 1;
  const votes = votesFrom(text, last, -2) + votesFrom(text, last + 2, 2);
  // A last low byte of 0 may end a string of the other order.
  return (isLittle ? votes : -votes) - (text.byteAt(last) === 0 ? CLEAR : 0);
}

/**
 * That of a match at an odd offset, where the other order has 0. Nothing if it is too unlikely to count. Little-endian text is far
 * more common, so that may have a clear sign against it.
 */
export function likelihoodOf(text: Haystack, match: Span, encoding: Encoding): number | undefined {
  const lead = leadOfReading(text, match, encoding);
  return lead < (encoding === 'utf-16le' ? -CLEAR : 0) - 1 ? undefined : lead - 0.5;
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

/** Whether a character beyond ASCII whose low byte is at `at` is more likely what stands between two strings of a program. */
function isGlue(text: Haystack, at: number, toHigh: 1 | -1): boolean {
  const high = text.byteAt(at + toHigh);
  if (text.byteAt(at) > 1 || high === 0) return false;
  // Wide ASCII goes on, one byte off.
  if ([4, 6].every((ahead) => text.peek(at + ahead) === 0 && IS_CHAR[text.peek(at + ahead + toHigh)] === 1))
    return true;
  // In .NET, a string ends with a 0 or a 1, and the next begins with its length.
  const isLength = toHigh === 1 && high % 2 === 1 && high < 0x80;
  return isLength && text.peek(at + high + 1) >> 1 === 0 && text.byteAt(at + high - 1) > 1;
}

/** Whether a secret in a run of `utf16Runs` has a character beyond ASCII, and lies in one string. */
export function hasForeignChar(text: Haystack, run: EncodedRun, { start, end }: Span, encoding: Encoding): boolean {
  const toHigh = encoding === 'utf-16le' ? 1 : -1;
  const isAmidBytes = run.start > 0 && !isLaterCell(run);
  let hasForeign = false;
  for (let at = toHigh === 1 ? start : start + 1; at < end; at += 2) {
    if (isAmidBytes && isGlue(text, at, toHigh)) return false;
    hasForeign ||= text.byteAt(at) >= 0x80 || text.byteAt(at + toHigh) !== 0;
  }
  return hasForeign;
}
