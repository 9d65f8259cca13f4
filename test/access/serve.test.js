import { execFileSync, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { copyFileSync, readFileSync, writeFileSync } from 'node:fs';
import https from 'node:https';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import tls from 'node:tls';
import t from 'tap';
import { readCertificate } from '../../dist/src/service/access/tls.js';
import { serveFlags } from '../../dist/src/cli/serve-flags.js';
import { startBackend } from '../../dist/src/dispatch/backend.js';
import { Device } from '../../dist/src/dispatch/device.js';
import { Owner } from '../../dist/src/dispatch/owner.js';
import { Pool } from '../../dist/src/dispatch/pool.js';
import { Worker } from '../../dist/src/dispatch/worker.js';
import { newKey, rawConnection } from '../support/access.js';
import { workspace } from '../support/cli.js';
import { eventually, needsAdapter, readAnswer, temporaryFolder, TOKEN, TOKEN_RULE } from '../support/server.js';

const folder = temporaryFolder(t);
const needsOpenSsl = { skip: spawnSync('openssl', ['version']).status !== 0 && 'openssl is not installed' };
const needsLinux = { skip: process.platform !== 'linux' && 'only Vulkan drivers can be hidden' };

function makeCertificate(name, protection = ['-nodes']) {
  const [tlsCert, tlsKey] = ['crt', 'key'].map((ending) => join(folder, `${name}.${ending}`));
  const args = 'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -days 1 -addext subjectAltName=IP:127.0.0.1';
  execFileSync(
    'openssl',
    [...args.split(' '), ...protection, '-subj', `/CN=${name}`, '-out', tlsCert, '-keyout', tlsKey],
    { stdio: 'pipe' },
  );
  return { tlsCert, tlsKey };
}

await t.test('the service does not start more open than was meant', async (t) => {
  const { run } = workspace(t, { empty: '# none yet\n' });
  const cases = [
    [['--host', '0.0.0.0'], /not loopback.*HITSTREAM_API_KEY/],
    [[], /HITSTREAM_API_KEY is empty/, { HITSTREAM_API_KEY: '' }],
    [[], /HITSTREAM_API_KEYS_FILE is empty/, { HITSTREAM_API_KEYS_FILE: '' }],
    [[], /HITSTREAM_NATS\) is empty/, { HITSTREAM_NATS: '' }],
    [['--nats', ''], /--nats .* is empty/],
    [['--api-keys-file', 'empty'], /--api-keys-file empty .*no key/],
  ];
  for (const [args, stderr, env] of cases)
    t.match(await run(['serve', '--port', '0', ...args], { env }), { status: 2, stderr }, String(stderr));
});

await t.test('lists of hosts and origins are read as browsers write them', async (t) => {
  const read = (name, text) =>
    serveFlags()
      .Access.find(({ long }) => long === name)
      .parseArg(text);
  t.same(read('--allowed-host', 'Scan.Example.com:8443, [2001:db8::1]'), ['scan.example.com', '2001:db8::1']);
  t.same(read('--allowed-origin', 'https://Example.com:443/'), ['https://example.com']);
  t.throws(() => read('--allowed-host', 'https://example.com'), /without a scheme/);
  for (const text of ['example.com', 'null', '*', 'https://example.com/page'])
    t.throws(() => read('--allowed-origin', text), /such as https:/);
});

await t.test('--require-hardware', { ...needsLinux }, async (t) => {
  const env = {
    VK_ICD_FILENAMES: '/nonexistent.json',
    VK_DRIVER_FILES: '/nonexistent.json',
    HITSTREAM_REQUIRE_HARDWARE: 'true',
  };
  t.match(await workspace(t).run(['serve', '--port', '0'], { env }), {
    status: 2,
    stderr: /--require-hardware found no real GPU/,
  });
  await t.rejects(startBackend({ choice: 'cpu', requireHardware: true }), /cannot go with --backend cpu/);
});

await t.test('with it, a GPU that gives way to a software adapter is gone', { ...needsAdapter }, async (t) => {
  const reasons = [];
  const log = { warn() {}, error: ({ reason }) => reasons.push(reason) };
  const device = new Device(new Pool(1, () => new Worker({ spoolFds: [] }), log), true, log);
  t.teardown(() => device.close());
  const owner = new Owner({ fds: [] });
  const info = await owner.ready;
  if (!info.isSoftware) return (owner.kill('it is real'), t.pass('needs a software adapter', { skip: true }));
  await device.useGpu({
    info,
    owner,
    restart: () => new Owner({ fds: [] }, true),
    budget: 2 ** 20,
    hostBatchBytes: -1,
  });
  t.ok(device.hasGpu);
  owner.kill('the device was lost');
  await eventually(() => !device.hasGpu);
  t.equal(reasons[0], `the adapter is software (${info.name})`);
});

