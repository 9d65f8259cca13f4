/** The jobs of a cluster, as one node offers them. */
import { setTimeout as sleep } from 'node:timers/promises';
import { ServiceError, toProblem } from '../../base/errors.js';
import type { StoredSource } from '../../rules/source.js';
import type { Admission } from '../../scan/admission.js';
import { Jobs, MAX_SWEEP_INTERVAL_MS, type Job, type ListFilter } from '../jobs/jobs.js';
import { holdDatasets } from '../jobs/run.js';
import { isDiskError } from '../store/disk.js';
import { JOB_ID, type JobInput, type JobRecord } from '../store/job-record.js';
import type { JobDraft } from '../store/store.js';
import { beginDraft, listingKey } from './draft.js';
import { CHANGED_TOPIC, deleteJob, ENDED_TOPIC, endJob, readingOf, removeJob } from './ending.js';
import { readLog } from './events.js';
import { headKey, isOngoing, jobIdIn, jobOf, readHead, type Ended, type Ongoing } from './head.js';
import { hold } from './holders.js';
import { Outage } from './nats/faults.js';
import type { Storage } from './nats/storage.js';
import { askEach } from './nats/stream.js';
import { laneOf } from './nats/work-queue.js';
import type { NodeContext } from './node.js';
import { jobWithReceipt } from './receipts.js';
import { Sweeper } from './sweeper.js';
import { TaskRunner } from './task-runner.js';

const MAX_TICK_MS = 1000;
/** How many jobs a filtered list reads at a time. */
const FILTER_STEP = 256;

export class ClusterJobs extends Jobs {
  /** Unfinished jobs accepted here. Each counts for `--max-queued`, and holds its datasets, until it is aborted. */
  private readonly accepted = new Map<string, AbortController>();
  private readonly tasks: TaskRunner;
  private readonly sweeper: Sweeper;
  private ticker: NodeJS.Timeout | undefined;
  private housekeeping: Promise<unknown> | undefined;

  constructor(
    private readonly node: NodeContext,
    admission: Admission,
  ) {
    super(node.host, admission, node.log);
    this.tasks = new TaskRunner(node, this.stopping.signal);
    this.sweeper = new Sweeper(node, this.stopping.signal);
  }

  async start(): Promise<void> {
    const { storage, host } = this.node;
    const { link } = storage;
    link.listen(CHANGED_TOPIC, (id) => this.changes.emit(id));
    link.listen(ENDED_TOPIC, (id) => this.noteEnd(id));
    await this.resumeOwn();
    this.tasks.start();
    const tickMs = Math.min(MAX_TICK_MS, link.layout.ackWaitMs / 4);
    this.ticker = setInterval(() => this.tick(), tickMs);
    const sweepMs = Math.min(host.limits.jobTtl, 2 * link.layout.ackWaitMs, MAX_SWEEP_INTERVAL_MS);
    this.housekeeping = Promise.all([
      this.repeat(sweepMs, () => this.sweeper.sweep()),
      this.repeat(tickMs, () => this.findEnded(this.tasks.jobs)),
      this.repeat(5 * tickMs, () => this.findEnded(this.accepted.keys())),
    ]);
  }

  async count(): Promise<Record<Job['state'], number>> {
    const { storage } = this.node;
    const counts = { queued: 0, running: 0, done: 0 };
    await askEach((await storage.jobs.keys(headKey('*'))).map(jobIdIn), async (id) => {
      const stage = this.sweeper.hasEnded(id) ? 'done' : (await readHead(storage, id))?.stage;
      if (stage && stage !== 'arriving') counts[stage]++;
    });
    return counts;
  }

  protected end(id: string, reason: ServiceError): Promise<void> {
    return endJob(this.node.storage, id, toProblem(reason));
  }

  async delete(id: string): Promise<void> {
    const { storage } = this.node;
    try {
      await this.cancel(id);
      await this.remove(id);
    } catch (error) {
      // A full NATS can store neither step, and deleting is what makes room.
      if (!isDiskError(error)) throw error;
      await removeJob(storage, id);
    }
  }

  protected remove(id: string): Promise<void> {
    return deleteJob(this.node.storage, id);
  }

  protected async withReceipt(key: string): Promise<JobRecord | undefined> {
    const found = await jobWithReceipt(this.node.storage, key);
    return found && jobOf(found.id, found.head);
  }

  protected keep(id: string): () => void {
    const { storage } = this.node;
    const release = hold(storage.link, readingOf(id));
    return () => {
      release();
      // If this fails, a sweep does it.
      this.find(id)
        .then((job) => (job?.isDeleted ? deleteJob(storage, id) : undefined))
        .catch(() => undefined);
    };
  }

  protected async putAside(): Promise<void> {
    this.tick();
    await Promise.all([this.tasks.stop(), this.housekeeping]);
    clearInterval(this.ticker);
  }

