/**
 * Most runs hold nothing: they are long words, which decode to noise, or lines with an ordinary escape. This decodes
 * many of them into one buffer and picks those that are worth a search of their own.
 */
import { totalLength } from '../../base/buffers.js';
import { KiB } from '../../base/limits.js';
import { lastNotAbove } from '../../base/search.js';
import { PADDING, TRAILING_PADDING } from '../../protocol/batch-layout.js';
import type { Span } from '../../protocol/hit.js';
import { Haystack } from '../../regex/haystack.js';
import { DIGITS, isTextByte, MIN_DIGITS, STRETCH_BYTES, type DigitLayer } from '../../rules/encodings.js';
import { SPELLINGS, type SpellingName } from '../../rules/spellings.js';
import type { Signed } from '../../rules/tables/run-signs.js';
import { decodesInPlace } from '../../rules/with-signs.js';
import { sortCandidates } from '../candidates.js';
import { isLineEnd } from '../context/syntax.js';
import type { HitFilter } from '../filters/hit-filter.js';
import type { HostSearcher } from '../host-search.js';
import { matchesAsItIs } from './as-is.js';
import type { RunCodec } from './codecs.js';
import { containerAt, otherFormatOf } from './containers.js';
import { PERCENT_ESCAPES, QUOTED_PRINTABLE, TEXT_ESCAPES } from './escapes.js';
import { inItsPlace } from './in-place.js';
import { keepsSpans, keepsText, PASSES, showsTables, type Pass } from './passes.js';
import { isText, type EncodedRun } from './runs.js';
import { tellsOfTable } from './tables.js';

const MAX_SCREENED_BYTES = 4 * KiB;
const GROUP_BYTES = 32 * KiB;
/** Shorter runs are too many to ask each for its format. */
const MIN_FILE_BYTES = 128;

/** A log can have these within a run of each line: JSON in JSON, or a URL with both a port and a percent escape. */
const SCREENED_TWICE = PASSES.filter(({ signed }) => signed === 'escape' || signed === 'port');

/** What a run's decoded text may hold. */
export interface Promising {
  readonly run: EncodedRun;
  mayMatch: boolean;
  /** The runs within it, where the kernels have told. */
  signs: Signed[] | undefined;
}

/** Serves one line after another. */
const origins = new Int32Array(MAX_SCREENED_BYTES + 1);

/** Keeps their order. */
export function* promisingAmong(
  runs: Iterable<EncodedRun>,
  pass: Pass,
  outer: HitFilter,
  host: HostSearcher,
): Generator<Promising> {
  let group: EncodedRun[] = [];
  let bytes = 0;
  for (const run of runs) {
    const isScreened = run.end - run.start <= MAX_SCREENED_BYTES && !host.hasSequentialRule;
    if (isScreened) group.push(run);
    if (isScreened && (bytes += run.end - run.start + 1) < GROUP_BYTES) continue;
    yield* screen(group, pass, outer, host);
    [group, bytes] = [[], 0];
    if (!isScreened) yield { run, mayMatch: true, signs: undefined };
  }
  if (group.length > 0) yield* screen(group, pass, outer, host);
}

