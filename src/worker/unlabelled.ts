/**
 * The kernels mark the segment of a candidate that has no label near it. They cannot see a table's header, so the host decides where
 * those need a search. Mostly none does, and their text is never read.
 */
import type { Span } from '../protocol/hit.js';
import { MAX_LABELLED_BYTES } from '../rules/tables/layout.js';
import type { HitFilter } from './filters/hit-filter.js';
import type { Matchers } from './matchers.js';
import type { PieceToResolve } from './resolve.js';

/** By rule, the marked segments that may lie under one of its labels. Most rules have no entry. */
export function segmentsUnderLabels(
  { marks, end }: Omit<PieceToResolve, 'beginFor'>,
  matchers: Matchers,
  { surroundings }: HitFilter,
): Map<number, Span[]> {
  const byRule = new Map<number, Span[]>();
  if (!marks) return byRule;
  const { anyLabel } = matchers;
  const lastEnd = Math.min(end, marks.last + marks.segmentBytes);
  const isAnyInHeader = anyLabel.mayBeInHeader(surroundings, lastEnd);
  const inner = surroundings.inner!;
  if (!isAnyInHeader && inner.labelledSpans(anyLabel.rules).length === 0) return byRule;
  for (const { rule } of matchers.marking) {
    const labels = matchers.filter(rule).labels!;
    const ranges =
      isAnyInHeader && labels.mayBeInHeader(surroundings, lastEnd)
        ? [{ start: marks.first, end: Infinity }]
        : inner
            .labelledSpans(labels.rules)
            .map(({ start, end }) => ({ start: start - MAX_LABELLED_BYTES, end: end + MAX_LABELLED_BYTES }));
    if (ranges.length > 0) byRule.set(rule, marks.spansIn(ranges));
  }
  return byRule;
}
