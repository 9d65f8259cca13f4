import { createHmac } from 'node:crypto';
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import t from 'tap';
import { Client as PortableClient } from '../../dist/src/client/index.js';
import { Client } from '../../dist/src/client/node.js';
import { GITHUB_TOKEN } from '../support/cli.js';
import { collect } from '../support/client.js';
import { CARD, EMAIL, redact } from '../support/redaction.js';
import { isProblem, MiB, spoolEmpties } from '../support/requests.js';
import { fill, seededRandom } from '../support/secret-examples.js';
import { inChunks, startServer, temporaryFolder, TOKEN, TOKEN_RULE, usualTuning } from '../support/server.js';

const root = temporaryFolder(t);
const server = await startServer(t, { roots: [root], limits: { maxJsonHits: 5000 } });
await server.put('t', TOKEN_RULE);
const base64 = (text) => Buffer.from(text).toString('base64');
const tokenOf = (key, value) => createHmac('sha256', key).update(value).digest('hex').slice(0, 16);

/** A small body in one piece takes a short cut, so each case also goes in chunks. */
async function check(t, cases, headers) {
  for (const [path, input, expected] of cases) {
    const bytes = Buffer.from(input);
    const outputs = [
      await redact(server, path, bytes, headers),
      await redact(server, path, inChunks(bytes, 7), headers),
    ];
    const wanted = Buffer.from(expected).toString('latin1');
    t.same(
      outputs.map((output) => output.toString('latin1')),
      [wanted, wanted],
      `${path}: ${JSON.stringify(String(input).slice(0, 60))}`,
    );
  }
}

await t.test('the secret is replaced, and nothing else', async (t) => {
  await server.put('both', { id: 'a', regex: 'abcd' }, { id: 'b', regex: 'cdef' }, { id: 'c', literal: 'gh' });
  await server.put('group', { id: 'g', regex: 'key=(\\w+);', secretGroup: 1 });
  await server.put(
    'pair',
    { ...TOKEN_RULE, required: [{ id: 'user', withinLines: 1 }] },
    { id: 'user', regex: 'user=', skipReport: true },
  );
  await server.call('PUT', '/v1/rulesets/names?format=literals', 'Ann Smith\n');
  await check(t, [
    ['t', '', ''],
    ['t', Buffer.of(0xff, 0, 13, 10), Buffer.of(0xff, 0, 13, 10)],
    ['pii', `Pay with ${CARD}.`, 'Pay with [payment-card].'],
    ['pii', CARD, '[payment-card]'],
    ['both', '.abcdefgh.', '.[a][c].'],
    ['group', 'x key=hunter2; y', 'x key=[g]; y'],
    ['pair', `${TOKEN}\nuser=\n\n\n${TOKEN}`, `[T]\nuser=\n\n\n${TOKEN}`],
    ['names', 'by Ann Smith', 'by [redacted]'],
    [
      'secrets',
      'postgres://app:Vq7mZ2rk9L@db/x password=Vq7mZ2rk9L',
      'postgres://app:[database-url]@db/x password=[generic-password]',
    ],
    ['secrets', `get('/a?token=${GITHUB_TOKEN}')\n`, "get('/a?token=[github-personal-token]')\n"],
    ['t?countOnly&maxHitsPerRule=1&inlineAllow', `${TOKEN} ${TOKEN} # gitleaks:allow`, '[T] [T] # gitleaks:allow'],
  ]);
  const text = `token = "${GITHUB_TOKEN}" ${EMAIL}`;
  const [{ fingerprint }] = (await server.upload('secrets,pii', text)).hits;
  await check(t, [[`secrets,pii?ignore=${fingerprint}`, text, `token = "${GITHUB_TOKEN}" [email-address]`]]);
});

