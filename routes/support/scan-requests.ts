/** What scans and jobs have in common when they are asked for. */
import { ServiceError, type ErrorCode } from '../../src/base/errors.js';
import type { Hints } from '../../src/dispatch/hints.js';
import type { RuleSetDefinition } from '../../src/rules/rule.js';
import type { JsonSource } from '../../src/rules/source.js';
import type { ScanOptions } from '../../src/scan/options.js';
import { namesIn } from '../../src/service/store/set-names.js';
import { hintFields } from '../schemas/scans.js';
import { ANY_KEY } from './route.js';

/** What a scan's rules are called in its results: its sets, each once. */
export function setNameOf(ruleset: string | undefined): string {
  return ruleset === undefined ? '(inline)' : namesIn(ruleset).join(',');
}

/** The `config` of a route that lists its inputs, and of one that uploads them. */
export const LISTED = { ...ANY_KEY, admit: true };
export const UPLOADED = { ...LISTED, rawBody: true };

/** Of any request that brings content. */
export const INTAKE_ERRORS: ErrorCode[] = [
  'invalid_request',
  'limit_exceeded',
  'unsupported_media_type',
  'queue_full',
  'unavailable',
];
export const REQUEST_ERRORS: ErrorCode[] = [...INTAKE_ERRORS, 'ruleset_not_found'];
export const LISTED_ERRORS: ErrorCode[] = [
  'forbidden',
  'path_forbidden',
  'bucket_forbidden',
  'dataset_not_found',
  'invalid_rules',
  'rules_too_costly',
];

/** The rules that come with a JSON request, if it names no set. Checks what its schema cannot say. */
export function inlineSource(
  body: { ruleset?: string; rules?: JsonSource } & Omit<RuleSetDefinition, 'rules'>,
): JsonSource | undefined {
  const { ruleset, rules, allow, dialect, decodesLayers, omit } = body;
  if ((ruleset === undefined) === (rules === undefined)) {
    throw new ServiceError(
      'invalid_request',
      'body must have exactly one of `ruleset` and `rules`. To add to a set, name it in `extends`.',
    );
  }
  if (rules) return rules;
  if ((allow ?? dialect ?? decodesLayers ?? omit) === undefined) return undefined;
  throw new ServiceError(
    'invalid_request',
    '`allow`, `dialect`, `decodesLayers` and `omit` go with `rules` or `extends`: a named set has its own.',
  );
}

/** An upload's query holds its name, options and hints side by side. */
export function splitQuery(query: { name?: string } & ScanOptions & Hints): {
  name: string | undefined;
  options: ScanOptions;
  hints: Hints;
} {
  const [options, hints]: [Record<string, unknown>, Record<string, unknown>] = [{}, {}];
  for (const [field, value] of Object.entries(query))
    if (field !== 'name') (field in hintFields ? hints : options)[field] = value;
  return { name: query.name, options, hints };
}
