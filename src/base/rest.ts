/** Gives a thread's memory back once it has nothing to do. V8 collects only while code allocates, so it would stay taken. */
import { Session } from 'node:inspector/promises';
import type { MessagePort } from 'node:worker_threads';

const REST_MS = 5000;

/** After less work than this, there is little to collect. */
const MIN_WORK_MS = 50;

const releases: (() => void)[] = [];
let activeAtRest = 0;

/** `release` drops what is kept from one task for the next. */
export function whenResting(release: () => void): void {
  releases.push(release);
}

/** For a thread whose tasks come through `port`. */
export function restWhenIdle(port: MessagePort): void {
  const timer = setTimeout(() => void rest(), REST_MS).unref();
  port.on('message', () => timer.refresh());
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
