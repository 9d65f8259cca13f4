/** Running ahead of a reader. */
import { Readable } from 'node:stream';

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

/** The same values, all of which are sought once the first is, however slowly they are taken. */
export function buffered<T>(source: AsyncIterable<T>): AsyncIterable<T> {
  return Readable.from(source, { highWaterMark: Number.MAX_SAFE_INTEGER });
}
