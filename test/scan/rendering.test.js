// Few hits are rendered on the HTTP thread and many on a render thread, which must not show.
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
writeFileSync(join(root, 'f'), text.slice(0, 150_000) + ['', ...Array(4).fill(`${TOKEN}\n`)].join('-'.repeat(120_000)));
const server = await startServer(t, { isFresh: true, roots: [root], workers: 3, tuning: { batchBytes: 100_000 } });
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

await t.test('a stream and a job are the same from one renderer as from two', async (t) => {
  const { renderers } = server.service;
  const open = renderers.open.bind(renderers);
  const outcomes = [];
  for (const size of [0, 1]) {
    let opened = 0;
    renderers.size = size;
    renderers.open = (plan) => {
      opened += Number(plan.set !== undefined);
      return open(plan);
    };
    const stream = await unchecked('POST', '/v1/scan', request);
    const job = await unchecked('GET', `/v1/jobs/${await submit(server, request)}/hits`);
    t.equal(opened, 2 * size);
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
  t.ok(outcomes[0] === outcomes[1]);

  renderers.open = () => t.fail('a render thread was asked');
  for (const [regex, options, hits] of [
    ['n123\\b', {}, 1],
    ['absent', { maxHitsPerRule: 1 }, 0],
  ]) {
    const few = { rules: [{ id: 'few', regex }], inputs: [{ path: 'a' }], options };
    t.has((await unchecked('POST', '/v1/scan', few)).summary, { status: 'complete', hits });
  }
  renderers.open = open;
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
