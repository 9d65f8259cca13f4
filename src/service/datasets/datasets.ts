/** The datasets by name. All but their content is in memory, so a scan asks the store nothing. */
import { randomUUID } from 'node:crypto';
import { setMaxListeners } from 'node:events';
import pLimit from 'p-limit';
import type { Logger } from 'pino';
import { mapBreathing } from '../../base/breathe.js';
import { ServiceError } from '../../base/errors.js';
import { defaultName, type Inputs } from '../../inputs/input.js';
import type { Selection } from '../../inputs/selection.js';
import type { Statement } from '../../protocol/database.js';
import type { Intake } from '../store/intake.js';
import { withType, type DatasetPin } from '../store/job-record.js';
import type { Outcome } from '../store/local-additions.js';
import type { DatasetCounts, DatasetPart, DatasetRecord, LocalDatasets, UploadPart } from '../store/local-datasets.js';
import { etagOf, type Precondition } from '../store/precondition.js';
import { Chores, type DatasetContext, type DatasetHost } from './context.js';
import { Dataset } from './dataset.js';
import { Expiry, removeExpired } from './expiry.js';
import { scanItemsOf, type DatasetUse } from './items.js';
import { addWithDigest, DatasetParts, withoutRepeats } from './parts.js';
import { checkReferencesExist } from './references.js';
import { isSelected, reachesInto, selectItems } from './selection.js';

export interface DatasetInfo extends DatasetCounts {
  readonly name: string;
  readonly etag: string;
  readonly residentBytes: number;
  readonly maxAge?: string;
}

export interface StoredDataset {
  readonly info: DatasetInfo;
  readonly isNew: boolean;
}

/** Gives what is to be stored in one transaction with an addition to the dataset `id`. */
export type Alongside = (id: string, outcome: Outcome) => Statement[];

/** What a dataset's answer says of it, apart from what must be counted. */
type Heading = Pick<DatasetInfo, 'name' | 'etag' | 'maxAge'>;

function headingOf({ pin: { id, name, partCount, removals }, maxAge }: Pick<Dataset, 'pin' | 'maxAge'>): Heading {
  return { name, etag: etagOf(`${id} ${partCount} ${removals} ${maxAge ?? ''}`), ...(maxAge && { maxAge }) };
}

/** Each `signal` here must abort when its request or job has ended: what it reads is kept until then. */
export class Datasets {
  private readonly named = new Map<string, Dataset>();
  /** Also has those that have lost their names and are still in use. */
  private readonly byId = new Map<string, Dataset>();
  private readonly context: DatasetContext;
  /** Changes come one at a time, so that memory and the store agree on their order. */
  private readonly inTurn = pLimit(1);
  private readonly stopping = new AbortController();
  private readonly expiry: Expiry;

  constructor(host: DatasetHost, records: LocalDatasets, log: Logger) {
    const stopping = this.stopping.signal;
    setMaxListeners(0, stopping);
    const chores = new Chores(log, stopping);
    this.context = { host, records, log, chores, stopping, cacheLeft: { bytes: host.buckets.cacheBytes } };
    this.expiry = new Expiry(this.context, (dataset, signal) => this.expire(dataset, signal));
  }

  /** What was removed before the restart goes after `resumeJobs`, unless a job holds it by then. */
  async start(resumeJobs: () => Promise<void>): Promise<void> {
    const starting = new AbortController();
    for (const record of await this.context.records.list()) {
      this.register(record, await DatasetParts.of(record.parts), starting.signal);
      if (record.isRetired) this.retire(record.name);
    }
    await resumeJobs();
    starting.abort();
    for (const dataset of this.named.values()) {
      dataset.cleaner.shrink(dataset.parts.packs);
      this.expiry.watch(dataset);
    }
  }

  /** From now on nothing expires, and nothing is cleaned up. */
  stop(): void {
    this.stopping.abort();
  }

  async close(): Promise<void> {
    for (const dataset of this.byId.values()) dataset.dropCopies();
    await this.context.chores.finish();
  }

  async list(signal: AbortSignal, isWanted: (name: string) => boolean = () => true): Promise<DatasetInfo[]> {
    const datasets = [...this.named.values()]
      .filter(({ name }) => isWanted(name))
      .sort((a, b) => (a.name < b.name ? -1 : 1));
    // A signal each, since all may have to wait.
    return Promise.all(datasets.map((dataset) => this.describe(dataset, AbortSignal.any([signal]))));
  }

  get(name: string, signal: AbortSignal): Promise<DatasetInfo> {
    return this.describe(this.require(name), signal);
  }

  /** In the order in which they were added. */
  parts(name: string, selection: Selection): DatasetPart[] {
    return this.require(name)
      .parts.list()
      .filter((part) => isSelected(part, selection));
  }

