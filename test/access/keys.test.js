import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import t from 'tap';
import { Access } from '../../dist/src/service/access/access.js';
import { addressesFor } from '../../dist/src/service/access/address.js';
import { parseKeyFile } from '../../dist/src/service/access/key-file.js';
import { RateLimit } from '../../dist/src/service/access/rate-limit.js';
import { rate } from '../../dist/src/cli/serve-flags.js';
import { anotherApp, newKey } from '../support/access.js';
import { DOCUMENT, errorsOf, OPERATIONS, succeeded } from '../support/openapi.js';
import { isProblem } from '../support/requests.js';
import {
  clientFor,
  eventually,
  NDJSON,
  readAnswer,
  startServer,
  temporaryFolder,
  TOKEN,
  TOKEN_RULE,
} from '../support/server.js';

const KEYS = { admin: newKey(), ci: newKey(), other: newKey() };
const root = temporaryFolder(t);
const apiKeysFile = join(temporaryFolder(t), 'keys');
writeFileSync(apiKeysFile, `scan ${KEYS.ci} ci\nscan ${KEYS.other}\n`);
writeFileSync(join(root, 'a.env'), TOKEN);

const admin = await startServer(t, { roots: [root], access: { apiKey: KEYS.admin, apiKeysFile } });
const [ci, other, stranger] = [KEYS.ci, KEYS.other, undefined].map((key) => clientFor(admin.url, key));
const JOB = { rules: [TOKEN_RULE], inputs: [{ text: TOKEN }] };
// Other files may have run in this process.
succeeded.clear();
const OPEN = ['getOpenApi', 'getConsole', 'getHealth', 'getReadiness'];
const ADMIN_ONLY = [
  'putRuleSet',
  'deleteRuleSet',
  'clearKernels',
  'listDatasets',
  'getDataset',
  'putDataset',
  'deleteDataset',
  'addDatasetInputs',
  'updateDataset',
  'listDatasetInputs',
  'removeDatasetInputs',
];
const urlOf = ({ path }) => path.replace(/\{\w+\}/, 'absent');

/** Gives the status as soon as it comes, since a stream need never end. */
async function statusOf(client, method, path, headers) {
  const { request, response } = client.open(method, path, headers);
  request.end();
  const { statusCode } = await response;
  request.destroy();
  return statusCode;
}

await t.test('the forms of a key file', async (t) => {
  const key = `${newKey()}==`;
  const entries = [{ key, role: 'scan', name: 'ci' }];
  const named = [
    `scan ${key} ci`,
    `${key}\tscan\tci # note`,
    `scan,${key},ci`,
    JSON.stringify(entries),
    JSON.stringify({ keys: entries }),
  ];
  for (const text of named) t.same(parseKeyFile(text), entries);
  const forms = [
    'admin K',
    'ADMIN: K',
    'admin=K',
    'admin "K"',
    'K admin',
    'K:admin',
    'K: admin',
    'K=admin',
    'K = admin',
    'admin K K',
    'admin,K',
    'K,admin,',
  ];
  for (const form of forms)
    t.same(
      parseKeyFile(`\ufeff# keys\r\n\r\n  ${form.replaceAll('K', key)} \r\n`),
      [{ key, role: 'admin', name: 'line-3' }],
      form,
    );
  t.same(parseKeyFile(JSON.stringify({ [key]: 'scan' })), [{ key, role: 'scan', name: 'entry-1' }]);
  t.same(parseKeyFile(`scan ${key},tail, ci`), [{ key: `${key},tail`, role: 'scan', name: 'ci' }]);

  const utf16 = join(temporaryFolder(t), 'keys');
  writeFileSync(utf16, `\ufeffscan ${key} ci\r\n`, 'utf16le');
  t.has(new Access({ apiKeysFile: utf16 }).identify({ authorization: `Bearer ${key}` }, '127.0.0.1'), { name: 'ci' });
});

