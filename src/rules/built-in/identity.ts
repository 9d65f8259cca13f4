/**
 * National identifiers, and other numbers that only a label tells from any number. A pass over the input for each would
 * be slow, so a few rules find where such a value may start, and the others are `foundBy` those.
 */
import type { RuleFilters, Severity } from '../rule.js';
import {
  COMMON_DATE,
  DATE_IN_DIGITS,
  FOUND_NEAR_LABEL,
  SHORT_DATE,
  YEAR,
  YEAR_FIRST,
  YEAR_FIRST_WITHOUT_TIME,
  YEAR_LAST,
} from './dates.js';
import {
  after,
  before,
  CARD_WORDS,
  DASH,
  DAY,
  digits,
  GAP,
  GAP_OR_DOT,
  grouped,
  MONTH,
  NHS_WORDS,
  NORTH_AMERICAN,
  NOT_AN_ID,
  SPACE,
  SSN_LABEL,
  SSN_PARTS,
  start,
  words,
} from './numbers.js';
import { ALNUM, anyOf, IS, QUOTE, re, tagged, type Kind } from './parts.js';

const L = '[A-Za-z]';
/** These end constants in C, and no identifier. */
const [NOT_U, NOT_L] = ['[A-TV-Za-tv-z]', '[A-KM-Za-km-z]'];
const OWN_SEARCH = '';
const BY_DIGITS = 'start-of-number';
const BY_SHORT = 'start-of-short-number';
const BY_YEAR = 'start-of-date';
const BY_LETTERS = 'start-of-code';
const BY_NAME = 'start-of-name-code';

const FRENCH_PASSPORT = re`\d\d[A-Z]{2}\d{5}`;
const DOTTED_PHONE = re`0[1-9](?:\.\d\d){4}`;
const DOTTED_NIF = re`\d\d\.\d{3}\.\d{3}${DASH}?[A-Z]`;
const DOTTED_RUT = re`\d\d?\.\d{3}\.\d{3}${DASH}[\dKk]`;
const DOTTED_BELGIAN = re`\d\d\.\d\d\.\d\d${DASH}\d{3}\.\d\d`;
const FRENCH_NIR = anyOf(
  ...['', SPACE].map((gap) => ['[12]', ...digits(2, 2), re`\d[\dAB]`, ...digits(3, 3, 2)].join(gap)),
);
const CURP = re`[A-Z]{4}\d{6}[HMX][A-Z]{5}[\dA-Z]\d`;
const FISCAL_CODE = re`${L}{6}\d\d[A-EHLMPR-Ta-ehlmpr-t][0-7][\dL-Vl-v]${L}[\dL-Vl-v]{3}${L}`;
const NRIC = re`[STFGM]\d{7}[A-Z]|[stfgm]\d{7}[a-z]`;
const NATIONAL_PHONE = anyOf(
  re`0\d{1,4}(?:\)? ?/ ?|\)${GAP}?|${GAP_OR_DOT})?\d(?:${GAP_OR_DOT}?\d){5,9}`,
  re`[1-9]\d{1,4}(?:\)${GAP}?|${GAP_OR_DOT})?\d(?:${GAP_OR_DOT}?\d){5,8}`,
);
/** Three digits that no IP address has. */
const NO_OCTET = re`(?:[03-9]\d\d|2[6-9]\d)`;

/**
 * It takes all of a value where it can, since the words after a value count too. It runs at the start of every number, so
 * it leaves out what would make logs slow: short numbers in a row, dates, ranges of years, and an early dot, as in an IP address.
 */