await t.test('replacements', async (t) => {
  await server.put('word', { id: 'w', regex: '<(.*)>', secretGroup: 1 }, { id: 'x', regex: 'xyz' });
  const line = `${CARD} ${EMAIL}`;
  await check(t, [
    ['pii?replace=remove', `a ${line}.`, 'a  .'],
    ['pii?replace=mask', line, `${'*'.repeat(16)} ${'*'.repeat(13)}`],
    ['pii?replace=mask&keepLast=4', line, '************1111 *********test'],
    ['pii?replaceByRule=payment-card:mask:4', line, '************1111 [email-address]'],
    ['word?replace=mask&keepLast=2', 'a <é😀中😀é>', 'a <***😀é>'],
    ['word?replace=mask&keepLast=4', 'a <1234>', 'a <****>'],
    ['word?replaceByRule=w:mask:3', 'a <abcxyz>', 'a <******>'],
  ]);
  const token = `[email-address:${tokenOf('é', EMAIL)}]`;
  const key = { 'x-redact-key': Buffer.from('é').toString('latin1') };
  await check(
    t,
    [['pii?replace=token', `${EMAIL} ann%40corp.test ann\\u0040corp.test`, `${token} ${token} ${token}`]],
    key,
  );
  const options = { replace: 'token', key: 'é' };
  const { body } = await server.call('POST', '/v1/redact', { ruleset: 'pii', inputs: [{ text: EMAIL }], options });
  t.equal(body.inputs[0].text, token);
  server.service.redactKey = 'é';
  await check(t, [['pii?replace=token', EMAIL, token]]);
  server.service.redactKey = undefined;
  for (const [query, detail] of [
    ['replace=token', /needs a key/],
    ['replaceByRule=iban:token', /needs a key/],
    ['replace=blur', /one of: label/],
    ['keepLast=4', /Only a `mask`/],
    ['replaceByRule=card:mask', /no rule "card"/],
    ['replaceByRule=iban', /RULE:mask:N/],
  ])
    isProblem(t, await server.call('POST', `/v1/redact/pii?${query}`, line), 400, 'invalid_request', detail);
});

await t.test('formats stay valid', async (t) => {
  await server.put('span', { id: 's', regex: '(?s)A.*?Z' });
  await check(t, [
    [
      'pii',
      `{"a":${CARD},"b":[\n  -${CARD}\n],"c":"x ${CARD}, y"}`,
      '{"a":"[payment-card]","b":[\n  "-[payment-card]"\n],"c":"x [payment-card], y"}',
    ],
    ['pii?replace=remove', `\ufeff[${CARD}]`, '\ufeff[""]'],
    [
      'pii',
      `10:00 INFO {"card": ${CARD}} was ${CARD}, ok\n`,
      '10:00 INFO {"card": "[payment-card]"} was [payment-card], ok\n',
    ],
    ['pii', `[INFO] paid\n${CARD}\n`, '[INFO] paid\n[payment-card]\n'],
    ['pii', '[::1]:80', '[[ipv6-address]]:80'],
    ['pii?format=json', CARD, '"[payment-card]"'],
    ['pii?name=a.NDJSON', CARD, '"[payment-card]"'],
    ['pii?format=text', `[${CARD}]`, '[[payment-card]]'],
    ['pii', `{"c":"card:\\n${CARD}\\nmail:\\n${EMAIL}"}`, '{"c":"card:\\n[payment-card]\\nmail:\\n[email-address]"}'],
    ['span?replace=mask', '["A\\u00e9\\ud83d\\ude00", 12, "Z."]', '["***", "**", "*."]'],
    ['span', 'Staff\r\n\r\nname;note\r\nxA;"b""Z"\r\n', 'Staff\r\n\r\nname;note\r\nx[s];"[s]"\r\n'],
    ['span?format=csv', '1A,2Z\n', '1[s],[s]\n'],
    ['span', 'Hello, all\nA, b\nZ\n', 'Hello, all\n[s]\n'],
    ['span', '<r><a k="A&amp;">b</a>Z</r>', '<r><a k="[s]">[s]</a>[s]</r>'],
    ['span', '<?xml version="1.0"?><AZ>x</AZ>', '<?xml version="1.0"?><redacted>x</redacted>'],
    ['span', '<bob> it is A<b>Z', '<bob> it is [s]'],
    ['pii', `<p><b>Ann</b> <${EMAIL}></p>`, '<p><b>Ann</b> <[email-address]></p>'],
  ]);
  await check(t, [['pii', CARD, '"[payment-card]"']], { 'content-type': 'application/x-ndjson; charset=utf-8' });
});

await t.test('every line of a key goes, though a scan reports one hit', async (t) => {
  const random = seededRandom(3);
  const [begin, vpn] = ['RSA PRIVATE KEY', 'OpenVPN Static key V1'].map((label) => `-----BEGIN ${label}-----`);
  const cases = [
    [`${begin}\nM{b63}\n{b64}\n{b64}\ndone\n`, '[private-key]\ndone\n'],
    [`${begin}\r\nM{b63}\r\n{b64}\r\nq7{b9}\r\nIt ends`, '[private-key]\r\nIt ends'],
    [`["${begin}\\nM{b63}\\n{b64}\\nq7{b9}","nextItem"]`, '["[private-key]","nextItem"]'],
    [`${begin}\nweb | M{b63}\nweb | {b64}\nweb | {b30}\nok`, `${begin}\nweb | [generic-scattered-private-key]\nok`],
    [
      'Private-Lines: 3\nA{b63}\n{b64}\n{b10}==\nPrivate-MAC:',
      'Private-Lines: 3\n[generic-private-key-lines]\nPrivate-MAC:',
    ],
    [`${vpn}\n{h32}\n{h32}\n{h32}\n-----END`, `${vpn}\n[generic-private-key-lines]\n-----END`],
  ].map(([template, expected]) => ['secrets', fill(template, random), expected]);
  await check(t, cases);
  for (const [, text] of cases) t.equal((await server.upload('secrets', text)).hits.length, 1);
  const [{ ruleId, start, end }] = (await server.upload('secrets', cases[0][1])).hits;
  t.same([ruleId, start, end], ['private-key', 0, begin.length + 65], 'what saved fingerprints were made of');
});

