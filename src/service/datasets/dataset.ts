/**
 * One dataset, from its creation until it is replaced or deleted and its last scan has ended. To a scan it is like a
 * folder: top-level inputs whose signatures are known, and whose archives bring their members along.
 */
import pLimit from 'p-limit';
import { prefixBelow } from '../../inputs/files/walk.js';
import { skipItem, type Input, type SkipItem } from '../../inputs/input.js';
import type { Wanted } from '../../inputs/s3/buckets.js';
import { MAX_THREADS } from '../../inputs/thread-pool.js';
import { FORMATS, isOneOf } from '../../protocol/signatures.js';
import type { Counts, DatasetRecord, Part, S3Part } from '../store/dataset-record.js';
import type { DatasetPin } from '../store/job-record.js';
import { ArchiveCache } from './archive-cache.js';
import { isPlaced, replay, type Unpacked } from './archive.js';
import type { DatasetContext } from './context.js';
import { Listing, PARALLEL_LOOKUPS, type Item, type Locations } from './listing.js';
import { ObjectListing, type Listed } from './object-listing.js';
import { Shared, type Lease } from './shared.js';

/** What a dataset holds at one time. */
export interface Survey {
  /** By part. */
  readonly lists: readonly (readonly Listed[])[];
  readonly archives: ReadonlyMap<Item, Unpacked>;
  /** For each plain file, member and shell in order. */
  readonly stays: readonly Input['placements'][];
  readonly counts: Counts;
}

/** How a request takes a dataset. */
export interface Use {
  /** Like a folder's name. */
  readonly name: string;
  readonly index: number;
  readonly firstPart?: number | undefined;
}

export class Dataset {
  readonly id: string;
  readonly name: string;
  readonly shared: Shared;
  parts: readonly Part[];
  counts: Counts | undefined;
  /** Its name is free, or another's, and so is its place on the device. */
  isRetired = false;
  private readonly listing: Listing;
  private readonly objects: ObjectListing;
  private readonly archives: ArchiveCache;

  constructor(
    record: DatasetRecord,
    private readonly context: DatasetContext,
    onUnused: () => void,
  ) {
    ({ id: this.id, name: this.name, parts: this.parts, counts: this.counts } = record);
    this.listing = new Listing(context.host.roots, context.records);
    this.objects = new ObjectListing(context);
    this.archives = new ArchiveCache(context);
    this.shared = new Shared(() => {
      this.dropCopies();
      onUnused();
    });
  }

  get pin(): DatasetPin {
    return { id: this.id, name: this.name, partCount: this.parts.length };
  }

  dropCopies(): void {
    this.objects.dropCopies();
    this.archives.keepOnly(new Set());
  }

  /** What is not under a root or in a listed bucket is refused as in a scan, or else left out. */
  async locate(onForbidden: 'refuse' | 'omit'): Promise<Locations> {
    const { roots, buckets } = this.context.host;
    const paths = new Map<Part, string>();
    const inBuckets: S3Part[] = [];
    const references = this.parts.filter((part) => 'path' in part || 's3' in part);
    await pLimit(PARALLEL_LOOKUPS).map(references, async (part) => {
      try {
        if ('path' in part) {
          paths.set(part, await roots.locate(part.path));
        } else {
          buckets.check(part.s3);
          inBuckets.push(part);
        }
      } catch (error) {
        if (onForbidden === 'refuse') throw error;
      }
    });
    return { paths, inBuckets };
  }

  /** Lists the parts, copies and unpacks what is new, and tells the device. All stays readable under the lease. */
  async survey(locations: Locations, lease: Lease): Promise<Survey> {
    const { host, records, chores } = this.context;
    const { parts } = this;
    const objects = await this.objects.list(locations.inBuckets, lease);
    const local = await this.listing.list(parts, locations, lease.signal);
    const lists = parts.map((part, i) => objects.get(part) ?? local[i]!);
    const files = lists.flat().filter((entry) => 'stamp' in entry);
    const packed = files.filter(isArchive);
    const archives = new Map<Item, Unpacked>();
    await pLimit(MAX_THREADS).map(packed, async (item) => {
      const unpacked = await this.archives.get(item, lease);
      if (unpacked) archives.set(item, unpacked);
    });
    this.archives.keepOnly(new Set(packed.map(({ stamp }) => stamp)));

    const items = files.flatMap((item) => (isArchive(item) ? membersOf(item, archives.get(item)) : item));
    const sizes = [
      ...items.filter(({ input }) => !input.view).map(({ input }) => input.content.length),
      ...[...objects.values()].flat().flatMap((entry) => ('bucket' in entry ? entry.object.size : [])),
    ];
    const counts = { inputs: sizes.length, bytes: sizes.reduce((sum, size) => sum + size, 0) };
    if (this.isRetired) return { lists, archives, counts, stays: [] };
    if (parts === this.parts && (counts.inputs !== this.counts?.inputs || counts.bytes !== this.counts.bytes)) {
      this.counts = counts;
      chores.add(records.setCounts(this.pin, counts));
    }
    return { lists, archives, counts, stays: host.residentBlocks.place(this.name, items) };
  }
}

/** The top-level inputs of a scan, from the first `partCount` parts. Objects without a copy are still to be fetched. */
export function* inputsOf(survey: Survey, partCount: number, use: Use): Generator<Input | SkipItem | Wanted> {
  const { lists, archives, stays } = survey;
  const { index, firstPart = 0 } = use;
  const prefix = prefixBelow(use.name);
  const rename = (name: string): string => (prefix ? prefix + name.replace(/^(\.?\/)+/, '') : name);
  let placed = 0;
  for (let part = 0; part < partCount; part++) {
    for (const entry of lists[part]!) {
      if ('code' in entry) {
        if (part >= firstPart) yield skipItem(rename(entry.input), entry.code, entry.message);
        continue;
      }
      if ('bucket' in entry) {
        if (part >= firstPart) yield { ...entry, name: rename(entry.name), index, part };
        continue;
      }
      const kept = archives.get(entry);
      const from = placed;
      const to = (placed += kept ? kept.inputs.filter(isPlaced).length : Number(!isArchive(entry)));
      if (part < firstPart) continue;
      const { name, content, times, object, signature } = entry.input;
      yield {
        type: 'input',
        name: rename(name),
        index,
        part,
        // Each scan sets an `onChange` of its own.
        content: { ...content },
        times,
        object,
        signature,
        placements: isArchive(entry) ? undefined : stays[from],
        replay: kept && ((origin, options) => replay(kept, stays.slice(from, to), origin, options)),
      };
    }
  }
}

function isArchive({ input: { signature = 'plain' } }: Item): boolean {
  return isOneOf(FORMATS, signature);
}

function membersOf({ input: { name }, stamp }: Item, unpacked: Unpacked | undefined): Item[] {
  const placed = unpacked?.inputs.filter(isPlaced) ?? [];
  return placed.map((input, i) => ({ input: { ...input, name: name + input.name }, stamp: `${stamp}!${i}` }));
}
