import swagger from '@fastify/swagger';
import swaggerUi from '@fastify/swagger-ui';
import type { FastifyInstance, FastifySchema } from 'fastify';
import type { ErrorCode } from '../src/base/errors.js';
import { VERSION } from '../src/base/package-files.js';
import type { Clearance } from '../src/service/access/access.js';
import { problems } from './schemas/common.js';
import { accessOf, openRoutes } from './support/access.js';
import { OPEN } from './support/route.js';

const TAGS = [
  { name: 'scans', description: 'Send content, get hits.' },
  { name: 'jobs', description: 'Scans that are stored, run in the background, and survive a restart.' },
  { name: 'datasets', description: 'Content that is stored once, kept on the device, and scanned again.' },
  { name: 'rulesets', description: 'Rules that are compiled once and used by name.' },
  { name: 'caller', description: 'What your key may do.' },
  { name: 'planning', description: 'The launch policy, devices, kernels and telemetry.' },
  { name: 'health', description: 'Probes, metrics and this document.' },
];
const API_KEY = {
  type: 'http',
  scheme: 'bearer',
  description: 'A `scan` or `admin` key, or one with a scope. A service without keys asks for none.',
} as const;

/** Any request may have them, and a faulty one is passed over, so no route checks them. */
const TRACING = {
  'x-request-id': { type: 'string', description: 'Logged, and sent back. Up to 200 characters, without blanks.' },
  traceparent: { type: 'string', description: 'As in W3C Trace Context. Logged.' },
};
const REQUEST_ID = { 'X-Request-Id': { type: 'string', description: "The request's own, or else a new one." } };

/** Must come before the routes, which it collects. */
export async function documentApi(app: FastifyInstance): Promise<void> {
  await app.register(swagger, {
    openapi: {
      openapi: '3.1.0',
      info: {
        title: 'hitstream',
        version: VERSION,
        description: 'Scans bytes for many patterns at once on a GPU, with the exact answers of RE2.',
        license: { name: 'MIT', identifier: 'MIT' },
      },
      servers: [{ url: '/' }],
      components: { securitySchemes: { apiKey: API_KEY } },
      security: [{ apiKey: [] }],
      tags: TAGS,
    },
    transform: ({ schema, url, route }) => ({ schema: documented(schema, url, accessOf(route.config)), url }),
    refResolver: { buildLocalReference: (schema) => schema.$id as string },
  });
  await app.register(async (pages) => {
    openRoutes(pages);
    await pages.register(swaggerUi, {
      routePrefix: '/docs',
      staticCSP: false,
      theme: { title: 'hitstream' },
      logLevel: 'warn',
    });
  });

  const schema = {
    operationId: 'getOpenApi',
    summary: 'This document',
    response: { 200: { description: 'OpenAPI 3.1.', type: 'object', additionalProperties: true } },
  };
  app.get('/openapi.json', { schema, config: OPEN }, () => app.swagger());
}

/** A route's tag is the one that begins with the word after `/v1/`. */
function tagOf(url: string): string {
  const [, version, word] = url.split('/');
  return version === 'v1' ? (TAGS.find(({ name }) => name.startsWith(word!))?.name ?? 'planning') : 'health';
}

/** Adds what no route says itself: its tag, the headers for tracing, who may call it, and the errors of a caller who may not. */
function documented(given: FastifySchema | undefined, url: string, access: Clearance | 'open'): FastifySchema {
  if (!given) return { hide: true };
  const properties = { ...(given.headers as { properties?: object } | undefined)?.properties, ...TRACING };
  const schema = { ...given, tags: [tagOf(url)], headers: { type: 'object', properties } };
  const codes: ErrorCode[] = ['host_forbidden', 'origin_forbidden'];
  if (!(400 in { ...(schema.response as object) })) codes.push('invalid_request');
  if (access !== 'open') codes.push('unauthorized', 'rate_limited');
  if (access === 'admin' || access === 'scope') codes.push('forbidden');
  if (schema.body) codes.push('request_timeout');
  const response = { ...(schema.response as Record<string, { description: string; headers?: object }>) };
  for (const [status, added] of Object.entries(problems(...codes) as typeof response)) {
    const own = response[status];
    response[status] =
      own && status !== 'default' ? { ...own, description: `${own.description} ${added.description}` } : added;
  }
  for (const [status, own] of Object.entries(response))
    if (!(Number(status) >= 400)) response[status] = { ...own, headers: { ...own.headers, ...REQUEST_ID } };
  if (access === 'open') return { ...schema, response, security: [] };
  if (access === 'scan') return { ...schema, response, security: [{ apiKey: [] }] };
  const isScoped = access === 'scope';
  const description = `${schema.description ?? ''} Needs an \`admin\` key${isScoped ? ', or one with a scope' : ''}.`;
  const security = [{ apiKey: ['admin'] }, ...(isScoped ? [{ apiKey: ['scope'] }] : [])];
  return { ...schema, response, description: description.trim(), security };
}
