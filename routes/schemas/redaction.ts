/** The schemas of redaction. */
import { Type } from 'typebox';
import { MAX_KEEP_LAST, REPLACEMENTS, TEXT_FORMATS } from '../../src/protocol/redaction.js';
import { component, int64, oneOfStrings, queryOf, RawBytes, ref, text } from './common.js';
import { Hit, Summary } from './results.js';
import { hintFields, scanOptions, ScanRequest } from './scans.js';

const replacementFields = {
  replace: Type.Optional(
    oneOfStrings(
      REPLACEMENTS,
      "By default `label`, the rule's id in brackets. `mask` is a `*` for each character, and `token` a label with a keyed hash.",
    ),
  ),
  keepLast: Type.Optional(
    int64({ minimum: 0, maximum: MAX_KEEP_LAST, description: 'How many characters a `mask` leaves at the end.' }),
  ),
};

const format = Type.Optional(
  oneOfStrings(TEXT_FORMATS, "The format to keep valid. By default an input's type, name or first lines tell."),
);

const NOT_APPLIED =
  '`countOnly`, `countByInput`, `revealSecret`, `maxHitsPerRule`, `inlineAllow` and `inlineAllowSecrets` do not apply.';

export const Replacement = component('Replacement', {
  additionalProperties: false,
  fields: replacementFields,
  example: { replace: 'mask', keepLast: 4 },
});

export const RedactOptions = component('RedactOptions', {
  description: `A scan's options, and how to replace. ${NOT_APPLIED}`,
  additionalProperties: false,
  fields: {
    ...scanOptions,
    ...replacementFields,
    replaceByRule: Type.Optional(
      Type.Unsafe<Record<string, Type.Static<typeof Replacement>>>({
        type: 'object',
        additionalProperties: ref(Replacement),
        description: 'By rule id.',
      }),
    ),
    key: Type.Optional(Type.String({ minLength: 1, description: 'For `token`. By default that of `--redact-key`.' })),
    format,
  },
  example: { replaceByRule: { 'payment-card': { replace: 'mask', keepLast: 4 } } },
});

export const RedactRequest = component('RedactRequest', {
  description: 'The body of a scan, with further options.',
  additionalProperties: false,
  fields: { ...ScanRequest.properties, options: Type.Optional(ref(RedactOptions)) },
  example: { ruleset: 'pii', inputs: [{ text: 'Write to ann@corp.test.' }] },
});

const EXAMPLE_INPUT = { name: 'input-0', inputIndex: 0, text: 'Nothing to hide.', hits: [] };

export const RedactedInput = component('RedactedInput', {
  fields: {
    name: Type.String(),
    inputIndex: int64({ description: 'Its place in the request. The files of a folder share one.' }),
    text: Type.Optional(text('For an input that came as `text`.')),
    base64: Type.Optional(text('For any other.')),
    hits: Type.Array(ref(Hit), { description: "A scan's hits. Their offsets are those of the input as it came." }),
  },
  example: EXAMPLE_INPUT,
});

export const RedactResult = component('RedactResult', {
  fields: { inputs: Type.Array(ref(RedactedInput)), summary: ref(Summary) },
  example: { inputs: [EXAMPLE_INPUT], summary: (Summary as unknown as { examples: object[] }).examples[0] },
});

export const KEY_HEADER = 'x-redact-key';
export const keyHeader = Type.Object({
  [KEY_HEADER]: Type.Optional(text('The key for `token`. By default that of `--redact-key`.')),
});

export const redactUploadRequest = {
  description: `The body is the content, and the answer is the same with its secrets replaced. A failure after the answer has begun cuts it off, which clients report as an error. ${NOT_APPLIED}`,
  params: Type.Object({ ruleset: Type.String({ examples: ['tokens'] }) }),
  headers: keyHeader,
  querystring: queryOf({
    name: Type.Optional(text("The input's name; by default `input-0`.")),
    ...replacementFields,
    replaceByRule: Type.Optional(
      Type.Array(Type.String(), { description: 'Such as `email-address:token` or `payment-card:mask:4`.' }),
    ),
    format,
    ...Type.Omit(Type.Object(scanOptions), ['reveal', 'revealSecret', 'context']).properties,
    ...hintFields,
  }),
  body: { content: { 'application/octet-stream': { schema: RawBytes } } },
};

export const redactedBytes = {
  description: 'The redacted bytes.',
  content: { 'application/octet-stream': { schema: RawBytes } },
};

export const REDACTION_SCHEMAS = [Replacement, RedactOptions, RedactRequest, RedactedInput, RedactResult];
