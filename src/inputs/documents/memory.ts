/**
 * The memory that the documents in hand may take, across all input threads. Shares are granted in the order in which
 * they were asked for, so small documents cannot keep a large one waiting.
 */
import { setTimeout as sleep } from 'node:timers/promises';
import { MiB } from '../../base/limits.js';

/** Running totals in MiB, which may wrap around: what was asked for, and what was given back. */
const [ASKED, RETURNED] = [0, 1];
const POLL_MS = 5;

/** It can be sent to a thread. */
export interface DocumentMemory {
  readonly totals: Int32Array;
  /** What this thread has asked for and not given back. */
  readonly own: Int32Array;
}

const counters = (count: number): Int32Array => new Int32Array(new SharedArrayBuffer(4 * count));
const totals = counters(2);

export function memoryForThread(): DocumentMemory {
  return { totals, own: counters(1) };
}

/** For a thread that has ended. */
export function returnAll({ totals, own }: DocumentMemory): void {
  Atomics.add(totals, RETURNED, Atomics.exchange(own, 0, 0));
}

/** Runs `task` once `bytes` fit within `limit`, which they must do alone. */
export async function withMemory<T>(
  { totals, own }: DocumentMemory,
  bytes: number,
  limit: number,
  task: () => Promise<T>,
): Promise<T> {
  const share = Math.ceil(bytes / MiB);
  Atomics.add(own, 0, share);
  const end = Atomics.add(totals, ASKED, share) + share;
  try {
    while (((end - Atomics.load(totals, RETURNED)) | 0) > Math.ceil(limit / MiB)) await sleep(POLL_MS);
    return await task();
  } finally {
    Atomics.sub(own, 0, share);
    Atomics.add(totals, RETURNED, share);
  }
}
