/** The flags that say how a rule file is read. */
import type { Option } from 'commander';
import type { RuleFormat } from '../rules/read-file.js';
import type { MatchFlags } from '../rules/rule.js';
import { flag } from './flags.js';

export interface RuleFileFlags extends MatchFlags {
  rulesFormat?: RuleFormat;
  gitleaksDefault?: string;
}

const RULE_FORMATS: RuleFormat[] = ['gitleaks', 'json', 'literals', 'regexes', 'indicators'];

export function ruleFileFlags(): Option[] {
  return [
    flag('--rules-format <format>', 'needed unless the file is .toml or .json').choices(RULE_FORMATS),
    flag('--case-insensitive', "a list's rules ignore case"),
    flag('--whole-word', "a list's rules match whole words only"),
    flag('--bytes', "a list's rules take each byte as a character"),
    flag('--gitleaks-default <file>', "gitleaks' default rules, for a file with extend.useDefault"),
  ];
}
