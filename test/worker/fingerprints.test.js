// What a report without `reveal` says of a secret, and what it must not.
import { createHash, createHmac } from 'node:crypto';
import t from 'tap';
import { Haystack } from '../../dist/src/regex/haystack.js';
import { isGuessable, SECRET_KINDS } from '../../dist/src/worker/guessable.js';
import { SecretHashes } from '../../dist/src/worker/secret-hashes.js';
import { GITHUB_TOKEN } from '../support/cli.js';
import { eventsOf, resultOf, submit } from '../support/jobs.js';
import { fill, seededRandom } from '../support/secret-examples.js';
import { NDJSON, startServer } from '../support/server.js';

const SETS = 'secrets,pii';
const server = await startServer(t, { workers: 1 });
const guessable = (kind, text) => isGuessable(SECRET_KINDS[kind], Buffer.from(text), 0, Buffer.byteLength(text));
const hashOf = (digest, ...words) => digest.update(words.join('\0')).digest('hex').slice(0, 32);

await t.test('two guessable secrets that begin alike give the same report, so no guess can be checked', async (t) => {
  const pairs = [
    ['ssn: 536-41-7285', 'ssn: 531-22-9034'],
    ['card: 4111 1111 1111 1111', 'card: 4111 8273 5940 6174'],
    ['iban GB82WEST12345698765432', 'iban GB82WEST12345698765529'],
    ['mail ann.quixby1987@corp.test', 'mail ann.zarkov2001@mail.test'],
    ['password = "Summer2024!x"', 'password = "Sparky1987#q"'],
    ['postgres://app:Hunter2019@db.corp.test/main', 'postgres://app:Harley1975@db.corp.test/main'],
    ...[['administrator:Summer2024!', 'administrator:Winter1999?']].map((logins) =>
      logins.map((login) => `Authorization: Basic ${btoa(login)}`),
    ),
    ['8846f7eaee8fb117ad06bdd830b7586c', '8b2e4c91d07a35f6c1e8b94d2a7f60c3'].map(
      (hash) => `ann:1001:aad3b435b51404eeaad3b435b51404ee:${hash}:::`,
    ),
    [`v: ${btoa('my ssn: 536-41-7285 ok')}`, `v: ${btoa('my ssn: 531-22-9034 ok')}`],
  ];
  const [one, other] = await Promise.all(
    [0, 1].map(async (side) => {
      const inputs = pairs.map((pair) => ({ text: `\n${pair[side]}\n` }));
      const job = await submit(server, { ruleset: SETS, inputs });
      const hitsIn = ({ events }) => events.filter(({ type }) => type === 'hit').map((hit) => ({ ...hit, seq: 0 }));
      return {
        json: (await server.scan(SETS, inputs)).hits,
        withIgnore: (await server.scan(SETS, inputs, { ignore: ['0'.repeat(32)] })).hits,
        ndjson: hitsIn(await server.scan(SETS, inputs, {}, NDJSON)).sort((a, b) => a.inputIndex - b.inputIndex),
        sarif: (await server.scan(SETS, inputs, {}, { accept: 'application/sarif+json' })).body.runs[0].results,
        job: (await resultOf(server, job)).body.hits,
        stored: hitsIn(await eventsOf(server, job)),
      };
    }),
  );
  t.strictSame([...new Set(one.json.map(({ inputIndex }) => inputIndex))], [...pairs.keys()], 'each is found');
  t.strictSame(one, other);
  t.equal(one.json.find(({ inputIndex }) => inputIndex === 4).preview, 'S', 'a weak password shows one character');
  const own = await server.scan([{ id: 'r', regex: 'password=(\\S+)', secretGroup: 1 }], ['password=Summer2024!x']);
  t.equal(own.hits[0].preview, 'S', 'under any rule that names one');
});

await t.test('what looks guessable', async (t) => {
  const weak = [
    'correcthorsebatterystaple',
    'CorrectHorseBatteryStaple2024',
    'customer_social_security_number = "536-41-7285"',
    '4111111111111111411111111111111141111111',
    'qwertyuiopasdfghjklzxcvbnm123456',
    'abcdefghijklmnopqrstuvwxyz0123456789',
    'P4ssw0rdP4ssw0rdP4ssw0rdP4ssw0rdP4ssw0rd',
    'mongodb+srv://administrator:Summer2024!@cluster0.corp.test/production',
    btoa('administrator:password123'),
    Buffer.from('password1234567890').toString('hex'),
  ];
  for (const text of weak) t.ok(guessable('other', text) && guessable('password', text), text);
  for (const text of ['Th1s1sMyS3cur3P4ssw0rd', '1qaz2wsx3edc4rfv5tgb']) t.ok(guessable('password', text), text);
  t.ok(guessable('personal', GITHUB_TOKEN));
  const random = seededRandom(1);
  const tokens = { 'ghp_{a36}': 0.995, '{b40}': 0.995, '{h64}': 0.99, '{h32}': 0.95, 'AKIA{U16}': 0.95 };
  for (const [template, least] of Object.entries(tokens)) {
    const strong = Array.from({ length: 2000 }, () => fill(template, random)).filter((one) => !guessable('other', one));
    t.ok(strong.length >= 2000 * least, `${strong.length} of 2000 ${template} are hashed`);
  }
});

