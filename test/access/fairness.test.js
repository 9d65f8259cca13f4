// How keys share the service: bytes a second, places in the queue, jobs' turns and the workers' time.
import t from 'tap';
import { Turns } from '../../dist/src/dispatch/turns.js';
import { keysFor } from '../support/access.js';
import { holdJobs, jobOf, resultOf, submit } from '../support/jobs.js';
import { isProblem } from '../support/requests.js';
import { eventually, startServer, TOKEN, TOKEN_RULE } from '../support/server.js';
import { onEachStore } from '../support/stores.js';

const { access, clientsOf } = keysFor(t, {
  busy: {},
  calm: {},
  slow: { bytesPerSecond: 100_000 },
  stuck: { bytesPerSecond: 1 },
});
const rules = [TOKEN_RULE];
const jobNamed = (name) => ({ rules, inputs: [{ name, text: TOKEN }] });
const textOf = (bytes) => `${TOKEN}\n`.padEnd(1000, '.').repeat(bytes / 1000);

await t.test("keys share the workers' time equally, however many scans each has", async (t) => {
  const turns = new Turns();
  const scanOf = (key) => ({
    options: { priority: 'normal', origin: { sender: { key } } },
    history: { workerMs: 0 },
    spent: 0,
  });
  const run = (batches) => {
    for (let next; batches-- > 0; next.spent += 10) {
      turns.served([(next = turns.next())], false);
      turns.charge(next, 10);
    }
  };
  const many = Array.from({ length: 10 }, () => scanOf('a'));
  const [lone, late] = ['b', 'a'].map(scanOf);
  many.forEach((scan) => turns.join(scan));
  run(100);
  turns.join(lone);
  run(200);
  t.ok(Math.abs(lone.spent - 1000) <= 10, `${lone.spent} ms of 2000`);
  turns.join(late);
  run(220);
  t.ok(Math.abs(late.spent - 100) <= 10, `a key's new scan gets ${late.spent} ms of its 1100`);
});

await onEachStore(t, async (t, store) => {
  const server = await startServer(t, {
    ...store.create(t),
    access,
    workers: 1,
    limits: { maxQueued: 8, maxRunningJobs: 2 },
  });
  const { busy, calm, slow, stuck } = clientsOf(server);

  await t.test("one key's backlog neither fills the queue nor goes first", async (t) => {
    const hold = holdJobs(server);
    const ids = [];
    for (let i = 0; i < 6; i++) ids.push(await submit(busy, jobNamed(`busy-${i}`)));
    isProblem(t, await busy.call('POST', '/v1/jobs', jobNamed('more')), 429, 'queue_full', /its share/);
    await eventually(() => hold.held.length === 2);
    const id = await submit(calm, jobNamed('calm'));
    await busy.call('POST', `/v1/jobs/${ids[0]}/cancel`);
    await eventually(() => hold.held.length === 3);
    t.equal(hold.held[2], 'calm');
    hold.release();
    await Promise.all([resultOf(calm, id), ...ids.map((id) => resultOf(busy, id))]);
  });

  await t.test('a key is slowed to its bytes a second, and loses no hit', async (t) => {
    const began = performance.now();
    const id = await submit(slow, { rules, inputs: [{ text: textOf(100_000) }] });
    const answers = await Promise.all([resultOf(slow, id), slow.scan(rules, [textOf(100_000)])]);
    for (const { summary } of answers) t.has(summary, { status: 'complete', hits: 100 });
    // One second's worth is free, and the last batch, of a quarter of a second, is paid for afterwards.
    t.ok(performance.now() - began >= 750);
  });

  await t.test('a key that waits for its allowance holds up no other', async (t) => {
    await stuck.scan(rules, [textOf(1000)]);
    const ids = [await submit(stuck, jobNamed('a')), await submit(stuck, jobNamed('b'))];
    await eventually(async () => (await jobOf(stuck, ids[0])).state === 'running');
    t.has((await stuck.scan(rules, [TOKEN], { timeoutMs: 50 })).body, { code: 'timeout' });
    t.equal((await resultOf(calm, await submit(calm, jobNamed('c')))).hits.length, 1);
    t.has(await Promise.all(ids.map((id) => jobOf(stuck, id))), [{ state: 'running' }, { state: 'queued' }]);
    for (const id of ids.toReversed()) t.equal((await stuck.call('DELETE', `/v1/jobs/${id}`)).status, 204);
  });
});
