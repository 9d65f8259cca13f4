/** `path` inputs: the file at a path, or every file below it in order of name. Paths are Latin-1 strings of their bytes. */
import { nameAt, shared, signatureAt, splitList, toText, type FileList } from '../../protocol/file-list.js';
import type { Child, ListedPath, PathInfo, Step } from '../../protocol/listing.js';
import { describeFileError } from '../../protocol/source.js';
import { infoOf, withSeparator } from '../folders/children.js';
import { statExact } from '../folders/exact.js';
import { inputAt, skipItem, type ScanItem } from '../input.js';
import { gathered } from '../looks.js';
import { withSignature } from '../unpack/sniff.js';
import { fileInput, measured } from './file-input.js';
import { Lister, type Branch, type ListedBranch, type WalkItem } from './lister.js';
import { realPathOf, type Roots } from './roots.js';

export interface WalkOptions {
  /** Asked about everything below the top. What it excludes is left out without a skip, and a folder is not entered. */
  readonly isExcluded?: ((name: string, isFolder: boolean) => boolean) | undefined;
  /** The top is a folder, of which only these files are wanted. */
  readonly only?: readonly string[];
  readonly memory?: WalkMemory;
}

/** Filled by one walk for the next from the same top, which gives the very same items where nothing has changed. */
export interface WalkMemory {
  last?: KnownTree;
}

interface KnownTree {
  /** Of the top's `PathInfo`. */
  readonly json: string;
  readonly top: WalkItem;
  branches: readonly ListedBranch[];
}

/** Links are followed while they stay under a root. The top is looked at from now on, and the rest when it is read. */
export function walk(
  roots: Roots,
  path: string | Promise<string>,
  name: string,
  index: number,
  options: WalkOptions = {},
): AsyncGenerator<ScanItem> {
  const walker = new Walker(roots, index, options);
  const top = walker.lookAtTop(path, name);
  // A failure is thrown in its turn.
  top.catch(() => undefined);
  return walker.items(top);
}

class Walker {
  /** The top's real path, with a separator after it. */
  private topPrefix = '';
  private known: KnownTree | undefined;

  constructor(
    private readonly roots: Roots,
    private readonly index: number,
    private readonly options: WalkOptions,
  ) {}

  async lookAtTop(path: string | Promise<string>, name: string): Promise<WalkItem[]> {
    const { only, memory } = this.options;
    const info = await examine(await path);
    if (info.type === 'folder') this.topPrefix = withSeparator(info.target);
    const json = JSON.stringify(info);
    if (memory?.last?.json === json) return [(this.known = memory.last).top];
    let item = this.itemFor(info, name, []);
    if (only) return item.type === 'branch' ? [this.narrowed(item, only)] : this.missing(name, only);
    if (item.type === 'input') item = await withSignature(item);
    if (memory) this.known = memory.last = { json, top: item, branches: [] };
    return [item];
  }

  async *items(top: Promise<WalkItem[]>): AsyncGenerator<ScanItem> {
    const pending = (await top).reverse();
    const { known } = this;
    const lister = new Lister(this.roots.hiddenPaths, this.expand, known?.branches);
    const seenFolders = new Set<string>();
    const branches: ListedBranch[] = [];
    try {
      for (let item = pending.pop(); item; item = pending.pop()) {
        if (item.type === 'unsized') {
          yield await measured(item.input);
        } else if (item.type !== 'branch') {
          yield item;
        } else if (item.children === undefined && seenFolders.has(item.folder)) {
          lister.drop(item);
        } else {
          seenFolders.add(item.folder);
          const listed = await lister.take(item);
          if (known) branches.push(listed);
          for (const child of listed.items.toReversed()) pending.push(child);
        }
      }
      if (known) known.branches = branches;
    } finally {
      lister.stop();
    }
  }

