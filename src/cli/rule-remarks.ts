/** Says what is wrong with a rule file. */
import { ServiceError, type RuleError } from '../base/errors.js';
import { WHOLE_FILE } from '../rules/rule-text.js';
import type { RuleWarning } from '../rules/rule.js';
import { counted, notify } from './terminal.js';

/** Runs what may find the rules invalid, and prints every error. */
export function withErrorsPrinted<T>(path: string, check: () => T): T {
  try {
    return check();
  } catch (error) {
    if (!(error instanceof ServiceError) || !error.errors?.length) throw error;
    for (const fault of error.errors) notify('error', describeRemark(path, fault));
    throw new Error(`${path} has ${counted(error.errors.length, 'error')}`, { cause: error });
  }
}

export function printRemarks(path: string, rejected: readonly RuleError[], warnings: readonly RuleWarning[]): void {
  for (const fault of rejected) notify('warning', `${describeRemark(path, fault)}; the rule is left out`);
  for (const warning of warnings) notify('warning', describeRemark(path, warning));
}

export function describeRemark(path: string, remark: RuleWarning & Partial<RuleError>): string {
  const rule = remark.ruleId === WHOLE_FILE ? '' : ` ${remark.ruleId}:`;
  const place = remark.offset ? ` (at byte ${remark.offset} of the pattern)` : '';
  return `${path}:${rule} ${remark.message}${place}`;
}
