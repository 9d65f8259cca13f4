/** Values under names that say less, or say more after the telling word. The value must then look more like a secret. */
import type { Allowlist } from '../../rule.js';
import { ALNUM, anyOf, fallbacks, QUOTE, re } from '../parts.js';
import {
  assigned,
  BARE_CHAR,
  IS_PLAINLY,
  LINE_END,
  MARKUP_END,
  OTHER_USE,
  QUOTED_CHAR,
  RANDOM_WITH_DIGIT,
} from './names.js';
import { NO_KEY, NO_PASSWORD, SAMPLE } from './non-secrets.js';

const PASSWORD = anyOf(`["'](${QUOTED_CHAR}{7,})["']`, `(${BARE_CHAR}{7,})${LINE_END}`);
const SUFFIX = re`(?:_[A-Za-z0-9]{1,12}){1,2}`;

const ABOUT_A_SECRET: Allowlist = {
  description: 'A name whose end says that it only describes a secret',
  regexTarget: 'match',
  regexes: [
    re`(?i)^\w*_${anyOf(
      'ids?|name|ref|arn|file|path|dir|ur[il]|endpoint|version|type|kind|prefix|suffix|hash|digest|sha\\d*|md5|checksum|fingerprint',
      'field|label|hint|prompt|title|text|message|msg|error|header|param|env|var|address|contract|program|mint',
      'policy|pattern|regexp?|re|format|chars|alphabet|length|len|min|max|mode|method|algorithm|encryption|cmd|command|at|time|date',
    )}(?:_\w+)?["' :=]`,
  ],
};

/** One with digits at its end alone, or in one group, is mostly a name. */
const FEW_DIGITS: Allowlist = { regexes: [re`^\D*\d*\D*$`], unlessRandom: true };

// prettier-ignore
export const OTHER_NAME_RULES = fallbacks([
  ['generic-suffixed-password', 'Value assigned to `PASSWORD_ADMIN` or the like', 'low',
    `(?i:password)${SUFFIX}${IS_PLAINLY}${PASSWORD}`, { minEntropy: 2.5, allow: [...NO_PASSWORD, ABOUT_A_SECRET] }],
  ['generic-suffixed-secret', 'Random value assigned to `TOKEN_CI` or the like', 'low',
    `(?i:${OTHER_USE}?(?:token|secret|api_?key))${SUFFIX}${IS_PLAINLY}${QUOTE}?(${RANDOM_WITH_DIGIT})`, { minEntropy: 3, allow: [...NO_KEY, ABOUT_A_SECRET] }],
  ['generic-translated-password', 'Value assigned to a word for password in another language, or to `dbpass`', 'low',
    `(?i:${assigned('passwort', 'kennwort', 'wachtwoord', 'senha', 'contrase(?:ñ|n)a', 'mot_?de_?passe', 'dbpass', 'dbpwd')})${PASSWORD}`,
    { minEntropy: 2.5, allow: NO_PASSWORD }],
  ['generic-listed-password', 'Unquoted password among other fields', 'low',
    anyOf(re`(?i:password)(?:=|: | = )(${BARE_CHAR}{7,})[;,](?:[ \r\n]|[A-Za-z][\w ]+=)`, re`\b(?:pass: |pass = |pwd[=:] ?)(${BARE_CHAR}{7,})${LINE_END}`),
    { minEntropy: 2.8, allow: NO_PASSWORD }],
  ['generic-short-secret', 'Random value of 10 to 15 characters assigned to a secret or an API key', 'low',
    re`(?i:${OTHER_USE}?${assigned('secret', 'api[_-]?key', 'secret_?key', '(?-i:_TOKEN)')})${anyOf(`["'](${ALNUM}{10,15})["']`, `(${ALNUM}{10,15})${LINE_END}`)}`,
    { minEntropy: 3, allow: [...NO_KEY, SAMPLE, FEW_DIGITS] }],
  ['generic-bare-key', 'Long random value assigned to `key`, `auth` or the like', 'low',
    re`\b(?i:${assigned('key', 'auth', 'creds', 'authorization', 'appid', 'j?sessionid', 'phpsessid', 'key-data')})["']?(${ALNUM}[\w+/-]{23,}=*)(?:["'\s&;,]|$|${MARKUP_END})`,
    { minEntropy: 3, allow: [...NO_KEY, SAMPLE, FEW_DIGITS] }],
  ['generic-salt', 'Secret key or salt of WordPress', 'medium',
    re`(?:AUTH|LOGGED_IN|NONCE)_(?:KEY|SALT)', +'([ -&(-~]{32,})'`, { minEntropy: 4.2 }],
]);
