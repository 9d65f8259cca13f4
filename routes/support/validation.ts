/** Requests are checked as they are: nothing is dropped or repaired, and only a query's text is converted. */
import { isUtf8 } from 'node:buffer';
import { Ajv, type ErrorObject, type ValidateFunction } from 'ajv';
import type { FastifyInstance, FastifyReply, FastifyRequest, FastifySchemaValidationError } from 'fastify';
import { ServiceError } from '../../src/base/errors.js';
import type { Bodies } from './bodies.js';
import { isGzipped } from './content-encoding.js';

/** Fastify gives a parser only the request. */
const REPLY = Symbol('reply');
const OPTIONS = { strict: false, validateFormats: false, meta: false, validateSchema: false };

export function validateStrictly(app: FastifyInstance, schemas: readonly object[]): void {
  const exact = new Ajv({ ...OPTIONS, schemas: [...schemas] });
  const converting = new Ajv({ ...OPTIONS, coerceTypes: 'array' });
  app.setValidatorCompiler(({ schema, httpPart }) => {
    // A raw body's schema is only for the document.
    if ((schema as { format?: string }).format === 'binary') return () => true;
    // Compiled at its first use, which keeps start-up short.
    let validate: ValidateFunction | undefined;
    return (data) => {
      validate ??= (httpPart === 'body' ? exact : converting).compile(schema as object);
      return validate(data) || { error: validate.errors as FastifySchemaValidationError[] };
    };
  });
  app.setSchemaErrorFormatter(
    ([error], part) => new ServiceError('invalid_request', explain(error as ErrorObject, part)),
  );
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

function explain({ keyword, instancePath, params, message }: ErrorObject, part: string): string {
  const place = `${part === 'querystring' ? 'query' : part}${instancePath}`;
  if (keyword === 'additionalProperties')
    return `${place} has an unknown field: \`${String(params.additionalProperty)}\`.`;
  if (keyword === 'enum') return `${place} must be one of: ${(params.allowedValues as string[]).join(', ')}.`;
  return `${place} ${message ?? 'is not valid'}.`;
}

export function readJsonStrictly(app: FastifyInstance, bodies: Bodies): void {
  app.decorateRequest(REPLY);
  app.removeAllContentTypeParsers();
  app.addContentTypeParser('application/json', async (request: FastifyRequest) => {
    // Nothing would look at it.
    if (!request.routeOptions.schema?.body) return undefined;
    const reply = request.getDecorator<FastifyReply>(REPLY);
    return parseJson(await bodies.read(reply, 'maxJsonBody'));
  });
  app.addHook('onRequest', (request, reply, done) => {
    // An unknown encoding is refused before anything is read.
    isGzipped(request.raw);
    request.setDecorator(REPLY, reply);
    done();
  });
}

function parseJson(body: Buffer): unknown {
  if (!isUtf8(body)) throw new ServiceError('invalid_request', 'The body is not UTF-8: send other bytes as `base64`.');
  try {
    return JSON.parse(new TextDecoder().decode(body));
  } catch (error) {
    // The parser's own message quotes the body, which may hold secrets.
    const place = / at position \d+/.exec((error as Error).message)?.[0] ?? '';
    throw new ServiceError('invalid_request', `The body is not valid JSON${place}.`);
  }
}
