import t from 'tap';
import { Turns } from '../../dist/src/service/jobs/turns.js';
import { holdJobs, resultOf, submit } from '../support/jobs.js';
import { eventually, NDJSON, onEachBackend, readAnswer, startServer, TOKEN, TOKEN_RULE } from '../support/server.js';
import { onEachStore } from '../support/stores.js';

await t.test('overload: past --max-queued the answer is 429, and those admitted finish', (t) =>
  onEachStore(t, (t, store) =>
    onEachBackend(t, async (t, backend) => {
      const server = await startServer(t, {
        ...store.create(t),
        backend,
        workers: 1,
        limits: { maxQueued: 4, maxRunningJobs: 1 },
      });
      await server.put('tokens', TOKEN_RULE);
      const hold = holdJobs(server);
      const job = { ruleset: 'tokens', inputs: [{ text: TOKEN }] };
      const ids = [await submit(server, job), await submit(server, job)];
      const alone = server.service.uploads.readAhead;
      const [finishing, leaving] = [0, 1].map(() => server.open('POST', '/v1/scan/tokens', NDJSON));
      for (const { request } of [finishing, leaving]) request.write(TOKEN);
      await Promise.all([finishing.response, leaving.response]);
      t.equal(server.service.uploads.readAhead, alone / 2, 'uploads share the read-ahead');

      for (const path of ['scan', 'scan/tokens', 'jobs', 'jobs/upload/tokens']) {
        const { request, response } = server.open('POST', `/v1/${path}`, { 'content-type': 'application/json' });
        request.write('{');
        const { status, headers, body } = await readAnswer(await response);
        t.match([status, headers['retry-after'], body], [429, /^\d+$/, { code: 'queue_full', detail: '--max-queued' }]);
        request.destroy();
      }
      t.equal((await server.call('GET', '/v1/jobs')).status, 200);

      leaving.request.destroy();
      await eventually(async () => (await server.upload('tokens', TOKEN)).status === 200);
      finishing.request.end();
      hold.release();
      t.equal((await readAnswer(await finishing.response)).hits.length, 1);
      for (const id of ids) t.equal((await resultOf(server, id)).hits.length, 1);

      for (let i = 0; i < 5; i++) await server.call('POST', '/v1/jobs/upload/none', TOKEN);
      const answers = await Promise.all([0, 1, 2, 3].map(() => server.call('POST', '/v1/jobs', job)));
      t.strictSame(
        answers.map(({ status }) => status),
        [202, 202, 202, 202],
        'every place has come back',
      );
    }),
  ),
);

await t.test('jobs start by priority, and a stream of urgent ones starves none', async (t) => {
  const turns = new Turns(1);
  const order = [];
  const runs = [];
  const add = (priority) =>
    runs.push(
      turns.run(priority, new AbortController().signal, async () => {
        order.push(priority);
        if (priority === 'high' && order.length < 40) add('high');
      }),
    );
  ['low', 'normal', 'high'].forEach(add);
  for (const run of runs) await run;
  t.strictSame([...new Set(order)], ['high', 'normal', 'low']);
  t.ok(order.indexOf('low') < 20);
});
