// The tables of HTML and of dumps count to their end, however the input is cut.
import assert from 'node:assert/strict';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import fc from 'fast-check';
import t from 'tap';
import { Catalog } from '../../dist/src/protocol/catalog.js';
import { putDataset } from '../support/datasets.js';
import { runs } from '../support/generators.js';
import { redact } from '../support/redaction.js';
import { inChunks, startServer, temporaryFolder } from '../support/server.js';

const RULES = [
  { id: 'pin', regex: '(?i)\\bpin\\b', column: true },
  { id: 'door', regex: '\\b\\d{6}\\b', context: { fieldWords: ['door'] } },
];

const root = temporaryFolder(t);
const server = await startServer(t, { roots: [root] });
const usual = server.service.tuning;
await server.put('set', ...RULES);

const unmarked = (text) => text.replace(/[«»]/g, '');
const markedIn = (text) => Array.from(text.matchAll(/«(.*?)»/gs), ([, value]) => value);
const wide = (text) => Buffer.from(`\ufeff${text}`, 'utf16le');
const skipsIn = ({ summary }) => summary.skipped.map(({ code }) => ({ text: `skip: ${code}` }));
/** The hits, and then the skips. */
const foundIn = (answer) => [
  ...answer.hits.toSorted((a, b) => a.start - b.start).map(({ text, start, field }) => ({ text, start, field })),
  ...skipsIn(answer),
];

