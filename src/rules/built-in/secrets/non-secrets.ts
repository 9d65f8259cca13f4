/** Values that stand where a secret could, and are none. */
import type { Allowlist } from '../../rule.js';
import { re } from '../parts.js';
import { NAMES_NO_SECRET } from './names.js';

const NAME_START = re`[ .]*[A-Za-z_]\w{2}`;
/** Names, with their calls and indexes. */
const NAMES = re`${NAME_START}(?:[\w .:|/-]|\([\w ,.'"]*\)|\[[\w'"]*\])*`;

/** A generated password can have the marks of a template too, but seldom at its start, or with only names between them. */
const SURE_STAND_IN: Allowlist = {
  description: 'A variable, a template or a stand-in',
  regexes: [
    re`^(?:\$[A-Za-z_]+|\$[A-Z0-9_]+|\$\d|%\w+%|%[sv]|:\w+|[*.x#_-]+|[A-Z]+(?:_[A-Z]+)+)$`,
    re`^\W{0,2}(?:[$#]\{|\$\(|\{\{)${NAME_START}.*[)}]|^\$\{[!#]?[\w.\[\]@]+\}|^<[?%].*[?%]>$`,
    re`[$#]\{${NAMES}\}|\{\{${NAMES}\}\}|\$\(${NAMES}\)`,
    re`^[<\[{][\w .:-]*[>\]}]$|^\{\d\}.*\{\d\};?$|%\(\w{3,}\)|%\(\w+\)[sd]|\.\.\.|\*\*\*`,
    re`(?i)^(?:my|your|some|the|new|old|user|db|test|proxy)?[_-]?(?:pass(?:w(?:or)?d)?|pwd?|secret|token)\d?$`,
    re`(?i)^(?:user(?:name)?|test|foo|bar|baz|abc|xyz|none|null|true|false|x-oauth-basic)$|^your[_-]`,
  ],
  stopwords: ['changeme', 'change_me', 'change-me', 'placeholder', 'redacted', 'example', 'dummy'],
};
const LIKE_A_TEMPLATE: Allowlist = { unlessRandom: true, regexes: [re`^<|\$[{(]|#\{|\{\{|^\[.*\]$|^\{.*\}$`] };
export const STAND_INS = [SURE_STAND_IN, LIKE_A_TEMPLATE];

export const shorterThan = (least: number): Allowlist => ({ description: 'Short', regexes: [`^.{0,${least - 1}}$`] });

export const WORD = '(?:[A-Z]?[a-z]{2,}|[A-Z]{2,}|[A-Z][a-z]|[_./:+=-])';
export const NOT_RANDOM: Allowlist = {
  description: 'A name, a path or a number',
  unlessRandom: true,
  regexes: [
    re`^\D*$`,
    '^[^A-Za-z]*$',
    re`^${WORD}*(?:[vV]?\d{1,4}${WORD}*)?$`,
    re`^(?:(?:[A-Z]?[a-z]+|[A-Z]+)\d{0,3}[_./-]+){2}[\w./-]*[a-z_]{5}[\w./-]*$`,
    re`^[A-Z]+\d*(?:_+[A-Z]*\d*[A-Z]?)+$`,
  ],
  stopwords: ['abcdefg', '1234567'],
};

export const CODE: Allowlist = {
  description: 'An expression, also one between two strings; a name; or a phrase that calls itself a secret',
  unlessRandom: true,
  regexes: [
    re`^[),;\]]|^\+.*\+$|://|^#/\w+/|^(?:required|nullable|sometimes)\|`,
    re`^[!*@$]?[A-Za-z_$][\w$]*(?:(?:\??\.|->|::)[A-Za-z_$][\w$]*)+$`,
    re`^[!*@$]?${WORD}*[!?]?$|^[^A-Za-z]*$|^[a-z][A-Z][a-z]{5,}$`,
    re`^\*?[a-z_-]*(?:secret|passw(?:or)?d|passphrase)[a-z\d_-]*$`,
  ],
};

export const REFERENCE: Allowlist = {
  description: 'Where a secret is kept, or an encrypted one',
  regexes: [
    re`^(?:arn:aws|alias/|urn:|vault:|ssm:|secretsmanager:|env:|file:|classpath:|ENC[(\[]|\{cipher\}|@Microsoft\.KeyVault|\$ANSIBLE_VAULT)`,
    re`^projects/[^/]+/(?:locations/[^/]+/)?(?:secrets|keyRings)/|^(?:~|\.\.?|/run|/var|/etc|/mnt|/home|/opt|/tmp|/usr|/path)/`,
    re`^[\w./-]+\.(?:pem|key|crt|p12|pfx|jks|json|txt|ya?ml)$|^[bgs]:[a-z_]+$`,
  ],
};

