/** Medians and percentiles. Each is one of the values, never a mean of two. */

export function medianBy<T>(items: readonly T[], valueOf: (item: T) => number): T {
  return items.toSorted((a, b) => valueOf(a) - valueOf(b))[Math.floor(items.length / 2)]!;
}

export const median = (values: readonly number[]): number => medianBy(values, Number);

/** The least value that this share of them does not pass. */
export function percentile(values: readonly number[], share: number): number {
  return values.toSorted((a, b) => a - b)[Math.ceil(share * values.length) - 1]!;
}
