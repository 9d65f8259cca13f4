/**
 * Most runs hold nothing: they are long words, which decode to noise, or lines with an ordinary escape. This decodes
 * many of them into one buffer and picks those that are worth a search of their own.
 */
import { KiB } from '../../base/limits.js';
import { lastNotAbove } from '../../base/search.js';
import { PADDING, TRAILING_PADDING } from '../../protocol/batch-layout.js';
import type { Span } from '../../protocol/hit.js';
import type { Haystack } from '../../regex/haystack.js';
import { DIGITS, isTextByte, MIN_DIGITS, STRETCH_BYTES, type DigitLayer } from '../../rules/encodings.js';
import type { HitFilter } from '../filters/hit-filter.js';
import type { HostSearcher } from '../host-search.js';
import type { RunCodec } from './codecs.js';
import { containerAt } from './containers.js';
import { PERCENT_ESCAPES, QUOTED_PRINTABLE, TEXT_ESCAPES } from './escapes.js';
import { decodesInPlace, inItsPlace } from './in-place.js';
import { keepsSpans, type Pass } from './passes.js';
import { isText, type EncodedRun } from './runs.js';

const MAX_SCREENED_BYTES = 4 * KiB;
const GROUP_BYTES = 32 * KiB;

/** Keeps their order. */
export function* promisingAmong(
  runs: Iterable<EncodedRun>,
  pass: Pass,
  outer: HitFilter,
  host: HostSearcher,
): Generator<EncodedRun> {
  let group: EncodedRun[] = [];
  let bytes = 0;
  for (const run of runs) {
    const isScreened = run.end - run.start <= MAX_SCREENED_BYTES && !host.hasSequentialRule;
    if (isScreened) group.push(run);
    if (isScreened && (bytes += run.end - run.start) < GROUP_BYTES) continue;
    yield* screen(group, pass, outer, host);
    [group, bytes] = [[], 0];
    if (!isScreened) yield run;
  }
  yield* screen(group, pass, outer, host);
}

function screen(runs: readonly EncodedRun[], pass: Pass, outer: HitFilter, host: HostSearcher): EncodedRun[] {
  const { set } = host.matchers;
  const isPromising = runs.map(() => false);
  const seesLine = decodesInPlace(set) && !keepsSpans(pass);
  const inPlace: { index: number; bytes: Buffer }[] = [];
  const room = runs.reduce((total, { start, end }) => total + end - start, 0);
  for (const index of withCandidates(runs.length, room, host, (index, buffer, from) => {
    const run = runs[index]!;
    const to = decodeRun(run, pass.codec, outer.haystack, buffer, from);
    // Where the kernels find signs, they tell of the runs within.
    if (containerAt(buffer, from, to) ?? (!set.findsSigns && mayHoldRun(buffer, from, to))) isPromising[index] = true;
    else if (seesLine && isText(buffer, from, to))
      inPlace.push({ index, bytes: inItsPlace(buffer.subarray(from, to), run, outer)!.bytes });
    return to;
  }))
    isPromising[index] = true;
  const lineRoom = inPlace.reduce((total, { bytes }) => total + bytes.length, 0);
  const write = (i: number, buffer: Uint8Array, from: number): number => from + inPlace[i]!.bytes.copy(buffer, from);
  for (const i of withCandidates(inPlace.length, lineRoom, host, write, set.traits.length))
    isPromising[inPlace[i]!.index] = true;
  return runs.filter((_, index) => isPromising[index]);
}

/** Which of so many texts have a candidate of a rule below `ruleEnd`. `write` returns where its text ends. */
function withCandidates(
  count: number,
  room: number,
  host: HostSearcher,
  write: (index: number, buffer: Uint8Array, from: number) => number,
  ruleEnd = Infinity,
): number[] {
  const found: number[] = [];
  if (count === 0) return found;
  const { segmentBytes } = host;
  const segments = Math.ceil(1 + (room + 2 * count + TRAILING_PADDING) / segmentBytes);
  const buffer = Buffer.allocUnsafe(segments * segmentBytes).fill(PADDING);
  const starts: number[] = [];
  let used = segmentBytes;
  for (let index = 0; index < count; index++) {
    starts.push(used);
    used = write(index, buffer, used) + 1;
  }
  const { pairs } = host.find(buffer, used, false, Infinity);
  for (let i = 0; i < pairs.length; i += 2) if (pairs[i + 1]! < ruleEnd) found.push(lastNotAbove(starts, pairs[i]!));
  return found;
}

function decodeRun({ start, end }: Span, codec: RunCodec, text: Haystack, target: Uint8Array, from: number): number {
  const { bytes, origin } = text.cover(start);
  // A view for each of so many runs would cost more than decoding them.
  return end <= text.to
    ? codec.decodeInto(bytes, start - origin, end - origin, target, from)
    : codec.decodeInto(text.slice(start, end), 0, end - start, target, from);
}

const ESCAPE_CODECS = [PERCENT_ESCAPES, TEXT_ESCAPES, QUOTED_PRINTABLE];
const OPENED = Array.from({ length: 256 }, (_, byte) => ESCAPE_CODECS.find(({ opens }) => opens[byte]));

function mayHoldRun(bytes: Uint8Array, start: number, end: number): boolean {
  for (let at = start, digits = 0; at < end; at++) {
    const byte = bytes[at]!;
    digits = DIGITS.base64.values[byte]! < 0 ? 0 : digits + 1;
    if (digits === MIN_DIGITS || OPENED[byte]?.lengthAt(bytes, at, end)) return true;
    if (byte === 0 && bytes[at + 2] === 0 && isTextByte(bytes[at + 1]!)) return true;
  }
  return false;
}

/** Whether the kernels are sure to find a sign in a run of digits. `decoded` is its text. */
export function hasSign({ isWrapped, isRealigned }: EncodedRun, layer: DigitLayer, decoded: Haystack): boolean {
  const length = decoded.readableEnd;
  const head = decoded.slice(0, Math.min(length, STRETCH_BYTES));
  if (isWrapped || (!isRealigned && (isText(head) || containerAt(head, 0, head.length)))) return true;
  const groupBytes = (DIGITS[layer].group * DIGITS[layer].bits) / 8;
  let [at, text, wide] = [0, 0, 0];
  let wasText = false;
  for (const chunk of decoded.chunks(0, length)) {
    for (const byte of chunk) {
      const isChar = isTextByte(byte);
      text = isChar ? text + 1 : 0;
      wide = isChar ? (wasText ? 1 : wide + 1) : byte === 0 && wasText ? wide + 1 : 0;
      wasText = isChar;
      if (++at % groupBytes === 0 && (text >= STRETCH_BYTES || (wide >= STRETCH_BYTES && !isChar))) return true;
    }
  }
  return false;
}
