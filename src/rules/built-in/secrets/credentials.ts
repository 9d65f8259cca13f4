/** Secrets with no format of their own, which only their place gives away. */
import type { Allowlist } from '../../rule.js';
import { anyOf, BASE64, IS, QUOTE, re, tagged } from '../parts.js';
import {
  BARE_CHAR,
  KEY_ENTROPY,
  MARKUP_END,
  NAME_END,
  NAMES_NO_SECRET,
  OTHER_USE,
  PASSWORD_NAME,
  QUOTED_CHAR,
  RANDOM,
  RANDOM_WITH_DIGIT,
  SECRET_NAME,
} from './names.js';
import { CODE, NOT_RANDOM, REFERENCE, STAND_IN } from './non-secrets.js';

const DATABASES =
  'postgres(?:ql)?|mysql|mariadb|mongodb|rediss?|amqps?|mssql|sqlserver|oracle|clickhouse|cockroachdb|neo4j';
/** People paste generated passwords into URLs without escaping them. With no `:` in it, this hides no URL within a path. */
const UNESCAPED = re`[!#-&(-9;=?-\[\]-_a-~]{8,}`;
const NOT_A_PASSWORD: Allowlist[] = [
  STAND_IN,
  {
    description: 'A port or its name, and then a path or a query',
    regexes: [re`^(?:\d{1,5}(?:\W.*)?|[A-Za-z_]*(?i:port)\w*|[$%{(\[].*[})\]sd]|\$\w+|\*|[a-z]*)[/?#]`],
    unlessRandom: true,
  },
  { description: "An image's tag and digest", regexTarget: 'match', regexes: ['@sha(?:256|512)$'] },
];
const LOGIN = re`:(?://|\\/\\/)[^\s:/?#"'<>\\\x00]*:([^\s/?#"'<>\\\x60\x00-\x1f]{3,}|${UNESCAPED})@(?:\w[\w.-]{0,63}|[\[$\{])`;

/** A name and its value with no `=` between them: `#define`, `ENV`, and calls such as PHP's `define`. */
function defined(name: string, value: string): string {
  const whole = re`[\w.]{0,40}(?i:${name}${NAME_END})`;
  const call = re`(?:define|[Ss]et[Ee]nv|setProperty|SetEnvironmentVariable)\( ?${QUOTE}${whole}${QUOTE}, ?`;
  return anyOf(
    re`${anyOf(call, re`#define +${whole}[ \t]+`)}${QUOTE}(${QUOTED_CHAR}${value})${QUOTE}`,
    re`\b(?:ENV|[Ss]et[Ee]nv|setx|set -g?x|fastcgi_param) +${whole} +${QUOTE}?(${BARE_CHAR}${value})`,
  );
}

// prettier-ignore
export const CREDENTIAL_RULES = [
  ...tagged('database', [
    ['database-url', 'Password in a database or broker URL', 'high', re`(?i:${DATABASES})(?:\+\w{1,12})?${LOGIN}`, { allow: NOT_A_PASSWORD }],
    ['connection-string', 'Password in an ADO.NET, ODBC or JDBC connection string', 'high',
      re`(?i)(?:\b(?:server|data source|host|user id|uid)=[^\r\n;"]+;|jdbc:\w+:)(?:[^\r\n"]*?[;?&])?? ?(?:password|pwd)=([^\s;&"'<\\]{4,})`,
      { allow: [STAND_IN] }],
    ['sql-password', 'Password in an SQL statement', 'high',
      re`(?i)\b(?:identified by|(?:with|encrypted|login) password) +'([^\s'\\]{7,})'`, { minEntropy: 2.5, allow: [STAND_IN, CODE] }],
  ]),
  ...tagged('generic', [
    ['generic-url-password', 'Password in a URL', 'high', re`[A-Za-z][A-Za-z0-9+]{1,15}${LOGIN}`, { allow: NOT_A_PASSWORD }],
    ['generic-bearer-token', 'Bearer token', 'high',
      re`(?i:\bbearer|authorization${IS}${QUOTE}?(?:token|api-?key)) +(-*${RANDOM})`, { minEntropy: KEY_ENTROPY, allow: [STAND_IN, NOT_RANDOM] }],
    ['generic-basic-auth', 'Password in an Authorization header', 'high',
      re`(?i:authorization(?:${IS}|${QUOTE}, *| +)${QUOTE}?basic) +(${BASE64}{8,}=*)`,
      // The example of RFC 7617, and `user:pass` and the like.
      { allow: [{ regexes: ['^[A-Z]?[a-z]+$', '^[A-Z]+$', '^QWxhZGRpbjpvcGVuIHNlc2FtZQ', '^dXNlc(?:jpwYXNz|m5hbWU6cGFzc3dvcmQ)'] }] }],
    ['generic-secret', 'Random value assigned to a key, token or secret', 'medium',
      re`(?i:${OTHER_USE}?${SECRET_NAME}${NAME_END})(?:${IS}${QUOTE}(${QUOTED_CHAR}{16,})${QUOTE}|(?:${IS}${QUOTE}?|>)(${RANDOM_WITH_DIGIT}))`,
      { minEntropy: KEY_ENTROPY, allow: [STAND_IN, NOT_RANDOM, CODE, REFERENCE, NAMES_NO_SECRET] }],
    ['generic-password', 'Value assigned to a password', 'medium',
      re`(?i:${PASSWORD_NAME}${NAME_END})(?:${IS}${anyOf(`${QUOTE}(${QUOTED_CHAR}{7,})${QUOTE}`, re`(${BARE_CHAR}{7,})(?:[\s&"']|$|${MARKUP_END})`)}|>(${BARE_CHAR}{7,})</)`,
      { minEntropy: 2.5, allow: [STAND_IN, CODE, REFERENCE] }],
    ['generic-defined-secret', 'Random value defined as a key, token or secret', 'medium',
      defined(SECRET_NAME, '{16,}'), { minEntropy: KEY_ENTROPY, allow: [STAND_IN, NOT_RANDOM, CODE] }],
    ['generic-defined-password', 'Value defined as a password', 'medium',
      defined(PASSWORD_NAME, '{7,}'), { minEntropy: 2.5, allow: [STAND_IN, CODE] }],
    ['generic-netrc-password', 'Password in a .netrc entry', 'high',
      re`\bmachine +\S{1,253}\s{1,16}login +\S{1,128}\s{1,16}password +(${QUOTED_CHAR}{7,})`, { minEntropy: 2.5, allow: [STAND_IN, CODE] }],
  ]),
];
