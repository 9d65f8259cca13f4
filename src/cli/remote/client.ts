/** The calls that the command line makes to a service. Not with `fetch`, which reads no answer until it has sent all. */
import http, { type IncomingMessage } from 'node:http';
import https from 'node:https';
import { Readable } from 'node:stream';
import { text } from 'node:stream/consumers';
import { pipeline } from 'node:stream/promises';
import { asError, type Problem } from '../../errors.js';
import type { Rule, Scope } from '../../rules/rule.js';

export type ScanEvent = { seq?: number; type?: string } & object;
export type RuleSetPage = Scope & { ruleCount: number; rules: Rule[] };

export interface Body {
  readonly type: string;
  readonly content: string | Uint8Array | AsyncIterable<Uint8Array>;
}

export class Refusal extends Error {
  override name = 'Refusal';

  constructor(
    readonly status: number,
    detail: string,
  ) {
    super(`The server answered ${status}: ${detail}`);
  }
}

/** A server may hang up on such a body before its answer can be read. */
export function isTooLarge(error: unknown): boolean {
  if (error instanceof Refusal) return error.status === 413;
  return ['EPIPE', 'ECONNRESET'].includes((asError(error).cause as NodeJS.ErrnoException | undefined)?.code ?? '');
}

export const fileBody = (content: Uint8Array): Body => ({ type: 'application/octet-stream', content });
export const jsonBody = (value: object): Body => ({ type: 'application/json', content: JSON.stringify(value) });

export class Client {
  private readonly base: URL;

  constructor(
    url: string,
    private readonly apiKey: string | undefined,
  ) {
    if (!/^https?:\/\//i.test(url) || !URL.canParse(url))
      throw new Error('--server must be a URL such as http://127.0.0.1:8080');
    this.base = new URL(url.replace(/\/*$/, '/'));
  }

  async getRuleSet(name: string, page: { offset: number; limit: number }): Promise<RuleSetPage> {
    return JSON.parse(await text(await this.send('GET', pathOf('rulesets', name, page)))) as RuleSetPage;
  }

  async putRuleSet(name: string, query: object, body: Body): Promise<void> {
    await text(await this.send('PUT', pathOf('rulesets', name, query), body));
  }

  async deleteRuleSet(name: string, signal: AbortSignal): Promise<void> {
    await text(await this.send('DELETE', pathOf('rulesets', name, {}), undefined, signal));
  }

  async scan(request: object, signal?: AbortSignal): Promise<AsyncIterable<ScanEvent>> {
    return eventsOf(await this.send('POST', 'v1/scan', jsonBody(request), signal));
  }

  async scanUpload(ruleset: string, query: object, body: Body, signal: AbortSignal): Promise<AsyncIterable<ScanEvent>> {
    return eventsOf(await this.send('POST', pathOf('scan', ruleset, query), body, signal));
  }

  private async send(method: string, path: string, body?: Body, signal?: AbortSignal): Promise<IncomingMessage> {
    const headers = {
      accept: method === 'POST' ? 'application/x-ndjson' : 'application/json',
      ...(body && { 'content-type': body.type }),
      ...(this.apiKey && { authorization: `Bearer ${this.apiKey}` }),
    };
    const url = new URL(path, this.base);
    const request = (url.protocol === 'https:' ? https : http).request(url, { method, headers, signal });
    const response = await new Promise<IncomingMessage>((resolve, reject) => {
      request.on('response', resolve).on('error', (error: NodeJS.ErrnoException) => {
        reject(
          new Error(`The server at ${url.origin} cannot be reached: ${error.message || error.code!}`, { cause: error }),
        );
      });
      const { content } = body ?? {};
      if (typeof content !== 'object' || content instanceof Uint8Array) request.end(content);
      else
        pipeline(Readable.from(content, { objectMode: false }), request).catch((error: unknown) =>
          reject(asError(error)),
        );
    });
    if (response.statusCode! < 300) return response;
    const detail = detailOf(await text(response).catch(() => '')) ?? response.statusMessage!;
    request.destroy();
    throw new Refusal(
      response.statusCode!,
      response.statusCode === 401 ? `${detail} (HITSTREAM_API_KEY sets the key)` : detail,
    );
  }
}

/** A list is its name repeated, and an empty one has an empty value. */
function pathOf(resource: string, name: string, query: object): string {
  const search = new URLSearchParams();
  for (const [field, value] of Object.entries(query) as [string, string | number | boolean | string[]][]) {
    for (const item of Array.isArray(value) && value.length > 0 ? value : [value]) search.append(field, String(item));
  }
  return `v1/${resource}/${encodeURIComponent(name)}?${search.toString()}`;
}

function detailOf(json: string): string | undefined {
  try {
    const { detail, errors = [] } = JSON.parse(json) as Partial<Problem>;
    return detail && [detail, ...errors.map(({ ruleId, message }) => `${ruleId}: ${message}.`)].join(' ');
  } catch {
    return undefined;
  }
}

/** A connection that breaks only ends them: the caller misses the summary. */
async function* eventsOf(response: IncomingMessage): AsyncGenerator<ScanEvent> {
  let unfinished = '';
  try {
    for await (const chunk of response.setEncoding('utf8') as AsyncIterable<string>) {
      const lines = chunk.split('\n');
      lines[0] = unfinished + lines[0]!;
      unfinished = lines.pop()!;
      for (const line of lines) if (line !== '') yield JSON.parse(line) as ScanEvent;
    }
  } catch (error) {
    if (error instanceof SyntaxError) throw new Error("The server's answer is not NDJSON", { cause: error });
  } finally {
    response.destroy();
  }
}