  /** Creates or replaces. */
  put(
    name: string,
    intake: Intake,
    maxAge: string | undefined,
    precondition: Precondition,
    signal: AbortSignal,
  ): Promise<StoredDataset> {
    return this.store(name, intake, precondition, signal, (parts) => this.create(name, parts, maxAge));
  }

  /** Creates or extends. An upload with an empty name is named by its place in the dataset. */
  add(
    name: string,
    intake: Intake,
    precondition: Precondition,
    signal: AbortSignal,
    alongside?: Alongside,
  ): Promise<StoredDataset> {
    return this.store(name, intake, precondition, signal, async (uploads) => {
      const dataset = this.named.get(name);
      const fresh = await withoutRepeats(uploads as UploadPart[], async (upload) => {
        const same = await dataset?.parts.findSame(upload, this.context.records);
        if (!same || dataset!.expiryOf(same) > Date.now()) return same !== undefined;
        await removeExpired(dataset!);
        return false;
      });
      const before = dataset?.pin.partCount ?? 0;
      const parts = await mapBreathing(fresh, (part, i) => ({
        ...part,
        index: before + i,
        name: part.name || defaultName(before + i),
      }));
      const more = (id: string): Statement[] => {
        const pin = { id, name, partCount: before + parts.length, removals: dataset?.pin.removals ?? 0 };
        const { etag } = headingOf({ pin, maxAge: dataset?.maxAge });
        return alongside?.(id, { name, etag, isNew: !dataset }) ?? [];
      };
      if (!dataset) return this.create(name, parts, undefined, more);
      if (parts.length > 0) await dataset.extend(parts, ...more(dataset.id));
      else if (alongside) await this.context.records.extend(dataset.id, [], ...more(dataset.id));
      return dataset;
    });
  }

  /** Scans and jobs that have begun keep what is removed. */
  async remove(
    name: string,
    selection: Selection,
    precondition: Precondition,
    signal: AbortSignal,
  ): Promise<DatasetInfo & { removed: number }> {
    let removed = 0;
    const info = await this.change(name, precondition, signal, async () => {
      const dataset = this.require(name);
      const holder = dataset.parts
        .list()
        .find((part) => part.type !== 'content' && reachesInto(part.name, selection) && !isSelected(part, selection));
      removed = await dataset.remove((part) => isSelected(part, selection));
      if (removed > 0 || !holder) return dataset;
      const detail = `That lies within ${JSON.stringify(holder.name)}, which the dataset only refers to: delete the files there, or remove all of it.`;
      throw new ServiceError('invalid_request', detail);
    });
    return { ...info, removed };
  }

  /** What is older already goes at once. */
  setMaxAge(
    name: string,
    maxAge: string | undefined,
    precondition: Precondition,
    signal: AbortSignal,
  ): Promise<DatasetInfo> {
    return this.change(name, precondition, signal, async () => {
      const dataset = this.require(name);
      await this.context.records.setMaxAge(dataset.id, maxAge);
      dataset.maxAge = maxAge;
      this.expiry.forget(dataset);
      await removeExpired(dataset).finally(() => this.expiry.watch(dataset));
      return dataset;
    });
  }

  delete(name: string, precondition: Precondition): Promise<void> {
    return this.inTurn(async () => {
      const dataset = this.require(name);
      precondition(headingOf(dataset).etag);
      await this.context.records.retire(name, dataset.parts.packs);
      this.retire(name);
    });
  }

  pin(name: string): DatasetPin {
    return this.require(name).pin;
  }

  /** For a job: refuses what a scan would refuse, and keeps the dataset as it is now until `signal` aborts. */
  async keep(name: string, signal: AbortSignal): Promise<DatasetPin> {
    const pin = this.pin(name);
    await this.open(pin, { name, index: 0 }, signal);
    return pin;
  }

  /** Keeps a dataset as it was at the pin's time, if that is still there, whatever becomes of it. */
  hold(pin: DatasetPin, signal: AbortSignal): void {
    if (!signal.aborted) this.byId.get(pin.id)?.hold(pin, signal);
  }

  /** Refuses now what a scan of its inputs would refuse. They are listed when they are first read. */
  async open(pin: DatasetPin, use: DatasetUse, signal: AbortSignal): Promise<Inputs> {
    const dataset = this.byId.get(pin.id);
    if (!dataset?.hold(pin, signal)) {
      const detail = `The dataset ${JSON.stringify(pin.name)} lost inputs before it had been scanned whole.`;
      throw new ServiceError('dataset_not_found', detail);
    }
    const parts = dataset.parts.list(pin);
    const all = dataset.read(pin, await dataset.locate(parts, 'refuse'), signal);
    const groups = use.where ? selectItems(all, parts, use.where) : all;
    const items = scanItemsOf(groups, pin.partCount, use, (objects) =>
      this.context.host.buckets.fetch(objects, signal),
    );
    return Object.assign(items, { blocks: use.where ? [] : dataset.blocks });
  }

