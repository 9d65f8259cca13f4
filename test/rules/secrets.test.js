import t from 'tap';
import { EMPTY } from '../../dist/src/regex/ast.js';
import { Haystack } from '../../dist/src/regex/haystack.js';
import { parse } from '../../dist/src/regex/parse.js';
import { Searcher } from '../../dist/src/regex/searcher.js';
import { KEY_RULES } from '../../dist/src/rules/built-in/secrets/keys.js';
import { fill, seededRandom } from '../support/secret-examples.js';
import { redact } from '../support/redaction.js';
import { inChunks, startServer, usualTuning } from '../support/server.js';
import { linesOf, needsShared, readShared } from '../support/shared-data.js';

const random = seededRandom(7);
const server = await startServer(t);

async function secretsIn(text, options) {
  const { hits } = await server.scan('secrets', [text], options);
  return hits.map((hit) => {
    const { start, end } = hit.secret ?? hit;
    return [hit.ruleId, Buffer.from(text).toString('utf8', start, end)];
  });
}

const valuesIn = async (text, options) => (await secretsIn(text, options)).map(([, value]) => value);
const plainValuesIn = (text) => valuesIn(text, { decode: [] });

await t.test('a quoted value is the secret as a whole', async (t) => {
  const value = String.raw`kW6^pD3\tZ8*mQ2x`;
  t.same(await secretsIn(`password: '${value}'`), [['generic-password-value', value]]);
});

await t.test('a name that refers to a secret is no secret', async (t) => {
  const references = [
    'existingSecret: orders-db-credentials-02',
    'existingSecret: orders-7f9c2k4m8d-x5b7q',
    'imagePullSecret: "regcred-5f6d7c8b9a1e3"',
    'secretName: orders-7f9c2k4m8d-x5b7q',
    'kms_key: "alias/orders-db-2024-key01"',
    'password: *dbpassword1',
    'password_file: /run/secrets/db1',
    'password: /run/secrets/db1',
    'password: "vault:kv/data/db2#pw"',
    'secret: "arn:aws:secretsmanager:eu-west-1:210987654321:secret:db-Zq7Lw2"',
    'api_key: projects/7391/secrets/k8Zq7Lw2/versions/3',
    `nextPageToken: "${fill('{a40}', random)}"`,
  ];
  for (const text of references) t.same(await secretsIn(text), [], text);
});

await t.test('each value of a Kubernetes Secret is one hit', async (t) => {
  const [upstream, password, last] = ['{a32}', '{a18}', '{a20}'].map((template) => btoa(fill(template, random)));
  const data = `data:\n  upstream: ${upstream}\n  password: ${password}\n  replica: "${last}"\n`;
  const wanted = [
    ['generic-kubernetes-secret', upstream],
    ['generic-password', password],
    ['generic-kubernetes-secret', last],
  ];
  // Decoded, the value of `password` is a hit of its own.
  const plain = { decode: [] };
  t.same(
    await secretsIn(`apiVersion: v1\nkind: Secret\nmetadata:\n  name: orders\ntype: Opaque\n${data}`, plain),
    wanted,
  );
  t.same(await secretsIn(`apiVersion: v1\n${data}kind: Secret\n`, plain), wanted);
  t.same(await secretsIn(`kind: Secret\ndata:\n  upstream: ${upstream}\n`), wanted.slice(0, 1));

  const { hits } = await server.scan('secrets', [`kind: Secret\ndata:\n  ci: ${btoa(fill('ghp_{a36}', random))}\n`]);
  t.same(
    hits.map((hit) => hit.ruleId),
    ['github-personal-token'],
  );
});

