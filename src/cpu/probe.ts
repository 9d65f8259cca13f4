/** Measures one host thread for the roofline. It blocks for a few milliseconds. */
import { MiB } from '../base/limits.js';
import { instantiate } from '../base/wasm.js';
import type { Measured } from '../policy/roofline.js';
import { PROBE_CODE } from './probe-code.js';

/** A batch has just been read when it is searched, so it comes from the core's caches. */
const BYTES = MiB / 2;
const TIMED_MS = 1;
/** One pause of the thread can outlast that time. */
const MIN_CALLS = 16;
const ROUNDS = 4096;
/** As on a GPU, an operation is on 32 bits, so a vector instruction does four. */
const OPS_PER_ROUND = 4 * 32;

/** With no device to send bytes to, the upload is the copy into the kernels' memory. */
export function measureHost(): Measured {
  const { mixVectors } = instantiate(Buffer.from(PROBE_CODE, 'base64')) as { mixVectors: (rounds: number) => void };
  const mix = (): void => mixVectors(ROUNDS);
  // V8 optimises on another thread, so this is timed both first and last.
  const early = billionsPerSecond(ROUNDS * OPS_PER_ROUND, mix);
  const bytes = Buffer.alloc(BYTES, 1);
  // Looking for an absent byte is `memchr`, which waits for memory. A loop in JavaScript would not.
  const bandwidthGbS = billionsPerSecond(BYTES, () => bytes.indexOf(0));
  const uploadGbS = billionsPerSecond(BYTES / 2, () => bytes.copy(bytes, BYTES / 2, 0, BYTES / 2));
  const computeGflops = Math.max(early, billionsPerSecond(ROUNDS * OPS_PER_ROUND, mix));
  return { bandwidthGbS, computeGflops, uploadGbS };
}

/** The fastest call counts: the others ran before the compiler had optimised them, or lost the core for a while. */
function billionsPerSecond(unitsPerCall: number, work: () => unknown): number {
  let bestMs = Infinity;
  let now = performance.now();
  for (let calls = 0, deadline = now + TIMED_MS; now < deadline || calls < MIN_CALLS; calls++) {
    const startedAt = now;
    work();
    now = performance.now();
    bestMs = Math.min(bestMs, now - startedAt);
  }
  return unitsPerCall / bestMs / 1e6;
}
