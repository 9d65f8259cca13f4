/** What lets a request be followed: its id, its line in the log, and its count in the metrics. */
import { randomUUID } from 'node:crypto';
import type { RequestListener } from 'node:http';
import { LogController, type FastifyReply, type FastifyRequest } from 'fastify';
import type { Metrics } from '../../src/service/metrics.js';

export const REQUEST_ID = 'x-request-id';
const SOUND_ID = /^[!-~]{1,200}$/;
/** As in W3C Trace Context, where a later version may add fields. */
const TRACEPARENT = /^(?!ff)[\da-f]{2}-(?!0{32})[\da-f]{32}-(?!0{16})[\da-f]{16}-[\da-f]{2}(?=$|-)/;

/** Comes before Fastify, so that the answers that it gives without hooks, and those that routes write, have the id too. */
export function withRequestId(handle: RequestListener): RequestListener {
  return (request, response) => {
    const sent = request.headers[REQUEST_ID] as string | undefined;
    const id = sent !== undefined && SOUND_ID.test(sent) ? sent : randomUUID();
    request.headers[REQUEST_ID] = id;
    response.setHeader(REQUEST_ID, id);
    handle(request, response);
  };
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
