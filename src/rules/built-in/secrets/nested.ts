/** Values that something stands around: a list of one, a typed attribute, a form's part, or a string whose quotes are doubled. */
import type { Allowlist } from '../../rule.js';
import { anyOf, fallbacks, re } from '../parts.js';
import { BARE_CHAR, KEY_ENTROPY, NAME_END, NAMES_NO_SECRET, PASSWORD_NAME, QUOTED_CHAR, SECRET } from './names.js';
import { CODE, NOT_RANDOM, REFERENCE, STAND_INS } from './non-secrets.js';

/** As in a CSV cell, an SQL string or a verbatim string of C#. */
const DOUBLED = `(?:""|'')`;
const ANY_QUOTE = `(?:""?|''?)`;
const OPERATOR = ' *(?::|=>?) *';
/** Headers and parameters are lists in Go and Django. DynamoDB and Firestore name each value's type. */
const OPENING = anyOf(re`\[\s*`, re`\[\]string\{`, re`\{\s*${ANY_QUOTE}(?:S|stringValue)${ANY_QUOTE}: ?`);
const TO_WRAPPED = `${ANY_QUOTE}?${OPERATOR}${OPENING}${ANY_QUOTE}`;
const BEFORE_DOUBLED = anyOf(`(?:${DOUBLED}(?:(?:, ?${DOUBLED}| )[Vv]alue${DOUBLED}?)?)?${OPERATOR}`, ' ');
/** What lies between two empty strings begins otherwise. */
const FIRST = re`[!#-&(*+\--:<-\[^-|~]`;

/** From the end of a name to the start of its value. */
export const TO_NESTED = anyOf(TO_WRAPPED, BEFORE_DOUBLED + DOUBLED, re`[:=]\[`, `","value":"`, `', b'`);

/** From the end of a name to the end of its value, which is a group. */
function nested(least: number): string {
  const value = `(${QUOTED_CHAR}{${least},})`;
  return anyOf(
    re`${TO_WRAPPED}${value}${ANY_QUOTE}\s*[\]}]`,
    re`${BEFORE_DOUBLED}''(${FIRST}${QUOTED_CHAR}{${least - 1},})''`,
    re`${BEFORE_DOUBLED}""(${FIRST}(?:[!#-\[\]-~]|\\[!#-~]|\\""){${least - 1},})""`,
    // As Go and Java print a map.
    re`[:=]\[(${BARE_CHAR}{${least},})\][ ,}\]]`,
  );
}

const inForm = (name: string, least: number): string =>
  re`(?i:name)=(?:"[^\n"]{0,80}?|[^\s"]{0,80}?)${name}\]?"?\r?\n(?:[Cc]ontent-[^\n]*\n){0,3}\r?\n([!-~]{${least},})\r?\n--`;

const PASSWORD = `(?i:${PASSWORD_NAME}${NAME_END}|"p(?:ass|wd))`;

/** As for a plain assignment, so that a value is a hit in either. */
const NO_VALUE = [...STAND_INS, CODE, REFERENCE];
const WORDING: Allowlist = {
  description: "A form's error, or a label with entities",
  regexes: [re`^[a-z]+(?:_[a-z\d]+){2,}$|^[A-Za-z]+(?:&#?\w+;[A-Za-z]*)+$`],
};

// prettier-ignore
export const NESTED_RULES = fallbacks([
  ['generic-nested-password', "Password in a list of one, in doubled quotes, in a form's part or in an element", 'medium',
    anyOf(PASSWORD + anyOf(nested(7), '>([!-;=-~]{12,})</'), inForm(PASSWORD, 7)), { minEntropy: 2.5, allow: [...NO_VALUE, WORDING] }],
  ['generic-nested-secret', "Key, token or secret in a list of one, in doubled quotes or in a form's part", 'medium',
    anyOf(SECRET + nested(16), inForm(SECRET, 16)), { minEntropy: KEY_ENTROPY, allow: [...NO_VALUE, NOT_RANDOM, NAMES_NO_SECRET] }],
]);
