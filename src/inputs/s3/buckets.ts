/** `s3` inputs: the objects in the buckets that the operator lists. Every `signal` here ends its requests at once. */
import { setMaxListeners } from 'node:events';
import { ServiceError } from '../../base/errors.js';
import type { Skip } from '../../protocol/skip.js';
import { begin } from '../ahead.js';
import type { Input, SkipItem } from '../input.js';
import type { UploadContext } from '../uploads/upload.js';
import { Grants, nameOf, type S3Input } from './address.js';
import type { Client, S3Object } from './client.js';
import { downloads, skipOf } from './download.js';
import { listObjects } from './list.js';
import { ReadAhead, type Wanted, type WantedList } from './read-ahead.js';
import { S3_DEFAULTS, type S3Settings } from './settings.js';

export type { S3Input, S3Object, Wanted };

export interface Reading extends S3Input {
  /** The key of the object to begin with, where an earlier reading got that far. */
  readonly from?: string | undefined;
}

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
    yield* listObjects(await this.connect(), address, after, signal);
  }

  /** Listed objects of an input, each as it was then or else as a skip. Content that is growing must be read to get the next. */
  open(input: S3Input, objects: readonly S3Object[], signal: AbortSignal): AsyncGenerator<Input | SkipItem> {
    return this.fetch(
      objects.map((object) => this.wanted(input, object)),
      signal,
    );
  }

  /** The same for objects of any inputs. Each gives one input or one skip, in their order. */
  fetch(objects: readonly Wanted[], signal: AbortSignal): AsyncGenerator<Input | SkipItem> {
    return this.transfer(() => objects, signal);
  }

  /** Lists and opens several inputs, one running into the next. What cannot be listed is a skip. */
  read(inputs: readonly Reading[], signal: AbortSignal): AsyncGenerator<Input | SkipItem> {
    return this.transfer((own) => this.listAll(inputs, own), signal);
  }

  wanted(input: S3Input, object: S3Object): Wanted {
    return { bucket: this.grants.admit(input.s3).bucket, object, name: nameOf(input, object.key), index: input.index };
  }

  async close(): Promise<void> {
    (await this.client)?.close();
  }

  private connect(): Promise<Client> {
    return (this.client ??= import('./client.js').then(({ Client }) => new Client(this.settings)));
  }

  private async *transfer(
    list: (signal: AbortSignal) => WantedList,
    signal: AbortSignal,
  ): AsyncGenerator<Input | SkipItem> {
    const client = await this.connect();
    signal.throwIfAborted();
    const control = new AbortController();
    const abort = (): void => control.abort(signal.reason);
    setMaxListeners(0, control.signal);
    signal.addEventListener('abort', abort);
    try {
      yield* downloads(
        new ReadAhead(client, list(control.signal), this.readers, control),
        this.context,
        control.signal,
      );
    } finally {
      signal.removeEventListener('abort', abort);
      control.abort(NO_LONGER_READ);
    }
  }

  private async *listAll(inputs: readonly Reading[], signal: AbortSignal): AsyncGenerator<Wanted | Skip> {
    const listings = inputs.slice(0, LISTINGS_AHEAD).map((input) => begin(this.listOne(input, signal), 2));
    for (let next = LISTINGS_AHEAD; listings.length > 0; next++) {
      yield* listings.shift()!;
      if (next < inputs.length) listings.push(begin(this.listOne(inputs[next]!, signal), 2));
    }
  }

  private async *listOne(input: Reading, signal: AbortSignal): AsyncGenerator<Wanted | Skip> {
    const { s3, name, from } = input;
    if (from !== undefined) {
      const { bucket } = this.grants.admit(s3);
      yield await (await this.connect()).head(bucket, from, signal).then(
        (object) => this.wanted(input, object),
        (error: unknown) => skipOf(nameOf(input, from), error),
      );
    }
    try {
      for await (const object of this.list(s3, signal, from)) yield this.wanted(input, object);
    } catch (error) {
      yield skipOf(name, error);
    }
  }
}

/** The `s3` inputs that follow each other from `first` on, which are best read together. */
export function s3RunAt(inputs: readonly object[], first: number): S3Input[] {
  const run: S3Input[] = [];
  for (let index = first; index < inputs.length && 's3' in inputs[index]!; index++) {
    const { s3, name } = inputs[index] as S3Input;
    run.push({ s3, name, index });
  }
  return run;
}
