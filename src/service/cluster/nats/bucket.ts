/**
 * A key-value bucket of JSON values of any size, changed only by compare-and-set. A large value is an object, named
 * after its key, to which the key refers.
 */
import { randomUUID } from 'node:crypto';
import { LRUCache } from 'lru-cache';
import { KiB, MiB } from '../../../base/limits.js';
import type { Ask, Link } from './link.js';
import { MissingObject, type Objects } from './objects.js';
import { askEach, Stream } from './stream.js';

const MAX_INLINE_BYTES = 64 * KiB;

export interface Versioned<T> {
  readonly value: T;
  readonly revision: number;
  readonly object?: string;
}

/** Objects never change, and a job that is followed is read again and again. */
const largeValues = new LRUCache<string, object>({ maxSize: 32 * MiB, ttl: 10_000, ttlAutopurge: true });

export class Bucket {
  private readonly stream: Stream;
  private readonly prefix: string;

  constructor(
    private readonly link: Link,
    ask: Ask,
    name: string,
    private readonly objects: Objects,
  ) {
    this.stream = new Stream(link, ask, `KV_${name}`);
    this.prefix = `$KV.${name}.`;
  }

  async get<T extends object>(key: string): Promise<Versioned<T> | undefined> {
    for (let missing: string | undefined; ;) {
      const message = await this.stream.last(this.prefix + key);
      // An empty one is the marker that a NATS tool leaves of a key.
      if (!message?.data.length) return undefined;
      const stored = message.json<{ value: T } | { object: string }>();
      if ('value' in stored) return { value: stored.value, revision: message.seq };
      try {
        return { value: (await this.load(stored.object)) as T, revision: message.seq, object: stored.object };
      } catch (error) {
        if (!(error instanceof MissingObject) || missing === stored.object) throw error;
        missing = stored.object;
      }
    }
  }

  /** Gives nothing if the key is no longer as in `before`. Without that, it must not exist. */
  async swap<T extends object>(key: string, value: T, before?: Versioned<unknown>): Promise<Versioned<T> | undefined> {
    const data = Buffer.from(JSON.stringify({ value }));
    const isLarge = data.length > Math.min(MAX_INLINE_BYTES, this.link.chunkBytes);
    const object = isLarge ? `${key}.${randomUUID()}` : undefined;
    if (object) await this.objects.put(object, data);
    const stored = object ? Buffer.from(JSON.stringify({ object })) : data;
    const revision = await this.stream.add(this.prefix + key, stored, before?.revision ?? 0);
    const unused = revision === undefined ? object : before?.object;
    // If this fails, it goes with its job.
    if (unused) await this.objects.remove(unused).catch(() => undefined);
    return revision === undefined ? undefined : { value, revision, ...(object && { object }) };
  }

  /**
   * Applies `edit` to the latest value until no other node came between. If `edit` gives nothing, the value stays.
   * Returns the value that stands. After a lost answer, `edit` may meet its own work.
   */
  async change<T extends object>(
    key: string,
    edit: (value?: T) => T | undefined | Promise<T | undefined>,
  ): Promise<T | undefined> {
    for (;;) {
      const before = await this.get<T>(key);
      const value = await edit(before?.value);
      if (!value) return before?.value;
      if (await this.swap(key, value, before)) return value;
    }
  }

  /** `pattern` may have NATS' wildcards. */
  keys(pattern: string): Promise<string[]> {
    return this.stream.subjects(this.prefix, pattern);
  }

  /** Unlike the library's `delete`, this and `removeRevision` leave no marker of the key. */
  async remove(pattern: string): Promise<void> {
    await askEach(await this.keys(pattern), (key) => this.stream.empty(this.prefix + key));
  }

  /** Compare-and-set: a key that has changed since stays. */
  removeRevision({ revision }: Versioned<unknown>): Promise<void> {
    return this.stream.delete(revision);
  }

  private async load(object: string): Promise<object> {
    const known = largeValues.get(object);
    if (known) return known;
    const data = await this.objects.get(object);
    const { value } = JSON.parse(data.toString()) as { value: object };
    largeValues.set(object, value, { size: data.length });
    return value;
  }
}
