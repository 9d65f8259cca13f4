/** Values under a telling name, read as each syntax does. `credentials.ts` has the plainest spellings. */
import type { Allowlist } from '../../rule.js';
import { ALNUM, anyOf, fallbacks, IS, IS_NEARBY, QUOTE, re, tagged } from '../parts.js';
import {
  assigned,
  BARE_CHAR,
  FOREIGN,
  IS_PLAINLY,
  KEY_ENTROPY,
  LINE_END,
  longWithDigit,
  MARKUP_END,
  MESSAGE_END,
  NAME_END,
  NAMES_NO_SECRET,
  OTHER_USE,
  PASSWORD_NAME,
  quoted,
  QUOTED_CHAR,
  QUOTED_KEY,
  RANDOM,
  SECRET_NAME,
  secretBefore,
} from './names.js';
import {
  EXPRESSION,
  NO_KEY,
  NO_PASSWORD,
  REFERENCE,
  RUN_TOGETHER,
  SAMPLE,
  shorterThan,
  STAND_INS,
} from './non-secrets.js';

const NAME_CLOSE = re`${QUOTE}?\]?`;
/** Comparisons, the assignments of Make, R and C#'s properties, and a default after a variable of the environment. */
const OPERATOR = re`${NAME_CLOSE}\)? *${anyOf('[=!]==?', re`(?:\?|:::?)=`, '<-', re`\|\||\?\?| or`, re`\{ get; (?:set; |init; )?\} =`)} *`;
/** YAML's block scalars, and a value that a formatter has moved down. */
const NEXT_LINE = re`${NAME_CLOSE} ?[:=](?: [|>]-?| \\| \()?\r?\n[ \t]+`;
const TERRAFORM_DEFAULT = re`" \{(?:\s+(?:type|description|sensitive) +=[^\n]*)*\s+default += `;
/** A type or a size after the name, in Visual Basic, SQL and C, or the braces of C++. */
const DECLARED = anyOf(re`(?i: as string| n?varchar2?(?:\(\w+\))?| text|\[\w+\]) :?= N?`, re`\{`);
/** YAML's tags and anchors. */
const PROPERTY = re`(?:(?:!!str|&[a-z][\w-]*) )?`;
/** Literals of bytes, wide, raw or long strings, and calls that only wrap a string. */
const WRAPPER = anyOf(
  '[@LNbru]',
  'u8',
  '""',
  "''",
  re`(?:\[\]byte|Buffer\.from|SecretStr|String::from|Some|_T|(?i:md5|sha[12]?|crypt))\(b?`,
);
/** From a name to the quote that opens its value. The last are a directive and a sentence. */
const TO_QUOTE = anyOf(
  `${IS_NEARBY}${anyOf(WRAPPER, PROPERTY)}`,
  DECLARED,
  OPERATOR,
  NEXT_LINE,
  TERRAFORM_DEFAULT,
  ' +',
  ' is:? ',
);
/** From a name to its value in XML: its own element, or the next, as in a property list. */
const TO_TEXT = re`${anyOf(re`(?:"| [\w:]+="[^"<>\n]*")?>`, re`</\w+>\s*<(?i:string|(?:param-)?value)(?: \w+="\w*")?>`)}\s*(?:<!\[CDATA\[)?`;
const TEXT_END = re`(?:\]\]>)?\s*</`;
const SHELL_DEFAULT = ':[-=]';

/** Names are far more common than keys, and seldom have a digit. Asking for one lets the kernels pass them over. */
const withDigit = (others: string, all: string, lazy: '?' | '' = ''): string =>
  anyOf(re`[${others}]{8,}\d[${all}]*${lazy}`, re`[${others}]{0,7}\d[${all}]{8,}${lazy}`);

/** Up to the end of the message, or a comment. With spaces in it, it has none of the marks of code. */
const restOfLine = (least: number): string =>
  re`[ \t]*[:=][ \t]*${PROPERTY}(${anyOf(re`[!#-&(-~][!-~\x{a3}-\x{17f}]{${least - 1},}?`, `${BARE_CHAR}+(?: [A-Za-z0-9]${BARE_CHAR}*)+`)})${MESSAGE_END}`;

const PASSWORD = `(?i:${anyOf(PASSWORD_NAME, 'passcode')}${NAME_END})`;
const SECRET = `(?i:${OTHER_USE}?${anyOf(SECRET_NAME, '(?:api|access|secret|private) key')}${NAME_END})`;
/** A setter, a map's `put`, or the default of a look-up. */
const TO_ARGUMENT = re`(?:\(|["'] ?, ?(?:default=|')?)["']`;
const TO_TOKEN = anyOf(`${anyOf(IS_NEARBY, OPERATOR)}${QUOTE}?`, NEXT_LINE);

/** Keys of these kinds are public, or look up something. */
const OTHER_KEYS = anyOf(
  'pub(?:lic|lishable)?|site|host|gpg|pgp|ssh|verify|websocket|idempotency',
  'cache|sort|partition|foreign|routing|row|range|object|s3|map|hash|lookup|index|unique|group|resource|project|item|id|hot',
);

/** Azure's primary keys are long, and in one piece. A table's are mostly shorter, or a UUID. */
const KEY_OF_A_ROW = re`^\w*(?i:primary[_. -]?key)\W+(?:[\w+/]{0,31}=*$|.*\w[_.-])`;

const NOT_LETTERED: Allowlist = {
  description: 'Short, in parts, in camel case, or without five consonants in a row',
  unlessRandom: true,
  regexes: [
    re`^.{0,19}$|[^A-Za-z0-9]|^[a-z\d]*(?:[A-Z]{1,5}(?:[a-z]{2,}\d*|\d+))+[A-Z]*$`,
    '(?i)^(?:[^aeiouy0-9]{0,4}[aeiouy0-9])*[^aeiouy0-9]{0,4}$',
  ],
};

/** Google's app passwords are four groups of random letters. Words have vowels, and seldom a rare letter. */
const APP_PASSWORD = '[a-z]{4}(?: [a-z]{4}){3}';
const FOUR_WORDS = re`^(?:[a-ik-pr-wy]*[aeiouy][a-ik-pr-wxy]*(?: |$)){4}$|abcd efgh|xxxx`;

/** Any printable text, also after a quote that nothing closes. Only the filter tells it from code. */
const SCRAMBLED = anyOf('([!#-&(-~][ -~]{10,}?[!-~])', '"([!#-~]{11,})', "'([!-&(-~]{11,})");
const NOT_SCRAMBLED: Allowlist[] = [
  { description: 'Without punctuation, or markup', regexes: [re`^[\w+/=-]*$|${MARKUP_END}`] },
  {
    description: 'Without a digit, both cases or a mark that code seldom has, or a word, a template or a pattern',
    unlessRandom: true,
    regexes: [
      re`^\D*$|^[^A-Z]{0,23}$|^[^a-z]*$|^[^!#$%&*?@^~|]*$|^.{100}|[ "']`,
      re`^\$[{(].*[)}]$|\{\{.*\}\}|^<.*>$|&#x?\w\w;|://|\\[a-z]|\[(?:a-z|A-Z|0-9)|^\$\w+(?:\[|->)`,
      '(?:[b-df-hj-np-tv-z]{1,2}[aeiou]){2}[b-df-hj-np-tv-z]|[A-Z_]{7}|[a-z]{9}',
    ],
  },
];

/** Within quotes, a comma or a bracket after the first word makes no code of a value. */
const NO_MIXED_PASSWORD: Allowlist[] = [
  ...NO_PASSWORD.filter((list) => list !== EXPRESSION),
  {
    description: 'Without a digit or both cases, a call, or what lies between two strings',
    regexes: [re`^.{100}|^\D*$|^[^A-Z]*$|^[^a-z]*$|^\W|[,;(\[{\\:+=]$|\(\)|^[\w$.:>-]+[(\[<{].*[)\]>}]$`],
  },
];

const withForeign = (ascii: string): string => `(${ascii}*${FOREIGN}${anyOf(ascii, FOREIGN)}*?)`;
const TRANSLATED: Allowlist = {
  description: 'Short, without a digit or two letters of ASCII, a sentence, a format, markup or a call',
  regexes: [re`^.{0,7}$|^\D*$|^[^A-Za-z]*.?[^A-Za-z]*$|(?:${FOREIGN}.*){9}|%\d|\{\w*\}|</|\w\(.*\)$`],
};

/** A cell that is not the first of its row, whose separator is therefore known. */
const inCell = (separator: string): string =>
  re`${separator}${anyOf(re`"[^"\n]{0,60}${PASSWORD}(?:=|: )((?:[!#-~]|""){7,})"`, re`(?:[A-Za-z][\w .-]{0,60})?${PASSWORD}(?:=|: )([^\s"${separator}]+)`)}`;
const NOT_A_CELL: Allowlist[] = [
  {
    description: 'In a list of settings, or in code',
    regexTarget: 'before',
    regexes: [re`^[^,;]*=.*|(?:[{}]|\w\().*`],
  },
  { description: 'Before a space or a quote', regexTarget: 'after', regexes: [re`[^,;\r]`] },
  { description: 'Short, markup, or a function', regexes: ['^.{0,6}$', MARKUP_END, re`^\w+=>`] },
];

// prettier-ignore
export const CELL_RULES = tagged(['generic', 'fallback', 'cell'], [
  ['generic-cell-password', "Password that is assigned within a table's cell", 'medium',
    anyOf(inCell(','), inCell(';')), { minEntropy: 2.5, allow: [...NO_PASSWORD, ...NOT_A_CELL] }],
]);

// prettier-ignore
export const VALUE_RULES = fallbacks([
  ['generic-password-value', 'Password with escapes, unquoted to the end of its line, or apart from its name', 'medium',
    `${PASSWORD}${anyOf(`${TO_QUOTE}${quoted(6)}`, `${TO_TEXT}([!-;=-~]{6,}?)${TEXT_END}`,
      restOfLine(7), `${NEXT_LINE}(${BARE_CHAR}{7,})${LINE_END}`, `=(${RANDOM}),`)}`,
    { minEntropy: 2.5, allow: NO_PASSWORD }],
  ['generic-punctuated-password', 'Quoted password that begins like a list or an expression', 'low',
    `${PASSWORD}${IS_PLAINLY}${quoted(8)}`, { minEntropy: 3, allow: NO_MIXED_PASSWORD }],
  ['generic-foreign-password', 'Password with characters beyond ASCII', 'low',
    PASSWORD + IS_PLAINLY + anyOf(`${QUOTE}${withForeign(QUOTED_CHAR)}${QUOTE}`, re`${withForeign(BARE_CHAR)}[&,;][\w.]+=`,
      `${withForeign(QUOTED_CHAR)}${MESSAGE_END}`, re`${withForeign(BARE_CHAR)}[\s&"',;]`),
    { minEntropy: 2.5, allow: [...STAND_INS, REFERENCE, SAMPLE, TRANSLATED] }],
  // Apart from the others, whose match in `PASSWORD=${PASSWORD:-…}` is a reference, and would hide it.
  ['generic-default-password', 'Password that is the default of a variable', 'medium',
    anyOf(re`${PASSWORD}${SHELL_DEFAULT}([!-|~]{6,})\}`, re`(?:PASSWORD|_PASS|_PWD|\.password):(\w${BARE_CHAR}{6,})\}`), { minEntropy: 2.5, allow: NO_PASSWORD }],
  ['generic-default-secret', 'Key, token or secret that is the default of a variable', 'medium',
    re`(?i:${OTHER_USE})?${secretBefore(SHELL_DEFAULT)}([\w+/.~-][!-|~]{15,})\}`, { minEntropy: KEY_ENTROPY, allow: NO_KEY }],
  // Apart from the next, so that the kernels read back far enough to tell `pass=` from `class=`.
  ['generic-pass', 'Value assigned to `pass`', 'medium',
    re`(?:\b[Pp]|[a-z]P)(?i:ass)${IS_PLAINLY}${quoted(6)}`,
    { minEntropy: 2.5, allow: [...NO_PASSWORD, { description: 'The result of a test', regexTarget: 'match', regexes: ['^PASS:'] }] }],
  ['generic-short-name-password', 'Value assigned to `pwd` or the like', 'medium',
    anyOf(assigned(re`\b(?i:pwd)`, '_(?i:pw)', '[a-z]Pwd') + quoted(6),
      re`(?:\bPASS|_PW)=(${BARE_CHAR}{7,})${LINE_END}`, re`<(?i:pass|pwd)(?: \w+="\w*")?>([!-;=-~]{6,})</`),
    { minEntropy: 2.5, allow: NO_PASSWORD }],
  // Three rules, since the automaton of one would be cut off, and pass too many candidates.
  ['generic-secret-string', 'Quoted key, token or secret with escapes, or apart from its name', 'medium',
    `${SECRET}${TO_QUOTE}${QUOTED_KEY}`, { minEntropy: KEY_ENTROPY, allow: NO_KEY }],
  ['generic-secret-text', 'Key, token or secret in an element or an argument', 'medium',
    `${SECRET}${anyOf(`${TO_ARGUMENT}(${RANDOM})${QUOTE}`, `${TO_TEXT}(${RANDOM})${TEXT_END}`, re` +(${ALNUM}[A-Za-z0-9-]{19,})(?:["']| [-\\]|${LINE_END})`)}`,
    { minEntropy: KEY_ENTROPY, allow: NO_KEY }],
  ['generic-secret-value', 'Key, token or secret that is unquoted to the end of its line, or apart from its name', 'medium',
    `${SECRET}${anyOf(`[ \t]*[:=][ \t]*(${withDigit('!#-&(-/:-~', '!-~', '?')})${MESSAGE_END}`, re`${TO_TOKEN}(${withDigit('A-Za-z_+/.~-', re`\w+/.~-`)}(?::${RANDOM})*=*)`)}`,
    { minEntropy: KEY_ENTROPY, allow: [...NO_KEY, shorterThan(16)] }],
  ['generic-scrambled-value', 'Generated password or secret with any punctuation, at the end of its line', 'low',
    `(?i:${assigned(PASSWORD_NAME, 'secret', 'secret_?key')})${anyOf(`${quoted(12)}[,;]?`, SCRAMBLED)}${LINE_END}`,
    { minEntropy: 3, allow: [...NOT_SCRAMBLED, ...NO_PASSWORD.filter((list) => !list.unlessRandom)] }],
  ['generic-lettered-key', 'Key, token or secret of random letters, with few digits or none', 'low',
    re`(?i:${OTHER_USE}?${assigned('token', 'secret', 'api[_-]?key', 'secret_?key', 'access_?key')})${QUOTE}?([\w+/-]{16,}=*)(?:[\s"'&]|$|${MARKUP_END})`,
    { minEntropy: 3, allow: [NOT_LETTERED, RUN_TOGETHER, ...STAND_INS, NAMES_NO_SECRET, SAMPLE, { stopwords: ['secret', 'token'] }] }],
  ['generic-key', 'Random value assigned to a key of any other kind', 'low',
    re`[A-Za-z][A-Za-z0-9]{1,15}[_. -]?${anyOf(`(?i:key)${IS_PLAINLY}`, `_(?i:pat)${IS_PLAINLY}`, ' --key[ =]')}${QUOTE}?(${longWithDigit(20, 'A-Za-z', 'A-Za-z_+/.-')}=*)`,
    { minEntropy: 3, allow: [...NO_KEY, { regexTarget: 'match', regexes: [re`^\w*(?i:${OTHER_KEYS}[_. -]?key)|^[a-z]+key|^\w+ (?i:key) ==`, KEY_OF_A_ROW] }] }],
  ['generic-word-password', 'Password of words, where it cannot be a name or a label', 'low',
    anyOf(re`(?:_PASS=|PASSWD=|PASSWORD=)["']?([A-Za-z][a-z-]{6,}|\d{6,})["']?${LINE_END}`,
      re`(?i:password)(?: ===? | is )["']([a-z]{7,})["']`,
      re`(?i:${assigned('password', '_pass')})["']?(${APP_PASSWORD})(?:["']|${LINE_END})`,
      re`(?i:secret)${IS_PLAINLY}["']([A-Za-z]{4,}[!#$%&*@^][A-Za-z!#$%&*@^]{4,})["']`),
    { minEntropy: 2, allow: [...STAND_INS, SAMPLE, { regexes: [FOUR_WORDS], stopwords: ['secret', 'required', 'optional', 'string', 'value'] }] }],
  ['generic-mnemonic', 'Recovery phrase of a wallet', 'critical',
    re`(?i:mnemonic|(?:seed|recovery)[_ -]?phrase)${IS}${QUOTE}?([a-z]{3,8}(?: [a-z]{3,8}){11}(?:(?: [a-z]{3,8}){3})*)(?:${QUOTE}|${LINE_END})`,
    { minEntropy: 3.5, allow: [{ regexes: [re`\b(?:the|and|for|with|that)\b`] }] }],
]);