await t.test('a long map is found as a whole, on either side of its kind', async (t) => {
  const values = Array.from({ length: 150 }, () => btoa(fill('{a20}', random)));
  const data = { empty: '', ...Object.fromEntries(values.map((value, i) => [`v${i}`, value])) };
  const lines = Object.entries(data).map(([name, value]) => `  ${name}: ${value || '""'}\n`);
  const map = `data:\n${lines.toSpliced(70, 0, '  # a note\n\n', '  key: {{ .key | b64enc }}\n').join('')}`;
  for (const text of [
    `${map}kind: Secret\n`,
    `kind: Secret\n${map}`.replaceAll('\n', '\r\n'),
    `items:\n- apiVersion: v1\n${`${map}kind: Secret`.replace(/^/gm, '  ')}`,
    JSON.stringify({ data, kind: 'Secret' }, null, 4),
  ])
    t.same(await plainValuesIn(text), values);
  t.same(await plainValuesIn(`${map}kind: ConfigMap\n`), []);
});

await t.test('values with neutral names are a hit each, in stringData and in JSON without spaces', async (t) => {
  const values = Array.from({ length: 20 }, () => fill('{a8}7{a4}Q{a6}', random));
  const lines = values.map((value, i) => `  user${i}: ann\n\n  # a note\n  v${i}: "${value}"\n`);
  t.same(await plainValuesIn(`stringData:\n${lines.join('')}`), values);
  const json = (name, list) => JSON.stringify({ kind: 'Secret', [name]: Object.fromEntries(list.entries()) });
  t.same(await plainValuesIn(json('stringData', values)), values);
  t.same(await plainValuesIn(json('data', values.map(btoa))), values.map(btoa));
  const data = { a: btoa(values[0]), password: btoa(values[1]), z: btoa(values[2]) };
  for (const secret of [
    { apiVersion: 'v1', data, kind: 'Secret' },
    { kind: 'Secret', metadata: { labels: { a: 'b' } }, type: 'Opaque', data },
  ])
    t.same((await plainValuesIn(JSON.stringify(secret))).sort(), Object.values(data).sort());
});

await t.test('a long value in stringData may have its digits anywhere', async (t) => {
  const values = ['7q4LwZpVkRmXtBnHcYdF', 'qLwZpVkRmXtBnHcYd7F4'];
  const lines = [
    ...values,
    'ProductionCluster01',
    'k8s-node-1',
    'kafka-0:9092,kafka-1:9092',
    'ghcr.io/acme/app:v1.2.3',
  ].map((value, i) => `  v${i}: ${value}\n`);
  t.same(await valuesIn(`stringData:\n${lines.join('')}`), values);
});

await t.test('a generated value is found even if it could be read as a name', async (t) => {
  const places = [
    (value) => `api_key = "${value}"`,
    (value) => `SERVICE_TOKEN=${value}`,
    (value) => `DB_PASSWORD=${value}`,
    (value) => `Authorization: Bearer ${value}`,
    (value) => `https://a.test/?access_token=${value}&b=1`,
    (value) => `postgres://app:${value}@db/main`,
    (value) => `stringData:\n  a: "${value}"\n`,
  ];
  const letters = () => fill('{a60}', random).replace(/\d/g, '').slice(0, 24);
  const makers = ['{a16}', '{h16}', '{b24}', '-{u23}'].map((template) => () => fill(template, random));
  for (const make of [...makers, letters]) {
    const cases = Array.from({ length: 60 }, make).flatMap((value) => places.map((put) => [put(value), value]));
    const texts = cases.map(([text]) => text);
    const { hits } = await server.scan('secrets', texts, { decode: [] });
    const whole = hits.filter(({ inputIndex: i, secret }) => texts[i].slice(secret.start, secret.end) === cases[i][1]);
    t.ok(whole.length >= 0.97 * cases.length, `${whole.length} of ${cases.length}, such as ${cases[0][1]}`);
  }
  const names = ['getAccessTokenForUser', 'AWSSecretsManagerKey', 'OAUTH_REFRESH_TOKEN_NAME', 'mysqlconnectionstring'];
  for (const put of places.slice(0, 2)) t.same(await secretsIn(names.map(put).join('\n')), []);
});

