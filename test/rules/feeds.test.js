import { hash, randomBytes } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import t from 'tap';
import { DEFAULT_LIMITS } from '../../dist/src/base/limits.js';
import { checkNoneLost, compileRules, storedDefinition } from '../../dist/src/rules/compile.js';
import { readRuleFile } from '../../dist/src/rules/read-file.js';
import { storedSource } from '../../dist/src/rules/source.js';
import { inChunks, startServer, temporaryFolder } from '../support/server.js';

const root = temporaryFolder(t);
const server = await startServer(t, { roots: [root], tuning: { batchBytes: 1 << 18 } });
const put = (file) => server.call('PUT', '/v1/rulesets/feed?format=indicators', file);
const read = (file, format = 'indicators') => readRuleFile(Buffer.from(file), format);
const valuesIn = (file, format) => read(file, format).definition.rules.map((rule) => rule.literal ?? rule.address);
const MD5 = hash('md5', 'a');

await t.test('a CSV feed, with its other columns', async (t) => {
  await put(
    '# A feed\n# of today\nfirst seen,indicator,"threat, if known"\n2024-01-01,"hxxp://bad[.]test/a",phishing\n2024-01-02,203.0.113.0/24,\n',
  );
  const { body } = await server.scan('feed', [
    'GET http://bad.test/a 203.0.113.9 203.0.114.9',
    'u=http%3A%2F%2Fbad.test%2Fa%2Fb',
  ]);
  t.same(
    body.hits.map(({ ruleId, metadata, decoded }) => [ruleId, metadata, decoded?.layers]),
    [
      ['http://bad.test/a', { 'first seen': '2024-01-01', 'threat, if known': 'phishing' }, undefined],
      ['203.0.113.0/24', { 'first seen': '2024-01-02' }, undefined],
      ['http://bad.test/a', { 'first seen': '2024-01-01', 'threat, if known': 'phishing' }, ['percent']],
    ],
  );
  const got = (await server.call('GET', '/v1/rulesets/feed')).body;
  t.equal((await server.call('PUT', '/v1/rulesets/copy', got)).body.digest, got.digest);
});

