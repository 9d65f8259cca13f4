/** A rough model of how often bytes occur in code, logs and prose. It steers speed only, never hits. */
import { fold } from './fold.js';

const SHARES: readonly (readonly [string, number])[] = [
  [' ', 0.18],
  ['et', 0.07],
  ['aoinsr', 0.045],
  ['lcdupm\n_0', 0.025],
  ['fhg,.()1\0', 0.015],
  ['bywvx="\'-/:2\t\r', 0.009],
  ['k3456789', 0.006],
  ['[]{};*<>#\\', 0.003],
];

const BYTE_SHARES = new Float64Array(256).fill(0.001);
for (const [chars, share] of SHARES) for (const char of chars) BYTE_SHARES[char.charCodeAt(0)] = share;
BYTE_SHARES.fill(0.003, 0x41, 0x5b);

export function byteShare(byte: number): number {
  return BYTE_SHARES[byte]!;
}

/** In any case. A rule with letters beyond ASCII is likely to meet text that is full of them. */
function symbolShare(point: number): number {
  const folded = fold(point);
  return folded < 0x80 ? BYTE_SHARES[folded]! : folded < 0x800 ? 0.02 : 0.003;
}

/** Their letters are no rarer than those of a product's name, but the words are far more common. */
const COMMON_WORDS = `
  access account action address api application args array assert async attribute auth base begin body bool break
  bucket buffer byte cache call case catch char check client code column config connection content context copyright
  count create credentials current debug define delete description device dict domain else email end entry enum env
  error event example exception export extern field file filter flag float format from get github global group handle
  hash header host http:// https:// ident image include info init instance integer interface item json key label
  length level license line link list load local login machine master match message method model module namespace new
  node not number object offset open option output package param parse password pattern point port print private
  project property public query range read region request resource response result scope secret server service session
  set sign size source start state static status stream struct system table target template test text that time token
  unsigned update url user util variable version void warning while with write www. .com .org`;
/** These are on most pages of code. */
const COMMONEST_WORDS = `
  class const data default false for function import index input name none null path return self. string the this. true
  type value`;
const MIN_WORD_PART = 3;
const WORD_PARTS = new Map([...partsOf(COMMON_WORDS, 2e-4), ...partsOf(COMMONEST_WORDS, 6e-4)]);

function* partsOf(words: string, share: number): Generator<[string, number]> {
  for (const word of words.trim().split(/\s+/)) {
    for (let start = 0; start < word.length; start++)
      for (let end = start + MIN_WORD_PART; end <= word.length; end++) yield [word.slice(start, end), share];
  }
}

/** The share of positions at which these folded code points begin. */
export function keyShare(key: readonly number[]): number {
  const text = String.fromCharCode(...key);
  let share = 1;
  for (let start = 0, end = 0; start < key.length; start = end) {
    let part = symbolShare(key[end++]!);
    if (WORD_PARTS.has(text.slice(start, start + MIN_WORD_PART))) {
      for (end = start + MIN_WORD_PART; end < key.length && WORD_PARTS.has(text.slice(start, end + 1));) end++;
      part = WORD_PARTS.get(text.slice(start, end))!;
    }
    // Text is far from random, so each further symbol tells less than its share suggests.
    share *= start === 0 ? part : part ** 0.7;
  }
  return share;
}

/** Bytes come in runs of a kind: a digit is rare, but not after a digit. */
const KINDS = [/[a-z]/, /[A-Z]/, /\d/, /\s/, /[!-~]/, /[^]/];
const KIND_SHARES = [0.45, 0.07, 0.06, 0.2, 0.17, 0.05];
/** By the kind of a byte, the chance of each kind after it. */
const NEXT_KIND_SHARES = [
  [0.75, 0.02, 0.01, 0.08, 0.13, 0.01],
  [0.35, 0.41, 0.03, 0.05, 0.15, 0.01],
  [0.05, 0.03, 0.65, 0.06, 0.2, 0.01],
  [0.25, 0.06, 0.04, 0.49, 0.15, 0.01],
  [0.32, 0.09, 0.1, 0.24, 0.24, 0.01],
  [0.03, 0.03, 0.02, 0.02, 0.05, 0.85],
];
const KIND_OF = Uint8Array.from(BYTE_SHARES, (_, byte) =>
  byte < 0x80 ? KINDS.findIndex((kind) => kind.test(String.fromCharCode(byte))) : KINDS.length - 1,
);
const KIND_TOTALS = KINDS.map((_, kind) =>
  BYTE_SHARES.reduce((total, share, byte) => total + (KIND_OF[byte] === kind ? share : 0), 0),
);

