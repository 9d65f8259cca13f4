// Holds real answers against the OpenAPI document. Every answer that a test gets through `call` passes here.
import { readFileSync } from 'node:fs';
import { Ajv2020 } from 'ajv/dist/2020.js';

export const DOCUMENT = JSON.parse(readFileSync(new URL('../../openapi/openapi.json', import.meta.url)));
export const OPERATIONS = Object.entries(DOCUMENT.paths).flatMap(([path, methods]) =>
  Object.entries(methods).map(([method, operation]) => ({ ...operation, path, method: method.toUpperCase() })),
);
/** The ids of the operations that have given a success which fits. */
export const succeeded = new Set();

/** Of a longer stream, so many at each end are checked. */
const EVENTS_CHECKED = 200;

/** The document lets answers gain fields. Here a field that it does not describe is a fault. */
const closed = (_, value) =>
  value?.type === 'object' && value.properties ? { additionalProperties: false, ...value } : value;
let ajv;

export function errorsOf(name, value) {
  ajv ??= new Ajv2020({
    strict: false,
    validateFormats: false,
    meta: false,
    validateSchema: false,
    inlineRefs: false,
    code: { optimize: false },
  }).addSchema(JSON.parse(JSON.stringify({ components: DOCUMENT.components }), closed), 'api');
  const validate = ajv.getSchema(`api#/components/schemas/${name}`);
  return validate(value) ? [] : validate.errors;
}

/** Gives the answer back, or throws. */
export function checkAnswer(method, url, answer) {
  const parts = url.split('?')[0].split('/');
  const isAt = (pattern) =>
    pattern.length === parts.length && pattern.every((part, i) => part[0] === '{' || part === parts[i]);
  const operation = OPERATIONS.find((known) => known.method === method && isAt(known.path.split('/')));
  if (!operation) return answer;
  const faults = faultsOf(operation, answer);
  if (faults.length > 0)
    throw new Error(
      `The ${answer.status} of ${operation.operationId} does not fit openapi.json: ${JSON.stringify(faults[0])}`,
    );
  if (answer.status < 300) succeeded.add(operation.operationId);
  return answer;
}

function faultsOf({ responses }, { status, headers, text, body, events }) {
  const response = responses[status] ?? (status >= 400 ? responses.default : undefined);
  if (!response) return ['the status is not listed'];
  const missing = Object.keys(response.headers ?? {}).filter((name) => !(name.toLowerCase() in headers));
  if (missing.length > 0) return [`it has no ${missing.join()}`];
  if (!response.content) return text === '' ? [] : ['it has a body'];
  const type = headers['content-type']?.split(';')[0];
  if (!response.content[type]) return [`${type} is not listed`];
  const name = response.content[type].schema.$ref?.split('/').at(-1);
  if (!name) return [];
  if (body !== undefined) return errorsOf(name, body);
  const all = events ?? [...text.matchAll(/^data: (.*)/gm)].map(([, data]) => JSON.parse(data));
  return all.filter((_, i) => i < EVENTS_CHECKED || i >= all.length - EVENTS_CHECKED).flatMap(eventErrorsOf);
}

export const eventErrorsOf = (event) => errorsOf('ScanEvent', event);
