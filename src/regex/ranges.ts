/** A set of code points or bytes as sorted, disjoint, inclusive ranges: `[low, high, low, high, …]`. */
export type Ranges = readonly number[];

export const MAX_CODE_POINT = 0x10ffff;

/** Sorts and merges ranges given in any order. */
export function normalize(bounds: readonly number[]): Ranges {
  const span = MAX_CODE_POINT + 1;
  const packed = new Float64Array(bounds.length / 2).map((_, i) => bounds[2 * i]! * span + bounds[2 * i + 1]!);
  const merged: number[] = [];
  for (const range of packed.sort()) {
    const low = Math.floor(range / span);
    const high = range % span;
    const last = merged.length - 1;
    if (last > 0 && low <= merged[last]! + 1) merged[last] = Math.max(merged[last]!, high);
    else merged.push(low, high);
  }
  return merged;
}

export function union(sets: Iterable<Ranges>): Ranges {
  return normalize([...sets].flat());
}

export function complement(ranges: Ranges): Ranges {
  const gaps: number[] = [];
  let next = 0;
  for (let i = 0; i < ranges.length; i += 2) {
    if (ranges[i]! > next) gaps.push(next, ranges[i]! - 1);
    next = ranges[i + 1]! + 1;
  }
  if (next <= MAX_CODE_POINT) gaps.push(next, MAX_CODE_POINT);
  return gaps;
}

export function clip(ranges: Ranges, low: number, high: number): Ranges {
  const kept: number[] = [];
  for (let i = firstReaching(ranges, low); i < ranges.length && ranges[i]! <= high; i += 2) {
    kept.push(Math.max(low, ranges[i]!), Math.min(high, ranges[i + 1]!));
  }
  return kept;
}

/** Whether every value from `low` to `high` is in the set. */
export function covers(ranges: Ranges, low: number, high = low): boolean {
  const i = firstReaching(ranges, low);
  return i < ranges.length && ranges[i]! <= low && ranges[i + 1]! >= high;
}

export function countMembers(ranges: Ranges): number {
  let count = 0;
  for (let i = 0; i < ranges.length; i += 2) count += ranges[i + 1]! - ranges[i]! + 1;
  return count;
}

export function members(ranges: Ranges): number[] {
  const values: number[] = [];
  for (let i = 0; i < ranges.length; i += 2) {
    for (let value = ranges[i]!; value <= ranges[i + 1]!; value++) values.push(value);
  }
  return values;
}

/** Reads bounds from the characters of a string: `'09AF'` is 0-9 and A-F. */
export function rangesOf(bounds: string): Ranges {
  return normalize(Array.from(bounds, (bound) => bound.codePointAt(0)!));
}

function firstReaching(ranges: Ranges, value: number): number {
  let low = 0;
  let high = ranges.length / 2;
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (ranges[2 * middle + 1]! < value) low = middle + 1;
    else high = middle;
  }
  return 2 * low;
}
