import swagger from '@fastify/swagger';
import swaggerUi from '@fastify/swagger-ui';
import type { FastifyInstance } from 'fastify';
import { VERSION } from '../src/package-files.js';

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
      tags: [
        { name: 'scans', description: 'Send content, get hits.' },
        { name: 'jobs', description: 'Scans that are stored, run in the background, and survive a restart.' },
        { name: 'datasets', description: 'Content that is stored once, kept on the device, and scanned again.' },
        { name: 'rulesets', description: 'Rules that are compiled once and used by name.' },
        { name: 'planning', description: 'The launch policy, devices, kernels and telemetry.' },
        { name: 'health', description: 'Probes, metrics and this document.' },
      ],
    },
    refResolver: { buildLocalReference: (schema) => schema.$id as string },
  });
  await app.register(swaggerUi, {
    routePrefix: '/docs',
    staticCSP: false,
    theme: { title: 'hitstream' },
    logLevel: 'warn',
  });

  const schema = {
    operationId: 'getOpenApi',
    summary: 'This document',
    tags: ['health'],
    response: { 200: { description: 'OpenAPI 3.1.', type: 'object', additionalProperties: true } },
  };
  app.get('/openapi.json', { schema }, () => app.swagger());
}
