/** Tests on a secret alone: its entropy and its check digits. */
import type { Haystack } from '../../regex/haystack.js';
import type { RuleFilters } from '../../rules/rule.js';

/** Over characters, each as a share of the length in bytes, and rounded in the same order as gitleaks does. */
export function entropyOf(haystack: Haystack, start: number, end: number, isBytes: boolean): number {
  const counts = new Map<number, number>();
  for (let at = start; at < end;) {
    const length = isBytes ? 1 : haystack.charLengthAt(at);
    const point = isBytes ? haystack.byteAt(at) : haystack.pointAt(at, length);
    counts.set(point, (counts.get(point) ?? 0) + 1);
    at += length;
  }
  let entropy = 0;
  for (const count of counts.values()) {
    const share = count * (1 / (end - start));
    entropy -= share * Math.log2(share);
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