await t.test('tables as they are published and saved', async (t) => {
  const files = [
    '####\n# See https://feed.test/, and more\n# id,url,ip,by\n"1","bad.test","10.0.0.1","ann"\n',
    '# "seen","ioc_value","ioc_type"\n"x", "bad.test", "domain"\n"x", "10.0.0.1:443", "ip:port"\n# 2 entries',
    'sep=;\r\nOur list;;\r\n;;\r\n;Note;IOC\r\n;"a\r\n# b";bad.test\r\n;c, d;10.0.0.1\r\n;;\r\n',
    'Domain\tIP Address\tSource\nbad.test\t\tours\nn/a\t10.0.0.1\tours\n',
    Buffer.from('value,note\nbad.test,caf\xe9\n10.0.0.1,', 'latin1'),
    'when,what\n1,bad.test\n2,10.0.0.1',
    'type,value\ndomain|ip,bad.test|10.0.0.1',
    'bad.test,malware\n10.0.0.1,scanner',
    '; A list\nbad.test ; SBL1\n10.0.0.1 ; SBL2',
    '"domain"\n"bad.test"\n"10.0.0.1"',
    '! A list\n||bad.test^\n010.000.000.001 # scanner',
    '127.0.0.1\tlocalhost\n::1 ip6-localhost ip6-loopback\n0.0.0.0 0.0.0.0\n0.0.0.0\tbad.test # ads\n10.0.0.1',
    '*.bad.test\n10.0.0.1/32',
    'Our list\n\nIndicator\nbad.test\n10.0.0.1',
    '#fields\tindicator\tindicator_type\nbad.test\tIntel::DOMAIN\n10.0.0.1\tIntel::ADDR',
    '| Type | Indicator |\n|---|---|\n| Domain | bad[.]test |\n| IP | `10.0.0.1` |',
    'Domain: bad.test\n- 10.0.0.1',
    'bad.test, 10.0.0.1',
    '127.0.0.1\tbad.test#ads\n10.0.0.1',
  ];
  for (const file of files) {
    t.same([valuesIn(file), read(file).errors, read(file).warnings], [['bad.test', '10.0.0.1'], [], []], String(file));
  }
  for (const [above, below] of [
    ['Global\\Zx9mutex', 'bad.test'],
    ['Agent Tesla/1.0', 'Global\\Zx9mutex'],
  ]) {
    const file = `${above}\nvalue\n${below}`;
    t.same(valuesIn(file), [above, below], 'what may be an indicator is not taken for a title');
    t.match(read(file).warnings[0], { ruleId: above, message: /^line 1 is above the header/ });
  }
  t.same(valuesIn('start_ip,end_ip\n10.0.0.1,10.0.0.9'), ['10.0.0.1-10.0.0.9']);
  t.same(valuesIn('# Start\tEnd\tAttacks\n10.0.0.1\t10.0.0.9\t5'), ['10.0.0.1-10.0.0.9']);
  t.same(valuesIn('Blocked sites\n127.0.0.1\ta.test\n127.0.0.1\tb.test'), ['Blocked sites', 'a.test', 'b.test']);
  t.same(valuesIn('type,value,to_ids\nlink,https://report.test,0\ndomain,a.test,1'), ['a.test']);
  t.same(valuesIn('Type,Value,To_IDS\nlink,https://report.test,0\ndomain,a.test,1'), ['a.test']);
  t.same(valuesIn(`type,value\nfilename|md5,setup.exe|${MD5}\ndomain,a.test`), [MD5, 'a.test']);
  t.same(valuesIn('http://a.test:80/b'), ['http://a.test:80/b', 'http://a.test/b']);
  t.same(valuesIn(`${MD5}  setup.exe`), [MD5]);
  t.same(valuesIn('http://a.test/?b=1,2\nhttp://c.test/\nbücher.test'), [
    'http://a.test/?b=1,2',
    'http://c.test',
    'bücher.test',
    'xn--bcher-kva.test',
  ]);
  for (const [written, inLogs] of [
    ['https://bücher.test:443/é?a=ü', 'https://xn--bcher-kva.test/é?a=ü'],
    ['http://ann:pw@bücher.test:8080', 'http://ann:pw@xn--bcher-kva.test:8080'],
    ['bücher.test/a@b', 'xn--bcher-kva.test/a@b'],
    ['jörg@bücher.test', 'jörg@xn--bcher-kva.test'],
  ])
    t.same(valuesIn(written), [written, inLogs]);
  for (const written of ['jörg@a.test', 'http://a.test/ü', 'xn--bank-.test', 'xn--0.test', 'a.test/xn--bcher-kva'])
    t.same(valuesIn(written), [written]);
});

await t.test('a column of indicators is used, or else named', async (t) => {
  const sha512 = hash('sha512', 'a');
  const cases = [
    [`Domain,Source IP,File Hash (MD5)\na.test,10.0.0.1,${MD5}`, ['a.test', '10.0.0.1', MD5], []],
    [`Reference URL,C2 server,fileSha512\nhttp://r.test,a.test,${sha512}`, ['a.test', sha512], [1]],
    ['url,Hash Type,Resolved IPs\na.test,MD5,10.0.0.1; 10.0.0.2', ['a.test', '10.0.0.1', '10.0.0.2'], []],
    [`domain,Payload MD5\n${'a.test,\n'.repeat(250)}a.test,${MD5}`, ['a.test', MD5], []],
    ['domain,Victim IP,feed_link,note\na.test,10.0.0.1,http://r.test/1,seen by r.test', ['a.test'], [2, 3]],
    ['indicator,host\na.test,ours.test', ['a.test'], [2]],
    ['start_ip,end_ip,domain\n10.0.0.1,10.0.0.9,a.test', ['10.0.0.1-10.0.0.9'], [3]],
  ];
  for (const [file, values, columns] of cases) {
    const named = read(file).warnings.map(({ message }) => Number(/^column (\d)/.exec(message)?.[1]));
    t.same([valuesIn(file), named], [values, columns], file.split('\n')[0]);
  }
});

