/** The life of jobs: accepting them, seeing each to its end, and letting them expire. */
import { EventEmitter, once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Logger } from 'pino';
import { draining, type Admission, type Ticket } from '../admission.js';
import { ServiceError, toProblem } from '../errors.js';
import { eventJson } from '../hits/formats.js';
import type { Summary } from '../hits/summary.js';
import { describeLimit } from '../limits.js';
import { ruleSetNotFound } from '../store/set-names.js';
import type { StoredSource } from '../rules/source.js';
import type { JobRecords } from '../store/store.js';
import type { Intake } from './intake.js';
import type { JobRecord, JobSpec } from './job.js';
import { holdDatasets, runJob, type JobHost } from './run.js';
import { noTotals, summaryOf } from './totals.js';
import { Turns } from './turns.js';

export const JOB_STATES = ['queued', 'running', 'done'] as const;

export interface Job extends JobRecord {
  readonly state: (typeof JOB_STATES)[number];
}

/** A job whose end is not stored yet. */
interface Live {
  readonly control: AbortController;
  isRunning: boolean;
  /** It has ended, but the store has no room to say so. */
  unstored?: Summary;
  /** Resolves when the job has ended or been put aside, and one attempt has been made to store that. */
  settled?: Promise<void>;
}

const MAX_SWEEP_INTERVAL_MS = 60_000;
const RETRY_MS = 1000;
/** How long a stopping job may take to reach a place where it can commit. */
const STOP_PATIENCE_MS = 2000;

export class Jobs {
  private readonly live = new Map<string, Live>();
  /** Emits a job's id when there may be more to read of it. */
  private readonly changes = new EventEmitter().setMaxListeners(0);
  private readonly stopping = new AbortController();
  private readonly turns: Turns;
  private housekeeping: Promise<void> | undefined;

  constructor(
    private readonly host: JobHost,
    private readonly records: JobRecords,
    private readonly admission: Admission,
    private readonly log: Logger,
  ) {
    this.turns = new Turns(host.limits.maxRunningJobs);
  }

  /** Takes up the jobs that an earlier process left unfinished. */
  async start(): Promise<void> {
    const unfinished = await this.records.unfinished();
    if (unfinished.length > 0) this.log.info({ jobs: unfinished.length }, 'Resuming unfinished jobs');
    for (const job of unfinished) this.launch(job, this.admission.readmit());
    this.housekeeping = this.keepHouse();
  }

  /** Resolves once the job would survive a crash. Without a `source`, its rules are the set that it names. */
  async submit(request: Omit<JobSpec, 'inputs'>, intake: Intake, ticket: Ticket, source?: StoredSource): Promise<Job> {
    const draft = await this.records.draft(
      source ?? (await this.host.ruleSets.pin(request.ruleset)) ?? request.ruleset,
    );
    if (!draft) throw ruleSetNotFound(request.ruleset);
    try {
      const inputs = await intake(draft);
      const job = await draft.accept({ ...request, inputs });
      if (!this.stopping.signal.aborted) holdDatasets(inputs, this.host, this.launch(job, ticket.handOver()));
      return { ...job, state: 'queued' };
    } catch (error) {
      await draft.discard().catch((err: unknown) => this.log.error({ err }, 'A refused job could not be removed'));
      throw error;
    }
  }

  /** With an `owner`, only its jobs count. */
  async list(offset: number, limit: number, owner?: string): Promise<Job[]> {
    const wasLive = new Map(this.live);
    const records = await this.records.list(offset, limit, owner);
    return records.filter((job) => !this.isExpired(job)).map((job) => withState(job, wasLive.get(job.id)));
  }

  /** To an `owner`, the jobs of others do not exist. */
  async require(id: string, owner?: string): Promise<Job> {
    const live = this.live.get(id);
    const job = await this.records.get(id);
    if (job && !this.isExpired(job) && (owner === undefined || job.owner === owner)) {
      // A job is shown as done only once its content has gone too.
      if (job.summary) await live?.settled;
      return withState(job, live);
    }
    const expiry = describeLimit(this.host.limits, 'jobTtl');
    throw new ServiceError('job_not_found', `There is no such job. It may have been deleted, or passed ${expiry}.`);
  }

