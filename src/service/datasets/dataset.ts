/** One dataset, from its creation until it is replaced or deleted and its last scan has ended. */
import { isDeepStrictEqual } from 'node:util';
import { unlessAborted } from '../../base/abort.js';
import { mapInTurns } from '../../base/breathe.js';
import { buffered } from '../../inputs/ahead.js';
import { LOOKS_AHEAD } from '../../inputs/open.js';
import { withType, type DatasetPin, type JobInput, type StoredInput } from '../store/job-record.js';
import { packsOf, type DatasetCounts, type DatasetRecord } from '../store/local-datasets.js';
import { BlockPlan } from './block-plan.js';
import type { DatasetContext } from './context.js';
import { countsOf, type DatasetItem } from './items.js';
import { DatasetListing, type References } from './listing.js';
import { RefCount } from './ref-count.js';

export class Dataset {
  readonly id: string;
  readonly name: string;
  readonly users: RefCount;
  /** The uploads, paths and S3 addresses that it was given, in order. */
  private readonly parts: StoredInput[];
  /** Of the first so many parts. */
  private counted: { readonly partCount: number; readonly counts: DatasetCounts };
  private readonly listing: DatasetListing;
  private readonly plan: BlockPlan;
  private lastTurn = Promise.resolve();

  constructor(
    { id, name, parts, counts }: DatasetRecord,
    private readonly context: DatasetContext,
    onUnused: () => void,
  ) {
    [this.id, this.name, this.parts] = [id, name, parts.map(withType)];
    this.counted = counts ? { partCount: parts.length, counts } : { partCount: 0, counts: countsOf([]) };
    this.listing = new DatasetListing(context);
    this.plan = new BlockPlan(name, context.host.residentBlocks);
    this.users = new RefCount(() => {
      this.dropCopies();
      context.chores.add(context.records.remove(this.packs));
      onUnused();
    });
  }

  get pin(): DatasetPin {
    return { id: this.id, name: this.name, partCount: this.parts.length };
  }

  get packs(): string[] {
    return packsOf(this.parts);
  }

  /** Nothing while some parts have not been counted. */
  get counts(): DatasetCounts | undefined {
    return this.counted.partCount === this.parts.length ? this.counted.counts : undefined;
  }

  /** Only with uploaded content. */
  extend(parts: readonly JobInput[]): void {
    for (const part of parts) this.parts.push(withType(part, this.parts.length));
  }

  /** It has lost its name, and goes with its last user. */
  retire(): void {
    this.plan.close();
    this.users.release();
  }

  dropCopies(): void {
    this.listing.dropCopies();
  }

  /** What is not under a root or in a listed bucket is refused as in a scan, or else left out. */
  async locate(onForbidden: 'refuse' | 'omit'): Promise<References> {
    const { roots, buckets } = this.context.host;
    const references = this.parts.filter((part) => part.type === 'path' || part.type === 's3');
    const located = await mapInTurns(references, LOOKS_AHEAD, async (part): Promise<References> => {
      try {
        if (part.type === 'path') return [{ ...part, realPath: await roots.locate(part.path) }];
        buckets.check(part.s3);
        return [part];
      } catch (error) {
        if (onForbidden === 'refuse') throw error;
        return [];
      }
    });
    return located.flat();
  }

  /**
   * All of it as it is now, each section as soon as it has been checked for changes. The check does not wait for the
   * reader, so a slow scan holds up no other. All stays readable until `signal` aborts.
   */
  read(references: References, signal: AbortSignal): AsyncIterable<readonly DatasetItem[]> {
    return buffered(this.inTurn(() => this.check(this.parts.length, references, signal), signal));
  }

  /** Lists, plans and counts only the parts up to `partCount` that have not been. Gives what is to be loaded. */
  async catchUp(partCount: number, signal: AbortSignal): Promise<{ items: DatasetItem[]; counts: DatasetCounts }> {
    const groups: (readonly DatasetItem[])[] = [];
    for await (const group of this.inTurn(() => this.checkNew(partCount, signal), signal)) groups.push(group);
    return { items: groups.flat(), counts: this.counted.counts };
  }

  private async *check(
    partCount: number,
    references: References,
    signal: AbortSignal,
  ): AsyncGenerator<readonly DatasetItem[]> {
    let counts = countsOf([]);
    const items = this.listing.list(this.parts.slice(0, partCount), references, true, signal);
    for await (const group of this.plan.update(items)) {
      counts = countsOf(group, counts);
      yield group;
    }
    this.setCounts(partCount, counts);
  }

  private async *checkNew(partCount: number, signal: AbortSignal): AsyncGenerator<readonly DatasetItem[]> {
    const { partCount: first, counts } = this.counted;
    if (first >= partCount) return;
    if (first === 0) {
      yield* this.check(partCount, await this.locate('omit'), signal);
      return;
    }
    const items: DatasetItem[] = [];
    for await (const item of this.listing.list(this.parts.slice(first, partCount), [], false, signal)) items.push(item);
    this.setCounts(partCount, countsOf(items, counts));
    yield this.plan.append(items);
  }

  private setCounts(partCount: number, counts: DatasetCounts): void {
    if (isDeepStrictEqual(this.counted, { partCount, counts })) return;
    this.counted = { partCount, counts };
    this.context.chores.add(this.context.records.setCounts({ ...this.pin, partCount }, counts));
  }

  /** Checks come one at a time, since each builds on what the last one kept. */
  private async *inTurn<T>(check: () => AsyncIterable<T>, signal: AbortSignal): AsyncGenerator<T> {
    const before = this.lastTurn;
    let end!: () => void;
    this.lastTurn = new Promise((resolve) => (end = resolve));
    try {
      await unlessAborted(before, signal);
      yield* check();
    } finally {
      void before.then(end);
    }
  }
}
