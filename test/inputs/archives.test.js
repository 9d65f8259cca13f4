// Archives and gzipped bodies through the whole service. unpack.test.js covers the formats themselves.
import { randomBytes } from 'node:crypto';
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { constants, deflateSync, gzipSync } from 'node:zlib';
import t from 'tap';
import { noise, tarEntry, tarOf, zipOf } from '../support/archives.js';
import { pdfOf, streamOf } from '../support/documents.js';
import { resultOf } from '../support/jobs.js';
import {
  bytesOf,
  eventsOf,
  FORM,
  formOf,
  isProblem,
  KiB,
  MiB,
  nextEvent,
  placesOf,
  spoolEmpties,
} from '../support/requests.js';
import {
  eventually,
  inChunks,
  NDJSON,
  needsAdapter,
  spansOf,
  startServer,
  temporaryFolder,
  TOKEN,
  TOKEN_RULE,
} from '../support/server.js';

const root = temporaryFolder(t);
const limits = { maxSpool: 8 * MiB, maxUnpacked: 16 * MiB, maxJsonBody: MiB, maxRuleFile: MiB, maxInput: 20 * MiB };
const server = await startServer(t, { roots: [root], limits });
await server.put('token', TOKEN_RULE);
const GZIP = { 'content-encoding': 'gzip' };
const skipsOf = ({ summary }) => summary.skipped.map(({ input, code }) => `${input}: ${code}`);

async function checkCases(t, server) {
  await server.put('token', TOKEN_RULE);
  const whole = gzipSync(bytesOf(TOKEN, noise(100 * KiB), TOKEN, noise(200 * KiB), TOKEN));
  const damaged = await server.upload('token?name=a.gz', whole.subarray(0, whole.length / 2));
  t.same(placesOf(damaged), ['a.gz@0', `a.gz@${100 * KiB + 12}`], 'damaged archive');
  t.same([skipsOf(damaged), damaged.summary.status], [['a.gz: damaged'], 'partial']);

  const nested = await server.upload('token?name=a.zip.gz', gzipSync(zipOf([{ name: 'b.txt', content: TOKEN }])));
  t.same([placesOf(nested), spansOf(nested)], [['a.zip.gz!b.txt@0'], [[0, 12]]], 'nested archive');
  t.has(nested.summary, { status: 'complete', inputs: 1 });
}

await t.test('text that a decoder takes for its data is scanned as it is', async (t) => {
  const digits = noise(9000).map((byte) => 97 + (byte % 10));
  const packed = gzipSync(digits);
  const starts = {
    'cut gzip': packed.subarray(0, 900),
    'start of a gzip header': packed.subarray(0, 4),
    'cut gzip after another': bytesOf(gzipSync('x'), 'junk', packed.subarray(0, 900)),
    'cut zip member': zipOf([{ name: 'b', content: digits }]).subarray(0, 900),
    'cut zip member with a descriptor': zipOf([{ name: 'b', content: digits, descriptor: {} }]).subarray(0, 900),
    'cut zlib': deflateSync(digits).subarray(0, 900),
    'mark of lz4': Buffer.from('04224d18', 'hex'),
  };
  for (const [title, start] of Object.entries(starts)) {
    const answer = await server.upload('token?name=a', bytesOf(start, `\n${TOKEN}\n`));
    const skips = [...(title.includes('zip member') ? ['a!b: damaged'] : []), 'a: damaged'];
    t.same([placesOf(answer), skipsOf(answer)], [[`a@${start.length + 1}`], skips], title);
  }
});

await t.test('cases on the cpu backend', (t) => checkCases(t, server));
await t.test('cases on the gpu backend', { ...needsAdapter }, async (t) =>
  checkCases(t, await startServer(t, { backend: 'gpu', workers: 1 })),
);

await t.test('archives in folders, forms and JSON keep their order', async (t) => {
  mkdirSync(join(root, 'logs'));
  const files = Array.from({ length: 30 }, (_, i) => {
    const content = bytesOf(Buffer.alloc(i % 7 === 0 ? 3 * MiB : i, ' '), TOKEN);
    return { name: `logs/${i + 10}`, bytes: i % 3 === 2 ? content : gzipSync(content), start: content.length - 12 };
  });
  for (const { name, bytes } of files) writeFileSync(join(root, name), bytes);
  const expected = files.map(({ name, start }) => `${name}@${start}`);
  t.same(placesOf(await server.scan('token', [{ path: 'logs' }])), expected);
  t.same(placesOf(await server.upload('token', formOf(files.map(({ name, bytes }) => [name, bytes])), FORM)), expected);
  const listed = await server.scan('token', [TOKEN, files[1].bytes, { path: 'logs/13' }]);
  t.has(listed.hits, [{ inputIndex: 0 }, { inputIndex: 1, start: 1 }, { inputIndex: 2, start: 3 }]);
  t.has((await server.scan('token', [files[0].bytes], { decode: [] })).summary, {
    bytes: files[0].bytes.length,
    hits: 0,
  });
  await spoolEmpties(t, server);
});

