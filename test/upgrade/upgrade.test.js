// What earlier releases stored, read through HTTP and the command line alone. The write-*.js scripts make the fixtures.
import { execFileSync } from 'node:child_process';
import { readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import t from 'tap';
import { isOfPlace } from '../../dist/src/protocol/fingerprint.js';
import { placesOf, workspace } from '../support/cli.js';
import { addTo, inputsIn, packsIn, removeFrom } from '../support/datasets.js';
import { eventsOf, jobOf, resultOf, spawnService, submit } from '../support/jobs.js';
import { needsNats, shardsScanned, startNats } from '../support/nats.js';
import { eventually, TOKEN } from '../support/server.js';

const HERE = fileURLToPath(new URL('.', import.meta.url));
const FIXTURES = readdirSync(HERE).filter((name) => name.endsWith('.tar.gz'));

const withoutTelemetry = (value) =>
  JSON.parse(JSON.stringify(value, (key, field) => (key === 'telemetry' ? undefined : field)));

/** Objects may gain fields from one release to the next, but lists keep their length. */
function asKnownTo(old, value) {
  if (typeof old !== 'object' || typeof value !== 'object' || !old || !value) return value;
  if (Array.isArray(value)) return value.map((item, i) => asKnownTo(old[i], item));
  // A guessable secret that is scanned anew gets a fingerprint of its place. The baselines show that the old ones still work.
  if (value.fingerprint && isOfPlace(value)) value = { ...value, fingerprint: old.fingerprint };
  return Object.fromEntries(Object.keys(old).map((key) => [key, asKnownTo(old[key], value[key])]));
}

function sameAsBefore(t, value, before, message) {
  const old = withoutTelemetry(before);
  t.strictSame(asKnownTo(old, value), old, message);
}

/** A broken link used to be a skip, and is now counted. A job that resumes keeps the skips that it had stored. */
const isLinkSkip = ({ message }) => /^It is a link that is broken/.test(message);

function countingLinks(summary) {
  const unfollowedLinks = (summary.unfollowedLinks ?? 0) + summary.skipped.filter(isLinkSkip).length;
  const skipped = summary.skipped.filter((skip) => !isLinkSkip(skip));
  return { ...summary, skipped, ...(unfollowedLinks > 0 && { unfollowedLinks }) };
}

function eventsCountingLinks(events) {
  let dropped = 0;
  return events.flatMap((event) => {
    if (isLinkSkip(event)) dropped++;
    if (isLinkSkip(event)) return [];
    return { ...(event.type === 'summary' ? countingLinks(event) : event), seq: event.seq - dropped };
  });
}

t.ok(FIXTURES.length > 0, 'there are fixtures');

for (const fixture of FIXTURES) {
  await t.test(`what ${fixture} holds`, async (t) => {
    const { folder, scan, write } = workspace(t);
    execFileSync('tar', ['-xzf', join(HERE, fixture), '-C', folder]);
    const readJson = (name) => JSON.parse(readFileSync(join(folder, name), 'utf8'));
    const { reads, scans, finished, unfinished } = readJson('expected.json');
    const flags = ['--data-dir', join(folder, 'data'), '--root', join(folder, 'files'), '--job-ttl', '365000d'];
    let server = await spawnService(t, flags);

    await t.test('every job is listed', async (t) => {
      const ids = [...Object.values(finished), ...Object.values(unfinished)].map(({ id }) => id);
      const { jobs } = (await server.call('GET', '/v1/jobs')).body;
      t.strictSame(
        jobs.map(({ id }) => id),
        ids.reverse(),
      );
    });

    for (const [name, { id, request, events }] of Object.entries(unfinished)) {
      await t.test(`a job that was ${name} ends as if it had run through`, async (t) => {
        const resumed = eventsCountingLinks((await eventsOf(server, id)).events);
        sameAsBefore(t, resumed, eventsCountingLinks(events), 'in that release');
        const fresh = (await eventsOf(server, await submit(server, request))).events;
        const stored = fresh.map((event, i) =>
          event.fingerprint && !isOfPlace(resumed[i]) ? { ...event, fingerprint: resumed[i].fingerprint } : event,
        );
        t.strictSame(withoutTelemetry(resumed), withoutTelemetry(stored), 'in this one');
      });
    }

    async function checkStored(t) {
      for (const [path, body] of Object.entries(reads))
        sameAsBefore(t, (await server.call('GET', path)).body, body, path);
      for (const { request, answer } of scans)
        sameAsBefore(
          t,
          (await server.call('POST', '/v1/scan', request)).body,
          { ...answer, summary: countingLinks(answer.summary) },
          'a scan of a dataset',
        );
      for (const [name, { id, job, answer, events }] of Object.entries(finished)) {
        sameAsBefore(t, await jobOf(server, id), job, `a job ${name}`);
        sameAsBefore(t, (await resultOf(server, id)).body, answer, 'as JSON');
        sameAsBefore(t, (await eventsOf(server, id)).events, events, 'as NDJSON');
        sameAsBefore(t, (await eventsOf(server, id, 2)).events, events.slice(2), 'from the middle');
      }
    }

    await t.test('rule sets, datasets and finished jobs are as they were', checkStored);

    await t.test('and stay so at the next start', async (t) => {
      t.equal(await server.kill('SIGTERM'), 0);
      server = await spawnService(t.parent, flags);
      await checkStored(t);
      for (const [name, { id, events }] of Object.entries(unfinished))
        sameAsBefore(t, eventsCountingLinks((await eventsOf(server, id)).events), eventsCountingLinks(events), name);
    });

    await t.test("a dataset's inputs are listed, known again and removed", async (t) => {
      const { inputs } = (await inputsIn(server, 'mixed')).body;
      t.match(inputs, [{ name: 'notes.txt' }, { path: 'tree' }, { name: 'bundle.tar.gz' }]);
      t.ok(
        inputs.every(({ addedAt }) => Date.now() - Date.parse(addedAt) < 3_600_000),
        'as added at the upgrade',
      );
      const [{ name, bytes }] = (await inputsIn(server, 'uploaded')).body.inputs;
      const packs = packsIn(join(folder, 'data')).map((file) => join(folder, 'data/datasets', file));
      const same = readFileSync(packs.find((pack) => statSync(pack, { throwIfNoEntry: false })?.size === bytes));
      t.equal((await addTo(server, 'uploaded', same, { query: `?name=${name}` })).body.inputs, 1);
      t.equal((await addTo(server, 'uploaded', Buffer.alloc(bytes), { query: `?name=${name}` })).body.inputs, 2);
      t.has((await removeFrom(server, 'uploaded', `name=${name}`)).body, { removed: 2, inputs: 0 });
    });

    await t.test('baselines suppress their hits and no other', async (t) => {
      write({ 'files/tree/new.txt': TOKEN });
      const flags = ['tree', '--rules', 'rules.json', '--decode', 'bom,archive,base64', '--backend', 'cpu'];
      for (const baseline of ['baseline.json', 'baseline.ndjson']) {
        const report = await scan([...flags, '--baseline', `../${baseline}`], { cwd: 'files' });
        t.strictSame(placesOf(report), ['tree/new.txt:1'], baseline);
        t.equal(report.summary.suppressed, readJson('baseline.json').hits.length);
      }
    });
  });
}

for (const fixture of readdirSync(HERE).filter((name) => name.endsWith('.nats.tgz'))) {
  await t.test(`what ${fixture} holds`, { ...needsNats }, async (t) => {
    const nats = await startNats(t);
    await nats.kill();
    execFileSync('tar', ['-xzf', join(HERE, fixture), '-C', nats.folder]);
    await nats.start();
    const { reads, finished, unfinished } = JSON.parse(readFileSync(join(nats.folder, 'expected.json'), 'utf8'));
    const server = await spawnService(t, ['--nats', nats.url, '--job-ttl', '365000d', '--log-level', 'debug']);

    for (const [path, body] of Object.entries(reads))
      sameAsBefore(t, (await server.call('GET', path)).body, body, path);
    sameAsBefore(t, await jobOf(server, finished.id), finished.job, 'a finished job');
    sameAsBefore(t, (await resultOf(server, finished.id)).body, finished.answer, 'as JSON');
    sameAsBefore(t, (await eventsOf(server, finished.id)).events, finished.events, 'as NDJSON');
    for (const [name, { id, events }] of Object.entries(unfinished)) {
      sameAsBefore(t, (await eventsOf(server, id)).events, events, `a job that was left ${name}`);
      await eventually(() => shardsScanned(server, id).length > 0);
    }
    const { etag } = (await server.call('GET', '/v1/rulesets/list')).body;
    t.equal((await server.call('DELETE', '/v1/rulesets/list', undefined, { 'if-match': etag })).status, 204);
  });
}
