/** The schemas of the health routes. */
import { Type } from 'typebox';
import { component, oneOfStrings } from './common.js';

export const Health = component('Health', { fields: { status: oneOfStrings(['ok']) }, example: { status: 'ok' } });

export const Readiness = component('Readiness', {
  fields: { status: oneOfStrings(['ok']), backend: oneOfStrings(['gpu', 'cpu']), device: Type.String() },
  example: { status: 'ok', backend: 'gpu', device: 'nvidia-h100-80gb-hbm3' },
});