await t.test('a blocklist gives what it names, and warns of the rest', async (t) => {
  const named = {
    'a.test': [
      ...['||a.test^$all', '||a.test^$script,third-party', '||a.test^$domain=b.test|c.test', '||a.test$3p,doc'],
      ...['||*.a.test^|', '||a.test:8080^', '|a.test^', '://a.test^', 'a.test^$important', 'a.test$script,image'],
      ...['*://*.a.test/*', '+.a.test', 'indicator,note\n||a.test^$all,x', 'indicator,note\n||a.test^,x'],
      ...['address=/a.test/0.0.0.0', 'address=/.a.test/#', 'server=/a.test/', 'local=/a.test/ # ads'],
      ...['server:\n\tlocal-zone: "a.test." always_nxdomain', 'local-data: "a.test A 0.0.0.0"'],
      ...['zone "a.test" { type master; file "null.zone"; };', 'a.test CNAME .', '$TTL 1h\n*.a.test IN A 10.0.0.1'],
      '$TTL 2h\n@ IN SOA ns.b.test. root.b.test. (\n 1 ;serial\n 2h )\n  NS ns.b.test.\n;x\na.test CNAME sink.b.test.',
      'rpz.b. 60 IN SOA ns.b. root.b. 1 2 3 4 5\nrpz.b. 60 IN NS ns.b.\na.test.rpz.b. 60 IN CNAME .',
      'zone "a.test" {\n  type master;\n  file "null.zone";\n};',
      ...['$ORIGIN rpz.b.\n$ORIGIN test.rpz.b.\na CNAME *.', 'a.test.rpz-nsdname CNAME rpz-drop.'],
    ],
    'a.test/b': ['||a.test/b^$all', '||a.test/b', '*.a.test/b', 'http://*.a.test/b'],
    'http://a.test/b/': ['|http://a.test/b/|$popup', 'http://a.test/b/*'],
    'http://a.test/?$all': ['http://a.test/?$all'],
    '203.0.113.7': ['||203.0.113.7^$third-party', '32.7.113.0.203.rpz-ip CNAME .'],
    '2001:db8::/48': ['48.zz.db8.2001.rpz-ip CNAME .'],
  };
  for (const [value, files] of Object.entries(named))
    for (const file of files) t.same([valuesIn(file), read(file).errors, read(file).warnings], [[value], [], []], file);
  t.same(valuesIn('address=/a.test/b.test/::'), ['a.test', 'b.test']);
  t.same(valuesIn('a.test A 10.0.0.1'), ['a.test', '10.0.0.1'], 'outside a zone the address counts');
  t.equal(read('||a.test^').definition.rules[0].id, '||a.test^', 'baselines know it by this id');

  const leftOut = [
    ...[
      '@@||b.test^$script,image',
      'b.test,c.test##.ad',
      'b.test#@#.ad',
      'b.test#$#a { b: c; }',
      '||b.test^$badfilter',
    ],
    ...['||b.test^$removeparam=x', '||ads*.b.test^', '||b.test^*/x', '||b.test/*.js', '/ads/$script,domain=b.test'],
    ...[
      'server=/b.test/8.8.8.8',
      'address=/#/',
      'server=/b.test/#',
      'local-zone: "b.test" transparent',
      'b.test CNAME rpz-passthru.',
    ],
  ];
  const asTheyStand = ['domain:b.test', 'ads*.b.test', 'http://b.test/*.js', 'http://b.test/?a^b', '/^ads[0-9]+/'];
  for (const line of [...leftOut, ...asTheyStand]) {
    const file = `||a.test^\n${line}`;
    const values = leftOut.includes(line) ? ['a.test'] : ['a.test', line];
    t.same([valuesIn(file), read(file).warnings.map(({ ruleId }) => ruleId)], [values, [line]], line);
  }
});

await t.test('a stored feed opens though fewer of its lines give rules', async (t) => {
  const file = Buffer.from('||a.test^\n@@||b.test^\nlonger.name.test');
  const stored = storedSource({ file, format: 'indicators', flags: {} }, true, 3);
  const source = { members: [{ ...stored, name: 'feed' }] };
  t.equal(compileRules({ source, skipInvalid: false, limits: DEFAULT_LIMITS }).set.traits.length, 2);
  t.doesNotThrow(() => checkNoneLost(storedSource(source, false, 3), 2, []));
  t.throws(() => storedDefinition(stored, { ...DEFAULT_LIMITS, maxPattern: 8 }), /no longer valid/);
});

