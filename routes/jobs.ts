import type { FastifyPluginAsyncTypebox } from '@fastify/type-provider-typebox';
import type { FastifyReply, FastifyRequest } from 'fastify';
import { Type, type Static } from 'typebox';
import { bodyInputs } from '../src/inputs/uploads/body.js';
import type { Job as JobNow } from '../src/service/jobs/jobs.js';
import type { Service } from '../src/service/service.js';
import { listedIntake, uploadIntake } from '../src/service/store/intake.js';
import { int64, problems, ref } from './schemas/common.js';
import { Job, JobList } from './schemas/jobs.js';
import { scanResponse } from './schemas/results.js';
import { listedRequest, uploadRequest } from './schemas/scans.js';
import { ANY_KEY, permitInputs, visibleOwner } from './support/access.js';
import { admitRequests, ticketOf } from './support/admission.js';
import { declaredType, leaveBodiesUnread, whileConnected } from './support/connection.js';
import { uploadOf } from './support/content-encoding.js';
import { sendJobResults } from './support/job-results.js';
import { acceptedType } from './support/results.js';
import { inlineSource, LISTED_ERRORS, REQUEST_ERRORS, setNameOf, splitQuery } from './support/scan-requests.js';

type Plugin = FastifyPluginAsyncTypebox<{ service: Service }>;

const tags = ['jobs'];
const params = Type.Object({ id: Type.String({ description: 'The id that the job was accepted with.' }) });
const DEFAULT_PAGE = 1000;
const count = (description: string): ReturnType<typeof int64> =>
  int64({ minimum: 0, maximum: Number.MAX_SAFE_INTEGER, description });

const accepted = {
  description: 'The job and its content are stored.',
  headers: { Location: { type: 'string', description: "The job's path." } },
  ...ref(Job),
};

function describe({ createdAt, endedAt, ...job }: JobNow): Static<typeof Job> {
  const ending = endedAt === undefined ? {} : { endedAt: new Date(endedAt).toISOString() };
  return { ...job, createdAt: new Date(createdAt).toISOString(), ...ending };
}

async function visibleJob(
  jobs: Service['jobs'],
  request: Pick<FastifyRequest, 'caller'> & { params: { id: string } },
): Promise<JobNow> {
  return jobs.require(request.params.id, await visibleOwner(request));
}

function sendAccepted(reply: FastifyReply, job: JobNow): FastifyReply {
  return reply.code(202).header('location', `/v1/jobs/${job.id}`).send(describe(job));
}

export const jobRoutes: Plugin = async (app, { service }) => {
  const { jobs } = service;
  await app.register(submitRoute, { service });
  await app.register(uploadRoute, { service });

  const list = {
    operationId: 'listJobs',
    summary: 'List the jobs',
    description: 'A `scan` key sees only the jobs that it made.',
    tags,
    querystring: Type.Object(
      {
        offset: Type.Optional(count('How many jobs to pass over.')),
        limit: Type.Optional(int64({ minimum: 0, maximum: 10_000, description: `By default ${DEFAULT_PAGE} jobs.` })),
      },
      { additionalProperties: false },
    ),
    response: { 200: { description: 'Newest first.', ...ref(JobList) }, ...problems('invalid_request') },
  };
  app.get('/jobs', { schema: list, config: ANY_KEY }, async (request) => {
    const { offset = 0, limit = DEFAULT_PAGE } = request.query;
    return { jobs: (await jobs.list(offset, limit, await visibleOwner(request))).map(describe) };
  });

  const get = {
    operationId: 'getJob',
    summary: "Read a job's state",
    tags,
    params,
    response: { 200: { description: 'The job.', ...ref(Job) }, ...problems('job_not_found') },
  };
  app.get('/jobs/:id', { schema: get, config: ANY_KEY }, async (request) => describe(await visibleJob(jobs, request)));

  const hits = {
    operationId: 'getJobHits',
    summary: "Read a job's hits",
    description: 'JSON waits until the job is done, and is an error if it failed. A stream follows it as it runs.',
    tags,
    params,
    querystring: Type.Object(
      { after: Type.Optional(count('Resume a stream after this `seq`.')) },
      { additionalProperties: false },
    ),
    headers: Type.Object({ 'last-event-id': Type.Optional(count('Like `after`, which it overrides.')) }),
    response: {
      200: scanResponse,
      204: Type.Null({ description: 'Server-sent events were resumed after the summary.' }),
      ...problems('invalid_request', 'job_not_found', 'not_acceptable', 'unavailable'),
    },
  };
  app.get('/jobs/:id/hits', { schema: hits, config: ANY_KEY }, async (request, reply) => {
    // An `EventSource` that connects again repeats its first URL, so the header is the later word.
    const after = request.headers['last-event-id'] ?? request.query.after;
    const type = acceptedType(request);
    await sendJobResults(service, await visibleJob(jobs, request), after, type, reply);
  });

  await app.register(endRoutes, { service });
};

