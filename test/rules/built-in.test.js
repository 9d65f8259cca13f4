import t from 'tap';
import { BUILT_IN_SETS } from '../../dist/src/rules/built-in/index.js';
import { fill, SECRET_EXAMPLES, seededRandom } from '../support/secret-examples.js';
import { onEachBackend, startServer } from '../support/server.js';

const random = seededRandom(Number(process.env.PROPERTY_SEED ?? 1));

function card(start, length) {
  const digits = [...fill(`${start}{d${length - start.length - 1}}`, random)].map(Number);
  const sum = digits.toReversed().reduce((all, digit, i) => all + (i % 2 ? digit : 2 * digit - (digit > 4 ? 9 : 0)), 0);
  return digits.join('') + ((10 - (sum % 10)) % 10);
}

function iban(country, template) {
  const account = fill(template, random);
  const number = BigInt([...`${account}${country}00`].map((char) => parseInt(char, 36)).join(''));
  return `${country}${String(98n - (number % 97n)).padStart(2, '0')}${account}`;
}

const inFours = (text, gap) => text.match(/.{1,4}/g).join(gap);
/** The value, and the same with its last digit changed. */
const checked = (value) => [value, value.replace(/\d$/, (digit) => (Number(digit) + 1) % 10)];
const spellings = (value) => [value, inFours(value, ' '), inFours(value, '-')].map(checked);

/** A label, a value that is valid, and one that is not. Neither is a hit without the label. */
const LABELLED = {
  'us-ssn-in-context': ['her social security number is', '536417285', '536007285'],
  'us-ssn-dotted': ['SSN', '536.41.7285', '666.41.7285'],
  'us-itin': ['ITIN', '912-70-4321', '912-69-4321'],
  'ca-sin': ['SIN', '193 456 787', '193 456 788'],
  'uk-nino': ['NI number', 'JG 10 37 59 A', 'GB 10 37 59 A'],
  'au-tfn': ['tax file no.', '123 456 782', '123 456 783'],
  'de-tax-id': ['Steuer-ID', '86 095 742 719', '86 095 742 718'],
  'de-social-security': ['SV-Nummer', '65 170839 J 003', '65 170839 J 004'],
  'es-nif': ['DNI', '00000023-T', '00000023-R'],
  'es-nie': ['NIE', 'X1234567L', 'Y1234567L'],
  'it-fiscal-code-unchecked': ['C.F.', 'RSSMRA85T10A562A', 'RSSMRA85Z10A562A'],
  'fi-personal-identity-code': ['henkilötunnukseni on', '131052-308T', '131052-308U'],
  'pl-pesel': ['PESEL', '55030101193', '55030101194'],
  'se-personnummer': ['personnummer', '811228-9874', '811228-9875'],
  'in-aadhaar': ['Aadhaar', '2341 2341 2346', '2341 2341 2347'],
  'in-pan': ['PAN', 'AAAPZ1234C', 'AAAXZ1234C'],
  'sg-nric-unchecked': ['NRIC', 'S1234567A', 'S123456A'],
  'be-national-number': ['INSZ', '85073003328', '85073003329'],
  'be-national-number-dotted': ['Rijksregisternummer', '85.07.30-033.28', '85.07.30-033.29'],
  'br-cpf': ['CPF', '529.982.247-25', '529.982.247-26'],
  'ch-ahv': ['AHV-Nr', '756.9217.0769.85', '756.9217.0769.86'],
  'cl-rut': ['RUT', '12345678-5', '12345678-K'],
  'cl-rut-dotted': ['RUT', '12.345.678-5', '12.345.678-6'],
  'cn-resident-id': ['身份证号', '11010519491231002X', '110105194912310021'],
  'dk-cpr': ['CPR', '070761-4285', '071361-4285'],
  'fr-nir': ['Sécurité sociale', '2 55 08 14 168 025 38', '2 55 08 14 168 025 39'],
  'ie-pps': ['PPS', '1234567FA', '1234567FB'],
  'nl-bsn': ['BSN', '111222333', '111222334'],
  'no-national-id': ['Fødselsnummer', '01010750160', '01010750161'],
  'driving-licence-number': ['driving licence', '12345678', '1234'],
  'driving-licence-code': ["Driver's license", 'D1234567', 'D123'],
  'kr-rrn': ['주민등록번호는', '850315-1234567', '851315-1234567'],
  'za-id-number': ['ID number', '7503305044089', '7503305044088'],
  'tr-national-id': ['T.C. Kimlik No', '12345678950', '12345678951'],
  'th-national-id': ['Thai ID', '1-1017-00203-45-0', '1-1017-00203-45-1'],
  'passport-number': ['passport no.', '533380006', '5333800'],
  'passport-code': ['Passport', 'PA1234567', 'PA12345'],
  'de-passport': ['Reisepass', 'C01X00T47', 'C01A00T47'],
  'fr-phone-number': ['tél', '06.12.34.56.78', '06.12.34.56'],
  'date-of-birth': ['born on', '14.07.1983', '14.07.1783'],
  'date-of-birth-numeric': ['D.O.B.', '1983-07-14', '1983-17-14'],
  'uk-nhs': ['NHS no', '9434765919', '9434765918'],
  'us-npi': ['NPI', '1679576722', '1679576723'],
  'au-medicare': ['Medicare', '2950 56326 1', '2950 56322 1'],
  'aba-routing': ['routing number', '021000021', '021000022'],
  'payment-card-in-context': ['card', card('1', 15), card('9', 15)],
  'phone-number-national': ['Tel.', '020 7946 0958', '020 794'],
};

