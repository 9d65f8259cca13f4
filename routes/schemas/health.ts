/** The schemas of the health routes. */
import { Type } from 'typebox';
import { oneOfStrings } from './common.js';

export const Health = Type.Object({ status: oneOfStrings(['ok']) }, { $id: 'Health', examples: [{ status: 'ok' }] });

export const Readiness = Type.Object(
  { status: oneOfStrings(['ok']), backend: oneOfStrings(['gpu', 'cpu']), device: Type.String() },
  { $id: 'Readiness', examples: [{ status: 'ok', backend: 'gpu', device: 'nvidia-h100-80gb-hbm3' }] },
);
