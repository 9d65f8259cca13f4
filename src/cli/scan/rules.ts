/** Which rules a scan uses. */
import type { LoadedRules } from '../rule-files.js';
import { notify } from '../terminal.js';
import type { ScanFlags } from './flags.js';
import { settingsFiles, type Place } from './place.js';

/** Without a `file`, the name is that of one or more sets. */
export interface ChosenRules {
  readonly name: string;
  readonly file?: LoadedRules;
}

export async function chooseRules(flags: ScanFlags, place: Place): Promise<ChosenRules> {
  const [found] = flags.ruleset === undefined ? settingsFiles(place, '.gitleaks.toml') : [];
  const path = flags.rules ?? found;
  if (flags.rules === undefined && (flags.caseInsensitive || flags.wholeWord || flags.bytes || flags.rulesFormat))
    throw new Error(
      '--rules-format, --case-insensitive, --whole-word and --bytes are about a file: give it with --rules',
    );
  if (path === undefined && flags.ruleset === undefined && flags.gitleaksDefault !== undefined)
    notify(
      'note',
      'Using the secrets set, since no .gitleaks.toml extends --gitleaks-default. To use that file, give it with --rules',
    );
  if (path === undefined) return { name: flags.ruleset ?? 'secrets' };
  if (flags.rules === undefined) notify('note', `Using the rules in ${path}`);
  const { loadRuleFile } = await import('../rule-files.js');
  return { name: path, file: loadRuleFile(path, flags, flags.cache ? flags.cacheDir : undefined) };
}
