import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import t from 'tap';
import { rewritePattern } from '../../dist/src/rules/yaml/pattern.js';
import { workspace } from '../support/cli.js';
import { startServer } from '../support/server.js';
import { needsShared, readShared, SHARED } from '../support/shared-data.js';

const server = await startServer(t);
const put = (yaml, query = '') => server.call('PUT', `/v1/rulesets/yaml?format=yaml${query}`, yaml);

const RULES = String.raw`rules:
  - name: Corp token
    id: corp.1
    pattern: |
      (?xi)
      (corp) \ +     # the name, and (spaces)
      (?P<TOKEN> [a-z0-9#]{8} )  (?# the secret )
    min_entropy: 2.0
    confidence: Medium
    categories: [api]
    pattern_requirements: { min_digits: 2, min_uppercase: 1, ignore_if_contains: [test] }
    validation: { type: Http, content: { request: { url: 'x' } } }
    examples: ['corp Ab12cd#4']
    negative_examples: ['corp Abcdefg1', 'corp ab12cd34', 'corp A1A1A1A1', 'corp TEST12ab']
  - { name: Its id, id: corp.2, pattern: 'id-(\d+)', visible: false, examples: [id-1] }
`;

await t.test('patterns are rewritten in the syntax of RE2', async (t) => {
  const cases = [
    ['(?x) a b # c\n d', 'abd'],
    ['a b(?x: c d ) e # f', 'a b(?:cd) e # f'],
    ['(?xi) [ #] \\# \\  (?-x) a', '(?i)[ #]\\#  a'],
    ['(?x) a{ 1, 2 } (?#(x) [[:alpha:]\\]] \\x{41}', 'a{1,2}[[:alpha:]\\]]\\x{41}'],
    ['[(]{20,1024}?', '[(]{20,1000}?[(]{0,24}?'],
    ['(?:ab){1500,}', '(?:ab){1000,1000}(?:ab){500,}'],
    ['(a){2000}', '(a){2000}'],
  ];
  for (const [pattern, regex] of cases) t.equal(rewritePattern(pattern).regex, regex);
});

await t.test('a rule keeps its filters, and a hidden one is not reported', async (t) => {
  t.match((await put(RULES)).body, { ruleCount: 2, warnings: { length: 0 } });
  const { body } = await server.scan('yaml', ['corp Abcdefg1 corp ab12cd34 corp TEST12ab id-1\nCORP  Ab12cd#4']);
  t.match(body.hits, { length: 1, 0: { line: 2, secret: { start: 53, end: 61 }, metadata: { confidence: 'medium' } } });
  const got = (await server.call('GET', '/v1/rulesets/yaml')).body;
  t.match(got.rules[0], { description: 'Corp token', tags: ['api', 'confidence:medium'] });
  t.equal((await server.call('PUT', '/v1/rulesets/copy', got)).body.digest, got.digest);
});

await t.test('with several groups and no `token`, characters are counted in the whole match', async (t) => {
  await put("rules: [{ id: a, pattern: '(?P<user>[a-z]+):(?P<pass>\\w+)', pattern_requirements: { min_digits: 1 } }]");
  t.match((await server.scan('yaml', ['ann:abc ann:abc1'])).body.hits, { length: 1, 0: { start: 8 } });
});

await t.test('with several named groups and no `token`, the entropy is that of the whole match', async (t) => {
  await put("rules: [{ id: a, pattern: '(?P<password>\\w+)@(?P<host>\\w+)', min_entropy: 3 }]");
  const { hits } = await server.scan('yaml', ['aaab@aaab aaab@cdefghijklm']);
  t.match(hits, { length: 1, 0: { secret: { start: 10, end: 14 } } });
});

await t.test('the line feed that ends a block is not part of its pattern', async (t) => {
  await put('rules:\r\n- id: a\r\n  pattern: |\r\n    key_\\d\r\n');
  t.match((await server.scan('yaml', ['key_1 a'])).body.hits, [{ start: 0, end: 5 }]);
});

await t.test('joined files load, and faults are named', async (t) => {
  const joined = await put(`${RULES}${RULES}---\nrules: [{ id: b, pattern: b, colour: red }]`);
  t.match(joined.body, { ruleCount: 5, warnings: [{ message: /"colour"/ }, { message: /"corp.1~2"/ }, {}] });
  const bad = 'rules: [{ id: a, pattern: "(?=a)" }, { id: b }, { pattern: c }, { id: d, pattern: d }]';
  t.match((await put(bad, '&skipInvalid')).body, {
    ruleCount: 1,
    rejected: [{ ruleId: 'b', message: /no `pattern`/ }, { ruleId: '(rule 3)' }, { ruleId: 'a', message: /lookahead/ }],
  });
  for (const file of ['rules: [', 'a', 'rules: 1', 'other: 1', ''])
    t.equal((await put(file, '&skipInvalid')).status, 422);
});

await t.test('`rules test`, and a folder as --rules', async (t) => {
  const json = [{ id: 'own', regex: 'own\\d', examples: ['own1', 'own'], negativeExamples: ['own2'] }];
  const files = { 'rules/a.yml': RULES, 'rules/sub/b.json': JSON.stringify(json), 'a.txt': 'corp Ab12cd34 own3' };
  const { run, scan, write } = workspace(t, files);
  t.match(await run(['rules', 'test', 'rules/a.yml']), { status: 0, stdout: /2 rules passed, 0 failed/ });
  const stdout = /own: example 2 does not match\n.*own: negative example 1 has a hit\n.*2 rules passed, 1 failed/;
  t.match(await run(['rules', 'test', 'rules']), { status: 1, stdout });
  t.same((await scan(['.', '--rules', 'rules'])).summary.hitsByRule, { 'corp.1': 1, own: 1 });
  write({ 'rules/c.yml': 'rules: [' });
  t.match(await run(['scan', '.', '--rules', 'rules', '--skip-invalid']), {
    status: 2,
    stderr: /"c.yml": not valid YAML/,
  });
});

await t.test("Titus' rules load and match their own examples", needsShared, async (t) => {
  const names = readdirSync(join(SHARED, 'rules/titus'));
  const text = names.map((name) => readShared(`rules/titus/${name}`, 'utf8')).join('\n');
  const written = text.match(/^ *(?:- +)?pattern:/gm).length;
  const { stdout } = await workspace(t).run(['rules', 'test', join(SHARED, 'rules/titus')]);
  const counts = /(\d+) rules passed, (\d+) failed, 0 without examples, 0 errors/.exec(stdout);
  t.equal(Number(counts[1]) + Number(counts[2]), written, 'all load');
  const failing = (reason) => new Set(stdout.match(new RegExp(`\\S+(?=: example \\d+ ${reason})`, 'g'))).size;
  t.ok(failing('does not match') <= 0.02 * written, 'at least 98% match all their examples');
  // Such as `min_uppercase: 1` beside examples in lower case.
  t.ok(failing('matches, but') <= 43, 'no more than these contradict their own filters');
});
