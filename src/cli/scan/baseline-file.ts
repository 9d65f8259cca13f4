/** A baseline on disk: a line of JSON for each entry, or an earlier JSON or NDJSON report. */
import type { Hit } from '../../protocol/hit.js';
import { decodeRuleText } from '../../rules/rule-text.js';
import { escapeInJson } from '../terminal.js';

/** People may add other fields, which are kept. */
export interface BaselineEntry {
  readonly input?: string | undefined;
  readonly ruleId?: string | undefined;
  readonly preview?: string | undefined;
  readonly fingerprint: string;
  /** Set if the hit was found in history. */
  readonly commit?: string | undefined;
  readonly reason?: string | undefined;
}

type Line = Partial<Hit> & { hits?: unknown; type?: unknown };

export function entryOf({ input, ruleId, preview, fingerprint, commit }: BaselineEntry): BaselineEntry {
  return { input, ruleId, preview, fingerprint, commit };
}

export function parseBaseline(content: Uint8Array, path: string): BaselineEntry[] {
  const { lines } = decodeRuleText(content);
  // The parser's own message would quote the file, which may hold secrets.
  const refusal = (why: string): Error =>
    new Error(`The baseline ${path} is not a report in JSON or NDJSON, nor a file from --update-baseline: ${why}`);
  const { hits } = parse(lines.join('\n')) ?? {};
  if (Array.isArray(hits)) {
    if (!hits.every(isEntry)) throw refusal('a hit has no fingerprint');
    return hits.map(entryOf);
  }
  return lines.flatMap((text, i) => {
    const line = parse(text);
    const isEvent = typeof line?.type === 'string';
    if (isEntry(line)) return isEvent ? entryOf(line) : line;
    if (text.trim() === '' || (isEvent && line.type !== 'hit')) return [];
    throw refusal(`line ${i + 1} is not a JSON object with a fingerprint`);
  });
}

/** Sorted, so that a change to one entry is a change to one line. */
export function formatBaseline(entries: readonly BaselineEntry[]): string {
  const keyOf = ({ input, ruleId, fingerprint }: BaselineEntry): string => [input, ruleId, fingerprint].join('\0');
  return entries
    .map((entry) => ({ key: keyOf(entry), entry }))
    .sort((a, b) => Number(a.key > b.key) - Number(a.key < b.key))
    .map(({ entry }) => `${escapeInJson(JSON.stringify(entry))}\n`)
    .join('');
}

function isEntry(value: unknown): value is BaselineEntry {
  return typeof (value as Line | null | undefined)?.fingerprint === 'string';
}

function parse(json: string): Line | null | undefined {
  try {
    return JSON.parse(json) as Line | null;
  } catch {
    return undefined;
  }
}
