// The clients run in the service's process, and it counts time in its own samples, so a busy machine slows both alike.
import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { gzipSync } from 'node:zlib';
import t from 'tap';
import { anotherApp, rawConnection, requestHead } from '../support/access.js';
import { holdJobs, submit } from '../support/jobs.js';
import { FORM, formOf, isProblem, KiB, MiB, spoolEmpties } from '../support/requests.js';
import { eventually, NDJSON, readAnswer, startServer, TOKEN, TOKEN_RULE } from '../support/server.js';

const TIMEOUT_MS = 320;
const JSON_TYPE = { 'content-type': 'application/json' };
/** With `reveal`, each is over 4 KiB of answer, so a few thousand fill the system's buffers. */
const manyHits = (count) => `${TOKEN} ${'.'.repeat(90)}`.repeat(count);
const limits = { bodyTimeout: TIMEOUT_MS, sendTimeout: TIMEOUT_MS, minBodyRate: 1000, maxQuietStreams: 0 };
const server = await startServer(t, { limits });
const { admission } = server.service;
await server.put('token', TOKEN_RULE);

/** Three times as long as a timeout takes, in steps that are as slow as the service's own. */
async function outlastTimeouts(eachStep) {
  for (let step = 0; step < 60; step++) await Promise.all([sleep(TIMEOUT_MS / 20), eachStep()]);
}

function begin(client, method, path, headers, start) {
  const { request, response } = client.open(method, path, headers);
  request.on('error', () => {}).flushHeaders();
  if (start) request.write(start);
  return { request, answer: response.then(readAnswer) };
}

await t.test('a body that stalls is refused, and leaves nothing behind', async (t) => {
  const start = Buffer.alloc(200 * KiB, ' ');
  const cases = [
    ['POST', '/v1/scan', JSON_TYPE, start],
    ['POST', '/v1/jobs', JSON_TYPE],
    ['PUT', '/v1/rulesets/r?format=literals', {}, start],
    ['POST', '/v1/scan/token', {}, start],
    ['POST', '/v1/scan/token', { 'content-length': MiB }],
    ['POST', '/v1/scan/token', FORM, formOf([['a', start]]).subarray(0, -100)],
    ['POST', '/v1/scan/token', { 'content-encoding': 'gzip' }, gzipSync(start).subarray(0, -20)],
    ['POST', '/v1/jobs/upload/token', {}, start],
    ['POST', '/v1/datasets/d/inputs', {}, start],
  ];
  const answers = cases.map((parts) => begin(server, ...parts).answer);
  const streamed = begin(server, 'POST', '/v1/scan/token', NDJSON, `${TOKEN}\n`).answer;
  for (const answer of await Promise.all(answers)) {
    isProblem(t, answer, 408, 'request_timeout', /320 ms .*--body-timeout/);
    t.equal(answer.headers.connection, 'close');
  }
  t.has((await streamed).summary, { status: 'failed', error: { code: 'request_timeout' } });
  await eventually(() => admission.requests === 0);
  await spoolEmpties(t, server);
  t.same((await server.call('GET', '/v1/jobs')).body.jobs, []);
  t.same((await server.call('GET', '/v1/datasets')).body.datasets, []);
});

await t.test('so is one that trickles, also after it has been refused', async (t) => {
  for (const [path, expected] of [
    ['/v1/scan/token', /^HTTP\/1.1 408 [^]*--min-body-rate/],
    ['/v1/scan/absent', /^HTTP\/1.1 404 /],
  ]) {
    const { socket, closed } = await rawConnection(server, requestHead('POST', path, { 'content-length': MiB }));
    const trickle = setInterval(() => socket.write('x'), TIMEOUT_MS / 8);
    t.match(await closed, expected);
    clearInterval(trickle);
  }
});

await t.test('a reader that stops is cut off', async (t) => {
  const body = JSON.stringify({ ruleset: 'token', inputs: [{ text: manyHits(5000) }], options: { reveal: true } });
  for (const accept of ['application/json', NDJSON.accept]) {
    const { request, response } = server.open('POST', '/v1/scan', { ...JSON_TYPE, accept });
    request.end(body);
    const unread = await response;
    await eventually(() => admission.requests === 0);
    await spoolEmpties(t, server);
    await t.rejects(readAnswer(unread), { code: 'ECONNRESET' }, 'it cannot take the answer for whole');
  }
  t.match(server.logs.join(''), /"limit":"--send-timeout"/);
});

