// Escapes, wide text and containers within runs, and the layers that rule sets have by default.
import assert from 'node:assert/strict';
import { deflateSync, gzipSync } from 'node:zlib';
import fc from 'fast-check';
import t from 'tap';
import { shippedSet } from '../../dist/src/compiler/shipped.js';
import { noise, tarEntry, tarOf, zipOf } from '../support/archives.js';
import * as gen from '../support/generators.js';
import { resultOf, submit } from '../support/jobs.js';
import { redact } from '../support/redaction.js';
import { bytesOf, KiB, MiB } from '../support/requests.js';
import { inChunks, needsAdapter, startServer, TOKEN, TOKEN_RULE } from '../support/server.js';

const server = await startServer(t);
const { service } = server;
const usual = service.tuning;
t.afterEach(() => (service.tuning = usual));
const RULE = { id: 'T', regex: `\\b${TOKEN_RULE.regex}\\b` };
await server.put('token', RULE);
// In this dialect the layers are on by default, and the kernels find the runs.
await server.call('PUT', '/v1/rulesets/leaks', { rules: [RULE], dialect: 'gitleaks' });
const SETS = ['token?decode=bom,archive,base64,hex,percent,escape,wide', 'leaks'];

const re = String.raw;
const base64 = (text) => Buffer.from(text).toString('base64');
const hex = (text) => Buffer.from(text).toString('hex');
const little = (text) => Buffer.from(text, 'utf16le');
const big = (text) => little(text).swap16();
const briefly = ({ start, end, decoded }) => [start, end, ...(decoded ? [decoded.layers.join()] : [])];
const skipsOf = ({ summary }) => summary.skipped.map(({ code }) => code);
const CUTS = [{}, { batchBytes: 7, marginBytes: 0 }];

