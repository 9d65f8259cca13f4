/** Reads the rule file that the command line names, with its bases. */
import { extname } from 'node:path';
import type { Limits } from '../limits.js';
import { checkSource } from '../rules/compile.js';
import { readRuleFile, type RuleFormat } from '../rules/read-file.js';
import type { RuleSetDefinition } from '../rules/rule.js';
import { fileSource, type SingleSource } from '../rules/source.js';
import type { RuleFileFlags } from './rule-flags.js';
import { explained } from './rule-remarks.js';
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
