/**
 * National identifiers, and other numbers that only a label tells from any number. A pass over the input for each would
 * be slow, so a few rules find where such a value may start, and the others are `foundBy` those.
 */
import type { RuleFilters, Severity } from '../rule.js';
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
import { anyOf, re, tagged, type Kind } from './parts.js';

const L = '[A-Za-z]';
const ANY = '[A-Za-z0-9]';
const MONTH_NAME = re`(?i:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-zA-Z]{0,6}\.?`;
const YEAR = re`(?:19|20)\d\d`;
const ORDINAL = re`[0-3]?\d(?:st|nd|rd|th|\.)?`;
const OWN_SEARCH = '';
const BY_DIGITS = 'start-of-number';
const BY_LETTERS = 'start-of-code';
const BY_NAME = 'start-of-name-code';

/** These start like a number. Other dates are found by their year. */
const NUMERIC_DATE = anyOf(
  re`${YEAR}(?:${DASH}${MONTH}${DASH}${DAY}(?:T00)?|/${MONTH}/${DAY}|\.${MONTH}\.${DAY})`,
  re`[0-3]\d/[0-3]\d/\d\d`,
);
const BEFORE_YEAR = anyOf(
  ...['/', re`\.`, DASH].map((gap) => re`[0-3]?\d${gap}[0-3]?\d${gap}`),
  re`${ORDINAL}(?: of)?${GAP}${MONTH_NAME},?${GAP}`,
  re`${MONTH_NAME} ${ORDINAL},? `,
);
const FISCAL_CODE = re`${L}{6}\d\d[A-EHLMPR-Ta-ehlmpr-t][0-7][\dL-Vl-v]${L}[\dL-Vl-v]{3}${L}`;
const NRIC = re`[STFGMstfgm]\d{7}${L}`;
const NATIONAL_PHONE = anyOf(
  re`0\d{1,4}(?:\)? ?/ ?|\)${GAP}?|${GAP_OR_DOT})?\d(?:${GAP_OR_DOT}?\d){5,9}`,
  re`[1-9]\d{1,4}(?:\)${GAP}?|${GAP_OR_DOT})?\d(?:${GAP_OR_DOT}?\d){5,8}`,
);

/**
 * It takes all of a value where it can, since the words after a value count too. It runs at the start of every number, so
 * it leaves out what would make logs slow: two short numbers in a row, and an early dot, as in an IP address.
 */
const NUMBER = anyOf(
  re`\d{8,15}(?:${DASH}?${L})?|\d{7}${DASH}?${L}`,
  re`\d{8}${L}\d{3}|\d{6}(?:${L}|[+]|${DASH})\d{3}${ANY}`,
  re`\d{6,8}${GAP}\d{4,7}|\d{5}${GAP}\d{5}|\d{4}${GAP}\d{4,5}(?:${GAP}\d{1,4})?`,
  NUMERIC_DATE,
  re`0\d{1,4}(?: ?/ ?|${GAP})\d{5,8}|0\d{1,4}${GAP}\d{2,4}${GAP}\d{6,8}|\d\d${SPACE}\d{6}${SPACE}${L}${SPACE}\d{3}`,
  re`\d{2,4}${GAP}\d{2,5}(?:${GAP}\d{2,5}){1,3}|\d${GAP}\d{4}${GAP}\d{5}`,
  re`\d{3}\.\d\d\.\d{4}|\d{4}[.:]\d{4}[.:]\d{4}`,
);

interface Details extends Pick<RuleFilters, 'validator' | 'allow' | 'foundBy' | 'context'> {
  /** One of these must be near. Without them, the value's form is enough. */
  readonly labels?: string;
  /** These count only in the name of its field. */
  readonly names?: string;
  /** What a value starts with, if that need not be a letter or a digit. */
  readonly lead?: string;
}

/** A value that goes on in more digits is another number. */
const GOES_ON = after(re`${DASH}\d`, re`\.\d`);
const IS_TAIL = before(re`\d(?:${DASH}|\.)`);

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
const SSN_NAMES = { labels: 'ssn, social security, soc sec, ss no', names: TAX_ID };
const FISCAL_WORDS = `codice fiscale, cod fisc*, fiscal code, tax code, cf, ${TAX_ID}`;
const NRIC_WORDS = `nric, fin, ${NATIONAL_ID}`;
const NIF_WORDS = `nif, dni, documento nacional, identificación fiscal, ${TAX_ID}, ${NATIONAL_ID}`;
const RRN_WORDS = 'rrn, resident registration, 주민등록번호, 주민번호';
const PASSPORT_WORDS = 'passport, passeport, pasaporte, passaporto, reisepass*, passnummer, paspoort*, paszport*';
const BIRTH_WORDS = `dob, d o b, birth, birthdate, birthday, born, geburtsdatum, geboren, naissance, nacimiento, nascita,
  nascimento, geboortedatum`;
const PHONE_WORDS = `phone, telephone, tel, cellphone, cell number, mobile number, mobile no, fax, call me, call us, whatsapp,
  telefon*, teléfono, téléphone, telefoon*, móvil, celular, cellulare, handynummer, msisdn`;

