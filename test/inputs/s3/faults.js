// Servers that fail, connections that break, and objects that change.
import { gzipSync } from 'node:zlib';
import { s3Error } from '../../support/s3.js';
import { eventually, NDJSON, startServer, TOKEN, TOKEN_RULE } from '../../support/server.js';
import { BIG, BIG_STARTS, getsOf, hasOneSkip, listing, namesOf, RANGE_BYTES, scanS3, startsOf } from './objects.js';

const never = () => new Promise(() => {});

export async function faultCases(t, { s3, proxy, server, settings }) {
  await s3.putAll({ 'data/f/a': TOKEN, 'data/f/b': TOKEN, 'data/f/c': TOKEN });
  const isTidy = ({ service }) => proxy.open.size === 0 && service.spool.allocatedBytes === 0;

  await t.test('each kind of request is tried again', async (t) => {
    const failed = new Set();
    const faults = { head: { status: 500 }, list: { cutAfter: 50 }, get: s3Error(503, 'SlowDown') };
    proxy.spoil = ({ kind, path }) => !failed.has(kind + path) && failed.add(kind + path) && faults[kind];
    const answer = await scanS3(server, 'data/f');
    t.same(namesOf(answer), ['data/f/a', 'data/f/b', 'data/f/c']);
    t.equal(answer.summary.status, 'complete');
    t.equal(failed.size, 5);
  });

  await t.test('a body that breaks off is resumed, for as long as it makes progress', async (t) => {
    proxy.spoil = ({ kind, start }) => kind === 'get' && start < 1_000_000 && { cutAfter: 200_001 };
    const answer = await scanS3(server, 'data/big');
    t.same(startsOf(answer), BIG_STARTS);
    t.equal(answer.summary.status, 'complete');
    const starts = getsOf(proxy)
      .map(({ start }) => start)
      .filter((start) => start < RANGE_BYTES);
    t.ok(starts.length > settings.s3Attempts + 1);
    t.ok(starts.at(-1) >= 1_000_000);
  });

  await t.test('a body that stalls is resumed, and a silent server is given up', async (t) => {
    const impatient = await startServer(t, { ...settings, s3Timeout: 1000, s3Attempts: 2 });
    proxy.spoil = ({ kind, path, start }) =>
      path === 'data/f/b' ? never() : kind === 'get' && start === 0 && { stallAfter: 5 };
    const answer = await scanS3(impatient, 'data/f/a', 'data/f/b');
    t.same(namesOf(answer), ['data/f/a']);
    t.same(getsOf(proxy).at(-1).start, 5);
    hasOneSkip(t, answer, 'data/f/b', /sent nothing for 1000 ms \(--s3-timeout\)/);
    await eventually(() => isTidy(impatient));
  });

  await t.test('an object that cannot be had is a skip that says why, and the rest are scanned', async (t) => {
    const secret = s3.admin.accessKeyId;
    for (const [fault, message, tries] of [
      [s3Error(500, 'InternalError', secret), /S3 failed \(500 InternalError\)\. Attempts: 3/, 3],
      [s3Error(403, 'AccessDenied', secret), /denied: it takes s3:GetObject/, 1],
      [s3Error(403, 'InvalidObjectState'), /archive storage class/, 1],
      [s3Error(404, 'NoSuchKey'), /not there any more/, 1],
      [{ status: 307, headers: { location: `${proxy.endpoint}/data/f/a` } }, /refused the request \(307/, 1],
      [{ edit: { etag: '"another"' } }, /changed/, 1],
      [{ status: 200, body: `${TOKEN} and more` }, /changed|more bytes/, 1],
      [{ status: 200, headers: { 'transfer-encoding': 'chunked' } }, /fewer bytes/, 3],
    ]) {
      proxy.seen.length = 0;
      proxy.spoil = ({ path }) => path === 'data/f/b' && fault;
      const answer = await scanS3(server, 'data/f/');
      t.same(namesOf(answer), ['data/f/a', 'data/f/c']);
      hasOneSkip(t, answer, 'data/f/b', message);
      t.equal(getsOf(proxy).length, 2 + tries);
      t.notMatch(answer.text + server.logs.join(), secret);
    }
  });

  await t.test('an object that changes or vanishes while it is read is a skip, never a mixed read', async (t) => {
    const rules = [TOKEN_RULE, { id: 'at-the-break', regex: 'tok_a\\b' }];
    for (const [bytes, change, message] of [
      [BIG, () => s3.put('data/moving', Buffer.alloc(BIG.length, 'tok_new00000')), /changed/],
      [gzipSync(BIG, { level: 0 }), () => s3.remove('data/moving'), /not there any more|changed/],
    ]) {
      await s3.put('data/moving', bytes);
      let changed;
      proxy.spoil = async ({ kind, path, start }) => {
        if (kind !== 'get' || path !== 'data/moving' || (start === 0 && !changed)) return;
        await eventually(() => ![...proxy.open].some((open) => open.path === path && open.start === 0));
        await (changed ??= change());
      };
      const answer = await server.scan(rules, [{ s3: 's3://data/moving' }, { s3: 's3://data/f/a' }]);
      hasOneSkip(t, answer, 'data/moving', message);
      t.equal(answer.hits.pop().input, 's3://data/f/a');
      t.same(
        answer.hits.filter(({ start }) => !BIG_STARTS.slice(0, 2).includes(start)),
        [],
      );
      await eventually(() => isTidy(server));
    }
  });

  await t.test('a server that ignores ranges is found out', async (t) => {
    proxy.spoil = ({ start }) => start > 0 && { status: 200, body: TOKEN };
    hasOneSkip(t, await scanS3(server, 'data/big'), 'data/big', /did not answer with the range/);
  });

  await t.test('a listing that fails is never complete', async (t) => {
    const more = '<IsTruncated>true</IsTruncated><NextContinuationToken>t</NextContinuationToken>';
    for (const [second, message] of [
      [s3Error(403, 'AccessDenied'), /denied: it takes s3:ListBucket/],
      [listing([], more), /neither ends nor goes on/],
      [{ status: 200, body: '<html><body>Sign in</body></html>' }, /neither ends nor goes on/],
    ]) {
      proxy.spoil = ({ kind, parameters }) => {
        if (kind === 'get') return { status: 200, body: TOKEN };
        return parameters.has('continuation-token') ? second : listing([['f/a', TOKEN.length]], more);
      };
      const answer = await scanS3(server, 'data/f/');
      t.same(namesOf(answer), ['data/f/a']);
      hasOneSkip(t, answer, 'data/f/', message);
    }
  });

  await t.test('an object that may be listed but not looked at is not passed over', async (t) => {
    proxy.spoil = ({ kind }) => kind === 'head' && { status: 403 };
    hasOneSkip(t, await scanS3(server, 'data/f/a'), 'data/f/a', /denied: it takes s3:GetObject/);
    t.equal((await scanS3(server, 'data/f')).summary.status, 'complete');
  });

  await t.test('a deadline, a caller who leaves and a cancelled job each end their requests', async (t) => {
    proxy.spoil = ({ kind, start }) => kind === 'get' && start > 0 && { stallAfter: 10 };
    const request = { rules: [TOKEN_RULE], inputs: [{ s3: 's3://data/big' }] };
    const isStalled = () => [...proxy.open].filter(({ start }) => start > 0).length === 2;

    const late = await server.call('POST', '/v1/scan', { ...request, options: { timeoutMs: 300 } });
    t.equal(late.body.code, 'timeout');
    await eventually(() => isTidy(server));

    const { request: leaving } = server.open('POST', '/v1/scan', { 'content-type': 'application/json', ...NDJSON });
    leaving.end(JSON.stringify(request));
    await eventually(isStalled);
    leaving.destroy();
    await eventually(() => isTidy(server));

    const { id } = (await server.call('POST', '/v1/jobs', request)).body;
    await eventually(isStalled);
    t.equal((await server.call('POST', `/v1/jobs/${id}/cancel`)).body.summary.status, 'cancelled');
    await eventually(() => isTidy(server));
    t.same(
      getsOf(proxy).filter(({ start }) => start % RANGE_BYTES > 0),
      [],
      'none was left to time out and resume',
    );
  });

  await t.test('a scan fetches only so far ahead', async (t) => {
    const control = new AbortController();
    const objects = Array.from({ length: 100 }, (_, i) => ({ key: `ahead/${i}`, size: 1, etag: 'e' }));
    const { buckets } = server.service;
    const countAhead = async (listed, wanted) => {
      proxy.seen.length = 0;
      const inputs = buckets.fetch(
        listed.map((object) => buckets.listed({ s3: 's3://data', name: '', index: 0 }, object)),
        control.signal,
      );
      inputs[Symbol.asyncIterator]()
        .next()
        .catch(() => {});
      await eventually(() => proxy.seen.length >= wanted);
      await scanS3(server, 'data/f/a');
      return proxy.seen.filter(({ path }) => path.includes('ahead')).length;
    };
    proxy.spoil = ({ path }) => path.includes('ahead') && never();
    t.equal(await countAhead(objects, 32), 32, 'requests');
    t.equal(await countAhead([{ key: 'ahead', size: 2 ** 42, etag: 'e' }], 16), 16, 'ranges');
    control.abort();
    await eventually(() => isTidy(server));
  });
}