function screen(runs: readonly EncodedRun[], pass: Pass, outer: HitFilter, host: HostSearcher): Promising[] {
  const { matchers } = host;
  const { set } = matchers;
  const ruleCount = set.traits.length;
  const promising = new Array<Promising | undefined>(runs.length);
  const promisingAt = (index: number): Promising =>
    (promising[index] ??= { run: runs[index]!, mayMatch: false, signs: set.findsSigns ? [] : undefined });
  const seesLine = decodesInPlace(set) && !keepsSpans(pass);
  const inPlace: { index: number; bytes: Buffer }[] = [];
  const room = (pass.codec.growth ?? 1) * runs.reduce((total, { start, end }) => total + end - start, 0);
  const { buffer, starts, pairs } = candidatesIn(runs.length, room, host, (index, buffer, from) => {
    const run = runs[index]!;
    const to = decodeRun(run, pass.codec, outer.haystack, buffer, from);
    const isFile =
      pass.kind === 'digits' &&
      to - from >= MIN_FILE_BYTES &&
      otherFormatOf(Buffer.from(buffer.buffer, buffer.byteOffset + from, to - from));
    if (isFile) promisingAt(index);
    if (containerAt(buffer, from, to) ?? (!set.findsSigns && mayHoldRun(buffer, from, to, set.spellings)))
      promisingAt(index);
    if (seesLine && isText(buffer, from, to))
      inPlace.push({ index, bytes: inItsPlace(buffer.subarray(from, to), run, outer)!.bytes });
    return to;
  });
  for (let i = 0; i < pairs.length;) {
    const [index, rule] = [lastNotAbove(starts, pairs[i]!), pairs[i + 1]!];
    const [start, end] = [starts[index]!, starts[index + 1]! - 1];
    const anchors: number[] = [];
    for (; pairs[i + 1] === rule && pairs[i]! <= end; i += 2) if (pairs[i]! < end) anchors.push(pairs[i]! - start);
    if (tellsOfTable(set, rule)) {
      // A header needs a line after it.
      const mayBeTable = rule === set.tableSign || buffer.subarray(start + (anchors[0] ?? 0), end).some(isLineEnd);
      if (mayBeTable && showsTables(pass)) promisingAt(index).mayMatch = true;
      continue;
    }
    if (rule === set.tableSign || (rule >= ruleCount && pass.spelling)) continue;
    if (rule >= ruleCount) {
      // A sign in the last byte rests on the line feed that was put after it, as in each heading underlined with `=`.
      if (start + (anchors[0] ?? 0) < end - 1) promisingAt(index).signs!.push(...set.signs!.of[rule - ruleCount]!);
    } else if (pass.kind !== 'line' || promising[index]?.mayMatch) promisingAt(index).mayMatch = true;
    else {
      // Few lines have a candidate, so only those are mapped.
      const run = runs[index]!;
      pass.codec.trace(outer.haystack.slice(run.start, run.end), origins);
      const line = { run, bytes: buffer.subarray(start, end), origins };
      if (!matchesAsItIs(rule, anchors, line, outer, matchers)) promisingAt(index).mayMatch = true;
    }
  }
  const lineRoom = inPlace.reduce((total, { bytes }) => total + bytes.length, 0);
  const lines = candidatesIn(
    inPlace.length,
    lineRoom,
    host,
    (i, target, from) => from + inPlace[i]!.bytes.copy(target, from),
  );
  for (let i = 0; i < lines.pairs.length; i += 2) {
    if (lines.pairs[i + 1]! < ruleCount)
      promisingAt(inPlace[lastNotAbove(lines.starts, lines.pairs[i]!)]!.index).mayMatch = true;
  }
  for (const inner of keepsText(pass) ? SCREENED_TWICE : []) {
    const hasOnlyIt = (one: Promising | undefined): boolean =>
      one?.mayMatch === false && one.signs?.every((sign) => sign === inner.signed) === true;
    const indexes = runs.map((_, index) => index).filter((index) => hasOnlyIt(promising[index]));
    const texts = indexes.map((index) => buffer.subarray(starts[index], starts[index + 1]! - 1));
    const kept = withCandidateInLine(texts, inner, host);
    for (const [i, index] of indexes.entries()) if (!kept.has(i)) promising[index] = undefined;
  }
  return promising.filter((one) => one !== undefined);
}

/** Which of the texts have a line that has a candidate or a sign once the pass has decoded it. */
function withCandidateInLine(texts: readonly Uint8Array[], pass: Pass, host: HostSearcher): Set<number> {
  const lines = texts.flatMap((bytes, text) => {
    const runs = pass.runsIn(Haystack.ofBytes(bytes), 0, bytes.length, (at) => at, true);
    return Array.from(runs, ({ start, end }) => ({ text, start, end }));
  });
  const { starts, pairs } = candidatesIn(lines.length, totalLength(texts), host, (i, buffer, from) => {
    const { text, start, end } = lines[i]!;
    return pass.codec.decodeInto(texts[text]!, start, end, buffer, from);
  });
  const found = new Set<number>();
  for (let i = 0; i < pairs.length; i += 2) found.add(lines[lastNotAbove(starts, pairs[i]!)]!.text);
  return found;
}