await t.test('a stored feed that a limit has shortened does not open, however many faults come first', async (t) => {
  const file = Buffer.from(`a.test\n${'b\xff.test\n'.repeat(10_001)}longer.name.test`, 'latin1');
  const source = { file, format: 'indicators', flags: {} };
  const rejectedWith = (limits) => compileRules({ source, skipInvalid: true, limits }).rejected;
  const stored = storedSource(source, true, 3);
  t.doesNotThrow(() => checkNoneLost(stored, 2, rejectedWith(DEFAULT_LIMITS)));
  const rejected = rejectedWith({ ...DEFAULT_LIMITS, maxPattern: 8 });
  t.equal(rejected.at(-1).limit, '--max-pattern');
  t.throws(() => checkNoneLost(stored, 1, rejected), /no longer valid/);
});

await t.test('an indicator in its `xn--` form hits the Unicode form', async (t) => {
  await put('XN--BCHER-KVA.test\nhttps://a.xn--e1afmkfd.xn--p1ai:443/b\nann@xn--r8jz45g.test');
  const wanted = ['bücher.test', 'BÜCHER.TEST', 'https://a.ПРИМЕР.рф/b', 'ann@例え.test', 'xn--bcher-kva.test'];
  const text = `http://www.${wanted[0]}/a bob@${wanted.slice(1).join(' ')} bucher.test bob@例え.test`;
  const { body } = await server.scan('feed', [text]);
  t.same(
    body.hits.map(({ start, end }) => String(Buffer.from(text).subarray(start, end))),
    wanted,
  );
});

await t.test('defanging', async (t) => {
  const cases = {
    'hXXps[:]//a(.)test/b': 'https://a.test/b',
    'hxxp[://]a{.}test[/]b': 'http://a.test/b',
    'fxp://a[dot]test': 'ftp://a.test',
    'ann[at]a (dot) test': 'ann@a.test',
    'ann[@]a\\.test': 'ann@a.test',
    '10[.]0[.]0[.]1 - 10.0.0[.]9': '10.0.0.1-10.0.0.9',
    '2001[:]db8[:][:]/32': '2001:db8::/32',
    '[2001:db8::1]:443': '2001:db8::1',
    '2001:db8[::]2': '2001:db8::2',
    '[hxxp]://a[.test': 'http://a.test',
    'http[s]://a。test': 'https://a.test',
    'hxxp//a.test': 'http://a.test',
    '<http://a.test/b>': 'http://a.test/b',
    'ann at a dot test': 'ann@a.test',
    '10.0.*.*': '10.0.0.0-10.0.255.255',
    '10.0.0.5-9': '10.0.0.5-10.0.0.9',
    '10.0.0.0/255.255.240.0': '10.0.0.0/20',
  };
  for (const [written, value] of Object.entries(cases)) t.same(valuesIn(written), [value], written);
});

await t.test('what cannot be used is refused or named', async (t) => {
  const refused = [
    '<html>',
    '{"a": 1}',
    '{',
    'a,b\n1,2',
    'ioc,b\n"bad.test,2',
    gzipSync('bad.test'),
    '10.0.0.0/40',
    'url\n',
  ];
  for (const file of refused) t.equal((await put(file)).status, 422, String(file).slice(0, 20));
  t.match(read('ip,n\n10.0.0.1,1\n10.0.0,2\n,3').warnings, [{ message: /line 3 has "10.0.0"/ }, { message: /line 4/ }]);
  t.match(read('a.test,10.0.0.1,malware').warnings, [{ message: /^column 2 looks like/ }]);
});

