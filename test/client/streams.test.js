// The client against answers that are split, cut, refused or wrong.
import { text } from 'node:stream/consumers';
import t from 'tap';
import { Client as PortableClient } from '../../dist/src/client/index.js';
import { Client } from '../../dist/src/client/node.js';
import { collect, scriptedServer } from '../support/client.js';
import { eventually, inChunks } from '../support/server.js';

const hit = (seq, more) => ({ seq, type: 'hit', ...more });
const summary = (seq) => ({ seq, type: 'summary' });
const ndjson = (...events) => events.map((event) => `${JSON.stringify(event)}\n`).join('');
const serverSent = (...events) => events.map((event) => `:\n\nid: ${event.seq}\ndata: ${ndjson(event)}\n`).join('');
const ending = (body) => (response) => response.end(body);
const cutting = (body) => (response) => response.write(body, () => response.socket.end());
const refusing = (status, headers, body) => (response) => response.writeHead(status, headers).end(body);
const retry = { minDelayMs: 1, maxDelayMs: 4 };

function eventsIn(body, chunkSize, type = 'application/x-ndjson') {
  const stream = ReadableStream.from(inChunks(Buffer.from(body), chunkSize));
  const fetch = async () => new Response(stream, { headers: { 'content-type': type } });
  return collect(new Client({ baseUrl: 'http://127.0.0.1', fetch }).scanEvents({}));
}

await t.test('events do not depend on how their bytes are split', async (t) => {
  const events = [hit(1, { text: 'é€😀\u2028\ufeff\n' }), hit(5, { text: 'data: x' }), summary(6)];
  for (const size of [1, 2, 3, 5, 7, 1000]) {
    t.strictSame(await eventsIn(ndjson(...events), size), events);
    t.strictSame(await eventsIn(serverSent(...events).replaceAll('\n', '\r\n'), size, 'text/event-stream'), events);
  }
  const many = Array.from({ length: 5000 }, (_, i) => `{"seq":${i + 1},"type":"hit"}\n`).join('');
  const all = await eventsIn(many + ndjson(summary(5001)), 2 ** 24);
  t.ok(all.length === 5001 && all.every(({ seq }, i) => seq === i + 1));
  const [long] = await eventsIn(ndjson(hit(1, { text: 'é'.repeat(2 ** 20) }), summary(2)), 4095);
  t.ok(long.text === 'é'.repeat(2 ** 20));
});

await t.test('settings that cannot work are refused, and not quoted', async (t) => {
  for (const baseUrl of ['', 'localhost:8080', 'ftp://127.0.0.1', undefined])
    t.throws(() => new Client({ baseUrl }), /baseUrl must/);
  t.throws(() => new Client({ baseUrl: 'http://127.0.0.1', apiKey: 'a\nb' }), {
    message: 'The API key must be printable ASCII',
  });
});

