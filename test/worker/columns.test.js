// Rules whose hits are the cells of a column, and the built-in ones that find exported passwords.
import { gzipSync } from 'node:zlib';
import t from 'tap';
import { GITHUB_TOKEN } from '../support/cli.js';
import { redact } from '../support/redaction.js';
import { inChunks, onEachBackend, startServer, usualTuning } from '../support/server.js';

const server = await startServer(t, { workers: 1 });
const unmarked = (text) => text.replace(/[«»]/g, '');
const markedIn = (text) => [...text.matchAll(/«(.*?)»/gs)].map(([, value]) => value);

/** « and » mark the hits. */
const EXPORTS = {
  'a browser':
    'name,url,username,password,note\nbank,https://b.test/,ann,"«Vq7,mZ»"\nmail,https://m.test/,bob,«sunshine»,\n',
  'all quoted, with CR LF': '"url","username","password"\r\n"https://b.test","ann","«a""b;c(»"\r\n"x","bob",""\r\n',
  'a cloud console': '\ufeffUser name,Password,Console sign-in URL\nann,«4711!x»,https://c.test/',
  'a title, and empty rows':
    'Accounts;;\r\n;;\r\nNutzer;Passwort;Notiz\r\n;;\r\nZoë;«Größe 9»;\r\n\r\nbob;«123456»;x\r\n',
  'tabs, and two columns': 'id\told_password\tnewPassword\n1\t«first1»\t«second2»\n',
  'lone CRs': 'user,pwd\rann,«hunter2»\rbob,«hunter3»',
  'spaces after commas': 'user, password\nann,  «hunter2» \n',
  Markdown: '| User | Password |\n|------|----------|\n| ann  | «hunter2»  |\n',
  'a title as wide as the table': 'Report,Q1\nuser,password\nann,«hunter2»\nbob,«hunter3»\n',
  psql: ' name | password\n------+----------\n ann  | «hunter2»\n(1 row)\n',
  'notes of several lines': 'title,notes,login_password\nbank,"one, two\nthree, four, five",«hunter2»\nb,,«hunter3»\n',
  'a long note': `title,notes,password\nbank,"${'a line\n'.repeat(12)}",«hunter2»\nb,,«hunter3»\n`,
  'a note that looks like rows': 'user,password,note\nann,«hunter2»,"one\ntwo,three,four\nfive, sixty"\n',
  'a short row with a note': 'note,password,url\n"one\ntwo, three",«hunter2»\n',
  'a row of over 32 KiB': `user,password,note\nann,«hunter2»,${'a '.repeat(17_000)}\nbob,«hunter3»,\n`,
  'a quote that is text': 'note\tpassword\n"as she said\t«hunter2»\n5" disk\t«hunter3»\n',
  'a cell too many': 'user,password\nann,«hunter2»\nbob,«sunshine»,admin\ncarl,«hunter3»\n',
  'other separators in a password': 'user,password\nann,«ab;cd;ef»\nbob,«hunter2»\n',
  'a header of two lines': 'user,"login\n password"\nann,«hunter2»\n',
  'two exports joined': 'user,password\nann,«hunter2»\nuser,password\nbob,«hunter3»\n',
  'numbers among the names': 'user,1,2,password\nann,yes,no,«sunshine»\nbob,3,4,«hunter2»\n',
  settings: 'key,value\nhost,db7.test\ndb_password,«hunter2»\napi_key,«x9Kq2Lm7Vb4Zt8Rw1Hs6»\npassword_length,1024\n',
  'options with ids': `option_id\toption_name\toption_value\n${'1\tport\t8080\n'.repeat(3000)}2\tmail_password\t«hunter2»\n`,
  translations: 'key,value\nlogin.title,Welcome\nlogin.password,Password\nnew_password,At least 8 characters\n',
  'a list of fields': 'password,varchar,255\nsurname,varchar,50\n',
  'spaces, and a short first row': 'user, password, note\nann, «sunshine»\nbob, «hunter2», new\nBye now, everyone\n',
  'a wrapped list': 'let, popd, pwd, read, set,\nshift, test, trap, type,\n',
  'a sentence of names': 'Name, password, address\nare needed\nand that, really, is all\n',
  HTML: `<p>Staff</p>\n<table class="a">\n <tr><th colspan=3>All</th></tr>\n <tr><th>Id<th>User<th><b>Password</b></tr>
 <tr><td colspan="2">ann</td><td>\n  <code>«hunter2» </code></td></tr><tr><td><td>bob<td>«a&amp;b 7»<tr><td><td><td>&nbsp;
 <tr><td><td><td>{user.password}</table><table><tr><td>a<td>b<td>other</table>`,
  'a form': '<table><tr><td>Password</td><td><input></td></tr><tr><td>Remember</td><td>always</td></tr></table>',
  pg_dump: `--\nCOPY public.t (id, word) FROM stdin;\n1\tsunshine\n\\.\n\nCOPY public.u (id, name, "password") FROM stdin;
1\t\t«hunter2»\r\n2\tbob\t\\N\n3\tcarl\t«dragon 1»\n\\.\n\na\tb\tother\n`,
  'blocks without their ends':
    'COPY t (id, password) FROM stdin;\n1\t«hunter2»\nCOPY u (id, word) FROM stdin;\n1\tsunshine\n',
  INSERT: `INSERT INTO "users" (id, [name], password) VALUES (f(1, 2), 'a'', b', '«it''s me»'), -- Ann's
 (2, 'C:\\', N'«hunter2»'), (3, NULL, «123456»), (4, '', NULL) ON CONFLICT (a, b, 'other') DO NOTHING;`,
  mysqldump: `CREATE TABLE \`u\` (\n \`note\` enum('a','b'),\n \`password\` text\n);\nINSERT INTO \`v\` VALUES ('','other');
INSERT INTO \`u\` VALUES ('\\',','«a\\',b»');\nINSERT INTO \`u\` VALUES ('','«hunter2»'),('','«hunter3»');`,
  'comments and arrays': `create table u (a text[], /* it's, new */ password text);
insert ignore into u values (ARRAY['a', 'other'], '«hunter2»'), /* ('', 'other'), */ ('', '«hunter3»');`,
  'other ways to insert': `INSERT\n    INTO u AS v (a, password) VALUES (1, '«hunter2»');
INSERT dbo.u (a, password) VALUES (1, '«hunter3»'); INSERT \`u\` (password) VALUES ('«hunter4»');
CREATE TEMPORARY TABLE w (a int, password text); INSERT INTO w VALUES (1, '«hunter5»');`,
  'INSERT without INTO': `INSERT u (a, password) VALUES (1, N'«hunter2»')
insert s.u (password) values ('«hunter4»'); INSERT #u(
  a, password) VALUES (1, '«hunter5»')
CREATE TABLE v (a int COMMENT 'insert time (UTC)', password text); INSERT v VALUES (1, '«hunter3»')`,
  'calls around a value': `INSERT INTO u (password, a) VALUES (MD5('«hunter2»'), 'other'), (SHA2('«hunter3»', 2560), 1),
(crypt('«hunter4»', gen_salt('xdes')), 1), (_utf8'«hunter5»', 1), ((SELECT 'other'), 1), (f(a, 'other'), 1), (HASHBYTES('SHA2_256', a), 1);`,
  'calls that work a value out': `INSERT INTO u (password) VALUES (CONCAT('user', id)), (current_setting('app.pw')),
(format('user%s', id)), (CONCAT('«hunter2»', id)), (MD5(CONCAT('«falcon»', salt)));`,
  'tables like others': `CREATE TABLE \`u\` (\`a\` int, \`password\` text, \`b\` int); CREATE TABLE v LIKE \`u\`;
CREATE TABLE w (a int, b int); CREATE TABLE x (LIKE w INCLUDING ALL, password text);
INSERT INTO v VALUES (1, '«hunter2»', 'other'); INSERT INTO x VALUES (1, 'other', '«hunter3»');`,
  'variables with a digit': `INSERT INTO u (password) VALUES ('$password_hash1'), ('$hashedPw2'), ('«$unshine1»')`,
  'defaults of pg_dump': `CREATE TABLE s.u (a text DEFAULT '\\'::text, b text[] DEFAULT ARRAY['a]'::text, 'b'::text],
g int GENERATED ALWAYS AS ((1 * 2)) STORED, password text);\nINSERT INTO s.u VALUES ('', '', DEFAULT, '«hunter2»');`,
  'generated columns': `CREATE TABLE u(g as (1), password, b);\nINSERT INTO u VALUES('«hunter2»','other');
CREATE TABLE \`v\` (\`g\` int AS (1), \`password\` text) ENGINE=InnoDB;\nINSERT  IGNORE INTO \`v\` VALUES (1,'«hunter3»');`,
  SQLite: `CREATE TABLE IF NOT EXISTS 'u' -- Ann's\n(\`path\` text, /** a * b */ password text);
INSERT INTO u VALUES('C:\\','«hunter2»');`,
  'other ways to create': `CREATE  TABLE u (password text)\nINSERT INTO u VALUES ('«hunter2»')
CREATE OR REPLACE TABLE v (password text); CREATE MEMORY TABLE PUBLIC.W(PASSWORD VARCHAR(9))
INSERT INTO v VALUES ('«hunter3»'); INSERT INTO W VALUES('«hunter4»')`,
  'statements in code': `run("INSERT INTO u (a, password) VALUES (?, :word), ('', '" + word + "'), ('', '{word}'), ('', '$word')")`,
  'any case': `Create Table u (a int, password text);\ninsert  INTO u Values (1, '«hunter2»');
insert or replace into v (password) values ('«hunter3»');\ncopy w (a,password) from STDIN;\n1\t«hunter4»\n\\.
<Table><tr><th>a<th>Password<tr><td>b<td>«hunter5»</Table>`,
  PHP: `"INSERT INTO u (password) VALUES ('$_POST[word]'), ('$user->word'), ('".md5($_POST['word'])."')"
<table><tr><th>a<th>Password<tr><td>b<td>$row[word]</table>`,
  'a table in a cell': '<table><tr><th>a<th>Password<tr><td><table><tr><td>b<td>other</table><td>«hunter2»</table>',
  'stand-ins': 'user,password\na,NULL\nb,********\nc,${PASSWORD}\nd,[label]\ne,true\nf,n/a\ng,2024-01-05\n',
  'facts about passwords': 'user,password_hint,password age\nann,my first pet,1200\n',
  'a list of words': 'password\nsunshine\ndragon\n',
  'a word in a row': 'field,type\npassword,varchar2\nsurname,varchar2\n',
  code: 'from app.models import user, password\nfrom app.views import index, logout\n',
  arguments: '    user, password,\n    host, timeout,\n',
  alternatives: '\tkeyword: a|pass|b\n\tbuiltin: c|Block|d\n',
  'an empty name': 'id,,name\n1,Annabel,password\n',
  'rows without a header': 'Auth\tMIT\tChecks and renews a bearer token\nZip\tMIT\tx9Kq2Lm7Vb4Zt8Rw1Hs6\n',
  "Google's list of new users": 'Email Address [Required],Password [Required]\nann,«hunter2»\n',
  tokens: 'id,token\n1,tokenisation\n2,«x9Kq2Lm7Vb4Zt8Rw1Hs6»\n',
};

