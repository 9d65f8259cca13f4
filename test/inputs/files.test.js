import { execFileSync } from 'node:child_process';
import { mkdirSync, readdirSync, realpathSync, renameSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { gzipSync } from 'node:zlib';
import t from 'tap';
import { Roots } from '../../dist/src/inputs/files/roots.js';
import { walk } from '../../dist/src/inputs/files/walk.js';
import { holdFolder, statExact } from '../../dist/src/inputs/folders/exact.js';
import { inputsOf } from '../../dist/src/inputs/input.js';
import { readSource } from '../../dist/src/protocol/source.js';
import { zipOf } from '../support/archives.js';
import { resultOf, submit } from '../support/jobs.js';
import { bytesOf, isProblem, MiB, placesOf } from '../support/requests.js';
import { NDJSON, startServer, temporaryFolder, TOKEN, TOKEN_RULE } from '../support/server.js';

const base = temporaryFolder(t);
const [root, second] = ['root', 'second'].map((name) => join(base, name));

function write(path, content = TOKEN) {
  mkdirSync(dirname(join(base, path)), { recursive: true });
  writeFileSync(join(base, path), content);
}

for (const path of ['root/tree/a/z', 'root/tree/a.txt', 'root/tree/.hidden', 'second/other', 'root-not/x']) write(path);
write('root/tree/empty', '');
write('root/tree/large', bytesOf(Buffer.alloc(4 * MiB - 5, '\n'), TOKEN));

function swapForLink(folder) {
  renameSync(folder, `${folder}-before`);
  symlinkSync(join(base, 'root-not'), folder);
}

const server = await startServer(t, { roots: [root, second] });
const scan = (input, headers) => server.scan([TOKEN_RULE], [input], {}, headers);
async function* oneByOne(...walked) {
  for await (const item of walk(...walked)) yield* item.type === 'files' ? inputsOf(item) : [item];
}
const skipsOf = ({ summary }) => summary.skipped.map(({ input, code }) => `${input}: ${code}`);

await t.test('many paths, which a thread looks at together, give what each gives alone', async (t) => {
  write('root/named/packed', gzipSync(TOKEN));
  write('root/named/wide', Buffer.from(`\ufeff${TOKEN}`, 'utf16le'));
  write('root/named/late', bytesOf(Buffer.alloc(70_000), zipOf([{ name: 'a', content: TOKEN }])));
  symlinkSync('wide', join(root, 'named/link'));
  const paths = ['packed', 'wide', 'late', 'link', 'gone', '../tree/a', 'gone/x'].map((name) => `named/${name}`);
  const alone = [];
  for (const path of paths) alone.push(await scan({ path }));
  const inputs = [...paths, ...paths, ...paths, ...paths].map((path) => ({ path }));
  const together = await server.scan([TOKEN_RULE], inputs);
  for (const view of [placesOf, skipsOf])
    t.same(view(together), [...alone, ...alone, ...alone, ...alone].flatMap(view));
  t.equal(together.hits.length, 4 * 5);
  t.equal((await server.scan([TOKEN_RULE], [...inputs, { path: '../root-not/x' }])).status, 403);
});

await t.test('files and folders, and their names', async (t) => {
  const tree = await scan({ path: './tree/' });
  t.same(placesOf(tree), ['tree/.hidden@0', 'tree/a.txt@0', 'tree/a/z@0', `tree/large@${4 * MiB - 5}`]);
  t.has(tree.summary, { status: 'complete', inputs: 5 });
  t.has(tree.hits.at(-1), { inputIndex: 0, line: 4 * MiB - 4, column: 1 });
  t.same(placesOf(await scan({ path: join(root, 'tree/a') })), [`${root}/tree/a/z@0`]);
  t.same(placesOf(await scan({ path: 'tree/a', name: 'mine' })), ['mine/z@0']);
  t.same(placesOf(await scan({ path: 'tree/a', name: 'https://host/repo' })), ['https://host/repo/z@0']);
  t.same(placesOf(await scan({ path: 'tree/a', name: '.' })), ['z@0']);
  t.same(placesOf(await scan({ path: 'other' })), ['other@0'], 'under the second root');
});

await t.test('a name that is not UTF-8', { skip: process.platform !== 'linux' }, async (t) => {
  write('root/names/é 😀');
  writeFileSync(bytesOf(root, '/names/', [0xff]), TOKEN);
  t.same(placesOf(await scan({ path: 'names' })), ['names/é 😀@0', 'names/\ufffd@0']);
  t.same(placesOf(await scan({ path: 'names/é 😀' })), ['names/é 😀@0']);
});

await t.test('links are followed while they stay under a root', async (t) => {
  write('root/links/sub/file');
  const links = { alias: 'sub', broken: 'nowhere', far: second, loop: '.', out: '../../root-not', self: 'self' };
  for (const [name, target] of Object.entries(links)) symlinkSync(target, join(root, 'links', name));
  const answer = await scan({ path: 'links' });
  t.same(placesOf(answer), ['links/far/other@0', 'links/sub/file@0']);
  const counted = { status: 'complete', inputs: 2, unfollowedLinks: 3 };
  t.has(answer.summary, counted);
  await server.call('PUT', '/v1/datasets/links', { inputs: [{ path: 'links' }] });
  t.has((await scan({ dataset: 'links' })).summary, counted, 'in a dataset');
  const job = await submit(server, { rules: [TOKEN_RULE], inputs: [{ path: 'links' }] });
  t.has((await resultOf(server, job)).body.summary, counted, 'in a job');
  t.notMatch(answer.text, base, "the server's own paths stay unsaid");
  isProblem(t, await scan({ path: 'links/out/x' }), 403, 'path_forbidden');

  write('root/dots/file', `\n${TOKEN}`);
  write('root/dots/in/file');
  write('root/dots/in/deep/other');
  symlinkSync('in/deep', join(root, 'dots/down'));
  t.same(
    placesOf(await scan({ path: 'dots/down/../file', name: 'f' })),
    ['f@0'],
    'the file that the system would open',
  );
  isProblem(t, await scan({ path: 'links/out/../sub' }), 403, 'path_forbidden');
});

await t.test('a walk that runs ahead keeps its order, and leaves out what is excluded', async (t) => {
  const names = Array.from(
    { length: 900 },
    (_, i) => `w/${i % 3 ? i : `${i % 90}/${i % 7}/${i}`}${i % 2 ? '.x' : '-x'}`,
  );
  for (const name of [...names, 'w/out/file', 'w/3/out', 'beside']) write(`walked/${name}`, '');
  symlinkSync('..', join(base, 'walked/w/zz'));
  const roots = await Roots.open([base]);
  const top = realpathSync(join(base, 'walked/w'));
  const isExcluded = (name, isFolder) => isFolder && name.endsWith('/out');
  const found = [];
  for await (const { name } of oneByOne(roots, top, 'w', 0, { isExcluded })) found.push(name);
  t.same(found, [...names, 'w/3/out', 'w/zz/beside'].sort());

  const all = [];
  for await (const { name } of oneByOne(roots, top, 'w', 0)) all.push(name);
  t.same(all, [...found, 'w/out/file'].sort(), 'the same when threads enter folders themselves');

  const seen = [];
  for await (const entry of oneByOne(roots, top, 'w', 0)) {
    if (seen.push(entry) === 1) rmSync(top, { recursive: true });
  }
  t.same(
    seen.filter(({ skip }) => skip && skip.code !== 'unreadable'),
    [],
    'it outlasts its folder',
  );
});

await t.test('what cannot be read is a skip', async (t) => {
  write('root/odd/file');
  execFileSync('mkfifo', [join(root, 'odd/pipe')]);
  const answer = await scan({ path: 'odd' }, NDJSON);
  t.same([placesOf(answer), skipsOf(answer)], [['odd/file@0'], ['odd/pipe: unsupported']]);
  t.has(
    answer.events.find(({ type }) => type === 'skip'),
    { input: 'odd/pipe', code: 'unsupported' },
  );
  const missing = await scan({ path: 'no/such/file' });
  t.same([missing.summary.status, skipsOf(missing)], ['partial', ['no/such/file: unreadable']]);
  t.same(skipsOf(await scan({ path: 'n'.repeat(300) })), [`${'n'.repeat(300)}: unreadable`]);
});

await t.test('paths outside the roots are refused, whether or not they exist', async (t) => {
  for (const path of ['..', '../root-not/x', '../root-not/missing', `${root}-not/x`, 'tree/../../root-not/x']) {
    isProblem(t, await scan({ path }), 403, 'path_forbidden', /--root/);
  }
  isProblem(t, await scan({ path: 'tree\0' }), 400, 'invalid_request', /NUL/);
  isProblem(t, await scan({ path: 'a/'.repeat(3000) }), 400, 'invalid_request', /longer than/);
  const rootless = await startServer(t);
  isProblem(t, await rootless.scan([TOKEN_RULE], [{ path: root }]), 403, 'path_forbidden', /without --root/);
});

await t.test('links do not tell what exists outside the roots', async (t) => {
  mkdirSync(join(root, 'probes'));
  const links = { a: '../../root-not/x', b: '../../root-not/missing', c: '../../root-not/x/below', d: 'b' };
  for (const [name, target] of Object.entries(links)) symlinkSync(target, join(root, 'probes', name));
  t.has((await scan({ path: 'probes' })).summary, { status: 'complete', unfollowedLinks: 4 });
  for (const path of ['a', 'b', 'c', 'd', 'b/below'])
    isProblem(t, await scan({ path: `probes/${path}` }), 403, 'path_forbidden');
  for (const path of ['links/broken', 'links/self'])
    t.same(skipsOf(await scan({ path })), [`${path}: unreadable`], 'inside, it is a skip');
});

await t.test('jobs and datasets keep to the roots too, when a link changes later', async (t) => {
  const inputs = [{ path: 'links/out/x' }];
  isProblem(t, await server.call('POST', '/v1/jobs', { rules: [TOKEN_RULE], inputs }), 403, 'path_forbidden');
  isProblem(t, await server.call('PUT', '/v1/datasets/d', { inputs }), 403, 'path_forbidden');
  write('root/moving/x');
  await server.call('PUT', '/v1/datasets/d', { inputs: [{ path: 'moving/x' }] });
  t.equal((await scan({ dataset: 'd' })).hits.length, 1);
  swapForLink(join(root, 'moving'));
  isProblem(t, await scan({ dataset: 'd' }), 403, 'path_forbidden');
  const job = { rules: [TOKEN_RULE], inputs: [{ dataset: 'd' }] };
  isProblem(t, await server.call('POST', '/v1/jobs', job), 403, 'path_forbidden');
});

await t.test('a folder that becomes a link during a walk is not followed', async (t) => {
  for (const path of ['root/swap/a', 'root/swap/later/x', 'root/listed/x', 'root/held/own']) write(path);
  const [top, listed, held] = ['swap', 'listed', 'held'].map((name) => realpathSync(join(root, name)));
  const { roots } = server.service;
  // It is asked after the parent has been listed, and before the folder is.
  const isExcluded = (name) => void (name === 's/later' && swapForLink(join(top, 'later')));
  const found = [];
  for await (const entry of oneByOne(roots, top, 's', 0, { isExcluded }))
    found.push(entry.name ?? `${entry.skip.input}: ${entry.skip.code}`);
  t.same(found, ['s/a', 's/later: unreadable']);

  for await (const { content } of oneByOne(roots, listed, 'l', 0)) {
    swapForLink(listed);
    t.throws(
      () => readSource(content.source(0, 1), [], 0, Buffer.alloc(1)),
      /was replaced/,
      'nor once its files are listed',
    );
  }

  if (process.platform !== 'linux') return;
  const folder = holdFolder(`${held}/`);
  swapForLink(held);
  t.same(readdirSync(folder.prefix), ['own'], 'nor while they are');
  folder.close();
  await t.rejects(statExact(join(held, 'x')), /moved or replaced/, "nor between finding a file's path and its inode");
});

await t.test("the service's own data is out of reach, even under a root", async (t) => {
  const root = temporaryFolder(t);
  const server = await startServer(t, { roots: [root], dataDir: root });
  writeFileSync(join(root, 'a.txt'), TOKEN);
  const { summary } = await server.scan([TOKEN_RULE], [{ path: '.' }]);
  t.has(summary, { status: 'complete', inputs: 1, hits: 1 });
  for (const path of ['hitstream.db', 'jobs/x']) t.equal((await server.scan([TOKEN_RULE], [{ path }])).status, 403);
});
