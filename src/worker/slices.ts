/** Hits lie close together, so one batch can have most of a scan's. Its candidates are then resolved by several workers. */
import { lastNotAbove } from '../base/search.js';
import type { Tuning } from '../protocol/tuning.js';
import { SHARES_PER_SLICE, type BatchTask, type Sliced } from '../protocol/worker.js';
import { sharedWords } from '../rules/packed-strings.js';
import type { Candidates } from './finder.js';
import { totalsOf } from './line-counts.js';
import { nextBit } from './marks.js';
import type { Slots } from './slots.js';

const MAX_SLICES = 16;
/** Opening an input and seeking its header take as long as so many candidates. */
const INPUT_COST = 8;
/** So does the header of an inner table. */
const TABLE_COST = 12;
/** So many marked segments count as one candidate. Most cost nothing, but those of a table cost more. */
const MARKS_PER_CANDIDATE = 4;
/** How much of a share a cut may move, to find a good place. */
const CUT_LEEWAY = 1 / 8;

/** The scan's inputs lie from `starts` to `ends`, and may be only some of a block's. */
interface InputEdges {
  readonly starts: ArrayLike<number>;
  readonly ends: readonly number[];
}

interface Searched extends InputEdges, Pick<Slots, 'slots' | 'length'> {
  readonly canBeCut: boolean;
  readonly mustBeHandedOn: boolean;
}

/** Nothing if this worker is to resolve them all. */
export function sliced(
  candidates: Candidates,
  { block, tuning }: BatchTask,
  { slots, length, canBeCut, mustBeHandedOn, ...own }: Searched,
  tableSign: number | undefined,
): Sliced | undefined {
  // It is better that such a batch overflows, and the next ones shrink.
  if (!block && candidates.pairs.length / 2 > MAX_SLICES * tuning.sliceCandidates) return undefined;
  const early = block?.inputStarts;
  const bounds = early ? { starts: early, ends: [...early.subarray(1), length] } : own;
  const cuts = cutsOf(candidates, bounds, tuning, tableSign);
  const shares = cuts.length + 1;
  if (!early && (!canBeCut || cuts.length < SHARES_PER_SLICE)) {
    if (!mustBeHandedOn) return undefined;
    cuts.length = 0;
  }
  const { pairs, marks, segments, segmentBytes, totals = totalsOf(segments) } = candidates;
  const kept = (words: Uint32Array): Uint32Array => (cuts.length > 0 ? shared(words) : words);
  const found = {
    pairs: kept(pairs),
    marks: kept(marks),
    segments: kept(segments),
    totals: kept(totals),
    segmentBytes,
  };
  if (!block && cuts.length === 0) return { type: 'sliced', found, length, places: undefined, cuts, shares };
  const places = slots.flatMap(({ file, origin, trustedEnd }) => (file === 0 ? { origin, trustedEnd } : []));
  return { type: 'sliced', found, length, places, cuts, shares };
}

function cutsOf(
  { pairs, marks }: Candidates,
  { starts, ends }: InputEdges,
  { sliceCandidates, segmentBytes }: Tuning,
  tableSign: number | undefined,
): number[] {
  const share = sliceCandidates / SHARES_PER_SLICE;
  const positions = weighed(pairs, marks, segmentBytes, tableSign);
  if ((INPUT_COST + 1) * positions.length < share) return [];
  positions.sort();
  let [total, input, lastInput] = [0, 0, -1];
  const costsBefore = positions.map((position) => {
    const before = total;
    while (position >= ends[input]!) input++;
    if (input === starts.length || position < starts[input]!) return before;
    total += input === lastInput ? 1 : 1 + INPUT_COST;
    lastInput = input;
    return before;
  });
  const count = Math.min(MAX_SLICES * SHARES_PER_SLICE, Math.round(total / share));
  const cuts = Array.from({ length: count - 1 }, (_, i) => {
    const at = lastNotAbove(costsBefore, ((i + 1) * total) / count);
    return cutAmong(positions.subarray(Math.max(0, at - 1), at + 1 + CUT_LEEWAY * share), starts);
  });
  return [...new Set(cuts)].sort((a, b) => a - b);
}

/** Between two inputs, or else in the widest gap, since a match across a cut must be followed while all after it wait. */
function cutAmong(positions: Uint32Array, starts: ArrayLike<number>): number {
  const lastStart = starts[lastNotAbove(starts, positions.at(-1)!)]!;
  if (lastStart > positions[0]!) return lastStart;
  let [from, to] = [positions[0]!, positions[0]!];
  for (let i = 1; i < positions.length; i++)
    if (positions[i]! - positions[i - 1]! > to - from) [from, to] = [positions[i - 1]!, positions[i]!];
  return Math.ceil((from + to) / 2);
}

function shared(words: Uint32Array): Uint32Array {
  if (words.buffer instanceof SharedArrayBuffer) return words;
  const copy = sharedWords(words.length);
  copy.set(words);
  return copy;
}

/** Each position as often as it counts. */
function weighed(pairs: Uint32Array, marks: Uint32Array, segmentBytes: number, tableSign?: number): Uint32Array {
  const added: number[] = [];
  const end = 32 * marks.length;
  for (let segment = -1, count = 0; (segment = nextBit(marks, segment + 1, end)) < end;)
    if (count++ % MARKS_PER_CANDIDATE === 0) added.push(segment * segmentBytes);
  for (let i = 0; i < pairs.length; i += 2)
    if (pairs[i + 1] === tableSign) for (let cost = 1; cost < TABLE_COST; cost++) added.push(pairs[i]!);
  const positions = new Uint32Array(added.length + pairs.length / 2);
  positions.set(added);
  for (let i = 0; i < pairs.length; i += 2) positions[added.length + i / 2] = pairs[i]!;
  return positions;
}

/** A copy of the pairs whose positions lie from `start` to `end`. */
export function pairsWithin(pairs: Uint32Array, start: number, end: number): Uint32Array {
  const kept = new Uint32Array(pairs.length);
  let length = 0;
  for (let i = 0; i < pairs.length; i += 2) {
    const position = (kept[length] = pairs[i]!);
    kept[length + 1] = pairs[i + 1]!;
    // They come in no order, so a branch would often be mispredicted.
    length += 2 * (Number(position >= start) & Number(position < end));
  }
  return kept.subarray(0, length);
}
