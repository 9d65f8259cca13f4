import { createHash } from 'node:crypto';
import t from 'tap';
import { eventsOf, nextEvent, placesOf, spoolEmpties } from '../support/requests.js';
import { inChunks, NDJSON, spansOf, startServer, TOKEN, TOKEN_RULE } from '../support/server.js';

const server = await startServer(t);
const { service } = server;
const usual = service.tuning;
t.afterEach(() => (service.tuning = usual));
const textsOf = async (rules, text, options) =>
  (await server.scan(rules, [text], { reveal: true, ...options })).hits.map((hit) => hit.text);
const putSet = async (name, set) => t.equal((await server.call('PUT', `/v1/rulesets/${name}`, set)).status, 201);
const gap = (length) => ' '.repeat(length);

/** Small and large cuts, of a whole input and of one that trickles in, must all give the same answer. */
async function startsHoweverCut(t, set, text, expected, query = '') {
  for (const [batchBytes, chunkBytes] of [
    [usual.batchBytes, text.length],
    [30_011, 7001],
  ]) {
    service.tuning = { ...usual, batchBytes, marginBytes: 0 };
    const { hits, summary } = await server.upload(`${set}?${query}`, inChunks(Buffer.from(text), chunkBytes));
    t.same([summary.status, hits.map((hit) => hit.start)], ['complete', expected], `pieces of ${batchBytes}`);
  }
  t.equal((await server.upload(`${set}?countOnly&${query}`, text)).summary.hits, expected.length, 'only counted');
}

await t.test('the secret gives the fingerprint and the preview', async (t) => {
  const rule = { id: 'r', regex: '(key)=(\\w+)|none', secretGroup: 2 };
  const { hits } = await server.scan([rule], [`key=${TOKEN} none`], { revealSecret: true });
  const fingerprint = createHash('sha256').update(`r\0input-0\0${TOKEN}`).digest('hex').slice(0, 32);
  t.has(hits[0], { secret: { start: 4, end: 16 }, hiddenHashes: [fingerprint], preview: 'tok' });
  t.same([hits[1].secret, hits[1].preview], [undefined, 'n'], 'without the group, the match is the secret');
});

await t.test('a byte order mark is no edge for the groups of a bytes rule, but is one for other rules', async (t) => {
  for (const [regex, bytes, secret] of [
    ['^(a)|(ab)', true, { start: 3, end: 5 }],
    ['^(ab)|a(b)', true, { start: 4, end: 5 }],
    ['(\\xef)$|(\\xef)', true, { start: 0, end: 1 }],
    ['(x)|^a(b)|ab', false, { start: 4, end: 5 }],
  ]) {
    const { hits } = await server.scan([{ id: 'r', regex, bytes, secretGroup: 2 }], ['\ufeffab']);
    t.same(
      hits.map((hit) => hit.secret),
      [secret],
      regex,
    );
  }
});

await t.test('entropy must be above the minimum', async (t) => {
  t.same(await textsOf([{ id: 'r', regex: '\\S+', minEntropy: 2 }], 'aaaa abcd abcde éèêë'), ['abcde']);
});

await t.test('validators', async (t) => {
  const luhn = { id: 'r', regex: '[\\d -]+', validator: 'luhn' };
  t.same(await textsOf([luhn], '79927398713,79927398710,4111-1111 1111-1111,0'), [
    '79927398713',
    '4111-1111 1111-1111',
  ]);
  const iban = { id: 'r', regex: '[^,]+', validator: 'iban' };
  const valid = ['GB82 WEST 1234 5698 7654 32', 'de89370400440532013000'];
  t.same(await textsOf([iban], `${valid},GB82 WEST 1234 5698 7654 33,0001`), valid);
});

await t.test('a dropped match still keeps later ones from overlapping it', async (t) => {
  const rule = { id: 'r', regex: '\\w{3}', allow: [{ regexes: ['^abc$'] }] };
  for (const batchBytes of [1, 2, 100]) {
    service.tuning = { ...usual, batchBytes };
    t.same(await textsOf([rule], 'abcdefabcgh'), ['def']);
  }
});

