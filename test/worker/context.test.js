import { gzipSync } from 'node:zlib';
import fc from 'fast-check';
import t from 'tap';
import { runs } from '../support/generators.js';
import { spoolEmpties } from '../support/requests.js';
import { inChunks, onEachBackend, startServer, TOKEN, TOKEN_RULE } from '../support/server.js';

const server = await startServer(t);
const { service } = server;
const usual = service.tuning;
t.afterEach(() => (service.tuning = usual));

const NUMBER = { id: 'n', regex: '\\b\\d{6}\\b' };

/** Per text, something of each of its hits. An `@` stands for the token. */
async function eachOf(rules, texts, pick, options) {
  const { hits } = await server.scan(
    rules,
    texts.map((text) => text.replaceAll('@', TOKEN)),
    { reveal: true, ...options },
  );
  return texts.map((_, index) => hits.filter((hit) => hit.inputIndex === index).map(pick));
}

/** Each case is a text and the fields of its hits, with `-` for none. */
async function expectFields(t, cases, rules = [TOKEN_RULE], options = {}) {
  const texts = cases.map(([text]) => text);
  const found = await eachOf(rules, texts, (hit) => hit.field ?? '-', options);
  t.same(
    texts.map((text, i) => [text, found[i].join()]),
    cases,
  );
}

async function expectHits(t, rule, { hit, miss }) {
  const texts = [...hit, ...miss];
  const found = await eachOf([rule], texts, () => true);
  t.same(
    texts.filter((_, i) => found[i].length > 0),
    hit,
  );
}

await t.test('the field is the key', (t) =>
  expectFields(t, [
    ['{"a":1,"api key" : "@"}', 'api key'],
    ['{"message":"it\'s \\"@\\", x: y z @"}', 'message,message'],
    ['{"log":"{\\"inner\\":\\"@\\"}"}', 'inner'],
    ['{"ids": [\n  "@",\n  "@"\n], "n": [1, @]}', 'ids,ids,n'],
    ['a: 1\n  - name: @\nnote: see @\r\nkey:\n  @', 'name,note,key'],
    ['list:\n  - @\n  - "@"\nblock: |\n  some @', 'list,list,block'],
    ['<a:b c="@">@</a:b> @ <d>\n  @</d><e/>@', 'c,a:b,-,d,-'],
    ['x=1 user.name=@&b=pre-@ --flag=@ y=2 @', 'user.name,b,flag,-'],
    ["$map['key'] = '@'; list => @; go := @", 'key,list,go'],
    ['\ufeffclé=@', 'clé'],
    ['@ https://@ a::@ 12:@ a="b" @', '-,-,-,-,-'],
  ]),
);

await t.test('the field is the header of the column', (t) =>
  expectFields(t, [
    ...[',', ';', '\t', '|', ', '].map((gap) => [`name${gap}key\nAnn${gap}@\n@${gap}x`, 'key,name']),
    ...['\r\n', '\r', '\n\n', '\n,\n'].map((end) => [`name,key${end}Ann,@${end}Bob,@${end}`, 'key,key']),
    ['\ufeff"name, full","the\nkey"\n"Lee, ""A""","@"', 'the key'],
    ['a,notes,key\n1,"x\ny,z,\n@",@\n2,,@', 'notes,key,key'],
    ['Export\nMade on 2024-03-01\n\nname;key\nAnn;@', 'key'],
    ['Keys, March\nname,key\nAnn,none\nBob,@', 'key'],
    ['Report;;\nBy;Ann;\n;;\nname;city;key\nAnn;Oslo;@', 'key'],
    ['sep=;\nname;key\nLee, Ann;@', 'key'],
    [',key,rest\n0,@\n@,x,y', 'key,-'],
    ['| name | key |\n|---|---|\n| Ann | @ |', 'key'],
    ...['*name,*key', '[name],[key]', "'name','key'", 'col_12345,key'].map((header) => [`${header}\nAnn,@`, 'key']),
    ['name,notes\nAnn,pin=@', 'pin'],
    ['Ann,34\nBob,@', '-'],
    ['Hello, world\nthis is prose\nwith a comma, @', '-'],
    ['hello\n@', '-'],
  ]),
);

