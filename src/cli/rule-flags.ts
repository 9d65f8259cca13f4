/** The flags that say how a rule file is read. */
import type { Option } from 'commander';
import { RULE_FORMATS, type RuleFormat } from '../rules/formats.js';
import type { MatchFlags } from '../rules/rule.js';
import { flag } from './flags.js';

export interface RuleFileFlags extends MatchFlags {
  rulesFormat?: RuleFormat;
  gitleaksDefault?: string;
}

export function ruleFileFlags(): Option[] {
  return [
    flag('--rules-format <format>', 'needed unless the ending of the file gives it').choices(RULE_FORMATS),
    flag('--case-insensitive', "a list's rules ignore case"),
    flag('--whole-word', "a list's rules match whole words only"),
    flag('--bytes', "a list's rules take each byte as a character"),
    flag('--gitleaks-default <file>', "gitleaks' default rules, for a file with extend.useDefault"),
  ];
}
