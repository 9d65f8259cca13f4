/** Removes what has expired or was abandoned, and mends what a crash cut short. Every node sweeps, in any order. */
import { ServiceError, toProblem } from '../../base/errors.js';
import { formatAmount } from '../../base/limits.js';
import { readShard } from './claim.js';
import { abandonUpload, deletedKey, deleteJob, endJob, readingOf, removeJob, tidyAfter } from './ending.js';
import { headKey, isOngoing, jobIdIn, readHead, workName } from './head.js';
import { Absences, DATASET_PATIENCE, isHeld, UPLOAD_PATIENCE } from './holders.js';
import { Outage } from './nats/faults.js';
import type { NodeContext } from './node.js';
import { publish } from './publish.js';
import { RECEIPTS, sweepReceipts } from './receipts.js';

/** Looking for what belongs to no job means listing everything, so it is done only once in so many sweeps. */
const SWEEPS_PER_SEARCH = 10;

export class Sweeper {
  private readonly absences: Absences;
  /** When each finished job ended, so that it need not be read again. */
  private endings = new Map<string, number>();
  private sweeps = 0;

  constructor(
    private readonly node: NodeContext,
    private readonly stopping: AbortSignal,
  ) {
    this.absences = new Absences(node.storage.link);
  }

  /** As far as the last sweep saw. */
  hasEnded(id: string): boolean {
    return this.endings.has(id);
  }

  async sweep(): Promise<void> {
    const { storage, ruleSets } = this.node;
    const { jobs, objects } = storage;
    this.absences.beginSweep();
    const ids = (await jobs.keys(headKey('*'))).map(jobIdIn);
    this.endings = new Map(ids.flatMap((id) => (this.endings.has(id) ? [[id, this.endings.get(id)!]] : [])));
    await this.forEach(ids, (id) => this.visit(id));
    await this.forEach((await jobs.keys(deletedKey('*'))).map(jobIdIn), (id) => deleteJob(storage, id));

    const owners = async (pattern: string): Promise<string[]> =>
      [...(await jobs.keys(pattern)), ...(await objects.names(pattern))]
        .map(jobIdIn)
        .filter((id) => id !== 'rules' && id !== RECEIPTS);
    const known = new Set(ids);
    const suspects = (await owners(workName('*', '>'))).filter((id) => this.endings.has(id) || !known.has(id));
    const isSearching = this.sweeps++ % SWEEPS_PER_SEARCH === 0;
    const strays = isSearching ? (await owners('*.>')).filter((id) => !known.has(id)) : [];
    await this.forEach(new Set([...suspects, ...strays]), async (id) => {
      const head = await readHead(storage, id);
      if (!head || head.stage === 'done') await tidyAfter(storage, id, head);
    });
    if (isSearching) await sweepReceipts(storage, Date.now() - this.node.host.limits.jobTtl, this.stopping);
    await storage.work.prune(async (id) => {
      const head = await readHead(storage, id);
      return isOngoing(head) ? head.next.part : Infinity;
    });
    await ruleSets.sweep(this.absences);
    await this.node.host.ruleSets.refreshAll();
  }

  /** One job that cannot be dealt with does not hold up the others. */
  private async forEach(ids: Iterable<string>, visit: (id: string) => Promise<void>): Promise<void> {
    for (const id of ids) {
      this.stopping.throwIfAborted();
      await visit(id).catch((err: unknown) => {
        if (err instanceof Outage) throw err;
        this.node.log.error({ job: id, err }, 'A job could not be swept');
      });
    }
  }

  private async visit(id: string): Promise<void> {
    const { storage, host } = this.node;
    const head = this.endings.has(id) ? undefined : await readHead(storage, id);
    if (head?.stage === 'done') {
      this.endings.set(id, head.endedAt);
    } else if (!isOngoing(head)) {
      if (head && (await this.absences.hasLasted(id, UPLOAD_PATIENCE))) await abandonUpload(storage, id);
    } else if (head.heading.datasets.length === 0) {
      const shard = head.next.part;
      if ((await readShard(storage, id, shard))?.value.result) await publish(storage, id, host);
      else await storage.work.offer(head.heading, id, shard);
    } else if (await this.absences.hasLasted(id, DATASET_PATIENCE)) {
      const patience = formatAmount(DATASET_PATIENCE * storage.link.layout.ackWaitMs, 'ms');
      const detail = `No node has had the job's datasets for ${patience}.`;
      await endJob(storage, id, toProblem(new ServiceError('dataset_not_found', detail)));
    }
    const isExpired = (this.endings.get(id) ?? Infinity) < Date.now() - host.limits.jobTtl;
    if (isExpired && !(await isHeld(storage.link, readingOf(id)))) await removeJob(storage, id);
  }
}
