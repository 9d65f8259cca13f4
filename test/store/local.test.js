import { execFileSync } from 'node:child_process';
import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import t from 'tap';
import { Output } from '../../dist/src/render/output.js';
import { linesOf } from '../support/shared-data.js';
import { noTotals, summaryOf } from '../../dist/src/scan/totals.js';
import { openLocalStore } from '../../dist/src/service/store/local.js';
import { MIGRATIONS } from '../../dist/src/service/store/migrations.js';
import { storedSource } from '../../dist/src/rules/source.js';
import { resultOf, startStoppable, submit } from '../support/jobs.js';
import { NDJSON, readAnswer, spansOf, temporaryFolder, TOKEN, TOKEN_RULE } from '../support/server.js';

await t.test('rule sets survive a restart, and are compiled when first used', async (t) => {
  const dataDir = temporaryFolder(t);
  let server = await startStoppable(t, { dataDir });
  for (const name of ['tokens', 'gone']) await server.put(name, { id: 'old', literal: 'old' });
  await server.put('tokens', TOKEN_RULE);
  await server.call('DELETE', '/v1/rulesets/gone');
  await server.call('PUT', '/v1/rulesets/words?format=regexes&caseInsensitive&skipInvalid', 'caf\u00e9\n(\n');
  await server.call('PUT', '/v1/rulesets/long?format=literals&skipInvalid', `a\n${'b'.repeat(100)}`);
  const { body: listed } = await server.call('GET', '/v1/rulesets');
  await server.stop();

  server = await startStoppable(t, { dataDir, limits: { maxPattern: 50 } });
  const compiles = t.capture(server.service.compiler, 'compile', server.service.compiler.compile);
  t.strictSame((await server.call('GET', '/v1/rulesets')).body, listed);
  t.equal(compiles.calls.length, 2, 'only the built-in sets');
  const answers = await Promise.all([server.upload('tokens', TOKEN), server.upload('tokens', TOKEN)]);
  t.strictSame(answers.map(spansOf), [[[0, 12]], [[0, 12]]]);
  t.equal(compiles.calls.length, 3);
  t.strictSame(spansOf(await server.upload('words', 'CAF\u00c9')), [[0, 5]]);
  t.equal((await server.upload('long', 'a')).body.code, 'invalid_rules', 'a lowered limit drops no rule in silence');
});

await t.test('a folder in use, from a later release or damaged is refused', async (t) => {
  const dataDir = temporaryFolder(t);
  const store = await openLocalStore(dataDir);
  await t.rejects(openLocalStore(dataDir), /another hitstream service is using it/);
  await store.close();

  const path = join(dataDir, 'hitstream.db');
  const file = readFileSync(path);
  // Where SQLite keeps `user_version`.
  file.writeUInt32BE(99, 60);
  writeFileSync(path, file);
  await t.rejects(openLocalStore(dataDir), /data folder .* version 99, and this release reads up to \d+/);
  writeFileSync(path, 'x'.repeat(1000));
  await t.rejects(openLocalStore(dataDir), /data folder .* not a database/);
});

await t.test('results count once they are committed, and a range counts once', async (t) => {
  const store = await openLocalStore(undefined);
  t.teardown(() => store.close());
  const source = storedSource({ json: '[]' }, false, 0);
  const draft = await store.jobs.draft(source);
  const { id } = await draft.accept({ ruleset: 'r', inputs: [], options: {}, hints: {} });
  const totals = noTotals('cpu');
  const upTo = (position) => ({
    place: { index: 0, name: 'a', ordinal: 0, position, hitEvents: 0 },
    settled: totals,
    totals,
  });
  const stored = async (after = 0) => {
    const events = [];
    for await (const lines of store.jobs.events(id, after))
      events.push(...linesOf(lines.toString()).map((line) => JSON.parse(line)));
    return events.map(({ seq, start }) => [seq, start]);
  };

  let writer = await store.jobs.writer(id);
  const stage = (hits) => writer.stage(new Output('application/x-ndjson', { seq: writer.seq }).hits(hits).take());
  for (let i = 0; i < 2; i++) {
    await stage([{ start: 1 }, { start: 2 }]);
    await writer.commit(upTo(10));
  }
  await stage([{ start: 11, text: 'enough to be written'.repeat(50_000) }]);
  await writer.close();
  t.strictSame(await stored(), [
    [1, 1],
    [2, 2],
  ]);

  writer = await store.jobs.writer(id);
  await stage([{ start: 12 }]);
  await writer.finish(summaryOf(totals, 'r'));
  await writer.close();
  t.strictSame(await stored(1), [
    [2, 2],
    [3, 12],
  ]);
  t.equal(await store.ruleSets.source(source.key), undefined, 'rules that nothing uses are dropped');
});

