// What a dataset keeps between scans, and how little a change or an added input costs.
import { mkdirSync, realpathSync, renameSync, rmSync, statSync, symlinkSync, utimesSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { gzipSync } from 'node:zlib';
import t from 'tap';
import { Roots } from '../../dist/src/inputs/files/roots.js';
import { walk } from '../../dist/src/inputs/files/walk.js';
import { inlineInput, inputsOf } from '../../dist/src/inputs/input.js';
import { layOut } from '../../dist/src/protocol/batch-layout.js';
import { timesOf } from '../../dist/src/protocol/file-list.js';
import { BlockPlan } from '../../dist/src/service/datasets/block-plan.js';
import { DatasetListing } from '../../dist/src/service/datasets/listing.js';
import { addTo, putDataset } from '../support/datasets.js';
import { resultOf, submit } from '../support/jobs.js';
import { NDJSON, needsAdapter, startServer, temporaryFolder, TOKEN, TOKEN_RULE } from '../support/server.js';
import { withBatches } from '../support/telemetry.js';

/** Long enough for a file's times to be trusted. */
const SETTLE_MS = 40;
const root = realpathSync(temporaryFolder(t));
const roots = await Roots.open([root]);
const top = join(root, 'top');
const at = (name) => join(top, name);

function write(name, content) {
  mkdirSync(dirname(at(name)), { recursive: true });
  writeFileSync(at(name), content);
  utimesSync(at(name), 1e9, 1e9);
}

for (let i = 0; i < 3000; i++) write(i < 700 ? `wide/${i}` : `${i % 9}/${i % 70}/${i}`, '.'.repeat(i % 300));
write('4/large', Buffer.alloc(100_000));
write('../beside/file', 'text');
mkdirSync(at('5/empty'));
utimesSync(at('1/3'), 1e9, 1e9);
symlinkSync('../../beside', at('6/folder-link'));
symlinkSync('../../beside/file', at('6/file-link'));
symlinkSync('../../later', at('6/broken-link'));
await sleep(SETTLE_MS);

async function all(items) {
  const found = [];
  for await (const item of items) found.push(item);
  return found;
}

const oneByOne = (items) => items.flatMap((item) => (item.type === 'files' ? inputsOf(item) : item));
const textOf = (items) =>
  oneByOne(items)
    .map((one) =>
      JSON.stringify(
        one.content ? [one.name, one.content.source(0, 0), one.content.length, one.times, one.signature] : one,
      ),
    )
    .join('\n');

await t.test('a walk with a memory finds what a fresh one finds, and keeps the rest', async (t) => {
  const memory = {};
  let last = await all(walk(roots, top, 'top', 0, { memory }));
  const changes = {
    nothing: () => undefined,
    'an edit that keeps size and mtime': () => write('3/3/843', 'x'.repeat(243)),
    'text that becomes an archive': () => write('wide/350', gzipSync('text')),
    'a new file in a wide folder': () => write('wide/0a', 'new'),
    'a new file in an empty folder': () => write('5/empty/new', 'new'),
    'a new file in a folder whose mtime is put back': () => {
      const { atime, mtime } = statSync(at('1/3'));
      write('1/3/new', 'new');
      utimesSync(at('1/3'), atime, mtime);
    },
    'a removed file': () => rmSync(at('8/10/710')),
    'a renamed folder': () => renameSync(at('7/1'), at('7/moved')),
    "an edit to a link's target": () => write('../beside/file', 'TEXT'),
    'a link that leads somewhere now': () => write('../later/file', 'text'),
    'a folder that becomes a link to the outside': () => {
      const outside = join(temporaryFolder(t), 'moved');
      renameSync(at('2/2'), outside);
      symlinkSync(outside, at('2/2'));
    },
  };
  for (const [title, change] of Object.entries(changes)) {
    // After this walk, the next can take each folder's times for its children.
    await all(walk(roots, top, 'top', 0, { memory }));
    change();
    await sleep(SETTLE_MS);
    const found = await all(walk(roots, top, 'top', 0, { memory }));
    t.ok(textOf(found) === textOf(await all(walk(roots, top, 'top', 0))), title);
    t.equal(textOf(found) === textOf(last), title === 'nothing');
    const listedAgain = oneByOne(found.filter((item) => !last.includes(item))).length;
    t.ok(title === 'nothing' ? listedAgain === 0 : listedAgain < 1500, `${listedAgain} were listed again`);
    last = found;
  }
});

await t.test('a file that was written within the last tick never looks the same twice', async (t) => {
  const noncesOf = (ctimeMs, now) => new Set([0, 1].map(() => timesOf({ mtimeMs: 0, ctimeMs }, now).nonce)).size;
  t.same([noncesOf(5000.5, 5015), noncesOf(5000.5, 5025), noncesOf(5000, 7000), noncesOf(5000, 7025)], [2, 1, 2, 1]);
});

/** A plan for a device that only notes what it is told. */
function planFor(maxBytes) {
  const planned = new Set();
  const added = [];
  const replan = (_, more, fewer) => {
    added.push(...more);
    for (const block of more) planned.add(block);
    for (const block of fewer) planned.delete(block);
  };
  const plan = new BlockPlan('d', { blockSize: { maxBytes, segmentBytes: 32, marginBytes: 16 }, replan });
  return { plan, planned, added };
}

await t.test('only blocks whose files changed are planned again', async (t) => {
  const { plan, planned, added } = planFor(30_000);
  const listing = new DatasetListing({ host: { roots } });
  const parts = [{ type: 'path', name: '4', index: 0, path: '4', realPath: at('4') }];
  for (const name of '013') parts.push({ ...parts[0], name, index: parts.length, realPath: at(name) });
  const list = () => listing.list(parts, parts, true, new AbortController().signal);
  const update = async () => (await all(plan.update(list()))).flat();
  const keys = () => [...planned].map(({ key }) => key);

  const first = await update();
  const before = keys();
  t.ok(before.length > 10);
  t.ok(textOf(first) === textOf(await all(list())), 'every file is there, in order');
  for (const block of planned) {
    const items = first.filter(({ placement }) => placement?.block === block);
    if (items.length < block.contents.length) continue;
    const ranges = oneByOne(items).map(({ content: { length } }) => ({
      start: 0,
      end: length,
      readableEnd: length,
      isFinal: true,
    }));
    const { slots, length } = layOut(ranges, 32);
    const origins = items.map((_, i) => slots[oneByOne(items.slice(0, i)).length].origin);
    t.same([items.map(({ placement }) => placement.origin), block.length], [origins, length]);
  }
  t.equal(first.find(({ name }) => name === '4/large').placements.length, 4);

  added.length = 0;
  for (const block of planned) block.isUnusable = true;
  t.ok((await update()).every((item, i) => item === first[i]) && added.length === 0, 'nothing, without a change');
  t.notOk([...planned].some(({ isUnusable }) => isUnusable));

  write('3/3/843', 'y'.repeat(243));
  await sleep(SETTLE_MS);
  for await (const group of plan.update(list())) if (group.length > 0) break;
  await update();
  t.same([keys().length, keys().filter((key) => !before.includes(key)).length], [before.length, 1]);
  t.ok(added.length < before.length / 2, `${added.length} of ${before.length}`);
});

await t.test('what is loaded for an added input does not grow with the dataset', async (t) => {
  const { plan, planned, added } = planFor(4 << 20);
  const items = Array.from({ length: 20_000 }, (_, part) => {
    return { ...inlineInput(`input-${part}`, 0, Buffer.from(TOKEN)), part, stamp: `${part}` };
  });
  const loaded = items.map((item) => plan.append([item]).length);
  const meanOf = (counts) => counts.reduce((total, count) => total + count) / counts.length;
  for (const counts of [loaded.slice(0, 5000), loaded.slice(-5000)])
    t.ok(meanOf(counts) < 9, `${meanOf(counts)} for each`);
  t.ok(planned.size < 40, `${planned.size} blocks`);
  added.length = 0;
  t.equal((await all(plan.update(items))).flat().length, items.length);
  t.equal(added.length, 0, 'the next scan finds them in place');
});

const server = await startServer(t, { roots: [root] });

await t.test('adding an input looks at no other', async (t) => {
  const { datasets, roots } = server.service;
  const { records } = datasets.context;
  const spies = [t.capture(roots, 'locate', roots.locate), t.capture(records, 'content', records.content)];
  const statements = t.capture(records.db, 'run', records.db.run);
  async function workToAdd(name, count) {
    await putDataset(server, name, [{ path: 'top' }, ...Array.from({ length: count }, () => ({ text: TOKEN }))]);
    for (const spy of [...spies, statements]) spy();
    const { body } = await addTo(server, name, TOKEN);
    t.has((await server.scan([TOKEN_RULE], [{ dataset: name }])).summary, {
      inputs: body.inputs,
      bytes: body.bytes,
      hits: count + 1,
    });
    const stored = statements().flatMap(({ args }) => args);
    return [...spies.map((spy) => spy().length), stored.length, stored.join().length < 1000];
  }
  // The scan locates the path.
  t.same(await workToAdd('few', 1), [1, 1, 3, true]);
  t.same(await workToAdd('many', 500), [1, 1, 3, true]);
});

await t.test('many archives and datasets leave a signal with few listeners', async (t) => {
  const warnings = [];
  const onWarning = ({ name }) => warnings.push(name);
  process.on('warning', onWarning);
  t.teardown(() => process.off('warning', onWarning));
  for (let i = 0; i < 40; i++) write(`../packed/${i}.gz`, gzipSync(TOKEN));
  const inputs = Array.from({ length: 12 }, (_, i) => ({ dataset: `d${i}` }));
  for (const [i, { dataset }] of inputs.entries())
    await putDataset(server, dataset, [{ path: i ? 'packed/0.gz' : 'packed' }]);
  t.equal((await server.scan([TOKEN_RULE], inputs)).summary.hits, 51);
  t.equal((await resultOf(server, await submit(server, { rules: [TOKEN_RULE], inputs }))).summary.hits, 51);
  t.equal((await server.call('GET', '/v1/datasets')).status, 200);
  t.same(warnings, []);
});

await t.test(
  'many small files on a device give the hits of their sources as they change',
  { ...needsAdapter },
  async (t) => {
    const gpu = await startServer(t, { backend: 'gpu', workers: 1, roots: [root], tuning: { blockBytes: 60_000 } });
    const fill = (i) =>
      write(`../small/${i % 5}/${i}${i % 11 ? '' : '.out'}`, `${'.\n'.repeat(i % 200)}${i % 3 ? '' : TOKEN}`);
    for (let i = 0; i < 600; i++) fill(i);
    await sleep(SETTLE_MS);
    const inputs = [{ path: 'small' }];
    await putDataset(gpu, 'small', inputs);
    const changes = {
      nothing: [0, () => undefined],
      'an edit': [1, () => write('../small/2/7', `${TOKEN}\n`.padEnd(14))],
      'a new file': [3, () => write('../small/3/new', TOKEN)],
      'a removed file': [3, () => rmSync(at('../small/1/6'))],
      'added inputs': [
        0,
        () =>
          Promise.all(
            [1, 2, 3].map(
              (i) => (
                inputs.push({ text: TOKEN, name: `up${i}` }),
                addTo(gpu, 'small', TOKEN, { query: `?name=up${i}` })
              ),
            ),
          ),
      ],
    };
    const placesIn = ({ hits }) =>
      hits
        .map(({ input, start, line }) => `${input}@${start}:${line}`)
        .sort()
        .join();
    for (const [title, [mostReads, change]] of Object.entries(changes)) {
      await change();
      await sleep(SETTLE_MS);
      const scan = (inputs) =>
        gpu.call('POST', '/v1/scan', { rules: [TOKEN_RULE], allow: [{ paths: ['\\.out$'] }], inputs }, NDJSON);
      const [kept, direct] = [withBatches(await scan([{ dataset: 'small' }])), await scan(inputs)];
      t.ok(direct.hits.length > 150 && placesIn(kept) === placesIn(direct), title);
      t.has(kept.summary, { status: 'complete', inputs: direct.summary.inputs, bytes: direct.summary.bytes });
      const reads = kept.batches.filter(({ ms }) => ms.read > 0).length;
      t.ok(reads <= mostReads && kept.batches.length > 4, `${reads} of ${kept.batches.length} blocks were read`);
    }
  },
);