  protected draft(rules: string | StoredSource): Promise<JobDraft | undefined> {
    return beginDraft(this.node, rules);
  }

  protected launch(
    { id, priority, sender }: Pick<JobRecord, 'id' | 'priority' | 'sender'>,
    inputs: readonly JobInput[],
    release: () => void,
  ): void {
    const control = new AbortController();
    this.accepted.set(id, control);
    control.signal.addEventListener('abort', release);
    if (!inputs.some((input) => 'dataset' in input)) return;
    holdDatasets(inputs, this.host, control.signal);
    control.signal.addEventListener('abort', hold(this.node.storage.link, id));
    this.tasks.addOwn(id, laneOf({ priority, sender }));
  }

  protected async page(offset: number, limit: number, { owner, labels, states }: ListFilter): Promise<Job[]> {
    const keys = await this.node.storage.jobs.keys(owner === undefined ? '*.listed.>' : listingKey('*', owner, '*'));
    const listed = keys.map((key) => ({ id: jobIdIn(key), order: Number(key.slice(key.lastIndexOf('.') + 1)) }));
    listed.sort((a, b) => b.order - a.order);
    const read = async (from: number, count: number): Promise<Job[]> =>
      (await askEach(listed.slice(from, from + count), ({ id }) => this.find(id))).filter((job) => job !== undefined);
    if (!labels && !states) return read(offset, limit);
    const fits = ({ state, labels: own = {} }: Job): boolean =>
      (states?.includes(state) ?? true) &&
      (labels ?? []).every(([name, value = own[name]]) => Object.hasOwn(own, name) && own[name] === value);
    const found: Job[] = [];
    for (let from = 0; from < listed.length && found.length < offset + limit; from += FILTER_STEP)
      found.push(...(await read(from, FILTER_STEP)).filter(fits));
    return found.slice(offset, offset + limit);
  }

  protected async find(id: string, patience?: AbortSignal): Promise<Job | undefined> {
    const head = await this.headOf(id, this.storageFor(patience));
    return head && jobOf(id, head);
  }

  protected async *events(id: string, after: number, signal: AbortSignal): AsyncGenerator<Buffer> {
    const storage = this.storageFor(signal);
    const head = await this.headOf(id, storage);
    if (head) yield* readLog(storage.objects, head.log, after);
  }

  /** A node that is stopping ends its followers' streams, though the job may go on elsewhere. */
  protected isPutAside(): boolean {
    return this.stopping.signal.aborted;
  }

  private storageFor(patience: AbortSignal | undefined): Storage {
    return patience ? this.node.storage.patient(patience, this.stopping.signal) : this.node.storage;
  }

  private async headOf(id: string, storage: Storage): Promise<Ongoing | Ended | undefined> {
    // The id goes into a NATS subject, where other text could be a wildcard.
    const head = JOB_ID.test(id) ? await readHead(storage, id) : undefined;
    if (head?.stage === 'arriving') return undefined;
    if (!isOngoing(head)) this.release(id);
    return head;
  }

  /** Takes up the unfinished jobs over the datasets in this node's data folder. */
  private async resumeOwn(): Promise<void> {
    const { storage, disk } = this.node;
    const here = new Set((await disk.list()).map(({ id }) => id));
    if (here.size === 0) return;
    const ids = (await storage.jobs.keys(headKey('*'))).map(jobIdIn);
    const found = await askEach(ids, async (id) => {
      const head = await readHead(storage, id);
      return isOngoing(head) && head.heading.datasets.some((pin) => here.has(pin.id)) ? [{ id, ...head.heading }] : [];
    });
    for (const job of found.flat().sort((a, b) => a.createdAt - b.createdAt)) {
      const inputs = job.datasets.map((dataset) => ({ name: dataset.name, dataset }));
      this.launch(job, inputs, this.admission.readmit(job.sender?.key));
    }
  }

  /** An announcement may be lost, so whoever waits for one also looks again now and then. */
  private tick(): void {
    this.tasks.tick();
    // Waiting for an event listens for `error` too.
    for (const id of this.changes.eventNames()) if (id !== 'error') this.changes.emit(id);
  }

  private async findEnded(ids: Iterable<string>): Promise<void> {
    for (const id of [...ids]) if (!isOngoing(await readHead(this.node.storage, id))) this.noteEnd(id);
  }

  private noteEnd(id: string): void {
    this.tasks.drop(id);
    this.release(id);
    this.changes.emit(id);
  }

  private release(id: string): void {
    this.accepted.get(id)?.abort();
    this.accepted.delete(id);
  }

  private async repeat(intervalMs: number, chore: () => Promise<void>): Promise<void> {
    const { signal } = this.stopping;
    while (await sleep(intervalMs, true, { signal, ref: false }).catch(() => false)) {
      await chore().catch((err: unknown) => {
        if (!(err instanceof Outage) && !signal.aborted) this.log.error({ err }, "A chore of the cluster's failed");
      });
    }
  }
}
