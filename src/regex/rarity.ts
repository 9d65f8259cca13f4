/** A rough model of how often bytes occur in code, logs and prose. It steers speed only, never hits. */
import { fold } from './fold.js';

const SHARES: readonly (readonly [string, number])[] = [
  [' ', 0.18],
  ['et', 0.07],
  ['aoinsr', 0.045],
  ['lcdupm\n_0', 0.025],
  ['fhg,.()1\0', 0.015],
  ['bywvx="\'-/:2\t\r', 0.009],
  ['k3456789', 0.006],
  ['[]{};*<>#\\', 0.003],
];

const BYTE_SHARES = new Float64Array(256).fill(0.001);
for (const [chars, share] of SHARES) for (const char of chars) BYTE_SHARES[char.charCodeAt(0)] = share;
BYTE_SHARES.fill(0.003, 0x41, 0x5b);

export function byteShare(byte: number): number {
  return BYTE_SHARES[byte]!;
}

/** In any case. A rule with letters beyond ASCII is likely to meet text that is full of them. */
export function symbolShare(point: number): number {
  const folded = fold(point);
  return folded < 0x80 ? BYTE_SHARES[folded]! : folded < 0x800 ? 0.02 : 0.003;
}