await t.test('what is remembered of one match changes no field of the next', async (t) => {
  const [near, far] = [Array(128).fill('n'), Array(72).fill('-')];
  await expectFields(t, [[`{"n":[${'123456, '.repeat(200)}0]}`, [...near, ...far].join()]], [NUMBER]);
  await expectFields(t, [['a,b\nk=123456,123456\n123456,x k=123456\n', 'k,b,a,k']], [NUMBER]);
});

await t.test('a match in a single column may take its line end along', (t) =>
  expectHits(
    t,
    { id: 'n', regex: '\\d{6}\\n', context: { fieldWords: ['pin'] } },
    {
      hit: ['pin\n123456\n', 'pin\nAB-123456\n'],
      miss: ['pin\nABC-123456\n'],
    },
  ),
);

await t.test('a name that may be a secret is not reported', async (t) => {
  const rules = [TOKEN_RULE, { id: 'w', literal: 'swordfish' }, { id: 'p', regex: 'pass: (\\S+)', secretGroup: 1 }];
  await expectFields(
    t,
    [
      ['{"@":"@"}', '-,-'],
      ['my_swordfish=@', '-,-'],
      ['a,swordfish\n1,@', '-,-'],
      ['pass: hunter=@', 'pass,-'],
      ['info: hunter=@', 'hunter'],
      ['k8Xq2Lm7Zp=@ {"4111111111":"@","<b>\u001b[2J":"@"}', '-,-,-'],
    ],
    rules,
  );
});

await t.test('a decoded hit has its own field, or that of its run', (t) => {
  const encoded = (text) => Buffer.from(text).toString('base64');
  const cases = [
    [`outer: ${encoded(`inner=${TOKEN}`)}`, 'inner'],
    [`outer: ${encoded(`see ${TOKEN}`)}`, 'outer'],
  ];
  return expectFields(t, cases, [TOKEN_RULE], { decode: ['base64'] });
});

await t.test('SARIF has the field', async (t) => {
  const accept = 'application/sarif+json';
  const { body } = await server.scan([TOKEN_RULE], [`{"a[0]":"${TOKEN}"}`], {}, { accept });
  t.has(body.runs[0].results[0], {
    message: { text: 'A match of the rule T, in the field "a\\[0\\]"' },
    properties: { field: 'a[0]' },
  });
});

await t.test('a rule can need words', async (t) => {
  await expectHits(
    t,
    { ...NUMBER, context: { words: ['staff no', 'numéro', 'person*', '番号'], fieldWords: ['badge'] } },
    {
      hit: [
        ...['STAFF NO. 123456', 'her staff-no, she said, was 123456', '123456 is my staff no', 'NUMERO 123456'],
        ...['myStaffNo=123456', '{"STAFFNOS":[1,123456]}', 'personnel 123456', '社員番号は123456', 'Staff no\n123456'],
        ...[
          '{"type":"staff no","value":123456}',
          'staff_no:\n  value: 123456',
          'a;badge\n1;123456',
          'badge\n1\n123456',
          'Staff,Confidential\nname,badge\nAnn,123456',
          'kind,value\nstaff no,123456',
        ],
      ],
      miss: [
        ...['123456', 'staff note 123456', 'flagstaff no 123456', 'the badge 123456', 'staff no 1\nroom 123456'],
        ...['{"staff_no":1,"room":123456}', 'staff_no=1 room=123456', '123456 staff no: 1', 'room,staff no\n123456,1'],
        ...['f(staff,no) 123456', 'kind,value,room\nstaff no,1,123456'],
        `staff no ${'word '.repeat(10)}123456`,
      ],
    },
  );
});

await t.test('any number of words can be near', (t) =>
  expectHits(
    t,
    { ...NUMBER, context: { words: ['door'], after: 5000 } },
    { hit: [`123456 ${'a '.repeat(20)}door`], miss: ['123456 a, door'] },
  ),
);

