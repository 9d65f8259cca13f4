/** Calls `work` for each item, at most `width` at a time, and begins no more after a failure. */
export async function inParallel<T>(
  items: readonly T[],
  width: number,
  work: (item: T, index: number) => Promise<void>,
): Promise<void> {
  let next = 0;
  const takeTurns = async (): Promise<void> => {
    try {
      while (next < items.length) await work(items[next]!, next++);
    } finally {
      next = items.length;
    }
  };
  await Promise.all(Array.from({ length: Math.min(width, items.length) }, takeTurns));
}
