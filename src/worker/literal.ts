/** Compares a literal with the text. A set can hold a million literals, so they get no automata. */
import { isIPv4 } from 'node:net';
import { fold } from '../regex/fold.js';
import type { Haystack, Stretch } from '../regex/haystack.js';
import { isWordByte } from '../regex/look.js';
import { charLengthAt, decodeAt, MAX_CHAR_BYTES } from '../regex/utf8.js';
import { isHash, LEAST_HASH_DIGITS } from '../rules/apart.js';
import { DIGITS } from '../rules/encodings.js';
import { bytesAt } from '../rules/packed-strings.js';
import { takesWholeWords, TRAITS, type RuleSet } from '../rules/rule-set.js';
import { URL_SEPARATORS } from '../rules/rule.js';
import { standsAlone } from './filters/address-edges.js';
import { byteBefore, hasLetterAt, hasLetterBefore } from './word-edges.js';

/** From this length on, the native comparison is worth its call. */
const LONG_LITERAL = 64;
/** How many times over the text may be compared before one pass of `literalSpans` is cheaper. */
const MAX_PASSES = 16;
/** With one of these, what stands beside a literal decides whether it matches. */
export const EDGE_TRAITS: number = TRAITS.wholeWord | TRAITS.indicator;
const [DASH, DOT, UNDERSCORE] = Buffer.from('-._');
const NINE = 0x39;

const isHexDigit = (byte: number): boolean => byte >= 0 && DIGITS.hex.values[byte]! >= 0;

/** Where the literal's match from `start` ends, or -1. */
export function literalEnd(set: RuleSet, rule: number, haystack: Haystack, start: number): number {
  const traits = set.traits[rule]!;
  const compare = traits & TRAITS.caseInsensitive ? foldedEnd : exactEnd;
  const longest = MAX_CHAR_BYTES * (set.patterns.bounds[rule + 1]! - set.patterns.bounds[rule]!);
  const end = compare(set, rule, stretchOf(haystack, start, start + Math.min(longest, set.longestLiteral)), start);
  return end >= 0 && hasItsEdges(traits, haystack, start, end) ? end : -1;
}

/** Whether comparing at each candidate could read the text many times over, as for a long run of one byte. */
export function isCrowded({ patterns }: RuleSet, rule: number, candidates: number, textLength: number): boolean {
  const length = patterns.bounds[rule + 1]! - patterns.bounds[rule]!;
  return length >= LONG_LITERAL && candidates * length > MAX_PASSES * (textLength + length);
}

/** Every match that starts from `from` up to `until`, overlapping ones too, in one pass (Knuth-Morris-Pratt). */
export function* literalSpans(
  set: RuleSet,
  rule: number,
  haystack: Haystack,
  from: number,
  until: number,
): Generator<[start: number, end: number]> {
  const traits = set.traits[rule]!;
  const folds = (traits & TRAITS.caseInsensitive) !== 0;
  const decodes = folds && !(traits & TRAITS.bytes);
  let length = 1;
  /** Also sets `length`. */
  function symbolAt(text: Uint8Array, at: number, end: number): number {
    if (!folds) return text[at]!;
    if (decodes) length = charLengthAt(text, at, end);
    return decodes && length === 1 && text[at]! >= 0x80 ? -1 : fold(decodeAt(text, at, length));
  }

  const literal = bytesAt(set.patterns, rule);
  const symbols: number[] = [];
  for (let at = 0; at < literal.length; at += length) symbols.push(symbolAt(literal, at, literal.length));
  // Per count of matched symbols, how many still match once the start has moved on.
  const fallbacks = new Uint32Array(symbols.length + 1);
  function extend(matched: number, symbol: number): number {
    while (matched > 0 && symbols[matched] !== symbol) matched = fallbacks[matched]!;
    return symbols[matched] === symbol ? matched + 1 : 0;
  }
  for (let i = 1; i < symbols.length; i++) fallbacks[i + 1] = extend(fallbacks[i]!, symbols[i]!);

  const { bytes, origin, end } = stretchOf(haystack, from, until + set.longestLiteral);
  // A ring of where the last symbols began, since another case of a letter can have another length.
  const starts = new Float64Array(symbols.length);
  for (let at = from, slot = 0, matched = 0; at < end;) {
    starts[slot] = at;
    slot = (slot + 1) % starts.length;
    matched = extend(matched, symbolAt(bytes, at - origin, end - origin));
    at += length;
    const start = starts[slot]!;
    if (start >= until) return;
    if (matched === symbols.length && hasItsEdges(traits, haystack, start, at)) yield [start, at];
  }
}