const submitRoute: Plugin = async (app, { service }) => {
  const schema = {
    operationId: 'createJob',
    summary: 'Scan text, bytes or files as a job',
    tags,
    ...listedRequest,
    response: { 202: accepted, ...problems(...REQUEST_ERRORS, ...LISTED_ERRORS, 'disk_error') },
  };
  admitRequests(app, service.admission);
  app.post('/jobs', { schema, config: ANY_KEY }, async (request, reply) => {
    permitInputs(request, request.body.inputs);
    const owner = await request.caller!.owner();
    const inline = inlineSource(request.body);
    const { inputs, options = {}, hints = {} } = request.body;
    const ruleset = setNameOf(request.body.ruleset);
    const signal = whileConnected(reply);
    const intake = await listedIntake(inputs, service, (name) => service.datasets.keep(name, signal));
    const compiled = inline && (await service.compiler.compileInline(inline, signal));
    const source = compiled && service.ruleSets.packUnnamed(inline, compiled);
    return sendAccepted(
      reply,
      await service.jobs.submit({ owner, ruleset, options, hints }, intake, ticketOf(request), source),
    );
  });
};

const uploadRoute: Plugin = async (app, { service }) => {
  const schema = {
    operationId: 'createUploadJob',
    summary: 'Scan a streamed body as a job',
    tags,
    ...uploadRequest,
    response: { 202: accepted, ...problems(...REQUEST_ERRORS, 'upload_cut', 'disk_error') },
  };
  admitRequests(app, service.admission);
  leaveBodiesUnread(app);
  app.post('/jobs/upload/:ruleset', { schema, config: ANY_KEY }, async (request, reply) => {
    const owner = await request.caller!.owner();
    const { name, ...settings } = splitQuery(request.query);
    const body = uploadOf(reply, service.limits);
    const intake = uploadIntake(bodyInputs(body, declaredType(request), name, service.uploads), service.spool);
    const ruleset = setNameOf(request.params.ruleset);
    const job = await service.jobs.submit({ owner, ruleset, ...settings }, intake, ticketOf(request));
    return sendAccepted(reply, job);
  });
};

const endRoutes: Plugin = async (app, { service: { jobs } }) => {
  // Many clients declare a content type even when they send no body.
  leaveBodiesUnread(app);

  const cancel = {
    operationId: 'cancelJob',
    summary: 'Stop a job',
    description: 'The hits committed so far stay readable. A job that is done is left as it is.',
    tags,
    params,
    response: { 200: { description: 'The job, now done.', ...ref(Job) }, ...problems('job_not_found', 'unavailable') },
  };
  app.post('/jobs/:id/cancel', { schema: cancel, config: ANY_KEY }, async (request) => {
    const { id } = await visibleJob(jobs, request);
    return describe(await jobs.cancel(id));
  });

  const remove = {
    operationId: 'deleteJob',
    summary: 'Stop a job, and remove it and its data',
    tags,
    params,
    response: { 204: Type.Null({ description: 'Deleted.' }), ...problems('job_not_found', 'unavailable') },
  };
  app.delete('/jobs/:id', { schema: remove, config: ANY_KEY }, async (request, reply) => {
    const { id } = await visibleJob(jobs, request);
    await jobs.delete(id);
    return reply.code(204).send(null);
  });
};
