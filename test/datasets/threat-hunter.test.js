// A threat hunter's days: a window of logs, a new indicator, and a service that is killed in between.
import { setTimeout as sleep } from 'node:timers/promises';
import { gzipSync } from 'node:zlib';
import t from 'tap';
import { Client } from '../../dist/src/client/node.js';
import { placesOf, workspace } from '../support/cli.js';
import { packsIn } from '../support/datasets.js';
import { spawnService } from '../support/jobs.js';
import { eventually, temporaryFolder } from '../support/server.js';

const HOST = 'bad.example';
const logOf = (visits) => `GET http://good.example/\n${`GET http://${HOST}/\n`.repeat(visits)}`;

await t.test('a threat hunter keeps a window of logs, and searches parts of it', async (t) => {
  const dataDir = temporaryFolder(t);
  const flags = ['--data-dir', dataDir, '--max-running-jobs', '1'];
  let server = await spawnService(t, flags);
  let client = new Client({ baseUrl: server.url });
  const send = (name, content) => client.addDatasetInputs('logs', content, { name });
  const listed = async (query) => (await client.listDatasetInputs('logs', query)).inputs;

  await client.putRuleSet('iocs', { rules: [{ id: 'c2', literal: HOST }] });
  await client.putDataset('logs', { inputs: [], maxAge: '30d' });
  await send('proxy/mon.gz', gzipSync(logOf(1)));
  await send('dns/mon', logOf(2));
  await send('test/noise', logOf(9));
  await sleep(2);
  const { etag } = await send('proxy/tue', logOf(3));
  const [{ addedAt: tuesday }] = await listed({ name: 'proxy/tue' });

  // The first job has billions of hits, and so keeps the second waiting.
  const endless = { rules: [{ id: 'any', regex: '.' }], inputs: [{ dataset: 'filler' }] };
  await client.addDatasetInputs('filler', Buffer.alloc(8 << 20, 'x'));
  const blocker = await client.createJob({
    ...endless,
    inputs: Array(1000).fill(endless.inputs[0]),
    options: { maxHitsPerRule: 1 },
  });
  const job = await client.createJob({
    ruleset: 'iocs',
    inputs: [{ dataset: 'logs' }],
    options: { countByInput: true },
  });
  t.equal((await send('proxy/tue', logOf(3))).etag, etag, "a shipper's retry changes nothing");
  t.has(await client.removeDatasetInputs('logs', { prefix: 'test/', ifMatch: etag }), { removed: 1, inputs: 3 });
  t.equal((await client.getJob(job.id)).state, 'queued');

  await server.kill('SIGKILL');
  server = await spawnService(t, flags);
  client = new Client({ baseUrl: server.url });
  await client.cancelJob(blocker.id);
  await client.deleteDataset('filler');
  t.strictSame(
    (await client.getJobHits(job.id)).summary.hitsByInput,
    { 'proxy/mon.gz': 1, 'dns/mon': 2, 'test/noise': 9, 'proxy/tue': 3 },
    'the job has what it began with',
  );
  t.has(await send('proxy/tue', logOf(3)), { inputs: 3, maxAge: '30d' });
  await send('proxy/tue', logOf(1));
  t.strictSame(
    (await listed({ offset: 1 })).map(({ name }) => name),
    ['dns/mon', 'proxy/tue', 'proxy/tue'],
  );

  const { run, scan } = workspace(t, { 'new.txt': `${HOST}\n` });
  const remote = ['--server', server.url, '--dataset', 'logs'];
  const recent = await scan([
    ...remote,
    '--rules',
    'new.txt',
    '--rules-format',
    'indicators',
    '--input-prefix',
    'proxy/',
    '--added-since',
    tuesday,
  ]);
  t.strictSame([recent.status, placesOf(recent).sort()], [1, [2, 2, 3, 4].map((line) => `proxy/tue:${line}`)]);
  // With something to ignore, the command counts by itself.
  const known = ['--ignore', 'none'];
  const counts = await run([
    'scan',
    ...remote,
    '--ruleset',
    'iocs',
    '--count-only',
    '--count-by-input',
    '--added-before',
    tuesday,
    ...known,
  ]);
  t.match(counts, { status: 1, stdout: /2 in dns\/mon\n +1 in proxy\/mon.gz\n3 hits in 2 inputs/ });
  t.match(await run(['scan', ...remote, '--input-name', 'typo']), {
    status: 0,
    stderr: /Nothing was scanned: the dataset/,
  });
  t.match(await run(['scan', ...remote, '.']), { status: 2, stderr: /takes no paths/ });
  t.match(await run(['scan', '.', '--added-since', '1d']), { status: 2, stderr: /need --dataset/ });

  t.has(await client.removeDatasetInputs('logs', { addedBefore: tuesday }), { removed: 2, inputs: 2 });
  await client.updateDataset('logs', { maxAge: '1s' });
  await eventually(() => packsIn(dataDir).length === 0);
  t.strictSame(await listed(), []);
});
