// For each route, the requests that pass a default limit by one, and the costliest ones that pass none.
import * as limits from '../../dist/src/base/limits.js';
import { TOKEN, TOKEN_RULE } from './server.js';

const { MAX_DATASET_INPUTS, MAX_FIELD_TEXT, MAX_FIELD_VALUES, MAX_JSON_DEPTH, MAX_NAME, MAX_RULE_BYTES, MAX_RULE_ID } =
  limits;
const { maxJsonBody, maxJsonValues, maxInputs, maxLiterals, maxRuleFile } = limits.DEFAULT_LIMITS;
const { MAX_OBJECT_FIELDS } = limits;
const ROOM = maxJsonBody - 200;
const RULE = JSON.stringify(TOKEN_RULE);
const INPUT = `{"text":"${TOKEN}"}`;

const repeated = (item, count) => `${item},`.repeat(count - 1) + item;
const listed = (count, itemAt) => Array.from({ length: count }, (_, i) => itemAt(i)).join();
const objectOf = (fields) => `{${listed(fields, (i) => `"k${i}":0`)}}`;
const filled = (unit, bytes) => unit.repeat(Math.floor(bytes / Buffer.byteLength(unit)));

// A row is a title, a cost, a function that makes the body and, unless it succeeds, the status and what the refusal says.

const ANY_JSON = [
  ['a byte too many', 'large', () => ' '.repeat(maxJsonBody + 1), 413, /--max-json-body/],
  ['a level too many', 'small', () => '['.repeat(MAX_JSON_DEPTH + 1) + ']'.repeat(MAX_JSON_DEPTH + 1), 413, /nested/],
  ['a value too many', 'large', () => `[${repeated('0', maxJsonValues + 1)}]`, 413, /--max-json-values/],
  ['nothing but brackets', 'large', () => '['.repeat(ROOM), 413, /nested/],
  ['all the values, as objects', 'slow', () => `[${repeated('{}', maxJsonValues / 2)}]`, 400, /must be object/],
  ['a field too many', 'small', () => objectOf(MAX_OBJECT_FIELDS + 1), 413, /10000 fields/],
  ['all the values, as fields', 'slow', () => `[${repeated(objectOf(MAX_OBJECT_FIELDS), 599)}]`, 400, /must be object/],
  ['a long field name', 'small', () => `{"inputs":[],"${'k'.repeat(1_000_000)}":0}`, 400, /^body .{10,300}$/],
];

/** `rest` is the other fields that the route needs, each followed by a comma. */
function withInputs(rest, isStored) {
  const body = (inputs) => () => `{${rest}"inputs":[${inputs()}]}`;
  const named = (length, count) => body(() => repeated(`{"name":"${'n'.repeat(length)}","text":"a"}`, count));
  return [
    ['an input too many', 'small', body(() => repeated('{"text":"a"}', maxInputs + 1)), 413, /--max-inputs/],
    ['five million inputs', 'large', body(() => repeated('{"text":"a"}', 5_000_000)), 413, /--max-inputs/],
    ['a name too long', 'small', named(MAX_NAME + 1, 1), 400, /name must NOT have more than 4096/],
    ['the longest name', 'small', named(MAX_NAME, 1)],
    ['a long name too many', 'large', named(MAX_NAME, Math.ceil(MAX_FIELD_TEXT / MAX_NAME)), 413, /names, paths/],
    ['a dataset too many', 'small', body(() => repeated('{"dataset":"a"}', MAX_DATASET_INPUTS + 1)), 413, /datasets/],
    ['all the inputs', isStored ? 'slow' : 'large', named(MAX_FIELD_TEXT / maxInputs - 1, maxInputs)],
    ['one text of escapes', 'slow', body(() => `{"text":"${filled('€\\n ', ROOM)}"}`)],
    ['one base64 in lines', 'slow', body(() => `{"base64":"${filled(`${'ICAg'.repeat(19)}\\n`, ROOM)}"}`)],
  ];
}