await t.test('each layer gives one hit, wherever the input is cut', async (t) => {
  const spanning = (run, layers) => [`v: ${run}\n`, [3, 3 + run.length, layers]];
  const line = `k=${TOKEN}\n`;
  const cases = {
    'after an escape': [re`"a\n${TOKEN}\n"`, [4, 16, 'escape']],
    'beside an escape, and found without it': [re`"a\n ${TOKEN}\n"`, [5, 17]],
    'after an escape in binary bytes': [bytesOf([0x80, 0xff], re`\n${TOKEN}`, [0xff]), [4, 16, 'escape']],
    'before an escape in binary bytes': [bytesOf([0xff], 'tok_ab12cd34', re`\n`, [0xff]), [1, 13]],
    'in colour': [`\x1b[38;2;255;128;0m${TOKEN}\x1b[0m`, [17, 29, 'escape']],
    'partly in colour, within JSON': [re`"tok_\u001b[01;31m\u001b[Kab12cd34"`, [1, 34, 'escape,escape']],
    'JSON and C': [re`x \u0074ok\x5fab\0612cd34`, [2, 25, 'escape']],
    XML: ['<a>tok&#95;ab12cd3&#x34;&lt;</a>', [3, 24, 'escape']],
    'soft line breaks': ['k=3D=\r\ntok=5Fab=\n12cd34=\n.', [7, 23, 'escape']],
    'a soft line break after a ruler': ['====\ntok_ab=\n12cd34', [5, 19, 'escape']],
    'indented lines of base64': spanning(
      base64(bytesOf(Buffer.alloc(40, 255), TOKEN, [255])).replace(/.{60}/, `$&\r\n${' '.repeat(30)}`),
      'base64',
    ),
    ...Object.fromEntries(
      [
        ['&#13;\n', 50],
        ['&#xD;\r\n', 60],
        ['&#x0d;\n'.padEnd(60), 168],
      ].map(([end, at]) => [
        `lines of base64 that end in ${end.trim()}`,
        spanning(
          base64(bytesOf(Buffer.alloc(at, 255), `  ${TOKEN}`.padEnd(30), Buffer.alloc(130 - (at % 3), 255))).replace(
            /.{76}(?=.)/g,
            `$&${end}`,
          ),
          'base64',
        ),
      ]),
    ),
    'escaped twice': [re`tok\\u005fab12cd34`, [0, 18, 'escape,escape']],
    'escaped three times, after lines that hide nothing': [
      re`"a\\n b"` + '\n====\n\n' + re`x\n\\t\n tok\\\\u005fab12cd34`,
      [24, 44, 'escape,escape,escape'],
    ],
    'a Windows path': [`C:\\new\\${TOKEN}`, [7, 19]],
    'little-endian': [bytesOf([1, 2, 255], little(`k=${TOKEN}`), [255]), [7, 31, 'wide']],
    'big-endian': [bytesOf([1, 255], big(TOKEN), [255]), [2, 26, 'wide']],
    'big-endian, at the start': [big(`${TOKEN} and more`), [0, 24, 'wide']],
    'between zeros': [bytesOf([255, 0], little(TOKEN), [0, 0]), [2, 26, 'wide']],
    'big-endian, after a letter': [bytesOf('X', big(TOKEN), [0, 0]), [1, 25, 'wide']],
    'with a mark': [little(`\ufeff${TOKEN}`), [2, 26]],
    'an escape in wide text': [bytesOf([1], little(re`a\n${TOKEN}`)), [7, 31, 'wide,escape']],
    'base64 in wide text': [little(`a ${base64(TOKEN)}`), [4, 36, 'wide,base64']],
    'base64 after an escape': [re`a\n${base64(` ${TOKEN}  `)}\n`, [3, 23, 'base64']],
    'base64 with an escape': [`"${base64(TOKEN).replace('9', re`\u0039`)}"`, [1, 22, 'escape,base64']],
    'base64 before a line that its padding would join': [`${base64(`k=${TOKEN}`)}\nnext`, [0, 20, 'base64']],
    'percent beside an escape': [re`a\n,tok%5Fab12cd34\n`, [0, 20, 'percent']],
    gzip: spanning(base64(gzipSync(line)), 'base64,gzip'),
    zlib: spanning(hex(deflateSync(line)), 'hex,zlib'),
    zip: spanning(base64(zipOf([{ name: 'f', content: line.padEnd(99) }])), 'base64,zip'),
    'gzip in a tar': spanning(base64(gzipSync(tarOf(tarEntry('f', gzipSync(line))))), 'base64,gzip,gzip'),
    'a Helm release': spanning(
      base64(base64(gzipSync(JSON.stringify({ a: `\n${TOKEN}` })))),
      'base64,base64,gzip,escape',
    ),
    'gzip after a path': [
      `https://h.io/${base64(gzipSync(line))}`,
      [13, 13 + base64(gzipSync(line)).length, 'base64,gzip'],
    ],
    'gzip in lines within JSON': spanning(
      base64(gzipSync(`${noise(99).toString('hex')} ${line}`)).replace(/.{76}(?=.)/g, re`$&\n`),
      'escape,base64,gzip',
    ),
    PowerShell: spanning(base64(little(`$k = '${TOKEN}'`)), 'base64,wide'),
  };
  for (const [name, [input, hit]] of Object.entries(cases)) {
    for (const cut of CUTS) {
      service.tuning = { ...usual, ...cut };
      for (const set of SETS) {
        const answer = await server.upload(set, input);
        t.same([answer.hits.map(briefly), skipsOf(answer)], [[hit], []], `${name}: ${set} ${JSON.stringify(cut)}`);
      }
    }
  }
});

