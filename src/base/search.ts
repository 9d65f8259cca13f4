/** Binary searches. */

/** `test` must be false for the first items and true for the rest. */
export function firstWhere<T>(items: ArrayLike<T>, test: (item: T, index: number) => boolean): number {
  let low = 0;
  for (let high = items.length; low < high;) {
    const middle = (low + high) >>> 1;
    if (test(items[middle]!, middle)) high = middle;
    else low = middle + 1;
  }
  return low;
}

export function lastNotAbove(rising: ArrayLike<number>, value: number): number {
  let low = 0;
  for (let high = rising.length; high - low > 1;) {
    const middle = (low + high) >>> 1;
    if (rising[middle]! > value) high = middle;
    else low = middle;
  }
  return low;
}