/** So many texts, each followed by a line feed, and their candidates by rule and position. */
interface Candidates {
  readonly buffer: Uint8Array;
  /** And where another would start. */
  readonly starts: readonly number[];
  readonly pairs: Uint32Array;
}

const NO_CANDIDATES: Candidates = { buffer: new Uint8Array(0), starts: [], pairs: new Uint32Array(0) };

/** `write` returns where its text ends. */
function candidatesIn(
  count: number,
  room: number,
  host: HostSearcher,
  write: (index: number, buffer: Buffer, from: number) => number,
): Candidates {
  if (count === 0) return NO_CANDIDATES;
  const { segmentBytes } = host;
  const segments = Math.ceil(1 + (room + count + TRAILING_PADDING) / segmentBytes);
  const buffer = Buffer.allocUnsafe(segments * segmentBytes).fill(PADDING);
  const starts = [segmentBytes];
  for (let index = 0; index < count; index++) starts.push(write(index, buffer, starts[index]!) + 1);
  const { pairs } = host.find(buffer, starts[count]!, false, Infinity);
  return { buffer, starts, pairs: sortCandidates(pairs) };
}

function decodeRun({ start, end }: Span, codec: RunCodec, text: Haystack, target: Buffer, from: number): number {
  const { bytes, origin } = text.cover(start);
  // A view for each of so many runs would cost more than decoding them.
  return end <= text.to
    ? codec.decodeInto(bytes, start - origin, end - origin, target, from)
    : codec.decodeInto(text.slice(start, end), 0, end - start, target, from);
}

const ESCAPE_CODECS = [PERCENT_ESCAPES, TEXT_ESCAPES, QUOTED_PRINTABLE];
const OPENED = Array.from({ length: 256 }, (_, byte) => ESCAPE_CODECS.find(({ opens }) => opens[byte]));

function mayHoldRun(bytes: Uint8Array, start: number, end: number, spellings: readonly SpellingName[]): boolean {
  for (let at = start, digits = 0; at < end; at++) {
    const byte = bytes[at]!;
    digits = DIGITS.base64.values[byte]! < 0 ? 0 : digits + 1;
    if (digits === MIN_DIGITS || OPENED[byte]?.lengthAt(bytes, at, end)) return true;
    if (byte === 0 && bytes[at + 2] === 0 && isTextByte(bytes[at + 1]!)) return true;
  }
  const text = Buffer.from(bytes.buffer, bytes.byteOffset + start, end - start).toString('latin1');
  return spellings.some((name) => text.search(SPELLINGS[name].sign) >= 0);
}

/** Two bits for each of the last bytes: 1 for text, and 2 for a NUL. A branch on noise would mostly be mispredicted. */
const KINDS = new Uint8Array(256).map((_, byte) => (byte === 0 ? 2 : Number(isTextByte(byte))));
const stretchOf = (twoKinds: string): number => parseInt(twoKinds.repeat(STRETCH_BYTES / 2), 4);
const [STRETCH_BITS, TEXT_STRETCH, WIDE_STRETCH] = ['33', '11', '12'].map(stretchOf) as [number, number, number];

/** Whether the kernels are sure to find a sign in a run of digits. `decoded` is its text. */
export function hasSign({ hasWrapSign, isRealigned }: EncodedRun, layer: DigitLayer, decoded: Haystack): boolean {
  const length = decoded.readableEnd;
  const head = decoded.slice(0, Math.min(length, STRETCH_BYTES));
  const container = containerAt(head, 0, head.length);
  const isArchive = layer === 'base64' && (container === 'gzip' || container === 'zip');
  if (hasWrapSign || isArchive || (!isRealigned && (container !== undefined || isText(head)))) return true;
  const groupBytes = (DIGITS[layer].group * DIGITS[layer].bits) / 8;
  let [at, kinds] = [0, 0];
  for (const chunk of decoded.chunks(0, length)) {
    for (let i = 0; i < chunk.length; i++) {
      kinds = ((kinds << 2) | KINDS[chunk[i]!]!) & STRETCH_BITS;
      if ((kinds === TEXT_STRETCH || kinds === WIDE_STRETCH) && (at + i + 1) % groupBytes === 0) return true;
    }
    at += chunk.length;
  }
  return false;
}
