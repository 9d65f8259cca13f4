/** Reads the rule file that the command line names, with its bases, and says what is wrong with it. */
import { extname } from 'node:path';
import { ServiceError, type RuleError } from '../errors.js';
import type { Limits } from '../limits.js';
import { checkSource } from '../rules/compile.js';
import { readRuleFile, type RuleFormat } from '../rules/read-file.js';
import { WHOLE_FILE } from '../rules/rule-text.js';
import type { RuleSetDefinition, RuleWarning } from '../rules/rule.js';
import { fileSource, type SingleSource } from '../rules/source.js';
import type { RuleFileFlags } from './rule-flags.js';
import { counted, notify } from './terminal.js';
import { readUserFile } from './user-files.js';

export interface LoadedRules {
  readonly source: SingleSource;
  /** The file and its bases. */
  readonly paths: readonly string[];
}

const FORMAT_OF_EXTENSION: Record<string, RuleFormat> = { '.toml': 'gitleaks', '.json': 'json' };

export function loadRuleFile(path: string, flags: RuleFileFlags & Limits): LoadedRules {
  const { caseInsensitive = false, bytes = false, wholeWord = false, gitleaksDefault } = flags;
  const matchFlags = { caseInsensitive, bytes, wholeWord };
  const paths: string[] = [];
  const readPath = (file: string): Buffer => (paths.push(file), readUserFile(file, 'The rule file'));
  const file = readPath(path);
  const format = flags.rulesFormat ?? FORMAT_OF_EXTENSION[extname(path).toLowerCase()];
  if (!format)
    throw new Error(`Say what ${path} holds, with --rules-format literals, regexes, indicators, gitleaks or json`);
  if (format !== 'json' && format !== 'gitleaks') return { source: { file, format, flags: matchFlags }, paths };

  function defaultBase(): RuleSetDefinition | undefined {
    if (gitleaksDefault === undefined) return undefined;
    const source = fileSource(readRuleFile(readPath(gitleaksDefault), 'gitleaks', { readPath }));
    return explained(gitleaksDefault, () => checkSource(source, false, flags)).definition;
  }
  return { source: fileSource(readRuleFile(file, format, { flags: matchFlags, readPath, defaultBase })), paths };
}

/** Runs what may find the rules invalid, and prints every error. */
export function explained<T>(path: string, check: () => T): T {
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

export function describeRemark(path: string, remark: RuleError | RuleWarning): string {
  const rule = remark.ruleId === WHOLE_FILE ? '' : ` ${remark.ruleId}:`;
  const place = 'offset' in remark && remark.offset > 0 ? ` (at byte ${remark.offset} of the pattern)` : '';
  return `${path}:${rule} ${remark.message}${place}`;
}
