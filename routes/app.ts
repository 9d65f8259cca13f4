/** Assembles the HTTP application around a running service. Listening is left to the caller. */
import fastJson from 'fast-json-stringify';
import Fastify, { type FastifyBaseLogger, type FastifyInstance } from 'fastify';
import { Access } from '../src/service/access/access.js';
import { REQUEST_ID, requestIdOf } from '../src/service/access/request-id.js';
import { createServer, refuseConnection } from '../src/service/access/server.js';
import type { Certificate } from '../src/service/access/tls.js';
import type { Service } from '../src/service/service.js';
import { callerRoutes } from './caller.js';
import { consoleRoutes } from './console.js';
import { datasetRoutes } from './datasets.js';
import { documentApi } from './docs.js';
import { healthRoutes } from './health.js';
import { jobRoutes } from './jobs.js';
import { planRoutes } from './plan.js';
import { redactRoutes } from './redact.js';
import { ruleSetRoutes } from './rulesets.js';
import { scanRoutes } from './scan.js';
import { NAMED_SCHEMAS } from './schemas/index.js';
import { admitRequests, guardRoutes } from './support/access.js';
import { Bodies } from './support/bodies.js';
import { leaveRawBodiesUnread, sliceLongAnswers } from './support/connection.js';
import { readJsonBodies } from './support/json/reading.js';
import { answerWithProblems, sendProblem } from './support/problems.js';
import { AnswerLog, echoRequestIds } from './support/request-log.js';
import { validateStrictly } from './support/validation.js';
import { watchingRoutes } from './watching.js';

/** Longer than any valid name, so that the schema explains the limit rather than a 404. */
const MAX_PARAM_LENGTH = 4096;

export async function buildApp(
  service: Service,
  log: FastifyBaseLogger,
  access = new Access(),
  certificate?: Certificate,
): Promise<FastifyInstance> {
  const app = Fastify({
    serverFactory: (handle) => createServer(handle, service.limits, certificate, log),
    clientErrorHandler: (error, socket) => refuseConnection(error, socket, service.limits),
    // The server is ours, so this only makes Fastify give the right scheme in its address.
    ...(certificate && { https: certificate }),
    loggerInstance: log,
    genReqId: requestIdOf,
    logController: new AnswerLog(service.metrics),
    // Admission refuses new work while the service stops, and does so as problem+json.
    return503OnClosing: false,
    routerOptions: { maxParamLength: MAX_PARAM_LENGTH },
    frameworkErrors: (error, request, reply) => void sendProblem(error, request, reply.header(REQUEST_ID, request.id)),
  });
  for (const schema of NAMED_SCHEMAS) app.addSchema(schema);
  guardRoutes(app, access);
  validateStrictly(app);
  serializeLazily(app);
  sliceLongAnswers(app);
  echoRequestIds(app);
  const bodies = new Bodies(service.limits);
  readJsonBodies(app, bodies, { namedSchemas: NAMED_SCHEMAS, limits: service.limits });
  leaveRawBodiesUnread(app);
  admitRequests(app, service.admission, access);
  answerWithProblems(app);
  await documentApi(app);
  await app.register(healthRoutes, { service });
  for (const routes of [ruleSetRoutes, scanRoutes, redactRoutes, jobRoutes, datasetRoutes, planRoutes, callerRoutes])
    await app.register(routes, { service, bodies, prefix: '/v1' });
  await app.register(watchingRoutes, { service, access });
  await app.register(consoleRoutes);
  return app;
}

type Serialize = (data: unknown) => string;

/** Answers are written by their schemas, each compiled when it is first used: all together would double the start-up time. */
function serializeLazily(app: FastifyInstance): void {
  app.setSerializerCompiler(({ schema }) => {
    let serialize: Serialize | undefined;
    const named = (): fastJson.Options => ({ schema: app.getSchemas() as Record<string, fastJson.Schema> });
    return (data) => (serialize ??= fastJson(schema as fastJson.AnySchema, named()) as Serialize)(data);
  });
}
