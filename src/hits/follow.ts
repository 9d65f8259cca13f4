/** Searches one rule in sequence, without the filter: for matches across cuts that a piece could not settle. */
import type { DeadEnd } from '../regex/dead-ends.js';
import type { Haystack } from '../regex/haystack.js';
import type { PausedSearch, Searcher } from '../regex/searcher.js';
import type { HitWriter } from './describe.js';
import type { HitTable } from './hit-table.js';

export interface FollowRequest {
  readonly rule: number;
  /** Matches that start from `cursor` up to `until` are sought. */
  readonly cursor: number;
  readonly until: number;
  /** Where the search from `cursor` had got to. */
  readonly paused: PausedSearch | undefined;
  /** From an earlier result, if it does not lie before the piece. */
  readonly deadEnd?: DeadEnd | undefined;
}

export interface FollowResult {
  /** Only those that start in the piece. */
  readonly hits: HitTable;
  /** The rule has no other hit that starts before this. */
  readonly cursor: number;
  /** How far it read. */
  readonly reach: number;
  /** Set if it needs more bytes. */
  readonly paused: PausedSearch | undefined;
  /** Spares the next pieces from reading as far again, only to fail in the same way. */
  readonly deadEnd?: DeadEnd | undefined;
}

export function follow(
  request: FollowRequest,
  pieceEnd: number,
  haystack: Haystack,
  searcher: Searcher,
  hits: HitWriter,
): Omit<FollowResult, 'hits'> {
  let { cursor, paused } = request;
  let reach = cursor;
  searcher.begin(request.deadEnd);
  for (; cursor < Math.min(request.until, pieceEnd); paused = undefined) {
    const outcome = searcher.find(haystack, cursor, request.until, paused);
    reach = Math.max(reach, searcher.reach);
    if (outcome === 'open')
      return { cursor, reach, paused: searcher.paused, deadEnd: searcher.deadEndFrom(haystack, cursor) };
    if (outcome === 'none') cursor = request.until;
    // A later piece's match is left to that piece, so that hits stay in order.
    else cursor = searcher.start >= pieceEnd ? searcher.start : hits.addMatch(request.rule, searcher);
  }
  return { cursor, reach, paused: undefined, deadEnd: searcher.deadEndFrom(haystack, cursor) };
}
