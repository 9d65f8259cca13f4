/**
 * `fetch` over `node:http`. Node's own gives up on an answer that is silent for five minutes, as a long scan's is,
 * and refuses ports such as 6000.
 */
import http, { type ClientRequest, type IncomingMessage } from 'node:http';
import https from 'node:https';
import { pipeline } from 'node:stream/promises';
import { chunksOf, streamOf, type Content } from './bodies.js';
import type { Fetch } from './transport.js';

/** As for `https.request`. They are spelled out so that these types need none of Node's. */
export interface NodeFetchOptions {
  /** The authorities to trust, in place of the usual ones. */
  ca?: string | Uint8Array;
  cert?: string | Uint8Array;
  key?: string | Uint8Array;
  /** An `http.Agent`, such as a proxy's. */
  agent?: object;
}

/** With no time limit, only TCP's probes find a server that has vanished. */
const PROBE_AFTER_MS = 15_000;

export function createNodeFetch(options: NodeFetchOptions = {}): Fetch {
  return async (url, { method, headers, body, signal }) => {
    signal?.throwIfAborted();
    const settings = { ...options, method, headers: Object.fromEntries(new Headers(headers)) };
    const request = (url.startsWith('https:') ? https : http).request(url, settings as https.RequestOptions);
    request.setSocketKeepAlive(true, PROBE_AFTER_MS);
    // Given the signal itself, Node raises an error that nobody can catch if it aborts just as an answer ends.
    const abort = (): void => void request.destroy();
    signal?.addEventListener('abort', abort);
    request.on('close', () => signal?.removeEventListener('abort', abort));
    const message = await new Promise<IncomingMessage>((resolve, reject) => {
      request.on('response', resolve).on('error', reject);
      write((body ?? undefined) as Content | undefined, request).catch(reject);
    });
    return responseOf(message, request);
  };
}

async function write(content: Content | undefined, request: ClientRequest): Promise<void> {
  if (content === undefined || typeof content === 'string' || content instanceof Uint8Array) {
    request.end(content);
    return;
  }
  if (content instanceof Blob) request.setHeader('content-length', content.size);
  await pipeline(chunksOf(content), request);
}

function responseOf(message: IncomingMessage, request: ClientRequest): Response {
  const { statusCode: status = 0, statusMessage: statusText = '', headersDistinct } = message;
  const headers = Object.entries(headersDistinct).map(([name, values = []]) => [name, values.join(', ')]);
  /** A finished exchange leaves its connection for the next. Any other is cut, which also stops an upload. */
  function release(): void {
    if (message.complete && request.writableFinished) message.resume();
    else request.destroy();
  }
  async function* chunks(): AsyncGenerator<Uint8Array> {
    try {
      yield* message.iterator({ destroyOnReturn: false }) as AsyncIterable<Uint8Array>;
    } finally {
      release();
    }
  }
  const isEmpty = [204, 205, 304].includes(status);
  if (isEmpty) message.resume();
  return new Response(isEmpty ? null : streamOf(chunks()), { status, statusText, headers });
}
