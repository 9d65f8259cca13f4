/**
 * Most runs of base64 or hex digits are long words, which decode to noise. This decodes many of them into one buffer
 * and picks those that are worth a search of their own.
 */
import { decodeDigits, DIGITS, PERCENT } from '../hits/decoding/codecs.js';
import { isText, MIN_DIGITS, type EncodedRun } from '../hits/decoding/runs.js';
import { KiB } from '../limits.js';
import type { Haystack } from '../regex/haystack.js';
import { lastNotAbove } from '../search.js';
import { PADDING, TRAILING_PADDING } from './batch-layout.js';
import type { HostSearcher } from './host-search.js';

const MAX_SCREENED_BYTES = 4 * KiB;

/** Keeps their order. */
export function promisingAmong(runs: readonly EncodedRun[], text: Haystack, host: HostSearcher): EncodedRun[] {
  const { segmentBytes } = host;
  if (host.matchers.set.regexes.some((rule) => rule.isSequential)) return [...runs];
  const room = runs.reduce((total, { start, end }) => total + Math.min(end - start, MAX_SCREENED_BYTES) + 1, 0);
  const buffer = new Uint8Array(segmentBytes * Math.ceil(1 + (room + TRAILING_PADDING) / segmentBytes)).fill(PADDING);
  const starts: number[] = [];
  let used = segmentBytes;
  const isPromising = runs.map(({ layer, start, end }) => {
    starts.push(used);
    if (layer === 'percent' || end - start > MAX_SCREENED_BYTES) return true;
    const { bytes, origin } = text.cover(start);
    const [from, to] = [used, end <= text.to ? decodeDigits(layer, bytes, start - origin, end - origin, buffer, used) : decodeDigits(layer, text.slice(start, end), 0, end - start, buffer, used)];
    used = to + 1;
    return isText(buffer, from, to) || mayHoldRun(buffer, from, to);
  });
  const { survivors } = host.find(buffer, used, false, Infinity);
  for (let i = 0; i < survivors.length; i += 2) isPromising[lastNotAbove(starts, survivors[i]!)] = true;
  return runs.filter((_, i) => isPromising[i]);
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
