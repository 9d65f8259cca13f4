/** The datasets by name. All but their content is in memory, so a scan asks the store nothing. */
import { randomUUID } from 'node:crypto';
import pLimit from 'p-limit';
import type { Logger } from 'pino';
import { ServiceError } from '../../base/errors.js';
import { defaultName, type Inputs } from '../../inputs/input.js';
import type { Intake } from '../store/intake.js';
import { withType, type DatasetPin, type JobInput } from '../store/job-record.js';
import { packsOf, type DatasetCounts, type DatasetRecord, type LocalDatasets } from '../store/local-datasets.js';
import { etagOf, type Precondition } from '../store/precondition.js';
import { Chores, type DatasetContext, type DatasetHost } from './context.js';
import { Dataset } from './dataset.js';
import { scanItemsOf, type DatasetUse } from './items.js';
import { checkReferencesExist } from './references.js';

export interface DatasetInfo extends DatasetCounts {
  readonly name: string;
  readonly etag: string;
  readonly residentBytes: number;
}

export interface StoredDataset {
  readonly info: DatasetInfo;
  readonly isNew: boolean;
}

const etagOfPin = ({ id, partCount }: DatasetPin): string => etagOf(`${id} ${partCount}`);

/** Each `signal` here must abort when its request or job has ended: what it reads is kept until then. */
export class Datasets {
  private readonly named = new Map<string, Dataset>();
  /** Also has those that have lost their names and are still in use. */
  private readonly byId = new Map<string, Dataset>();
  private readonly context: DatasetContext;
  /** Changes come one at a time, so that memory and the store agree on their order. */
  private readonly inTurn = pLimit(1);

  constructor(host: DatasetHost, records: LocalDatasets, log: Logger) {
    this.context = { host, records, log, chores: new Chores(log), cacheLeft: { bytes: host.buckets.cacheBytes } };
  }

  async start(): Promise<void> {
    for (const record of await this.context.records.list()) this.register(record);
  }

  async close(): Promise<void> {
    for (const dataset of this.byId.values()) dataset.dropCopies();
    await this.context.chores.finish();
  }

  async list(signal: AbortSignal): Promise<DatasetInfo[]> {
    const datasets = [...this.named.values()].sort((a, b) => (a.name < b.name ? -1 : 1));
    // A signal each, since all may have to wait.
    return Promise.all(datasets.map((dataset) => this.describe(dataset, AbortSignal.any([signal]))));
  }

  get(name: string, signal: AbortSignal): Promise<DatasetInfo> {
    return this.describe(this.require(name), signal);
  }

  /** Creates or replaces. */
  put(name: string, intake: Intake, precondition: Precondition, signal: AbortSignal): Promise<StoredDataset> {
    return this.store(name, intake, precondition, signal, (parts) => this.create(name, parts));
  }

  /** Creates or extends. An upload with an empty name is named by its place in the dataset. */
  add(name: string, intake: Intake, precondition: Precondition, signal: AbortSignal): Promise<StoredDataset> {
    return this.store(name, intake, precondition, signal, async (uploads) => {
      const dataset = this.named.get(name);
      const before = dataset?.pin.partCount ?? 0;
      const parts = uploads.map((part, i) => ({ ...part, name: part.name || defaultName(before + i) }));
      if (!dataset) return this.create(name, parts);
      await this.context.records.extend(dataset.pin, parts);
      dataset.extend(parts);
      return dataset;
    });
  }

  delete(name: string, precondition: Precondition): Promise<void> {
    return this.inTurn(async () => {
      const { pin, packs } = this.require(name);
      precondition(etagOfPin(pin));
      await this.context.records.delete(pin.id, packs);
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

  /** Keeps a dataset's content, if it is still there, whatever becomes of its name. */
  hold({ id }: DatasetPin, signal: AbortSignal): void {
    const dataset = this.byId.get(id);
    if (dataset && !signal.aborted) dataset.users.retainUntil(signal);
  }

  /** Refuses now what a scan of its inputs would refuse. They are listed when they are first read. */
  async open({ id, name, partCount }: DatasetPin, use: DatasetUse, signal: AbortSignal): Promise<Inputs> {
    const dataset = this.byId.get(id);
    if (!dataset) {
      const detail = `The dataset ${JSON.stringify(name)} was deleted or replaced before it had been scanned whole.`;
      throw new ServiceError('dataset_not_found', detail);
    }
    dataset.users.retainUntil(signal);
    const groups = dataset.read(await dataset.locate('refuse'), signal);
    return scanItemsOf(groups, partCount, use, (objects) => this.context.host.buckets.fetch(objects, signal));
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
    commit: (parts: JobInput[]) => Promise<Dataset>,
  ): Promise<StoredDataset> {
    const { host, records, log, chores } = this.context;
    const check = (): void => {
      const pin = this.named.get(name)?.pin;
      precondition(pin && etagOfPin(pin));
    };
    // Also here, which spares storing the content.
    check();
    const pack = await records.pack();
    let isReferred = false as boolean;
    try {
      const parts = await intake({ addContent: (chunks) => pack.add(chunks) });
      const typed = parts.map(withType);
      const skip = typed.find((part) => part.type === 'skip')?.skip;
      if (skip)
        throw new ServiceError('invalid_request', `${JSON.stringify(skip.input)} cannot be stored. ${skip.message}`);
      await checkReferencesExist(typed, host, signal);
      await pack.sync();
      const { dataset, pin, isNew } = await this.inTurn(async () => {
        check();
        const isNew = !this.named.has(name);
        const dataset = await commit(parts);
        isReferred = packsOf(typed).length > 0;
        dataset.users.retainUntil(signal);
        return { dataset, pin: dataset.pin, isNew };
      });
      const { items, counts } = await dataset.catchUp(pin.partCount, signal);
      const inputs = scanItemsOf([items], pin.partCount, { name: '', index: 0 }, () => []);
      await host.load(inputs, signal).catch((err: unknown) => {
        if (!signal.aborted) log.warn({ dataset: name, err }, 'A dataset was stored, but not loaded onto the device');
      });
      return { info: this.infoOf(pin, counts), isNew };
    } finally {
      if (!isReferred) chores.add(pack.discard());
    }
  }

  private async create(name: string, parts: readonly JobInput[]): Promise<Dataset> {
    const record = { id: randomUUID(), name, parts };
    await this.context.records.put(record);
    this.retire(name);
    return this.register(record);
  }

  private register(record: DatasetRecord): Dataset {
    const dataset = new Dataset(record, this.context, () => this.byId.delete(record.id));
    this.named.set(dataset.name, dataset);
    this.byId.set(dataset.id, dataset);
    return dataset;
  }

  private retire(name: string): void {
    this.named.get(name)?.retire();
    this.named.delete(name);
  }

  private async describe(dataset: Dataset, signal: AbortSignal): Promise<DatasetInfo> {
    const { pin } = dataset;
    dataset.users.retainUntil(signal);
    return this.infoOf(pin, dataset.counts ?? (await dataset.catchUp(pin.partCount, signal)).counts);
  }

  private infoOf(pin: DatasetPin, counts: DatasetCounts): DatasetInfo {
    const { name } = pin;
    return {
      name,
      etag: etagOfPin(pin),
      ...counts,
      residentBytes: this.context.host.residentBlocks.residentBytes(name),
    };
  }
}
