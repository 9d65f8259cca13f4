import { createHash } from 'node:crypto';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import t from 'tap';
import { placesOf, workspace } from '../support/cli.js';
import { TOKEN, TOKEN_RULE } from '../support/server.js';

const RULES = ['--rules', '../rules.json'];
const rules = [TOKEN_RULE, { id: 'block', regex: 'BEGIN[^-]*?END\\n' }, { id: 'store', path: '\\.p12$' }];
const FILLER = Array.from({ length: 20 }, (_, i) => `line ${i}\n`).join('');
const utf16 = (text) => Buffer.from(`\ufeff${text}`, 'utf16le');

function repository(t) {
  const space = workspace(t, { '../rules.json': JSON.stringify({ rules }) });
  space.git('init', '--initial-branch', 'main');
  const settings = {
    'color.ui': 'always',
    'diff.noprefix': 'true',
    'diff.external': 'false',
    'diff.interHunkContext': '9',
  };
  for (const [name, value] of Object.entries({ ...settings, 'diff.odd.textconv': 'rev' }))
    space.git('config', name, value);
  space.write({ '.git/info/attributes': '* diff=odd\n*.lock -diff\n' });
  return space;
}

await t.test('--staged', async (t) => {
  const { scan, git, write, commit } = repository(t);
  const odd = 'd/-a "b"\n\té:.txt';
  write({ [odd]: `\n${TOKEN}`, 'unstaged.txt': TOKEN });
  git('add', 'd');
  t.same(
    placesOf(await scan(['--staged', '--rules', '../../rules.json'], { cwd: 'd' })),
    [`${odd}:2`],
    'before any commit',
  );

  commit({
    'a.lock': `${TOKEN}\n`.repeat(3),
    'block.txt': 'BEGIN\nx\nEND\n\nBEGIN\nx\nEND\n',
    'moved.txt': `${TOKEN}\n${FILLER}`,
    'plain.bin': `${TOKEN} stays`,
    'wide.txt': utf16(`${TOKEN}\n`),
  });
  git('mv', 'moved.txt', 'renamed.txt');
  git('mv', 'plain.bin', 'key.p12');
  git('rm', 'unstaged.txt');
  write({
    'a.lock': `new\n${`${TOKEN}\n`.repeat(3)}@@ -1 +1,9 @@\r\ntok_11111111\n`,
    'block.txt': 'BEGIN\nx\nEND\nafter\n\nBEGIN\nx\ny\nEND\n',
    'renamed.txt': `${TOKEN}\n${FILLER}tok_22222222\n`,
    'wide.txt': utf16(`${TOKEN}\nmore\n`),
    'z.gz': gzipSync(`\n\n${TOKEN}`),
  });
  git('add', '--all');
  git('update-index', '--add', '--cacheinfo', `160000,${'1'.repeat(40)},module`);
  write({ 'a.lock': 'only the index counts' });
  const result = await scan(['--staged', ...RULES, '--max-hits-per-rule', '4'], { env: { GIT_DIFF_OPTS: '-u9' } });
  t.same(placesOf(result), ['a.lock:6', 'block.txt:6', 'key.p12:1', 'renamed.txt:22', 'wide.txt:1', 'z.gz:3']);
  t.has(result, { status: 1, summary: { status: 'complete', hits: 6, hitsByRule: { T: 4, block: 1, store: 1 } } });
  t.has(await scan(['--staged', 'd', 'a.lock', '--exclude', '*.lock', ...RULES]), {
    status: 0,
    summary: { inputs: 0 },
  });
});

await t.test('--git', async (t) => {
  const { run, scan, git, write, commit, folder } = repository(t);
  const root = commit({ 'a.txt': `${TOKEN}\n${FILLER}` });
  git('checkout', '-b', 'side');
  const side = commit({ 'a.txt': `${TOKEN}\n${FILLER}tok_11111111\n`, 'side.txt': 'tok_22222222' });
  git('checkout', 'main');
  commit({ 'a.txt': `top\n${TOKEN}\n${FILLER}` });
  commit({});
  git('merge', '--no-commit', 'side');
  const merge = commit({ 'a.txt': `top\n${TOKEN}\ntok_33333333\n${FILLER}tok_11111111\n` });
  commit({ 'a.txt': 'all gone\n' });

  const found = ({ hits }) => hits.map(({ commit, input, line }) => `${commit} ${input}:${line}`);
  const later = [`${side} a.txt:22`, `${side} side.txt:1`, `${merge} a.txt:3`];
  t.same(found(await scan(['--git', '--all', ...RULES])), [`${root} a.txt:1`, ...later]);

  git('clone', '--bare', '.', '../bare');
  t.same(found(await scan(['--git', '--all', ...RULES], { cwd: '../bare' })), [`${root} a.txt:1`, ...later]);
  git('clone', '--depth=1', `file://${folder}`, '../shallow');
  t.match(await run(['scan', '--git', '--all', ...RULES], { cwd: '../shallow' }), { stderr: 'clone is shallow' });

  write({ '.gitleaksignore': `${side}:a.txt:T:22\n${root}:a.txt:T:3\n` });
  const range = await scan(['--git', `${root}..main`, ...RULES, '--count-only']);
  t.has(range, { status: 1, summary: { hits: 2, suppressed: 1 } });
  t.same(range.hits, []);

  t.match(await run(['scan', '--git', '--output=written', ...RULES]), { status: 2, stderr: /git rev-list failed/ });
  t.notOk(existsSync(join(folder, 'written')), 'a range is never an option of git');
});

