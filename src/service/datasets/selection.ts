/** Picks some of a dataset's inputs, by name and by when they were added. */
import { breather } from '../../base/breathe.js';
import { prefixBelow } from '../../inputs/files/walk.js';
import type { Files } from '../../inputs/input.js';
import type { Selection } from '../../inputs/selection.js';
import { originAfter } from '../../protocol/batch-layout.js';
import { fileCountOf, nameAt, sizeAt, sliceList, timesAt } from '../../protocol/file-list.js';
import type { DatasetPart } from '../store/local-datasets.js';
import { isUnpackable, type DatasetItem } from './items.js';

export function isSelected(part: DatasetPart, selection: Selection): boolean {
  return hasName(part.name, selection) && isInTime(part.addedAt, part.addedAt, selection);
}

/** A scan picks within folders and S3 prefixes too. What it picks keeps its place on the device. */
export async function* selectItems(
  groups: AsyncIterable<readonly DatasetItem[]>,
  parts: readonly DatasetPart[],
  selection: Selection,
): AsyncGenerator<readonly DatasetItem[]> {
  const byIndex = new Map(parts.map((part) => [part.index, part]));
  const breathe = breather();
  for await (const group of groups) {
    const picked: DatasetItem[][] = [];
    for (const item of group) {
      await breathe();
      const part = byIndex.get(item.part);
      if (part) picked.push(pick(item, part, selection));
    }
    yield picked.flat();
  }
}

/** Where it cannot be told whether something is wanted, it is. */
function pick(item: DatasetItem, part: DatasetPart, selection: Selection): DatasetItem[] {
  const isWhole = hasName(part.name, selection);
  const isNamed = (name: string): boolean => isWhole || hasName(name, selection);
  // A file came into the dataset when it last changed. Its mtime would not do, since copying can keep an old one.
  const isFileInTime = (ctimeMs: number): boolean => {
    const addedAt = Math.max(part.addedAt, ctimeMs);
    return isInTime(addedAt, addedAt, selection);
  };
  if (item.type === 'files') {
    const { list } = item;
    return runsOf(item, (i) => isFileInTime(timesAt(list, i).ctimeMs) && isNamed(nameAt(list, i)));
  }
  const name = item.type === 'skip' ? item.skip.input : item.name;
  const mayHoldOthers = item.type !== 'input' || isUnpackable(item);
  if (!isNamed(name) && !(mayHoldOthers && reachesInto(name, selection))) return [];
  if (item.type === 'input' && !item.object) return isFileInTime(item.times?.ctimeMs ?? 0) ? [item] : [];
  return isInTime(part.addedAt, Infinity, selection) ? [item] : [];
}

/** The wanted files, as lists of those that follow each other. */
function runsOf<T extends Files>(files: T, isWanted: (i: number) => boolean): T[] {
  const { list, placement } = files;
  const runs: T[] = [];
  let first: { i: number; origin: number } | undefined;
  for (let i = 0, count = fileCountOf(list), origin = placement?.origin ?? 0; i <= count; i++) {
    if (i < count && isWanted(i)) {
      first ??= { i, origin };
    } else if (first) {
      runs.push({
        ...files,
        list: sliceList(list, first.i, i),
        placement: placement && { ...placement, origin: first.origin },
      });
      first = undefined;
    }
    if (placement && i < count) origin = originAfter(origin, sizeAt(list, i), placement.block.segmentBytes);
  }
  return runs;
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
