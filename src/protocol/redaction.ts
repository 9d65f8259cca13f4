/** What a redaction is asked for, and what its render thread is told. */
import { ServiceError } from '../base/errors.js';
import type { Source, SpoolFds } from './source.js';

export const REPLACEMENTS = ['label', 'mask', 'remove', 'token'] as const;
/** The formats that stay valid, and `text` for none. */
export const TEXT_FORMATS = ['text', 'json', 'csv', 'xml'] as const;
export const MAX_KEEP_LAST = 64;
/** How far before its hit a replaced span may start, and only on the hit's line. */
export const MAX_LEAD_BYTES = 256;

export type TextFormat = (typeof TEXT_FORMATS)[number];

export interface Replacement {
  readonly replace?: (typeof REPLACEMENTS)[number] | undefined;
  readonly keepLast?: number | undefined;
}

export interface RedactOptions extends Replacement {
  /** By rule id. */
  readonly replaceByRule?: Readonly<Record<string, Replacement>> | undefined;
  /** For `token`. */
  readonly key?: string | undefined;
  /** By default an input's name tells, or else its first lines. */
  readonly format?: TextFormat | undefined;
}

export interface RedactPlan extends Omit<RedactOptions, 'key'> {
  readonly spoolFds: SpoolFds;
  /** Set for a JSON answer: per input of the request, whether it comes back as `text`. Otherwise the answer is the bytes. */
  readonly asText?: readonly boolean[] | undefined;
}

/** An input's bytes from where its output has got to, up to `end`. */
export interface SettledBytes {
  readonly source: Source;
  readonly end: number;
}

const FORMAT_OF_ENDING: Record<string, TextFormat> = {
  json: 'json',
  ndjson: 'json',
  jsonl: 'json',
  csv: 'csv',
  tsv: 'csv',
  'tab-separated-values': 'csv',
  xml: 'xml',
};

/** What a file's name or a media type says, as `a.csv` and `application/ld+json` do. */
export function formatOfName(name: string): TextFormat | undefined {
  const ending = /[./+]([a-z-]{1,20})$/.exec(name.toLowerCase().replace('/x-', '/'))?.[1] ?? '';
  return Object.hasOwn(FORMAT_OF_ENDING, ending) ? FORMAT_OF_ENDING[ending] : undefined;
}

const RULE_REPLACEMENT = /^(.+):(label|mask|remove|token)(?::(\d+))?$/s;

/** Reads entries such as `payment-card:mask:4`, as a query and the command line have them. */
export function readRuleReplacements(entries: readonly string[]): Record<string, Replacement> {
  const read = (entry: string): [string, Replacement] => {
    const [, id, replace, kept] = RULE_REPLACEMENT.exec(entry) ?? [];
    const keepLast = kept === undefined ? undefined : Number(kept);
    if (id !== undefined && (keepLast ?? 0) <= MAX_KEEP_LAST)
      return [id, { replace: replace as Replacement['replace'], keepLast }];
    const forms = `RULE:label, RULE:remove, RULE:token, RULE:mask, or RULE:mask:N to keep up to ${MAX_KEEP_LAST} characters`;
    throw new ServiceError('invalid_request', `${JSON.stringify(entry)} is no replacement for a rule: give ${forms}.`);
  };
  return Object.fromEntries(entries.map(read));
}