await t.test('a key goes whole although other lines are logged between its own', async (t) => {
  const random = seededRandom(4);
  const edge = (word) => `-----${word} PRIVATE KEY-----`;
  const others = ['order: 17 shipped', '-------- at Main.run(Main.java:7)', ''];
  for (const wrap of [(line) => line, (line) => JSON.stringify({ id: '0f'.repeat(32), log: `${line}\n` })]) {
    for (const ending of [[...Array(15).fill(''), 'Zq7Lw2==', ...Array(15).fill(''), edge('END')], []]) {
      const data = ['MI{b62}', 'A{b63}', 'B{b63}'].map((template) => fill(template, random));
      const lines = [edge('BEGIN'), data[0], ...Array(20).fill(others[0]), data[1], ...others, data[2], others[0]];
      const text = [...lines, ...ending, 'the next'].map((line) => `${wrap(line)}\n`).join('');
      const redacted = String(await redact(server, 'secrets', text));
      t.same(
        [...data, 'Zq7Lw2', 'the next'].filter((line) => redacted.includes(line.slice(-8))),
        ['the next'],
      );
    }
  }
});

await t.test('an encrypted key goes amid other lines, also in JSON within JSON', async (t) => {
  const random = seededRandom(6);
  const data = ['7{b63}', 'lA{b62}', '9{b63}', 'Q{b23}'].map((template) => fill(template, random));
  const head = ['-----BEGIN RSA PRIVATE KEY-----', 'ok', 'Proc-Type: 4,ENCRYPTED', 'DEK-Info: AES-128-CBC,0F', ''];
  const lines = [...head, 'ok', data[0], 'ok', ...data.slice(1)];
  for (const wrap of [String, (msg) => JSON.stringify({ log: JSON.stringify({ msg }), id: '0f'.repeat(32) })]) {
    const redacted = String(await redact(server, 'secrets', lines.map((line) => `${wrap(line)}\n`).join('')));
    t.same(
      data.filter((line) => redacted.includes(line.slice(-8))),
      [],
    );
  }
});

await t.test('of the JSON records that a key was logged in, only its lines go', async (t) => {
  const random = seededRandom(5);
  const [begin, end] = ['BEGIN', 'END'].map((word) => `-----${word} PRIVATE KEY-----`);
  const [first, second, third] = ['MI{b62}', 'A{b30}+/{b31}', 'B{b63}'].map((template) => fill(template, random));
  const record = (msg, i) => ({ time: `10:00:0${i}`, level: 'info', msg, id: `${i}f`.repeat(20), n: i });
  const wraps = [
    (line, i) => JSON.stringify(record(line, i)),
    (line, i) => `web | ${JSON.stringify({ log: `${line}\n`, stream: 'stdout', i })}\r`,
    (line, i) => JSON.stringify({ at: 'Köln', args: [line], i }).replaceAll('/', '\\/'),
  ];
  const [key, scattered, other] = ['[private-key]', '[generic-scattered-private-key]', 'order 17 shipped'];
  const logs = [
    [[begin, first, third, 'abcd', end], Array(5).fill(key)],
    [
      [begin, first, other, second, 'password=Kq7mP2vLx ok', 'Zw==', other, end],
      [begin, scattered, other, scattered, 'password=[generic-password] ok', scattered, other, scattered],
    ],
    [
      [begin, first, other, third, other],
      [begin, scattered, other, scattered, other],
    ],
    // Here the last line of data is like any other message.
    [[begin, first, third, 'abcd', end].map((line) => `got ${line}`), [`got ${key}`, ...Array(4).fill(key)]],
  ];
  const logOf = (lines, wrap) => lines.map((line, i) => `${wrap(line, i)}\n`).join('');
  const cases = wraps.flatMap((wrap) => logs.map((pair) => ['secrets', ...pair.map((lines) => logOf(lines, wrap))]));
  const masked = logs[0][0].map((line) => '*'.repeat(line.length)).with(-1, '----'.padStart(end.length, '*'));
  const [, input, output] = cases[0];
  const copied = (line, i) => JSON.stringify({ raw: line, i, msg: line });
  await check(t, [
    ...cases,
    ['secrets?replace=mask&keepLast=4', input, logOf(masked, wraps[0])],
    ...['', '\ufeff'].map((mark) => ['secrets', ...[input, output].map((text) => Buffer.from(mark + text, 'utf16le'))]),
  ]);
  const numbered = (line, i) => `  "line${i}": "${line}",`;
  const outside = (line, i) => `{"i":${i}} ${line}`;
  for (const wrap of [copied, numbered, outside])
    t.notMatch(String(await redact(server, 'secrets', logOf(logs[0][0], wrap))), /abcd|[\w+/]{20}/);
  const usual = usualTuning(t, server);
  server.service.tuning = { ...usual, batchBytes: 61, marginBytes: 0 };
  await check(t, cases);
});

