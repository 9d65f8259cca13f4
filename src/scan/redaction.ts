/** A redaction is a scan whose output is its inputs, rewritten. This is what the HTTP thread has to do for one. */
import { ServiceError } from '../base/errors.js';
import type { Input } from '../inputs/input.js';
import { rewritableTo } from '../inputs/rewritable.js';
import type { MatchOptions } from '../protocol/piece.js';
import type { RedactOptions, RedactPlan, SettledBytes } from '../protocol/redaction.js';
import type { Horizon } from '../protocol/render.js';
import { findNotes, type RuleSet } from '../rules/rule-set.js';
import type { ScanOptions } from './options.js';

export interface Redaction extends RedactOptions {
  /** As in `RedactPlan`. */
  readonly asText?: RedactPlan['asText'];
}

/** Leaves out the options that would let a secret through unasked. */
export function optionsFor(options: ScanOptions): ScanOptions {
  const { decode, reveal, context, ignore, commit, timeoutMs, priority } = options;
  const kept = Object.entries({ decode, reveal, context, ignore, commit, timeoutMs, priority });
  return Object.fromEntries(kept.filter(([, value]) => value !== undefined));
}

/** Throws for options that do not fit each other or the rules. */
export function matchingFor(set: RuleSet, usual: MatchOptions, redaction: Redaction, ignores: boolean): MatchOptions {
  const { replace, keepLast, replaceByRule = {}, key, asText } = redaction;
  const invalid = (detail: string): Error => new ServiceError('invalid_request', detail);
  const used = new Set([replace]);
  for (const [id, own] of Object.entries(replaceByRule)) {
    if (!findNotes(set, id, undefined))
      throw invalid(`There is no rule ${JSON.stringify(id)} to set a replacement for.`);
    if (own.keepLast && (own.replace ?? replace) !== 'mask')
      throw invalid(`Only a \`mask\` keeps characters, and rule ${JSON.stringify(id)} has none.`);
    used.add(own.replace);
  }
  if (keepLast && !used.has('mask')) throw invalid('Only a `mask` keeps characters: set `replace` to it.');
  if (used.has('token') && !key)
    throw invalid('A `token` needs a key: give the header X-Redact-Key, `options.key` or --redact-key.');
  const tokenKey = used.has('token') ? key : undefined;
  return { ...usual, describes: true, labels: asText !== undefined || ignores, redacts: { tokenKey } };
}

/** The list of hits would be cut, and the answer no longer complete. */
export function tooManyHits(limit: number): ServiceError {
  const advice = 'send the bytes to POST /v1/redact/{ruleset}, which lists none';
  return new ServiceError('limit_exceeded', `There are more than ${limit} hits (--max-json-hits): ${advice}.`);
}

export const takesMail = ({ format }: RedactOptions): boolean => format === 'text';

/** The bytes of an input that no hit to come can lie in, from where its output has got to. */
export function settledBytes(input: Input, writtenTo: number, horizon: Horizon, plan: RedactPlan): SettledBytes {
  const { content } = input;
  const end = Math.max(writtenTo, Math.min(horizon.start, content.length, rewritableTo(input, takesMail(plan))));
  return { source: content.source(writtenTo, end), end };
}
