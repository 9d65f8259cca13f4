/** Private keys and signed tokens. A key's first line alone, as parsers and manuals have it, is no hit. */
import { anyOf, apart, BASE64, BASE64_URL, fallbacks, re, tagged } from '../parts.js';

/** Between the lines of a key: line ends, also escaped, and the marks of string literals and comments. */
const BREAK = re`(?:[\s"'+,.#*>]|\\+[nr"]|\\\r?\n)*`;
const HEADER = re`(?:Proc-Type|DEK-Info|Version|Comment|Subject|Charset|Hash): [^\r\n\\]*`;
const DIGIT = re`[A-Za-z0-9+/\\]`;

/** Within a line, and short of the dashes of another key. */
const TEXT = re`(?:-{0,3}[^\n-])*-{0,3}`;
const LINE = re`${TEXT}\n`;
const LOGGED_HEADERS = `${LINE}(?:(?:${TEXT}${HEADER}${LINE})+${LINE})?`;
/** Up to the last line of a key that was logged, so that each line has a time, a name or JSON around it. */
const TO_LOGGED_END = `${LOGGED_HEADERS}(?:${TEXT}${DIGIT}{64}${LINE})+(?:${LINE}){0,2}${TEXT}`;

/** Through its last line if it has one, or else just its first line of data. */
function armoured(label: string): string {
  const last = `----[- ]END ${label}[- ]----`;
  const end = re`[\w\s+/=\\"',#*>]*${last}`;
  const data = `${BASE64}${DIGIT}{15}${anyOf(end, `${DIGIT}{44}${BASE64}*`)}`;
  return `----[- ]BEGIN ${label}[- ]----${anyOf(`${BREAK}(?:${HEADER}${BREAK})*${data}`, TO_LOGGED_END + last)}`;
}

const DATUM = re`(?:${BASE64}|\\+/)`;
/** What a break starts with. If a digit such as `+` could, the automaton would need new states for every key. */
const MARK = re`(?:[\s"'.#*>]|\\+[nr"]|\\\r?\n)`;
/** A break without commas, after which a short word would be the next item of a list. */
const NEAR = `${MARK}(?:${MARK}|[+])*`;
const FURTHER_LINES = `${anyOf(`(?:${MARK}|,)${BREAK}${DATUM}{40,}`, `${NEAR}${DATUM}{20,}`)}*`;
/** Not a plain word, which is more likely what follows the key. */
const SHORT_LINE = `${NEAR}${DATUM}+[A-Z0-9+/=]${DATUM}*`;
const AFTER_SHORT_LINE = re`(?:[\r"'\\<\]]| ?(?:\.\.\.|…|[(\[])|[ \t]*(?m:$))`;

const allLines = (first: string): string =>
  anyOf(`(${first}${FURTHER_LINES}${SHORT_LINE}=*)${AFTER_SHORT_LINE}`, `(${first}${FURTHER_LINES}=*)`);

const ANY_LABEL = '(?:[A-Z0-9]+ ){0,2}(?:PRIVATE KEY(?: BLOCK)?|SECRET KEY BLOCK)[- ]----';

/**
 * The other rules take only the first line of these keys, and saved fingerprints depend on that. In a scan this gives
 * way to them, and in a redaction it adds the other lines.
 */
const KEY_LINES = anyOf(
  `----[- ]BEGIN ${ANY_LABEL}${BREAK}(?:${HEADER}${BREAK})*${allLines(`${BASE64}${DIGIT}{59}${DATUM}*`)}`,
  re`Private-Lines: \d+${BREAK}${allLines(`${BASE64}${DIGIT}{39}${DATUM}*`)}`,
  `-----BEGIN OpenVPN Static key V1-----${BREAK}${allLines('[0-9a-f]{32}')}`,
);

/** Other threads may log so many lines between two of a key. */
const MAX_OTHER_LINES = 20;
/** A word is a line of a key if so many digits follow its first capital. Ids and digests, which may be in every line, have none. */
const KEY_DIGITS = 47;

