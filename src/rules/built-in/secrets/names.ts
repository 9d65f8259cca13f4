/** The names that secrets are kept under, and what their values are made of. */
import type { Allowlist } from '../../rule.js';
import { anyOf, NAME_OPENING, re } from '../parts.js';

const COMMON_NAMES = ['secret', 'token', '(?-i:_KEY)'];
const RARE_NAME = anyOf(
  'credentials?',
  '(?:api|access|auth|secret|private|app|master|signing|encryption|license)[_.-]?key',
);
export const SECRET_NAME = anyOf(...COMMON_NAMES, RARE_NAME);
/** As people write it above a column or in a report. */
export const SECRET_LABEL = anyOf('secret', 'token', '(?:api|access|secret|private)[ _-]?key');
export const PASSWORD_NAME = anyOf('pass(?:word|wd|phrase)', '[_.-]p(?:ass|wd)');
const NAME_SUFFIX = re`(?:base|value|prod|production|live|dev|staging|\d)`;
export const NAME_END = `(?:[_.-]?${NAME_SUFFIX})?`;
/** `SECRET_NAME`, `NAME_END` and an operator, spelled so that the keys of common words take in what follows them. */
export function secretBefore(operator: string): string {
  const ends = ['', NAME_SUFFIX, `[_.-]${NAME_SUFFIX}`];
  const common = COMMON_NAMES.flatMap((name) => ends.map((end) => name + end + operator));
  return `(?i:${anyOf(...common, RARE_NAME + NAME_END + operator)})`;
}
/** Of the random keys of 16 hex digits, one in six has under 3 bits a character, and one in 200 under this. */
export const KEY_ENTROPY = 2.6;
export const RANDOM = re`[\w+/][\w+/.~-]{15,}=*`;

/**
 * At least so many digits and `others`, with a digit among them, that start with a digit or one of `firsts`. Names seldom
 * have a digit, so the kernels can pass them over.
 */
export function longWithDigit(least: number, firsts: string, others: string): string {
  const [other, any] = [`[${others}]`, re`[\d${others}]`];
  const early = Array.from({ length: least - 2 }, (_, at) => re`${other}{${at}}\d${any}{${least - 2 - at},}`);
  return anyOf(re`\d${any}{${least - 1},}`, `[${firsts}]${anyOf(...early, re`${other}{${least - 2},}\d${any}*`)}`);
}

/** Those of `RANDOM` that have a digit. */
export const RANDOM_WITH_DIGIT = `${longWithDigit(16, 'A-Za-z_+/', 'A-Za-z_+/.~-')}=*`;
/** Printable ASCII without quotes and backslashes; the second is also without what makes an expression or a list. */
export const QUOTED_CHAR = re`[!#-&(-\[\]-_a-~]`;
export const BARE_CHAR = re`[\w!#$%*+./:=?@^~-]`;
export const FOREIGN = re`[\x{a1}-\x{fffc}\x{10000}-\x{10ffff}]`;
/** A string with its escapes, whose inside is a group. */
export const quoted = (least: number): string =>
  anyOf(re`"((?:[^"\\\x00-\x1f]|\\[ -~]){${least},})"`, re`'((?:[^'\\\x00-\x1f]|\\[ -~]|''){${least},}\\?)'`);
/** The same without spaces. */
export const QUOTED_KEY = anyOf(re`"((?:[!#-\[\]-~]|\\[!-~]){16,})"`, re`'((?:[!-&(-\[\]-~]|\\[!-~]|''){16,}\\?)'`);

/** Fewer spellings than `IS`, so that the key of a short and common name can take in what follows it. */
export const IS_PLAINLY = re`(?:["']?[:=]| [:=]|  +=|["']\]? =)[=>]? *`;
export const SETS = '(?: ?= ?|: )';
/** Each name takes its operator along, which makes a rarer key than the name alone. */
export const assigned = (...names: string[]): string => anyOf(...names.map((name) => name + IS_PLAINLY));
/** A closing tag, or the end of a CDATA section. */
export const MARKUP_END = re`</[\w:.-]+>|\]\]>`;
export const LINE_END = re`[ \t]*(?: #|\r|(?m:$)|${MARKUP_END})`;
/** Or the end of the JSON string that a line was logged in. */
export const MESSAGE_END = anyOf(LINE_END, re`"(?:, ?"|\}(?:[^!-~]|["'),;<\\\]{}]|[.:|]\s|$))`);

/** Before such a name, these make it a reference to a secret, or a token that grants nothing. */
export const OTHER_USE = `(?:${anyOf('existing', 'pull', 'page', 'next', 'continuation', 'pagination', 'idempotency', 'publickey')}[_.-]?)`;

/** The names with their endings, in any case. */
export const PASSWORD = `(?i:${PASSWORD_NAME}${NAME_END})`;
export const SECRET = `(?i:${OTHER_USE}?${SECRET_NAME}${NAME_END})`;

/** For a pattern that takes `OTHER_USE` along, since patterns cannot look behind. */
export const NAMES_NO_SECRET: Allowlist = {
  description: 'The name of a secret that is kept elsewhere, or a place in a list',
  regexTarget: 'match',
  regexes: [`^(?i:${OTHER_USE})|^${NAME_OPENING}(?i:${OTHER_USE}${SECRET_NAME})`],
};
