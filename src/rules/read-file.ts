/** Reads a rule file of any format. Compiling the definition may find more faults. */
import { readGitleaks, type Bases } from './gitleaks/extend.js';
import { readJsonRules } from './json-format.js';
import { readRuleList, type ListFormat } from './list-format.js';
import { refusedFile, type RuleFile } from './rule-text.js';
import type { MatchFlags } from './rule.js';

export type RuleFormat = 'json' | 'gitleaks' | ListFormat;

export interface ReadOptions extends Bases {
  /** For every rule of a list. */
  flags?: MatchFlags;
}

export function readRuleFile(bytes: Uint8Array, format: RuleFormat, options: ReadOptions = {}): RuleFile {
  const { flags = {} } = options;
  if (format !== 'json' && format !== 'gitleaks') return readRuleList(bytes, format, flags);
  const stray = Object.entries(flags).find(([, isSet]) => isSet);
  if (stray) return refusedFile(`\`${stray[0]}\` is for lists: in this format, each rule says how it matches`);
  return format === 'json' ? readJsonRules(bytes) : readGitleaks(bytes, options);
}
