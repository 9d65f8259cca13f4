/** Sends a redaction's answer. No failure may look like its end, so the answer is whole, or is an error, or is cut off. */
import type { ServerResponse } from 'node:http';
import type { FastifyReply } from 'fastify';
import { toProblem } from '../../src/base/errors.js';
import { Backlog } from '../../src/inputs/spool/backlog.js';
import type { Redaction } from '../../src/scan/redaction.js';
import type { Scan } from '../../src/scan/scan.js';
import type { ScanRequest } from '../../src/scan/scanner.js';
import { REQUEST_ID } from '../../src/service/access/request-id.js';
import type { Service } from '../../src/service/service.js';
import { discardBody, whileConnected } from './connection.js';
import { drain, endWith, write } from './results.js';

/** A client that takes nothing for this long may be one that reads only after it has sent everything. */
const READER_PATIENCE_MS = 250;

type Begin = (length?: number) => ServerResponse;

/** Nothing is sent while `mayBeRefused` says so. */
export async function sendRedaction(
  service: Service,
  request: Omit<ScanRequest, 'output'> & { readonly redaction: Redaction },
  reply: FastifyReply,
  mayBeRefused = (): boolean => false,
): Promise<void> {
  const { inputs, redaction } = request;
  const isJson = redaction.asText !== undefined;
  const maxHits = isJson ? service.limits.maxJsonHits : undefined;
  const asked = {
    ...request,
    origin: reply.request.origin,
    output: { mediaType: 'application/json' as const, isOrdered: true, maxHits },
  };
  const begin: Begin = (length) =>
    reply.hijack().raw.writeHead(200, {
      'content-type': isJson ? 'application/json; charset=utf-8' : 'application/octet-stream',
      'cache-control': 'no-store',
      [REQUEST_ID]: reply.request.id,
      'x-content-type-options': 'nosniff',
      // Proxies are asked not to gather a stream.
      ...(length === undefined ? { 'x-accel-buffering': 'no' } : { 'content-length': length }),
    });
  const quick = inputs.only && (await service.scanQuickly(asked, inputs.only));
  if (quick) {
    endWith(begin(quick.body.length), quick.body);
    return;
  }
  const connected = whileConnected(reply);
  const scan = service.scan(asked, connected);
  const backlog = new Backlog(service.spool);
  try {
    // HTTP/1.0 has no chunks, so there an answer that is cut off would look whole.
    if (isJson || reply.request.raw.httpVersion === '1.0') await sendWhole(scan, backlog, begin, connected);
    else await sendStream(scan, backlog, begin, connected, reply, mayBeRefused);
  } catch (error) {
    if (!reply.sent) throw error;
    const { code, detail } = toProblem(error);
    const fields = code === 'internal' ? { err: error } : { code, detail };
    if (!connected.aborted) reply.log.warn(fields, 'A redaction was cut off');
    // What was sent still arrives, without the last chunk that would end it.
    if (reply.raw.socket) reply.raw.socket.destroySoon();
    else reply.raw.destroy();
  } finally {
    backlog.close();
  }
}

async function sendWhole(scan: Scan, backlog: Backlog, begin: Begin, connected: AbortSignal): Promise<void> {
  for await (const bytes of scan.output()) await backlog.push(bytes);
  const ending = scan.ending();
  const response = begin(backlog.length + ending.length);
  await drain(backlog, response, { connected });
  await write(response, ending, connected);
  response.end();
}

/** The headers wait for the first bytes, so that an early failure is an ordinary error. */
async function sendStream(
  scan: Scan,
  backlog: Backlog,
  begin: Begin,
  connected: AbortSignal,
  { request: { raw: upload } }: FastifyReply,
  mayBeRefused: () => boolean,
): Promise<void> {
  let response: ServerResponse | undefined;
  let draining: Promise<void> | undefined;
  const keepDraining = (): Promise<void> =>
    (draining ??= drain(backlog, (response ??= begin()), { connected }).then(() => {
      draining = undefined;
      return backlog.length > 0 ? keepDraining() : undefined;
    }));
  let isReading = true;
  try {
    for await (const bytes of scan.output()) {
      await backlog.push(bytes);
      if (mayBeRefused()) continue;
      keepDraining().catch((error: unknown) => scan.abort(error));
      if (!backlog.isSpilling) isReading = true;
      else if (upload.complete) await scan.waitForReader(keepDraining());
      // The output is as large as the upload, so it goes to the spool only for a client that does not read yet.
      else if (isReading) isReading = await readsOn(backlog);
    }
  } catch (error) {
    if (!response) throw error;
    discardBody(upload);
    await keepDraining();
    throw error;
  }
  await keepDraining();
  response!.end();
}

/** Whether the backlog gets room in memory again, with no long pause on the way. */
async function readsOn(backlog: Backlog): Promise<boolean> {
  while (backlog.isSpilling) {
    const hasRead = await new Promise<boolean>((resolve) => {
      const timer = setTimeout(resolve, READER_PATIENCE_MS, false);
      backlog.onShift = () => {
        clearTimeout(timer);
        resolve(true);
      };
    });
    if (!hasRead) return false;
  }
  return true;
}