await t.test('a key that is cut off goes from a diff', async (t) => {
  const random = seededRandom(7);
  const data = ['MI{b62}', 'A{b63}', 'B{b19}'].map((template) => fill(template, random));
  const diffOf = (lines) => ['-----BEGIN PRIVATE KEY-----', ...lines].map((line) => `-${line}\n`).join('');
  await check(t, [['secrets', diffOf(data), diffOf(['[generic-scattered-private-key]'])]]);
});

await t.test('the short last line of a key without an end goes, and the lines after it stay', async (t) => {
  const random = seededRandom(9);
  const start = ['-----BEGIN PRIVATE KEY-----', 'MI{b62}', 'A{b63}'].map((template) => fill(template, random));
  const wraps = [
    (line) => `2026-01-01T10:00:00Z stdout F ${line}\r`,
    (line) => `level=info msg="${line}" user=ann`,
    (msg) => JSON.stringify({ level: 'INFO', msg, requestId: '0f0f', logger: 'OrderService' }),
  ];
  const other = 'order 17 shipped';
  const endings = [['Zq7Lw2Vk'], ['k+Bz'], ['AQ=='], [other, other, 'Zq7Lw2=='], [other, 'Zq7Lw2Vk9Rm4XtB8nHc='], []];
  for (const wrap of wraps)
    for (const ending of endings) {
      const lines = [...start, ...ending, other, other].map(wrap);
      const redacted = String(await redact(server, 'secrets', lines.join('\n')));
      t.notMatch(redacted, ending.at(-1) ?? start[2]);
      t.same(redacted.split('\n').slice(-2), lines.slice(-2));
      t.equal(redacted.split('OrderService').length, lines.join().split('OrderService').length);
    }
});

await t.test("a key's last line goes from JSON records, whatever stands beside it", async (t) => {
  const random = seededRandom(8);
  const [begin, end] = ['BEGIN', 'END'].map((word) => `-----${word} PRIVATE KEY-----`);
  const [first, second, last] = ['MI{b62}', 'A{b63}', 'Qz{b22}'].map((template) => fill(template, random));
  const logs = [
    [begin, first, second, 'Zw7q', end].map((line) => ({ msg: `${line} (stdout)` })),
    [begin, first, 'ok', 'Zw7q', end].map((line) => ({ msg: `${line}<br>` })),
    [begin, first, last].map((msg) => ({ msg, id: fill('Ab{b54}', random) })),
  ];
  for (const records of logs) {
    const redacted = String(
      await redact(server, 'secrets', records.map((record) => JSON.stringify(record)).join('\n')),
    );
    t.notMatch(redacted, 'Zw7q');
    t.notMatch(redacted, last);
  }
});

await t.test('a password goes although another secret follows it in its line', async (t) => {
  for (const password of ['Xk9qLm2vT7z', 'Xk9qLm2vT7zé'])
    for (const key of [fill('{a24}7Q', seededRandom(1)), 'RoZZizAkkjPLOoyNfoCt37Qz'])
      for (const encoding of ['utf8', 'utf16le']) {
        const text = `password=${password},api_key=${key}\npassword=${password}&x;token=${key}\n`;
        const redacted = (await redact(server, 'secrets', Buffer.from(text, encoding))).toString(encoding);
        t.notMatch(redacted, new RegExp(`Xk9q|${key}`));
      }
});

