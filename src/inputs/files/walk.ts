/** `path` inputs: files and folders under the roots. Paths are Latin-1 strings of their bytes, so any name works. */
import { sep } from 'node:path';
import { nameAt, signatureAt, splitList, toText, type FileList } from '../../protocol/file-list.js';
import type { Listing, Oddity } from '../../protocol/listing.js';
import type { Signature } from '../../protocol/signatures.js';
import { describeFileError } from '../../protocol/source.js';
import { oddityOf, withSeparator } from '../folders/children.js';
import { statExact } from '../folders/exact.js';
import { fixedContent, inputAt, skipItem, type Input, type ScanItem, type SkipItem } from '../input.js';
import { signatureOfFile } from '../unpack/sniff.js';
import { Branch, Lister } from './lister.js';
import { realPathOf, type Roots } from './roots.js';

export interface WalkOptions {
  /** Asked about everything below the top. What it excludes is left out without a skip, and a folder is not entered. */
  readonly isExcluded?: ((name: string, isFolder: boolean) => boolean) | undefined;
  /** What a skip calls the roots. */
  readonly rootsName?: string;
}

type Found = ScanItem;
type Entry = Found | Branch<Found>;

/** The file at `path`, or every file below it in order of name. Links are followed while they stay under a root. */
export function walk(
  roots: Roots,
  path: string,
  name: string,
  index: number,
  options: WalkOptions = {},
): AsyncGenerator<Input | SkipItem> {
  return traverse(roots, path, name, index, options, false) as AsyncGenerator<Input | SkipItem>;
}

/** The same files, but the plain ones in runs. */
export function walkPacked(
  roots: Roots,
  path: string,
  name: string,
  index: number,
  top: Promise<Top>,
): AsyncGenerator<Found> {
  return traverse(roots, path, name, index, {}, true, top);
}

async function* traverse(
  roots: Roots,
  path: string,
  name: string,
  index: number,
  { isExcluded, rootsName = 'every --root' }: WalkOptions,
  packs: boolean,
  top?: Promise<Top>,
): AsyncGenerator<Found> {
  const lister = new Lister(roots.hiddenPaths, expand);
  const seenFolders = new Set<string>();
  /** No link is followed to a folder below the top, so those need not be seen here to be known as repeats. */
  const isDeep = (folder: string): boolean => !isExcluded && path !== sep && (folder + sep).startsWith(path + sep);

  function expand({ step, name: folderName, place }: Branch<Found>, listing: Listing): Entry[] {
    if ('fault' in listing) return [skipItem(folderName, 'unreadable', listing.fault)];
    const [pathPrefix, namePrefix] = [withSeparator(step.folder), prefixBelow(folderName)];
    return listing.items.flatMap((item, i): Entry | Entry[] => {
      if ('facts' in item) return filesOf({ paths: item.paths, facts: item.facts, pathPrefix, namePrefix, index });
      const itemName = item.path === '' ? folderName : namePrefix + toText(item.path);
      if ('oddity' in item) {
        const { oddity } = item;
        // A link to a folder that this walk reaches anyway, under its own name, would only repeat it or loop.
        const isRepeat =
          oddity.kind === 'folder' && oddity.target.startsWith(path + sep) && roots.contains(oddity.target);
        if (isRepeat || isExcluded?.(itemName, oddity.kind === 'folder')) return [];
        return entryFor(oddity, itemName, [...place, i]);
      }
      const { children } = item;
      if (!children && isExcluded?.(itemName, true)) return [];
      const folder = item.path === '' ? step.folder : pathPrefix + item.path;
      return new Branch({ folder, ...(children && { children }), isDeep: step.isDeep }, itemName, [...place, i], false);
    });
  }

  function filesOf(run: FileList): Found[] {
    return splitList(run, (i) => !packs || signatureAt(run, i) !== 'plain').flatMap((part): Found | Found[] =>
      typeof part !== 'number'
        ? { type: 'files', list: part }
        : isExcluded?.(nameAt(run, part), false)
          ? []
          : inputAt({ type: 'files', list: run }, part),
    );
  }

  function entryFor(oddity: Oddity, entryName: string, place: number[]): Entry {
    if (oddity.kind === 'unreadable') return skipItem(entryName, 'unreadable', oddity.message);
    if (oddity.kind === 'broken' || (oddity.target !== undefined && !roots.contains(oddity.target))) {
      return skipItem(entryName, 'unreadable', `It is a link that is broken or leads outside ${rootsName}.`);
    }
    if (oddity.kind === 'folder') {
      return new Branch({ folder: oddity.target, isDeep: isDeep(oddity.target) }, entryName, place, true);
    }
    if (oddity.kind === 'special') {
      return skipItem(entryName, 'unsupported', 'It is a pipe, socket or device, not a file.');
    }
    const source = { kind: 'file', path: oddity.target, inode: oddity.inode } as const;
    return { type: 'input', name: entryName, index, content: fixedContent(oddity.size, source), times: oddity.times };
  }

  const { oddity, signature } = (await top) ?? { oddity: await examineTop(path) };
  const first = entryFor(oddity, name, []);
  const pending = [signature && !(first instanceof Branch) && first.type === 'input' ? { ...first, signature } : first];
  try {
    for (let entry = pending.pop(); entry; entry = pending.pop()) {
      if (!(entry instanceof Branch)) {
        yield entry;
      } else if (!entry.step.children && seenFolders.has(entry.step.folder)) {
        lister.drop(entry);
      } else {
        seenFolders.add(entry.step.folder);
        for (const child of (await lister.entriesOf(entry)).reverse()) pending.push(child);
      }
    }
  } finally {
    lister.stop();
  }
}

/** What a path is and, if it is a file, what its first bytes show. */
export interface Top {
  readonly oddity: Oddity;
  readonly signature?: Signature | undefined;
}

/** Never fails, so it can be begun long before its walk. */
export async function lookAt(roots: Roots, path: string): Promise<Top> {
  const oddity = await examineTop(path);
  if (oddity.kind !== 'file' || !roots.contains(oddity.target)) return { oddity };
  return {
    oddity,
    signature: await signatureOfFile({ kind: 'file', path: oddity.target, inode: oddity.inode }, oddity.size),
  };
}

/** Not on a thread, so that a single file needs none. */
async function examineTop(path: string): Promise<Oddity> {
  try {
    const target = await realPathOf(path);
    return oddityOf(target, await statExact(target));
  } catch (error) {
    return { kind: 'unreadable', message: describeFileError(error) };
  }
}

/** The folder's name stays as it was given, apart from a leading `./`: it need not be a path. */
export function prefixBelow(folderName: string): string {
  const separator = folderName === '' || folderName.endsWith('/') ? '' : '/';
  return (folderName + separator).replace(/^(\.\/+)+/, '');
}