await t.test('words can rule a match out', (t) =>
  expectHits(
    t,
    {
      ...NUMBER,
      context: { notWords: ['build'], notFieldWords: ['id'], exceptFieldWords: ['tax'], before: 1, after: 0 },
    },
    {
      hit: [
        ...['build for 123456', '123456 build', 'build\n123456', 'build,123456', 'id 123456', 'paid=123456'],
        ...['taxId=123456', 'Tax ID: 123456', 'id: 5, paid 123456', 'id=5 123456', 'id,a,b\n123456,1'],
        ...['{"id_note":"paid with 123456"}', 'Report,ID\nname,tax\nAnn,123456', 'a,note\nb,id\nc,123456'],
      ],
      miss: [
        'user_id\n123456',
        'build 123456',
        '{"buildNumber":"x 123456"}',
        'user_id=u-123456',
        '<ID>123456</ID>',
        'a,id\n1,123456',
      ],
    },
  ),
);

await t.test('an allowlist can test what is beside a match', (t) =>
  expectHits(
    t,
    {
      ...NUMBER,
      allow: [
        { regexTarget: 'before', regexes: ['#', '^x+ '] },
        { regexTarget: 'after', regexes: [' ms', ' y+$'] },
      ],
    },
    {
      hit: ['# 123456', '#\n123456\n ms', `a${'x'.repeat(99)} 123456 ${'y'.repeat(99)}b`],
      miss: ['a #123456', '123456 ms', 'a\nxx 123456', '123456 yy\na'],
    },
  ),
);

await t.test('rules that share a search', async (t) => {
  const rules = [
    { id: 'any', regex: '\\b\\d{4}', skipReport: true },
    { id: 'door', regex: '\\d{4}\\b', foundBy: 'any', context: { words: ['door'] }, severity: 'low' },
    { id: 'long', regex: '\\d{4}-\\d{4}\\b', foundBy: 'any' },
    { id: 'safe', regex: '\\d{4}\\b', foundBy: 'any', context: { words: ['safe'] } },
  ];
  const text = 'door 1111 safe 2222\n3333\nsafe door 4444 5555-6666\n';
  const expected = ['door 1111', 'safe 2222', 'door 4444', 'long 5555-6666'];
  const { hits } = await server.scan(rules, [text], { reveal: true });
  const alone = await server.scan(rules.slice(1, 2), [text]);
  t.has(hits[0], { severity: 'low', fingerprint: alone.hits[0].fingerprint }, 'as if it had its own search');
  for (const batchBytes of [1, 7, 1000]) {
    service.tuning = { ...usual, batchBytes, marginBytes: 0 };
    t.same(await eachOf(rules, [text], (hit) => `${hit.ruleId} ${hit.text}`), [expected]);
    t.same((await server.scan(rules, [text], { countOnly: true })).summary.hitsByRule, { door: 2, safe: 1, long: 1 });
  }
});

/** Labels in every place that can count, and in some that cannot. */
const LABELLED = [
  ...['door:\n - a\n\n - @', 'door = [\n "a b", 1,\n x,\n @', '<door>\n  1 @', 'door: |-\n  1 @', 'door\n\n  (@'],
  ...['door {\n a @', 'door a1=x k=\n @', '@ is a door', '@ @ @ (door)', 'safe\ncode @', 'doorab@', '@abdoor'],
  ...[`door: "${'1 '.repeat(500)}@`, `door: [\n${'1,\n'.repeat(330)}@`, `out${'door'.padEnd(256)}@`, 'safe k=code j=@'],
  ...['a;door\n1;2\n3;@', 'a,b\ndoor,c\n1,2\n@,3', 'door\n1\n@', 'a  safe\nb  code\n1  2\n3  @', '1 @ @\n2 @'],
  ...[
    '<table><tr><th>a<th>door<tr><td>1<td>2\n<tr><td>@<td>@',
    'COPY t (a, door) FROM stdin;\n1\t2\n3\t@',
    'a,1,door\n2,3,4\n5,6,@',
  ],
];
const PARTS = [...'\n\n\n\r\t   ,,;|:=""\'[]{<>-#1aé@@', 'door', 'Doors', 'safe', 'code', 'k=', '"k":', '\n - ', ',\n'];

