import { readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import t from 'tap';
import { eventsOf, holdJobs, jobOf, outcomeOf, pathsUnder, resultOf, submit } from '../support/jobs.js';
import {
  eventually,
  NDJSON,
  onEachBackend,
  readAnswer,
  startServer,
  temporaryFolder,
  TOKEN,
  TOKEN_RULE,
} from '../support/server.js';
import { onEachStore } from '../support/stores.js';

const rules = [TOKEN_RULE, { id: 'K', literal: 'key' }];
const LINE = `key=${TOKEN}\n`;
const LARGE = (LINE + '.'.repeat(5000)).repeat(500);
const small = { rules, inputs: [{ text: LINE }] };

await onEachStore(t, async (t, store) => {
  await t.test('a job gives the answer of a scan', (t) =>
    onEachBackend(t, async (t, backend) => {
      const root = temporaryFolder(t);
      writeFileSync(join(root, 'a.txt'), LINE);
      const server = await startServer(t, { ...store.create(t), backend, roots: [root] });
      const texts = [{ text: LINE }, { text: '' }, { name: 'large', text: LARGE }, { base64: btoa(`\xff${LINE}`) }];
      const inputs = [...texts, { path: root }, { path: 'missing' }];
      for (const options of [{}, { reveal: true, maxHitsPerRule: 3 }, { countOnly: true, maxHitsPerRule: 1 }]) {
        const id = await submit(server, { rules, inputs, options });
        t.strictSame(outcomeOf(await resultOf(server, id)), outcomeOf(await server.scan(rules, inputs, options)));
      }
    }),
  );

  const settings = store.create(t);
  const server = await startServer(t, { ...settings, limits: { maxJsonHits: 600 } });
  await server.put('tokens', TOKEN_RULE);

  await t.test('a job that has ended still says what it was given, but for matched text', async (t) => {
    const inputs = Array.from({ length: 21 }, (_, index) => ({ name: `${index}`.padEnd(201, '.'), text: LINE }));
    const id = await submit(server, { rules, extends: ['tokens'], inputs });
    await resultOf(server, id);
    t.strictSame((await jobOf(server, id)).outline, {
      inputs: inputs.slice(0, 20).map(({ name }) => ({ source: 'upload', name: `${name.slice(0, 200)}…` })),
      inputCount: 21,
      rules: [{ id: 'K' }, TOKEN_RULE],
      ruleCount: 2,
      extends: ['tokens'],
    });
    await server.call('DELETE', `/v1/jobs/${id}`);
  });

  await t.test('an upload is accepted with its place, and then listed', async (t) => {
    const { status, headers, body } = await server.call('POST', '/v1/jobs/upload/tokens?name=n&priority=high', LARGE);
    t.match({ status, ...body }, { status: 202, state: 'queued', priority: 'high' });
    t.equal(headers.location, `/v1/jobs/${body.id}`);
    t.strictSame(outcomeOf(await resultOf(server, body.id)), outcomeOf(await server.upload('tokens?name=n', LARGE)));
    const job = await jobOf(server, body.id);
    t.match(job, { state: 'done', progress: { bytes: LARGE.length, hits: 500 }, summary: { status: 'complete' } });
    t.strictSame((await server.call('GET', '/v1/jobs?limit=1')).body, { jobs: [job] });
  });

  await t.test('each file of a form is an input', async (t) => {
    const form = new FormData();
    for (const [name, text] of Object.entries({ a: LINE, b: LARGE, c: '', d: LINE })) {
      form.append('file', new Blob([text]), name);
    }
    const post = async (path) => (await fetch(server.url + path, { method: 'POST', body: form })).json();
    const { id } = await post('/v1/jobs/upload/tokens');
    t.strictSame(outcomeOf(await resultOf(server, id)), outcomeOf(await post('/v1/scan/tokens')));
  });

  await t.test('JSON is capped as a scan is, and a stream is not', async (t) => {
    const id = await submit(server, { rules, inputs: [{ text: LARGE }] });
    t.strictSame(outcomeOf(await resultOf(server, id)), outcomeOf(await server.scan(rules, [LARGE])));
    t.match(await eventsOf(server, id), { hits: { length: 1000 }, summary: { status: 'complete' } });
  });

  await t.test('streams resume', async (t) => {
    const id = await submit(server, { ruleset: 'tokens', inputs: [{ text: LARGE }] });
    const { events } = await eventsOf(server, id);
    for (const after of [1, 377, 500]) t.strictSame((await eventsOf(server, id, after)).events, events.slice(after));
    const resume = (seq) =>
      server.call('GET', `/v1/jobs/${id}/hits?after=1`, undefined, {
        accept: 'text/event-stream',
        'last-event-id': seq,
      });
    t.equal((await resume('500')).text, `id: 501\nevent: summary\ndata: ${JSON.stringify(events[500])}\n\n`);
    t.equal((await resume('501')).status, 204);
    t.equal((await resume('x')).status, 400);
  });

  await t.test('what a scan refuses, a job refuses, and nothing of it stays', async (t) => {
    const before = await store.jobsIn(settings);
    for (const [path, body, code] of [
      ['', { ...small, ruleset: 'tokens' }, 'invalid_request'],
      ['', { ruleset: 'none', inputs: small.inputs }, 'ruleset_not_found'],
      ['', { ...small, rules: [{ id: 'x', regex: '(' }] }, 'invalid_rules'],
      ['', { rules, inputs: [{ base64: '!' }] }, 'invalid_request'],
      ['', { rules, inputs: [{ path: 'x' }] }, 'path_forbidden'],
      ['/upload/none', LINE, 'ruleset_not_found'],
      ['/none/cancel', undefined, 'job_not_found'],
    ]) {
      t.equal((await server.call('POST', `/v1/jobs${path}`, body)).body.code, code);
    }
    const { request } = server.open('POST', '/v1/jobs/upload/tokens');
    request.write(LARGE);
    await eventually(async () => (await store.jobsIn(settings)).length > before.length);
    t.equal((await server.call('GET', '/v1/jobs')).body.jobs.length, before.length, 'an upload under way is no job');
    request.destroy();
    await eventually(async () => (await store.jobsIn(settings)).length === before.length);
  });

  await t.test('priorities and hints reach the scan', async (t) => {
    const server = await startServer(t, store.create(t));
    await server.put('tokens', TOKEN_RULE);
    const plans = [];
    const scan = server.service.scan.bind(server.service);
    server.service.scan = (...args) => {
      const started = scan(...args);
      plans.push([started.plan.priority, started.plan.hints]);
      return started;
    };
    const hints = { topology: 'fused_dense', hitCapacity: 8 };
    const listed = { ...small, options: { priority: 'low' }, hints };
    const query = 'tokens?priority=low&topology=fused_dense&hitCapacity=8';
    await server.call('POST', '/v1/scan', listed);
    await server.upload(query, LINE);
    await resultOf(server, await submit(server, listed));
    await resultOf(server, (await server.call('POST', `/v1/jobs/upload/${query}`, LINE)).body.id);
    await server.scan('tokens', [LINE, LINE]);
    t.strictSame(plans, [...Array(4).fill(['low', hints]), ['normal', {}]]);
    for (const bad of [
      'workgroupSizeX=0',
      'frontierDensityBps=65536',
      'hitCapacity=4294967296',
      'topology=empty',
      'priority=top',
    ]) {
      t.match((await server.upload(`tokens?${bad}`, LINE)).body, { status: 400, detail: bad.split('=')[0] });
    }
  });

  await t.test('waiting, cancelling, deleting and failing', async (t) => {
    const settings = store.create(t);
    const server = await startServer(t, { ...settings, limits: { maxRunningJobs: 1 } });
    await server.put('tokens', TOKEN_RULE);
    const hold = holdJobs(server);
    const ids = [];
    for (let i = 0; i < 4; i++) ids.push(await submit(server, { ruleset: 'tokens', inputs: small.inputs }));
    const [running, queued, deleted, kept] = ids;
    await eventually(() => hold.held.length === 1);
    const { jobs } = (await server.call('GET', '/v1/jobs')).body;
    t.strictSame(
      jobs.map((job) => job.state),
      ['queued', 'queued', 'queued', 'running'],
    );
    t.ok(await store.hasContent(settings, queued));
    await server.call('DELETE', '/v1/rulesets/tokens');

    const follower = server.open('GET', `/v1/jobs/${deleted}/hits`, NDJSON);
    follower.request.end();
    const response = await follower.response;
    t.equal((await server.call('DELETE', `/v1/jobs/${deleted}`)).status, 204);
    t.match((await response.toArray()).join(''), /"cancelled"/, 'its follower is let go');
    t.equal((await jobOf(server, deleted)).code, 'job_not_found');
    await eventually(async () => !(await store.jobsIn(settings)).includes(deleted));

    for (const id of [queued, running]) {
      const { body } = await server.call('POST', `/v1/jobs/${id}/cancel`, '', { 'content-type': 'application/json' });
      t.match(body, { state: 'done', summary: { status: 'cancelled' } });
      t.match((await eventsOf(server, id)).events, [{ seq: 1, type: 'summary', status: 'cancelled' }]);
      t.notOk(await store.hasContent(settings, id));
    }

    const waiter = server.open('GET', `/v1/jobs/${kept}/hits`);
    waiter.request.end();
    hold.release();
    t.equal((await readAnswer(await waiter.response)).hits.length, 1, 'a job keeps the rules of a deleted set');
    t.equal((await server.call('POST', `/v1/jobs/${kept}/cancel`)).body.summary.status, 'complete');

    const late = await submit(server, { rules, inputs: [{ text: LINE.repeat(200_000) }], options: { timeoutMs: 1 } });
    t.match(await resultOf(server, late), { status: 408, body: { code: 'timeout' } });
    t.match((await eventsOf(server, late)).summary, { status: 'failed', error: { code: 'timeout' } });
  });

  await t.test('a finished job expires', async (t) => {
    const settings = store.create(t);
    const server = await startServer(t, { ...settings, limits: { jobTtl: 50 } });
    const id = await submit(server, small);
    await eventually(async () => (await store.jobsIn(settings)).length === 0);
    t.match(await jobOf(server, id), { code: 'job_not_found', detail: '--job-ttl' });
  });
});

await t.test('the data folder is private, and keeps nothing that was scanned', async (t) => {
  const dataDir = join(temporaryFolder(t), 'data');
  const server = await startServer(t, { dataDir });
  const hold = holdJobs(server);
  const id = await submit(server, { rules, inputs: [{ text: LINE }, { text: LARGE }] });
  await eventually(() => hold.held.length === 1);
  const holdingToken = () =>
    pathsUnder(dataDir).filter((path) => statSync(path).isFile() && readFileSync(path).includes(TOKEN));
  t.match(holdingToken(), { length: 2, 0: /content/, 1: /content/ });
  for (const path of [dataDir, ...pathsUnder(dataDir)]) {
    const stats = statSync(path);
    if ((stats.mode & 0o777) !== (stats.isFile() ? 0o600 : 0o700)) t.fail(`${path} is not private`);
  }
  hold.release();
  await resultOf(server, id);
  t.strictSame(holdingToken(), []);
});