await t.test('allowlists', async (t) => {
  const rule = { id: 'r', regex: 'k=(\\w+)', secretGroup: 1 };
  const inputs = ['a.txt', 'b.md'].map((name) => ({ name, text: 'k=one\nk=TWO # test\nk=three' }));
  const left = async (list, options) =>
    placesOf(await server.scan([{ ...rule, allow: [list] }], inputs, options)).join();
  t.equal(await left({ regexes: ['^one$', 'k='] }), 'a.txt@6,a.txt@19,b.md@6,b.md@19');
  t.equal(await left({ regexes: ['^k=t'], regexTarget: 'match' }), 'a.txt@0,a.txt@6,b.md@0,b.md@6');
  t.equal(await left({ regexes: ['^k.*test$'], regexTarget: 'line' }), 'a.txt@0,a.txt@19,b.md@0,b.md@19');
  t.equal(await left({ stopwords: ['wo', 'HRE', 'test'], paths: ['\\.md$'] }), 'a.txt@0');
  t.equal(
    await left({ stopwords: ['e'], regexes: ['^t'], paths: ['md'], condition: 'and' }),
    'a.txt@0,a.txt@6,a.txt@19,b.md@0,b.md@6',
  );
  t.equal(
    await left({ regexes: ['(?i)x', 'two'] }),
    await left({ commits: ['abc'] }),
    'a flag stays in its own pattern',
  );
  t.equal(await left({ commits: ['ABC'] }, { commit: 'abc' }), '');
});

await t.test('an allowlist sees 100,000 bytes of a long line on either side of each match', async (t) => {
  const text =
    `start${'  x'.repeat(100)}`.padEnd(99_900) +
    ' x'.repeat(100).padEnd(150_000) +
    `${' x'.repeat(100).padEnd(100_100)}end`;
  const starts = [...text.matchAll(/x/g)].map(({ index }) => index);
  for (const [regex, isExcused] of [
    ['^start', (at) => at <= 100_000],
    ['art', (at) => at <= 100_002],
    ['e.', (at) => at + 100_001 >= text.length],
    ['end$', (at) => at + 100_001 >= text.length],
  ]) {
    const rule = { id: 'x', literal: 'x', allow: [{ regexTarget: 'line', regexes: [regex] }] };
    const { hits } = await server.scan([rule], [text]);
    t.same(
      hits.map(({ start }) => start),
      starts.filter((at) => !isExcused(at)),
      regex,
    );
  }
});

await t.test('paths', async (t) => {
  const rules = [
    { ...TOKEN_RULE, path: '\\.env$' },
    { id: 'store', path: '\\.p12$' },
  ];
  await putSet('paths', { rules, allow: [{ paths: ['^vendor/'] }] });
  const names = ['a.env', 'a.txt', 'k.p12', 'vendor/a.env', 'vendor/k.p12'];
  const inputs = [...names.map((name) => ({ name, text: ` ${TOKEN}` })), { name: 'empty.p12', text: '' }];
  service.tuning = { ...usual, batchBytes: 5 };
  const answer = await server.scan('paths', inputs);
  t.same(placesOf(answer), ['a.env@1', 'k.p12@0', 'empty.p12@0']);
  t.has(answer.hits[1], { ruleId: 'store', end: 0, line: 1, column: 1, preview: '' });
  t.has(answer.summary, { status: 'complete', inputs: 4, bytes: 39 }, 'what is left out is not read');
});

await t.test('a keyword counts within 100,000 bytes, in any case', async (t) => {
  await putSet('near', { rules: [{ ...TOKEN_RULE, keywords: ['Schlüssel'] }] });
  const text = TOKEN + gap(100_001) + TOKEN + gap(99_990) + 'SCHLÜSSEL' + gap(99_990) + TOKEN + ` ${TOKEN}`;
  await startsHoweverCut(t, 'near', text, [100_013, 300_015]);
  await spoolEmpties(t, server);
});

await t.test('required rules', async (t) => {
  const helper = {
    id: 'user',
    regex: 'user=\\w+',
    skipReport: true,
    keywords: ['absent'],
    allow: [{ stopwords: ['demo'] }],
  };
  await putSet('pair', { rules: [{ ...TOKEN_RULE, required: [{ id: 'user' }] }, helper] });
  const text =
    TOKEN + gap(100_001) + TOKEN + gap(99_000) + 'user=me' + gap(99_000) + TOKEN + gap(2000) + `${TOKEN} user=demo`;
  await startsHoweverCut(t, 'pair', text, [100_013, 298_032]);

  const lines = `${TOKEN}\n\n${TOKEN}\nuser=me ${TOKEN}\n  ${TOKEN}\n${TOKEN}`;
  const linesWith = async (limits) =>
    (await server.scan([{ ...TOKEN_RULE, required: [{ id: 'user', ...limits }] }, helper], [lines])).hits.map(
      (hit) => hit.line,
    );
  t.same(await linesWith({ withinLines: 1 }), [3, 4, 5]);
  t.same(await linesWith({ withinLines: 0 }), [4]);
  t.same(await linesWith({ withinColumns: 0 }), [1, 3, 6]);
  t.same(await linesWith({ withinLines: 2, withinColumns: 2 }), [3, 5, 6]);
});

