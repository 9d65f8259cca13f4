// Files that are not what their listing says: they change during the scan, or have no true size.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { appendFileSync, mkdirSync, realpathSync, renameSync, symlinkSync, utimesSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import t from 'tap';
import { walk } from '../../dist/src/inputs/files/walk.js';
import { fixedContent } from '../../dist/src/inputs/input.js';
import { readSource } from '../../dist/src/protocol/source.js';
import { workspace } from '../support/cli.js';
import { MiB } from '../support/requests.js';
import { startServer, temporaryFolder, TOKEN, TOKEN_RULE } from '../support/server.js';

const onLinux = { skip: process.platform !== 'linux' };
const root = realpathSync(temporaryFolder(t));
const server = await startServer(t, { roots: onLinux.skip ? [root] : [root, '/proc', '/sys'] });
await server.put('token', TOKEN_RULE);
const { set } = await server.service.ruleSets.require('token');

async function listed(path) {
  const items = [];
  for await (const item of walk(server.service.roots, path, 'top', 0)) items.push(item);
  return items;
}

async function summaryOf(items) {
  const inputs = (async function* () {
    yield* items;
  })();
  const plan = { set, setName: 'token', inputs, options: {}, hints: {}, output: { mediaType: 'application/x-ndjson' } };
  const scan = server.service.scan(plan, new AbortController().signal);
  for await (const lines of scan.output()) void lines;
  return scan.summarize();
}

await t.test('a file that is edited in place is a skip, and one that grows is not', async (t) => {
  const contents = { small: TOKEN, large: TOKEN.padEnd(9 * MiB), 'packed.gz': gzipSync(TOKEN) };
  const folder = join(root, 'edited');
  mkdirSync(folder);
  for (const [name, content] of Object.entries(contents)) {
    const path = join(folder, name);
    for (const top of [folder, path]) {
      writeFileSync(path, content);
      utimesSync(path, 1, 1);
      const items = await listed(top);
      writeFileSync(path, content, { flag: 'r+' });
      utimesSync(path, 2, 2);
      t.match(
        await summaryOf(items),
        { status: 'partial', skipped: [{ code: 'unreadable', message: /edited/ }] },
        name,
      );
      appendFileSync(path, 'more');
      t.has(await summaryOf(items), { status: 'complete', hits: 1 }, name);
    }
    renameSync(path, join(root, name));
  }
});

await t.test('a log whose time is set before its size is not taken for edited', async (t) => {
  const path = join(root, 'log');
  writeFileSync(path, TOKEN);
  utimesSync(path, 1, 1);
  const [{ content }] = await listed(path);
  utimesSync(path, 2, 2);
  // The write is under way now, and ends while the reader waits.
  t.capture(Date, 'now', () => 2000);
  t.capture(Atomics, 'wait', () => appendFileSync(path, 'more'));
  const bytes = Buffer.alloc(content.length);
  readSource(content.source(0, bytes.length), [], 0, bytes);
  t.equal(String(bytes), TOKEN);
});

await t.test('a file that cannot be opened while it is sniffed is not taken for plain', async (t) => {
  const path = join(root, 'away.gz');
  writeFileSync(path, gzipSync(TOKEN.repeat(50)));
  const [{ content }] = await listed(path);
  let looks = 0;
  const source = () => ({ ...content.source(0, 0), ...(looks++ === 0 && { path: `${path}.absent` }) });
  const input = { type: 'input', name: 'a', index: 0, content: { ...fixedContent(content.length), source } };
  t.match(await summaryOf([input]), { status: 'partial', skipped: [{ input: 'a', code: 'unreadable' }] });
});

await t.test('files that give no true size', onLinux, async (t) => {
  const child = spawn('cat', [], { env: { PATH: process.env.PATH, FIRST: 'x'.repeat(100_000), KEY: TOKEN } });
  t.teardown(() => child.kill());
  // 'spawn' can come while exec is under way, when the environment is still empty. An echo shows that it is done.
  child.stdin.write('\n');
  await once(child.stdout, 'data');
  const environ = `/proc/${child.pid}/environ`;
  const found = { status: 'complete', hits: 1 };
  mkdirSync(join(root, 'linked'));
  symlinkSync(environ, join(root, 'linked/environ'));
  for (const path of [environ, 'linked']) t.has((await server.scan('token', [{ path }])).summary, found, path);
  t.has((await server.call('PUT', '/v1/datasets/d', { inputs: [{ path: environ }] })).body, { inputs: 1 });
  t.has((await server.scan('token', [{ dataset: 'd' }])).summary, found, 'in a dataset');

  const { scan } = workspace(t, { 'rules.json': JSON.stringify({ rules: [TOKEN_RULE] }) });
  t.has((await scan([environ, '--rules', 'rules.json'])).summary, found, 'on the command line');

  const uuid = [{ id: 'uuid', regex: '^[0-9a-f-]{36}\\n' }];
  const { hits } = await server.scan(uuid, [{ path: '/proc/sys/kernel/random', name: '' }]);
  t.same(
    hits.map(({ input }) => input),
    ['boot_id', 'uuid'],
    'in a folder',
  );
  const online = await server.scan([{ id: 'n', regex: '^0' }], [{ path: '/sys/devices/system/cpu/online' }]);
  t.has(online.summary, found, 'one that gives the size of a page');
});