await t.test('`secrets` finds the cells of a password column, as programs and people save them', async (t) => {
  const inputs = Object.entries(EXPORTS).map(([name, text]) => ({ name, text: unmarked(text) }));
  const { hits } = await server.scan('secrets', inputs, { reveal: true });
  const textsIn = (name) => hits.filter(({ input }) => input === name).map(({ text }) => text);
  t.same(
    inputs.map(({ name }) => [name, textsIn(name)]),
    Object.entries(EXPORTS).map(([name, text]) => [name, markedIn(text)]),
  );
  t.has(hits[0], { ruleId: 'generic-column-password', field: 'password', line: 2, column: 27 });
  t.equal(hits.findLast(({ input }) => input === 'a cell too many').field, 'password');
  const { summary } = await server.scan('secrets', inputs, { countOnly: true });
  t.equal(summary.hits, hits.length);
});

await t.test('the first row of a statement that is escaped or encoded', async (t) => {
  const statement = `INSERT INTO "u" (a, password) VALUES (1, 'Tr0ub4dor')`;
  const inputs = [JSON.stringify(statement), statement.replaceAll("'", '&apos;'), btoa(statement)];
  const { hits } = await server.scan('secrets', inputs);
  t.same(
    hits.map(({ inputIndex }) => inputIndex),
    [0, 1, 2],
  );
});

