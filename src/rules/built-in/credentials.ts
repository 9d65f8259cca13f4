/** Secrets with no format of their own, which only their place gives away. */
import type { Allowlist } from '../rule.js';
import { anyOf, BASE64, IS, QUOTE, re, tagged } from './parts.js';

const STAND_IN: Allowlist = {
  description: 'A variable, a template or a stand-in',
  regexes: [
    re`^(?:\$[A-Za-z_]+|\$[A-Z0-9_]+|\$\d|%\w+%|%[sv]|:\w+|\[.*\]|[*.x#_-]+|[A-Z]+(?:_[A-Z]+)+)$`,
    re`^<|\$[{(]|#\{|\{\{|%\(\w+\)|^\{.*\}$|\.\.\.|\*\*\*`,
    re`(?i)^(?:my|your|some|the|new|old|user|db|test|proxy)?[_-]?(?:pass(?:w(?:or)?d)?|pwd?|secret|token)\d?$`,
    re`(?i)^(?:user(?:name)?|test|foo|bar|baz|abc|xyz|none|null|true|false|x-oauth-basic)$|^your[_-]`,
  ],
  stopwords: ['changeme', 'change_me', 'change-me', 'placeholder', 'redacted', 'example', 'dummy'],
};

const WORD = '(?:[A-Z]?[a-z]{2,}|[A-Z]{2,}|[A-Z][a-z]|[_./:+=-])';
const NOT_RANDOM: Allowlist = {
  description: 'A name, a path or a number',
  regexes: [
    re`^\D*$`,
    '^[^A-Za-z]*$',
    re`^${WORD}*(?:[vV]?\d{1,4}${WORD}*)?$`,
    re`^(?:(?:[A-Z]?[a-z]+|[A-Z]+)\d{0,3}[_./-]+){2}[\w./-]*[a-z_]{5}[\w./-]*$`,
    re`^[A-Z]+\d*(?:_+[A-Z]*\d*[A-Z]?)+$`,
  ],
  stopwords: ['abcdefg', '1234567'],
};

const CODE: Allowlist = {
  description: 'An expression, also one between two strings; a name; or a phrase that calls itself a secret',
  regexes: [
    re`^[),;\]]|^\+.*\+$|://|^#/\w+/`,
    re`^[!*@$]?[A-Za-z_$][\w$]*(?:(?:\??\.|->|::)[A-Za-z_$][\w$]*)+$`,
    re`^[!*@$]?${WORD}*[!?]?$|^[^A-Za-z]*$|^[a-z][A-Z][a-z]{5,}$`,
    re`^[a-z_-]*(?:secret|passw(?:or)?d|passphrase)[a-z\d_-]*$`,
  ],
};

const DATABASES =
  'postgres(?:ql)?|mysql|mariadb|mongodb|rediss?|amqps?|mssql|sqlserver|oracle|clickhouse|cockroachdb|neo4j';
const LOGIN = re`:(?://|\\/\\/)[^\s:/?#"'<>\\\x00]*:([^\s/?#"'<>\\\x60\x00-\x1f]{3,})@(?:\w[\w.-]{0,63}|[\[$\{])`;
const SECRET_NAME = anyOf(
  'secret',
  'token',
  'credentials?',
  '(?-i:_KEY)',
  '(?:api|access|auth|secret|private|app|master|signing|encryption|license)[_.-]?key',
);
const PASSWORD_NAME = anyOf('pass(?:word|wd|phrase)', '[_.-]p(?:ass|wd)');
const NAME_END = re`(?:[_.-]?(?:base|value|prod|production|live|dev|staging|\d))?`;
const RANDOM = re`[\w+/][\w+/.~-]{15,}=*`;
/** Printable ASCII without quotes and backslashes; the second is also without what makes an expression or a list. */
const QUOTED_CHAR = re`[!#-&(-\[\]-_a-~]`;
const BARE_CHAR = re`[\w!#$%*+./:=?@^~-]`;