await t.test('clients that do nothing wrong may take long', async (t) => {
  const { held, release } = holdJobs(server);
  const id = await submit(server, { ruleset: 'token', inputs: [{ text: TOKEN }] });
  await eventually(() => held.length > 0);
  const waiting = [{}, NDJSON].map((headers) => server.call('GET', `/v1/jobs/${id}/hits`, undefined, headers));
  const watcher = await rawConnection(server, requestHead('GET', '/v1/telemetry'));

  const steady = begin(server, 'POST', '/v1/scan/token');
  const { request: deaf, response: unread } = server.open('POST', '/v1/scan/token?reveal', NDJSON);
  deaf.write(manyHits(3000));

  // Its scan cannot begin, so the service stops reading it.
  const { ruleSets } = server.service;
  const require = ruleSets.require.bind(ruleSets);
  const gate = new AbortController();
  const opened = once(gate.signal, 'abort');
  ruleSets.require = async (name) => (name === 'late' ? opened.then(() => require('token')) : require(name));
  const heldBack = server.upload('late', Buffer.concat([Buffer.alloc(8 * MiB, ' '), Buffer.from(TOKEN)]));
  const unasked = begin(server, 'POST', '/v1/scan/late', { expect: '100-continue' });
  unasked.request.on('continue', () => unasked.request.end(TOKEN));

  await outlastTimeouts(() => [steady.request, deaf].forEach((request) => request.write(' '.repeat(500))));
  gate.abort();
  release();
  steady.request.end(TOKEN);
  deaf.end();
  const reading = unread.then(readAnswer);
  t.has((await steady.answer).summary, { status: 'complete', hits: 1 }, 'a steady upload');
  t.has(
    (await reading).summary,
    { status: 'complete', hits: 3000 },
    'an upload that is finished before anything is read',
  );
  t.has((await heldBack).summary, { status: 'complete', hits: 1 }, 'an upload that the service holds back');
  t.has((await unasked.answer).summary, { status: 'complete', hits: 1 }, 'one that it has not asked for yet');
  for (const answer of waiting) t.has((await answer).summary, { status: 'complete', hits: 1 }, 'a silent job');
  t.notOk(watcher.socket.destroyed, 'a quiet telemetry stream');
  watcher.socket.destroy();
  t.equal(server.app.server.requestTimeout, 0, 'no deadline for a whole request');
});

await t.test('a reader may take long over one large write', async (t) => {
  const addRoutes = (app) => app.get('/large', () => Buffer.alloc(64 * MiB));
  const { request, response } = (await anotherApp(t, server, { addRoutes })).open('GET', '/large');
  request.end();
  let length = 0;
  for await (const chunk of await response) {
    if ((length + chunk.length) % MiB < length % MiB) await sleep(TIMEOUT_MS / 20);
    length += chunk.length;
  }
  t.equal(length, 64 * MiB);
});

await t.test('a long answer states its length in bytes, and arrives whole', async (t) => {
  const body = { text: 'é'.repeat(MiB + 1) };
  const client = await anotherApp(t, server, { addRoutes: (app) => app.get('/long', () => body) });
  const answer = await client.call('GET', '/long');
  t.ok(answer.body.text === body.text);
  t.has(answer.headers, { 'content-length': String(2 * MiB + 13), 'content-type': 'application/json; charset=utf-8' });
});

await t.test('slow headers and idle connections', async (t) => {
  const strict = await anotherApp(t, server, { limits: { headersTimeout: TIMEOUT_MS, keepAliveTimeout: TIMEOUT_MS } });
  const patient = await anotherApp(t, server, { limits: { keepAliveTimeout: 100, headersTimeout: 3_600_000 } });
  const health = requestHead('GET', '/healthz');
  const idle = await rawConnection(patient, health);
  const [silent, slow, blank] = await Promise.all(
    ['', health.slice(0, -2), health].map((text) => rawConnection(strict, text)),
  );
  const trickle = setInterval(() => (slow.socket.write('x: y\r\n'), blank.socket.write('\r\n')), TIMEOUT_MS / 8);
  t.equal(await silent.closed, '');
  t.match(await slow.closed, /^HTTP\/1.1 408 [^]*problem\+json[^]*--headers-timeout/);
  t.match(await blank.closed, /^HTTP\/1.1 /, 'blank lines do not keep one open');
  t.match(await idle.closed, /^HTTP\/1.1 200 /);
  clearInterval(trickle);
});

