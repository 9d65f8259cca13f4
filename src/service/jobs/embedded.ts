/** The jobs of a service that is alone: it runs each itself, to its end, and lets them expire. */
import { setTimeout as sleep } from 'node:timers/promises';
import type { Logger } from 'pino';
import { toProblem, type ServiceError } from '../../base/errors.js';
import type { Summary } from '../../protocol/summary.js';
import type { StoredSource } from '../../rules/source.js';
import { draining, type Admission } from '../../scan/admission.js';
import { noTotals, summaryOf } from '../../scan/totals.js';
import { withSkips } from '../store/event-lines.js';
import type { JobInput, JobRecord } from '../store/job-record.js';
import type { LocalJobs } from '../store/local-jobs.js';
import type { JobDraft } from '../store/store.js';
import { openJobInputs } from './inputs.js';
import { Jobs, MAX_SWEEP_INTERVAL_MS, type Job, type ListFilter } from './jobs.js';
import { holdDatasets, runJob, STOP_PATIENCE_MS, type JobHost } from './run.js';
import { Turns } from './turns.js';

/** A job whose end is not stored yet. */
interface LiveJob {
  readonly control: AbortController;
  isRunning: boolean;
  /** It has ended, but the store has no room to say so. */
  unstored?: Summary;
  /** Resolves when the job has ended or been put aside, and one attempt has been made to store that. */
  settled?: Promise<void>;
}

const RETRY_MS = 1000;

export class EmbeddedJobs extends Jobs {
  private readonly live = new Map<string, LiveJob>();
  /** The jobs whose answers are being sent. */
  private readonly read = new Map<string, { readers: number; isDeleted: boolean }>();
  private readonly turns: Turns;
  private housekeeping: Promise<void> | undefined;

  constructor(
    host: JobHost,
    private readonly records: LocalJobs,
    admission: Admission,
    log: Logger,
  ) {
    super(host, admission, log);
    this.turns = new Turns(host.limits.maxRunningJobs);
  }

  async start(): Promise<void> {
    const unfinished = await this.records.unfinished();
    if (unfinished.length > 0) this.log.info({ jobs: unfinished.length }, 'Resuming unfinished jobs');
    for (const job of unfinished)
      this.launch(job, await this.records.datasetsOf(job.id), this.admission.readmit(job.sender?.key));
    this.housekeeping = this.keepHouse();
  }

  async count(): Promise<Record<Job['state'], number>> {
    const counts = { queued: 0, running: 0, done: await this.records.countEnded() };
    for (const live of this.live.values()) counts[stateOf(live)]++;
    return counts;
  }

  protected async end(id: string, reason: ServiceError): Promise<void> {
    if (this.stopping.signal.aborted) throw draining();
    const live = this.live.get(id);
    live?.control.abort(reason);
    await live?.settled;
  }

  async delete(id: string): Promise<void> {
    await this.cancel(id);
    await this.remove(id);
  }

  protected keep(id: string): () => void {
    const use = this.read.get(id) ?? { readers: 0, isDeleted: false };
    this.read.set(id, use);
    use.readers++;
    return () => {
      if (--use.readers > 0) return;
      this.read.delete(id);
      if (!use.isDeleted) return;
      this.remove(id).catch((err: unknown) => this.log.error({ job: id, err }, 'A deleted job could not be removed'));
    };
  }

  protected async remove(id: string): Promise<void> {
    // On a full disk, making room comes before the readers.
    const isHidden =
      !this.live.has(id) &&
      (await this.records.hide(id).then(
        () => true,
        () => false,
      ));
    const use = this.read.get(id);
    if (isHidden && use) {
      use.isDeleted = true;
      return;
    }
    await this.records.delete(id);
    this.live.delete(id);
    this.changes.emit(id);
  }

  protected async putAside(): Promise<void> {
    const jobs = [...this.live.values()];
    const abort = ({ control }: LiveJob): void => control.abort(this.stopping.signal.reason);
    jobs.filter(({ isRunning }) => !isRunning).forEach(abort);
    const timer = setTimeout(() => jobs.forEach(abort), STOP_PATIENCE_MS);
    await Promise.all([this.housekeeping, ...jobs.map(async ({ settled }) => settled)]);
    clearTimeout(timer);
  }

  protected isPutAside(id: string): boolean {
    return this.stopping.signal.aborted && !this.live.has(id);
  }

  protected draft(rules: string | StoredSource): Promise<JobDraft | undefined> {
    return this.records.draft(rules);
  }

