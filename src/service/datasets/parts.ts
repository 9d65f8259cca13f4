/** The uploads, paths and S3 addresses that a dataset was given. A part keeps its index for good, whatever is removed before it. */
import { createHash } from 'node:crypto';
import { breather, mapBreathing } from '../../base/breathe.js';
import { MiB } from '../../base/limits.js';
import type { ContentRef, DatasetPin } from '../store/job-record.js';
import type { DatasetPart, LocalDatasets, Pack, UploadPart } from '../store/local-datasets.js';

type Upload = Pick<UploadPart, 'name' | 'content'>;

/** What earlier releases stored has no digest, and is known by its length until it is read. */
const keyOf = ({ name, content }: Upload): string => `${content.sha256 ?? content.length} ${name}`;

export class DatasetParts {
  /** By index, in order. Those that are removed stay while a scan or job has them. */
  private readonly parts = new Map<number, DatasetPart>();
  /** The indexes of the uploads that are not removed, as far as `keyedTo`. Only adding needs it, so it is filled then. */
  private readonly byKey = new Map<string, Set<number>>();
  private keyedTo = 0;
  /** After the last index. */
  private end = 0;
  private readonly byPack = new Map<string, Set<number>>();

  static async of(listed: readonly DatasetPart[]): Promise<DatasetParts> {
    const parts = new DatasetParts();
    await mapBreathing(listed, (part) => parts.set(part));
    return parts;
  }

  get packs(): string[] {
    return [...this.byPack.keys()];
  }

  /** Those that are not removed, and with a pin also those that were there at its time. */
  list(pin?: DatasetPin): DatasetPart[] {
    const { partCount = 0, removals = 0 } = pin ?? {};
    return [...this.parts.values()].filter(
      ({ index, removedIn }) => removedIn === undefined || (removedIn > removals && index < partCount),
    );
  }

  /** None of them may have been removed. */
  between(first: number, end: number): DatasetPart[] {
    return Array.from({ length: end - first }, (_, i) => this.parts.get(first + i)!);
  }

  /** None of them may be deleted meanwhile. */
  inPack(file: string): Promise<UploadPart[]> {
    return mapBreathing([...(this.byPack.get(file) ?? [])], (index) => this.parts.get(index) as UploadPart);
  }

  /** Adds it, or takes the place of the one with its index. */
  set(part: DatasetPart): void {
    this.unlist(part.index);
    this.parts.set(part.index, part);
    this.end = Math.max(this.end, part.index + 1);
    if (part.type === 'content') addTo(this.byPack, part.content.file, part.index);
    if (part.index < this.keyedTo) this.addKey(part);
  }

  change(index: number, fields: { removedIn: number } | { content: ContentRef }): void {
    this.set({ ...this.parts.get(index)!, ...fields });
  }

  /** Gives the pack that it lay in. */
  delete(index: number): string | undefined {
    const part = this.parts.get(index)!;
    this.unlist(index);
    this.parts.delete(index);
    return part.type === 'content' ? part.content.file : undefined;
  }

  /** The part that has this upload's name and bytes, if any has. */
  async findSame(upload: Upload, records: LocalDatasets): Promise<DatasetPart | undefined> {
    for (const breathe = breather(); this.keyedTo < this.end; await breathe())
      this.addKey(this.parts.get(this.keyedTo++));
    const [same] = this.byKey.get(keyOf(upload)) ?? [];
    if (same !== undefined) return this.parts.get(same);
    const { sha256, ...withoutDigest } = upload.content;
    for (const index of this.byKey.get(keyOf({ ...upload, content: withoutDigest })) ?? []) {
      const part = this.parts.get(index) as UploadPart;
      if ((await digestOf(records.read(part.content)).catch(() => undefined)) === sha256) return part;
    }
    return undefined;
  }

  private addKey(part: DatasetPart | undefined): void {
    if (part?.type === 'content' && part.removedIn === undefined) addTo(this.byKey, keyOf(part), part.index);
  }

  private unlist(index: number): void {
    const part = this.parts.get(index);
    if (part?.type !== 'content') return;
    deleteFrom(this.byPack, part.content.file, index);
    if (index < this.keyedTo) deleteFrom(this.byKey, keyOf(part), index);
  }
}

/** Leaves out the uploads that repeat the name and bytes of an earlier one, or that are `isKnown`. One without a name is always new. */
export async function withoutRepeats<T extends Upload>(
  uploads: readonly T[],
  isKnown: (upload: T) => Promise<boolean>,
): Promise<T[]> {
  const seen = new Set<string>();
  const kept: T[] = [];
  const breathe = breather();
  for (const upload of uploads) {
    await breathe();
    if (upload.name === '' || !(seen.has(keyOf(upload)) || (await isKnown(upload)))) kept.push(upload);
    seen.add(keyOf(upload));
  }
  return kept;
}

/** A long chunk is taken in slices, so that hashing it holds up no other request. */
export async function addWithDigest(pack: Pack, chunks: Parameters<Pack['add']>[0]): Promise<ContentRef> {
  const hash = createHash('sha256');
  async function* hashed(): AsyncGenerator<Uint8Array> {
    for await (const chunk of chunks) {
      for (let start = 0; start < chunk.length; start += MiB) {
        const slice = chunk.subarray(start, start + MiB);
        hash.update(slice);
        yield slice;
      }
    }
  }
  return { ...(await pack.add(hashed())), sha256: hash.digest('hex') };
}

async function digestOf(chunks: AsyncIterable<Uint8Array>): Promise<string> {
  const hash = createHash('sha256');
  for await (const chunk of chunks) hash.update(chunk);
  return hash.digest('hex');
}

function addTo(sets: Map<string, Set<number>>, key: string, index: number): void {
  if (!sets.get(key)?.add(index)) sets.set(key, new Set([index]));
}

function deleteFrom(sets: Map<string, Set<number>>, key: string, index: number): void {
  const set = sets.get(key);
  if (set?.delete(index) && set.size === 0) sets.delete(key);
}
