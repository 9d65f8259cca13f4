/** Compares a literal with the text. A set can hold a million literals, so they get no automata. */
import { fold } from '../regex/fold.js';
import type { Haystack } from '../regex/haystack.js';
import { holds, NO_WORD_AFTER, NO_WORD_BEFORE } from '../regex/look.js';
import { charLengthAt, decodeAt } from '../regex/utf8.js';
import { TRAITS, type RuleSet } from '../rules/rule-set.js';

/** From this length on, the native comparison is worth its call. */
const LONG_LITERAL = 64;

/** Where the literal's match from `start` ends, or -1. The haystack must be one stretch. */
export function literalEnd(set: RuleSet, rule: number, haystack: Haystack, start: number): number {
  const traits = set.traits[rule]!;
  const compare = traits & TRAITS.caseInsensitive ? foldedEnd : exactEnd;
  const end = compare(set, rule, haystack, start);
  if (end < 0 || !(traits & TRAITS.wholeWord)) return end;
  const startsWord = holds(NO_WORD_BEFORE, haystack.kindAt(start - 1), haystack.kindAt(start));
  return startsWord && holds(NO_WORD_AFTER, haystack.kindAt(end - 1), haystack.kindAt(end)) ? end : -1;
}

function exactEnd({ patterns }: RuleSet, rule: number, haystack: Haystack, start: number): number {
  const { bytes, origin, end } = haystack.cover(start);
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

function foldedEnd({ patterns, traits }: RuleSet, rule: number, haystack: Haystack, start: number): number {
  const { bytes, origin, end } = haystack.cover(start);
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
