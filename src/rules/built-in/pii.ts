/** Personal data whose form is enough to tell it. `identity.ts` has what needs a label. */
import type { Allowlist, RuleFilters } from '../rule.js';
import { IDENTITY_RULES } from './identity.js';
import {
  after,
  before,
  CARD_WORDS,
  DASH,
  GAP,
  GAP_OR_DOT,
  NHS_WORDS,
  NORTH_AMERICAN,
  NOT_AN_ID,
  SPACE,
  SPACED_DASH,
  SSN_LABEL,
  SSN_PARTS,
  start,
  words,
} from './numbers.js';
import { anyOf, re, tagged } from './parts.js';

// A form sends a space as `+`.
const CARD_GAPS = [GAP, re`\.`, re`\+`, SPACED_DASH, '  '];

const VISA = re`4\d{3}`;
const MASTERCARD_AND_MIR = re`5[1-5]\d\d|22(?:0[0-4]|2[1-9]|[3-9]\d)|2[3-6]\d\d|27(?:[01]\d|20)`;
/** Maestro, Discover, UnionPay, RuPay and JCB, whose numbers have up to 19 digits. */
const LONG_ISSUERS = re`5[06-8]\d\d|6\d{3}|81\d\d|35(?:2[89]|[3-8]\d)`;
const DINERS = re`3(?:0[0-59]|[689]\d)\d`;
/** The first four digits, and the sizes of the groups that can follow. The first layout also gives the length in one piece. */
// prettier-ignore
const LAYOUTS: [issuers: string, ...layouts: number[][]][] = [
  [anyOf(VISA, MASTERCARD_AND_MIR, LONG_ISSUERS, DINERS), [4, 4, 4]],
  [re`3[47]\d\d`, [6, 5], [4, 4, 3]],
  [DINERS, [6, 4], [4, 4, 2]],
  [VISA, [3, 3, 3], [4, 4, 1], [4, 5]],
];
const inGroups = (layouts: number[][], gaps: string[]): string[] =>
  layouts.flatMap((sizes) => gaps.map((gap) => sizes.map((size) => re`${gap}\d{${size}}`).join('')));