await t.test("a version 3 folder's jobs have no owner, and a list counts only its owner's", async (t) => {
  const dataDir = temporaryFolder(t);
  const heading = { ruleset: 'r', priority: 'low', createdAt: 1 };
  const version3 = `${MIGRATIONS.slice(0, 3).join('\n')} PRAGMA user_version = 3;
    INSERT INTO jobs VALUES (1, 'old', '${JSON.stringify(heading)}', '{}', 2, '{}')`;
  // In a process of its own, which is the one sure way to have libsql let go of the file.
  const write = 'new (require("libsql"))(process.argv[1]).exec(process.argv[2])';
  execFileSync(process.execPath, ['-e', write, join(dataDir, 'hitstream.db'), version3]);
  const { jobs, close } = await openLocalStore(dataDir);
  t.teardown(close);
  t.strictSame(await jobs.get('old'), { id: 'old', ...heading, progress: {}, seq: 0, endedAt: 2, summary: {} });

  const ids = [];
  for (const owner of ['ci', '7', 'ci', undefined, 'ci']) {
    const draft = await jobs.draft(storedSource({ json: '[]' }, false, 0));
    ids.push((await draft.accept({ owner, ruleset: 'r', inputs: [], options: {}, hints: {} })).id);
  }
  const listed = async (...page) => (await jobs.list(...page)).map(({ id }) => id);
  t.strictSame(await listed(0, 9), [...ids.toReversed(), 'old']);
  t.strictSame(await listed(1, 2, { owner: 'ci' }), [ids[2], ids[0]]);
  t.strictSame(await listed(0, 9, { owner: '7' }), [ids[1]]);
  t.equal((await jobs.get(ids[0])).owner, 'ci');
});

await t.test('a job that is deleted just as its events are opened still gives them all', async (t) => {
  const server = await startStoppable(t, { dataDir: temporaryFolder(t) });
  const id = await submit(server, { rules: [TOKEN_RULE], inputs: [{ text: TOKEN }] });
  await resultOf(server, id);
  const { db } = server.service.jobs.records;
  const run = db.run.bind(db);
  db.run = async (...statements) => {
    const rows = await run(...statements);
    if (statements[0][0].startsWith('SELECT * FROM commits')) {
      db.run = run;
      t.equal((await server.call('DELETE', `/v1/jobs/${id}`)).status, 204);
    }
    return rows;
  };
  const { request, response } = server.open('GET', `/v1/jobs/${id}/hits`, NDJSON);
  request.end();
  t.match((await readAnswer(await response)).events, [{ type: 'hit' }, { type: 'summary', status: 'complete' }]);
  t.notMatch(server.logs.join(''), '"level":50');
});

await t.test('events that were lost are an error, not an end', async (t) => {
  const dataDir = temporaryFolder(t);
  const server = await startStoppable(t, { dataDir });
  const id = await submit(server, { rules: [TOKEN_RULE], inputs: [{ text: TOKEN }] });
  await resultOf(server, id);
  rmSync(join(dataDir, 'jobs', id, 'events.ndjson'));
  const { request, response } = server.open('GET', `/v1/jobs/${id}/hits`, NDJSON);
  request.end();
  await t.rejects((await response).toArray(), /aborted/);
  t.match(server.logs.join(''), /"level":50.*ENOENT/);
});