await t.test('a match that begins inside an escape gives way, unless that is no escape', async (t) => {
  const cases = [
    ['\x1b[1;33mann@corp.test\x1b[0m \x1b[33m4111111111111111\x1b[0m', 'ann@corp.test', '4111111111111111'],
    [re`{"c":"card:\n4111111111111111\nmail:\nann@corp.test"}`, '4111111111111111', 'ann@corp.test'],
    [re`"\u003cann@corp.test\u003e j\u00f6rg@corp.test"`, 'ann@corp.test', 'jörg@corp.test'],
    [re`"{\"ip\":\"10.1.2.3\",\"to\":\"a\tann@corp.test\"}"`, '10.1.2.3', 'ann@corp.test'],
    ['mail=3Dann@corp.test', 'ann@corp.test'],
    [re`C:\new\tom@corp.test`, 'tom@corp.test'],
    [re`\Users\nancy@corp.test`, 'nancy@corp.test'],
    [re`"CORP\\nancy@corp.test"`, 'nancy@corp.test'],
    ['ip=203.0.113.9', '203.0.113.9'],
  ];
  for (const [input, ...texts] of cases) {
    for (const cut of CUTS) {
      service.tuning = { ...usual, ...cut };
      const { hits } = await server.upload('pii?reveal', input);
      t.same(
        hits.map(({ text }) => text),
        texts,
        input,
      );
      t.equal((await server.upload('pii?countOnly', input)).summary.hits, texts.length);
    }
  }
});