await t.test('a certificate that cannot be used', { ...needsOpenSsl }, async (t) => {
  const [good, other] = [makeCertificate('good'), makeCertificate('other')];
  const cases = [
    [{ tlsCert: good.tlsCert }, /go together/],
    [{ ...good, tlsKey: join(folder, 'absent') }, /--tls-key .* cannot be read/],
    [{ ...good, tlsCert: good.tlsKey }, /--tls-cert .* no PEM certificate/],
    [{ ...good, tlsKey: good.tlsCert }, /--tls-key .* no PEM private key/],
    [{ ...good, tlsKey: other.tlsKey }, /is not the key of/],
    [{ ...good, tlsKey: readFileSync(good.tlsKey, 'utf8') }, /^--tls-key takes the path of a file, not its content$/],
    [makeCertificate('locked', ['-passout', `pass:${newKey()}`]), /has a passphrase/],
  ];
  for (const [settings, reason] of cases) t.throws(() => readCertificate(settings), reason, String(reason));
});

await t.test('TLS and keys, and new ones on SIGHUP', { ...needsOpenSsl }, async (t) => {
  const [live, next] = [makeCertificate('first'), makeCertificate('second')];
  const ca = [live, next].map(({ tlsCert }) => readFileSync(tlsCert));
  const [adminKey, oldKey, nextKey] = [newKey(), newKey(), newKey()];
  const keysFile = join(folder, 'keys');
  writeFileSync(keysFile, `scan ${oldKey}`);
  const flags = [
    '--host',
    'localhost',
    '--root',
    folder,
    '--api-keys-file',
    keysFile,
    '--tls-cert',
    live.tlsCert,
    '--tls-key',
    live.tlsKey,
    '--body-timeout',
    '1s',
  ];
  const env = { HITSTREAM_API_KEY: `${adminKey}\n`, HITSTREAM_REQUIRE_HARDWARE: 'false', HITSTREAM_RATE_LIMIT: '' };
  const { child, status } = workspace(t).launch(
    ['serve', '--port', '0', '--backend', 'cpu', '--workers', '1', ...flags],
    { env },
  );
  let log = '';
  child.stdout.on('data', (chunk) => (log += chunk));
  await eventually(() => /listening at .*\n/.test(log) || child.exitCode !== null);
  const [url] = /https:\/\/127\.0\.0\.1:\d+/.exec(log);

  async function scan(key, input = { text: TOKEN }, isWhole = true) {
    const headers = { authorization: `Bearer ${key}`, 'content-type': 'application/json' };
    const request = https.request(`${url}/v1/scan`, { method: 'POST', headers, ca, agent: false });
    request[isWhole ? 'end' : 'write'](JSON.stringify({ rules: [TOKEN_RULE], inputs: [input] }));
    const [response] = await once(request, 'response');
    const certificate = response.socket.getPeerCertificate().subject.CN;
    return { ...(await readAnswer(response)), certificate };
  }
  async function reload() {
    const from = log.length;
    child.kill('SIGHUP');
    await eventually(() => log.includes('Reloading has ended', from));
  }

  t.has(await scan(oldKey), { status: 200, summary: { hits: 1 }, certificate: 'first' });
  t.has(await scan(nextKey), { status: 401 });
  t.has(await scan(oldKey, undefined, false), { status: 408 }, 'a stalled body');
  t.notMatch(await (await rawConnection({ url }, 'GET /healthz HTTP/1.0\r\n\r\n')).closed, /200/, 'no plain HTTP');
  const socket = tls.connect({ host: '127.0.0.1', port: new URL(url).port, ca });
  await once(socket, 'secureConnect');
  // Stopped, it finds the request and the end of the connection together.
  child.kill('SIGSTOP');
  await once(socket.end('POST /v1/scan HTTP/1.1\r\nhost: localhost\r\ncontent-length: 0\r\n\r\n'), 'finish');
  child.kill('SIGCONT');
  t.match(await text(socket), /^HTTP\/1.1 401 /, 'a caller that has closed its side is still refused');
  for (const path of [keysFile, live.tlsKey])
    t.has(await scan(adminKey, { path }), { body: { code: 'path_forbidden' } });

  for (const path of [keysFile, live.tlsKey]) writeFileSync(path, '');
  await reload();
  t.has(await scan(oldKey), { status: 200, certificate: 'first' }, 'bad files change nothing');
  t.match(log, /holds no key[^]*no PEM private key/);

  writeFileSync(keysFile, `scan ${nextKey}`);
  for (const part of ['tlsCert', 'tlsKey']) copyFileSync(next[part], live[part]);
  await reload();
  t.has(await scan(nextKey), { status: 200, certificate: 'second' });
  t.has([await scan(oldKey), await scan(adminKey)], [{ status: 401 }, { status: 200 }]);

  child.kill('SIGTERM');
  t.equal(await status, 0);
  for (const key of [adminKey, oldKey, nextKey]) t.notMatch(log, key);
});
