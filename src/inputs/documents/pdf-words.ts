/** Puts together the words that a page's layout has taken apart. They are added to its text, and replace none of it. */

/** A piece of a line, as PDF.js gives it. The last two numbers of its transform are its place. */
export interface Piece {
  readonly str: string;
  readonly width: number;
  readonly transform: readonly number[];
}

const MIN_BROKEN_LENGTH = 8;
/** Prose, and the start of a setting or a label. */
const STARTS_ANEW = /^(?:(?:\p{Lu}?\p{Ll}+|\p{Lu}+)[.,:;]?(?:\s|$)|\W|[\w.-]+=[^=\s])/u;
/** So few letters of a key can look like a word. */
const SHORT_END = /^\p{L}{1,4}$/u;
const GENERATED = /\d\p{L}|\p{L}\d|\p{Ll}\p{Lu}/u;
const LETTER_SPACED = /(?<!\S)(?:\S ){7,}\S/g;

/** A word that is longer than its line or cell fills the line, and goes on below. A line may also end at its `-` or `/`. */
export function wrappedWords(all: readonly Piece[]): string[] {
  const pieces = all.filter(({ str }) => str.trim() !== '');
  const lines: string[] = [];
  for (let at = 0; at < pieces.length; at++) {
    const first = at;
    while (at + 1 < pieces.length && goesOn(pieces[first]!, pieces[at]!, pieces[at + 1]!)) at++;
    if (at > first) lines.push(pieces.slice(first, at + 1).reduce((line, { str }) => line + str, ''));
  }
  return lines;
}

function goesOn(first: Piece, above: Piece, below: Piece): boolean {
  const word = above.str.slice(above.str.lastIndexOf(' ') + 1);
  if (word.length < MIN_BROKEN_LENGTH || below.transform[5]! >= above.transform[5]!) return false;
  // A list of keys has lines that begin alike.
  if (!GENERATED.test(word) || below.str.startsWith(word.slice(0, 3))) return false;
  if (STARTS_ANEW.test(below.str) && !SHORT_END.test(below.str)) return false;
  const charWidth = above.width / above.str.length;
  const isFull = word === above.str && Math.max(first.width, below.width) < above.width + 2 * charWidth;
  return /[-/]$/.test(word) || (isFull && Math.abs(below.transform[4]! - above.transform[4]!) < 2 * charWidth);
}

/** PDF.js takes wide letter spacing for spaces. `drawn` has the page's lines as they were written. */
export function spacedWords(text: string, drawn: readonly string[]): string[] {
  const spaced = text.match(LETTER_SPACED)?.join('').replaceAll(' ', '');
  if (!spaced) return [];
  return drawn.filter((line) => /\S{8}/.test(line) && spaced.includes(line.replaceAll(' ', '')));
}
