/** Hits lie close together, so one block can have most of a scan's. Its candidates are then resolved by several workers. */
import { lastNotAbove } from '../base/search.js';
import type { Tuning } from '../protocol/tuning.js';
import type { Sliced } from '../protocol/worker.js';
import { sharedWords } from '../rules/packed-strings.js';
import type { Candidates } from './finder.js';
import { nextBit } from './marks.js';

const MAX_SLICES = 16;
/** Opening an input and seeking its header take as long as so many candidates. */
const INPUT_COST = 8;
/** So does the header of an inner table. */
const TABLE_COST = 12;
/** So many marked segments count as one candidate. Most cost nothing, but those of a table cost more. */
const MARKS_PER_CANDIDATE = 4;

/** Nothing if one worker is enough. The scan's inputs lie from `starts` to `ends`, and may be only some of the block's. */
export function sliced(
  { pairs, marks }: Candidates,
  starts: readonly number[],
  ends: readonly number[],
  { sliceCandidates, segmentBytes }: Tuning,
  tableSign: number | undefined,
): Sliced | undefined {
  const positions = weighed(pairs, marks, segmentBytes, tableSign);
  if ((INPUT_COST + 1) * positions.length < sliceCandidates) return undefined;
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
  const count = Math.min(MAX_SLICES, Math.round(total / sliceCandidates));
  if (count < 2) return undefined;
  const cuts = Array.from(
    { length: count - 1 },
    (_, i) => positions[lastNotAbove(costsBefore, ((i + 1) * total) / count)]!,
  );
  return { type: 'sliced', found: { pairs: sharedCopy(pairs), marks: sharedCopy(marks) }, cuts };
}

function sharedCopy(words: Uint32Array): Uint32Array {
  const shared = sharedWords(words.length);
  shared.set(words);
  return shared;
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
    if (pairs[i]! < start || pairs[i]! >= end) continue;
    kept[length++] = pairs[i]!;
    kept[length++] = pairs[i + 1]!;
  }
  return kept.subarray(0, length);
}
