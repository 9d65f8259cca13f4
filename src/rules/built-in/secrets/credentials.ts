/** Secrets with no format of their own, which only their place gives away. */
import type { Allowlist, RuleFilters } from '../../rule.js';
import { anyOf, assignedTo, BASE64, fallbacks, IS, QUOTE, re, tagged } from '../parts.js';
import {
  BARE_CHAR,
  FOREIGN,
  KEY_ENTROPY,
  LINE_END,
  MARKUP_END,
  MESSAGE_END,
  NAME_END,
  NAMES_NO_SECRET,
  PASSWORD,
  PASSWORD_NAME,
  QUOTED_CHAR,
  RANDOM,
  RANDOM_WITH_DIGIT,
  SECRET,
  SECRET_NAME,
  secretBefore,
  SETS,
} from './names.js';
import { TO_NESTED } from './nested.js';
import { CODE, NOT_RANDOM, REFERENCE, STAND_INS } from './non-secrets.js';

const DATABASES =
  'postgres(?:ql)?|mysql|mariadb|mongodb|rediss?|amqps?|mssql|sqlserver|oracle|clickhouse|cockroachdb|neo4j';
const URL_CHAR = re`[!#-&(-9;=?-\[\]-_a-~]`;
/** One that ends a string has no letter or digit after it. */
const INNER_QUOTE = re`["']\w`;
/** What follows a quote that opens no string: it is never closed, or a letter comes right after. */
const UNCLOSED = ['"', "'", re`\x60`].map((quote) => re`${quote}([^${quote}\s]{7,}(?:${quote}\w[^${quote}\s]*)?)`);
const ENTITY = '&(?:amp|lt|gt);';
const ESCAPED = re`[^\s:/?#"'<>\\\x00]*:([^\s/?#"'<>\\\x60\x00-\x1f]{3,})`;
/** People paste generated passwords into URLs as they are. This one starts like no port, and its user is no host's name. */
const UNESCAPED = re`[\w-]*:((?:\d*[A-Za-z+]|[!#$%&*@^/_-])${URL_CHAR}{7,})`;
/** JavaScript's `encodeURIComponent` leaves apostrophes. */
const WITH_APOSTROPHE = re`[\w.%-]*:([\w%!~*().-]*'[\w%!~*().'-]*[\w%!~*()-])`;
const LOGIN = re`:(?://|\\/\\/)${anyOf(ESCAPED, UNESCAPED, WITH_APOSTROPHE)}@(?:\w[\w.-]{0,63}|[\[$\{])`;
const NOT_A_LOGIN: Allowlist[] = [
  ...STAND_INS,
  {
    description: "A path or a query, after a drive or a port's name",
    unlessRandom: true,
    regexes: [re`^\D*[/?#]\D*$|^[^A-Z]*/[^A-Z]*$|^/|^\W?\w*(?i:port)\w*[/?#]|\?\w+=`],
  },
  { description: "An image's tag and digest", regexTarget: 'match', regexes: ['@sha(?:256|512)$'] },
];

const NOT_ONE_VALUE: Allowlist = {
  description: 'A query, an escape, a host, code or markup',
  regexes: [re`[&;?][\w.%\[\]-]+=|^[\w+/.~-]+%[23][B-F]|@[\w-]+\.[a-z]{2}|&amp;|&&$|</|://|\]\(|\)[.,;]`],
};
const PASSWORD_START = `${BARE_CHAR}{7,}(?:&|${INNER_QUOTE})`;
const REST = `(?:${QUOTED_CHAR}|${INNER_QUOTE})*`;

/**
 * A generic rule ends an unquoted value at a mark, as a query needs. Where the line is no query, this takes the rest too.
 * It is not generic, so that it replaces that hit, and a baseline with that still suppresses it.
 */
function wholeOf(generic: string, assignment: string, start: string): [string, RuleFilters] {
  return [
    `${assignment}(${start}${REST})${MESSAGE_END}`,
    { required: [{ id: generic, withinLines: 0 }], allow: [NOT_ONE_VALUE] },
  ];
}

