/** Rule sets, datasets and jobs, from their making to their removal, and the routes that watch the service. */
import assert from 'node:assert/strict';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { jsonRequest, type Caller, type Request } from './caller.js';
import { freshRules, RULE_SET } from './content.js';
import { anyListing, anyUpload, JOB_UPLOAD, listed, smallListing, type Case } from './requests.js';
import { assertAllFound, assertNoneWrong, parseResults } from './results.js';
import { checkHits } from './scans.js';

const NDJSON = 'application/x-ndjson';

async function useRuleSet(caller: Caller): Promise<void> {
  const ruleset = `set-${caller.random.word()}`;
  const path = `/v1/rulesets/${ruleset}`;
  for (const status of [201, 200]) {
    await caller.read(jsonRequest('PUT', path, { rules: freshRules(caller.random) }), status);
    await checkHits(caller, listed('/v1/scan', smallListing(caller), { ruleset }));
  }
  await caller.delete(path);
  await caller.read({ method: 'GET', path }, 404);
}

/** It is deleted while the last scan of it may still run. */
async function useDataset(caller: Caller): Promise<void> {
  const dataset = `data-${caller.random.word()}`;
  const path = `/v1/datasets/${dataset}`;
  const first = anyListing(caller);
  await caller.read(jsonRequest('PUT', path, { inputs: first.inputs }), 201);
  const added = anyUpload(caller, `${path}/inputs`);
  await caller.read(added.request, 200);
  const hits = [...first.hits, ...added.hits];
  const whole = { inputs: [{ dataset }], hits };
  await checkHits(caller, listed('/v1/scan', whole, { rules: freshRules(caller.random) }));
  const job = await startJob(caller, listed('/v1/jobs', whole));
  await caller.delete(path);
  await checkHits(caller, { request: hitsRequest(job), hits });
  await caller.delete(job);
}

export function anyJob(caller: Caller): Case {
  const { random } = caller;
  if (random.oneIn(2)) return anyUpload(caller, JOB_UPLOAD);
  return listed('/v1/jobs', anyListing(caller), random.oneIn(3) ? { rules: freshRules(random) } : undefined);
}

/** Returns the job's path. */
export async function startJob(caller: Caller, { request }: Case): Promise<string> {
  return `/v1/jobs/${(await caller.json<{ id: string }>(request, 202)).id}`;
}

export function hitsRequest(job: string): Request {
  return { method: 'GET', path: `${job}/hits`, headers: { accept: NDJSON } };
}

async function followJob(caller: Caller): Promise<void> {
  const made = anyJob(caller);
  const job = await startJob(caller, made);
  await checkHits(caller, { request: hitsRequest(job), hits: made.hits });
  assert.equal((await caller.get<{ state: string }>(job)).state, 'done');
  await caller.delete(job);
}

/** Cancels or deletes it under a follower. */
async function stopJob(caller: Caller): Promise<void> {
  const made = anyJob(caller);
  const job = await startJob(caller, made);
  const follower = await caller.send(hitsRequest(job), 200);
  await sleep(caller.random.size(1, 100));
  const isCancelled = caller.random.oneIn(2);
  const [body] = await Promise.all([
    text(follower),
    isCancelled ? caller.read({ method: 'POST', path: `${job}/cancel` }, 200) : caller.delete(job),
  ]);
  const results = parseResults(NDJSON, body);
  const status = results.summary?.status;
  if (status === 'cancelled' || (!status && !isCancelled)) assertNoneWrong(results, made.hits);
  else assertAllFound(results, made.hits);
  if (isCancelled) await caller.delete(job);
}

async function watchTelemetry(caller: Caller): Promise<void> {
  const stream = await caller.send({ method: 'GET', path: '/v1/telemetry' }, 200);
  const events = (stream as AsyncIterable<Buffer>)[Symbol.asyncIterator]();
  try {
    await checkHits(caller, listed('/v1/scan', smallListing(caller)));
    for (let seen = ''; !seen.includes('"batchId"');) {
      const next = await events.next();
      assert.ok(!next.done, 'the telemetry ended');
      seen += next.value.toString();
    }
  } finally {
    stream.destroy();
  }
}

async function lookAround(caller: Caller): Promise<void> {
  const lists = ['rulesets', 'datasets', 'jobs', 'devices', 'kernels'].map((name) => `/v1/${name}`);
  await caller.read({ method: 'GET', path: caller.random.pick([...lists, '/metrics', '/readyz']) }, 200);
}

/** A request that was cut or damaged may have stored something, without its caller learning of it. */
export async function removeLeftovers(caller: Caller): Promise<void> {
  type Listed = Record<string, { id?: string; name: string }[]>;
  for (const kind of ['jobs', 'datasets', 'rulesets']) {
    for (const { id, name } of (await caller.get<Listed>(`/v1/${kind}`))[kind]!) {
      if (![RULE_SET, 'secrets', 'pii'].includes(name))
        await caller.read({ method: 'DELETE', path: `/v1/${kind}/${id ?? name}` }, 204, 404);
    }
  }
}

export const STORED = {
  'rule set': [2, useRuleSet],
  dataset: [2, useDataset],
  'job, followed': [3, followJob],
  'job, stopped': [3, stopJob],
  telemetry: [2, watchTelemetry],
  'lists and metrics': [4, lookAround],
} as const;
