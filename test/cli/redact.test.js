import { once } from 'node:events';
import { chmodSync, readdirSync, readFileSync, statSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import t from 'tap';
import { noise } from '../support/archives.js';
import { GITHUB_TOKEN, MAIN, RULES_JSON, workspace } from '../support/cli.js';
import { CARD, EMAIL } from '../support/redaction.js';
import { startServer, TOKEN } from '../support/server.js';

const DAMAGED = `${'fine\n'.repeat(1_000_000)}${gzipSync(noise(300)).subarray(0, -9).toString('base64')}\n`;
const { folder, run, launch } = workspace(t, {
  'rules.json': RULES_JSON,
  'in/a.json': `{"card":${CARD}}`,
  'in/deep/b.log': `${EMAIL} # gitleaks:allow\n`,
  'in/deep/empty': '',
  'in/left.png': 'x',
  'in/c.gz': gzipSync(EMAIL),
  'in/.gitleaks.toml': '[[rules]]\nid = "none"\nregex = "zzz"\n',
  'damaged.log': DAMAGED,
  'earlier.log': 'as it was',
});
const read = (name) => readFileSync(join(folder, name), 'utf8');
const filesIn = (name) => readdirSync(join(folder, name), { recursive: true }).sort();
const server = await startServer(t, { workers: 1 });

for (const [where, flags] of Object.entries({ here: [], 'on a server': ['--server', server.url] })) {
  await t.test(`a live filter, ${where}`, async (t) => {
    const args = ['redact', '--replace-by-rule', 'payment-card:mask:4', ...flags];
    const { child, status, stderr } = launch(args, { env: { HITSTREAM_OUTPUT: 'report.json' } });
    for (const [line, expected] of [
      [`T=${GITHUB_TOKEN}\n`, /^T=\[github-[\w-]+\]\n$/],
      [`${EMAIL} ${CARD}\n`, /^\[email-address\] \*{12}1111\n$/],
    ]) {
      child.stdin.write(line);
      t.match(String(await once(child.stdout, 'data')), expected);
    }
    child.stdin.end();
    t.same([await status, await stderr], [0, '']);
  });

  await t.test(`a folder, ${where}`, async (t) => {
    chmodSync(join(folder, 'in/a.json'), 0o600);
    const { status, stderr } = await run(['redact', 'in', '--output', where, '--exclude', '*.png', ...flags]);
    t.equal(status, 2);
    t.match(stderr, /"c.gz" cannot be redacted.*gzip/);
    t.same(filesIn(where), ['.gitleaks.toml', 'a.json', 'deep', 'deep/b.log', 'deep/empty']);
    t.same(
      [read(`${where}/a.json`), read(`${where}/deep/b.log`)],
      ['{"card":"[payment-card]"}', '[email-address] # gitleaks:allow\n'],
    );
    t.equal(statSync(join(folder, where, 'a.json')).mode & 0o777, 0o600, 'a private file has a private copy');
  });

  await t.test(`a failure leaves no half-written file, ${where}`, async (t) => {
    const { status, stderr } = await run(['redact', 'damaged.log', '--output', 'earlier.log', ...flags]);
    t.same([status, read('earlier.log'), filesIn('.').filter((name) => name.endsWith('.part'))], [2, 'as it was', []]);
    t.match(stderr, /^error: /);
  });
}

await t.test('a rule file, and tokens', async (t) => {
  const args = ['redact', '--rules', 'rules.json', '--replace', 'token'];
  t.match(await run(args, { input: TOKEN, env: { HITSTREAM_REDACT_KEY: 'k' } }), {
    status: 0,
    stdout: /^\[T:[\da-f]{16}\]$/,
  });
  t.has(await run(args, { input: TOKEN }), { status: 2, stdout: '' });
});

await t.test('it never writes over its input', async (t) => {
  symlinkSync('earlier.log', join(folder, 'link'));
  const program = ['sh', '-c'];
  const refusals = await Promise.all([
    run(['redact', 'earlier.log', '--output', 'link']),
    run(['redact', 'earlier.log', 'damaged.log', '--output', '.']),
    run(['redact', 'in', '--output', 'in/clean']),
    run([`"${process.execPath}" "${MAIN}" redact --output earlier.log < earlier.log`], { program }),
    run([`"${process.execPath}" "${MAIN}" redact earlier.log >> earlier.log`], { program }),
  ]);
  for (const refusal of refusals) t.match(refusal, { status: 2, stderr: /never written over/ });
  t.equal(read('earlier.log'), 'as it was');
});