function withRules(rest) {
  const body = (rules) => () => `{${rest}"rules":[${rules()}]}`;
  const described = (id, bytes) => `{"id":"${id}","literal":"x","description":"`.padEnd(bytes - 2, 'd') + '"}';
  const literalAt = (i) => `{"id":"${i}","literal":"host-${i}.example.test"}`;
  const stopwords = (count) => () =>
    `{${rest}"rules":[${RULE}],"allow":[{"stopwords":[${listed(count, (i) => `"w${i}"`)}]}]}`;
  return [
    [
      'an id too long',
      'small',
      body(() => `{"id":"${'i'.repeat(MAX_RULE_ID + 1)}","literal":"a"}`),
      400,
      /id must NOT/,
    ],
    ['a rule too large', 'large', body(() => described(0, MAX_RULE_BYTES + 1)), 413, /rules\/0 is larger/],
    [
      'a literal too many',
      'slow',
      body(() => repeated('{"id":"a","literal":"a"}', maxLiterals + 1)),
      413,
      /--max-literals/,
    ],
    ['a stopword too many', 'large', stopwords(MAX_FIELD_VALUES), 413, /values/],
    ['all the stopwords', 'slow', stopwords(MAX_FIELD_VALUES - 10)],
    ['the largest rules', 'slow', body(() => listed(15, (i) => described(i, MAX_RULE_BYTES)))],
    [
      'all the literals, each bad',
      'slow',
      body(() => repeated('{"id":"a","literal":""}', maxLiterals)),
      422,
      /not valid/,
    ],
    ['all the literals', 'slow', body(() => listed(maxLiterals, literalAt))],
  ];
}

function withBaseline() {
  const fingerprintAt = (i) => `"${String(i).padStart(MAX_FIELD_TEXT / MAX_FIELD_VALUES - 1)}"`;
  const body = (count) => () =>
    `{"rules":[${RULE}],"inputs":[${INPUT}],"options":{"ignore":[${listed(count, fingerprintAt)}]}}`;
  return [
    ['a fingerprint too many', 'large', body(MAX_FIELD_VALUES), 413, /values/],
    ['all the fingerprints', 'large', body(MAX_FIELD_VALUES - 10)],
  ];
}

const RULE_FILES = [
  ['a byte too many for a file', 'large', () => 'a'.repeat(maxRuleFile + 1), 413, /--max-rule-file/],
  ['nothing but short lines', 'slow', () => filled('a\n', maxRuleFile)],
];

/** An upload route looks into these, since they might be requests that were sent to the wrong route. */
const UPLOADS = [
  ['a request of brackets', 'large', () => `{"inputs":${'['.repeat(2_000_000)}${']'.repeat(2_000_000)}}`],
  [
    'a request of all the inputs',
    'large',
    () => `{"inputs":[${repeated('{"text":"a"}', maxInputs)}]}`,
    400,
    /JSON request/,
  ],
];

const formOf = (name, count) =>
  `--b\r\nContent-Disposition: form-data; name="${name}"\r\n\r\n\r\n`.repeat(count) + '--b--';
const STORED_FORMS = [
  ['a long part too many', 'large', () => formOf('n'.repeat(16_000), MAX_FIELD_TEXT / 16_000 + 1), 413, /names, paths/],
  ['a part too many', 'slow', () => formOf('n', maxInputs + 1), 413, /--max-inputs/],
];

/** By the fields of its body, so that a new route gets them too. */
function jsonRows({ properties }, isStored) {
  const { inputs, rules, options } = properties;
  return [
    ...ANY_JSON,
    ...(inputs ? withInputs(rules ? `"rules":[${RULE}],` : '', isStored) : []),
    ...(rules ? withRules(inputs ? `"inputs":[${INPUT}],` : '') : []),
    ...(options ? withBaseline() : []),
  ];
}

export function* worstRequests({ paths, components }) {
  for (const [template, operations] of Object.entries(paths)) {
    const path = template.replace('{ruleset}', 'pii').replace(/\{\w+\}/, 'some');
    for (const [verb, { requestBody, responses }] of Object.entries(operations)) {
      const rowsFor = (path, type, rows) =>
        rows.map(([title, cost, make, status = 200, detail]) => {
          return { method: verb.toUpperCase(), path, type, title, cost, make, status, detail };
        });
      const content = requestBody?.content ?? {};
      const json = components.schemas[content['application/json']?.schema.$ref.split('/').at(-1)];
      const isStored = '507' in responses;
      const longUrl = [['a URL too long', 'small', () => '', 431, /16384 bytes/]];
      yield* rowsFor(`${path}?${'q'.repeat(16 * 1024)}`, 'text/plain', longUrl);
      if (json) yield* rowsFor(path, 'application/json', jsonRows(json, isStored));
      if (content['application/octet-stream'])
        yield* json
          ? rowsFor(`${path}?format=literals`, 'text/plain', RULE_FILES)
          : rowsFor(path, 'text/plain', UPLOADS);
      if (content['multipart/form-data'] && isStored)
        yield* rowsFor(path, 'multipart/form-data; boundary=b', STORED_FORMS);
    }
  }
}
