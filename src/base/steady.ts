/** Settings of V8 that a process with many busy threads does better with. */
import { executionAsyncResource } from 'node:async_hooks';
import { setFlagsFromString } from 'node:v8';

const kept: object[] = [];

/**
 * Node.js 20 optimises a function after little use, as if spare cores did that. But every thread compiles its own copy,
 * and in the first scans that takes more CPU time than they do. Later versions have a cheaper compiler, and no such flag.
 */
export function optimiseLater(): void {
  if (process.versions.node.startsWith('20.')) setFlagsFromString('--interrupt-budget=270000');
}

/** V8 learns two things from chance events, and then takes longer over every request. Call before the first full collection. */
export function keepSpeedSteady(): void {
  // If most objects from one place in the code outlive a collection, as in a first burst, V8 makes all later ones in the
  // old heap. There each holds on to its request until a full collection.
  setFlagsFromString('--no-allocation-site-pretenuring');
  // A full collection that finds no tick drops their shape, and `nextTick` then takes four times as long.
  process.nextTick(() => kept.push(executionAsyncResource()));
}
