import assert from 'node:assert/strict';
import fc from 'fast-check';
import t from 'tap';
import * as gen from '../support/generators.js';
import { expectedHits, re2jsMatcher } from '../support/reference.js';
import { bytesOf, spoolEmpties } from '../support/requests.js';
import { inChunks, spansOf, startServer, TOKEN, TOKEN_RULE } from '../support/server.js';

const server = await startServer(t);
const { service } = server;
const usual = service.tuning;
t.afterEach(() => (service.tuning = usual));
await server.put('token', { id: 'T', regex: `\\b${TOKEN_RULE.regex}\\b` });

const ALL = 'decode=bom&decode=base64,hex,percent';
const base64 = (text) => Buffer.from(text).toString('base64');
const hex = (text) => Buffer.from(text).toString('hex');
const wrapped = (text, width, lineEnd) => text.match(new RegExp(`.{1,${width}}`, 'g')).join(lineEnd);
const utf16 = (text) => Buffer.from(`\ufeff${text}`, 'utf16le');
const briefly = ({ start, end, decoded }) => [start, end, ...(decoded ? [decoded.layers.join(), decoded.start] : [])];

await t.test('text after a byte order mark matches like the same text without one', async (t) => {
  const patterns = gen.pattern({ words: gen.word, classes: gen.CLASSES, openers: ['(', '(?i:', '(?m:', '(?s:'] });
  const rulesOf = (sources) =>
    sources.map((regex, i) => ({ id: `r${i}`, regex: i % 3 === 0 ? `^(?:${regex})` : regex }));
  const arbitraries = [
    fc.array(patterns, { minLength: 6, maxLength: 6 }),
    gen.input(gen.word, { longestRun: 150 }),
    gen.tuning,
  ];
  let hitCount = 0;
  const property = fc.asyncProperty(
    ...arbitraries,
    fc.integer({ min: 0, max: 2 }),
    async (sources, tail, tuning, form) => {
      const rules = rulesOf(sources).filter(re2jsMatcher);
      const text = bytesOf('a', tail);
      const input = [bytesOf('\ufeff', text), utf16(text), utf16(text).swap16()][form];
      const offsetOf = (at) => (form === 0 ? 3 + at : 2 + 2 * text.toString('utf8', 0, at).length);
      const expected = expectedHits(rules, [text], re2jsMatcher).map((hit) => ({
        ...hit,
        start: offsetOf(hit.start),
        end: offsetOf(hit.end),
      }));
      service.tuning = tuning;
      const { hits } = await server.scan(rules, [input], { reveal: true });
      const overlapsText = (hit) =>
        expected.find((it) => it.ruleId === hit.ruleId && it.start < hit.end && hit.start < it.end);
      const essence = (hit) => ({ ...hit, lineText: undefined });
      assert.deepEqual((form === 0 ? hits : hits.filter(overlapsText)).map(essence), expected.map(essence));
      if (form > 0) {
        const raw = (await server.scan(rules, [input], { decode: [] })).hits;
        assert.deepEqual(
          ...[hits, raw].map((all) =>
            all.filter((hit) => !overlapsText(hit)).map((hit) => hit.fingerprint.slice(0, 16) + hit.start),
          ),
        );
      }
      hitCount += expected.length;
    },
  );
  await fc.assert(property, { ...gen.runs(30), includeErrorInReport: true, endOnFailure: true });
  t.ok(hitCount > 2000, `${hitCount} hits agree`);
});

await t.test('a byte order mark hides nothing', async (t) => {
  const rules = [
    { id: 'mark', hex: 'ef bb bf' },
    { id: 'word', regex: '^\\S+' },
  ];
  t.same(spansOf(await server.scan(rules, ['\ufeffab'])), [
    [0, 3],
    [3, 5],
  ]);
  t.same(spansOf(await server.scan(rules, ['\ufeffab'], { decode: [] })), [
    [0, 3],
    [0, 5],
  ]);
  t.same(spansOf(await server.upload('token', bytesOf(utf16(`${TOKEN}\n`), `${TOKEN}\n`))), [
    [2, 26],
    [28, 40],
  ]);
  t.same(spansOf(await server.upload('token?decode=', utf16(TOKEN))), []);
});

await t.test('a long match in streamed UTF-16', async (t) => {
  await server.put('block', { id: 'block', regex: 'BEGIN(😀+)END', secretGroup: 1 });
  service.tuning = { ...usual, batchBytes: 50_001 };
  const input = utf16(`\nBEGIN${'😀'.repeat(150_000)}END BEGIN😀END`);
  const { hits } = await server.upload('block', inChunks(input, 9001));
  t.same(hits.map(briefly), [
    [4, 600_020],
    [600_022, 600_042],
  ]);
  t.has(hits[0], { line: 2, endColumn: 150_009, secret: { start: 14, end: 600_014 } });
  await spoolEmpties(t, server);
});

