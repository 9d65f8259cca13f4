/**
 * Other spellings of what rules seek. Layers turn them into the usual ones in the text, which costs nothing for each rule. A set
 * whose rules can gain from one has its sign as a hidden rule. That is found by its keys, since the windows of signs fill their group.
 */
import { isIPv4 } from 'node:net';
import type { Rule } from './rule.js';

export interface Spelling {
  /** A line counts if it has one. This is over bytes, read as Latin-1. */
  readonly sign: RegExp;
  /** The same for the kernels, which read characters. */
  readonly keyedSign: string;
  isFor(rule: Rule): boolean;
}

const inAscii = (sign: RegExp): Omit<Spelling, 'isFor'> => ({ sign, keyedSign: `(?i)${sign.source}` });

export const SPELLINGS = {
  port: {
    ...inAscii(/:(?:443|80)[/?]/g),
    // Without a path, an indicator hits before any port.
    isFor: ({ indicator = false, literal = '' }) => indicator && /[^/:][/?]/.test(literal),
  },
  mapped: {
    ...inAscii(/:ffff:[\da-f]{1,4}:/gi),
    isFor: ({ indicator = false, literal = '', address }) =>
      address === undefined ? indicator && isIPv4(literal) : !address.includes(':'),
  },
  fullwidth: {
    // Full-width punctuation, and a digit or two, are in most lines of Chinese and Japanese.
    sign: /(?:\xef\xbc[\x90-\x99]){3}/g,
    keyedSign: String.raw`[\x{ff10}-\x{ff19}]{3}`,
    isFor: ({ indicator = false, address }) => !indicator && address === undefined,
  },
} satisfies Record<string, Spelling>;

export type SpellingName = keyof typeof SPELLINGS;

export const SPELLING_NAMES = Object.keys(SPELLINGS) as SpellingName[];
