// Has a release write a data folder and baselines, and packs them with their inputs and with the release's own answers:
//
//   node test/upgrade/write-fixture.js BUILT_CHECKOUT test/upgrade/NAME.tar.gz
//
// Run it once for each release whose stored data differs. A fixture is never written again by later code.
// The checkout's own test support starts its service, since only that can stop a job at a chosen byte.
import { execFileSync, spawnSync } from 'node:child_process';
import { mkdirSync, rmSync, symlinkSync, utimesSync, writeFileSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { gzipSync } from 'node:zlib';
import { tarEntry, tarOf, zipOf } from '../support/archives.js';

const [release, fixture] = process.argv.slice(2).map((path) => resolve(path));
const { eventsOf, holdJobs, jobOf, resultOf, startStoppable, submit } = await import(`${release}/test/support/jobs.js`);
const { eventually } = await import(`${release}/test/support/server.js`);

/** Checkpoints hold their file's real path, so this one says nothing of the machine. */
const HOME = '/tmp/hitstream-fixture';
const ROOT = join(HOME, 'files');
/** Checkpoints also hold their file's time, of which tar keeps whole seconds. */
const MODIFIED = new Date('2020-01-01T00:00:00Z');

const RULES = [
  { id: 'token', regex: 'tok_[a-z0-9]{8}', severity: 'high' },
  { id: 'pair', literal: 'aa' },
  // Longer than a batch, so that one is open where a job stops.
  { id: 'block', regex: '(?s)BEGIN.*?END' },
];
const lineOf = (i) => `tok_${String(i).padStart(8, '0')} é aaa ${'.'.repeat(280)}\n`;
const TEXT = Array.from({ length: 12 }, (_, i) => ({ 3: 'BEGIN ', 9: 'END ' })[i]?.concat(lineOf(i)) ?? lineOf(i)).join(
  '',
);
const LOCKED = zipOf([
  { name: 'open.txt', content: lineOf(1) },
  { name: 'locked.txt', content: 'x', flags: 1 },
]);
const BUNDLE = gzipSync(
  tarOf(tarEntry('first.txt', lineOf(2)), tarEntry('locked.zip', LOCKED), tarEntry('long.txt', TEXT)),
);
const FILES = {
  'rules.json': JSON.stringify({ rules: RULES }),
  'tree/a.txt': lineOf(3),
  'tree/b.zip': LOCKED,
  'tree/c.gz': gzipSync(lineOf(4)).subarray(0, -4),
  'tree/long.txt': TEXT,
  'tree/more/bundle.tar.gz': BUNDLE,
  'tree/more/utf16.txt': Buffer.from(`\ufeff${lineOf(5)}`, 'utf16le'),
  'tree/z.txt': `${lineOf(6)}${btoa(lineOf(7).slice(0, 40))}\n`,
};

const tree = (name) => ({ name, path: 'tree' });
const gone = { path: 'gone' };
const FINISHED = {
  'with hits and skips': { inputs: [gone, tree('tree'), { text: lineOf(8) }], options: { reveal: true } },
  'with a cap': { inputs: [tree('tree')], options: { maxHitsPerRule: 3 } },
  'that only counts': { inputs: [{ dataset: 'mixed' }], options: { countOnly: true } },
};
/** Each stops before the first batch of the named input that starts at that byte or later. */
const INTERRUPTED = {
  'before any hit': [['start', 0], { inputs: [{ name: 'start', text: TEXT }, gone] }],
  'within a file': [['alone', 1500], { inputs: [{ name: 'alone', path: 'tree/long.txt' }, tree('tree')] }],
  'within a file, after skips': [['skips/long.txt', 1500], { inputs: [gone, tree('skips'), gone] }],
  'within a file, with its cap used up': [
    ['used/long.txt', 1500],
    { inputs: [tree('used')], options: { maxHitsPerRule: 5 } },
  ],
  'within a file, with some of its cap left': [
    ['left/long.txt', 1500],
    { inputs: [tree('left')], options: { maxHitsPerRule: 13 } },
  ],
  'within a file, only counting': [['count/long.txt', 1500], { inputs: [tree('count')], options: { countOnly: true } }],
  'between files': [['between/z.txt', 0], { inputs: [gone, tree('between'), { text: lineOf(8) }] }],
  'within uploaded content': [
    ['upload', 1500],
    {
      ruleset: undefined,
      rules: RULES,
      inputs: [{ text: lineOf(8) }, { name: 'upload', text: TEXT }],
      options: { reveal: true },
    },
  ],
  'within an archive': [['packed/more/bundle.tar.gz!long.txt', 1500], { inputs: [tree('packed')] }],
  "within a dataset's file": [['set/tree/long.txt', 1500], { inputs: [{ name: 'set', dataset: 'mixed' }, gone] }],
  "within a dataset's upload": [['sent/notes.txt', 1500], { inputs: [{ name: 'sent', dataset: 'mixed' }] }],
};
const QUEUED = { inputs: [{ text: TEXT }, gone, { dataset: 'mixed' }] };

mkdirSync(HOME);
for (const [name, content] of Object.entries(FILES)) {
  mkdirSync(dirname(join(ROOT, name)), { recursive: true });
  writeFileSync(join(ROOT, name), content);
  utimesSync(join(ROOT, name), MODIFIED, MODIFIED);
}
symlinkSync('nowhere', join(ROOT, 'tree/dangling'));

const places = Object.values(INTERRUPTED).map(([place]) => place);
const server = await startStoppable(
  { teardown() {} },
  {
    dataDir: join(HOME, 'data'),
    roots: [ROOT],
    workers: 1,
    tuning: { batchBytes: 1000, marginBytes: 16, segmentBytes: 32 },
    limits: { maxRunningJobs: places.length },
  },
);
await server.put('stored', ...RULES);
await server.call('PUT', '/v1/rulesets/list?format=literals', 'BEGIN\nEND\n');
await server.call('PUT', '/v1/datasets/mixed', { inputs: [{ name: 'notes.txt', text: TEXT }, tree('tree')] });
await server.call('POST', '/v1/datasets/mixed/inputs?name=bundle.tar.gz', BUNDLE);
await server.call('POST', '/v1/datasets/uploaded/inputs?name=one.txt', lineOf(9));

const expected = { reads: {}, scans: [], finished: {}, unfinished: {} };
for (const path of ['rulesets/stored', 'rulesets/list', 'datasets/mixed', 'datasets/uploaded'])
  expected.reads[`/v1/${path}`] = (await server.call('GET', `/v1/${path}`)).body;
for (const dataset of ['mixed', 'uploaded']) {
  const request = { ruleset: 'stored,list', inputs: [{ dataset }] };
  expected.scans.push({ request, answer: (await server.call('POST', '/v1/scan', request)).body });
}

async function runToEnd(request) {
  const id = await submit(server, request);
  const answer = (await resultOf(server, id)).body;
  return { id, answer, job: await jobOf(server, id), events: (await eventsOf(server, id)).events };
}
for (const [name, request] of Object.entries(FINISHED))
  expected.finished[name] = await runToEnd({ ruleset: 'stored', ...request });

const unfinished = Object.entries(INTERRUPTED).map(([name, [, request]]) => [`interrupted ${name}`, request]);
for (const [name, fields] of [...unfinished, ['queued', QUEUED]]) {
  const request = { ruleset: 'stored', ...fields };
  const { id, events } = await runToEnd(request);
  await server.call('DELETE', `/v1/jobs/${id}`);
  expected.unfinished[name] = { request, events };
}
const hold = holdJobs(server, (input, start) => places.some(([name, from]) => input.name === name && start >= from));
for (const job of Object.values(expected.unfinished)) job.id = await submit(server, job.request);
await eventually(() => hold.held.length === places.length);
const drained = server.service.drain();
hold.release();
await drained;
await server.stop();

for (const format of ['json', 'ndjson']) {
  const flags = ['--rules', 'rules.json', '--decode', 'bom,archive,base64', '--backend', 'cpu', '--no-cache'];
  const args = [`${release}/dist/src/cli/main.js`, 'scan', 'tree', ...flags, '--output', `../baseline.${format}`];
  const { status, stderr } = spawnSync(process.execPath, args, { cwd: ROOT });
  if (status !== 1) throw new Error(`The scan for a baseline gave status ${status}: ${stderr}`);
}

writeFileSync(join(HOME, 'expected.json'), JSON.stringify(expected));
execFileSync('tar', ['-czf', fixture, '--owner=0', '--group=0', '--numeric-owner', '--sort=name', '-C', HOME, '.']);
rmSync(HOME, { recursive: true });
