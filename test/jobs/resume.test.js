// Stops a job at a chosen place, and starts another service on its data folder.
import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import t from 'tap';
import { eventsOf, holdJobs, outcomeOf, resultOf, startStoppable, submit } from '../support/jobs.js';
import { eventually, temporaryFolder, TOKEN, TOKEN_RULE } from '../support/server.js';

const rules = [TOKEN_RULE, { id: '__proto__', regex: 'aa' }];
const TEXT = `${TOKEN} aaaaa${'.'.repeat(81)}\n`.repeat(40);
const tuning = { batchBytes: 1000, marginBytes: 16, segmentBytes: 32 };
const inMiddleOf = (name) => (input, start) => input.name === name && start > 1500;
const atStartOf = (name) => (input) => input.name === name;

function setUp(t) {
  const root = temporaryFolder(t);
  mkdirSync(join(root, 'd'));
  const write = (name, text = TEXT) => writeFileSync(join(root, 'd', name), text);
  for (const name of ['b', 'm', 'x']) write(name);
  const settings = { dataDir: temporaryFolder(t), roots: [root], tuning, workers: 1 };
  return { root, write, settings };
}

async function submitAndInterrupt(t, settings, requests, isHere) {
  const server = await startStoppable(t, settings);
  const hold = holdJobs(server, isHere);
  const ids = [];
  for (const request of requests) ids.push(await submit(server, { rules, ...request }));
  await eventually(() => hold.held.length === requests.length);
  const drained = server.service.drain();
  hold.release();
  await drained;
  await server.stop();
  return ids;
}

for (const [title, isHere] of [
  ['inside stored content', inMiddleOf('text')],
  ['inside a file', inMiddleOf('d/m')],
  ['between files', atStartOf('d/x')],
]) {
  await t.test(`a job stopped ${title} ends as one scan would`, async (t) => {
    const { settings } = setUp(t);
    const inputs = [{ path: 'gone' }, { name: 'text', text: TEXT }, { path: 'd' }, { path: 'gone' }, { text: TEXT }];
    const requests = [{ reveal: true }, { maxHitsPerRule: 5 }, { maxHitsPerRule: 190 }, { countOnly: true }].map(
      (options) => ({ inputs, options }),
    );
    const ids = await submitAndInterrupt(t, settings, requests, isHere);
    const server = await startStoppable(t, { ...settings, tuning: { ...tuning, batchBytes: 700 } });
    for (const [i, id] of ids.entries()) {
      const expected = await server.scan(rules, inputs, requests[i].options);
      t.strictSame(outcomeOf(await resultOf(server, id)), outcomeOf(expected));
      t.equal((await eventsOf(server, id)).events.length, expected.hits.length + 3, 'and two skips and a summary');
    }
  });
}

await t.test('finished files are not read again, and new ones count from the place on', async (t) => {
  const { root, write, settings } = setUp(t);
  const [id] = await submitAndInterrupt(t, settings, [{ inputs: [{ path: 'd' }] }], inMiddleOf('d/m'));
  rmSync(join(root, 'd/b'));
  for (const name of ['a', 'c', 'n']) write(name);
  const { hits, summary } = await resultOf(await startStoppable(t, settings), id);
  t.strictSame([...new Set(hits.map((hit) => hit.input))], ['d/b', 'd/m', 'd/n', 'd/x']);
  t.match(summary, { status: 'complete', inputs: 4, hits: 480, bytes: 4 * TEXT.length });
  t.equal(hits.length, 480);
});

for (const [title, change] of [
  ['changed', ({ write }) => write('m', TEXT.slice(7))],
  ['went away', ({ root }) => rmSync(join(root, 'd/m'))],
]) {
  await t.test(`a half-scanned file that ${title} is a skip`, async (t) => {
    const folders = setUp(t);
    const [id] = await submitAndInterrupt(t, folders.settings, [{ inputs: [{ path: 'd' }] }], inMiddleOf('d/m'));
    change(folders);
    const { hits, summary } = await resultOf(await startStoppable(t, folders.settings), id);
    t.match(summary, { status: 'partial', inputs: 3, hits: hits.length, skipped: [{ input: 'd/m', message: title }] });
    t.equal(hits.filter((hit) => hit.input === 'd/x').length, 120);
  });
}

await t.test('a job whose root has been withdrawn fails', async (t) => {
  const { settings } = setUp(t);
  const [id] = await submitAndInterrupt(t, settings, [{ inputs: [{ path: 'd' }] }], atStartOf('d/m'));
  t.equal((await resultOf(await startStoppable(t, { ...settings, roots: [] }), id)).body.code, 'path_forbidden');
});
