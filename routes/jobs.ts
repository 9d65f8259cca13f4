import type { FastifyReply, FastifyRequest } from 'fastify';
import { Type, type Static } from 'typebox';
import { MS_PER_UNIT } from '../src/base/limits.js';
import { JOB_STATES, type Job as JobState } from '../src/service/jobs/jobs.js';
import type { Idempotent } from '../src/service/store/idempotent.js';
import { listedIntake, uploadIntake } from '../src/service/store/intake.js';
import { storedName } from '../src/service/store/scopes.js';
import { answer, DEFAULT_PAGE, oneOfStrings, pageQuery, problems, queryOf, ref, text, u64 } from './schemas/common.js';
import { scanResponse } from './schemas/events.js';
import { Job, JobList, JobRequest, labelQuery } from './schemas/jobs.js';
import { uploadRequest } from './schemas/scans.js';
import { permitInputs, visibleOwner } from './support/access.js';
import { whileConnected } from './support/connection.js';
import { idempotencyHeader, idempotentOf, markReplay } from './support/idempotency.js';
import { sendJobResults } from './support/job-results.js';
import { labelPairs, labelsIn } from './support/labels.js';
import { acceptedType } from './support/results.js';
import { ANY_KEY, IGNORES_BODY, type Routes } from './support/route.js';
import {
  inlineSource,
  LISTED,
  LISTED_ERRORS,
  REQUEST_ERRORS,
  setNameOf,
  splitQuery,
  UPLOADED,
} from './support/scan-requests.js';
import { uploadsOf } from './support/uploads.js';

const params = Type.Object({ id: text('The id that the job was accepted with.') });

const WAIT = /^(\d+(?:\.\d+)?)(ms|s|m|h)?$/;
const MAX_WAIT_MS = 600_000;

function waitMsOf(wait: string): number {
  const [, amount, unit = 's'] = WAIT.exec(wait)!;
  return Math.min(Number(amount) * MS_PER_UNIT[unit]!, MAX_WAIT_MS);
}

const accepted = {
  ...answer('The job and its content are stored.', Job),
  headers: { Location: { type: 'string', description: "The job's path." } },
};

function describe({ createdAt, endedAt, labels, outline, sender, ...job }: JobState): Static<typeof Job> {
  const ending = endedAt === undefined ? {} : { endedAt: new Date(endedAt).toISOString() };
  return {
    ...job,
    createdAt: new Date(createdAt).toISOString(),
    ...ending,
    ...(labels && { labels }),
    ...(sender?.scope && { scope: sender.scope }),
    ...(outline && { outline }),
  };
}

