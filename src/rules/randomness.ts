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

/** A text with a dot, a colon, a bracket or the like does not: it may be a URL or code that has a random part. */
export function looksRandom(text: string): boolean {
  const body = /^([\w+/!#$%&*@^~-]+)={0,2}$/.exec(text)?.[1];
  if (body === undefined || text.length < MIN_LENGTH) return false;
  const hasBothCases = body !== body.toLowerCase() && body !== body.toUpperCase();
  let bits = 0;
  for (let at = 1; at < body.length; at++) bits += bitsOf(body.charAt(at - 1), body.charAt(at), hasBothCases);
  return bits >= MIN_BITS;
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
