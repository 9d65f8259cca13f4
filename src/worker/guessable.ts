/**
 * Whether a secret could be found by trying guesses against its hash. Every secret could, unless it is long and looks
 * random: a mistake on that side only makes a fingerprint less exact, and one on the other gives a secret away.
 */
import { ruleAt, type RuleSet } from '../rules/rule-set.js';
import type { Rule } from '../rules/rule.js';

/**
 * By what a rule finds: the letters and digits that a secret needs, and the characters that a guessable one shows. With
 * its length, a few would pick a weak password out of a list.
 */
export const SECRET_KINDS = {
  /** It can look random, and still follow from a name and a date. */
  personal: { leastChars: Infinity, previewChars: 4 },
  /** It looks random whatever the password is. */
  passwordHash: { leastChars: Infinity, previewChars: 1 },
  password: { leastChars: 32, previewChars: 1 },
  other: { leastChars: 20, previewChars: 4 },
};

export type SecretKind = (typeof SECRET_KINDS)['other'];

/** About half of the pairs in random text are odd, and a tenth of those in words. */
const LEAST_ODD_SHARE = 0.3;
/** Shorter runs of random text too often pass for base64 of text. */
const LEAST_BASE64_CHARS = 20;

const kinds = new WeakMap<RuleSet, Map<number, SecretKind>>();

export function secretKindOf(set: RuleSet, rule: number): SecretKind {
  const known = kinds.get(set) ?? kinds.set(set, new Map()).get(set)!;
  return known.get(rule) ?? known.set(rule, kindOf(ruleAt(set, rule))).get(rule)!;
}

function kindOf({ id, regex = '', tags = [], validator }: Rule): SecretKind {
  if (validator !== undefined || tags.includes('pii')) return SECRET_KINDS.personal;
  const names = [id, ...tags].join();
  if (/hash(?!i)|ntlm/i.test(names)) return SECRET_KINDS.passwordHash;
  const isPassword = /pass|pw|generic|credential|login|auth(?![a-z])|connection|-url/i.test(names);
  return isPassword || /passw|pwd/i.test(regex) ? SECRET_KINDS.password : SECRET_KINDS.other;
}

const ALPHABET = 'ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/';
const SYMBOLS = 62;
/** Each byte's value in base64, or -1. Letters and digits come first. */
const VALUES = Int8Array.from({ length: 256 }, (_, byte) => ALPHABET.indexOf(String.fromCharCode(byte)));
/** By a character's place in its four, the bit that is clear in base64 of ASCII. */
const TOP_BITS = [32, 8, 2, 0];

const CONSONANTS_IN_WORDS =
  /bl|br|ch|ck|cl|cr|ct|dm|dr|fl|fr|ft|gh|gl|gr|ht|ld|lt|mb|mp|nc|nd|ng|nk|ns|nt|ph|pl|pr|rd|rk|rm|rn|rr|rs|rt|sh|sp|ss|st|sw|th|tr|ts|tt|wh|ll|mm|nn|pp/;
const KEYBOARD_ROWS = 'qwertyuiop asdfghjkl zxcvbnm abcdefghijklmnopqrstuvwxyz';

/** Whether two characters are rarely neighbours in words, numbers and walks along the keyboard. */
function isOdd(pair: string): boolean {
  const letters = pair.toLowerCase();
  if (/[+/]/.test(pair)) return false;
  if (/\d/.test(pair)) return /\D/.test(pair);
  if (/[a-z][A-Z]/.test(pair)) return true;
  if (KEYBOARD_ROWS.includes(letters) || CONSONANTS_IN_WORDS.test(letters)) return false;
  return /[jqxz]|[^aeiouy]{2}|[aiuy][ahuy]/.test(letters);
}

const PAIRS = ALPHABET.length ** 2;
/** 1 for each pair of letters and digits that is odd. */
let pairs: Uint8Array | undefined;
/** The last secret that had each pair, so that a repeat counts once. */
const lastSeenIn = new Uint8Array(PAIRS);
let secrets = 0;

export function isGuessable(kind: SecretKind, bytes: Uint8Array, start: number, end: number): boolean {
  const { leastChars } = kind;
  if (end - start < leastChars) return true;
  const oddPairs = (pairs ??= Uint8Array.from({ length: PAIRS }, (_, i) =>
    Number(isOdd(ALPHABET[Math.floor(i / ALPHABET.length)]! + ALPHABET[i % ALPHABET.length]!)),
  ));
  if (secrets === 0xff) lastSeenIn.fill((secrets = 0));
  const secret = ++secrets;
  let chars = 0;
  let odd = 0;
  for (let at = start; at < end; at++) {
    const runStart = at;
    let runChars = 0;
    let runOdd = 0;
    let topBits = 0;
    let last = SYMBOLS;
    for (let value; at < end && (value = VALUES[bytes[at]!]!) >= 0; at++, last = value) {
      topBits |= value & TOP_BITS[(at - runStart) & 3]!;
      if (value >= SYMBOLS) continue;
      runChars++;
      const pair = (last << 6) | value;
      // A branch on random text would be mispredicted half of the time.
      runOdd += oddPairs[pair]! & Number(lastSeenIn[pair] !== secret);
      lastSeenIn[pair] = secret;
    }
    // Base64 of text, as in a Basic header, only looks random.
    if (topBits === 0 && runChars >= LEAST_BASE64_CHARS) continue;
    chars += runChars;
    odd += runOdd;
  }
  // In a long secret most pairs are repeats, and far fewer are enough.
  return chars < leastChars || odd < LEAST_ODD_SHARE * Math.min(chars, 256);
}
