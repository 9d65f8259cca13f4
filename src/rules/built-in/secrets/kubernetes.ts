/** The values of a Kubernetes Secret, whatever their names. */
import type { Allowlist } from '../../rule.js';
import { anyOf, BASE64, fallbacks, re, type Kind } from '../parts.js';
import { BARE_CHAR, MARKUP_END } from './names.js';
import { CODE, NOT_RANDOM, REFERENCE, SAMPLE, STAND_IN, WORD } from './non-secrets.js';

/** The base64 of three printable characters, which few names look like four times in a row. */
const ENCODED_TEXT = '[I-Za-f][C-HS-Xi-ny-z0-3][ABEFIJMNQRUVYZcdghklopstwx014589][A-Za-z0-9+/]';
const ENCODED = anyOf(`(?:${ENCODED_TEXT}){3}${BASE64}*=*`, `${BASE64}{6,}==?`);
const MIXED = re`${BARE_CHAR}{4,}\d${BARE_CHAR}*[A-Za-z]${BARE_CHAR}{2,}`;
const VALUE_END = re`(?m:["'\r]| +#|$|${MARKUP_END})`;
const KEY = re`[\w.-]+`;

/** A search at each `:"` or at each mixed word would slow every log down. So a rule for each place starts at a rare name. */
const PLACES = [1, 2, 3, 4, 5, 6, 7, 8];

const TO_VALUE = re`(?:"${KEY}":"${BASE64}{0,8}=*",)*?"${KEY}":"`;
const OTHER_VALUES = re`(?:","${KEY}":"${BASE64}+=*)*`;
/** For JSON without spaces that the rules for each place do not know. All its values are one hit. */
const COMPACT_DATA = re`"data":\{${TO_VALUE}(${ENCODED}${OTHER_VALUES})"`;
const METADATA = re`"metadata":\{(?:[^{}\n]|\{[^{}\n]*\})*\}`;
const BEFORE_DATA = anyOf('v1",', re`:"Secret",(?:(?:"\w+":"[\w./-]*"|${METADATA}),)*`);

function inCompactData(place: number): string {
  const later = anyOf(ENCODED, `${BASE64}{9,}`);
  const earlier = place > 1 ? `${TO_VALUE}${ENCODED}",(?:${TO_VALUE}${later}",){${place - 2}}` : '';
  const own = place > 1 ? later : ENCODED;
  return re`${BEFORE_DATA}"data":\{${earlier}${TO_VALUE}(${own}${place === PLACES.length ? OTHER_VALUES : ''})"`;
}

function inStringData(place: number): string {
  // A line that ends in a colon begins another map.
  const inYaml = re`(?:\r?\n(?:#[^\r\n]*| [^\r\n]*[^:\r\n])?)*?\r?\n +${KEY}: ["']?`;
  const inJson = re`(?:\s*"${KEY}": ?"(?:[^"\\\n]|\\.)*",)*?\s*"${KEY}": ?"`;
  return `stringData${anyOf(
    re`:(?:${inYaml}${MIXED}["']?(?: +#[^\r\n]*)?){${place - 1}}${inYaml}(${MIXED})${VALUE_END}`,
    re`": ?\{(?:${inJson}${MIXED}",){${place - 1}}${inJson}(${MIXED})"`,
  )}`;
}

/** A line within a map. It is no `data:`, list or JSON, since a ConfigMap may hold the manifest of a Secret. */
const INNER_LINE = re` +(?:${anyOf(re`[^ d\n{-]`, re`d[^a\n{]`, re`da[^t\n{]`, re`dat[^a\n{]`, re`data[^:\n{]`)}[^\n{]*)?`;
/** By itself, or as an item of a list. */
const INDENTS = ['', '  '];
/** One match takes all of a ConfigMap's values, and is then excused. It starts as a value does, to need no other search. */
const CONFIG_MAP = INDENTS.flatMap((indent) => [
  re`: ConfigMap\r?\n${indent}metadata:\r?(?:\n${indent}(?:${INNER_LINE}|(?:data|binaryData):\r?)(?m:$))*`,
  re`: ["']?(${ENCODED})["']?\r?(?:\n${indent}(?:  \S[^\n]*|data:\r?)){0,40}\n${indent}kind: ConfigMap\b`,
]);
const IN_CONFIG_MAP: Allowlist[] = [
  { regexTarget: 'match', regexes: ['^: ConfigMap'] },
  // A value that lies deeper is in a file that the ConfigMap holds.
  { regexTarget: 'line', regexes: INDENTS.map((indent) => re`^${indent}  \S(?s:.*)\n${indent}kind: ConfigMap\b`) },
];

const IN_DATA = {
  required: [{ id: 'generic-kubernetes-kind', withinLines: 40 }],
  allow: [{ regexes: [`^${WORD}+$`] }],
};
const IN_STRING_DATA = { minEntropy: 3, allow: [STAND_IN, NOT_RANDOM, CODE, REFERENCE, SAMPLE] };

// prettier-ignore
export const KUBERNETES_RULES = fallbacks([
  ['generic-kubernetes-secret', 'Value in the data of a Kubernetes Secret', 'high',
    anyOf(...CONFIG_MAP, re`: (?:["']|[|>]-?\r?\n +)?(${ENCODED})${VALUE_END}`, COMPACT_DATA),
    { ...IN_DATA, allow: [...IN_DATA.allow, ...IN_CONFIG_MAP] }],
  // Of two fallbacks the first by id wins, so these replace the one hit of `COMPACT_DATA`.
  ...PLACES.map((place): Kind =>
    [`generic-kubernetes-json-${place}`, `Value ${place} in the data of a Kubernetes Secret, in JSON without spaces`, 'high', inCompactData(place), IN_DATA]),
  ['generic-kubernetes-string', 'First random value in the stringData of a Kubernetes Secret', 'high', inStringData(1), IN_STRING_DATA],
  ...PLACES.slice(1).map((place): Kind =>
    [`generic-kubernetes-string-${place}`, `Random value ${place} in the stringData of a Kubernetes Secret`, 'high', inStringData(place), IN_STRING_DATA]),
  ['generic-kubernetes-kind', 'The kind of a Kubernetes Secret, which the rule for its data needs', 'info',
    re`\bkind"?: ?["']?Secret\b`, { skipReport: true }],
]);