  protected async page(offset: number, limit: number, { states, ...filter }: ListFilter): Promise<Job[]> {
    // Copied, so that each job is listed in the state that it was chosen by.
    const wasLive = new Map([...this.live].map(([id, live]) => [id, { ...live }]));
    const among = states && {
      unfinished: [...wasLive].flatMap(([id, live]) => (states.includes(stateOf(live)) ? id : [])),
      withEnded: states.includes('done'),
    };
    const jobs = await this.records.list(offset, limit, { ...filter, among });
    return jobs.map((job) => withState(job, wasLive.get(job.id)));
  }

  protected async find(id: string): Promise<Job | undefined> {
    const live = this.live.get(id);
    const job = await this.records.get(id);
    // A job is shown as done only once its content has gone too.
    if (job?.summary) await live?.settled;
    return job && withState(job, live);
  }

  protected withReceipt(key: string): Promise<JobRecord | undefined> {
    return this.records.withReceipt(key);
  }

  protected events(id: string, after: number): AsyncIterable<Buffer> {
    return this.records.events(id, after);
  }

  protected launch(job: JobRecord, inputs: readonly JobInput[], release: () => void): void {
    const live: LiveJob = { control: new AbortController(), isRunning: false };
    this.live.set(job.id, live);
    live.settled = this.seeThrough(job, live).finally(() => {
      if (!live.unstored) this.live.delete(job.id);
      // Also ends the scan's deadline.
      live.control.abort();
      release();
      this.changes.emit(job.id);
    });
    holdDatasets(inputs, this.host, live.control.signal);
  }

  private async run(id: string, signal: AbortSignal): Promise<void> {
    const { host, records } = this;
    const { spec, rulesKey } = await records.spec(id);
    await runJob({
      id,
      host,
      signal,
      stopping: this.stopping.signal,
      request: spec,
      rules: () => host.ruleSets.byKey(rulesKey),
      checkpoint: await records.checkpoint(id),
      writer: await records.writer(id),
      inputsFrom: (place) => openJobInputs(spec.inputs, place, host, (ref) => records.content(id, ref), signal),
      onCommit: () => this.changes.emit(id),
    });
  }

  private async seeThrough({ id, priority, ruleset, sender }: JobRecord, live: LiveJob): Promise<void> {
    const { host, records } = this;
    const { signal } = live.control;
    try {
      const work = (): Promise<void> => {
        live.isRunning = true;
        return this.run(id, signal);
      };
      await this.turns.run(priority, signal, work, sender);
    } catch (thrown) {
      const error: unknown = signal.aborted ? signal.reason : thrown;
      const problem = toProblem(error);
      // A signal to the whole process group also kills workers, which is no fault of the job's.
      if (this.stopping.signal.aborted && problem.code !== 'cancelled') return;
      if (problem.code !== 'cancelled') this.log.error({ job: id, err: error }, 'A job failed');
      const checkpoint = await records.checkpoint(id).catch(() => undefined);
      const totals = checkpoint?.totals ?? noTotals(host.backend.kind);
      const listed = await withSkips(totals, () => records.events(id, 0)).catch(() => totals);
      const summary = summaryOf(listed, ruleset, problem);
      await records.end(id, summary).catch((err: unknown) => {
        this.log.error({ job: id, err }, "A job's end could not be stored, and will be tried again");
        live.unstored = { ...summary, status: 'failed', error: toProblem(err) };
      });
    }
  }

  /** Removes expired jobs, and stores the endings for which there was no room. */
  private async keepHouse(): Promise<void> {
    const { signal } = this.stopping;
    const { jobTtl } = this.host.limits;
    for (let sweepAt = 0; !signal.aborted; await sleep(RETRY_MS, 0, { signal, ref: false }).catch(() => 0)) {
      if (performance.now() >= sweepAt) {
        sweepAt = performance.now() + Math.min(jobTtl, MAX_SWEEP_INTERVAL_MS);
        await this.sweep().catch((err: unknown) => this.log.error({ err }, 'Expired jobs could not be removed'));
      }
      for (const [id, { unstored }] of this.live) {
        if (!unstored) continue;
        await this.records.end(id, unstored).then(
          () => this.live.delete(id),
          () => undefined,
        );
      }
    }
  }

  private async sweep(): Promise<void> {
    for (const id of await this.records.endedBefore(Date.now() - this.host.limits.jobTtl)) {
      if (!this.stopping.signal.aborted && !this.read.has(id)) await this.records.delete(id);
    }
  }
}

function stateOf(live: LiveJob | undefined): Job['state'] {
  if (live?.unstored) return 'done';
  return live?.isRunning ? 'running' : 'queued';
}

function withState(job: JobRecord, live: LiveJob | undefined): Job {
  const summary = job.summary ?? live?.unstored;
  return summary ? { ...job, summary, state: 'done' } : { ...job, state: stateOf(live) };
}
