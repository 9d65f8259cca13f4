/** The same values, of which the first `count` are sought from now on rather than when they are asked for. */
export function begin<T>(source: AsyncGenerator<T>, count: number): AsyncGenerator<T> {
  const first = Array.from({ length: count }, () => source.next());
  // A failure is thrown in its turn.
  for (const next of first) next.catch(() => undefined);
  async function* values(): AsyncGenerator<T> {
    for (const coming of first) {
      const next = await coming;
      if (next.done) return;
      yield next.value;
    }
    yield* source;
  }
  return values();
}

/** The same values, all of which are sought from now on, however slowly they are taken. */
export function buffered<T>(source: AsyncIterable<T>): AsyncGenerator<T> {
  const waiting: T[] = [];
  let hasEnded = false;
  let wake = (): void => undefined;
  async function fill(): Promise<void> {
    try {
      for await (const value of source) if (waiting.push(value) === 1) wake();
    } finally {
      hasEnded = true;
      wake();
    }
  }
  const filled = fill();
  filled.catch(() => undefined);
  async function* values(): AsyncGenerator<T> {
    while (!hasEnded || waiting.length > 0) {
      if (waiting.length === 0) await new Promise<void>((resolve) => (wake = resolve));
      for (const value of waiting.splice(0)) yield value;
    }
    await filled;
  }
  return values();
}