await t.test('a fault in a key file is told by its place, without the key', async (t) => {
  const key = newKey();
  const cases = [
    ['', /no key/],
    ['# scan K\n', /no key/],
    ['[]', /no key/],
    ['\nK', /line 2 is not a role and a key/],
    ['reader K', /line 1 is not/],
    ['scan ci K', /line 1 .* name before its key/],
    ['scan admin', /line 1 has a role in place/],
    ['scan Ké', /line 1 .* ASCII/],
    ['scan K\nadmin K', /line 2 repeats the key of line 1/],
    ['[{"key": "K"}]', /entry 1 needs the role/],
    ['[{"key": "K", "role": "scan", "scope": ""}]', /entry 1 needs a `scope`/],
    ['[{"key": "K", "role": "scan", "scope": "a:b"}]', /entry 1 needs a `scope`/],
    ['[{"key": "K", "role": "scan", "scope": "K"}]', /entry 1 needs a `scope`/],
    ['[{"key": "K", "role": "admin", "Scopes": ["a"]}]', /must be spelt `scope`/],
    ['[{"key": "K", "role": "scan", "bytesPerSecond": "1MB"}]', /needs a `bytesPerSecond`/],
    ['[null]', /entry 1 needs the role/],
    ['{"K": scan}', /not valid JSON/],
  ];
  for (const [text, reason] of cases) {
    const { message } = t.throws(() => parseKeyFile(text.replaceAll('K', key)), reason, JSON.stringify(text));
    t.notOk(message.includes(key.slice(0, 8)));
  }
  t.throws(() => new Access({ apiKey: ' \n' }), /not blank/);
  t.throws(() => new Access({ apiKey: KEYS.ci, apiKeysFile }), /also the scan key ci/);
  t.throws(() => new Access({ apiKeysFile: join(root, 'absent') }), /--api-keys-file .*no such file/);
});

await t.test('reading the keys again gives nobody a new allowance', async (t) => {
  const access = new Access({ apiKeysFile, rateLimit: { count: 1, periodMs: 3_600_000 } });
  const call = () => access.permit(access.identify({ authorization: `Bearer ${KEYS.ci}` }, '127.0.0.1'), 'scan');
  call();
  access.loadKeys();
  t.throws(call, { code: 'rate_limited' });
});

await t.test('only loopback needs no key', async (t) => {
  for (const host of ['127.0.0.1', '127.8.9.10', '::1']) t.same(await addressesFor(host, false), [host]);
  t.equal((await addressesFor('localhost', false))[0], '127.0.0.1');
  for (const host of ['0.0.0.0', '::', '192.0.2.1', '']) await t.rejects(addressesFor(host, false), /needs an API key/);
  t.same(await addressesFor('0.0.0.0', true), ['0.0.0.0']);
});

await t.test(
  'every operation in the document is closed without a key, but for health, itself and the console',
  async (t) => {
    t.same(
      OPERATIONS.filter(({ security }) => security.length === 0)
        .map(({ operationId }) => operationId)
        .sort(),
      OPEN.toSorted(),
    );
    for (const operation of OPERATIONS) {
      const { method, path, operationId } = operation;
      if (OPEN.includes(operationId)) {
        t.notMatch(path, /^\/v1/);
        t.equal((await stranger.call(method, path)).status, 200, operationId);
        continue;
      }
      const { status, headers, body } = await stranger.call(method, urlOf(operation));
      t.same(
        [status, body.code, headers['www-authenticate']],
        [401, 'unauthorized', 'Bearer realm="hitstream"'],
        operationId,
      );
      t.hasProps(operation.responses, ['401', '403', '429']);
      t.equal(await statusOf(clientFor(admin.url, newKey()), method, urlOf(operation)), 401, 'and with a wrong one');
      if (method === 'GET') t.equal(await statusOf(stranger, 'HEAD', urlOf(operation)), 401, 'and to HEAD');
    }
  },
);

await t.test('a scan key is refused just where the document says', async (t) => {
  for (const operation of OPERATIONS) {
    const { method, operationId, security } = operation;
    const status = await statusOf(ci, method, urlOf(operation));
    const isForAdmins = ADMIN_ONLY.includes(operationId);
    t.same(
      [status === 401, status === 403, security[0]?.apiKey[0] === 'admin'],
      [false, isForAdmins, isForAdmins],
      operationId,
    );
  }
  t.equal(await statusOf(ci, 'HEAD', '/v1/datasets'), 403);
});

await t.test('a key is told its own role and name, and no more', async (t) => {
  const callers = await Promise.all([ci, admin].map(async (client) => (await client.call('GET', '/v1/caller')).body));
  t.strictSame(callers, [
    { role: 'scan', name: 'ci' },
    { role: 'admin', name: 'api-key' },
  ]);
});

