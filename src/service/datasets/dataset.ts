/** One dataset, from its creation until it is replaced or deleted and its last scan has ended. */
import { isDeepStrictEqual } from 'node:util';
import { unlessAborted } from '../../base/abort.js';
import { mapInTurns } from '../../base/breathe.js';
import { firstWhere } from '../../base/search.js';
import { buffered } from '../../inputs/ahead.js';
import { LOOKS_AHEAD } from '../../inputs/open.js';
import type { Block } from '../../inputs/placement.js';
import type { Statement } from '../../protocol/database.js';
import { msOfAge } from '../../inputs/selection.js';
import type { DatasetPin } from '../store/job-record.js';
import type { DatasetCounts, DatasetPart, DatasetRecord } from '../store/local-datasets.js';
import { BlockPlan } from './block-plan.js';
import { DatasetCleaner } from './cleaner.js';
import type { DatasetContext } from './context.js';
import { Generations } from './generations.js';
import { countsOf, type DatasetItem } from './items.js';
import { DatasetListing, type References } from './listing.js';
import type { DatasetParts } from './parts.js';

type Groups = AsyncGenerator<readonly DatasetItem[]>;

export class Dataset {
  readonly id: string;
  readonly name: string;
  readonly cleaner: DatasetCleaner;
  maxAge: string | undefined;
  private partCount: number;
  /** It advances with each removal. */
  private readonly versions: Generations;
  private counted: { readonly pin: DatasetPin; readonly counts: DatasetCounts } | undefined;
  private readonly listing: DatasetListing;
  private readonly plan: BlockPlan;
  /** That of the packs which the plan's blocks are read from. */
  private plannedLayout = 0;
  private lastTurn = Promise.resolve();

  /** What was removed from it before a restart is kept until `starting` aborts, so that jobs can hold it again. */
  constructor(
    { id, name, partCount, removals, maxAge, counts, parts: listed }: DatasetRecord,
    readonly parts: DatasetParts,
    private readonly context: DatasetContext,
    starting?: AbortSignal,
  ) {
    [this.id, this.name, this.partCount, this.maxAge] = [id, name, partCount, maxAge];
    this.cleaner = new DatasetCleaner(id, this.parts, context);
    this.listing = new DatasetListing(context);
    this.plan = new BlockPlan(name, context.host.residentBlocks);
    const removed = new Map<number, number[]>();
    let oldest = removals;
    for (const part of removals > 0 ? listed : []) {
      if (part.removedIn === undefined) continue;
      if (!removed.has(part.removedIn)) removed.set(part.removedIn, []);
      removed.get(part.removedIn)!.push(part.index);
      oldest = Math.min(oldest, part.removedIn - 1);
    }
    this.versions = new Generations(oldest);
    if (starting) this.versions.hold(oldest, starting);
    for (let removal = oldest + 1; removal <= removals; removal++) this.advance(removed.get(removal) ?? []);
    this.counted = counts && { pin: this.pin, counts };
  }

  get pin(): Required<DatasetPin> {
    return { id: this.id, name: this.name, partCount: this.partCount, removals: this.versions.current };
  }

  get blocks(): Block[] {
    return this.plan.blocks;
  }

  /** Nothing while it has changed since it was counted. */
  get counts(): DatasetCounts | undefined {
    return isDeepStrictEqual(this.counted?.pin, this.pin) ? this.counted!.counts : undefined;
  }

  /** Keeps what it had at the pin's time until `signal` aborts. Returns whether that is still there. */
  hold({ removals = 0 }: DatasetPin, signal: AbortSignal): boolean {
    return this.versions.hold(removals, signal);
  }

  /** A `path` or `s3` never expires: what it names is for its owner to remove. */
  expiryOf({ type, addedAt }: DatasetPart): number {
    return this.maxAge === undefined || type !== 'content' ? Infinity : addedAt + msOfAge(this.maxAge);
  }

  /** Only with uploaded content. */
  async extend(parts: readonly DatasetPart[], ...alongside: Statement[]): Promise<void> {
    await this.context.records.extend(this.id, parts, ...alongside);
    for (const part of parts) this.parts.set(part);
    this.partCount += parts.length;
  }

