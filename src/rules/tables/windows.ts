/** The dense path's tables: byte windows, packed into shift-and automata. */
import type { Anchor } from '../../regex/anchor.js';
import { windowOf } from '../../regex/byte-window.js';
import * as layout from './layout.js';
import type { TableWriter } from './table-writer.js';

export interface AnchoredRule {
  readonly rule: number;
  readonly anchor: Anchor;
  readonly isBytes: boolean;
  /** Its check DFAs. */
  readonly forward: Uint32Array;
  readonly backward: Uint32Array | undefined;
}

/** Its first bit is for the byte before the anchor. With `\b`, that spares a candidate at every byte of a word. */
export interface RuleWindow {
  readonly rule: number;
  readonly bitsOf: Uint16Array;
  readonly bitCount: number;
  /** With fewer, some text would also fit another window of the rule. */
  readonly leastBits: number;
}

export const BYTES = Array.from({ length: 256 }, (_, byte) => byte);
export const WORDS_PER_GROUP = 4;

/**
 * `(?i)\b[a-z]` can follow a letter, but only by starting with U+017F or U+212A. So where the byte before depends on
 * whether the first byte is ASCII, each kind gets a window.
 */
export function windowsFor({ rule, anchor, forward, backward }: AnchoredRule): RuleWindow[] {
  const { offsetsOf, length } = 'window' in anchor ? anchor.window : windowOf([anchor.rest]);
  const classOf = (byte: number): number => 256 * classIn(forward, byte) + (backward ? classIn(backward, byte) : 0);
  const startingIn = (from: number, to: number): RuleWindow => {
    const bitsOf = offsetsOf.map((offsets, byte) => (byte >= from && byte < to ? offsets : offsets & ~1) << 1);
    const firstByClass = new Map<number, number>();
    bitsOf.forEach((bits, byte) => bits & 2 && firstByClass.set(classOf(byte), byte));
    const firsts = [...firstByClass.values()];
    const canFollow = (byte: number): boolean =>
      firsts.some((first) => passes(forward, byte, first) && (!backward || passes(backward, first, byte)));
    return {
      rule,
      bitsOf: bitsOf.map((bits, byte) => bits | Number(canFollow(byte))),
      bitCount: length + 1,
      leastBits: 2,
    };
  };
  const [ascii, beyond] = [startingIn(0, 0x80), startingIn(0x80, 0x100)];
  if (beyond.bitsOf.some((bits, byte) => bits & ~ascii.bitsOf[byte]! & 1)) return [ascii, beyond];
  return [{ ...ascii, bitsOf: ascii.bitsOf.map((bits, byte) => bits | beyond.bitsOf[byte]!) }];
}

export function classIn(dfa: Uint32Array, byte: number): number {
  return (dfa[byte >> 2]! >>> (8 * (byte & 3))) & 0xff;
}

/** Whether a check DFA has yet to reject after its first two bytes. */
function passes(dfa: Uint32Array, first: number, second: number): boolean {
  const row = dfa[layout.DFA_FIRST_ROW + classIn(dfa, first)]!;
  return (row > layout.MAYBE ? dfa[row + classIn(dfa, second)] : row) !== layout.REJECT;
}

/** Takes the windows of each 32-bit word. */
export function writeWindows(writer: TableWriter, words: readonly (readonly RuleWindow[])[]): void {
  // The shaders read a group's rows four words at a time.
  writer.add(new Uint32Array(-writer.length & 3));
  writer.header[layout.AT_WINDOWS] = writer.length;
  writer.header[layout.WINDOW_GROUP_COUNT] = addGroups(writer, words);
}

/** Returns how many it added. */
export function addGroups(writer: TableWriter, words: readonly (readonly RuleWindow[])[]): number {
  const groupCount = Math.ceil(words.length / WORDS_PER_GROUP);
  const groups = new Uint32Array(groupCount * layout.GROUP_WORDS);
  words.forEach((windows, index) => {
    const group = groups.subarray(Math.floor(index / WORDS_PER_GROUP) * layout.GROUP_WORDS);
    const word = index % WORDS_PER_GROUP;
    let firstBit = 0;
    for (const { rule, bitsOf, bitCount } of windows) {
      const lastBit = firstBit + bitCount - 1;
      bitsOf.forEach((bits, byte) => (group[4 * byte + word]! |= (bits & ((1 << bitCount) - 1)) << firstBit));
      group[layout.GROUP_FIRST_BITS + word]! |= 1 << firstBit;
      group[layout.GROUP_LAST_BITS + word]! |= 1 << lastBit;
      group[layout.GROUP_OWNERS + 32 * word + lastBit] = 16 * rule + bitCount - 1;
      firstBit += bitCount;
    }
  });
  writer.add(groups);
  return groupCount;
}
