/** What routes need to know and do about the connection itself. */
import type { IncomingMessage } from 'node:http';
import type { Socket } from 'node:net';
import { finished, Readable } from 'node:stream';
import { errorCodes, type FastifyInstance, type FastifyReply, type FastifyRequest } from 'fastify';
import { ServiceError } from '../../src/base/errors.js';
import { KiB } from '../../src/base/limits.js';
import { liveBodies } from '../../src/service/access/connection.js';
import { hookRoutesWith } from './route.js';

declare module 'fastify' {
  interface FastifyRequest {
    /** The caller's `Content-Type`, on routes with `rawBody`. */
    declaredType: string;
  }
}

const BYTES = 'application/octet-stream';
const DISCARD_MS = 30_000;
const MAX_WRITE_BYTES = 512 * KiB;
const callerLeft = new ServiceError('cancelled', 'The connection closed.');
/** Lists, since a long-lived `Set` that keeps changing holds on to its old entries until a full collection. */
const unanswered = new WeakMap<Socket, (() => void)[]>();

/** Aborts when the answer has been sent or the caller has left. */
export function whileConnected(reply: FastifyReply): AbortSignal {
  const control = new AbortController();
  onAnswered(reply, () => control.abort(callerLeft));
  return control.signal;
}

/**
 * For an upload that is answered as it comes. One of no stated length is a live stream: it may be quiet, and the
 * result says when it has ended.
 */
export function allowLive({ raw }: FastifyRequest): Promise<void> | undefined {
  if (raw.complete || raw.headers['transfer-encoding'] === undefined) return undefined;
  liveBodies.add(raw);
  return new Promise((resolve) => raw.once('end', resolve));
}

/** Calls `end` once, when the answer has been sent or the caller has left. */
export function onAnswered(reply: FastifyReply, end: () => void): void {
  const { socket } = reply.request.raw;
  if (socket.destroyed || reply.raw.destroyed) {
    end();
    return;
  }
  const waiting = waitingOn(socket);
  const close = (): void => {
    const at = waiting.indexOf(close);
    if (at < 0) return;
    waiting.splice(at, 1);
    end();
  };
  waiting.push(close);
  reply.raw.on('close', close);
}

/** A pipelined request's answer never closes if the connection ends before its turn. One listener serves them all. */
function waitingOn(socket: Socket): (() => void)[] {
  let waiting = unanswered.get(socket);
  if (!waiting) {
    unanswered.set(socket, (waiting = []));
    socket.once('close', () => [...unanswered.get(socket)!].forEach((close) => close()));
  }
  return waiting;
}

/** `--send-timeout` sees a reader's progress only when a write ends, so no answer goes out as one long write. */
export function sliceLongAnswers(app: FastifyInstance): void {
  app.addHook('onSend', (_request, reply, body, done) => {
    const isLong = (typeof body === 'string' || Buffer.isBuffer(body)) && body.length > MAX_WRITE_BYTES;
    if (isLong) reply.header('content-length', Buffer.byteLength(body));
    done(null, isLong ? Readable.from(slicesOf(body)) : body);
  });
}

export function* slicesOf(body: string | Buffer): Generator<Buffer> {
  const bytes = typeof body === 'string' ? Buffer.from(body) : body;
  for (let at = 0; at < bytes.length; at += MAX_WRITE_BYTES) yield bytes.subarray(at, at + MAX_WRITE_BYTES);
}

/** Reads away the rest of a refused upload for a while, since many clients read nothing until they have sent it all. */
export function discardBody(body: IncomingMessage): void {
  if (body.readableEnded || body.destroyed) return;
  const timer = setTimeout(() => body.destroy(), DISCARD_MS).unref();
  finished(body, () => clearTimeout(timer));
  body.unpipe().resume();
}

export function leaveRawBodiesUnread(app: FastifyInstance): void {
  app.addContentTypeParser(BYTES, ({ routeOptions, is404 }, _body, done) =>
    done(routeOptions.config.rawBody || is404 ? null : new errorCodes.FST_ERR_CTP_INVALID_MEDIA_TYPE()),
  );
  app.decorateRequest('declaredType', '');
  // Fastify would refuse a malformed type before any parser saw it.
  hookRoutesWith(app, 'rawBody', (request, _reply, done) => {
    const { headers } = request.raw;
    request.declaredType = headers['content-type'] ?? '';
    headers['content-type'] = BYTES;
    done();
  });
}
