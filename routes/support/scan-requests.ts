/** What scans and jobs have in common when they are asked for. */
import { ServiceError, type ErrorCode } from '../../src/errors.js';
import type { Hints } from '../../src/queue/hints.js';
import type { ScanOptions } from '../../src/queue/options.js';
import { hintFields } from '../schemas/scans.js';

export const INLINE_NAME = '(inline)';

export const REQUEST_ERRORS: ErrorCode[] = [
  'invalid_request',
  'ruleset_not_found',
  'limit_exceeded',
  'unsupported_media_type',
  'queue_full',
  'unavailable',
];
export const LISTED_ERRORS: ErrorCode[] = ['path_forbidden', 'invalid_rules', 'rules_too_costly'];

/** What a JSON request's schema cannot say. */
export function checkListed({ ruleset, rules }: { ruleset?: string; rules?: unknown }): void {
  if ((ruleset === undefined) === (rules === undefined)) {
    throw new ServiceError('invalid_request', 'body must have exactly one of `ruleset` and `rules`.');
  }
}

/** An upload's query holds its name, options and hints side by side. */
export function splitQuery({ name, ...rest }: { name?: string } & ScanOptions & Hints): {
  name: string | undefined;
  options: ScanOptions;
  hints: Hints;
} {
  const fields = Object.entries(rest);
  return {
    name,
    options: Object.fromEntries(fields.filter(([field]) => !(field in hintFields))),
    hints: Object.fromEntries(fields.filter(([field]) => field in hintFields)),
  };
}
