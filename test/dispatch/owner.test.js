// How bytes reach the GPU's owner, and what happens when they cannot.
import { pbkdf2 } from 'node:crypto';
import { once } from 'node:events';
import { appendFileSync, fstatSync, renameSync, writeFileSync } from 'node:fs';
import { open } from 'node:fs/promises';
import { join } from 'node:path';
import { mock } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import { receiveMessageOnPort } from 'node:worker_threads';
import t from 'tap';
import { openPrivateFile } from '../../dist/src/base/private-file.js';
import { Owner } from '../../dist/src/dispatch/owner.js';
import { TIMED_OUT, Worker } from '../../dist/src/dispatch/worker.js';
import { bufferSizes } from '../../dist/src/protocol/launch.js';
import { packPieces } from '../../dist/src/protocol/piece-list.js';
import { DEFAULT_TUNING } from '../../dist/src/protocol/tuning.js';
import { Exchange, ExchangeError } from '../../dist/src/worker/exchange.js';
import { executorFor, pieceOf } from '../support/executor.js';
import { KiB, MiB } from '../support/requests.js';
import {
  eventually,
  NDJSON,
  needsAdapter,
  startServer,
  temporaryFolder,
  TOKEN,
  TOKEN_RULE,
} from '../support/server.js';
import { freezeOwner, hintedScan, withBatches, workersOf } from '../support/telemetry.js';

/** A token on every thousandth line, after a character of two bytes, and one at each end. */
const textOf = (length) =>
  `${TOKEN}${`${'line\n'.repeat(999)}é ${TOKEN} `.repeat(length / 5000).padEnd(length % 7, '\n')}${TOKEN}`;
const placesOf = ({ hits }) =>
  hits.map(({ input, start, line, column }) => `${input} ${start} ${line}:${column}`).sort();

/** Owners that start from now on have the card of `small-card.js`. */
function useCard(t, card) {
  const before = process.env.NODE_OPTIONS ?? '';
  const NODE_OPTIONS = `${before} --import=${new URL('../support/small-card.js', import.meta.url)}`;
  Object.assign(process.env, card, { NODE_OPTIONS });
  t.teardown(() => {
    for (const name of Object.keys(card)) delete process.env[name];
    process.env.NODE_OPTIONS = before;
  });
}

await t.test('uploads', { ...needsAdapter }, async (t) => {
  const root = temporaryFolder(t);
  const tuning = { batchBytes: 32 * MiB };
  const [gpu, cpu] = await Promise.all(
    ['gpu', 'cpu'].map((backend) => startServer(t, { isFresh: true, backend, roots: [root], tuning })),
  );
  const scan = (server, path) => server.scan([TOKEN_RULE], [{ path }]);

  await t.test("with staging memory on the card, a batch's rate counts its time on the link", async (t) => {
    const [device] = gpu.service.backend.devices;
    const { isStagingOnCard, roofline } = device;
    t.teardown(() => Object.assign(device, { isStagingOnCard, roofline }));
    for (const [isStagingOnCard, uploadGbS, readShare] of [
      [false, 1e-9, 0],
      [true, 1e-9, 1],
      [true, 1e9, 0],
    ]) {
      Object.assign(device, { isStagingOnCard, roofline: { ...roofline, uploadGbS } });
      const [{ bytes, ms, roofline: own }] = (await hintedScan(gpu, [TOKEN_RULE], [{ text: textOf(20_000) }])).batches;
      const countedMs = (1000 * bytes) / MiB / own.achieved;
      t.ok(Math.abs(countedMs - ms.upload - ms.device - readShare * ms.read) < 1e-3, `${countedMs} ms`);
    }
  });

  await t.test('large files that it reads itself, among more small ones than an exchange file holds', async (t) => {
    for (let i = 10; i < 70; i++)
      writeFileSync(join(root, `${i}`), textOf(i % 15 === 0 ? 1500 * KiB + i : 200 * KiB + i));
    const [found, expected] = await Promise.all([scan(gpu, '.'), scan(cpu, '.')]);
    t.equal(found.summary.telemetry.backend, 'gpu');
    t.ok(found.hits.length > 3000 && placesOf(found).join() === placesOf(expected).join());
  });

  async function scanWhile(change) {
    // With few hits, the worker keeps no copy of its own.
    writeFileSync(join(root, 'log'), 'rare'.padStart(MiB));
    const thaw = freezeOwner(gpu);
    const answer = gpu.scan([{ id: 'r', literal: 'rare' }], [{ path: 'log' }]);
    await eventually(() => gpu.service.backend.devices[0].ledger.pinned > 0);
    change(join(root, 'log'));
    thaw();
    return (await answer).summary;
  }

  await t.test('a file that is replaced or cut before it is read is a skip, and one that grows is not', async (t) => {
    const replace = (path) => (writeFileSync(`${path}.new`, ' '.repeat(2 * MiB)), renameSync(`${path}.new`, path));
    t.match(await scanWhile(replace), { status: 'partial', skipped: [{ message: /replaced/ }] });
    t.match(await scanWhile((path) => writeFileSync(path, 'x')), {
      status: 'partial',
      skipped: [{ message: /shrank/ }],
    });
    t.has(await scanWhile((path) => appendFileSync(path, 'more')), { status: 'complete', hits: 1 });
  });

  await t.test('no worker takes over an exchange file that the owner has yet to read', async (t) => {
    const { pool, ledger } = gpu.service.backend.devices[0];
    const thaw = freezeOwner(gpu);
    const answer = gpu.scan([TOKEN_RULE], [TOKEN, TOKEN]);
    await eventually(() => ledger.pinned > 0);
    const busy = workersOf(gpu).find((worker) => !pool.available.includes(worker));
    busy.kill('of a test');
    await eventually(() => !pool.workers.has(busy));
    t.equal(pool.workers.size, 1);
    thaw();
    t.equal((await answer).hits.length, 2);
    await eventually(() => pool.available.length === 2);
  });
});

