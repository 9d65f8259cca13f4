// Listing, removing and expiring a dataset's inputs, and adding one twice.
import { hash } from 'node:crypto';
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import t from 'tap';
import { readSelection } from '../../dist/src/inputs/selection.js';
import {
  addTo,
  deleteDataset,
  getDataset,
  inputsIn,
  packBytesIn,
  packsIn,
  putDataset,
  removeFrom,
} from '../support/datasets.js';
import { startStoppable } from '../support/jobs.js';
import { FORM, formOf, isProblem, placesOf } from '../support/requests.js';
import { eventually, temporaryFolder, TOKEN, TOKEN_RULE } from '../support/server.js';

const [root, dataDir] = [temporaryFolder(t), temporaryFolder(t)];
mkdirSync(join(root, 'tree'));
writeFileSync(join(root, 'tree/f'), TOKEN);
const settings = { roots: [root], dataDir };
let server = await startStoppable(t, settings);

const namesIn = async (name, query) => (await inputsIn(server, name, query)).body.inputs.map(({ name }) => name);
const placesIn = async (dataset) => placesOf(await server.scan([TOKEN_RULE], [{ dataset }]));
const addAll = (name, files) => addTo(server, name, formOf(files), { headers: FORM });
async function restart() {
  await server.stop();
  server = await startStoppable(t, settings);
}
async function discard(name) {
  await deleteDataset(server, name);
  await eventually(() => packsIn(dataDir).length === 0);
}

await t.test('inputs are listed in pages, and removed by name, prefix or time', async (t) => {
  await putDataset(server, 'a', [{ name: 'web/1', text: TOKEN }, { path: 'tree' }]);
  await sleep(2);
  await addAll('a', [
    ['web/10', ` ${TOKEN}`],
    ['web/1', `  ${TOKEN}`],
    ['db/%_', TOKEN],
  ]);
  const { inputs, total } = (await inputsIn(server, 'a', 'limit=3')).body;
  const { addedAt } = inputs[0];
  t.strictSame(
    [total, ...inputs.slice(0, 2)],
    [5, { name: 'web/1', addedAt, bytes: 12, sha256: hash('sha256', TOKEN) }, { name: 'tree', addedAt, path: 'tree' }],
  );
  t.strictSame(await namesIn('a', 'prefix=web/&offset=1'), ['web/10', 'web/1']);
  t.strictSame(await namesIn('a', `addedBefore=${inputs[2].addedAt}`), ['web/1', 'tree']);
  t.strictSame(await namesIn('a', `addedSince=${inputs[2].addedAt}&name=web/1`), ['web/1']);

  for (const query of ['', 'prefix=', 'name=', 'prefx=web', 'addedBefore=', 'addedBefore=yesterday', 'name=tree/f'])
    isProblem(t, await removeFrom(server, 'a', query), 400, 'invalid_request');
  isProblem(t, await removeFrom(server, 'a', 'name=tree', { 'if-match': '"old"' }), 412, 'precondition_failed');
  isProblem(t, await removeFrom(server, 'absent', 'name=x'), 404, 'dataset_not_found');
  isProblem(t, await inputsIn(server, 'absent'), 404, 'dataset_not_found');
  const { etag } = (await getDataset(server, 'a')).body;
  for (const query of ['name=web', 'prefix=WEB', 'prefix=%25', 'addedBefore=1d'])
    t.has((await removeFrom(server, 'a', query)).body, { etag, removed: 0, inputs: 5 });

  const { body } = await removeFrom(server, 'a', 'name=web/1', { 'if-match': etag });
  t.has(body, { removed: 2, inputs: 3, bytes: 37 });
  t.not(body.etag, etag);
  await eventually(() => packBytesIn(dataDir) === 25);
  await restart();
  t.strictSame({ ...(await getDataset(server, 'a')).body, removed: 2 }, body);
  t.strictSame(await placesIn('a'), ['tree/f@0', 'web/10@1', 'db/%_@0']);
  await removeFrom(server, 'a', 'prefix=tre');
  await removeFrom(server, 'a', 'prefix=db/');
  await addTo(server, 'a', TOKEN);
  t.strictSame(await placesIn('a'), ['web/10@1', 'input-5@0'], 'no name is given twice');
  await discard('a');
});