await t.test('a zip that follows other bytes is opened', async (t) => {
  const zip = zipOf([{ name: 'b.txt', content: TOKEN.repeat(9) }], 'a comment');
  const files = {
    'large.exe': bytesOf('MZ\0', noise(200 * KiB), zip, noise(9 * KiB)),
    'reader.exe': bytesOf('MZ\0 PK\x03\x04 PK\x05\x06', Buffer.alloc(600)),
    'run.jar': bytesOf('#!/bin/sh\n', ' '.repeat(600), zip),
    'small.bin': bytesOf('junk', zip),
  };
  const entries = Object.entries(files);
  mkdirSync(join(root, 'bin'));
  for (const [name, bytes] of entries) writeFileSync(join(root, 'bin', name), bytes);
  const answers = {
    folder: server.scan('token', [{ path: 'bin', name: '' }]),
    files: server.scan(
      'token',
      entries.map(([name]) => ({ name, path: `bin/${name}` })),
    ),
    json: server.scan(
      'token',
      entries.map(([name, bytes]) => ({ name, base64: bytes.toString('base64') })),
    ),
    form: server.upload('token', inChunks(formOf(entries), 700), FORM),
    members: server.upload('token?name=a', tarOf(...entries.map((entry) => tarEntry(...entry)))),
    job: resultOf(server, (await server.call('POST', '/v1/jobs/upload/token', formOf(entries), FORM)).body.id),
  };
  for (const [way, answer] of Object.entries(answers)) {
    const bare = (text) => text.replace('a!', '');
    t.same(
      [[...new Set((await answer).hits.map(({ input }) => bare(input)))], skipsOf(await answer).map(bare)],
      [['large.exe!b.txt', 'run.jar!b.txt', 'small.bin!b.txt'], []],
      way,
    );
  }
  t.equal((await server.upload('token?decode=bom', files['run.jar'])).summary.status, 'complete');
});

await t.test('a gzip that follows other bytes is opened, and their lines stay as they are', async (t) => {
  const small = gzipSync(`${TOKEN.slice(0, -1)} ${TOKEN}`);
  const large = gzipSync(bytesOf(`${TOKEN.slice(0, -1)} ${TOKEN}`, noise(200 * KiB)));
  const [program, mail] = [bytesOf('\x7fELF\0', noise(300 * KiB)), `From: a\nTo: b\n\n${'text\n'.repeat(20_000)}`];
  const after = '\n\n  tok_trailing';
  const files = {
    a: bytesOf('junk', small, after),
    b: bytesOf('\ufeff', 'text\n'.repeat(500), large, after),
    c: bytesOf(program, small, after),
    d: bytesOf(program, large),
    e: bytesOf(mail, small, after),
    f: bytesOf('#!/bin/sh\n', zipOf([{ name: 'b', content: noise(9000).map((byte) => byte & 15) }]), large, after),
    g: bytesOf(pdfOf([streamOf('')]), small, after),
  };
  const entries = Object.entries(files);
  mkdirSync(join(root, 'late'));
  for (const [name, bytes] of entries) writeFileSync(join(root, 'late', name), bytes);
  const hitsOf = ({ hits }) =>
    hits.map(({ input, start, line, column }) => `${input.at(-1)}@${start} ${line}:${column}`).sort();
  const raw = await server.scan('token', [{ path: 'late', name: '' }], { decode: [] });
  const expected = [...hitsOf(raw), ...entries.map(([name]) => `${name}@12 1:13`)].sort();
  t.equal(expected.length, 13);
  const answers = {
    folder: await server.scan('token', [{ path: 'late', name: '' }]),
    files: await server.scan(
      'token',
      entries.map(([name]) => ({ path: `late/${name}` })),
    ),
    form: await server.upload('token', inChunks(formOf(entries), 3000), FORM),
    members: await server.upload('token', tarOf(...entries.map((entry) => tarEntry(...entry)))),
  };
  for (const [way, answer] of Object.entries(answers)) t.same([hitsOf(answer), skipsOf(answer)], [expected, []], way);

  const far = await server.upload('token?name=a', bytesOf(' '.repeat(9 * MiB), large));
  t.same([placesOf(far), skipsOf(far)], [['a@12'], []], 'after more text than the spool holds');
  const long = await server.upload('token?name=a', bytesOf(program, small, ' '.repeat(10 * MiB), TOKEN));
  t.same([long.hits.length, skipsOf(long)], [1, ['a: unsupported']], 'before more than it holds');
  await spoolEmpties(t, server);
});

