// Whatever goes wrong, the output is the start of the right one, and the client is told.
import { execFile } from 'node:child_process';
import { setTimeout as sleep } from 'node:timers/promises';
import { gzipSync } from 'node:zlib';
import t from 'tap';
import { Client } from '../../dist/src/client/node.js';
import { rawConnection } from '../support/access.js';
import { noise, tarEntry, tarOf, zipOf } from '../support/archives.js';
import { collect } from '../support/client.js';
import { openStream, redact } from '../support/redaction.js';
import { FORM, formOf, isProblem, KiB, MiB, spoolEmpties } from '../support/requests.js';
import { eventually, onEachBackend, startServer, TOKEN, TOKEN_RULE } from '../support/server.js';
import { workersOf } from '../support/telemetry.js';

const RULES = { decodesLayers: true, rules: [TOKEN_RULE, { id: 'K', regex: 'BEGIN[a-z\\n]+END' }] };
const linesOf = (value, count) => `a ${value} ${'.'.repeat(100)}\n`.repeat(count);
const DAMAGED_RUN = `v: ${gzipSync(Buffer.concat([noise(300), Buffer.from(TOKEN)]))
  .subarray(0, -9)
  .toString('base64')} x\n`;

const server = await startServer(t, { limits: { maxInput: 4 * MiB, maxSpool: MiB } });
await server.call('PUT', '/v1/rulesets/t', RULES);

/** A stream whose first line has come back. */
async function begun(client, query = '') {
  const stream = openStream(client, `t${query}`);
  stream.request.write(`${TOKEN} ${'.'.repeat(600)}\n`);
  await eventually(() => stream.output.endsWith('\n'));
  stream.output = '';
  return stream;
}

await onEachBackend(t, async (t, backend) => {
  const server = await startServer(t, { backend, tuning: { batchBytes: 32 * KiB, marginBytes: 300 } });
  await server.call('PUT', '/v1/rulesets/t', RULES);
  const prototype = Object.getPrototypeOf(workersOf(server)[0]);
  const { run } = prototype;
  let isFatal = () => false;
  t.teardown(() => (prototype.run = run));
  prototype.run = function (task, ...rest) {
    const running = run.call(this, task, ...rest);
    if (task.type === 'batch' && isFatal()) {
      this.receive = () => {};
      this.kill('of a test');
    }
    return running;
  };

  let batches = 0;
  isFatal = () => ++batches === 3;
  t.ok(String(await redact(server, 't', linesOf(TOKEN, 2000))) === linesOf('[T]', 2000), 'a killed worker is replaced');
  const stream = await begun(server);
  isFatal = () => true;
  stream.request.end(linesOf(TOKEN, 10));
  t.same([await stream.outcome, stream.output], ['cut', ''], 'bytes that kill every worker do not pass');
});

await t.test('an upload that is cut within a secret', async (t) => {
  for (const start of [TOKEN.slice(0, -1), `BEGIN${'secret\n'.repeat(1000)}`]) {
    const stream = await begun(server);
    stream.request.write(`safe\n${start}`);
    await eventually(() => stream.output !== '');
    await sleep(100);
    stream.request.socket.end();
    t.same([await stream.outcome, stream.output], ['cut', 'safe\n']);
  }
  const packed = openStream(server, 't', { 'content-encoding': 'gzip' });
  packed.request.end(gzipSync(`a ${TOKEN}`, { level: 0 }).subarray(0, -9));
  t.same([await packed.outcome, packed.output], ['invalid_request', '']);
  await eventually(() => server.service.admission.requests === 0);
  await spoolEmpties(t, server);
});

