// What the S3 cases have in common.
import { RANGE_BYTES } from '../../../dist/src/inputs/s3/read-ahead.js';
import { TOKEN, TOKEN_RULE } from '../../support/server.js';

export { RANGE_BYTES };

/** Three ranges, with a token at each end and one across each cut. */
export const BIG = Buffer.alloc(2 * RANGE_BYTES + 100_000, 'some text\n');
export const BIG_STARTS = [0, 1_000_000, RANGE_BYTES - 5, 2 * RANGE_BYTES - 5, BIG.length - TOKEN.length];
for (const start of BIG_STARTS) BIG.write(TOKEN, start);

export const scanS3 = (server, ...paths) =>
  server.scan(
    [TOKEN_RULE],
    paths.map((path) => ({ s3: `s3://${path}` })),
  );

export const namesOf = ({ hits }) => hits.map(({ input }) => input.replace('s3://', ''));
export const startsOf = ({ hits }) => hits.map(({ start }) => start);
export const getsOf = (proxy) => proxy.seen.filter(({ kind }) => kind === 'get');

export function hasOneSkip(t, { summary }, path, message, code = 'unreadable') {
  t.equal(summary.status, 'partial');
  t.same(
    summary.skipped.map((skip) => [skip.input, skip.code]),
    [[`s3://${path}`, code]],
  );
  t.match(summary.skipped[0]?.message, message);
}

/** An answer to a listing, for what the real server cannot hold or would not say. */
export function listing(objects, ending = '<IsTruncated>false</IsTruncated>') {
  const contents = objects.map(
    ([key, size]) => `<Contents><Key>${key}</Key><Size>${size}</Size><ETag>"e"</ETag></Contents>`,
  );
  return {
    status: 200,
    body: `<ListBucketResult><EncodingType>url</EncodingType>${ending}${contents.join('')}</ListBucketResult>`,
  };
}