await t.test('the cells of a table that is encoded or in a string are one hit each', async (t) => {
  const json = (text) => JSON.stringify({ id: 1, file: text, note: 'a,b' });
  const WRAPPERS = [
    json,
    (text) => json(json(text)),
    (text) => json(btoa(text)),
    (text) => `FILE=${btoa(text)}`,
    (text) => `file: |\n  ${btoa(text).replace(/.{60}/g, '$&\n  ')}\n`,
    (text) => json(gzipSync(text).toString('base64')),
  ];
  const tables = ['a browser', 'tabs, and two columns', 'pg_dump', 'mysqldump', 'any case', 'stand-ins', 'code'];
  const cases = tables.flatMap((name) =>
    WRAPPERS.map((wrap) => [wrap(unmarked(EXPORTS[name])), markedIn(EXPORTS[name])]),
  );
  const inputs = cases.map(([text]) => text);
  const { hits } = await server.scan('secrets', inputs, { reveal: true });
  const textsIn = (index) => hits.filter(({ inputIndex }) => inputIndex === index).map(({ text }) => text);
  t.same(
    inputs.map((text, index) => [text, textsIn(index)]),
    cases,
  );
  t.has(hits[0], { ruleId: 'generic-column-password', field: 'password', decoded: { layers: ['escape'] } });
  const redacted = await redact(server, 'secrets?replace=remove', json('user,password,a\nann,hunter2,b\n'));
  t.equal(String(redacted), json('user,password,a\nann,,b\n'));
  const encoded = json(btoa('user,password\nann,hunter2\nbob,hunter3\n'));
  t.equal(String(await redact(server, 'secrets?replace=remove', encoded)), json(''));
});