await t.test('the marks that a program holds are no archive', async (t) => {
  const marks = [
    '\x1f\x8b\x08\0\0\0\0\0\0\x03',
    'PK\x03\x04\x14',
    '\xfd7zXZ',
    "7z\xbc\xaf'\x1c",
    '(\xb5/\xfd',
    '%PDF-1.4',
  ];
  const program = bytesOf('\0', ...marks.map((mark) => Buffer.concat([Buffer.from(mark, 'latin1')], 40)), TOKEN);
  // The second ends as a gzip might.
  for (const bytes of [program, bytesOf(program, randomBytes(100 * KiB), [0, 0, 1, 0])]) {
    writeFileSync(join(root, 'program'), bytes);
    for (const { summary } of [await server.upload('token', bytes), await server.scan('token', [{ path: 'program' }])])
      t.has(summary, { status: 'complete', inputs: 1, hits: 1, bytes: bytes.length });
  }
});

await t.test('a flood of false marks is a skip, and hides nothing silently', async (t) => {
  for (const mark of ['1f8b080000000000000307', '504b0304']) {
    const flood = Buffer.alloc(20 * KiB, mark, 'hex');
    for (const start of ['\0', ' '.repeat(100 * KiB)]) {
      const { summary } = await server.upload('token', bytesOf(start, flood, gzipSync(TOKEN.repeat(9))));
      t.equal(summary.status, 'partial');
    }
  }
});

await t.test('a zip that was added to in place keeps its old directory, and is whole', async (t) => {
  const [first, added] = [
    { name: 'a', content: 'one' },
    { name: 'b', content: TOKEN },
  ];
  const old = zipOf([first]);
  const gap = old.subarray(old.indexOf('PK\x01\x02'));
  const answer = await server.upload('token?name=a', zipOf([{ ...first, gap }, added]));
  t.same([placesOf(answer), skipsOf(answer)], [['a!b@0'], []]);
});

await t.test('an archive after the end of another is opened, or is a skip', async (t) => {
  const content = bytesOf(noise(2000), TOKEN.repeat(9));
  const [gzip, zip, tar] = [gzipSync(content), zipOf([{ name: 'b', content }]), tarOf(tarEntry('b', content))];
  const opened = [
    [gzip, zip],
    [zip, gzip],
    [gzip, tar],
    [zip, 'junk', zip],
    [gzip, 'junk', gzip],
  ];
  for (const parts of opened)
    t.has((await server.upload('token', bytesOf(...parts))).summary, { status: 'complete', hits: 18 });
  for (const parts of [
    [tar, gzip],
    [tar, zip],
    [gzip, ' '.repeat(2 * MiB), gzip],
  ])
    t.same(skipsOf(await server.upload('token?name=a', bytesOf(...parts))), ['a: unsupported']);
  t.has((await server.upload('token', bytesOf(gzip, 'junk'))).summary, { status: 'complete', hits: 9 });
});

await t.test("an archive's own bytes give each hit once, at its offset there, and in order", async (t) => {
  const rules = [TOKEN_RULE, { id: 'magic', hex: '50 4b 03 04' }, { id: 'path', path: '\\.(zip|key)$' }];
  const members = [
    { name: `${TOKEN}.txt`, content: ` ${TOKEN}`, method: 0 },
    { name: 'a.key', content: `  ${TOKEN}`, comment: 'tok_comment1' },
  ];
  const zip = bytesOf(zipOf(members, 'tok_comment2'), ' tok_trailing');
  const own = [
    ['path', 0],
    ['T', 30],
    ...['tok_comment1', 'tok_comment2', 'tok_trailing'].map((text) => ['T', zip.indexOf(text)]),
    ['magic', 0],
    ['magic', zip.lastIndexOf('PK\x03\x04')],
  ];
  const expected = [
    `a.zip!${TOKEN}.txt T 1`,
    'a.zip!a.key path 0',
    'a.zip!a.key T 2',
    ...own.map(([id, start]) => `a.zip ${id} ${start}`),
  ];
  writeFileSync(join(root, 'a.zip'), zip);
  await server.put('views', ...rules);
  for (const { hits, summary } of [
    await server.scan('views', [{ path: 'a.zip' }]),
    await server.upload('views?name=a.zip', zip),
  ]) {
    t.same(
      hits.map(({ input, ruleId, start }) => `${input} ${ruleId} ${start}`),
      expected,
    );
    t.has(summary, { status: 'complete', inputs: 2 });
  }
});

