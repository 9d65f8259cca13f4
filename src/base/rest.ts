/** Gives a thread's memory back once it has nothing to do. V8 collects only while code allocates, so it would stay taken. */
import { Session } from 'node:inspector/promises';
import type { MessagePort } from 'node:worker_threads';
import { MiB } from './limits.js';

const REST_MS = 5000;

/** After less work than this, there is little to collect. */
const MIN_WORK_MS = 50;

/** From this size on, glibc always maps an allocation by itself. A smaller one may stay in its thread's heap when freed. */
const MAPPED_BYTES = 32 * MiB;

/** The process is quiet after so many looks, a second apart, at each of which it had used less CPU time than this. */
const [QUIET_LOOKS, QUIET_CPU_MS] = [4, 30];

/** A collection holds up the HTTP thread, so it is made only if the process has grown this much since the last. */
const MIN_GROWTH_BYTES = 48 * MiB;

const releases: (() => void)[] = [];
let activeAtRest = 0;

/** `release` drops what is kept from one task for the next. */
export function whenResting(release: () => void): void {
  releases.push(release);
}

/** At least `bytes`, for a buffer that is kept until the thread rests. Only what is used takes memory, and all goes back to the system. */
export function returnableBuffer(bytes: number): ArrayBuffer {
  return new ArrayBuffer(Math.max(bytes, MAPPED_BYTES));
}

/** For a thread whose tasks come through `port`. */
export function restWhenIdle(port: MessagePort): void {
  const timer = setTimeout(() => void rest(), REST_MS).unref();
  port.on('message', () => timer.refresh());
}

/** For the HTTP thread, which probes never leave quite idle. */
export function restWhenQuiet(): void {
  let [last, quietLooks, leastBytes] = [process.cpuUsage(), 0, Infinity];
  async function look(): Promise<void> {
    const { user, system } = process.cpuUsage(last);
    const bytes = process.memoryUsage.rss();
    last = process.cpuUsage();
    quietLooks = (user + system) / 1000 < QUIET_CPU_MS ? quietLooks + 1 : 0;
    leastBytes = Math.min(leastBytes, bytes);
    if (quietLooks !== QUIET_LOOKS || bytes - leastBytes < MIN_GROWTH_BYTES) return;
    leastBytes = bytes;
    await rest();
  }
  setInterval(() => void look(), 1000).unref();
}

async function rest(): Promise<void> {
  if (performance.eventLoopUtilization().active - activeAtRest < MIN_WORK_MS) return;
  for (const release of releases) release();
  const session = new Session();
  session.connect();
  await session.post('HeapProfiler.collectGarbage');
  session.disconnect();
  activeAtRest = performance.eventLoopUtilization().active;
}