/** `offsetsOf` has a bit for each offset at which a byte fits. Gives the share of positions that fit 1, 2, ... offsets. */
export function windowShares(offsetsOf: Uint16Array, length: number): number[] {
  const shares: number[] = [];
  const fitting = new Float64Array(KINDS.length);
  let chances = KIND_SHARES;
  for (let offset = 0; offset < length; offset++) {
    fitting.fill(0);
    for (let byte = 0; byte < 256; byte++)
      fitting[KIND_OF[byte]!]! += ((offsetsOf[byte]! >> offset) & 1) * BYTE_SHARES[byte]!;
    const fitted = chances.map((chance, kind) => (chance * fitting[kind]!) / KIND_TOTALS[kind]!);
    shares.push(fitted.reduce((total, chance) => total + chance));
    chances = fitted.map((_, next) =>
      fitted.reduce((total, chance, kind) => total + chance * NEXT_KIND_SHARES[kind]![next]!, 0),
    );
  }
  return shares;
}

/** In a log or a table of numbers, the chance of each byte after a digit, and after any other. */
const [AFTER_DIGIT, AFTER_OTHER] = [0.6, 0.7].map((ofDigits) =>
  Float64Array.from({ length: 0x80 }, (_, byte) => {
    const char = String.fromCharCode(byte);
    const ofOthers = /[ .:]/.test(char) ? 0.2 : /[-/,]/.test(char) ? 0.1 : /[!-~]/.test(char) ? 0.001 : 0;
    return /\d/.test(char) ? ofDigits / 10 : (1 - ofDigits) * ofOthers;
  }),
) as [Float64Array, Float64Array];
/** Such text repeats a few forms, which random digits and separators would seldom give. */
const NUMERIC_FORMS = Buffer.from(
  ` 2031-07-19T18:46:25.907Z 2028-11-03 09:57:31,284 [27/Sep/2029:21:38:04 -0700] Oct 16 04:12:59 08/24/2030 1893456712
 172.19.84.236:8443 10.3.7.52 61.148.209.13 v4.17.2 HTTP/2.0 404 73815 6 928,51.75,0.38214,-12.6,3690457,1893456712348\n`,
);
/** For each of the two. */
const NUMERIC_WEIGHT = 0.01;

/** What text that is mostly numbers adds to `windowShares`. A short window of digits fits all over it. */
export function numericShares(offsetsOf: Uint16Array, length: number): number[] {
  const inForms = new Array<number>(length).fill(0);
  let state = 0;
  for (const byte of NUMERIC_FORMS) {
    state = ((state << 1) | 1) & offsetsOf[byte]!;
    for (let offset = 0; offset < length && state >> offset; offset++) inForms[offset]! += (state >> offset) & 1;
  }
  let [inDigit, inOther] = [0.6, 0.4];
  return inForms.map((count, offset) => {
    let [digits, others] = [0, 0];
    for (let byte = 0; byte < 0x80; byte++) {
      const share = ((offsetsOf[byte]! >> offset) & 1) * (inDigit * AFTER_DIGIT[byte]! + inOther * AFTER_OTHER[byte]!);
      if (byte >= 0x30 && byte <= 0x39) digits += share;
      else others += share;
    }
    [inDigit, inOther] = [digits, others];
    return NUMERIC_WEIGHT * (digits + others + count / NUMERIC_FORMS.length);
  });
}
