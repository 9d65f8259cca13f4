/** V8 learns two things from chance events, never unlearns them, and then takes longer over every request. */
import { executionAsyncResource } from 'node:async_hooks';
import { setFlagsFromString } from 'node:v8';

const kept: object[] = [];

/** For a process that serves requests, before its first full collection. */
export function keepSpeedSteady(): void {
  // If most objects from one place in the code outlive a collection, as in a first burst, V8 makes all later ones in the
  // old heap. There each holds on to its request until a full collection.
  setFlagsFromString('--no-allocation-site-pretenuring');
  // A full collection that finds no tick drops their shape, and `nextTick` then takes four times as long.
  process.nextTick(() => kept.push(executionAsyncResource()));
}