for (const [transport, Kind] of Object.entries({ node: Client, fetch: PortableClient })) {
  async function setUp(t, ...answers) {
    const { baseUrl, requests } = await scriptedServer(t, ...answers);
    return { client: new Kind({ baseUrl }), baseUrl, requests };
  }

  await t.test(`${transport}: URLs and headers`, async (t) => {
    const { baseUrl, requests } = await setUp(t, ending('{}'));
    const client = new Kind({ baseUrl: `${baseUrl}/a%20b/c//?q#f`, apiKey: 'key\n', headers: { 'x-team': 'blue' } });
    await client.getJob('a/b?c#é {id}');
    t.match(requests, [
      {
        url: /^\/a%20b\/c\/v1\/jobs\/a%2Fb%3Fc%23%C3%A9%20%7Bid%7D$/,
        headers: { authorization: /^Bearer key$/, 'x-team': 'blue' },
      },
    ]);
    for (const id of ['', '.', '..', undefined]) await t.rejects(client.deleteJob(id), /is not a valid id/);
    await new Kind({ baseUrl: baseUrl.replace('//', '//user:p%C3%A9@') }).getHealth();
    t.same(
      requests.slice(1).map(({ headers }) => headers.authorization),
      [`Basic ${Buffer.from('user:pé').toString('base64')}`],
    );
  });

  await t.test(`${transport}: answers that are not the service's`, async (t) => {
    const { client } = await setUp(
      t,
      refusing(502, { 'retry-after': '7' }, '<html>'),
      cutting('{"hits":['),
      ending('<html>\n'),
    );
    await t.rejects(client.scan({}), { name: 'ApiError', status: 502, code: 'http_502', retryAfterMs: 7000 });
    await t.rejects(client.scan({}), { name: 'ConnectionError', message: /broke off/ });
    await t.rejects(client.scan({}), { name: 'ProtocolError' });
    await t.rejects(client.deleteJob('a'), { name: 'ProtocolError' });
    await t.rejects(collect(client.scanEvents({})), { name: 'ProtocolError' });
    const empty = await setUp(t, ending(''));
    await t.rejects(empty.client.scan({}), { name: 'ProtocolError' });
  });

  await t.test(`${transport}: a stream without a summary throws after its events`, async (t) => {
    const body = ndjson(hit(1), hit(3)) + ndjson(summary(4)).slice(0, -3);
    for (const answer of [ending(body), cutting(body)]) {
      const { client, requests } = await setUp(t, answer);
      const events = [];
      await t.rejects(collect(client.scanEvents({}), events), { name: 'IncompleteStreamError', lastSeq: 3 });
      t.same([events, requests.length], [[hit(1), hit(3)], 1]);
    }
  });

  await t.test(`${transport}: a job's stream resumes, with each event once`, async (t) => {
    const { client, requests } = await setUp(
      t,
      (response) => response.destroy(),
      cutting(`${ndjson(hit(1), hit(2))}{"seq":3,`),
      refusing(503),
      refusing(429, { 'retry-after': '0' }),
      ending(ndjson(hit(2), hit(3), hit(7))),
      ending(''),
      ending(ndjson(summary(8))),
    );
    t.same(await collect(client.getJobEvents('j', { retry })), [hit(1), hit(2), hit(3), hit(7), summary(8)]);
    t.same(
      requests.map(({ url }) => Number(url.split('after=')[1])),
      [0, 0, 2, 2, 2, 7, 7],
    );
  });

  await t.test(`${transport}: its waits are bounded, heed Retry-After, and can be aborted`, async (t) => {
    const { client } = await setUp(t, ending(ndjson(hit(4))), refusing(503));
    const delays = [];
    const options = { retry: { ...retry, giveUpAfterMs: 100 }, onRetry: (_, ms) => delays.push(ms) };
    await t.rejects(collect(client.getJobEvents('j', options)), {
      name: 'IncompleteStreamError',
      lastSeq: 4,
      cause: { status: 503 },
    });
    t.ok(delays.length > 0 && delays.every((ms) => ms <= retry.maxDelayMs));

    const busy = await setUp(t, refusing(429, { 'retry-after': '3600' }));
    await t.rejects(collect(busy.client.getJobEvents('j')), { cause: { status: 429 } });
    const control = new AbortController();
    const onRetry = (_, ms) => setImmediate(() => control.abort(new Error(`asked for ${ms}`)));
    const patient = { retry: { giveUpAfterMs: Infinity }, signal: control.signal, onRetry };
    await t.rejects(collect(busy.client.getJobEvents('j', patient)), { message: 'asked for 3600000' });
    t.equal(busy.requests.length, 2);
  });

  await t.test(`${transport}: leaving or aborting closes the connection and the upload`, async (t) => {
    const { client, requests } = await setUp(t, (response, request) => {
      request.resume();
      response.write(ndjson(hit(1), hit(2)));
    });
    let isOpen = true;
    async function* endless() {
      try {
        for (;;) yield await new Promise((resolve) => setTimeout(resolve, 1, 'text'));
      } finally {
        isOpen = false;
      }
    }
    for (const events of [client.getJobEvents('j'), client.scanUploadEvents('r', endless())]) {
      await events.next();
      await events.return();
    }
    await eventually(() => !isOpen);
    for (const readCount of [1, 2]) {
      const control = new AbortController();
      const events = client.getJobEvents('j', { signal: control.signal });
      for (let i = 0; i < readCount; i++) await events.next();
      const waiting = readCount === 2 && events.next();
      control.abort(new Error('enough'));
      await t.rejects(waiting || events.next(), { message: 'enough' });
    }
    await t.rejects(client.scan({}, { signal: AbortSignal.abort() }), { name: 'AbortError' });
    await Promise.all(requests.map(({ closed }) => closed));
    t.equal(requests.length, 4);
  });
}

await t.test("Node's transport reads an upload no faster than the server does, and keeps connections", async (t) => {
  const sockets = new Set();
  const { baseUrl } = await scriptedServer(
    t,
    (response) => setTimeout(refusing(413), 100, response),
    (response, request) => text(request).then(() => sockets.add(request.socket) && response.end(ndjson(summary(1)))),
  );
  const client = new Client({ baseUrl });
  let mebibytes = 0;
  async function* content() {
    for (const chunk = Buffer.alloc(2 ** 20); mebibytes < 1000; mebibytes++) yield chunk;
  }
  await t.rejects(client.scanUpload('r', content()), { status: 413 });
  t.ok(mebibytes < 64, `${mebibytes} MiB were read`);
  for (let i = 0; i < 3; i++) await collect(client.scanEvents({})).then(() => new Promise(setImmediate));
  t.equal(sockets.size, 1);
});

await t.test('an abort just after the summary is harmless', async (t) => {
  const { baseUrl } = await scriptedServer(t, ending(ndjson(summary(1))));
  for (let i = 0; i < 3; i++) {
    const control = new AbortController();
    t.same(await collect(new Client({ baseUrl }).scanEvents({}, { signal: control.signal })), [summary(1)]);
    control.abort();
  }
});
