/** Compiles a rule file, and prints all that can be said about it. */
import { ServiceError, type RuleError } from '../base/errors.js';
import type { Limits } from '../base/limits.js';
import { adviseOn } from '../rules/advice.js';
import { compileRules, type Compiled } from '../rules/compile.js';
import { loadRuleFile } from './rule-files.js';
import type { RuleFileFlags } from './rule-flags.js';
import { describeRemark } from './rule-remarks.js';
import { counted, escapeControls, EXIT, labelled, paintFor } from './terminal.js';

/** Gives the exit status. */
export function checkRuleFile(path: string, flags: RuleFileFlags & Limits): number {
  const { source } = loadRuleFile(path, flags);
  let compiled: Compiled | undefined;
  let errors: readonly RuleError[];
  try {
    // The good rules get their advice too.
    compiled = compileRules({ source, skipInvalid: true, limits: flags });
    errors = compiled.rejected;
  } catch (error) {
    if (!(error instanceof ServiceError) || !error.errors?.length) throw error;
    errors = error.errors;
  }
  const warnings = compiled ? [...compiled.warnings, ...adviseOn(compiled.set)] : [];
  const paint = paintFor(process.stdout);
  const counts = [
    counted(compiled?.set.traits.length ?? 0, 'valid rule'),
    counted(errors.length, 'error'),
    counted(warnings.length, 'warning'),
  ];
  const lines = [
    ...errors.map((error) => labelled(paint, 'error', describeRemark(path, error))),
    ...warnings.map((warning) => labelled(paint, 'warning', describeRemark(path, warning))),
    `${escapeControls(path)}: ${counts.join(', ')}\n`,
  ];
  process.stdout.write(lines.join(''));
  return errors.length > 0 ? EXIT.error : EXIT.clean;
}
