/** Which rules a scan uses. */
import { existsSync } from 'node:fs';
import type { RuleSet } from '../../rules/rule-set.js';
import type { RangeBase } from '../git/base.js';
import type { LoadedRules } from '../rule-files.js';
import { notify } from '../terminal.js';
import { readUserFile, type ReadFile } from '../user-files.js';
import type { ScanFlags } from './flags.js';
import { settingsFiles, type Place } from './place.js';

/** Without a `file`, the name is that of one or more sets. */
export interface ChosenRules {
  readonly name: string;
  readonly file?: LoadedRules;
  /** Rules that the command made itself, for a scan in this process. */
  readonly set?: RuleSet;
}

interface RuleFile {
  readonly path: string;
  readonly read: ReadFile;
}

const INLINE_CONFIG = 'GITLEAKS_CONFIG_TOML';

export async function chooseRules(flags: ScanFlags, place: Place, base: RangeBase | undefined): Promise<ChosenRules> {
  const { rules, ruleset } = flags;
  if (rules === undefined && (flags.caseInsensitive || flags.wholeWord || flags.bytes || flags.rulesFormat))
    throw new Error(
      '--rules-format, --case-insensitive, --whole-word and --bytes are about a file: give it with --rules',
    );
  if (ruleset !== undefined) return { name: ruleset };
  const read = readerFor(flags, base);
  const file = rules === undefined ? (namedByVariable(read) ?? foundIn(place, flags, base)) : { path: rules, read };
  if (!file && flags.gitleaksDefault !== undefined)
    notify(
      'note',
      'Using the secrets set, since no .gitleaks.toml extends --gitleaks-default. To use that file, give it with --rules',
    );
  if (!file) return { name: 'secrets' };
  const { loadRuleFile } = await import('../rule-files.js');
  const fileFlags = rules === undefined ? { ...flags, rulesFormat: 'gitleaks' as const } : flags;
  return {
    name: file.path,
    file: loadRuleFile(file.path, fileFlags, flags.cache ? flags.cacheDir : undefined, file.read),
  };
}

/** For the files that the user names. */
export function readerFor({ untrusted }: ScanFlags, base: RangeBase | undefined): ReadFile {
  return untrusted && base ? base.read : readUserFile;
}

/** In gitleaks' order. */
function namedByVariable(read: ReadFile): RuleFile | undefined {
  const { GITLEAKS_CONFIG: path, [INLINE_CONFIG]: text } = process.env;
  if (path) {
    notify('note', `Using the rules in ${path}, which GITLEAKS_CONFIG names`);
    return { path, read };
  }
  if (!text) return undefined;
  notify('note', `Using the rules in ${INLINE_CONFIG}`);
  return { path: INLINE_CONFIG, read: (name, role) => (name === INLINE_CONFIG ? Buffer.from(text) : read(name, role)) };
}

function foundIn(place: Place, { untrusted }: ScanFlags, base: RangeBase | undefined): RuleFile | undefined {
  for (const path of settingsFiles(place, '.gitleaks.toml')) {
    if (base ? base.find(path) : !untrusted && existsSync(path)) {
      notify('note', `Using the rules in ${path}${base ? ", as of the range's base" : ''}`);
      return { path, read: base?.read ?? readUserFile };
    }
    if (existsSync(path))
      notify('note', `Not using ${path}, ${base ? "which the range's base lacks" : 'because of --untrusted'}`);
  }
  return undefined;
}
