/** What the kernels know of where an indicator may start. The exact test is `byteBefore` in src/worker/word-edges.ts. */
import { assertion, choice, type Node } from '../regex/ast.js';
import { NO_WORD_BEFORE } from '../regex/look.js';
import { parse } from '../regex/parse.js';
import { URL_SEPARATORS } from './rule.js';

/** The last bytes of any escape or terminal code. At a cut, the kernels see only four bytes of what came before. */
const ESCAPE_END = String.raw`\\[abfnrtv0]|\\x[0-9A-Fa-f]{2}|[0-9A-Fa-f]{4}|[\\#][0-7]{3}|[0-9;:\[(][A-Za-z]`;

/** So many hex digits are no coincidence, whatever stands beside them. */
export const LEAST_HASH_DIGITS = 32;

export const isHash = (text: string): boolean => text.length >= LEAST_HASH_DIGITS && /^[\da-f]+$/i.test(text);

/** Whether a letter can stand right beside a hit of this indicator. */
export function mayTouchWords(indicator: string): boolean {
  return URL_SEPARATORS.includes(indicator[0]!) || URL_SEPARATORS.includes(indicator.at(-1)!) || isHash(indicator);
}

let known: Node | undefined;

/** Matches up to each place that follows no word, or may follow an escape. */
export const apartLead = (): Node => (known ??= choice([assertion(NO_WORD_BEFORE), parse(ESCAPE_END)]));
