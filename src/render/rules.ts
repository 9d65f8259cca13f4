/** What rendering needs of each rule, worked out when the rule has its first hit. */
import { isFallback, isGenericId, openEndOf, type OpenEnd } from '../rules/fallbacks.js';
import { stringAt } from '../rules/packed-strings.js';
import { ruleAt, scopeOf, type RuleSet } from '../rules/rule-set.js';
import { SEVERITIES, type Requirement } from '../rules/rule.js';
import { phraseOf, type Phrase } from './byte-writer.js';

export interface RuleInfo {
  readonly id: string;
  readonly ruleset: string | undefined;
  readonly required: readonly Requirement[];
  readonly isGeneric: boolean;
  /** Infinite, except for a generic rule with the tag `fallback`, where it rises with the severity. */
  readonly rank: number;
  /** It has the tag `whole`: its secret is that of a generic rule, and what follows. */
  readonly isWhole: boolean;
  readonly openEnd: OpenEnd | undefined;
  /** Its pattern starts with the armour of a private key, so a secret can run over the records of a log. */
  readonly isPrivateKey: boolean;
  /** A hit's JSON from its first field to the input's name. */
  readonly opening: Phrase;
  /** Its fields that depend on the rule alone. */
  readonly notes: Phrase;
}

const STARTS_WITH_ARMOUR = /^(?:\((?:\?\w*[:)])?)*-.{0,16}BEGIN.*PRIVATE KEY/i;

/** By digest and rule. Parsing a rule's notes for each scan would cost more than its hits: they can hold a thousand stopwords. */
const known = new Map<string, Map<number, RuleInfo>>();
const MAX_KNOWN_RULES = 8192;
let knownCount = 0;

export function ruleInfoOf(set: RuleSet, rule: number): RuleInfo {
  let info = known.get(set.digest)?.get(rule);
  if (info) return info;
  const id = stringAt(set.ids, rule);
  const ruleset = scopeOf(set, rule).name;
  const { severity, metadata, regex = '', tags = [], required = [] } = ruleAt(set, rule);
  const notes = JSON.stringify({ ruleset, severity, metadata }).slice(1, -1);
  const opening = phraseOf(`"ruleId":${JSON.stringify(id)}`);
  const rank = isFallback({ id, tags }) ? SEVERITIES.indexOf(severity ?? 'info') : Infinity;
  const traits = {
    isGeneric: isGenericId(id),
    isWhole: tags.includes('whole') && required.some((other) => isGenericId(other.id)),
    openEnd: openEndOf({ id, tags }),
    isPrivateKey: STARTS_WITH_ARMOUR.test(regex),
  };
  info = { id, ruleset, required, ...traits, rank, opening, notes: phraseOf(notes && `,${notes}`) };
  if (++knownCount % MAX_KNOWN_RULES === 0) known.clear();
  known.set(set.digest, (known.get(set.digest) ?? new Map<number, RuleInfo>()).set(rule, info));
  return info;
}