export function hasItsEdges(traits: number, haystack: Haystack, start: number, end: number): boolean {
  if (!(traits & EDGE_TRAITS)) return true;
  if (takesWholeWords(traits) && (hasLetterBefore(haystack, start) || hasLetterAt(haystack, end))) return false;
  const after = haystack.peek(end);
  if (traits & TRAITS.wholeWord && (isWordByte(after) || (start > 0 && isWordByte(haystack.byteAt(start - 1)))))
    return false;
  return !(traits & TRAITS.indicator) || isWholeIndicator(haystack, start, end, after);
}

function isWholeIndicator(haystack: Haystack, start: number, end: number, after: number): boolean {
  const before = byteBefore(haystack, start);
  const [first, last] = [haystack.byteAt(start), haystack.byteAt(end - 1)];
  const text = (): string => haystack.slice(start, end).toString('latin1');
  if (end - start >= LEAST_HASH_DIGITS && isHexDigit(first) && isHexDigit(last) && isHash(text()))
    return !isHexDigit(before) && !isHexDigit(after);
  if (first <= NINE && last <= NINE && isIPv4(text()))
    return !isWordByte(before) && !isWordByte(after) && standsAlone(haystack, start, end);
  if (!URL_SEPARATORS.includes(String.fromCharCode(first)) && (isWordByte(before) || before === DASH)) return false;
  if (URL_SEPARATORS.includes(String.fromCharCode(last))) return true;
  const label = after === DOT ? haystack.peek(end + 1) : -1;
  return !isWordByte(after) && after !== DASH && (label === UNDERSCORE || !isWordByte(label));
}

/** Has the bytes up to `wanted`, or all that are readable. */
export function stretchOf(haystack: Haystack, start: number, wanted: number): Stretch {
  const end = Math.min(wanted, haystack.readableEnd);
  const stretch = haystack.cover(start);
  return end <= stretch.end ? stretch : { bytes: haystack.slice(start, end), origin: start, start, end };
}

function exactEnd({ patterns }: RuleSet, rule: number, { bytes, origin, end }: Stretch, start: number): number {
  const from = patterns.bounds[rule]!;
  const length = patterns.bounds[rule + 1]! - from;
  const at = start - origin;
  if (start + length > end) return -1;
  if (length >= LONG_LITERAL) {
    const order = Buffer.compare(bytes.subarray(at, at + length), patterns.bytes.subarray(from, from + length));
    return order === 0 ? start + length : -1;
  }
  for (let i = 0; i < length; i++) if (bytes[at + i] !== patterns.bytes[from + i]) return -1;
  return start + length;
}

function foldedEnd(
  { patterns, traits }: RuleSet,
  rule: number,
  { bytes, origin, end }: Stretch,
  start: number,
): number {
  const isText = !(traits[rule]! & TRAITS.bytes);
  const literalEnd = patterns.bounds[rule + 1]!;
  let at = start - origin;
  for (let from = patterns.bounds[rule]!; from < literalEnd;) {
    if (at >= end - origin) return -1;
    const wanted = isText ? charLengthAt(patterns.bytes, from, literalEnd) : 1;
    const length = isText ? charLengthAt(bytes, at, end - origin) : 1;
    const isInvalid = isText && length === 1 && bytes[at]! >= 0x80;
    if (isInvalid || fold(decodeAt(bytes, at, length)) !== fold(decodeAt(patterns.bytes, from, wanted))) return -1;
    from += wanted;
    at += length;
  }
  return at + origin;
}
