// Google Cloud Storage unpacks an object with `Content-Encoding: gzip` for a client that does not accept gzip.
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import http from 'node:http';
import { gzipSync } from 'node:zlib';
import t from 'tap';
import { useCredentials } from '../support/s3.js';
import { startServer, TOKEN } from '../support/server.js';
import { listing, RANGE_BYTES, scanS3, startsOf } from './s3/objects.js';

const text = Buffer.concat([Buffer.from('a'), randomBytes(RANGE_BYTES), Buffer.from(TOKEN)]);
const stored = gzipSync(text, { level: 0 });

const google = http.createServer(({ url, headers }, response) => {
  const query = new URLSearchParams(url.split('?')[1]);
  if (/SignedHeaders=[^,]*accept-encoding/.test(headers.authorization)) return response.writeHead(403).end();
  if (query.has('list-type')) {
    const object = `<Contents><Key>logs/a</Key><Size>${stored.length}</Size><ETag>"v1"</ETag></Contents>`;
    return response.end(
      listing([], `${query.get('prefix') === 'logs/' ? object : ''}<IsTruncated>false</IsTruncated>`).body,
    );
  }
  response.setHeader('x-goog-stored-content-encoding', 'gzip');
  if (headers['accept-encoding'] !== 'gzip') return response.writeHead(200, { etag: 'W/"v1"' }).end(text);
  const [first, last] = headers.range?.match(/\d+/g).map(Number) ?? [0, stored.length - 1];
  const range = headers.range && { 'content-range': `bytes ${first}-${last}/${stored.length}` };
  const fields = { etag: '"v1"', 'content-encoding': 'gzip', 'content-length': last + 1 - first, ...range };
  response.writeHead(range ? 206 : 200, fields).end(stored.subarray(first, last + 1));
});
await once(google.listen(0, '127.0.0.1'), 'listening');
t.teardown(() => google.close().closeAllConnections());
const s3Endpoint = `http://127.0.0.1:${google.address().port}`;
useCredentials(s3Endpoint, { accessKeyId: 'id', secretAccessKey: 'key' });

for (const path of ['data/logs/', 'data/logs/a']) {
  await t.test(`${path} is read as it is stored`, async (t) => {
    const answer = await scanS3(await startServer(t, { s3Bucket: ['data'], s3Endpoint }), path);
    t.same([startsOf(answer), answer.summary.skipped], [[RANGE_BYTES + 1], []]);
  });
}
