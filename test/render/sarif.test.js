import t from 'tap';
import { Output } from '../../dist/src/render/output.js';
import { VERSION } from '../../dist/src/base/package-files.js';
import { buildSet } from '../../dist/src/rules/build-set.js';
import { findNotes } from '../../dist/src/rules/rule-set.js';
import { submit } from '../support/jobs.js';
import { isProblem } from '../support/requests.js';
import { runOf, sarifErrorsOf } from '../support/sarif.js';
import { startServer, temporaryFolder, TOKEN, TOKEN_RULE } from '../support/server.js';

const SARIF = { accept: 'application/sarif+json' };
const RULE = { ...TOKEN_RULE, description: 'A {token}', severity: 'high', tags: ['a', 'a', 'security'] };
const placeOf = ({ locations }) => locations[0].physicalLocation;

await t.test('SARIF from the service', async (t) => {
  const server = await startServer(t, { roots: [temporaryFolder(t)], limits: { maxJsonHits: 12, maxInput: 1000 } });
  await server.put('tokens', RULE, { id: 'plain', literal: 'zz' }, { id: 'unused', literal: 'qq' });
  const inputs = [{ name: 'a.env', text: `a\né ${TOKEN} ${TOKEN} zz` }];

  await t.test('results and the rules that hit', async (t) => {
    const { headers, body, text } = await server.scan('tokens', inputs, {}, SARIF);
    const [{ fingerprint }] = (await server.scan('tokens', inputs)).hits;
    t.match(headers['content-type'], /^application\/sarif\+json/);
    const { results, tool, columnKind, invocations } = runOf(t, body);
    t.same([columnKind, tool.driver.version], ['unicodeCodePoints', VERSION]);
    t.same(invocations, [{ executionSuccessful: true, toolExecutionNotifications: [] }]);
    t.same(placeOf(results[0]), {
      artifactLocation: { uri: 'a.env' },
      region: { startLine: 2, startColumn: 3, endLine: 2, endColumn: 15, byteOffset: 5, byteLength: 12 },
    });
    t.same(
      results.map(({ ruleIndex, level }) => `${tool.driver.rules[ruleIndex].id} ${level}`),
      ['T error', 'T error', 'plain warning'],
    );
    t.strictSame(results[0].partialFingerprints, { 'hitstream/v1': fingerprint });
    t.equal(results[0].message.text, 'A {{token}}');
    t.equal(tool.driver.rules.length, 2);
    t.equal(tool.driver.rules[0].fullDescription.text, 'A {token}');
    t.same(tool.driver.rules[0].properties, { tags: ['security', 'a'], 'security-severity': '8.0' });
    t.notOk(text.includes(TOKEN), 'the secret is not shown');
    t.ok(sarifErrorsOf({ ...body, runs: [{ results }] }).length > 0, 'the schema can refuse a log');

    const revealed = runOf(t, (await server.scan('tokens', inputs, { reveal: true }, SARIF)).body);
    t.same(placeOf(revealed.results[0]).region.snippet, { text: TOKEN });
    t.same(runOf(t, (await server.upload('tokens', 'clean', SARIF)).body).results, []);
  });

  await t.test('any name is a relative reference', async (t) => {
    const uris = {
      'a b/#1?.txt': 'a%20b/%231%3F.txt',
      '100%41': '100%2541',
      'C:\\x\\é': 'C%3A%5Cx%5C%C3%A9',
      'a.zip!d/[b]': 'a.zip!d/%5Bb%5D',
      '//host/x': '/%2Fhost/x',
      'lone\ud800\n': 'lone%EF%BF%BD%0A',
    };
    const named = Object.keys(uris).map((name) => ({ name, text: TOKEN }));
    const { results } = runOf(t, (await server.scan('tokens', named, {}, SARIF)).body);
    t.same(
      results.map((result) => placeOf(result).artifactLocation.uri),
      Object.values(uris),
    );
  });

  await t.test('skips and caps are notifications, and a failure is an error', async (t) => {
    const run = runOf(t, (await server.scan('tokens', [{ path: 'gone' }, 'zz'.repeat(13)], {}, SARIF)).body);
    t.same([run.results.length, run.properties.status], [12, 'partial']);
    t.match(run.invocations[0].toolExecutionNotifications, [
      { descriptor: { id: 'unreadable' }, locations: [{ physicalLocation: { artifactLocation: { uri: 'gone' } } }] },
      { descriptor: { id: 'left-out' }, message: { text: /leaves out 1 of/ } },
    ]);
    const capped = runOf(t, (await server.scan('tokens', ['zzzz'], { maxHitsPerRule: 1 }, SARIF)).body);
    t.match(capped.invocations[0].toolExecutionNotifications, [
      { descriptor: { id: 'truncated' }, message: { text: /plain/ } },
    ]);
    isProblem(t, await server.upload('tokens', TOKEN.repeat(100), SARIF), 413, 'limit_exceeded');
  });

  await t.test('a job, with its set and after the set has gone', async (t) => {
    const id = await submit(server, { ruleset: 'tokens', inputs });
    const read = async () => runOf(t, (await server.call('GET', `/v1/jobs/${id}/hits`, undefined, SARIF)).body);
    t.same(await read(), (await server.scan('tokens', inputs, {}, SARIF)).body.runs[0]);
    await server.call('DELETE', '/v1/rulesets/tokens');
    const { results, tool } = await read();
    t.equal(results.length, 3);
    t.has(tool.driver.rules[0], { id: 'T', properties: { 'security-severity': '8.0' } });
  });
});

