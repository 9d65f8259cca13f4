/** Known hits: `--ignore`, a baseline, and `.gitleaksignore`. */
import type { Hit } from '../../protocol/hit.js';
import { decodeRuleText } from '../../rules/rule-text.js';
import { notify } from '../terminal.js';
import { readUserFile } from '../user-files.js';
import type { ScanFlags } from './flags.js';
import { settingsFiles, type Place } from './place.js';

/** Nothing if no hit is known. */
export function suppressionOf({ ignore = [], baseline }: ScanFlags, place: Place): ((hit: Hit) => boolean) | undefined {
  const fingerprints = new Set([...ignore, ...(baseline === undefined ? [] : readBaseline(baseline))]);
  const places = new Set(settingsFiles(place, '.gitleaksignore').flatMap(readIgnoreFile));
  if (fingerprints.size + places.size === 0) return undefined;
  return ({ fingerprint, input, ruleId, line, end, commit }) => {
    // For gitleaks, a hit on the path alone is on line 0.
    const entry = `${input}:${ruleId}:${end === 0 ? 0 : line}`.replaceAll('\\', '/');
    return (
      fingerprints.has(fingerprint) || places.has(entry) || (commit !== undefined && places.has(`${commit}:${entry}`))
    );
  };
}

function readIgnoreFile(path: string): string[] {
  notify('note', `Ignoring the findings listed in ${path}`);
  const { lines } = decodeRuleText(readUserFile(path, 'The file'));
  return lines.map((line) => line.trim().replaceAll('\\', '/')).filter((line) => line !== '' && !line.startsWith('#'));
}

interface BaselineRecord {
  hits?: unknown;
  type?: unknown;
  fingerprint?: unknown;
}

function readBaseline(path: string): string[] {
  const lines = decodeRuleText(readUserFile(path, 'The baseline')).lines.filter((line) => line.trim() !== '');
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
