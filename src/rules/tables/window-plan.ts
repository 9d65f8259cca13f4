/**
 * Decides for a whole set which rules get windows, and how long these are. Each group of windows is a pass over the
 * text, so windows are shortened where that saves one, and its spare bits go to rules whose keys are common.
 */
import { keysCost, WINDOW_COST, type Anchor } from '../../regex/anchor.js';
import { keyShare, numericShares, windowShares } from '../../regex/rarity.js';
import { windowsFor, WORDS_PER_GROUP, type AnchoredRule, type RuleWindow } from './windows.js';

/** What the filter costs, beside the `WINDOW_COST` of each group. */
const FILTER_COST = 0.002;
/** Rarer keys are not worth a window, unless the set then needs no filter at all. */
export const COMMON_KEYS = 1e-4;
const MAX_RULES_WITHOUT_FILTER = 32;
/** What a bit must save to be kept. Each price gives a plan, and the cheapest wins. */
const BIT_PRICES = [0, ...Array.from({ length: 16 }, (_, i) => 1e-3 / 2 ** (15 - i))];
const MIN_BITS = 2;

export interface WindowPlan {
  /** The windows of each 32-bit word. */
  readonly words: readonly (readonly RuleWindow[])[];
  /** The rules that are left to the filter. */
  readonly keyed: readonly AnchoredRule[];
  readonly cost: number;
}

interface Option {
  readonly regex: AnchoredRule;
  /** Infinite for a rule without keys. */
  readonly byKeys: number;
  /** The shares are by the number of bits, less one. Those in logs only steer which windows get the bits. */
  readonly windows: readonly {
    readonly window: RuleWindow;
    readonly shares: readonly number[];
    readonly inLogs: readonly number[];
  }[];
}

export function planWindows(regexes: readonly AnchoredRule[], hasLiterals: boolean): WindowPlan {
  const hasWindows = regexes.some(({ anchor }) => 'window' in anchor);
  const mayDropFilter = hasWindows && !hasLiterals && regexes.length <= MAX_RULES_WITHOUT_FILTER;
  const options = regexes.map((regex): Option => {
    const byKeys = 'keys' in regex.anchor ? keysCost(regex.anchor.keys) : Infinity;
    const windows = mayDropFilter || byKeys > (hasWindows ? COMMON_KEYS : FILTER_COST) ? windowsFor(regex) : [];
    return {
      regex,
      byKeys,
      windows: windows.map((window) => ({
        window,
        shares: sharesOf(window, regex.anchor),
        inLogs: numericShares(window.bitsOf, window.bitCount),
      })),
    };
  });
  const leastGains = [Infinity, COMMON_KEYS, ...(mayDropFilter ? [-Infinity] : [])];
  // One rule's windows fit a group at any length.
  const prices = options.filter(({ windows }) => windows.length > 0).length > 1 ? BIT_PRICES : [0];
  return leastGains
    .flatMap((leastGain) => prices.map((price) => planAt(options, price, leastGain, hasLiterals)))
    .reduce((best, plan) => (plan.cost < best.cost ? plan : best));
}

/** A window fits wherever a key does, so it is rarer than the keys only by the bytes that it has after them. */
function sharesOf({ bitsOf, bitCount }: RuleWindow, anchor: Anchor): number[] {
  const shares = windowShares(bitsOf, bitCount);
  if (!('keys' in anchor)) return shares;
  const keys = anchor.keys.map((key) => ({ share: keyShare(key), length: key.length }));
  return shares.map((share, length) => {
    const past = (key: { length: number }): number => (length > key.length ? share / shares[key.length]! || 0 : 1);
    return Math.max(
      share,
      keys.reduce((total, key) => total + key.share * past(key), 0),
    );
  });
}

/** A rule with keys gets windows if they save at least `leastGain`, after paying `price` for each bit. */
function planAt(options: readonly Option[], price: number, leastGain: number, hasLiterals: boolean): WindowPlan {
  const chosen: RuleWindow[] = [];
  const keyed: AnchoredRule[] = [];
  let cost = 0;
  for (const { regex, byKeys, windows } of options) {
    let [share, bits] = [0, 0];
    const shortened = windows.map(({ window, shares, inLogs }) => {
      const costOf = (count: number): number => shares[count - 1]! + inLogs[count - 1]! + price * count;
      let { bitCount } = window;
      for (let fewer = bitCount - 1; fewer >= MIN_BITS; fewer--) if (costOf(fewer) < costOf(bitCount)) bitCount = fewer;
      share += shares[bitCount - 1]!;
      bits += bitCount;
      return { ...window, bitCount };
    });
    const usesWindows = windows.length > 0 && byKeys - share - price * bits >= leastGain;
    if (usesWindows) chosen.push(...shortened);
    else keyed.push(regex);
    cost += usesWindows ? share : byKeys;
  }
  const words = pack(chosen);
  cost += WINDOW_COST * Math.ceil(words.length / WORDS_PER_GROUP) + (hasLiterals || keyed.length > 0 ? FILTER_COST : 0);
  return { words, keyed, cost };
}

/** Longest first, each into the fullest word that has room. */
export function pack(windows: readonly RuleWindow[]): RuleWindow[][] {
  const words: RuleWindow[][] = [];
  const byRoom = Array.from({ length: 33 }, (): RuleWindow[][] => []);
  for (const window of windows.toSorted((a, b) => b.bitCount - a.bitCount)) {
    let room = window.bitCount;
    while (room < 32 && byRoom[room]!.length === 0) room++;
    const word = byRoom[room]!.pop() ?? words[words.push([]) - 1]!;
    word.push(window);
    byRoom[room - window.bitCount]!.push(word);
  }
  return words;
}