await t.test('the route decides, not the look of the URL', async (t) => {
  for (const path of [
    '/%761/jobs',
    '/v1/jobs?/healthz',
    '/v1/jobs/healthz',
    '/v1/rulesets/openapi.json',
    '/docs-not',
    '/nothing',
  ])
    t.equal(await statusOf(stranger, 'GET', path), 401, path);
  for (const path of ['/docs', '/docs/static/swagger-ui.css', '/docs?x=1', '/healthz'])
    t.same([await statusOf(stranger, 'GET', path), await statusOf(stranger, 'HEAD', path)], [200, 200], path);
  isProblem(t, await ci.call('GET', '/nothing'), 404, 'not_found');

  const addRoutes = (app) => app.get('/new', () => 'hello');
  const { url } = await anotherApp(t, admin, { access: { apiKey: KEYS.admin, apiKeysFile }, addRoutes });
  const statuses = [undefined, KEYS.ci, KEYS.admin].map((key) => statusOf(clientFor(url, key), 'GET', '/new'));
  t.same(await Promise.all(statuses), [401, 403, 200], 'a route that says nothing is for admins');
  isProblem(t, await stranger.call('GET', '/healthz?x=1'), 400, 'invalid_request');
});

await t.test('only the whole key will do, as a bearer token', async (t) => {
  const key = KEYS.admin;
  const statusWith = (authorization) => statusOf(stranger, 'GET', '/metrics', { authorization });
  const wrong = [
    '',
    'Bearer',
    key,
    `Basic ${key}`,
    `Bearer ${key.slice(0, -1)}`,
    `Bearer ${key}0`,
    `Bearer ${key.toUpperCase()}`,
    'Bearer é',
  ];
  for (const [i, authorization] of wrong.entries()) t.equal(await statusWith(authorization), 401, `case ${i}`);
  t.equal(await statusWith(`bearer  ${key}`), 200);
});

await t.test('a refusal comes before the body, and takes no place in the queue', async (t) => {
  const cases = [
    [stranger, '/v1/scan/secrets', 401, 'unauthorized'],
    [ci, '/v1/datasets/d/inputs', 403, 'forbidden'],
  ];
  for (const [client, path, status, code] of cases) {
    const { request, response } = client.open('POST', path, { 'content-length': 1e9, expect: '100-continue' });
    request.on('continue', () => t.fail('the body was asked for'));
    isProblem(t, await readAnswer(await response), status, code);
    t.equal(admin.service.admission.requests, 0);
    request.destroy();
  }
  const { request, response } = ci.open('POST', '/v1/scan/secrets', { 'content-length': 1, expect: '100-continue' });
  request.on('continue', () => request.end('x'));
  t.equal((await readAnswer(await response)).status, 200, 'a caller who may go on is asked for it');
});

await t.test('a scan key reads nothing on the server', async (t) => {
  await admin.call('PUT', '/v1/datasets/kept', { inputs: [{ text: TOKEN }] });
  const inputs = [
    { path: 'a.env' },
    { path: 'absent' },
    { dataset: 'kept' },
    { dataset: 'absent' },
    { s3: 's3://bucket/key' },
  ];
  for (const route of ['/v1/scan', '/v1/jobs']) {
    for (const input of inputs) {
      const answer = await ci.call('POST', route, { ...JOB, inputs: [{ text: 'x' }, input] });
      isProblem(t, answer, 403, 'forbidden', `inputs/1 has \`${Object.keys(input)[0]}\``);
    }
  }
  t.equal((await ci.scan([TOKEN_RULE], [{ name: 'n', text: TOKEN }, Buffer.from(TOKEN)])).hits.length, 2);
  t.equal((await admin.scan([TOKEN_RULE], [inputs[0], inputs[2]])).hits.length, 2);
});

await t.test("a scan key has its own jobs, and others' do not exist", async (t) => {
  const idOf = async (answer) => (await answer).body.id;
  const mine = [
    await idOf(ci.call('POST', '/v1/jobs', JOB)),
    await idOf(ci.call('POST', '/v1/jobs/upload/secrets', 'x')),
  ];
  const theirs = [await idOf(other.call('POST', '/v1/jobs', JOB)), await idOf(admin.call('POST', '/v1/jobs', JOB))];
  const listed = async (client, query = '') =>
    (await client.call('GET', `/v1/jobs${query}`)).body.jobs.map(({ id }) => id);
  t.same(await listed(ci), mine.toReversed());
  t.same(await listed(ci, '?offset=1&limit=1'), [mine[0]], 'pages count only its own');
  t.same(await listed(admin), [...mine, ...theirs].toReversed());

  const { url } = await anotherApp(t, admin, { access: { apiKeysFile } });
  t.same(await listed(clientFor(url, KEYS.ci)), mine.toReversed(), 'wherever the same key is loaded');
  t.notMatch(
    JSON.stringify(await admin.service.jobs.list(0, 9)),
    KEYS.ci.slice(0, 12),
    'the store does not have the key',
  );

  const { body: absent } = await ci.call('GET', '/v1/jobs/absent');
  for (const [method, tail, status] of [
    ['GET', '', 200],
    ['GET', '/hits', 200],
    ['POST', '/cancel', 200],
    ['DELETE', '', 204],
  ]) {
    for (const id of theirs) t.same((await ci.call(method, `/v1/jobs/${id}${tail}`)).body, absent, `${method} ${tail}`);
    t.equal((await ci.call(method, `/v1/jobs/${mine[0]}${tail}`)).status, status);
  }
  t.has((await other.call('GET', `/v1/jobs/${theirs[0]}/hits`)).summary, { status: 'complete', hits: 1 });
  t.equal((await admin.call('DELETE', `/v1/jobs/${mine[1]}`)).status, 204);
});