const quoted = (cell) => `'${cell.replaceAll("'", "''")}'`;
const mySqlRow = (cells) => `(${cells.map((cell) => `'${cell.replace(/['\\]/g, '\\$&')}'`).join(',')})`;
const WRITERS = {
  html: (names, rows) =>
    `<table>\n<tr>${names.map((name) => `<th>${name}</th>`).join('')}</tr>\n${rows
      .map((cells) => `<tr>${cells.map((cell) => `<td\nclass="é"> ${cell}</td>`).join('')}`)
      .join('\n')}</table>`,
  copy: (names, rows) =>
    `COPY t (${names.join(', ')}) FROM stdin;\n${rows.map((cells) => `${cells.join('\t')}\r\n`).join('')}\\.`,
  insert: (names, rows) =>
    `INSERT INTO t (${names}) VALUES\n${rows.map((cells) => `(${cells.map(quoted).join(', ')})`).join(',\n')};`,
  statements: (names, rows) =>
    rows.map((cells) => `insert into t (${names}) values (${cells.map((cell) => `N${quoted(cell)}`)});`).join('\n'),
  schemaFirst: (names, rows) =>
    `CREATE TABLE s.t (${names.map((name) => `${name} text`)});\n-- ${'.'.repeat(5000)}\n${rows
      .map((cells) => `INSERT INTO s.t VALUES (${cells.map(quoted)});`)
      .join('\n')}`,
  mysqldump: (names, rows) =>
    `CREATE TABLE \`t\` (\n${names.map((name) => `  \`${name}\` decimal(9,2),\n`).join('')}  KEY (a, b)\n);\n${[
      rows.slice(0, 1),
      rows.slice(1),
    ]
      .flatMap((some) => (some.length > 0 ? `INSERT INTO \`t\` VALUES ${some.map(mySqlRow)};\n` : []))
      .join('')}`,
};

/** What could pass for the end of a row or of a table, and a cell longer than a guess reads back. */
const NOTES = [
  '123456',
  'é',
  "it's",
  '),(',
  'a;b',
  'C:\\',
  '<table><tr><td>a<td>b</table>',
  'COPY of (a)',
  '-'.repeat(5000),
];
const table = fc
  .tuple(
    fc.constantFrom(...Object.values(WRITERS)),
    fc.shuffledSubarray(['pin', 'door', 'note', 'id'], { minLength: 3 }),
    fc.array(fc.constantFrom(...NOTES), { minLength: 1, maxLength: 12 }),
  )
  .map(([write, names, notes]) => {
    const cell = (name, note, row) => ({ pin: `«p${row}»`, door: `«${700_000 + row}»`, note, id: '654321' })[name];
    return write(
      names,
      notes.map((note, row) => names.map((name) => cell(name, note, row))),
    );
  });
const OUTSIDE = [
  '111111\t222222\t333333',
  '<tr><td>111111<td>222222<td>333333',
  "INSERT INTO u VALUES (1,222222,'333333');",
];
const text = fc
  .array(fc.oneof(table, table, fc.constantFrom(...OUTSIDE)), { minLength: 2, maxLength: 5 })
  .map((parts) => `${'{}\n'.repeat(24)}${parts.join('\n')}`);

let fileCount = 0;

/** Scans the bytes whole, and then in about so many pieces. */
async function sameWhenCut(bytes, pieces, marginBytes, way) {
  server.service.tuning = usual;
  const whole = foundIn(await server.upload('set?reveal', bytes));
  const batchBytes = Math.ceil(bytes.length / pieces);
  server.service.tuning = { ...usual, batchBytes, marginBytes, segmentBytes: 32 };
  const path = `${fileCount++}`;
  const scan = (input) => server.scan('set', [input], { reveal: true });
  if (way === 'count') {
    const { summary } = await server.upload('set?countOnly', inChunks(bytes, batchBytes));
    assert.equal(summary.hits + summary.skipped.length, whole.length);
  } else if (way === 'upload') {
    assert.deepEqual(foundIn(await server.upload('set?reveal', inChunks(bytes, batchBytes))), whole);
  } else if (way === 'dataset') {
    writeFileSync(join(root, path), bytes);
    server.service.tuning = { ...usual, blockBytes: 4 * batchBytes + 512, marginBytes };
    await putDataset(server, 'd', [{ path }]);
    assert.deepEqual(foundIn(await scan({ dataset: 'd' })), whole);
  } else {
    writeFileSync(join(root, path), way === 'gzip' ? gzipSync(bytes) : bytes);
    assert.deepEqual(foundIn(await scan({ path })), whole);
  }
  return whole;
}

await t.test('rows of HTML need no table at the start of an input', async (t) => {
  const rowOf = (tag, ...cells) => `<TR>${cells.map((cell) => `<${tag}>${cell}</${tag}>\n`).join('')}</TR>\n`;
  const query = (names, cells) => rowOf('TH', ...names) + rowOf('TD', ...cells).repeat(2);
  const rows = query(['id', 'door', 'pin'], [1, 700_000, 'p1']) + query(['pin', 'a', 'b'], ['p2', 111_111, 'x']);
  const expected = ['TD 700000', 'pin p1', 'TD 700000', 'pin p1', 'pin p2', 'pin p2'];
  const briefly = (hits) => hits.map(({ field, text }) => `${field} ${text}`);
  for (const way of ['upload', 'file', 'gzip', 'dataset'])
    t.same(briefly(await sameWhenCut(Buffer.from(rows), 4, 0, way)), expected, way);
  t.same(briefly(await sameWhenCut(wide(rows), 4, 0, 'upload')), expected, 'UTF-16');
  server.service.tuning = usual;
  const around = `<table>${query(['id', 'door', 'pin'], [1, 700_000, 'p1'])}</table>`;
  t.same(briefly(foundIn(await server.upload('set?reveal', around))), expected.slice(0, 4), 'in a table');
  const passwords = query(['id', 'password'], [1, 'hunter2']);
  t.equal((await server.upload('secrets', passwords)).hits.length, 2, 'with nothing for the kernels to find');
  t.equal(String(await redact(server, 'secrets?replace=remove', passwords)), passwords.replaceAll('hunter2', ''));
});

const textsIn = async (text, ...cuts) => (await sameWhenCut(Buffer.from(text), ...cuts)).map((hit) => hit.text);

const cutting = fc.tuple(
  fc.integer({ min: 2, max: 16 }),
  fc.constantFrom(0, 300, 8192),
  fc.constantFrom('count', 'upload', 'dataset', 'gzip', 'file'),
);
const check = (count, ...parts) =>
  fc.assert(fc.asyncProperty(...parts), { ...runs(count), includeErrorInReport: true, endOnFailure: true });

await t.test('generated tables give their cells', async (t) => {
  await check(14, text, fc.constantFrom(Buffer.from, Buffer.from, wide), cutting, async (marked, encode, cuts) => {
    const found = await sameWhenCut(encode(unmarked(marked)), ...cuts);
    assert.deepEqual(
      found.map((hit) => hit.text),
      markedIn(marked),
    );
  });
  t.pass();
});

await t.test('damaged ones give one answer', async (t) => {
  const holes = fc.array(fc.tuple(fc.nat(99), fc.nat(40)), { minLength: 1, maxLength: 6 });
  await check(5, text, holes, cutting, async (marked, holes, cuts) => {
    const without = (rest, [percent, length]) => {
      const at = Math.floor((rest.length * percent) / 100);
      return rest.slice(0, at) + rest.slice(at + length);
    };
    await sameWhenCut(Buffer.from(holes.reduce(without, unmarked(marked))), ...cuts);
  });
  t.pass();
});

await t.test('rows without names take them from the last table of that name, however far back', async (t) => {
  const NAMES = ['t', 'a.t', '"a"."t"', 'A.T', 'b.t', 'u'];
  const statement = fc.oneof(
    fc.record({ name: fc.constantFrom(...NAMES), columns: fc.shuffledSubarray(['pin', 'x', 'y'], { minLength: 2 }) }),
    { weight: 2, arbitrary: fc.record({ name: fc.constantFrom(...NAMES) }) },
  );
  const script = fc.array(statement, { minLength: 20, maxLength: 30 });
  await check(6, script, fc.constantFrom(Buffer.from, wide), cutting, async (statements, encode, cuts) => {
    const created = [];
    const lines = statements.map(({ name, columns }, row) => {
      const [table, schema] = name.replaceAll('"', '').toLowerCase().split('.').reverse();
      if (columns) {
        created.push({ table, schema, pin: columns.indexOf('pin') });
        return `CREATE TABLE ${name} (${columns.map((column) => `${column} text`)});`;
      }
      const own = created.filter((other) => other.table === table);
      const exact = own.findLast((other) => other.schema === schema);
      const loose = own.findLast((other) => (schema ? !other.schema : other.schema && other.pin >= 0));
      const { pin } = (exact?.pin >= 0 ? exact : loose) ?? {};
      return `INSERT INTO ${name} VALUES (${[0, 1, 2].map((i) => (i === pin ? `'«p${row}»'` : "'other'"))});`;
    });
    const marked = lines.map((line, i) => `${line}\n-- ${'.'.repeat(i % 3 === 0 ? 5000 : 9)}\n`).join('');
    const found = await sameWhenCut(encode(unmarked(marked)), ...cuts);
    assert.deepEqual(
      found.map((hit) => hit.text),
      markedIn(marked),
    );
  });
  t.pass();
});

await t.test("an heir's columns come after those of its parents", async (t) => {
  const marked = [
    'CREATE TABLE s.a (id int, note text, CONSTRAINT c CHECK (id > 0));',
    'CREATE TABLE s.b (id int, pin text);',
    'CREATE TABLE s.c (\n note text,\n pin text\n)\nINHERITS (s.a);',
    'CREATE TABLE s.d (\n)\nINHERITS (s.a, s.b);',
    'CREATE TABLE s.e (x int, door int)\nINHERITS (s.d);',
    "INSERT INTO s.c VALUES (1, 'other', '«p1»');",
    "INSERT INTO s.e VALUES (1, 'other', '«p2»', 111111, «700000»);",
  ].join(`\n-- ${'.'.repeat(5000)}\n`);
  for (const way of ['file', 'upload']) {
    const found = await sameWhenCut(Buffer.from(unmarked(marked)), 6, 0, way);
    t.same(
      found.map((hit) => hit.text),
      markedIn(marked),
    );
  }
});

const spaced = (lines) => lines.join(`\n-- ${'.'.repeat(5000)}\n`);

await t.test('a table takes the columns of its type, or of the table that it is a part or a copy of', async (t) => {
  const marked = spaced([
    `CREATE TYPE s."A t" AS (\n\tid numeric(9,2),\n\tpin text\n);\nCREATE TYPE s.e AS ENUM ('pin');`,
    '-- CREATE TYPE s."A t" AS (pin text, id int);\nCREATE TABLE s.a OF s."A t" (\n pin NOT NULL\n);',
    'create table b of "A t"; CREATE TABLE c PARTITION OF b(pin NOT NULL) DEFAULT;',
    'CREATE TABLE d AS TABLE c; CREATE TABLE e AS\nSELECT * FROM d WHERE false;',
    "CREATE TABLE f (kind int COMMENT 'create type', pin text);",
    'CREATE TABLE g AS (SELECT * FROM e); CREATE TABLE h SELECT * FROM g;',
    ['s.a', ...'bcdefgh'].map((table, i) => `INSERT INTO ${table} VALUES (1, '«p${i}»');`).join('\n'),
  ]);
  const found = await sameWhenCut(Buffer.from(unmarked(marked)), 6, 0, 'file');
  t.same(
    found.map((hit) => hit.text),
    markedIn(marked),
  );
});

await t.test('`ALTER TABLE` changes the columns of later rows', async (t) => {
  const marked = spaced([
    'CREATE TABLE t (id int, key text);',
    "INSERT INTO t VALUES (1, 'a', 'other');\nALTER TABLE t OWNER TO pin;",
    "ALTER TABLE ONLY t\n ADD CONSTRAINT pin CHECK (id > 0),\n ADD COLUMN n numeric(9, 2) DEFAULT ';',\n ADD pin text;",
    "ALTER TABLE t ADD COLUMN IF NOT EXISTS pin text;\nINSERT INTO t VALUES (1, 'a', 2, '«p1»', 'other');",
    'ALTER TABLE t DROP COLUMN key, DROP CONSTRAINT id;',
    "ALTER TABLE t RENAME COLUMN n TO door;\nINSERT INTO t VALUES (1, «700000», '«p2»');",
    'alter  table t rename pin to note;\nALTER TABLE t RENAME TO u;',
    "INSERT INTO u VALUES (1, «700001», 'other');",
    "CREATE TABLE `m` (`a` enum('ALTER TABLE'), `b` int, UNIQUE KEY `k` (`a`), KEY `l` (`b`));",
    "ALTER TABLE `m` ADD KEY `pin` (`a`), ADD `pin` text;\nINSERT INTO `m` VALUES (1,2,'«p3»');",
    'ALTER TABLE `m` MODIFY `pin` text FIRST, ADD `c` int AFTER `pin`, CHANGE `a` `door` int;',
    "INSERT INTO `m` VALUES ('«p4»',111111,«700002»,222222);",
    "ALTER TABLE unknown ADD pin text;\nINSERT INTO unknown VALUES ('other');",
    'CREATE TABLE [v] ([a] int)\nGO\nALTER TABLE [v] ADD [pin] int\nGO\nINSERT INTO [v] VALUES (1, «5»)',
    "ALTER TABLE v ADD b int, door int;\nALTER TABLE v DROP COLUMN a, b\nGO\nSELECT 1, pin FROM v\nINSERT INTO v VALUES («6», «700003», 'other');",
    'CREATE TABLE s.w (a int, key Nullable(String), b int, KEY i(a));',
    'ALTER TABLE w /* , DROP a */ ADD period int, ADD INDEX j (a), LOCK=NONE, ADD (index int, pin int);',
    '-- ALTER TABLE w DROP a;\n/* To undo:\nALTER TABLE w DROP pin;\n*/ ALTER TABLE w ADD c int AFTER unknown;',
    "INSERT INTO log VALUES (1, 'ALTER TABLE w DROP a;');",
    'INSERT INTO w VALUES (1, 2, 3, 4, 5, «7», 8);\nALTER TABLE w RENAME x;',
    'CREATE TABLE y AS SELECT * FROM x;\nALTER TABLE y RENAME TO x;\nINSERT INTO x VALUES (1, 2, 3, 4, 5, «8», 9);',
    'CREATE TABLE s.z (a int, pin int);\nALTER TABLE s.z RENAME TO w;\nINSERT INTO s.w VALUES (1, «9», 3);',
  ]);
  for (const way of ['file', 'upload']) t.same(await textsIn(unmarked(marked), 13, 0, way), markedIn(marked));
  const short =
    "CREATE TABLE t (a text DEFAULT 'alter table ')\nALTER TABLE t ADD b int;ALTER TABLE t ADD pin int, DROP a;INSERT INTO t VALUES (1, 2);";
  t.same(await textsIn(short, short.length / 3, 0, 'upload'), ['2']);
});

await t.test('a name in double quotes keeps its case, and answers to others too', async (t) => {
  const marked = spaced([
    'CREATE TABLE s."Users" (pin text, a text);',
    "INSERT INTO s.users VALUES ('«p1»', 'other');\nINSERT INTO USERS VALUES ('«p2»', 'other');",
    'CREATE TABLE s.users (a text, pin text);\nCREATE TABLE s."USERS" (a text, b text);',
    `INSERT INTO s."Users" VALUES ('«p3»', 'other');\nINSERT INTO s."USERS" VALUES ('other', 'other');`,
    `INSERT INTO s.users VALUES ('other', '«p4»');\nINSERT INTO s."uSers" VALUES ('other', '«p5»');`,
    'CREATE TABLE "T" (pin text, a text);\nALTER TABLE s."Users" DROP a, ADD door int;',
    `INSERT INTO a.t VALUES ('«p6»', 'other');\nINSERT INTO s."Users" VALUES ('«p7»', «700000»);`,
    `CREATE TABLE heir (door int) INHERITS (t);\nINSERT INTO heir VALUES ('«p8»', 111111, «700001»);`,
  ]);
  for (const way of ['file', 'upload']) t.same(await textsIn(unmarked(marked), 7, 0, way), markedIn(marked));
});

const times = (count, make) => Array.from({ length: count }, (_, i) => make(i)).join('');

await t.test('a catalog keeps the newest tables, and more of those that are alike', async (t) => {
  const creates = times(11_000, (i) => `CREATE TABLE s.t${i} (a int, b int, pin int);\n`);
  const inserts = [0, 3000, 10_999].map((i) => `INSERT INTO s.t${i} VALUES (1, 2, ${i});\n`);
  t.same(await textsIn(creates + inserts.join(''), 5, 0, 'file'), ['3000', '10999', 'skip: limit']);
});

/** Each takes about 3 KiB of the catalog. */
const wideTable = (i) => `CREATE TABLE w${i} (${times(600 + i, () => 'a,')}pin);\n`;

await t.test('rows whose table may have been dropped are a skip, and no others', async (t) => {
  const [first, many] = ['CREATE TABLE t (a int, pin int);\n', times(120, wideTable)];
  const plain = times(2500, (i) => `CREATE TABLE p${i} (a int, b${i} int);\n`);
  const heir = (columns) => `CREATE TABLE heir (${columns}) INHERITS (p0);\n`;
  const cases = {
    dropped: [`${first}${many}INSERT INTO t VALUES (1, 2);`, 'skip: limit'],
    'a copy of one': [`${first}${many}CREATE TABLE u LIKE t;\nINSERT INTO u VALUES (1, 2);`, 'skip: limit'],
    'another schema in its place': [
      `CREATE TABLE s.t (pin int, a int);\n${many}${first}INSERT INTO s.t VALUES (1, 2);`,
      '2',
      'skip: limit',
    ],
    'created again': [`${first}${many}${first}INSERT INTO t VALUES (1, 2);`, '2'],
    'rows with names': [`${first}${many}INSERT INTO t (a, pin) VALUES (1, 2);`, '2'],
    'rows after each table': [
      times(
        120,
        (i) =>
          `CREATE TABLE n${i} (a int);\n-- ${'.'.repeat(i % 40 ? 0 : 50_000)}\nINSERT INTO n${i} VALUES (1);\n${wideTable(i)}`,
      ),
    ],
    'tables that do not matter': [`${first}${plain}INSERT INTO p0 VALUES (1, 3);\nINSERT INTO t VALUES (1, 2);`, '2'],
    'an heir of one of them': [`${plain}${heir('pin int')}INSERT INTO heir VALUES ('', '', 2);`, 'skip: limit'],
    'one of them altered': [`${plain}ALTER TABLE p0 ADD pin int;\nINSERT INTO p0 VALUES (1, 1, 2);`, 'skip: limit'],
    'a column added to an old one': [`${first}${plain}ALTER TABLE t ADD b int;\nINSERT INTO t VALUES (1, 2, 3);`, '2'],
    'an heir that does not matter': [`${plain}${heir('c int')}INSERT INTO heir VALUES (1, 1, 2);`],
    'an heir whose rows have names': [`${plain}${heir('pin int')}COPY heir (a, b0, pin) FROM stdin;\n1\t1\t2\n`, '2'],
  };
  const ways = ['upload', 'dataset', 'count', 'file'];
  for (const [i, [name, [text, ...expected]]] of Object.entries(cases).entries())
    t.same(await textsIn(text, 3 + i, 0, ways[i % ways.length]), expected, name);
  server.service.tuning = usual;
  const encoded = Buffer.from(`CREATE TABLE t (a int, door int);\n${many}INSERT INTO t VALUES (1, 123456);`);
  t.same(skipsIn(await server.upload('set?decode=base64', encoded.toString('base64'))), [{ text: 'skip: limit' }]);
});

await t.test('a checkpoint says whether tables were dropped, or else a full one is taken to have', async (t) => {
  const header = (i) => ({ syntax: 'sql', columns: [...Array(i).fill(null), { labels: [], picks: [0], field: '' }] });
  for (const count of [10, 400]) {
    const catalog = new Catalog();
    for (let i = 0; i < count; i++) catalog.create([i], header(i));
    const { keys, places, values } = catalog.tables;
    for (const stored of [catalog.tables, { keys, places, values }]) {
      const resumed = new Catalog(JSON.parse(JSON.stringify(stored)));
      t.same(resumed.headerOf([count - 1]), header(count - 1));
      t.same(resumed.headerOf([0]), count === 10 ? header(0) : { syntax: 'sql', columns: [], isUnsure: true });
    }
  }
});

await t.test('a long name counts, unless it is code', async (t) => {
  const hitsUnder = async (name) =>
    (await server.scan('set', [WRITERS.html(['a', name, 'b'], [['1', '123456', '2']])])).hits.length;
  t.equal(await hitsUnder(`${'Please tell us. '.repeat(20)}Which door?`), 1);
  t.equal(await hitsUnder('door = code'), 1);
  t.equal(await hitsUnder(`${'rows = parse(body)\n'.repeat(20)}open(door)`), 0);
});

await t.test('a redaction reaches the last row, long after the header has been given up', async (t) => {
  const rows = Array.from({ length: 150 }, (_, row) => [
    'x'.repeat(row % 70 === 9 ? 90_000 : 900),
    '«1234»',
    '«700000»',
  ]);
  server.service.tuning = { ...usual, batchBytes: 70_001 };
  for (const name of ['html', 'copy', 'schemaFirst', 'mysqldump']) {
    const marked = `${WRITERS[name](['note', 'pin', 'door'], rows)}\n${OUTSIDE.join('\n')}`;
    const output = await redact(server, 'set?replace=remove', inChunks(Buffer.from(unmarked(marked)), 50_000));
    t.ok(String(output) === marked.replace(/«.*?»/g, ''), name);
  }
});