/** The kernels test no label of a rule whose secret is a group, so both rules of a pair must have the same hits. */
async function expectNoneLost(t, on) {
  const edits = fc.array(fc.tuple(fc.nat(), fc.nat(2), fc.constantFrom(...PARTS)), { maxLength: 8 });
  const edit = (text, [place, cut, part]) => [...text].toSpliced(place % (text.length + 1), cut, part).join('');
  const edited = fc.sample(fc.tuple(fc.constantFrom(...LABELLED), edits), runs(300));
  const texts = [...LABELLED, ...edited.map(([text, list]) => list.reduce(edit, text))];
  const context = { words: ['door', 'safe code'] };
  const rules = ['\\b\\d{3} \\d{3} ?\\d?', '(?:ab)?\\d{1,3} 456(?:ab)?'].flatMap((regex, i) => [
    { id: `checked${i}`, regex, context },
    { id: `group${i}`, regex: `(${regex})`, secretGroup: 1, context },
  ]);
  const inputs = texts.map((text) => `${text.replaceAll('@', '123 456')}\n0;\n`);
  for (let first = 0; first < inputs.length; first += 1000) {
    const { hits } = await on.scan(rules, inputs.slice(first, first + 1000));
    const placesOf = (kind) =>
      hits
        .filter(({ ruleId }) => ruleId.startsWith(kind))
        .map(({ ruleId, inputIndex, start }) => `${ruleId.at(-1)} at ${start} of ${texts[first + inputIndex]}`);
    t.strictSame(placesOf('checked'), placesOf('group'));
    t.ok(hits.length > 0);
  }
}

await t.test('the kernels drop numbers whose key and line have no label, however the input is cut', (t) =>
  onEachBackend(t, async (t, backend) => {
    const on = await startServer(t, { backend });
    const context = { words: ['door', 'safe code', 'tür*', 'lock*', 'combination number'] };
    const rules = [
      { id: 'any', regex: '\\b\\d{6}\\b', skipReport: true },
      { id: 'door', regex: '\\d{6}', foundBy: 'any', context },
    ];
    const labelled = [
      ...['doors', 'myDoorId', 'SAFE_CODE', 'DOORValue', 'Türcode', 'lockerNo', 'combination-number'].map(
        (key) => `{"${key}":111111,"a":1}`,
      ),
      '{"type":"door","value":"111111"}',
      'door:\r\n  value: 111111',
      '{"note":"111111 opens the door"}',
      'x = 111111 (door)',
      'setDoor("111111")',
    ];
    const plain = ['{"user":222222,"b":"222222"}', 'outdoors=222222 doorway=222222', 'Indoor: 222222', 'f("222222")'];
    const text = [...labelled, ...plain].map((line) => `${line}\n.\n`).join('');
    await expectNoneLost(t, on);
    const { summary } = await on.scan(rules, [plain.join('\n')]);
    t.same([summary.hits, summary.telemetry.survivors], [0, 0]);
    const whole = on.service.tuning;
    for (const batchBytes of backend === 'cpu' ? [1000, 5, 37] : [1000, 150]) {
      on.service.tuning = { ...whole, batchBytes, marginBytes: 0 };
      const { hits } = await on.scan(rules, [text], { reveal: true });
      t.same(
        hits.map((hit) => hit.text),
        labelled.map(() => '111111'),
      );
    }
    // The label is before the cut, and the last piece has no candidate.
    on.service.tuning = { ...whole, batchBytes: 1024 };
    for (const count of [1004, 1008, 1012])
      t.equal((await on.scan(rules, [`${'\n'.repeat(count)}door_with_a_long_name=111111`])).hits.length, 1);
  }),
);

