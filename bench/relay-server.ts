/**
 * The least that the HTTP thread does for a small scan, with nothing of hitstream in it: a request id, a line in the
 * log, the body's trip to a worker in a batch, and a summary. It checks, counts, plans and scans nothing.
 */
import { randomUUID } from 'node:crypto';
import type { AddressInfo } from 'node:net';
import { isMainThread, parentPort, Worker } from 'node:worker_threads';
import Fastify, { LogController, type FastifyReply, type FastifyRequest } from 'fastify';
import { destination, pino } from 'pino';

const BATCH_SCANS = 32;
const FIGURES = { queued: 0.12, read: 0.01, upload: 0, device: 0.25, resolve: 0.08 };
const TELEMETRY = JSON.stringify({ backend: 'cpu', batches: 1, stages: FIGURES, busyMs: FIGURES });

class OneLine extends LogController {
  override incomingRequest(): void {
    // The other line covers it.
  }

  override requestCompleted(_error: unknown, { method, url, ip, log }: FastifyRequest, reply: FastifyReply): void {
    log.info({ method, url, ip, status: reply.statusCode, ms: Math.round(reply.elapsedTime) }, 'request completed');
  }
}

async function serve(): Promise<void> {
  const worker = new Worker(new URL(import.meta.url));
  const running: (() => void)[][] = [];
  const [bodies, waiting]: [Buffer[], (() => void)[]] = [[], []];
  worker.on('message', () => running.shift()!.forEach((resolve) => resolve()));
  function dispatch(): void {
    if (bodies.length === 0) return;
    const bytes = Buffer.concat(bodies.splice(0));
    worker.postMessage(bytes, bytes.length > Buffer.poolSize ? [bytes.buffer] : []);
    running.push(waiting.splice(0));
  }

  const lines = destination({ sync: false, minLength: 49_152, maxWrite: 65_536, contentMode: 'buffer' });
  const loggerInstance = pino({}, { write: (line) => lines.write(Buffer.from(line) as unknown as string) });
  const app = Fastify({ loggerInstance, logController: new OneLine(), genReqId: () => randomUUID() });
  app.addContentTypeParser('text/plain', { parseAs: 'buffer' }, (_request, body, done) => done(null, body));
  app.post<{ Body: Buffer }>('/', async ({ body, id }, reply) => {
    await new Promise<void>((resolve) => {
      waiting.push(resolve);
      if (bodies.push(body) === 1) setImmediate(dispatch);
      if (bodies.length === BATCH_SCANS) dispatch();
    });
    const answer = `{"hits":[],"summary":{"status":"complete","bytes":${body.length},"telemetry":${TELEMETRY}}}\n`;
    const headers = { 'content-type': 'application/json; charset=utf-8', 'cache-control': 'no-store', vary: 'accept' };
    reply.hijack();
    reply.raw.writeHead(200, Object.assign(headers, { 'x-request-id': id, 'content-length': answer.length }));
    reply.raw.end(answer, 'latin1');
  });
  await app.listen({ port: 0, host: '127.0.0.1' });
  process.send!((app.server.address() as AddressInfo).port);
  process.on('disconnect', () => process.exit());
}

if (isMainThread) await serve();
else parentPort!.on('message', () => parentPort!.postMessage(undefined));
