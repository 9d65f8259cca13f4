import t from 'tap';
import { bytesOf, eventsOf, isProblem, nextEvent } from '../support/requests.js';
import { NDJSON, spansOf, startServer, TOKEN, TOKEN_RULE } from '../support/server.js';

const server = await startServer(t);
const putList = (query, file, headers) => server.call('PUT', `/v1/rulesets/list?${query}`, file, headers);
const read = async (path) => (await server.call('GET', `/v1/rulesets${path}`)).body;
const idsIn = async (name) => (await read(`/${name}`)).rules.map((rule) => rule.id);
const hitIds = async (name, text) => (await server.upload(name, text)).hits.map((hit) => hit.ruleId);

await t.test('a set is created, read, replaced, listed and deleted', async (t) => {
  const noted = { id: 'mz', hex: '4d 5a', description: 'A program', severity: 'high', tags: ['pe'] };
  const created = await server.put('mine', noted, TOKEN_RULE);
  t.match(created, { status: 201, body: { name: 'mine', digest: /^[0-9a-f]{64}$/, ruleCount: 2 } });
  t.same(await read('/mine'), { ...created.body, rules: [TOKEN_RULE, noted] });
  t.same((await read('/mine?offset=1&limit=5')).rules, [noted]);
  t.same((await read('/mine?offset=9')).rules, []);
  t.equal((await server.upload('mine', 'MZ')).hits[0].severity, 'high');

  const reordered = await server.put('mine', TOKEN_RULE, noted);
  t.same([reordered.status, reordered.body.digest], [200, created.body.digest]);
  const replaced = await server.put('mine', TOKEN_RULE);
  t.not(replaced.body.digest, created.body.digest);
  t.same(
    (await read('')).rulesets.find(({ name }) => name === 'mine'),
    replaced.body,
  );

  t.equal((await server.call('DELETE', '/v1/rulesets/mine')).status, 204);
  for (const method of ['GET', 'DELETE']) {
    isProblem(t, await server.call(method, '/v1/rulesets/mine'), 404, 'ruleset_not_found', /"mine"/);
  }
});

await t.test('kinds of pattern, and their flags', async (t) => {
  const cases = [
    [{ literal: 'a.c' }, 'abc a.c', [[4, 7]]],
    [{ literal: 'aa' }, 'aaa', [[0, 2]]],
    [{ literal: 'key', caseInsensitive: true }, '\u212aEY', [[0, 5]]],
    [{ literal: 'a-a', wholeWord: true }, 'xa-a-a', [[3, 6]]],
    [{ regex: 'ab|abc', wholeWord: true }, 'abc', [[0, 3]]],
    [{ regex: '\\xff.', bytes: true }, [0x41, 0xff, 0xfe], [[1, 3]]],
    [{ regex: 'a.b' }, [0x61, 0xff, 0x62], []],
    [{ hex: '4d 5A ?? 0?' }, [0, 0x4d, 0x5a, 0x0a, 0x07], [[1, 5]]],
  ];
  for (const [rule, input, spans] of cases) {
    t.same(spansOf(await server.scan([{ id: 'r', ...rule }], [Buffer.from(input)])), spans, JSON.stringify(rule));
  }
});

await t.test('every bad rule is named, and skipInvalid keeps the others', async (t) => {
  const bad = [
    [{ id: 'T', literal: 'x' }, 0, /same id/],
    [{ id: 'none' }, 0, /exactly one of/],
    [{ id: 'two', regex: 'a', literal: 'a' }, 0, /exactly one of/],
    [{ id: 'empty', literal: '' }, 0, /empty/],
    [{ id: 'hex', hex: '4d 5' }, 3, /two hex digits/],
    [{ id: 'half', literal: 'é\ud800' }, 2, /surrogate/],
  ];
  const rules = [TOKEN_RULE, ...bad.map(([rule]) => rule)];
  const errors = bad.map(([{ id }, offset, message]) => ({ ruleId: id, offset, message }));
  await server.put('mixed', { id: 'old', literal: 'old' });
  const refused = await server.put('mixed', ...rules);
  isProblem(t, refused, 422, 'invalid_rules');
  t.match(refused.body.errors, errors);
  t.same(await idsIn('mixed'), ['old'], 'the old set stays');

  const { body } = await server.call('PUT', '/v1/rulesets/mixed?skipInvalid=true', { rules });
  t.same(body.rejected, refused.body.errors);
  t.same(await hitIds('mixed', TOKEN), ['T']);
  const allBad = await server.call('PUT', '/v1/rulesets/mixed?skipInvalid=true', { rules: [{ id: 'none' }] });
  isProblem(t, allBad, 422, 'invalid_rules');
  isProblem(t, await server.put('mixed'), 422, 'invalid_rules', /no rules/);
});

