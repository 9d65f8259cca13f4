// Endpoints, credentials, flags and variables.
import { Buckets } from '../../../dist/src/inputs/s3/buckets.js';
import { spawnService } from '../../support/jobs.js';
import { startProxy, useCredentials } from '../../support/s3.js';
import { TOKEN } from '../../support/server.js';
import { namesOf, scanS3 } from './objects.js';

export async function settingCases(t, { s3, proxy, server }) {
  await s3.putAll({ 'public/a': TOKEN, 'data/s/a': TOKEN });

  /** The name of each input, or the message of its skip. */
  async function read(t, credentials, settings, ...paths) {
    useCredentials(proxy.endpoint, credentials);
    const buckets = new Buckets({ s3Bucket: ['data', 'public'], s3Attempts: 1, ...settings }, server.service.uploads);
    const inputs = paths.map((path, index) => ({ s3: `s3://${path}`, name: path, index }));
    const found = [];
    for await (const entry of buckets.read(inputs, new AbortController().signal))
      found.push(entry.skip?.message ?? entry.name);
    await buckets.close();
    useCredentials(s3.endpoint, s3.admin);
    return found;
  }

  await t.test('the command takes its buckets, endpoint and region from variables', async (t) => {
    const env = {
      HITSTREAM_S3_BUCKET: 'public, data/s',
      HITSTREAM_S3_ENDPOINT: '',
      HITSTREAM_S3_ANONYMOUS: 'false',
      AWS_ENDPOINT_URL: proxy.endpoint,
      AWS_REGION: 'eu-north-1',
    };
    const spawned = await spawnService(t, [], { env });
    t.same(namesOf(await scanS3(spawned, 'public', 'data/s/a')), ['public/a', 'data/s/a']);
    t.match(proxy.seen[0].headers.authorization, '/eu-north-1/s3/');
    t.equal((await scanS3(spawned, 'data')).status, 403);
  });

  await t.test('credentials', async (t) => {
    const none = { accessKeyId: '', secretAccessKey: '' };
    t.match(await read(t, none, { s3Anonymous: true }, 'public', 'data/s/'), ['public/a', /denied/]);
    t.notOk(proxy.seen.some(({ headers }) => headers.authorization));
    t.match(await read(t, none, {}, 'public'), [/no credentials for S3: set AWS_ACCESS_KEY_ID/]);
    t.same(await read(t, { ...s3.admin, secretAccessKey: 'wrong' }, {}, 'data/s/a'), [
      "S3 refused the service's credentials (403 SignatureDoesNotMatch).",
    ]);
    const unlisted = await read(t, s3.reader, {}, 'data/s/a', 'data/s');
    t.match(unlisted, ['data/s/a', /it takes s3:ListBucket/], 'one object takes no right to list');
  });

  await t.test('an endpoint that does not answer', async (t) => {
    let close;
    const { endpoint } = await startProxy({ teardown: (cleanup) => (close = cleanup) }, s3.endpoint);
    close();
    t.match(await read(t, s3.admin, { s3Endpoint: endpoint }, 'data/s'), [/connection to S3 failed \(ECONNREFUSED\)/]);
  });

  await t.test('a bucket that is no name stops the start', async (t) => {
    t.throws(() => new Buckets({ s3Bucket: ['*'] }), /--s3-bucket \* is neither/);
  });
}
