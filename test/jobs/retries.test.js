// Requests with an Idempotency-Key: repeated, changed, cut off, at the same time, after a restart and on another node.
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import t from 'tap';
import { startStoppable } from '../support/jobs.js';
import { isProblem } from '../support/requests.js';
import { eventually, inChunks, readAnswer, temporaryFolder, TOKEN, TOKEN_RULE } from '../support/server.js';
import { onEachStore } from '../support/stores.js';

const LARGE = Buffer.from(`${TOKEN}\n`.padEnd(300_000, '.'));
const JOB = { ruleset: 'tokens', inputs: [{ name: 'a', text: TOKEN }], labels: { a: '1', b: '2' } };
const UPLOAD = '/v1/jobs/upload/tokens';
const ADD = '/v1/datasets/logs/inputs';

const post = (server, key, path, body, headers) =>
  server.call('POST', path, body, { 'idempotency-key': key, ...headers });
const seen = ({ status, body, headers }) => ({ status, body, location: headers.location, etag: headers.etag });

function isReplay(t, answer, first) {
  t.ok(first.status < 300);
  t.strictSame([seen(answer), answer.headers['idempotent-replayed']], [seen(first), 'true']);
}

await onEachStore(t, async (t, store) => {
  const settings = { ...store.create(t), workers: 1 };
  const root = t;
  let server = await startStoppable(t, settings);
  const peer = store.isCluster && (await startStoppable(t, { ...settings, dataDir: join(temporaryFolder(t), 'data') }));
  const other = () => peer || server;
  const jobCount = async () => (await server.call('GET', '/v1/jobs')).body.jobs.length;
  const hitsInLogs = async () => (await server.scan([TOKEN_RULE], [{ dataset: 'logs' }])).summary.hits;
  await server.put('tokens', TOKEN_RULE);

  await t.test('a repeat gives the first answer, and anything else is refused', async (t) => {
    const first = await post(server, 'json', '/v1/jobs', JOB);
    t.notOk(first.headers['idempotent-replayed']);
    await server.call('GET', `${first.headers.location}?wait=60s`);
    const reordered = { labels: { b: '2', a: '1' }, inputs: JOB.inputs, ruleset: 'tokens' };
    isReplay(t, await post(other(), '"json"', '/v1/jobs', reordered), first);
    const upload = await post(server, 'upload', `${UPLOAD}?name=a`, inChunks(LARGE, 7000));
    isReplay(
      t,
      await post(other(), 'upload', `${UPLOAD}?name=a`, gzipSync(LARGE), { 'content-encoding': 'gzip' }),
      upload,
    );
    for (const [key, path, body] of [
      ['json', '/v1/jobs', { ...JOB, inputs: [{ name: 'a', text: `${TOKEN} ` }] }],
      ['json', '/v1/jobs', { ...JOB, options: { reveal: true } }],
      ['json', UPLOAD, TOKEN],
      ['upload', `${UPLOAD}?name=b`, LARGE],
      ['upload', `${UPLOAD}?name=a`, Buffer.from(LARGE).fill('!', LARGE.length - 1)],
    ])
      isProblem(t, await post(other(), key, path, body), 422, 'idempotency_key_reused');
    isProblem(t, await post(server, '', '/v1/jobs', JOB), 400, 'invalid_request');

    const sendForm = async (...texts) => {
      const body = new FormData();
      for (const text of texts) body.append('file', new Blob([text]), 'f');
      return (
        await fetch(server.url + UPLOAD, { method: 'POST', body, headers: { 'idempotency-key': 'form' } })
      ).json();
    };
    t.strictSame(await sendForm('ab', 'c'), await sendForm('ab', 'c'), 'whatever the boundary');
    t.equal((await sendForm('a', 'bc')).code, 'idempotency_key_reused');
    t.equal(await jobCount(), 3);
  });

  await t.test('of tries that overlap, one does the work, and a stalled one holds up none', async (t) => {
    const before = await jobCount();
    for (const [path, nodes] of [
      [UPLOAD, [server, other()]],
      [ADD, [server, server]],
    ]) {
      const headers = { 'idempotency-key': 'together', ...(path === ADD && { 'if-none-match': '*' }) };
      const tries = [0, 1, 0, 1, 0, 1].map((node) => nodes[node].open('POST', path, headers));
      for (const { request } of tries) request.write(LARGE);
      await eventually(
        () => [...new Set(nodes)].reduce((sum, { service }) => sum + service.admission.requests, 0) === 6,
      );
      const finish = async ({ request, response }, tail) => (request.end(tail), readAnswer(await response));
      const answers = await Promise.all(tries.slice(2).map((one) => finish(one)));
      answers.push(await finish(tries[0]));
      t.ok(answers[0].status < 300);
      for (const answer of answers) t.strictSame(seen(answer), seen(answers[0]));
      t.equal((await finish(tries[1], 'more')).body.code, 'idempotency_key_reused');
    }
    t.same([await jobCount(), await hitsInLogs()], [before + 1, 1]);
    await eventually(async () => (await store.jobsIn(settings)).length === before + 1);
  });

  await t.test('a key is free after a failure, and once what it made has gone', async (t) => {
    t.equal((await post(server, 'free', '/v1/jobs', { ...JOB, ruleset: 'absent' })).status, 404);
    const { request } = server.open('POST', UPLOAD, { 'idempotency-key': 'free' });
    request.write(LARGE, () => request.destroy());
    const first = await post(server, 'free', '/v1/jobs', JOB);
    await server.call('DELETE', first.headers.location);
    const second = await post(other(), 'free', '/v1/jobs', JOB);
    t.same([second.status, second.body.id === first.body.id], [202, false]);
    for (const [method, body] of [['PUT', { inputs: [] }], ['DELETE']]) {
      await server.call(method, '/v1/datasets/logs', body);
      await post(server, 'together', ADD, LARGE);
      t.equal(await hitsInLogs(), 1, method);
    }
  });

  await t.test('after a restart, whatever has changed since', async (t) => {
    const requests = [
      ['job', '/v1/jobs', JOB],
      ['streamed', UPLOAD, LARGE],
      ['added', ADD, LARGE],
    ];
    const firsts = [];
    for (const request of requests) firsts.push(await post(server, ...request));
    // As if the service had died between storing an addition and answering it.
    const { records } = server.service.additions;
    records.settle = () => Promise.reject(new Error('gone'));
    t.equal((await post(server, 'unanswered', ADD, TOKEN)).status, 500);
    await server.call('DELETE', '/v1/rulesets/tokens');
    await server.stop();
    server = await startStoppable(root, settings);
    for (const node of new Set([server, other()]))
      for (const [i, request] of requests.entries()) isReplay(t, await post(node, ...request), firsts[i]);
    const { body } = await server.call('GET', '/v1/datasets/logs');
    t.has(await post(server, 'unanswered', ADD, TOKEN), { status: 200, body: { ...body, inputs: 3 } });
    isProblem(t, await post(other(), 'added', '/v1/datasets/more/inputs', LARGE), 422, 'idempotency_key_reused');
    t.equal(await hitsInLogs(), 3);
  });
});
