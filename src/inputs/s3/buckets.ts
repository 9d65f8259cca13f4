/** `s3` inputs: the objects in the buckets that the operator lists. Every `signal` here ends its requests at once. */
import { ServiceError } from '../../base/errors.js';
import { begin } from '../ahead.js';
import type { Input, SkipItem } from '../input.js';
import type { UploadContext } from '../uploads/upload.js';
import { Grants, nameOf, type S3Input } from './address.js';
import type { Client, S3Object } from './client.js';
import { download, skipOf } from './download.js';
import { listObjects } from './list.js';
import { ReadAhead, type ListedObject, type ObjectList } from './read-ahead.js';
import { S3_DEFAULTS, type S3Settings } from './settings.js';

/** An object, or why an input could not be listed any further. */
type Listed = ListedObject | (SkipItem & { readonly index: number });

/** So many inputs are being listed at a time, since each may be one small object. */
const LISTINGS_AHEAD = 16;
const NO_LONGER_READ = new ServiceError('cancelled', 'The objects were no longer read.');

export class Buckets {
  /** How much of the data folder the datasets' copies of objects may take. */
  readonly cacheBytes: number;
  private readonly grants: Grants;
  private readonly readers = new Set<ReadAhead>();
  private client: Promise<Client> | undefined;

  constructor(
    private readonly settings: S3Settings,
    private readonly context: UploadContext,
  ) {
    this.grants = new Grants(settings.s3Bucket ?? []);
    this.cacheBytes = settings.s3CacheSize ?? S3_DEFAULTS.cacheBytes;
  }

  /** Throws `bucket_forbidden` unless the operator lists it, as everything below does before its first request. */
  check(s3: string): void {
    this.grants.admit(s3);
  }

  /**
   * The objects of an input in the server's order of keys, from the start or after one that it gave before. Throws an
   * `UnreadableError`, whose message is fit for a skip, if the listing fails or the input stands for no object at all.
   */
  async *list(s3: string, signal: AbortSignal, after?: string): AsyncGenerator<S3Object> {
    const address = this.grants.admit(s3);
    // A signal of its own, since many listings run at once and each listens to it.
    yield* listObjects(await this.connect(), address, after, AbortSignal.any([signal]));
  }

  /** Gives each object as it was listed, or else a skip. Content that is growing must be read to get the next. */
  fetch(objects: readonly ListedObject[], signal: AbortSignal): AsyncGenerator<Input | SkipItem> {
    return this.transfer(() => objects, signal);
  }

  /** Lists and opens several inputs, one running into the next. What cannot be listed is a skip. */
  read(inputs: readonly S3Input[], signal: AbortSignal): AsyncGenerator<Input | SkipItem> {
    return this.transfer((own) => this.listAll(inputs, own), signal);
  }

  listed(input: S3Input, object: S3Object): ListedObject {
    const { bucket } = this.grants.admit(input.s3);
    return { type: 'object', bucket, object, name: nameOf(input, object.key), index: input.index };
  }

  async close(): Promise<void> {
    (await this.client)?.close();
  }

  private connect(): Promise<Client> {
    return (this.client ??= import('./client.js').then(({ Client }) => new Client(this.settings)));
  }

  private async *transfer(
    list: (signal: AbortSignal) => ObjectList,
    signal: AbortSignal,
  ): AsyncGenerator<Input | SkipItem> {
    const client = await this.connect();
    signal.throwIfAborted();
    const reader = new ReadAhead(client, list, this.readers);
    const abort = (): void => reader.close(signal.reason);
    signal.addEventListener('abort', abort);
    try {
      for (let next = await reader.next(); next; next = await reader.next()) {
        yield* next.type === 'skip' ? [next] : download(reader, next, this.context);
        if (next.type === 'object') reader.end(next);
      }
    } finally {
      signal.removeEventListener('abort', abort);
      reader.close(NO_LONGER_READ);
    }
  }

  /** The objects of several inputs, one running into the next. */
  async *listAll(inputs: readonly S3Input[], signal: AbortSignal): AsyncGenerator<Listed> {
    const listings = inputs.slice(0, LISTINGS_AHEAD).map((input) => begin(this.listOne(input, signal), 2));
    for (let next = LISTINGS_AHEAD; listings.length > 0; next++) {
      yield* listings.shift()!;
      if (next < inputs.length) listings.push(begin(this.listOne(inputs[next]!, signal), 2));
    }
  }

  private async *listOne(input: S3Input, signal: AbortSignal): AsyncGenerator<Listed> {
    const { s3, name, index, from } = input;
    if (from !== undefined) {
      const { bucket } = this.grants.admit(s3);
      yield await (await this.connect()).head(bucket, from, signal).then(
        (object) => this.listed(input, object),
        (error: unknown) => ({ ...skipOf(nameOf(input, from), error), index }),
      );
    }
    try {
      for await (const object of this.list(s3, signal, from)) yield this.listed(input, object);
    } catch (error) {
      yield { ...skipOf(name, error), index };
    }
  }
}
