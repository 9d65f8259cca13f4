/** A job's uploaded content: all of it end to end, cut into objects of one size. */
import { MiB } from '../../base/limits.js';
import type { Content } from '../../inputs/input.js';
import type { ContentRef } from '../store/job-record.js';
import type { LocalDatasets } from '../store/local-datasets.js';
import { workName } from './head.js';
import type { Objects } from './nats/objects.js';

const OBJECT_BYTES = 4 * MiB;

const nameAt = (id: string, position: number): string => workName(id, `content.${Math.floor(position / OBJECT_BYTES)}`);

export class ContentUploader {
  private pending: Uint8Array[] = [];
  private length = 0;

  constructor(
    private readonly objects: Objects,
    private readonly id: string,
  ) {}

  /** Calls must not overlap. */
  async add(chunks: AsyncIterable<Uint8Array> | Iterable<Uint8Array>): Promise<ContentRef> {
    const start = this.length;
    for await (let chunk of chunks) {
      while (chunk.length > 0) {
        const slice = chunk.subarray(0, OBJECT_BYTES - (this.length % OBJECT_BYTES));
        chunk = chunk.subarray(slice.length);
        this.pending.push(slice);
        if ((this.length += slice.length) % OBJECT_BYTES === 0) await this.flush();
      }
    }
    return { file: 'content', start, length: this.length - start };
  }

  /** Nothing can be added afterwards, unless an object has just been filled. */
  async flush(): Promise<void> {
    if (this.pending.length > 0)
      await this.objects.put(nameAt(this.id, this.length - 1), Buffer.concat(this.pending.splice(0)));
  }
}

export interface LocalCopy {
  content(ref: ContentRef): Content;
  discard(): Promise<void>;
}

/** Copies consecutive contents to this node's disk, since a scan reads them by offset and from several threads. */
export async function copyToDisk(
  objects: Objects,
  id: string,
  refs: readonly ContentRef[],
  disk: Pick<LocalDatasets, 'pack'>,
  signal: AbortSignal,
): Promise<LocalCopy> {
  const [{ start }, last] = [refs[0]!, refs.at(-1)!];
  const end = last.start + last.length;
  async function* chunks(): AsyncGenerator<Uint8Array> {
    for (let position = start; position < end;) {
      signal.throwIfAborted();
      const offset = position % OBJECT_BYTES;
      const chunk = (await objects.get(nameAt(id, position))).subarray(offset, offset + end - position);
      if (chunk.length === 0) throw new Error(`NATS has lost content of job ${id}`);
      position += chunk.length;
      yield chunk;
    }
  }
  const pack = await disk.pack();
  try {
    const whole = await pack.add(chunks());
    await pack.finish();
    return {
      content: (ref) => pack.content({ ...whole, start: whole.start + ref.start - start, length: ref.length }),
      discard: () => pack.discard(),
    };
  } catch (error) {
    await pack.discard();
    throw error;
  }
}