await t.test('the forms of a time', async (t) => {
  const timeOf = (addedSince) => readSelection({ addedSince }).addedSince;
  for (const text of ['2026-05-01', '2026-05-01T00:00Z', '2026-05-01 02:00:00.000+02:00', '2026-05-01t02:00:00 02:00'])
    t.equal(timeOf(text), Date.UTC(2026, 4, 1), text);
  t.ok(Math.abs(Date.now() - timeOf('2d') - 2 * 86_400_000) < 60_000);
  for (const text of ['2026-02-30', '2026-13-01', '2026-05-01T08:00', '2026', '0d', '1w', '5/1/2026'])
    t.throws(() => timeOf(text), /must be an age/, text);
  t.throws(() => readSelection({ addedSince: '1d', addedBefore: '2d' }), /must be earlier/);
});

await t.test('the same name with the same bytes changes nothing', async (t) => {
  const first = await addAll('b', [
    ['x', TOKEN],
    ['x', TOKEN],
    ['y', TOKEN],
  ]);
  const listed = (await inputsIn(server, 'b')).body;
  t.has(first, { status: 201, body: { inputs: 2 } });
  await restart();
  const answers = await Promise.all([0, 1].map(() => addTo(server, 'b', TOKEN, { query: '?name=x' })));
  for (const { status, body } of answers) t.strictSame([status, body], [200, first.body]);
  t.strictSame((await inputsIn(server, 'b')).body, listed);
  await addAll('b', [
    ['y', TOKEN],
    ['x', `${TOKEN.slice(0, -1)}9`],
  ]);
  t.strictSame(await placesIn('b'), ['x@0', 'y@0', 'x@0']);
  await eventually(() => packBytesIn(dataDir) === 36);
  await removeFrom(server, 'b', 'name=y');
  t.equal((await addTo(server, 'b', TOKEN, { query: '?name=y' })).body.inputs, 3, 'once removed, it is new');
  await discard('b');
});

await t.test('uploads expire, and references stay', async (t) => {
  const setAge = (maxAge) => server.call('PATCH', '/v1/datasets/c', { maxAge });
  const inputs = [{ name: 'old', text: TOKEN }, { path: 'tree' }];
  t.has(await server.call('PUT', '/v1/datasets/c', { inputs, maxAge: '1s' }), { body: { maxAge: '1s' } });
  await restart();
  await eventually(() => packsIn(dataDir).length === 0);
  t.strictSame(await placesIn('c'), ['tree/f@0']);
  for (const age of ['30', '0d', '1 month', 30, undefined]) isProblem(t, await setAge(age), 400, 'invalid_request');
  t.equal((await setAge(null)).body.maxAge, undefined);

  let now = Date.now();
  t.capture(Date, 'now', () => now);
  for (const name of ['one', 'two', 'three']) {
    await addTo(server, 'c', TOKEN, { query: `?name=${name}` });
    now += 86_400_000;
  }
  t.has((await setAge('60h')).body, { maxAge: '60h', inputs: 3 }, 'what is too old goes at once');
  now += 86_400_000;
  await addTo(server, 'c', TOKEN, { query: '?name=two' });
  t.strictSame(await namesIn('c'), ['tree', 'three', 'two'], 'one that is due does not stand in for its repeat');
});

await t.test('a pack that is not copied to its end stays in use', async (t) => {
  await discard('c');
  const files = ['p', 'q', 'r'].map((name, i) => [name, TOKEN.padStart(100 + i)]);
  for (const step of ['purge', 'move', 'remove']) {
    await addAll('d', files);
    let isReached = false;
    // From this step on, the folder stays as a crash would leave it.
    const { records } = server.service.datasets.context;
    records[step] = records.remove = async () => {
      isReached = true;
      throw new Error('crash');
    };
    const { pack } = records;
    records.pack = async () => ({ ...(await pack.call(records)), discard: async () => undefined });
    await removeFrom(server, 'd', 'name=p');
    await eventually(() => isReached);
    t.strictSame(await placesIn('d'), ['q@89', 'r@90'], step);
    await restart();
    await eventually(() => packBytesIn(dataDir) === 203);
    t.strictSame(await placesIn('d'), ['q@89', 'r@90']);
    await discard('d');
  }
  await server.stop();
});
