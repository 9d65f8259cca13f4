/** Lists a dataset's parts as they are now. Where nothing has changed, it gives the very same items as last time. */
import { unlessAborted } from '../../base/abort.js';
import { breather, mapBreathing, mapInTurns } from '../../base/breathe.js';
import { firstWhere } from '../../base/search.js';
import { buffered } from '../../inputs/ahead.js';
import type { WalkMemory } from '../../inputs/files/walk.js';
import type { ScanItem } from '../../inputs/input.js';
import { LOOKS_AHEAD, walkEach, type Reference } from '../../inputs/open.js';
import { withSignature } from '../../inputs/unpack/sniff.js';
import type { StoredInput } from '../store/job-record.js';
import type { DatasetPart } from '../store/local-datasets.js';
import { ArchiveCache } from './archive-cache.js';
import type { Unpacked } from './archive.js';
import type { DatasetContext } from './context.js';
import { isUnpackable, withStamp, type DatasetItem } from './items.js';
import { ObjectCopies } from './object-copies.js';

/** The `path` and `s3` parts that may be read. A path has its `realPath`. */
export type References = readonly Reference[];

interface Found {
  readonly item: DatasetItem;
  /** For an archive. */
  readonly unpacking: Promise<Unpacked | undefined> | undefined;
}

export class DatasetListing {
  private readonly objects: ObjectCopies;
  private readonly archives: ArchiveCache;
  /** By part. */
  private memories = new Map<number, WalkMemory>();
  /** The item made for each stored part and each item of a walk, and for each archive the one with its members. */
  private readonly known = new WeakMap<StoredInput | ScanItem, DatasetItem>();

  constructor(private readonly context: DatasetContext) {
    this.objects = new ObjectCopies(context);
    this.archives = new ArchiveCache(context);
  }

  dropCopies(): void {
    this.objects.keepOnly(new Set());
    this.archives.keepOnly(new Set());
  }

  /**
   * Copies and unpacks what is new, which stays readable until `signal` aborts. With `isAll`, these are all the parts,
   * so what was kept of others is dropped.
   */
  async *list(
    parts: readonly DatasetPart[],
    references: References,
    isAll: boolean,
    signal: AbortSignal,
  ): AsyncGenerator<DatasetItem> {
    const partAt = (index: number): DatasetPart | undefined => parts[firstWhere(parts, (part) => part.index >= index)];
    references = references.filter(({ index }) => partAt(index)?.index === index);
    if (isAll) this.keepOnly(references);
    const stamps = new Set<string>();
    const breathe = breather();
    // Buffered, so that later archives are found and begun while one is waited for.
    for await (const { item, unpacking } of buffered(this.find(parts, references, signal))) {
      await breathe();
      if (!unpacking || item.type !== 'input') {
        yield item;
        continue;
      }
      if (partAt(item.part)!.removedIn === undefined) stamps.add(item.stamp);
      const unpacked = await unlessAborted(unpacking, signal);
      const known = this.known.get(item);
      if (known?.type !== 'input' || known.unpacked !== unpacked) this.known.set(item, { ...item, unpacked });
      yield this.known.get(item)!;
    }
    if (isAll) this.archives.keepOnly(stamps);
  }

  private keepOnly(references: References): void {
    this.memories = new Map(references.map(({ index }) => [index, this.memories.get(index) ?? {}]));
    if (!references.some(({ type }) => type === 's3')) this.objects.keepOnly(new Set());
  }

  private async *find(
    parts: readonly StoredInput[],
    references: References,
    signal: AbortSignal,
  ): AsyncGenerator<Found> {
    const paths = references.filter((part) => part.type === 'path');
    const allowed = new Set(paths.map(({ index }) => index));
    const walks = walkEach(
      this.context.host.roots,
      paths.map((part) => ({ ...part, options: { memory: this.memories.get(part.index)! } })),
    );
    const begin = (item: DatasetItem): Found => {
      signal.throwIfAborted();
      const isArchive = item.type === 'input' && isUnpackable(item);
      return { item, unpacking: isArchive ? this.archives.get(item, signal) : undefined };
    };
    const unread: Extract<StoredInput, { type: 'content' }>[] = [];
    await mapBreathing(parts, (part) => part.type === 'content' && !this.known.has(part) && unread.push(part));
    await mapInTurns(unread, LOOKS_AHEAD, (part) => this.stored(part));
    let objects: Map<number, DatasetItem[]> | undefined;
    const breathe = breather();
    try {
      for (const part of parts) {
        await breathe();
        if (part.type === 'content') {
          yield begin(this.known.get(part) ?? (await this.stored(part)));
        } else if (part.type === 's3') {
          objects ??= await this.objects.list(
            references.filter((other) => other.type === 's3'),
            signal,
          );
          for (const item of objects.get(part.index) ?? []) yield begin(item);
        } else if (allowed.has(part.index)) {
          for await (const item of walks.next().value!) {
            yield begin(this.known.get(item) ?? (await this.learn(item, inPart(item, part.index))));
          }
        }
      }
    } finally {
      walks.return(undefined);
    }
  }

  private async stored(part: Extract<StoredInput, { type: 'content' }>): Promise<DatasetItem> {
    const { name, index, content: ref } = part;
    const content = await this.context.records.content(ref);
    // With a digest, its blocks stay on the device when it moves to another pack.
    const stamp = `${index}:${ref.sha256 ?? `${ref.file}:${ref.start}+${ref.length}`}`;
    return this.learn(part, { type: 'input', name, index, part: index, content, stamp });
  }

  /** A file that could not be read is looked at again next time. */
  private async learn(key: StoredInput | ScanItem, found: DatasetItem): Promise<DatasetItem> {
    const item = found.type === 'input' ? await withSignature(found) : found;
    if (item.type !== 'input' || item.signature) this.known.set(key, item);
    return item;
  }
}

function inPart(item: ScanItem, part: number): DatasetItem {
  return item.type === 'input' ? { ...withStamp(item), part } : { ...item, part };
}
