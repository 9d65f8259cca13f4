/** Sets up openapi-fetch: URLs, the key, bodies of any kind, and failures as this client's errors. */
import createFetchClient, { defaultPathSerializer, type Client as FetchClient } from 'openapi-fetch';
import type { paths } from '../../openapi/types.js';
import { chunksOf, isBrowser, isChunks, read, streamOf, type Body, type Content } from './bodies.js';
import { ConnectionError, ProtocolError, reasonOf, refusalOf } from './errors.js';

/** The part of `fetch` that the client uses. */
export type Fetch = (url: string, init: RequestInit) => Promise<Response>;

export interface ClientOptions {
  /** Such as `http://127.0.0.1:8080`, or `https://example.com/hitstream` behind a proxy. In a page it may be relative. */
  baseUrl: string | URL;
  /** Sent as `Authorization: Bearer`. */
  apiKey?: string | undefined;
  /** Sent with every request. A function is called for each, and can give its `X-Request-Id` or `traceparent`. */
  headers?: Record<string, string> | (() => Record<string, string>) | undefined;
  fetch?: Fetch | undefined;
}

export type Api = FetchClient<paths>;

/** Stands in for `Request`, which would turn every body into a stream of unknown length. */
class Call {
  constructor(
    readonly url: string,
    readonly init: RequestInit,
  ) {}
}

export function createApi({
  baseUrl,
  apiKey,
  headers,
  fetch = (url, init) => globalThis.fetch(url, init),
}: ClientOptions): Api {
  // The error from `Headers` would quote the key.
  if (apiKey && !/^[ -~]+$/.test(apiKey.trim())) throw new TypeError('The API key must be printable ASCII');
  const base = baseOf(baseUrl);
  const login = base.username && `Basic ${btoa(percentDecoded(`${base.username}:${base.password}`))}`;
  const authorization = apiKey ? `Bearer ${apiKey.trim()}` : login;
  return createFetchClient<paths>({
    baseUrl: base.origin + base.pathname.replace(/\/+$/, ''),
    headers: {
      accept: 'application/json',
      ...(authorization && { authorization }),
      ...(typeof headers === 'object' && headers),
    },
    // To be able to follow a redirect, Node's `fetch` keeps all of an upload in memory.
    redirect: 'error',
    Request: Call as unknown as typeof Request,
    fetch: (request) => {
      const call = request as unknown as Call;
      for (const [name, value] of Object.entries(typeof headers === 'function' ? headers() : {}))
        (call.init.headers as Headers).set(name, value);
      return send(fetch, call);
    },
    pathSerializer,
    querySerializer,
  });
}

/** The options of a call with a body that is not JSON, which the generated types know only as a string. */
export function sending(
  { type, content }: Body,
  accept = 'application/json',
): { body: never; bodySerializer: () => Content; headers: Record<string, string> } {
  return { body: content as never, bodySerializer: () => content, headers: { 'content-type': type, accept } };
}

/** The answer of a call, read whole. */
export async function dataOf<Data>(call: Promise<{ data?: Data }>): Promise<Data> {
  const { data } = await call.catch((error: unknown) => {
    if (error instanceof SyntaxError) return { data: undefined };
    throw error;
  });
  // The parser's error is not kept as the cause, since it quotes the answer.
  if (data === undefined) throw new ProtocolError("The server's answer is not JSON");
  return data;
}

/** Any other success, such as a proxy's login page, did not come from the service. */
export async function emptyAnswer(call: Promise<{ response: Response }>): Promise<void> {
  const status = await dataOf(call.then(({ response }) => ({ data: response.status })));
  if (status !== 204) throw new ProtocolError(`The server answered ${status}, where the service answers 204`);
}

function baseOf(baseUrl: string | URL): URL {
  const page = (globalThis as { location?: { href: string } }).location?.href;
  const url = URL.canParse(String(baseUrl), page) ? new URL(baseUrl, page) : undefined;
  if (url?.protocol === 'http:' || url?.protocol === 'https:') return url;
  throw new TypeError('baseUrl must be a URL such as http://127.0.0.1:8080');
}

/** A character for each byte, as `btoa` takes them. */
function percentDecoded(text: string): string {
  return text.replace(/%([\da-f]{2})/gi, (_, hex: string) => String.fromCharCode(parseInt(hex, 16)));
}

function pathSerializer(path: string, names: Record<string, unknown>): string {
  for (const [field, name] of Object.entries(names)) {
    // However they are encoded, these would make the URL another route's.
    if (typeof name !== 'string' || ['', '.', '..'].includes(name))
      throw new TypeError(`${JSON.stringify(name)} is not a valid ${field}`);
  }
  return defaultPathSerializer(path, names);
}

/** A list is its name repeated. An empty one has an empty value: `decode: []` is not the default. */
function querySerializer(query: unknown): string {
  const search = new URLSearchParams();
  for (const [field, value] of Object.entries(query as Record<string, string | string[] | undefined>)) {
    if (value === undefined) continue;
    for (const item of Array.isArray(value) && value.length > 0 ? value : [value]) search.append(field, String(item));
  }
  return search.toString();
}

async function send(fetch: Fetch, { url, init }: Call): Promise<Response> {
  const { origin } = new URL(url);
  let unreadable: { error: unknown } | undefined;
  let isOver = false;
  async function* upload(content: Content): AsyncGenerator<Uint8Array> {
    try {
      for await (const chunk of chunksOf(content)) {
        // Node's `fetch` reads a body to its end even after it has closed the connection.
        if (isOver || init.signal?.aborted) throw new Error('The request has ended');
        yield chunk;
      }
    } catch (error) {
      unreadable = { error };
      throw error;
    }
  }
  /** An abort, or content that cannot be read, is the caller's own error and not the connection's. */
  function failure(cause: unknown, what: string): unknown {
    if (init.signal?.aborted) return init.signal.reason;
    return unreadable
      ? unreadable.error
      : new ConnectionError(`The server at ${origin} ${what}: ${reasonOf(cause)}`, { cause });
  }
  async function* download(body: ReadableStream<Uint8Array>): AsyncGenerator<Uint8Array> {
    try {
      yield* read(body);
      // An abort can discard the end of an answer without an error.
      init.signal?.throwIfAborted();
    } catch (error) {
      throw failure(error, 'broke off its answer');
    } finally {
      isOver = true;
    }
  }

  let response: Response;
  try {
    init.signal?.throwIfAborted();
    const stream = isChunks(init.body) && streamOf(upload(init.body as Content));
    const body =
      stream && (isBrowser() ? { body: await new Response(stream).blob() } : { body: stream, duplex: 'half' as const });
    response = await fetch(url, { ...init, ...body });
  } catch (error) {
    isOver = true;
    throw failure(error, 'cannot be reached');
  }
  if (!response.ok) throw await refusalOf(response).finally(() => (isOver = true));
  const { body, status, headers } = response;
  return body && status !== 204
    ? new Response(streamOf(download(body as ReadableStream<Uint8Array>)), { status, headers })
    : response;
}
