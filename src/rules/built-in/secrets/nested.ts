/** Values that something stands around: a list of one, a typed attribute, a form's part, or a string whose quotes are doubled. */
import { anyOf, fallbacks, re } from '../parts.js';
import { BARE_CHAR, KEY_ENTROPY, NAME_END, OTHER_USE, PASSWORD_NAME, QUOTED_CHAR, SECRET_NAME } from './names.js';
import { NO_KEY, NO_PASSWORD } from './non-secrets.js';

/** As in a CSV cell, an SQL string or a verbatim string of C#. */
const DOUBLED = `(?:""|'')`;
const ANY_QUOTE = `(?:""?|''?)`;
const OPERATOR = ' ?(?::|=>?) ?';
/** Headers and parameters are lists in Go and Django. DynamoDB and Firestore name each value's type. */
const OPENING = anyOf(re`\[\s*`, re`\[\]string\{`, re`\{\s*${ANY_QUOTE}(?:S|stringValue)${ANY_QUOTE}: ?`);
const TO_WRAPPED = `${ANY_QUOTE}?${OPERATOR}${OPENING}${ANY_QUOTE}`;
const TO_DOUBLED = `(?:${DOUBLED}(?:, ?${DOUBLED}[Vv]alue${DOUBLED})?)?${OPERATOR}${DOUBLED}`;

/** From the end of a name to the start of its value. */
export const TO_NESTED = anyOf(TO_WRAPPED, TO_DOUBLED, re`:\[`);

function nested(least: number): string {
  const value = `(${QUOTED_CHAR}{${least},})`;
  return anyOf(
    re`${TO_WRAPPED}${value}${ANY_QUOTE}\s*[\]}]`,
    // Not what lies between two empty strings.
    re`${TO_DOUBLED}(${BARE_CHAR}${QUOTED_CHAR}{${least - 1},})${DOUBLED}`,
    // As Go prints a map.
    re`:\[(${BARE_CHAR}{${least},})\][ \]]`,
    re`"\r?\n(?:Content-[^\n]*\n){0,3}\r?\n([!-~]{${least},})\r?\n--`,
  );
}

// prettier-ignore
export const NESTED_RULES = fallbacks([
  ['generic-nested-password', "Password in a list of one, in doubled quotes or in a form's part", 'medium',
    `(?i:${PASSWORD_NAME}${NAME_END})${nested(7)}`, { minEntropy: 2.5, allow: NO_PASSWORD }],
  ['generic-nested-secret', "Key, token or secret in a list of one, in doubled quotes or in a form's part", 'medium',
    `(?i:${OTHER_USE}?${SECRET_NAME}${NAME_END})${nested(16)}`, { minEntropy: KEY_ENTROPY, allow: NO_KEY }],
]);
