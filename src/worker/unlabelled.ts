/**
 * The kernels mark a candidate that has no label near it. They cannot see a table's header, so the host decides where
 * those need a search. Mostly none does, and their text is never read.
 */
import type { Span } from '../protocol/hit.js';
import { MAX_LABELLED_BYTES, UNLABELLED } from '../rules/tables/layout.js';
import { INNER_TABLE_BYTES, type InnerTable } from './context/inner-tables.js';
import type { HitFilter } from './filters/hit-filter.js';
import type { Matchers } from './matchers.js';
import type { PieceToResolve } from './resolve.js';

/** In place. A list of ids has thousands, so each rule keeps one for a segment, at its start. No segment has two inputs. */
export function thinUnlabelled(
  pairs: Uint32Array,
  segmentBytes: number,
  length: number,
): { pairs: Uint32Array; unlabelled: number } {
  const seenByRule = new Map<number, Uint8Array>();
  let [kept, unlabelled, lastRule] = [0, 0, 0];
  let seen: Uint8Array = new Uint8Array(0);
  for (let i = 0; i < pairs.length; i += 2) {
    let position = pairs[i]!;
    const rule = pairs[i + 1]!;
    if (rule >= UNLABELLED) {
      unlabelled++;
      if (rule !== lastRule) {
        seen = seenByRule.get(rule) ?? new Uint8Array(Math.ceil(length / segmentBytes / 8));
        seenByRule.set((lastRule = rule), seen);
      }
      const segment = Math.floor(position / segmentBytes);
      if (seen[segment >> 3]! & (1 << (segment & 7))) continue;
      seen[segment >> 3]! |= 1 << (segment & 7);
      position = segment * segmentBytes;
    }
    pairs[kept++] = position;
    pairs[kept++] = rule;
  }
  return { pairs: pairs.subarray(0, kept), unlabelled };
}

/** Whether a marked segment may lie in a table that began before the piece. */
export function hasEarlyUnlabelled({ anchors, origin, start }: Omit<PieceToResolve, 'beginFor'>): boolean {
  for (const [key, pairs] of anchors ?? [])
    if (key >= UNLABELLED && pairs[0]! + origin < start + INNER_TABLE_BYTES) return true;
  return false;
}

/** By rule, the marked segments that may lie under a label. A rule without marked segments has no entry. */
export function segmentsUnderLabels(
  { anchors, origin, end }: Omit<PieceToResolve, 'beginFor'>,
  segmentBytes: number,
  matchers: Matchers,
  hitFilter: HitFilter,
  inner: readonly InnerTable[],
): Map<number, Span[]> {
  const byRule = new Map<number, Span[]>();
  for (const [key, pairs] of anchors ?? []) {
    if (key < UNLABELLED) continue;
    const labels = matchers.filter(key - UNLABELLED).labels!;
    const isInHeader = labels.mayBeInHeader(
      hitFilter.surroundings,
      Math.min(end, pairs.at(-2)! + origin + segmentBytes),
    );
    const tables = isInHeader ? [] : inner.filter(({ names }) => labels.isInAny(names));
    const spans: Span[] = [];
    let tableEnd = isInHeader ? Infinity : -1;
    for (let i = 0, next = 0; i < pairs.length && (isInHeader || tables.length > 0); i += 2) {
      const start = pairs[i]! + origin;
      while (next < tables.length && tables[next]!.start < start + segmentBytes)
        tableEnd = tables[next++]!.start + INNER_TABLE_BYTES + MAX_LABELLED_BYTES;
      if (start < tableEnd) spans.push({ start, end: start + segmentBytes });
    }
    byRule.set(key - UNLABELLED, spans);
  }
  return byRule;
}
