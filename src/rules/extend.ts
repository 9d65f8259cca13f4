/** A set that extends others. Their rules stay in their own scopes, so each keeps its allowlists and dialect. */
import { isDeepStrictEqual } from 'node:util';
import { ServiceError } from '../base/errors.js';
import { WHOLE_FILE } from './rule-text.js';
import { widestLayers, type Rule, type RuleSetDefinition, type RuleWarning } from './rule.js';

export function extend(
  own: RuleSetDefinition,
  bases: readonly RuleSetDefinition[],
  warnings: RuleWarning[],
): RuleSetDefinition[] {
  const [ids, tags] = [new Set(own.omit?.ids), new Set(own.omit?.tags)];
  const inherited = bases.flatMap(({ rules }) => rules);
  for (const id of ids) {
    if (!inherited.some((rule) => rule.id === id))
      warnings.push({ ruleId: id, message: '`omit` names it, but no base has such a rule' });
  }
  for (const tag of tags) {
    if (inherited.some((rule) => rule.tags?.includes(tag))) continue;
    warnings.push({
      ruleId: WHOLE_FILE,
      message: `\`omit\` names the tag ${JSON.stringify(tag)}, which no rule of a base has`,
    });
  }
  for (const { id } of own.rules) ids.add(id);
  const isOmitted = (rule: Rule): boolean => ids.has(rule.id) || (rule.tags?.some((tag) => tags.has(tag)) ?? false);
  const scopes = withoutRepeats(bases).map((base): RuleSetDefinition => {
    const allow = [...(base.allow ?? []), ...(own.allow ?? [])];
    return { ...base, allow, rules: without(base.rules, isOmitted) };
  });
  const decodesLayers = own.decodesLayers ?? widestLayers(bases);
  const all = [...scopes, { ...own, decodesLayers }].filter(({ rules }) => rules.length > 0);
  if (all.length === 0)
    throw new ServiceError('invalid_rules', '`omit` leaves no rules: a set needs at least one.', []);
  return all;
}

/** Two bases may extend the same set. */
function withoutRepeats(bases: readonly RuleSetDefinition[]): RuleSetDefinition[] {
  return bases.filter((base, i) => !bases.slice(0, i).some((other) => isDeepStrictEqual(base, other)));
}

/** A rule that others require stays, but is no longer reported. */
function without(rules: readonly Rule[], isOmitted: (rule: Rule) => boolean): Rule[] {
  const required = new Set(rules.flatMap((rule) => (isOmitted(rule) ? [] : (rule.required ?? []).map(({ id }) => id))));
  return rules.flatMap((rule) => {
    if (!isOmitted(rule)) return [rule];
    return required.has(rule.id) ? [{ ...rule, skipReport: true, required: [] }] : [];
  });
}
