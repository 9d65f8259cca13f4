/** The benchmark's rule sets, read from the shared data. */
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { parse as parseToml } from 'smol-toml';
import { BUILT_IN_SETS } from '../src/rules/built-in/index.js';
import type { Rule } from '../src/rules/rule.js';

export const SPARSE_SETS = ['gitleaks', 'phishing-domains', 'pii', 'noseyparker'] as const;
/** They hit every few bytes, so they get a small input. */
export const DENSE_SETS = ['date', 'english-all'] as const;
/** Bare patterns, which every peer can take too. */
export type PatternSet = (typeof SPARSE_SETS)[number] | (typeof DENSE_SETS)[number];

/** Sets that the service reads from a file, with all that its format means. */
export const RULE_FILES = {
  'gitleaks-toml': { file: 'gitleaks.toml', format: 'gitleaks' },
  'phishing-indicators': { file: 'phishing-domains.txt', format: 'indicators' },
} as const;
export type FileSet = keyof typeof RULE_FILES;

export const isFileSet = (name: string): name is FileSet => name in RULE_FILES;

export const readRuleFile = (data: string, file: string): Buffer => readFileSync(join(data, 'rules', file));

export function readRules(data: string, name: PatternSet | 'built-in pii'): readonly Rule[] {
  if (name === 'built-in pii') return BUILT_IN_SETS.pii!.rules;
  const read = (extension: string): string => readRuleFile(data, name + extension).toString();
  const patterns =
    name === 'gitleaks'
      ? (parseToml(read('.toml')).rules as { regex?: string }[]).flatMap((rule) => rule.regex ?? [])
      : [...new Set(read('.txt').split('\n').filter(Boolean))];
  const syntax = name === 'phishing-domains' || name === 'english-all' ? 'literal' : 'regex';
  return patterns.map((pattern, i) => ({
    id: `r${i + 1}`,
    [syntax]: pattern,
    ...(name === 'date' && { caseInsensitive: true }),
  }));
}
