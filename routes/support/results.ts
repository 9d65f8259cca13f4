/** Sends a scan's results: as one document once it has succeeded, or as events while it runs. */
import { once } from 'node:events';
import type { ServerResponse } from 'node:http';
import type { FastifyReply, FastifyRequest } from 'fastify';
import Negotiator from 'negotiator';
import { free } from '../../src/base/buffers.js';
import { ServiceError } from '../../src/base/errors.js';
import { KiB } from '../../src/base/limits.js';
import { Backlog } from '../../src/inputs/spool/backlog.js';
import { isDocument, MEDIA_TYPES, type MediaType } from '../../src/protocol/render.js';
import type { Scan } from '../../src/scan/scan.js';
import type { ScanRequest } from '../../src/scan/scanner.js';
import { REQUEST_ID } from '../../src/service/access/request-id.js';
import type { Service } from '../../src/service/service.js';
import { discardBody, slicesOf, whileConnected } from './connection.js';

const CONTENT_TYPES: Record<MediaType, string> = {
  'application/json': 'application/json; charset=utf-8',
  'application/sarif+json': 'application/sarif+json; charset=utf-8',
  'application/x-ndjson': 'application/x-ndjson',
  'text/event-stream': 'text/event-stream; charset=utf-8',
};
/** Node writes a string of twice this size without allocating. */
const SHORT_BYTES = 8 * KiB;

export function acceptedType(request: FastifyRequest): MediaType {
  const { accept } = request.raw.headers;
  // Negotiating takes a good part of a small scan's time.
  const type =
    MEDIA_TYPES.find((known) => known === (accept === undefined || accept === '*/*' ? 'application/json' : accept)) ??
    new Negotiator(request.raw).mediaType([...MEDIA_TYPES]);
  if (!type) throw new ServiceError('not_acceptable', `Accept one of: ${MEDIA_TYPES.join(', ')}.`);
  return type as MediaType;
}

export async function sendScan(
  service: Service,
  request: Omit<ScanRequest, 'output'>,
  type: MediaType,
  reply: FastifyReply,
): Promise<void> {
  const isOrdered = isDocument(type);
  const maxHits = isOrdered ? service.limits.maxJsonHits : undefined;
  const { set, setName, inputs, options, hints } = request;
  const { origin } = reply.request;
  const output = { mediaType: type, isOrdered: true, maxHits };
  const quick =
    inputs.only && (await service.scanQuickly({ set, setName, options, hints, origin, output }, inputs.only));
  if (quick) {
    endWith(begin(reply, { type }, quick.body.length), quick.body);
    return;
  }
  const connected = whileConnected(reply);
  const scan = service.scan({ ...request, origin, output: { ...output, isOrdered } }, connected);
  const backlog = new Backlog(service.spool);
  try {
    const send = isOrdered ? sendDocument : sendEvents;
    await send(scan, backlog, reply, { type, connected });
  } catch (error) {
    if (!reply.sent) throw error;
    if (!connected.aborted) reply.log.error({ err: error }, 'Results could not be sent');
    reply.raw.destroy();
  } finally {
    backlog.close();
  }
}

export interface Channel {
  readonly type: MediaType;
  readonly connected: AbortSignal;
}

async function sendDocument(scan: Scan, backlog: Backlog, reply: FastifyReply, channel: Channel): Promise<void> {
  for await (const bytes of scan.output()) await backlog.push(bytes);
  const ending = scan.ending();
  const response = begin(reply, channel, backlog.length + ending.length);
  await drain(backlog, response, channel);
  await write(response, ending, channel.connected);
  response.end();
}

async function sendEvents(scan: Scan, backlog: Backlog, reply: FastifyReply, channel: Channel): Promise<void> {
  const upload = reply.request.raw;
  const response = begin(reply, channel);
  response.flushHeaders();
  let draining: Promise<void> | undefined;
  let failure: unknown;
  const keepDraining = (): Promise<void> =>
    (draining ??= drain(backlog, response, channel).then(() => {
      draining = undefined;
      return backlog.length > 0 ? keepDraining() : undefined;
    }));
  try {
    for await (const bytes of scan.output()) {
      await backlog.push(bytes);
      keepDraining().catch((error: unknown) => scan.abort(error));
      // A client may send everything before it reads, so the scan waits for the reader only once the upload is in.
      if (backlog.isSpilling && upload.complete) await scan.waitForReader(keepDraining());
    }
  } catch (error) {
    failure = error;
    if (!(error instanceof ServiceError)) reply.log.error({ err: error }, 'A scan failed');
  }
  discardBody(upload);
  await keepDraining();
  await write(response, scan.ending(failure), channel.connected);
  response.end();
}

/** Without a length it is a stream, which proxies are asked not to gather. */
export function begin(reply: FastifyReply, { type }: Pick<Channel, 'type'>, length?: number): ServerResponse {
  const [name, value] = length === undefined ? ['x-accel-buffering', 'no'] : ['content-length', String(length)];
  // Node reads a list faster than an object.
  // prettier-ignore
  return reply.hijack().raw.writeHead(200, [
    'content-type', CONTENT_TYPES[type],
    'cache-control', 'no-store',
    'vary', 'accept',
    REQUEST_ID, reply.request.id,
    name, value,
  ]);
}

/** Sends a whole body, which is Latin-1 if it is a string. */
export function endWith(response: ServerResponse, body: Buffer | string): void {
  // To a caller that has left, an answer must not count as sent.
  if (!response.socket?.writable) {
    response.end(body, 'latin1');
    return;
  }
  // `end(body)` would add an empty chunk, and Node writes several chunks more slowly than one string with the headers.
  response.cork();
  response.write(typeof body !== 'string' && body.length <= SHORT_BYTES ? body.toString('latin1') : body, 'latin1');
  response.uncork();
  response.end();
}

export async function drain(
  backlog: Backlog,
  response: ServerResponse,
  { connected }: Pick<Channel, 'connected'>,
): Promise<void> {
  while (backlog.length > 0) await write(response, await backlog.shift(), connected);
}

/** Frees the bytes once they are sent, and resolves when there is room for more. */
export async function write(response: ServerResponse, bytes: Buffer, signal: AbortSignal): Promise<void> {
  for (const slice of slicesOf(bytes)) {
    const isLast = slice.byteOffset + slice.length === bytes.byteOffset + bytes.length;
    const onSent = isLast ? (error?: Error | null): unknown => error ?? free(bytes) : undefined;
    if (!response.write(slice, onSent)) await once(response, 'drain', { signal });
  }
}
