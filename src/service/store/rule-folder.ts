/** Rule files that the service reads when it starts. */
import { readFile, stat } from 'node:fs/promises';
import { join } from 'node:path';
import type { Logger } from 'pino';
import { asError, ServiceError } from '../../base/errors.js';
import { describeLimit, type Limits } from '../../base/limits.js';
import { storedDefinition } from '../../rules/compile.js';
import { listRuleFolder, type FolderListing } from '../../rules/folder.js';
import { ENDINGS, formatOfName, isList } from '../../rules/formats.js';
import type { NamedFile } from '../../rules/read-file.js';
import { storedSource, type SingleSource } from '../../rules/source.js';
import type { RuleSetStore } from './rule-sets.js';
import { GITLEAKS_BASE, MAX_SET_NAME, SET_NAME } from './set-names.js';

const MAX_ERRORS_SHOWN = 20;

/** A file of the folder, or a folder within it. */
interface FolderSet {
  readonly name: string;
  readonly path: string;
  readonly files: FolderListing['files'];
}

function setsIn(folder: string): { sets: FolderSet[]; ignored: string[] } {
  const { files, ignored } = listRuleFolder(folder);
  const unclear = ignored.find((name) => /^[^/]*\.txt$/i.test(name));
  if (unclear)
    throw new Error(`the name ${JSON.stringify(unclear)} gives no format: end it with ${ENDINGS.join(', ')}`);
  const topOf = (name: string): string => name.split('/', 1)[0]!;
  const sets = [...new Set(files.map(({ name }) => topOf(name)))].map((top) => {
    const own = files.filter(({ name }) => topOf(name) === top);
    return { name: own[0]!.name === top ? formatOfName(top)!.stem : top, path: join(folder, top), files: own };
  });
  return { sets, ignored };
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
      const source = storedSource(
        await store.resolve([{ name: gitleaksDefault, bytes: file, format: 'gitleaks' }]),
        false,
        0,
      );
      return { ...source, ruleCount: storedDefinition(source, limits).rules.length };
    });
  }
  if (!rulesDir) return;
  const { sets, ignored } = await explained(`--rules-dir ${rulesDir}`, async () => setsIn(rulesDir));
  if (ignored.length > 0)
    log.warn({ files: ignored }, 'These files in --rules-dir have no known ending, and are ignored');

  const waiting = new Set(sets);
  /** Adds those of that name, each after its bases. */
  async function add(wanted: string): Promise<void> {
    for (const set of sets) {
      if (set.name !== wanted || !waiting.delete(set)) continue;
      const subject = `In --rules-dir, ${JSON.stringify(set.path)}`;
      const source = await explained(subject, () => sourceOf(set, rulesDir!, store, limits));
      for (const base of ('json' in source && source.extends) || []) await add(base);
      const [format, another] = new Set(set.files.map((file) => file.format));
      const { warnings } = await explained(subject, () =>
        store.addReadOnly(wanted, source, another ? undefined : format),
      );
      if (warnings.length > 0)
        log.warn({ ruleset: wanted, warnings: warnings.length }, 'A set from --rules-dir has warnings');
    }
  }
  // A gitleaks file needs that one as soon as it is read.
  for (const name of [GITLEAKS_BASE, ...sets.map((set) => set.name)]) await add(name);
}

async function sourceOf(set: FolderSet, folder: string, store: RuleSetStore, limits: Limits): Promise<SingleSource> {
  if (!SET_NAME.test(set.name) || set.name.length > MAX_SET_NAME) {
    throw new Error(`a set's name has at most ${MAX_SET_NAME} letters, digits, \`_\`, \`.\` and \`-\``);
  }
  const files: NamedFile[] = [];
  for (const file of set.files) files.push({ ...file, bytes: await readWithinLimit(join(folder, file.name), limits) });
  const { bytes, format } = files[0]!;
  return files.length === 1 && isList(format) ? { file: bytes, format, flags: {} } : store.resolve(files);
}
