// What scripts/check-image.js tries. The Node.js outside may be older than the image's, so each kind of input and of
// stored data is used once.
import { execFileSync } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { existsSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import http from 'node:http';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { gzipSync } from 'node:zlib';
import t from 'tap';
import { Container } from './container.js';

const { rootWithDriver, ...image } = JSON.parse(process.env.IMAGE);
const KEY = randomBytes(24).toString('hex');
const RULES = [{ id: 'token', regex: 'tok_[a-z0-9]{8}' }];
const FILLER = 'nothing to see\n'.repeat(100_000);
const CONTENT = `${FILLER}tok_ab12cd34\n`;
const EXAMPLE_RULES = fileURLToPath(new URL('../../deploy/kubernetes/base/rules', import.meta.url));

const scratch = mkdtempSync(join(tmpdir(), 'hitstream-image-'));
process.on('exit', () => rmSync(scratch, { recursive: true, force: true }));

/** Like an engine's new volumes, they start as copies of the image's folders. */
function newVolumes() {
  const folder = mkdtempSync(join(scratch, 'volumes-'));
  const paths = [...Object.keys(image.config.Volumes), '/var/spool/hitstream'];
  for (const [i, path] of paths.entries()) execFileSync('cp', ['-a', join(image.root, path), join(folder, `${i}`)]);
  return Object.fromEntries(paths.map((path, i) => [path, join(folder, `${i}`)]));
}

function start(t, { root = image.root, env, ...rest }) {
  const settings = { mounts: newVolumes(), env: { HITSTREAM_API_KEY: KEY, ...env }, ...rest };
  const container = new Container({ ...image, root }, settings);
  t.teardown(() => container.signal('SIGKILL'));
  return container;
}

function open(method, path, headers) {
  const request = http.request(`http://127.0.0.1:8080${path}`, {
    method,
    agent: false,
    headers: { authorization: `Bearer ${KEY}`, ...headers },
  });
  const answer = once(request, 'response').then(async ([response]) => ({
    status: response.statusCode,
    body: await text(response),
  }));
  return { request, answer };
}

async function call(method, path, body, headers) {
  const isJson = body?.constructor === Object;
  const { request, answer } = open(method, path, isJson ? { 'content-type': 'application/json' } : headers);
  request.end(isJson ? JSON.stringify(body) : body);
  return JSON.parse((await answer).body);
}

function foundIn(t, { hits, summary }, input, backend) {
  const found = hits?.map((hit) => [hit.input, hit.start, hit.line]);
  t.same([summary?.status, found], ['complete', [[input, FILLER.length, 100_001]]], `the hit in ${input}`);
  if (backend) t.equal(summary?.telemetry.backend, backend);
}

const work = join(scratch, 'work');
mkdirSync(work);
writeFileSync(join(work, 'a.txt'), CONTENT);
writeFileSync(join(work, 'rules.json'), JSON.stringify({ rules: RULES }));
const git = (...args) =>
  execFileSync('git', ['-c', 'user.name=t', '-c', 'user.email=t@example.com', ...args], { cwd: work });
git('init', '-q');
git('add', 'a.txt');
git('commit', '-qm', 'Add a token');
execFileSync('chown', ['-R', '1234:1234', work]);
const zip = git('-c', `safe.directory=${work}`, 'archive', '--format=zip', 'HEAD');
const tarball = execFileSync('tar', ['-cz', 'a.txt'], { cwd: work });

for (const [backend, root, args] of [
  ['cpu', image.root, undefined],
  ['gpu', rootWithDriver, ['serve', '--backend', 'gpu']],
]) {
  await t.test(`it serves, stores and stops on the ${backend} backend`, async (t) => {
    const settings = {
      root,
      args,
      mounts: { ...newVolumes(), '/etc/hitstream/rules': EXAMPLE_RULES },
      env: { HITSTREAM_RULES_DIR: '/etc/hitstream/rules', HITSTREAM_PORT: 'tcp://127.0.0.1:80' },
    };
    const first = await start(t, settings).listening();
    t.match(await first.checkHealth(), { status: 0, stdout: `"backend":"${backend}"` }, 'healthy');
    t.equal((await call('GET', '/v1/rulesets', undefined, { authorization: '' })).status, 401, 'closed without a key');
    await call('PUT', '/v1/rulesets/tokens', { rules: RULES });
    const upload = (name, body, headers) => call('POST', `/v1/scan/tokens?name=${name}`, body, headers);
    foundIn(t, await upload('a.txt', CONTENT), 'a.txt', backend);
    foundIn(t, await upload('b.txt', gzipSync(CONTENT), { 'content-encoding': 'gzip' }), 'b.txt');
    foundIn(t, await upload('a.zip', zip), 'a.zip!a.txt');
    foundIn(t, await upload('a.tgz', tarball), 'a.tgz!a.txt');
    const damaged = Buffer.from(tarball).fill(0xff, 200, 300);
    t.match((await upload('bad.tgz', damaged)).summary, { status: 'partial', skipped: [{ code: 'damaged' }] });
    t.equal((await call('POST', '/v1/scan/secrets,pii,example', CONTENT)).summary?.status, 'complete', 'given sets');
    for (const path of ['/', '/docs/', '/openapi.json']) {
      const { request, answer } = open('GET', path);
      request.end();
      t.equal((await answer).status, 200, path);
    }
    const job = await call('POST', '/v1/jobs/upload/tokens?name=job.zip', zip);
    await call('POST', '/v1/datasets/kept/inputs?name=kept.tgz', tarball);

    const slow = open('POST', '/v1/scan/tokens?name=slow.txt', { expect: '100-continue' });
    await once(slow.request, 'continue');
    slow.request.write(FILLER);
    const stopped = first.signal('SIGTERM');
    while (!first.seen.stdout.includes('Stopping')) await sleep(50);
    t.match(await first.checkHealth(), { status: 1, stdout: 'unavailable' }, 'unhealthy while it drains');
    slow.request.end(CONTENT.slice(FILLER.length));
    foundIn(t, JSON.parse((await slow.answer).body), 'slow.txt');
    const { status, stderr } = await stopped;
    t.same([status, stderr], [0, ''], 'a clean stop');

    await start(t, settings).listening();
    foundIn(t, await call('GET', `/v1/jobs/${job.id}/hits`), 'job.zip!a.txt');
    const scan = { ruleset: 'tokens', inputs: [{ dataset: 'kept' }] };
    foundIn(t, await call('POST', '/v1/scan', scan), 'kept.tgz!a.txt', backend);
  });
}

await t.test('the health check follows the port and TLS, from flags or variables', async (t) => {
  const tls = mkdtempSync(join(scratch, 'tls-'));
  const request = 'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=scan.example.com';
  execFileSync('openssl', [...request.split(' '), '-keyout', 'key', '-out', 'cert'], { cwd: tls, stdio: 'ignore' });
  execFileSync('chown', ['-R', image.config.User, tls]);
  for (const settings of [
    { args: ['serve', '--port=9001', '--tls-cert', '/tls/cert', '--tls-key', '/tls/key'], env: { HITSTREAM_PORT: 9 } },
    { env: { HITSTREAM_PORT: 9002, HITSTREAM_TLS_CERT: '/tls/cert', HITSTREAM_TLS_KEY: '/tls/key' } },
    { args: ['serve', '--port', '9003', '--host', '127.0.0.2'] },
  ]) {
    const container = await start(t, { ...settings, mounts: { ...newVolumes(), '/tls': tls } }).listening();
    t.match(await container.checkHealth(), { status: 0, stdout: '"ok"' });
    await container.signal('SIGTERM');
  }
});

await t.test('it does not start without a key, or without the hardware that it is told to need', async (t) => {
  const keyless = new Container(image, { mounts: newVolumes() });
  t.teardown(() => keyless.signal('SIGKILL'));
  t.match(await keyless.ended, { status: 2, stderr: 'HITSTREAM_API_KEY' });
  for (const root of [image.root, rootWithDriver]) {
    const { ended } = start(t, { root, args: ['serve', '--require-hardware'] });
    t.match(await ended, { status: 2, stderr: '--require-hardware' });
  }
});

await t.test("it scans a checkout as that checkout's owner", async (t) => {
  for (const what of [['.'], ['--git', 'HEAD']]) {
    const args = ['scan', ...what, '--rules', 'rules.json', '--format', 'json'];
    const settings = { args, user: '1234:1234', cwd: '/src', mounts: { ...newVolumes(), '/src': work } };
    const { status, stdout, stderr } = await new Container(image, settings).ended;
    t.equal(status, 1, `the status for hits ${stderr}`);
    foundIn(t, JSON.parse(stdout), 'a.txt');
  }
});

await t.test("it has Node.js 24, what NVIDIA's driver opens, and no tool of the build", async (t) => {
  const container = await start(t, {}).listening();
  t.match((await container.exec('node', '--version')).stdout, /^v24\./);
  t.match((await container.exec('id')).stdout, /^uid=10001\(hitstream\)/);
  for (const library of ['libvulkan.so.1', 'libEGL.so.1', 'libXext.so.6', 'libX11.so.6']) {
    const { status, stderr } = await container.exec('env', `LD_PRELOAD=${library}`, 'true');
    t.same([status, stderr], [0, ''], `${library} loads`);
  }
  const has = (name) => existsSync(join(image.root, 'opt/hitstream/node_modules', name));
  t.same(['fastify', 'typescript', 'tap', 'esbuild'].filter(has), ['fastify']);
});