await t.test('an exchange file is emptied when its worker rests', async (t) => {
  const file = await openPrivateFile(temporaryFolder(t));
  t.teardown(() => mock.timers.reset());
  mock.timers.enable({ apis: ['setTimeout'] });
  const uploadsTo = (fd) => [...new Exchange(fd, []).uploads('text', 9 * MiB, (target) => target.fill(1))];
  t.match(uploadsTo(file.fd), [
    { from: 0, to: 8 * MiB },
    { from: 8 * MiB, to: 9 * MiB },
  ]);
  t.equal(fstatSync(file.fd).size, 8 * MiB);
  // With the thread pool busy, a truncation in it would come in the middle of a later batch.
  const busy = Array.from({ length: 16 }, () => promisify(pbkdf2)('', '', 5000, 32, 'sha256'));
  mock.timers.tick(1000);
  uploadsTo(file.fd);
  await Promise.all([...busy, file.stat()]);
  t.equal(fstatSync(file.fd).size, 8 * MiB, 'and never later');
  mock.timers.tick(1000);
  t.equal(fstatSync(file.fd).size, 0);
  await file.close();
  if (process.platform !== 'linux') return;
  const full = await open('/dev/full', 'w');
  t.type(
    await Promise.resolve(full.fd)
      .then(uploadsTo)
      .catch((error) => error),
    ExchangeError,
  );
  // It cannot be emptied either, which must not end the worker.
  mock.timers.tick(1000);
  await full.close();
});

await t.test(
  'a card with less room than the budget, which refuses generated kernels',
  { ...needsAdapter },
  async (t) => {
    const root = temporaryFolder(t);
    useCard(t, { CARD_BYTES: 24 * MiB, CARD_REFUSES_JIT: true });
    const server = await startServer(t, { isFresh: true, backend: 'gpu', roots: [root] });
    const { ledger } = server.service.backend.devices[0];
    const { pid } = server.service.backend.devices[0].owner;
    writeFileSync(join(root, 'large'), textOf(30_000_000));
    await sleep(40);

    const { batches } = await hintedScan(server, [TOKEN_RULE], [{ text: TOKEN }], { executionMode: 'jit' });
    t.match(batches, [{ backend: 'gpu', survivors: 1, launched: { executionMode: 'interpreter' } }]);
    t.match(server.logs.join(), /does not compile/);

    const { body } = await server.call('PUT', '/v1/datasets/large', { inputs: [{ path: 'large' }] });
    t.ok(ledger.budget < 24 * MiB && body.residentBytes < 24 * MiB, `a budget of ${ledger.budget}`);
    t.match(server.logs.join(), /out of memory/);
    for (const input of [{ dataset: 'large' }, { path: 'large' }]) {
      const { summary } = withBatches(await server.scan([TOKEN_RULE], [input], {}, NDJSON));
      t.has(summary, { status: 'complete', hits: 6002 });
    }
    await eventually(() => ledger.resident + ledger.staging <= ledger.budget);
    t.ok(ledger.budget < 24 * MiB, 'blocks have left to fit the lower budget');
    t.equal(server.service.backend.devices[0].owner.pid, pid, 'the owner lived on');
  },
);