await t.test('an upload streams: it may be larger than the spool, and hits come before its end', async (t) => {
  const members = Array.from({ length: 6 }, (_, i) => tarEntry(`${i}`, bytesOf(Buffer.alloc(2 * MiB, ' '), TOKEN)));
  const large = await server.upload('token', inChunks(gzipSync(tarOf(...members), { level: 0 }), 64 * KiB));
  t.has(large.summary, { status: 'complete', inputs: 6, hits: 6 });

  const { request, response } = server.open('POST', '/v1/scan/token', NDJSON);
  request.on('error', () => {});
  request.write(gzipSync(`${TOKEN}${' '.repeat(600)}`, { finishFlush: constants.Z_SYNC_FLUSH }));
  t.has(await nextEvent(eventsOf((await response).on('error', () => {})), 'hit'), { start: 0 });
  request.end();
  await spoolEmpties(t, server);
});

await t.test('bombs end as partial', async (t) => {
  const zeros = zipOf([{ name: 'zeros', content: Buffer.alloc(4 * MiB) }]);
  const widen = (content) => zipOf(Array.from({ length: 16 }, (_, i) => ({ name: `${i}`, content })));
  const bomb = await server.upload('token?name=a', widen(widen(widen(zeros))));
  t.same([bomb.summary.status, skipsOf(bomb)], ['partial', ['a: limit']]);
  t.ok(bomb.summary.bytes < 17 * MiB);

  let deep = Buffer.from(TOKEN);
  for (let i = 0; i < 50; i++) deep = zipOf([{ name: 'z', content: deep }]);
  const nested = await server.upload('token?name=a', deep);
  t.same([nested.summary.status, skipsOf(nested)], ['partial', [`a${'!z'.repeat(8)}: limit`]]);
  await spoolEmpties(t, server);
});

await t.test('a scan that fails or is left gives everything back', async (t) => {
  await server.put('open', { id: 'open', regex: 'BEGIN[a-z]+END' });
  const open = gzipSync(bytesOf('BEGIN', Buffer.alloc(15 * MiB, 'a')));
  writeFileSync(join(root, 'open.gz'), open);
  isProblem(t, await server.scan('open', Array(5).fill({ path: 'open.gz' })), 413, 'spool_full', /--max-spool/);
  await spoolEmpties(t, server);

  const locked = zipOf([{ name: 'b', method: 0, flags: 1, content: Buffer.alloc(10 * MiB, ' ') }]);
  isProblem(t, await server.upload('token', locked), 413, 'spool_full', /--max-spool/);
  await spoolEmpties(t, server);

  const { request } = server.open('POST', '/v1/scan/token', { 'content-length': locked.length });
  request.on('error', () => {}).write(locked.subarray(0, 3 * MiB));
  await eventually(() => server.service.spool.charged >= MiB);
  request.destroy();
  await spoolEmpties(t, server);
});

await t.test('Content-Encoding: gzip', async (t) => {
  const json = { ...GZIP, 'content-type': 'application/json' };
  const packedJson = (value) => gzipSync(JSON.stringify(value));
  const twoMembers = bytesOf(gzipSync(' tok_'), gzipSync(TOKEN.slice(4)));
  t.same(spansOf(await server.upload('token?decode=', twoMembers, { 'content-encoding': 'X-Gzip' })), [[1, 13]]);
  const form = gzipSync(formOf([['a.gz', gzipSync(TOKEN)]]));
  t.same(placesOf(await server.upload('token', form, { ...FORM, ...GZIP })), ['a.gz@0']);
  const request = { ruleset: 'token', inputs: [{ text: TOKEN }] };
  t.same(spansOf(await server.call('POST', '/v1/scan', packedJson(request), json)), [[0, 12]]);
  t.equal((await server.call('PUT', '/v1/rulesets/a?format=literals', gzipSync('a\nb\n'), GZIP)).body.ruleCount, 2);
  t.equal((await server.call('PUT', '/v1/rulesets/b', packedJson({ rules: [TOKEN_RULE] }), json)).body.ruleCount, 1);
  const job = await server.call('POST', '/v1/jobs/upload/token', twoMembers, GZIP);
  t.same(spansOf(await resultOf(server, job.body.id)), [[1, 13]]);

  const routes = [
    ['POST', '/v1/scan/token', GZIP, 'max-unpacked'],
    ['POST', '/v1/scan/token', { ...FORM, ...GZIP }, 'max-unpacked'],
    ['POST', '/v1/jobs/upload/token', GZIP, 'max-unpacked'],
    ['POST', '/v1/scan', json, 'max-json-body'],
    ['PUT', '/v1/rulesets/c?format=literals', GZIP, 'max-rule-file'],
  ];
  const bomb = gzipSync(formOf([['a', Buffer.alloc(17 * MiB)]]));
  for (const [method, path, headers, flag] of routes) {
    const send = (body) => server.call(method, path, body, headers);
    isProblem(t, await send(form.subarray(0, -1)), 400, 'invalid_request', /cut short/);
    isProblem(t, await send(TOKEN), 400, 'invalid_request', /not gzip/);
    isProblem(t, await send(bytesOf(form, [0], TOKEN)), 400, 'invalid_request', /bytes follow/);
    isProblem(t, await send(bomb), 413, 'limit_exceeded', flag);
  }
  t.equal((await server.upload('token', twoMembers.subarray(0, -1), { ...GZIP, ...NDJSON })).summary.status, 'failed');
  await spoolEmpties(t, server);
});

