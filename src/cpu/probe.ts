/** Measures one host thread for the roofline. It blocks for about 30 ms. */
import { MiB } from '../base/limits.js';
import type { Measured } from '../policy/roofline.js';

/** More than a core's own caches hold. To pass the shared cache too would take longer than the whole measurement. */
const BYTES = 8 * MiB;
const TIMED_MS = 5;

const WARM_UP_CALLS = 4;
const ROUNDS = 1024;
const OPS_PER_ROUND = 16;
const ODD = 0x9e3779b1 | 0;

/** With no device to send bytes to, the upload is a copy in memory. */
export function measureHost(): Measured {
  // V8 optimises on another thread, so this starts early and is timed last. Until then it is 50 times slower.
  const words = Int32Array.of(1, 2, 3, 4);
  for (let i = 0; i < WARM_UP_CALLS; i++) mixWords(words);

  const bytes = Buffer.alloc(BYTES, 1);
  // Looking for an absent byte is `memchr`, which waits for memory. A loop in JavaScript would not.
  const bandwidthGbS = billionsPerSecond(BYTES, () => bytes.indexOf(0));
  const uploadGbS = billionsPerSecond(BYTES / 2, () => bytes.copy(bytes, BYTES / 2, 0, BYTES / 2));
  const computeGflops = billionsPerSecond(ROUNDS * OPS_PER_ROUND, () => mixWords(words));
  return { bandwidthGbS, computeGflops, uploadGbS };
}

/** The fastest call counts: the others ran before the compiler had optimised them, or lost the core for a while. */
function billionsPerSecond(unitsPerCall: number, work: () => unknown): number {
  let bestMs = Infinity;
  let now = performance.now();
  for (const deadline = now + TIMED_MS; now < deadline;) {
    const startedAt = now;
    work();
    now = performance.now();
    bestMs = Math.min(bestMs, now - startedAt);
  }
  return unitsPerCall / bestMs / 1e6;
}

/** The twin of `mix_words` in `probe.wgsl`. The words are stored, so the work cannot be dropped. */
function mixWords(words: Int32Array): void {
  let a = words[0]!;
  let b = words[1]!;
  let c = words[2]!;
  let d = words[3]!;
  for (let i = 0; i < ROUNDS; i++) {
    a = (Math.imul(a ^ (a >>> 15), ODD) + i) | 0;
    b = (Math.imul(b ^ (b >>> 15), ODD) + i) | 0;
    c = (Math.imul(c ^ (c >>> 15), ODD) + i) | 0;
    d = (Math.imul(d ^ (d >>> 15), ODD) + i) | 0;
  }
  words.set([a, b, c, d]);
}
