/** Undoes `Content-Encoding: gzip`. Unlike an archive, a body that does not unpack whole is an error, not a skip. */
import { finished, Transform, type Readable } from 'node:stream';
import { createGunzip } from 'node:zlib';
import { ServiceError } from '../../base/errors.js';
import { KiB, type Limits } from '../../base/limits.js';
import { describeUnpackLimit } from '../archives/budget.js';
import { uploadCut } from './upload.js';

/** Each chunk is a trip to libuv's pool and back. */
const CHUNK_BYTES = 256 * KiB;

/** `declaredLength` is that of the packed body, or 0. A failure leaves `body` open, so that it can be answered. */
export function gunzipped(body: Readable, declaredLength: number, limits: Limits): Readable {
  const gunzip = createGunzip({ chunkSize: CHUNK_BYTES });
  let [received, unpacked] = [0, 0];
  const output = new Transform({
    transform(chunk: Buffer, _, done) {
      unpacked += chunk.length;
      const allowed = Math.max(limits.maxUnpacked, limits.maxUnpackRatio * Math.max(declaredLength, received));
      if (unpacked <= allowed) done(null, chunk);
      else done(new ServiceError('limit_exceeded', `Unpacking the body passed ${describeUnpackLimit(limits)}.`));
    },
    // zlib silently drops what follows the last member, if that begins with a NUL.
    flush: (done) => done(gunzip.bytesWritten < received ? notGzip('other bytes follow it') : null),
  });
  gunzip.on('error', ({ code }: NodeJS.ErrnoException) => {
    output.destroy(notGzip(code === 'Z_BUF_ERROR' ? 'it is cut short' : 'it is corrupt, or not gzip at all'));
  });
  // The reader may not have begun to listen. It finds the error when it does.
  output.on('error', () => body.unpipe(gunzip));
  finished(body, (error) => error && output.destroy(error instanceof ServiceError ? error : uploadCut()));
  body.pipe(gunzip).pipe(output);
  body.on('data', (chunk: Buffer) => (received += chunk.length));
  return output;
}

function notGzip(reason: string): ServiceError {
  return new ServiceError('invalid_request', `The body has \`Content-Encoding: gzip\`, but ${reason}.`);
}