export const jobRoutes: Routes = async (app, { service }) => {
  const { jobs } = service;
  const visibleJob = async (request: FastifyRequest & { params: { id: string } }): Promise<JobState> =>
    jobs.require(request.params.id, await visibleOwner(request));
  const openJob = async (request: Parameters<typeof visibleJob>[0], reply: FastifyReply): Promise<JobState> =>
    jobs.open(request.params.id, await visibleOwner(request), whileConnected(reply));

  async function accept(
    reply: FastifyReply,
    idempotent: Idempotent | undefined,
    submit: () => Promise<JobState>,
  ): Promise<FastifyReply> {
    const job = await (idempotent?.once((key) => jobs.firstAnswer(key), submit) ?? submit());
    reply.log.info({ job: job.id, isReplayed: idempotent?.isReplayed }, 'A job was accepted');
    return markReplay(reply, idempotent).code(202).header('location', `/v1/jobs/${job.id}`).send(describe(job));
  }

  const create = {
    operationId: 'createJob',
    summary: 'Scan text, bytes or files as a job',
    headers: idempotencyHeader,
    body: ref(JobRequest),
    response: {
      202: accepted,
      ...problems(...REQUEST_ERRORS, ...LISTED_ERRORS, 'idempotency_key_reused', 'disk_error'),
    },
  };
  app.post('/jobs', { schema: create, config: LISTED }, async (request, reply) => {
    permitInputs(request, request.body.inputs);
    const inline = inlineSource(request.body);
    const { inputs, labels, options = {}, hints = {} } = request.body;
    const ruleset = setNameOf(request.body.ruleset);
    const signal = whileConnected(reply);
    const view = request.caller!;
    const idempotent = await idempotentOf(request);
    return accept(reply, idempotent, async () => {
      const intake = await listedIntake(inputs, service, (name) =>
        service.datasets.keep(storedName(name, view), signal),
      );
      const rules = inline && (await service.ruleSets.inline(inline, view, signal));
      const submission = { intake, ticket: request.ticket!, inline: rules, view, idempotent };
      return jobs.submit({ origin: request.origin, labels, ruleset, options, hints }, submission);
    });
  });

  const upload = {
    operationId: 'createUploadJob',
    summary: 'Scan a streamed body as a job',
    ...uploadRequest,
    headers: idempotencyHeader,
    querystring: queryOf({
      ...uploadRequest.querystring.properties,
      label: Type.Optional(labelQuery("The job's labels, each as `name=value`.")),
    }),
    response: { 202: accepted, ...problems(...REQUEST_ERRORS, 'upload_cut', 'idempotency_key_reused', 'disk_error') },
  };
  app.post('/jobs/upload/:ruleset', { schema: upload, config: UPLOADED }, async (request, reply) => {
    const { label, ...query } = request.query;
    const labels = labelsIn(label);
    const { name, ...settings } = splitQuery(query);
    const idempotent = await idempotentOf(request);
    const intake = uploadIntake(uploadsOf(reply, name, service, 'POST /v1/jobs'), service);
    const ruleset = setNameOf(request.params.ruleset);
    const submission = {
      intake: idempotent?.watch(intake) ?? intake,
      ticket: request.ticket!,
      view: request.caller!,
      idempotent,
    };
    return accept(reply, idempotent, () =>
      jobs.submit({ origin: request.origin, labels, ruleset, ...settings }, submission),
    );
  });

  const list = {
    operationId: 'listJobs',
    summary: 'List the jobs',
    description: "A key with a scope sees that scope's jobs, and any other `scan` key those that it made.",
    querystring: queryOf({
      ...pageQuery('jobs', u64('How many jobs to pass over.')).properties,
      state: Type.Optional(Type.Array(oneOfStrings(JOB_STATES), { minItems: 1, description: 'Any of these.' })),
      label: Type.Optional(labelQuery('All of these, each as `name=value`, or as `name` for any value.')),
    }),
    response: { 200: answer('Newest first.', JobList), ...problems('invalid_request') },
  };
  app.get('/jobs', { schema: list, config: ANY_KEY }, async (request) => {
    const { offset = 0, limit = DEFAULT_PAGE, state, label } = request.query;
    const filter = { owner: await visibleOwner(request), states: state, labels: label && labelPairs(label) };
    return { jobs: (await jobs.list(offset, limit, filter)).map(describe) };
  });

  const get = {
    operationId: 'getJob',
    summary: "Read a job's state",
    params,
    querystring: queryOf({
      wait: Type.Optional(
        Type.String({
          pattern: WAIT.source,
          description: 'Answer when the job is done, or after this long: at most `10m`. A bare number is seconds.',
          examples: ['30s'],
        }),
      ),
    }),
    response: { 200: answer('The job.', Job), ...problems('job_not_found', 'unavailable') },
  };
  app.get('/jobs/:id', { schema: get, config: ANY_KEY }, async (request, reply) => {
    const { wait } = request.query;
    if (wait === undefined) return describe(await visibleJob(request));
    return describe(await jobs.wait(await openJob(request, reply), waitMsOf(wait), whileConnected(reply)));
  });

  const hits = {
    operationId: 'getJobHits',
    summary: "Read a job's hits",
    description:
      'JSON waits until the job is done, and is an error if it failed. A page that is not the last has `next`, and a `Link` to it. A stream follows the job as it runs. While it has nothing to send, it sends a comment or, in NDJSON, a space.',
    params,
    querystring: queryOf({
      after: Type.Optional(u64('Begin after this `seq`: the last of a stream, or the `next` of a page.')),
      limit: Type.Optional(u64('Give JSON in pages of at most so many hits.', 1)),
    }),
    headers: Type.Object({ 'last-event-id': Type.Optional(u64('Like `after`, which it overrides.')) }),
    response: {
      200: scanResponse,
      204: Type.Null({ description: 'Server-sent events were resumed after the summary.' }),
      ...problems('invalid_request', 'job_not_found', 'not_acceptable', 'unavailable'),
    },
  };
  app.get('/jobs/:id/hits', { schema: hits, config: ANY_KEY }, async (request, reply) => {
    // An `EventSource` that connects again repeats its first URL, so the header is newer than the query.
    const after = request.headers['last-event-id'] ?? request.query.after;
    const type = acceptedType(request);
    await sendJobResults(service, await openJob(request, reply), { after, limit: request.query.limit }, type, reply);
  });

  const cancel = {
    operationId: 'cancelJob',
    summary: 'Stop a job',
    description: 'The hits committed so far stay readable. A job that is done is left as it is.',
    params,
    response: { 200: answer('The job, now done.', Job), ...problems('job_not_found', 'unavailable') },
  };
  app.post('/jobs/:id/cancel', { schema: cancel, config: { ...ANY_KEY, ...IGNORES_BODY } }, async (request) => {
    const { id } = await visibleJob(request);
    return describe(await jobs.cancel(id));
  });

  const remove = {
    operationId: 'deleteJob',
    summary: 'Stop a job, and remove it and its data',
    params,
    response: { 204: Type.Null({ description: 'Deleted.' }), ...problems('job_not_found', 'unavailable') },
  };
  app.delete('/jobs/:id', { schema: remove, config: { ...ANY_KEY, ...IGNORES_BODY } }, async (request, reply) => {
    const { id } = await visibleJob(request);
    await jobs.delete(id);
    return reply.code(204).send(null);
  });
};
