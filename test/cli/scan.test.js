import { execFileSync, spawnSync } from 'node:child_process';
import { createHmac } from 'node:crypto';
import { once } from 'node:events';
import { readdirSync, readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import t from 'tap';
import { GITHUB_TOKEN, MAIN, placesOf, RULES_JSON, workspace } from '../support/cli.js';
import { runOf } from '../support/sarif.js';
import { TOKEN } from '../support/server.js';

const RULES = ['--rules', 'rules.json'];
const GITLEAKS_RULE = `[[rules]]\nid = "tok"\nregex = '''tok_[a-z0-9]{8}'''\n`;

await t.test('with no flags, from a folder within a repository', async (t) => {
  const { run, git, write } = workspace(t, {
    'src/a\x1b[31m\u202e\x9b.js': `\n  k = "${GITHUB_TOKEN}"\n`,
    'b.txt': 'x',
  });
  git('init');
  write({ '.git/note': GITHUB_TOKEN });
  const { status, stdout, stderr } = await run(['scan', '..'], { cwd: 'src', env: { HITSTREAM_REVEAL: 'false' } });
  t.equal(status, 1);
  t.match(stderr, /^[^\n]*history is left out[^\n]*--git[^\n]*\n$/);
  t.match(
    stdout,
    /^src\/a\\x1b\[31m\\u202e\\x9b\.js:2:8: \w+ github\S+ ghp_… \(field k, fingerprint \w{32}\)\n1 hit in 2 inputs/,
  );
  t.notMatch(stdout.replaceAll('\n', ''), /\p{Cc}/u);
});

await t.test('reports, baselines and files that are left out', async (t) => {
  const files = { 'rules.json': RULES_JSON, 'a.txt': `${TOKEN}\n${TOKEN} # gitleaks:allow`, 'dist/x.min.js': TOKEN };
  const { run, scan, write, folder } = workspace(t, files);
  const env = {
    HITSTREAM_RULES: 'rules.json',
    HITSTREAM_EXCLUDE: 'none,dist/',
    HITSTREAM_SERVER: '',
    FORCE_COLOR: '1',
  };
  const first = await run(['scan', '.', 'a.txt', '--reveal', '--output', 'known.ndjson'], { env });
  t.match(first.stdout, '\x1b[35ma.txt\x1b[39m');
  t.match(first.stdout, /1 hit.* in 1 input .*, 1 suppressed/);

  write({ 'a.txt': `\n\n${TOKEN}\ntok_00000000 # gitleaks:allow` });
  const flags = ['.', ...RULES, '--baseline', 'known.ndjson', '--exclude', '*.min.{js,css}'];
  const clean = await scan(flags);
  t.has(clean, {
    status: 0,
    summary: { status: 'complete', inputs: 1, hits: 0, suppressed: 2, ruleset: 'rules.json' },
  });
  t.equal((await run(['scan', ...flags, '--no-inline-allow', '--output', 'out.sarif'])).status, 1);
  const { results } = runOf(t, JSON.parse(readFileSync(join(folder, 'out.sarif'))));
  const lines = results.map(({ locations }) => locations[0].physicalLocation.region.startLine);
  t.same(lines, [3, 4], 'nothing tells which of two guessable tokens that look alike is the one that moved');
  t.same(readdirSync(folder).sort(), ['a.txt', 'dist', 'known.ndjson', 'out.sarif', 'rules.json']);
});

await t.test('where globs start, and a scan that is left with nothing', async (t) => {
  const outside = Object.fromEntries(
    ['a', 'gen/a', 'x/gen/a', 'x/vendor/a'].map((name) => [`../vendor/p/${name}`, TOKEN]),
  );
  const { scan, run, git } = workspace(t, {
    ...outside,
    'rules.json': RULES_JSON,
    a: TOKEN,
    '[d]/a': TOKEN,
    '[d]/b': TOKEN,
  });
  t.same(placesOf(await scan([...RULES, '../vendor/p', '--exclude', '{vendor,gen/a,../vendor/p/a}'])), [
    '../vendor/p/x/gen/a:1',
  ]);
  t.match(await run(['scan', ...RULES, 'a', '--exclude', 'a']), { status: 0, stderr: 'Nothing was scanned' });
  t.match(await run(['scan', ...RULES, 'a', '--output', 'a']), { status: 2, stderr: 'would overwrite a' });
  git('init');
  const below = await scan(['--rules', '../rules.json', '..', '--exclude', './a'], { cwd: '[d]' });
  t.same(placesOf(below), ['[d]/b:1', 'a:1']);
});

await t.test('.gitleaks.toml, its bases, and .gitleaksignore', async (t) => {
  const { scan, write } = workspace(t, {
    '.gitleaks.toml': `# ${TOKEN}\n[extend]\npath = "base.toml"`,
    'base.toml': `# ${TOKEN}\n[extend]\nuseDefault = true`,
    'default.toml': GITLEAKS_RULE,
    '.gitleaksignore': '# known\r\n d\\a.txt:tok:2 \r\n',
    'd/a.txt': `${TOKEN}\n${TOKEN}\nv: ${btoa(`key=${TOKEN}`)}`,
  });
  const result = await scan(['.', '--gitleaks-default', 'default.toml']);
  t.same(placesOf(result), ['d/a.txt:1', 'd/a.txt:3']);
  t.has(result.summary, { suppressed: 1, inputs: 2 });
  t.match(result.stderr, 'Using the rules in .gitleaks.toml');
  write({ 'default.toml': GITLEAKS_RULE.replace('"tok"', '"new"') });
  const again = await scan(['.', '--gitleaks-default', 'default.toml']);
  t.same(again.summary.hitsByRule, { new: 3 }, 'the cache notices a changed base');
});

await t.test('.gitleaksignore holds from whichever folder the scan is started', async (t) => {
  const { scan, folder } = workspace(t, {
    'proj/.gitleaksignore': 'Main.cs:corp:1\n',
    'proj/Main.cs': `${TOKEN}\n${TOKEN}`,
    'proj/sub/empty': '',
    'other/Main.cs': TOKEN,
    'rules.json': JSON.stringify([{ id: 'corp', literal: TOKEN }]),
  });
  const from = async (cwd, ...paths) => placesOf(await scan([...paths, '--rules', `${folder}/rules.json`], { cwd }));
  t.same(await from('.', 'proj'), ['proj/Main.cs:2']);
  t.same(await from('proj/sub', '..'), ['../Main.cs:2']);
  t.same(await from('.', 'other', 'proj'), ['other/Main.cs:1', 'proj/Main.cs:2']);
});

await t.test('standard input, a list, and a key', async (t) => {
  const { scan } = workspace(t, { 'words.txt': 'needle\n' });
  const flags = ['--rules', 'words.txt', '--rules-format', 'literals', '--case-insensitive', '--whole-word'];
  const input = `needles ${' '.repeat(10_000_000)}\nNeedle needle`;
  const more = ['--fingerprint-key', 'k', '--name', 'log', '--max-hits-per-rule', '1'];
  const result = await scan(['-', ...flags, ...more], { input });
  const fingerprint = createHmac('sha256', 'k').update('needle\0log\0Needle').digest('hex').slice(0, 32);
  t.same(placesOf(result), ['log:2']);
  t.has(result, { status: 1, hits: [{ fingerprint }], summary: { hits: 2, status: 'partial' } });
});

await t.test('skips and errors', async (t) => {
  const { run, scan, folder } = workspace(t, {
    'rules.json': RULES_JSON,
    'other.json': '{}',
    'list.txt': '(?=x)\n\\w+\na{2,1}',
  });
  execFileSync('mkfifo', [join(folder, 'pipe')]);
  t.match(await scan(['.', ...RULES]), { status: 2, stderr: /pipe was not fully scanned \(unsupported\)/ });
  t.has(await scan(['.', ...RULES, '--allow-skip', 'limit,unsupported']), {
    status: 0,
    summary: { status: 'partial' },
  });

  const list = ['list.txt', '--rules-format', 'regexes'];
  const cases = [
    [['gone'], /gone cannot be scanned: no such file/],
    [['.', '--ruleset', 'nope'], /no rule set named "nope"/],
    [['.', '--rules', 'list.txt'], /--rules-format/],
    [['.', '--rules', ...list], /list.txt: line-1: .*\n.*list.txt: line-3: .*\n.*2 errors/],
    [['.', '--baseline', 'other.json'], /other.json is not a report/],
    [['.', ...RULES, '--output', 'rules.json'], /would overwrite/],
    [['--staged'], /need a git repository/],
  ];
  for (const [flags, message] of cases) {
    const { status, stdout, stderr } = await run(['scan', ...flags]);
    t.same([status, stdout], [2, '']);
    t.match(stderr, message);
  }
  t.match(await run(['rules', 'check', ...list]), {
    status: 2,
    stdout: /line-1: .*\n.*line-3: [^]*line-2: .*tried at every byte[^]*1 valid rule, 2 errors/,
  });
  t.match(await run(['rules', 'check', 'rules.json']), { status: 0, stdout: /1 valid rule, 0 errors/ });
});

await t.test('a user without a home, and a crash', async (t) => {
  const space = workspace(t, { 'rules.json': RULES_JSON, a: TOKEN });
  const after = (code) => ({ program: [process.execPath, '--import', `data:text/javascript,${code}`, MAIN] });
  const homeless = after(`import os from 'node:os'; import { syncBuiltinESMExports as sync } from 'node:module';
    os.homedir = () => { throw new Error('ENOENT'); }; sync();`);
  t.match(await space.scan([...RULES, 'a'], homeless), { status: 1, summary: { hits: 1 } });
  t.match(await space.scan([...RULES, 'a'], { env: { HOME: '' } }), { status: 1, summary: { hits: 1 } });
  t.same(readdirSync(space.folder), ['a', 'rules.json'], 'no cache lands among the files');
  const crash = after("process.once('beforeExit', () => { throw new Error('a fault'); })");
  t.match(await space.run(['--version'], crash), { status: 2, stderr: 'a fault' }, 'is not taken for hits');
});

await t.test('a reader that leaves, and Ctrl-C', async (t) => {
  const { launch, folder } = workspace(t, {
    'rules.json': RULES_JSON,
    'a.txt': `${TOKEN}\n`.repeat(20_000),
    'old.json': 'old',
  });
  const cut = launch(['scan', 'a.txt', ...RULES]);
  await once(cut.child.stdout, 'data');
  cut.child.stdout.destroy();
  t.same([await cut.status, await cut.stderr], [1, '']);

  const open = launch(['scan', 'a.txt', '-', ...RULES, '--output', 'old.json']);
  await once(open.child.stdout, 'data');
  open.child.kill('SIGINT');
  t.same([await open.status, await open.stderr], [130, '']);
  t.equal(readFileSync(join(folder, 'old.json'), 'utf8'), 'old');
  t.equal(readdirSync(folder).length, 3);
});

const needsScript = { skip: spawnSync('script', ['--version']).status !== 0 && "util-linux's script is not installed" };

await t.test('on a terminal', needsScript, async (t) => {
  const { launch } = workspace(t, { 'rules.json': RULES_JSON });
  const command = `(echo ${TOKEN}; read line) | "${process.execPath}" "${MAIN}" scan - ${RULES.join(' ')}`;
  const { child, status } = launch(['-qec', command, '/dev/null'], { program: ['script'], env: { TERM: 'xterm' } });
  let shown = '';
  for await (const chunk of child.stdout) {
    if (!(shown += chunk).includes(' scanned') || child.stdin.writableEnded) continue;
    child.stdin.end('\n');
  }
  t.equal(await status, 1);
  t.match(shown, '\x1b[35minput-0\x1b[39m');
  t.match(shown.slice(shown.lastIndexOf(' scanned')), '\r\x1b[K', 'the progress line is erased');
});

await t.test('links that are broken or lead out are counted, and leave a scan complete', async (t) => {
  const { run, folder } = workspace(t, { 'app.py': 'pass' });
  symlinkSync('nowhere', join(folder, 'broken'));
  symlinkSync('/bin/sh', join(folder, 'python'));
  t.match(await run(['scan', '.']), { status: 0, stdout: /^No hits in 1 input .*, 2 links not followed\.\n$/ });
});
