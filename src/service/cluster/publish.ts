/**
 * Publishes what the shards have committed, in the order of the shards, and offers further shards as it goes. Any node
 * does this after a commit of its own. Each step is one compare-and-set of the head, so no event is published twice.
 */
import { toProblem } from '../../base/errors.js';
import type { Limits } from '../../base/limits.js';
import { deadlineOf } from '../../scan/options.js';
import { Rendering } from '../../scan/rendering.js';
import { addTotals } from '../../scan/totals.js';
import type { JobHost } from '../jobs/run.js';
import { readShard, type ShardState } from './claim.js';
import { CHANGED_TOPIC, ended, tidyAfter } from './ending.js';
import { extendLog, lengthOf, rangesAfter, readLog, SeriesWriter, type EventRange } from './events.js';
import { headKey, isCapped, isOngoing, readHead, type Head, type Ongoing } from './head.js';
import { MissingObject } from './nats/objects.js';
import type { Storage } from './nats/storage.js';

/** How far past the first unfinished shard the others may be. It also keeps one job from filling the queue. */
const OPEN_SHARDS = 128;

export const eventsPrefix = (id: string): string => `${id}.events`;

export async function publish(storage: Storage, id: string, host: JobHost): Promise<void> {
  for (;;) {
    const stored = await storage.jobs.get<Head>(headKey(id));
    if (!isOngoing(stored?.value)) return tidyAfter(storage, id, stored?.value);
    let head = await offerMore(storage, id, stored.value);
    try {
      head ??= await withNewCommits(storage, id, stored.value, host);
    } catch (error) {
      // Another node may have ended the job meanwhile, and removed what its shards wrote.
      if (!(error instanceof MissingObject) || isOngoing(await readHead(storage, id))) throw error;
    }
    if (!head) return;
    if (!(await storage.jobs.swap(headKey(id), head, stored))) continue;
    storage.link.announce(CHANGED_TOPIC, id);
    // The rest of an unfinished shard is for its own node to publish.
    if (isOngoing(head) && head.next.commits > stored.value.next.commits && head.next.part === stored.value.next.part)
      return;
  }
}

async function offerMore({ work }: Storage, id: string, head: Ongoing): Promise<Head | undefined> {
  const offered = Math.min(head.plan?.parts ?? 0, head.next.part + OPEN_SHARDS);
  if (offered <= head.offered) return undefined;
  for (let shard = head.offered; shard < offered; shard++) await work.offer(head.heading, id, shard);
  return { ...head, offered };
}

async function withNewCommits(storage: Storage, id: string, head: Ongoing, host: JobHost): Promise<Head | undefined> {
  const { next, heading } = head;
  const state = (await readShard(storage, id, next.part))?.value;
  if (!state || state.commits <= next.commits) return undefined;
  const fresh = rangesAfter(state.spans, next.events);
  const { spans, ...caps } = isCapped(heading) ? await capped(storage, id, fresh, head, host) : { spans: fresh };
  const taken = { ...head, ...caps, log: await extendLog(storage.objects, id, head.log, spans) };
  if (state.result) return pastShard(taken, state.result, host.limits);
  return {
    ...taken,
    next: { ...next, commits: state.commits, events: lengthOf(state), totals: state.checkpoint!.totals },
  };
}

function pastShard(head: Ongoing, { totals, from, to }: NonNullable<ShardState['result']>, limits: Limits): Head {
  const { ms, until } = head.spent;
  const past = {
    ...head,
    next: { part: head.next.part + 1, commits: 0, events: 0 },
    settled: addTotals(head.settled, totals),
    spent: { ms: ms + Math.max(0, to - Math.max(from, until)), until: Math.max(to, until) },
  };
  const { parts: shards } = head.plan!;
  const deadline = deadlineOf(head.heading.limits, limits);
  // A single shard has had the timer of its own scan.
  if (shards > 1 && past.spent.ms > deadline.ms) return ended(past, toProblem(deadline.error()));
  return past.next.part === shards ? ended(past) : past;
}

/** A shard caps its own hits, but cannot know how many the shards before it will have. */
async function capped(
  { objects }: Storage,
  id: string,
  spans: EventRange[],
  { heading, capUsed, settled }: Ongoing,
  { renderers }: JobHost,
): Promise<Pick<Ongoing, 'capUsed' | 'settled'> & { spans: EventRange[] }> {
  const copy = new SeriesWriter(objects, eventsPrefix(id));
  const rendering = new Rendering(renderers, {
    ...heading.limits,
    capUsed,
    mediaType: 'application/x-ndjson',
    set: undefined,
  });
  try {
    for await (const bytes of readLog(objects, { spans }, 0)) {
      for await (const lines of rendering.render([{ type: 'events', bytes, seq: copy.seq }])) await copy.add(lines);
    }
    const status = await rendering.status();
    const truncatedRules = [...new Set([...settled.truncatedRules, ...status.counts.truncatedRules])];
    return { spans: await copy.flush(), capUsed: status.capUsed, settled: { ...settled, truncatedRules } };
  } finally {
    rendering.close();
  }
}