await t.test('files are scanned while an archive before them waits, and hits keep their order', async (t) => {
  const folder = join(root, 'waiting');
  mkdirSync(folder);
  const members = Array.from({ length: 300 }, (_, i) => `m${i}`);
  writeFileSync(join(folder, 'a'), gzipSync(TOKEN));
  writeFileSync(join(folder, 'b'), TOKEN);
  writeFileSync(join(folder, 'c'), tarOf(...members.map((name) => tarEntry(name, bytesOf(TOKEN, noise(20 * KiB))))));
  writeFileSync(join(folder, 'd'), TOKEN);
  const { spool, queue } = server.service;
  let scannedBytes = 0;
  queue.on('batch', ({ bytes }) => (scannedBytes += bytes));
  const request = { ruleset: 'token', inputs: [{ path: folder, name: '' }] };
  async function whileStalled(begin) {
    let resume;
    Object.defineProperty(spool, 'writable', { configurable: true, value: new Promise((done) => (resume = done)) });
    scannedBytes = 0;
    const begun = begin();
    await eventually(() => scannedBytes === 2 * TOKEN.length);
    delete spool.writable;
    return { begun, resume };
  }

  const whole = await whileStalled(() => server.call('POST', '/v1/scan', request));
  whole.resume();
  t.same(placesOf(await whole.begun), ['a@0', 'b@0', ...members.map((name) => `c!${name}@0`), 'd@0']);

  const left = await whileStalled(() =>
    server.open('POST', '/v1/scan', { 'content-type': 'application/json' }).request.end(JSON.stringify(request)),
  );
  left.begun.on('error', () => {}).destroy();
  await spoolEmpties(t, server);
  left.resume();
});

await t.test('a member larger than the room in the spool is scanned while an archive before it waits', async (t) => {
  const { spool, queue, limits } = server.service;
  const usual = { ...limits };
  t.teardown(() => Object.assign(limits, usual));
  Object.assign(limits, { maxSpool: 48 * MiB, maxUnpacked: 32 * MiB });
  // Tokens lie across every place where it may be cut, and then comes a match that is longer than any piece.
  const log = Buffer.alloc(20 * MiB, '.').fill('=', 14 * MiB, 19 * MiB);
  const starts = Array.from({ length: 13 }, (_, i) => (i + 1) * MiB).flatMap((at) => [at - 8 * KiB - 6, at - 20]);
  for (const at of starts) log.write(TOKEN, at);
  writeFileSync(join(root, 'first'), gzipSync(TOKEN));
  writeFileSync(join(root, 'long'), gzipSync(log, { level: 1 }));
  let [resume, scannedBytes] = [undefined, 0];
  queue.on('batch', ({ bytes }) => (scannedBytes += bytes));
  Object.defineProperty(spool, 'writable', {
    configurable: true,
    get: () => delete spool.writable && new Promise((done) => (resume = done)),
  });
  const inputs = ['first', 'long'].map((name) => ({ name, path: join(root, name) }));
  const answer = server.scan([TOKEN_RULE, { id: 'L', regex: '=+' }], inputs);
  await eventually(() => scannedBytes > 13 * MiB);
  resume();
  const spans = [0, ...starts].map((at) => [at, at + TOKEN.length]);
  t.same(spansOf(await answer), [...spans, [14 * MiB, 19 * MiB]]);
  await spoolEmpties(t, server);
});