/** A name and its value with no `=` between them: `#define`, `ENV`, and calls such as PHP's `define`. */
function defined(name: string, value: string): string {
  const whole = re`[\w.]{0,40}(?i:${name}${NAME_END})`;
  const call = re`(?:define|[Ss]et[Ee]nv|setProperty|SetEnvironmentVariable)\( ?${QUOTE}${whole}${QUOTE}, ?`;
  return anyOf(
    re`${anyOf(call, re`#define +${whole}[ \t]+`)}${QUOTE}(${QUOTED_CHAR}${value})${QUOTE}`,
    re`\bENV +${whole} +${QUOTE}?(${BARE_CHAR}${value})`,
  );
}

// prettier-ignore
export const CREDENTIAL_RULES = [
  ...tagged('database', [
    ['database-url', 'Password in a database or broker URL', 'high', re`(?i:${DATABASES})(?:\+\w{1,12})?${LOGIN}`, { allow: [STAND_IN] }],
    ['connection-string', 'Password in an ADO.NET, ODBC or JDBC connection string', 'high',
      re`(?i)(?:\b(?:server|data source|host|user id|uid)=[^\r\n;"]+;|jdbc:\w+:)(?:[^\r\n"]*?[;?&])?? ?(?:password|pwd)=([^\s;&"'<\\]{4,})`,
      { allow: [STAND_IN] }],
    ['sql-password', 'Password in an SQL statement', 'high',
      re`(?i)\b(?:identified by|(?:with|encrypted|login) password) +'([^\s'\\]{7,})'`, { minEntropy: 2.5, allow: [STAND_IN, CODE] }],
  ]),
  ...tagged('generic', [
    ['generic-url-password', 'Password in a URL', 'high', re`[A-Za-z][A-Za-z0-9+]{1,15}${LOGIN}`, { allow: [STAND_IN] }],
    ['generic-bearer-token', 'Bearer token', 'high',
      re`(?i:\bbearer|authorization${IS}${QUOTE}?(?:token|api-?key)) +(${RANDOM})`, { minEntropy: 3, allow: [STAND_IN, NOT_RANDOM] }],
    ['generic-basic-auth', 'Password in an Authorization header', 'high',
      re`(?i:authorization(?:${IS}|${QUOTE}, *| +)${QUOTE}?basic) +(${BASE64}{8,}=*)`,
      // The example of RFC 7617, and `user:pass` and the like.
      { allow: [{ regexes: ['^[A-Z]?[a-z]+$', '^[A-Z]+$', '^QWxhZGRpbjpvcGVuIHNlc2FtZQ', '^dXNlc(?:jpwYXNz|m5hbWU6cGFzc3dvcmQ)'] }] }],
    ['generic-secret', 'Random value assigned to a key, token or secret', 'medium',
      re`(?i:${SECRET_NAME}${NAME_END})(?:${IS}${QUOTE}(${QUOTED_CHAR}{16,})${QUOTE}|(?:${IS}${QUOTE}?|>)(${RANDOM}))`,
      { minEntropy: 3, allow: [STAND_IN, NOT_RANDOM, CODE] }],
    ['generic-password', 'Value assigned to a password', 'medium',
      re`(?i:${PASSWORD_NAME}${NAME_END})(?:${IS}${anyOf(`${QUOTE}(${QUOTED_CHAR}{7,})${QUOTE}`, re`(${BARE_CHAR}{7,})(?:[\s&"']|$)`)}|>(${BARE_CHAR}{7,})</)`,
      { minEntropy: 2.5, allow: [STAND_IN, CODE] }],
    ['generic-defined-secret', 'Random value defined as a key, token or secret', 'medium',
      defined(SECRET_NAME, '{16,}'), { minEntropy: 3, allow: [STAND_IN, NOT_RANDOM, CODE] }],
    ['generic-defined-password', 'Value defined as a password', 'medium',
      defined(PASSWORD_NAME, '{7,}'), { minEntropy: 2.5, allow: [STAND_IN, CODE] }],
    ['generic-netrc-password', 'Password in a .netrc entry', 'high',
      re`\bmachine +\S{1,253}\s{1,16}login +\S{1,128}\s{1,16}password +(${QUOTED_CHAR}{7,})`, { minEntropy: 2.5, allow: [STAND_IN, CODE] }],
  ]),
];
