/** Long loops on the HTTP thread take turns with everyone else. An `await` alone does not: it lets no socket be read. */
import { setImmediate } from 'node:timers/promises';

const TURN_MS = 10;
/** A look at the clock costs more than a small item. */
const ITEMS_PER_LOOK = 256;

/** Gives a function to await in each round of one loop. */
export function breather(): () => Promise<void> | undefined {
  let since = performance.now();
  const pause = async (): Promise<void> => {
    await setImmediate();
    since = performance.now();
  };
  return () => (performance.now() - since > TURN_MS ? pause() : undefined);
}

/** Works on `most` items at a time. Unlike `p-limit`, it makes no promise for an item before its turn, and stops at a failure. */
export async function mapInTurns<T, R>(items: readonly T[], most: number, work: (item: T) => Promise<R>): Promise<R[]> {
  const results: R[] = [];
  const breathe = breather();
  for (let first = 0; first < items.length; first += most) {
    results.push(...(await Promise.all(items.slice(first, first + most).map(work))));
    await breathe();
  }
  return results;
}

/** `items.map(change)`, in turns with others. */
export async function mapBreathing<T, R>(items: readonly T[], change: (item: T, index: number) => R): Promise<R[]> {
  const results: R[] = [];
  const breathe = breather();
  for (const item of items) {
    if (results.push(change(item, results.length)) % ITEMS_PER_LOOK === 0) await breathe();
  }
  return results;
}
