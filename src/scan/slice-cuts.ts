/** Cuts the entries of a batch that has been searched, so that each part keeps its place in it. */
import { inputAt } from '../inputs/input.js';
import type { Block } from '../inputs/placement.js';
import { originAfter, trustedEndOf, type Place } from '../protocol/batch-layout.js';
import { fileCountOf, nameAt, sizeAt, sliceList } from '../protocol/file-list.js';
import type { FilesEntry, RangeEntry, WorkEntry } from './entry.js';

/** The place is that of the piece which was searched, of which the entry may be a part. */
export interface Placed<T extends WorkEntry = WorkEntry> extends Place {
  readonly entry: T;
}

export type PlacedInBlock = Placed & { readonly block: Block };

/** By its piece, since the entry in which a job resumes can start past its input's end. */
export const positionOf = ({ entry, origin }: Placed): number => entry.piece!.start - origin;

export function placeOf({ entry: { type, piece }, origin, trustedEnd }: Placed): Place {
  return { origin, trustedEnd: type === 'range' ? trustedEndOf(piece!, trustedEnd) : 0 };
}

/** The position up to which its piece takes candidates. */
export function reachOf(placed: Placed, segmentBytes: number): number {
  const { entry } = placed;
  let { origin } = placed;
  if (entry.type === 'range') return Math.max(entry.end, placeOf(placed).trustedEnd) - origin;
  const { list } = entry.files;
  for (let file = 0; file < fileCountOf(list); file++) origin = originAfter(origin, sizeAt(list, file), segmentBytes);
  return -origin;
}

/** None of the parts has a piece yet. */
export function cutEntry(
  { entry, ...place }: Placed,
  position: number,
  segmentBytes: number,
  isExcluded?: (name: string) => boolean,
): Placed[] {
  if (entry.type === 'range') return cutRange({ entry, ...place }, position);
  return cutFiles({ entry, ...place }, position, segmentBytes, isExcluded);
}

function cutRange({ entry, ...place }: Placed<RangeEntry>, position: number): Placed[] {
  const { type, input, start, end, placement } = entry;
  const offset = position + place.origin;
  const bounds = offset > start && offset < end ? [start, offset, end] : [start, end];
  return bounds.slice(1).map((to, i) => ({ entry: { type, input, start: bounds[i]!, end: to, placement }, ...place }));
}

/** The file with the cut in it leaves the list, unless the scan leaves that out. */
function cutFiles(
  { entry: { type, files, placement }, origin: firstOrigin }: Placed<FilesEntry>,
  position: number,
  segmentBytes: number,
  isExcluded?: (name: string) => boolean,
): Placed[] {
  const { list } = files;
  const block = placement?.block;
  const count = fileCountOf(list);
  function listOf(first: number, end: number, origin: number): Placed[] {
    if (first === end) return [];
    const some = { ...files, list: sliceList(list, first, end) };
    return [{ entry: { type, files: some, placement: block && { block, origin } }, origin, trustedEnd: 0 }];
  }
  let [file, origin] = [0, firstOrigin];
  const isBefore = (): boolean => sizeAt(list, file) - origin <= position || isExcluded?.(nameAt(list, file)) === true;
  for (; file < count && -origin < position && isBefore(); file++)
    origin = originAfter(origin, sizeAt(list, file), segmentBytes);
  const before = listOf(0, file, firstOrigin);
  if (file === count || position <= -origin) return [...before, ...listOf(file, count, origin)];
  const whole = { start: 0, end: sizeAt(list, file) };
  const place = { origin, trustedEnd: whole.end };
  const entry: RangeEntry = {
    type: 'range',
    input: inputAt(files, file),
    ...whole,
    placement: block && { block, ...whole, ...place },
  };
  const after = listOf(file + 1, count, originAfter(origin, whole.end, segmentBytes));
  return [...before, ...cutRange({ entry, ...place }, position), ...after];
}
