// A batch with many candidates is resolved in slices, and a block may be searched early. Neither must change a hit.
import assert from 'node:assert/strict';
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import fc from 'fast-check';
import t from 'tap';
import { Worker } from '../../dist/src/dispatch/worker.js';
import { putDataset } from '../support/datasets.js';
import * as gen from '../support/generators.js';
import { outcomeOf } from '../support/jobs.js';
import { needsAdapter, startServer, temporaryFolder, TOKEN, TOKEN_RULE } from '../support/server.js';

const root = temporaryFolder(t);
const server = !needsAdapter.skip && (await startServer(t, { backend: 'gpu', workers: 2, roots: [root] }));
const usual = server.service?.tuning;

const { run } = Worker.prototype;
let slices = 0;
let slicesOfFiles = 0;
let onSlice;
let onEarly;
Worker.prototype.run = function (task, ...rest) {
  const running = run.call(this, task, ...rest);
  if (task.slice?.isOfBlock) onSlice?.(this, ++slices);
  else if (task.slice) slicesOfFiles++;
  if (task.block?.inputStarts) onEarly?.(this);
  return running;
};

/** Scans the files as they lie, and as a dataset. */
async function compare(name, files, request, tuning) {
  mkdirSync(join(root, name));
  files.forEach((content, i) => writeFileSync(join(root, name, `${i}.csv`), content));
  const scan = (input, rules = request.rules) =>
    server.call('POST', '/v1/scan', { ...request, rules, inputs: [input] });
  server.service.tuning = usual;
  const direct = await scan({ path: name });
  server.service.tuning = { ...usual, ...tuning, sliceCandidates: 4 + direct.summary.telemetry.survivors / 6 };
  // Another set, since the text of one that is known to have many candidates stays with its worker.
  const sliced = await scan({ path: name }, [...request.rules, { id: 'other', literal: `no such ${name}` }]);
  assert.deepEqual(outcomeOf(sliced), outcomeOf(direct));
  server.service.tuning = { ...usual, ...tuning };
  await putDataset(server, 'd', [{ path: name }]);
  const kept = await scan({ dataset: 'd' });
  assert.equal(kept.summary.status, 'complete');
  assert.deepEqual(outcomeOf(kept), outcomeOf(direct));
  return kept.summary;
}

await t.test('generated rules and files', { ...needsAdapter }, async (t) => {
  const pattern = gen.pattern({ words: gen.word, classes: gen.CLASSES, openers: ['(', '(?i:', '(?m:', '(?s:'] });
  const rules = fc.array(fc.oneof(fc.record({ regex: pattern }), fc.record({ literal: gen.word })), { minLength: 2 });
  const files = fc.array(gen.input(gen.word, { invalid: true }), { minLength: 1, maxLength: 4 });
  let count = 0;
  onSlice = () => undefined;
  const property = fc.asyncProperty(rules, files, gen.tuning, (rules, files, { marginBytes, segmentBytes }) => {
    const request = { rules: rules.map((rule, i) => ({ id: `r${i}`, ...rule })), options: { reveal: true } };
    return compare(`${count++}`, files, request, { marginBytes, segmentBytes, sliceCandidates: 20 }).then(Boolean);
  });
  await fc.assert(property, { ...gen.runs(6), includeErrorInReport: true, endOnFailure: true });
  t.ok(slices > 30, `${slices} slices`);
  t.ok(slicesOfFiles > 10, `${slicesOfFiles} slices of files`);
});

const ROW = `7,078-05-1121,${TOKEN},${Buffer.from(`the key is ${TOKEN}`).toString('base64')}\n`;
const TABLE = `id,ssn,key,note\n${ROW.repeat(20)}`;
const FILES = [TABLE, '', TABLE, Buffer.from(`\ufeff${TABLE}`, 'utf16le'), TABLE];
const REQUEST = {
  rules: [TOKEN_RULE, { id: 'ssn', regex: String.raw`\d{3}-\d\d-\d{4}` }],
  allow: [{ paths: [String.raw`2\.csv`] }],
  options: { decode: ['bom', 'base64'] },
};

await t.test('fields, layers and excluded files', { ...needsAdapter }, async (t) => {
  const before = slices;
  const { hits, telemetry } = await compare('tables', FILES, REQUEST, { sliceCandidates: 10 });
  t.equal(hits, 3 * 3 * 20);
  t.ok(slices - before > 4 * telemetry.batches, 'each block counts as one batch');
});

await t.test('fields in slices of files', { ...needsAdapter }, async (t) => {
  const before = slicesOfFiles;
  t.equal(
    (await compare('files', [TABLE, '', TABLE], { rules: REQUEST.rules }, { sliceCandidates: 20 })).hits,
    2 * 2 * 20,
  );
  t.ok(slicesOfFiles - before > 3);
});

