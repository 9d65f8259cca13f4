import fc from 'fast-check';
import t from 'tap';
import { spansOf, startServer } from '../support/server.js';

const server = await startServer(t);

// Comparing afresh at each candidate would outlast the test's timeout.
await t.test('a long literal that nearly matches everywhere', async (t) => {
  const rules = [{ id: 'r', literal: `${'a'.repeat(60_000)}b`, caseInsensitive: true }];
  t.same(spansOf(await server.scan(rules, [`${'A'.repeat(1_000_000)}B`])), [[940_000, 1_000_001]]);
});

await t.test('a literal that overlaps itself hits where the same regex does', async (t) => {
  const flags = fc.record({ caseInsensitive: fc.boolean(), wholeWord: fc.boolean(), bytes: fc.boolean() });
  const units = fc.constantFrom('k', 'k-', 'ké', '😀k ');
  const breaks = fc.array(fc.tuple(fc.nat(400), fc.constantFrom('', 'x', 'x ', ' ', '\u212a', 'K')), { minLength: 4 });
  const samples = fc.sample(fc.tuple(flags, units, fc.constantFrom('', 'x'), breaks), { seed: 3, numRuns: 60 });
  const usual = server.service.tuning;
  let hitCount = 0;
  for (const [i, [flags, unit, ending, runs]] of samples.entries()) {
    server.service.tuning = i % 2 ? usual : { ...usual, batchBytes: 997, marginBytes: 0 };
    const literal = unit.repeat(100) + ending;
    const text = runs.map(([count, separator]) => unit.repeat(count) + separator).join('');
    const rules = [
      { id: 'literal', literal, ...flags },
      { id: 'regex', regex: literal, ...flags },
    ];
    const { hits } = await server.scan(rules, [text]);
    const [found, expected] = rules.map(({ id }) => spansOf({ hits: hits.filter(({ ruleId }) => ruleId === id) }));
    t.same(found, expected, JSON.stringify({ unit, ending, ...flags }));
    hitCount += expected.length;
  }
  t.ok(hitCount > 100, `${hitCount} hits`);
});
