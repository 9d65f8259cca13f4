/** glibc keeps freed memory in a heap for each thread, some hundred MiB in all, and Node.js has no call that returns it. */
import { promisify } from 'node:util';
import { free } from './buffers.js';
import { KiB, MiB } from './limits.js';

/** From this size on, glibc always maps an allocation by itself. A smaller one may stay in its thread's heap when freed. */
export const MAPPED_BYTES = 32 * MiB;

const [M_TRIM_THRESHOLD, M_MMAP_THRESHOLD] = [-1, -3];
/** What may stay free at the end of a heap: where glibc starts, and where it gets to by itself under load. */
const KEPT_BYTES = { little: 128 * KiB, much: 2 * MAPPED_BYTES };

interface Malloc {
  /** Returns the free pages within the heaps. Their ends shrink only as something is freed there. */
  trim(): Promise<unknown>;
  /** Until the result is called, the end of a heap goes back to the system as soon as it is free. Otherwise it is kept. */
  keepLittle(): () => void;
}

let loading: Promise<Malloc | undefined> | undefined;

/** Nothing on a system without glibc. From the first call on, it keeps much. */
export function malloc(): Promise<Malloc | undefined> {
  return (loading ??= load().catch(() => undefined));
}

/** For `keepLittle` to reach what this thread freed earlier. glibc looks at a heap's end only when 64 KiB or more are freed in it. */
export function shortenOwnHeap(): void {
  free(Buffer.allocUnsafeSlow(64 * KiB));
}

async function load(): Promise<Malloc> {
  const libc = (await import('koffi')).load('libc.so.6');
  const trim = promisify(libc.func('int malloc_trim(size_t)').async) as (pad: number) => Promise<unknown>;
  const mallopt = libc.func('int mallopt(int, int)');
  // Once either threshold is set, glibc adapts neither.
  mallopt(M_MMAP_THRESHOLD, MAPPED_BYTES);
  let callers = 0;
  function count(change: number): void {
    mallopt(M_TRIM_THRESHOLD, KEPT_BYTES[(callers += change) > 0 ? 'little' : 'much']);
  }
  count(0);
  return {
    trim: () => trim(0),
    keepLittle() {
      count(1);
      return () => count(-1);
    },
  };
}
