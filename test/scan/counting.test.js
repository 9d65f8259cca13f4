// `countOnly` merges rows, and sweeps where candidates are dense. Its counts must be those of the listed hits.
import assert from 'node:assert/strict';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import t from 'tap';
import { cellOf, COUNT, KEY, rowCountOf } from '../../dist/src/protocol/hit-table.js';
import { Haystack } from '../../dist/src/regex/haystack.js';
import { buildSet } from '../../dist/src/rules/build-set.js';
import { LiteralCounter } from '../../dist/src/worker/literal-counter.js';
import { HitTableBuilder } from '../../dist/src/worker/table-builder.js';
import { executorFor, pieceOf } from '../support/executor.js';
import * as gen from '../support/generators.js';
import { re2jsMatcher } from '../support/reference.js';
import { inChunks, NDJSON, onEachBackend, startServer, temporaryFolder } from '../support/server.js';

const phrase = fc.array(gen.word, { minLength: 1, maxLength: 3 }).map((words) => words.join(''));
const regex = gen.pattern({ words: gen.word, classes: [...gen.CLASSES, ...gen.WIDE_CLASSES], openers: ['(', '(?m:'] });
const seldom = (arbitrary) => fc.oneof({ weight: 5, arbitrary: fc.constant(undefined) }, arbitrary);
const rulesOf = (rule, maxLength) =>
  fc.array(rule, { minLength: 1, maxLength }).map((rules) => rules.map((one, i) => ({ id: `r${i}`, ...one })));

const literalRule = fc.record({ literal: phrase, caseInsensitive: fc.boolean() });
const plainRule = fc.oneof(literalRule, fc.record({ regex, caseInsensitive: fc.boolean() }));
const anyRule = fc
  .tuple(
    fc.oneof(
      plainRule,
      fc.record({
        literal: phrase,
        caseInsensitive: fc.boolean(),
        bytes: fc.boolean(),
        indicator: seldom(fc.boolean()),
      }),
      fc.record({ regex: fc.constantFrom('\\w+', '[^a]', 'aa', '(?:a\\C)?', 'a[^z]*z|a', '^.', 'k\\b') }),
    ),
    fc.record({ wholeWord: seldom(fc.constant(true)), allow: seldom(fc.constant([{ regexes: ['[ab]$'] }])) }),
  )
  .map(([pattern, more]) => ({ ...pattern, ...more }));
/** A low limit on candidates lowers the number that it takes for a batch to be swept. */
const tuning = fc
  .tuple(gen.tuning, fc.constantFrom(64, 500, 262_144))
  .map(([sizes, maxCandidates]) => ({ ...sizes, maxCandidates }));

const countsOf = ({ summary: { status, hits, hitsByRule, suppressed } }) => ({ status, hits, hitsByRule, suppressed });
const withHits = (counts) => Object.fromEntries(counts.filter(([, count]) => count > 0));
const check = (property, runs) =>
  fc.assert(property, { ...gen.runs(runs), includeErrorInReport: true, endOnFailure: true });

await onEachBackend(t, async (t, backend) => {
  const server = await startServer(t, { backend });
  const usual = server.service.tuning;
  const runs = backend === 'cpu' ? 40 : 6;

  await t.test('a scan sweeps on the host while candidates are dense, and no longer', async (t) => {
    server.service.tuning = { ...usual, batchBytes: 200_000 };
    const rules = [
      { id: '__proto__', regex: '\\d+' },
      { id: 'word', literal: 'ab' },
    ];
    const text = 'ab 1234 '.repeat(50_000) + ' '.repeat(3_000_000);
    const { summary, events } = await server.scan(rules, [text], { countOnly: true }, NDJSON);
    t.equal(JSON.stringify(summary.hitsByRule), '{"__proto__":50000,"word":50000}');
    const batches = events.filter(({ type }) => type === 'telemetry').sort((a, b) => a.batchId - b.batchId);
    const swept = batches.filter(({ survivors }) => survivors > 0);
    t.same(new Set(swept.map(({ backend }) => backend)), new Set(['cpu']));
    t.ok(swept.reduce((total, { survivors }) => total + survivors, 0) < 50_000, 'most candidates were never listed');
    t.equal(batches.at(-1).backend, backend);
  });

  await t.test('counts are those of re2js', async (t) => {
    let total = 0;
    const property = fc.asyncProperty(rulesOf(plainRule, 8), gen.input(gen.word), tuning, async (all, input, sizes) => {
      const rules = all.filter(re2jsMatcher);
      fc.pre(rules.length > 0);
      server.service.tuning = sizes;
      const { summary } = await server.scan(rules, [input], { countOnly: true, decode: [] });
      assert.deepEqual(summary.hitsByRule, withHits(rules.map((rule) => [rule.id, re2jsMatcher(rule)(input).length])));
      total += summary.hits;
    });
    await check(property, runs);
    t.ok(total > 20 * runs, `${total} hits agree`);
  });

  await t.test('counts are those of the listed hits, with edges, filters, markers and any encoding', async (t) => {
    const text = gen.input(fc.oneof({ weight: 60, arbitrary: gen.word }, fc.constantFrom('.', 'gitleaks:allow')), {
      invalid: true,
      longestRun: 100,
    });
    const marked = (encoding) => text.map((bytes) => Buffer.from(`\ufeff${bytes}`, encoding));
    const inputs = fc.array(fc.oneof({ weight: 6, arbitrary: text }, marked('utf8'), marked('utf16le')), {
      minLength: 1,
      maxLength: 3,
    });
    let total = 0;
    const property = fc.asyncProperty(
      rulesOf(anyRule, 8),
      inputs,
      tuning,
      seldom(fc.constant(true)),
      async (rules, inputs, sizes, inlineAllow) => {
        server.service.tuning = usual;
        const listed = await server.scan(rules, inputs, { inlineAllow });
        fc.pre(listed.status === 200);
        server.service.tuning = sizes;
        assert.deepEqual(
          countsOf(await server.scan(rules, inputs, { inlineAllow, countOnly: true })),
          countsOf(listed),
        );
        total += listed.hits.length;
      },
    );
    await check(property, runs);
    t.ok(total > 20 * runs, `${total} hits agree`);
  });
});

