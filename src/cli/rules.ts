/** `hitstream rules check` and `hitstream rules test`. */
import type { Command } from 'commander';
import { DEFAULT_LIMITS, type Limits } from '../base/limits.js';
import { addFlags, limitFlags } from './flags.js';
import { ruleFileFlags, type RuleFileFlags } from './rule-flags.js';

const RULE_LIMITS = ['maxPattern', 'maxRegexes', 'maxLiterals'];

type Action = (path: string, flags: RuleFileFlags & Limits) => number;

export function addRulesCommand(program: Command): void {
  const rules = program.command('rules').description('Works with rule files.');
  function add(name: string, description: string, load: () => Promise<Action>): void {
    const command = rules.command(name).description(description).argument('<path>', 'a rule file, or a folder of them');
    addFlags(command, { Rules: ruleFileFlags(), Limits: limitFlags((limit) => RULE_LIMITS.includes(limit)) });
    command.action(async (path: string, flags: RuleFileFlags & Partial<Limits>) => {
      process.exitCode = (await load())(path, { ...DEFAULT_LIMITS, ...flags });
    });
  }
  add(
    'check',
    'Reports the errors in a rule file, and the rules that will be slow. Exits with 2 if there are errors.',
    async () => (await import('./rules-check.js')).checkRuleFile,
  );
  add(
    'test',
    'Tries each rule on its examples and negative examples. Exits with 1 if one fails, and with 2 if there are errors.',
    async () => (await import('./rules-test.js')).testRuleFile,
  );
}
