/** The schemas of datasets. */
import { Type } from 'typebox';
import { AGE } from '../../src/inputs/selection.js';
import { SCOPED_NAME } from '../../src/service/store/scopes.js';
import { component, int64, ref, scopeField, text } from './common.js';
import { Input } from './scans.js';

const EXAMPLE_DATASET = {
  name: 'logs',
  etag: '"c81e0b6f42d97a35e0f1b8c47d2a9635"',
  inputs: 64,
  bytes: 4294967296,
  residentBytes: 805306368,
};

export const DatasetName = Type.String({
  pattern: SCOPED_NAME.source,
  description: "Up to 128 letters, digits, `_`, `.` and `-`. To an admin, a scope's dataset is `scope:name`.",
  examples: ['logs'],
});

const MAX_AGE = 'Uploads expire this long after they were added: a whole number and `s`, `m`, `h` or `d`.';
const maxAge = { pattern: AGE.source, description: MAX_AGE, examples: ['30d'] };

export const DatasetDefinition = component('DatasetDefinition', {
  additionalProperties: false,
  fields: {
    inputs: Type.Array(ref(Input), { description: 'As in a scan, but none may be a `dataset`. It may be empty.' }),
    maxAge: Type.Optional(Type.String(maxAge)),
  },
  example: { inputs: [{ name: 'config.env', text: 'KEY=tok_ab12cd34\n' }] },
});

export const DatasetChange = component('DatasetChange', {
  additionalProperties: false,
  fields: {
    maxAge: Type.Unsafe<string | null>({
      ...maxAge,
      type: ['string', 'null'],
      description: `${MAX_AGE} With \`null\`, none does.`,
    }),
  },
  example: { maxAge: '30d' },
});

const datasetFields = {
  name: Type.String(),
  scope: scopeField,
  etag: text('For `If-Match`. It differs after every change.'),
  inputs: int64({ description: 'Files and archive members, when it was last changed or scanned.' }),
  bytes: int64({ description: 'Their size, unpacked.' }),
  residentBytes: int64({ description: 'How much of it is on the device now.' }),
  maxAge: Type.Optional(text(MAX_AGE)),
};

export const Dataset = component('Dataset', { fields: datasetFields, example: EXAMPLE_DATASET });

export const DatasetRemoval = component('DatasetRemoval', {
  fields: { ...datasetFields, removed: int64({ description: 'How many of the listed inputs went.' }) },
  example: { ...EXAMPLE_DATASET, removed: 2 },
});

const EXAMPLE_INPUT = { name: 'web/2026-05-01.log.gz', addedAt: '2026-05-02T00:05:00.000Z', bytes: 52428800 };

export const DatasetInput = component('DatasetInput', {
  description: 'An input as it was given: an upload, which has `bytes`, a `path` or an `s3`.',
  fields: {
    name: Type.String(),
    addedAt: Type.String({ format: 'date-time' }),
    bytes: Type.Optional(int64({ description: 'Its size, before unpacking.' })),
    sha256: Type.Optional(text('Of those bytes, unless an earlier release stored them.')),
    path: Type.Optional(Type.String()),
    s3: Type.Optional(Type.String()),
  },
  example: EXAMPLE_INPUT,
});

export const DatasetInputList = component('DatasetInputList', {
  fields: {
    inputs: Type.Array(ref(DatasetInput)),
    total: int64({ description: 'How many there are on all pages.' }),
  },
  example: { inputs: [EXAMPLE_INPUT], total: 1 },
});

export const DatasetList = component('DatasetList', {
  fields: { datasets: Type.Array(ref(Dataset)) },
  example: { datasets: [EXAMPLE_DATASET] },
});

export const DATASET_SCHEMAS = [
  DatasetDefinition,
  DatasetChange,
  Dataset,
  DatasetRemoval,
  DatasetList,
  DatasetInput,
  DatasetInputList,
];
