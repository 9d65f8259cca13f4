/** gitleaks rules see a short decoded text in its place, with some of the line on either side. */
import { KiB } from '../../base/limits.js';
import type { Span } from '../../protocol/hit.js';
import { LINE_CONTEXT } from '../../rules/tables/layout.js';
import type { HitFilter } from '../filters/hit-filter.js';
import { isText } from './runs.js';

export const MAX_IN_PLACE_BYTES = 64 * KiB;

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
