/** Jobs as callers meet them. Where they are kept and who runs them is left to the embedded store or a cluster. */
import { EventEmitter, once } from 'node:events';
import type { Logger } from 'pino';
import { ServiceError } from '../../base/errors.js';
import { describeLimit } from '../../base/limits.js';
import { ownerOf } from '../../dispatch/origin.js';
import type { MediaType } from '../../protocol/render.js';
import type { Summary } from '../../protocol/summary.js';
import { Output } from '../../render/output.js';
import type { Compiled } from '../../rules/compile.js';
import type { RuleSet } from '../../rules/rule-set.js';
import type { StoredSource } from '../../rules/source.js';
import { draining, type Admission, type Ticket } from '../../scan/admission.js';
import { Rendering } from '../../scan/rendering.js';
import { eventCountOf, firstSeqOf, linesBetween } from '../store/event-lines.js';
import type { FirstAnswer, Idempotent } from '../store/idempotent.js';
import type { Intake } from '../store/intake.js';
import { JOB_ID, type JobFilter, type JobInput, type JobRecord, type JobSpec } from '../store/job-record.js';
import type { View } from '../store/scopes.js';
import { ruleSetNotFound } from '../store/set-names.js';
import type { JobDraft } from '../store/store.js';
import { outlineOf } from './outline.js';
import type { JobHost } from './run.js';

export const JOB_STATES = ['queued', 'running', 'done'] as const;
export const MAX_SWEEP_INTERVAL_MS = 60_000;

export interface Job extends JobRecord {
  readonly state: (typeof JOB_STATES)[number];
}

export interface Submission {
  readonly intake: Intake;
  readonly ticket: Ticket;
  readonly view: View;
  readonly inline?: { compiled: Compiled; source: () => Promise<StoredSource> } | undefined;
  readonly idempotent?: Idempotent | undefined;
}

export interface ListFilter extends JobFilter {
  /** Any of these. */
  readonly states?: readonly Job['state'][] | undefined;
}

/** The events whose `seq` is above `after` and at most `last`. */
export interface Page {
  readonly after: number;
  readonly last: number;
}

