// Starts the real service on a free port, and talks to it over real sockets.
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import http from 'node:http';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { text as readText } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { pino } from 'pino';
import { Access } from '../../dist/src/service/access/access.js';
import { buildApp } from '../../dist/routes/app.js';
import { DEFAULT_LIMITS } from '../../dist/src/base/limits.js';
import { Service } from '../../dist/src/service/service.js';
import { checkAnswer } from './openapi.js';
import { warmThreads } from './warm-threads.js';

export const TOKEN_RULE = { id: 'T', regex: 'tok_[a-z0-9]{8}' };
export const TOKEN = 'tok_ab12cd34';
export const NDJSON = { accept: 'application/x-ndjson' };

/** scripts/test.js sets this to the reason when no adapter can be had. */
export const needsAdapter = { skip: process.env.NO_ADAPTER ?? false };

export async function onEachBackend(t, body) {
  await t.test('cpu backend', (t) => body(t, 'cpu'));
  await t.test('gpu backend', { ...needsAdapter }, (t) => body(t, 'gpu'));
}

export function temporaryFolder(t) {
  const folder = mkdtempSync(join(tmpdir(), 'hitstream-test-'));
  t.teardown(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

/** With `isFresh`, its threads and its GPU have served no test before. */
export async function startServer(t, { limits, tuning, access, isFresh = false, ...settings } = {}) {
  const logs = [];
  const log = pino({ level: 'debug' }, { write: (line) => logs.push(line) });
  const defaults = { backend: 'cpu', workers: 2, roots: [], spoolDir: temporaryFolder(t) };
  const all = { ...defaults, ...settings, limits: { ...DEFAULT_LIMITS, ...limits } };
  const service = await Service.start(all, log, isFresh || settings.spoolDir ? undefined : warmThreads());
  service.tuning = { ...service.tuning, ...tuning };
  const app = await buildApp(service, log, new Access(access));
  const url = await app.listen({ port: 0, host: '127.0.0.1' });
  t.teardown(async () => {
    app.server.closeAllConnections();
    await app.close();
    await service.close();
  });
  return { ...clientFor(url, access?.apiKey), service, app, logs };
}

/** With a `key`, every request carries it. */
export function clientFor(url, key) {
  /** Begins a request whose body the caller writes. */
  function open(method, path, headers = {}) {
    const request = http.request(url + path, {
      method,
      headers: { ...(key && { authorization: `Bearer ${key}` }), ...headers },
    });
    const response = once(request, 'response').then(([message]) => message);
    response.catch(() => {});
    return { request, response };
  }

  /** `body` is an object to send as JSON, bytes, text, or an iterator of chunks. The answer must fit the OpenAPI document. */
  async function call(method, path, body, headers = {}) {
    const isJson = body?.constructor === Object;
    const { request, response } = open(method, path, {
      ...(isJson && { 'content-type': 'application/json' }),
      ...headers,
    });
    const answer = response.then(readAnswer).then((read) => checkAnswer(method, path, read));
    if (body?.next) await writeAll(request, body);
    request.end(isJson ? JSON.stringify(body) : body?.next ? undefined : body);
    return answer;
  }

  return {
    url,
    open,
    call,
    put: (name, ...rules) => call('PUT', `/v1/rulesets/${name}`, { rules }),
    upload: (path, body, headers) => call('POST', `/v1/scan/${path}`, body, headers),
    /** Inputs may be text, bytes or request objects. */
    scan(rules, inputs, options, headers) {
      const specOf = (input) =>
        typeof input === 'string'
          ? { text: input }
          : Buffer.isBuffer(input)
            ? { base64: input.toString('base64') }
            : input;
      const set = typeof rules === 'string' ? { ruleset: rules } : { rules };
      return call('POST', '/v1/scan', { ...set, inputs: inputs.map(specOf), options }, headers);
    },
  };
}

export async function writeAll(request, chunks) {
  for await (const chunk of chunks) if (!request.write(chunk)) await once(request, 'drain');
}

/** Gives `hits` and `summary` for JSON and NDJSON alike. */
export async function readAnswer(response) {
  const { statusCode: status, headers } = response;
  const text = await readText(response);
  if (headers['content-type'] === NDJSON.accept) {
    const events = text
      .trimEnd()
      .split('\n')
      .map((line) => JSON.parse(line));
    const summary = events.find((event) => event.type === 'summary');
    return { status, headers, text, events, hits: events.filter((event) => event.type === 'hit'), summary };
  }
  const body = text !== '' && headers['content-type']?.includes('json') ? JSON.parse(text) : undefined;
  return { status, headers, text, body, hits: body?.hits, summary: body?.summary };
}

export const spansOf = ({ hits }) => hits.map(({ start, end }) => [start, end]);

export function* inChunks(bytes, size) {
  for (let start = 0; start < bytes.length; start += size) yield bytes.subarray(start, start + size);
}

/** Waits for a condition; the test's own timeout ends a wait that never does. */
export async function eventually(isMet) {
  while (!(await isMet())) await sleep(10);
}

/** The service's tuning, which is put back when the test ends. */
export function usualTuning(t, { service }) {
  const usual = service.tuning;
  t.teardown(() => (service.tuning = usual));
  return usual;
}
