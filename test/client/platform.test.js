// A platform engineer's day, through the typed client and the real command, with a crash in the middle.
import { Readable } from 'node:stream';
import t from 'tap';
import { Client } from '../../dist/src/client/node.js';
import { keysFor } from '../support/access.js';
import { spawnService } from '../support/jobs.js';
import { eventually, temporaryFolder, TOKEN, TOKEN_RULE } from '../support/server.js';

const LINES = 400;
const EXPORT = `${TOKEN}\n`.padStart(1000, '.').repeat(LINES);
const traceparent = '00-4bf92f3577b34da6a3ce929d0e0e4736-00f067aa0ba902b7-01';

await t.test('a pipeline that repeats all its calls after a crash does its work once', async (t) => {
  // The limit makes the job last three seconds, so that the crash comes in the middle of it.
  const { keys, access } = keysFor(t, {
    ci: { scope: 'payments', bytesPerSecond: 100_000 },
    other: { scope: 'search' },
  });
  const flags = ['--data-dir', temporaryFolder(t), '--api-keys-file', access.apiKeysFile];
  const connect = ({ url }, apiKey) =>
    new Client({ baseUrl: url, apiKey, headers: { 'x-request-id': 'build-17', traceparent } });
  const pipeline = async (client) => [
    await client.addDatasetInputs('exports', Readable.from([EXPORT]), { name: 'day-1', idempotencyKey: 'add-17' }),
    await client.createJob(
      { ruleset: 'tokens', inputs: [{ dataset: 'exports' }], labels: { build: '17' } },
      { idempotencyKey: 'scan-17' },
    ),
    await client.createUploadJob('tokens', TOKEN, { label: ['build=17', 'kind=log'], idempotencyKey: 'log-17' }),
  ];

  const crashing = await spawnService(t, flags);
  let client = connect(crashing, keys.ci);
  await client.putRuleSet('tokens', { rules: [TOKEN_RULE] });
  const answers = await pipeline(client);
  const [, job, logJob] = answers;
  t.equal((await client.getJob(job.id, { wait: '100ms' })).state, 'running');
  await crashing.kill('SIGKILL');

  const service = await spawnService(t, flags);
  client = connect(service, keys.ci);
  for await (const { jobIds, requestIds } of client.watchTelemetry({
    onOpen: () => client.scanUpload('tokens', TOKEN),
  })) {
    t.same(requestIds, ['build-17']);
    t.ok(jobIds.every((id) => [job.id, logJob.id].includes(id)));
    break;
  }
  t.strictSame(await pipeline(client), answers);
  await t.rejects(client.createUploadJob('tokens', 'other', { idempotencyKey: 'log-17' }), {
    code: 'idempotency_key_reused',
    requestId: 'build-17',
  });
  for (const { id } of [job, logJob])
    t.has(await client.getJob(id, { wait: '5m' }), { summary: { status: 'complete' } });
  const listed = async (query) => (await client.listJobs(query)).jobs.map(({ id }) => id);
  t.same(await listed({ label: ['build=17'], state: ['done'] }), [logJob.id, job.id]);
  t.same(await listed({ label: ['kind'] }), [logJob.id]);

  const lines = [];
  for (let after = 0, page; after !== undefined; after = page.next) {
    page = await client.getJobHits(job.id, { after, limit: 150 });
    lines.push(...page.hits.map(({ line }) => line));
  }
  t.same(
    lines,
    Array.from({ length: LINES }, (_, i) => i + 1),
  );

  const other = connect(service, keys.other);
  t.same([await other.listJobs(), await other.listDatasets()], [{ jobs: [] }, { datasets: [] }]);
  await t.rejects(other.getRuleSet('tokens'), { status: 404 });
  t.match(await client.getMetrics(), /^hitstream_jobs\{state="done"\} 2$/m);
  await eventually(() =>
    service.logs.some((line) => line.includes('"reqId":"build-17"') && line.includes(traceparent)),
  );

  let events = 0;
  for await (const { seq } of client.getJobEvents(job.id)) if ((events = seq) === 1) await client.deleteJob(job.id);
  t.equal(events, LINES + 1);
  await client.deleteDataset('exports');
  await client.deleteRuleSet('tokens');
  t.same(await listed({}), [logJob.id]);
});
