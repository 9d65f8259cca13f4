/** Sends a job's results: as one document once it is done, or as events while it runs. */
import type { FastifyReply } from 'fastify';
import { ServiceError } from '../../src/base/errors.js';
import { isDocument, type MediaType } from '../../src/protocol/render.js';
import type { Job } from '../../src/service/jobs/jobs.js';
import type { Service } from '../../src/service/service.js';
import { whileConnected } from './connection.js';
import { begin, write, type Channel } from './results.js';

/** A space before a line of NDJSON is a part of its JSON. An empty line would break many readers. */
const HEARTBEATS: Partial<Record<MediaType, string>> = { 'text/event-stream': ':\n\n', 'application/x-ndjson': ' ' };

interface Wanted {
  /** The `seq` of the last event that the caller has. */
  readonly after?: number | undefined;
  readonly limit?: number | undefined;
}

export async function sendJobResults(
  { jobs, ruleSets, limits }: Service,
  job: Job,
  { after = 0, limit }: Wanted,
  type: MediaType,
  reply: FastifyReply,
): Promise<void> {
  const connected = whileConnected(reply);
  const channel = { type, connected, heartbeatMs: limits.heartbeatInterval };
  const { id } = job;
  const isPaged = limit !== undefined || (after > 0 && isDocument(type));
  if (isPaged && type !== 'application/json')
    throw new ServiceError('invalid_request', 'Only JSON comes in pages: accept `application/json`.');
  if (isDocument(type)) {
    for await (const latest of jobs.watch(id, connected)) job = latest;
    const { status, error } = job.summary!;
    if (status === 'failed') throw new ServiceError(error!.code, `The job failed. ${error!.detail}`, error!.errors);
    if (isPaged) {
      const size = Math.min(limit ?? Infinity, limits.maxJsonHits);
      const last = after + size;
      // Relative, so that it holds behind a proxy that adds a prefix.
      if (last < job.seq) reply.raw.setHeader('link', `<hits?after=${last}&limit=${size}>; rel="next"`);
      return send(jobs.pageOf(job, { after, last }, connected), reply, channel);
    }
    // A finished job no longer holds its rules, so descriptions come from the set that has their name now, if any does.
    const view = job.sender?.scope ? { scope: job.sender.scope } : reply.request.caller;
    const now =
      type === 'application/json' ? undefined : await ruleSets.require(job.ruleset, view).catch(() => undefined);
    await send(jobs.document(job, type, now?.set, connected), reply, channel);
  } else if (type === 'text/event-stream' && job.endedAt !== undefined && after > job.seq) {
    // Anything else would make an `EventSource` connect again for ever.
    await reply.code(204).send();
  } else {
    await send(untilGone(jobs.stream(id, after, type, connected)), reply, channel);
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

async function send(
  parts: AsyncIterable<Buffer>,
  reply: FastifyReply,
  channel: Channel & { heartbeatMs: number },
): Promise<void> {
  const response = begin(reply, channel);
  response.flushHeaders();
  const beat = HEARTBEATS[channel.type];
  // A part ends with a whole event, and one that is being written keeps the response in need of draining.
  const heartbeat = beat && setInterval(() => response.writableNeedDrain || response.write(beat), channel.heartbeatMs);
  try {
    for await (const part of parts) {
      await write(response, part, channel.connected);
      if (heartbeat) heartbeat.refresh();
    }
    response.end();
  } catch (error) {
    // On a full disk, a job that is deleted meanwhile goes at once. That is no fault of the service.
    const level = error instanceof ServiceError ? 'warn' : 'error';
    if (!channel.connected.aborted) reply.log[level]({ err: error }, 'Results could not be sent');
    response.destroy();
  } finally {
    clearInterval(heartbeat);
  }
}