await t.test('wide text stays in step where hits in both byte orders overlap', async (t) => {
  const encoded = Buffer.from('password="KNircENCR7Qz"').toString('base64');
  const wide = Buffer.from(`x ${encoded}Łőpassword=4YyNyv9Rm7Qz\r\nnext line\r\n`, 'utf16le');
  const redacted = await redact(server, 'secrets', Buffer.concat([Buffer.of(1), wide, Buffer.of(0, 0, 1)]));
  t.match(redacted.subarray(1).toString('utf16le'), /^x \[[\w-]+\].*\r\nnext line\r\n/);
});

await t.test("a mention of a key's first line takes no long path with it", async (t) => {
  const path = 'see /home/ci/Billing/src/main/java/com/acme/billing/service/InvoiceService.java\n';
  const text = `no -----BEGIN PRIVATE KEY----- here\nok: 1\n${path}${path}nor -----END PRIVATE KEY-----\n`;
  await check(t, [['secrets', text, text]]);
});

await t.test('a password goes whole although it has a quote or an ampersand in it', (t) =>
  check(t, [
    ['secrets', `{"password": "Kq7mP2vLx'Zp4", "a": 'b'}`, `{"password": "[quoted-password]", "a": 'b'}`],
    ['secrets', `f(password='Kq7mP2vLx', user='ann')`, `f(password='[generic-password]', user='ann')`],
    ['secrets', '{"m":"password=Kq7m(2vL;xZp4","a":"b"}', '{"m":"password=[generic-password-value]","a":"b"}'],
    ['secrets', '{"m":"password=Kq7mP2vLx&Zp4","a":"b"}', '{"m":"password=[unquoted-password]","a":"b"}'],
    ['secrets', 'Server=a;Password=Kq7mP2vLx&Zp4;Uid=b', 'Server=a;Password=[generic-connection-password];Uid=b'],
    ['secrets', 'c="Server=a;Password=Kq7mP2vLx&quot;"', 'c="Server=a;Password=[connection-string]&quot;"'],
    ['secrets', 'jdbc:mysql://a/b?password=Kq7mP2vLx&ssl=1', 'jdbc:mysql://a/b?password=[connection-string]&ssl=1'],
  ]),
);

await t.test('an unquoted password ends with its cell, unless what follows may be part of it', (t) =>
  check(t, [
    ['secrets', '1,password=Xk9qLm2vT7z,ann,Berlin\n', '1,password=[generic-cell-password],ann,Berlin\n'],
    [
      'secrets',
      '1,password=Xk9qLm2vT7z,old_password=Tr0ub4dor,2\n',
      '1,password=[generic-cell-password],old_password=[generic-cell-password],2\n',
    ],
    ['secrets', '1,password=Xk9qLm2v,T7z(w\n', '1,password=[generic-cell-password]\n'],
    ['secrets', 'password=Xk9qLm2vT7z,ann\n', 'password=[generic-password-value]\n'],
  ]),
);

await t.test('a password with the separator in it takes the cells that its row has too many', async (t) => {
  const values = ['Xk9qLm2vT7z,ab', 'Xk9qLm2v,7,', 'n3S,1DidVlLF', 'md#Ei_4YJ5I&xN6,tH', "BLW037J'#A~", 'Xk9q!Lm2vT7z'];
  const mask = 'secrets?replace=mask&format=text';
  const tables = [',', ';'].flatMap((separator) =>
    ['id,note,name,city', 'Users, by id\n0,start,"Lee",Bonn'].map((head) => {
      const tableOf = (hide) =>
        [head, ...values.map((value) => `1,password=${hide(value)},Ann Smith,Berlin`)]
          .join('\r\n')
          .replaceAll(',', separator);
      return [mask, tableOf(String), tableOf((value) => '*'.repeat(value.length))];
    }),
  );
  await check(t, [...tables, [mask, '1,password=Nl_]W8k3~a,Lg\n', '1,password=*************\n']]);
  const far = (value) => `id,note,name\n${'1,none,ann\n'.repeat(30_000)}2,password=${value},ann\n`;
  const usual = usualTuning(t, server);
  server.service.tuning = { ...usual, batchBytes: 61, marginBytes: 0 };
  await check(t, tables);
  server.service.tuning = { ...usual, batchBytes: 50_000 };
  t.ok(String(await redact(server, mask, far(values[0]))) === far('*'.repeat(values[0].length)), 'far from the header');
});

