/** The three requests that the service makes of S3. Only this file knows the AWS SDK, and it is loaded at the first of them. */
import { unescape } from 'node:querystring';
import type { Readable } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';
import {
  GetObjectCommand,
  HeadObjectCommand,
  ListObjectsV2Command,
  S3Client,
  type GetObjectCommandOutput,
  type S3ClientConfig,
} from '@aws-sdk/client-s3';
import { unlessAborted } from '../../base/abort.js';
import { CHANGED, failureOf, S3Failure } from './failure.js';
import { S3_DEFAULTS, type S3Settings } from './settings.js';

/** One version of an object. */
export interface S3Object {
  readonly key: string;
  readonly size: number;
  /** Without its quotes. Empty if the server gives none. */
  readonly etag: string;
}

export interface Page {
  readonly objects: readonly S3Object[];
  /** The token for the next page, if there is one. */
  readonly next: string | undefined;
}

export interface Range {
  readonly bytes: Buffer;
  readonly contentEncoding: string | undefined;
}

const FIRST_PAUSE_MS = 200;
const LONGEST_PAUSE_MS = 10_000;
const UNSIGNED: S3ClientConfig = {
  credentials: { accessKeyId: '', secretAccessKey: '' },
  signer: { sign: async (request) => request },
};

export class Client {
  private readonly sdk: S3Client;

  constructor(private readonly settings: S3Settings) {
    const { env } = process;
    const endpoint = [settings.s3Endpoint, env.AWS_ENDPOINT_URL_S3, env.AWS_ENDPOINT_URL].find(Boolean);
    // Readers bound their own requests, and one that queued for a socket would pass for a stalled one.
    const agent = { keepAlive: true, maxSockets: Infinity };
    this.sdk = new S3Client({
      ...(endpoint && { endpoint }),
      ...(settings.s3Anonymous && UNSIGNED),
      region: [settings.s3Region, env.AWS_REGION, env.AWS_DEFAULT_REGION].find(Boolean) ?? S3_DEFAULTS.region,
      forcePathStyle: settings.s3Addressing ? settings.s3Addressing === 'path' : endpoint !== undefined,
      followRegionRedirects: endpoint === undefined,
      maxAttempts: 1,
      responseChecksumValidation: 'WHEN_REQUIRED',
      requestHandler: { httpAgent: agent, httpsAgent: agent },
    });
    askForStoredBytes(this.sdk);
  }

  head(Bucket: string, key: string, signal: AbortSignal): Promise<S3Object> {
    return this.withRetries('s3:GetObject', signal, async (abortSignal) => {
      const { ContentLength, ETag } = await this.sdk.send(new HeadObjectCommand({ Bucket, Key: key }), { abortSignal });
      return objectOf(key, ContentLength, ETag);
    });
  }

  page(Bucket: string, prefix: string, signal: AbortSignal, after?: string, token?: string): Promise<Page> {
    const place = token === undefined ? { StartAfter: after } : { ContinuationToken: token };
    return this.withRetries('s3:ListBucket', signal, async (abortSignal) => {
      // XML cannot hold every character that a key can.
      const command = new ListObjectsV2Command({ Bucket, Prefix: prefix, EncodingType: 'url', ...place });
      const page = await this.sdk.send(command, { abortSignal });
      const next = page.IsTruncated ? page.NextContinuationToken : undefined;
      if (page.IsTruncated !== false && (!next || next === token)) {
        throw new S3Failure('The endpoint gave a listing that neither ends nor goes on.', 'transient');
      }
      const decode = (key = ''): string => (page.EncodingType === 'url' ? unescape(key.replaceAll('+', ' ')) : key);
      return { objects: (page.Contents ?? []).map(({ Key, Size, ETag }) => objectOf(decode(Key), Size, ETag)), next };
    });
  }

  /** All of it comes from the version that was listed. A body that breaks off is resumed where it broke. */
  read(Bucket: string, object: S3Object, start: number, end: number, signal: AbortSignal): Promise<Range> {
    const { key: Key, size, etag } = object;
    const bytes = Buffer.allocUnsafeSlow(end - start);
    let at = start;
    return this.withRetries('s3:GetObject', signal, async (abortSignal, onProgress) => {
      // A body can fail after its last byte, and no range is empty.
      if (at === end) at--;
      if (!etag && at > 0) throw new S3Failure('The object has no ETag, so it cannot be read safely in parts.');
      const range = at === 0 && end === size ? undefined : `${at}-${end - 1}`;
      const request = { Bucket, Key, Range: range && `bytes=${range}`, IfMatch: etag ? `"${etag}"` : undefined };
      const answer = await this.sdk.send(new GetObjectCommand(request), { abortSignal });
      checkAnswer(answer, object, range);
      for await (const chunk of answer.Body as Readable as AsyncIterable<Buffer>) {
        abortSignal.throwIfAborted();
        if (at + chunk.length > end) throw new S3Failure('S3 sent more bytes than the object was listed with.');
        at += chunk.copy(bytes, at - start);
        if (at < end) onProgress();
      }
      if (at < end) throw new S3Failure('S3 sent fewer bytes than the object was listed with.', 'transient');
      return { bytes, contentEncoding: answer.ContentEncoding };
    });
  }