const NUMBER = anyOf(
  re`\d{8,15}(?:${DASH}${L})?|\d{7}${DASH}?${L}|\d{8}${NOT_U}`,
  re`\d{8}${L}\d{3}|\d{6}(?:${L}|[+]|${DASH})\d{3}${ALNUM}`,
  re`\d{6,8}${GAP}\d{4,7}|\d{5}${GAP}\d{5}|\d{4}${GAP}\d{4,5}${GAP}\d{1,4}`,
  re`\d{4}${SPACE}\d{4,5}|(?:[03-9]\d|1[0-8]|2[1-9])\d\d${DASH}\d{4,5}`,
  re`0\d{1,4}(?: ?/ ?|${GAP})\d{5,8}|0\d{1,4}${GAP}\d{2,4}${GAP}\d{6,8}|\d\d${SPACE}\d{6}${SPACE}${L}${SPACE}\d{3}`,
  re`\d{2,4}${GAP}(?:\d{3,5}(?:${GAP}\d{2,5}){1,3}|\d\d${GAP}\d{3,5}(?:${GAP}\d{2,5}){0,2})|\d${GAP}\d{4}${GAP}\d{5}`,
  re`(?:\d{2,3}|0\d{3})(?:${GAP}\d\d){2}(?:${GAP}\d{2,5}){1,2}|0\d{3}(?:${GAP}\d\d){2}`,
  re`\d{17}[\dXx]|\d{7}${L}${NOT_L}|\d{7,8}${DASH}[\dKk]|\d{9}${DASH}\d\d|${FRENCH_NIR}`,
  re`${NO_OCTET}\.\d{3}\.\d{3}|\d{3}\.(?:${NO_OCTET}\.\d{3}|\d{3}\.(?:${NO_OCTET}|\d{4}))`,
  re`\d{3}\.\d{3}\.\d{3}${DASH}\d\d|756\.\d{4}\.\d{4}\.\d\d`,
  re`\d{3}\.\d\d\.\d{4}|\d{4}\.\d\d\.\d{3}|\d{4}[.:]\d{4}[.:]\d{4}`,
);

interface Details extends Pick<RuleFilters, 'validator' | 'allow' | 'foundBy' | 'context'> {
  /** One of these must be near. Without them, the value's form is enough. */
  readonly labels?: string;
  /** These count only in the name of its field. */
  readonly names?: string;
  /** What a value starts with, if that need not be a letter or a digit. */
  readonly lead?: string;
}

/** A value that goes on in more digits is another number. Data tools add `.0` to whole numbers. */
const GOES_ON = after(re`${DASH}\d`, re`\.0*[1-9]`, re`\.0+\.\d`);
/** So is one that follows other digits, or is a fraction such as `.25` or `-.25`. */
const IS_TAIL = before(re`\d(?:${DASH}|\.)`, re`(?:[,(\[]|[ ,(\[]-|[ ,] )\.`);

function kind(id: string, description: string, severity: Severity, pattern: string, details: Details): Kind {
  const { labels, names, lead = '', foundBy = BY_DIGITS, allow = [], ...rest } = details;
  const context = labels && { words: words(labels), ...(names && { fieldWords: words(names) }) };
  const filters = {
    ...rest,
    ...(foundBy && { foundBy }),
    allow: [...allow, GOES_ON, IS_TAIL],
    ...(context && { context }),
  };
  return [id, description, severity, re`${lead}\b(?:${pattern})\b`, filters];
}

const NATIONAL_ID =
  'national id, national identi*, identity number, identity card, id number, id no, id card, citizen id';
const TAX_ID = 'tax id, taxpayer, tax number, tax identification, tin';
const SSN_NAMES = { labels: 'ssn, social security, soc sec, ss no', names: `ss, ${TAX_ID}` };
const FISCAL_WORDS = `codice fiscale, cod fisc*, fiscal code, tax code, cf, ${TAX_ID}`;
const NRIC_WORDS = `nric, fin, ${NATIONAL_ID}`;
const NIF_WORDS = `nif, dni, documento nacional, identificación fiscal, ${TAX_ID}, ${NATIONAL_ID}`;
const RRN_WORDS = 'rrn, resident registration, 주민등록번호, 주민번호';
const PASSPORT_WORDS = 'passport, passeport, pasaporte, passaporto, reisepass*, passnummer, paspoort*, paszport*';
const BIRTH_WORDS = `dob, d o b, birth, date of birth, birthdate, birthday, born, geburtsdatum, geboren, naissance, née le, né le, nacimiento, nascita,
  data de nascimento, geboortedatum, urodzenia, födelsedatum, рождения, 生年月日, 出生日期, 생년월일`;
/** `Birth` alone is a file's, as `stat` prints it. */
const BIRTH_LABEL = re`(?i:of[ _-]?birth|birth[ _-]?(?:date|day)|\bborn(?:[ _]?on)?|geburtsdatum|geboortedatum)`;
const DOB_LABEL = re`(?:(?:\b|_)(?i:dob)|[a-z]D(?:ob|OB))`;

function birthAfter(id: string, name: string, label: string): Kind {
  return [
    id,
    `Date of birth as a time stamp, or as in \`14/Mar/1985\` or \`14.3.85\`, right after ${name}`,
    'medium',
    re`${label}(?:${IS}|>|(?: is)? +)${QUOTE}?(${COMMON_DATE})`,
    { secretGroup: 1, allow: [{ regexes: [FOUND_NEAR_LABEL] }, after(re`\.\d{1,3}\.\d`)] },
  ];
}

