/** What a dataset holds, and how a scan sees it: like a folder, whose archives bring their members along. */
import { breather } from '../../base/breathe.js';
import { prefixBelow } from '../../inputs/files/walk.js';
import {
  renamed,
  skipItem,
  type Files,
  type Input,
  type Inputs,
  type LinkItem,
  type SkipItem,
} from '../../inputs/input.js';
import type { ListedObject } from '../../inputs/s3/read-ahead.js';
import type { Selection } from '../../inputs/selection.js';
import { fileCountOf, totalSizeOf } from '../../protocol/file-list.js';
import { countsAsInput } from '../../protocol/render.js';
import { FORMATS, isOneOf } from '../../protocol/signatures.js';
import type { FileSource } from '../../protocol/source.js';
import type { DatasetCounts } from '../store/local-datasets.js';
import { replayArchive, type Unpacked } from './archive.js';

export interface DatasetInput extends Input {
  /** It changes whenever the bytes may have. */
  readonly stamp: string;
  /** For an archive, unless it could not be kept unpacked. */
  readonly unpacked?: Unpacked | undefined;
}

/** An `object` is one in S3 that has no local copy, so each scan must fetch it.   */
export type DatasetItem = (Files | DatasetInput | SkipItem | LinkItem | ListedObject) & { readonly part: number };

/** How a request takes a dataset. */
export interface DatasetUse {
  /** Like a folder's name. */
  readonly name: string;
  readonly index: number;
  readonly where?: Selection | undefined;
  readonly firstPart?: number | undefined;
}

/** For a file under a root. */
export function withStamp(input: Input): DatasetInput {
  const { content, times } = input;
  const { inode } = content.source(0, 0) as FileSource;
  return { ...input, stamp: [inode, content.length, times!.mtimeMs, times!.ctimeMs, times!.nonce].join(':') };
}

export function isUnpackable({ signature = 'plain' }: Input): boolean {
  return isOneOf(FORMATS, signature);
}

/** As a scan's summary has them. */
export function countsOf(
  items: readonly DatasetItem[],
  { inputs, bytes }: DatasetCounts = { inputs: 0, bytes: 0 },
): DatasetCounts {
  const add = (count: number, size: number): void => void ([inputs, bytes] = [inputs + count, bytes + size]);
  for (const item of items) {
    if (item.type === 'files') add(fileCountOf(item.list), totalSizeOf(item.list));
    else if (item.type === 'object') add(1, item.object.size);
    else if (item.type === 'input' && !isUnpackable(item)) add(1, item.content.length);
    else if (item.type === 'input')
      for (const { view, content } of item.unpacked?.inputs ?? []) if (countsAsInput(view)) add(1, content.length);
  }
  return { inputs, bytes };
}

/** Takes the first `partCount` parts. Objects that follow each other are fetched together. */
export async function* scanItemsOf(
  groups: AsyncIterable<readonly DatasetItem[]> | Iterable<readonly DatasetItem[]>,
  partCount: number,
  { name, index, firstPart = 0 }: DatasetUse,
  fetch: (objects: ListedObject[]) => Inputs | [],
): Inputs {
  const prefix = prefixBelow(name);
  const rename = (name: string): string => (prefix ? prefix + name.replace(/^(\.?\/)+/, '') : name);
  const objects: ListedObject[] = [];
  const breathe = breather();
  for await (const group of groups) {
    for (const item of group) {
      await breathe();
      const { part } = item;
      if (part < firstPart || part >= partCount) continue;
      if (item.type !== 'object' && objects.length > 0) yield* fetch(objects.splice(0));
      if (item.type === 'object') {
        objects.push({ ...item, name: rename(item.name), index });
      } else if (item.type === 'skip') {
        yield skipItem(rename(item.skip.input), item.skip.code, item.skip.message);
      } else if (item.type === 'link') {
        yield { type: 'link', name: rename(item.name) };
      } else if (item.type === 'files') {
        const { paths, facts, pathPrefix, namePrefix } = item.list;
        const list = { paths, facts, pathPrefix, namePrefix: rename(namePrefix), index };
        yield { type: 'files', list, part, placement: item.placement };
      } else {
        const { unpacked } = item;
        const replay: Input['replay'] = unpacked && ((origin, options) => replayArchive(unpacked, origin, options));
        // Each scan sets an `onChange` of its own.
        yield renamed(item, rename(item.name), index, { content: { ...item.content }, replay });
      }
    }
  }
  if (objects.length > 0) yield* fetch(objects);
}
