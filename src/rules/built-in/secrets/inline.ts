/**
 * Unquoted values amid other text, as in a row or a line of a log. A pattern's group is only a value's first character, and
 * `cell-ends.ts` finds its end. The rest of a pattern asks for what code seldom has, so that the kernels pass over code.
 */
import type { Allowlist } from '../../rule.js';
import { anyOf, re, tagged } from '../parts.js';
import { BARE_CHAR, FOREIGN, KEY_ENTROPY, OTHER_USE, PASSWORD, secretBefore, SETS } from './names.js';
import { NO_KEY, NO_PASSWORD, shorterThan } from './non-secrets.js';

const FIRST = re`([^\x00-\x20"'\x60,;|\\])`;
const RARE_MARKS = '!#$%*@^?~';
/** One that begins no field of a query. */
const AMPERSAND = re`&[\w.-]*(?:[^\w.=-]|$)`;

/** Up to the first of some characters. After a separator, `=` ends the next name, whose match this must not take. */
function upTo(chars: string, ...patterns: string[]): string {
  const others = re`\x00-\x20${chars}`;
  return re`[^${others}",;|&]*(?:(?:[,;|&]|"\w)[^${others}"=]*)?${anyOf(`[${chars}]`, ...patterns)}`;
}

const TO_RARE_MARK = upTo(RARE_MARKS, AMPERSAND);
const TO_DIGIT = upTo(re`\d`);
/** A digit, a rare mark, or cases that change faster than in most names. */
const SIGN = anyOf(re`[\d${RARE_MARKS}]`, '[a-z][A-Z][a-z]{0,3}[A-Z]', '[A-Z]{2}[a-z]');
const TO_SIGN = upTo(re`\d${RARE_MARKS}`, SIGN);
/** Without one, a password is a hit of the plainer rules. */
const MARK = anyOf(re`[^\x00-\x20\w${RARE_MARKS}+./:=&"-]`, re`"[^\s,;)\]}]`, AMPERSAND);
const MARKED_PASSWORD = anyOf(
  re`(${BARE_CHAR})${BARE_CHAR}*?${anyOf(`${SIGN}${BARE_CHAR}*${MARK}`, re`${MARK}[^\x00-\x20"=]*?${SIGN}`)}`,
  re`([&(-)<>\[\]{}]|${FOREIGN})${TO_SIGN}`,
);
const PASSWORDS = anyOf(
  PASSWORD + SETS + MARKED_PASSWORD,
  re`(?i:passcode${SETS}|(?:\bpwd|_pw|\bpass)=)${FIRST}${TO_SIGN}`,
);
/** A key that is all of letters, digits and base64's marks is a hit of the plainer rules. */
const MARKED_KEY = anyOf(
  TO_RARE_MARK + TO_DIGIT,
  TO_DIGIT + TO_RARE_MARK,
  re`[\w+/.~-]{15,}=*[^\x00-\x20\w+/.~=",;|&\\(\[-]`,
  re`[A-Za-z_+/.~-]*\d[\w+/.~-]*(?:[(\[]|["=\\]\w)`,
);

const NO_VALUE: Allowlist[] = [
  {
    description: 'A call or an index on a name with a number in it, also where it is cut at a quote or a comma',
    regexes: [re`^[a-z]+\d{1,3}(?:_?[A-Z]?[a-z]{3,})+[(\[]["']?[A-Za-z_]{4}(?:[A-Za-z_.,"'()\[\]]|\[\d\])*$`],
  },
  {
    description: 'Minified code, a pattern or a manual page',
    regexes: [re`[,;][\w$]{1,2}\.[a-z]{4}|a-z|A-Z|\\\*\([A-Za-z]q`],
  },
  {
    description: "A minified object's field",
    regexTarget: 'before',
    regexes: [re`\W(?:[A-Za-z$_]|this)\.\w*`],
  },
  {
    description: 'A name that a bundler has numbered, a type, a folder or a time',
    regexes: [
      re`^(?:[A-Z]?[a-z]{2,}|_)+\$\d$|^(?:Big)?(?:Uint|Int|Utf)\d\d?[A-Z][a-z]+(?:\||$)|^(?:/[a-z][a-z\d_.-]+){2}|^\d{4}-\d\d-\d\dT`,
    ],
  },
];

// prettier-ignore
export const INLINE_RULES = tagged(['generic', 'fallback', 'tail'], [
  ['generic-inline-password', 'Unquoted password with any punctuation, before other text', 'low',
    PASSWORDS, { minEntropy: 2.5, allow: [shorterThan(7), ...NO_PASSWORD, ...NO_VALUE] }],
  ['generic-inline-secret', 'Unquoted key, token or secret with punctuation, before other text', 'low',
    `(?i:${OTHER_USE})?${secretBefore(SETS)}${FIRST}${MARKED_KEY}`, { minEntropy: KEY_ENTROPY, allow: [shorterThan(16), ...NO_KEY, ...NO_VALUE] }],
]);
