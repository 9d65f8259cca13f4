/** A job that is arriving at this node. */
import { hash, randomUUID } from 'node:crypto';
import type { StoredSource } from '../../rules/source.js';
import { noTotals } from '../../scan/totals.js';
import { headingOf, type JobSpec } from '../store/job-record.js';
import type { JobDraft } from '../store/store.js';
import { ContentUploader } from './content.js';
import { abandonUpload, removeJob } from './ending.js';
import { headKey, jobOf, workName, type Arriving, type Heading, type Ongoing } from './head.js';
import { hold } from './holders.js';
import { Outage } from './nats/faults.js';
import type { NodeContext } from './node.js';
import { claimReceipt } from './receipts.js';
import { putSource } from './rule-sets.js';

export const inputsName = (id: string): string => workName(id, 'inputs');
/** The request without its inputs, which may be many and which only planning reads. */
export const requestName = (id: string): string => workName(id, 'request');

/** An empty key whose name says all that is needed to put jobs in order and in pages. */
export function listingKey(id: string, owner: string | undefined, order: number | '*'): string {
  return `${id}.listed.${owner === undefined ? 'none' : hash('sha256', owner).slice(0, 32)}.${order}`;
}

export async function beginDraft(node: NodeContext, source: string | StoredSource): Promise<JobDraft | undefined> {
  const { storage, ruleSets, keyCheck, host } = node;
  const { link, jobs, objects, work } = storage;
  const id = randomUUID();
  // Before anything else of the job, since a sweep removes whatever has no head.
  const draft = (await jobs.swap<Arriving>(headKey(id), { stage: 'arriving' }))!;
  const release = hold(link, id);
  let isClaimed = false;
  // If only the answer to its last step was lost, a repeat may have been told of the job already.
  const discard = (): Promise<void> => (release(), isClaimed ? abandonUpload(storage, id) : removeJob(storage, id));
  let rules: Heading['rules'] | undefined;
  try {
    if (typeof source === 'string') rules = await ruleSets.pin(source, id);
    else await putSource(objects, (rules = { key: source.key, object: workName(id, 'rules') }).object, source);
  } catch (error) {
    await discard().catch(() => undefined);
    throw error;
  }
  if (!rules) return discard().then(() => undefined);

  const content = new ContentUploader(objects, id);
  const accept = async ({ inputs, outline, ...request }: JobSpec): ReturnType<JobDraft['accept']> => {
    const { owner, receipt, options } = request;
    const { countOnly, maxHitsPerRule, timeoutMs } = options;
    await Promise.all([
      content.flush(),
      objects.putJson(inputsName(id), inputs),
      objects.putJson(requestName(id), request),
      jobs.swap(listingKey(id, owner, draft.revision), {}),
    ]);
    const datasets = inputs.flatMap((input) => ('dataset' in input ? [input.dataset] : []));
    const limits = { countOnly, maxHitsPerRule, timeoutMs };
    const head: Ongoing = {
      stage: 'queued',
      heading: { ...headingOf({ ...request, inputs, outline }), datasets, rules, keyCheck, limits },
      log: { spans: [] },
      offered: 1,
      next: { part: 0, commits: 0, events: 0 },
      settled: noTotals(host.backend.kind),
      capUsed: {},
      spent: { ms: 0, until: 0 },
    };
    if (receipt) await claimReceipt(storage, receipt.key, id);
    isClaimed = receipt !== undefined;
    // This node was out of reach for so long that another gave the upload up.
    if (!(await jobs.swap(headKey(id), head, draft))) throw new Outage();
    release();
    // The job is accepted now. If its task is not offered here, the next sweep does that.
    if (datasets.length === 0) await work.offer(head.heading, id, 0).catch(() => undefined);
    return jobOf(id, head);
  };
  return { addContent: (chunks) => content.add(chunks), accept, discard };
}
