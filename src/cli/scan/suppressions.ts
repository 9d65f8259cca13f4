/** Known hits: `--ignore`, a baseline, and `.gitleaksignore`. */
import { existsSync } from 'node:fs';
import { dirname, relative, resolve } from 'node:path';
import type { Hit } from '../../protocol/hit.js';
import { decodeRuleText } from '../../rules/rule-text.js';
import type { RangeBase } from '../git/base.js';
import { notify } from '../terminal.js';
import { readUserFile } from '../user-files.js';
import { parseBaseline } from './baseline-file.js';
import { BaselineUpdate } from './baseline-update.js';
import type { Selection } from './files.js';
import type { ScanFlags } from './flags.js';
import { KnownHits } from './known-hits.js';
import { settingsFiles, type Place } from './place.js';
import { readerFor } from './rules.js';

/** Each is there only if it has work to do. */
export interface Suppressions {
  readonly known?: KnownHits;
  /** By a `.gitleaksignore`. */
  readonly isListed?: (hit: Hit) => boolean;
  readonly update?: BaselineUpdate;
}

export function suppressionsOf(flags: ScanFlags, selection: Selection, base: RangeBase | undefined): Suppressions {
  const { ignore = [], baseline, updateBaseline, untrusted } = flags;
  const { place } = selection;
  if (updateBaseline && baseline === undefined) throw new Error('--update-baseline needs --baseline FILE');
  if (updateBaseline && untrusted) throw new Error('--update-baseline would accept the hits of --untrusted changes');
  const isNew = baseline === undefined || (updateBaseline === true && !existsSync(baseline));
  const saved = isNew ? [] : parseBaseline(readerFor(flags, base)(baseline, 'The baseline'), baseline);
  const entries = [...saved, ...ignore.map((fingerprint) => ({ fingerprint }))];
  const paths = untrusted ? [] : settingsFiles(place, '.gitleaksignore', place.namedFolders);
  const ignoreFiles = paths.filter((path) => existsSync(path)).map((path) => readIgnoreFile(path, place));
  return {
    ...(entries.length > 0 && { known: new KnownHits(entries) }),
    ...(ignoreFiles.length > 0 && { isListed: (hit: Hit) => ignoreFiles.some((lists) => lists(hit)) }),
    ...(updateBaseline && { update: new BaselineUpdate(saved, flags, selection) }),
  };
}

/** An entry names a file from the ignore file's own folder, or as the scan names it. */
function readIgnoreFile(path: string, place: Place): (hit: Hit) => boolean {
  notify('note', `Ignoring the findings listed in ${path}`);
  const { lines } = decodeRuleText(readUserFile(path, 'The file'));
  const entries = new Set(lines.map((line) => line.trim().replaceAll('\\', '/').replace(/^\.\//, '')));
  const folder = resolve(dirname(path));
  return ({ input, ruleId, line, end, commit }) =>
    [input, relative(folder, resolve(place.base, input))].some((name) => {
      // For gitleaks, a hit on the path alone is on line 0.
      const entry = `${name}:${ruleId}:${end === 0 ? 0 : line}`.replaceAll('\\', '/');
      return (
        (entries.has(entry) && !entry.startsWith('#')) || (commit !== undefined && entries.has(`${commit}:${entry}`))
      );
    });
}
