/** The names that secrets are kept under, and what their values are made of. */
import type { Allowlist } from '../../rule.js';
import { anyOf, re } from '../parts.js';

export const SECRET_NAME = anyOf(
  'secret',
  'token',
  'credentials?',
  '(?-i:_KEY)',
  '(?:api|access|auth|secret|private|app|master|signing|encryption|license)[_.-]?key',
);
export const PASSWORD_NAME = anyOf('pass(?:word|wd|phrase)', '[_.-]p(?:ass|wd)');
export const NAME_END = re`(?:[_.-]?(?:base|value|prod|production|live|dev|staging|\d))?`;
export const RANDOM = re`[\w+/][\w+/.~-]{15,}=*`;
const [NO_DIGIT, IN_RANDOM] = ['[A-Za-z_+/.~-]', re`[\w+/.~-]`];
/** Those of `RANDOM` that have a digit. Names seldom do, so the kernels can pass them over. */
export const RANDOM_WITH_DIGIT = `${anyOf(
  re`\d${IN_RANDOM}{15,}`,
  `[A-Za-z_+/]${anyOf(
    ...Array.from({ length: 14 }, (_, at) => re`${NO_DIGIT}{${at}}\d${IN_RANDOM}{${14 - at},}`),
    re`${NO_DIGIT}{14,}\d${IN_RANDOM}*`,
  )}`,
)}=*`;
/** Printable ASCII without quotes and backslashes; the second is also without what makes an expression or a list. */
export const QUOTED_CHAR = re`[!#-&(-\[\]-_a-~]`;
export const BARE_CHAR = re`[\w!#$%*+./:=?@^~-]`;

/** Fewer spellings than `IS`, so that the key of a short and common name can take in what follows it. */
export const IS_PLAINLY = re`(?:["']?[:=]| [:=]|  +=|["']\]? =)[=>]? *`;
/** Each name takes its operator along, which makes a rarer key than the name alone. */
export const assigned = (...names: string[]): string => anyOf(...names.map((name) => name + IS_PLAINLY));
/** A closing tag, or the end of a CDATA section. */
export const MARKUP_END = re`</[\w:.-]+>|\]\]>`;
export const LINE_END = re`[ \t]*(?: #|\r|(?m:$)|${MARKUP_END})`;

/** Before such a name, these make it a reference to a secret, or a token that grants nothing. */
export const OTHER_USE = `(?:${anyOf('existing', 'pull', 'page', 'next', 'continuation', 'pagination', 'idempotency', 'publickey')}[_.-]?)`;

/** For a pattern that takes `OTHER_USE` along, since patterns cannot look behind. */
export const NAMES_NO_SECRET: Allowlist = {
  description: 'The name of a secret that is kept elsewhere, or a place in a list',
  regexTarget: 'match',
  regexes: [`^(?i:${OTHER_USE})`],
};
