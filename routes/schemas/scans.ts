/** The schemas of scan requests. */
import { Type } from 'typebox';
import { MAX_TIMEOUT_MS } from '../../src/service.js';
import { int64, ref } from './common.js';
import { EXAMPLE_RULE, Rule } from './rules.js';

export const scanOptions = {
  reveal: Type.Optional(Type.Boolean({ description: 'Add the matched `text` to each hit.' })),
  countOnly: Type.Optional(Type.Boolean({ description: 'Give only the summary.' })),
  maxHitsPerRule: Type.Optional(
    int64({ minimum: 0, description: "Report only each rule's first so many hits. Counts stay exact." }),
  ),
  timeoutMs: Type.Optional(int64({ minimum: 1, maximum: MAX_TIMEOUT_MS, description: 'A deadline for the scan.' })),
  decode: Type.Optional(
    Type.Array(Type.String(), { description: 'Only `[]` is accepted: bytes are scanned as they are.' }),
  ),
};

export const ScanOptions = Type.Object(scanOptions, {
  $id: 'ScanOptions',
  additionalProperties: false,
  examples: [{ reveal: true, maxHitsPerRule: 100 }],
});

const EXAMPLE_INPUT = { name: 'config.env', text: 'KEY=tok_ab12cd34\n' };

export const Input = Type.Object(
  {
    name: Type.Optional(Type.String({ description: 'By default the path, or `input-N` with N from 0.' })),
    text: Type.Optional(Type.String({ description: 'Scanned as UTF-8.' })),
    base64: Type.Optional(Type.String({ description: 'Any bytes.' })),
    path: Type.Optional(Type.String({ minLength: 1, description: 'A file or folder under a `--root`.' })),
  },
  {
    $id: 'Input',
    description: 'Has exactly one of `text`, `base64` and `path`.',
    additionalProperties: false,
    examples: [EXAMPLE_INPUT],
  },
);

export const ScanRequest = Type.Object(
  {
    ruleset: Type.Optional(Type.String({ description: 'The name of a stored rule set.' })),
    rules: Type.Optional(Type.Array(ref(Rule))),
    inputs: Type.Array(ref(Input), { minItems: 1 }),
    options: Type.Optional(ref(ScanOptions)),
  },
  {
    $id: 'ScanRequest',
    description: 'Has exactly one of `ruleset` and `rules`.',
    additionalProperties: false,
    examples: [{ rules: [EXAMPLE_RULE], inputs: [EXAMPLE_INPUT] }],
  },
);
