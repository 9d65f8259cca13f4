/** `path` inputs: files and folders under the roots. Paths are Latin-1 strings of their bytes, so any name works. */
import type { Stats } from 'node:fs';
import { lstat, readdir, realpath, stat } from 'node:fs/promises';
import { dirname, isAbsolute, join, relative, resolve, sep } from 'node:path';
import { ServiceError } from '../errors.js';
import { fixedContent, type Input, type Skip } from './input.js';
import { describeFileError } from './source.js';

const CONCURRENT_STATS = 64;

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

  isHidden(realPath: string): boolean {
    return this.hidden.has(realPath);
  }

  contains(realPath: string): boolean {
    const isWithin = (top: string): boolean => {
      const way = relative(top, realPath);
      return way !== '..' && !way.startsWith(`..${sep}`) && !isAbsolute(way);
    };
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
    const places = await Promise.all(bases.map((base) => followLinks(resolve(base, fromText(given)))));
    const allowed = places.filter(({ path }) => this.contains(path));
    const isRefused = allowed.length === 0 || (!this.contains(places[0]!.path) && !allowed.some((at) => at.exists));
    if (isRefused) throw new ServiceError('path_forbidden', `${JSON.stringify(given)} is not under a --root.`);
    return (allowed.find((place) => place.exists) ?? allowed[0]!).path;
  }
}

async function followLinks(path: string): Promise<{ path: string; exists: boolean }> {
  for (let existing = path; ; existing = dirname(existing)) {
    const real = await realPathOf(existing).catch(() => undefined);
    if (real !== undefined) return { path: join(real, relative(existing, path)), exists: existing === path };
  }
}

type Entry = { name: string; path: string; stats: Stats } | Skip;

export interface WalkOptions {
  /** Asked about everything below the top. What it excludes is left out without a skip, and a folder is not entered. */
  readonly isExcluded?: ((name: string, isFolder: boolean) => boolean) | undefined;
}

/** The file at `path`, or every file below it in order of name. Links are followed while they stay under a root. */
export async function* walk(
  roots: Roots,
  path: string,
  name: string,
  index: number,
  options: WalkOptions = {},
): AsyncGenerator<Input | Skip> {
  const seenFolders = new Set<string>();

  async function inspect(entryPath: string, entryName: string): Promise<Entry> {
    try {
      const stats = await lstat(bytesOf(entryPath));
      if (!stats.isSymbolicLink()) return { name: entryName, path: entryPath, stats };
      const target = await realPathOf(entryPath);
      if (roots.contains(target)) return { name: entryName, path: target, stats: await stat(bytesOf(target)) };
      return { input: entryName, code: 'unreadable', message: 'It is a link that leads outside every --root.' };
    } catch (error) {
      return { input: entryName, code: 'unreadable', message: describeFileError(error) };
    }
  }

  async function list(folder: string, folderName: string): Promise<Entry[]> {
    let children: string[];
    try {
      children = await readdir(bytesOf(folder), 'latin1');
    } catch (error) {
      return [{ input: folderName, code: 'unreadable', message: describeFileError(error) }];
    }
    const entries: Entry[] = [];
    for (let i = 0; i < children.length; i += CONCURRENT_STATS) {
      const inspecting = children
        .slice(i, i + CONCURRENT_STATS)
        .filter((child) => !roots.isHidden(join(folder, child)))
        .map((child) => {
          const childPath = join(folder, child);
          const childName = nameBelow(folderName, bytesOf(child).toString());
          // A link to a folder that this walk reaches anyway, under its own name, would only repeat it or loop.
          return inspect(childPath, childName).then((entry) => (isRepeat(entry, childPath) ? [] : [entry]));
        });
      entries.push(...(await Promise.all(inspecting)).flat());
    }
    return entries.sort((a, b) => (sortKey(a) < sortKey(b) ? -1 : 1));
  }

  function isRepeat(entry: Entry, listedAt: string): boolean {
    return (
      'stats' in entry && entry.stats.isDirectory() && entry.path !== listedAt && entry.path.startsWith(path + sep)
    );
  }

  const pending = [await inspect(path, name)];
  for (let entry = pending.pop(); entry; entry = pending.pop()) {
    if (!('stats' in entry)) {
      yield entry;
    } else if (entry.stats.isFile()) {
      const source = { kind: 'file', path: entry.path, inode: entry.stats.ino } as const;
      yield { name: entry.name, index, content: fixedContent(entry.stats.size, source) };
    } else if (!entry.stats.isDirectory()) {
      yield { input: entry.name, code: 'unsupported', message: 'It is a pipe, socket or device, not a file.' };
    } else if (!seenFolders.has(entry.path)) {
      seenFolders.add(entry.path);
      for (const child of (await list(entry.path, entry.name)).reverse()) {
        const [childName, isFolder] = 'stats' in child ? [child.name, child.stats.isDirectory()] : [child.input, false];
        if (!options.isExcluded?.(childName, isFolder)) pending.push(child);
      }
    }
  }
}

/** The folder's name stays as it was given, apart from a leading `./`: it need not be a path. */
function nameBelow(folderName: string, child: string): string {
  const separator = folderName === '' || folderName.endsWith('/') ? '' : '/';
  return (folderName + separator + child).replace(/^(\.\/+)+/, '');
}

/** With the slash, the order within each folder gives the order of whole paths. */
function sortKey(entry: Entry): string {
  return 'stats' in entry ? entry.name + (entry.stats.isDirectory() ? '/' : '') : entry.input;
}
