/** Hits lie close together, so one block can have most of a scan's. Its candidates are then resolved by several workers. */
import { lastNotAbove } from '../base/search.js';
import type { Sliced } from '../protocol/worker.js';
import { UNLABELLED } from '../rules/tables/layout.js';

const MAX_SLICES = 16;
/** Opening an input and seeking its header take as long as so many candidates. */
const INPUT_COST = 8;
/** So many segments with unlabelled candidates count as one candidate. Most cost nothing, but those of a table cost more. */
const UNLABELLED_SHARE = 4;

/** Nothing if one worker is enough. The scan's inputs lie from `starts` to `ends`, and may be only some of the block's. */
export function sliced(
  pairs: Uint32Array,
  starts: readonly number[],
  ends: readonly number[],
  sliceCandidates: number,
): Sliced | undefined {
  if ((INPUT_COST + 1) * pairs.length < 2 * sliceCandidates) return undefined;
  const positions = weighed(pairs).sort();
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
  const shared = new Uint32Array(new SharedArrayBuffer(pairs.byteLength));
  shared.set(pairs);
  return { type: 'sliced', pairs: shared, cuts };
}

/** The positions of those that count. */
function weighed(pairs: Uint32Array): Uint32Array {
  const positions = new Uint32Array(pairs.length / 2);
  let count = 0;
  for (let i = 0, unlabelled = 0; i < pairs.length; i += 2)
    if (pairs[i + 1]! < UNLABELLED || unlabelled++ % UNLABELLED_SHARE === 0) positions[count++] = pairs[i]!;
  return positions.subarray(0, count);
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