await t.test('an unquoted value goes whole amid other text, and that text stays', async (t) => {
  const key = 'Xk9qLm2vT7zPq4Rw8Yb3';
  const values = {
    'password=': ['Xk9qLm2vT7z', 'Kq7mP2vLx&Zp4', 'Kq7mP2vLx&Zpü', "Kq7mP2vLx'Zpü", 'iKrjNopMuvLM'],
    'DB_PW=': ['Xk9qLm2vT7z', 'Xk9q(Lm2v,T7z'],
    'token=': [`${key}!x`, `${key}üx`, `Zq7#${key}`, `${key}{{osT`],
  };
  const places = [
    ...[...',;|\t'].flatMap((mark) => ['@,Ann Smith', '1,@,Ann Smith,Berlin'].map((row) => row.replaceAll(',', mark))),
    'note,id,name\n@,7,Ann Smith',
    'at=1 @ user=ann',
    'GET /a?@&user=ann HTTP/1.1',
    'Use `@` to log in',
    String.raw`{"m":"@\nnext line","a":"b"}`,
  ];
  for (const [name, list] of Object.entries(values)) {
    const textOf = (hide) =>
      list.flatMap((value) => places.map((place) => `${place.replace('@', () => name + hide(value))}\n`));
    const masked = textOf((value) => '*'.repeat(value.length));
    await check(
      t,
      textOf(String).map((text, i) => ['secrets?replace=mask&format=text', text, masked[i]]),
    );
  }
  await check(t, [
    ['secrets', 'password=Xk9q!Lm2v#T7z,Ann Smith,Bonn\n', 'password=[generic-inline-password],Ann Smith,Bonn\n'],
    ['secrets', 'password=Kq7mP2vLx&Zpü\n', 'password=[generic-inline-password]\n'],
    ['secrets', `password="Kq7mP2vLx'Zpü"\n`, 'password="[quoted-password]"\n'],
    ['secrets', `[![a](/b?token=${key})](/c)`, '[![a](/b?token=[generic-secret])](/c)'],
    [
      'secrets',
      String.raw`{"m":"Server=a;Password=AOC{{oRwySWe5\\\"g;Uid=b"}`,
      '{"m":"Server=a;Password=[generic-inline-password];Uid=b"}',
    ],
  ]);
});

await t.test('a generated password goes on past the mark at which its rule stops', async (t) => {
  for (const text of [
    String.raw`{"m":"Server=a;Password=(\\\\tr{{<1Ry&+~#O##C;Zp4);Uid=b"}`,
    String.raw`{"m":"{\"m\":\"password=\\\"l^C7uYyNvR'O\\\"Zp4{{UB4K\"}"}`,
    'id;note;name\n1;password=BsQgdz!Oo)c}}b=;4-‹…(Zp4;ann',
    String.raw`{"m":"Server=a;Password=7[{{16,Y*RCf{\\\"Zp4-;Uid=b"}`,
    '{"m":"password=\\"!{{|7TDB4aiJI`Zp4\'\\\\-\\nnext line"}',
    String.raw`{"m":"{\"m\":\"password=cerSTprhY\\\"Zp4ZU{{\"}"}`,
  ])
    t.notMatch(String(await redact(server, 'secrets', `${text}\n`)), 'Zp4');
  await check(t, [
    ['secrets', 'Server=a;Password=Kq7{mP2(vLx;User ID=sa\n', 'Server=a;Password=[connection-string];User ID=sa\n'],
  ]);
});

await t.test("a literal's prefix and a URL's fragment stay", (t) =>
  check(t, [
    ['secrets', 'f(password=b"Xk9qLm2vT7z", a=1)\n', 'f(password=b"[generic-password-value]", a=1)\n'],
    ['secrets', "pwd=b'Xk9(qL,m2vT7z' user=ann\n", "pwd=b'[generic-inline-password]' user=ann\n"],
    ['secrets', '1,"password=b""Xk9qLm2vT7z",ann\n', '1,"password=[generic-cell-password]",ann\n'],
    ['secrets', "pwd=b'Xk9(qL,m2vT7z user=ann\n", 'pwd=[generic-inline-password] user=ann\n'],
    ['secrets', 'GET /a?token=Xk9qLm2vT7zPq4Rw8Ab#top HTTP/1.1\n', 'GET /a?token=[generic-secret]#top HTTP/1.1\n'],
    ['secrets', 'GET /a?token=Xk9qLm2vT7zPq4Rw8Ab#t0P HTTP/1.1\n', 'GET /a?token=[generic-inline-secret] HTTP/1.1\n'],
  ]),
);

await t.test('an unquoted value ends where its element or section does', async (t) => {
  const values = [
    ['password=', 'Xk9qLm2vT7z', 'generic-password'],
    ['password: ', 'X9k2q(Lm,2vT7z', 'generic-password-value'],
    ['DB_PW=', 'Xk9qLm2vT7z', 'generic-short-name-password'],
    ['token=', 'Xk9q!Lm2vT7z#Rw4pB8n', 'generic-secret-value'],
  ];
  const places = ['<m>@</m>', '<a><x:m>@</x:m><b>1</b></a>\n', '<m><![CDATA[@]]></m>', '<m><![CDATA[<b>@</b>]]></m>'];
  for (const [name, value, id] of values)
    await check(
      t,
      places.map((place) => ['secrets', place.replace('@', name + value), place.replace('@', `${name}[${id}]`)]),
    );
});