await t.test('a hit in an escaped line has its place, and shows no more than a plain one', async (t) => {
  const rules = [{ id: 'k', regex: 'key="(\\w+)"', secretGroup: 1 }];
  const scan = async (text) => (await server.scan(rules, [text], { decode: ['escape'] })).hits[0];
  const [plain, escaped] = [await scan(`\né key="${TOKEN}"`), await scan(`\né ${re`key=\"tok\u005fab12cd34\"`}`)];
  t.has(escaped, { start: 4, end: 29, line: 2, column: 3, endColumn: 28, secret: { start: 10, end: 27 } });
  t.has(escaped, { preview: plain.preview, fingerprint: plain.fingerprint });
  t.notMatch(JSON.stringify(escaped), /ab12/);
});

await t.test('`secrets` finds a token in wide text and in a nested run', async (t) => {
  const line = `T=ghp_${noise(99).toString('base64').replace(/\W/g, '').slice(0, 36)}`;
  const value = base64(gzipSync(line));
  const found = async (input) => (await server.upload('secrets', input)).hits.map(briefly);
  t.same(await found(`a: ${value}\n`), [[3, 3 + value.length, 'base64,gzip']]);
  t.same(await found(bytesOf([0, 200, 1], little(line), [255])), [[7, 87, 'wide']]);
});

await t.test('a wide table goes on past characters beyond ASCII, and to its end', async (t) => {
  const tableOf = (names) =>
    `Änderung,Straße,ssn,password\r\n${names.map((name, i) => `${i},${name},${536_904_100 + i},hunter${i}\r\n`).join('')}`;
  const names = ['Müller', 'Łukasz', '山田一郎'.repeat(20), 'Иванов 😀', 'Bob'];
  const long = [...Array(3).fill(names), ...Array(2).fill(Array(20).fill('a '.repeat(450))), names].flat();
  const found = async (input) =>
    (await server.upload('secrets,pii?reveal', input)).hits
      .sort((a, b) => a.start - b.start)
      .map(({ field, text }) => `${field} ${text}`);
  for (const [table, batchBytes] of [
    [tableOf(names), 90],
    [tableOf(long), 30_001],
  ]) {
    const expected = await found(table);
    for (const wide of [little, big]) {
      for (const cut of [{}, { batchBytes, marginBytes: 0 }]) {
        service.tuning = { ...usual, ...cut };
        t.same(await found(wide(table)), expected);
      }
    }
    t.equal(expected.length, 2 * (table.split('\n').length - 2));
  }
});

await t.test('wide text has the hits of the same text in UTF-8, also beyond ASCII', async (t) => {
  const texts = [
    'password=Kq7mP2vLxüZp4',
    'DB_PASSWORD=Kq7mP2vLxŁZp4\r\nnext=1\r\n',
    'password: "Kq7开mP2v😀Lx" # größer',
    'postgres://app:Kq7ŁmP2vLxę@db.corp.test/app',
    'Émile@corp.test, jörg.müller@corp.test and ann@corp.test',
    'почтаann.lee@corp.test',
    `${'ü'.repeat(1900)} to ann@corp.test `.repeat(20) + 'zoé.lee@corp.test',
  ];
  const found = async (input, offsetOf = (at) => at) =>
    (await server.upload('secrets,pii?reveal', input)).hits
      .sort((a, b) => a.start - b.start)
      .map(({ ruleId, start, end, text }) => [ruleId, offsetOf(start), offsetOf(end), text]);
  for (const text of texts) {
    service.tuning = usual;
    const expected = await found(text, (at) => 2 * Buffer.from(text).toString('utf8', 0, at).length);
    t.ok(expected.length > 0, text.slice(0, 30));
    for (const wide of [little, big]) {
      for (const cut of [{}, { batchBytes: text.length > KiB ? 8191 : 7, marginBytes: 0 }]) {
        service.tuning = { ...usual, ...cut };
        t.same(await found(wide(text)), expected);
      }
    }
  }
});

await t.test('amid other bytes, a wide secret goes on beyond ASCII as far as its string', async (t) => {
  const [ascii, mixed] = ['Kq7mP2vLx', 'Kq7mP2vLxüZp4ß'];
  const cases = [
    ...[little, big].flatMap((wide) => [
      [bytesOf([1, 0, 0, 0], wide(`password=${mixed}\0`), [255]), mixed],
      [bytesOf([1, 0, 0], wide(`password=${mixed}\0`), [0, 255]), mixed],
      [base64(wide(`password=${mixed}`)), mixed],
    ]),
    // The strings of a .NET program.
    [bytesOf([1, 0, 0, 37], little(`password=${ascii}`), [0, 13], little('Select'), [0, 0]), ascii],
  ];
  for (const [input, secret] of cases) {
    for (const cut of CUTS) {
      service.tuning = { ...usual, ...cut };
      const { hits } = await server.upload('secrets?reveal', input);
      t.same(
        hits.map(({ text }) => text.split('=')[1]),
        [secret],
      );
    }
  }
});

await t.test('wide text that is glued to other text keeps its hits, at any offset', async (t) => {
  service.tuning = usual;
  const [first, second] = ['jHhdgEvRQ7Qz', 'MqU5ufp0O7Qz'];
  const cases = [
    [`password="${first}"`, [first]],
    [`password="${first}"Ключ`, [first]],
    [`password=${first} password="${second}" `, [first, second]],
  ];
  for (const [text, secrets] of cases)
    for (const wide of [little, big])
      for (const before of ['x=1', 'x=12', 'line\n', '\x01']) {
        const { hits } = await server.upload('secrets?reveal', bytesOf(before, wide(text), 'more text'));
        t.same(
          secrets.filter((secret) => !hits.some((hit) => hit.text.includes(secret))),
          [],
        );
      }
});

await t.test('wide text at an odd offset keeps the end of its secret', async (t) => {
  const secrets = ['Kq7mP2vLxy', 'Kq7mP2vLxüy', 'Kq7mP2vLxЖя', 'Kq7mP2vLxПZp4', 'Kq7mP2vLxę', 'Kq7mP2vLxęZp4'];
  for (const secret of secrets)
    for (const wide of [little, big])
      for (const [before, after] of [
        ['x=1', ''],
        ['\x01\0\0', '\0'],
        ['line\n', '\r\nnext=1\r\n'],
      ])
        for (const cut of CUTS) {
          service.tuning = { ...usual, ...cut };
          const input = bytesOf(before, wide(`password=${secret}${after}`));
          const { hits } = await server.upload('secrets?reveal', input);
          t.same(
            hits.map(({ text }) => text.trimEnd()),
            [`password=${secret}`],
          );
          t.same(await redact(server, 'secrets?replace=remove', input), bytesOf(before, wide(`password=${after}`)));
        }
});

await t.test('a wide secret may have letters whose low byte is that of a blank, a quote or a zero', async (t) => {
  service.tuning = usual;
  const secrets = ['Kq7mP2vLxРZp4', 'Kq7mP2vLxТZp4', 'Kq7mP2vLx开Zp4', 'Kq7mP2vLx一', 'Kq7mP2vLxЁ'];
  for (const secret of secrets)
    for (const wide of [little, big])
      for (const before of ['\x01', '\x01\0\0\0']) {
        const textOf = (value) => bytesOf(before, wide(`to Жуков Лев password="${value}" user=ann\n`));
        t.same(await redact(server, 'secrets?replace=remove', textOf(secret)), textOf(''));
      }
  for (const secret of secrets) {
    const { hits } = await server.upload('secrets?reveal', bytesOf([1, 0, 0], little(`password=${secret}\n`)));
    t.same(
      hits.map(({ text }) => text.trimEnd()),
      [`password=${secret}`],
    );
  }
});

await t.test('a long wide text at an odd offset has each hit once, wherever it is cut', async (t) => {
  const secrets = Array.from({ length: 900 }, (_, i) => `Kq7mP${i}vLxЖя`);
  const input = bytesOf([1], little(secrets.map((secret) => `Иванов ${'a '.repeat(20)}password=${secret}\n`).join('')));
  for (const cut of [{}, { batchBytes: 8191, marginBytes: 0 }]) {
    service.tuning = { ...usual, ...cut };
    const { hits } = await server.upload('secrets?reveal', input);
    t.same(
      hits.sort((a, b) => a.start - b.start).map(({ text }) => text.trimEnd().split('=')[1]),
      secrets,
    );
  }
});

await t.test('a password keeps its own hit where it is glued to an encoded one', async (t) => {
  const input = bytesOf([1, 2, 3], little(`x ${base64('password="MOZ121DoA7Qz"')}őŁpassword=S1OAwgpUX7Qz\n`));
  const { hits } = await server.upload('secrets?reveal', input);
  t.ok(hits.some(({ text }) => text === 'password=S1OAwgpUX7Qz'));
});

await t.test('hex digits that are text by chance give no second hit', async (t) => {
  const { hits } = await server.upload('secrets', 'token = "527c5358-2a1a-4b9e-b1b9-7293b0ddff42"');
  t.same(hits.map(briefly), [[0, 46]]);
});

await t.test('a line or wide text of any length has each hit once', async (t) => {
  const count = 3000;
  const texts = Array.from({ length: count }, (_, i) => `${' '.repeat(i % 53)}${re`\t`}${TOKEN}`);
  const inputs = [
    texts.join(''),
    ...[little, big].map((wide) => bytesOf([1], wide(texts.join('').replaceAll('\\t', ',')))),
  ];
  for (const input of inputs) {
    const { hits } = await server.upload('leaks', input);
    t.equal(new Set(hits.map(({ start }) => start)).size, count);
    service.tuning = { ...usual, batchBytes: 50_001 };
    t.same((await server.upload(SETS[0], inChunks(Buffer.from(input), 9001))).hits.map(briefly), hits.map(briefly));
    service.tuning = usual;
  }
  const long = base64(`${'???'.repeat(30_000)}${TOKEN}`)
    .replaceAll('/', '\\/')
    .replace('9', re`\u0039`);
  t.same((await server.upload('leaks', `"${long}"`)).hits.map(briefly), [[1, 1 + long.length, 'escape,base64']]);
  const wide = little(base64(`${' '.repeat(90_000)}${TOKEN}`));
  t.same((await server.upload('leaks', wide)).hits.map(briefly), [[0, wide.length, 'wide,base64']]);
});

await t.test('a container in a run that is not seen whole is a skip', async (t) => {
  const packed = gzipSync(`${TOKEN} ${noise(200).toString('hex')}`);
  const nested = (depth) => (depth === 0 ? TOKEN : gzipSync(nested(depth - 1)));
  const encrypted = zipOf([{ name: 'f', content: noise(99) }]);
  encrypted[6] |= 1;
  const schema = bytesOf(Buffer.from('ffffffff881300001000000000000a000c00', 'hex'), ' '.repeat(4990));
  const cases = [
    [schema, 0],
    [bytesOf(schema, [255, 255, 255, 255, 0, 0, 0, 0]), 0],
    [bytesOf(schema, noise(99)), 0, 'unsupported'],
    [packed.subarray(0, 100), 1, 'damaged'],
    [gzipSync(gzipSync(Buffer.alloc(16 * MiB))), 0, 'limit'],
    [nested(5), 0, 'limit'],
    [encrypted, 0, 'encrypted'],
    [bytesOf([0x28, 0xb5, 0x2f, 0xfd], noise(99)), 0, 'unsupported'],
    [bytesOf([0x1f, 0x8b, 8, 0], noise(28)), 0],
    [bytesOf([0x78, 0x9c], noise(KiB)), 0],
  ];
  for (const [bytes, hits, ...skips] of cases) {
    for (const set of SETS) {
      const answer = await server.upload(set, `a: ${base64(bytes)}\nb: ${base64(bytes)}`);
      t.same([answer.hits.length, skipsOf(answer)], [2 * hits, skips]);
    }
  }
});

await t.test('five layers are undone, and more are a skip', async (t) => {
  const nested = (depth) => (depth === 0 ? `key ${TOKEN}` : base64(nested(depth - 1)));
  for (const set of SETS) {
    for (const [depth, hits, ...skips] of [
      [5, 1],
      [6, 0, 'limit'],
      [12, 0, 'limit'],
    ]) {
      const answer = await server.upload(set, nested(depth));
      t.same([answer.hits.length, skipsOf(answer)], [hits, skips], `${set}, ${depth} deep`);
    }
    t.same(skipsOf(await server.upload(set, `0.${'3'.repeat(1000)} 0.${'3'.repeat(2047)}4`)), [], 'a third');
  }
});

await t.test('layers are on by default only for the rules that have them', async (t) => {
  const input = base64(`${TOKEN} ann@corp.test`);
  const rulesOf = async (set) => (await server.upload(set, input)).hits.map(({ ruleId }) => ruleId).sort();
  t.same(await rulesOf('token'), []);
  t.same(await rulesOf('pii'), ['email-address']);
  t.same(await rulesOf('pii?decode=bom,archive'), []);
  t.same(await rulesOf('pii,token'), ['email-address']);
  t.same(await rulesOf('pii,token?decode=base64'), ['T', 'email-address']);
  const binary = base64(bytesOf(noise(30), [0, 1, 2, 3], noise(30)));
  t.equal((await server.scan([{ id: 'b', hex: '00 01 02 03' }], [binary], { decode: ['base64'] })).hits.length, 1);
});

await t.test('a job has the default layers, unless an earlier release stored it', async (t) => {
  const request = { ruleset: 'pii', inputs: [{ text: base64('ann@corp.test') }] };
  const hitsOf = async () => (await resultOf(server, await submit(server, request))).hits.length;
  t.equal(await hitsOf(), 1);
  const { jobs } = service;
  const { draft } = jobs;
  t.teardown(() => (jobs.draft = draft));
  jobs.draft = async (rules) => {
    const made = await draft.call(jobs, rules);
    return { ...made, accept: (spec) => made.accept({ ...spec, hasSetDefaults: undefined }) };
  };
  t.equal(await hitsOf(), 0);
});

/** Text that is dense in runs, in their edges, and in what only looks like them. */
const ENCODERS = [
  base64,
  base64,
  hex,
  (bytes) => base64(bytes).replace(/.{64}/g, '$&\n'),
  (bytes) => base64(gzipSync(bytes)),
  (bytes) => little(bytes.toString('latin1')),
  (bytes) => big(bytes.toString('latin1')),
  (bytes) => JSON.stringify(bytes.toString('latin1')),
  (bytes) => bytes.toString('latin1').replace(/_/g, '&#95;'),
  (bytes) => bytes.toString('latin1').replace(/.{9}/g, '$&=\n'),
  (bytes) => encodeURIComponent(bytes.toString('latin1')),
];
const glue = fc.constantFrom(
  ' ',
  '\n',
  '\\n',
  '\0',
  '/',
  '"',
  '=',
  '\\',
  '%20',
  'word_and_more ',
  '\xff\x01',
  '',
  '1.2.3.4',
);
const { text } = fc.letrec((tie) => ({
  text: fc
    .array(
      fc.oneof(
        { maxDepth: 3 },
        fc.constantFrom(` ${TOKEN} `, `\n${TOKEN}`, 'a@b.cc'),
        glue,
        glue,
        tie('run'),
        tie('run'),
      ),
      { maxLength: 5 },
    )
    .map((parts) => bytesOf(...parts)),
  run: fc.tuple(fc.constantFrom(...ENCODERS), tie('text')).map(([encode, bytes]) => encode(bytes)),
}));
const sample = (count) => bytesOf('x', ...fc.sample(text, { seed: gen.runs(1).seed, numRuns: count }));
const outcomeOf = async (server, input) => {
  const { hits, summary } = await server.upload('leaks,pii', input);
  return [hits, summary.skipped.length];
};

await t.test('the kernels miss no run that the host finds at a cut', async (t) => {
  const input = sample(60);
  const whole = await outcomeOf(server, input);
  t.ok(whole[0].filter(({ decoded }) => decoded).length > 20);
  // So near a cut the host looks at every place itself.
  for (const batchBytes of [30, 211]) {
    service.tuning = { ...usual, batchBytes, marginBytes: 0 };
    assert.deepEqual(await outcomeOf(server, input), whole);
  }
});

await t.test('among binary bytes, the kernels and the host agree on which escapes count', async (t) => {
  const rules = [{ id: 'any', regex: '[\\x07"A]|12' }];
  await server.call('PUT', '/v1/rulesets/signed', { rules, decodesLayers: true });
  await server.put('unsigned', ...rules);
  const parts = [
    re`\a`,
    re`\\x41`,
    re`\"`,
    re`\x41`,
    re`\x`,
    '1=\n2',
    '1=\r\n2',
    '=22',
    '%41',
    '\\',
    'z',
    'zz',
    'é',
    '語',
    '\n',
    '\0',
    [0xff],
    [0xc3],
    // An escape may have no sign of its own, after one that is or is not in the same run.
    ...['1\x1b[m2', '\x1b[2J', '\x1b', '&#65;', '&quot;', '&#6z', '%4', ' ', '<', '\r', 'z'.repeat(33)],
  ];
  const input = bytesOf('z', ...fc.sample(fc.constantFrom(...parts), { seed: gen.runs(1).seed, numRuns: 8000 }));
  const hitsOf = async (set, bytes = input) =>
    (await server.upload(`${set}?decode=escape,percent`, bytes)).hits.map(briefly);
  const expected = await hitsOf('unsigned');
  t.ok(expected.filter(([, , layers]) => layers).length > 250);
  assert.deepEqual(await hitsOf('signed'), expected);
  for (const [beside, count] of [
    [['zzz', 'zzz'], 0],
    [['zzzz', ''], 1],
    [['', 'éz語z'], 1],
    [['\nz', ''], 1],
  ])
    for (const escape of [re`\a`, '%41', '=22'])
      t.equal((await hitsOf('signed', bytesOf([0xff], beside[0], escape, beside[1], [0xff]))).length, count);
});

await t.test('the signs take one pass over the text', async (t) => t.equal(shippedSet('pii').signs.groupCount, 1));

await t.test('a GPU finds the same runs', { ...needsAdapter }, async (t) => {
  const gpu = await startServer(t, { backend: 'gpu', workers: 1 });
  await gpu.call('PUT', '/v1/rulesets/leaks', { rules: [{ id: 'T', literal: TOKEN }], dialect: 'gitleaks' });
  await server.call('PUT', '/v1/rulesets/literal', { rules: [{ id: 'T', literal: TOKEN }], dialect: 'gitleaks' });
  const input = bytesOf(sample(60), ' plain\n'.repeat(MiB / 2));
  for (const [there, here] of [
    ['leaks', 'literal'],
    ['pii', 'pii'],
  ]) {
    const { hits, summary } = await gpu.upload(there, input);
    t.same([hits, summary.telemetry.backend], [(await server.upload(here, input)).hits, 'gpu']);
  }
});
