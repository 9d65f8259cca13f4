/** Cuts the entries of a block at positions in it, so that each part keeps its place there. */
import { inputAt } from '../inputs/input.js';
import type { Placement } from '../inputs/placement.js';
import { originAfter, trustedEndOf, type Place } from '../protocol/batch-layout.js';
import { fileCountOf, nameAt, sizeAt, sliceList } from '../protocol/file-list.js';
import type { FilesEntry, RangeEntry, WorkEntry } from './entry.js';

export const positionOf = (entry: WorkEntry): number =>
  (entry.type === 'range' ? entry.start : 0) - entry.placement!.origin;

export function placeOf({ type, piece, placement }: WorkEntry): Place {
  const { origin, trustedEnd } = placement as Placement;
  return { origin, trustedEnd: type === 'range' ? trustedEndOf(piece!, trustedEnd) : 0 };
}

/** `cuts` rise. None of the parts has a piece yet. */
export function cutEntry(
  entry: WorkEntry,
  cuts: readonly number[],
  isExcluded?: (name: string) => boolean,
): WorkEntry[] {
  return entry.type === 'range' ? cutRange(entry, cuts) : cutFiles(entry, cuts, isExcluded);
}

function cutRange({ input, start, end, placement }: RangeEntry, cuts: readonly number[]): RangeEntry[] {
  const offsets = new Set(cuts.map((cut) => cut + placement!.origin).filter((at) => at > start && at < end));
  const bounds = [start, ...offsets, end];
  return bounds.slice(1).map((to, i) => ({ type: 'range', input, start: bounds[i]!, end: to, placement }));
}

/** A file with a cut in it leaves the list. */
function cutFiles(
  { files, placement }: FilesEntry,
  cuts: readonly number[],
  isExcluded?: (name: string) => boolean,
): WorkEntry[] {
  const { list } = files;
  const { block } = placement!;
  const parts: WorkEntry[] = [];
  let first = { file: 0, origin: placement!.origin };
  const endList = (end: number): void => {
    if (end === first.file) return;
    const rest = { ...files, list: sliceList(list, first.file, end) };
    parts.push({ type: 'files', files: rest, placement: { block, origin: first.origin } });
  };
  for (let file = 0, { origin } = first, next = 0; file < fileCountOf(list); file++) {
    const size = sizeAt(list, file);
    const nextOrigin = originAfter(origin, size, block.segmentBytes);
    while (cuts[next]! < -origin) next++;
    if (cuts[next]! < size - origin && !isExcluded?.(nameAt(list, file))) {
      endList(file);
      const whole: Placement = { block, origin, start: 0, end: size, trustedEnd: size };
      parts.push(
        ...cutRange({ type: 'range', input: inputAt(files, file), start: 0, end: size, placement: whole }, cuts),
      );
      first = { file: file + 1, origin: nextOrigin };
    }
    origin = nextOrigin;
  }
  endList(fileCountOf(list));
  return parts;
}