await t.test('a replacement makes no mark of XML with its neighbours', async (t) => {
  await check(t, [
    ['pii', `<a><![CDATA[${EMAIL}]>x]]></a>`, '<a><![CDATA[[email-address] ]>x]]></a>'],
    ['pii', `<a><![CDATA[${EMAIL}]]></a>`, '<a><![CDATA[[email-address]]]></a>'],
    ['pii', `<a>${EMAIL}]></a>`, '<a>[email-address] ]></a>'],
    ['pii?replace=remove', `<a><![CDATA[]]${EMAIL}>]${EMAIL}]>]]></a>`, '<a><![CDATA[]] >] ]>]]></a>'],
    ['t?replace=remove', `<a><!-- -${TOKEN}- --><?p ?${TOKEN}> ?></a>`, '<a><!-- - - --><?p ? > ?></a>'],
    ['pii', `to ${EMAIL}]>`, 'to [email-address]]>'],
  ]);
});

await t.test('a quoted password goes whole, whatever its punctuation', async (t) => {
  const values = [String.raw`Ab3, \"x\" 9zQ!kLm`, 'Ab3;x 9zQ!kLm', 'k7)Rw 9zQ!kLm', 'Tom4(9zQ!kLm x', 'Ab3,x 9zQ!k'];
  for (const place of ['{"password":"@"}', "password = '@'\n"])
    await check(
      t,
      values.map((value) => [
        'secrets',
        place.replace('@', value),
        place.replace('@', value.length < 12 ? '[generic-punctuated-password]' : '[generic-password-value]'),
      ]),
    );
  const message = String.raw`{"password":"Use 8 letters, or \"none\""}`;
  await check(t, [['secrets', message, message]]);
});

await t.test('an apostrophe within an address goes, and quotes around it stay', async (t) => {
  const addresses = ["o'brien", "Ann.O'Brien", 'd’angelo', "o''brien", "l'a.d'arc"].map((name) => `${name}@corp.test`);
  await check(t, [
    ...addresses.map((address) => ['pii', `to '${address}', ${address}`, "to '[email-address]', [email-address]"]),
    ...['', 'to=', 'b', 'rb', 'f', 'u', 'N', "'a','b',"].map((lead) => [
      'pii',
      `${lead}'${EMAIL}'`,
      `${lead}'[email-address]'`,
    ]),
  ]);
});

await t.test('encodings', async (t) => {
  const little = (text) => Buffer.from(text, 'utf16le');
  const big = (text) => little(text).swap16();
  const binary = (bytes) => Buffer.concat([Buffer.of(1, 2), bytes, Buffer.of(3)]);
  await check(t, [
    ['pii', `v: ${base64(`to ${EMAIL}, soon`)} # x`, 'v: [email-address] # x'],
    ['pii', `v=${Buffer.from(`to ${EMAIL}`).toString('hex')}.`, 'v=[email-address].'],
    [
      'pii',
      'trace=789c7128be5ea267 789c63d46bda7d23 789c584c46f9b73b',
      'trace=789c7128be5ea267 789c63d46bda7d23 789c584c46f9b73b',
    ],
    ['pii', 'GET /a?to=ann%40corp.test&b=%20 HTTP', 'GET /a?to=[email-address]&b=%20 HTTP'],
    ...[little, big].flatMap((wide) => [
      ['pii', wide(`\ufeff{"é😀":${CARD}}`), wide('\ufeff{"é😀":"[payment-card]"}')],
      ['pii?replace=mask&keepLast=4', wide('\ufeffto zoé@corp.test!'), wide('\ufeffto *********test!')],
      ['pii', wide('to Łucja.müller@corp.test\n'), wide('to [email-address]\n')],
      ['secrets?replace=remove', wide('postgres://app:一Kq7mP2vLx@db/a'), wide('postgres://app:@db/a')],
      [
        'secrets?replace=mask&keepLast=3',
        wide('postgres://app:Kq7ŁmP2vЖ😀ü@db/a'),
        wide('postgres://app:********Ж😀ü@db/a'),
      ],
      ['pii', binary(wide(`to ${EMAIL} now`)), binary(wide('to [email-address] now'))],
      ['pii?replace=mask&keepLast=4', binary(wide(`to ${EMAIL} now`)), binary(wide('to *********test now'))],
    ]),
  ]);
  await check(t, [['t', gzipSync(`a ${TOKEN}`), 'a [T]']], { 'content-encoding': 'gzip' });
});

