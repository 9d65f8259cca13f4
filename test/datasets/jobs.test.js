import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import t from 'tap';
import { zipOf } from '../support/archives.js';
import { addTo, deleteDataset, packsIn, putDataset, putThenLose, removeFrom } from '../support/datasets.js';
import { holdJobs, jobOf, outcomeOf, resultOf, startStoppable, submit } from '../support/jobs.js';
import { eventually, temporaryFolder, TOKEN, TOKEN_RULE } from '../support/server.js';

const rules = [TOKEN_RULE];
const TEXT = `${TOKEN}${'.'.repeat(87)}\n`.repeat(40);
const ZIP = zipOf(['p', 'q'].map((name) => ({ name, content: TEXT })));
const tuning = { batchBytes: 1000, marginBytes: 16, segmentBytes: 32, sliceCandidates: 8 };

const root = temporaryFolder(t);
mkdirSync(join(root, 'd'));
for (const name of ['b', 'm', 'x']) writeFileSync(join(root, 'd', name), TEXT);
// Out of order by name, and with repeats.
const PARTS = [
  { name: 'z', text: TEXT },
  { path: 'gone' },
  { path: 'd' },
  { name: 'z', text: ` ${TEXT}` },
  { path: 'd' },
  { name: 'a.zip', base64: ZIP.toString('base64') },
  { name: 'a', text: TEXT },
];
const EXISTING = PARTS.filter(({ path }) => path !== 'gone');

const dataDir = temporaryFolder(t);
const settings = { dataDir, roots: [root], tuning, workers: 1 };
let server;

await t.test('jobs that are stopped within a dataset', async (t) => {
  const places = [
    { part: 2, name: 'd/m' },
    { part: 3, name: 'z' },
    { part: 4, name: 'd/x' },
    { part: 5, name: 'a.zip!q' },
  ];
  const first = await startStoppable(t, { ...settings, limits: { maxRunningJobs: 8 } });
  for (const name of ['kept', 'replaced']) await putThenLose(first, name, PARTS, root);
  const inputsFor = (i, dataset = 'kept') => [
    { text: TEXT },
    { dataset, name: `${i}` },
    { dataset, name: 'again', where: { prefix: 'd/m' } },
  ];
  const hold = holdJobs(first, (input, start) => {
    const { part, name } = places[input.name[0]] ?? {};
    return start > 1500 && input.name.slice(2) === name && (input.origin ?? input).part === part;
  });
  const [ids, expected, options] = [[], [], { countByInput: true }];
  for (const i of places.keys()) {
    ids.push(await submit(first, { rules, inputs: inputsFor(i), options }));
    expected.push(outcomeOf(await first.scan(rules, inputsFor(i), options)));
  }
  ids.push(await submit(first, { rules, inputs: inputsFor(0, 'replaced'), options }));
  await eventually(() => hold.held.length === ids.length);
  // With one turn for jobs after the restart, most of them wait while the first lets go.
  for (const query of ['name=z', 'prefix=a', 'name=d'])
    t.equal((await removeFrom(first, 'kept', query)).body.removed, 2);
  await addTo(first, 'kept', TEXT);
  await putDataset(first, 'replaced', EXISTING);
  const drained = first.service.drain();
  hold.release();
  await drained;
  t.not((await jobOf(first, ids[0])).state, 'done');
  await first.stop();

  server = await startStoppable(t.parent, { ...settings, limits: { maxRunningJobs: 1 } });
  for (const [i, { name }] of places.entries()) {
    t.strictSame(outcomeOf(await resultOf(server, ids[i])), expected[i], `in ${name}, it ends as one scan would`);
  }
  t.strictSame(outcomeOf(await resultOf(server, ids.at(-1))), expected[0], 'also if its dataset was replaced');
  await deleteDataset(server, 'replaced');
  await eventually(() => packsIn(dataDir).length === 1);
  t.has(
    (await server.scan(rules, [{ dataset: 'kept' }])).summary,
    { inputs: 1, hits: 40 },
    'what was removed then goes',
  );
});

await t.test('running and queued jobs keep a dataset that is deleted', async (t) => {
  await deleteDataset(server, 'kept');
  const [ids, inputs] = [[], [{ dataset: 'd' }]];
  const hold = holdJobs(server);
  let expected;
  for (let i = 0; i < 2; i++) {
    await putDataset(server, 'd', EXISTING);
    expected = outcomeOf(await server.scan(rules, inputs));
    ids.push(await submit(server, { rules, inputs }));
  }
  await deleteDataset(server, 'd');
  t.equal((await jobOf(server, ids[1])).state, 'queued');
  hold.release();
  for (const id of ids) t.strictSame(outcomeOf(await resultOf(server, id)), expected);
  await eventually(() => packsIn(dataDir).length === 0);
  await server.stop();
});
