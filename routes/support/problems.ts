/** Turns every failure into `application/problem+json`. */
import type { FastifyError, FastifyInstance, FastifyReply, FastifyRequest } from 'fastify';
import { ServiceError, toProblem } from '../../src/base/errors.js';
import { uploadCut } from '../../src/inputs/uploads/upload.js';
import { RateError } from '../../src/service/access/rate-limit.js';
import { discardBody } from './connection.js';

const RETRY_AFTER_SECONDS = 1;

export function answerWithProblems(app: FastifyInstance): void {
  app.setErrorHandler(sendProblem);
  app.setNotFoundHandler(({ method, url }) => {
    throw new ServiceError('not_found', `There is no ${method} ${url.split('?')[0]!}; /docs lists the routes.`);
  });
}

export function sendProblem(error: unknown, request: FastifyRequest, reply: FastifyReply): FastifyReply {
  const problem = toProblem(translate(error));
  if (problem.code === 'internal') request.log.error({ err: error }, 'A request failed');
  if (problem.status === 429 || problem.status === 503)
    reply.header('retry-after', error instanceof RateError ? error.retryAfterSeconds : RETRY_AFTER_SECONDS);
  if (problem.status === 401) reply.header('www-authenticate', 'Bearer realm="hitstream"');
  // Fastify would close the connection, and a client that is still sending would then miss this answer.
  const isClosing = problem.code === 'request_timeout' || /\bclose\b/i.test(request.raw.headers.connection ?? '');
  if (reply.hasHeader('connection') && !isClosing) reply.removeHeader('connection');
  discardBody(request.raw);
  return reply.code(problem.status).type('application/problem+json').send(JSON.stringify(problem));
}

function translate(error: unknown): unknown {
  if (error instanceof ServiceError) return error;
  const { code, statusCode = 500, message } = error as FastifyError;
  if (code === 'ECONNRESET') return uploadCut();
  if (statusCode === 415) {
    return new ServiceError('unsupported_media_type', 'Send the body with `Content-Type: application/json`.');
  }
  return statusCode < 500 ? new ServiceError('invalid_request', message) : error;
}
