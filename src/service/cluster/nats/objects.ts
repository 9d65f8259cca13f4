/**
 * The object store, for objects that are written once. They have the standard form, so any NATS tool reads them, but
 * the library's `put` and `get` are not used: the chunks of a `put` that was killed cannot be traced to their object,
 * and a `get` reads ahead without limit. Here the chunks' subject is the object's name, whose dots make a hierarchy.
 */
import { createHash } from 'node:crypto';
import type { StoredMsg } from '@nats-io/jetstream';
import type { ObjectInfo } from '@nats-io/obj';
import { decodeJson, encodeJson } from '../../../base/long-json.js';
import type { Ask, Link } from './link.js';
import { askEach, Stream } from './stream.js';

/** Usually because its job has ended, or what referred to it has been replaced. */
export class MissingObject extends Error {
  constructor(name: string) {
    super(`NATS has no object ${name}`);
  }
}

export class Objects {
  private readonly stream: Stream;
  private readonly bucket: string;
  private readonly chunks: string;

  constructor(
    private readonly link: Link,
    ask: Ask,
  ) {
    this.bucket = link.layout.objects;
    this.chunks = `$O.${this.bucket}.C.`;
    this.stream = new Stream(link, ask, `OBJ_${this.bucket}`);
  }

  async put(name: string, data: Uint8Array): Promise<void> {
    const { chunkBytes } = this.link;
    const seqs: number[] = [];
    const hash = createHash('sha256');
    for (let start = 0; start < data.length; start += chunkBytes) {
      const chunk = data.subarray(start, start + chunkBytes);
      hash.update(chunk);
      seqs.push(await this.add(this.chunks + name, chunk, seqs.at(-1)));
    }
    const info = {
      name,
      bucket: this.bucket,
      nuid: name,
      size: data.length,
      chunks: seqs.length,
      digest: `SHA-256=${paddedBase64Url(hash.digest())}`,
      mtime: new Date().toISOString(),
      metadata: { chunkSeqs: JSON.stringify(seqs) },
    };
    await this.add(this.infoSubject(name), Buffer.from(JSON.stringify(info)));
  }

  async get(name: string): Promise<Buffer> {
    const info = await this.stream.last(this.infoSubject(name));
    if (!info) throw new MissingObject(name);
    const chunks: Uint8Array[] = [];
    for (const seq of chunkSeqsIn(info)) {
      const chunk = await this.stream.at(seq);
      if (chunk?.subject !== this.chunks + name) throw new MissingObject(name);
      chunks.push(chunk.data);
    }
    return Buffer.concat(chunks);
  }

  async putJson(name: string, value: object): Promise<void> {
    return this.put(name, await encodeJson(value));
  }

  async getJson<T>(name: string): Promise<T> {
    return decodeJson(await this.get(name));
  }

  /** `pattern` may have NATS' wildcards. Half-written objects count too. */
  names(pattern: string): Promise<string[]> {
    return this.stream.subjects(this.chunks, pattern);
  }

  /** The chunks go last, since it is by them that the rest is found. */
  async remove(pattern: string): Promise<void> {
    await askEach(await this.names(pattern), async (name) => {
      const info = await this.stream.last(this.infoSubject(name));
      if (!info) return this.stream.empty(this.chunks + name);
      for (const seq of [info.seq, ...chunkSeqsIn(info)]) await this.stream.delete(seq);
    });
  }

  private async add(subject: string, data: Uint8Array, after = 0): Promise<number> {
    const seq = await this.stream.add(subject, data, after);
    if (seq === undefined) throw new MissingObject(`${subject} any more: it was removed while it was written`);
    return seq;
  }

  private infoSubject(name: string): string {
    return `$O.${this.bucket}.M.${paddedBase64Url(Buffer.from(name))}`;
  }
}

function chunkSeqsIn(info: StoredMsg): number[] {
  return JSON.parse(info.json<ObjectInfo>().metadata!.chunkSeqs!) as number[];
}

function paddedBase64Url(bytes: Buffer): string {
  return bytes.toString('base64').replaceAll('+', '-').replaceAll('/', '_');
}
