/** Passes over a long gap such as `.*?`, four bytes at a time, where only a word or a few ASCII bytes can end it. */
const MAX_EXITS = 3;
const WORD_BYTES = 3;
const ASCII = Array.from({ length: 0x80 }, (_, byte) => byte);
const CASE_BIT = 0x20;
const EACH_BYTE = 0x01010101;
const CASE_BITS = CASE_BIT * EACH_BYTE;
const HIGH_BITS = 0x80808080 | 0;

export interface Gap {
  /** Stops at most three bytes before an exit, or a few more before a byte beyond ASCII or `to`. */
  skip(text: DataView, from: number, to: number): number;
}

/** A DFA's cell: the next state, doubled, plus 1 if a match ends before the byte. */
type Step = (state: number, byte: number) => number;

/** Nothing if too much leads out of the state. */
export function gapAt(state: number, step: Step): Gap | undefined {
  const exits = ASCII.filter((byte) => step(state, byte) !== 2 * state);
  if (exits.length > MAX_EXITS) return undefined;
  const word = wordOutOf(state, exits, step);
  return word ? new GapToWord(word) : new GapToByte(exits);
}

/** The only way out, if any other byte on the way does what it would have done in the gap itself. */
function wordOutOf(gap: number, exits: readonly number[], step: Step): number[] | undefined {
  const word: number[] = [];
  for (let [state, bytes] = [gap, exits]; bytes.length > 0;) {
    const [letter, cell] = [bytes[0]! | CASE_BIT, step(state, bytes[0]!)];
    if (cell & 1 || bytes.some((byte) => (byte | CASE_BIT) !== letter || step(state, byte) !== cell)) break;
    // A skip may stop within the start of a word, and go on as if it were in the gap.
    if (letter === word[0]) break;
    if (word.push(letter) === WORD_BYTES) return word;
    state = cell >> 1;
    bytes = ASCII.filter((byte) => step(state, byte) !== step(gap, byte));
  }
  return undefined;
}

const inEachByte = (byte: number): number => Math.imul(byte, EACH_BYTE);

/** Any of up to `MAX_EXITS` bytes ends it. */
class GapToByte implements Gap {
  private readonly exits: readonly number[];

  constructor(bytes: readonly number[]) {
    this.exits = Array.from({ length: MAX_EXITS }, (_, i) => inEachByte(bytes[i] ?? 0));
  }

  skip(text: DataView, from: number, to: number): number {
    const { exits } = this;
    const first = exits[0]! | 0;
    const second = exits[1]! | 0;
    const third = exits[2]! | 0;
    let at = from | 0;
    for (const last = (to - 4) | 0; at <= last; at += 4) {
      const word = text.getInt32(at, true);
      // Taking 1 from a byte of ASCII sets its high bit only if it was 0.
      const borrows = ((word ^ first) - EACH_BYTE) | ((word ^ second) - EACH_BYTE) | ((word ^ third) - EACH_BYTE);
      if ((borrows | word) & HIGH_BITS) break;
    }
    return at;
  }
}

/** `WORD_BYTES` in a row end it, in any case. They have their `CASE_BIT`. */
class GapToWord implements Gap {
  private readonly letters: readonly number[];

  constructor(bytes: readonly number[]) {
    this.letters = bytes.map(inEachByte);
  }

  skip(text: DataView, from: number, to: number): number {
    const { letters } = this;
    const first = letters[0]! | 0;
    const second = letters[1]! | 0;
    const third = letters[2]! | 0;
    let at = from | 0;
    for (const last = (to - 6) | 0; at <= last; at += 4) {
      const early = text.getInt32(at, true) | CASE_BITS;
      const middle = text.getInt32(at + 1, true) | CASE_BITS;
      const late = text.getInt32(at + 2, true) | CASE_BITS;
      const unlike = (early ^ first) | (middle ^ second) | (late ^ third);
      if (((unlike - EACH_BYTE) | early | late) & HIGH_BITS) break;
    }
    return at;
  }
}
