/** The dense path's tables: the byte windows of rules without keys, packed into shift-and automata. */
import type { ByteWindow } from '../../regex/byte-window.js';
import * as layout from './layout.js';
import type { TableWriter } from './table-writer.js';

export interface RuleWindow {
  readonly rule: number;
  readonly window: ByteWindow;
  /** Whether a match can come after this byte. With `\b`, it spares a candidate at every byte of a word. */
  readonly canFollow: (byte: number) => boolean;
}

/**
 * `(?i)\b[a-z]` can follow a letter, but only by starting with U+017F or U+212A. So where the byte before depends on
 * whether the first byte is ASCII, each kind gets a window. `forward` is the rule's check DFA.
 */
export function windowsFor(rule: number, window: ByteWindow, forward: Uint32Array): RuleWindow[] {
  const classOf = new Uint8Array(forward.buffer, 0, 256);
  const startingIn = (from: number, to: number): RuleWindow => {
    const firstClasses = [...new Set(classOf.subarray(from, to))];
    const offsetsOf = window.offsetsOf.map((offsets, byte) => (byte >= from && byte < to ? offsets : offsets & ~1));
    const canFollow = (byte: number): boolean => {
      const row = forward[layout.DFA_FIRST_ROW + classOf[byte]!]!;
      if (row <= layout.MAYBE) return row === layout.MAYBE;
      return firstClasses.some((index) => forward[row + index] !== layout.REJECT);
    };
    return { rule, window: { ...window, offsetsOf }, canFollow };
  };
  const [ascii, beyond] = [startingIn(0, 0x80), startingIn(0x80, 0x100)];
  const isNarrower = classOf.some((_, byte) => beyond.canFollow(byte) && !ascii.canFollow(byte));
  return isNarrower ? [ascii, beyond] : [startingIn(0, 0x100)];
}

export function writeWindows(writer: TableWriter, windows: readonly RuleWindow[]): void {
  const groups: Uint32Array[] = [];
  let words = 0;
  let usedBits = 32;
  for (const { rule, window, canFollow } of windows.toSorted((a, b) => b.window.length - a.window.length)) {
    if (usedBits + window.length + 1 > 32) {
      if (words++ % 4 === 0) groups.push(new Uint32Array(layout.GROUP_WORDS));
      usedBits = 0;
    }
    const group = groups.at(-1)!;
    const word = (words - 1) % 4;
    const lastBit = usedBits + window.length;
    window.offsetsOf.forEach((offsets, byte) => {
      group[4 * byte + word]! |= ((offsets << 1) | Number(canFollow(byte))) << usedBits;
    });
    group[layout.GROUP_FIRST_BITS + word]! |= 1 << usedBits;
    group[layout.GROUP_LAST_BITS + word]! |= 1 << lastBit;
    group[layout.GROUP_OWNERS + 32 * word + lastBit] = 16 * rule + window.length;
    usedBits = lastBit + 1;
  }
  // The shaders read a group's rows four words at a time.
  writer.add(new Uint32Array(-writer.length & 3));
  writer.header[layout.AT_WINDOWS] = writer.length;
  writer.header[layout.WINDOW_GROUP_COUNT] = groups.length;
  for (const group of groups) writer.add(group);
}