await t.test('STIX', async (t) => {
  const patterns = [
    "[url:value = 'http://a.test/it\\'s'] OR [domain-name:value IN ('b.test', 'c.test')]",
    `[file:hashes.'MD5' = '${MD5}' AND file:name = 'setup.exe']`,
    "[network-traffic:dst_ref.type = 'ipv4-addr' AND network-traffic:dst_ref.value ISSUBSET '10.0.0.0/8']",
    "[domain-name:value != 'good.test']",
    `[file:hashes."MD5" = '${MD5}']`,
  ];
  const objects = [
    ...patterns.map((pattern, i) => ({ type: 'indicator', id: `i${i}`, labels: ['a', 'b'], pattern })),
    { type: 'indicator', id: 'old', revoked: true, pattern: "[domain-name:value = 'old.test']" },
    { type: 'indicator', id: 'yara', pattern_type: 'yara', pattern: 'rule a {}' },
    { type: 'domain-name', value: 'victim.test' },
  ];
  const file = JSON.stringify({ type: 'bundle', objects }, undefined, 1);
  for (const format of ['indicators', 'json'])
    t.same(valuesIn(file, format), ["http://a.test/it's", 'b.test', 'c.test', MD5, '10.0.0.0/8']);
  t.same(read(file).definition.rules[0].metadata, { id: 'i0', labels: 'a, b' });
  t.same(
    read(file).warnings.map(({ ruleId }) => ruleId),
    ['i1', 'i3', 'old', 'yara'],
  );
  t.same(valuesIn(JSON.stringify({ objects: objects.slice(-1) })), ['victim.test']);
});

await t.test('MISP', async (t) => {
  const Attribute = [
    { type: 'ip-dst|port', value: '10.0.0.1|443', to_ids: true, Tag: [{ name: 'tlp:clear' }] },
    { type: 'link', value: 'https://report.test', to_ids: false },
    { type: 'ssdeep', value: '3:a:b', to_ids: true, uuid: 'fuzzy' },
  ];
  const Event = {
    info: 'Campaign',
    Attribute,
    Object: [{ Attribute: [{ type: 'filename|md5', value: `a.exe|${MD5}` }] }],
  };
  for (const value of [{ Event }, { response: [{ Event }] }, [{ Event }]])
    t.same(valuesIn(JSON.stringify(value)), [MD5, '10.0.0.1']);
  const { definition, warnings } = read(JSON.stringify({ Event }));
  t.same(definition.rules[1].metadata, { type: 'ip-dst|port', tags: 'tlp:clear', event: 'Campaign' });
  t.match(warnings, [{ ruleId: 'fuzzy' }, { message: /1 attribute/ }]);
});

await t.test('a digest hits the file, the archive or the member that has it', async (t) => {
  const large = Buffer.from(randomBytes(1 << 20).join(' '));
  const [small, packed] = [`see ${MD5}`, gzipSync(large, { level: 1 })];
  const digests = [MD5, hash('sha1', small).toUpperCase(), hash('sha256', large), hash('md5', packed)];
  await put(digests.join('\n'));
  const found = ({ body }) => body.hits.map(({ ruleId, end }) => `${digests.indexOf(ruleId)}..${end}`).sort();
  t.same(found(await server.scan('feed', ['a', small, 'b'])), ['0..0', '0..36', '1..0']);
  t.same(found(await server.scan('feed', [gzipSync(gzipSync('a'))])), ['0..0']);
  t.same(found(await server.upload('feed', inChunks(large, 1 << 16))), ['2..0']);
  t.same(found(await server.upload('feed', inChunks(packed, 1 << 16))), ['2..0', '3..0']);
  writeFileSync(join(root, 'a.gz'), packed);
  writeFileSync(join(root, 'b'), 'a');
  t.same(found(await server.scan('feed', [{ path: root }])), ['0..0', '2..0', '3..0']);
  t.equal((await server.scan('feed', [{ path: root }, small], { countOnly: true })).body.summary.hits, 5);
  t.match((await server.put('bad', { id: 'r', literal: 'abc', digest: true })).body.errors, [{ message: /`digest`/ }]);
});

await t.test('a list that an earlier release stored is read as it was then', async (t) => {
  const stored = storedSource({ file: Buffer.from(`a[.]test,x\n${MD5},y`), format: 'indicators', flags: {} }, false, 2);
  const settings = '{"format":"indicators","flags":{},"skipInvalid":false}';
  const idsOf = (source) => storedDefinition(source, DEFAULT_LIMITS).rules.map(({ id }) => id);
  t.same(idsOf(stored), ['a.test', MD5]);
  t.same(idsOf({ ...stored, settings }), ['a.test,x', `${MD5},y`]);
});
