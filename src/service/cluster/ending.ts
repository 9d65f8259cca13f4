/** Ends jobs, and removes what they no longer need. A sweep finishes whatever is cut short here. */
import type { Problem } from '../../base/errors.js';
import { summaryOf } from '../../scan/totals.js';
import { withSkips } from '../store/event-lines.js';
import { readLog } from './events.js';
import {
  headKey,
  isOngoing,
  publishedTotals,
  readHead,
  workName,
  type Ended,
  type Head,
  type Ongoing,
} from './head.js';
import { isHeld } from './holders.js';
import type { Storage } from './nats/storage.js';

/** Both are announced with a job's id. */
export const CHANGED_TOPIC = 'changed';
export const ENDED_TOPIC = 'ended';

export function ended(head: Ongoing, problem?: Problem, totals = publishedTotals(head)): Ended {
  const { heading, log } = head;
  const summary = summaryOf(totals, heading.ruleset, problem);
  return { stage: 'done', heading, log, endedAt: Date.now(), summary };
}

/** Ends a job with what has been published of it. Does nothing to one that has ended. */
export async function endJob(storage: Storage, id: string, problem: Problem): Promise<void> {
  const head = await storage.jobs.change<Head>(headKey(id), async (was) => {
    if (!isOngoing(was)) return undefined;
    // The unfinished shard has only counted its skips. If they cannot be read, the job must end all the same.
    const totals = publishedTotals(was);
    const listed = await withSkips(totals, () => readLog(storage.objects, was.log, 0)).catch(() => totals);
    return ended(was, problem, listed);
  });
  await tidyAfter(storage, id, head);
}

/** For a job that has ended or, without a `head`, has gone. Its tasks are dropped as they are delivered. */
export async function tidyAfter(storage: Storage, id: string, head: Head | undefined): Promise<void> {
  storage.link.announce(ENDED_TOPIC, id);
  const pattern = head ? workName(id, '>') : `${id}.>`;
  await storage.objects.remove(pattern);
  await storage.jobs.remove(pattern);
}

/** Only the revision that was read is removed, so a job that has just been accepted stays. */
export async function abandonUpload(storage: Storage, id: string): Promise<void> {
  const stored = await storage.jobs.get<Head>(headKey(id));
  if (stored?.value.stage === 'arriving') await storage.jobs.removeRevision(stored);
  if (!(await readHead(storage, id))) await tidyAfter(storage, id, undefined);
}

/** What a node holds while it sends a job's hits. */
export const readingOf = (id: string): string => `${id}.reading`;
/** An empty key, by which a sweep finds a deleted job whose last reader has died. */
export const deletedKey = (id: string): string => `${id}.deleted`;

/** For a job that has ended: nobody finds it any more, and it is removed unless some node is sending its hits. */
export async function deleteJob(storage: Storage, id: string): Promise<void> {
  const { jobs, link } = storage;
  await jobs.swap(deletedKey(id), {});
  // A reader holds the job before it reads the head, so it either answers below or finds the job deleted.
  await jobs.change<Head>(headKey(id), (was) =>
    was?.stage === 'done' && !was.isDeleted ? { ...was, isDeleted: true } : undefined,
  );
  if (await isHeld(link, readingOf(id))) await jobs.remove(`${id}.listed.>`);
  else await removeJob(storage, id);
}

export async function removeJob(storage: Storage, id: string): Promise<void> {
  // First, so that no job is seen without its events.
  await storage.jobs.remove(headKey(id));
  await tidyAfter(storage, id, undefined);
}
