// Stops a job at a chosen place, and starts another service on its data folder.
import { cpSync, mkdirSync, renameSync, rmSync, utimesSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { deflateSync, gzipSync } from 'node:zlib';
import Sqlite from 'libsql';
import t from 'tap';
import { ClusterJobs } from '../../dist/src/service/cluster/jobs.js';
import { EmbeddedJobs } from '../../dist/src/service/jobs/embedded.js';
import { openLocalStore } from '../../dist/src/service/store/local.js';
import { MIGRATIONS } from '../../dist/src/service/store/migrations.js';
import { tarEntry, tarOf, zipOf } from '../support/archives.js';
import { docxOf, lineOf, paragraphOf, pdfOf, streamOf } from '../support/documents.js';
import { eventsOf, holdJobs, outcomeOf, resultOf, startStoppable, submit } from '../support/jobs.js';
import { FORM, formOf, placesOf } from '../support/requests.js';
import { eventually, NDJSON, temporaryFolder, TOKEN, TOKEN_RULE } from '../support/server.js';
import { onEachStore } from '../support/stores.js';

const rules = [TOKEN_RULE, { id: '__proto__', regex: 'aa' }];
const TEXT = `${TOKEN} aaaaa${'.'.repeat(81)}\n`.repeat(40);
const tuning = { batchBytes: 1000, marginBytes: 16, segmentBytes: 32 };
const inMiddleOf = (name) => (input, start) => input.name === name && start > 1500;
const atStartOf = (name) => (input) => input.name === name;

function setUp(t, store) {
  const root = temporaryFolder(t);
  mkdirSync(join(root, 'd'));
  const write = (name, text = TEXT) => writeFileSync(join(root, 'd', name), text);
  for (const name of ['b', 'm', 'x']) write(name);
  // A job is one shard, so that it stops at one place.
  const stored = store ? { ...store.create(t), jobPartSize: 1e6 } : { dataDir: temporaryFolder(t) };
  const settings = { ...stored, roots: [root], tuning, workers: 1 };
  return { root, write, settings };
}

async function submitAndInterrupt(t, settings, requests, isHere) {
  const server = await startStoppable(t, settings);
  const hold = holdJobs(server, isHere);
  const ids = [];
  for (const request of requests) ids.push(await submit(server, { rules, ...request }));
  await interrupt(server, hold, requests.length);
  return ids;
}

async function interrupt(server, hold, jobCount) {
  await eventually(() => hold.held.length === jobCount);
  const drained = server.service.drain();
  hold.release();
  await drained;
  await server.stop();
}

/** Jobs resume while the service starts, so the hold must be in place before that. */
async function resumeAndInterrupt(t, settings, jobCount, isHere) {
  let hold;
  const Jobs = settings.nats ? ClusterJobs : EmbeddedJobs;
  const { start } = Jobs.prototype;
  Jobs.prototype.start = function () {
    Jobs.prototype.start = start;
    hold = holdJobs({ service: this.host }, isHere);
    return this.start();
  };
  const server = await startStoppable(t, settings);
  await interrupt(server, hold, jobCount);
}

async function checkpointOf({ dataDir }, id) {
  const store = await openLocalStore(dataDir);
  return store.jobs.checkpoint(id).finally(() => store.close());
}

await onEachStore(t, async (t, store) => {
  await t.test('a job stopped in stored content, in a file or between files ends as one scan would', async (t) => {
    const settings = { ...setUp(t, store).settings, limits: { maxRunningJobs: 12 } };
    // The names say where each job stops.
    const places = [inMiddleOf('in text'), inMiddleOf('in file/m'), atStartOf('between/x')];
    const requests = [
      ['in text', 'd'],
      ['text', 'in file'],
      ['text', 'between'],
    ].flatMap(([text, folder]) => {
      const gone = { path: 'gone' };
      const inputs = [gone, { name: text, text: TEXT }, { name: folder, path: 'd' }, gone, { text: TEXT }];
      const choices = [{ reveal: true }, { maxHitsPerRule: 5 }, { maxHitsPerRule: 190 }, { countOnly: true }];
      return choices.map((options) => ({ inputs, options }));
    });
    const ids = await submitAndInterrupt(t, settings, requests, (...range) => places.some((isAt) => isAt(...range)));
    const server = await startStoppable(t, { ...settings, tuning: { ...tuning, batchBytes: 700 } });
    for (const [i, id] of ids.entries()) {
      const expected = await server.scan(rules, requests[i].inputs, requests[i].options);
      t.strictSame(outcomeOf(await resultOf(server, id)), outcomeOf(expected));
      t.equal((await eventsOf(server, id)).events.length, expected.hits.length + 3, 'and two skips and a summary');
    }
  });

  await t.test('a job goes on near where it stopped in a large input, whatever its hits depend on', async (t) => {
    const { write, settings: usual } = setUp(t, store);
    const settings = { ...usual, jobPartSize: 1e9, tuning: { batchBytes: 70_001 }, limits: { maxRunningJobs: 9 } };
    // Some lines are longer than a piece, and some matches cross every cut.
    const lineAt = (i) =>
      `${i % 7 === 0 ? 'user=ann ' : ''}${'a'.repeat(i % 50 === 49 ? 9001 : 3)} key=${TOKEN} é${'.'.repeat(i % 90 === 0 ? 80_000 : 700)}`;
    const text = Array.from({ length: 1500 }, (_, i) => lineAt(i)).join('\n');
    write('plain', text);
    write('wide', Buffer.from(`\ufeff${text}`, 'utf16le'));
    write('packed.gz', gzipSync(text));
    const linked = [
      { id: 'user', regex: 'user=\\w+', skipReport: true },
      { id: 'near-user', regex: 'key=(tok_\\w+)', required: [{ id: 'user', withinLines: 2 }] },
      { id: 'generic', regex: 'tok_\\w+' },
    ];
    const first = await startStoppable(t, settings);
    await first.put('plain', TOKEN_RULE, { id: 'long', regex: 'a{700}' });
    t.equal((await first.call('PUT', '/v1/rulesets/linked', { dialect: 'gitleaks', rules: linked })).status, 201);
    const requests = ['plain', 'linked'].flatMap((ruleset) =>
      ['plain', 'wide', 'packed.gz'].map((name) => ({ ruleset, inputs: [{ path: `d/${name}` }] })),
    );
    const hold = holdJobs(first, ({ name }, start) => start > 0.8 * text.length * (name === 'd/wide' ? 2 : 1));
    const ids = [];
    for (const request of requests) ids.push(await submit(first, request));
    await interrupt(first, hold, ids.length);

    let scanned = 0;
    const Jobs = settings.nats ? ClusterJobs : EmbeddedJobs;
    const { start } = Jobs.prototype;
    Jobs.prototype.start = function () {
      Jobs.prototype.start = start;
      this.host.queue.on('batch', ({ bytes }) => (scanned += bytes));
      return this.start();
    };
    const server = await startStoppable(t, { ...settings, tuning: { batchBytes: 50_003 } });
    const results = await Promise.all(ids.map((id) => resultOf(server, id)));
    const total = results.reduce((bytes, { summary }) => bytes + summary.bytes, 0);
    t.ok(scanned > 0.1 * total && scanned < 0.4 * total, `${scanned} of ${total} bytes were scanned again`);
    for (const [i, { ruleset, inputs }] of requests.entries()) {
      t.equal(Object.keys(results[i].summary.hitsByRule).length, 2);
      t.equal(
        JSON.stringify(outcomeOf(results[i])),
        JSON.stringify(outcomeOf(await server.scan(ruleset, inputs))),
        `${ruleset}, ${inputs[0].path}`,
      );
    }
  });

  await t.test('a job goes on within a table, whose names it has not stored', async (t) => {
    const { settings } = setUp(t, store);
    const text = `CREATE TABLE unseen (a int, unseen_door int);
COPY t (unseen, unseen_door) FROM stdin;\n${'654321\t123456\n'.repeat(200)}\\.
INSERT INTO unseen VALUES\n(1234, 123456);`;
    const inputs = [{ name: 'dump', text }];
    const request = { rules: [{ id: 'door', regex: '\\d{6}', context: { fieldWords: ['door'] } }], inputs };
    const [id] = await submitAndInterrupt(t, settings, [request], inMiddleOf('dump'));
    if (!store.isCluster) t.notMatch(JSON.stringify(await checkpointOf(settings, id)), /unseen/);
    const { hits } = await resultOf(await startStoppable(t, settings), id);
    t.strictSame([hits.length, hits.every(({ column }) => column === 8)], [201, true]);
  });

  await t.test('skips are stored once: a summary lists the first thousand, and the events have all', async (t) => {
    const { settings } = setUp(t, store);
    const gone = (from, length) => Array.from({ length }, (_, i) => ({ path: `gone-${from + i}` }));
    const request = { inputs: [...gone(0, 700), { path: 'd' }, ...gone(700, 500)] };
    const [id, cancelled] = await submitAndInterrupt(t, settings, [request, request], inMiddleOf('d/m'));
    if (!store.isCluster) {
      t.has((await checkpointOf(settings, id)).totals, { skipped: { length: 0 }, unlistedSkips: 700 });
    }
    const Jobs = settings.nats ? ClusterJobs : EmbeddedJobs;
    const { start } = Jobs.prototype;
    let hold;
    Jobs.prototype.start = function () {
      Jobs.prototype.start = start;
      hold = holdJobs({ service: this.host }, atStartOf('d/x'));
      return this.start();
    };
    const server = await startStoppable(t, settings);
    await eventually(() => hold.held.length === 2);
    await server.call('POST', `/v1/jobs/${cancelled}/cancel`);
    hold.release();
    const namesOf = (skips) => skips.map(({ input }) => input);
    const all = gone(0, 1200).map(({ path }) => path);
    for (const { summary } of [await resultOf(server, id), await server.scan(rules, request.inputs)]) {
      t.has(summary, { status: 'partial', unlistedSkips: 200 });
      t.strictSame(namesOf(summary.skipped), all.slice(0, 1000));
    }
    for (const { events } of [await eventsOf(server, id), await server.scan(rules, request.inputs, {}, NDJSON)]) {
      t.strictSame(namesOf(events.filter(({ type }) => type === 'skip')), all);
    }
    const { summary } = await resultOf(server, cancelled);
    t.strictSame(
      [summary.status, namesOf(summary.skipped), summary.unlistedSkips],
      ['cancelled', all.slice(0, 700), undefined],
    );
  });

  await t.test('rules of several sets that share an id each have their own cap', async (t) => {
    const { settings } = setUp(t, store);
    const first = await startStoppable(t, settings);
    for (const name of ['one', 'two']) await first.put(name, TOKEN_RULE);
    const hold = holdJobs(first, inMiddleOf('d/m'));
    const requests = [50, 100, 120].map((maxHitsPerRule) => ({
      ruleset: 'one,two',
      inputs: [{ path: 'd' }],
      options: { maxHitsPerRule },
    }));
    const ids = [];
    for (const request of requests) ids.push(await submit(first, request));
    await interrupt(first, hold, ids.length);
    const server = await startStoppable(t, settings);
    for (const [i, { ruleset, inputs, options }] of requests.entries()) {
      const result = await resultOf(server, ids[i]);
      t.equal(result.hits.length, 2 * options.maxHitsPerRule);
      t.strictSame(outcomeOf(result), outcomeOf(await server.scan(ruleset, inputs, options)));
    }
  });

  await t.test('files that change while the service is down', async (t) => {
    const { root, settings } = setUp(t, store);
    const folders = ['others', 'changed', 'went away'];
    for (const folder of folders) cpSync(join(root, 'd'), join(root, folder), { recursive: true });
    const requests = folders.map((path) => ({ inputs: [{ path, name: 'd' }] }));
    const ids = await submitAndInterrupt(t, settings, requests, inMiddleOf('d/m'));
    for (const path of ['others/b', 'went away/m']) rmSync(join(root, path));
    for (const name of ['a', 'c', 'n']) writeFileSync(join(root, 'others', name), TEXT);
    writeFileSync(join(root, 'changed/m'), TEXT.slice(7));
    const server = await startStoppable(t, settings);
    const resultIn = (folder) => resultOf(server, ids[folders.indexOf(folder)]);

    await t.test('finished files are not read again, and new ones count from the place on', async (t) => {
      const { hits, summary } = await resultIn('others');
      // A cluster lists a folder only once.
      const names = ['d/b', 'd/m', ...(store.isCluster ? [] : ['d/n']), 'd/x'];
      const count = names.length;
      t.strictSame([...new Set(hits.map((hit) => hit.input))], names);
      t.match(summary, { status: 'complete', inputs: count, hits: 120 * count, bytes: count * TEXT.length });
      t.equal(hits.length, 120 * count);
    });

    for (const title of ['changed', 'went away']) {
      await t.test(`a half-scanned file that ${title} is a skip`, async (t) => {
        const { hits, summary } = await resultIn(title);
        const message = store.isCluster && title === 'went away' ? 'ENOENT' : title;
        t.match(summary, { status: 'partial', inputs: 3, hits: hits.length, skipped: [{ input: 'd/m', message }] });
        t.equal(hits.filter((hit) => hit.input === 'd/x').length, 120);
      });
    }
  });

  await t.test('a job goes on where the same files are at another path', async (t) => {
    const { root, settings } = setUp(t, store);
    const [id] = await submitAndInterrupt(t, settings, [{ inputs: [{ path: 'd' }] }], inMiddleOf('d/m'));
    const moved = temporaryFolder(t);
    renameSync(join(root, 'd'), join(moved, 'd'));
    const { hits, summary } = await resultOf(await startStoppable(t, { ...settings, roots: [moved] }), id);
    t.same([summary.status, hits.length], ['complete', 3 * 120]);
  });

  await t.test('a job whose root has been withdrawn fails', async (t) => {
    const { settings } = setUp(t, store);
    const [id] = await submitAndInterrupt(t, settings, [{ inputs: [{ path: 'd' }] }], atStartOf('d/m'));
    t.equal((await resultOf(await startStoppable(t, { ...settings, roots: [] }), id)).body.code, 'path_forbidden');
  });

  await t.test('jobs stopped all over archives end as one scan would', async (t) => {
    const { write, settings } = setUp(t, store);
    const locked = { name: 'locked', flags: 1 };
    const zip = zipOf(
      [locked, { name: 'z', content: TEXT }, { name: 'empty' }, { name: 'a', content: TEXT, crc: 1 }],
      TOKEN,
    );
    write('c.zip', zipOf([locked], TEXT));
    write('k.tgz', gzipSync(tarOf(tarEntry('in.zip', zip), tarEntry('last', TEXT))));
    const inputs = [{ path: 'd' }, { name: 'sent.zip', base64: zip.toString('base64') }];
    const places = [inMiddleOf('d/c.zip'), inMiddleOf('d/k.tgz!last'), inMiddleOf('sent.zip!a')];
    // Both jobs stop at each place in turn, so they also resume from what a resumed run committed.
    const requests = [{ inputs }, { inputs, options: { maxHitsPerRule: 130 } }];
    const ids = await submitAndInterrupt(t, settings, requests, places[0]);
    for (const isHere of places.slice(1)) await resumeAndInterrupt(t, settings, ids.length, isHere);
    const server = await startStoppable(t, settings);
    for (const [i, id] of ids.entries()) {
      const expected = await server.scan(rules, inputs, requests[i].options);
      t.equal(expected.summary.skipped.length, 5);
      t.strictSame(outcomeOf(await resultOf(server, id)), outcomeOf(expected));
      t.equal((await eventsOf(server, id)).events.length, expected.hits.length + 6, 'and the skips and a summary');
    }
  });

  await t.test("a form's part that cannot be read is a skip of its job", async (t) => {
    const server = await startStoppable(t, setUp(t, store).settings);
    await server.put('token', TOKEN_RULE);
    const headers = ['Content-Disposition: form-data; filename="a"', 'Content-Transfer-Encoding: base64'];
    const { body } = await server.call(
      'POST',
      '/v1/jobs/upload/token',
      formOf([
        [{ headers }, 'YQ=='],
        ['b', TOKEN],
      ]),
      FORM,
    );
    const answer = await resultOf(server, body.id);
    t.same([placesOf(answer), answer.hits[0].inputIndex], [['b@0'], 1]);
    t.has(answer.summary, { status: 'partial', skipped: [{ input: 'a', code: 'unsupported' }] });
  });
});

await t.test('a job from a version 1 folder goes on without decoding', async (t) => {
  const { write, settings } = setUp(t);
  write('m', tarOf(tarEntry('member', TEXT)));
  const request = { inputs: [{ path: 'd' }], options: { decode: [], reveal: true } };
  const [id] = await submitAndInterrupt(t, settings, [request], inMiddleOf('d/m'));
  const { place, totals } = await checkpointOf(settings, id);
  const db = new Sqlite(join(settings.dataDir, 'hitstream.db'));
  const later = [
    ...MIGRATIONS.slice(1)
      .join()
      .matchAll(/CREATE (?:UNIQUE )?(TABLE|INDEX) (\w+)/g),
  ];
  // A later step has dropped some of them already.
  for (const [, kind, name] of later.reverse()) db.exec(`DROP ${kind} IF EXISTS ${name}`);
  // That version kept the totals at the start of the input in hand, and how many hits had been stored since.
  const settled = { ...totals, inputs: 1, bytes: TEXT.length, hits: 120, hitsByRule: { T: 40, ['__proto__']: 80 } };
  const early = { ...place, ordinal: undefined, resume: undefined, hitEvents: totals.hits - settled.hits };
  db.exec(`UPDATE checkpoints SET checkpoint = '${JSON.stringify({ place: early, settled, totals })}'`);
  db.exec(`UPDATE specs SET spec = json_remove(spec, '$.options.decode');
    PRAGMA user_version = 1`);
  db.close();
  const server = await startStoppable(t, settings);
  t.strictSame(
    outcomeOf(await resultOf(server, id)),
    outcomeOf(await server.scan(rules, request.inputs, request.options)),
  );
});

await t.test('an archive that was begun with fewer formats ends with those, and the next has all', async (t) => {
  const { write, settings } = setUp(t);
  const archiveOf = (first) => tarOf(tarEntry('first', first), tarEntry('second', TEXT));
  const packed = deflateSync(tarOf(tarEntry('b', TEXT), tarEntry('c', TEXT)));
  // This release stops where an earlier one did, if it takes the first member for plain bytes as that did.
  write('m', archiveOf(Buffer.alloc(packed.length, ' ')));
  utimesSync(join(settings.roots[0], 'd/m'), 1e9, 1e9);
  const isHere = (input, start) => input.name.startsWith('d/m') && start > 1500;
  const [id] = await submitAndInterrupt(t, settings, [{ rules: [TOKEN_RULE], inputs: [{ path: 'd' }] }], isHere);
  for (const name of ['m', 'x']) write(name, archiveOf(packed));
  utimesSync(join(settings.roots[0], 'd/m'), 1e9, 1e9);
  const db = new Sqlite(join(settings.dataDir, 'hitstream.db'));
  db.exec(`UPDATE checkpoints SET checkpoint = json_remove(checkpoint, '$.place.formats')`);
  db.close();
  const { hits, summary } = await resultOf(await startStoppable(t, settings), id);
  const names = ['d/b', 'd/m!second', 'd/x!first!b', 'd/x!first!c', 'd/x!second'];
  t.same(
    hits.map(({ input }) => input),
    names.flatMap((name) => Array(40).fill(name)),
  );
  t.match(summary.skipped, [{ input: 'd/m!first', code: 'unsupported' }]);
});

await t.test('a job stopped in a document goes on there', async (t) => {
  const { write, settings } = setUp(t);
  write('m', pdfOf([streamOf(lineOf(TOKEN))], { objects: [TEXT] }));
  write(
    'x',
    docxOf(
      TEXT.split('\n')
        .map((line) => paragraphOf(line))
        .join(''),
    ),
  );
  const requests = ['d/m', 'd/x'].map((path) => ({ inputs: [{ path }] }));
  const isHere = (input, start) => ['d/m', 'd/x!document'].includes(input.name) && start > 1500;
  const ids = await submitAndInterrupt(t, settings, requests, isHere);
  const server = await startStoppable(t, settings);
  for (const [i, id] of ids.entries())
    t.strictSame(outcomeOf(await resultOf(server, id)), outcomeOf(await server.scan(rules, requests[i].inputs)));
});

await t.test('an input that was begun before documents were read is finished as it was begun', async (t) => {
  const { write, settings } = setUp(t);
  const pdf = pdfOf([streamOf(lineOf(TOKEN))], { objects: [TEXT] });
  write('m', pdf);
  write('n', tarOf(tarEntry('a.pdf', pdf), tarEntry('b.docx', docxOf(paragraphOf(TOKEN))), tarEntry('c', TEXT)));
  write('x', pdf);
  const requests = ['d/m', 'd/n'].map((path) => ({ inputs: [{ path }, { path: 'd/x' }], rules: [TOKEN_RULE] }));
  const ids = await submitAndInterrupt(t, settings, requests, (input) =>
    ['d/m!page-1', 'd/n!a.pdf!page-1'].includes(input.name),
  );
  // As if the first ten bytes of each had been scanned by a release that opened only gzip, zip and tar.
  const db = new Sqlite(join(settings.dataDir, 'hitstream.db'));
  db.exec(`UPDATE checkpoints SET checkpoint = json_set(json_remove(checkpoint, '$.place.formats', '$.place.resume.nameCrc'),
    '$.place.position', 10, '$.place.resume.offset', 10)`);
  db.close();
  await resumeAndInterrupt(t, settings, 2, (input, start) => ['d/m', 'd/n!c'].includes(input.name) && start > 1500);
  const server = await startStoppable(t, settings);
  const last = { 'd/x!page-1': 1, 'd/x': 40 };
  const expected = [
    { 'd/m': 40, ...last },
    { 'd/n!a.pdf': 40, 'd/n!b.docx!word/document.xml': 1, 'd/n!c': 40, ...last },
  ];
  for (const [i, id] of ids.entries()) {
    const counts = {};
    for (const { input } of (await resultOf(server, id)).body.hits) counts[input] = (counts[input] ?? 0) + 1;
    t.strictSame(counts, expected[i]);
  }
});

await t.test('a document that is read only in the second run does not leave the job complete', async (t) => {
  const { write, settings } = setUp(t);
  const page = streamOf(lineOf(TOKEN));
  write('m', tarOf(tarEntry('a.pdf', pdfOf([page, page])), tarEntry('b', TEXT)));
  const strict = { ...settings, limits: { maxDocument: 100 } };
  const [id] = await submitAndInterrupt(t, strict, [{ inputs: [{ path: 'd/m' }] }], inMiddleOf('d/m!b'));
  const { summary } = await resultOf(await startStoppable(t, settings), id);
  t.has(summary, { status: 'partial', skipped: [{ input: 'd/m', code: 'unreadable' }] });
});
