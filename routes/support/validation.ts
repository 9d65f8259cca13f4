/** Requests are checked as they are: nothing is dropped or repaired, and only a query's text is converted. */
import { Ajv, type ErrorObject, type ValidateFunction } from 'ajv';
import type { FastifyInstance, FastifyRequest, FastifySchemaValidationError } from 'fastify';
import { ServiceError } from '../../src/base/errors.js';
import { queryOf } from '../schemas/common.js';
import { AJV_OPTIONS, schemaError } from './schema-errors.js';

const converting = new Ajv({ ...AJV_OPTIONS, coerceTypes: 'array' });

export function validateStrictly(app: FastifyInstance): void {
  app.setValidatorCompiler(({ schema, httpPart }) => {
    // A raw body's schema is only for the document.
    if ((schema as { format?: string }).format === 'binary') return () => true;
    // JSON is checked as it is parsed, so only its absence is left to refuse.
    if (httpPart === 'body')
      return (data) => Boolean(data) || { error: new ServiceError('invalid_request', 'body must be object.') };
    // Compiled at its first use, which keeps start-up short.
    let validate: ValidateFunction | undefined;
    return (data) => {
      validate ??= converting.compile(schema as object);
      return validate(data) || { error: validate.errors as FastifySchemaValidationError[] };
    };
  });
  // An operation that names no query parameter takes none.
  app.addHook('onRoute', (route) => {
    if (route.schema?.operationId) route.schema = { querystring: queryOf({}), ...route.schema };
  });
  app.setSchemaErrorFormatter(([error], part) => schemaError(error as ErrorObject, part));
  app.addHook('preValidation', (request, _reply, done) => {
    if (request.url.includes('?')) readBareFlags(request);
    done();
  });
}

/** `?reveal` means `?reveal=true`, `?decode=` an empty list, and `?decode=bom,hex` a list of two. */
function readBareFlags(request: FastifyRequest): void {
  const query = request.query as Record<string, unknown>;
  const schema = request.routeOptions.schema?.querystring as
    { properties: Record<string, { type?: string }> } | undefined;
  for (const [name, { type }] of Object.entries(schema?.properties ?? {})) {
    const value = query[name] as string | string[] | undefined;
    if (type === 'boolean' && value === '') query[name] = true;
    if (type === 'array' && value !== undefined) query[name] = [value].flat().join().split(',').filter(Boolean);
  }
}
