import { mkdirSync, readdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import t from 'tap';
import { startStoppable } from '../support/jobs.js';
import { isProblem } from '../support/requests.js';
import { startServer, temporaryFolder, TOKEN, TOKEN_RULE } from '../support/server.js';

const BASE = "[[rules]]\nid = 'base'\nregex = 'b[0-9]'\n";
const CHILD = "[extend]\nuseDefault = true\n[[rules]]\nid = 'child'\nregex = 'c[0-9]'\n";

function folderOf(t, files) {
  const folder = temporaryFolder(t);
  for (const [name, text] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), text);
  }
  return folder;
}

const server = await startServer(t);
const putFile = (path, file) => server.call('PUT', `/v1/rulesets/${path}`, file);
const read = async (name, from = server) => (await from.call('GET', `/v1/rulesets/${name}`)).body;
const idsIn = async (name, from) => (await read(name, from)).rules.map((rule) => rule.id);
const found = ({ hits }) => hits.map(({ ruleset, ruleId, start }) => `${ruleset}/${ruleId}@${start}`);

await t.test('filters and the dialect come back as they were sent', async (t) => {
  const allow = [{ stopwords: ['x'], paths: ['^test/'], condition: 'AND', regexTarget: 'line', regexes: ['y'] }];
  const required = [{ withinLines: 0, id: 'b' }];
  const rules = [
    { id: 'a', regex: '(a)', secretGroup: 1, minEntropy: 1.5, validator: 'luhn', keywords: ['k'], allow, required },
    { id: 'b', literal: 'b.c', indicator: true, skipReport: true },
    { id: 'c', path: '\\.p12$' },
  ];
  const sent = { rules, allow, dialect: 'gitleaks' };
  const { body } = await putFile('full', sent);
  const got = await read('full');
  t.strictSame(got, { ...body, ...sent });
  const again = await putFile('again', { rules: got.rules, allow: got.allow, dialect: got.dialect });
  t.equal(again.body.digest, body.digest);
  t.not((await putFile('again', { rules, allow })).body.digest, body.digest);

  const inputs = [{ text: 'a' }];
  for (const route of ['/v1/scan', '/v1/jobs']) {
    const bad = await server.call('POST', route, { rules: [TOKEN_RULE], allow: [{ regexes: ['('] }], inputs });
    t.match(bad.body.errors, [{ ruleId: '(allowlist)' }]);
    isProblem(
      t,
      await server.call('POST', route, { ruleset: 'full', allow, inputs }),
      400,
      'invalid_request',
      /`rules`/,
    );
  }
});

await t.test('what is read can be sent back, unless it is only a page', async (t) => {
  for (const name of ['full', 'secrets', 'pii']) {
    const got = await read(name);
    t.equal((await putFile('copy', got)).body.digest, got.digest, name);
  }
  isProblem(t, await putFile('copy', await read('full?limit=2')), 400, 'invalid_request', /one page/);
});

await t.test('indicators', async (t) => {
  const { body } = await putFile(
    'iocs?format=indicators',
    ' Evil[.]com\t\nevil.COM\n  # note\n10[.]0.0.1\u200b\n0.0.0.0 a.b\na b',
  );
  t.same(await idsIn('iocs'), ['10.0.0.1', 'Evil.com', 'a b', 'a.b']);
  t.same((await read('iocs')).rules[1], {
    id: 'Evil.com',
    literal: 'Evil.com',
    caseInsensitive: true,
    indicator: true,
  });
  t.match(body.warnings, [{ ruleId: 'a b', message: /line 6 .* as it stands/ }]);
  t.equal((await putFile('iocs?format=indicators', 'É\né\nİ\ni\u0307')).body.ruleCount, 3, 'only equal rules merge');
});

await t.test('a gitleaks file', async (t) => {
  isProblem(
    t,
    await putFile('mine?format=gitleaks', CHILD),
    422,
    'invalid_rules',
    /--gitleaks-default.*rulesets\/gitleaks/,
  );
  const byPath = `[extend]\npath = '${join(folderOf(t, { 'base.toml': BASE }), 'base.toml')}'\n${BASE}`;
  isProblem(t, await putFile('mine?format=gitleaks&skipInvalid', byPath), 422, 'invalid_rules', /command line/);
  isProblem(t, await putFile('mine?format=gitleaks&bytes', BASE), 400, 'invalid_request', /`\?bytes`/);

  const partly = `colour = 1\n${BASE}[[rules]]\nid = 'bad'\nregex = 'a('`;
  t.equal((await putFile('gitleaks?format=gitleaks', partly)).status, 422);
  t.match((await putFile('gitleaks?format=gitleaks&skipInvalid', partly)).body, {
    ruleCount: 1,
    rejected: [{ ruleId: 'bad', offset: 1 }],
    warnings: [{ message: /"colour"/ }],
  });
  await putFile('mine?format=gitleaks', CHILD);
  t.same([await idsIn('mine'), (await read('mine')).dialect], [['base', 'child'], 'gitleaks']);
});

