// Two nodes that work together. Their NATS takes only small messages, so that anything large must be cut up.
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { Objm } from '@nats-io/obj';
import t from 'tap';
import { tarEntry, tarOf } from '../support/archives.js';
import { GITHUB_TOKEN } from '../support/cli.js';
import { eventsOf, holdJobs, jobOf, outcomeOf, resultOf, submit } from '../support/jobs.js';
import { needsNats, shardsScanned, startNats } from '../support/nats.js';
import { FORM, formOf } from '../support/requests.js';
import { eventually, startServer, temporaryFolder, TOKEN, TOKEN_RULE } from '../support/server.js';

const rules = [TOKEN_RULE, { id: '__proto__', literal: 'key' }];
const TEXT = `key=${TOKEN}\n`.repeat(3).padEnd(1000, '.');

await t.test('two nodes', { ...needsNats }, async (t) => {
  const nats = await startNats(t, { config: 'max_payload: 65536' });
  const cluster = { ...nats.cluster(), jobPartSize: 1000, workers: 1, limits: { maxRunningJobs: 2 } };
  // The same files, mounted at another place on each node.
  const start = () => {
    const root = temporaryFolder(t);
    mkdirSync(join(root, 'd/sub'), { recursive: true });
    for (let i = 0; i < 10; i++) writeFileSync(join(root, `d/${i % 2 ? 'sub/' : ''}${i}`), TEXT);
    writeFileSync(join(root, 'd/x.tar'), tarOf(tarEntry('member', TEXT)));
    writeFileSync(Buffer.concat([Buffer.from(join(root, 'd/odd')), Buffer.of(0xff)]), TEXT);
    return startServer(t, { ...cluster, roots: [root] });
  };
  const [a, b] = await Promise.all([start(), start()]);

  /** Holds the shards until both nodes have some. */
  async function shareOut(submitting) {
    const holds = [a, b].map((node) => holdJobs(node));
    const id = await submitting();
    await eventually(() => holds.every(({ held }) => held.length === 2));
    t.equal(shardsScanned(a, id).length + shardsScanned(b, id).length, 4, 'a node takes only what it has room for');
    for (const { release } of holds) release();
    return id;
  }

  await t.test('a secret has the same id on every node', async (t) => {
    const inputs = Array(4).fill({ text: GITHUB_TOKEN.padEnd(1000) });
    const id = await shareOut(() => submit(a, { ruleset: 'secrets', inputs }));
    const [{ secretId }] = (await b.upload('secrets', GITHUB_TOKEN)).hits;
    t.match(secretId, /^\w{32}$/);
    t.strictSame(
      (await resultOf(b, id)).body.hits.map((hit) => hit.secretId),
      Array(4).fill(secretId),
    );
    await a.call('DELETE', `/v1/jobs/${id}`);
  });

  await t.test('a rule set changes on every node at once', async (t) => {
    const found = async (node, name) => (await node.upload(name, 'one two')).hits?.map((hit) => hit.ruleId);
    for (const name of ['a..b.', 'format', 'N'.repeat(128)]) {
      t.equal((await a.put(name, { id: 'one', literal: 'one' })).status, 201);
      t.strictSame(await found(b, name), ['one']);
    }
    t.strictSame(await found(a, 'format,secrets'), ['one']);
    await a.call('PUT', '/v1/rulesets/wider', { extends: ['format'] });
    t.equal((await b.put('format', { id: 'two', literal: 'two' })).status, 200);
    t.strictSame(await found(a, 'wider'), ['two']);
    t.equal((await b.call('DELETE', '/v1/rulesets/format')).body.code, 'ruleset_in_use');
    await b.call('DELETE', '/v1/rulesets/wider');
    t.strictSame([await found(a, 'format'), await found(a, 'format,secrets')], [['two'], ['two']]);
    t.equal((await a.call('DELETE', '/v1/rulesets/format')).status, 204);
    const [listedA, listedB] = await Promise.all([a, b].map((node) => node.call('GET', '/v1/rulesets')));
    t.strictSame(listedB.body, listedA.body);
    t.equal((await b.upload('format', '')).body.code, 'ruleset_not_found');
    t.equal((await b.call('DELETE', '/v1/rulesets/format')).status, 404);
    t.equal((await b.scan('* >', [''])).body.code, 'ruleset_not_found');
    for (const id of ['*', '%3E', 'a%20b']) t.equal((await b.call('DELETE', `/v1/jobs/${id}`)).status, 404);
  });

  await t.test("a folder's files are shared, and the answer is that of one scan", async (t) => {
    const inputs = [{ path: 'gone' }, { path: 'd' }, { text: '' }, { text: TEXT }, { path: 'd/0' }];
    for (const options of [{ reveal: true }, { maxHitsPerRule: 8 }, { maxHitsPerRule: 42 }, { countOnly: true }]) {
      const id = await shareOut(() => submit(a, { rules, inputs, options }));
      t.strictSame(outcomeOf(await resultOf(b, id)), outcomeOf(await a.scan(rules, inputs, options)));
    }
  });

  await t.test("a form's files are shared, and every node streams the same events", async (t) => {
    await a.put('tokens', ...rules);
    // More shards than may be open at once, and more than a page of the log holds.
    const form = formOf(Array.from({ length: 140 }, (_, i) => [`file-${i}`, TEXT]));
    const id = await shareOut(async () => (await b.call('POST', '/v1/jobs/upload/tokens', form, FORM)).body.id);
    const [followed, other] = await Promise.all([eventsOf(a, id), eventsOf(b, id)]);
    t.equal(followed.text, other.text);
    t.ok(followed.events.every(({ seq }, i) => seq === i + 1));
    t.strictSame(outcomeOf(await resultOf(a, id)), outcomeOf(await a.upload('tokens', form, FORM)));
    for (const after of [1, 389, 390, 391, 839, 840]) {
      t.strictSame((await eventsOf(b, id, after)).events, followed.events.slice(after));
    }
    t.strictSame((await a.call('GET', '/v1/jobs?limit=1')).body.jobs, [await jobOf(b, id)]);
  });

  await t.test('nothing is too large for a message', async (t) => {
    const words = Array.from({ length: 12_000 }, (_, i) => `word-${i}-`);
    await a.call('PUT', '/v1/rulesets/words?format=literals', words.join('\n'));
    await a.put('long', { id: 'long', regex: '<x+>' });
    const inputs = [
      { text: words.join(' ') },
      { text: `<${'x'.repeat(300_000)}>` },
      ...Array.from({ length: 1100 }, (_, i) => ({ path: `gone-${i}` })),
    ];
    for (const [ruleset, options] of [
      ['words', { maxHitsPerRule: 1 }],
      ['long', { reveal: true }],
    ]) {
      const id = await submit(b, { ruleset, inputs, options });
      const result = await resultOf(a, id);
      t.equal(JSON.stringify(outcomeOf(result).hits), JSON.stringify((await a.scan(ruleset, inputs, options)).hits));
      t.match(result.summary, {
        status: 'partial',
        hits: ruleset === 'long' ? 1 : 12_000,
        skipped: { length: 1000 },
        unlistedSkips: 100,
      });
    }
  });

  await t.test('a job over a dataset runs on the node that has it', async (t) => {
    await a.call('PUT', '/v1/datasets/kept', { inputs: [{ text: TEXT }, { text: TEXT }] });
    const inputs = [{ dataset: 'kept' }, { text: TEXT }];
    t.equal((await b.call('POST', '/v1/jobs', { rules, inputs })).body.code, 'dataset_not_found');
    const id = await submit(a, { rules, inputs });
    t.strictSame(outcomeOf(await resultOf(b, id)), outcomeOf(await a.scan(rules, inputs)));
    t.strictSame([shardsScanned(a, id), shardsScanned(b, id)], [[0], []]);
  });

  await t.test('any node cancels and deletes a job, and nothing of it stays', async (t) => {
    const hold = [a, b].map((node) => holdJobs(node, (input) => input.index > 0));
    const id = await submit(a, { rules, inputs: Array(9).fill({ text: TEXT }) });
    await eventually(async () => hold.every(({ held }) => held.length === 2) && (await jobOf(b, id)).progress.hits > 0);
    const objects = await nats.use(async (connection) => {
      const store = await new Objm(connection).open(`${cluster.natsName}-objects`);
      return Buffer.from(await store.getBlob(`${id}.work.content.0`)).toString();
    });
    t.equal(objects, TEXT.repeat(9), "NATS' own library reads the objects");

    t.match((await b.call('POST', `/v1/jobs/${id}/cancel`)).body.summary, { status: 'cancelled', inputs: 1, hits: 6 });
    t.match((await eventsOf(a, id)).events, { length: 7, 6: { seq: 7, status: 'cancelled' } });
    t.equal((await b.call('DELETE', `/v1/jobs/${id}`)).status, 204);
    t.equal((await jobOf(a, id)).code, 'job_not_found');
    for (const { release } of hold) release();
    for (const { id } of (await a.call('GET', '/v1/jobs')).body.jobs) await a.call('DELETE', `/v1/jobs/${id}`);
    const isOfRules = (subject) => /rules\.|\.M\.cnVsZXMu/.test(subject);
    await eventually(async () => (await nats.subjectsOf(cluster)).every(isOfRules));
  });

  await t.test('timeoutMs is for the shards together', async (t) => {
    for (const { service } of [a, b]) {
      const scan = service.scan.bind(service);
      // Each shard is well within the limit, and there are four at a time.
      service.scan = (request, signal) =>
        scan({ ...request, checkpoints: { isDue: () => true, save: () => sleep(100) } }, signal);
    }
    const id = await submit(a, { rules, inputs: Array(60).fill({ text: TEXT }), options: { timeoutMs: 500 } });
    t.match((await resultOf(b, id)).body, { code: 'timeout', detail: 'timeoutMs of 500' });
  });
});
