/** Tests on a secret alone: its entropy and its check digits. */
import type { Haystack } from '../../regex/haystack.js';
import type { RuleFilters } from '../../rules/rule.js';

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

type Validator = (haystack: Haystack, start: number, end: number) => boolean;

const isDigit = (byte: number): boolean => byte >= 0x30 && byte <= 0x39;
const isLetter = (byte: number): boolean => (byte | 0x20) >= 0x61 && (byte | 0x20) <= 0x7a;

/** Both pass over separators, so any way of grouping will do. `luhn` passes over letters too. */
export const VALIDATE: Record<NonNullable<RuleFilters['validator']>, Validator> = {
  luhn(haystack, start, end) {
    let sum = 0;
    let count = 0;
    for (let at = end - 1; at >= start; at--) {
      const byte = haystack.byteAt(at);
      if (!isDigit(byte)) continue;
      const value = (byte - 0x30) * (1 + (count++ % 2));
      sum += value > 9 ? value - 9 : value;
    }
    return count >= 2 && sum % 10 === 0;
  },

  iban(haystack, start, end) {
    const [SHORTEST, LONGEST] = [15, 34];
    let code = '';
    for (let at = start; at < end && code.length <= LONGEST; at++) {
      const byte = haystack.byteAt(at);
      if (isDigit(byte) || isLetter(byte)) code += String.fromCharCode(byte);
    }
    if (code.length < SHORTEST || code.length > LONGEST || !/^[a-z]{2}\d{2}/i.test(code)) return false;
    let remainder = 0;
    for (const char of code.slice(4) + code.slice(0, 4)) {
      const value = parseInt(char, 36);
      remainder = (remainder * (value > 9 ? 100 : 10) + value) % 97;
    }
    return remainder === 1;
  },
};