const LABELLED_EXAMPLES = {
  ...Object.fromEntries(
    Object.entries(LABELLED).map(([id, [label, valid, invalid]]) => [
      id,
      [`${label} ${invalid}`, valid].map((miss) => [`${label} «${valid}»`, miss]),
    ]),
  ),
  'date-of-birth-short': [['born «14.07.83»', 'due 14.07.83']],
  'date-of-birth-labelled': [
    ['{"dateOfBirth":"«2005-03-14T10:00:00»Z"}', '{"birthtime":"2005-03-14T10:00:00Z"}'],
    ['Date of birth: «2005-03-14 10:00:00»', ' Birth: 2005-03-14 10:00:00'],
    ['Geburtsdatum «14.3.85»', 'Datum 14.3.85'],
    ['born on «14 Mar 85»', 'due on 14 Mar 85'],
  ],
  'date-of-birth-abbreviated': [
    ['<dob>«2005-03-14 10:00:00»</dob>', 'adobe 14.3.85'],
    ['DOB: «14/Mar/1985»', 'GET /dob [14/Mar/1985:10:00:00]'],
    ['userDob=«Mar 4, 85»', 'dob 1.2.10.4.5'],
  ],
  'date-of-birth-vcard': [
    ['BDAY:«19830714»T000000Z\r\n', 'REV:19830714T000000Z'],
    ['item1.BDAY;VALUE=date:«2001-07-14»', 'BDay:2001-07-14'],
    ['BDAY:«--0714»', 'BDAY:--1714'],
  ],
  'date-of-birth-digits': [['born «19830714»', 'born 19831714']],
  'es-nif-dotted': [['DNI «12.345.678-Z»', 'DNI 12.345.678-A']],
  'fr-passport': [['passeport «12AB34567»', '12AB34567']],
  'mobile-number': [['Mobile «07700 900123»', 'Mobile Safari 07700900123']],
  'it-fiscal-code': [['RSSMRA85T10A562S', 'RSSMRA85T10A562A']],
  'sg-nric': [
    ['S1234567D', 'S1234567A'],
    ['s1234567d', 'S1234567d'],
  ],
  'mx-curp': [['HEGG560427MVZRRL04', 'HEGG560427MVZRRL05']],
  'bitcoin-address': [
    ['1A1zP1eP5QGefi2DMPTfTL5SLmv7DivfNa', '1A1zP1eP5QGefi2DMPTfTL5SLmv7DivfNb'],
    ['bc1qw508d6qejxtdg4y5r3zarvary0c5xw7kv8f3t4', 'bc1qw508d6qejxtdg4y5r3zarvary0c5xw7kv8f3t5'],
  ],
};

