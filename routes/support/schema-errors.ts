/** How requests are checked against their schemas, on any thread. */
import type { ErrorObject } from 'ajv';
import { ServiceError } from '../../src/base/errors.js';

export const AJV_OPTIONS = { strict: false, validateFormats: false, meta: false, validateSchema: false };

/** Of a name that the caller chose. */
const MAX_QUOTED = 200;

export function schemaError({ keyword, instancePath, params, message }: ErrorObject, part: string): ServiceError {
  const place = `${part === 'querystring' ? 'query' : part}${instancePath.slice(0, MAX_QUOTED)}`;
  let fault = message ?? 'is not valid';
  if (keyword === 'additionalProperties')
    fault = `has an unknown field: \`${String(params.additionalProperty).slice(0, MAX_QUOTED)}\``;
  if (keyword === 'enum') fault = `must be one of: ${(params.allowedValues as string[]).join(', ')}`;
  return new ServiceError('invalid_request', `${place} ${fault}.`);
}
