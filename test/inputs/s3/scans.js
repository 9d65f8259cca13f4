// What an address stands for, and what its objects come to.
import { brotliCompressSync, gzipSync } from 'node:zlib';
import { noise, tarEntry, tarOf, zipOf } from '../../support/archives.js';
import { eventually, TOKEN, TOKEN_RULE } from '../../support/server.js';
import { BIG, BIG_STARTS, getsOf, hasOneSkip, listing, namesOf, RANGE_BYTES, scanS3, startsOf } from './objects.js';

const withToken = (paths) => Object.fromEntries(paths.map((path) => [path, TOKEN]));

export async function scanCases(t, { s3, proxy, server }) {
  await t.test('a prefix of more than 1,000 objects is scanned whole', async (t) => {
    const paths = Array.from({ length: 1010 }, (_, i) => `data/many/${String(i).padStart(4, '0')}`);
    await s3.seed(paths, TOKEN);
    const answer = await scanS3(server, 'data/many/');
    t.same(namesOf(answer), paths);
    t.match(answer.summary, { status: 'complete', inputs: 1010, bytes: 1010 * TOKEN.length });
    t.equal(proxy.seen.length, 1010 + 2, 'with a request for each object and each page');

    const rest = [];
    for await (const { key } of server.service.buckets.list(
      's3://data/many',
      new AbortController().signal,
      'many/1007',
    ))
      rest.push(key);
    t.same(rest, ['many/1008', 'many/1009'], 'a listing goes on after a key');
  });

  await t.test('objects, ranges and inputs are fetched together', async (t) => {
    const each = Array.from({ length: 10 }, (_, i) => `data/many/000${i}`);
    for (const [paths, kind, count] of [
      [['data/many/000'], 'get', 10],
      [['data/big'], 'get', 3],
      [each, 'head', 10],
    ]) {
      let waiting = 0;
      // No answer comes until all have been asked for.
      proxy.spoil = async (request) => {
        if (request.kind === kind && ++waiting) await eventually(() => waiting >= count);
      };
      t.equal((await scanS3(server, ...paths)).summary.status, 'complete');
      t.equal(waiting, count);
    }
  });

  await t.test('a key is an object or a folder, and a bare prefix only where it is neither', async (t) => {
    await s3.putAll(
      withToken(['logs/a', 'logs/b/c', 'logs-old/a', 'a.txt', 'a.txt.bak'].map((key) => `data/p/${key}`)),
    );
    const keysIn = async (key) =>
      namesOf(await scanS3(server, `data/p/${key}`))
        .map((name) => name.slice(7))
        .sort();
    t.same(await keysIn('logs'), ['logs/a', 'logs/b/c']);
    t.same(await keysIn('logs/'), ['logs/a', 'logs/b/c']);
    t.same(await keysIn('log'), ['logs-old/a', 'logs/a', 'logs/b/c']);
    t.same(await keysIn('a.txt'), ['a.txt']);

    // SeaweedFS cannot hold an object and a folder of one name, and S3 can.
    const headers = { etag: '"e"', 'content-length': TOKEN.length };
    proxy.spoil = ({ path }) => path === 'data/p/logs' && { status: 200, headers, body: TOKEN };
    t.same(await keysIn('logs'), ['logs', 'logs/a', 'logs/b/c']);
  });

  await t.test('names and places among other inputs', async (t) => {
    const { hits } = await server.scan(
      [TOKEN_RULE],
      [
        { s3: 's3://data/p/a.txt', name: 'one' },
        { s3: 's3://data/p/logs', name: 'dir' },
        TOKEN,
        { s3: 's3://data/p/logs-', name: 'bare' },
        { s3: 's3://data/p/logs/b' },
      ],
    );
    t.same(
      hits.map(({ inputIndex, input }) => `${inputIndex} ${input}`),
      ['0 one', '1 dir/a', '1 dir/b/c', '2 input-2', '3 bare/logs-old/a', '4 s3://data/p/logs/b/c'],
    );
  });

  await t.test('odd keys', async (t) => {
    const keys = [' a b ', 'a+b', 'a%20b', '100%', 'q?x=1', 'h#1', 'ü/日本😀', 'c\x01d', 'n\r\nl', '<&>"\''];
    const paths = keys.map((key) => `data/odd/${key}`).sort();
    await s3.putAll(withToken(paths));
    t.same(namesOf(await scanS3(server, 'data/odd')).sort(), paths, 'listed');
    t.same(namesOf(await scanS3(server, ...paths)), paths, 'named');

    // SeaweedFS would tidy these away.
    const untidy = ['u/../x', 'u/./x', 'u//x', 'u/a b+', 'u/full/'];
    const encoded = untidy.map((key) => [encodeURIComponent(key).replaceAll('%20', '+'), TOKEN.length]);
    proxy.seen.length = 0;
    proxy.spoil = ({ kind }) => (kind === 'list' ? listing(encoded) : { status: 200, body: TOKEN });
    const wanted = untidy.map((key) => `data/${key}`);
    t.same(namesOf(await scanS3(server, 'data/u/')), wanted);
    t.same(
      getsOf(proxy)
        .map(({ path }) => path)
        .sort(),
      wanted,
      'each is asked for as it is',
    );
  });

  await t.test('an empty object is an input, and a folder marker is none', async (t) => {
    await s3.putAll({ 'data/e/empty': '', 'data/e/marker/': '' });
    t.match((await scanS3(server, 'data/e')).summary, { status: 'complete', inputs: 1, bytes: 0 });
    t.match((await scanS3(server, 'data/e/empty')).summary, { status: 'complete', inputs: 1 });
  });

  await t.test('what matches nothing is a skip', async (t) => {
    for (const path of ['data/nothing', 'data/nothing/', 'data/e/marker/', 'data/p/a.txt/'])
      hasOneSkip(t, await scanS3(server, path), path, /^No object has this key or prefix/);
    for (const path of ['absent', 'absent/key']) hasOneSkip(t, await scanS3(server, path), path, /no such bucket/);
  });

  await t.test('a large object is read in ranges of one version, through the spool', async (t) => {
    const answer = await scanS3(server, 'data/big');
    t.same(startsOf(answer), BIG_STARTS);
    t.match(answer.summary, { status: 'complete', inputs: 1, bytes: BIG.length });
    t.same(
      getsOf(proxy)
        .map(({ start }) => start / RANGE_BYTES)
        .sort(),
      [0, 1, 2],
    );
    t.ok(getsOf(proxy).every(({ headers }) => /^"\w+"$/.test(headers['if-match'])));
    await eventually(() => server.service.spool.allocatedBytes === 0);
  });

  await t.test('archives and encodings', async (t) => {
    const text = `${'\n'.repeat(500)}${TOKEN}`;
    await Promise.all([
      s3.put('data/z/big.gz', gzipSync(BIG, { level: 0 })),
      s3.put('data/z/br', brotliCompressSync(text), { ContentEncoding: 'br' }),
      s3.put('data/z/encoded', gzipSync(text), { ContentEncoding: 'gzip' }),
      s3.put(
        'data/z/nested',
        gzipSync(tarOf(tarEntry('b.zip', zipOf([{ name: 'c.br', content: brotliCompressSync(text) }])))),
      ),
      s3.put('data/z/program', Buffer.concat([noise(RANGE_BYTES), zipOf([{ name: 'b', content: text }])])),
      s3.put('data/z/utf16', Buffer.from(`\ufeff${TOKEN}`, 'utf16le')),
    ]);
    const answer = await scanS3(server, 'data/z');
    const startsIn = (key) => startsOf({ hits: answer.hits.filter(({ input }) => input === `s3://data/z/${key}`) });
    const keys = ['big.gz', 'br', 'encoded', 'nested!b.zip!c.br', 'program!b', 'utf16'];
    t.same(keys.map(startsIn), [BIG_STARTS, [500], [500], [500], [500], [2]]);
    t.equal(answer.summary.status, 'complete');
  });

  await t.test('only listed buckets and folders are read, and nothing is asked before that is checked', async (t) => {
    await s3.putAll(withToken(['other/open/a', 'other/open-not/a']));
    const refused = [
      'public',
      'dat',
      'data2/a',
      'other',
      'other/op',
      'other/open-not/a',
      'other/open/../open-not/a',
      'data/../other/open-not/a',
      'data/..\\other',
    ];
    const malformed = [
      '',
      'data/a',
      'https://data/a',
      's3://',
      's3:///a',
      's3://a:b@data/a',
      's3://data/\ud800',
      `s3://data/${'é'.repeat(513)}`,
    ];
    for (const [method, route, rest] of [
      ['POST', '/v1/scan', { rules: [TOKEN_RULE] }],
      ['POST', '/v1/jobs', { rules: [TOKEN_RULE] }],
      ['PUT', '/v1/datasets/refused', {}],
    ]) {
      const codesOf = (urls) =>
        Promise.all(
          urls.map(async (s3) => {
            const { status, body } = await server.call(method, route, {
              ...rest,
              inputs: [{ s3: 's3://data/big' }, { s3 }],
            });
            return `${status} ${body.code}`;
          }),
        );
      t.same(
        await codesOf(refused.map((path) => `s3://${path}`)),
        refused.map(() => '403 bucket_forbidden'),
        route,
      );
      t.same(
        await codesOf(malformed),
        malformed.map(() => '400 invalid_request'),
        route,
      );
    }
    t.same(proxy.seen, []);
    t.same(namesOf(await scanS3(server, 'other/open')), ['other/open/a']);
    await s3.remove('other/open/a');
    t.same((await scanS3(server, 'other/open')).hits, [], 'a listed folder never turns into a bare prefix');
  });
}
