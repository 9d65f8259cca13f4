import { mkdirSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import t from 'tap';
import { addTo, deleteDataset, getDataset, packsIn, putDataset, removeFrom } from '../support/datasets.js';
import { spawnService, startStoppable } from '../support/jobs.js';
import { FORM, formOf, isProblem, MiB, placesOf, spoolEmpties } from '../support/requests.js';
import { eventually, inChunks, temporaryFolder, TOKEN, TOKEN_RULE } from '../support/server.js';

const rules = [TOKEN_RULE];
const [root, dataDir] = [temporaryFolder(t), temporaryFolder(t)];
const tuning = { batchBytes: 64 * 1024 };
const server = await startStoppable(t, { roots: [root], dataDir, tuning, limits: { maxInput: 8 * MiB } });
const placesIn = async (dataset, at = server) => placesOf(await at.scan(rules, [{ dataset }]));
const isEmptied = () => eventually(() => packsIn(dataDir).length === 0);

await t.test('create, extend, list, replace and delete', async (t) => {
  const empty = { name: 'b', inputs: 0, bytes: 0, residentBytes: 0 };
  const created = await putDataset(server, 'b', []);
  t.has(created, { status: 201, body: empty });
  t.has((await server.scan(rules, [{ dataset: 'b' }])).summary, { status: 'complete', inputs: 0 });
  t.has(await addTo(server, 'a', TOKEN), { status: 201, body: { inputs: 1, bytes: 12 } });
  const large = Buffer.from(TOKEN.padStart(3 * MiB));
  t.has(await addTo(server, 'a', inChunks(large, 50_000)), { status: 200, body: { inputs: 2 } });
  await addTo(server, 'a', ` ${TOKEN}`, { query: '?name=x' });
  await addTo(server, 'a', gzipSync(`  ${TOKEN}`), { query: '?name=x', headers: { 'content-encoding': 'gzip' } });
  const form = formOf([
    ['/f.gz', gzipSync(TOKEN)],
    ['', TOKEN],
  ]);
  const { body, headers } = await addTo(server, 'a', form, { headers: FORM });
  t.strictSame(body, { name: 'a', etag: headers.etag, inputs: 6, bytes: 3 * MiB + 63, residentBytes: 0 });
  t.strictSame((await server.call('GET', '/v1/datasets')).body, { datasets: [body, created.body] });
  const places = ['input-0@0', `input-1@${3 * MiB - 12}`, 'x@1', 'x@2', '/f.gz@0', 'input-5@0'];
  t.strictSame(await placesIn('a'), places, 'a repeated name keeps both');

  const mixed = await server.scan(rules, [TOKEN, { dataset: 'a', name: './p' }, { dataset: 'a' }]);
  t.strictSame(placesOf(mixed), ['input-0@0', ...places.map((place) => join('p', place)), ...places]);
  t.equal(mixed.hits.map(({ inputIndex }) => inputIndex).join(''), '0111111222222');

  t.has(await putDataset(server, 'a', [{ text: ` ${TOKEN}` }]), { status: 200, body: { inputs: 1, bytes: 13 } });
  t.strictSame(await placesIn('a'), ['input-0@1']);
  for (const name of ['a', 'b']) t.equal((await deleteDataset(server, name)).status, 204);
  await isEmptied();
  isProblem(t, await getDataset(server, 'a'), 404, 'dataset_not_found', /"a"/);
  isProblem(t, await deleteDataset(server, 'a'), 404, 'dataset_not_found');
  for (const path of ['/v1/scan', '/v1/jobs']) {
    isProblem(t, await server.call('POST', path, { rules, inputs: [{ dataset: 'a' }] }), 404, 'dataset_not_found');
  }
});

await t.test('uploads that come together are all kept', async (t) => {
  const answers = await Promise.all(Array.from({ length: 8 }, () => addTo(server, 'c', TOKEN)));
  t.equal(answers.filter(({ status }) => status === 201).length, 1);
  t.equal(new Set(await placesIn('c')).size, 8);
  await deleteDataset(server, 'c');
  await isEmptied();
});

await t.test('a refused or cut request changes nothing', async (t) => {
  await putDataset(server, 'd', [{ text: TOKEN }]);
  const refuse = async (input, ...problem) =>
    isProblem(t, await putDataset(server, 'd', [{ text: '' }, input]), ...problem);
  await refuse({ dataset: 'd' }, 400, 'invalid_request', /inputs\/1 is a dataset/);
  await refuse({ base64: '*' }, 400, 'invalid_request', /base64/);
  await refuse({ text: '', dataset: 'd' }, 400, 'invalid_request', /exactly one/);
  await refuse({ path: temporaryFolder(t) }, 403, 'path_forbidden');
  isProblem(t, await putDataset(server, '.x', []), 400, 'invalid_request', /name/);
  isProblem(t, await addTo(server, 'd', Buffer.alloc(9 * MiB)), 413, 'limit_exceeded', /--max-input/);
  const form = formOf([
    ['whole', TOKEN],
    ['cut', TOKEN],
  ]);
  t.equal((await addTo(server, 'd', form.subarray(0, -25), { headers: FORM })).status, 400);
  await eventually(() => packsIn(dataDir).length === 1);

  const { request } = server.open('POST', '/v1/datasets/e/inputs');
  request.write(Buffer.alloc(MiB));
  await eventually(() => packsIn(dataDir).length === 2);
  request.destroy();
  await eventually(() => packsIn(dataDir).length === 1);
  t.equal((await getDataset(server, 'e')).status, 404);
  t.strictSame(await placesIn('d'), ['input-0@0']);
  await spoolEmpties(t, server);
  await deleteDataset(server, 'd');
  await isEmptied();
});

await t.test('a path is checked against the roots at each scan', async (t) => {
  const outside = temporaryFolder(t);
  mkdirSync(join(root, 'in'));
  for (const folder of [join(root, 'in'), outside]) writeFileSync(join(folder, 'f'), TOKEN);
  await putDataset(server, 'p', [{ path: 'in/f' }]);
  t.strictSame(await placesIn('p'), ['in/f@0']);
  rmSync(join(root, 'in'), { recursive: true });
  symlinkSync(outside, join(root, 'in'));
  isProblem(t, await server.scan(rules, [{ dataset: 'p' }]), 403, 'path_forbidden');
  t.has(await addTo(server, 'p', 'ab'), { status: 200, body: { inputs: 2, bytes: TOKEN.length + 2 } });
  await deleteDataset(server, 'p');
  await isEmptied();
});

for (const [title, change] of Object.entries({
  deleted: () => deleteDataset(server, 'r'),
  replaced: () => putDataset(server, 'r', []),
  emptied: () => removeFrom(server, 'r', 'prefix=input'),
})) {
  await t.test(`a running scan keeps the content of a dataset that is ${title}`, async (t) => {
    const text = TOKEN.padStart(MiB);
    await putDataset(server, 'r', [{ text }, { base64: gzipSync(text).toString('base64') }]);
    const { service } = server;
    service.scan = (request, signal) => {
      delete service.scan;
      async function* inputs() {
        const listed = [];
        for await (const input of request.inputs) listed.push(input);
        t.ok((await change()).status < 300);
        t.equal((await putDataset(server, 'other', [])).body.inputs, 0);
        yield* listed;
      }
      return service.scan({ ...request, inputs: inputs() }, signal);
    };
    t.has((await server.scan(rules, [{ dataset: 'r' }])).summary, { status: 'complete', hits: 2, bytes: 2 * MiB });
    await isEmptied();
  });
}

await t.test('a dataset survives a crash, and an upload under way leaves nothing', async (t) => {
  const dataDir = temporaryFolder(t);
  writeFileSync(join(root, 'ref'), TOKEN);
  const first = await spawnService(t, ['--data-dir', dataDir, '--root', root]);
  await putDataset(first, 'k', [{ text: TOKEN }, { path: 'ref' }]);
  const { body } = await addTo(first, 'k', gzipSync(` ${TOKEN}`));
  await putDataset(first, 'gone', [{ text: TOKEN }]);
  await deleteDataset(first, 'gone');
  await eventually(() => packsIn(dataDir).length === 3);
  first.open('POST', '/v1/datasets/k/inputs').request.write(Buffer.alloc(MiB));
  await eventually(() => packsIn(dataDir).length === 4);
  await first.kill('SIGKILL');

  const second = await startStoppable(t, { dataDir, roots: [root, dataDir] });
  t.equal(packsIn(dataDir).length, 2);
  t.strictSame((await second.call('GET', '/v1/datasets')).body, { datasets: [body] });
  t.strictSame(await placesIn('k', second), ['input-0@0', 'ref@0', 'input-2@1']);
  isProblem(t, await second.scan(rules, [{ path: join(dataDir, 'datasets') }]), 403, 'path_forbidden');
  await second.service.drain();
  isProblem(t, await putDataset(second, 'k', []), 503, 'unavailable');
  isProblem(t, await addTo(second, 'k', TOKEN), 503, 'unavailable');
  await second.stop();
});