await t.test('large inputs', async (t) => {
  await server.put('long', { id: 'L', regex: 'BEGIN[a-z]+END' });
  const long = `x BEGIN${'a'.repeat(9 * MiB)}END y`;
  t.equal(String(await redact(server, 'long', long)), 'x [L] y');
  t.ok(String(await redact(server, 'long?replace=mask&keepLast=2', long)) === `x ${'*'.repeat(9 * MiB + 6)}ND y`);
  const json = (value) => `[${`{"n":${value},"s":"\\"é"},`.repeat(100_000)}0]`;
  t.ok(String(await redact(server, 'pii', json(CARD))) === json('"[payment-card]"'), 'one line of JSON');

  const lines = (value) => `${value}${' '.repeat(1000)}\n`.repeat(30_000);
  const { request, response } = server.open('POST', '/v1/redact/t');
  await new Promise((resolve) => request.end(lines(TOKEN), resolve));
  t.ok(
    Buffer.concat(await collect(await response)).toString() === lines('[T]'),
    'a client that reads only once it has sent all',
  );
  await spoolEmpties(t, server);
});

await t.test('the JSON route', async (t) => {
  mkdirSync(join(root, 'd'));
  writeFileSync(join(root, 'd/a.json'), CARD);
  writeFileSync(join(root, 'd/b.txt'), '');
  const large = `${'é"\n'.repeat(400_000)} `;
  const inputs = [
    { name: 'p', text: `é ${EMAIL} ${CARD}` },
    { base64: base64(EMAIL) },
    { text: 'none' },
    { path: 'd' },
    { text: large + EMAIL },
  ];
  const options = { maxHitsPerRule: 1, replaceByRule: { 'payment-card': { replace: 'mask', keepLast: 4 } } };
  const { body } = await server.call('POST', '/v1/redact', { ruleset: 'pii', inputs, options });
  t.ok(body.inputs.at(-1).text === `${large}[email-address]`);
  t.strictSame(
    body.inputs.slice(0, -1).map(({ hits, ...fields }) => ({ ...fields, hits: hits.length })),
    [
      { name: 'p', inputIndex: 0, text: 'é [email-address] ************1111', hits: 2 },
      { name: 'input-1', inputIndex: 1, base64: base64('[email-address]'), hits: 1 },
      { name: 'input-2', inputIndex: 2, text: 'none', hits: 0 },
      { name: 'd/a.json', inputIndex: 3, base64: base64('"************1111"'), hits: 1 },
      { name: 'd/b.txt', inputIndex: 3, base64: '', hits: 0 },
    ],
  );
  const scanned = await server.call('POST', '/v1/scan', { ruleset: 'pii', inputs });
  t.strictSame(
    body.inputs.flatMap(({ hits }) => hits),
    scanned.hits,
  );
  t.has(body.summary, { status: 'complete', inputs: 6, hits: 5, hitsByRule: scanned.summary.hitsByRule });

  await server.call('PUT', '/v1/datasets/d', { inputs: [{ path: 'd' }] });
  const stored = await server.call('POST', '/v1/redact', { ruleset: 'pii', inputs: [{ dataset: 'd' }] });
  t.same(
    stored.body.inputs.map((one) => one.base64),
    [base64('"[payment-card]"'), ''],
  );
  mkdirSync(join(root, 'empty'));
  const send = (...listed) => server.call('POST', '/v1/redact', { rules: [{ id: 'x', literal: 'x' }], inputs: listed });
  t.same((await send({ path: 'empty' })).body.inputs, []);
  isProblem(t, await send({ text: 'x' }, { path: 'absent' }), 422, 'not_redactable', /"absent"/);
  isProblem(t, await send({ text: 'x'.repeat(5001) }), 413, 'limit_exceeded', /--max-json-hits/);
});

await t.test('the typed client', async (t) => {
  for (const Kind of [Client, PortableClient]) {
    const client = new Kind({ baseUrl: server.url });
    t.equal((await client.redact({ ruleset: 't', inputs: [{ text: TOKEN }] })).inputs[0].text, '[T]');
    const chunks = client.redactUpload('t', new Blob(['a ', TOKEN]).stream(), {
      replaceByRule: ['T:token'],
      key: '中',
    });
    t.equal(String(Buffer.concat(await collect(chunks))), `a [T:${tokenOf('中', TOKEN)}]`);
    await t.rejects(collect(client.redactUpload('t', gzipSync(TOKEN))), { status: 415 });
  }
});
