// Nodes that fall silent, die or stop, and a NATS that goes away or is full.
import { pino } from 'pino';
import t from 'tap';
import { Claim } from '../../dist/src/service/cluster/claim.js';
import { beginDraft } from '../../dist/src/service/cluster/draft.js';
import { Link } from '../../dist/src/service/cluster/nats/link.js';
import { Storage } from '../../dist/src/service/cluster/nats/storage.js';
import { storedSource } from '../../dist/src/rules/source.js';
import { eventsOf, holdJobs, jobOf, outcomeOf, resultOf, startStoppable, submit } from '../support/jobs.js';
import { needsNats, shardsScanned, startNats } from '../support/nats.js';
import { eventually, NDJSON, readAnswer, temporaryFolder, TOKEN, TOKEN_RULE } from '../support/server.js';

const rules = [TOKEN_RULE];
const TEXT = `${TOKEN}${'.'.repeat(87)}\n`.repeat(40);
const request = { rules, inputs: [{ text: TEXT }] };
const inMiddle = (input, start) => start > 1500;
const tuning = { batchBytes: 1000, marginBytes: 16, segmentBytes: 32 };

await t.test('a cluster in trouble', { ...needsNats }, async (t) => {
  const nats = await startNats(t, { jetStream: 'max_file_store: 8MB' });
  const start = (t, settings) => startStoppable(t, { tuning, workers: 1, ...settings });
  const alone = { limits: { maxRunningJobs: 1 } };

  /** What a node works with, without a node. */
  async function storageOf(t, cluster) {
    const link = await Link.open(cluster, pino({ enabled: false }));
    t.teardown(() => link.close());
    return new Storage(link, link.quick);
  }

  await t.test('a node that was taken for dead wakes up, and nothing of it counts', async (t) => {
    const cluster = { ...nats.cluster(), ...alone, natsAckWait: 500 };
    const slow = await start(t, cluster);
    const asleep = holdJobs(slow, inMiddle);
    const id = await submit(slow, request);
    await eventually(() => asleep.held.length === 1);
    const other = await start(t, cluster);
    const busy = holdJobs(other, (input, start) => start > 2500);
    slow.service.jobs.tasks.tick = () => {};
    await eventually(() => busy.held.length === 1);
    slow.service.jobs.tasks.take = async () => {};
    asleep.release();
    await eventually(() => slow.logs.some((line) => line.includes('Another node has taken the part over')));
    t.equal((await jobOf(slow, id)).state, 'running');
    busy.release();
    t.strictSame(outcomeOf(await resultOf(slow, id)), outcomeOf(await other.scan(rules, [TEXT])));
  });

  await t.test('one node', async (t) => {
    const cluster = nats.cluster();
    const node = await start(t, { ...cluster, limits: { maxRunningJobs: 2 } });
    const storage = await storageOf(t, cluster);
    /** Fills the node, so that what `queue` submits has to wait. */
    async function whileBusy(queue) {
      const hold = holdJobs(node);
      for (let i = 0; i < 2; i++) await submit(node, request);
      await eventually(() => hold.held.length === 2);
      const ids = await queue();
      hold.release();
      return ids;
    }
    async function submitWithDeaths(deaths) {
      const id = await submit(node, request);
      for (let i = 0; i < deaths; i++) await Claim.take(storage, id, 0);
      return id;
    }

    await t.test('a shard that has killed nodes runs alone, and in the end fails its job', async (t) => {
      let hold;
      const [innocent, suspect, killer] = await whileBusy(async () => {
        const ids = [await submit(node, request), await submitWithDeaths(2), await submitWithDeaths(5)];
        hold = holdJobs(node);
        return ids;
      });
      const isWaiting = ({ isolation }) => isolation === 'waiting';
      await eventually(() => hold.held.length > 0 && [...node.service.jobs.tasks.held].some(isWaiting));
      const states = (await node.call('GET', '/v1/jobs?limit=3')).body.jobs.map(({ state }) => state);
      t.strictSame(states, ['queued', 'queued', 'running']);
      hold.release();
      t.match((await resultOf(node, killer)).body, { code: 'worker_failed', detail: '5 nodes in a row' });
      for (const id of [suspect, innocent]) t.equal((await resultOf(node, id)).hits.length, 40);
    });

    await t.test('higher priorities go first, and starve none', async (t) => {
      const ids = await whileBusy(async () => {
        const ids = [];
        for (const priority of ['low', 'normal', ...Array(24).fill('high')]) {
          ids.push(await submit(node, { rules, inputs: [{ text: '' }], options: { priority } }));
        }
        return ids;
      });
      for (const id of ids) await resultOf(node, id);
      const order = node.logs
        .filter((line) => line.includes('Scanning a part'))
        .map((line) => ids.indexOf(JSON.parse(line).job))
        .filter((index) => index >= 0);
      const [low, normal] = [order.indexOf(0), order.indexOf(1)];
      t.ok(normal > 2 && normal < low && low < 22, `in the order ${order}`);
    });

    await t.test('a full NATS is a clear error, and deleting makes room', async (t) => {
      const { body } = await node.call('POST', '/v1/jobs', { rules, inputs: [{ text: '.'.repeat(9e6) }] });
      t.match(body, { status: 507, code: 'disk_error', detail: 'NATS has no room' });
      t.equal((await resultOf(node, await submit(node, request))).hits.length, 40);
    });

    await t.test('while NATS is away, requests are refused and work waits', async (t) => {
      await node.put('tokens', TOKEN_RULE);
      const hold = holdJobs(node, inMiddle);
      const id = await submit(node, request);
      const follower = node.open('GET', `/v1/jobs/${id}/hits`, NDJSON);
      follower.request.end();
      const following = await follower.response;
      await eventually(() => hold.held.length === 1);
      await nats.kill();
      hold.release();
      await eventually(async () => (await node.call('GET', '/readyz')).status === 503);
      for (const [method, path, body] of [
        ['GET', 'jobs'],
        ['GET', `jobs/${id}`],
        ['GET', `jobs/${id}/hits`],
        ['DELETE', `jobs/${id}`],
        ['POST', 'jobs', request],
        ['GET', 'rulesets'],
        ['PUT', 'rulesets/new', { rules }],
        ['POST', 'scan/tokens', TEXT],
      ]) {
        t.match((await node.call(method, `/v1/${path}`, body)).body, {
          status: 503,
          code: 'unavailable',
          detail: 'NATS',
        });
      }
      t.equal((await node.call('GET', '/healthz')).status, 200);
      const expected = await node.scan(rules, [TEXT]);
      t.equal(expected.hits.length, 40, 'a scan with its own rules needs no NATS');

      await nats.start();
      t.match(await readAnswer(following), { hits: { length: 40 }, summary: { status: 'complete' } });
      t.strictSame(outcomeOf(await resultOf(node, id)), outcomeOf(expected));
      t.equal((await node.call('GET', '/readyz')).status, 200);
    });
  });

  await t.test("a node that stops hands its work back at once, but for its datasets' jobs", async (t) => {
    // Nothing is delivered again for being late.
    const cluster = { ...nats.cluster(), natsAckWait: 3_600_000 };
    const home = { ...cluster, dataDir: temporaryFolder(t) };
    const first = await start(t, home);
    await first.call('PUT', '/v1/datasets/kept', { inputs: request.inputs });
    const hold = holdJobs(first, inMiddle);
    const part = { rules, inputs: [{ dataset: 'kept', where: { addedSince: '1h' } }], options: { countByInput: true } };
    const [free, bound] = [await submit(first, request), await submit(first, part)];
    await eventually(() => hold.held.length === 2);
    t.equal((await first.call('DELETE', '/v1/datasets/kept/inputs?name=input-0')).body.removed, 1);
    const second = await start(t, cluster);
    const drained = first.service.drain();
    hold.release();
    await drained;
    await first.stop();
    t.strictSame(outcomeOf(await resultOf(second, free)), outcomeOf(await second.scan(rules, [TEXT])));
    t.strictSame([shardsScanned(second, free), shardsScanned(second, bound)], [[0], []]);
    await start(t, home);
    const summary = { status: 'complete', hitsByInput: { 'input-0': 40 } };
    t.match(await eventsOf(second, bound), { hits: { length: 40 }, summary });
  });

  await t.test('what dead nodes left behind is cleared away', async (t) => {
    const cluster = { ...nats.cluster(), natsAckWait: 100 };
    const home = await start(t, { ...cluster, fingerprintKey: 'old' });
    await home.call('PUT', '/v1/datasets/kept', { inputs: request.inputs });
    await home.put('replaced', TOKEN_RULE);
    const hold = holdJobs(home);
    const lost = await submit(home, { ruleset: 'replaced', inputs: [{ dataset: 'kept' }] });
    const keyed = await submit(home, request);
    await eventually(() => hold.held.length >= 2);
    await home.put('replaced', { id: 'other', literal: 'other' });
    await t.rejects(start(t, cluster), /--fingerprint-key differs/);
    await home.stop();

    const storage = await storageOf(t, cluster);
    const draft = await beginDraft({ storage }, storedSource({ json: '[]' }, false, 0));
    await draft.addContent([Buffer.from(TEXT)]);
    await storage.rules.swap('cut', { arriving: ['put'] });
    await storage.objects.putJson('rules.cut.put.source', {});
    await storage.objects.putJson('deleted.events.late.0', {});
    await storage.link.close();

    const node = await start(t, cluster);
    t.match((await resultOf(node, lost)).body, { code: 'dataset_not_found', detail: 'No node has had' });
    t.match((await resultOf(node, keyed)).body, { code: 'worker_failed', detail: '--fingerprint-key' });
    for (const path of [`jobs/${lost}`, `jobs/${keyed}`, 'rulesets/replaced']) await node.call('DELETE', `/v1/${path}`);
    await eventually(async () => (await nats.subjectsOf(cluster)).length === 0);
  });
});
