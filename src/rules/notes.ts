/** Finds a rule's notes from what a hit says of it. */
import { firstWhere } from '../base/search.js';
import { stringAt } from './packed-strings.js';
import { notesAt, scopeOf, type RuleSet } from './rule-set.js';
import type { RuleNotes } from './rule.js';

export function findNotes(set: RuleSet, ruleId: string, ruleset: string | undefined): RuleNotes | undefined {
  const count = set.traits.length;
  const first = firstWhere(set.traits, (_, rule) => stringAt(set.ids, rule) >= ruleId);
  for (let rule = first; rule < count && stringAt(set.ids, rule) === ruleId; rule++) {
    const { name = ruleset } = scopeOf(set, rule);
    if (ruleset === undefined || name === ruleset) return notesAt(set, rule);
  }
  return undefined;
}
