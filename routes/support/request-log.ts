/** What lets a request be followed: its id, its line in the log, and its count in the metrics. */
import { LogController, type FastifyInstance, type FastifyReply, type FastifyRequest } from 'fastify';
import { REQUEST_ID } from '../../src/service/access/request-id.js';
import type { Metrics } from '../../src/service/metrics.js';

/** As in W3C Trace Context, where a later version may add fields. */
const TRACEPARENT = /^(?!ff)[\da-f]{2}-(?!0{32})[\da-f]{32}-(?!0{16})[\da-f]{16}-[\da-f]{2}(?=$|-)/;

/** A route that writes its own answer adds the id itself: `setHeader` would make Node write all its headers more slowly. */
export function echoRequestIds(app: FastifyInstance): void {
  app.addHook('onSend', (request, reply, body, done) => {
    reply.header(REQUEST_ID, request.id);
    done(null, body);
  });
}

/** One line for each request says as much as two, and writing them is a good part of a small scan's time. */
export class AnswerLog extends LogController {
  constructor(private readonly metrics: Metrics) {
    super();
  }

  override incomingRequest(): void {
    // `requestCompleted` covers it.
  }

  override requestCompleted(error: Error | null | undefined, request: FastifyRequest, reply: FastifyReply): void {
    const { method, url, ip, caller, log, raw } = request;
    const status = reply.statusCode;
    const trace = raw.headers.traceparent as string | undefined;
    const traceparent = trace === undefined ? undefined : TRACEPARENT.exec(trace)?.[0];
    const fields = {
      method,
      url,
      ip,
      key: caller?.name,
      scope: caller?.scope,
      traceparent,
      status,
      ms: Math.round(reply.elapsedTime),
    };
    this.metrics.answered(method, request.routeOptions.url, status);
    if (error) log.error({ ...fields, err: error }, 'request errored');
    else log.info(fields, 'request completed');
  }
}
