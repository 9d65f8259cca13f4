/**
 * Divides a window into parts that together fit less text. One window for `\+\d{7}|\d{3}-\d{4}` fits any eight digits,
 * but neither the part that starts with `+` nor the other does. No text fits two parts, so no candidate comes twice.
 */
import { MAX_WINDOW } from '../../regex/byte-window.js';
import { DFA_FIRST_ROW, MAYBE, REJECT } from './layout.js';
import { BYTES, classIn, type RuleWindow } from './windows.js';

const MAX_PARTS = 4;
/** Parts must be long enough to differ, so they are told apart early. The most promising bit comes first. */
const DIVIDING_BITS = [1, 2, 3, 4, 0];
/** How many steps of a DFA are read to find the best way to halve a window. */
const MAX_EFFORT = 150_000;
const KINDS = [/\d/, /[a-z]/i, /\w/].map((kind) => BYTES.filter((byte) => kind.test(String.fromCharCode(byte))));
/** Where a window takes no more bytes than this, each is tried by itself, in both cases. */
const FEW_BYTES = 16;

interface Halving {
  readonly halves: readonly RuleWindow[];
  readonly gain: number;
}

/** The steps that a rule's forward DFA can take on text that fits a window, up to the first that may end a match. */
class Paths {
  /** For each bit, triples of a state, a class of bytes and the next state. States are numbered from 0. */
  private readonly steps: number[][] = [];
  private stateCount = 1;
  /** Those from here on come after the last step. */
  private firstEnd = 0;
  size = 0;

  constructor(
    window: RuleWindow,
    private readonly dfa: Uint32Array,
  ) {
    const bitsByClass = this.byClass(window);
    let stateOf = new Map([[DFA_FIRST_ROW, 0]]);
    for (let bit = 0; bit <= MAX_WINDOW && !stateOf.has(MAYBE); bit++) {
      const [steps, next] = [[] as number[], new Map<number, number>()];
      this.firstEnd = this.stateCount;
      for (const [row, state] of stateOf) {
        for (let byteClass = 0; byteClass < bitsByClass.length; byteClass++) {
          const to = dfa[row + byteClass]!;
          if (to === REJECT || !((bitsByClass[byteClass]! >> bit) & 1)) continue;
          if (!next.has(to)) next.set(to, this.stateCount++);
          steps.push(state, byteClass, next.get(to)!);
        }
      }
      this.steps.push(steps);
      this.size += steps.length / 3;
      stateOf = next;
    }
  }

  /** Takes the window, or a part of it, and leaves out the bytes that lie on no path through it. */
  tighten(window: RuleWindow): RuleWindow {
    const bitsByClass = this.byClass(window);
    const isReached = new Uint8Array(this.stateCount).fill(1, 0, 1);
    this.steps.forEach((steps, bit) => {
      for (let i = 0; i < steps.length; i += 3)
        isReached[steps[i + 2]!]! |= isReached[steps[i]!]! & (bitsByClass[steps[i + 1]!]! >> bit);
    });
    const { length } = this.steps;
    const leadsOn = new Uint8Array(this.stateCount).fill(1, this.firstEnd);
    const kept = bitsByClass.map(() => -1 << length);
    for (let bit = length - 1; bit >= 0; bit--) {
      const steps = this.steps[bit]!;
      for (let i = 0; i < steps.length; i += 3) {
        const isOnPath = isReached[steps[i]!]! & (bitsByClass[steps[i + 1]!]! >> bit) & leadsOn[steps[i + 2]!]!;
        leadsOn[steps[i]!]! |= isOnPath;
        kept[steps[i + 1]!]! |= isOnPath << bit;
      }
    }
    const bitsOf = window.bitsOf.map((bits, byte) => (bits | (-1 << window.bitCount)) & kept[classIn(this.dfa, byte)]!);
    return { ...window, bitsOf, bitCount: Math.max(window.bitCount, length) };
  }

  /** Any byte fits past the window's end. */
  private byClass({ bitsOf, bitCount }: RuleWindow): number[] {
    const bitsByClass: number[] = [];
    for (let byte = 0; byte < 256; byte++) {
      const byteClass = classIn(this.dfa, byte);
      bitsByClass[byteClass] = bitsOf[byte]! | (bitsByClass[byteClass] ?? -1 << bitCount);
    }
    return bitsByClass;
  }
}

/** Ways to cover `windows`, each with one part more than the last. `dfa` is the rule's forward one. */
export function* divisionsOf(
  windows: readonly RuleWindow[],
  dfa: Uint32Array,
  costOf: (window: RuleWindow) => number,
): Generator<readonly RuleWindow[]> {
  const tighten = (window: RuleWindow): RuleWindow => new Paths(window, dfa).tighten(window);
  const parts = windows.map(tighten);
  const halvings = new Map<RuleWindow, Halving>();
  yield [...parts];
  while (parts.length < MAX_PARTS) {
    const ways = parts.map((part) => halvings.get(part) ?? halvings.set(part, halve(part, dfa, costOf)).get(part)!);
    const best = ways.reduce((best, way) => (way.gain > best.gain ? way : best));
    if (best.gain === 0) return;
    // A half may have no short match, and can then be longer.
    parts.splice(ways.indexOf(best), 1, ...best.halves.map(tighten));
    yield [...parts];
  }
}

function halve(window: RuleWindow, dfa: Uint32Array, costOf: (window: RuleWindow) => number): Halving {
  const [paths, cost] = [new Paths(window, dfa), costOf(window)];
  let best: Halving = { halves: [], gain: 0 };
  let effort = 0;
  for (const way of waysToHalve(window)) {
    const halves = way.map((half) => paths.tighten(half));
    const gain = cost - costOf(halves[0]!) - costOf(halves[1]!);
    if (gain > best.gain) best = { halves, gain };
    if ((effort += paths.size) > MAX_EFFORT) break;
  }
  return best;
}

function* waysToHalve(window: RuleWindow): Generator<RuleWindow[]> {
  for (const bit of DIVIDING_BITS.filter((bit) => bit + 1 < window.bitCount)) {
    const fits = (byte: number): boolean => ((window.bitsOf[byte]! >> bit) & 1) === 1;
    const fitting = BYTES.filter(fits);
    const alone = fitting.length > FEW_BYTES ? [] : fitting.map((byte) => [byte & ~0x20, byte | 0x20]);
    const sets = new Map([...KINDS, ...alone].map((set) => set.filter(fits)).map((set) => [set.join(), set]));
    for (const set of sets.values()) {
      if (set.length === 0 || set.length === fitting.length) continue;
      const [within, without] = [window.bitsOf.map((bits) => bits & ~(1 << bit)), window.bitsOf.slice()];
      for (const byte of set) [within[byte], without[byte]] = [without[byte]!, within[byte]!];
      const leastBits = Math.max(window.leastBits, bit + 1);
      yield [within, without].map((bitsOf) => ({ ...window, bitsOf, leastBits }));
    }
  }
}