const CARD = anyOf(
  ...LAYOUTS.map(
    ([issuers, ...layouts]) =>
      issuers + anyOf(...inGroups(layouts, CARD_GAPS), re`\d{${layouts[0]!.reduce((sum, size) => sum + size)}}`),
  ),
  re`${VISA}\d{15}|(?:${LONG_ISSUERS})\d{13,15}`,
);
/** Without the short Visa numbers, whose layouts fit the start of any other. */
const CARD_IN_CELLS = anyOf(
  ...LAYOUTS.slice(0, -1).map(([issuers, ...layouts]) => issuers + anyOf(...inGroups(layouts, [re`\t`]))),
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
/** Word processors capitalise a first letter. With `(?i)`, a code could start beyond ASCII, which costs a window. */
const inAnyCase = (codes: string): string => codes.replace(/[A-Z]/g, (letter) => `[${letter}${letter.toLowerCase()}]`);
const lowerGroup = (length: number): string => `(?:${GAP_OR_DOT}[a-z0-9]{${length}})`;
const IBANS = Object.entries(IBAN_COUNTRIES).flatMap(([length, countries]) => {
  const rest = Number(length) - 4;
  const fours = `${lowerGroup(4)}{${rest >> 2}}${rest % 4 ? lowerGroup(rest % 4) : ''}`;
  return [
    re`(?:${countries})\d\d(?:${GAP_OR_DOT}?[A-Z0-9]){${rest}}`,
    re`(?:${countries})${SPACE}\d\d${fours.replaceAll('a-z', 'A-Z')}`,
    re`(?:${inAnyCase(countries)})\d\d(?:[a-z0-9]{${rest}}|${fours})`,
  ];
});
/** These countries' codes are hex digits, and their accounts have no letters. */
const HEX_NOT_IBAN = '^(?i:a[de]|b[ae]|de|ee).*[a-z]';
const IBAN_CODES = Object.values(IBAN_COUNTRIES).join('|');
const IBAN_START = re`\b(?i:${IBAN_CODES})\d\d`;
/** Far fewer states than `IBANS`, so the kernels can rule out names such as `sm70` and `MT19937`. */
const SHORTEST_IBAN = re`\b${anyOf(
  re`(?:${IBAN_CODES})\d\d(?:${GAP_OR_DOT}?[A-Z0-9]){11}`,
  re`(?:${IBAN_CODES})${SPACE}\d\d(?:${GAP_OR_DOT}[A-Z0-9]{4}){2}`,
  re`(?:${inAnyCase(IBAN_CODES)})\d\d(?:[a-z0-9]{11}|${lowerGroup(4)}{2}${lowerGroup(3)})`,
)}`;

const CARD_FILTERS: RuleFilters = {
  validator: 'payment-card',
  overlapping: true,
  context: NOT_AN_ID,
};
const IN_IBAN: Allowlist = before(re`${IBAN_START}(?:${GAP_OR_DOT}[A-Za-z0-9]{4}){0,3}${GAP_OR_DOT}`);

const HEX_GROUP = '[0-9A-Fa-f]{4}';
const LETTERED_GROUP = re`(?:\d[A-Fa-f]\w\w|\d\d[A-Fa-f]\w|\d{3}[A-Fa-f])`;
/** Tables of code points and hex dumps have groups of four as well, and some of those have letters. */
const IN_HEX_TABLE: Allowlist[] = [
  before(re`\b(?:${LETTERED_GROUP}(?: ${HEX_GROUP})+|${HEX_GROUP} ${LETTERED_GROUP}) `, re`\[[.*]`),
  after(re`(?:(?: ${HEX_GROUP})+ ${LETTERED_GROUP}| ${LETTERED_GROUP} ${HEX_GROUP})\b`),
];

const LETTER = re`A-Za-z\x{c0}-\x{d6}\x{d8}-\x{f6}\x{f8}-\x{24f}`;
/** As in `o'brien`, also escaped for SQL or a string. The letters left out open strings, as in `b'…'` and `N'…'`. */
const TO_APOSTROPHE = re`(?:[${LETTER}0-9_][${LETTER}0-9_.%+-]{0,31})?[ACDG-MOPQSTV-Zac-eg-qstv-z\x{e0}-\x{f6}](?:''?|\\'|’)`;
const EMAIL = re`(?:${TO_APOSTROPHE}){0,2}[${LETTER}0-9_][${LETTER}0-9_.%+-]{0,63}@(?:[${LETTER}0-9][${LETTER}0-9-]*\.)+(?:xn--[a-z0-9]+|[A-Za-z]{2,})\b`;

const AREA = re`\([2-9]\d\d\)${GAP}?`;
const LOCAL = re`\d{3}${GAP_OR_DOT}\d{4}`;
const PHONE = anyOf(
  re`\B\+1${GAP_OR_DOT}?(?:(?:${AREA}|[2-9]\d\d${GAP_OR_DOT})${LOCAL}|[2-9]\d\d ?\d{7})`,
  re`\B\+[2-9](?:\d{7,14}|\d{0,2}${GAP_OR_DOT}?(?:\(\d{1,4}\)${GAP_OR_DOT}?\d(?:${GAP_OR_DOT}?\d){4,10}|\d(?:${GAP_OR_DOT}?\d){6,11}))`,
  re`\B(?:\+[2-9]\d{0,2} \d{2,5} ?/|\(\+[1-9]\d{0,2}\)) ?\d(?:${GAP_OR_DOT}?\d){5,10}`,
  re`(?:\b1${GAP_OR_DOT}|\B)${AREA}${LOCAL}`,
  NORTH_AMERICAN,
);

const OCTET = re`(?:25[0-5]|2[0-4]\d|1\d\d|[1-9]?\d)`;
const IPV4 = re`${OCTET}(?:\.${OCTET}){3}`;
const AFTER_VERSION = re`\.(?:tar|tgz|jar|whl|gem|nupkg)\b|[.-](?:alpha|beta|rc\d|dfsg)`;
const VERSION_WORDS =
  words(`version, ver, release, revision, rev, build, firmware, section, sec, chapter, clause, paragraph,
  chrome, chromium, edg, edge, opr, firefox, safari`);

const GROUP = '[0-9A-Fa-f]{1,4}';
/** Addresses in use start with 2, 3 or f. Others need more groups, which leaves out scoped names, slices and times of day. */
const USUAL_GROUP = '[23Ff][0-9A-Fa-f]{3}';
/** What comes before the IPv4 address that an IPv6 address ends in. */
const BEFORE_IPV4 = anyOf(
  re`\b(?:${HEX_GROUP}|64|0)(?:(?::${GROUP}){5}:|(?::${GROUP}){0,4}::(?:${GROUP}:){0,4})`,
  re`\B::(?:[Ff]{4}:(?:0{1,4}:)?)?`,
);
const IPV6 = anyOf(
  re`${BEFORE_IPV4}${IPV4}\b`,
  re`\b${USUAL_GROUP}(?:(?::${GROUP}){0,5}::${GROUP}(?:::?${GROUP}){0,5}\b|(?::${GROUP}){1,6}::\B)`,
  re`\b(?:${HEX_GROUP}|0)(?::${GROUP}){7}\b`,
  re`\b${HEX_GROUP}(?:(?::${GROUP}){1,5}::${GROUP}|::${GROUP}:${GROUP})(?::${GROUP}){0,4}\b`,
  re`\B::(?:1|[Ff]{4}:${GROUP}:${GROUP})\b`,
);
/** Far fewer states than `IPV6`, so the kernels can rule out times of day and scoped names. */
const IPV6_START = re`(?:\b(?:${HEX_GROUP}|64|0)|\B)${anyOf(
  re`\b:(?::(?:${GROUP}\b|\d)|(?:${GROUP}:){1,6}:|(?:${GROUP}:){5})`,
  re`\B::(?:1\b|[Ff]{4}:|\d{1,3}\.\d)`,
)}[\d:A-Fa-f]{0,32}`;

// prettier-ignore
export const PII_RULES = [
  ...tagged('financial', [
    ['payment-card', 'Payment card number', 'high', re`\b${CARD}\b`,
      { ...CARD_FILTERS, allow: [IN_IBAN, ...IN_HEX_TABLE] }],
    ['payment-card-joined', "Payment card number after an underscore, or after a magnetic stripe's `%B`", 'high',
      re`(?:_|%B)(${CARD})(?:\b|_)`, { validator: 'luhn', context: NOT_AN_ID, secretGroup: 1 }],
    // A rule of its own, or a card of 16 digits and its security code would fail the check together.
    ['payment-card-19', 'Payment card number of 19 digits, in groups', 'high',
      re`\b${anyOf(VISA, LONG_ISSUERS)}(?:(?:${SPACE}\d{4}){3}${SPACE}|(?:${DASH}\d{4}){3}${DASH})\d{3}\b`, { ...CARD_FILTERS, allow: [IN_IBAN] }],
    // One row in ten of a table of numbers would pass the check.
    ['payment-card-tabs', 'Payment card number with tabs between its groups, near its name', 'high', re`\b${CARD_IN_CELLS}\b`,
      { ...CARD_FILTERS, context: { ...NOT_AN_ID, words: CARD_WORDS } }],
    ['iban', 'International bank account number', 'high', re`\b${anyOf(...IBANS)}\b`, { foundBy: 'start-of-iban', validator: 'iban', allow: [{ regexes: [HEX_NOT_IBAN] }] }],
    ['bitcoin-address', 'Bitcoin address', 'low', re`\b(?:[13][1-9A-HJ-NP-Za-km-z]{25,34}|bc1[02-9ac-hj-np-z]{39,59})\b`, { validator: 'bitcoin' }],
  ]),
  ...tagged('contact', [
    ['email-address', 'Email address', 'low', EMAIL,
      { allow: [
        { regexes: [re`\.(?:png|jpe?g|gif|svg|webp|css|m?js|json|tgz|patch)$`, '^git@'] },
        // The password or the user of a URL, and its host.
        before(re`://[\w.%+-]*:[^\s/,;|"'<>]*`, '(?:https?|ftp|ssh)://', re`:(?:thin|oci):\w+/`),
      ] }],
    ['phone-number', 'Phone number', 'low', re`${PHONE}(?:x\d{1,6})?\b`,
      { allow: [{ regexes: [re`^\+\d+\.\d+$`] }], context: { notWords: ['nhs number', 'nhs no'], notFieldWords: NHS_WORDS, exceptFieldWords: ['phone', 'tel'], before: 2, after: 0 } }],
  ]),
  ...tagged('identity', [
    // Patterns cannot look around, so where a value may be part of something longer, the pattern takes that along.
    ['us-ssn', 'US social security number', 'high',
      re`(?:\d-)?\b${anyOf(...[DASH, SPACE, SPACED_DASH].map((gap) => SSN_PARTS.join(gap)))}\b(?:-\d)?`, { allow: [{ regexes: [re`(?:\d\D*){10}`] }] }],
    ['us-ssn-labelled', 'US social security number in one piece, after its name', 'high',
      re`${SSN_LABEL}(${SSN_PARTS.join('')})\b`, { secretGroup: 1 }],
  ]),
  ...tagged('network', [
    ['ipv4-address', 'IPv4 address', 'info', re`(?:\d\.)?\b${IPV4}\b(?:\.\d+)*`,
      { allow: [{ regexes: [re`(?:\.\d+){4}`] }, before(BEFORE_IPV4, re`\.so\.`, re`\w ?[<>~]= ?`), after(AFTER_VERSION)],
        context: { notWords: VERSION_WORDS, exceptFieldWords: words('ip, addr, address, host, server, node'), before: 1, after: 0 } }],
    ['ipv6-address', 'IPv6 address', 'info', IPV6, { foundBy: 'start-of-ipv6', allow: [{ regexes: ['::.*::', re`^\D*$`] }, before(`${HEX_GROUP}::`), after(re`(?:\.\d+){3}`)] }],
  ]),
  ...tagged('search', [
    start('start-of-iban', 'an international bank account number', SHORTEST_IBAN, { overlapping: true }),
    start('start-of-ipv6', 'an IPv6 address', IPV6_START, { overlapping: true }),
  ]),
  ...IDENTITY_RULES,
];