await t.test('a log stays within what code hosts take, and keeps the most severe', async (t) => {
  const server = await startServer(t);
  const tags = ['secret', ...'abcdefghijklmnop'];
  const rules = [
    { id: 'low', literal: 'l', severity: 'low' },
    { id: 'none', literal: 'n', description: '{'.repeat(3000), tags },
    { id: 'critical', literal: 'c', severity: 'critical', tags: ['secret', 'pii'] },
  ];
  const countsOf = ({ results }) => rules.map(({ id }) => results.filter(({ ruleId }) => ruleId === id).length);
  const inputs = [{ text: `${'l'.repeat(26_000)}n` }, { text: `${'l'.repeat(10)}cc` }];
  await server.put('three', ...rules);
  const id = await submit(server, { ruleset: 'three', inputs });
  for (const { body } of [
    await server.scan(rules, inputs, {}, SARIF),
    await server.call('GET', `/v1/jobs/${id}/hits`, undefined, SARIF),
  ]) {
    const [run] = body.runs;
    t.same(countsOf(run), [4997, 1, 2]);
    t.same([run.results[4996].ruleId, run.results[4997].message.text.length], ['low', 2048]);
    t.has(run.properties, { status: 'partial', hits: 26_013, leftOut: 21_013 });
    t.same(
      run.tool.driver.rules.map(({ properties }) => properties.tags.join(' ')),
      ['security secret pii', 'security external/cwe/cwe-798 cwe-798 secret a b c d e f', 'security'],
    );
  }

  const { text, body } = await server.scan(rules, [`${'é'.repeat(1500)}${'l'.repeat(3000)}c`], { reveal: true }, SARIF);
  const [low, , critical] = countsOf(body.runs[0]);
  t.ok(Buffer.byteLength(text) <= 10_000_000 && low > 1000, `${Buffer.byteLength(text)} bytes`);
  t.same([critical, body.runs[0].properties.leftOut], [1, 3000 - low]);
});

await t.test('sets that share a rule id, in a scan that was cancelled', async (t) => {
  const names = ['one', 'two'];
  const set = buildSet(names.map((name) => ({ name, rules: [{ ...TOKEN_RULE, description: `of ${name}` }] })));
  const output = new Output(SARIF.accept, undefined, (ruleId, ruleset) => findNotes(set, ruleId, ruleset));
  const hit = { ruleId: 'T', input: 'a', start: 0, end: 1, line: 1, column: 1, endLine: 1, endColumn: 2 };
  output.hits(names.map((ruleset) => ({ ...hit, fingerprint: 'f', ruleset })));
  const error = { code: 'cancelled', detail: 'The job was cancelled.' };
  output.summary({ status: 'cancelled', skipped: [], truncatedRules: [], error });
  const { results, tool, invocations } = runOf(t, JSON.parse(output.take()));
  t.same(
    results.map(({ ruleIndex }) => tool.driver.rules[ruleIndex].shortDescription.text),
    ['of one', 'of two'],
  );
  t.has(invocations, [{ executionSuccessful: false, toolExecutionNotifications: [{ level: 'error' }] }]);
});
