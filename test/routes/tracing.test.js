// Following a request through its answer, the log, telemetry and the metrics.
import t from 'tap';
import { Client } from '../../dist/src/client/node.js';
import { holdJobs, submit } from '../support/jobs.js';
import { eventErrorsOf } from '../support/openapi.js';
import { eventually, NDJSON, startServer, TOKEN, TOKEN_RULE } from '../support/server.js';
import { onEachStore } from '../support/stores.js';

const traceparent = '00-4bf92f3577b34da6a3ce929d0e0e4736-00f067aa0ba902b7-01';
const SCAN = { rules: [TOKEN_RULE], inputs: [{ text: TOKEN }] };

await onEachStore(t, async (t, store) => {
  const server = await startServer(t, { ...store.create(t), workers: 1, limits: { maxRunningJobs: 1 } });
  const metrics = async () => (await server.call('GET', '/metrics')).text.split('\n');
  const logOf = (id) => server.logs.map((line) => JSON.parse(line)).filter(({ reqId }) => reqId === id);

  await t.test('every kind of answer has the id, and the log has it with the trace', async (t) => {
    for (const [i, [method, path, body, accept]] of [
      ['POST', '/v1/scan', SCAN],
      ['POST', '/v1/scan/secrets', 'x'.repeat(100_000), NDJSON],
      ['POST', '/v1/redact/secrets', TOKEN],
      ['GET', '/v1/jobs/private-name'],
      ['GET', '/private-name'],
    ].entries()) {
      const { headers } = await server.call(method, path, body, { ...accept, 'x-request-id': `r${i}`, traceparent });
      t.equal(headers['x-request-id'], `r${i}`);
      await eventually(() => logOf(`r${i}`).length > 0);
      t.has(logOf(`r${i}`), [{ url: path, traceparent }]);
    }
    t.equal(
      (await server.call('GET', '/v1/rulesets/%zz', undefined, { 'x-request-id': 'a' })).headers['x-request-id'],
      'a',
    );
    for (const sent of [{}, { 'x-request-id': 'a b', traceparent: 'x' }, { 'x-request-id': 'a'.repeat(201) }]) {
      const id = (await server.call('GET', '/v1/jobs', undefined, sent)).headers['x-request-id'];
      t.match(id, /^[\da-f-]{36}$/);
      await eventually(() => logOf(id).length > 0);
      t.notOk(logOf(id)[0].traceparent);
    }
    const lines = await metrics();
    t.ok(lines.includes('hitstream_http_requests_total{method="POST",route="/v1/scan/:ruleset",status="200"} 1'));
    t.ok(lines.includes('hitstream_http_requests_total{method="GET",route="none",status="404"} 1'));
    t.notMatch(lines.join(), 'private-name');
  });

  await t.test('telemetry names the job and its request', async (t) => {
    let calls = 0;
    const client = new Client({ baseUrl: server.url, headers: () => ({ 'x-request-id': `call-${++calls}` }) });
    let creating;
    for await (const event of client.watchTelemetry({ onOpen: () => (creating = client.createJob(SCAN)) })) {
      const { id } = await creating;
      t.strictSame([event.jobIds, event.requestIds, eventErrorsOf(event)], [[id], ['call-2'], []]);
      t.has(logOf('call-2')[0], { job: id });
      await client.getJob(id, { wait: '60s' });
      break;
    }
    await t.rejects(client.getJob('absent'), { requestId: 'call-4' });
  });

  await t.test('the metrics count jobs by state, and skips', async (t) => {
    await server.upload('secrets', Buffer.from('1f8b0800000000000003ffff', 'hex'));
    const hold = holdJobs(server);
    for (let i = 0; i < 3; i++) await submit(server, SCAN);
    await eventually(() => hold.held.length === 1);
    t.strictSame(
      (await metrics()).filter((line) => /^hitstream_(jobs|skips_total)\{.* [1-9]/.test(line)).sort(),
      [
        'jobs{state="done"} 1',
        'jobs{state="queued"} 2',
        'jobs{state="running"} 1',
        'skips_total{code="damaged"} 1',
      ].map((line) => `hitstream_${line}`),
    );
    hold.release();
  });
});
