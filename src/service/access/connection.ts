/**
 * Times a connection's client. Only time spent waiting for the client counts, so a scan may be long, silent or behind
 * with its upload. Node's own timeouts cannot tell those apart. A connection is sampled, so a request costs no timer.
 */
import type { IncomingMessage, ServerResponse } from 'node:http';
import type { Socket } from 'node:net';
import { ServiceError } from '../../base/errors.js';
import { describeLimit, type Limits } from '../../base/limits.js';

export const awaitingContinue = new WeakSet<ServerResponse>();
/** The bodies that may pause for as long as they like, as a log does, while there is room for them. */
export const liveBodies = new WeakSet<IncomingMessage>();

/** A client that sent `Expect: 100-continue` holds its body back until this, so a refusal saves it the upload. */
export function askForBody(response: ServerResponse): void {
  if (awaitingContinue.delete(response)) response.writeContinue();
}

export class Connection {
  /** The latest. Requests before it on the connection have arrived whole. */
  private response: ServerResponse | undefined;
  private bytesRead = 0;
  private bytesSent = 0;
  /** How long the body has kept us waiting, less the time that its bytes have earned back. */
  private bodyDelay = 0;
  private isBodyFailed = false;
  private sendDelay = 0;
  private idleFor = 0;

  constructor(
    private readonly socket: Socket,
    private readonly limits: Limits,
    /** The connections of this server whose live bodies have outlasted the timeout. */
    private readonly quiet: Set<Connection>,
    private readonly onTimeout: (limit: keyof Limits) => void,
  ) {}

  begin(response: ServerResponse): void {
    this.response = response;
    this.bodyDelay = this.idleFor = 0;
  }

  /** Whether an answer has begun and is not all sent. One without a socket waits behind another. */
  get isAnswering(): boolean {
    const { response } = this;
    return response !== undefined && !response.writableFinished && (response.headersSent || !response.socket);
  }

  /** `ms` is the interval as planned: if the service itself was held up, that is no fault of the client's. */
  sample(ms: number): void {
    const { response, socket, limits } = this;
    const received = socket.bytesRead - this.bytesRead;
    this.bytesRead += received;
    if (response && isUploading(response.req)) {
      // A client may finish its upload before it reads, so the answer is not timed yet.
      this.awaitBody(response, received, ms);
      return;
    }
    this.quiet.delete(this);
    if (socket.writableLength > 0) {
      this.awaitReader(ms);
    } else if (!response || response.writableFinished) {
      this.response = undefined;
      // Node times idle connections too, but blank lines between requests would keep one open for ever.
      if ((this.idleFor += ms) > limits.keepAliveTimeout + limits.headersTimeout) socket.destroy();
    }
  }

  private awaitBody(response: ServerResponse, received: number, ms: number): void {
    const { socket, limits } = this;
    if (this.isBodyFailed) {
      // As long again, for the client to take the error.
      if ((this.bodyDelay += ms) >= 2 * limits.bodyTimeout) socket.destroy();
    } else if (!socket.isPaused() && !awaitingContinue.has(response)) {
      this.bodyDelay = Math.max(0, this.bodyDelay + ms - (1000 * received) / limits.minBodyRate);
      if (this.bodyDelay >= limits.bodyTimeout && !this.mayStayQuiet(response)) this.failBody(response, response.req);
    } else if (socket.writableLength > 0 && (!response.socket || response.writableEnded)) {
      // It has been answered, or waits behind an earlier answer.
      this.awaitReader(ms);
    }
  }

  private mayStayQuiet({ req, writableEnded }: ServerResponse): boolean {
    const { quiet, limits } = this;
    // The time that it has waited is not held against it later.
    this.bodyDelay = limits.bodyTimeout;
    quiet.delete(this);
    if (liveBodies.has(req) && !writableEnded && quiet.size < limits.maxQuietStreams) quiet.add(this);
    return quiet.has(this);
  }

  private failBody(response: ServerResponse, body: IncomingMessage): void {
    const { socket, limits } = this;
    this.isBodyFailed = true;
    this.onTimeout('bodyTimeout');
    if (response.writableEnded || body.listenerCount('error') === 0) {
      socket.destroy();
      return;
    }
    if (!response.headersSent) response.setHeader('connection', 'close');
    response.once('finish', () => socket.destroySoon());
    const detail = `The body stalled, or came at less than ${limits.minBodyRate} bytes a second (--min-body-rate), and passed ${describeLimit(limits, 'bodyTimeout')}.`;
    const more = liveBodies.has(body) ? ` The service is at ${describeLimit(limits, 'maxQuietStreams')}.` : '';
    // Destroying the body would close the socket before its reader could answer.
    body.emit('error', new ServiceError('request_timeout', detail + more));
  }

  /** Only a finished write shows as progress, so routes write long answers a little at a time. */
  private awaitReader(ms: number): void {
    const { socket } = this;
    const bytesSent = socket.bytesWritten - socket.writableLength;
    this.sendDelay = bytesSent === this.bytesSent ? this.sendDelay + ms : 0;
    this.bytesSent = bytesSent;
    if (this.sendDelay < this.limits.sendTimeout) return;
    this.onTimeout('sendTimeout');
    socket.destroy();
  }
}

/** No route reads the body of a GET, so sending one must not excuse a client from reading. */
function isUploading({ complete, method }: IncomingMessage): boolean {
  return !complete && method !== 'GET';
}