await t.test('all cells of a long run are revealed, and only some with its line', async (t) => {
  const table = `user,password\n${'ann,hunter2\n'.repeat(700)}`;
  const { hits } = await server.scan('secrets', [btoa(table)], { reveal: true });
  t.equal(hits.filter(({ text }) => text === 'hunter2').length, 700);
  const lined = hits.filter(({ lineText }) => lineText).length;
  t.ok(lined >= 500 && lined <= 512, `${lined} lines of 4 KiB`);
});

await t.test('a table in a string counts to its end, across cuts too', async (t) => {
  const values = Array.from({ length: 90 }, (_, i) => `hunter${i}`);
  const rows = values.map((value) => `${'a '.repeat(300)},${value}\n`);
  const text = JSON.stringify({ file: `note,password\n${rows.join('')}` });
  const usual = usualTuning(t, server);
  for (const batchBytes of [usual.batchBytes, 20_000]) {
    server.service.tuning = { ...usual, batchBytes, marginBytes: 0 };
    const { hits } = await server.upload('secrets', inChunks(Buffer.from(text), batchBytes));
    t.same(
      hits.map(({ start, end }) => text.slice(start, end)),
      values,
    );
  }
});

await t.test("a provider's rule wins the cell, and no other of an encoded table", async (t) => {
  const encoded = btoa(`user,password\nann,${GITHUB_TOKEN}\nbob,hunter2\n`);
  const found = (await server.scan('secrets', [encoded], { reveal: true })).hits.map(({ text }) => text);
  t.same(found.sort(), [GITHUB_TOKEN, 'hunter2']);
  const { hits } = await server.scan('secrets', [`user,password\nann,${GITHUB_TOKEN}\n`]);
  t.match(hits, { length: 1, 0: { ruleId: 'github-personal-token' } });
});

await t.test('a redaction replaces every cell, and nothing else', async (t) => {
  for (const [name, text] of Object.entries(EXPORTS)) {
    const expected = text.replace(/«.*?»/gs, '');
    t.equal(String(await redact(server, 'secrets?replace=remove', unmarked(text))), expected, name);
  }
});

const PIN = { id: 'pin', regex: '(?i)\\bpin\\b', column: true, allow: [{ regexes: ['^0+$'] }] };

await t.test('cuts change nothing', (t) =>
  onEachBackend(t, async (t, backend) => {
    const own = backend === 'cpu' ? server : await startServer(t, { backend, workers: 1 });
    const { service } = own;
    const usual = service.tuning;
    t.teardown(() => (service.tuning = usual));
    await own.put('pins', PIN);
    const short =
      'Cards\n\nnote,PIN,a\n"x\ny,z",«12»,\n,0000,pin\r\n,"«3\n4»",b\nc,«5»\n<table><tr><th>a<th>pin<tr><td>1<td>«67»</table>\nCOPY t (pin) FROM stdin;\n«89»';
    for (const batchBytes of backend === 'cpu' ? [1000, 1, 2, 3, 7] : [1000, 7]) {
      service.tuning = { ...usual, batchBytes, marginBytes: 0 };
      const { hits } = await own.upload('pins?reveal', inChunks(Buffer.from(unmarked(short)), batchBytes));
      t.same(
        hits.map(({ text }) => text),
        markedIn(short),
        `pieces of ${batchBytes}`,
      );
    }

    // The header has left the window long before the last row.
    const long = `name;pin\r\n${`${'x'.repeat(1990)};1234\r\n`.repeat(700)}`;
    service.tuning = { ...usual, batchBytes: 300_007 };
    for (const bytes of [Buffer.from(long), gzipSync(long), Buffer.from(`\ufeff${long}`, 'utf16le')]) {
      const { hits } = await own.upload('pins?reveal', inChunks(bytes, 70_001));
      t.same([hits.length, new Set(hits.map(({ text, field }) => `${field} ${text}`))], [700, new Set(['pin 1234'])]);
    }
    t.equal((await own.upload('pins?countOnly', inChunks(Buffer.from(long), 70_001))).summary.hits, 700);
  }),
);

await t.test('a column rule that cannot work is refused', async (t) => {
  const { status, body } = await server.put(
    'bad',
    { id: 'a', literal: 'pin', column: true },
    { id: 'b', regex: '(pin)', column: true, secretGroup: 1 },
  );
  t.equal(status, 422);
  t.match(body.errors, [{ message: /`column` is for a regex/ }, { message: /`column` cannot go with/ }]);
});
