// Most workers only read, and hand what the GPU finds on to a few resolvers. That must not change a hit.
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import t from 'tap';
import { Resolvers } from '../../dist/src/dispatch/resolvers.js';
import { Worker } from '../../dist/src/dispatch/worker.js';
import { outcomeOf } from '../support/jobs.js';
import { needsAdapter, startServer, temporaryFolder, TOKEN, TOKEN_RULE } from '../support/server.js';

function poolOf(size) {
  const workers = Array.from({ length: size }, (_, id) => ({ id, holds: (set) => set.holder === id }));
  return { size, workers, available: workers, emit: () => undefined };
}

await t.test('more join the resolvers only when those fall behind', async (t) => {
  const pool = poolOf(17);
  const resolvers = new Resolvers(pool);
  const now = performance.now();
  t.same(
    [4, 5].map((id) => resolvers.has(pool.workers[id])),
    [true, false],
  );
  t.equal(resolvers.countFor(19, now), 5);
  t.equal(resolvers.countFor(20, now), 6, 'many shares wait');
  t.same(
    [1, 2, 3].map(() => resolvers.countFor(1, now - 1000)),
    [7, 8, 9],
    'one share has waited long',
  );
  for (let i = 0; i < 20; i++) resolvers.countFor(1, now - 1000);
  t.equal(resolvers.countFor(1000, 0), 17);
});

await t.test('resolvers stay idle for the batches that will be handed on', async (t) => {
  const pool = poolOf(17);
  const resolvers = new Resolvers(pool);
  const pickAmong = (ids, mayWait, set = {}) => {
    pool.available = ids.map((id) => pool.workers[id]);
    return resolvers.pick(set, mayWait)?.id;
  };
  t.equal(pickAmong([0, 1, 16], true), 1);
  t.equal(pickAmong([0, 1, 16], true, { holder: 0 }), 0, 'one that has the set goes first');
  resolvers.expected = 6;
  t.equal(pickAmong([0, 1, 16], true), 16);
  t.equal(pickAmong([0, 1], true), undefined);
  t.equal(pickAmong([0, 1], false), 1, "a scan's first batch does not wait");
  t.same([pickAmong([16], false), resolvers.hasIdle], [16, false]);
});

await t.test('a batch that is handed on gives the same hits', { ...needsAdapter }, async (t) => {
  const root = temporaryFolder(t);
  const tuning = { batchBytes: 16_000, sliceCandidates: 16 };
  const gpu = await startServer(t, { backend: 'gpu', workers: 7, roots: [root], tuning });
  const cpu = await startServer(t, { roots: [root] });
  mkdirSync(join(root, 'tree'));
  for (let i = 0; i < 120; i++) {
    const text = `name,key\n${`é${'-'.repeat(7 * i)},${TOKEN}\n`.repeat(i % 40 === 7 ? 60 : i % 4)}`;
    const content = i % 30 === 2 ? Buffer.from(`\ufeff${text}`, 'utf16le') : text;
    writeFileSync(join(root, 'tree', `${i}.${i % 9 === 0 ? 'lock' : 'csv'}`), content);
  }
  const toml = `[allowlist]\npaths = ['lock$']\n[[rules]]\nid = 'T'\nregex = '${TOKEN_RULE.regex}'\n`;
  for (const server of [gpu, cpu])
    await server.call('PUT', '/v1/rulesets/leaves-out?format=gitleaks', Buffer.from(toml));

  const [{ resolvers }] = gpu.service.queue.devices;
  // On a slow machine, all would soon have joined.
  resolvers.countFor = () => 3;
  const slices = [];
  const { run } = Worker.prototype;
  t.teardown(() => (Worker.prototype.run = run));
  Worker.prototype.run = function (task, ...rest) {
    if (task.slice) slices.push({ isWhole: !task.slice.places, isOnResolver: resolvers.has(this) });
    return run.call(this, task, ...rest);
  };
  for (const rules of [{ rules: [TOKEN_RULE] }, { ruleset: 'leaves-out' }]) {
    const request = { ...rules, inputs: [{ path: 'tree' }] };
    const expected = await cpu.call('POST', '/v1/scan', request);
    t.ok(expected.summary.hits > 200);
    slices.length = 0;
    t.same(outcomeOf(await gpu.call('POST', '/v1/scan', request)), outcomeOf(expected));
    t.ok(slices.some(({ isWhole }) => isWhole));
    t.ok(slices.every(({ isOnResolver }) => isOnResolver));
  }

  await t.test('a scan does not wait for resolvers that other scans keep busy', async (t) => {
    const { pool } = gpu.service.queue.devices[0];
    let release;
    const busy = new Promise((resolve) => (release = resolve));
    for (const worker of pool.available.filter((one) => resolvers.has(one))) void pool.lend(worker, () => busy);
    t.equal((await gpu.scan([TOKEN_RULE], [TOKEN], { priority: 'low' })).summary.hits, 1);
    release();
  });

  await t.test('a small file does not wait for the large ones after it', async (t) => {
    mkdirSync(join(root, 'sizes'));
    for (const [name, size] of Object.entries({ a: 2 ** 20, b: 1, c: 2 ** 21 }))
      writeFileSync(join(root, 'sizes', name), Buffer.alloc(size, '-'));
    const batches = [];
    Worker.prototype.run = function (task, ...rest) {
      if (!task.slice) batches.push(task.pieces.text);
      return run.call(this, task, ...rest);
    };
    gpu.service.tuning = { ...gpu.service.tuning, batchBytes: 2 ** 16 };
    await gpu.call('POST', '/v1/scan', { rules: [TOKEN_RULE], inputs: [{ path: 'sizes' }] });
    const place = batches.findIndex((names) => names.includes('sizes/b'));
    t.ok(place >= 0 && place < batches.length / 2, `batch ${place} of ${batches.length}`);
  });
});