await t.test('messages and stashes', async (t) => {
  const { scan, git, write, commit } = repository(t);
  const root = commit({ a: 'clean' });
  git('tag', '--message', TOKEN, 'old');
  git('commit', '--allow-empty', '--message', `Fix\n\nUse ${TOKEN}`);
  const head = git('rev-parse', 'HEAD');
  git('tag', '--message', TOKEN, 'inner');
  git('tag', '--message', 'clean', 'outer', 'inner');
  git('tag', '--delete', 'inner');
  git('tag', '--message', TOKEN, 'file', 'HEAD:a');
  const inRange = ['(commit message):3', '(tag inner):1'];
  const range = await scan(['--git', `${root}..`, ...RULES]);
  t.same([placesOf(range), range.hits.map(({ commit }) => commit)], [inRange, [head, head]]);
  t.same(placesOf(await scan(['--git', 'HEAD', 'a', ...RULES])), [], 'paths leave them out');

  for (const files of [{ a: TOKEN }, { untracked: TOKEN }, { a: 'later' }]) {
    write(files);
    git('stash', '--include-untracked');
  }
  t.same(
    placesOf(await scan(['--git=--all', ...RULES])).sort(),
    [...inRange, '(tag old):1', '(tag file):1', 'a:1', 'untracked:1'].sort(),
  );
});

await t.test('files that only a tag leads to', async (t) => {
  const { scan, git, write, commit } = repository(t);
  commit({ a: TOKEN });
  write({ key: `\n${TOKEN}`, 'd/b': `\n\n${TOKEN}` });
  git('tag', 'light', git('hash-object', '-w', 'key'));
  git('tag', 'known', 'HEAD:a');
  git('add', 'd');
  git('tag', '--message', 'clean', 'tree', git('write-tree'));
  t.same(placesOf(await scan(['--git=--all', ...RULES])), ['a:1', '(tagged light):2', '(tagged tree)/d/b:3']);
});

await t.test('an LFS pointer is followed, or is a skip', async (t) => {
  const { scan, commit, write } = repository(t);
  const idOf = (text) => createHash('sha256').update(text).digest('hex');
  const pointerTo = (text) =>
    `version https://git-lfs.github.com/spec/v1\noid sha256:${idOf(text)}\nsize ${text.length}\n`;
  const content = `${FILLER}${TOKEN}`;
  const id = idOf(content);
  const root = commit({ here: pointerTo('earlier') });
  commit({ here: pointerTo(content), away: pointerTo('not fetched') });
  write({ [`.git/lfs/objects/${id.slice(0, 2)}/${id.slice(2, 4)}/${id}`]: content });
  const report = await scan(['--git', `${root}..`, ...RULES]);
  t.same(placesOf(report), ['here:21']);
  t.match(report.summary, { status: 'partial', skipped: [{ input: 'away', message: 'git lfs fetch' }] });
  t.match((await scan(['away', ...RULES])).summary.skipped, [{ code: 'unsupported', message: 'LFS' }], 'as a file');
});

await t.test('a partial clone fetches what it lacks at once', async (t) => {
  const { scan, git, commit, folder, home } = repository(t);
  for (let i = 0; i < 5; i++) commit({ a: `${FILLER}tok_0000000${i}\n`, [`b${i}`]: `${i}` });
  git('config', 'uploadpack.allowFilter', 'true');
  git('clone', '--filter=blob:none', '--no-checkout', `file://${folder}`, '../partial');
  const env = { GIT_TRACE: join(home, 'trace') };
  const fetchCount = () => readFileSync(env.GIT_TRACE, 'utf8').match(/built-in: git fetch/g).length;
  for (const [range, hits, fetches] of [
    ['HEAD~2..', 2, 1],
    ['HEAD', 5, 2],
    ['HEAD', 5, 2],
  ]) {
    t.has((await scan(['--git', range, ...RULES], { cwd: '../partial', env })).summary, { status: 'complete', hits });
    t.equal(fetchCount(), fetches);
  }
});

await t.test("git's own files in a folder are opened, or are skips that name --git", async (t) => {
  const { scan, git, commit } = repository(t);
  commit({ a: `${FILLER}${TOKEN}` });
  commit({ a: 'clean' });
  t.match(await scan(['.', ...RULES]), { status: 0, stderr: '--git', summary: { status: 'complete' } });
  git('bundle', 'create', '.git/objects/all.bundle', '--all');
  git('repack', '-a', '--no-write-bitmap-index');
  const { hits, summary } = await scan(['.git/objects', ...RULES]);
  t.ok(
    hits.some(({ input }) => /objects\/\w\w\/\w{38}$/.test(input)),
    'a loose object',
  );
  t.match(summary.skipped, [
    { input: /bundle$/, message: '--git' },
    { input: /pack$/, message: '--git' },
  ]);
});
