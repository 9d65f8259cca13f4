/**
 * Looks at the paths that a request names. One look is several trips to libuv's pool, each of which costs the HTTP
 * thread more than the system call takes. So many at once go to an input thread together, and a few need no thread.
 */
import type { Looks } from '../protocol/listing.js';
import { addThread, hasIdleThread, startTask } from './thread-pool.js';

const LEAST_GATHERED = 12;

/** `alone` must give what the thread's look of that kind does, and never fail. */
export function gathered<Kind extends keyof Looks>(
  kind: Kind,
  alone: (subject: Looks[Kind]['subject']) => Promise<Looks[Kind]['found']>,
): typeof alone {
  type Found = Looks[Kind]['found'];
  const waiting: { subject: Looks[Kind]['subject']; resolve: (found: Found | Promise<Found>) => void }[] = [];

  function look(): void {
    const asked = waiting.splice(0);
    const lookAlone = (): void => asked.forEach(({ subject, resolve }) => resolve(alone(subject)));
    if (asked.length < LEAST_GATHERED || !hasIdleThread()) {
      if (asked.length >= LEAST_GATHERED) addThread(1);
      lookAlone();
      return;
    }
    startTask<Found>({ type: 'look', kind, subjects: asked.map(({ subject }) => subject) }, 'short', {
      onEnd: (_, results) => (results ? asked.forEach(({ resolve }, i) => resolve(results[i])) : lookAlone()),
    });
  }

  return (subject) =>
    new Promise((resolve) => {
      if (waiting.push({ subject, resolve }) === 1) setImmediate(look);
    });
}
