/** The HTTP or HTTPS server, with bounds on how many connections it has and how long each may keep it waiting. */
import http, { STATUS_CODES, type IncomingMessage, type RequestListener, type Server } from 'node:http';
import https from 'node:https';
import type { Socket } from 'node:net';
import { ServiceError, toProblem } from '../../base/errors.js';
import { describeLimit, flagOf, type Limits } from '../../base/limits.js';
import { Bursts } from './bursts.js';
import { awaitingContinue, Connection } from './connection.js';
import { REQUEST_ID, requestIdOf } from './request-id.js';
import type { Certificate } from './tls.js';

/** After this much silence the system probes the peer, so that a quiet stream to one that has vanished ends. */
const PROBE_AFTER_MS = 60_000;

const connectionOf = new WeakMap<Socket, Connection>();

export function createServer(
  handle: RequestListener,
  limits: Limits,
  certificate: Certificate | undefined,
  log: { warn(fields: object, message: string): void },
): Server {
  const { headersTimeout, bodyTimeout, sendTimeout, keepAliveTimeout, maxConnections } = limits;
  const interval = Math.ceil(Math.min(1000, Math.min(headersTimeout, bodyTimeout, sendTimeout) / 8));
  const options = {
    headersTimeout,
    keepAliveTimeout,
    // It would end a healthy upload after five minutes.
    requestTimeout: 0,
    connectionsCheckingInterval: interval,
    keepAlive: true,
    keepAliveInitialDelay: PROBE_AFTER_MS,
  };
  const server = certificate
    ? https.createServer({ ...options, ...certificate, handshakeTimeout: headersTimeout })
    : http.createServer(options);
  // Those past the limit are told so. Past twice the limit there is no room even for that.
  server.maxConnections = 2 * maxConnections;

  const bursts = new Bursts(handle);
  // A request comes before the error in what follows it.
  server.prependListener('clientError', bursts.flush);

  const connections = new Map<Socket, Connection>();
  const quiet = new Set<Connection>();
  function admit(socket: Socket): Connection | undefined {
    if (connections.size >= maxConnections) return undefined;
    const connection = new Connection(socket, limits, quiet, (limit) =>
      log.warn({ ip: socket.remoteAddress, limit: flagOf(limit) }, 'A client timed out'),
    );
    connections.set(socket, connection);
    connectionOf.set(socket, connection);
    // TLS tells of the end in the same turn as of the request before it.
    socket.prependListener('end', bursts.flush);
    socket.once('close', () => {
      connections.delete(socket);
      quiet.delete(connection);
    });
    return connection;
  }
  server.on(certificate ? 'secureConnection' : 'connection', (socket: Socket) => {
    if (!admit(socket)) setTimeout(() => connections.has(socket) || socket.destroy(), headersTimeout).unref();
  });
  server.on('request', (request, response) => {
    const connection = connections.get(request.socket) ?? admit(request.socket);
    if (connection) {
      connection.begin(response);
      bursts.add(request, response);
    } else {
      const detail = `The service is at ${describeLimit(limits, 'maxConnections')}: try again.`;
      const { status, headers, body } = lastAnswer(new ServiceError('unavailable', detail), request);
      response.writeHead(status, { ...headers, 'retry-after': '1' }).end(body);
    }
  });
  server.on('checkContinue', (request, response) => {
    awaitingContinue.add(response);
    server.emit('request', request, response);
  });
  server.on('listening', () => {
    const sampler = setInterval(() => connections.forEach((connection) => connection.sample(interval)), interval);
    server.once('close', () => clearInterval(sampler));
    sampler.unref();
  });
  return server;
}

/** For what Node refuses before there is a request. */
export function refuseConnection({ code = '' }: { code?: string }, socket: Socket, limits: Limits): void {
  const error = connectionError(code, limits);
  // A client that has sent nothing would take the answer for that to its next request.
  if (error && socket.writable && socket.bytesRead > 0 && !connectionOf.get(socket)?.isAnswering) {
    const { status, headers, body } = lastAnswer(error);
    const lines = Object.entries(headers).map(([name, value]) => `${name}: ${value}\r\n`);
    socket.write(`HTTP/1.1 ${status} ${STATUS_CODES[status]!}\r\n${lines.join('')}\r\n${body}`);
  }
  socket.destroy();
}

function connectionError(code: string, limits: Limits): ServiceError | undefined {
  if (code === 'ERR_HTTP_REQUEST_TIMEOUT')
    return new ServiceError('request_timeout', `The request passed ${describeLimit(limits, 'headersTimeout')}.`);
  if (code === 'HPE_HEADER_OVERFLOW') {
    const limit = `the limit of ${http.maxHeaderSize} bytes (Node's --max-http-header-size)`;
    return new ServiceError('headers_too_large', `The URL and headers passed ${limit}: send long options as JSON.`);
  }
  return code.startsWith('HPE_')
    ? new ServiceError('invalid_request', `The request is not valid HTTP (${code}).`)
    : undefined;
}

function lastAnswer(
  error: ServiceError,
  request?: IncomingMessage,
): { status: number; headers: Record<string, string | number>; body: string } {
  const problem = toProblem(error);
  const body = JSON.stringify(problem);
  const headers = {
    'content-type': 'application/problem+json',
    'content-length': Buffer.byteLength(body),
    connection: 'close',
    [REQUEST_ID]: requestIdOf(request),
  };
  return { status: problem.status, headers, body };
}
