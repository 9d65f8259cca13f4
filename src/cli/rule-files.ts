/** Reads the rule file that the command line names, with its bases. */
import { hash } from 'node:crypto';
import { extname } from 'node:path';
import type { Limits } from '../base/limits.js';
import { readCached } from '../compiler/cache.js';
import { checkSource } from '../rules/compile.js';
import { readRuleFile, type RuleFormat } from '../rules/read-file.js';
import type { RuleSetDefinition } from '../rules/rule.js';
import { fileSource, type SingleSource } from '../rules/source.js';
import type { RuleFileFlags } from './rule-flags.js';
import { withErrorsPrinted } from './rule-remarks.js';
import { readUserFile, type ReadFile } from './user-files.js';

export interface LoadedRules {
  readonly source: SingleSource;
  /** The file and its bases. */
  readonly paths: readonly string[];
}

interface ParsedRules {
  readonly source: SingleSource;
  /** One that could not be read has no digest. */
  readonly bases: { path: string; digest?: string }[];
}

const digestOf = (content: Buffer): string => hash('sha256', content);

const FORMAT_OF_EXTENSION: Record<string, RuleFormat> = { '.toml': 'gitleaks', '.json': 'json' };

export function loadRuleFile(
  path: string,
  flags: RuleFileFlags & Limits,
  cacheDir?: string,
  readFile: ReadFile = readUserFile,
): LoadedRules {
  const readRules = (name: string): Buffer => readFile(name, 'The rule file');
  const { caseInsensitive = false, bytes = false, wholeWord = false, gitleaksDefault } = flags;
  const matchFlags = { caseInsensitive, bytes, wholeWord };
  const file = readRules(path);
  const format = flags.rulesFormat ?? FORMAT_OF_EXTENSION[extname(path).toLowerCase()];
  if (!format)
    throw new Error(`Say what ${path} holds, with --rules-format literals, regexes, indicators, gitleaks or json`);
  if (format !== 'json' && format !== 'gitleaks') return { source: { file, format, flags: matchFlags }, paths: [path] };

  const read = (): ParsedRules => {
    const bases: ParsedRules['bases'] = [];
    function readPath(base: string): Buffer {
      const entry: ParsedRules['bases'][number] = { path: base };
      bases.push(entry);
      const content = readRules(base);
      entry.digest = digestOf(content);
      return content;
    }
    function defaultBase(): RuleSetDefinition | undefined {
      if (gitleaksDefault === undefined) return undefined;
      const source = fileSource(readRuleFile(readPath(gitleaksDefault), 'gitleaks', { readPath }));
      return withErrorsPrinted(gitleaksDefault, () => checkSource(source, false, flags)).definition;
    }
    return { source: fileSource(readRuleFile(file, format, { flags: matchFlags, readPath, defaultBase })), bases };
  };
  // Reading a gitleaks file parses each of its regexes, which would be much of a small scan's time.
  const facts = [digestOf(file), matchFlags, gitleaksDefault, flags.maxPattern, flags.maxRegexes];
  const isCurrent = ({ bases }: ParsedRules): boolean =>
    bases.every((base) => digestOf(readRules(base.path)) === base.digest);
  const { source, bases } = format === 'json' ? read() : readCached(facts, cacheDir, read, isCurrent);
  return { source, paths: [path, ...bases.map((base) => base.path)] };
}
