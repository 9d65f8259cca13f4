// Waiting for jobs, finding them by label, and reading their hits in pages or while they are deleted.
import { once } from 'node:events';
import t from 'tap';
import { holdJobs, jobOf, resultOf, submit } from '../support/jobs.js';
import { isProblem } from '../support/requests.js';
import { eventually, NDJSON, readAnswer, startServer, TOKEN, TOKEN_RULE } from '../support/server.js';
import { onEachStore } from '../support/stores.js';

const rules = [TOKEN_RULE];
const small = { rules, inputs: [{ text: TOKEN }] };

async function begin(server, path, headers) {
  const { request, response } = server.open('GET', path, headers);
  request.end();
  return response;
}

await onEachStore(t, async (t, store) => {
  const settings = store.create(t);
  const limits = { maxRunningJobs: 1, heartbeatInterval: 20 };
  const server = await startServer(t, { ...settings, limits });
  const get = (path, headers) => server.call('GET', `/v1/jobs${path}`, undefined, headers);
  const listed = async (query) => (await get(`?${query}`)).body.jobs.map(({ id }) => id);

  await t.test('labels, states, waiting and heartbeats', async (t) => {
    const done = await submit(server, { ...small, labels: { team: 'a', build: 'x=1 é' } });
    t.match((await get(`/${done}?wait=1h`)).body, { state: 'done', labels: { team: 'a', build: 'x=1 é' } });
    const hold = holdJobs(server);
    const running = await submit(server, { ...small, labels: { team: 'b' } });
    await eventually(() => hold.held.length === 1);
    const upload = await server.call('POST', '/v1/jobs/upload/secrets?label=team=a,nightly&label=n=1', 'x');
    t.strictSame(upload.body.labels, { team: 'a', nightly: '', n: '1' });
    const queued = upload.body.id;
    for (const [query, ids] of Object.entries({
      'label=team=a': [queued, done],
      'label=team=a&offset=1': [done],
      'label=team&limit=2': [queued, running],
      'label=team=a&label=n=1': [queued],
      [`label=${encodeURIComponent('build=x=1 é')}`]: [done],
      'label=team=': [],
      'label=constructor': [],
      'state=running': [running],
      'state=queued,done': [queued, done],
      'state=done&label=team=a': [done],
    }))
      t.strictSame(await listed(query), ids, query);

    for (const wait of ['0', '30ms', '0.05']) t.equal((await get(`/${running}?wait=${wait}`)).body.state, 'running');
    const waiting = get(`/${queued}?wait=60s`);
    const [lines, sent] = await Promise.all(
      [NDJSON, { accept: 'text/event-stream' }].map((accept) => begin(server, `/v1/jobs/${running}/hits`, accept)),
    );
    await Promise.all([once(lines, 'readable'), once(sent, 'readable')]);
    hold.release();
    t.match(await readAnswer(lines), { text: /^ +\{"seq":1,/, hits: { length: 1 }, summary: { status: 'complete' } });
    t.match((await readAnswer(sent)).text, /^(:\n\n)+id: 1\n/);
    t.equal((await waiting).body.state, 'done');
  });

  await t.test('what is not a label, a state or a time is refused', async (t) => {
    for (const path of ['?state=failed', '?state=', '?label==a', '/x?wait=soon', '/x?wait=-1', '/x/hits?limit=0'])
      isProblem(t, await get(path), 400, 'invalid_request');
    for (const labels of [{ 'a b': 'c' }, { a: 'b,c' }, { a: 1 }, ['a']])
      isProblem(t, await server.call('POST', '/v1/jobs', { ...small, labels }), 400, 'invalid_request', /labels/);
    const upload = (query, body) => server.call('POST', `/v1/jobs/upload/secrets${query}`, body);
    isProblem(t, await upload('?label=a=1,a=2', 'x'), 400, 'invalid_request', /twice/);
    t.equal((await upload('', { labels: { a: 'b' }, ...small })).status, 400, 'a request is not taken for content');
  });

  await t.test('pages add up to the whole', async (t) => {
    const text = `${TOKEN} `.repeat(900);
    const damaged = { base64: Buffer.from('1f8b0800000000000003ffff', 'hex').toString('base64') };
    const id = await submit(server, { rules, inputs: [{ text }, damaged, { text }, { text: TOKEN }] });
    const whole = await resultOf(server, id);
    t.match(whole.summary, { hits: 1801, skipped: { length: 1 } });
    for (const limit of [250, 901, 1802]) {
      const hits = [];
      for (let after = 0; after !== undefined;) {
        const { body, headers } = await get(`/${id}/hits?limit=${limit}&after=${after}`);
        hits.push(...body.hits);
        after = body.next;
        t.ok(body.hits.length <= limit);
        t.strictSame(
          [body.summary, headers.link],
          [whole.summary, after && `<hits?after=${after}&limit=${limit}>; rel="next"`],
        );
      }
      t.equal(JSON.stringify(hits), JSON.stringify(whole.hits));
    }
    t.strictSame((await get(`/${id}/hits?after=5000`)).body, { hits: [], summary: whole.summary });
    isProblem(t, await get(`/${id}/hits?limit=1`, NDJSON), 400, 'invalid_request', /Only JSON/);
  });

  await t.test('deleting a job cuts no answer, and its data goes after the last', async (t) => {
    const count = 60_000;
    const id = await submit(server, { rules, inputs: [{ name: 'n'.repeat(200), text: `${TOKEN} `.repeat(count) }] });
    await get(`/${id}?wait=60s`);
    const answers = await Promise.all([{}, NDJSON].map((accept) => begin(server, `/v1/jobs/${id}/hits`, accept)));
    const deleter = store.isCluster ? await startServer(t, { ...settings, dataDir: undefined, workers: 1 }) : server;
    t.equal((await deleter.call('DELETE', `/v1/jobs/${id}`)).status, 204);
    t.equal((await jobOf(server, id)).code, 'job_not_found');
    t.equal((await resultOf(server, id)).status, 404);
    t.notOk((await listed('')).includes(id));
    t.ok((await store.jobsIn(settings)).includes(id));
    for (const answer of answers) {
      const { hits, summary } = await readAnswer(answer);
      t.same([hits.length, summary.status], [count, 'complete']);
    }
    await eventually(async () => !(await store.jobsIn(settings)).includes(id));
  });
});
