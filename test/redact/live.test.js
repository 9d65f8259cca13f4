// Each line must come back with no more bytes sent. How soon it does is a row of the benchmark.
import { setTimeout as sleep } from 'node:timers/promises';
import t from 'tap';
import { anotherApp } from '../support/access.js';
import { GITHUB_TOKEN } from '../support/cli.js';
import { CARD, EMAIL, openStream, redact } from '../support/redaction.js';
import { eventually, NDJSON, onEachBackend, readAnswer, startServer, TOKEN, TOKEN_RULE } from '../support/server.js';

const PATIENCE_MS = 40_000;
const LINES = [
  'started\n',
  '\n',
  `paid with ${CARD}\n`,
  `to ${EMAIL}\r\n`,
  `from 203.0.113.9:80\n`,
  'password=Vq7mZ2rk9L\n',
  `token: ${GITHUB_TOKEN}\n`,
  `{"m":"to:\\n${EMAIL}\\t","card":${CARD}}\n`,
  `x \\n${EMAIL}\n`,
  'GET /a?to=ann%40corp.test\n',
  `v ${Buffer.from(`mail to ${EMAIL}`).toString('base64')}\n`,
  ...['token', 'API key', 'api_key', 'secret', 'credentials', 'password'].map(
    (name) => `level=warn msg="bad ${name}"\n`,
  ),
  'déjà vu 中\n',
];

async function comesBack(t, stream, expected, note) {
  for (const until = Date.now() + PATIENCE_MS; stream.output !== expected && Date.now() < until;) await sleep(5);
  if (!t.equal(stream.output, expected, note)) throw new Error('The next lines would wait as well');
  stream.output = '';
}

await onEachBackend(t, async (t, backend) => {
  const server = await startServer(t, { backend });
  const expectedOf = async (path, bytes) => (await redact(server, path, bytes)).toString('latin1');

  await t.test('lines come back one by one', async (t) => {
    const stream = openStream(server, 'secrets,pii');
    for (const line of LINES) {
      stream.request.write(line);
      await comesBack(t, stream, await expectedOf('secrets,pii', line), JSON.stringify(line));
    }
    stream.request.end();
    t.equal(await stream.outcome, 'whole');
  });
  if (backend === 'gpu') return;

  await t.test('in UTF-16, and beside long literals', async (t) => {
    await server.put('t', TOKEN_RULE, { id: 'L', literal: 'a long literal, '.repeat(8), wholeWord: true });
    for (const [path, encoding] of [
      ['pii', 'utf16le'],
      ['t', 'utf16le'],
      ['t', 'utf8'],
    ]) {
      const stream = openStream(server, path);
      for (const line of [
        `\ufeffa first line, which is long enough to be no name in a tar file\n`,
        `${TOKEN} ${EMAIL}\n`,
      ]) {
        stream.request.write(line, encoding);
        const expected = path === 't' ? line.replace(TOKEN, '[T]') : line.replace(EMAIL, '[email-address]');
        await comesBack(t, stream, Buffer.from(expected, encoding).toString('latin1'), `${path}, ${encoding}`);
      }
      stream.request.end();
    }
  });

  await t.test('a hit that requires another waits only as many lines as it may', async (t) => {
    const user = { id: 'user', regex: 'user=', skipReport: true };
    await server.put('pair', { ...TOKEN_RULE, required: [{ id: 'user', withinLines: 1 }] }, user);
    const stream = openStream(server, 'pair');
    stream.request.write(`one\n${TOKEN}\n`);
    await comesBack(t, stream, 'one\n');
    stream.request.write(`user=\n\n\n${TOKEN}\ntwo\n`);
    await comesBack(t, stream, `[T]\nuser=\n\n\n${TOKEN}\ntwo\n`);
    stream.request.end();
  });

  await t.test('only the lines of an open match wait', async (t) => {
    const key = ['-----BEGIN PRIVATE', 'KEY-----\n'].join(' ');
    const data = `${'MIIEvQIBADANBgkqhkiG9w0BAQEFAASC'.repeat(2)}\n`;
    const stream = openStream(server, 'secrets');
    stream.request.write(`one\ntwo\n${key}`);
    await comesBack(t, stream, 'one\ntwo\n');
    stream.request.write(`${data}-----END PRIVATE KEY-----\nthree\n${key}${data}`);
    await comesBack(t, stream, '[private-key]\nthree\n');
    stream.request.write(`-----END PRIVATE KEY-----\nfour\nfi`);
    await comesBack(t, stream, '[private-key]\nfour\n');
    stream.request.end('ve');
    await comesBack(t, stream, 'five');
  });
});

await t.test('quiet streams stay open, as many as --max-quiet-streams', async (t) => {
  const server = await startServer(t, { workers: 1, limits: { scanTimeout: 1500 } });
  await server.put('t', TOKEN_RULE);
  const app = await anotherApp(t, server, { limits: { bodyTimeout: 160, maxQuietStreams: 3 } });
  const [begun, silent] = [openStream(app, 't'), openStream(app, 't')];
  const scan = app.open('POST', '/v1/scan/t', NDJSON);
  for (const { request } of [begun, scan]) request.write(`${TOKEN}\n`);
  t.equal(
    await openStream(app, 't', { 'content-length': 10 }).outcome,
    'request_timeout',
    'a stated length is no stream',
  );
  t.equal(await openStream(app, 't').outcome, 'request_timeout', 'one too many');
  await sleep(1500);
  for (const { request } of [begun, silent, scan]) request.end(TOKEN);
  t.same(
    [await begun.outcome, begun.output, await silent.outcome, silent.output],
    ['whole', '[T]\n[T]', 'whole', '[T]'],
  );
  t.has((await readAnswer(await scan.response)).summary, { status: 'complete', hits: 2 });

  const next = openStream(app, 't');
  await sleep(500);
  next.request.end(TOKEN);
  t.equal(await next.outcome, 'whole', 'their places are free again');
  await eventually(() => server.service.admission.requests === 0);
});
