/** The values of a Kubernetes Secret, whatever their names. */
import type { Allowlist, Rule } from '../../rule.js';
import { anyOf, BASE64, fallbacks, re } from '../parts.js';
import { KEY_ENTROPY, LINE_END, MARKUP_END, QUOTED_CHAR } from './names.js';
import { CODE, NOT_RANDOM, REFERENCE, SAMPLE, STAND_INS, WORD } from './non-secrets.js';

/** The base64 of three printable characters, which few names look like four times in a row. */
const ENCODED_TEXT = '[I-Za-f][C-HS-Xi-ny-z0-3][ABEFIJMNQRUVYZcdghklopstwx014589][A-Za-z0-9+/]';
const ENCODED = anyOf(`(?:${ENCODED_TEXT}){3}${BASE64}*=*`, `${BASE64}{6,}==?`);
/** A digit amid other characters. A long value needs none, if it is base64 or has a capital near its start. */
const MIXED = anyOf(
  re`${QUOTED_CHAR}{4,}\d${QUOTED_CHAR}*[A-Za-z]${QUOTED_CHAR}{2,}`,
  `${BASE64}{12,}=*`,
  `${QUOTED_CHAR}{0,5}[A-Z]${QUOTED_CHAR}{10,}`,
);
const VALUE_END = re`(?m:["'\r]| +#|$|${MARKUP_END})`;
const KEY = re`[\w.-]+`;

// A search at each `:"` or at each mixed word would slow every log down. So the rules for maps start at a rare name, and
// take one value in each round.
const ANY_DATA = anyOf(`"${BASE64}*=*"`, 'null');
const LATER_DATA = anyOf(`"(${ENCODED}|${BASE64}{9,}=*)"`, ANY_DATA);
const COMPACT_DATA = re`"data":\{(?:"${KEY}":${ANY_DATA},)*?"${KEY}":"(${ENCODED})"(?:,"${KEY}":${LATER_DATA})*`;
const JSON_STRINGS = re`stringData": ?\{(?:\s*"${KEY}": ?(?:"(${MIXED})"|"(?:[^"\\\n]|\\.)*"|null),?)+`;

/** A comment, one of Helm's directives, or an empty line. */
const REMARK = re` *(?:(?:#|\{\{)[^\n]*|\r?(?m:$))`;
const DATA_LINE = re` +["']?${KEY}["']?: (?:["']|[|>]-?\r?\n +)?(?:(${ENCODED})|${BASE64}*=*|\{\{[^\n]*)["']?,?(?: +#[^\n]*)?\r?(?m:$)`;
/** Its far values are out of the kind's usual reach. Only such a map gets more, since a live stream waits that long. */
const LONG_DATA = re`\bdata"?:(?: \{| +#[^\n]*)?\r?(?:\n${anyOf(DATA_LINE, REMARK)}){20,}`;

/** A map in YAML. Values, comments, Helm's directives, empty lines and each `otherLine` belong to it. */
function yamlStrings(before: string, otherLine: string): string {
  const value = re` +["']?${KEY}["']?: +["']?(${MIXED})(?:["']|${LINE_END})[^\n]*`;
  const line = anyOf(value, REMARK, otherLine);
  return re`${before}stringData: *(?:#[^\n]*)?\r?(?:\n${line})+`;
}
const TOP_STRINGS = yamlStrings('(?m:^)', re` [^\n]*`);
/** A pattern cannot compare indents, so here a line that ends in a colon is taken to begin another map. */
const NESTED_STRINGS = yamlStrings(re`[^\n]`, re` [^\r\n]*[^:\r\n]\r?(?m:$)`);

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
const LIST: Allowlist = { description: 'A list in lower case, as of hosts', regexes: ['^[^A-Z]*[,;][^A-Z]*$'] };
const IN_STRING_DATA = { minEntropy: KEY_ENTROPY, allow: [...STAND_INS, NOT_RANDOM, CODE, REFERENCE, SAMPLE, LIST] };

// prettier-ignore
const SINGLE_VALUES = fallbacks([
  ['generic-kubernetes-secret', 'Value in the data of a Kubernetes Secret', 'high',
    anyOf(...CONFIG_MAP, re`: (?:["']|[|>]-?\r?\n +)?(${ENCODED})${VALUE_END}`),
    { ...IN_DATA, allow: [...IN_DATA.allow, ...IN_CONFIG_MAP] }],
  ['generic-kubernetes-kind', 'The kind of a Kubernetes Secret, which the rule for its data needs', 'info',
    re`\bkind"?: ?["']?Secret\b`, { skipReport: true }],
]);

// prettier-ignore
const MAPS = fallbacks([
  ['generic-kubernetes-data', 'Value in the data of a Kubernetes Secret with 20 or more values', 'high', LONG_DATA,
    { ...IN_DATA, required: [{ id: 'generic-kubernetes-kind', withinLines: 1000 }] }],
  ['generic-kubernetes-json', 'Value in the data of a Kubernetes Secret, in JSON without spaces', 'high', COMPACT_DATA, IN_DATA],
  ['generic-kubernetes-string', 'Random value in the stringData of a Kubernetes Secret', 'high', TOP_STRINGS, IN_STRING_DATA],
  ['generic-kubernetes-string-nested', 'Random value in the stringData of a Kubernetes Secret within other YAML', 'high', NESTED_STRINGS, IN_STRING_DATA],
  ['generic-kubernetes-string-json', 'Random value in the stringData of a Kubernetes Secret, in JSON', 'high', JSON_STRINGS, IN_STRING_DATA],
]);

export const KUBERNETES_RULES: Rule[] = [
  ...SINGLE_VALUES,
  ...MAPS.map((rule) => ({ ...rule, tags: [...rule.tags!, 'rounds'] })),
];
