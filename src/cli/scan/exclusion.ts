/** What a scan leaves out: `--exclude`, and its own rules, baseline and report, which are full of what looks like hits. */
import { realpathSync } from 'node:fs';
import { draftOf } from '../report/output-file.js';
import { matcherOf } from './exclude-patterns.js';
import type { Selection } from './files.js';
import type { ScanFlags } from './flags.js';
import { nameOf, STANDARD_INPUT, type Place } from './place.js';
import type { ChosenRules } from './rules.js';

type Matcher = Selection['isExcluded'];

export function exclusionOf(flags: ScanFlags, rules: ChosenRules, place: Place, paths: readonly string[]): Matcher {
  const { baseline, output, exclude = [] } = flags;
  const namesOf = (path: string): string[] => [nameOf(place, path), nameOf(place, followLinks(path))];
  const own = new Set([...(rules.file?.paths ?? []), ...(baseline === undefined ? [] : [baseline])].flatMap(namesOf));
  const read = new Set([...own, ...paths.filter((path) => path !== STANDARD_INPUT).flatMap(namesOf)]);
  if (output !== undefined && namesOf(output).some((name) => read.has(name)))
    throw new Error(`--output would overwrite ${output}, which the scan reads`);
  // On Linux, this link leads to the file of `> report.json`.
  const written = ['/dev/stdout', ...(output === undefined ? [] : [output, draftOf(followLinks(output))])];
  for (const name of written.flatMap(namesOf)) own.add(name);
  const isMatched = matcherOf(exclude, place, paths);
  return (name, isFolder) => own.has(name) || isMatched(name, isFolder);
}

function followLinks(path: string): string {
  try {
    return realpathSync(path);
  } catch {
    return path;
  }
}
