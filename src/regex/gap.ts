/** Passes over a long gap such as `.*?`, four bytes at a time, where only a few ASCII bytes can end it. */
const MAX_EXITS = 3;
const EACH_BYTE = 0x01010101;
const HIGH_BITS = 0x80808080 | 0;

export class Gap {
  private constructor(private readonly exits: readonly number[]) {}

  /** Nothing if there are too many. */
  static endedBy(bytes: readonly number[]): Gap | undefined {
    if (bytes.length > MAX_EXITS) return undefined;
    return new Gap(Array.from({ length: MAX_EXITS }, (_, i) => Math.imul(bytes[i] ?? 0, EACH_BYTE)));
  }

  /** Stops at most three bytes before an exit, a byte beyond ASCII, or `to`. */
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