/** Each is a hit and a near miss. */
const PII_EXAMPLES = {
  'payment-card': [
    ...['4', '51', '2221', '2720', '6011', '62', '3530'].flatMap((start) => spellings(card(start, 16))),
    ...[card('4', 13), card('36', 14), card('37', 15)].flatMap(spellings),
    ...[card('4', 19), card('62', 17), card('34', 15).replace(/(.{4})(.{6})/, '$1 $2 ')].map(checked),
    [`«${inFours(card('4', 16), ' ')}» 12/29`, `0.${card('4', 16)}`],
    [`«${card('55', 16)}» 123`, card('19', 16)],
  ],
  'payment-card-joined': [
    ['card_«4111111111111111»_front.png', 'card_4111111111111112_front.png'],
    ['%B«4111111111111111»^LEE/ANN^2512', '{"id":"order_4111111111111111"}'],
  ],
  'payment-card-tabs': [['card «4111\t1111\t1111\t1111»', '4111\t1111\t1111\t1111']],
  'payment-card-19': [' ', '-'].map((gap) => checked(inFours(card('62', 19), gap))),
  iban: [
    ...[iban('DE', '{d18}'), iban('GB', 'WEST{d14}'), iban('NO', '{d11}'), iban('MT', 'MALT{d23}')].flatMap(spellings),
    [`«${inFours(iban('BE', '{d12}'), ' ')}» BANK 2024`, iban('BE', '{d13}')],
    ...spellings(iban('GB', 'WEST{d14}').toLowerCase()),
  ],
  'email-address': [
    ['ann.lee+news@mail.example.org', 'ann.lee@localhost'],
    ['«josé@example.com».', 'logo@2x.png'],
  ],
  'phone-number': [
    ['+1 (415) 555-0132', '+1 (415) 555-013'],
    ['(415) 555-0132', '(015) 555-0132'],
    ['415-555-0132', '415-555-01321'],
    ['415.555.0132', '4155550132'],
    ['+14155550132', '+1415555'],
    ['+44 20 7946 0958', '+3.14159265'],
    ['+49 (0)30 901820', 'a+4930901820'],
  ],
  'us-ssn': [
    ...['000-12-3456', '666-12-3456', '900-12-3456', '123-00-4567', '123-45-0000'].map((miss) => ['123-45-6789', miss]),
    ['899 01 0001', '1-123-45-6789'],
  ],
  'us-ssn-labelled': [
    ['SSN: «123456789»', 'SSN: 666456789'],
    ['SS#: «123456789»', 'class #123456789'],
  ],
  ...LABELLED_EXAMPLES,
  'ipv4-address': [
    ...['version 7.4.7.2', 'libx.so.7.4.7.2', 'x-7.4.7.2.tar.gz'].map((miss) => ['host «7.4.7.2»', miss]),
    ['version 2 from «7.4.7.2»', 'Mozilla/5.0 Chrome/126.0.0.0'],
    ['{"build_host":"«7.4.7.2»"}', '{"fileVersion":"7.4.7.2"}'],
    ['192.0.2.255', '192.0.2.256'],
    ['«198.51.100.7»:8080', '1.3.6.1.4.1'],
    ['«203.0.113.9».', '999.1.2.3.4'],
  ],
  'ipv6-address': [
    ['2001:0db8:85a3:0000:0000:8a2e:0370:7334', '2001:0db8:85a3:0000:0000:8a2e:0370'],
    ['[«2001:db8::1»]:443', '2001::db8::1'],
    ['fe80::1ff:fe23:4567:890a', 'face::add'],
    ['«2001:db8::»/32', '12:30:45'],
    ['::1', 'a::1'],
    ['0:«2001:db8::5»', '2001::25de::cade'],
    ['::ffff:192.0.2.7', '::ffff:192.0.2'],
    ['64:ff9b::192.0.2.7', '2001:db8::300.0.2.7'],
    ['5f00:1:2:3:4:5:6:7', '50:06:01:60:3b:20:19:d4'],
  ],
};

