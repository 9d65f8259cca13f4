/** The schemas of datasets. */
import { Type } from 'typebox';
import { MAX_SET_NAME, SET_NAME } from '../../src/service/store/set-names.js';
import { int64, ref } from './common.js';
import { Input } from './scans.js';

const EXAMPLE_DATASET = { name: 'logs', inputs: 64, bytes: 4294967296, residentBytes: 805306368 };

export const DatasetName = Type.String({ pattern: SET_NAME.source, maxLength: MAX_SET_NAME, examples: ['logs'] });

export const DatasetDefinition = Type.Object(
  { inputs: Type.Array(ref(Input), { description: 'As in a scan, but none may be a `dataset`. It may be empty.' }) },
  {
    $id: 'DatasetDefinition',
    additionalProperties: false,
    examples: [{ inputs: [{ name: 'config.env', text: 'KEY=tok_ab12cd34\n' }] }],
  },
);

export const Dataset = Type.Object(
  {
    name: Type.String(),
    inputs: int64({ description: 'Files and archive members, when it was last stored or scanned.' }),
    bytes: int64({ description: 'Their size, unpacked.' }),
    residentBytes: int64({ description: 'How much of it is on the device now.' }),
  },
  { $id: 'Dataset', examples: [EXAMPLE_DATASET] },
);

export const DatasetList = Type.Object(
  { datasets: Type.Array(ref(Dataset)) },
  { $id: 'DatasetList', examples: [{ datasets: [EXAMPLE_DATASET] }] },
);