  private readonly expand = (branch: Branch, found: readonly ListedPath[]): WalkItem[] => {
    const { isExcluded, only, memory } = this.options;
    const [pathPrefix, namePrefix] = [withSeparator(branch.folder), prefixBelow(branch.name)];
    return found.flatMap((next, i) => {
      if (next.type === 'files') {
        const { paths, facts } = memory ? shared(next) : next;
        return this.split({ paths, facts, pathPrefix, namePrefix, index: this.index });
      }
      const name = next.path === '' ? branch.name : namePrefix + toText(next.path);
      const place = [...branch.place, i];
      if (next.type === 'step') {
        if (next.children === undefined && isExcluded?.(name, true)) return [];
        const folder = next.path === '' ? branch.folder : pathPrefix + next.path;
        return branchOf({ folder, children: next.children, isDeep: branch.isDeep }, name, place, false);
      }
      const { info } = next;
      if (next.path === '') return only ? this.missing(name, only) : this.itemFor(info, name, place);
      // A link to a folder that this walk reaches anyway, under its own name, would only repeat it or loop.
      const isRepeat =
        info.type === 'folder' && info.target.startsWith(this.topPrefix) && this.roots.contains(info.target);
      if (isRepeat || isExcluded?.(name, info.type === 'folder')) return [];
      // What a shard was given to scan was a file when it was listed.
      return this.leadsAway(info) && !only ? { type: 'link', name } : this.itemFor(info, name, place);
    });
  };

  /** Files that are not plain become inputs of their own. */
  private split(list: FileList): WalkItem[] {
    const isExcluded = (i: number): boolean => this.options.isExcluded?.(nameAt(list, i), false) ?? false;
    return splitList(list, (i) => signatureAt(list, i) !== 'plain' || isExcluded(i)).flatMap((part): ScanItem | [] => {
      if (typeof part !== 'number') return { type: 'files', list: part };
      return isExcluded(part) ? [] : inputAt({ type: 'files', list }, part);
    });
  }

  private leadsAway(info: PathInfo): boolean {
    if (info.type === 'unreadable') return false;
    return info.type === 'broken' || (info.target !== undefined && !this.roots.contains(info.target));
  }

  private itemFor(info: PathInfo, name: string, place: number[]): WalkItem {
    const { isExcluded } = this.options;
    if (info.type === 'unreadable') return skipItem(name, 'unreadable', info.message);
    if (info.type === 'broken' || this.leadsAway(info))
      return skipItem(name, 'unreadable', 'It is a link that is broken or leads outside every --root.');
    if (info.type === 'special') return skipItem(name, 'unsupported', 'It is a pipe, socket or device, not a file.');
    if (info.type === 'folder') {
      // No link is followed to a folder below the top, so those need not be seen here to be known as repeats.
      const isDeep = !isExcluded && withSeparator(info.target).startsWith(this.topPrefix);
      return branchOf({ folder: info.target, isDeep }, name, place, true);
    }
    const input = fileInput(info, name, this.index);
    return info.isUnsized ? { type: 'unsized', input } : input;
  }

  private narrowed({ folder, name }: Branch, only: readonly string[]): Branch {
    const hidden = new Set(this.roots.hiddenPaths);
    const children = only.map((name): Child =>
      hidden.has(this.topPrefix + name) ? { name, info: { type: 'broken' } } : name,
    );
    return branchOf({ folder, children: JSON.stringify(children), isDeep: true }, name, [], false);
  }

  private missing(folderName: string, only: readonly string[]): WalkItem[] {
    const message = 'Its folder cannot be read any more.';
    return only.map((name) => skipItem(prefixBelow(folderName) + toText(name), 'unreadable', message));
  }
}

function branchOf(step: Step, name: string, place: number[], isLinked: boolean): Branch {
  const key = [step.folder, name, step.isDeep, step.children].join('\0');
  return { type: 'branch', ...step, key, name, place, isLinked };
}

const examine = gathered('info', async (path) => {
  try {
    const now = Date.now();
    const target = await realPathOf(path);
    return infoOf(target, await statExact(target), now);
  } catch (error) {
    return { type: 'unreadable', message: describeFileError(error) };
  }
});

/** The folder's name stays as it was given, apart from a leading `./`: it need not be a path. */
export function prefixBelow(folderName: string): string {
  const separator = folderName === '' || folderName.endsWith('/') ? '' : '/';
  return (folderName + separator).replace(/^(\.\/+)+/, '');
}
