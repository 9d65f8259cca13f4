/** The entropy of a secret. */
import type { Haystack } from '../../regex/haystack.js';

/** Most secrets are ASCII, and a `Map` would be most of the work. */
const asciiCounts = new Float64Array(0x80);

/** Over characters, each as a share of the length in bytes, and rounded in the same order as gitleaks does. */
export function entropyOf(haystack: Haystack, start: number, end: number, isBytes: boolean): number {
  const points: number[] = [];
  let otherCounts: Map<number, number> | undefined;
  asciiCounts.fill(0);
  for (let at = start, length; at < end; at += length) {
    const byte = haystack.byteAt(at);
    length = isBytes || byte < 0x80 ? 1 : haystack.charLengthAt(at);
    if (byte < 0x80) {
      if (asciiCounts[byte]!++ === 0) points.push(byte);
      continue;
    }
    const point = isBytes ? byte : haystack.pointAt(at, length);
    const count = (otherCounts ??= new Map<number, number>()).get(point) ?? 0;
    if (count === 0) points.push(point);
    otherCounts.set(point, count + 1);
  }
  let entropy = 0;
  let [lastCount, term] = [0, 0];
  for (const point of points) {
    const count = point < 0x80 ? asciiCounts[point]! : otherCounts!.get(point)!;
    if (count !== lastCount) {
      const share = count * (1 / (end - start));
      [lastCount, term] = [count, share * Math.log2(share)];
    }
    entropy -= term;
  }
  return entropy;
}
