/** Passes on a match of a rule with rounds once for each round. */
import type { Haystack } from '../regex/haystack.js';
import type { MatchSink } from './match-sink.js';
import type { Matchers } from './matchers.js';

/** All hits of one match are in memory at once. */
const MAX_ROUNDS = 65_536;

/**
 * Each span goes from the match's start to the end of a round, and the hit filter narrows it to that round. So joining,
 * and a job that resumes, take the rounds as the one match that they are.
 */
export function sinkFor(rule: number, text: Haystack, matchers: Matchers, hits: MatchSink): Pick<MatchSink, 'add'> {
  if (!matchers.set.roundRules.includes(rule)) return hits;
  return {
    add(_, start, end): number {
      const filter = matchers.filter(rule);
      for (let at = start, count = 1; count < MAX_ROUNDS && (at = filter.endOfRound(text, at, end)) < end; count++)
        hits.add(rule, start, at);
      return hits.add(rule, start, end);
    },
  };
}
