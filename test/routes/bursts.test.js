// Requests that arrive together, and what they share.
import { once } from 'node:events';
import { connect } from 'node:net';
import { text } from 'node:stream/consumers';
import { setImmediate, setTimeout as sleep } from 'node:timers/promises';
import t from 'tap';
import { Patience } from '../../dist/src/scan/patience.js';
import { BURST_REQUESTS, Bursts } from '../../dist/src/service/access/bursts.js';
import { eventually, startServer, TOKEN, TOKEN_RULE } from '../support/server.js';

const server = await startServer(t);
await server.put('tokens', TOKEN_RULE);
const wire = (body, more = '') =>
  `POST /v1/scan/tokens HTTP/1.1\r\nhost: 127.0.0.1\r\n${more}content-length: ${body.length}\r\n\r\n${body}`;

async function opened() {
  const socket = connect(new URL(server.url).port, '127.0.0.1');
  await once(socket, 'connect');
  return socket;
}

await t.test('they wait for the end of the turn or a full burst, and keep their order', async (t) => {
  const handled = [];
  const bursts = new Bursts(({ url }) => handled.push(url));
  const post = (url) => bursts.add({ method: 'POST', url });
  post('a');
  t.same(handled, []);
  bursts.add({ method: 'GET', url: 'b' });
  post('c');
  t.same(handled, ['a', 'b']);
  await setImmediate();
  t.same(handled.splice(0), ['a', 'b', 'c']);
  for (let i = 0; i < BURST_REQUESTS; i++) post(i);
  await new Promise((resolve) => process.nextTick(resolve));
  t.equal(handled.length, BURST_REQUESTS);
});

await t.test('each gets its own answer, and a batch is sent as soon as it is full', async (t) => {
  const jobs = [];
  server.service.queue.on('batch', (batch) => jobs.push(batch.jobs));
  const bodies = Array.from({ length: BURST_REQUESTS + 8 }, (_, i) => `${' '.repeat(i)}${i % 2 ? TOKEN : 'clean'}`);
  const sockets = await Promise.all(bodies.map(opened));
  const connections = () => new Promise((resolve) => server.app.server.getConnections((_, count) => resolve(count)));
  await eventually(async () => (await connections()) >= sockets.length);
  // The first few are still in the queue when a full burst follows.
  for (const [i, socket] of sockets.entries()) {
    if (i === 8) await setImmediate();
    socket.write(wire(bodies[i], 'connection: close\r\n'));
  }
  const answers = await Promise.all(
    sockets.map(async (socket) => JSON.parse((await text(socket)).split('\r\n\r\n')[1])),
  );
  t.same(
    answers.map(({ hits, summary }) => [summary.bytes, hits.map(({ start }) => start)]),
    bodies.map((body, i) => [body.length, i % 2 ? [i] : []]),
  );
  t.ok(Math.max(...jobs) <= BURST_REQUESTS, `batches of ${jobs}`);
});

await t.test('a refusal goes out ahead of an error in what follows the request', async (t) => {
  const socket = await opened();
  socket.write(`${wire('', 'origin: http://foreign.test\r\n')}no request\r\n\r\n`);
  t.match(await text(socket), /^HTTP\/1.1 403 /);
});

await t.test('a shared timer runs for as long as one of its scans waits', async (t) => {
  const failed = [];
  const patience = new Patience(1);
  const join = (name, now) => patience.join({ fail: () => failed.push(name) }, now);
  join('ended', 0).leave();
  const [first, second, later] = [join('first', 0), join('second', 0.5), join('later', 1)];
  t.equal(first, second);
  t.not(first, later);
  first.leave();
  later.leave();
  await sleep(2);
  t.same(failed, ['first', 'second']);
});
