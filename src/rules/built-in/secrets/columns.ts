/** Columns of secrets, as browsers, password managers, databases and cloud consoles export them. */
import type { Allowlist } from '../../rule.js';
import { anyOf, fallbacks, re } from '../parts.js';
import { KEY_ENTROPY, SECRET_LABEL } from './names.js';
import { NOT_RANDOM, REFERENCE, shorterThan, TEXT } from './non-secrets.js';

/** The name must end here, so that `password_hint` is none. */
const column = (name: string): string => re`(?i:${name})(?: ?[(\[][\w ]{1,20}[)\]])?[*:]?"? {0,40}[,;|\t\r\n]`;

/** Any text can be a password here, so little is left out. */
const NO_VALUE: Allowlist = {
  description: 'Too short, blanked out, a variable, or a fact about the password',
  regexes: [
    re`^.{0,3}$|^[*.xX#_:•-]+$|^(?:\$\{.*\}|\{\{.*\}\}|<.*>|\[[\w -]+\]|%\w+%)$`,
    re`(?i)^(?:true|false|null|none|empty|(?:en|dis)abled|required|optional|not[ _]\w+|string|text|varchar.*|sha2?[_-]?(?:1|256|512)|redacted|changeme)$`,
    re`^\d{4}-\d\d-\d\d(?:[T ]\d|$)|(?: .*){6}`,
  ],
};

const PASSWORD = anyOf(
  'pass(?:w(?:or)?d|wort|phrase)',
  re`\bpass`,
  re`(?:\b|_)pwd`,
  'mot de passe',
  'contraseña',
  'kennwort',
);

// prettier-ignore
export const COLUMN_RULES = fallbacks([
  ['generic-column-password', "Cell in a table's column of passwords", 'medium',
    column(PASSWORD), { column: true, allow: [NO_VALUE] }],
  ['generic-column-secret', "Cell in a table's column of keys, tokens or secrets", 'low',
    column(SECRET_LABEL), { column: true, minEntropy: KEY_ENTROPY, allow: [shorterThan(16), NO_VALUE, NOT_RANDOM, REFERENCE, TEXT] }],
]);
