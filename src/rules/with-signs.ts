/** Which rule sets look into encoded runs by default, and their variants whose kernels also find the signs of runs. */
import { sharedWords } from './packed-strings.js';
import type { RuleSet } from './rule-set.js';
import type { Scope } from './rule.js';
import { WINDOW_GROUP_COUNT } from './tables/layout.js';

export function hasDefaultLayers({ dialect, decodesLayers }: Scope): boolean {
  return dialect === 'gitleaks' || Boolean(decodesLayers);
}

/** Whether some rules see a short decoded text in its line, as those of gitleaks do. */
export function decodesInPlace(set: RuleSet): boolean {
  return set.scopes.some(({ dialect }) => dialect);
}

const variants = new WeakMap<RuleSet, RuleSet>();

export function withSigns(set: RuleSet): RuleSet {
  let variant = variants.get(set);
  if (!variant) {
    const tables = sharedWords(set.tables.length);
    tables.set(set.tables);
    tables[WINDOW_GROUP_COUNT]! += set.signs!.groupCount;
    variants.set(set, (variant = { ...set, tables, digest: `${set.digest}-with-signs`, findsSigns: true }));
  }
  return variant;
}

/** Only for the CPU's kernels, which read nothing of a set but its tables. */
export function onlySigns(set: RuleSet): RuleSet {
  return { ...set, tables: set.signs!.tables };
}