await t.test("every operation's real answer fits the document", async (t) => {
  await ci.call('POST', '/v1/redact', { ruleset: 'pii', inputs: [{ text: 'ann@corp.test' }, { base64: '' }] });
  await ci.call('POST', '/v1/redact/pii', 'ann@corp.test');
  const exampleOf = (name) =>
    DOCUMENT.components.schemas[name].examples?.[0] ?? DOCUMENT.components.schemas[name].example;
  const calls = [
    ['PUT', '/v1/rulesets/r', exampleOf('RuleSetDefinition')],
    ['PUT', '/v1/datasets/d', { inputs: [{ path: 'a.env' }] }],
    ['POST', '/v1/datasets/d/inputs', TOKEN],
    ['PATCH', '/v1/datasets/d', { maxAge: '30d' }],
    ['GET', '/v1/datasets/d/inputs'],
    ['DELETE', '/v1/datasets/d/inputs?name=a.env'],
    ['POST', '/v1/plan', exampleOf('PlanRequest')],
    ['POST', '/v1/scan/r', TOKEN],
    ...['rulesets', 'rulesets/r', 'datasets', 'datasets/d', 'devices', 'kernels'].map((path) => ['GET', `/v1/${path}`]),
    ...['rulesets/r', 'datasets/d', 'kernels'].map((path) => ['DELETE', `/v1/${path}`]),
    ['GET', '/metrics'],
  ];
  for (const call of calls) t.ok((await admin.call(...call)).status < 300, `${call[0]} ${call[1]}`);

  const watched = await anotherApp(t, admin, {});
  const listeners = admin.service.queue.listenerCount('batch');
  const watching = watched.call('GET', '/v1/telemetry');
  await eventually(() => admin.service.queue.listenerCount('batch') > listeners);
  const scanAs = (headers) =>
    admin.scan([TOKEN_RULE], [TOKEN, { path: 'absent' }], { reveal: true, context: 1 }, headers);
  t.same([...new Set((await scanAs(NDJSON)).events.map(({ type }) => type))].sort(), [
    'hit',
    'skip',
    'summary',
    'telemetry',
  ]);
  for (const accept of ['text/event-stream', 'application/sarif+json']) t.equal((await scanAs({ accept })).status, 200);
  const closing = watched.app.close();
  t.match((await watching).text, /^data: /m);
  watched.app.server.closeAllConnections();
  await closing;

  t.same(
    OPERATIONS.map(({ operationId }) => operationId).filter((id) => !succeeded.has(id)),
    [],
  );
  t.match(
    errorsOf('Health', { status: 'ok', more: 1 }),
    [{ keyword: 'additionalProperties' }],
    'an unlisted field would show',
  );
});

await t.test('the log names keys, and holds none', async (t) => {
  const log = admin.logs.join('');
  for (const name of ['api-key', 'ci', 'line-2']) t.match(log, `"key":"${name}"`);
  for (const key of Object.values(KEYS)) t.notMatch(log, key.slice(0, 12));
});

await t.test('each key has a rate of its own', async (t) => {
  const { url } = await anotherApp(t, admin, { access: { apiKeysFile, rateLimit: rate('2/h') } });
  const [first, second] = [KEYS.ci, KEYS.other].map((key) => clientFor(url, key));
  for (const path of ['/healthz', '/v1/jobs', '/v1/devices', '/readyz'])
    t.equal((await first.call('GET', path)).status, 200);
  const refused = await first.upload('secrets', 'x');
  isProblem(t, refused, 429, 'rate_limited', /2 requests in 3600 s \(--rate-limit\)/);
  t.ok(refused.headers['retry-after'] > 1500 && refused.headers['retry-after'] <= 1800);
  t.equal((await second.upload('secrets', 'x')).status, 200);
});