await t.test('the kernels drop the numbers in tables of constants, however the input is cut', (t) =>
  onEachBackend(t, async (t, backend) => {
    const on = await startServer(t, { backend });
    const constants = [
      '[0.17679904, -.75076049, .33465253, 1.4111111111111111,',
      '{ 4200577503u, 7864320UL, 12345678U },',
      'Sm70 MT19937 y[::2] <::c10d::Work>',
    ].join('\n');
    const { summary } = await on.scan('pii', [constants], { decode: [] });
    t.same([summary.hits, summary.telemetry.survivors], [0, 0]);
    const values = ['1.4111 1111 1111 1111', 'card.4111111111111111', 'SSN no.536228726', 'ssn 0.536228726'];
    const text = [constants, ...values].join('\n\n');
    const whole = on.service.tuning;
    for (const batchBytes of backend === 'cpu' ? [1000, 1, 7] : [1000, 150]) {
      on.service.tuning = { ...whole, batchBytes, marginBytes: 0 };
      const { hits } = await on.scan('pii', [text], { reveal: true });
      t.same(
        hits.map((hit) => hit.text),
        ['4111 1111 1111 1111', '4111111111111111', '536228726'],
      );
    }
  }),
);

await t.test('overlapping matches', async (t) => {
  const rule = { id: 'r', regex: '\\b\\w \\w\\b', overlapping: true, allow: [{ regexes: ['x'] }] };
  const text = 'x a b, , , c d e, , , f g h i';
  for (const batchBytes of [1, 3, 1000]) {
    service.tuning = { ...usual, batchBytes, marginBytes: 0 };
    t.same(await eachOf([rule], [text], (hit) => hit.text), [['a b', 'c d', 'd e', 'f g', 'h i']]);
    t.equal((await server.scan([rule], [text], { countOnly: true })).summary.hits, 5);
  }
});

await t.test('bad context is refused', async (t) => {
  const { status, body } = await server.put(
    'bad',
    { ...NUMBER, context: { words: ['a', '*'] } },
    { id: 'o', regex: 'a+', overlapping: true },
  );
  t.equal(status, 422);
  t.match(body.errors, [{ message: /`context\/words\/1` must have a letter/ }, { message: /at most 512 bytes/ }]);
});

await t.test('the header counts after it has left the window, however the input is cut', async (t) => {
  await server.put('staff', { ...NUMBER, context: { fieldWords: ['badge'] } });
  const rows = `${`${'x'.repeat(990)};111111;"a;b";222222\r\n`.repeat(99)}"two\nlines";333333;;444444\r\n`.repeat(14);
  const text = `Staff\r\n\r\nname;room;notes;badge\r\n${rows}`;
  service.tuning = { ...usual, batchBytes: 300_007, marginBytes: 0 };
  for (const [name, bytes] of Object.entries({
    plain: Buffer.from(text),
    gzip: gzipSync(text),
    'UTF-16': Buffer.from(`\ufeff${text}`, 'utf16le'),
  })) {
    const { hits, summary } = await server.upload('staff?reveal', inChunks(bytes, 70_001));
    t.same([summary.status, hits.length], ['complete', 1400], name);
    t.same(new Set(hits.map((hit) => `${hit.field} ${hit.text}`)), new Set(['badge 222222', 'badge 444444']));
  }
  t.equal((await server.upload('staff?countOnly', inChunks(Buffer.from(text), 70_001))).summary.hits, 1400);
  await spoolEmpties(t, server);
});

await t.test('cuts of a few bytes change no field', async (t) => {
  await server.put('tokens', TOKEN_RULE);
  const text = Buffer.from('T\n"a\nb",c\n@,"x\n@"\n@\n{"k":["@",\n"@"]}\nl:\n - @\n'.replaceAll('@', TOKEN));
  for (const batchBytes of [1000, 1, 5]) {
    service.tuning = { ...usual, batchBytes, marginBytes: 0 };
    const { hits } = await server.upload('tokens', inChunks(text, batchBytes));
    t.same(
      hits.map((hit) => hit.field),
      ['a b', 'c', undefined, 'k', 'k', 'l'],
    );
  }
});