const PLAIN_WORD = re`[^\w\s]*(?:(?:\d*_)?[A-Za-z_'./:-]+\d{0,3}|\d+[A-Za-z]{0,2}|[\d.,:/-]+)?[^\w\s]*`;
export const TEXT: Allowlist = {
  description: 'A message, a format, a pattern or markup',
  unlessRandom: true,
  regexes: [
    re`^${PLAIN_WORD}(?: +${PLAIN_WORD})+$|^ | $| .*\.$|(?: .*){6}| [-+*/=|&<>?]+ `,
    re`^(?:${WORD}|\\+[nrt"'/]|\\+[ux][0-9A-Fa-f]{2,4}|\\\d{1,3}|%\d?\$?[sdr]|\{\w*\}|[ !?*,()'"\[\]])*$`,
    re`^\D*[^\x00-\x7f]\D*$|[^\x00-\x7f].* | .*[^\x00-\x7f]|[^\x00-\x7f]{3}`,
    re`^\^|\(\?|\[\^|\[(?:a-z|A-Z|0-9)|\\[dsSwW][*+{]|^[A-Za-z]:\\`,
    re`</|/>|\]\]>|<br|&[a-z]{2,4};|\\f[BCIPR(]|\\[-&(]|\$[A-Z_]{4}|%\w{3,}%|\{\w*\}`,
  ],
};

const ACCENTED = re`\x{c0}-\x{d6}\x{d8}-\x{f6}\x{f8}-\x{17f}`;
const IDENTIFIER = re`[!*&@$]?[A-Za-z_$${ACCENTED}][\w$${ACCENTED}]*`;
const FIELD_OF_RESULT = re`^${IDENTIFIER}[(\[][\w.,'"]*[)\]]\.[a-z]{3}[A-Za-z_.]*$`;
export const EXPRESSION: Allowlist = {
  description: 'A call, an index, or what lies between two strings',
  unlessRandom: true,
  regexes: [
    re`^.{160}|^[-+=?:.|&%({\[>\\'"]|[,;(\[{\\:]$|\(\)|^\w{1,2}[,;)}]`,
    re`^${IDENTIFIER}(?:(?:\??\.|->|::)${IDENTIFIER})+(?:\W|$)`,
    FIELD_OF_RESULT,
    re`^${IDENTIFIER}(?:[(\[<{].*[)\]>}]|[)\]}]+|["'].*["'])$|^(?:${WORD}|[$@])+\d{0,2}[(\[<,;|)"'\x60]`,
  ],
};

/** A name has few groups of digits, unlike the parts of a key with dots in it. */
const NAME = re`(?:[A-Za-z_$]+\d*){1,2}[A-Za-z_$]*`;
export const CODE_AROUND_KEY: Allowlist = {
  description: 'The same, where a long random value may have dots',
  unlessRandom: true,
  regexes: [
    re`^[-=?:.|&%(){\[\]>,;\\'"]|^\+.*\+$|[,;(\[{\\:]$|\(\)| |://|^#/|::|&\w+=|^/[a-z]+/|/(?:src|lib)/|[,;(\[].{120}`,
    re`^[!*&@$]?${NAME}(?:(?:\??\.|->|::)${NAME})+(?:[^\w.+/-]|$)`,
    FIELD_OF_RESULT,
    re`^${IDENTIFIER}[(\[<{].*[)\]>}]$|^(?:${WORD}|[$@]|\d\d?[a-z_])+\d{0,3}[(\[<,;|)"'\x60][^^#%@]*$`,
    re`^[a-z_-]*(?:secret|token)[a-z\d_-]*$|^_*(?:[a-z]+\d{0,3}[a-z]*_+)+[a-z]*\d{0,3}$`,
  ],
};

export const RUN_TOGETHER: Allowlist = {
  description: 'Words and numbers with nothing between them, as in the strings of a Go program',
  unlessRandom: true,
  regexes: [re`\d{20}|(?:[aeiou][b-df-hj-np-tv-z]{1,2}){5}|(?:[A-Z][a-z]{3,}\W?){3}|\.(?:io|com|org)/`],
  stopwords: [
    'invalid',
    'error',
    'float',
    'integer',
    'string',
    'unknown',
    'failed',
    'expected',
    'sha256',
    'sha384',
    'sha512',
  ],
};

/** For the rules that read the least certain places. */
export const SAMPLE: Allowlist = {
  description: 'What manuals and tests use for a password',
  regexes: [
    re`(?i)^(?:\w{0,10}[_-])?(?:my|your|the|new|old)?[_-]?(?:p[a@]ss|pwd?|s[e3]cr[e3]t|test|foo|abc)[_-]?\d{0,6}!?$`,
    re`^(?:[a-z]+[_-]){2,}[a-z]*\d*$`,
  ],
  stopwords: ['password', 'passwd', 'passphrase', '123456', 'abcdef', 'sample', 'your'],
};

const MINIFIED: Allowlist = {
  description: "A variable before an object's next field, or a member of an enum",
  regexes: [re`^(?:[\w$]{1,3}|[A-Za-z_$.]+),[A-Za-z_]{3,}:|^\d+\]="\w+"`],
};

export const NO_PASSWORD: Allowlist[] = [
  ...STAND_INS,
  MINIFIED,
  CODE,
  REFERENCE,
  TEXT,
  EXPRESSION,
  SAMPLE,
  RUN_TOGETHER,
];
export const NO_KEY = [
  ...STAND_INS,
  MINIFIED,
  NOT_RANDOM,
  CODE_AROUND_KEY,
  REFERENCE,
  NAMES_NO_SECRET,
  TEXT,
  RUN_TOGETHER,
];