const PHONE_NAMES = { labels: PHONE_WORDS, names: 'mobile, cell, mob, mobil, handy, portable, contact number' };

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
    start(BY_DIGITS, 'a number with a label', re`(?:\b${NUMBER}|\B\(\d{2,5}\)${GAP}?(?:\d{6,8}|\d{3,5}${GAP}\d{3,4}))\b`),
    start(BY_LETTERS, 'a code of a few letters and then digits',
      re`\b${L}(?:${L}?\d{6,8}${L}?|[ -]\d{7}|${L} ?\d\d ?\d\d ?\d\d${L}?)\b`),
    start(BY_NAME, 'a code of five or six letters and then digits', re`\b${L}{5}(?:\d{4}${L}|${L}\d\d${L}\d${ANY}{6})\b`),
  ]),
  ...tagged('identity', [
    kind('us-ssn-in-context', 'US social security number in one piece, near its name or in its column', 'high', SSN_PARTS.join(''),
      { ...SSN_NAMES,        allow: [before(SSN_LABEL)] }),
    kind('us-ssn-dotted', 'US social security number with dots, near its name', 'high', SSN_PARTS.join(re`\.`), SSN_NAMES),
    kind('us-itin', 'US individual taxpayer identification number', 'high',
      grouped(re`9\d\d`, re`(?:5\d|6[0-5]|7\d|8[0-8]|9[0-24-9])`, re`\d{4}`), { labels: `itin, ssn, ${TAX_ID}` }),
    kind('ca-sin', 'Canadian social insurance number', 'high', grouped(re`[1-79]\d\d`, ...digits(3, 3)),
      { labels: 'sin, social insurance, nas, assurance sociale', validator: 'luhn' }),
    kind('uk-nino', 'UK National Insurance number', 'high', re`${NINO_PREFIX} ?\d\d ?\d\d ?\d\d ?[A-Da-d]`,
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
    kind('es-nie', "Spanish foreigner's identity number", 'high', re`[XYZxyz]${GAP}?\d{7}${GAP}?${L}`,
      { labels: `nie, extranjero, ${NIF_WORDS}`, validator: 'es-nif', foundBy: BY_LETTERS }),
    kind('it-fiscal-code', 'Italian fiscal code', 'high', FISCAL_CODE, { validator: 'it-fiscal-code', foundBy: BY_NAME }),
    kind('it-fiscal-code-unchecked', 'Italian fiscal code with a wrong check letter, near its name', 'medium', FISCAL_CODE,
      { labels: FISCAL_WORDS, foundBy: BY_NAME }),
    kind('fi-personal-identity-code', 'Finnish personal identity code', 'high', re`${DDMMYY}(?:[+A-FU-Ya-fu-y]|${DASH})\d{3}${ANY}`,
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
    kind('passport-number', 'Passport number of digits alone', 'high', re`\d{8,9}`, { labels: PASSPORT_WORDS }),
    kind('passport-code', 'Passport number of one or two letters and then digits', 'high', re`${L}{1,2}\d{6,8}${L}?`,
      { labels: PASSPORT_WORDS, foundBy: BY_LETTERS }),
    kind('de-passport', 'German passport number with letters among its digits', 'high', re`[CFGHJK][\dCFGHJ-NPRTV-Z]{8}`,
      { labels: PASSPORT_WORDS, foundBy: OWN_SEARCH, allow: [{ regexes: [re`^\D{1,2}\d+\D?$`, re`^\D+$`] }] }),
    kind('date-of-birth', 'Date of birth that ends in its full year', 'medium', `${BEFORE_YEAR}${YEAR}`,
      { labels: BIRTH_WORDS, foundBy: OWN_SEARCH }),
    kind('date-of-birth-numeric', 'Date of birth with its year first, or in two digits', 'medium', anyOf(NUMERIC_DATE, `${YEAR}${MONTH}${DAY}`),
      { labels: BIRTH_WORDS }),
  ]),
  ...tagged('health', [
    kind('uk-nhs', 'UK National Health Service number', 'high', digits(3, 3, 4).join(`${GAP}?`),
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
    kind('fr-phone-number', 'French phone number with dots, near its name', 'low', re`0[1-9](?:\.\d\d){4}`, { ...PHONE_NAMES, foundBy: OWN_SEARCH }),
    kind('phone-number-national', 'Phone number in a national form, near its name', 'low', NATIONAL_PHONE,
      { ...PHONE_NAMES, lead: re`\(?`,
        allow: [{ regexes: [`^${NORTH_AMERICAN}$`, re`^\(?[2-9]\d\d\)${GAP}?\d{3}${GAP_OR_DOT}\d{4}$`, `^(?:${NUMERIC_DATE}|${BEFORE_YEAR}${YEAR}|${YEAR}${DASH}${YEAR})$`] }, before(':#', re`\+[\d() .-]{0,12}`)] }),
  ]),
];
