/** Tells generated text from names. Entropy cannot: in twenty characters, both repeat about as few. */

/** The letters that follow each letter in 95% of the pairs within the words of C and Python source. */
const FOLLOWERS = `a:bcdfgiklmnprstuvxy b:aeilorsuy c:acehiklmoprstu d:adeilorstu e:abcdefgilmnopqrstvwxy f:adefilnorstu
  g:aehilnorsu h:aeiort i:abcdefglmnoprstvxz j:e k:eis l:acdeilopstuy m:abeilmopsu n:acdefgiklnostuv
  o:abcdfgiklmnoprstuvw p:acehiloprstuy q:u r:acdefgiklmnoprstuvy s:acefhiklmnoprstuwy t:acdefhilmoprstuy
  u:abcdefgilmnprst v:aeio w:aehinor x:ceipt y:mnpst z:e`;
const USUAL_PAIRS = new Set(
  FOLLOWERS.split(/\s+/).flatMap((entry) => Array.from(entry.slice(2), (next) => entry.charAt(0) + next)),
);

/** How many bits likelier two neighbours are in random text than in a name. */
const BITS = {
  usualPair: -1.2,
  rarePair: 3,
  /** As in `aaa`, `abc` and `123`. */
  series: -1.5,
  toOrFromDigit: 1.2,
  separator: -2,
  lowerThenUpper: 1.3,
  upperThenUpper: 1.5,
  thenLower: -0.7,
};
/** Under one long name in 1,000 gets this far, and 96 of 100 random texts of 16 letters and digits. */
const MIN_BITS = 4;

const MIN_LENGTH = 12;
/** Of a longer text, so many bytes are judged. */
export const JUDGED_BYTES = 256;

/** The same for text with any punctuation, against code. Fitted to the values that JavaScript, Python, C and settings assign. */
const SCRAMBLED_BITS = {
  /** Against `bitsOf`, since a third of such a password is marks. */
  pairWithoutMark: -1,
  commonMark: 1.5,
  rareMark: 4,
  repeatedMark: -1.5,
  space: -2,
  bothCases: 12,
  digit: 4.5,
  pairedBrackets: -4.5,
  strayBracket: 4.5,
};
const MIN_SCRAMBLED_BITS = 13;
/** From this length on, a text without capitals is judged as if it had them. Django makes such keys. */
const LONG_SCRAMBLED = 40;
const RARE_MARKS = '!#%&*+;<>?@^`|~';
/** None of these is a generated password. */
const SCORES_AS_WELL = [
  /[^ -~]/,
  // Too long for a password, without a letter, or with a single mark.
  /^(?:.{129}|[^A-Za-z]*$|[A-Za-z\d]*[^A-Za-z\d][A-Za-z\d]*$)/,
  // A URL, markup or code that has a random part.
  /:\/\/|<\/\w+>|&#x?\w\w;|\$[A-Z_]{5}|[\w+/=-]{20}/,
  // A regex.
  /^\/.*\/[a-z]*[,;]?$|^\^.*\$$|\(\?[:=!]|a-z|A-Z|0-9/,
];

export function looksRandom(text: string): boolean {
  if (text.length < MIN_LENGTH) return false;
  const body = /^([\w+/!#$%&*@^~-]+)={0,2}$/.exec(text)?.[1];
  if (body === undefined)
    return !SCORES_AS_WELL.some((form) => form.test(text)) && scrambledBitsOf(text) >= MIN_SCRAMBLED_BITS;
  const hasBothCases = body !== body.toLowerCase() && body !== body.toUpperCase();
  let bits = 0;
  for (let at = 1; at < body.length; at++) bits += bitsOf(body.charAt(at - 1), body.charAt(at), hasBothCases);
  return bits >= MIN_BITS;
}

function scrambledBitsOf(escaped: string): number {
  const text = escaped.replace(/\\([\\"'])/g, '$1');
  let bits = bracketBitsOf(text);
  const hasCapital = /[A-Z]/.test(text);
  if (/[a-z]/.test(text) && (hasCapital || text.length >= LONG_SCRAMBLED)) bits += SCRAMBLED_BITS.bothCases;
  if (/\d/.test(text)) bits += SCRAMBLED_BITS.digit;
  for (let at = 0; at < text.length; at++) {
    const [last, char] = [text.charAt(at - 1), text.charAt(at)];
    if (kindOf(char) === 'mark') bits += markBitsOf(char, text.indexOf(char) < at);
    else if (kindOf(last) !== 'mark')
      bits += bitsOf(last, char, hasCapital || text.length < LONG_SCRAMBLED) + SCRAMBLED_BITS.pairWithoutMark;
  }
  return bits;
}

function markBitsOf(mark: string, isRepeated: boolean): number {
  if (mark === ' ') return SCRAMBLED_BITS.space;
  if ('_-/.'.includes(mark)) return 0;
  if (isRepeated) return SCRAMBLED_BITS.repeatedMark;
  return RARE_MARKS.includes(mark) ? SCRAMBLED_BITS.rareMark : SCRAMBLED_BITS.commonMark;
}

function bracketBitsOf(text: string): number {
  const brackets = text.match(/[()[\]{}]/g);
  if (!brackets) return 0;
  const open: string[] = [];
  for (const bracket of brackets) {
    if (['()', '[]', '{}'].includes(`${open.at(-1)}${bracket}`)) open.pop();
    else open.push(bracket);
  }
  return open.length === 0 ? SCRAMBLED_BITS.pairedBrackets : SCRAMBLED_BITS.strayBracket;
}

function bitsOf(first: string, second: string, hasBothCases: boolean): number {
  const [from, to] = [kindOf(first), kindOf(second)];
  if ('_-/+'.includes(second)) return BITS.separator;
  if (from === 'mark' || to === 'mark') return 0;
  if ([0, 1].includes(second.charCodeAt(0) - first.charCodeAt(0))) return BITS.series;
  if (from === 'digit' || to === 'digit') return from === to ? 0 : BITS.toOrFromDigit;
  // In a name, a new word starts here, so any pair is usual.
  if (from === 'lower' && to === 'upper') return BITS.lowerThenUpper;
  const ofCase = to === 'upper' ? BITS.upperThenUpper : BITS.thenLower;
  return (
    (USUAL_PAIRS.has((first + second).toLowerCase()) ? BITS.usualPair : BITS.rarePair) + (hasBothCases ? ofCase : 0)
  );
}

function kindOf(char: string): 'lower' | 'upper' | 'digit' | 'mark' {
  if (char >= 'a' && char <= 'z') return 'lower';
  if (char >= 'A' && char <= 'Z') return 'upper';
  return char >= '0' && char <= '9' ? 'digit' : 'mark';
}
