// Has a release write a cluster's buckets, and packs the NATS server's store with the release's own answers:
//
//   node test/upgrade/write-cluster-fixture.js BUILT_CHECKOUT test/upgrade/NAME.nats.tgz
//
// Use the oldest nats-server that is supported, since newer ones read its store.
import { execFileSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { gzipSync } from 'node:zlib';
import { startNats } from '../support/nats.js';

const [release, fixture] = process.argv.slice(2).map((path) => resolve(path));
const { eventsOf, holdJobs, jobOf, resultOf, startStoppable, submit } = await import(`${release}/test/support/jobs.js`);
const { eventually } = await import(`${release}/test/support/server.js`);

const RULES = [
  { id: 'token', regex: 'tok_[a-z0-9]{8}', severity: 'high' },
  { id: 'block', regex: '(?s)BEGIN.*?END' },
];
const lineOf = (i) => `${{ 3: 'BEGIN ', 9: 'END ' }[i] ?? ''}tok_${String(i).padStart(8, '0')} é ${'.'.repeat(280)}\n`;
const TEXT = Array.from({ length: 12 }, (_, i) => lineOf(i)).join('');
const inputsWith = (name) => [
  { text: TEXT },
  { name: 'cut.gz', base64: gzipSync(lineOf(1)).subarray(0, -4).toString('base64') },
  { name, text: TEXT },
  { text: TEXT },
];
const UNFINISHED = {
  'within an input': { ruleset: 'stored', inputs: inputsWith('held-1') },
  'with its own rules and a cap': { rules: RULES, inputs: inputsWith('held-2'), options: { maxHitsPerRule: 20 } },
  'not begun': { ruleset: 'stored,list', inputs: inputsWith('last'), options: { reveal: true } },
};

const scope = { teardown() {}, on() {} };
const nats = await startNats(scope);
const server = await startStoppable(scope, {
  nats: nats.url,
  jobPartSize: 100_000,
  workers: 1,
  tuning: { batchBytes: 1000, marginBytes: 16, segmentBytes: 32 },
  limits: { maxRunningJobs: 2 },
});
await server.put('stored', ...RULES);
await server.call('PUT', '/v1/rulesets/list?format=literals', 'BEGIN\nEND\n');

async function runToEnd(request) {
  const id = await submit(server, request);
  const answer = (await resultOf(server, id)).body;
  return { id, answer, job: await jobOf(server, id), events: (await eventsOf(server, id)).events };
}

const expected = { reads: {}, finished: await runToEnd(UNFINISHED['not begun']), unfinished: {} };
for (const path of ['/v1/rulesets/stored', '/v1/rulesets/list'])
  expected.reads[path] = (await server.call('GET', path)).body;
for (const [name, request] of Object.entries(UNFINISHED)) {
  const { id, events } = await runToEnd(request);
  await server.call('DELETE', `/v1/jobs/${id}`);
  expected.unfinished[name] = { events };
}
const hold = holdJobs(server, (input, start) => input.name.startsWith('held') && start >= 1500);
for (const [i, [name, request]] of Object.entries(UNFINISHED).entries()) {
  expected.unfinished[name].id = await submit(server, request);
  await eventually(() => hold.held.length === Math.min(2, i + 1));
}
const drained = server.service.drain();
hold.release();
await drained;
await server.stop();
await nats.kill('SIGTERM');

writeFileSync(join(nats.folder, 'expected.json'), JSON.stringify(expected));
const flags = ['--owner=0', '--group=0', '--numeric-owner', '--sort=name'];
execFileSync('tar', ['-czf', fixture, ...flags, '-C', nats.folder, 'store', 'expected.json']);
