import assert from 'node:assert/strict';
import fc from 'fast-check';
import { RE2JS } from 're2js';
import t from 'tap';
import { GroupFinder } from '../../dist/src/regex/groups.js';
import { Haystack } from '../../dist/src/regex/haystack.js';
import { countGroups, parse } from '../../dist/src/regex/parse.js';
import * as gen from '../support/generators.js';

await t.test("every group of every match is where Go's engine has it", async (t) => {
  const openers = ['(', '(', '(?:', '(?i:', '(?U:'];
  const patterns = gen.pattern({ words: gen.word, classes: gen.CLASSES, openers, emptyLoops: false });
  let groupCount = 0;
  const property = fc.property(fc.tuple(patterns, patterns), gen.input(gen.word, { longestRun: 9 }), (parts, bytes) => {
    const source = `(?:(${parts[0]})|z)+?(${parts[1]})?`;
    fc.pre(parse(parts[0]).minLength > 0);
    const finder = new GroupFinder(parse(source));
    for (const matcher = RE2JS.compile(source).matcher(new Uint8Array(bytes)); matcher.find();) {
      const slots = finder.find(Haystack.ofBytes(bytes), matcher.start(), matcher.end());
      assert.equal(countGroups(source), matcher.groupCount());
      for (let group = 1; group <= matcher.groupCount(); group++, groupCount++) {
        assert.deepEqual(
          [slots[2 * group] ?? -1, slots[2 * group + 1] ?? -1],
          [matcher.start(group), matcher.end(group)],
        );
      }
    }
  });
  fc.assert(property, { ...gen.runs(200), includeErrorInReport: true });
  t.ok(groupCount > 2000, `${groupCount} groups agree`);
});

await t.test('a group is found in a match far longer than the trail', async (t) => {
  const bytes = Buffer.from(`k=${'ab'.repeat(40_000)};${'c'.repeat(50_000)}!`);
  const slots = new GroupFinder(parse('(?:x(.*);.*|k=((a|b)+);c*)(!)')).find(Haystack.ofBytes(bytes), 0, bytes.length);
  t.same(Array.from(slots).slice(2), [undefined, undefined, 2, 80_002, 80_001, 80_002, 130_003, 130_004]);
});

await t.test('a group is found while the cache fills and is emptied', async (t) => {
  const letters = fc.sample(fc.constantFrom('a', 'b'), { seed: 1, numRuns: 40_000 }).join('');
  const bytes = Buffer.from(`(${letters}a${'b'.repeat(18)})`);
  const finder = new GroupFinder(parse('\\(([ab]*)a([ab]{18})\\)'));
  for (let round = 0; round < 2; round++) {
    t.same(finder.find(Haystack.ofBytes(bytes), 0, bytes.length).slice(2), [1, 40_001, 40_002, 40_020]);
    t.ok(finder.memoryBytes < 17 * 2 ** 20);
  }
});
