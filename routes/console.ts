import { fileURLToPath } from 'node:url';
import { fastifyStatic } from '@fastify/static';
import type { FastifyPluginAsync } from 'fastify';
import { Type } from 'typebox';
import { openRoutes } from './support/access.js';

/** Where `npm run build` puts the bundle. */
const ROOT = fileURLToPath(new URL('../console', import.meta.url));

const HTML = { 'text/html': { schema: Type.String() } };
const POLICY = [
  "default-src 'none'",
  "script-src 'self'",
  "style-src 'self'",
  "img-src 'self'",
  "connect-src 'self'",
  "base-uri 'none'",
  "form-action 'none'",
  "frame-ancestors 'none'",
  // With these two, the browser refuses to parse any string as HTML.
  "require-trusted-types-for 'script'",
  "trusted-types 'none'",
];

const HEADERS = {
  'content-security-policy': POLICY.join('; '),
  'x-content-type-options': 'nosniff',
  'referrer-policy': 'same-origin',
  // The files keep their names from one version to the next, so a browser must ask whether they have changed.
  'cache-control': 'no-cache',
};

/** The console's files need no key: they hold no data, and must load for the page to ask for one. */
export const consoleRoutes: FastifyPluginAsync = async (app) => {
  openRoutes(app);
  app.addHook('onRequest', async (_request, reply) => void reply.headers(HEADERS));
  await app.register(fastifyStatic, {
    root: ROOT,
    prefix: '/console/',
    wildcard: false,
    // The page's links are relative to `/`.
    globIgnore: ['index.html'],
    index: false,
    cacheControl: false,
    suppressWarning: true,
    logLevel: 'warn',
  });

  const schema = {
    operationId: 'getConsole',
    summary: 'The console',
    response: { 200: { description: 'A page for trying rules and watching the device.', content: HTML } },
  };
  app.get('/', { schema }, (_request, reply) => reply.sendFile('index.html'));
};
