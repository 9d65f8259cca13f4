/** One of the soak's clients. */
import assert from 'node:assert/strict';
import { once } from 'node:events';
import http, { type IncomingMessage } from 'node:http';
import { connect, type Socket } from 'node:net';
import { text } from 'node:stream/consumers';
import type { Files } from './files.js';
import type { Random } from './random.js';

/** A request that takes longer has hung. */
const PATIENCE_MS = 120_000;

export interface Request {
  readonly method: string;
  readonly path: string;
  readonly headers?: Readonly<Record<string, string>>;
  readonly body?: Buffer;
}

export interface Target {
  readonly url: string;
  readonly key: string;
  readonly files: Files;
  /** Told of each request, with its status if one was read. */
  onRequest(status?: number): void;
}

export function jsonRequest(method: string, path: string, body: unknown): Request {
  return { method, path, headers: { 'content-type': 'application/json' }, body: Buffer.from(JSON.stringify(body)) };
}

export function withHeaders(request: Request, headers: Record<string, string>): Request {
  return { ...request, headers: { ...request.headers, ...headers } };
}

export class Caller {
  private readonly agent = new http.Agent({ keepAlive: true });

  constructor(
    readonly target: Target,
    readonly random: Random,
  ) {}

  /** Fails unless the status is one of `statuses`, if there are any. */
  async send({ method, path, headers, body }: Request, ...statuses: number[]): Promise<IncomingMessage> {
    const request = http.request(this.target.url + path, {
      method,
      headers: { authorization: `Bearer ${this.target.key}`, ...headers },
      agent: this.agent,
      timeout: PATIENCE_MS,
    });
    request.on('timeout', () => request.destroy(new Error(`${method} ${path} hung`)));
    // Once there is a response, that reports a broken connection.
    request.on('error', () => undefined);
    // Without a length, the body goes in chunked encoding.
    if (body && this.random.oneIn(2)) request.write(body, () => request.end());
    else request.end(body);
    const [response] = (await once(request, 'response')) as [IncomingMessage];
    const status = response.statusCode!;
    this.target.onRequest(status);
    if (statuses.length > 0 && !statuses.includes(status))
      assert.fail(`${method} ${path} gave ${status}: ${(await text(response)).slice(0, 300)}`);
    return response;
  }

  async read(request: Request, ...statuses: number[]): Promise<string> {
    return text(await this.send(request, ...statuses));
  }

  async json<T>(request: Request, ...statuses: number[]): Promise<T> {
    return JSON.parse(await this.read(request, ...statuses)) as T;
  }

  get<T>(path: string): Promise<T> {
    return this.json({ method: 'GET', path }, 200);
  }

  async delete(path: string): Promise<void> {
    await this.read({ method: 'DELETE', path }, 204);
  }

  /** The request line and headers, as they go over the wire. */
  headOf({ method, path, headers, body }: Request): Buffer {
    const { url, key } = this.target;
    const all = { host: new URL(url).host, authorization: `Bearer ${key}`, 'content-length': body?.length ?? 0 };
    const lines = Object.entries({ ...all, ...headers }).map(([name, value]) => `${name}: ${value}\r\n`);
    return Buffer.from(`${method} ${path} HTTP/1.1\r\n${lines.join('')}\r\n`);
  }

  /** For what an HTTP client would not do. The service may hang up at any time. */
  async connect(): Promise<Socket> {
    const { hostname, port } = new URL(this.target.url);
    const socket = connect(Number(port), hostname).on('error', () => undefined);
    socket.setTimeout(PATIENCE_MS, () => socket.destroy());
    await once(socket, 'connect');
    this.target.onRequest();
    return socket;
  }

  hangUp(): void {
    this.agent.destroy();
  }
}
