/** Sends a job's results: as one document once it is done, or as events while it runs. */
import type { FastifyReply } from 'fastify';
import { ServiceError } from '../../src/base/errors.js';
import { isDocument, type MediaType } from '../../src/protocol/render.js';
import type { Job } from '../../src/service/jobs/jobs.js';
import type { Service } from '../../src/service/service.js';
import { whileConnected } from './connection.js';
import { begin, write, type Channel } from './results.js';

/** `after` is nothing or the `seq` of the last event that the caller has. */
export async function sendJobResults(
  { jobs, ruleSets }: Service,
  job: Job,
  after: number | undefined,
  type: MediaType,
  reply: FastifyReply,
): Promise<void> {
  const connected = whileConnected(reply);
  const { id } = job;
  if (isDocument(type)) {
    if (after) throw new ServiceError('invalid_request', 'Only a stream resumes: accept `application/x-ndjson`.');
    for await (const latest of jobs.watch(id, connected)) job = latest;
    const { status, error } = job.summary!;
    if (status === 'failed') throw new ServiceError(error!.code, `The job failed. ${error!.detail}`, error!.errors);
    // A finished job no longer holds its rules, so descriptions come from the set that has their name now, if any does.
    const now = type === 'application/json' ? undefined : await ruleSets.require(job.ruleset).catch(() => undefined);
    await send(jobs.document(job, type, now?.set, connected), reply, { type, connected });
  } else if (type === 'text/event-stream' && job.endedAt !== undefined && (after ?? 0) > job.seq) {
    // Anything else would make an `EventSource` connect again for ever.
    await reply.code(204).send();
  } else {
    await send(untilGone(jobs.stream(id, after ?? 0, type, connected)), reply, { type, connected });
  }
}

async function* untilGone(events: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
  try {
    yield* events;
  } catch (error) {
    // The job was deleted or the service is stopping. The missing summary tells the caller to ask again.
    if (!(error instanceof ServiceError)) throw error;
  }
}

async function send(parts: AsyncIterable<Buffer>, reply: FastifyReply, channel: Channel): Promise<void> {
  const response = begin(reply, channel, { 'x-accel-buffering': 'no' });
  response.flushHeaders();
  try {
    for await (const part of parts) await write(response, part, channel.connected);
    response.end();
  } catch (error) {
    // A job that is deleted meanwhile is no fault of the service.
    const level = error instanceof ServiceError ? 'warn' : 'error';
    if (!channel.connected.aborted) reply.log[level]({ err: error }, 'Results could not be sent');
    response.destroy();
  }
}