await t.test(
  'a finding in a long encoded run reaches from its end, and those within the run from theirs',
  async (t) => {
    const user = { id: 'user', literal: 'user', skipReport: true };
    const text = `us%65r/user/user/user/${'x'.repeat(150_000)}\n       ${TOKEN}`;
    await putSet('reach', { rules: [{ ...TOKEN_RULE, required: [{ id: 'user' }] }, user] });
    await startsHoweverCut(t, 'reach', text, [150_030], 'decode=percent');
    await putSet('column', { rules: [{ ...TOKEN_RULE, required: [{ id: 'user', withinColumns: 0 }] }, user] });
    await startsHoweverCut(t, 'column', text, [], 'decode=percent');
  },
);

await t.test('withinColumns among many findings, some of them suppressed', async (t) => {
  // Most lines have their witness on one side of the findings or the other, and a few have it among them.
  const lines = Array.from({ length: 3000 }, (_, i) => ({
    finding: 20 + (i % 23),
    witness: i % 97 === 0 ? 20 + (i % 29) : i % 2 ? i % 9 : 60 + (i % 7),
    isMarked: i % 5 === 0,
  }));
  const text = lines.map(({ finding, witness, isMarked }) => {
    const chars = Array.from(gap(70), (_, at) => (at === witness ? 'W' : at === finding ? 'F' : ' '));
    return chars.join('') + (isMarked ? 'gitleaks:allow' : '');
  });
  for (const [withinLines, withinColumns] of [
    [1000, 0],
    [300, 1],
    [40, 6],
  ]) {
    const met = lines.filter(
      ({ finding, witness, isMarked }, i) =>
        finding !== witness &&
        lines
          .slice(Math.max(0, i - withinLines), i + withinLines + 1)
          .some((other) => Math.abs(other.witness - finding) <= withinColumns && (isMarked || !other.isMarked)),
    );
    const rules = [
      { id: 'f', literal: 'F', required: [{ id: 'w', withinLines, withinColumns }] },
      { id: 'w', literal: 'W', skipReport: true },
    ];
    const { hits, summary } = await server.scan(rules, [text.join('\n')], { inlineAllow: true });
    t.same(
      hits.map(({ line }) => line - 1),
      met.filter(({ isMarked }) => !isMarked).map((line) => lines.indexOf(line)),
    );
    t.equal(summary.suppressed, met.filter(({ isMarked }) => isMarked).length);
  }
});

await t.test('the gitleaks dialect', async (t) => {
  const rules = [{ id: 'Generic-key', regex: '\\n*key=(?:"(\\w*)"|(\\w+))\\n?' }, TOKEN_RULE];
  await putSet('dialect', { rules, dialect: 'gitleaks' });
  await putSet('native', { rules });
  const text = `\n\nkey=plain\nkey=${TOKEN}\nkey=ab12 ${gap(50_000)}${TOKEN}\nkey="ab12"\n`;
  await startsHoweverCut(t, 'dialect', text, [2, 16, 50_038, 50_051]);
  const { hits } = await server.upload('dialect?reveal', text);
  t.has(hits[0], { start: 2, end: 11, line: 3, endLine: 3, text: 'key=plain', secret: { start: 6, end: 11 } });
  t.notMatch(JSON.stringify((await server.upload('dialect', text)).hits), /ab12|plain/);
  t.equal((await server.upload('native', text)).hits.length, 6, 'other sets keep generic hits');

  const many = Array.from({ length: 30 }, (_, i) => `tok_${String(i).padStart(8, '0')}`).join(' ');
  t.same((await server.upload('dialect', `key=0017 key=0071 ${many}`)).summary.hitsByRule, { 'Generic-key': 1, T: 30 });
  const ends = `${TOKEN}\nkey=0000 key=0029 key=ab12 key=0030 ${many}\ntok_00000030`;
  t.same(
    (await server.upload('dialect?reveal', ends)).hits.flatMap((hit) => (hit.ruleId === 'T' ? [] : hit.text)),
    ['key=ab12', 'key=0030'],
    'the first and the last of many on its line count, and none on the lines around it',
  );

  const ignore = hits.flatMap(({ ruleId, fingerprint }) => (ruleId === 'T' ? fingerprint : []));
  const { summary } = await server.scan('dialect', [text], { ignore });
  t.has(summary, { hits: 2, suppressed: 2 }, 'a hit in the baseline does not bring back the generic one');
});