const EXAMPLES = {
  secrets: Object.entries(SECRET_EXAMPLES).flatMap(([id, templates]) =>
    templates.map((template) => ({ id, hit: fill(template, random), miss: fill(template, random, true) })),
  ),
  pii: Object.entries(PII_EXAMPLES).flatMap(([id, pairs]) => pairs.map(([hit, miss]) => ({ id, hit, miss }))),
};

const marked = (example) => (example.includes('«') ? example : `«${example}»`);
const unmarked = (text) => text.replace(/[«»]/g, '');

/** The texts as the set's hits would mark them, each with the ids of the rules that hit. */
async function findIn(server, set, texts) {
  const { hits } = await server.scan(set, texts.map(unmarked));
  return texts.map((text, index) => {
    const own = hits.filter((hit) => hit.inputIndex === index);
    const bytes = Buffer.from(unmarked(text));
    const edges = [0, ...own.map((hit) => hit.secret ?? hit).flatMap(({ start, end }) => [start, end])];
    const parts = edges.map((edge, i) => `${i === 0 ? '' : '»«'[i % 2]}${bytes.subarray(edge, edges[i + 1])}`);
    return { text: parts.join(''), ids: own.map((hit) => hit.ruleId) };
  });
}

/** Where a token with a format of its own is found, by its rule alone. */
const PLACES = [
  'SERVICE_TOKEN=@\r\nA=1',
  'api_key: @\n',
  '{"secret":"@"}',
  "export KEY='@';",
  '/a?token=@&b=1',
  '"a\\n@\\n"',
];

await t.test('every rule has examples, a description, a severity and tags', async (t) => {
  for (const [name, { rules }] of Object.entries(BUILT_IN_SETS)) {
    t.same(
      new Set(EXAMPLES[name].map(({ id }) => id)),
      new Set(rules.filter((rule) => !rule.skipReport).map(({ id }) => id)),
      name,
    );
    t.same(
      rules.filter((rule) => !(rule.description && rule.severity && rule.tags.length)),
      [],
    );
  }
});

async function expectHits(t, server, set, cases) {
  const found = await findIn(
    server,
    set,
    cases.map(({ text }) => text),
  );
  const describe = ({ text, ids }) => `${ids.join()} in ${JSON.stringify(text)}`;
  const pairs = cases.map((wanted, i) => [describe(wanted), describe(found[i])]);
  t.same(
    pairs.flatMap(([wanted, actual]) => (wanted === actual ? [] : `wanted ${wanted}, found ${actual}`)),
    [],
  );
}

await t.test('checksum', (t) =>
  onEachBackend(t, async (t, backend) =>
    expectHits(t, await startServer(t, { backend }), 'pii', [
      { text: '«4111 1111 1111 1111»', ids: ['payment-card'] },
      { text: '4111 1111 1111 1112', ids: [] },
      { text: '«4111 1111 1111 1111» 123', ids: ['payment-card'] },
    ]),
  ),
);

await t.test('examples', async (t) => {
  const server = await startServer(t);

  for (const [set, examples] of Object.entries(EXAMPLES)) {
    await t.test(`${set}: each example is one hit, and two in a row are two`, (t) =>
      expectHits(
        t,
        server,
        set,
        examples.flatMap(({ id, hit }) => [
          { text: marked(hit), ids: [id] },
          { text: `${marked(hit)}\n${marked(hit)}\r\n`, ids: [id, id] },
          ...(hit.includes('«') ? [] : [{ text: `«${hit}»,«${hit}» «${hit}»`, ids: [id, id, id] }]),
        ]),
      ),
    );

    await t.test(`${set}: a near miss is no hit of its rule`, async (t) => {
      const found = await findIn(
        server,
        set,
        examples.map(({ miss }) => miss),
      );
      t.same(
        examples.filter(({ id }, i) => found[i].ids.includes(id)),
        [],
      );
    });
  }

  await t.test('tokens in files of many kinds are reported once', (t) =>
    expectHits(
      t,
      server,
      'secrets',
      EXAMPLES.secrets
        .filter(({ hit }) => !hit.includes('«'))
        .flatMap(({ id, hit }) => PLACES.map((place) => ({ text: place.split('@').join(marked(hit)), ids: [id] }))),
    ),
  );
});
