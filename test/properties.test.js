// Generated rules, inputs, segment sizes and batch cuts: every field of every hit must equal an independent matcher's.
import assert from 'node:assert/strict';
import fc from 'fast-check';
import t from 'tap';
import * as gen from './support/generators.js';
import { needsOracle, ORACLE } from './support/oracle.js';
import { askOracle, backtrackingMatcher, expectedHits, re2jsMatcher } from './support/reference.js';
import { onEachBackend, startServer } from './support/server.js';

const OPENERS = ['(', '(?:', '(?i:', '(?m:', '(?s:', '(?U:', '(?-i:'];
const phrase = (words) => fc.array(words, { minLength: 1, maxLength: 4 }).map((parts) => parts.join(''));
const rulesOf = (...kinds) =>
  fc
    .array(fc.oneof(...kinds.map((kind) => fc.record({ ...kind, caseInsensitive: fc.boolean() }))), {
      minLength: 4,
      maxLength: 12,
    })
    .map((rules) => rules.map((rule, i) => ({ id: `r${i}`, ...rule })));
const inputsOf = (...args) => fc.array(gen.input(...args), { minLength: 1, maxLength: 3 });

const textPattern = (...extra) =>
  gen.pattern({ words: gen.word, classes: [...gen.CLASSES, ...gen.WIDE_CLASSES, ...extra], openers: OPENERS });
const plainPattern = gen.pattern({ words: gen.asciiWord, classes: gen.CLASSES, openers: ['('], emptyLoops: false });

const farCases = fc
  .tuple(fc.array(gen.farMatch, { minLength: 4, maxLength: 8 }), fc.constantFrom('', '!', '\n', '!\n'))
  .map(([matches, between]) => [
    matches.map(({ regex }, i) => ({ id: `r${i}`, regex })),
    [matches, matches.toReversed()].map((some) => Buffer.from(some.map(({ text }) => text).join(between))),
  ]);

const SUITES = {
  're2js, on valid UTF-8': {
    cases: fc.tuple(
      rulesOf({ regex: textPattern() }, { regex: textPattern() }, { literal: phrase(gen.word) }),
      inputsOf(gen.word),
    ),
    runs: 30,
    matchersFor: () => re2jsMatcher,
  },
  're2js, on matches that reach far from their anchors': {
    cases: farCases,
    runs: 25,
    fewestHits: 200,
    matchersFor: () => re2jsMatcher,
  },
  'a backtracking matcher, with (?R), wholeWord and bytes': {
    cases: fc.tuple(
      rulesOf(
        { regex: plainPattern.map((source) => `(?mR)${source}`), wholeWord: fc.boolean(), bytes: fc.constant(true) },
        { literal: phrase(gen.asciiWord), wholeWord: fc.boolean(), bytes: fc.constant(true) },
      ),
      inputsOf(gen.word, { invalid: true, longestRun: 12 }),
    ),
    runs: 60,
    matchersFor: () => backtrackingMatcher,
  },
  'RE2 itself, with invalid bytes and \\C': {
    options: needsOracle,
    cases: fc.tuple(
      rulesOf(
        { regex: textPattern('\\C') },
        { regex: textPattern('\\C', '\\xe9', '[\\x80-\\xbf]'), bytes: fc.boolean() },
        { literal: phrase(gen.word.filter((word) => !word.includes('\n'))), bytes: fc.boolean() },
      ),
      inputsOf(gen.word, { invalid: true }),
    ),
    runs: 30,
    matchersFor: (rules, inputs) => askOracle(ORACLE, rules, inputs),
  },
};

await onEachBackend(t, async (t, backend) => {
  const server = await startServer(t, { backend });
  for (const [name, suite] of Object.entries(SUITES)) {
    await t.test(name, { ...suite.options }, async (t) => {
      let hitCount = 0;
      const property = fc.asyncProperty(suite.cases, gen.tuning, async ([candidates, inputs], tuning) => {
        const matcherFor = suite.matchersFor(candidates, inputs);
        const rules = candidates.filter(matcherFor);
        fc.pre(rules.length > 0);
        server.service.tuning = tuning;
        const { hits, summary, text } = await server.scan(rules, inputs, { reveal: true, decode: [] });
        assert.equal(summary?.status, 'complete', text.slice(0, 500));
        const expected = expectedHits(rules, inputs, matcherFor);
        for (let i = 0; i < Math.max(hits.length, expected.length); i++) {
          const rule = rules.filter(({ id }) => id === hits[i]?.ruleId || id === expected[i]?.ruleId);
          // Hits on long lines have tests of their own.
          if (hits[i] && expected[i]?.lineText === null) hits[i].lineText = null;
          assert.deepEqual({ hit: hits[i], rule }, { hit: expected[i], rule });
        }
        hitCount += hits.length;
      });
      await fc.assert(property, {
        ...gen.runs(suite.runs),
        includeErrorInReport: true,
        endOnFailure: !process.env.PROPERTY_SHRINK,
      });
      t.ok(hitCount > (suite.fewestHits ?? 5000), `${hitCount} hits agree`);
    });
  }
});
