/** The datasets by name. All but their content is in memory, so a scan asks the store nothing. */
import { randomUUID } from 'node:crypto';
import type { Logger } from 'pino';
import { ServiceError } from '../../base/errors.js';
import { defaultName, type Input, type SkipItem } from '../../inputs/input.js';
import type { Wanted } from '../../inputs/s3/buckets.js';
import type { Counts, DatasetRecord, Part } from '../store/dataset-record.js';
import type { DatasetPin } from '../store/job-record.js';
import type { DatasetRecords } from '../store/store.js';
import { Chores, type DatasetContext, type DatasetHost } from './context.js';
import { Dataset, inputsOf, type Survey, type Use } from './dataset.js';
import type { Intake } from './intake.js';
import { Lease } from './shared.js';

export interface DatasetInfo extends Counts {
  readonly name: string;
  readonly residentBytes: number;
}

export interface Stored {
  readonly info: DatasetInfo;
  readonly isNew: boolean;
}

/** Each `signal` here must abort when its request or job has ended: what it reads is kept until then. */
export class Datasets {
  private readonly named = new Map<string, Dataset>();
  /** Also has those that have lost their names and are still in use. */
  private readonly byId = new Map<string, Dataset>();
  private readonly context: DatasetContext;
  private lastChange: Promise<unknown> = Promise.resolve();

  constructor(host: DatasetHost, records: DatasetRecords, log: Logger) {
    this.context = { host, records, log, chores: new Chores(log), copyRoom: { bytes: host.buckets.cacheBytes } };
  }

  async start(): Promise<void> {
    for (const record of await this.context.records.list()) this.register(record);
  }

  async close(): Promise<void> {
    for (const dataset of this.byId.values()) dataset.dropCopies();
    await this.context.chores.finish();
  }

  async list(signal: AbortSignal): Promise<DatasetInfo[]> {
    const lease = new Lease(signal);
    const datasets = [...this.named.values()].sort((a, b) => (a.name < b.name ? -1 : 1));
    return Promise.all(datasets.map((dataset) => this.describe(dataset, lease)));
  }

  get(name: string, signal: AbortSignal): Promise<DatasetInfo> {
    return this.describe(this.require(name), new Lease(signal));
  }

  /** Creates or replaces. */
  put(name: string, intake: Intake, signal: AbortSignal): Promise<Stored> {
    return this.store(name, intake, signal, (parts) => this.create(name, parts));
  }

  /** Creates or extends. */
  add(name: string, intake: Intake, signal: AbortSignal): Promise<Stored> {
    return this.store(name, intake, signal, async (uploads) => {
      const dataset = this.named.get(name);
      const before = dataset?.parts.length ?? 0;
      const parts = uploads.map((part, i) => ({ ...part, name: part.name || defaultName(before + i) }));
      if (!dataset) return this.create(name, parts);
      await this.context.records.extend(dataset.pin, parts);
      dataset.parts = [...dataset.parts, ...parts];
      dataset.counts = undefined;
      return dataset;
    });
  }

  delete(name: string): Promise<void> {
    return this.inTurn(async () => {
      await this.context.records.delete(this.require(name).id);
      this.retire(name);
    });
  }

  pin(name: string): DatasetPin {
    return this.require(name).pin;
  }

  /** Keeps a dataset's content, if it is still there, whatever becomes of its name. */
  hold({ id }: DatasetPin, signal: AbortSignal): void {
    const dataset = this.byId.get(id);
    if (dataset && !signal.aborted) new Lease(signal).keep(dataset.shared);
  }

  /** Refuses now what a scan of its inputs would refuse. They are listed when they are first read. */
  async open(
    { id, name, partCount }: DatasetPin,
    use: Use,
    signal: AbortSignal,
  ): Promise<AsyncGenerator<Input | SkipItem>> {
    const dataset = this.byId.get(id);
    if (!dataset) {
      const detail = `The dataset ${JSON.stringify(name)} was deleted or replaced before it had been scanned whole.`;
      throw new ServiceError('dataset_not_found', detail);
    }
    const lease = new Lease(signal);
    lease.keep(dataset.shared);
    const locations = await dataset.locate('refuse');
    const { buckets } = this.context.host;
    return read(
      () => dataset.survey(locations, lease),
      partCount,
      use,
      (objects) => buckets.fetch(objects, signal),
    );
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
    signal: AbortSignal,
    commit: (parts: Part[]) => Promise<Dataset>,
  ): Promise<Stored> {
    const { host, records, log, chores } = this.context;
    const lease = new Lease(signal);
    const pack = await records.pack();
    let isReferred = false as boolean;
    try {
      const parts = await intake(pack);
      await pack.sync();
      const { dataset, isNew } = await this.inTurn(async () => {
        const isNew = !this.named.has(name);
        const dataset = await commit(parts);
        isReferred = parts.some((part) => 'content' in part);
        lease.keep(dataset.shared);
        return { dataset, isNew };
      });
      const survey = await dataset.survey(await dataset.locate('omit'), lease);
      const inputs = read(
        async () => survey,
        survey.lists.length,
        { name: '', index: 0 },
        () => [],
      );
      await host.load(inputs, signal).catch((err: unknown) => {
        if (!signal.aborted) log.warn({ dataset: name, err }, 'A dataset was stored, but not loaded onto the device');
      });
      return { info: { name, ...survey.counts, residentBytes: host.residentBlocks.residentBytes(name) }, isNew };
    } finally {
      if (!isReferred) chores.add(pack.discard());
    }
  }

  private async create(name: string, parts: readonly Part[]): Promise<Dataset> {
    const record = { id: randomUUID(), name, parts };
    await this.context.records.put(record);
    this.retire(name);
    return this.register(record);
  }

  private register(record: DatasetRecord): Dataset {
    const { records, chores } = this.context;
    const dataset: Dataset = new Dataset(record, this.context, () => {
      this.byId.delete(dataset.id);
      chores.add(records.removeContent(dataset.parts));
    });
    this.named.set(dataset.name, dataset);
    this.byId.set(dataset.id, dataset);
    return dataset;
  }

  private retire(name: string): void {
    const dataset = this.named.get(name);
    if (!dataset) return;
    this.named.delete(name);
    dataset.isRetired = true;
    dataset.shared.release();
    this.context.host.residentBlocks.drop(name);
  }

  private async describe(dataset: Dataset, lease: Lease): Promise<DatasetInfo> {
    const { name } = dataset;
    lease.keep(dataset.shared);
    const counts = dataset.counts ?? (await dataset.survey(await dataset.locate('omit'), lease)).counts;
    return { name, ...counts, residentBytes: this.context.host.residentBlocks.residentBytes(name) };
  }

  /** Changes come one at a time, so that memory and the store agree on their order. */
  private inTurn<T>(change: () => Promise<T>): Promise<T> {
    const result = this.lastChange.then(change);
    this.lastChange = result.catch(() => undefined);
    return result;
  }
}

/** Objects that follow each other are fetched together. */
async function* read(
  survey: () => Promise<Survey>,
  partCount: number,
  use: Use,
  fetch: (objects: Wanted[]) => AsyncIterable<Input | SkipItem> | [],
): AsyncGenerator<Input | SkipItem> {
  const objects: Wanted[] = [];
  for (const entry of inputsOf(await survey(), partCount, use)) {
    if ('bucket' in entry) {
      objects.push(entry);
      continue;
    }
    if (objects.length > 0) yield* fetch(objects.splice(0));
    yield entry;
  }
  if (objects.length > 0) yield* fetch(objects);
}