const PHONE_WORDS = `phone, telephone, tel, cellphone, cell number, mobile number, mobile no, fax, call me, call us, whatsapp,
  telefon*, teléfono, téléphone, telefoon*, móvil, celular, cellulare, handynummer, msisdn, tlf, телефон*, 電話, 电话, 手机, 전화번호`;

const LICENCE_WORDS = `driver license, drivers license, driver licence, drivers licence, driving licence, driving license, dl number, dl no`;
const BELGIAN_WORDS = `rijksregister*, registre national, insz, niss, ${NATIONAL_ID}`;
const RUT_NAMES = { labels: 'rut', validator: 'cl-rut' } as const;

const PHONE_NAMES = { labels: PHONE_WORDS, names: 'mobile, cell, mob, mobil, handy, portable, contact number' };

/** What other rules find, the start of a card, and dates. */
const NOT_NATIONAL = [
  {
    regexes: [
      re`^(?:${NORTH_AMERICAN}|${SSN_PARTS.join(DASH)}|${SSN_PARTS.join(SPACE)}|[3-6]\d{3}(?:${GAP}\d{4}){2})$`,
      re`^\(?[2-9]\d\d\)${GAP}?\d{3}${GAP_OR_DOT}\d{4}$`,
      re`^(?:${YEAR_FIRST}|${YEAR_LAST}|${YEAR}${DASH}${YEAR})$`,
    ],
  },
  before(':#', re`\+[\d() .-]{0,12}`),
];

/** Months 1 to 12 are of the 1900s, and each 20 more of another century. */
const PESEL_MONTH = '(?:[02468][1-9]|[13579][0-2])';
const [DAY_TO_29, DAY_TO_30] = [re`(?:0[1-9]|[12]\d)`, re`(?:0[1-9]|[12]\d|30)`];
const YYMMDD = re`\d\d(?:(?:0[13578]|1[02])${DAY}|(?:0[469]|11)${DAY_TO_30}|02${DAY_TO_29})`;
const DDMMYY = re`(?:${DAY}(?:0[13578]|1[02])|${DAY_TO_30}(?:0[469]|11)|${DAY_TO_29}02)\d\d`;
const THAI_PROVINCE = re`(?:1\d|2[0-7]|[346]\d|5[0-8]|7[0-7]|8[0-6]|9[0-6])`;
const NINO_PREFIX = '[A-CEGHJ-PR-TW-Za-ceghj-pr-tw-z][A-CEGHJ-NPR-TW-Za-ceghj-npr-tw-z]';

