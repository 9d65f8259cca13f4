/**
 * A job's head: the one key that says what has been published of it. Whatever else belongs to the job counts only once
 * the head refers to it. These types are stored as JSON, so changing one needs a new format version.
 * Stored names and logs say `part` for a shard.
 */
import type { Caps, CapUse } from '../../protocol/render.js';
import type { Summary, Totals } from '../../protocol/summary.js';
import { addTotals } from '../../scan/totals.js';
import type { Job } from '../jobs/jobs.js';
import { progressOf, type DatasetPin, type JobHeading } from '../store/job-record.js';
import { lengthOf, type Log } from './events.js';
import type { Storage } from './nats/storage.js';

/** Stands in the head's key while the job's inputs arrive. */
export interface Arriving {
  readonly stage: 'arriving';
}

export interface Heading extends JobHeading {
  /** If there are any, the job runs on the node that has them. */
  readonly datasets: readonly DatasetPin[];
  readonly rules: { readonly key: string; readonly object: string };
  /** A hash of `--fingerprint-key`, which the node that runs the job must share. */
  readonly keyCheck: string;
  readonly limits: Pick<Caps, 'countOnly' | 'maxHitsPerRule'> & { readonly timeoutMs?: number | undefined };
}

export interface Plan {
  readonly id: string;
  readonly parts: number;
}

export interface Ongoing {
  readonly stage: 'queued' | 'running';
  readonly heading: Heading;
  readonly log: Log;
  readonly plan?: Plan;
  /** How many shards have been put in the work queue. */
  readonly offered: number;
  /** The first shard that is not wholly published, and how many of its commits and events are. */
  readonly next: { readonly part: number; readonly commits: number; readonly events: number; readonly totals?: Totals };
  /** Of the shards before that one. */
  readonly settled: Totals;
  readonly capUsed: CapUse;
  /** For how long at least one of those shards was being scanned, and until when. */
  readonly spent: { readonly ms: number; readonly until: number };
}

export interface Ended {
  readonly stage: 'done';
  readonly heading: Heading;
  readonly log: Log;
  readonly endedAt: number;
  readonly summary: Summary;
  /** As in `JobRecord`. */
  readonly isDeleted?: boolean;
}

export type Head = Arriving | Ongoing | Ended;

export const headKey = (id: string): string => `${id}.job`;
/** A key or object that goes when the job ends. */
export const workName = (id: string, name: string): string => `${id}.work.${name}`;
/** A key or a name begins with the id of its job. */
export const jobIdIn = (name: string): string => name.split('.', 1)[0]!;

export async function readHead({ jobs }: Storage, id: string): Promise<Head | undefined> {
  return (await jobs.get<Head>(headKey(id)))?.value;
}

export function isOngoing(head: Head | undefined): head is Ongoing {
  return head?.stage === 'queued' || head?.stage === 'running';
}

export function publishedTotals({ settled, next }: Ongoing): Totals {
  return next.totals ? addTotals(settled, next.totals) : settled;
}

export function jobOf(id: string, head: Ongoing | Ended): Job {
  const { owner, sender, labels, receipt, ruleset, priority, createdAt, outline } = head.heading;
  const job = {
    id,
    owner,
    sender,
    labels,
    receipt,
    ruleset,
    priority,
    createdAt,
    outline,
    state: head.stage,
    seq: lengthOf(head.log),
  };
  if (head.stage !== 'done') return { ...job, progress: progressOf(publishedTotals(head)) };
  const { endedAt, summary, isDeleted } = head;
  return { ...job, progress: progressOf(summary), endedAt, summary, isDeleted };
}

/** Whether its shards' hits are capped again as they are published. */
export function isCapped({ limits }: Heading): boolean {
  return !limits.countOnly && limits.maxHitsPerRule !== undefined;
}
