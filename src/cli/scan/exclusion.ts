/** What a scan leaves out: `--exclude`, and its own rules, baseline and report, which are full of what looks like hits. */
import { realpathSync } from 'node:fs';
import { draftOf } from '../report/output-file.js';
import type { ScanFlags } from '../scan.js';
import type { Selection } from './files.js';
import { globMatcher } from './glob.js';
import { nameOf, type Place } from './place.js';
import type { ChosenRules } from './rules.js';

export function exclusionOf(flags: ScanFlags, rules: ChosenRules, place: Place): Selection['isExcluded'] {
  const { baseline, output, exclude = [] } = flags;
  const namesOf = (path: string): string[] => [nameOf(place, path), nameOf(place, followLinks(path))];
  const own = new Set([...(rules.file?.paths ?? []), ...(baseline === undefined ? [] : [baseline])].flatMap(namesOf));
  if (output !== undefined && namesOf(output).some((name) => own.has(name)))
    throw new Error(`--output would overwrite ${output}, which the scan reads`);
  // On Linux, this link leads to the file of `> report.json`.
  const written = ['/dev/stdout', ...(output === undefined ? [] : [output, draftOf(followLinks(output))])];
  for (const name of written.flatMap(namesOf)) own.add(name);
  const isMatched = globMatcher(exclude);
  return (name, isFolder) => own.has(name) || isMatched(name, isFolder);
}

function followLinks(path: string): string {
  try {
    return realpathSync(path);
  } catch {
    return path;
  }
}