  /** Returns how many parts went. */
  async remove(isUnwanted: (part: DatasetPart) => boolean): Promise<number> {
    const unwanted = this.parts.list().filter(isUnwanted);
    if (unwanted.length === 0) return 0;
    const [indexes, removedIn] = [unwanted.map(({ index }) => index), this.versions.current + 1];
    await this.context.records.markRemoved(this.id, removedIn, indexes);
    for (const index of indexes) this.parts.change(index, { removedIn });
    this.advance(indexes);
    return indexes.length;
  }

  /** It has lost its name, and goes with its last user. */
  retire(onUnused: () => void): void {
    this.plan.close();
    this.versions.close(() => {
      this.dropCopies();
      this.cleaner.destroy();
      onUnused();
    });
  }

  dropCopies(): void {
    this.listing.dropCopies();
  }

  /** What is not under a root or in a listed bucket is refused as in a scan, or else left out. */
  async locate(parts: readonly DatasetPart[], onForbidden: 'refuse' | 'omit'): Promise<References> {
    const { roots, buckets } = this.context.host;
    const references = parts.filter((part) => part.type === 'path' || part.type === 's3');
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
   * All that it has now and all that it had at the time of a pin that is held, each section as soon as it has been checked
   * for changes. The check does not wait for the reader, so a slow scan holds up no other. All stays readable until
   * `signal` aborts.
   */
  read(pin: DatasetPin, references: References, signal: AbortSignal): AsyncIterable<readonly DatasetItem[]> {
    return buffered(this.inTurn(() => this.check(pin, references, signal), signal));
  }

  /** Plans and counts what has changed since that was last done. Gives what is to be loaded. */
  async catchUp(signal: AbortSignal): Promise<{ items: DatasetItem[]; counts: DatasetCounts }> {
    const groups: (readonly DatasetItem[])[] = [];
    for await (const group of this.inTurn(() => this.checkChanges(signal), signal)) groups.push(group);
    return { items: groups.flat(), counts: this.counted!.counts };
  }

  private advance(removed: readonly number[]): void {
    const removal = this.versions.current + 1;
    this.versions.advance(() => this.cleaner.purge(removal, removed));
  }

  /** Parts that are removed, but that the pin has, are in no block: the device keeps the dataset as it is now. */
  private async *check(held: DatasetPin | undefined, references: References, signal: AbortSignal): Groups {
    this.cleaner.holdPacks(signal);
    const [pin, parts, { layout }] = [this.pin, this.parts.list(held), this.cleaner];
    const removed = new Set(parts.flatMap(({ index, removedIn }) => (removedIn === undefined ? [] : index)));
    const listed = this.listing.list(parts, references, true, signal);
    const aside: DatasetItem[] = [];
    async function* current(): AsyncGenerator<DatasetItem> {
      for await (const item of listed) {
        if (removed.has(item.part)) aside.push(item);
        else yield item;
      }
    }
    let counts = countsOf([]);
    const hasShrunk = pin.removals !== this.counted?.pin.removals;
    for await (const group of this.plan.update(removed.size > 0 ? current() : listed, hasShrunk)) {
      counts = countsOf(group, counts);
      const earlier = aside.splice(
        0,
        firstWhere(aside, ({ part }) => part > (group.at(-1)?.part ?? -1)),
      );
      yield earlier.length > 0 ? [...earlier, ...group].sort((a, b) => a.part - b.part) : group;
    }
    this.plannedLayout = layout;
    this.setCounts(pin, counts);
    yield aside;
  }

  /** Where parts were only added, no other is looked at. */
  private async *checkChanges(signal: AbortSignal): Groups {
    if (this.counts) return;
    const { pin, counted, cleaner } = this;
    if (counted && counted.pin.removals === pin.removals && this.plannedLayout === cleaner.layout) {
      cleaner.holdPacks(signal);
      const added = this.parts.between(counted.pin.partCount, pin.partCount);
      const items: DatasetItem[] = [];
      for await (const item of this.listing.list(added, [], false, signal)) items.push(item);
      this.setCounts(pin, countsOf(items, counted.counts));
      yield this.plan.append(items);
    } else {
      const isNew = this.plan.newFromNow();
      const references = await this.locate(this.parts.list(), 'omit');
      for await (const group of this.check(undefined, references, signal)) yield group.filter(isNew);
    }
  }

  private setCounts(pin: Required<DatasetPin>, counts: DatasetCounts): void {
    if (isDeepStrictEqual(this.counted, { pin, counts })) return;
    this.counted = { pin, counts };
    this.context.chores.add(this.context.records.setCounts(pin, counts));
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
