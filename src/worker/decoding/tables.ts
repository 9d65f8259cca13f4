/** Where a decoded text may hold tables, whose cells are the hits of rules with `column`. */
import type { Span } from '../../protocol/hit.js';
import type { Haystack } from '../../regex/haystack.js';
import type { RuleSet } from '../../rules/rule-set.js';
import { endOfRun } from '../byte-runs.js';
import { BACKSLASH, byteSet, SPACE } from '../context/syntax.js';
import type { Anchored } from './places.js';
import type { EncodedRun } from './runs.js';

const PLAIN = byteSet(/[\t !#-[\]-~]/, true);

/** Whether a candidate is a name that may head a column, or the start of an inner table. */
export function tellsOfTable({ columnRules, tableSign }: RuleSet, rule: number): boolean {
  return rule === tableSign ? columnRules.length > 0 : columnRules.includes(rule);
}

/** Adds the offsets of such candidates to `clues`. */
export function gatherClues(set: RuleSet, { anchors, origin }: Anchored, clues: number[]): void {
  for (const [rule, pairs] of set.columnRules.length > 0 ? (anchors ?? []) : []) {
    if (tellsOfTable(set, rule)) for (let i = 0; i < pairs.length; i += 2) clues.push(pairs[i]! + origin);
  }
}

/**
 * The insides of the double-quoted strings that begin in a run of an escaped line, and have one of the rising offsets. A
 * table in a string begins where that does. Outside strings an escape belongs to a table's own syntax, as `\'` does in SQL.
 */
export function* stringsAround(text: Haystack, run: EncodedRun, offsets: readonly number[]): Generator<Span> {
  const { own = run } = run;
  for (let [quote, next] = [nextQuote(text, run.start, run.end), 0]; quote + 1 < Math.min(own.end, run.end);) {
    const start = quote + 1;
    while (offsets[next]! < start) next++;
    if (next === offsets.length) return;
    quote = nextQuote(text, start, run.end);
    if (offsets[next]! < quote && start >= own.start) yield { start, end: nextQuote(text, quote, Infinity) };
  }
}

/** The next that is not escaped, or else the line's end, or about `limit`. */
function nextQuote(text: Haystack, from: number, limit: number): number {
  let at = endOfRun(text, from, from, PLAIN, limit);
  while (at < limit && text.peek(at) === BACKSLASH)
    at = endOfRun(text, from, text.peek(at + 1) < SPACE ? at + 1 : at + 2, PLAIN, limit);
  return at;
}
