/** The benchmark's rule sets, read from the shared data. */
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { parse as parseToml } from 'smol-toml';
import type { Rule } from '../src/rules/rule.js';

export interface BenchSet {
  readonly name: string;
  readonly rules: readonly Rule[];
  /** It hits every few bytes, so it gets a small input. */
  readonly isDense: boolean;
}

const SETS: Record<string, { isLiteral?: boolean; isDense?: boolean; caseInsensitive?: boolean }> = {
  gitleaks: {},
  noseyparker: {},
  pii: {},
  'phishing-domains': { isLiteral: true },
  'english-length-15': { isLiteral: true },
  'english-all': { isLiteral: true, isDense: true },
  date: { isDense: true, caseInsensitive: true },
};

export const SET_NAMES = Object.keys(SETS);

export function readSet(data: string, name: string): BenchSet {
  const facts = SETS[name];
  if (!facts) throw new Error(`unknown rule set ${name}: choose from ${SET_NAMES.join(', ')}`);
  const { isLiteral, isDense = false, caseInsensitive } = facts;
  const read = (extension: string): string => readFileSync(join(data, 'rules', name + extension), 'utf8');
  const patterns =
    name === 'gitleaks'
      ? (parseToml(read('.toml')).rules as { regex?: string }[]).flatMap((rule) => rule.regex ?? [])
      : [...new Set(read('.txt').split('\n').filter(Boolean))];
  const rules = patterns.map((pattern, i) => ({
    id: `r${i + 1}`,
    [isLiteral ? 'literal' : 'regex']: pattern,
    ...(caseInsensitive && { caseInsensitive }),
  }));
  return { name, rules, isDense };
}
