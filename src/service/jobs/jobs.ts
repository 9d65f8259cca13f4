/** Jobs as callers meet them. Where they are kept and who runs them is left to the embedded store or a cluster. */
import { EventEmitter, once } from 'node:events';
import type { Logger } from 'pino';
import { ServiceError } from '../../base/errors.js';
import { describeLimit } from '../../base/limits.js';
import { eventJson } from '../../render/formats.js';
import type { StoredSource } from '../../rules/source.js';
import { draining, type Admission, type Ticket } from '../../scan/admission.js';
import type { Intake } from '../store/intake.js';
import type { JobInput, JobRecord, JobSpec } from '../store/job-record.js';
import { ruleSetNotFound } from '../store/set-names.js';
import type { JobDraft } from '../store/store.js';
import type { JobHost } from './run.js';

export const JOB_STATES = ['queued', 'running', 'done'] as const;
export const MAX_SWEEP_INTERVAL_MS = 60_000;

export interface Job extends JobRecord {
  readonly state: (typeof JOB_STATES)[number];
}

export function cancellation(): ServiceError {
  return new ServiceError('cancelled', 'The job was cancelled.');
}

export abstract class Jobs {
  /** Emits a job's id when there may be more to read of it. */
  protected readonly changes = new EventEmitter().setMaxListeners(0);
  protected readonly stopping = new AbortController();

  constructor(
    protected readonly host: JobHost,
    protected readonly admission: Admission,
    protected readonly log: Logger,
  ) {}

  /** Takes up the jobs that are unfinished. */
  abstract start(): Promise<void>;
  /** Leaves a job that is done as it is. */
  abstract cancel(id: string): Promise<Job>;
  abstract delete(id: string): Promise<void>;

  /** Resolves once the job would survive a crash. Without a `source`, its rules are the set that it names. */
  async submit(request: Omit<JobSpec, 'inputs'>, intake: Intake, ticket: Ticket, source?: StoredSource): Promise<Job> {
    const draft = await this.draft(source ?? (await this.host.ruleSets.pin(request.ruleset)) ?? request.ruleset);
    if (!draft) throw ruleSetNotFound(request.ruleset);
    try {
      const inputs = await intake(draft);
      const job = await draft.accept({ ...request, inputs });
      if (!this.stopping.signal.aborted) this.launch(job, inputs, ticket.handOver());
      return { ...job, state: 'queued' };
    } catch (error) {
      await draft.discard().catch((err: unknown) => this.log.error({ err }, 'A refused job could not be removed'));
      throw error;
    }
  }

  /** With an `owner`, only its jobs count. */
  async list(offset: number, limit: number, owner?: string): Promise<Job[]> {
    return (await this.page(offset, limit, owner)).filter((job) => !this.isExpired(job));
  }

  /** To an `owner`, the jobs of others do not exist. */
  async require(id: string, owner?: string): Promise<Job> {
    return this.visible(await this.find(id), owner);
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
        const isPutAside = this.isPutAside(id);
        const job = this.visible(await this.find(id, signal));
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
      try {
        for await (const events of this.events(id, seq, signal)) {
          seq += events.length;
          yield events;
        }
      } catch (error) {
        // If the job has just been deleted, that is the cause to report.
        this.visible(await this.find(id, signal));
        throw error;
      }
      // The events were read after the job, so some are missing only if it has been deleted since.
      if (seq < job.seq) await this.require(id);
      if (job.endedAt !== undefined && seq === job.seq) yield [eventJson(seq + 1, 'summary', job.summary!)];
    }
  }

  /** Puts every job that runs here aside at a commit, for the next start or another node. */
  async stop(): Promise<void> {
    this.stopping.abort(draining());
    await this.putAside();
  }

  protected abstract putAside(): Promise<void>;
  /** Whether the service is stopping, and has nothing more to say of the job. */
  protected abstract isPutAside(id: string): boolean;
  /** These three are as in `JobRecords`. */
  protected abstract draft(rules: string | StoredSource): Promise<JobDraft | undefined>;
  protected abstract page(offset: number, limit: number, owner?: string): Promise<Job[]>;
  protected abstract events(id: string, after: number, patience: AbortSignal): AsyncIterable<string[]>;
  /** With `patience`, a store that is away is waited for until that aborts. */
  protected abstract find(id: string, patience?: AbortSignal): Promise<Job | undefined>;
  /** Sees that an accepted job runs. Keeps its datasets until it ends, and then calls `release`. */
  protected abstract launch(job: JobRecord, inputs: readonly JobInput[], release: () => void): void;

  private visible(job: Job | undefined, owner?: string): Job {
    if (job && !this.isExpired(job) && (owner === undefined || job.owner === owner)) return job;
    const expiry = describeLimit(this.host.limits, 'jobTtl');
    throw new ServiceError('job_not_found', `There is no such job. It may have been deleted, or passed ${expiry}.`);
  }

  private isExpired({ endedAt = Infinity }: JobRecord): boolean {
    return endedAt < Date.now() - this.host.limits.jobTtl;
  }
}
