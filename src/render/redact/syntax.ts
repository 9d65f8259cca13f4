/**
 * What the bytes under a span are to their format, so that replacing them leaves it valid. A syntax reads its input
 * once, in order. It looks ahead only within a line and `LOOKAHEAD` bytes, so cuts make no difference to it.
 */

/** Characters of a value, each standing for itself. */
export const PLAIN = 0;
/** One character of a value, such as `\u00e9`, `&amp;` or `""`. */
export const ESCAPE = 1;
/** Punctuation between values. It stays. */
export const STRUCTURE = 2;
/** A JSON number, `true`, `false` or `null`, which becomes a string. */
export const SCALAR = 3;
/** The name of an XML element or attribute. */
export const NAME = 4;

export const LOOKAHEAD = 640;
export const [TAB, LINE_FEED, RETURN, SPACE, QUOTE, OPEN_BRACE] = [0x09, 0x0a, 0x0d, 0x20, 0x22, 0x7b];

export interface Syntax {
  /** Of the bytes that `next` last took. */
  readonly kind: number;
  /** Whether half a character would break the format here. */
  readonly needsWholeCharacters: boolean;
  /** Passes over bytes that stay. Returns `to`, or the start of the escape, scalar or name that `to` lies within. */
  pass(bytes: Buffer, from: number, to: number): number;
  /** Takes some bytes of one kind from a span, and returns their end. Only `PLAIN` ones are sure to stop by `end`. */
  next(bytes: Buffer, at: number, end: number): number;
  /** Whether `last`, the byte written before `at`, would make a mark with what stays from there on. */
  joins?(last: number, bytes: Buffer, at: number, isRemoved: boolean): boolean;
}

export class Text implements Syntax {
  readonly kind = PLAIN;
  readonly needsWholeCharacters = false;

  pass(_bytes: Buffer, _from: number, to: number): number {
    return to;
  }

  next(_bytes: Buffer, _at: number, end: number): number {
    return end;
  }
}

export function byteSet(pattern: RegExp): Uint8Array {
  return new Uint8Array(256).map((_, byte) => Number(pattern.test(String.fromCharCode(byte))));
}

/** The first place from `at` on whose byte is in `set`, or `end`. */
export function firstOf(set: Uint8Array, bytes: Buffer, at: number, end: number): number {
  while (at < end && set[bytes[at]!] === 0) at++;
  return at;
}

/** Finds one byte natively, and remembers the place, since a rare byte would be sought again for each span. */
export class ByteFinder {
  private bytes: Buffer | undefined;
  private found = -1;

  constructor(private readonly byte: number) {}

  /** `at` must not fall from one call to the next with the same bytes. */
  from(bytes: Buffer, at: number): number {
    if (bytes !== this.bytes || this.found < at) {
      const found = (this.bytes = bytes).indexOf(this.byte, at);
      this.found = found < 0 ? bytes.length : found;
    }
    return this.found;
  }
}
