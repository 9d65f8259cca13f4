import t from 'tap';
import { seededRandom } from '../support/secret-examples.js';
import { onEachBackend, startServer } from '../support/server.js';
import { linesOf, needsShared, readShared } from '../support/shared-data.js';

const server = await startServer(t);

/** Each case is a text and then its hits, as `rule text` or `rule text in field`. */
async function expectHits(t, cases, { set = 'pii', on = server } = {}) {
  const texts = cases.map(([text]) => text);
  const { hits } = await on.scan(set, texts, { reveal: true });
  const describe = ({ ruleId, text, field }) => `${ruleId} ${text}${field ? ` in ${field}` : ''}`;
  t.same(
    texts.map((text, index) => [text, ...hits.filter((hit) => hit.inputIndex === index).map(describe)]),
    cases,
  );
}

await t.test('typographic dashes', (t) =>
  expectHits(
    t,
    ['\u2013', '\u2011'].map((dash) => [`SSN: 536${dash}41${dash}7285`, `us-ssn 536${dash}41${dash}7285 in SSN`]),
  ),
);

await t.test('labels in other kinds of table', (t) =>
  expectHits(t, [
    ['name,1,2,ssn\n7,8,9,none\n1,2,536417286,536417285\n', 'us-ssn-in-context 536417285'],
    ['name, ssn, note\nAnn, none\n1, 536417285, 536417286\n', 'us-ssn-in-context 536417285'],
    [
      '<table>\n<tr><th>SSN</th><th>No</th></tr>\n<tr><td>1</td><td>2</td></tr>\n<tr><td>536417285</td><td>536417286</td>',
      'us-ssn-in-context 536417285 in td',
    ],
    ['COPY t (no, ssn) FROM stdin;\n1\t2\n536417286\t536417285\n\\.\n1\t536417287', 'us-ssn-in-context 536417285'],
    ['COPY t (bio, ssn) FROM stdin;\n<table></table>\t2\n3\t536417285\n', 'us-ssn-in-context 536417285'],
  ]),
);

await t.test('numbers as people write them', (t) =>
  expectHits(t, [
    ...['\u00a0', '\u2009', '\u202f', '\u2212', '.'].flatMap((gap) =>
      Object.entries({
        'payment-card': '4111 1111 1111 1111',
        iban: 'GB82 WEST 1234 5698 7654 32',
        'phone-number': '+44 20 7946 0958',
      }).map(([id, value]) => [value.replaceAll(' ', gap), `${id} ${value.replaceAll(' ', gap)}`]),
    ),
    ...['06 12 34 56 78', '030/901820', '(020) 7946 0958', '0171 2345678', '98765 43210', '4155550132'].map((phone) => [
      `phone: ${phone}`,
      `phone-number-national ${phone} in phone`,
    ]),
    ...['\u2002', '\u200b', '\u00ad', '  ', ' - ', ' \u2013 '].map((gap) => {
      const card = '4111 1111 1111 1111'.replaceAll(' ', gap);
      return [card, `payment-card ${card}`];
    }),
    ['536 \u2013 41 \u2013 7285', 'us-ssn 536 \u2013 41 \u2013 7285'],
    ['SIN 193.456.787', 'ca-sin 193.456.787'],
    ['BSN 1112.22.333', 'nl-bsn 1112.22.333'],
    ['DE 89 3704 0044 0532 0130 00', 'iban DE 89 3704 0044 0532 0130 00'],
    ['dateofbirth 1985-03-14', 'date-of-birth-numeric 1985-03-14'],
    ['ITIN 912.70.4321', 'us-itin 912.70.4321'],
    ['NHS no 943.476.5919', 'uk-nhs 943.476.5919'],
    ...['De89370400440532013000', 'Gb82 west 1234 5698 7654 32', 'gb82.west.1234.5698.7654.32'].map((iban) => [
      iban,
      `iban ${iban}`,
    ]),
    ...['415-555-0132x204', '(+44) 20 7946 0958', '+49 30 / 9018 2000'].map((phone) => [
      phone,
      `phone-number ${phone}`,
    ]),
    ['電話 03-1234-5678', 'phone-number-national 03-1234-5678'],
    ['Дата рождения 14.07.1983', 'date-of-birth 14.07.1983'],
    ['name,ssn\nAnn,536417285.0', 'us-ssn-in-context 536417285 in ssn'],
    ...[
      '1983/7/4',
      '1983-07-13T22:00:00Z',
      '2010-07-14T00:00:00',
      '2010-07-14T00:00:00-05:00',
      '1983-07-13T22:00:00.125Z',
    ].map((date) => [`DOB ${date}`, `date-of-birth-numeric ${date}`]),
    ['DOB 2010-01-02 536417285 is the SSN', 'date-of-birth-numeric 2010-01-02', 'us-ssn-in-context 536417285'],
    ...['birthday', 'd.o.b'].map((label) => [`2004-02-24 ${label}`, 'date-of-birth-numeric 2004-02-24']),
    ['2024-03-12 10:11:12 birthday mail sent by phone'],
    ...['19830714', '14071983', '14 07 1983'].map((date) => [`DOB ${date}`, `date-of-birth-digits ${date}`]),
    ...['7/4/83', '14.07.83', '14-JUL-83', '14JUL1983'].map((date) => [`DOB ${date}`, `date-of-birth-short ${date}`]),
    ...[
      '3. März 1983',
      '1er février 1983',
      '14 de julio de 1983',
      '14. 7. 1983',
      '07 / 14 / 1983',
      'Jul-14-1983',
      'July\u00a014,\u00a01983',
    ].map((date) => [`DOB ${date}`, `date-of-birth ${date}`]),
    ...['7/14/1983', 'July 14th, 1983', '14 July 1983', '14-Jul-1983', '14-07-1983'].map((date) => [
      `{"birthDate":"${date}","seen":"${date}"}`,
      `date-of-birth ${date} in birthDate`,
    ]),
  ]),
);

