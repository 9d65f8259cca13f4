/** The schemas of datasets. */
import { Type } from 'typebox';
import { MAX_SET_NAME, SET_NAME } from '../../src/service/store/set-names.js';
import { component, int64, ref, text } from './common.js';
import { Input } from './scans.js';

const EXAMPLE_DATASET = {
  name: 'logs',
  etag: '"c81e0b6f42d97a35e0f1b8c47d2a9635"',
  inputs: 64,
  bytes: 4294967296,
  residentBytes: 805306368,
};

export const DatasetName = Type.String({ pattern: SET_NAME.source, maxLength: MAX_SET_NAME, examples: ['logs'] });

export const DatasetDefinition = component('DatasetDefinition', {
  additionalProperties: false,
  fields: {
    inputs: Type.Array(ref(Input), { description: 'As in a scan, but none may be a `dataset`. It may be empty.' }),
  },
  example: { inputs: [{ name: 'config.env', text: 'KEY=tok_ab12cd34\n' }] },
});

export const Dataset = component('Dataset', {
  fields: {
    name: Type.String(),
    etag: text('For `If-Match`. It changes when the dataset is replaced or added to.'),
    inputs: int64({ description: 'Files and archive members, when it was last stored or scanned.' }),
    bytes: int64({ description: 'Their size, unpacked.' }),
    residentBytes: int64({ description: 'How much of it is on the device now.' }),
  },
  example: EXAMPLE_DATASET,
});

export const DatasetList = component('DatasetList', {
  fields: { datasets: Type.Array(ref(Dataset)) },
  example: { datasets: [EXAMPLE_DATASET] },
});