await t.test('a fingerprint of a place tells hits apart, and suppresses only its own', async (t) => {
  const run = btoa('ssn: 536-41-7285 and ssn: 536-41-7286');
  const text = `ssn: 536-41-7285\nssn: 536-41-7285, ssn: 536-41-7286\nv: ${run}`;
  const { hits } = await server.scan('pii', [text, text]);
  t.equal(new Set(hits.map(({ fingerprint }) => fingerprint)).size, 10);
  const rest = await server.scan('pii', [text, text], { ignore: [hits[1].fingerprint] });
  t.strictSame(rest.hits, hits.toSpliced(1, 1));
  const counted = await server.scan('pii', [text], { ignore: [hits[1].fingerprint], countOnly: true });
  t.has(counted.summary, { hits: 4, suppressed: 1 });
  const other = await server.scan('pii', ['ssn: 446-41-7285'], { ignore: [hits[0].fingerprint] });
  t.equal(other.hits.length, 1, 'another preview in the same place');
});

await t.test('the fingerprints that the first release wrote still suppress', async (t) => {
  const text = `\nssn: 536-41-7285\ncard: 4111 1111 1111 1111\npassword = "Summer2024!x"\nkey = ${GITHUB_TOKEN}\nssn: 536-41-7286`;
  const ignore = [
    '2378e4cec52b923bb0e635cd1bfc5616',
    '857338e23efd4b6c5deacb48852a5a61',
    '74129007b53a0f292f3b1faa4490bdd3',
    '6cf3fba3474fb15bbfef5c6527e0b1e0',
  ];
  const inputs = [{ name: 'a.txt', text }];
  const { hits, summary } = await server.scan(SETS, inputs, { ignore });
  t.same([hits.map(({ line }) => line), summary.suppressed], [[6], 4]);
  const revealed = (await server.scan(SETS, inputs, { revealSecret: true })).hits;
  t.strictSame(
    revealed.slice(0, 4).map((hit) => hit.hiddenHashes?.[0] ?? hit.fingerprint),
    ignore,
  );
  t.equal(revealed[2].secretText, 'Summer2024!x');
  const redacted = await server.call('POST', `/v1/redact/pii?name=a.txt&ignore=${ignore[0]}`, text);
  t.match(redacted.text, /536-41-7285\n(?!.*4111 1111)/);
});

await t.test('a secret has one id under any rule, in any input and in any encoding', async (t) => {
  const long = fill('{a3000}', seededRandom(2));
  const rules = [
    { id: 'one', regex: 'ghp_\\w+|\\d{3}-\\d\\d-\\d{4}' },
    { id: 'two', regex: 'k=(\\w+)', secretGroup: 1 },
  ];
  const texts = [
    `k=${GITHUB_TOKEN}`,
    btoa(`a ${GITHUB_TOKEN}`),
    `k=${long}`,
    `\nk=${long}`,
    `k=${long}x`,
    '536-41-7285',
  ];
  const keyed = await startServer(t, { workers: 1, fingerprintKey: 'pepper' });
  const [plain, hidden] = await Promise.all(
    [server, keyed].map(async (from) => (await from.scan(rules, texts, { decode: ['base64'] })).hits),
  );
  const classesOf = (hits) =>
    hits.map(({ secretId }) => secretId && hits.findIndex((hit) => hit.secretId === secretId));
  t.strictSame(classesOf(plain), [0, 0, 0, 3, 3, 5, undefined]);
  t.strictSame(classesOf(hidden), [0, 0, 0, 3, 3, 5, 6], 'with a key, a guessable one has it too');
  t.not(hidden[0].secretId, plain[0].secretId);
  t.equal(plain[3].fingerprint, hashOf(createHash('sha256'), 'two', 'input-2', long));
  t.equal(hidden[6].fingerprint, hashOf(createHmac('sha256', 'pepper'), 'one', 'input-5', '536-41-7285'));
});

await t.test('keys and names of any length hash as the library does', async (t) => {
  for (const key of [undefined, '', 'é'.repeat(32), 'k'.repeat(65)]) {
    for (const [name, secret] of [
      ['a', 'b'],
      ['a'.repeat(9000), 'b'],
      ['a', 'b'.repeat(9000)],
    ]) {
      const hashes = new SecretHashes(`${name}\0`, key);
      const place = [Haystack.ofBytes(Buffer.from(secret)), { start: 0, end: secret.length }];
      hashes.read(...place);
      const digest = key === undefined ? createHash('sha256') : createHmac('sha256', key);
      t.equal(hashes.fingerprint(...place).slice(0, 32), hashOf(digest, name, secret));
    }
  }
});

await t.test('an indicator is no secret, so its fingerprint survives a move', async (t) => {
  const rules = [{ id: 'bad.test', literal: 'bad.test', caseInsensitive: true }];
  const { hits } = await server.scan(rules, ['bad.test\n BAD.test']);
  t.strictSame(
    hits.map(({ fingerprint }) => fingerprint),
    ['bad.test', 'BAD.test'].map((text) => hashOf(createHash('sha256'), 'bad.test', 'input-0', text)),
  );
});
