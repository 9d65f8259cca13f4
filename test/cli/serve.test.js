import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readdirSync, statSync, writeFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { createInterface } from 'node:readline';
import { text } from 'node:stream/consumers';
import { fileURLToPath } from 'node:url';
import t from 'tap';
import { size } from '../../dist/src/cli/flags.js';
import { isProblem, placesOf } from '../support/requests.js';
import { clientFor, needsAdapter, temporaryFolder, TOKEN, TOKEN_RULE } from '../support/server.js';

const MAIN = fileURLToPath(new URL('../../dist/src/cli/main.js', import.meta.url));
/** Hides every Vulkan driver. Other systems reach their GPU in other ways. */
const NO_DRIVER = { VK_ICD_FILENAMES: '/nonexistent.json', VK_DRIVER_FILES: '/nonexistent.json' };
const needsLinux = { skip: process.platform !== 'linux' && 'only Vulkan drivers can be hidden' };

function launch(t, args, variables) {
  const inherited = Object.entries(process.env).filter(([name]) => !name.startsWith('HITSTREAM_'));
  const env = { ...Object.fromEntries(inherited), HITSTREAM_DATA_DIR: temporaryFolder(t), ...variables };
  const child = spawn(process.execPath, [MAIN, ...args], { env, stdio: ['ignore', 'pipe', 'pipe'] });
  const closed = once(child, 'close');
  t.teardown(() => (child.kill(), closed));
  return { child, closed, stderr: text(child.stderr) };
}

async function run(t, args, variables) {
  const { child, closed, stderr } = launch(t, args, variables);
  return { stdout: await text(child.stdout), stderr: await stderr, status: (await closed)[0] };
}

async function serve(t, args, variables) {
  const { child, closed, stderr } = launch(t, ['serve', '--port', '0', ...args], variables);
  const log = [];
  const url = await new Promise((resolve, reject) => {
    void stderr.then((message) => reject(new Error(`The service ended: ${message}`)));
    createInterface({ input: child.stdout }).on('line', (line) => {
      log.push(JSON.parse(line));
      const address = /listening at (\S+)/.exec(log.at(-1).msg)?.[1];
      if (address) resolve(address);
    });
  });
  return { ...clientFor(url), child, closed, startUp: log.find((entry) => entry.backend) };
}

await t.test('without an adapter', { ...needsLinux }, async (t) => {
  const server = await serve(t, [], NO_DRIVER);
  t.match(server.url, /^http:\/\/127\.0\.0\.1:/);
  t.match(server.startUp, { backend: 'cpu', msg: /cpu backend, because .*no usable GPU/ });
  t.has((await server.scan([TOKEN_RULE], [TOKEN])).summary, { hits: 1, telemetry: { backend: 'cpu' } });
  server.child.kill('SIGHUP');
  t.same(await server.closed, [0, null], 'with nothing to reload, SIGHUP is a clean stop');
  const refused = await run(t, ['serve', '--port', '0', '--backend', 'gpu'], NO_DRIVER);
  t.match(refused, { status: 2, stderr: /--backend gpu cannot start: .*adapter/ });
});

await t.test('with an adapter', { ...needsAdapter }, async (t) => {
  const forced = await serve(t, ['--backend', 'gpu', '--workers', '1']);
  t.match(forced.startUp, { backend: 'gpu', workers: 1, msg: /because --backend gpu/ });
  t.has((await forced.scan([TOKEN_RULE], [TOKEN])).summary, { hits: 1, telemetry: { backend: 'gpu' } });
  const { startUp } = await serve(t, ['--workers', '1']);
  t.match(startUp, forced.startUp.software ? { backend: 'cpu', msg: /is software/ } : { backend: 'gpu' });
});