await t.test('column name', (t) =>
  onEachBackend(t, async (t, backend) =>
    expectHits(t, [['name;ssn\nAnn;536417285', 'us-ssn-in-context 536417285 in ssn'], ['name;order\nAnn;536417285']], {
      on: await startServer(t, { backend }),
    }),
  ),
);

await t.test('random ids', async (t) => {
  await expectHits(t, [
    ['{"trace_id":4111111111111111}'],
    ['{"message":"paid with 4111111111111111"}', 'payment-card 4111111111111111 in message'],
    ['{"card_id":4111111111111111}', 'payment-card 4111111111111111 in card_id'],
    ['time: noon, paid with 4111111111111111', 'payment-card 4111111111111111 in time'],
  ]);

  const below = seededRandom(1);
  const id = () => `${1 + below(9)}${Array.from({ length: 15 + below(4) }, () => below(10)).join('')}`;
  const records = Array.from({ length: 20_000 }, (_, i) => {
    const message = i === 7 ? 'paid with 4111111111111111' : 'card declined';
    return i % 2
      ? `{"message":"${message}","trace_id":${id()},"span_id":"${id()}","order_id": ${id()}}`
      : `msg="${message}" trace_id=${id()} spanId=${id()} order_id: ${id()}`;
  });
  const { hits } = await server.upload('pii', records.join('\n'));
  t.same(
    hits.map(({ line, field }) => [line, field]),
    [[8, 'message']],
  );
});

await t.test('card after a number', async (t) => {
  const texts = Array.from({ length: 30 }, (_, i) => `${4230 + i} 4111 1111 1111 1111`);
  const { hits } = await server.scan('pii', texts);
  t.equal(hits.filter(({ start, end }) => start === 5 && end === 24).length, texts.length);
  await expectHits(t, [['543E 5426 4111 1111 1111 1111'], ['4111 1111 1111 1111 5426 543E']]);
  const card = '4242 4242 4242 4242';
  await expectHits(t, [[`${card} ${card}`, `payment-card ${card}`, `payment-card ${card}`]]);
});

await t.test('a card with tabs between its groups needs its name, on its line or above its first cell', (t) => {
  const card = '4111\t1111\t1111\t1111';
  const hit = `payment-card-tabs ${card}`;
  return expectHits(t, [
    [`Ann\tVisa\t${card}\t12/29`, hit],
    ['Amex 3782\t822463\t10005', 'payment-card-tabs 3782\t822463\t10005'],
    [`Card number\n${card}\n`, hit],
    [`name\tcard\t\t\t\tyear\nAnn\t${card}\t2029\nBob\t${card}\t2031\n`, hit, hit],
    [`card\ta\tb\tc\td\n1\t${card}\n`],
    [`north\tsouth\teast\twest\n${card}\n`],
    ['card 4111\t1111\t1111\t1112'],
  ]);
});

