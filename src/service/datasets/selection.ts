/** Picks some of a dataset's inputs, by name and by when they were added. */
import { prefixBelow } from '../../inputs/files/walk.js';
import type { Selection } from '../../inputs/selection.js';
import type { DatasetPart } from '../store/local-datasets.js';

export function isSelected(part: DatasetPart, selection: Selection): boolean {
  return hasName(part.name, selection) && isInTime(part.addedAt, part.addedAt, selection);
}

function hasName(own: string, { name = own, prefix = '' }: Selection): boolean {
  return own === name && own.startsWith(prefix);
}

/** For something that was added at some time from `earliest` to `latest`. */
function isInTime(
  earliest: number,
  latest: number,
  { addedSince = -Infinity, addedBefore = Infinity }: Selection,
): boolean {
  return latest >= addedSince && earliest < addedBefore;
}

/** Whether the selection names something inside this folder or archive. */
export function reachesInto(container: string, { name, prefix }: Selection): boolean {
  const starts = [prefixBelow(container), `${container}!`];
  return [name, prefix].some((inner) => starts.some((start) => inner?.startsWith(start)));
}