await t.test('an unquoted value is taken whole, and replaces the hit on its start', async (t) => {
  for (const [name, start, rest] of [
    ['DB_PASSWORD', 'TcVimnTRJsqlzRq', '&W6Au'],
    ['SECRET_KEY', 'k3x9q2wz7v5m1n8b4', '@j(#s)=u7'],
  ]) {
    const text = `${name}=${start}${rest}\n`;
    t.equal(String(await redact(server, 'secrets?replace=remove', text)), `${name}=\n`);
    const { hits } = await server.scan('secrets', [`${name}=${start}\n`]);
    t.same((await server.scan('secrets', [text], { ignore: [hits[0].fingerprint] })).hits, []);
    const [whole] = (await server.scan('secrets', [text])).hits;
    t.same([whole.preview, whole.secretId], [start[0], undefined], 'it gives no more away than a generic hit');
    for (const other of [`/a?${name}=${start}&user=ann\n`, `[![a](/b?${name}=${start}&c)](https://a.test)\n`])
      t.equal(String(await redact(server, 'secrets?replace=remove', other)), other.replace(start, ''));
  }
});

await t.test('a password of any printable characters goes whole, in each format', async (t) => {
  const escaped = (value) => JSON.stringify(value).slice(1, -1);
  const asItIs = (value) => value;
  const places = [
    ['password = "', escaped, '"'],
    ['{"user":"ann","password":"', escaped, '","port":5}'],
    ["  password: '", (value) => value.replaceAll("'", "''"), "'"],
    ['DB_PASSWORD=', asItIs, ''],
    ['db.password = ', (value) => value.replaceAll('\\', '\\\\'), ''],
    ['  password: ', asItIs, ''],
  ];
  const random = seededRandom(1);
  const make = () => String.fromCharCode(...Array.from({ length: 12 + random(21) }, () => 33 + random(94)));
  for (const [before, write, after] of places) {
    // One that starts with a quote can be read as a string.
    const values = Array.from({ length: 500 }, make).filter((value) => !/^["'`]/.test(value));
    const text = values.map((value) => `${before}${write(value)}${after}\n\n`).join('');
    const lines = String(await redact(server, 'secrets?replace=remove&format=text', text)).split('\n');
    const left = lines.filter((line) => line !== '' && line !== before + after);
    t.ok(left.length <= 0.015 * values.length, `${before} leaves ${left.length}`, { left });
  }
});

await t.test('a key with punctuation is found if it is long, has one case, or is made up', async (t) => {
  const random = seededRandom(2);
  const make = (chars, length) => Array.from({ length }, () => chars[random(chars.length)]).join('');
  const django = 'abcdefghijklmnopqrstuvwxyz0123456789!@#$%^&*(-_=+)';
  const values = ['Welcome*8150Xy', 'Summer(7279!'];
  for (let i = 0; i < 50; i++) values.push(make(django, 50), make(`${django}ABCDEFGHIJKLMNOPQRSTUVWXYZ[],;`, 90));
  t.same(await valuesIn(values.map((value) => `SECRET_KEY=${value}\n`).join('')), values);
});

await t.test('a password with characters beyond ASCII is found whole', async (t) => {
  const places = ['password=@', 'password: "@"', 'log password=@ user=ann', '?password=@&a=1', '{"m":"password=@"}'];
  for (const value of ['Kq7mP2vLxЖя', 'Kq7m日本語P2vLx', 'ЖKq7mP2vLx😀'])
    t.same(await valuesIn(places.join('\n').replaceAll('@', value)), Array(places.length).fill(value));
  const labels = [
    'Пароль',
    'パスワードは8文字以上',
    'Wi-Fi6のパスワードを入力してください',
    'Contraseña',
    '%1$sのパスワード',
  ];
  t.same(await secretsIn(labels.map((label) => `password: "${label}"\npassword=${label}\n`).join('')), []);
});

await t.test('code, templates and patterns with many marks are no generated passwords', async (t) => {
  const templates = ['${DB_PASSWORD_V2}', '{{.Values.db2.rootPW}}', '$(cat /run/x509/Key.B64)', '<YOUR-DB2-Pw>'];
  const code = ['^(?=.*[A-Z])(?=.*[!@#%]).{8,}$', 'os.environ[DB2_PW_KEY];', '&#x3C;string>]}</code>'];
  const lines = [
    ...templates.map((value) => `password = "${value}"`),
    ...[...templates, ...code, `ENC(${fill('{b43}=', seededRandom(1))})`].map((value) => `DB_PASSWORD=${value}`),
  ];
  t.same(await secretsIn(lines.join('\n')), []);
});

await t.test('a generated password may have the marks of a template', async (t) => {
  const places = ['password = "@"', 'SECRET_KEY=@', 'api_key: "@"', 'Server=a;Password=@;', 'mysql://app:@@db/a'];
  const put = (value) => places.map((place) => place.replace('@', () => value)).join('\n');
  for (const value of [
    'R7${opAv!c)b8s{n=sbo',
    'ON{{_kA^}%SMWgQ*6h6{LI)1OY',
    'o{{CT495hn.CgudZw)',
    'k3Q$(WNj|=kbH.)a8Z',
  ])
    t.same(await plainValuesIn(put(value)), Array(places.length).fill(value));
  for (const value of [
    'Prod2024_${DB_PW}!x',
    'xK9-{{.Values.rootPW2}}',
    '${cfgV2[env].dbPW}',
    'aB3$(rootPw2)Zq!x7',
    'Test1_${Date.now()}!',
    '${e}:${t.aB2}',
    '{0}Aa1!{1}Zz9#{2}',
  ])
    t.same(await plainValuesIn(put(value)), []);
});

await t.test('a quoted name can have its value on the next line', async (t) => {
  const key = fill('{a24}7Q', seededRandom(1));
  for (const [text, value] of [
    ['- name: "DB_PASSWORD"\n  value: "@"', 'Tr0ub4dor'],
    ["- name: 'DB_PASSWORD'\n  value: '@'", String.raw`kW6\pD3"Z8;mQ`],
    ['name  = "/app/token"\nvalue = "@"', key],
    ['<add key="ApiKey"\r\n  value="@" />', key],
    ['<input type="password"\n  value="@">', 'Tr0ub4dor'],
    ['- name: "{{ .Release.Name }}-token"\n  value: "@"', key],
    ['name\t= "/${var.env}/password"\nvalue\t= "@"', 'Tr0ub4dor'],
    ['"name" => "api_key"\n"value" => "@"', key],
    ['- name: "token"\n  value: "@"', "tER#'5/gxR>rT'LC9m]aa"],
    ['form-data;\r\n Name="ctl00$Main$Password"\r\n\r\n@\r\n--b--', 'Tr0ub4dor'],
    ['form-data; name="user[token]"\r\n\r\n@\r\n--b--', key],
  ])
    t.same(await valuesIn(text.replace('@', value)), [value]);
  t.same(await valuesIn(`- name: "nextPageToken"\n  value: "${key}"`), []);
});

await t.test('a quote that closes a message is no part of its password', async (t) => {
  for (const text of ['level=info msg="login password=@"\n', "echo 'password=@';\n"])
    t.same(await valuesIn(text.replace('@', 'Kq7mP2vLx')), ['Kq7mP2vLx']);
});

await t.test('a password ends with its JSON record, also before a colour or a full stop', async (t) => {
  for (const after of ['\x1b[0m', '. Retrying'])
    t.same(await valuesIn(`{"msg":"password=Kq7m(P2v&Lx"}${after}\n`), ['Kq7m(P2v&Lx']);
});

await t.test('a password is a hit although another secret follows it in its line', async (t) => {
  const key = fill('{a24}7Q', seededRandom(1));
  t.same(await valuesIn(`password=Xk9qLm2vT7z,api_key=${key}\n`), [`Xk9qLm2vT7z,api_key=${key}`, key]);
});

await t.test('an unquoted password is a hit before a separator and a later space', async (t) => {
  t.same(await valuesIn('password=Xk9qLm2vT7z,Ann Smith\n'), ['Xk9qLm2vT7z']);
  t.same(await valuesIn('password=Xk9q!Lm2v#T7z,Ann Smith,Berlin\n'), ['Xk9q!Lm2v#T7z']);
  t.same(await valuesIn('1,password=f@c3iNSooY*B%BEx4,Ann Smith\n'), ['f@c3iNSooY*B%BEx4']);
});

await t.test('a hit that needs a decoded one does not displace it', async (t) => {
  t.equal((await secretsIn(String.raw`{"api_key":"<TE9l!6!iy%V4W%\\I2zn\"üirtaY"}`)).length, 1);
});

await t.test("a user's tags and words have no meaning outside fallbacks and keys", async (t) => {
  const rules = [
    { id: 'phone', regex: String.raw`tel=(\d{7})`, tags: ['cell', 'tail'] },
    { id: 'memo', regex: '(?s)Kq7.*private key.*?Zq7Lw2Vk' },
  ];
  await server.call('PUT', '/v1/rulesets/own', { rules, dialect: 'gitleaks' });
  t.equal(String(await redact(server, 'own', 'tel=5550123,a1!\n')), 'tel=[phone],a1!\n');
  const memo = '{"m":"Kq7 x"}\n{"pin":"44 71","m":"private key"}\n{"m":"Zq7Lw2Vk"}\n';
  t.notMatch(String(await redact(server, 'own', memo)), '44 71');
});

await t.test('a baseline with the start of a quoted password suppresses the whole', async (t) => {
  const [start] = (await server.scan('secrets', ['password: "Kq7mP2vLx"\n'])).hits;
  const text = `password: "Kq7mP2vLx'Zp4"\n`;
  t.same(await secretsIn(text), [['quoted-password', "Kq7mP2vLx'Zp4"]]);
  t.same(await secretsIn(text, { ignore: [start.fingerprint] }), []);
});

await t.test('a password that another rule has found is no second hit for what follows its `&`', async (t) => {
  for (const [text, id] of [
    ['Server=db;Password=Kq7mP2vLx&Zp4;\n', 'connection-string'],
    ['jdbc:mysql://a/b?password=Kq7mP2vLx&Zp4\n', 'connection-string'],
    ['mysql://app:Kq7mP2vLx&Zp4@db/a password=Kq7mP2vLx&Zp4\n', 'database-url'],
    [`password=${fill('ghp_{a36}', seededRandom(1))}&Zp4\n`, 'github-personal-token'],
  ]) {
    t.same(
      (await secretsIn(text)).map(([ruleId]) => ruleId),
      [id],
    );
    t.notMatch(String(await redact(server, 'secrets', text)), 'Zp4');
  }
});

await t.test('a baseline with a password suppresses what it decodes to, and no other', async (t) => {
  for (const password of ['Ur0wNPW9b%9Erl', String.raw`Kq7mP2vLx\u002BZp4`, 'nu~IftU/nB%2BQM&DeT_6p']) {
    const text = `Server=db;Password=${password};\n`;
    const ignore = (await server.scan('secrets', [text], { decode: [] })).hits.map((hit) => hit.fingerprint);
    t.same([ignore.length, await secretsIn(text, { ignore })], [1, []]);
  }
  const text = `a?token=${fill('ghp_{a36}&b=ghp%5F{a36}', seededRandom(1))}`;
  const [{ fingerprint }] = (await server.scan('secrets', [text], { decode: [] })).hits;
  t.equal((await server.scan('secrets', [text], { ignore: [fingerprint] })).hits.length, 1);
});

await t.test("a URL's password need not be escaped, but a port and a path are none", async (t) => {
  for (const password of [
    'Zq7/Lw2+Vk9Rm4Xt==',
    '47qLw/ZpVkRmXtBnHc',
    'summer#2024Rain',
    'Tr0ub#dor3?x',
    'a@Zq7#Lw2Vk9',
    "Zq7'Lw2%7CVk9",
  ])
    t.same(await secretsIn(`mysql://app:${password}@db/main`), [['database-url', password]]);
  const others = [
    'http://localhost:5173/node_modules/@vite/client',
    'https://a.test:8443?email=ann@b.test',
    '[http://localhost:3000](/users/ann/@me)',
    'http://host:PORT/packages/left-pad@1',
    'docker://localhost:5000/k8s-jwt-svc@sha256:0f',
    'git+ssh://git@git.test:Acme/tools2.git@main',
    'https://registry.test:4873/3f9a8c7e1b2d4f6a/react@18.2.0',
    'http://my-service:http-web/users/ann@corp.test',
    'file://C:/Users/Ann/logo@2x.png',
  ];
  t.same(await secretsIn(others.join('\n')), []);
  t.same(await secretsIn('http://proxy:8080/to/@https://ann:Zq7Lw2@b.test'), [['generic-url-password', 'Zq7Lw2']]);
});

await t.test('`unlessRandom` keeps only the tests of the text from excusing a generated secret', async (t) => {
  const [name, generated] = ['ProductionCluster', 'qLwZpVkRmXtBnHcYd'];
  for (const [list, wanted] of [
    [{ regexes: ['^\\D*$'] }, [generated]],
    [{ stopwords: ['l'] }, [generated]],
    [{ regexes: ['='], regexTarget: 'before' }, [generated]],
    [{ regexes: ['^\\D*$'], paths: ['^a$'], condition: 'AND' }, [generated]],
    [{ regexes: ['^\\D*$'], paths: ['^a$'] }, []],
    [{ regexes: ['\\d'] }, [name, generated]],
  ]) {
    const rules = [{ id: 'long', regex: '\\w{12,}', allow: [{ ...list, unlessRandom: true }] }];
    const { hits } = await server.scan(rules, [{ name: 'a', text: `=${name} =${generated}` }], { reveal: true });
    t.same(
      hits.map(({ text }) => text),
      wanted,
    );
  }
});

await t.test('a map goes on past what is no value', async (t) => {
  const value = 'q7Lw2ZpV9k4Rm4XtB8';
  const between = '  # these:\n \n{{- if .on }}\n  empty:\n  file: |\n    db:\n      host: a\n';
  t.same(await valuesIn(`stringData: # plain\n${between}  "a":   ${value} \nlabels:\n  b: x${value}\n`), [value]);
  t.same(await valuesIn(JSON.stringify({ stringData: { a: null, b: value } })), [value]);
  const [b, d] = [btoa(value), btoa(`x${value}`)];
  const data = { a: Buffer.alloc(24, 0xf0).toString('base64'), b, c: null, d };
  t.same(await valuesIn(JSON.stringify({ kind: 'Secret', data })), [b, d]);
});

await t.test('a rule with rounds has a hit for each, and gets past an empty one', async (t) => {
  const rules = [{ id: 'pins', regex: String.raw`pins:(?: (\d{4})| none|x*)+`, tags: ['rounds'] }];
  await server.call('PUT', '/v1/rulesets/pins', { rules, dialect: 'gitleaks' });
  const { hits } = await server.scan('pins', ['pins: 1234 none 5678. 9012'], { reveal: true });
  t.same(
    hits.map(({ text }) => text),
    [' 1234', ' 5678'],
  );
});

await t.test('all values of a map are found once, in decoded text and across cuts too', async (t) => {
  const values = Array.from({ length: 10 }, () => fill('{a8}7{a4}Q{a6}', random));
  const yaml = `- stringData:\r\n${values.map((value, i) => `    v${i}: '${value}' # a note\r\n`).join('')}`;
  const json = JSON.stringify({ stringData: { ...values } });
  const text = `${yaml}  stringData:\n    a: ${values[0]}\n  labels:\n    a: ${values[1]}\n${json}\n`;
  const wanted = [...values, values[0], ...values];
  const { hits } = await server.scan('secrets', [JSON.stringify(yaml), btoa(json)], { reveal: true });
  t.same(
    hits.map((hit) => values.find((value) => hit.text.includes(value))),
    [...values, ...values],
  );
  const usual = usualTuning(t, server);
  for (const batchBytes of [4096, 50]) {
    server.service.tuning = { ...usual, batchBytes, marginBytes: 0 };
    const { hits } = await server.upload('secrets', inChunks(Buffer.from(text), batchBytes));
    t.same(
      hits.map(({ secret }) => text.slice(secret.start, secret.end)),
      wanted,
    );
  }
  const removed = wanted.reduce(
    (rest, value, i) => rest.replace(i > 10 ? `"${value}"` : value, i > 10 ? '""' : ''),
    text,
  );
  t.equal(String(await redact(server, 'secrets?replace=remove', text)), removed);
});

await t.test("a ConfigMap's values are no hits beside a Secret, unless they hold one", async (t) => {
  const [open, secret] = ['{a21}', '{a20}'].map((template) => btoa(fill(template, random)));
  const kindFirst = (kind, value) => `apiVersion: v1\nkind: ${kind}\nmetadata:\n  name: a\ndata:\n  a: ${value}\n`;
  const sorted = (kind, value) => `apiVersion: v1\ndata:\n  a: ${value}\nkind: ${kind}\nmetadata:\n  name: a\n`;
  const indented = (text, gap) => text.trimEnd().replaceAll('\n', `\n${gap}`);
  const texts = [kindFirst, sorted].flatMap((write) => {
    const [map, own] = [write('ConfigMap', open), write('Secret', secret)];
    return [
      ...[
        [map, own],
        [own, map],
      ].flatMap((both) => [
        both.join('---\n'),
        both.join('').replaceAll('\n', '\r\n'),
        both.map((item) => `- ${indented(item, '  ')}\n`).join(''),
      ]),
      write('ConfigMap', `|\n    ${indented(own, '    ')}`),
    ];
  });
  const { hits } = await server.scan('secrets', texts);
  t.same(
    hits.map(({ inputIndex, secret: { start, end } }) => [inputIndex, texts[inputIndex].slice(start, end)]),
    texts.map((_, index) => [index, secret]),
  );
});

await t.test('the secret after an AWS key id is a hit of its own', async (t) => {
  const [id, key] = [fill('AKIA{U16}', random), fill('{a40}', random)];
  t.same(await secretsIn(`ann,${id},${key}\n`), [
    ['aws-access-key-id', id],
    ['generic-aws-secret', key],
  ]);
});

await t.test('digits of a secret that happen to be hex are no second hit', async (t) => {
  const value = 'Zq7Lw2Vk9Rm4-557379697';
  t.same(await secretsIn(`token=${value}`), [['generic-secret', value]]);
  t.same(await secretsIn(`token ?= ${value}`), [['generic-secret-value', value]]);
});

await t.test('a baseline that knows a token by a generic rule still suppresses it', async (t) => {
  const [known, added] = [fill('tvly-{a32}', random), fill('tvly-{a32}', random)];
  const text = `SEARCH_API_KEY=${known}\nOTHER_API_KEY=${added}\n`;
  const earlier = await server.scan([{ id: 'generic-secret', regex: known }], [text]);
  t.same((await server.scan('secrets', [text])).hits[0].replaces, [earlier.hits[0].fingerprint]);
  t.same(await secretsIn(text, { ignore: [earlier.hits[0].fingerprint] }), [['tavily-api-key', added]]);
});

await t.test('a baseline that the released rules wrote suppresses all that it did', async (t) => {
  const released = {
    'SEARCH_API_KEY=tvly-{a32}': '5a6e7d955ed6776b3692bc8701842782',
    '"token": "vcp_{a56}"': '1d9eb0d4ff4a1e2c332347ffbacaa196',
    'Authorization: Bearer cfut_{a48}': '1b512c289481007a03135c8c17e2e6e6',
    'https://ann:rnd_{a28}@a.test/': '8ca9693725403ecd8401dfc10bb80c08',
    'postgres://app:npg_{a12}@db.test/app': '6c9e04347ac18f94fbddc6194d75828f',
    'DB_PASSWORD={a12}7': 'e326a3a18893053e94a8464fddc1eb2b',
    'password: "Tr0ub4dor&3"': '09d397a27f4cd45f33c5c73ab6350bb8',
    'ENV API_TOKEN {a32}': '496917fddf5b8cdc4e0c61e2d52f7060',
    'ghp_{a36}': '8237fab87e2f4978a745c5f7d6b001ec',
  };
  const inputs = [{ name: 'app.env', text: fill(Object.keys(released).join('\n'), seededRandom(1)) }];
  const { hits, summary } = await server.scan('secrets', inputs, { ignore: Object.values(released) });
  t.same([hits, summary.suppressed], [[], 9]);
});

await t.test('finds 85% of the examples of other scanners', needsShared, async (t) => {
  const texts = linesOf(readShared('quality/secrets.jsonl', 'utf8')).map((line) => JSON.parse(line).text);
  const { hits } = await server.scan('secrets', texts);
  const found = new Set(hits.map((hit) => hit.inputIndex));
  t.ok(found.size >= 0.85 * texts.length, `${found.size} of ${texts.length}`);
});

await t.test('a private key is found where a log has put text around each line', async (t) => {
  const edge = (word) => `-----${word} RSA PRIVATE KEY-----`;
  const wraps = [
    (line) => `2026-01-01T10:00:00Z stdout F ${line}\n`,
    (line) => `web-1  | INFO --- ${line}\r\n`,
    (line) => `${JSON.stringify({ log: `${line}\n`, stream: 'stdout' })}\n`,
  ];
  for (const wrap of wraps) {
    for (const headers of [[], ['Proc-Type: 4,ENCRYPTED', 'DEK-Info: AES-128-CBC,0F', '']]) {
      const data = ['{b64}', '{b64}', '{b22}=='].map((template) => fill(template, random));
      const text = [edge('BEGIN'), ...headers, ...data, edge('END')].map(wrap).join('');
      const hit = [
        'private-key',
        text.slice(text.indexOf(edge('BEGIN')), text.indexOf(edge('END')) + edge('END').length),
      ];
      t.same(await secretsIn(text + text, { decode: [] }), [hit, hit]);
    }
    t.same(await secretsIn([edge('BEGIN'), 'your key here', edge('END')].map(wrap).join('')), []);
  }
});

await t.test('a log full of keys that are cut off does not overflow an automaton', async (t) => {
  const random = seededRandom(3);
  const key = `-----BEGIN PRIVATE KEY-----\nweb | MI{b62}\n${'web | {b64}\n'.repeat(8)}web | {b30}\nweb | ok\n`;
  const log = Buffer.from(fill(key.repeat(100), random));
  const searcher = new Searcher(parse(KEY_RULES.find(({ id }) => id.includes('scattered')).regex), EMPTY);
  searcher.begin();
  let count = 0;
  while (searcher.find(Haystack.ofBytes(log), searcher.end, log.length) === 'found') count++;
  t.same([count, searcher.forward.generation, searcher.backward.generation], [100, 1, 1]);
});

await t.test('ordinary settings and code give the host nothing to resolve', async (t) => {
  const lines = [
    '{\n  "name": "Optimization",\n  "value": "AdvancedVectorExtensions102"\n}',
    "fill_value = 'extrapolate'",
    '<add key="theme" value="solarized-dark-2" />',
    '- name: LOG_LEVEL\n  value: "debugging-verbose-2"',
  ];
  const { summary } = await server.scan('secrets', [lines.join('\n')], { decode: [] });
  t.equal(summary.telemetry.survivors, 0);
});

await t.test('a call or an index on a name with a number is no secret', async (t) => {
  const values = [
    "s3_server['connection']",
    's3_server["connection"][0] if found else None',
    "b64decode(auth['authorizationToken']).decode()",
    's3client(region_name, retries)',
    'oauth2Session(clientName).token',
  ];
  const lines = ['secret_key = ', 'password = ', 'token='].flatMap((name) => values.map((value) => name + value));
  t.same(await secretsIn(lines.join('\n')), []);
  const key = "s3_server['q7Lw2ZpV9k4Rm";
  t.same(await valuesIn(`at=1 token=${key} user=ann`), [key]);
});

await t.test('minified code is no secret', async (t) => {
  const lines = [
    String.raw`e.\u0275prov=pe({token:e,factory:e.\u0275fac,providedIn:"root"}),t})();`,
    String.raw`X.\u0275prov=define({token:HttpClient,factory:HttpClient.\u0275fac,providedIn:"platform"});`,
    '(function(e){e[e.PASS=0]="PASS",e[e.FAIL=1]="FAIL",e[e.PASS_AND_OVERWRITE=2]="PASS_AND_OVERWRITE"})(r);',
  ];
  t.same(await secretsIn(lines.join('\n')), []);
});