await t.test('a large upload goes in steps, and times out only once it gets no further', async (t) => {
  const worker = new Worker({ spoolFds: [], exchangeFd: -1 });
  const { port1: owner, port2 } = new MessageChannel();
  t.teardown(() => (mock.timers.reset(), worker.kill('the test is over')));
  await worker.ready;
  worker.connect(port2);
  const { set, options } = executorFor([TOKEN_RULE]);
  const end = 256 * MiB;
  const piece = { ...pieceOf('', options()), source: { kind: 'file', path: 'large', inode: 1 }, end, readableEnd: end };
  const task = { type: 'batch', pieces: packPieces([piece]), tuning: DEFAULT_TUNING, launch: {}, textPlace: 'device' };

  mock.timers.enable({ apis: ['setTimeout'] });
  const running = worker.run(task, set, 1000);
  for (const step of [0, 1, 2]) {
    const [{ upload }] = await once(owner, 'message');
    t.match(upload, { from: 64 * MiB * step, to: 64 * MiB * (step + 1), reads: [{ position: 256, length: end }] });
    if (step > 0) mock.timers.tick(1000);
    t.equal(worker.endReason, undefined);
    if (step < 2) owner.postMessage({ type: 'done', ms: { read: 0, upload: 0, device: 0 } });
  }
  mock.timers.tick(1000);
  await t.rejects(running, { message: TIMED_OUT });
});

await t.test("a worker's release does not overtake its last request", { ...needsAdapter }, async (t) => {
  const owner = new Owner({ fds: [] });
  t.teardown(() => (owner.kill('the test is over'), owner.ended));
  await owner.ready;
  const buffers = bufferSizes(KiB, 256, { frontierSlots: 1, hitCapacity: 1 });
  const request = { memory: { buffers, tables: new Map([['set', KiB]]) }, shape: { digest: 'set' } };
  const waiting = [];
  for (let id = 1; id <= 5; id++) {
    let port;
    owner.connect({ id, connect: (own) => (port = own) });
    port.postMessage(request);
    await owner.run({ type: 'release', worker: id });
    waiting.push(receiveMessageOnPort(port)?.message.type);
  }
  t.same(waiting, Array(5).fill('lacks-tables'));
});

await t.test(
  'a card that is found but too full to be measured leaves the CPU to scan',
  { ...needsAdapter },
  async (t) => {
    useCard(t, { CARD_BYTES: KiB, CARD_IS_REAL: true });
    const server = await startServer(t, { isFresh: true, backend: 'auto' });
    t.match(server.service.backend, { kind: 'cpu', reason: /no usable GPU.*out of memory/, devices: { length: 1 } });
    t.equal((await server.scan([TOKEN_RULE], [TOKEN])).hits.length, 1);
  },
);

await t.test('a card that has gone is not replaced by a software adapter', { ...needsAdapter }, async (t) => {
  useCard(t, { CARD_IS_REAL: true });
  const server = await startServer(t, { isFresh: true, backend: 'auto', limits: { deviceMemoryBudget: 16 * MiB } });
  const [device] = server.service.backend.devices;
  const first = device.owner;
  delete process.env.CARD_IS_REAL;
  first.kill('the device was lost');
  await first.ended;
  await eventually(() => device.owner ?? !device.hasGpu);
  t.ok(!device.owner || !(await device.owner.ready).isSoftware);
  t.equal((await server.scan([TOKEN_RULE], [TOKEN])).hits.length, 1);
});
