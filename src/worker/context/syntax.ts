/** The bytes that give fields their shape. */
import type { Span } from '../../protocol/hit.js';

export const [TAB, SPACE, QUOTE, APOSTROPHE, COMMA, BAR] = [0x09, 0x20, 0x22, 0x27, 0x2c, 0x7c];
export const [DASH, SLASH, COLON, EQUALS, BACKSLASH] = [0x2d, 0x2f, 0x3a, 0x3d, 0x5c];

/** Some ASCII characters, given as a regex class, and perhaps all bytes beyond ASCII. The others have -1, as in `byte-runs.ts`. */
export function byteSet(chars: RegExp, takesOthers = false): Int8Array {
  return new Int8Array(256).map(
    (_, byte) => Number(byte < 0x80 ? chars.test(String.fromCharCode(byte)) : takesOthers) - 1,
  );
}

/** Makes a test for such a set. -1 is in none. */
export function byteClass(chars: RegExp, takesOthers = false): (byte: number) => boolean {
  const members = byteSet(chars, takesOthers);
  return (byte) => byte >= 0 && members[byte] === 0;
}

export const BLANKS = byteSet(/[ \t]/);
export const SPACES = byteSet(/[ \t\r\n]/);
export const IN_NAME = byteSet(/[\w.-]/, true);
export const IN_LINE = byteSet(/[^\r\n]/, true);

export const isLineEnd = (byte: number): boolean => byte === 0x0a || byte === 0x0d;
export const isBlank = (byte: number): boolean => byte === SPACE || byte === TAB;
export const isQuote = (byte: number): boolean => byte === QUOTE || byte === APOSTROPHE;
export const isAssignment = (byte: number): boolean => byte === COLON || byte === EQUALS;
export const isInName = (byte: number): boolean => byte >= 0 && IN_NAME[byte] === 0;

/** The name that a value stands under. */
export interface Field {
  /** Where a key is, or a column's name. */
  readonly name: Span | string;
  /** The match may only follow the value, as the number does in `Time: noon, paid 12`. Such a field rules nothing out. */
  readonly isLoose: boolean;
  /** Only a guess, which can support a match and is not reported. */
  readonly isGuess?: boolean;
  /** The cell below a column's name, if that row could be the real header. It can support a match, and rules none out. */
  readonly secondName?: string | undefined;
}

export interface Row {
  /** Where each cell starts. */
  readonly starts: readonly number[];
  /** Before its line end. */
  readonly end: number;
  /** A quote closes a cell that none opened, so the row may have begun on an earlier line. */
  readonly hasStrayQuote: boolean;
}