await t.test('several sets in one scan', async (t) => {
  await server.put('one', { id: 'same', literal: 'aa' });
  await server.put('two', { id: 'same', literal: 'a' });
  const both = ['one/same@0', 'two/same@0', 'two/same@1'];
  t.same(found(await server.scan('one,two', ['aa'])), both);
  const untidy = await server.upload('two,%20one,,two,', 'aa');
  t.same([found(untidy), untidy.summary.ruleset, untidy.summary.hitsByRule], [both, 'two,one', { same: 3 }]);
  t.equal((await server.scan('one, one', ['aa'])).hits.length, 1);
  isProblem(t, await server.scan('one,three', ['aa']), 404, 'ruleset_not_found', /"three"/);
  isProblem(t, await server.scan(' , ', ['aa']), 404, 'ruleset_not_found');

  await server.put('two', { id: 'new', literal: 'b' });
  t.same(found(await server.scan('one,two', ['aab'])), ['one/same@0', 'two/new@2']);
});

await t.test('built-in sets are listed and read, but not changed', async (t) => {
  const { rulesets } = (await server.call('GET', '/v1/rulesets')).body;
  for (const name of ['pii', 'secrets']) {
    const { rules, digest } = await read(name);
    t.match(
      rulesets.find((set) => set.name === name),
      { digest, ruleCount: rules.length },
    );
    isProblem(t, await server.call('DELETE', `/v1/rulesets/${name}`), 409, 'ruleset_reserved', /built-in/);
  }
});

await t.test('what is stored outlives its base, its members and the process', async (t) => {
  const dataDir = temporaryFolder(t);
  const rulesDir = folderOf(t, { 'words.literals': 'word' });
  const gitleaksDefault = join(folderOf(t, { 'default.toml': BASE }), 'default.toml');
  const first = await startStoppable(t, { dataDir, rulesDir, gitleaksDefault });
  await first.call('PUT', '/v1/rulesets/child?format=gitleaks', CHILD);
  await first.put('tokens', TOKEN_RULE);
  await first.call('PUT', '/v1/rulesets/wider', { extends: ['child', 'tokens'], omit: { ids: ['base'] } });
  // From here on jobs are accepted, and left for the next start.
  await first.service.jobs.stop();
  const text = `${TOKEN} word 4111 1111 1111 1111`;
  const jobs = [];
  for (const list of ['tokens,words,pii', 'words'])
    jobs.push((await first.call('POST', `/v1/jobs/upload/${list}`, text)).body);
  const expected = [(await first.upload('tokens,words,pii', text)).hits, (await first.upload('words', text)).hits];
  t.same(new Set(expected[0].map((hit) => hit.ruleset)), new Set(['tokens', 'words', 'pii']));
  await first.put('tokens', { id: 'other', literal: 'other' });
  await first.stop();
  t.ok(readdirSync(join(dataDir, 'compiled')).length > 0);

  const second = await startStoppable(t, { dataDir });
  for (const [i, { id }] of jobs.entries()) t.same((await second.call('GET', `/v1/jobs/${id}/hits`)).hits, expected[i]);
  t.same(await idsIn('child', second), ['base', 'child']);
  t.same((await second.upload('wider', 'b1 c1 other')).summary.hitsByRule, { child: 1, other: 1 });
  await second.stop();
  const clash = { dataDir, rulesDir: folderOf(t, { 'tokens.literals': 'a' }) };
  await t.rejects(startServer(t, clash), /a stored set is already named "tokens"/);
});

await t.test('--rules-dir', async (t) => {
  const rulesDir = folderOf(t, {
    'child.toml': CHILD,
    'gitleaks.toml': BASE,
    'my.set.json': JSON.stringify({ rules: [TOKEN_RULE] }),
    'iocs.indicators.txt': 'a[.]b',
    'shapes.regexes': 'x+',
    'a.json': JSON.stringify({ extends: ['feed', 'many'], omit: { ids: ['one'] } }),
    'feed.csv': 'domain,note\nbad.test,x',
    'many/one.yml': 'rules: [{ id: one, pattern: a1 }]',
    'many/sub/two.yaml': 'rules: [{ id: two, pattern: a2 }]',
    'README.md': 'not rules',
    '.hidden.json': '{',
  });
  mkdirSync(join(rulesDir, 'old.json'));
  const own = await startServer(t, { rulesDir });
  const ids = await Promise.all(['child', 'my.set', 'iocs', 'shapes'].map((name) => idsIn(name, own)));
  t.same(ids, [['base', 'child'], ['T'], ['a.b'], ['line-1']]);
  t.same((await own.scan('a', ['a1 a2 bad.test'])).body.summary.hitsByRule, { two: 1, 'bad.test': 1 });
  t.match(own.logs.join(''), /README\.md/);
  isProblem(t, await own.put('iocs', TOKEN_RULE), 409, 'ruleset_reserved', /--rules-dir/);

  const bad = [
    [{ 'a.regexes': 'ok\nb(' }, /a\.regexes" cannot be used:\n {2}"line-2": missing/],
    [{ 'a.json': '{"rules": [{"id": "r", "regexp": "a"}]}' }, /"r": .*unknown field: "regexp"/],
    [{ 'a.txt': 'a' }, /"a\.txt" gives no format/],
    [{ 'a,b.literals': 'a' }, /a set's name/],
    [{ 'pii.literals': 'a' }, /already named "pii"/],
  ];
  for (const [files, message] of bad) await t.rejects(startServer(t, { rulesDir: folderOf(t, files) }), message);
  await t.rejects(startServer(t, { gitleaksDefault: join(rulesDir, 'none') }), /--gitleaks-default .*ENOENT/);
});