await t.test('inlineAllow', async (t) => {
  await server.put('token', TOKEN_RULE);
  const text = `${TOKEN} # gitleaks:allow\n${TOKEN}\nhitstream:allow${gap(60_000)}${TOKEN}\n${TOKEN}${gap(60_000)}gitleaks:allow\n${TOKEN} Gitleaks:Allow`;
  await startsHoweverCut(t, 'token', text, [30, 120_098], 'inlineAllow');
  t.has((await server.upload('token?inlineAllow', text)).summary, { status: 'complete', hits: 2, suppressed: 3 });
  t.has((await server.upload('token', text)).summary, { hits: 5, suppressed: 0 });

  const { request, response } = server.open('POST', '/v1/scan/token?inlineAllow', NDJSON);
  const events = eventsOf(await (request.write(`${TOKEN} and the line goes on`), response));
  await nextEvent(events, 'telemetry');
  request.write(` gitleaks:allow\n${TOKEN}\nand so on`);
  t.has(await nextEvent(events, 'hit'), { line: 2 }, 'a hit waits for the end of its line, and no longer');
  request.end();
  t.has(await nextEvent(events, 'summary'), { hits: 1, suppressed: 1 });
});

await t.test('a baseline is applied before caps, and makes nothing partial', async (t) => {
  const text = `${TOKEN} tok_00000000 ${TOKEN}`;
  const ignore = (await server.upload('token', text)).hits.toSpliced(1, 1).map((hit) => hit.fingerprint);
  const answer = await server.scan('token', [text], { ignore, maxHitsPerRule: 1 });
  t.same(spansOf(answer), [[13, 25]]);
  t.has(answer.summary, { status: 'complete', hits: 1, suppressed: 2 });
  t.has((await server.upload(`token?countOnly&ignore=${ignore}`, text)).summary, { hits: 1, suppressed: 2 });
});

await t.test('lineText and context', async (t) => {
  const hitIn = async (text, query) => (await server.upload(`token?${query}`, text)).hits[0];
  const text = `one\r\n\r\nthree\r\nk=${TOKEN};\r\nfive\r\n`;
  const { lineText, before, after } = await hitIn(text, 'reveal&context=2');
  t.same([before, lineText, after], [['', 'three'], `k=${TOKEN};`, ['five']]);
  t.same((await hitIn(text, 'reveal&context=9')).before, ['one', '', 'three']);
  t.notMatch(JSON.stringify(await hitIn(text, 'context=2')), /three|k=/, 'nothing without reveal');
  t.equal(
    (await hitIn(`${'€'.repeat(5000)}${TOKEN}${'€'.repeat(5000)}`, 'reveal')).lineText,
    `${'€'.repeat(680)}${TOKEN}${'€'.repeat(680)}`,
  );
  t.equal((await hitIn('x'.repeat(9000) + TOKEN, 'reveal')).lineText, 'x'.repeat(4084) + TOKEN);
});

await t.test("an indicator's edges are part of the search", async (t) => {
  const rules = ['evil.com', 'a.a'].map((literal) => ({
    id: literal,
    literal,
    caseInsensitive: true,
    indicator: true,
  }));
  const text = 'a.EVIL.com not-evil.com evil.com.au evil.com. evil.com-x _evil.com 见evil.com/ evil.com._ xa.a.a a.a.a';
  for (const batchBytes of [1, 3, 1000]) {
    service.tuning = { ...usual, batchBytes, marginBytes: 0 };
    t.same(
      spansOf(await server.scan(rules, [text])).map(([start]) => start),
      [2, 36, 70, 80, 94, 100],
    );
  }
});