/** How DER, OpenSSH's format and PGP's begin. A long path does not. */
const FIRST_DATA = `(?:M[C-I]|b3Blb|l[A-Z]|x[Q-Za-f])${DIGIT}{58,}${BASE64}`;

/** With so many, a word can be the last line of a key whatever stands before it. */
const LAST_DIGITS = 12;

const NO_CAPITAL = re`[a-z0-9+/\\]`;

/** A word with at least `lead` digits before its first capital, and `count` after it. */
const aroundCapital = (lead: number, count: number): string =>
  `${NO_CAPITAL}{${lead},}[A-Z]${DIGIT}{${count - 1},}${BASE64}`;

/** About 64 digits. A branch for each place of the capital would be exact, and overflow the automaton that reads back. */
const FULL_LINE = anyOf(aroundCapital(0, 59), aroundCapital(5, 54), aroundCapital(10, 45));

/** A word with both cases, and not just a capital and small letters. */
const MIXED_WORD = `${anyOf(`${DATUM}*[a-z]${DATUM}*[A-Z]`, `${DATUM}+[A-Z]${DATUM}*[a-z]`, '[A-Z][a-z]+[0-9+/]')}${DATUM}*`;
/** One `=` amid a line is more likely an assignment. */
const PADDING = '(?:==|=(?mR:$))';
const PADDED_LINE = anyOf(MIXED_WORD + PADDING, re`${aroundCapital(0, LAST_DIGITS)}=\B`);

/** After the first line of data, each word is either data or not, and none can be split, so that the automaton stays small. */
function scatteredLines(): string {
  const shortWord = `${NO_CAPITAL}*(?:[A-Z]${DIGIT}{0,${KEY_DIGITS - 1}})?`;
  const data = aroundCapital(0, KEY_DIGITS);
  // Any dashes but those of armour.
  const mark = anyOf(re`[^A-Za-z0-9+/\\\n\x00-]`, '-{1,3}[BE ]', re`-+[^\n BE-]`, re`-{4,} [^\nBE-]`);
  const lineEnd = re`(?:-+ ?)?\n`;
  // The backslashes before a quote end a word.
  const gap = (word: string): string =>
    re`\\*(?:${mark}${word})*?(?:${lineEnd}${word}(?:${mark}${word})*?){0,${MAX_OTHER_LINES + 1}}?`;
  const toWord = (word: string): string => gap(word) + anyOf(mark, lineEnd);
  const anyWord = `${DIGIT}*`;
  // A diff puts a dash before each line, and `mark` would take the line's first digit with it.
  const dashes = `(?:${anyWord}-{1,3})?`;
  // The last line of data may be too short to tell, so there are two gaps before the end.
  const end = `${gap(shortWord).repeat(2)}-+ ?END ${ANY_LABEL}`;
  const toNextLine = re`\\*(?:${mark}${anyWord})*${lineEnd}`;
  const words = `(?:${anyWord}${mark})*`;
  // Not after a quote that may open a name.
  const toValue = re`(?:${anyWord}(?:[ \t=>|\]]|[:=\[] ?\\*")|(?m:^))`;
  const shortLine = toValue + dashes + anyOf(MIXED_WORD, `${DATUM}+${PADDING}`);
  // Without an end, the last line of data is told by its look. After other lines, that takes padding too.
  const cutOff = `(?:${toNextLine}${anyOf(
    `${anyWord}${gap(shortWord)}${lineEnd}${words}${dashes}${PADDED_LINE}`,
    words + anyOf(dashes + aroundCapital(0, LAST_DIGITS), shortLine),
  )})?=*`;
  const lines = (first: string): string => `(${first}(?:${toWord(shortWord)}${data})*${anyOf(end, cutOff)})`;
  // Data that begins otherwise, as that of an encrypted key does, must come at once or after its header.
  const toAnyData = anyOf(
    `${toWord(shortWord)}DEK-Info:${toWord(shortWord)}`,
    LOGGED_HEADERS + `(?:${anyWord}${mark})*?`,
  );
  const rest = anyOf(toAnyData + dashes + lines(FULL_LINE), toWord(anyWord) + dashes + lines(FIRST_DATA));
  return re`----[- ]BEGIN ${ANY_LABEL}(?:\\+[nr])*${rest}`;
}