  close(): void {
    this.sdk.destroy();
  }

  /**
   * Tries a request until it works, or throws an `S3Failure` or the reason of `signal`. The SDK's own retries end where
   * a body begins, and cannot be aborted while they wait. `onProgress` tells of bytes that need not be fetched again.
   */
  private async withRetries<T>(
    permission: string,
    signal: AbortSignal,
    request: (signal: AbortSignal, onProgress: () => void) => Promise<T>,
  ): Promise<T> {
    const { s3Attempts: attempts = S3_DEFAULTS.attempts, s3Timeout: timeoutMs = S3_DEFAULTS.timeoutMs } = this.settings;
    for (let failures = 0; ;) {
      signal.throwIfAborted();
      const control = new AbortController();
      const abort = (): void => control.abort(signal.reason);
      const timer = setTimeout(() => {
        control.abort(new S3Failure(`S3 sent nothing for ${timeoutMs} ms (--s3-timeout).`, 'transient'));
      }, timeoutMs);
      const onProgress = (): void => {
        failures = 0;
        timer.refresh();
      };
      signal.addEventListener('abort', abort);
      try {
        return await unlessAborted(request(control.signal, onProgress), control.signal);
      } catch (error) {
        control.abort(error);
        signal.throwIfAborted();
        const failure = failureOf(error, permission);
        if (failure.kind !== 'transient') throw failure;
        if (++failures >= attempts) throw new S3Failure(`${failure.message} Attempts: ${attempts} (--s3-attempts).`);
      } finally {
        clearTimeout(timer);
        signal.removeEventListener('abort', abort);
      }
      const pause = Math.min(FIRST_PAUSE_MS * 2 ** (failures - 1), LONGEST_PAUSE_MS);
      await sleep((pause * (1 + Math.random())) / 2, undefined, { signal }).catch(() => undefined);
    }
  }
}

/**
 * Google Cloud Storage unpacks an object with `Content-Encoding: gzip`, and ignores ranges, unless the request accepts
 * gzip. Other servers would take that as leave to compress, so it is said only to one that has shown such an object.
 * It is added after signing, since Google changes the header before it checks a signature.
 */
function askForStoredBytes(sdk: S3Client): void {
  let acceptsGzip = false;
  sdk.middlewareStack.add(
    (next, { commandName }) =>
      async (args) => {
        if (commandName === ListObjectsV2Command.name) return next(args);
        if (!acceptsGzip) {
          const output = await next(args);
          const { headers, body } = output.response as { headers: Record<string, string>; body: Readable };
          if (headers['x-goog-stored-content-encoding'] !== 'gzip') return output;
          body.destroy();
          acceptsGzip = true;
        }
        (args.request as { headers: Record<string, string> }).headers['accept-encoding'] = 'gzip';
        return next(args);
      },
    { step: 'deserialize', priority: 'low' },
  );
}

function objectOf(key: string, size: number | undefined, etag: string | undefined): S3Object {
  if (size === undefined) throw new S3Failure('The endpoint did not say how large an object is.');
  return { key, size, etag: bare(etag) };
}

function bare(etag = ''): string {
  return etag.replace(/^(W\/)?"|"$/g, '');
}

/** Not every server or proxy heeds `If-Match` and `Range`. */
function checkAnswer(answer: GetObjectCommandOutput, { size, etag }: S3Object, range: string | undefined): void {
  if (etag && answer.ETag && bare(answer.ETag) !== etag) throw new S3Failure(CHANGED);
  if (range === undefined) {
    if ((answer.ContentLength ?? size) !== size) throw new S3Failure(CHANGED);
  } else if (!answer.ContentRange?.startsWith(`bytes ${range}/`)) {
    throw new S3Failure('The endpoint did not answer with the range that was asked for.');
  } else if (!answer.ContentRange.endsWith(`/${size}`)) {
    throw new S3Failure(CHANGED);
  }
}
