/** Names and values in neighbouring fields, attributes or elements, as settings and templates of deployments have them. */
import { anyOf, fallbacks, NAME_OPENING, re, SIGN } from '../parts.js';
import { BARE_CHAR, KEY_ENTROPY, LINE_END, OTHER_USE, PASSWORD, quoted, QUOTED_KEY, RANDOM } from './names.js';
import { NO_KEY, NO_PASSWORD } from './non-secrets.js';

const VALUE = re`(?:[Pp]arameter|[Dd]efault|android:)?[Vv]alue`;
/** What describes a setting, and so may stand between its name and its value. */
const DETAIL = re`(?i:type|description|noecho|secure|sensitive|enabled|serializeAs|translatable)"?(?:: ?|=)(?:"[^"\n]*"|[^\s"][^\n",>]*),?\s*`;
const TO_NEXT = re`(?:"(?:,|: ?\{)|:)?\s+|"(?:,|:\{|[ \t]+)`;
const TO_FIELD = re`(?:"?${DETAIL})*"?(?:${VALUE}|[Dd]efault)"?${SIGN}`;
/** As the clouds' commands store a setting. */
const TO_OPTION = `(?:["']? --(?:value|body|secret-string)[ =]|,ParameterValue=)`;
const TO_ELEMENT = re`"?(?: ${DETAIL})*>\s*<${VALUE}>`;

function beside(name: string, value: string, string: string): string {
  const toField = anyOf(`${name}(?:${TO_NEXT})`, re`${NAME_OPENING}${name}["']\s+`);
  return anyOf(
    `${toField}${TO_FIELD}${anyOf(string, `(${value})${LINE_END}`)}`,
    name + anyOf(`${TO_ELEMENT}(${value})</`, re`${TO_OPTION}["']?(${value})(?:["'\s]|$)`),
  );
}

/** In XML, JSON and YAML. Only the value that opens an item of a list is surely not that of the item before. */
function before(name: string, value: string): string {
  const named = re`[\w.:/-]*${name}`;
  return anyOf(
    re` value="(${value})" (?:key|name)="${named}"`,
    re`"[Vv]alue": ?"(${value})",\s*"(?i:key|name)": ?"${named}"`,
    re`- value: ["']?(${value})["']?\r?\n +(?:key|name): ["']?${named}(?:["'\s]|$)`,
  );
}

const SECRET = `(?i:${OTHER_USE}?${anyOf('secret', 'token', '(?:api|access|secret|private)[_.-]?key')})`;
/** A header in a saved request, and Postman's API key, which is a list's setting `value`. */
const IN_REQUEST = anyOf('"(?i:(?:proxy-)?authorization)', re`"apikey": ?\[(?:\s*\{[^{}]*\},)*\s*\{\s*"key": ?"value`);
const PASSWORD_VALUE = `(?:${BARE_CHAR}|[&;(),]){7,}`;

// prettier-ignore
export const NEIGHBOUR_RULES = fallbacks([
  ['generic-setting-password', 'Value of a setting that is named as a password', 'low',
    beside(PASSWORD, PASSWORD_VALUE, quoted(6)), { minEntropy: 2.5, allow: NO_PASSWORD }],
  ['generic-setting-secret', 'Value of a setting that is named as a key, token or secret', 'low',
    anyOf(beside(SECRET, RANDOM, QUOTED_KEY), `${IN_REQUEST}(?:${TO_NEXT})${TO_FIELD}"(${RANDOM})"`), { minEntropy: KEY_ENTROPY, allow: NO_KEY }],
  ['generic-xml-password', 'Password before its name in XML, or in a Wi-Fi profile', 'low',
    anyOf(before(PASSWORD, PASSWORD_VALUE), '<keyMaterial>([^<]{8,})</'), { minEntropy: 2.5, allow: NO_PASSWORD }],
  ['generic-xml-secret', 'Key before its name in XML, or in a string resource', 'low',
    anyOf(before(SECRET, RANDOM), re`<string name="\w*(?i:key)"(?: \w+="\w*")?>(${RANDOM})</`), { minEntropy: KEY_ENTROPY, allow: NO_KEY }],
]);
