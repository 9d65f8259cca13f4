/** Other spellings of what rules seek. Layers turn them into the usual ones in the text, which costs nothing for each rule. */
import { isIPv4 } from 'node:net';
import type { Rule } from './rule.js';

export interface Spelling {
  /** A line counts if it has one. This is over bytes, read as Latin-1. */
  readonly sign: RegExp;
  /** The windows of signs fill their group. So a set that needs this one gets it as a hidden rule, whose keys join its literals. */
  readonly isKeyed: boolean;
  readonly isFor: (rule: Rule) => boolean;
}

export const SPELLINGS = {
  port: {
    sign: /:(?:443|80)[/?]/g,
    isKeyed: true,
    // Without a path, an indicator hits before any port.
    isFor: ({ indicator = false, literal = '' }) => indicator && /[^/:][/?]/.test(literal),
  },
  mapped: {
    sign: /:[Ff]{4}:[\dA-Fa-f]{1,4}:/g,
    isKeyed: true,
    isFor: ({ indicator = false, literal = '', address }) =>
      address === undefined ? indicator && isIPv4(literal) : !address.includes(':'),
  },
  fullwidth: {
    // Three digits, since full-width punctuation and a digit or two are in most lines of Chinese and Japanese.
    sign: /(?:\xef\xbc[\x90-\x99]){3}/g,
    isKeyed: false,
    isFor: ({ indicator = false, address }) => !indicator && address === undefined,
  },
} satisfies Record<string, Spelling>;

export type SpellingName = keyof typeof SPELLINGS;

export const SPELLING_NAMES = Object.keys(SPELLINGS) as SpellingName[];

export const keyedAmong = (names: readonly SpellingName[]): SpellingName[] =>
  names.filter((name) => SPELLINGS[name].isKeyed);
