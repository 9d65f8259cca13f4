// An application-security engineer's first two days, with the hook and the recipes as the manual gives them.
import { chmodSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import t from 'tap';
import { parse } from 'yaml';
import { Client } from '../../dist/src/client/node.js';
import { timeOf } from '../../dist/src/cli/git/since.js';
import { GITHUB_TOKEN, MAIN, placesOf, workspace } from '../support/cli.js';
import { readPage } from '../support/examples.js';
import { startStoppable } from '../support/jobs.js';
import { runOf } from '../support/sarif.js';
import { fill, seededRandom } from '../support/secret-examples.js';
import { temporaryFolder } from '../support/server.js';

const [REVOKED, FRESH] = ['Qm7', 'Kd2'].map((end) => GITHUB_TOKEN.slice(0, -3) + end);
const PASSWORD = 'Summer2024!x';
const BASELINE = '.hitstream-baseline';
const blockWith = (text) =>
  [...(readPage('docs/guides/secrets-in-ci.md') + readPage('docs/cli.md')).matchAll(/^```\w+\n(.*?)^```/gms)].find(
    ([, code]) => code.includes(text),
  )[1];

await t.test('triage, a baseline and a hook, with a restart of the service in the middle', async (t) => {
  const settings = { dataDir: temporaryFolder(t), workers: 1 };
  let server = await startStoppable(t, settings);
  const { run, scan, git, write, folder, home } = workspace(t, {
    '../bin/hitstream': `#!/bin/sh\nexec "${process.execPath}" "${MAIN}" "$@"\n`,
  });
  chmodSync(join(home, 'bin/hitstream'), 0o755);
  const shell = (script, env) =>
    run([], { program: ['sh', '-ec', script], env: { PATH: `${home}/bin:${process.env.PATH}`, ...env } });
  const commitOn = async (day, files) => {
    write(files);
    const date = `2024-${day}T12:00:00+02:00`;
    const who = '-c user.name="Zoë Dev" -c user.email=zoe@corp.test';
    return shell(`git add -A && git ${who} commit -qm change`, { GIT_AUTHOR_DATE: date, GIT_COMMITTER_DATE: date });
  };
  git('init');
  await commitOn('01-10', {
    'a.env': `T=${GITHUB_TOKEN}\n`,
    'old.env': `T=${REVOKED}\n`,
    'db.ini': `password = "${PASSWORD}"\n`,
  });
  git('tag', 'reviewed');
  await commitOn('03-10', {
    'b.env': `U=${GITHUB_TOKEN}\n`,
    'c.yaml': `v: ${btoa(`t=${GITHUB_TOKEN}`)}\n`,
    'old.env': '',
  });
  git('mv', 'a.env', 'moved.env');
  // Its clock is wrong, and the password is left only where no rule knows it.
  await commitOn('01-01', { 'db.ini': '', 'notes.gz': gzipSync(`try ${PASSWORD} first`) });
  await commitOn('04-10', { 'app.ini': `db_password = "${PASSWORD}"\n` });
  await commitOn('04-11', { 'app.ini': '' });

  const history = ['--git=--all', '--group-by', 'secret'];
  const before = await scan([...history, '--server', server.url]);
  await t.test('each secret is one thing to revoke', async (t) => {
    const ids = [...new Set(before.hits.map(({ secretId }) => secretId))];
    t.strictSame(
      before.hits.map(({ secretId, input, inHead }) => [ids.indexOf(secretId), input, inHead]),
      [
        [0, 'a.env', true],
        [0, 'b.env', true],
        [0, 'c.yaml', true],
        [1, 'old.env', false],
        [2, 'db.ini', true],
        [2, 'app.ini', true],
      ],
    );
    t.has(before.hits[0], { author: 'Zoë Dev <zoe@corp.test>', date: '2024-01-10T10:00:00Z' });
    const { stdout } = await run(['scan', ...history]);
    t.match(
      stdout,
      `critical github-personal-token (3 hits in 3 inputs and 2 commits, still in HEAD, secret ${ids[0]})\n  a.env:1:3:`,
    );
    t.match(
      stdout,
      /not in HEAD.*\n {2}old.env.*by Zoë Dev <zoe@corp.test>, 2024-01-10, [^]*6 hits in .*, 3 secrets\.\n$/,
    );
    for (const secret of [PASSWORD, GITHUB_TOKEN, REVOKED]) t.notMatch(stdout + before.stdout, secret.slice(4));
  });

  const inputs = [{ name: 'build.log', text: `using ${GITHUB_TOKEN}` }];
  const job = await new Client({ baseUrl: server.url }).createJob({ ruleset: 'secrets', inputs });
  await server.stop();
  server = await startStoppable(t, settings);

  await t.test('after the restart, the ids are the same, and a job finds the token in a log', async (t) => {
    t.strictSame((await scan([...history, '--server', server.url])).hits, before.hits);
    const { hits } = await new Client({ baseUrl: server.url }).getJobHits(job.id);
    t.equal(hits[0].secretId, before.hits[0].secretId);
  });

  await t.test('only what came after the last review', async (t) => {
    const [since, not, wrong] = await Promise.all([
      scan(['--git', 'HEAD', '--since', '2024-03-01']),
      scan(['--git=--all', '--not', 'reviewed', '--not=--remotes']),
      run(['scan', '--git', 'HEAD', '--not', 'mistyped']),
    ]);
    for (const report of [since, not]) t.strictSame(placesOf(report), ['b.env:1', 'c.yaml:1', 'app.ini:1']);
    t.match(wrong, { status: 2, stderr: 'mistyped' });
  });

  await t.test('the baseline and the hook', async (t) => {
    const path = join(folder, BASELINE);
    t.equal((await shell(blockWith('--update-baseline'))).status, 0, 'nothing more is new');
    const lines = readFileSync(path, 'utf8').split('\n');
    t.strictSame(
      lines.map((line) => line && JSON.parse(line).input),
      ['b.env', 'c.yaml', 'moved.env', ''],
    );
    write({ [BASELINE]: lines.join('\n').replace('}', ',"reason":"revoked"}'), 'b.env': `\n\nU=${GITHUB_TOKEN}\n` });
    const { mtimeMs } = statSync(path);
    const again = await run(['scan', '.', '--baseline', BASELINE, '--update-baseline', '--server', server.url]);
    t.match([again.stderr, statSync(path).mtimeMs], ['is up to date', mtimeMs]);

    await shell(blockWith('.git/hooks/pre-commit'));
    t.has(await commitOn('05-01', { 'b.env': `V=${GITHUB_TOKEN}\n` }), { status: 0 });
    t.match(await commitOn('05-02', { 'b.env': `V=${FRESH}\n` }), { status: 1, stderr: 'b.env:1:3' });
    const [{ entry }] = parse(blockWith('repo: local')).repos[0].hooks;
    t.match(await shell(entry), { status: 1, stdout: '1 hit' });
  });

  await t.test('the recipes for code hosts', async (t) => {
    const { script, artifacts } = parse(blockWith('artifacts:')).hitstream;
    t.equal((await shell(script.join('\n'))).status, 0, 'GitLab reads only the report of a job that passes');
    const [step, upload] = parse(blockWith('upload-sarif'));
    t.equal((await shell(step.run)).status, 1);
    for (const name of [artifacts.reports.sarif, upload.with.sarif_file]) {
      const { results, tool } = runOf(t, JSON.parse(readFileSync(join(folder, name))));
      t.equal(results.length, 1);
      t.match(tool.driver.rules[0].properties.tags, ['security', 'external/cwe/cwe-798', 'cwe-798']);
    }
  });
});

await t.test(
  'a key that was indented is still in HEAD, and a clone that lacks files cannot say that one is not',
  async (t) => {
    const keyOf = (seed) =>
      fill('-----BEGIN KEY-----\n{=COMMON}{b58}\n{b64}\n{b64}\n-----END KEY-----', seededRandom(seed));
    const rules = [{ id: 'key', regex: '(?m)^-----BEGIN[^.]*?END KEY-----' }];
    const { scan, git, commit } = workspace(t, { '../rules.json': JSON.stringify(rules) });
    git('init');
    commit({ live: keyOf(1), gone: keyOf(2) });
    commit({ live: `key: |\r\n  ${keyOf(1).replaceAll('\n', '\r\n  ')}`, gone: '' });
    const inHead = async () =>
      (await scan(['--git', 'HEAD~', '--rules', '../rules.json'])).hits.map((hit) => hit.inHead);
    t.strictSame(await inHead(), [false, true]);
    commit({ large: `version https://git-lfs.github.com/spec/v1\noid sha256:${'0'.repeat(64)}\nsize 9\n` });
    t.strictSame(await inHead(), [undefined, true]);
  },
);

await t.test('--since takes a date or an age, and nothing that it would have to guess', async (t) => {
  t.equal(timeOf('2024-03-01T12:00+02:00'), Date.UTC(2024, 2, 1, 10));
  t.equal(timeOf('2024-03-01'), new Date(2024, 2, 1).getTime());
  for (const age of ['14d', '2w', '2 weeks ago', '2.weeks', '336 Hours'])
    t.equal(Math.round((Date.now() - timeOf(age)) / 3_600_000), 336, age);
  for (const text of ['', 'lastweek', '3m', '01/03/2024', '2024-02-31', '2024-13-01', '2024-03-01T25:00', '2999-01-01'])
    t.throws(() => timeOf(text), text === '2999-01-01' ? /future/ : /Give a date/, text);
});
