/**
 * Most runs of base64 or hex digits are long words, which decode to noise. This decodes many of them into one buffer
 * and picks those that are worth a search of their own.
 */
import { KiB } from '../../base/limits.js';
import { lastNotAbove } from '../../base/search.js';
import { PADDING, TRAILING_PADDING } from '../../protocol/batch-layout.js';
import type { Haystack } from '../../regex/haystack.js';
import type { HitFilter } from '../filters/hit-filter.js';
import type { HostSearcher } from '../host-search.js';
import { decodeDigits, DIGITS, PERCENT, type DigitLayer } from './codecs.js';
import { decodesInPlace, inItsPlace } from './in-place.js';
import { isText, MIN_DIGITS, type EncodedRun } from './runs.js';

const MAX_SCREENED_BYTES = 4 * KiB;

/** Keeps their order. */
export function promisingAmong(
  runs: readonly EncodedRun[],
  outer: HitFilter,
  host: HostSearcher,
): readonly EncodedRun[] {
  const { set } = host.matchers;
  if (set.regexes.some((rule) => rule.isSequential)) return runs;
  const isScreened = ({ layer, start, end }: EncodedRun): boolean =>
    layer !== 'percent' && end - start <= MAX_SCREENED_BYTES;
  const isPromising = runs.map((run) => !isScreened(run));
  const screened = [...runs.keys()].filter((i) => !isPromising[i]);
  const seesLine = decodesInPlace(set);
  const inPlace = new Map<number, Buffer>();

  const room = screened.reduce((total, i) => total + runs[i]!.end - runs[i]!.start, 0);
  const decoded = withCandidates(screened, room, host, (i, buffer, from) => {
    const to = decodeRun(runs[i]!, outer.haystack, buffer, from);
    if (mayHoldRun(buffer, from, to)) isPromising[i] = true;
    else if (seesLine && isText(buffer, from, to))
      inPlace.set(i, inItsPlace(buffer.subarray(from, to), runs[i]!, outer)!.bytes);
    return to;
  });
  const lineRoom = [...inPlace.values()].reduce((total, bytes) => total + bytes.length, 0);
  const inLines = withCandidates(
    [...inPlace.keys()],
    lineRoom,
    host,
    (i, buffer, from) => from + inPlace.get(i)!.copy(buffer, from),
  );
  return runs.filter((_, i) => isPromising[i]! || decoded.has(i) || inLines.has(i));
}

/** The keys of the texts in which the kernels find something. `write` returns where its text ends. */
function withCandidates(
  keys: readonly number[],
  room: number,
  host: HostSearcher,
  write: (key: number, buffer: Uint8Array, from: number) => number,
): Set<number> {
  const found = new Set<number>();
  if (keys.length === 0) return found;
  const { segmentBytes } = host;
  const segments = Math.ceil(1 + (room + keys.length + TRAILING_PADDING) / segmentBytes);
  const buffer = Buffer.allocUnsafe(segments * segmentBytes).fill(PADDING);
  const starts: number[] = [];
  let used = segmentBytes;
  for (const key of keys) {
    starts.push(used);
    used = write(key, buffer, used) + 1;
  }
  const { pairs } = host.find(buffer, used, false, Infinity);
  for (let i = 0; i < pairs.length; i += 2) found.add(keys[lastNotAbove(starts, pairs[i]!)]!);
  return found;
}

function decodeRun({ layer, start, end }: EncodedRun, text: Haystack, target: Uint8Array, from: number): number {
  const { bytes, origin } = text.cover(start);
  // A view for each of so many runs would cost more than decoding them.
  return end <= text.to
    ? decodeDigits(layer as DigitLayer, bytes, start - origin, end - origin, target, from)
    : decodeDigits(layer as DigitLayer, text.slice(start, end), 0, end - start, target, from);
}

/** Padding follows `end`. */
function mayHoldRun(bytes: Uint8Array, start: number, end: number): boolean {
  const isHex = (at: number): boolean => DIGITS.hex.values[bytes[at] ?? 0]! >= 0;
  for (let at = start, digits = 0; at < end; at++) {
    digits = DIGITS.base64.values[bytes[at]!]! < 0 ? 0 : digits + 1;
    if (digits === MIN_DIGITS || (bytes[at] === PERCENT && isHex(at + 1) && isHex(at + 2))) return true;
  }
  return false;
}
