import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { symlinkSync } from 'node:fs';
import http from 'node:http';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import t from 'tap';
import { RULES_JSON, workspace } from '../support/cli.js';
import { outcomeOf, spawnService } from '../support/jobs.js';
import { runOf } from '../support/sarif.js';
import { eventually, startServer, TOKEN, TOKEN_RULE } from '../support/server.js';

const RULES = ['--rules', '../rules.json'];

await t.test('with a server', async (t) => {
  const server = await startServer(t, { fingerprintKey: 'k', limits: { maxJsonBody: 50_000 } });
  const requests = [];
  server.app.server.on('request', ({ method, url }) => requests.push(`${method} ${url.replace(/[?-].*/, '')}`));
  const storedNames = async () => (await server.service.ruleSets.list()).map(({ name }) => name);
  const namesBefore = await storedNames();
  const { scan, run, launch, git, commit, write, folder } = workspace(t, { '../rules.json': RULES_JSON });
  git('init');
  commit({ 'd/a "b"\\%41\r\né.txt': `${TOKEN} tok_00000000`, 'd/empty': '', 'e.gz': gzipSync(TOKEN) });
  symlinkSync('nowhere', join(folder, 'd/dangling'));
  const remote = ['--server', server.url];

  async function isSameAsLocal(t, flags, hitCount) {
    const all = [...flags, ...RULES, '--fingerprint-key', 'k'];
    const [here, there] = await Promise.all([scan(all), scan([...all, ...remote])]);
    t.equal(here.hits.length, hitCount);
    t.strictSame([there.status, outcomeOf(there)], [here.status, outcomeOf(here)]);
    return there;
  }

  await t.test("a file's rules go with small inputs", async (t) => {
    const { stdout } = await isSameAsLocal(t, ['e.gz', 'd'], 3);
    await isSameAsLocal(t, ['--git', 'HEAD'], 3);
    t.same([...new Set(requests)], ['POST /v1/scan']);
    write({ '../known.json': stdout });
  });

  await t.test('for larger ones they are stored, until the scan ends in any way', async (t) => {
    write({ 'large.txt': `${' '.repeat(3_000_000)}${TOKEN}` });
    const { summary } = await isSameAsLocal(
      t,
      ['.', '--baseline', '../known.json', '--reveal', '--decode', 'bom,archive'],
      1,
    );
    t.equal(summary.suppressed, 3);
    t.ok(requests.includes('PUT /v1/rulesets/temporary'));
    t.same(await storedNames(), namesBefore);

    const { child, status } = launch(['scan', '-', ...RULES, ...remote]);
    child.stdin.write(Buffer.alloc(33 * 2 ** 20));
    await eventually(async () => child.exitCode !== null || (await storedNames()).length > namesBefore.length);
    child.kill('SIGINT');
    t.same([await status, await storedNames()], [130, namesBefore]);
  });

  await t.test('a stored set, and refusals', async (t) => {
    await server.put('tokens', { ...TOKEN_RULE, description: 'A token' });
    const { stdout } = await run([
      'scan',
      'd',
      '--ruleset',
      'tokens',
      '--format',
      'sarif',
      '--decode',
      'none',
      ...remote,
    ]);
    t.equal(runOf(t, JSON.parse(stdout)).tool.driver.rules[0].shortDescription.text, 'A token');
    t.match(await run(['scan', '.', '--ruleset', 'nope', ...remote]), {
      status: 2,
      stderr: /404: There is no rule set/,
    });
    t.match(await run(['scan', '.', '--fingerprint-key', 'x', ...remote]), {
      status: 2,
      stderr: /this --fingerprint-key/,
    });
  });
});

