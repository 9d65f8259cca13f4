/**
 * In a log of JSON, most lines have both an escape and a match, and the two have nothing to do with each other. This
 * tells such a line from its candidates, which spares it a search of its own.
 */
import { DROPPED } from '../../protocol/hit-table.js';
import type { Span } from '../../protocol/hit.js';
import { Haystack } from '../../regex/haystack.js';
import { isLiteral } from '../../rules/rule-set.js';
import type { HitFilter } from '../filters/hit-filter.js';
import type { Matchers } from '../matchers.js';

/** A search that reads further is left to the full one, which is linear. */
const MAX_REACH = 256;

/** A decoded run in the screen's buffer. */
export interface Screened {
  readonly run: Span;
  readonly bytes: Uint8Array;
  /** For each of `bytes`, and for their end: how far into the run its escape or plain byte is. */
  readonly origins: Int32Array;
}

/** Whether all of the rule's matches through the anchors are found without decoding. */
export function matchesAsItIs(
  rule: number,
  anchors: readonly number[],
  line: Screened,
  outer: HitFilter,
  matchers: Matchers,
): boolean {
  if (isLiteral(matchers.set, rule)) return false;
  const text = Haystack.ofBytes(line.bytes);
  let cursor = 0;
  for (const anchor of anchors) {
    while (cursor <= anchor) {
      const searcher = matchers.searcher(rule);
      const outcome = searcher.find(text, searcher.lead.earliestStart(text, cursor, anchor), anchor + 1);
      const { start, end, reach } = searcher;
      if (reach - anchor > MAX_REACH) return false;
      if (outcome === 'found' && (start === end || !isPlain(rule, start, end, line, outer, matchers))) return false;
      cursor = outcome === 'found' ? end : anchor + 1;
    }
  }
  return true;
}

function isPlain(
  rule: number,
  start: number,
  end: number,
  line: Screened,
  outer: HitFilter,
  matchers: Matchers,
): boolean {
  const { run, bytes, origins } = line;
  const [first, last] = [origins[start]!, origins[end]!];
  if (last - first !== end - start) return false;
  const before = start === 0 ? 0 : origins[start - 1]!;
  const isApart = first - before === Math.min(start, 1) && (end === bytes.length || origins[end + 1] === last + 1);
  if (isApart) return true;
  // Beside an escape, the plain bytes can have a longer match, or none.
  const searcher = matchers.searcher(rule);
  const outcome = searcher.find(Haystack.ofBytes(outer.haystack.slice(run.start, run.end)), before, first + 1);
  if (outcome !== 'found' || searcher.start !== first || searcher.end !== last) return false;
  return outer.apply(rule, run.start + first, run.start + last).verdict !== DROPPED;
}
