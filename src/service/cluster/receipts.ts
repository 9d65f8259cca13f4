/** The receipts of requests with an `Idempotency-Key`, where every node finds them. */
import { setTimeout as sleep } from 'node:timers/promises';
import type { SharedAdditions } from '../datasets/additions.js';
import type { FirstAnswer } from '../store/idempotent.js';
import { abandonUpload } from './ending.js';
import { readHead, type Ended, type Ongoing } from './head.js';
import { isHeld } from './holders.js';
import { Outage } from './nats/faults.js';
import type { Storage } from './nats/storage.js';

/** The first word of their keys, where others have a job's id. */
export const RECEIPTS = 'receipts';
const jobKey = (key: string): string => `${RECEIPTS}.jobs.${key}`;
const additionKey = (key: string): string => `${RECEIPTS}.additions.${key}`;
const POLL_MS = 20;

/** It is written just before the job's head, and counts only once that says the job is accepted. */
interface JobReceipt {
  readonly id: string;
}

type Addition<Answer> = FirstAnswer<Answer> & { readonly addedAt: number };

/** Waits for a job that is being accepted. A receipt that leads to no job is removed. */
export async function jobWithReceipt(
  storage: Storage,
  key: string,
): Promise<{ id: string; head: Ongoing | Ended } | undefined> {
  for (;;) {
    const receipt = await storage.jobs.get<JobReceipt>(jobKey(key));
    if (!receipt) return undefined;
    const { id } = receipt.value;
    const head = await readHead(storage, id);
    if (!head || (head.stage === 'done' && head.isDeleted)) await storage.jobs.removeRevision(receipt);
    else if (head.stage !== 'arriving') return { id, head };
    else if (await isHeld(storage.link, id)) await sleep(POLL_MS);
    else await abandonUpload(storage, id);
  }
}

/** If another job has the key, the request is given that one's answer. Only if it has gone again is this error seen. */
export async function claimReceipt(storage: Storage, key: string, id: string): Promise<void> {
  if (!(await storage.jobs.swap<JobReceipt>(jobKey(key), { id }))) throw new Outage();
}

export function sharedAdditions({ jobs }: Storage): SharedAdditions {
  return {
    get: async <Answer>(key: string) => (await jobs.get<Addition<Answer>>(additionKey(key)))?.value,
    put: async (key, first) => {
      await jobs.swap(additionKey(key), { ...first, addedAt: Date.now() });
    },
    remove: (key) => jobs.remove(additionKey(key)),
  };
}

/** Removes those of jobs that have gone, and of additions from before `time`. */
export async function sweepReceipts(storage: Storage, time: number, stopping: AbortSignal): Promise<void> {
  const { jobs } = storage;
  for (const key of await jobs.keys(`${RECEIPTS}.*.*`)) {
    stopping.throwIfAborted();
    const stored = await jobs.get<JobReceipt | Addition<unknown>>(key);
    if (!stored) continue;
    const { value } = stored;
    if ('id' in value ? !(await readHead(storage, value.id)) : value.addedAt < time) await jobs.removeRevision(stored);
  }
}