  private require(name: string): Dataset {
    const dataset = this.named.get(name);
    if (dataset) return dataset;
    const detail = `There is no dataset named ${JSON.stringify(name)}: create it with PUT /v1/datasets/{name}.`;
    throw new ServiceError('dataset_not_found', detail);
  }

  private async store(
    name: string,
    intake: Intake,
    precondition: Precondition,
    signal: AbortSignal,
    commit: (parts: DatasetPart[]) => Promise<Dataset>,
  ): Promise<StoredDataset> {
    const { host, records, chores } = this.context;
    // Also here, which spares storing the content.
    this.check(name, precondition);
    const pack = await records.pack();
    let [isReferred, isNew] = [false as boolean, false];
    try {
      const inputs = await mapBreathing(
        await intake({ addContent: (chunks) => addWithDigest(pack, chunks) }),
        withType,
      );
      const skip = inputs.find((input) => input.type === 'skip')?.skip;
      if (skip)
        throw new ServiceError('invalid_request', `${JSON.stringify(skip.input)} cannot be stored. ${skip.message}`);
      await checkReferencesExist(inputs, host, signal);
      await pack.sync();
      const info = await this.change(name, precondition, signal, async () => {
        isNew = !this.named.has(name);
        const addedAt = Date.now();
        const dataset = await commit(await mapBreathing(inputs, (input) => Object.assign(input, { addedAt })));
        isReferred = dataset.parts.packs.includes(pack.file);
        // Repeats leave gaps in it.
        if (isReferred) dataset.cleaner.shrink([pack.file]);
        this.expiry.watch(dataset);
        return dataset;
      });
      return { info, isNew };
    } finally {
      if (!isReferred) chores.add(pack.discard());
    }
  }

  /** Makes a change in its turn, and then brings the device up to date. */
  private async change(
    name: string,
    precondition: Precondition,
    signal: AbortSignal,
    commit: () => Promise<Dataset>,
  ): Promise<DatasetInfo> {
    const { dataset, heading } = await this.inTurn(async () => {
      this.check(name, precondition);
      const dataset = await commit();
      dataset.hold(dataset.pin, signal);
      return { dataset, heading: headingOf(dataset) };
    });
    return this.infoOf(heading, await this.load(dataset, signal));
  }

  private async expire(dataset: Dataset, signal: AbortSignal): Promise<void> {
    const hasChanged = await this.inTurn(async () => {
      if (this.named.get(dataset.name) !== dataset) return false;
      const removed = await removeExpired(dataset).finally(() => this.expiry.watch(dataset));
      return removed > 0 && dataset.hold(dataset.pin, signal);
    });
    if (hasChanged) await this.load(dataset, signal);
  }

  private async load(dataset: Dataset, signal: AbortSignal): Promise<DatasetCounts> {
    const { host, log } = this.context;
    const { items, counts } = await dataset.catchUp(signal);
    await host
      .load(
        scanItemsOf([items], Infinity, { name: '', index: 0 }, () => []),
        signal,
      )
      .catch((err: unknown) => {
        if (!signal.aborted)
          log.warn({ dataset: dataset.name, err }, 'A dataset was stored, but not loaded onto the device');
      });
    return counts;
  }

  private check(name: string, precondition: Precondition): void {
    const dataset = this.named.get(name);
    precondition(dataset && headingOf(dataset).etag);
  }

  private async create(
    name: string,
    parts: readonly DatasetPart[],
    maxAge?: string,
    more?: (id: string) => Statement[],
  ): Promise<Dataset> {
    const record = { id: randomUUID(), name, parts, partCount: parts.length, removals: 0, maxAge };
    const indexed = await DatasetParts.of(parts);
    await this.context.records.put(record, ...(more?.(record.id) ?? []));
    this.retire(name);
    return this.register(record, indexed);
  }

  private register(record: DatasetRecord, parts: DatasetParts, starting?: AbortSignal): Dataset {
    const dataset = new Dataset(record, parts, this.context, starting);
    this.named.set(dataset.name, dataset);
    this.byId.set(dataset.id, dataset);
    return dataset;
  }

  private retire(name: string): void {
    const dataset = this.named.get(name);
    if (!dataset) return;
    this.named.delete(name);
    this.expiry.forget(dataset);
    dataset.retire(() => this.byId.delete(dataset.id));
  }

  private async describe(dataset: Dataset, signal: AbortSignal): Promise<DatasetInfo> {
    dataset.hold(dataset.pin, signal);
    return this.infoOf(headingOf(dataset), dataset.counts ?? (await dataset.catchUp(signal)).counts);
  }

  private infoOf(heading: Heading, counts: DatasetCounts): DatasetInfo {
    return { ...heading, ...counts, residentBytes: this.context.host.residentBlocks.residentBytes(heading.name) };
  }
}
