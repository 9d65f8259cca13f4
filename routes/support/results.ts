/** Sends a scan's results: as one document once it has succeeded, or as events while it runs. */
import { once } from 'node:events';
import type { ServerResponse } from 'node:http';
import type { FastifyReply, FastifyRequest } from 'fastify';
import Negotiator from 'negotiator';
import { unlessAborted } from '../../src/base/abort.js';
import { ServiceError } from '../../src/base/errors.js';
import { Backlog } from '../../src/inputs/spool/backlog.js';
import type { Format } from '../../src/render/format.js';
import { formatFinding, formatFor, isDocument, MEDIA_TYPES, type MediaType } from '../../src/render/formats.js';
import { findNotes } from '../../src/rules/notes.js';
import type { Scan } from '../../src/scan/scan.js';
import type { ScanRequest } from '../../src/scan/scanner.js';
import type { Service } from '../../src/service/service.js';
import { discardBody, whileConnected } from './connection.js';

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
  request: Omit<ScanRequest, 'isOrdered' | 'maxHits'>,
  type: MediaType,
  reply: FastifyReply,
): Promise<void> {
  const isOrdered = isDocument(type);
  const maxHits = isOrdered ? service.limits.maxJsonHits : Infinity;
  const { set, setName, inputs, options, hints } = request;
  const format = formatFor(type, (ruleId, ruleset) => findNotes(set, ruleId, ruleset));
  const quick =
    inputs.only && (await service.scanQuickly({ set, setName, options, hints, isOrdered: true, maxHits }, inputs.only));
  if (quick) {
    const opening = format.telemetry(quick.batch);
    const body =
      opening + (quick.hits.length > 0 ? format.hits(quick.hits).toString() : '') + format.summary(quick.summary);
    begin(reply, { type }, { 'content-length': Buffer.byteLength(body) }).end(body);
    return;
  }
  const connected = whileConnected(reply);
  const scan = service.scan({ ...request, isOrdered, maxHits }, connected);
  const backlog = new Backlog(service.spool);
  try {
    const send = isOrdered ? sendDocument : sendEvents;
    await send(scan, format, backlog, reply, { type, connected });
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

async function sendDocument(
  scan: Scan,
  format: Format,
  backlog: Backlog,
  reply: FastifyReply,
  channel: Channel,
): Promise<void> {
  for await (const found of scan.findings()) {
    const text = formatFinding(format, found);
    if (text !== '') await backlog.push(text);
  }
  const ending = format.summary(scan.summarize());
  const response = begin(reply, channel, { 'content-length': backlog.length + Buffer.byteLength(ending) });
  await drain(backlog, response, channel);
  response.end(ending);
}

async function sendEvents(
  scan: Scan,
  format: Format,
  backlog: Backlog,
  reply: FastifyReply,
  channel: Channel,
): Promise<void> {
  const upload = reply.request.raw;
  // Proxies are asked not to gather the stream.
  const response = begin(reply, channel, { 'x-accel-buffering': 'no' });
  response.flushHeaders();
  let draining: Promise<void> | undefined;
  let failure: unknown;
  const keepDraining = (): Promise<void> =>
    (draining ??= drain(backlog, response, channel).then(() => {
      draining = undefined;
      return backlog.length > 0 ? keepDraining() : undefined;
    }));
  try {
    for await (const found of scan.findings()) {
      // A client may send everything before it reads, so the scan waits for the reader only once the upload is in.
      if (backlog.isSpilling && upload.complete) await unlessAborted(keepDraining(), scan.signal);
      await backlog.push(formatFinding(format, found));
      keepDraining().catch((error: unknown) => scan.abort(error));
    }
  } catch (error) {
    failure = error;
    if (!(error instanceof ServiceError)) reply.log.error({ err: error }, 'A scan failed');
  }
  discardBody(upload);
  await keepDraining();
  response.end(format.summary(scan.summarize(failure)));
}

export function begin(
  reply: FastifyReply,
  { type }: Pick<Channel, 'type'>,
  headers: Record<string, string | number>,
): ServerResponse {
  reply.hijack();
  const contentType = type === 'application/x-ndjson' ? type : `${type}; charset=utf-8`;
  return reply.raw.writeHead(
    200,
    Object.assign({ 'content-type': contentType, 'cache-control': 'no-store', vary: 'accept' }, headers),
  );
}

async function drain(backlog: Backlog, response: ServerResponse, { connected }: Channel): Promise<void> {
  while (backlog.length > 0) {
    if (!response.write(await backlog.shift())) await once(response, 'drain', { signal: connected });
  }
}
