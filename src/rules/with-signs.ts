/** Which rule sets look into encoded runs by default, and their variants whose kernels also find the signs of runs. */
import { sharedWords } from './packed-strings.js';
import type { RuleSet } from './rule-set.js';
import type { Scope } from './rule.js';
import { AT_WINDOWS, GROUP_WORDS, ROOT_COUNT, WINDOW_GROUP_COUNT } from './tables/layout.js';

export function hasDefaultLayers({ dialect, decodesLayers }: Scope): boolean {
  return dialect === 'gitleaks' || Boolean(decodesLayers);
}

/** Whether some rules see a short decoded text in its line, as those of gitleaks do. */
export function decodesInPlace(set: RuleSet): boolean {
  return set.scopes.some(({ dialect }) => dialect);
}

const variants = { with: new WeakMap<RuleSet, RuleSet>(), only: new WeakMap<RuleSet, RuleSet>() };

function variantOf(set: RuleSet, kind: keyof typeof variants, change: (tables: Uint32Array) => void): RuleSet {
  let variant = variants[kind].get(set);
  if (!variant) {
    const tables = sharedWords(set.tables.length);
    tables.set(set.tables);
    change(tables);
    variants[kind].set(set, (variant = { ...set, tables, digest: `${set.digest}-${kind}-signs`, findsSigns: true }));
  }
  return variant;
}

export function withSigns(set: RuleSet): RuleSet {
  return variantOf(set, 'with', (tables) => (tables[WINDOW_GROUP_COUNT]! += set.signs!.groupCount));
}

/** Takes the variant with signs, and gives one that finds nothing else, nor the keyed signs. */
export function onlySigns(set: RuleSet): RuleSet {
  return variantOf(set, 'only', (tables) => {
    const { groupCount } = set.signs!;
    tables[AT_WINDOWS]! += GROUP_WORDS * (tables[WINDOW_GROUP_COUNT]! - groupCount);
    tables[WINDOW_GROUP_COUNT] = groupCount;
    tables[ROOT_COUNT] = 0;
  });
}
