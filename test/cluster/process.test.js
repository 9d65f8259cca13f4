// Three real nodes, of which one is killed in the middle of a job, and a NATS that is killed too.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { Kvm } from '@nats-io/kv';
import t from 'tap';
import { eventsOf, jobOf, spawnService, submit } from '../support/jobs.js';
import { needsNats, shardsScanned, startNats } from '../support/nats.js';
import { FORM, formOf } from '../support/requests.js';
import { eventually, NDJSON, temporaryFolder, TOKEN, TOKEN_RULE } from '../support/server.js';

const BLOCK = `${TOKEN}\n`.padEnd(4096, 'abc de ');
const [FILES, BLOCKS] = [12, 1000];
/** How many events are sent before the node is killed. Set it to try other moments. */
const KILL_AFTER = Number(process.env.KILL_AFTER ?? 1);

await t.test('every accepted job finishes, with each hit once', { ...needsNats }, async (t) => {
  const nats = await startNats(t);
  const root = temporaryFolder(t);
  const names = Array.from({ length: FILES }, (_, i) => `file-${10 + i}`);
  for (const name of names) writeFileSync(join(root, name), BLOCK.repeat(BLOCKS));
  const flags = `--nats ${nats.url} --nats-ack-wait 1500 --job-part-size 4MiB --batch-size 256KiB --max-running-jobs 1`;
  const nodes = await Promise.all(
    [0, 1, 2].map(() =>
      spawnService(t, [...flags.split(' '), '--log-level', 'debug', '--root', root, '--data-dir', temporaryFolder(t)]),
    ),
  );
  // Rules that look at every byte, so that a shard outlasts several commits.
  const slow = [5, 6].map((n) => ({ id: `slow${n}`, regex: `[a-z]{${n}}[0-9]{${n}}[A-Z]` }));
  await nodes[0].put('tokens', TOKEN_RULE, ...slow);
  const id = await submit(nodes[1], { ruleset: 'tokens', inputs: [{ path: root, name: '' }] });
  const form = formOf(names.map((name) => [name, BLOCK]));
  const others = await Promise.all(
    nodes.map(async (node) => (await node.call('POST', '/v1/jobs/upload/tokens', form, FORM)).body.id),
  );

  // The victim is the node whose shard is being published, so some of that shard is out and some is not.
  const { request, response } = nodes[0].open('GET', `/v1/jobs/${id}/hits`, NDJSON);
  request.end();
  const sent = [];
  createInterface(await response)
    .on('line', (line) => sent.push(line))
    .on('error', () => {});
  let victim, shard;
  await eventually(async () => {
    const { state, progress } = await jobOf(nodes[0], id);
    if (state === 'done') throw new Error('The job was never caught in the middle of a shard');
    shard = Math.floor(progress.hits / BLOCKS);
    victim = nodes.find((node) => shardsScanned(node, id).at(-1) === shard);
    if (!victim || sent.length < KILL_AFTER || progress.hits % BLOCKS === 0) return false;
    // Frozen first, since it may have finished the shard by now.
    void victim.kill('SIGSTOP');
    const stored = await nats.use(async (link) =>
      (await new Kvm(link).open('hitstream-jobs')).get(`${id}.work.part.${shard}`),
    );
    if (stored?.json().value.checkpoint) return true;
    void victim.kill('SIGCONT');
    return false;
  });
  t.equal(await victim.kill('SIGKILL'), 'SIGKILL');
  const survivors = nodes.filter((node) => node !== victim);
  t.equal((await jobOf(survivors[0], id)).state, 'running');
  await nats.kill();
  await eventually(async () => (await survivors[0].call('GET', '/readyz')).status === 503);
  await nats.start();
  for (const node of survivors) await eventually(async () => (await node.call('GET', '/readyz')).status === 200);

  const [{ text, hits, summary }, second] = await Promise.all(survivors.map((node) => eventsOf(node, id)));
  t.ok(text === second.text, 'both nodes give the same events');
  t.ok(text.startsWith(sent.slice(0, -1).join('\n')), 'what was sent before is unchanged');
  t.equal(hits.length, FILES * BLOCKS);
  const isInPlace = (hit, i) =>
    hit.seq === i + 1 && hit.input.endsWith(names[Math.floor(i / BLOCKS)]) && hit.start === (i % BLOCKS) * BLOCK.length;
  t.ok(hits.every(isInPlace));
  t.match(summary, { status: 'complete', inputs: FILES, bytes: FILES * BLOCKS * BLOCK.length, hits: hits.length });
  t.ok(
    survivors.some((node) => shardsScanned(node, id).includes(shard)),
    "a survivor took over the victim's shard",
  );
  t.comment(
    `killed in shard ${shard}; shards by node: ${JSON.stringify(nodes.map((node) => shardsScanned(node, id)))}`,
  );
  for (const other of others) {
    t.strictSame(
      (await eventsOf(survivors[1], other)).hits.map((hit) => hit.input),
      names,
    );
  }
  await eventually(
    async () => !(await nats.subjectsOf({ natsName: 'hitstream' })).some((name) => name.startsWith('hitstream.work')),
  );
  t.strictSame(await Promise.all(survivors.map((node) => node.kill('SIGTERM'))), [0, 0]);
});
