// A folder that is cut into shards and opened again must give what one walk gives.
import { mkdirSync, realpathSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { gzipSync } from 'node:zlib';
import t from 'tap';
import { Roots } from '../../dist/src/inputs/files/roots.js';
import { walk } from '../../dist/src/inputs/files/walk.js';
import { inputsOf } from '../../dist/src/inputs/input.js';
import { listInputs } from '../../dist/src/service/cluster/plan.js';
import { addInput, openShard } from '../../dist/src/service/cluster/shard-inputs.js';
import { bytesOf } from '../support/requests.js';
import { temporaryFolder } from '../support/server.js';

const root = realpathSync(temporaryFolder(t));
const roots = await Roots.open([root]);
const { signal } = new AbortController();
for (const name of [
  'beside/x',
  'top/a',
  'top/é/b',
  'top/é/c',
  'top/z',
  ...Array.from({ length: 700 }, (_, i) => `top/wide/${i}`),
]) {
  mkdirSync(dirname(join(root, name)), { recursive: true });
  writeFileSync(join(root, name), name === 'top/wide/350' ? gzipSync(name) : name);
}
if (process.platform === 'linux') writeFileSync(bytesOf(root, '/top/', [0xff]), 'odd');
for (const [name, target] of Object.entries({ folder: '../beside', file: 'a', x: '../beside/x', broken: 'nowhere' }))
  symlinkSync(target, join(root, 'top', name));

async function read(items) {
  const found = [];
  for await (const item of items) found.push(item);
  const lines = found
    .flatMap((item) => (item.type === 'files' ? inputsOf(item) : item))
    .map(({ skip, name, content }) =>
      skip ? `${skip.input}: ${skip.code}` : content ? `${name} ${content.source(0, 0).path}` : `${name}: link`,
    );
  return { itemCount: found.length, lines };
}

async function inputsFor(input) {
  const inputs = [];
  for await (const sized of listInputs([input], { roots }, signal)) for (const [one] of sized) addInput(inputs, one);
  return JSON.parse(JSON.stringify(inputs));
}

const open = (inputs, host = { roots }) => read(openShard(inputs, undefined, host, undefined, signal));

await t.test('its files come back in order, and in lists', async (t) => {
  for (const [path, name] of [
    ['top', 'top'],
    ['top', ''],
    ['top', 'https://host/repo'],
    ['top/a', 'a'],
  ]) {
    const { itemCount, lines } = await open(await inputsFor({ path, name }));
    t.same(lines, (await read(walk(roots, join(root, path), name, 0))).lines);
    t.ok(itemCount < 20);
  }
});

await t.test("a file that has gone, or is among this node's own, is a skip", async (t) => {
  const inputs = await inputsFor({ path: 'top', name: 'top' });
  for (const name of ['top/é', 'top/wide/7']) rmSync(join(root, name), { recursive: true });
  const own = await Roots.open([root]);
  own.hide([join(root, 'top/z')]);
  t.same(
    (await open(inputs, { roots: own })).lines.filter((line) => line.includes(': ')),
    ['top/broken: link', ...['wide/7', 'z', 'é/b', 'é/c'].map((name) => `top/${name}: unreadable`)],
  );
});