await t.test('the key is sent, and a stream without a summary is an error', async (t) => {
  const keys = [];
  const server = http.createServer((request, response) => {
    keys.push(request.headers.authorization);
    request.resume().on('end', () => response.end('{"seq":1,"type":"telemetry","batchId":1,"bytes":1}\n'));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  t.teardown(() => server.close());
  const { run } = workspace(t, { '../rules.json': RULES_JSON, 'a.txt': 'a' });
  const env = { HITSTREAM_SERVER: `http://127.0.0.1:${server.address().port}`, HITSTREAM_API_KEY: 'key' };
  t.match(await run(['scan', '.', ...RULES], { env }), { status: 2, stdout: /^$/, stderr: /without a summary/ });
  t.same(keys, ['Bearer key']);
});

await t.test('a scan that fails still prints the hits that it had, also when they are grouped', async (t) => {
  const hit = { seq: 1, type: 'hit', ruleId: 'T', input: 'a.txt', start: 0, end: 12, line: 1, column: 1 };
  const line = JSON.stringify({ ...hit, preview: 'tok_', fingerprint: 'f' });
  const server = http.createServer((request, response) => request.resume().on('end', () => response.end(`${line}\n`)));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  t.teardown(() => server.close());
  const { run } = workspace(t, { '../rules.json': RULES_JSON, 'a.txt': TOKEN });
  const url = `http://127.0.0.1:${server.address().port}`;
  const result = await run(['scan', '.', ...RULES, '--server', url, '--group-by', 'secret']);
  t.match(result, { status: 2, stdout: /a\.txt:1:1/, stderr: /without a summary/ });
});

await t.test('a scan key, over https', async (t) => {
  const key = crypto.randomUUID();
  const filled = (size) => `${TOKEN} `.padEnd(size, ' ');
  const { scan, run, home } = workspace(t, {
    '../rules.json': RULES_JSON,
    '../keys': `scan ${key}`,
    'a.txt': filled(20_000),
    'b.txt': filled(20_000),
    'c-large.txt': filled(60_000),
    'd-huge.txt': filled(33 * 2 ** 20),
    'e.txt': TOKEN,
    'f.txt': TOKEN,
  });
  const [cert, secret, keys] = ['cert.pem', 'key.pem', 'keys'].map((name) => join(home, name));
  const request =
    'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1';
  execFileSync('openssl', [...request.split(' '), '-out', cert, '-keyout', secret], { stdio: 'ignore' });
  const flags = ['--tls-cert', cert, '--tls-key', secret, '--api-keys-file', keys, '--max-json-body', '50000'];
  const { url } = await spawnService(t, flags);
  const env = { HITSTREAM_SERVER: url, HITSTREAM_API_KEY: key, NODE_EXTRA_CA_CERTS: cert };

  const [portions, named, keyless, untrusted] = await Promise.all([
    scan(['.', ...RULES, '--max-hits-per-rule', '3'], { env }),
    scan(['c-large.txt', '--ruleset', 'pii'], { env }),
    run(['scan', 'e.txt'], { env: { ...env, HITSTREAM_API_KEY: '' } }),
    run(['scan', 'e.txt'], { env: { ...env, NODE_EXTRA_CA_CERTS: '' } }),
  ]);
  t.same(
    portions.hits.map(({ input }) => input),
    ['a.txt', 'b.txt', 'e.txt'],
  );
  t.match(portions.summary, { status: 'partial', inputs: 4, hits: 4, truncatedRules: ['T'] });
  t.same(
    portions.summary.skipped.map(({ input, code }) => `${input} ${code}`),
    ['c-large.txt limit', 'd-huge.txt limit'],
  );
  t.match(named, { status: 0, summary: { status: 'complete', bytes: 60_000 } });
  t.match(keyless, { status: 2, stderr: /401: .*HITSTREAM_API_KEY sets the key/ });
  t.match(untrusted, { status: 2, stderr: /cannot be reached: self.signed certificate/ });
});

await t.test('help that nobody reads is no error', async (t) => {
  const { child, status, stderr } = workspace(t).launch(['scan', '--help']);
  child.stdout.destroy();
  t.same([await status, await stderr], [0, '']);
});
