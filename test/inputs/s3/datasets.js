// Datasets that refer to objects.
import { gzipSync } from 'node:zlib';
import { ServiceError } from '../../../dist/src/base/errors.js';
import { deleteDataset, getDataset, inputsIn, packsIn, putDataset, removeFrom } from '../../support/datasets.js';
import { outcomeOf, startStoppable } from '../../support/jobs.js';
import { s3Error } from '../../support/s3.js';
import { eventually, needsAdapter, startServer, temporaryFolder, TOKEN, TOKEN_RULE } from '../../support/server.js';
import { BIG, getsOf, hasOneSkip, namesOf } from './objects.js';

export async function datasetCases(t, { s3, proxy, server, settings, dataDir }) {
  await t.test('an address that stands for no object is refused', async (t) => {
    const { status, body } = await putDataset(server, 'typo', [{ s3: 's3://data/typo' }]);
    t.match({ status, body }, { status: 400, body: { detail: /typo.*No object/ } });
  });

  const scan = (on, dataset) => on.scan([TOKEN_RULE], [{ dataset }]);
  const fetched = () => [...new Set(getsOf({ seen: proxy.seen.splice(0) }).map(({ path }) => path))].sort();
  const inputs = [{ s3: 's3://data/d' }, { name: 'text', text: TOKEN }, { s3: 's3://data/big', name: 'large' }];
  await s3.putAll({ 'data/d/a': TOKEN, 'data/d/b.gz': gzipSync(` ${TOKEN}`), 'data/d/c': TOKEN, 'data/d/empty': '' });

  async function isAsDirectly(t, answer) {
    const direct = outcomeOf(await server.scan([TOKEN_RULE], inputs));
    t.same(outcomeOf(answer), { ...direct, hits: direct.hits.map((hit) => ({ ...hit, inputIndex: 0 })) });
    proxy.seen.length = 0;
  }

  await t.test('each scan of a dataset lists again, and fetches only what changed', async (t) => {
    t.match((await putDataset(server, 'd', inputs)).body, { inputs: 6, bytes: BIG.length + 4 * TOKEN.length + 1 });
    t.same(fetched(), ['data/big', 'data/d/a', 'data/d/b.gz', 'data/d/c']);
    const unchanged = await scan(server, 'd');
    t.same(fetched(), []);
    await isAsDirectly(t, unchanged);

    await Promise.all([s3.put('data/d/a', 'tok_00000000'), s3.put('data/d/new', TOKEN), s3.remove('data/d/c')]);
    const [one, other] = await Promise.all([scan(server, 'd'), scan(server, 'd')]);
    t.equal(getsOf(proxy).length, 2, 'once for both scans');
    t.same(fetched(), ['data/d/a', 'data/d/new']);
    await isAsDirectly(t, one);
    t.same(other.hits, one.hits);
  });

  await t.test('an outage makes a scan partial, and costs no copies', async (t) => {
    proxy.spoil = ({ parameters }) => parameters.get('prefix') === 'd/' && s3Error(403, 'AccessDenied');
    hasOneSkip(t, await scan(server, 'd'), 'data/d', /denied/);
    proxy.spoil = () => undefined;
    t.equal((await scan(server, 'd')).summary.status, 'complete');
    t.same(fetched(), []);
  });

  await t.test('objects are picked by name, and their copies go with their input', async (t) => {
    const where = { prefix: 's3://data/d/n', addedSince: new Date().toISOString() };
    t.same(namesOf(await server.scan([TOKEN_RULE], [{ dataset: 'd', where }])), ['data/d/new']);
    const { inputs } = (await inputsIn(server, 'd')).body;
    t.match(inputs, [{ s3: 's3://data/d' }, { name: 'text' }, { s3: 's3://data/big' }]);
    for (const { name } of inputs) await removeFrom(server, 'd', `name=${name}`);
    await eventually(() => packsIn(dataDir).length === 0);
    await deleteDataset(server, 'd');
  });

  await t.test('an object that breaks off gets no copy, and is fetched by the next scan', async (t) => {
    proxy.spoil = ({ start }) => start > 0 && s3Error(412, 'PreconditionFailed');
    await putDataset(server, 'd', [{ s3: 's3://data/big' }, { s3: 's3://data/d/a' }]);
    const broken = await scan(server, 'd');
    hasOneSkip(t, broken, 'data/big', /changed/);
    t.same(namesOf(broken), ['data/d/a']);
    proxy.spoil = () => undefined;
    t.match((await scan(server, 'd')).summary, { status: 'complete', hits: 6 });
    await eventually(() => packsIn(dataDir).length === 2);
  });

  await t.test('on a full disk, objects are scanned from S3', async (t) => {
    const { records } = server.service.datasets.context;
    records.pack = () => Promise.reject(new ServiceError('disk_error', 'The disk is full.'));
    t.teardown(() => delete records.pack);
    await s3.put('data/d/a', 'tok_11111111');
    const { summary, hits } = await server.scan([TOKEN_RULE], [{ dataset: 'd' }], { reveal: true });
    t.match(summary, { status: 'complete', hits: 6 });
    t.equal(hits.at(-1).text, 'tok_11111111');
    t.match(server.logs.join(), 'could not be copied');
  });

  await t.test('what has no room for a copy is scanned from S3, and buckets are checked at each scan', async (t) => {
    const own = { ...settings, dataDir: temporaryFolder(t), s3CacheSize: 100 };
    const small = await startStoppable(t, own);
    for (let round = 0; round < 2; round++) {
      await deleteDataset(small, 'd');
      await eventually(() => packsIn(own.dataDir).length === 0);
      t.equal((await putDataset(small, 'd', inputs)).body.inputs, 6);
      t.same(fetched(), ['data/d/a', 'data/d/b.gz', 'data/d/new'], 'deleting gives the room back');
    }
    const answer = await scan(small, 'd');
    t.same(fetched(), ['data/big']);
    await isAsDirectly(t, answer);
    await small.stop();

    const closed = await startStoppable(t, { ...own, s3Bucket: [] });
    t.match((await scan(closed, 'd')).body, { code: 'bucket_forbidden', detail: /without --s3-bucket/ });
    t.same(proxy.seen, []);
  });

  await t.test('unchanged objects stay on the device', needsAdapter, async (t) => {
    const gpu = await startServer(t, { ...settings, backend: 'gpu' });
    const { residentBytes } = (await putDataset(gpu, 'd', [{ s3: 's3://data/d' }])).body;
    t.ok(residentBytes > 0);
    fetched();
    t.same(namesOf(await scan(gpu, 'd')), ['data/d/a', 'data/d/b.gz', 'data/d/new']);
    t.equal((await getDataset(gpu, 'd')).body.residentBytes, residentBytes);
    t.same(fetched(), []);
  });
}
