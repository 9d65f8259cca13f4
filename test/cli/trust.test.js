// Where rules come from, and what scanned content may say about its own scan.
import { chmodSync, existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import t from 'tap';
import { GITHUB_TOKEN, placesOf, workspace } from '../support/cli.js';
import { TOKEN, TOKEN_RULE } from '../support/server.js';

const configOf = (id) => `[[rules]]\nid = "${id}"\nregex = '${TOKEN_RULE.regex}'\n`;
const rulesOf = ({ hits }) => hits.map(({ ruleId }) => ruleId);

await t.test("gitleaks' variables come after the flags, and before the folder's file", async (t) => {
  const { scan } = workspace(t, { a: TOKEN, '.gitleaks.toml': configOf('found'), '../config': configOf('named') });
  const env = { GITLEAKS_CONFIG: '../config', GITLEAKS_CONFIG_TOML: configOf('inline') };
  t.same(rulesOf(await scan(['a'], { env })), ['named']);
  t.same(rulesOf(await scan(['a'], { env: { ...env, GITLEAKS_CONFIG: '' } })), ['inline']);
  t.same(rulesOf(await scan(['a', '--rules', '.gitleaks.toml'], { env })), ['found']);
});

await t.test('by default, markers hide no indicator and no personal data', async (t) => {
  const line = `ann@corp.test ${GITHUB_TOKEN} bad.test "gitleaks:allow"`;
  const { scan } = workspace(t, { log: line, '../list': 'bad.test' });
  const countsOf = async (...flags) => {
    const { summary } = await scan(['log', ...flags]);
    return [summary.hits, summary.suppressed];
  };
  t.same(await countsOf('--rules', '../list', '--rules-format', 'indicators'), [1, 0]);
  t.same(await countsOf('--ruleset', 'secrets,pii'), [1, 1]);
  t.same(await countsOf('--ruleset', 'secrets,pii', '--inline-allow'), [0, 2]);
});

await t.test("a range's rules are those of its base", async (t) => {
  const { scan, run, git, commit, write } = workspace(t);
  git('init');
  const bare = commit({});
  commit({ '.gitleaks.toml': '', a: GITHUB_TOKEN });
  t.match(await scan(['--git', `${bare}..HEAD`]), { status: 1, stderr: 'Not using .gitleaks.toml' });

  const base = commit({ '.gitleaks.toml': '[extend]\npath = "more.toml"\n', 'more.toml': configOf('old') });
  commit({ '.gitleaks.toml': configOf('new'), 'more.toml': '', b: TOKEN });
  t.same(rulesOf(await scan(['--git', `${base}...HEAD`])), ['old'], 'with the file that they extend');
  const named = ['--git', `${base}..HEAD`, '--rules', '.gitleaks.toml'];
  t.same(rulesOf(await scan(named)), ['new']);
  t.same(rulesOf(await scan([...named, '--untrusted'])), ['old']);
  const added = ['scan', '--git', `${bare}..HEAD`, '--rules', 'more.toml', '--untrusted'];
  t.match(await run(added), { status: 2, stderr: 'the base of the range' });

  git('rm', '--cached', '.gitleaks.toml');
  write({ '.gitleaks.toml': configOf('untracked') });
  t.same(rulesOf(await scan(['--git', `${bare}..HEAD`])), ['untracked']);
});

await t.test('--untrusted', async (t) => {
  const { scan } = workspace(t, {
    a: `${TOKEN}\n${TOKEN} gitleaks:allow`,
    b: GITHUB_TOKEN,
    '.gitleaks.toml': configOf('T'),
    '.gitleaksignore': 'a:T:1',
  });
  t.has(await scan(['.']), { status: 0, summary: { suppressed: 2 } });
  t.same(placesOf(await scan(['.', '--untrusted'])), ['b:1']);
  t.same(placesOf(await scan(['.', '--untrusted', '--inline-allow', '--rules', '.gitleaks.toml'])), ['a:1', 'a:2']);
});

await t.test('a `git` in the scanned folder is not run', async (t) => {
  const { folder, git, commit, scan } = workspace(t);
  git('init');
  commit({ git: '#!/bin/sh\ntouch ran\n' });
  chmodSync(join(folder, 'git'), 0o755);
  commit({ 'a.env': GITHUB_TOKEN });
  // These two look in the working folder first, as Windows always does.
  const env = { PATH: ['.', '', process.env.PATH].join(delimiter) };
  t.same(placesOf(await scan(['--git=HEAD~1..HEAD', '--backend', 'cpu'], { env })), ['a.env:1']);
  t.notOk(existsSync(join(folder, 'ran')));
});