// prettier-ignore
export const IDENTITY_RULES = [
  ...tagged('search', [
    start(BY_DIGITS, 'a number with a label', re`(?:\b${NUMBER}|\B\(\d{2,5}\)${GAP}?(?:\d{6,8}|\d{3,5}${GAP}\d{3,4}|\d{2,3}${GAP}\d\d${GAP}\d\d))\b`),
    start(BY_SHORT, 'a value whose first group has one or two digits', re`\b${anyOf(DOTTED_PHONE, DOTTED_NIF, DOTTED_RUT, DOTTED_BELGIAN, FRENCH_PASSPORT, SHORT_DATE)}\b`),
    start(BY_YEAR, 'a date with its year first', YEAR_FIRST_WITHOUT_TIME),
    start(BY_LETTERS, 'a code of a few letters and then digits',
      re`\b${L}(?:${L}?\d{6,8}${L}?|[A-Z]{2}\d{6}|\d{9,14}|[A-Z]?[ -]\d{7}|${L}[ -]?\d\d[ -]?\d\d[ -]?\d\d${L}?)\b`),
    start(BY_NAME, 'a code of four to six letters and then digits', re`\b(?:${L}{5}(?:\d{4}${L}|${L}\d\d${L}\d${ALNUM}{6})|${CURP})\b`),
  ]),
  ...tagged('identity', [
    kind('us-ssn-in-context', 'US social security number in one piece, near its name or in its column', 'high', SSN_PARTS.join(''),
      { ...SSN_NAMES, allow: [before(SSN_LABEL)] }),
    kind('us-ssn-dotted', 'US social security number with dots, near its name', 'high', SSN_PARTS.join(re`\.`), SSN_NAMES),
    kind('us-itin', 'US individual taxpayer identification number', 'high',
      grouped(re`9\d\d`, re`(?:5\d|6[0-5]|7\d|8[0-8]|9[0-24-9])`, re`\d{4}`), { labels: `itin, ssn, ${TAX_ID}` }),
    kind('ca-sin', 'Canadian social insurance number', 'high', grouped(re`[1-79]\d\d`, ...digits(3, 3)),
      { labels: 'sin, social insurance, nas, assurance sociale', validator: 'luhn' }),
    kind('uk-nino', 'UK National Insurance number', 'high', [NINO_PREFIX, ...digits(2, 2, 2), '[A-Da-d]'].join('[ -]?'),
      { labels: 'nino, national insurance, ni number, ni no', names: 'ni', foundBy: BY_LETTERS, allow: [{ regexes: ['(?i)^(?:BG|GB|KN|NK|NT|TN|ZZ)'] }] }),
    kind('au-tfn', 'Australian tax file number', 'high', grouped(...digits(3, 3, 3)),
      { labels: 'tfn, tax file', validator: 'au-tfn' }),
    kind('de-tax-id', 'German tax identification number', 'high', grouped(re`[1-9]\d`, ...digits(3, 3, 3)),
      { labels: `steuer id*, steuerliche identifikationsnummer, identifikationsnummer, idnr, steuernummer, ${TAX_ID}`, validator: 'de-tax-id' }),
    kind('de-social-security', 'German social security number', 'high',
      [re`\d\d`, re`(?:${DAY}|5[1-9]|[67]\d|8[01])${MONTH}\d\d`, L, re`\d{3}`].join(`${SPACE}?`),
      { labels: 'sozialversicherung*, rentenversicherung*, versicherungsnummer, sv nummer, sv nr, rv nr, vsnr, social security', validator: 'de-social-security' }),
    kind('es-nif', 'Spanish national identity or tax number', 'high', re`\d{7,8}${GAP}?${L}`,
      { labels: NIF_WORDS, validator: 'es-nif' }),
    kind('es-nif-dotted', 'Spanish national identity or tax number with dots', 'high', DOTTED_NIF,
      { labels: NIF_WORDS, validator: 'es-nif', foundBy: BY_SHORT }),
    kind('es-nie', "Spanish foreigner's identity number", 'high', re`[XYZxyz]${GAP}?\d{7}${GAP}?${L}`,
      { labels: `nie, extranjero, ${NIF_WORDS}`, validator: 'es-nif', foundBy: BY_LETTERS }),
    kind('it-fiscal-code', 'Italian fiscal code', 'high', FISCAL_CODE, { validator: 'it-fiscal-code', foundBy: BY_NAME }),
    kind('it-fiscal-code-unchecked', 'Italian fiscal code with a wrong check letter, near its name', 'medium', FISCAL_CODE,
      { labels: FISCAL_WORDS, foundBy: BY_NAME }),
    kind('fi-personal-identity-code', 'Finnish personal identity code', 'high', re`${DDMMYY}(?:[+A-FU-Ya-fu-y]|${DASH})\d{3}${ALNUM}`,
      { labels: `hetu, henkilötunnu*, personbeteckning, personal identity, sotu, ${NATIONAL_ID}`, validator: 'fi-personal-identity-code' }),
    kind('pl-pesel', 'Polish PESEL number', 'high', re`\d\d${PESEL_MONTH}${DAY}\d{5}`,
      { labels: 'pesel', validator: 'pl-pesel' }),
    kind('se-personnummer', 'Swedish personal identity or coordination number', 'high',
      re`(?:1[89]|20)?\d\d${MONTH}(?:${DAY}|6[1-9]|[78]\d|9[01])(?:[+]|${GAP})?\d{4}`,
      { labels: `personnum*, personnr, pnr, samordningsnum*, personal identity, ${NATIONAL_ID}`, validator: 'se-personnummer' }),
    kind('in-aadhaar', 'Indian Aadhaar number', 'high', anyOf(grouped(re`[2-9]\d{3}`, ...digits(4, 4)), re`[2-9]\d{3}[.:]\d{4}[.:]\d{4}`),
      { labels: 'aadhaar, aadhar, adhaar, uidai, आधार', validator: 'verhoeff' }),
    kind('in-pan', 'Indian permanent account number', 'high', re`${L}{3}[ABCFGHJLPTabcfghjlpt]${L}\d{4}${L}`,
      { labels: `pan, permanent account, ${TAX_ID}`, foundBy: BY_NAME }),
    kind('sg-nric', 'Singapore NRIC or FIN', 'high', NRIC, { validator: 'sg-nric', foundBy: BY_LETTERS }),
    kind('sg-nric-unchecked', 'Singapore NRIC or FIN that fails its check, near its name', 'medium', re`${L}\d{7}${L}`,
      { labels: NRIC_WORDS, foundBy: BY_LETTERS }),
    // Numbers that were issued since October 2020 end in random digits.
    kind('kr-rrn', 'Korean resident registration number', 'high', re`${YYMMDD}${GAP}?[1-4]\d{6}`, { labels: RRN_WORDS }),
    kind('za-id-number', 'South African identity number', 'high', [YYMMDD, re`\d{4}`, re`[0-2][89]\d`].join(`${SPACE}?`),
      { labels: `south african id*, sa id, rsa id, ${NATIONAL_ID}`, validator: 'luhn' }),
    kind('tr-national-id', 'Turkish identity number', 'high', re`[1-9]\d{10}`,
      { labels: `kimlik, tckn, tc no, turkish id*, ${NATIONAL_ID}`, validator: 'tr-national-id' }),
    kind('th-national-id', 'Thai national identification number', 'high',
      re`[1-8]${GAP}?${THAI_PROVINCE}\d\d${GAP}?\d{5}${GAP}?\d\d${GAP}?\d`,
      { labels: `thai id*, tnin, ประจำตัวประชาชน, บัตรประชาชน, ${NATIONAL_ID}`, validator: 'th-national-id' }),
    kind('be-national-number', 'Belgian national register number', 'high', re`\d{11}`, { labels: BELGIAN_WORDS, validator: 'be-national-number' }),
    kind('be-national-number-dotted', 'Belgian national register number with dots', 'high', DOTTED_BELGIAN,
      { labels: BELGIAN_WORDS, validator: 'be-national-number', foundBy: BY_SHORT }),
    kind('br-cpf', 'Brazilian CPF', 'high', re`(?:\d{9}${DASH}?|\d{3}\.\d{3}\.\d{3}${DASH})\d\d`, { labels: `cpf, ${TAX_ID}`, validator: 'br-cpf' }),
    kind('ch-ahv', 'Swiss social security number', 'high', re`756(?:\d{10}|\.\d{4}\.\d{4}\.\d\d)`,
      { labels: 'ahv, ahvnr, ahvnummer, avs, sozialversicherung*, social security', validator: 'ch-ahv' }),
    kind('cl-rut', 'Chilean RUT', 'high', re`\d{7,8}${DASH}[\dKk]`, RUT_NAMES),
    kind('cl-rut-dotted', 'Chilean RUT with dots', 'high', DOTTED_RUT, { ...RUT_NAMES, foundBy: BY_SHORT }),
    kind('cn-resident-id', 'Chinese resident identity number', 'high', re`[1-8]\d{5}(?:19|20)${YYMMDD}\d{3}[\dXx]`,
      { labels: `身份证, 身份号码, resident id*, ${NATIONAL_ID}`, validator: 'cn-resident-id' }),
    // Numbers that were issued since 2007 need not pass the old check.
    kind('dk-cpr', 'Danish CPR number', 'high', re`${DDMMYY}${GAP}?\d{4}`, { labels: 'cpr, cprnr, cprnummer' }),
    kind('fr-nir', 'French social security number', 'high', FRENCH_NIR,
      { labels: 'nir, sécurité sociale, sécu, insee, carte vitale, social security', validator: 'fr-nir' }),
    kind('ie-pps', 'Irish personal public service number', 'high', re`\d{7}${L}{1,2}`, { labels: 'pps, ppsn', validator: 'ie-pps' }),
    kind('mx-curp', 'Mexican CURP', 'high', CURP, { validator: 'mx-curp', foundBy: BY_NAME }),
    kind('nl-bsn', 'Dutch citizen service number', 'high', anyOf(grouped(...digits(3, 3, 3)), grouped(...digits(4, 2, 3))),
      { labels: 'bsn, burgerservicenummer, sofinummer', validator: 'nl-bsn' }),
    kind('no-national-id', 'Norwegian national identity number', 'high', re`[0-7]\d{5}${SPACE}?\d{5}`,
      { labels: `fødselsn*, fodselsn*, fnr, personnum*, ${NATIONAL_ID}`, validator: 'no-national-id' }),
    kind('driving-licence-number', 'Driving licence number of digits alone', 'high', re`\d{8,12}`, { labels: LICENCE_WORDS }),
    kind('driving-licence-code', 'Driving licence number of one or two letters and then digits', 'high', re`${L}(?:${L}\d{6,8}|\d{6,14})`,
      { labels: LICENCE_WORDS, foundBy: BY_LETTERS }),
    kind('passport-number', 'Passport number of digits alone', 'high', re`\d{8,9}`, { labels: PASSPORT_WORDS }),
    kind('fr-passport', 'French passport number', 'high', FRENCH_PASSPORT, { labels: PASSPORT_WORDS, foundBy: BY_SHORT }),
    kind('passport-code', 'Passport number of up to three letters and then digits', 'high', re`${L}{1,2}\d{6,8}${L}?|[A-Z]{3}\d{6}|[A-Z]{1,2} \d{7}`,
      { labels: PASSPORT_WORDS, foundBy: BY_LETTERS }),
    kind('de-passport', 'German passport number with letters among its digits', 'high', re`[CFGHJK][\dCFGHJ-NPRTV-Z]{8}`,
      { labels: PASSPORT_WORDS, foundBy: OWN_SEARCH, allow: [{ regexes: [re`^\D{1,2}\d+\D?$`, re`^\D+$`] }] }),
    kind('date-of-birth', 'Date of birth that ends in its full year', 'medium', YEAR_LAST,
      { labels: BIRTH_WORDS, foundBy: OWN_SEARCH }),
    kind('date-of-birth-numeric', 'Date of birth with its year first', 'medium', YEAR_FIRST, { labels: BIRTH_WORDS, foundBy: BY_YEAR }),
    kind('date-of-birth-digits', 'Date of birth in eight digits', 'medium', DATE_IN_DIGITS, { labels: BIRTH_WORDS }),
    // Two rules, since the window of one would fit too many words.
    birthAfter('date-of-birth-labelled', 'its name', BIRTH_LABEL),
    birthAfter('date-of-birth-abbreviated', '`DOB`', DOB_LABEL),
    // In code, `BDay` is a business day.
    ['date-of-birth-vcard', 'Date of birth in a vCard', 'medium',
      re`\bBDAY(?:;[\w=;-]{1,64})?:((?:${YEAR}-?|--)${MONTH}-?${DAY})(?:T\d|\b)`, { secretGroup: 1 }],
    kind('date-of-birth-short', 'Date of birth with two digits for its year, or as in `14JUL1983`', 'medium', SHORT_DATE, { labels: BIRTH_WORDS, foundBy: BY_SHORT }),
  ]),
  ...tagged('health', [
    kind('uk-nhs', 'UK National Health Service number', 'high', digits(3, 3, 4).join(`${GAP_OR_DOT}?`),
      { labels: NHS_WORDS.join(', '), validator: 'uk-nhs' }),
    kind('us-npi', 'US national provider identifier', 'low', grouped(re`[12]\d{3}`, ...digits(3, 3)),
      { labels: 'npi, national provider, provider id*', validator: 'us-npi' }),
    kind('au-medicare', 'Australian Medicare number', 'high', grouped(re`[2-6]\d{3}`, ...digits(5, 1)),
      { labels: 'medicare', validator: 'au-medicare' }),
  ]),
  ...tagged('financial', [
    kind('aba-routing', 'US bank routing number', 'low', grouped(re`(?:0\d|1[0-2]|2[1-9]|3[0-2]|6[1-9]|7[0-2]|80)\d\d`, ...digits(4, 1)),
      { labels: 'routing, aba, rtn, transit number', validator: 'aba-routing' }),
    kind('payment-card-in-context', 'Airline or short Maestro card number, near its name', 'high', re`1\d{14}|(?:5[06-8]|6\d)\d{10,13}`,
      { context: { ...NOT_AN_ID, words: CARD_WORDS }, validator: 'luhn' }),
  ]),
  ...tagged('contact', [
    kind('fr-phone-number', 'French phone number with dots, near its name', 'low', DOTTED_PHONE, { ...PHONE_NAMES, foundBy: BY_SHORT }),
    kind('phone-number-national', 'Phone number in a national form, near its name', 'low', NATIONAL_PHONE,
      { ...PHONE_NAMES, lead: re`\(?`,
        allow: NOT_NATIONAL }),
    // These labels have other meanings too, so they count only right before the number.
    kind('mobile-number', 'Phone number in a national form, right after a word such as `mobile`', 'low', NATIONAL_PHONE,
      { context: { words: words('mobile, mobil, mob, cell, ph, handy'), before: 1, after: 0 }, lead: re`\(?`, allow: NOT_NATIONAL }),
  ]),
];