/** As `wholeOf`, where the name starts its line. No string is open there, so a quote ends nothing. */
const WHOLE_SETTING: [string, RuleFilters] = [
  `${PASSWORD}${SETS}${anyOf(`([=>]?${BARE_CHAR}{7,}[&"'][!-~]*?)${LINE_END}`, re`${anyOf(...UNCLOSED)}\r?(?m:$)`)}`,
  {
    required: [{ id: 'generic-password', withinLines: 0 }],
    allow: [
      NOT_ONE_VALUE,
      { description: 'Within a line', regexTarget: 'before', regexes: [re`[^\w \t.-].*|.{60}`] },
      { description: 'A hit of `unquoted-password`', regexes: [`^${PASSWORD_START}${REST}$`] },
    ],
  },
];

/** As `wholeOf`. A generic rule ends a quoted value at any quote, and this goes on to the one that closes it. */
function wholeQuoted(generic: string, name: string, least: number): [string, RuleFilters] {
  const char = re`(?:${QUOTED_CHAR}|\\[!-~])`;
  // A backslash at the end is taken for the escape of the closing quote.
  const between = (quote: string, inner: string, backslash: string): string =>
    `${quote}(${char}{${least},}${anyOf(`${inner}(?:${char}|${inner}|${FOREIGN}| )*${backslash}?`, backslash)})${quote}`;
  return [
    `${assignedTo(`(?i:${name}${NAME_END})`)}${anyOf(between('"', re`(?:['\x60]|\\["'])`, re`(?:\\\\)`), between("'", re`(?:["\x60]|\\["']|'')`, re`(?:\\\\?)`))}`,
    { required: [{ id: generic, withinLines: 0 }] },
  ];
}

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
    ['database-url', 'Password in a database or broker URL', 'high', re`(?i:${DATABASES})(?:\+\w{1,12})?${LOGIN}`, { allow: NOT_A_LOGIN }],
    ['connection-string', 'Password in an ADO.NET, ODBC or JDBC connection string', 'high',
      re`(?i)(?:\b(?:server|data source|host|user id|uid)=[^\r\n;"]+;|jdbc:\w+:)(?:[^\r\n"]*?[;?&])?? ?(?:password|pwd)=([^\s;&"'<\\]{4,})`,
      { allow: STAND_INS }],
    ['sql-password', 'Password in an SQL statement', 'high',
      re`(?i)\b(?:identified by|(?:with|encrypted|login) password) +'([^\s'\\]{7,})'`, { minEntropy: 2.5, allow: [...STAND_INS, CODE] }],
  ]),
  // With the first tag, their previews and hashes give as little away as those of the generic rules.
  ...tagged(['credential', 'whole'], [
    ['unquoted-password', 'Unquoted password with an ampersand or a quote in it', 'medium', ...wholeOf('generic-password', PASSWORD + SETS, PASSWORD_START)],
    ['setting-password', 'Unquoted password with any quote in it, on a line of its own', 'medium', ...WHOLE_SETTING],
    ['unquoted-secret', 'Unquoted key, token or secret with punctuation near its end', 'medium',
      ...wholeOf('generic-secret', secretBefore(SETS), re`${RANDOM_WITH_DIGIT}(?:[!#$%&*@^]|[()]${QUOTED_CHAR}*\w|${INNER_QUOTE})`)],
    ['quoted-password', 'Quoted password with another quote in it', 'medium', ...wholeQuoted('generic-password', PASSWORD_NAME, 7)],
    ['quoted-secret', 'Quoted key, token or secret with another quote in it', 'medium', ...wholeQuoted('generic-secret', SECRET_NAME, 16)],
  ]),
  ...tagged('generic', [
    ['generic-url-password', 'Password in a URL', 'high', re`[A-Za-z][A-Za-z0-9+]{1,15}${LOGIN}`, { allow: NOT_A_LOGIN }],
    ['generic-bearer-token', 'Bearer token', 'high',
      re`(?i:\bbearer|authorization${IS}${QUOTE}?(?:token|api-?key)) +(-*${RANDOM})`, { minEntropy: KEY_ENTROPY, allow: [...STAND_INS, NOT_RANDOM] }],
    ['generic-basic-auth', 'Password in an Authorization header', 'high',
      re`(?i:authorization(?:(?:${IS}|${QUOTE}, *| +)${QUOTE}?|${TO_NESTED})basic) +(${BASE64}{8,}=*)`,
      // The example of RFC 7617, and `user:pass` and the like.
      { allow: [{ regexes: ['^[A-Z]?[a-z]+$', '^[A-Z]+$', '^QWxhZGRpbjpvcGVuIHNlc2FtZQ', '^dXNlc(?:jpwYXNz|m5hbWU6cGFzc3dvcmQ)'] }] }],
    ['generic-secret', 'Random value assigned to a key, token or secret', 'medium',
      anyOf(`${assignedTo(SECRET)}(?:${QUOTE}(${QUOTED_CHAR}{16,})${QUOTE}|${QUOTE}?(${RANDOM_WITH_DIGIT}))`, `${SECRET}>(${RANDOM_WITH_DIGIT})`),
      { minEntropy: KEY_ENTROPY, allow: [...STAND_INS, NOT_RANDOM, CODE, REFERENCE, NAMES_NO_SECRET] }],
    ['generic-password', 'Value assigned to a password', 'medium',
      re`(?:${assignedTo(PASSWORD)}${anyOf(`${QUOTE}(${QUOTED_CHAR}{7,})${QUOTE}`, re`(${BARE_CHAR}{7,})(?:[\s&"']|$|${MARKUP_END})`)}|${PASSWORD}>(${BARE_CHAR}{7,})</)`,
      { minEntropy: 2.5, allow: [...STAND_INS, CODE, REFERENCE] }],
    ['generic-defined-secret', 'Random value defined as a key, token or secret', 'medium',
      defined(SECRET_NAME, '{16,}'), { minEntropy: KEY_ENTROPY, allow: [...STAND_INS, NOT_RANDOM, CODE] }],
    ['generic-defined-password', 'Value defined as a password', 'medium',
      defined(PASSWORD_NAME, '{7,}'), { minEntropy: 2.5, allow: [...STAND_INS, CODE] }],
    ['generic-netrc-password', 'Password in a .netrc entry', 'high',
      re`\bmachine +\S{1,253}\s{1,16}login +\S{1,128}\s{1,16}password +(${QUOTED_CHAR}{7,})`, { minEntropy: 2.5, allow: [...STAND_INS, CODE] }],
  ]),
  // Only a critical fallback adds to what another hit has replaced.
  ...fallbacks([
    ['generic-connection-password', 'Password with a mark such as `&` in it, in a connection string', 'critical',
      re`(?i); ?(?:password|pwd)=([^\s;&"'<\\]+(?:${ENTITY}|[&'<\\]|"\w)(?:${ENTITY}|[^\s;"])*?)(?:[;"\r]|</|(?m:$))`,
      { allow: [...STAND_INS, { description: 'Short, a folder, a query, markup, an escape or the end of a string', regexes: [re`^.{0,6}$|^[A-Z]:\\|&(?:amp;)?[\w.]+=|&(?:amp|quot|apos|lt|gt|#\w+)$|&&|</|\\(?:[nr]|$)|'\W*$|'[,.+)]`] }] }],
  ]),
];