await t.test('requests come back evenly, and do not pile up', async (t) => {
  const [limit, caller] = [new RateLimit(rate('2')), {}];
  const passes = (now) => {
    try {
      return (limit.take(caller, now), 1);
    } catch {
      return 0;
    }
  };
  t.same([0, 0, 0, 250, 500, 500, 9000, 9000, 9000].map(passes), [1, 1, 0, 0, 1, 0, 1, 1, 0]);
  t.same(['50/10s', '600/min'].map(rate), [
    { count: 50, periodMs: 10_000 },
    { count: 600, periodMs: 60_000 },
  ]);
  for (const text of ['', 'fast', '-1', '5/0s', '5/ms']) t.throws(() => rate(text), /such as 100\/s/, text);
});

await t.test('without keys, a foreign Host or Origin is refused', async (t) => {
  const access = { allowedHost: ['scan.example.com'], allowedOrigin: ['https://portal.example.com'] };
  const [plain, proxied] = [await anotherApp(t, admin, {}), await anotherApp(t, admin, { access })];
  const codeOf = async (server, headers, path = '/v1/devices') =>
    (await server.call('GET', path, undefined, headers)).body.code ?? 'ok';
  const host = 'localhost:8080';
  const cases = [
    ...['localhost', 'LOCALHOST.:1', '127.0.0.1:8080', '127.4.5.6', '[::1]:8080'].map((host) => [{ host }, 'ok']),
    ...[
      'example.com',
      'localhost.example.com',
      '127.0.0.1.example.com',
      'example.com@localhost',
      'localhost:1@example.com',
      '0.0.0.0',
      '192.0.2.1',
      '[::2]',
    ].map((host) => [{ host }, 'host_forbidden']),
    ...['http://localhost:8080', 'http://127.0.0.1:8080', 'http://[::1]:8080'].map((origin) => [
      { host, origin },
      'ok',
    ]),
    ...[
      'null',
      '',
      'http://localhost:3000',
      'http://localhost',
      'http://example.com:8080',
      'file://',
      'http://localhost:8080.example.com',
    ].map((origin) => [{ host, origin }, 'origin_forbidden']),
    [{ host: 'scan.example.com', origin: 'https://scan.example.com' }, 'host_forbidden', 'ok'],
    [{ host, origin: 'https://portal.example.com' }, 'origin_forbidden', 'ok'],
    [{ host, origin: 'http://portal.example.com' }, 'origin_forbidden'],
  ];
  for (const [headers, code, whenListed = code] of cases)
    t.same([await codeOf(plain, headers), await codeOf(proxied, headers)], [code, whenListed], JSON.stringify(headers));
  const foreign = { host: 'example.com', origin: 'https://example.com' };
  t.equal(await codeOf(plain, foreign, '/docs'), 'host_forbidden', 'on open routes too');
  t.equal(await codeOf(admin, foreign), 'ok', 'with keys, any will do');

  const listed = clientFor((await anotherApp(t, admin, { access: { ...access, apiKeysFile } })).url, KEYS.ci);
  t.same(
    [await codeOf(listed, foreign), await codeOf(listed, foreign, '/healthz')],
    ['host_forbidden', 'ok'],
    'unless there is a list',
  );
});

await t.test('wrong keys are slowed down, and right ones are not locked out', async (t) => {
  const { url } = await anotherApp(t, admin, { access: { apiKey: KEYS.admin, apiKeysFile } });
  const order = [];
  const ask = (name, key) =>
    clientFor(url, key)
      .call('GET', '/v1/devices')
      .then(({ status }) => order.push(`${name} ${status}`));
  await ask('known', KEYS.admin);
  for (let i = 0; i < 10; i++) await ask('free', newKey());
  order.length = 0;
  const startedAt = performance.now();
  const guesses = Array.from({ length: 12 }, () => ask('guess', newKey()));
  await Promise.race(guesses);
  await Promise.all([...guesses, ask('new', KEYS.ci), ask('known', KEYS.admin)]);
  t.ok(performance.now() - startedAt > 1200, 'ten keys a second, however many come at once');
  t.equal(order.filter((line) => line === 'guess 401').length, 12);
  t.equal(order.at(-1), 'new 200', 'a quick answer would tell a right guess');
  t.ok(order.slice(0, -2).includes('known 200'), 'a key that the address has used does not wait');
});
