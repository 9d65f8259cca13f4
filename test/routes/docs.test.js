import { readFileSync } from 'node:fs';
import { createConfig, lintFromString } from '@redocly/openapi-core';
import t from 'tap';
import { errorsOf, OPERATIONS } from '../support/openapi.js';
import { isProblem } from '../support/requests.js';
import { startServer } from '../support/server.js';

const server = await startServer(t);
const { body: document } = await server.call('GET', '/openapi.json');
const { schemas } = document.components;

await t.test('openapi/openapi.json is what the service serves', async (t) => {
  const saved = JSON.parse(readFileSync(new URL('../../openapi/openapi.json', import.meta.url)));
  t.strictSame(saved, document, 'if this fails, run `npm run openapi`');
  t.match(document.openapi, /^3\.1\./);
});

await t.test('the document passes a linter', async (t) => {
  const config = await createConfig({ extends: ['recommended'] });
  const faults = await lintFromString({ source: JSON.stringify(document), config });
  // No job has the id `upload`, so these paths only look alike.
  const lookAlike = (tail) => `warn no-ambiguous-paths #/paths/~1v1~1jobs~1{id}~1${tail}`;
  t.same(
    faults.map(({ severity, ruleId, location }) => `${severity} ${ruleId} ${location[0].pointer}`).sort(),
    ['cancel', 'hits'].map(lookAlike),
  );
});

await t.test('every operation has an id of its own', async (t) => {
  const operations = Object.entries(document.paths).flatMap(([path, methods]) =>
    Object.entries(methods).map(([method, { operationId }]) => ({ route: `${method} ${path}`, operationId })),
  );
  t.same(
    operations.filter(({ operationId }) => !operationId),
    [],
  );
  t.equal(new Set(operations.map(({ operationId }) => operationId)).size, operations.length);
});

await t.test('every schema has examples that fit it', async (t) => {
  for (const [name, { example, examples = example === undefined ? [] : [example] }] of Object.entries(schemas)) {
    t.same([examples.length > 0, examples.flatMap((value) => errorsOf(name, value))], [true, []], name);
  }
});

await t.test('the example request works, and real answers fit their schemas', async (t) => {
  const { example, examples = [example] } = schemas.ScanRequest;
  const { body } = await server.call('POST', '/v1/scan', examples[0]);
  t.ok(body.hits.length > 0);
  t.same(errorsOf('ScanResult', body), []);
  t.same(errorsOf('Problem', (await server.put('bad', { id: 'r', regex: '(' })).body), []);
});

await t.test('/docs is a page', async (t) => {
  const response = await fetch(`${server.url}/docs`);
  t.match([response.status, response.headers.get('content-type')], [200, /^text\/html/]);
  const scripts = [...(await response.text()).matchAll(/<script src="([^"]+)"/g)].map(([, path]) => path);
  t.ok(scripts.length > 0);
  for (const path of scripts) {
    const { origin, pathname } = new URL(path, response.url);
    t.same([origin, (await server.call('GET', pathname)).status], [server.url, 200], `it serves ${path} itself`);
  }
});

await t.test('health', async (t) => {
  t.has(await server.call('GET', '/healthz'), { status: 200, body: { status: 'ok' } });
  t.has(await server.call('GET', '/readyz'), { status: 200, body: { status: 'ok', backend: 'cpu' } });
});

await t.test('errors from outside any route are problems too', async (t) => {
  isProblem(t, await server.call('GET', '/v1/nothing?key=1'), 404, 'not_found', /GET \/v1\/nothing; \/docs/);
  isProblem(t, await server.call('GET', '/v1/rulesets/%zz'), 400, 'invalid_request');
  isProblem(t, await server.call('POST', '/v1/scan'), 400, 'invalid_request');
  isProblem(
    t,
    await server.call('POST', '/v1/scan', '', { 'content-type': 'application/json' }),
    400,
    'invalid_request',
  );
});

await t.test('every operation refuses a query parameter that it does not have', async (t) => {
  for (const { method, path, requestBody, responses } of OPERATIONS) {
    const name = requestBody?.content['application/json']?.schema.$ref.split('/').at(-1);
    const body = name && schemas[name].examples[0];
    const answer = await server.call(method, `${path.replace(/\{\w+\}/, 'some')}?limt=1`, body);
    isProblem(t, answer, 400, 'invalid_request', /query has an unknown field: `limt`/);
    t.ok(responses[400], `${method} ${path} says so`);
  }
});