await t.test('a limit that is passed', async (t) => {
  const large = await begun(server);
  large.request.end(linesOf(TOKEN, 50_000));
  t.equal(await large.outcome, 'cut', '--max-input');
  t.ok(linesOf('[T]', 50_000).startsWith(large.output));

  const open = await begun(server);
  open.request.end(`BEGIN${'secret\n'.repeat(400_000)}END`);
  t.same([await open.outcome, open.output], ['cut', ''], '--max-spool');

  const late = await begun(server, '?timeoutMs=1500');
  late.request.write(TOKEN.slice(0, -1));
  t.same([await late.outcome, late.output], ['cut', ''], 'timeoutMs');
  t.match(server.logs.join(''), /"code":"spool_full"[^\n]*A redaction was cut off/);
  t.notMatch(server.logs.join(''), /tok_|secret/);
  await spoolEmpties(t, server);
});

await t.test('archives and documents', async (t) => {
  const zip = zipOf([{ name: 'a\n', content: `\n${TOKEN}\n` }]);
  const mail = `From: a\nTo: b\nSubject: c\n\n${TOKEN}\n`;
  const refused = [
    gzipSync(TOKEN),
    zip,
    tarOf(tarEntry('a', TOKEN)),
    '%PDF-1.7\n%x',
    mail,
    Buffer.from('fffe000061000000', 'hex'),
  ];
  for (const body of refused) {
    for (const query of ['', '?decode='])
      isProblem(
        t,
        await server.call('POST', `/v1/redact/t${query}`, body),
        415,
        'unsupported_media_type',
        /cannot be rewritten/,
      );
    const inputs = [{ text: 'a' }, { base64: Buffer.from(body).toString('base64') }];
    isProblem(
      t,
      await server.call('POST', '/v1/redact', { ruleset: 't', inputs }),
      415,
      'unsupported_media_type',
      /"input-1"/,
    );
  }
  t.equal(String(await redact(server, 't?format=text', mail)), mail.replace(TOKEN, '[T]'));
  isProblem(
    t,
    await server.call('POST', '/v1/redact/t', formOf([['a', TOKEN]]), FORM),
    415,
    'unsupported_media_type',
    /form/,
  );
  isProblem(t, await server.call('POST', '/v1/redact/t', DAMAGED_RUN), 422, 'not_redactable', /encoded run/);

  for (const later of [zip, DAMAGED_RUN]) {
    const stream = await begun(server);
    stream.request.write(later);
    await sleep(150);
    stream.request.end();
    t.same([await stream.outcome, stream.output], ['cut', ''], 'nor later in a stream');
  }
});

await t.test('clients report the cut', async (t) => {
  const url = `${server.url}/v1/redact/t`;
  async function* body() {
    const before = batches;
    yield Buffer.from(linesOf(TOKEN, 10));
    await eventually(() => batches > before);
    await sleep(200);
    yield Buffer.from(DAMAGED_RUN);
  }
  let batches = 0;
  server.service.queue.on('batch', () => batches++);
  const response = await fetch(url, { method: 'POST', body: body(), duplex: 'half' });
  t.equal(response.status, 200);
  await t.rejects(response.text(), 'fetch');
  await t.rejects(collect(new Client({ baseUrl: server.url }).redactUpload('t', body())), { name: 'ConnectionError' });

  server.service.tuning = { ...server.service.tuning, batchBytes: 16 * KiB };
  const text = linesOf(TOKEN, 1000) + DAMAGED_RUN;
  const curl = await new Promise((resolve) => {
    const args = ['--silent', '--noproxy', '*', '--data-binary', '@-', url];
    execFile('curl', args, (error, stdout) => resolve({ status: error?.code, stdout })).stdin.end(text);
  });
  t.equal(curl.status, 18, 'curl');
  t.ok(curl.stdout !== '' && linesOf('[T]', 1000).startsWith(curl.stdout));

  const old = (content) =>
    `POST /v1/redact/t HTTP/1.0\r\nhost: localhost\r\ncontent-length: ${content.length}\r\n\r\n${content}`;
  t.match(await (await rawConnection(server, old(text))).closed, /^HTTP\/1.1 422 /, 'HTTP/1.0 gets all or nothing');
  t.match(
    await (
      await rawConnection(server, old(linesOf(TOKEN, 1000)))
    ).closed,
    /^HTTP\/1.1 200 [^]*content-length: 107000\r/,
  );
});
