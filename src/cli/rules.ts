/** `hitstream rules check`. */
import type { Command } from 'commander';
import { DEFAULT_LIMITS, type Limits } from '../base/limits.js';
import { addFlags, limitFlags } from './flags.js';
import { ruleFileFlags, type RuleFileFlags } from './rule-flags.js';

const RULE_LIMITS = ['maxPattern', 'maxRegexes', 'maxLiterals'];

export function addRulesCommand(program: Command): void {
  const command = program
    .command('rules')
    .description('Works with rule files.')
    .command('check')
    .description(
      'Reports the errors in a rule file, and the rules that will be slow. Exits with 2 if there are errors.',
    )
    .argument('<file>');
  addFlags(command, { Rules: ruleFileFlags(), Limits: limitFlags((name) => RULE_LIMITS.includes(name)) });
  command.action(async (path: string, flags: RuleFileFlags & Partial<Limits>) => {
    const { checkRuleFile } = await import('./rules-check.js');
    process.exitCode = checkRuleFile(path, { ...DEFAULT_LIMITS, ...flags });
  });
}