type Followed = { seq: number } & ({ lines: Buffer; summary?: never } | { lines?: never; summary: Summary });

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
  /** How many jobs are kept, by state. */
  abstract count(): Promise<Record<Job['state'], number>>;
  /** Leaves a job that is done as it is. */
  async cancel(id: string): Promise<Job> {
    const job = await this.require(id);
    if (job.state === 'done') return job;
    await this.end(id, new ServiceError('cancelled', 'The job was cancelled.'));
    return this.require(id);
  }

  /** Nobody finds the job any more. Its data goes once the answers that are being sent have ended. */
  abstract delete(id: string): Promise<void>;

  /** Resolves once the job would survive a crash. Without `inline` rules, its rules are the set that it names. */
  async submit(
    request: Omit<JobSpec, 'inputs' | 'owner'>,
    { intake, ticket, inline, view, idempotent }: Submission,
  ): Promise<Job> {
    const source = await inline?.source();
    const draft = await this.draft(source ?? (await this.host.ruleSets.pin(request.ruleset, view)));
    if (!draft) throw ruleSetNotFound(request.ruleset);
    try {
      const inputs = await intake(draft);
      const job = await draft.accept({
        ...request,
        owner: ownerOf(request.origin?.sender),
        inputs,
        outline: await outlineOf(inputs, inline?.compiled),
        receipt: idempotent?.receipt,
        hasSetDefaults: true,
      });
      if (!this.stopping.signal.aborted) this.launch(job, inputs, ticket.handOver());
      return { ...job, state: 'queued' };
    } catch (error) {
      await draft.discard().catch((err: unknown) => this.log.error({ err }, 'A refused job could not be removed'));
      throw error;
    }
  }

  /** The job that has this receipt's key, as it was when it was accepted. */
  async firstAnswer(key: string): Promise<FirstAnswer<Job> | undefined> {
    const job = await this.withReceipt(key);
    if (!job) return undefined;
    // It has expired, and no sweep has come by yet.
    if (this.isGone(job)) return this.remove(job.id).then(() => undefined);
    const answer = { ...job, progress: { inputs: 0, bytes: 0, hits: 0 }, seq: 0, state: 'queued' as const };
    delete answer.endedAt;
    delete answer.summary;
    return { digest: job.receipt!.digest, answer };
  }

  async list(offset: number, limit: number, filter: ListFilter = {}): Promise<Job[]> {
    return (await this.page(offset, limit, filter)).filter((job) => !this.isGone(job));
  }

  /** To an `owner`, the jobs of others do not exist. */
  async require(id: string, owner?: string): Promise<Job> {
    const job = await this.find(id);
    if (job && !this.isGone(job) && (owner === undefined || job.owner === owner)) return job;
    throw this.notFound();
  }

  /** The same, and until `signal` aborts the job can be followed to its end, even if it is deleted or expires. */
  open(id: string, owner: string | undefined, signal: AbortSignal): Promise<Job> {
    if (JOB_ID.test(id) && !signal.aborted) signal.addEventListener('abort', this.keep(id), { once: true });
    return this.require(id, owner);
  }

  /** The job when it is done, or as it is after `ms`. */
  async wait(job: Job, ms: number, signal: AbortSignal): Promise<Job> {
    const timeUp = new AbortController();
    const end = (): void => timeUp.abort();
    const timer = setTimeout(end, ms);
    signal.addEventListener('abort', end, { once: true });
    try {
      for await (const latest of this.watch(job.id, timeUp.signal)) job = latest;
      return job;
    } catch (error) {
      if (!timeUp.signal.aborted) throw error;
      // Not every change is announced.
      return await this.stored(job.id);
    } finally {
      clearTimeout(timer);
    }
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
        const job = await this.stored(id, signal);
        yield job;
        if (job.state === 'done') return;
        if (isPutAside) throw draining();
      }
    } finally {
      this.changes.off(id, onChange);
    }
  }

  /** A job's committed events after `after` and then its summary, as a stream. */
  async *stream(id: string, after: number, mediaType: MediaType, signal: AbortSignal): AsyncGenerator<Buffer> {
    const rendering = new Rendering(this.host.renderers, { mediaType, set: undefined });
    try {
      for await (const { lines, seq, summary } of this.follow(id, after, signal)) {
        if (!lines) yield new Output(mediaType, { seq }).summary(summary).take();
        else if (mediaType === 'application/x-ndjson' && firstSeqOf(lines) === seq + 1) yield lines;
        else yield* rendering.render([{ type: 'events', bytes: lines, seq }]);
      }
    } finally {
      rendering.close();
    }
  }

  /** A finished job's results as one document. Its events are stored in order, so nothing is sorted or gathered. */
  async *document(
    job: Job,
    mediaType: MediaType,
    set: RuleSet | undefined,
    signal: AbortSignal,
  ): AsyncGenerator<Buffer> {
    const rendering = new Rendering(this.host.renderers, { mediaType, set, maxHits: this.host.limits.maxJsonHits });
    try {
      for await (const { lines, seq } of this.follow(job.id, 0, signal)) {
        if (lines) yield* rendering.render([{ type: 'events', bytes: lines, seq }]);
        if (rendering.isFull) break;
      }
      const { output, counts } = await rendering.status();
      const summary = { ...job.summary! };
      if (rendering.isFull) {
        const isCut = ([id, count]: [string, number]): boolean =>
          !Object.hasOwn(counts.hitsByRule, id) || counts.truncatedRules.includes(id) || count > counts.hitsByRule[id]!;
        summary.truncatedRules = Object.entries(summary.hitsByRule)
          .filter(isCut)
          .map(([id]) => id)
          .sort();
        if (summary.status === 'complete') summary.status = 'partial';
      }
      yield new Output(mediaType, output).summary(summary).take();
    } finally {
      rendering.close();
    }
  }

  /** A part of a finished job's results as JSON, with the summary of the whole. */
  async *pageOf(job: Job, { after, last }: Page, signal: AbortSignal): AsyncGenerator<Buffer> {
    const mediaType = 'application/json';
    const rendering = new Rendering(this.host.renderers, { mediaType, set: undefined });
    try {
      for await (const { lines, seq } of this.follow(job.id, after, signal)) {
        if (!lines) break;
        const isLast = seq + eventCountOf(lines) >= last;
        const bytes = linesBetween(lines, 0, firstSeqOf(lines) - 1 + last - seq);
        yield* rendering.render([{ type: 'events', bytes, seq }]);
        if (isLast) break;
      }
      const { output } = await rendering.status();
      yield new Output(mediaType, output).summary(job.summary!, last < job.seq ? last : undefined).take();
    } finally {
      rendering.close();
    }
  }

  /** `seq` is that of the event before. A cluster's lines are numbered within their shard. */
  private async *follow(id: string, after: number, signal: AbortSignal): AsyncGenerator<Followed> {
    let seq = after;
    for await (const job of this.watch(id, signal)) {
      try {
        for await (const lines of this.events(id, seq, signal)) {
          const before = seq;
          seq += eventCountOf(lines);
          yield { lines, seq: before };
        }
      } catch (error) {
        // If the job has just been deleted, that is the cause to report.
        await this.stored(id, signal);
        throw error;
      }
      // The events were read after the job, so some are missing only if it has been deleted since.
      if (seq < job.seq) await this.stored(id);
      if (job.endedAt !== undefined && seq === job.seq) yield { summary: job.summary!, seq };
    }
  }

  /** Puts every job that runs here aside at a commit, for the next start or another node. */
  async stop(): Promise<void> {
    this.stopping.abort(draining());
    await this.putAside();
  }

  protected abstract putAside(): Promise<void>;
  protected abstract end(id: string, reason: ServiceError): Promise<void>;
  /** Whether the service is stopping, and the job will have no more events here. */
  protected abstract isPutAside(id: string): boolean;
  /** These three do what `draft`, `list` and `events` of `LocalJobs` say. */
  protected abstract draft(rules: string | StoredSource): Promise<JobDraft | undefined>;
  protected abstract page(offset: number, limit: number, filter: ListFilter): Promise<Job[]>;
  protected abstract events(id: string, after: number, patience: AbortSignal): AsyncIterable<Buffer>;
  /** With `patience`, a store that is away is waited for until that aborts. */
  protected abstract find(id: string, patience?: AbortSignal): Promise<Job | undefined>;
  protected abstract withReceipt(key: string): Promise<JobRecord | undefined>;
  /** Deletes a job that has ended. */
  protected abstract remove(id: string): Promise<void>;
  /** Keeps the job's events from being removed until the result is called. */
  protected abstract keep(id: string): () => void;
  /** Sees that an accepted job runs. Keeps its datasets until it ends, and then calls `release`. */
  protected abstract launch(job: JobRecord, inputs: readonly JobInput[], release: () => void): void;

  /** Also one that is only kept for its readers. */
  private async stored(id: string, patience?: AbortSignal): Promise<Job> {
    const job = await this.find(id, patience);
    if (!job) throw this.notFound();
    return job;
  }

  private notFound(): ServiceError {
    const expiry = describeLimit(this.host.limits, 'jobTtl');
    return new ServiceError('job_not_found', `There is no such job. It may have been deleted, or passed ${expiry}.`);
  }

  private isGone({ endedAt = Infinity, isDeleted = false }: JobRecord): boolean {
    return isDeleted || endedAt < Date.now() - this.host.limits.jobTtl;
  }
}
