/** Reads the rule file or folder that the command line names, with its bases. */
import { hash } from 'node:crypto';
import { statSync } from 'node:fs';
import { basename, join } from 'node:path';
import { explaining } from '../base/errors.js';
import type { Limits } from '../base/limits.js';
import { readCached } from '../compiler/cache.js';
import { checkSource } from '../rules/compile.js';
import { listRuleFolder, type FolderListing } from '../rules/folder.js';
import { ENDINGS, formatOfName, isList, RULE_FORMATS, type RuleFormat } from '../rules/formats.js';
import { readRuleFile, readRuleFiles, type NamedFile } from '../rules/read-file.js';
import type { RuleSetDefinition } from '../rules/rule.js';
import { fileSource, type SingleSource } from '../rules/source.js';
import type { RuleFileFlags } from './rule-flags.js';
import { withErrorsPrinted } from './rule-remarks.js';
import { notify } from './terminal.js';
import { readUserFile, reasonOf, type ReadFile } from './user-files.js';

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

const digestOf = (content: Uint8Array): string => hash('sha256', content);

export function loadRuleFile(
  path: string,
  flags: RuleFileFlags & Limits,
  cacheDir?: string,
  readFile: ReadFile = readUserFile,
): LoadedRules {
  const readRules = (name: string): Buffer => readFile(name, 'The rule file');
  const { caseInsensitive = false, bytes = false, wholeWord = false, gitleaksDefault } = flags;
  const matchFlags = { caseInsensitive, bytes, wholeWord };
  const isFolder = statSync(path, { throwIfNoEntry: false })?.isDirectory() ?? false;
  // The working tree would say which files there are, so a change could remove some.
  if (isFolder && readFile !== readUserFile)
    throw new Error(`With --untrusted, --rules takes a file, and ${path} is a folder`);
  const pathOf = (name: string): string => (isFolder ? join(path, name) : name);
  const listed = isFolder
    ? filesIn(path, flags.rulesFormat)
    : [{ name: path, format: flags.rulesFormat ?? formatOfName(basename(path))?.format }];
  const files = listed.map(({ name, format }): NamedFile => {
    const bytes = readRules(pathOf(name));
    if (!format) throw new Error(`Say what ${path} holds, with --rules-format ${RULE_FORMATS.join(', ')}`);
    return { name, bytes, format };
  });
  const paths = files.map(({ name }) => pathOf(name));
  const { bytes: file, format } = files[0]!;
  if (files.length === 1 && isList(format)) return { source: { file, format, flags: matchFlags }, paths };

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
    return { source: fileSource(readRuleFiles(files, { flags: matchFlags, readPath, defaultBase })), bases };
  };
  // Parsing YAML, or each regex of a gitleaks file, would be much of a small scan's time.
  const facts = [
    files.map((one) => ({ ...one, bytes: digestOf(one.bytes) })),
    matchFlags,
    gitleaksDefault,
    flags.maxPattern,
    flags.maxRegexes,
  ];
  const isCurrent = ({ bases }: ParsedRules): boolean =>
    bases.every((base) => digestOf(readRules(base.path)) === base.digest);
  const { source, bases } =
    files.length === 1 && format === 'json' ? read() : readCached(facts, cacheDir, read, isCurrent);
  return { source, paths: [...paths, ...bases.map((base) => base.path)] };
}

function filesIn(folder: string, format: RuleFormat | undefined): FolderListing['files'] {
  const { files, ignored } = explaining(
    `The rules in ${folder} cannot be read`,
    () => listRuleFolder(folder, format),
    reasonOf,
  );
  if (files.length === 0)
    throw new Error(`${folder} has no rule file: give --rules-format, or use the endings ${ENDINGS.join(', ')}`);
  if (ignored.length > 0)
    notify('warning', `These files in ${folder} have no known ending, and are ignored: ${ignored.join(', ')}`);
  return files;
}
