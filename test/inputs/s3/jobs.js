// Jobs that are put aside in the middle of an object, and resume in another service.
import { holdJobs, jobOf, outcomeOf, resultOf, startStoppable, submit } from '../../support/jobs.js';
import { eventually, temporaryFolder, TOKEN, TOKEN_RULE } from '../../support/server.js';
import { getsOf, hasOneSkip, namesOf } from './objects.js';

const LONG = `${TOKEN}${'\n'.repeat(9988)}`.repeat(30);

export async function jobCases(t, { s3, proxy, server, settings }) {
  await t.test('jobs resume after a restart', async (t) => {
    const kinds = ['same', 'changed', 'gone', 'copied', 'uncopied'];
    for (const kind of kinds)
      await s3.putAll({ [`data/j/${kind}/a`]: TOKEN, [`data/j/${kind}/m`]: LONG, [`data/j/${kind}/z`]: TOKEN });
    await s3.putAll({ 'other/open/j/m': LONG });
    const own = {
      ...settings,
      dataDir: temporaryFolder(t),
      tuning: { batchBytes: 50_000 },
      limits: { maxRunningJobs: 8 },
      s3CacheSize: LONG.length + 1000,
    };
    const requestFor = (...inputs) => ({ rules: [TOKEN_RULE], inputs });
    const inFolder = (kind) => ({ s3: `s3://data/j/${kind}` });

    const first = await startStoppable(t, own);
    for (const kind of ['copied', 'uncopied'])
      await first.call('PUT', `/v1/datasets/${kind}`, { inputs: [inFolder(kind)] });
    const { held, release } = holdJobs(first, ({ name }, start) => name.endsWith('/m') && start > 100_000);
    const around = [{ s3: 's3://data/j/same/z' }, inFolder('same'), { s3: 's3://data/j/same/a' }, { text: TOKEN }];
    const ids = {
      same: await submit(first, requestFor(...around)),
      changed: await submit(first, requestFor(inFolder('changed'))),
      gone: await submit(first, requestFor(inFolder('gone'))),
      copied: await submit(first, requestFor({ dataset: 'copied' })),
      uncopied: await submit(first, requestFor({ dataset: 'uncopied' })),
      unlisted: await submit(first, requestFor({ s3: 's3://other/open/j' })),
    };
    await eventually(() => held.length === 6);
    const stopped = first.service.jobs.stop();
    release();
    await stopped;
    const { progress } = await jobOf(first, ids.changed);
    t.ok(progress.hits > 10 && progress.hits < 31, 'within the long object');
    await first.stop();

    await Promise.all([s3.put('data/j/changed/m', ` ${LONG.slice(0, -1)}`), s3.remove('data/j/gone/m')]);
    proxy.seen.length = 0;
    const second = await startStoppable(t, { ...own, s3Bucket: ['data'], s3CacheSize: 2 * TOKEN.length });
    const results = {};
    for (const [kind, id] of Object.entries(ids)) results[kind] = await resultOf(second, id);
    t.same(
      getsOf(proxy).filter(({ path }) => /(changed|gone)\/a|^other/.test(path)),
      [],
      'what was done is not read again',
    );

    const directly = async (...inputs) => outcomeOf(await server.scan([TOKEN_RULE], inputs));
    t.same(outcomeOf(results.same), await directly(...around));
    t.equal(results.same.hits.length, 35);
    for (const kind of ['copied', 'uncopied']) t.same(outcomeOf(results[kind]), await directly(inFolder(kind)), kind);
    hasOneSkip(t, results.changed, 'data/j/changed/m', /object changed while the job was interrupted/);
    t.equal(results.changed.hits.length, progress.hits + 1);
    hasOneSkip(t, results.gone, 'data/j/gone/m', /not there any more/);
    for (const kind of ['changed', 'gone']) t.equal(namesOf(results[kind]).at(-1), `data/j/${kind}/z`);
    t.equal(results.unlisted.body.code, 'bucket_forbidden');
    await eventually(() => second.service.spool.allocatedBytes === 0);
  });
}
