/** gitleaks rules see a short decoded text in its place, with some of the line on either side. */
import { KiB } from '../../base/limits.js';
import type { Span } from '../../protocol/hit.js';
import type { RuleSet } from '../../rules/rule-set.js';
import type { HitFilter } from '../filters/hit-filter.js';
import { isText } from './runs.js';

const LINE_CONTEXT = 256;
export const MAX_IN_PLACE_BYTES = 64 * KiB;

export function decodesInPlace(set: RuleSet): boolean {
  return set.scopes.some(({ dialect }) => dialect);
}

/** Nothing unless the run decodes to text. */
export function inItsPlace(
  decoded: Uint8Array,
  run: Span,
  outer: HitFilter,
): { bytes: Buffer; decoded: Span } | undefined {
  if (!isText(decoded)) return undefined;
  const line = outer.lines.around(run, LINE_CONTEXT);
  const before = Buffer.from(outer.haystack.slice(line.start, run.start));
  const bytes = Buffer.concat([before, decoded, outer.haystack.slice(run.end, Math.max(run.end, line.end))]);
  return { bytes, decoded: { start: before.length, end: before.length + decoded.length } };
}