await t.test('rules that overlap themselves are counted right at every cut, in files and in an upload', async (t) => {
  const root = temporaryFolder(t);
  const server = await startServer(t, { roots: [root] });
  const rules = [
    ...['a', 'aa', 'aaa', 'ab', 'aba'].map((literal) => ({ id: literal, literal })),
    { id: 'folded', literal: 'kk', caseInsensitive: true },
    { id: 'pair', regex: 'aa' },
    { id: 'quoted', regex: 'b[^b]*b' },
  ];
  const text = Buffer.from(`${'a'.repeat(131)}${'ab'.repeat(41)}${'k\u212aK'.repeat(25)}${'a'.repeat(70)}`);
  writeFileSync(join(root, 'one'), text);
  writeFileSync(join(root, 'two'), text);
  await server.put('runs', ...rules);
  const expected = (times) => withHits(rules.map((rule) => [rule.id, times * re2jsMatcher(rule)(text).length]));
  for (const maxCandidates of [64, 262_144]) {
    for (const batchBytes of [7, 33, 34, 35, 64, 101, 102, 103, 2000]) {
      server.service.tuning = { ...server.service.tuning, batchBytes, maxCandidates, marginBytes: 0, segmentBytes: 32 };
      const files = await server.scan('runs', [{ path: root }], { countOnly: true });
      const upload = await server.upload('runs?countOnly=true', inChunks(text, 50));
      t.same(
        [files.summary.hitsByRule, upload.summary.hitsByRule],
        [expected(2), expected(1)],
        `pieces of ${batchBytes}`,
      );
    }
  }
});

function rowsOf(table) {
  return Array.from({ length: rowCountOf(table) }, (_, row) =>
    [KEY, COUNT].map((column) => cellOf(table, row, column)),
  );
}

await t.test('a piece has one row for each rule, and single matches only at its start', async (t) => {
  const { batch, options } = executorFor([
    { id: 'a', literal: 'needle' },
    { id: 'b', regex: '\\d+', allow: [{ regexes: ['7'] }] },
  ]);
  const text = 'needle 1 7 ....\n'.repeat(100);
  const rowsFrom = async (start) =>
    rowsOf(
      (await batch([[pieceOf(text, options({ countOnly: true }), { start })]], { segmentBytes: 32 })).scans[0].table,
    ).join(' ');
  t.equal(await rowsFrom(0), '0,100 1,100');
  t.equal(await rowsFrom(16), '0,1 0,1 0,97 1,1 1,0 1,1 1,0 1,97');
});

await t.test('the counter of literals loses nothing when its cache is emptied', async (t) => {
  let total = 0;
  const property = fc.property(
    fc.array(phrase, { minLength: 1, maxLength: 30 }),
    fc.boolean(),
    gen.input(gen.word),
    fc.constantFrom(0, 300),
    (literals, caseInsensitive, input, cacheWords) => {
      const rules = literals.map((literal, i) => ({ id: `r${100 + i}`, literal, caseInsensitive }));
      const counter = new LiteralCounter(buildSet([{ rules }]), [...rules.keys()], cacheWords);
      const table = new HitTableBuilder(false, Infinity);
      table.mergeRowsFrom(0);
      if (input.length > 0) counter.count(Haystack.ofBytes(input), 0, input.length, table);
      const rows = rowsOf(table.finish());
      assert.deepEqual(withHits(rows), withHits(rules.map((rule, i) => [i, re2jsMatcher(rule)(input).length])));
      total += rows.length;
    },
  );
  check(property, 60);
  t.ok(total > 100, `${total} counts agree`);
});

await t.test('a swept piece checks the edges of whole words and indicators', async (t) => {
  const { batch, options } = executorFor([
    { id: 'a', literal: 'ab', wholeWord: true },
    { id: 'b', literal: 'k.b', indicator: true, caseInsensitive: true },
    // With so many candidates, the batch is crowded unless it is swept.
    ...['c', 'd', 'e'].map((id) => ({ id, literal: '!' })),
  ]);
  const text = `${'!'.repeat(2000)}${' ab abb _ab ab. \u212a.B k.b.c k.b- k.b. ak.b'.repeat(10)}`;
  const [{ table }] = (await batch([[pieceOf(text, options({ countOnly: true }))]], { maxCandidates: 64 })).scans;
  t.same(withHits(rowsOf(table)), { 0: 20, 1: 20, 2: 2000, 3: 2000, 4: 2000 });
});
