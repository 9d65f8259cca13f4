import assert from 'node:assert/strict';
import fc from 'fast-check';
import t from 'tap';
import { chooseAnchor } from '../../dist/src/regex/anchor.js';
import { Haystack } from '../../dist/src/regex/haystack.js';
import { LeadTracer } from '../../dist/src/regex/lead-tracer.js';
import { leadAlong } from '../../dist/src/regex/lead.js';
import { parse } from '../../dist/src/regex/parse.js';
import { buildSet } from '../../dist/src/rules/build-set.js';
import { Matchers } from '../../dist/src/worker/matchers.js';
import { resolvePiece } from '../../dist/src/worker/resolve.js';
import { startServer } from '../support/server.js';

await t.test("an anchor's route gives its lead in a tree that was parsed anew", async (t) => {
  const leadLengths = {
    'needle\\d+': [0, 0],
    '[a-z]{2,5}needle': [2, 5],
    '([a-z](\\d{3}(needle)))x': [4, 4],
    '[a-z](?:\\d{2}needle|\\w{7}haystack)': [3, 8],
    '[a-z](?:\\d{2}needle)+': [3, 3],
    '[a-z]+(?:\\d(?:\\wneedle|\\w{4}haystack)){2}': [3, Infinity],
  };
  for (const [pattern, expected] of Object.entries(leadLengths)) {
    const lead = leadAlong(parse(pattern), structuredClone(chooseAnchor(parse(pattern)).route));
    t.same([lead.minLength, lead.maxLength], expected, pattern);
  }
});

await t.test('a branch takes the keys of an earlier one, although its own would be rarer', async (t) => {
  const keysOf = (pattern) => chooseAnchor(parse(pattern)).keys.map((key) => String.fromCodePoint(...key));
  t.same(keysOf('\\wtest.{1,8}value:'), ['lue:']);
  t.same(keysOf('test|\\wtest.{1,8}value:'), ['test']);
});

await t.test('the rough trace of a lead goes at least as far back as the exact one', async () => {
  const part = fc.constantFrom(
    ...['a', 'é', '[ab]+', '\\s*', '\\b', 'b{2,6}', '(?m:^)', '(?:ab|é )*'],
    ...['.{0,32}', '(?s:.){1,40}?', '[a ]{0,33}', '(?:b.{0,32})+'],
  );
  const row = fc.array(part, { minLength: 1, maxLength: 4 }).map((parts) => parts.join(''));
  const fork = fc.array(row, { minLength: 2, maxLength: 3 }).map((rows) => `(${rows.join('|')})`);
  const leads = fc.array(fc.oneof(part, fork), { minLength: 1, maxLength: 4 }).map((parts) => parts.join(''));
  const run = fc.tuple(fc.constantFrom(...'aab é\n'), fc.constantFrom(1, 1, 1, 2, 45));
  const texts = fc.array(run, { minLength: 10, maxLength: 20 });
  const property = fc.property(leads, texts, (lead, runs) => {
    const bytes = Buffer.from(runs.map(([char, count]) => char.repeat(count)).join(''));
    const [haystack, tree] = [Haystack.ofBytes(bytes), parse(lead)];
    const tracer = new LeadTracer(tree, {});
    for (let end = 1; end <= bytes.length; end += 7)
      for (let limit = tracer.earliestStart(haystack, 0, end) + 1; limit <= end; limit++)
        assert.ok(tracer.mayStartBefore(haystack, limit, end), `from before ${limit} up to ${end}`);
  });
  fc.assert(property, { seed: 1, numRuns: 150 });
});

const [PROSE] = fc.sample(fc.string({ unit: fc.constantFrom(...'aab: '), minLength: 9000, maxLength: 9000 }), {
  seed: 1,
  numRuns: 1,
});

/** The hits of a regex in pieces of a text, whose anchors are at each `ZQXJ`, and the memory that its automata took. */
function resolveInPieces(regex, text, pieceBytes) {
  const matchers = new Matchers(buildSet([{ rules: [{ id: 'r', regex }] }]));
  const haystack = Haystack.ofBytes(Buffer.from(text + '.'.repeat(4000)));
  const anchors = new Map([[0, Uint32Array.from([...text.matchAll(/ZQXJ/g)].flatMap(({ index }) => [index, 0]))]]);
  let hits = 0;
  const sink = { add: (_rule, _start, end) => (hits++, end) };
  for (let start = 0; start < text.length; start += pieceBytes) {
    const [end, trustedEnd] = [start + pieceBytes, start + pieceBytes + 2048];
    resolvePiece({ start, end, trustedEnd, haystack, anchors, origin: 0, beginFor: () => 0 }, matchers, sink);
  }
  return { hits, kib: matchers.memoryBytes / 1024 };
}

await t.test('wide gaps in a lead take few states at a cut', async (t) => {
  const { hits, kib } = resolveInPieces('a:(?s:.){0,100}?\\s+\\w+:(?s:.){0,200}?ZQXJ', PROSE, 1500);
  t.equal(hits, 0);
  t.ok(kib < 300, `${kib} KiB`);
});

await t.test('a wide gap before an anchor takes few states, although matches could start all over it', async (t) => {
  const { hits, kib } = resolveInPieces('\\w.{0,100}ZQXJ', PROSE.replace(/.{450}/g, '$&ZQXJ\n'), 10_000);
  t.equal(hits, 20);
  t.ok(kib < 1500, `${kib} KiB`);
});

await t.test('matches with wide gaps before their anchors are found across cuts', async (t) => {
  const regex = '[xy]\\d+(?s:.){0,60}?\\s+[xy]+:(?s:.){0,40}?rarest_word';
  const filler = (length) => 'é '.repeat(length).slice(0, length);
  const lines = [0, 20, 39, 40, 41].map(
    (gap) => `x${'1'.repeat(30 * gap + 1)}${filler(gap)}${' '.repeat(200)}yy:${filler(gap)}rarest_word\n`,
  );
  const text = lines.join('');
  const expected = lines.slice(0, 4).map((line) => {
    const start = Buffer.byteLength(text.slice(0, text.indexOf(line)));
    return [start, start + Buffer.byteLength(line) - 1];
  });
  t.ok(chooseAnchor(parse(regex)).lead.maxLength === Infinity);
  const server = await startServer(t, { backend: 'cpu', workers: 1, tuning: { batchBytes: 300, marginBytes: 400 } });
  const { hits } = await server.scan([{ id: 'far', regex }], [text]);
  t.same(
    hits.map(({ start, end }) => [start, end]),
    expected,
  );
});

await t.test('a match that starts before a cut is found, although its anchor lies beyond the margin', async (t) => {
  for (const regex of ['=.*ZQXJ', '=[a-z]+ZQXJ', '=.{0,40}a*ZQXJ', '(?:=a*|_.{0,40})ZQXJ'])
    for (const before of [1, 10, 500])
      t.equal(resolveInPieces(regex, `${'\n'.repeat(5000 - before)}=${'a'.repeat(3000)}ZQXJ`, 5000).hits, 1, regex);
});
