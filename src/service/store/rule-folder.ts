/** Rule files that the service reads when it starts. */
import { readdir, readFile, stat } from 'node:fs/promises';
import { join } from 'node:path';
import type { Logger } from 'pino';
import { asError, ServiceError } from '../../base/errors.js';
import { describeLimit, type Limits } from '../../base/limits.js';
import { storedDefinition } from '../../rules/compile.js';
import { LIST_FORMATS } from '../../rules/list-format.js';
import type { RuleFormat } from '../../rules/read-file.js';
import { storedSource } from '../../rules/source.js';
import type { RuleSetStore } from './rule-sets.js';
import { GITLEAKS_BASE, MAX_SET_NAME, SET_NAME } from './set-names.js';

const FORMAT_OF_ENDING: Record<string, RuleFormat> = {
  '.toml': 'gitleaks',
  '.json': 'json',
  ...Object.fromEntries(LIST_FORMATS.flatMap((format) => [`.${format}`, `.${format}.txt`].map((end) => [end, format]))),
};
const ENDINGS = Object.keys(FORMAT_OF_ENDING);
const MAX_ERRORS_SHOWN = 20;

interface FolderFile {
  readonly name: string;
  readonly path: string;
  readonly format: RuleFormat;
}

/** Passes over folders and hidden files, such as those of a mounted Kubernetes volume. */
async function listRuleFolder(folder: string): Promise<{ files: FolderFile[]; ignored: string[] }> {
  const files: FolderFile[] = [];
  const ignored: string[] = [];
  for (const entry of (await readdir(folder)).sort()) {
    const path = join(folder, entry);
    if (entry.startsWith('.') || !(await stat(path)).isFile()) continue;
    const ending = ENDINGS.find((end) => entry.toLowerCase().endsWith(end));
    if (ending) files.push({ name: entry.slice(0, -ending.length), path, format: FORMAT_OF_ENDING[ending]! });
    else if (!entry.toLowerCase().endsWith('.txt')) ignored.push(entry);
    else throw new Error(`the name ${JSON.stringify(entry)} gives no format: end it with ${ENDINGS.join(', ')}`);
  }
  return { files, ignored };
}

async function readWithinLimit(path: string, limits: Limits): Promise<Uint8Array> {
  if ((await stat(path)).size > limits.maxRuleFile)
    throw new Error(`it passes ${describeLimit(limits, 'maxRuleFile')}`);
  return readFile(path);
}

/** Makes a failure one that an operator can act on without an API's `errors` to read. */
async function explained<T>(subject: string, work: () => Promise<T>): Promise<T> {
  try {
    return await work();
  } catch (error) {
    const faults = (error instanceof ServiceError && error.errors) || [];
    const lines = faults
      .slice(0, MAX_ERRORS_SHOWN)
      .map(({ ruleId, message }) => `\n  ${JSON.stringify(ruleId)}: ${message}`);
    if (faults.length > lines.length) lines.push(`\n  and ${faults.length - lines.length} more`);
    throw new Error(`${subject} cannot be used:${lines.join('') || ` ${asError(error).message}`}`, { cause: error });
  }
}

export interface RuleFileSettings {
  readonly rulesDir?: string | undefined;
  readonly gitleaksDefault?: string | undefined;
  readonly limits: Limits;
}

/** Any fault stops the start, since a service without some of its rules would look sound. */
export async function loadRuleFiles(store: RuleSetStore, settings: RuleFileSettings, log: Logger): Promise<void> {
  const { rulesDir, gitleaksDefault, limits } = settings;
  if (gitleaksDefault) {
    store.gitleaksDefault = await explained(`--gitleaks-default ${gitleaksDefault}`, async () => {
      const file = await readWithinLimit(gitleaksDefault, limits);
      const source = storedSource(await store.resolve(file, 'gitleaks'), false, 0);
      return { ...source, ruleCount: storedDefinition(source, limits).rules.length };
    });
  }
  if (!rulesDir) return;
  const { files, ignored } = await explained(`--rules-dir ${rulesDir}`, () => listRuleFolder(rulesDir));
  if (ignored.length > 0)
    log.warn({ files: ignored }, 'These files in --rules-dir have no known ending, and are ignored');
  // The others may extend that one.
  files.sort((a, b) => Number(b.name === GITLEAKS_BASE) - Number(a.name === GITLEAKS_BASE));
  for (const { name, path, format } of files) {
    const { warnings } = await explained(`In --rules-dir, ${JSON.stringify(path)}`, async () => {
      if (!SET_NAME.test(name) || name.length > MAX_SET_NAME) {
        throw new Error(`a set's name has at most ${MAX_SET_NAME} letters, digits, \`_\`, \`.\` and \`-\``);
      }
      const file = await readWithinLimit(path, limits);
      const isList = format !== 'json' && format !== 'gitleaks';
      return store.addReadOnly(name, isList ? { file, format, flags: {} } : await store.resolve(file, format));
    });
    if (warnings.length > 0)
      log.warn({ ruleset: name, warnings: warnings.length }, 'A set from --rules-dir has warnings');
  }
}