await t.test('a series of numbers or a fraction is no card, but a card among them is', (t) => {
  const series = (first, step) => Array.from({ length: 40 }, (_, i) => first + step(i)).join(' ');
  const card = '4111 1111 1111 1111';
  return expectHits(t, [
    [series(4000, (i) => i)],
    [series(6900, (i) => -31 * i - (i % 3))],
    ['2568 3208 3848 4488 5128 5768 6408'],
    ['0.4111111111111111'],
    [`1.${card}`, `payment-card ${card}`],
    [`4107 4108 4109 4110, ${card} 1112 1113`, `payment-card ${card}`],
    ['4444 4444 4444 4448 4449', 'payment-card 4444 4444 4444 4448'],
  ]);
});

await t.test('tables as databases print them', (t) =>
  expectHits(t, [
    ['Staff list\n\nname      ssn         order\nJosé Lee  536417285   536417286', 'us-ssn-in-context 536417285'],
    ['A note.  The SSN is not here\nand we have 536417285 of them'],
    ['ID NAME        SSN\n-- ----- ---------\n 1       536417285', 'us-ssn-in-context 536417285'],
    ['┌────┬───────────┐\n│ id │    ssn    │\n├────┼───────────┤\n│  1 │ 536417285 │', 'us-ssn-in-context 536417285'],
    [' id |    ssn\n----+-----------\n  1 | 536417285', 'us-ssn-in-context 536417285 in ssn'],
    ['+---+---+\n| id | ssn |\n+---+---+\n| 1 | 536417285 |', 'us-ssn-in-context 536417285 in ssn'],
  ]),
);

await t.test('one claim', async (t) => {
  const { hits } = await server.scan('secrets,pii', ['postgres://app:Vq7mZ2rk9L@db.corp.test/main']);
  t.same(
    hits.map(({ ruleset, secret }) => [ruleset, secret]),
    [['secrets', { start: 15, end: 25 }]],
  );
  await expectHits(t, [
    ['http://corp.test:80,ann@corp.test', 'email-address ann@corp.test'],
    ['NHS number 943 476 5919', 'uk-nhs 943 476 5919'],
    ['ssn=536417285', 'us-ssn-labelled ssn=536417285 in ssn'],
    ['tel 415-555-0132', 'phone-number 415-555-0132'],
    ['tel +44 20 7946 0958', 'phone-number +44 20 7946 0958'],
    ['tel 536-41-7285', 'us-ssn 536-41-7285'],
    ['a=1&cc=4111+1111+1111+1111&b=2', 'payment-card 4111+1111+1111+1111 in cc'],
    ['tel 4111 1111 1111 1111', 'payment-card 4111 1111 1111 1111'],
    ['jdbc:oracle:thin:app/Vq7mZ2rk9L@db.corp.test'],
    ['BE00 4111 1111 1111 1111'],
  ]);
});

await t.test("Presidio's cases", { ...needsShared }, async (t) => {
  const cases = linesOf(readShared('quality/pii.jsonl', 'utf8')).map((line) => JSON.parse(line));
  const texts = cases.map(({ label, text }) => `${label}: ${text}`);
  const { hits } = await server.scan('pii', texts);
  const hitsOf = (index) => hits.filter((hit) => hit.inputIndex === index);
  const share = (results) => results.filter(Boolean).length / results.length;
  const found = cases.flatMap(({ values }, index) => {
    let start = -1;
    return values.map((value) => {
      start = Buffer.from(texts[index]).indexOf(value, start + 1);
      return hitsOf(index).some((hit) => hit.start <= start && hit.end >= start + Buffer.byteLength(value));
    });
  });
  const alarms = cases.flatMap(({ values }, index) => (values.length > 0 ? [] : hitsOf(index).length > 0));
  t.ok(share(found) >= 0.95, `${share(found)} of the values are found`);
  t.ok(share(alarms) <= 0.03, `${share(alarms)} of the cases without a value have a hit`);
});