await t.test('what is not HTTP gets a problem too', async (t) => {
  t.match(await (await rawConnection(server, 'hello\r\n\r\n')).closed, /^HTTP\/1.1 400 [^]*"code":"invalid_request"/);
  isProblem(
    t,
    await server.call('GET', `/v1/jobs?${'x'.repeat(20 * KiB)}`),
    431,
    'headers_too_large',
    /--max-http-header-size/,
  );
});

await t.test('--max-connections', async (t) => {
  const few = await anotherApp(t, server, { limits: { maxConnections: 2 } });
  const open = [await rawConnection(few), await rawConnection(few)];
  isProblem(t, await few.call('GET', '/v1/devices'), 503, 'unavailable', /2 .*--max-connections/);
  open[0].socket.destroy();
  await eventually(async () => (await few.call('GET', '/v1/devices')).status === 200);
});

await t.test('a body past its limit is refused by its length, or as it comes', async (t) => {
  const small = await anotherApp(t, server, {
    limits: { maxJsonBody: KiB, maxRuleFile: 2 * KiB, maxInput: 3 * KiB, bodyTimeout: 60_000 },
  });
  const cases = [
    ...['POST /v1/scan', 'POST /v1/jobs', 'POST /v1/plan', 'PUT /v1/rulesets/r', 'PUT /v1/datasets/d'].map((route) => [
      route,
      KiB,
      '--max-json-body',
    ]),
    ['PUT /v1/rulesets/r?format=literals', 2 * KiB, '--max-rule-file'],
    ...['scan/token', 'jobs/upload/token', 'datasets/d/inputs'].map((path) => [
      `POST /v1/${path}`,
      3 * KiB,
      '--max-input',
    ]),
  ];
  for (const [route, limit, flag] of cases) {
    const send = (headers, start) => begin(small, ...route.split(' '), { ...JSON_TYPE, ...headers }, start);
    const tooLong = Buffer.alloc(limit + 1, ' ');
    const attempts = [send({ 'content-length': limit + 1, expect: '100-continue' })];
    attempts[0].request.on('continue', () => t.fail('the body was asked for'));
    // An upload that has begun is held to the service's own limits, which test/routes/scan.test.js lowers.
    if (flag !== '--max-input')
      attempts.push(send({}, tooLong), send({ 'content-encoding': 'gzip' }, gzipSync(tooLong)));
    for (const { request, answer } of attempts) {
      isProblem(t, await answer, 413, 'limit_exceeded', flag);
      request.destroy();
    }
  }
  t.equal(
    (await small.call('POST', '/v1/plan', '{"queueLen": 1}'.padEnd(KiB), JSON_TYPE)).status,
    200,
    'just at the limit',
  );
  t.equal((await small.upload('token', Buffer.alloc(3 * KiB))).status, 200);
  t.equal(
    (
      await small.upload(
        'token',
        formOf([
          ['a', Buffer.alloc(2 * KiB)],
          ['b', Buffer.alloc(2 * KiB)],
        ]),
        FORM,
      )
    ).status,
    200,
    'each file of a form counts alone',
  );
});

await t.test('--max-body-memory', async (t) => {
  const tight = await anotherApp(t, server, { limits: { maxBodyMemory: 300 * KiB, bodyTimeout: 60_000 } });
  const plan = (length) => tight.call('POST', '/v1/plan', '{"queueLen": 1}'.padEnd(length), JSON_TYPE);
  t.equal((await plan(MiB)).status, 200, 'one alone is not held to it');
  const arrival = once(tight.app.server, 'request');
  const { request, answer } = begin(tight, 'POST', '/v1/plan', JSON_TYPE);
  answer.catch(() => {});
  const [{ socket }] = await arrival;
  const before = socket.bytesRead;
  request.write(Buffer.alloc(400 * KiB, ' '));
  await eventually(() => socket.bytesRead > before + 400 * KiB);
  isProblem(t, await plan(100 * KiB), 429, 'queue_full', /300 KiB .*--max-body-memory/);
  t.equal((await plan(KiB)).status, 200, 'small ones still pass');
  request.destroy();
  await eventually(async () => (await plan(200 * KiB)).status === 200);
});
