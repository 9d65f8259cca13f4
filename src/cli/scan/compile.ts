/** Compiles the chosen rules, or finds them in the cache. */
import { compileCached } from '../../compiler/cache.js';
import { BUILT_IN_SETS } from '../../rules/built-in/index.js';
import type { RuleSet } from '../../rules/rule-set.js';
import { jsonSource, packSource, type RuleSource } from '../../rules/source.js';
import { printRemarks, withErrorsPrinted } from '../rule-remarks.js';
import type { ScanFlags } from './flags.js';
import type { ChosenRules } from './rules.js';

export function compileChosen({ name, file }: ChosenRules, flags: ScanFlags): RuleSet {
  const request = {
    source: file?.source ?? builtInSource(name),
    skipInvalid: flags.skipInvalid ?? false,
    limits: flags,
  };
  const { set, rejected, warnings } = withErrorsPrinted(name, () =>
    compileCached(request, flags.cache ? flags.cacheDir : undefined),
  );
  printRemarks(name, rejected, warnings);
  return set;
}

function builtInSource(names: string): RuleSource {
  const members = [...new Set(names.split(','))].map((name) => {
    if (!Object.hasOwn(BUILT_IN_SETS, name)) {
      const known = Object.keys(BUILT_IN_SETS).join(' and ');
      throw new Error(
        `There is no rule set named "${name}": ${known} are built in, and others need --server or --rules`,
      );
    }
    return { name, source: jsonSource(BUILT_IN_SETS[name]!), ruleCount: BUILT_IN_SETS[name]!.rules.length };
  });
  if (members.length === 1) return members[0]!.source;
  return { members: members.map(({ source, ...member }) => ({ ...member, ...packSource(source, false) })) };
}
