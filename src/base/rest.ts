/** Gives a thread's memory back once it has nothing to do. V8 collects only while code allocates, so it would stay taken. */
import { setFlagsFromString } from 'node:v8';
import { measureMemory } from 'node:vm';
import { BroadcastChannel, type MessagePort, type Worker } from 'node:worker_threads';
import { MiB } from './limits.js';
import { malloc, MAPPED_BYTES, shortenOwnHeap } from './malloc.js';

const REST_MS = 5000;
/** V8 shrinks the young heap, of up to 32 MiB, only at a collection that follows another by five seconds with little allocated. */
const SHRINK_MS = 5100;

/** A thread that is not needed for a quick answer ends after this long without work. */
export const SPARE_THREAD_MS = 9000;

/** After less work than this, and with a heap that has grown less, there is little to collect. */
const [MIN_WORK_MS, MIN_HEAP_GROWTH] = [50, 4 * MiB];

/** A main thread is looked at once a second. It was quiet if it worked, and had others scan, less than this. */
const [QUIET_MS, QUIET_BYTES] = [50, MiB];

/** By quiet looks in a row: ahead of the other threads' rest, its own, after theirs, and after the spare ones' end. */
const LOOKS = { begin: 3, rest: 4, trim: 6, end: 12 };

/** A collection slows the HTTP thread down, so it is made only if the process has grown this much since the last. */
const MIN_GROWTH_BYTES = 48 * MiB;

/** On this, a main thread tells the others that the whole process rests. */
const CHANNEL = 'hitstream-rest';

const releases: (() => void)[] = [];
let atRest = { ms: 0, heapBytes: 0 };
/** Whether the whole process rests. Only its main thread knows. */
let isResting = false;

const activeMs = (): number => performance.eventLoopUtilization().active;
const heapBytes = (): number => process.memoryUsage().heapTotal;

/** For a process whose threads all rest, before they start. V8's own way to shrink a heap drops optimised code too. */
export function stopMemoryReducer(): void {
  setFlagsFromString('--no-memory-reducer');
}

/** For all threads' collections. `--optimize-for-size` would also leave a tiny young heap to a thread that starts meanwhile. */
function compactHeaps(compacts: boolean): void {
  setFlagsFromString(compacts ? '--compact-on-every-full-gc' : '--no-compact-on-every-full-gc');
}

/** `release` drops what is kept from one task for the next. */
export function whenResting(release: () => void): void {
  releases.push(release);
}

/** At least `bytes`, for a buffer that is kept until the thread rests. Only what is used takes memory, and all goes back to the system. */
export function returnableBuffer(bytes: number): ArrayBuffer {
  return new ArrayBuffer(Math.max(bytes, MAPPED_BYTES));
}

/** For a thread that refreshes the result with each task. */
export function restTimer(): NodeJS.Timeout {
  // If it rested while others were busy, its heap was not compacted, and glibc kept up to 64 MiB of what it freed.
  const main = new BroadcastChannel(CHANNEL);
  main.onmessage = () => void collectGarbage().then(shortenOwnHeap);
  main.unref();
  return setTimeout(() => void rest(), REST_MS).unref();
}

/** For a thread whose tasks come through `port`. */
export function restWhenIdle(port: MessagePort): void {
  const timer = restTimer();
  port.on('message', () => timer.refresh());
}

/** Nothing is freed in a thread's heap after its end, so what glibc keeps of it then, up to 64 MiB, would stay taken. */
export async function endSpareThread(thread: Worker): Promise<void> {
  const keepMore = (await malloc())?.keepLittle();
  await thread.terminate();
  keepMore?.();
}

/** For a main thread, which probes never leave quite idle. It also returns what all threads have freed to the system. */
export function restWhenQuiet(): { noteScanned(bytes: number): void } {
  let [lastMs, scanned, quietLooks, leastBytes] = [activeMs(), 0, 0, 0];
  let hasGrown = false;
  let keepMore: (() => void) | undefined;
  const others = new BroadcastChannel(CHANNEL);
  others.unref();
  async function setResting(rests: boolean): Promise<void> {
    if (isResting === rests) return;
    isResting = rests;
    compactHeaps(rests);
    const glibc = await malloc();
    if (rests) keepMore = glibc?.keepLittle();
    else keepMore?.();
    if (rests) others.postMessage('rest');
  }
  async function look(): Promise<void> {
    quietLooks = activeMs() - lastMs < QUIET_MS && scanned < QUIET_BYTES ? quietLooks + 1 : 0;
    scanned = 0;
    const bytes = process.memoryUsage.rss();
    leastBytes = Math.min(leastBytes, bytes);
    hasGrown ||= bytes - leastBytes >= MIN_GROWTH_BYTES;
    if (quietLooks === LOOKS.begin && hasGrown) await setResting(true);
    if (quietLooks === 0 || quietLooks === LOOKS.end) await setResting(false);
    if (isResting && quietLooks === LOOKS.rest) await rest();
    if (isResting && quietLooks >= LOOKS.trim) {
      await (await malloc())?.trim();
      [hasGrown, leastBytes] = [false, process.memoryUsage.rss()];
    }
    lastMs = activeMs();
    timer.refresh();
  }
  const timer = setTimeout(() => void look(), 1000).unref();
  return {
    noteScanned(bytes) {
      if ((scanned += bytes) >= QUIET_BYTES && isResting) void setResting(false);
    },
  };
}

async function rest(): Promise<void> {
  if (activeMs() - atRest.ms < MIN_WORK_MS && heapBytes() - atRest.heapBytes < MIN_HEAP_GROWTH) return;
  for (const release of releases) release();
  await collectGarbage();
  setTimeout(() => void collectGarbage(), SHRINK_MS).unref();
  atRest = { ms: activeMs(), heapBytes: heapBytes() };
}

/**
 * A forced collection would also drop the shapes of short-lived objects, and with them all optimised code, so that the
 * next scans took several times as long. This call starts an ordinary one.
 */
async function collectGarbage(): Promise<void> {
  // It warns that it is experimental, which is nothing that a user can act on.
  const printers = process.listeners('warning');
  process.removeAllListeners('warning');
  // Moving its heap would hold the HTTP thread up for 2 ms a MiB.
  if (isResting) compactHeaps(false);
  await measureMemory({ execution: 'eager' });
  if (isResting) compactHeaps(true);
  for (const printer of printers) process.on('warning', printer);
}
