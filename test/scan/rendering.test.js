// Many hits are spread over several render threads, which must not show.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import t from 'tap';
import { ServiceError } from '../../dist/src/base/errors.js';
import { submit } from '../support/jobs.js';
import { eventually, NDJSON, readAnswer, startServer, temporaryFolder, TOKEN, TOKEN_RULE } from '../support/server.js';
import { workersOf } from '../support/telemetry.js';

const LINES = 30_000;
const text = Array.from({ length: LINES }, (_, i) => `${TOKEN} n${i}${i % 5 ? '' : ' hitstream:allow'}\n`).join('');
const rules = [TOKEN_RULE, { id: 'number', regex: 'n\\d+', allow: [{ regexes: ['7$'] }] }];
const root = temporaryFolder(t);
writeFileSync(join(root, 'a'), text);
writeFileSync(join(root, 'b'), Buffer.from(`\ufeff${text.slice(0, 200_000)}`, 'utf16le'));
for (const name of ['c', 'd', 'e']) writeFileSync(join(root, name), text.slice(0, 90_000));
writeFileSync(join(root, 'f'), text);
const server = await startServer(t, { roots: [root], workers: 3, tuning: { batchBytes: 100_000 } });
const request = { rules, inputs: [{ path: root, name: '' }, { path: 'gone' }], options: { inlineAllow: true } };

/** Checking so many events against the OpenAPI document would take most of the time. */
async function unchecked(method, path, body) {
  const { request, response } = server.open(method, path, {
    ...NDJSON,
    ...(body && { 'content-type': 'application/json' }),
  });
  request.end(JSON.stringify(body));
  return readAnswer(await response);
}

await t.test('a stream and a job are the same from one renderer as from three', async (t) => {
  const { renderers } = server.service;
  const open = renderers.open.bind(renderers);
  const outcomes = [];
  for (const size of [1, 3]) {
    let opened = 0;
    renderers.size = size;
    renderers.open = (plan) => {
      const renderer = open(plan);
      opened += Number(plan.set !== undefined);
      // Slow, so that finished batches pile up.
      const chunk = async (...args) =>
        (await Promise.all([renderer.chunk(...args), new Promise((done) => setTimeout(done, 15))]))[0];
      return { ...renderer, chunk };
    };
    const stream = await unchecked('POST', '/v1/scan', request);
    const job = await unchecked('GET', `/v1/jobs/${await submit(server, request)}/hits`);
    t.equal(opened > 2, size > 1, `${opened} renderers`);
    for (const { events } of [stream, job])
      t.ok(
        events.every(({ seq }, i) => seq === i + 1),
        'seq has no gap',
      );
    const lineOf = (event) => JSON.stringify({ ...event, seq: 0, telemetry: 0 });
    const streamed = stream.events
      .filter(({ type }) => type !== 'telemetry')
      .map(lineOf)
      .sort();
    const stored = job.events.map(lineOf).sort();
    const differing = streamed.findIndex((line, i) => line !== stored[i]);
    t.same([streamed.length, streamed[differing]], [stored.length, stored[differing]]);
    t.ok(job.summary.hits > 2 * LINES && job.summary.suppressed > 0);
    outcomes.push(job.events.map(lineOf).join());
  }
  renderers.open = open;
  t.ok(outcomes[0] === outcomes[1]);
});

await t.test('a scan whose client does not read takes no worker, and goes on when it does', async (t) => {
  const { pool } = server.service.backend.devices[0];
  let scanned = 0;
  server.service.queue.on('batch', ({ bytes }) => (scanned += bytes));
  const inputs = Array(12).fill({ path: 'a' });
  const { request, response } = server.open('POST', '/v1/scan', { ...NDJSON, 'content-type': 'application/json' });
  request.end(JSON.stringify({ rules, inputs }));
  const message = await response;
  const [scan] = server.service.scans;
  await eventually(() => scan.window.isPaused && pool.available.length === workersOf(server).length);
  t.ok(scanned < 6 * text.length, `${scanned} bytes were scanned ahead`);
  let last;
  for await (const chunk of message) last = Buffer.concat([last?.subarray(-2000) ?? Buffer.alloc(0), chunk]);
  t.has(JSON.parse(last.toString().trimEnd().split('\n').at(-1)), {
    status: 'complete',
    hits: 12 * (2 * LINES - LINES / 10),
  });
});

await t.test('the summary of a stream that fails follows the last event that was sent', async (t) => {
  const { request, response } = server.open('POST', '/v1/scan', { ...NDJSON, 'content-type': 'application/json' });
  request.end(JSON.stringify({ rules, inputs: Array(12).fill({ path: 'a' }) }));
  const message = await response;
  const scan = [...server.service.scans].at(-1);
  await eventually(() => scan.window.isPaused);
  scan.abort(new ServiceError('timeout', 'Late.'));
  const { events, summary } = await readAnswer(message);
  t.has(summary, { status: 'failed', seq: events.length });
});
