/** Known hits: `--ignore`, a baseline, and `.gitleaksignore`. */
import { existsSync } from 'node:fs';
import { dirname, relative, resolve } from 'node:path';
import type { Hit } from '../../protocol/hit.js';
import { decodeRuleText } from '../../rules/rule-text.js';
import type { RangeBase } from '../git/base.js';
import { notify } from '../terminal.js';
import { readUserFile, type ReadFile } from '../user-files.js';
import type { ScanFlags } from './flags.js';
import { settingsFiles, type Place } from './place.js';
import { readerFor } from './rules.js';

/** Nothing if no hit is known. */
export function suppressionOf(
  flags: ScanFlags,
  place: Place,
  base: RangeBase | undefined,
): ((hit: Hit) => boolean) | undefined {
  const { ignore = [], baseline, untrusted } = flags;
  const fingerprints = new Set([
    ...ignore,
    ...(baseline === undefined ? [] : readBaseline(baseline, readerFor(flags, base))),
  ]);
  const paths = untrusted ? [] : settingsFiles(place, '.gitleaksignore', place.namedFolders);
  const ignoreFiles = paths.filter((path) => existsSync(path)).map((path) => readIgnoreFile(path, place));
  if (fingerprints.size + ignoreFiles.length === 0) return undefined;
  return (hit) =>
    [hit.fingerprint, ...(hit.replaces ?? [])].some((one) => fingerprints.has(one)) ||
    ignoreFiles.some((lists) => lists(hit));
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

interface BaselineRecord {
  hits?: unknown;
  type?: unknown;
  fingerprint?: unknown;
}

function readBaseline(path: string, read: ReadFile): string[] {
  const lines = decodeRuleText(read(path, 'The baseline')).lines.filter((line) => line.trim() !== '');
  // The parser's own message would quote the file, which may hold secrets.
  const refusal = new Error(`The baseline ${path} is not a report from --format json or --format ndjson`);
  const isEvents = typeof parse(lines[0] ?? '')?.type === 'string';
  const records = isEvents ? lines.map(parse) : parse(lines.join('\n'))?.hits;
  if (!Array.isArray(records)) throw refusal;
  return (records as (BaselineRecord | undefined)[]).flatMap((record) => {
    if (typeof record?.fingerprint === 'string') return record.fingerprint;
    if (isEvents && typeof record?.type === 'string' && record.type !== 'hit') return [];
    throw refusal;
  });
}

function parse(json: string): BaselineRecord | null | undefined {
  try {
    return JSON.parse(json) as BaselineRecord | null;
  } catch {
    return undefined;
  }
}
