/** `path` inputs: files and folders under the roots. Paths are Latin-1 strings of their bytes, so any name works. */
import { readlink, realpath, stat } from 'node:fs/promises';
import { dirname, join, relative, resolve, sep } from 'node:path';
import { ServiceError } from '../base/errors.js';
import { nameAt, signatureAt, splitList, toText, type FileList } from '../protocol/file-list.js';
import type { Signature } from '../protocol/signatures.js';
import { describeFileError } from '../protocol/source.js';
import { oddityOf, withSeparator, type Oddity } from './folders/children.js';
import { statExact } from './folders/exact.js';
import type { Listing } from './folders/list.js';
import { Branch, Lister } from './folders/lister.js';
import { fixedContent, inputAt, skipItem, type Input, type ScanItem, type SkipItem } from './input.js';
import { signatureOfFile } from './unpack/sniff.js';

/** As many as Linux follows. */
const MAX_LINKS = 40;

const bytesOf = (path: string): Buffer => Buffer.from(path, 'latin1');
const fromText = (text: string): string => Buffer.from(text).toString('latin1');
const realPathOf = (path: string): Promise<string> => realpath(bytesOf(path), 'latin1');

export class Roots {
  private readonly hidden = new Set<string>();

  private constructor(private readonly roots: readonly string[]) {}

  static async open(directories: readonly string[]): Promise<Roots> {
    const roots: string[] = [];
    for (const directory of directories) {
      const stats = await stat(directory).catch(() => undefined);
      if (!stats?.isDirectory()) throw new Error(`--root ${directory} is not a folder`);
      roots.push(await realPathOf(fromText(directory)));
    }
    return new Roots(roots);
  }

  /** Keeps the service's own files out of reach: they hold other callers' content, and reading one can drop its lock. */
  hide(realPaths: readonly string[]): void {
    for (const path of realPaths) this.hidden.add(fromText(path));
  }

  get hiddenPaths(): string[] {
    return [...this.hidden];
  }

  contains(realPath: string): boolean {
    const isWithin = (top: string): boolean => realPath === top || realPath.startsWith(withSeparator(top));
    return this.roots.some(isWithin) && ![...this.hidden].some(isWithin);
  }

  /**
   * Where a caller's path leads, which need not exist. A relative one is tried under each root, then under the
   * working directory. The refusal is the same whether or not something exists outside the roots.
   */
  async locate(given: string): Promise<string> {
    if (this.roots.length === 0) {
      throw new ServiceError('path_forbidden', 'The service was started without --root, so it reads no files.');
    }
    const bases = [...this.roots, fromText(process.cwd())];
    const paths = await Promise.all(bases.map((base) => this.withoutDots(base, fromText(given))));
    const places = await Promise.all([...new Set(paths)].map((path) => followLinks(path)));
    const allowed = places.filter(({ path }) => this.contains(path));
    const isRefused = allowed.length === 0 || (!this.contains(places[0]!.path) && !allowed.some((at) => at.exists));
    if (isRefused) throw new ServiceError('path_forbidden', `${JSON.stringify(given)} is not under a --root.`);
    return (allowed.find((place) => place.exists) ?? allowed[0]!).path;
  }

  /** `..` after a link leads above the link's target. Outside the roots it is only text, and so tells nothing. */
  private async withoutDots(base: string, given: string): Promise<string> {
    const [first = '', ...rest] = given.split(/(?<=^|\/)\.\.(?=\/|$)/);
    let path = resolve(base, first);
    for (const part of rest) {
      if (this.contains(path)) path = await realPathOf(path).catch(() => path);
      path = resolve(path, `..${part}`);
    }
    return path;
  }
}

/** Also through broken links, or the answer would tell whether the target of a link to the outside exists. */
async function followLinks(path: string, linksLeft = MAX_LINKS): Promise<{ path: string; exists: boolean }> {
  for (let existing = path; ; existing = dirname(existing)) {
    const real = await realPathOf(existing).catch(() => undefined);
    if (real === undefined) continue;
    if (existing === path) return { path: real, exists: true };
    const [next = '', ...rest] = relative(existing, path).split(sep);
    const target = await readlink(bytesOf(join(real, next)), 'latin1').catch(() => undefined);
    if (target === undefined || linksLeft === 0) return { path: join(real, next, ...rest), exists: false };
    const { path: end } = await followLinks(resolve(real, target), linksLeft - 1);
    return { path: join(end, ...rest), exists: false };
  }
}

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