await t.test('variables stand for flags, and flags win', async (t) => {
  const roots = [temporaryFolder(t), temporaryFolder(t)];
  writeFileSync(join(roots[1], 'a.env'), TOKEN);
  const server = await serve(t, ['--workers', '1'], {
    HITSTREAM_BACKEND: 'cpu',
    HITSTREAM_WORKERS: '3',
    HITSTREAM_ROOT: roots.join(delimiter),
    HITSTREAM_MAX_INPUT: '1KiB',
    HITSTREAM_PORT: 'tcp://127.0.0.1:8080',
  });
  t.match(server.startUp, { backend: 'cpu', workers: 1, msg: /because --backend cpu/ });
  await server.put('token', TOKEN_RULE);
  t.same(placesOf(await server.scan('token', [{ path: 'a.env' }])), ['a.env@0']);
  isProblem(t, await server.upload('token', Buffer.alloc(1025)), 413, 'limit_exceeded', /1 KiB .*--max-input/);

  const taken = await run(t, ['serve', '--backend', 'cpu', '--port', new URL(server.url).port]);
  t.match(taken, { status: 2, stderr: /address already in use/ });
});

await t.test("by default, what was accepted is kept in the user's data folder", { ...needsLinux }, async (t) => {
  const home = temporaryFolder(t);
  const folder = join(home, '.local/share/hitstream');
  const user = {
    HOME: home,
    XDG_DATA_HOME: '',
    HITSTREAM_DATA_DIR: '',
    HITSTREAM_BACKEND: 'cpu',
    HITSTREAM_WORKERS: '1',
  };
  const first = await serve(t, [], user);
  await first.put('token', TOKEN_RULE);
  const job = await first.call('POST', '/v1/jobs', { ruleset: 'token', inputs: [{ text: TOKEN }] });
  for (const name of ['', ...readdirSync(folder)]) t.equal(statSync(join(folder, name)).mode & 0o077, 0, name);

  const [second, throwaway] = await Promise.all([
    run(t, ['serve', '--port', '0'], user),
    serve(t, ['--no-data-dir'], { ...user, HITSTREAM_DATA_DIR: folder }),
  ]);
  t.match(second, { status: 2, stderr: /share\/hitstream .*another hitstream service.*--data-dir.*--no-data-dir/ });
  isProblem(t, await throwaway.call('GET', '/v1/rulesets/token'), 404, 'ruleset_not_found');

  first.child.kill('SIGKILL');
  await first.closed;
  const again = await serve(t, [], user);
  t.equal((await again.call('GET', '/v1/rulesets/token')).status, 200);
  t.same(placesOf(await again.call('GET', job.headers.location + '/hits')), ['input-0@0']);
});

await t.test('a bad flag ends with status 2, and says why', async (t) => {
  const file = join(temporaryFolder(t), 'file');
  writeFileSync(file, '');
  const cases = [
    [['--prot', '1'], /unknown option '--prot'/],
    [['--port', '70000'], /from 0 to 65535/],
    [['--backend', 'tpu'], /auto, gpu, cpu/],
    [['--max-spool', 'lots'], /--max-spool.*64MiB/],
    [['--root', file], /--root .* is not a folder/],
    [['--spool-dir', file], /--spool-dir cannot be used/],
    [[], /HITSTREAM_WORKERS.*from 1 to 256/, { HITSTREAM_WORKERS: '0' }],
  ];
  for (const [args, stderr, variables] of cases) {
    t.match(await run(t, ['serve', '--port', '0', ...args], variables), { status: 2, stderr }, String(stderr));
  }
  t.match(await run(t, ['serve', '--help']), { status: 0, stdout: /--max-spool[^]*HITSTREAM_MAX_SPOOL/ });
  t.match(await run(t, ['--version']), { status: 0, stdout: /^\d+\.\d+\.\d+/ });
});

await t.test('sizes', async (t) => {
  const sizes = {
    4096: 4096,
    '7b': 7,
    '64MiB': 2 ** 26,
    '64Mi': 2 ** 26,
    '2k': 2048,
    '1.5GB': 1.5e9,
    '1 TiB': 2 ** 40,
  };
  for (const [written, bytes] of Object.entries(sizes)) t.equal(size(written), bytes, written);
  for (const written of ['', '0', '-1', '0.5', 'MiB', '1e3', '1,5GB', '5 bits', '99999999TiB']) {
    t.throws(() => size(written), /Give a size/, JSON.stringify(written));
  }
});
