/**
 * Decides for a whole set which rules get windows, and how long these are. Each group of windows is a pass over the
 * text, so windows are shortened where that saves one, and its spare bits go to rules whose keys are common.
 */
import { keysCost, WINDOW_COST, type Anchor } from '../../regex/anchor.js';
import { keyShare, numericShares, windowShares } from '../../regex/rarity.js';
import { divisionsOf } from './window-parts.js';
import { windowsFor, WORDS_PER_GROUP, type AnchoredRule, type RuleWindow } from './windows.js';

/** What the filter costs, beside the `WINDOW_COST` of each group. */
const FILTER_COST = 0.002;
/** Rarer keys are not worth a window, unless the set then needs no filter at all. */
export const COMMON_KEYS = 1e-4;
const MAX_RULES_WITHOUT_FILTER = 32;
/** What a bit must save to be kept. Each price gives a plan, and the cheapest wins. */
const BIT_PRICES = [0, ...Array.from({ length: 16 }, (_, i) => 1e-3 / 2 ** (15 - i))];
/** A price a little below the best of those may still fit the groups, and then fills them. */
const DISCOUNTS = [1, 0.9, 0.8, 0.7, 0.6];
/** Dividing a rule's window takes milliseconds, so only so many are divided, and none that fits less of the text than this. */
const [MAX_DIVIDED, COMMON_WINDOW] = [12, 5e-5];
/** About what a bit costs in a set that fills its groups. */
const USUAL_PRICE = 1e-6;

export interface WindowPlan {
  /** The windows of each 32-bit word. */
  readonly words: readonly (readonly RuleWindow[])[];
  /** The rules that are left to the filter. */
  readonly keyed: readonly AnchoredRule[];
}

interface PricedPlan extends WindowPlan {
  readonly cost: number;
  readonly price: number;
}

/** The shares are by the number of bits, less one. Those in logs only steer which windows get the bits. */
interface Rated {
  readonly window: RuleWindow;
  readonly shares: readonly number[];
  readonly inLogs: readonly number[];
}

interface Option {
  readonly regex: AnchoredRule;
  /** Infinite for a rule without keys. */
  readonly byKeys: number;
  /** The windows of any one of these find all of the rule's anchors. */
  readonly covers: (readonly Rated[])[];
}

/** Windows at the lengths that suit a price. */
interface Shortened {
  readonly windows: readonly RuleWindow[];
  readonly share: number;
  readonly bits: number;
  readonly cost: number;
}

export function planWindows(regexes: readonly AnchoredRule[], hasLiterals: boolean): WindowPlan {
  const hasWindows = regexes.some(({ anchor }) => 'window' in anchor);
  const mayDropFilter = hasWindows && !hasLiterals && regexes.length <= MAX_RULES_WITHOUT_FILTER;
  const options = regexes.map((regex): Option => {
    const byKeys = 'keys' in regex.anchor ? keysCost(regex.anchor.keys) : Infinity;
    if (!mayDropFilter && byKeys <= (hasWindows ? COMMON_KEYS : FILTER_COST)) return { regex, byKeys, covers: [] };
    return { regex, byKeys, covers: [windowsFor(regex).map((window) => rated(window, regex))] };
  });
  // A window's share of common words is a poor guess, so dividing must not be what makes it win over keys.
  divideCommonest(
    options.filter(({ byKeys, covers }) => mayDropFilter || covers.some((cover) => shortened(cover, 0).share < byKeys)),
  );
  const leastGains = [Infinity, COMMON_KEYS, ...(mayDropFilter ? [-Infinity] : [])];
  // One rule's windows fit a group at any length.
  const prices = options.filter(({ covers }) => covers.length > 0).length > 1 ? BIT_PRICES : [0];
  const bestAt = (prices: readonly number[]): PricedPlan =>
    leastGains
      .flatMap((leastGain) => prices.map((price) => planAt(options, price, leastGain, hasLiterals)))
      .reduce((best, plan) => (plan.cost < best.cost ? plan : best));
  const rough = bestAt(prices);
  return rough.price === 0 ? rough : bestAt(DISCOUNTS.map((discount) => discount * rough.price));
}

function divideCommonest(options: readonly Option[]): void {
  const common = options
    .flatMap((option) => option.covers.map((cover) => ({ ...option, cost: shortened(cover, 0).cost })))
    .filter(({ cost }) => cost > COMMON_WINDOW)
    .sort((a, b) => b.cost - a.cost);
  for (const { regex, covers } of common.slice(0, MAX_DIVIDED)) {
    const costOf = (window: RuleWindow): number => shortened([rated(window, regex)], USUAL_PRICE).cost;
    const whole = covers[0]!.map(({ window }) => window);
    for (const parts of divisionsOf(whole, regex.forward, costOf)) covers.push(parts.map((part) => rated(part, regex)));
  }
}

function rated(window: RuleWindow, { anchor }: AnchoredRule): Rated {
  return { window, shares: sharesOf(window, anchor), inLogs: numericShares(window.bitsOf, window.bitCount) };
}

function shortened(cover: readonly Rated[], price: number): Shortened {
  let [share, bits, cost] = [0, 0, 0];
  const windows = cover.map(({ window, shares, inLogs }) => {
    const costOf = (count: number): number => shares[count - 1]! + inLogs[count - 1]! + price * count;
    let { bitCount } = window;
    for (let fewer = bitCount - 1; fewer >= window.leastBits; fewer--)
      if (costOf(fewer) < costOf(bitCount)) bitCount = fewer;
    share += shares[bitCount - 1]!;
    bits += bitCount;
    cost += costOf(bitCount);
    return { ...window, bitCount };
  });
  return { windows, share, bits, cost };
}

/** A window fits wherever a key does, so it is rarer than the keys only by the bytes that it has after them. */
function sharesOf({ bitsOf, bitCount }: RuleWindow, anchor: Anchor): number[] {
  const shares = windowShares(bitsOf, bitCount);
  if (!('keys' in anchor)) return shares;
  const fits = (symbol: number, at: number): boolean =>
    symbol >= 0x80 || at + 1 >= bitCount || (((bitsOf[symbol]! | bitsOf[symbol ^ 0x20]!) >> (at + 1)) & 1) === 1;
  const keys = anchor.keys
    .filter((key) => key.every(fits))
    .map((key) => ({ share: keyShare(key), length: key.length }));
  return shares.map((share, length) => {
    const past = (key: { length: number }): number => (length > key.length ? share / shares[key.length]! || 0 : 1);
    return Math.max(
      share,
      keys.reduce((total, key) => total + key.share * past(key), 0),
    );
  });
}

/** A rule with keys gets windows if they save at least `leastGain`, after paying `price` for each bit. */
function planAt(options: readonly Option[], price: number, leastGain: number, hasLiterals: boolean): PricedPlan {
  const chosen: RuleWindow[] = [];
  const keyed: AnchoredRule[] = [];
  let cost = 0;
  for (const { regex, byKeys, covers } of options) {
    const [best] = covers.map((cover) => shortened(cover, price)).sort((a, b) => a.cost - b.cost);
    const usesWindows = best !== undefined && byKeys - best.share - price * best.bits >= leastGain;
    if (usesWindows) chosen.push(...best.windows);
    else keyed.push(regex);
    cost += usesWindows ? best.share : byKeys;
  }
  const words = pack(chosen);
  cost += WINDOW_COST * Math.ceil(words.length / WORDS_PER_GROUP) + (hasLiterals || keyed.length > 0 ? FILTER_COST : 0);
  return { words, keyed, cost, price };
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