await t.test('a rule that can never hit gets a warning', async (t) => {
  t.match((await server.put('blank', { id: 'r', regex: '^$' })).body.warnings, [
    { ruleId: 'r', message: /never hits/ },
  ]);
});

await t.test('lists', async (t) => {
  await putList('format=literals', '# note\nb.c\n\n  \n__proto__\nb.c\nx # y');
  t.same(await idsIn('list'), ['__proto__', 'b.c', 'x # y']);
  const { summary } = await server.upload('list', 'bxc B.C __proto__');
  t.same(Object.entries(summary.hitsByRule), [['__proto__', 1]]);

  await putList('format=regexes', '# note\nb.c\n\nb.c\n\\d+\n');
  t.same(await hitIds('list', 'bxc 12'), ['line-2', 'line-5']);
  t.match((await putList('format=regexes', 'a\n\nb(\n')).body.errors, [{ ruleId: 'line-3', offset: 1 }]);

  await putList('format=literals&caseInsensitive&wholeWord=true', 'key');
  t.same(spansOf(await server.upload('list', 'keys KEY')), [[5, 8]]);
  await putList('format=regexes&bytes', '\\xff');
  t.same(spansOf(await server.upload('list', Buffer.from([0xc3, 0xbf, 0xff]))), [[2, 3]]);

  for (const type of ['application/json', 'application/x-www-form-urlencoded', 'nonsense']) {
    t.equal((await putList('format=literals', 'a\nb', { 'content-type': type })).body.ruleCount, 2, type);
  }
});

await t.test('a list means the same however it was saved', async (t) => {
  const text = '# Wörter\nalpha\ncafé\n';
  const utf16 = Buffer.from(`\ufeff${text.replaceAll('\n', '\r\n')}`, 'utf16le');
  const files = {
    'no final line end': text.trimEnd(),
    'byte order mark': `\ufeff${text}`,
    'CR LF': text.replaceAll('\n', '\r\n'),
    CR: text.replaceAll('\n', '\r'),
    'UTF-16LE': utf16,
    'UTF-16BE': Buffer.from(utf16).swap16(),
    'two files with marks, joined': '\ufeffalpha\r\n\ufeff# Wörter\r\n\ufeffcafé\r\n',
    'the end mark of `copy a+b`': `${text}\x1a`,
  };
  for (const [title, file] of Object.entries(files)) {
    const { status } = await putList('format=literals', file);
    t.same([status, await idsIn('list')], [200, ['alpha', 'café']], title);
  }
  const latin1 = await putList('format=literals', Buffer.from(text, 'latin1'));
  t.match(latin1.body.errors, [{ ruleId: 'line-3', offset: 3, message: /save the file as UTF-8/ }], 'Latin-1');
  isProblem(t, await putList('format=literals', Buffer.from('alpha\n', 'utf16le')), 422, 'invalid_rules');
});

await t.test('unseen characters at the ends of a line are kept, with a warning', async (t) => {
  const { body } = await putList('format=literals', 'plain\nin side\nspace \n\ttab\nhard\u00a0\nzero\u200b');
  t.match(body.warnings, [
    { ruleId: 'space ', message: /line 3 ends with U\+0020/ },
    { ruleId: '\ttab', message: /line 4 starts with U\+0009/ },
    { ruleId: 'hard\u00a0', message: /U\+00A0/ },
    { ruleId: 'zero\u200b', message: /U\+200B/ },
  ]);
  t.same(await hitIds('list', 'space, space '), ['space ']);

  const padded = Array.from({ length: 5000 }, (_, i) => `word${i} `).join('\n');
  const { warnings } = (await putList('format=regexes', padded)).body;
  t.equal(warnings.length, 20, 'a long list gets only a few');
  t.match(warnings.at(-1), { ruleId: 'line-20', message: /4980 later lines/ });
});

await t.test('bad requests', async (t) => {
  const json = { rules: [TOKEN_RULE] };
  const cases = [
    ['x', { rules: [{ id: 'r', regexp: 'a' }] }, /rules\/0 .*`regexp`/],
    ['x', { rules: [{ id: 'r', regex: 'a', severity: 'dire' }] }, /info, low, medium, high, critical/],
    ['x', { rules: [{ id: 7, regex: 'a' }] }, /rules\/0\/id/],
    ['x?caseInsensitive', json, /set it on each rule/],
    ['x?format=yara', json, /literals/],
    ['x?colour=red', json, /`colour`/],
    ['a%20b', json, /name/],
  ];
  for (const [path, body, detail] of cases) {
    isProblem(t, await server.call('PUT', `/v1/rulesets/${path}`, body), 400, 'invalid_request', detail);
  }
  isProblem(t, await server.call('PUT', '/v1/rulesets/x', 'a\nb'), 415, 'unsupported_media_type', /format=/);
  t.equal((await server.put('secrets', TOKEN_RULE)).status, 409, 'a built-in name');
});