const prose = 'some words before it. '.repeat(9);
const LAYERED = [
  ['hex', `0x${hex(`k=${TOKEN}`).toUpperCase()};`, [[2, 30, 'hex', 2]]],
  ['percent', 'see "/a?k=tok%5Fab12cd34&x"', [[5, 26, 'percent', 5]]],
  ['a word edge that is escaped', `%22${TOKEN}%22`, [[0, 18, 'percent', 1]]],
  ['no second hit for what needed no decoding', `a%20b=${TOKEN}`, [[6, 18]]],
  ['percent twice', 'tok%255Fab12cd34', [[0, 16, 'percent,percent', 0]]],
  ['base64 for URLs', Buffer.from(`???>>> ${TOKEN}`).toString('base64url'), [[0, 26, 'base64', 7]]],
  ['binary around it', base64(bytesOf([0, 255, 1], TOKEN, [200])), [[0, 24, 'base64', 3]]],
  ['after a path', `https://h.io/v1/${base64(TOKEN)}`, [[16, 32, 'base64', 0]]],
  ['wrapped', `  ${wrapped(base64(prose.slice(0, 50) + ` ${TOKEN} `), 76, '\r\n  ')}`, [[2, 94, 'base64', 51]]],
  [
    'two lines that are not one run',
    `${base64(TOKEN)}\n${base64(TOKEN)}`,
    [
      [0, 16, 'base64', 0],
      [17, 33, 'base64', 0],
    ],
  ],
  ['escaped padding', `q=${encodeURIComponent(base64(`k=${TOKEN}`))}`, [[0, 24, 'percent,base64', 2]]],
  ['base64 beside other escapes', `a%20b&q=${base64(TOKEN)}`, [[8, 24, 'base64', 0]]],
  ['four deep', base64(hex(base64('tok%5Fab12cd34'))), [[0, 56, 'base64,hex,base64,percent', 0]]],
  ['five deep', base64(base64(hex(base64('tok%5Fab12cd34')))), [[0, 76, 'base64,base64,hex,base64,percent', 0]]],
  ['in UTF-16', utf16(`k: ${base64(TOKEN)}`), [[8, 40, 'base64', 0]]],
];

await t.test('encoded runs, wherever the input is cut', async (t) => {
  for (const [name, input, expected] of LAYERED) {
    for (const batchBytes of [1000, 7]) {
      service.tuning = { ...usual, batchBytes, marginBytes: 0 };
      t.same(
        (await server.upload(`token?${ALL}`, input)).hits.map(briefly),
        expected,
        `${name}, pieces of ${batchBytes}`,
      );
    }
  }
  t.same((await server.upload('token?decode=hex', base64(TOKEN))).hits, [], 'only the layers asked for');
});

await t.test('a run of many megabytes, as it streams in', async (t) => {
  const content = `${TOKEN} ${prose.repeat(45_000)}${TOKEN}`;
  const input = bytesOf('x\n', wrapped(base64(content), 76, '\n'), `\n\n${TOKEN}`);
  const { hits, summary } = await server.upload('token?decode=base64&reveal', inChunks(input, 65_536));
  const end = input.length - 14;
  t.same(hits.map(briefly), [
    [2, end, 'base64', 0],
    [2, end, 'base64', content.length - 12],
    [end + 2, end + 14],
  ]);
  t.has(hits[1], { line: 2, endLine: hits[2].line - 2, text: TOKEN });
  t.has(summary, { status: 'complete', bytes: input.length });
  await spoolEmpties(t, server);
});

await t.test('filters see the decoded text, and gitleaks rules the line around it too', async (t) => {
  const rules = [{ id: 'r', regex: 'password = "(\\w+)!"', secretGroup: 1, keywords: ['vault'], minEntropy: 1 }];
  await server.call('PUT', '/v1/rulesets/leaks', { rules, dialect: 'gitleaks' });
  const lineFor = (secret) => `password = "${base64(`${secret}!`)}"`;
  const text = `vault\n${lineFor('correct_horse')}\n${lineFor('aaaaaaaaaaaaa')}\n${lineFor('battery_staple')} gitleaks:allow`;
  const { hits, summary } = await server.upload('leaks?decode=base64&inlineAllow', text);
  t.same(hits.map(briefly), [[18, 38, 'base64', 0]]);
  t.same([hits[0].secret, summary.suppressed], [{ start: 0, end: 13 }, 1]);
});

await t.test('an escape beside a secret does not make it two hits', async (t) => {
  await server.put('keyed', { id: 'k', regex: 'key[^=]{0,9}=(tok_[a-z0-9]{8})', secretGroup: 1 });
  const [plain, escaped] = [`key%5B0%5D=${TOKEN}`, 'key=tok%5Fab12cd34'];
  const cases = [
    [`a%20&${plain}`, [[5, 28]]],
    [
      `${plain}&${escaped}`,
      [
        [0, 23],
        [0, 42, 'percent', 20],
      ],
    ],
    [`key%3D${TOKEN}`, [[0, 18, 'percent', 0]]],
    [`key%2520%3D${TOKEN}`, [[0, 23, 'percent', 0]]],
    [base64(`${plain};`), [[0, 32, 'base64', 0]]],
    [utf16(plain), [[2, 48]]],
  ];
  for (const [input, expected] of cases) {
    for (const batchBytes of [1000, 3]) {
      service.tuning = { ...usual, batchBytes, marginBytes: 0 };
      t.same((await server.upload(`keyed?${ALL}`, input)).hits.map(briefly), expected);
    }
  }
});

await t.test('a run with too many matches is a skip', async (t) => {
  await server.put('letter', { id: 'z', literal: '!' });
  const { summary } = await server.upload('letter?decode=hex&countOnly', '21'.repeat(260_000));
  t.has(summary, { status: 'partial', hits: 250_000, skipped: [{ code: 'limit' }] });
});
