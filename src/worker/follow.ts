/** Searches one rule in sequence, without the filter: for matches across cuts that a piece could not settle. */
import { REPORTED } from '../protocol/hit-table.js';
import type { FollowRequest, FollowResult } from '../protocol/worker.js';
import type { Haystack } from '../regex/haystack.js';
import { isLiteral } from '../rules/rule-set.js';
import { EDGE_TRAITS, hasItsEdges } from './literal.js';
import type { MatchSink } from './match-sink.js';
import type { Matchers } from './matchers.js';
import { takeMatch } from './resolve.js';
import { sinkFor } from './rounds.js';
import type { HitTableBuilder } from './table-builder.js';

export function follow(
  request: FollowRequest,
  pieceEnd: number,
  haystack: Haystack,
  matchers: Matchers,
  hits: MatchSink,
  /** The table behind `hits`, if no filter looks at the rule's matches. */
  counts?: HitTableBuilder,
): Omit<FollowResult, 'type' | 'hits'> {
  const { set } = matchers;
  const { rule } = request;
  const searcher = matchers.searcher(rule);
  const hasEdges = isLiteral(set, rule) && (set.traits[rule]! & EDGE_TRAITS) !== 0;
  const sink = sinkFor(rule, haystack, matchers, hits);
  let { paused } = request;
  let cursor = Math.max(request.cursor, haystack.begin);
  let reach = cursor;
  searcher.begin(request.deadEnd);
  for (; cursor < Math.min(request.until, pieceEnd) && !hits.isFull; paused = undefined) {
    const outcome = searcher.find(haystack, cursor, request.until, paused);
    reach = Math.max(reach, searcher.reach);
    if (outcome === 'open')
      return { cursor, reach, paused: searcher.paused, deadEnd: searcher.deadEndFrom(haystack, cursor) };
    const { start, end } = searcher;
    if (outcome === 'none') cursor = request.until;
    // A later piece's match is left to that piece, so that hits stay in order.
    else if (start >= pieceEnd) cursor = start;
    else if (hasEdges && !hasItsEdges(set.traits[rule]!, haystack, start, end)) cursor = start + 1;
    else {
      cursor = takeMatch(set, rule, haystack, searcher, sink);
      const more =
        counts?.isMerging(rule) && !hasEdges ? searcher.countOn(haystack, Math.min(request.until, pieceEnd)) : 0;
      if (more > 0) counts!.addRow(rule, cursor, (cursor = searcher.end), REPORTED, more);
    }
  }
  return { cursor, reach, paused: undefined, deadEnd: searcher.deadEndFrom(haystack, cursor) };
}