await t.test('each limit names its flag', async (t) => {
  const limits = { maxJsonBody: 300, maxRuleFile: 100, maxPattern: 10, maxRegexes: 2, maxLiterals: 3 };
  const small = await startServer(t, { limits });
  const put = (format, file) => small.call('PUT', `/v1/rulesets/x?format=${format}`, file);
  t.equal((await put('literals', 'a\nb\n0123456789')).status, 201, 'at the limits');
  isProblem(t, await put('literals', 'a\nb\nc\nd'), 413, 'limit_exceeded', /--max-literals/);
  isProblem(t, await put('regexes', 'a\nb\nc'), 413, 'limit_exceeded', /--max-regexes/);
  isProblem(t, await put('literals', 'a\n'.repeat(51)), 413, 'limit_exceeded', /--max-rule-file/);
  const chunked = [bytesOf('a\n'.repeat(51))].values();
  isProblem(t, await put('literals', chunked), 413, 'limit_exceeded', /--max-rule-file/);
  t.match((await put('regexes', '0123456789a')).body.errors, [{ message: /--max-pattern/ }]);
  const wordy = { ...TOKEN_RULE, description: 'x'.repeat(300) };
  isProblem(t, await small.put('x', wordy), 413, 'limit_exceeded', /--max-json-body/);
  isProblem(t, await small.scan('x', ['x'.repeat(300)]), 413, 'limit_exceeded', /--max-json-body/);
  t.equal(
    (await small.upload('secrets,pii', 'me@example.org')).hits.length,
    1,
    'the built-in sets are not held to them',
  );

  const hasty = await startServer(t, { limits: { compileTimeout: 1 } });
  const costly = Array.from({ length: 200 }, (_, i) => ({ id: `r${i}`, regex: `\\pL{200}${i}` }));
  isProblem(t, await hasty.put('x', ...costly), 422, 'rules_too_costly', /--compile-timeout/);
});

await t.test('a running scan keeps the set that it began with', async (t) => {
  await server.put('moving', TOKEN_RULE);
  const { request, response } = server.open('POST', '/v1/scan/moving', NDJSON);
  request.write(`${TOKEN} and some more of the line\n`);
  const events = eventsOf(await response);
  await nextEvent(events, 'hit');
  await server.put('moving', { id: 'new', literal: 'new' });
  t.same(await hitIds('moving', `new ${TOKEN}`), ['new']);
  await server.call('DELETE', '/v1/rulesets/moving');
  request.end(`new ${TOKEN}`);
  const { status, hitsByRule } = await nextEvent(events, 'summary');
  t.same([status, hitsByRule], ['complete', { T: 2 }]);
});

await t.test('a set says how its file was read, and can be searched', async (t) => {
  const server = await startServer(t, { workers: 1 });
  const put = (format, file) => server.call('PUT', `/v1/rulesets/${format}?format=${format}`, file);
  const read = async (path) => (await server.call('GET', `/v1/rulesets/${path}`)).body;
  await put('literals', Array.from({ length: 1500 }, (_, index) => `Word${1000 + index}`).join('\n'));
  await put('json', `\ufeff${JSON.stringify([{ ...TOKEN_RULE, metadata: { team: 'Payments' } }])}`);
  const { rulesets } = (await server.call('GET', '/v1/rulesets')).body;
  t.same(
    rulesets.map(({ format, readOnly }) => format ?? readOnly),
    ['json', 'literals', true, true],
  );
  t.equal((await server.call('PUT', '/v1/rulesets/copy', await read('json'))).status, 201);

  const idsOf = async (path) => (await read(path)).rules.map(({ id }) => id);
  t.same(await idsOf('literals?search=wORD249&offset=7&limit=2'), ['Word2497', 'Word2498']);
  t.same([await idsOf('json?search=payments'), await idsOf('json?search=team')], [[TOKEN_RULE.id], []]);
  t.ok((await read('json?search=none')).partial, 'so that it cannot be stored in place of the whole');

  for (const format of ['json', 'indicators'])
    t.match((await put(format, '{\r\n"objects": [\r\n  1,]}')).body.errors, [
      { message: /line 3, column 5: value expected/ },
    ]);
  t.match((await put('json', '['.repeat(100_000))).body.errors, [{ message: /not valid JSON/ }]);
});