  /** The job each time that there may be more to read of it, and last when it is done. */
  async *watch(id: string, signal: AbortSignal): AsyncGenerator<Job> {
    let isStale = true;
    const onChange = (): void => void (isStale = true);
    this.changes.on(id, onChange);
    try {
      for (;;) {
        if (!isStale) await once(this.changes, id, { signal }).catch(() => signal.throwIfAborted());
        isStale = false;
        const isPutAside = this.stopping.signal.aborted && !this.live.has(id);
        const job = await this.require(id);
        yield job;
        if (job.state === 'done') return;
        if (isPutAside) throw draining();
      }
    } finally {
      this.changes.off(id, onChange);
    }
  }

  /** Follows a job's events as JSON texts, from the one after `after` to the summary. All of them are committed. */
  async *follow(id: string, after: number, signal: AbortSignal): AsyncGenerator<string[]> {
    let seq = after;
    for await (const job of this.watch(id, signal)) {
      for await (const events of this.records.events(id, seq)) {
        seq += events.length;
        yield events;
      }
      // The events were read after the job, so some are missing only if it has been deleted since.
      if (seq < job.seq) await this.require(id);
      if (job.endedAt !== undefined && seq === job.seq) yield [eventJson(seq + 1, 'summary', job.summary!)];
    }
  }

  /** Leaves a job that is done as it is. */
  async cancel(id: string): Promise<Job> {
    const job = await this.require(id);
    if (job.state === 'done') return job;
    if (this.stopping.signal.aborted) throw draining();
    const live = this.live.get(id);
    live?.control.abort(new ServiceError('cancelled', 'The job was cancelled.'));
    await live?.settled;
    return this.require(id);
  }

  async delete(id: string): Promise<void> {
    await this.cancel(id);
    await this.records.delete(id);
    this.live.delete(id);
    this.changes.emit(id);
  }

  /** Puts every unfinished job aside at a commit, for the next start. */
  async stop(): Promise<void> {
    this.stopping.abort(draining());
    const jobs = [...this.live.values()];
    const abort = ({ control }: Live): void => control.abort(this.stopping.signal.reason);
    jobs.filter(({ isRunning }) => !isRunning).forEach(abort);
    const timer = setTimeout(() => jobs.forEach(abort), STOP_PATIENCE_MS);
    await Promise.all([this.housekeeping, ...jobs.map(async ({ settled }) => settled)]);
    clearTimeout(timer);
  }

  /** The result aborts when the job has ended or been put aside. */
  private launch(job: JobRecord, release: () => void): AbortSignal {
    const live: Live = { control: new AbortController(), isRunning: false };
    this.live.set(job.id, live);
    live.settled = this.seeThrough(job, live).finally(() => {
      if (!live.unstored) this.live.delete(job.id);
      // Also ends the scan's deadline.
      live.control.abort();
      release();
      this.changes.emit(job.id);
    });
    return live.control.signal;
  }

  private async seeThrough({ id, priority, ruleset }: JobRecord, live: Live): Promise<void> {
    const { host, records } = this;
    const { signal } = live.control;
    const onCommit = (): void => void this.changes.emit(id);
    try {
      await this.turns.run(priority, signal, () => {
        live.isRunning = true;
        return runJob({ id, host, records, signal, stopping: this.stopping.signal, onCommit });
      });
    } catch (thrown) {
      const error: unknown = signal.aborted ? signal.reason : thrown;
      const problem = toProblem(error);
      // A signal to the whole process group also kills workers, which is no fault of the job's.
      if (this.stopping.signal.aborted && problem.code !== 'cancelled') return;
      if (problem.code !== 'cancelled') this.log.error({ job: id, err: error }, 'A job failed');
      const checkpoint = await records.checkpoint(id).catch(() => undefined);
      const summary = summaryOf(checkpoint?.totals ?? noTotals(host.backend.kind), ruleset, problem);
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
      if (!this.stopping.signal.aborted) await this.records.delete(id);
    }
  }

  private isExpired({ endedAt = Infinity }: JobRecord): boolean {
    return endedAt < Date.now() - this.host.limits.jobTtl;
  }
}

function withState(job: JobRecord, live: Live | undefined): Job {
  const summary = job.summary ?? live?.unstored;
  return summary ? { ...job, summary, state: 'done' } : { ...job, state: live?.isRunning ? 'running' : 'queued' };
}