/** As in Kubernetes files. The last digit is left off, since it depends on what follows. */
const ENCODED_FIRST_LINES = ['', 'RSA ', 'EC ', 'OPENSSH '].map((kind) =>
  Buffer.from(`-----BEGIN ${kind}PRIVATE KEY`).toString('base64url').slice(0, -1),
);

// prettier-ignore
export const KEY_RULES = [
  ...tagged('private-key', [
    ['private-key', 'PEM, OpenSSH or SSH2 private key', 'critical', armoured('(?:[A-Z0-9]+ ){0,2}PRIVATE KEY')],
    ['private-key-block', 'Private key in the armour of PGP, but of another kind', 'critical', armoured('(?:ENCRYPTED |RSA |EC )?PRIVATE KEY BLOCK')],
    ['pgp-private-key', 'PGP private key', 'critical', armoured('PGP (?:PRIVATE|SECRET) KEY BLOCK')],
    ['putty-private-key', 'PuTTY private key', 'critical', re`Private-Lines: \d+${BREAK}(${BASE64}${DIGIT}{39}${BASE64}*=*)`],
    ['encoded-private-key', 'PEM private key, encoded again as base64', 'critical', `${anyOf(...ENCODED_FIRST_LINES)}${BASE64}{64,}=*`],
    ['jwk-private-key', 'Private JSON Web Key', 'critical',
      anyOf(re`"kty":[^{}]*?"d":\s*"(${BASE64_URL}{43,})"`, re`"d":\s*"(${BASE64_URL}{43,})"[^{}]*?"kty":`)],
    ['age-secret-key', 'age secret key', 'critical', re`AGE-SECRET-KEY-1[02-9AC-HJ-NP-Z]{58}\b`],
    ['wireguard-private-key', 'WireGuard private or preshared key', 'critical', re`\bP(?:rivate|reshared)Key *= *(${BASE64}{43}=)`],
    ['age-hybrid-secret-key', 'age post-quantum secret key', 'critical', re`AGE-SECRET-KEY-PQ-1[02-9AC-HJ-NP-Z]{58}\b`],
    ['openvpn-static-key', 'OpenVPN static key', 'critical', `-----BEGIN OpenVPN Static key V1-----${BREAK}([0-9a-f]{32})`],
    ['xml-private-key', 'Private RSA key as XML', 'critical', re`</InverseQ>\s*<D>(${BASE64}{64,}=*)`],
    ['wallet-private-key', 'Extended private key of a wallet', 'critical', apart(re`[xyz]prv[1-9A-HJ-NP-Za-km-z]{107}\b`), { minEntropy: 4.5 }],
    ['nostr-secret-key', 'Nostr secret key', 'critical', re`nsec1[02-9ac-hj-np-z]{58}\b`],
  ]),
  ...fallbacks([
    ['generic-private-key-lines', 'Lines of a private key, also of one that is cut off', 'critical', KEY_LINES],
    ['generic-scattered-private-key', 'Lines of a private key in a log, also amid others or cut off', 'critical', scatteredLines()],
  ]),
  ...tagged('token', [
    ['jwt', 'Signed JSON Web Token', 'medium',
      re`(?:eyJ|eyAi|ewog)${BASE64_URL}{10,}=*\.(?:eyJ|eyAi|ewog)${BASE64_URL}{4,}=*\.${BASE64_URL}{20,}`],
  ]),
];