await t.test('numbers without a label are no survivors, and count under a header', { ...needsAdapter }, async (t) => {
  const rows = Array.from({ length: 300 }, (_, i) => `x,${1000000 + i}\n`).join('');
  const rules = [{ id: 'staff', regex: String.raw`\b\d{7}\b`, context: { words: ['badge'] } }];
  const files = ['kind,badge', 'kind,price', 'kind,badge'].map((header) => `${header}\n${rows}`);
  const before = slices;
  const { hits, telemetry } = await compare('marks', files, { rules }, { sliceCandidates: 8, segmentBytes: 32 });
  t.equal(hits, 2 * 300);
  t.ok(telemetry.survivors < 10, `${telemetry.survivors} survivors`);
  t.ok(slices - before > 3);
});

await t.test('tables that go on through slices and blocks', { ...needsAdapter }, async (t) => {
  const dump = `COPY t (a, door) FROM stdin;\n${`${'x'.repeat(300)}\t123456\n`.repeat(100)}\\.\n1\t123456\n`;
  const request = { rules: [{ id: 'door', regex: String.raw`\b\d{6}\b`, context: { fieldWords: ['door'] } }] };
  const before = slices;
  t.equal((await compare('dump', [dump], request, { blockBytes: 20_000, sliceCandidates: 4 })).hits, 100);
  t.ok(slices > before);
});

await t.test('a slice whose worker ends is scanned again', { ...needsAdapter }, async (t) => {
  const doomed = slices + 3;
  onSlice = (worker, number) => number === doomed && worker.kill('the test ends it');
  t.equal((await compare('again', FILES, REQUEST, { sliceCandidates: 10 })).hits, 3 * 3 * 20);
  t.ok(slices > doomed);

  let counted = 0;
  const count = ({ bytes }) => (counted += bytes);
  server.service.queue.on('batch', count);
  t.teardown(() => server.service.queue.off('batch', count));
  const next = slices + 3;
  onSlice = (worker, number) => number === next && worker.kill('the test ends it');
  const { summary } = await server.call('POST', '/v1/scan', { rules: REQUEST.rules, inputs: [{ dataset: 'd' }] });
  t.equal(counted, summary.bytes, 'its bytes count once');
});

await t.test('a dataset that is given twice is scanned twice', { ...needsAdapter }, async (t) => {
  const scan = async (input) =>
    outcomeOf(await server.call('POST', '/v1/scan', { ...REQUEST, inputs: [input, { text: TOKEN }, input, input] }));
  onSlice = undefined;
  for (const [name, files] of Object.entries({ one: [FILES[3]], several: FILES })) {
    await compare(name, files, REQUEST, { sliceCandidates: 10 });
    t.same(await scan({ dataset: 'd' }), await scan({ path: name }));
  }
});

await t.test('an early search counts only for files that have not changed', { ...needsAdapter }, async (t) => {
  const scan = async (rules = [TOKEN_RULE]) =>
    (await server.call('POST', '/v1/scan', { rules, inputs: [{ dataset: 'd' }] })).hits.map(({ start }) => start);
  const write = async (at) => {
    writeFileSync(join(root, 'early'), Buffer.alloc(1000, ' ').fill(TOKEN, at, at + TOKEN.length));
    // Until a file's times can be trusted, each scan reads it again.
    await sleep(40);
  };
  let searches = 0;
  onEarly = () => searches++;
  server.service.tuning = usual;
  await write(100);
  await putDataset(server, 'd', [{ path: 'early' }]);
  t.same([await scan(), searches], [[100], 1]);
  await write(700);
  t.same([await scan(), searches], [[700], 2]);

  onEarly = (worker) => worker.kill(`the test ends search ${++searches}`);
  t.same([await scan(), searches], [[700], 3]);
  onEarly = () => searches++;
  server.service.tuning = { ...usual, maxCandidates: 300 };
  t.same([(await scan([{ id: 'space', literal: ' ' }])).length, searches], [1000 - TOKEN.length, 4]);
});

await t.test('a worker that gives memory back for an early search gets no batch', { ...needsAdapter }, async (t) => {
  const { ledger, pool } = server.service.backend.devices[0];
  server.service.tuning = usual;
  await putDataset(server, 'd', [{ path: 'early' }]);
  t.teardown(() => delete pool.lend);
  let lentTwice = 0;
  pool.lend = (worker, work) => {
    if (!pool.available.includes(worker)) lentTwice++;
    return Object.getPrototypeOf(pool).lend.call(pool, worker, work);
  };
  ledger.grant = (worker) => {
    delete ledger.grant;
    ledger.idleHolders = () => delete ledger.idleHolders && [worker];
  };
  const { hits } = await server.scan([TOKEN_RULE], [TOKEN, { dataset: 'd' }]);
  t.same([hits.length, lentTwice], [2, 0]);
});
