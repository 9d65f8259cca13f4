/**
 * Personal data. Patterns cannot look around, so where a value may be part of something longer (a fraction, an object
 * id), the pattern takes that along and an allowlist drops the match.
 */
import { anyOf, IS, QUOTE, re, tagged } from './parts.js';

/** A card number with these first four digits, then groups of these sizes; written in one piece or in those groups. */
function card(issuers: string, ...layouts: number[][]): string {
  const grouped = layouts.map((sizes) => sizes.map((size) => re`[ -]\d{${size}}`).join(''));
  return `${issuers}${anyOf(...grouped, re`\d{${layouts[0]!.reduce((sum, size) => sum + size)}}`)}`;
}

const VISA = re`4\d{3}`;
const MASTERCARD_AND_MIR = re`5[1-5]\d\d|22(?:0[0-4]|2[1-9]|[3-9]\d)|2[3-6]\d\d|27(?:[01]\d|20)`;
/** Maestro, Discover, UnionPay, RuPay and JCB, whose numbers have up to 19 digits. */
const LONG_ISSUERS = re`5[06-8]\d\d|6\d{3}|81\d\d|35(?:2[89]|[3-8]\d)`;
const DINERS = re`3(?:0[0-59]|[689]\d)\d`;
const CARD = anyOf(
  card(anyOf(VISA, MASTERCARD_AND_MIR, LONG_ISSUERS, DINERS), [4, 4, 4]),
  card(re`3[47]\d\d`, [6, 5], [4, 4, 3]),
  card(DINERS, [6, 4], [4, 4, 2]),
  card(VISA, [3, 3, 3], [4, 4, 1], [4, 5]),
  re`${VISA}\d{15}|(?:${LONG_ISSUERS})\d{13,15}`,
);

const IBAN_COUNTRIES: Record<number, string> = {
  15: 'NO',
  16: 'BE',
  18: 'DK|FI|FK|FO|GL|NL|SD',
  19: 'MK|SI',
  20: 'AT|BA|EE|KZ|LT|LU|MN|XK',
  21: 'CH|HR|LI|LV',
  22: 'BG|BH|CR|DE|GB|GE|IE|ME|RS|VA',
  23: 'AE|GI|IL|IQ|OM|SO|TL',
  24: 'AD|CZ|ES|MD|PK|RO|SA|SE|SK|TN|VG',
  25: 'LY|PT|ST',
  26: 'IS|TR',
  27: 'BI|DJ|FR|GR|IT|MC|MR|SM',
  28: 'AL|AZ|BY|CY|DO|GT|HN|HU|LB|NI|PL|SV',
  29: 'BR|EG|PS|QA|UA',
  30: 'JO|KW|MU|YE',
  31: 'MT|SC',
  32: 'LC',
  33: 'RU',
};
const IBANS = Object.entries(IBAN_COUNTRIES).map(
  ([length, countries]) => re`(?:${countries})\d\d(?:[ -]?[A-Z0-9]){${Number(length) - 4}}`,
);

const LETTER = re`A-Za-z\x{c0}-\x{d6}\x{d8}-\x{f6}\x{f8}-\x{24f}`;
const EMAIL = re`[${LETTER}0-9_][${LETTER}0-9_.%+-]{0,63}@(?:[${LETTER}0-9][${LETTER}0-9-]*\.)+(?:xn--[a-z0-9]+|[A-Za-z]{2,})\b`;

const NORTH_AMERICAN = re`(?:\([2-9]\d\d\)[ -]?|[2-9]\d\d[ .-])\d{3}[ .-]\d{4}`;
const PHONE = anyOf(
  re`\B\+1[ .-]?(?:${NORTH_AMERICAN}|[2-9]\d\d ?\d{7})`,
  re`\B\+[2-9](?:\d{7,14}|\d{0,2}[ .-]?(?:\(\d{1,4}\)[ .-]?\d(?:[ .-]?\d){4,10}|\d(?:[ .-]?\d){6,11}))`,
  re`(?:\b1[ .-]|\B)\([2-9]\d\d\)[ -]?\d{3}[ .-]\d{4}`,
  re`\b(?:1-)?[2-9]\d\d-\d{3}-\d{4}|\b(?:1\.)?[2-9]\d\d\.\d{3}\.\d{4}|\b[2-9]\d\d \d{3}[ -]\d{4}`,
);

/** No area is 000, 666 or above 899, no group 00 and no serial 0000. */
const SSN_PARTS = [
  re`(?:00[1-9]|0[1-9]\d|[1-578]\d\d|6[0-57-9]\d|66[0-57-9])`,
  re`(?:0[1-9]|[1-9]\d)`,
  re`(?:000[1-9]|00[1-9]\d|0[1-9]\d\d|[1-9]\d{3})`,
];

const OCTET = re`(?:25[0-5]|2[0-4]\d|1\d\d|[1-9]?\d)`;
const GROUP = '[0-9A-Fa-f]{1,4}';
/** Addresses in use start with 2, 3 or f. That leaves out scoped names, slices and times of day. */
const IPV6 = re`\b[23Ff][0-9A-Fa-f]{3}${anyOf(
  re`(?::${GROUP}){7}\b`,
  re`(?::${GROUP}){0,5}::${GROUP}(?:::?${GROUP}){0,5}\b`,
  re`(?::${GROUP}){1,6}::\B`,
)}`;

// prettier-ignore
export const PII_RULES = [
  ...tagged('financial', [
    ['payment-card', 'Payment card number', 'high', re`(?:\d\.)?\b${CARD}\b`, { validator: 'luhn', allow: [{ regexes: [re`\.`] }] }],
    // A rule of its own, or a card of 16 digits and its security code would fail the check together.
    ['payment-card-19', 'Payment card number of 19 digits, in groups', 'high',
      re`\b${anyOf(VISA, LONG_ISSUERS)}(?:(?: \d{4}){3} |(?:-\d{4}){3}-)\d{3}\b`, { validator: 'luhn' }],
    ['iban', 'International bank account number', 'high', re`\b${anyOf(...IBANS)}\b`, { validator: 'iban' }],
  ]),
  ...tagged('contact', [
    ['email-address', 'Email address', 'low', EMAIL,
      { allow: [{ regexes: [re`\.(?:png|jpe?g|gif|svg|webp|css|m?js|json|tgz|patch)$`, '^git@'] }] }],
    ['phone-number', 'Phone number', 'low', re`${PHONE}\b`, { allow: [{ regexes: [re`^\+\d+\.\d+$`] }] }],
  ]),
  ...tagged('identity', [
    ['us-ssn', 'US social security number', 'high',
      re`(?:\d-)?\b${anyOf(SSN_PARTS.join('-'), SSN_PARTS.join(' '))}\b(?:-\d)?`, { allow: [{ regexes: ['.{12}'] }] }],
    ['us-ssn-labelled', 'US social security number in one piece, after its name', 'high',
      re`(?i:ssn|social[ _-]?security(?:[ _-]?(?:number|no\.?))?)(?:${IS}|[ #]+)${QUOTE}?(${SSN_PARTS.join('')})\b`, { secretGroup: 1 }],
  ]),
  ...tagged('network', [
    ['ipv4-address', 'IPv4 address', 'info', re`(?:\d\.)?\b${OCTET}(?:\.${OCTET}){3}\b(?:\.\d+)*`, { allow: [{ regexes: [re`(?:\.\d+){4}`] }] }],
    ['ipv6-address', 'IPv6 address', 'info', anyOf(IPV6, re`\B::1\b`), { allow: [{ regexes: ['::.*::', re`^\D*$`] }] }],
  ]),
];
