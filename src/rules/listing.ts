/** The rules of a set as they are shown: by id, and without those of the sets that it extends. */
import { breather } from '../base/breathe.js';
import type { Compiled } from './compile.js';
import { stringAt, stringCountOf } from './packed-strings.js';
import { ruleAt } from './rule-set.js';
import type { Rule } from './rule.js';

export const ownRuleCount = ({ set, own }: Compiled): number => (own ? stringCountOf(own.rules) : set.traits.length);

export function ownRuleAt({ set, own }: Compiled, index: number): Rule {
  return own ? (JSON.parse(stringAt(own.rules, index)) as Rule) : ruleAt(set, index);
}

/** With a `search`, only the rules that have it count. */
export async function pageOfRules(
  compiled: Compiled,
  { offset, limit, search }: { offset: number; limit: number; search: string },
  signal: AbortSignal,
): Promise<Rule[]> {
  const [count, wanted, breathe] = [ownRuleCount(compiled), search.toLowerCase(), breather()];
  const rules: Rule[] = [];
  let toPass = wanted ? offset : 0;
  for (let index = offset - toPass; index < count && rules.length < limit; index++) {
    const rule = ownRuleAt(compiled, index);
    if ((!wanted || mentions(rule, wanted)) && toPass-- <= 0) rules.push(rule);
    await breathe();
    signal.throwIfAborted();
  }
  return rules;
}

function mentions(rule: Rule, wanted: string): boolean {
  const { id, description, severity, regex, literal, hex, address, path, tags = [], metadata = {} } = rule;
  return [id, description, severity, regex, literal, hex, address, path, ...tags, ...Object.values(metadata)].some(
    (text) => text?.toLowerCase().includes(wanted),
  );
}
