/** One node's work on one task: planning its job if nobody has, scanning the shard, and publishing. */
import { ServiceError, toProblem } from '../../base/errors.js';
import type { Content } from '../../inputs/input.js';
import { deadlineOf } from '../../scan/options.js';
import { openJobInputs } from '../jobs/inputs.js';
import { runJob } from '../jobs/run.js';
import type { ContentRef, JobInput, JobSpec } from '../store/job-record.js';
import { Claim, Displaced, readShard } from './claim.js';
import { copyToDisk } from './content.js';
import { inputsName, requestName } from './draft.js';
import { CHANGED_TOPIC, endJob, tidyAfter } from './ending.js';
import { headKey, isCapped, isOngoing, readHead, workName, type Head, type Ongoing, type Plan } from './head.js';
import type { Storage } from './nats/storage.js';
import type { Task } from './nats/work-queue.js';
import type { NodeContext } from './node.js';
import { listInputs, makePlan, manifestName } from './plan.js';
import { eventsPrefix, publish } from './publish.js';
import { getSource } from './rule-sets.js';
import { openShard, type ShardInput } from './shard-inputs.js';

/** After so many nodes have died on a shard, it runs alone, so that a crash does not count against others. */
const STRIKES_TO_RUN_ALONE = 2;
const MAX_STRIKES = 5;

export interface RunControls {
  /** Ends the work at once. */
  readonly signal: AbortSignal;
  /** Ends it at the next place where it can commit. */
  readonly stopping: AbortSignal;
  /** Resolves when no other task runs on this node. */
  readonly beAlone: () => Promise<void>;
}

export class ShardRun {
  private readonly storage: Storage;
  private readonly id: string;
  private claim: Claim | undefined;
  private scanStart = Infinity;

  constructor(
    private readonly node: NodeContext,
    private readonly task: Task,
    private readonly controls: RunControls,
  ) {
    this.storage = node.storage.patient(controls.signal);
    this.id = task.job;
  }

  /** Finishes the task or hands it back, unless another node has it now. If it throws, it has done neither. */
  async settle(): Promise<void> {
    const { storage, id, task, node } = this;
    try {
      await this.work();
    } catch (error) {
      const head = await readHead(storage, id);
      if (!isOngoing(head)) {
        await tidyAfter(storage, id, head);
      } else if (error instanceof Displaced) {
        node.log.warn({ job: id, part: task.shard }, error.message);
        return;
      } else if (this.isInterruption(error)) {
        await this.claim?.release();
        task.handBack(0);
        return;
      } else {
        // A run that has been taken over must not fail the job.
        await this.claim?.confirm();
        node.log.error({ job: id, err: error }, 'A job failed');
        await endJob(storage, id, toProblem(error));
      }
    }
    task.finish();
  }

  private isInterruption(error: unknown): boolean {
    // A signal to the whole process group also kills workers, which is no fault of the job's.
    if (this.controls.stopping.aborted) return true;
    // Nor is the time that was spent waiting for NATS.
    return error instanceof ServiceError && error.code === 'timeout' && this.storage.link.upSince > this.scanStart;
  }

  private async work(): Promise<void> {
    const { storage, id, node, controls } = this;
    const { shard } = this.task;
    const head = await readHead(storage, id);
    if (!isOngoing(head)) return tidyAfter(storage, id, head);
    if (head.heading.keyCheck !== node.keyCheck) {
      const detail = 'The job was accepted under another --fingerprint-key than that of a node which was to run it.';
      throw new ServiceError('worker_failed', detail);
    }
    const strikes = (await readShard(storage, id, shard))?.value.strikes ?? 0;
    if (strikes >= MAX_STRIKES) {
      const detail = `${strikes} nodes in a row died or fell silent at the same place in the job.`;
      throw new ServiceError('worker_failed', detail);
    }
    if (strikes >= STRIKES_TO_RUN_ALONE) await controls.beAlone();
    const claim = (this.claim = await Claim.take(storage, id, shard));
    if (!claim.state.result) {
      const plan = head.plan ?? (await this.plan(head));
      // Offers the other shards, and publishes what a run that died had committed.
      if (shard === 0 || claim.state.commits > 0) await this.publish();
      await this.scan(head, plan, claim);
    }
    await this.publish();
  }

  private publish(): Promise<void> {
    return publish(this.storage, this.id, this.node.host);
  }

  private async plan({ heading }: Ongoing): Promise<Plan> {
    const { storage, id } = this;
    const { host, shardBytes } = this.node;
    const edit = async (change: (head: Ongoing) => Partial<Ongoing>): Promise<Ongoing> => {
      const head = await storage.jobs.change<Head>(headKey(id), (was) =>
        isOngoing(was) && !was.plan ? { ...was, ...change(was) } : undefined,
      );
      if (!isOngoing(head)) throw new Error('The job has ended');
      return head;
    };
    await edit(() => ({ stage: 'running' }));
    storage.link.announce(CHANGED_TOPIC, id);
    if (heading.datasets.length > 0) return (await edit(() => ({ plan: { id: 'whole', parts: 1 } }))).plan!;

    const inputs = await storage.objects.getJson<JobInput[]>(inputsName(id));
    const deadline = deadlineOf(heading.limits, host.limits);
    const listing = new AbortController();
    const signal = AbortSignal.any([this.controls.signal, listing.signal]);
    const timer = setTimeout(() => listing.abort(deadline.error()), deadline.ms);
    this.scanStart = Date.now();
    const plan = await makePlan(storage.objects, id, listInputs(inputs, host, signal), shardBytes).finally(() =>
      clearTimeout(timer),
    );
    const spent = { ms: Date.now() - Math.max(this.scanStart, storage.link.upSince), until: Date.now() };
    return (await edit(() => ({ plan, spent }))).plan!;
  }

  private async scan({ heading }: Ongoing, plan: Plan, claim: Claim): Promise<void> {
    const { id, controls } = this;
    const { objects } = this.storage;
    const { host, disk, log } = this.node;
    const { signal } = controls;
    const { shard } = this.task;
    const isWhole = heading.datasets.length > 0;
    const listed = await objects.getJson<JobInput[] | ShardInput[]>(
      isWhole ? inputsName(id) : manifestName(id, plan.id, shard),
    );
    const refs = listed.flatMap((input) => ('content' in input ? [input.content] : []));
    log.debug({ job: id, part: shard, parts: plan.parts }, 'Scanning a part of a job');
    const copy = refs.length > 0 ? await copyToDisk(objects, id, refs, disk, signal) : undefined;
    try {
      const contentOf = (ref: ContentRef): Content => copy!.content(ref);
      // With `maxHitsPerRule`, a capped copy of the events is published, so these go when the job ends.
      const prefix = isCapped(heading) ? workName(id, 'events') : eventsPrefix(id);
      await runJob({
        id,
        host,
        signal,
        stopping: controls.stopping,
        request: await objects.getJson<Omit<JobSpec, 'inputs'>>(requestName(id)),
        rules: () => host.ruleSets.byKey(heading.rules.key, () => getSource(objects, heading.rules.object)),
        checkpoint: claim.state.checkpoint,
        writer: claim.writer(prefix, () => this.scanStart),
        inputsFrom: (place) => {
          this.scanStart = Date.now();
          return isWhole
            ? openJobInputs(listed as JobInput[], place, host, contentOf, signal)
            : openShard(listed as ShardInput[], place, host, contentOf, signal);
        },
        onCommit: () => this.publish(),
      });
    } finally {
      await copy?.discard();
    }
  }
}
