/** What a folder holds, in the order of a walk. Paths and names are Latin-1 strings of their bytes, so any name works. */
import { lstatSync, readdirSync, realpathSync, type Dirent, type Stats } from 'node:fs';
import { sep } from 'node:path';
import { timesOf, toText } from '../../protocol/file-list.js';
import type { Child, FileInfo, PathInfo } from '../../protocol/listing.js';
import { describeFileError } from '../../protocol/source.js';
import { statExactSync, toPath } from './exact.js';

/** Why a link leads nowhere. After any other error, it may still lead to a file that should be scanned. */
const DEAD_ENDS = new Set<unknown>(['ENOENT', 'ENOTDIR', 'ELOOP', 'ENAMETOOLONG', 'EACCES', 'EPERM']);

export const withSeparator = (folder: string): string => (folder.endsWith(sep) ? folder : folder + sep);
export const isFolder = (child: Child): boolean => typeof child === 'string' && child.endsWith('/');

/** Sorted with the slash after a folder's name, so that whole paths come in order. `held` is the path to open it by. */
export function childrenOf(prefix: string, held: string, hidden: readonly string[]): Child[] {
  const hiddenHere = hidden.filter((path) => path.startsWith(prefix)).map((path) => path.slice(prefix.length));
  const keyed = entriesOf(held)
    .filter(({ name }) => !hiddenHere.includes(name))
    .map(({ name, type }): { key: string; child: Child } => {
      if (type?.isFile()) return { key: toText(name), child: name };
      if (type?.isDirectory()) return { key: `${toText(name)}/`, child: `${name}/` };
      const info = examine(prefix + name, type?.isSymbolicLink() ?? false);
      return { key: toText(name) + (info.type === 'folder' ? '/' : ''), child: { name, info } };
    });
  return keyed.sort((a, b) => (a.key < b.key ? -1 : a.key > b.key ? 1 : 0)).map(({ child }) => child);
}

function entriesOf(prefix: string): { name: string; type: Dirent | Stats | undefined }[] {
  const path = toPath(prefix);
  try {
    return readdirSync(path, { encoding: 'latin1', withFileTypes: true }).map((type) => ({ name: type.name, type }));
  } catch {
    // Where the file system gives no types, Node looks them up itself, and fails over one odd or vanished name.
    return readdirSync(path, 'latin1').map((name) => ({
      name,
      type: lstatSync(toPath(prefix + name), { throwIfNoEntry: false }),
    }));
  }
}

export function examine(path: string, isLink: boolean): PathInfo {
  try {
    const now = Date.now();
    const target = realpathSync.native(toPath(path), 'latin1');
    return infoOf(target, statExactSync(target), now);
  } catch (error) {
    const isBroken = isLink && DEAD_ENDS.has((error as NodeJS.ErrnoException).code);
    return isBroken ? { type: 'broken' } : { type: 'unreadable', message: describeFileError(error) };
  }
}

/** `now` is from before `stats` was taken. */
export function infoOf(target: string, stats: Stats, now: number): PathInfo {
  return stats.isFile() ? fileInfoOf(target, stats, now) : { type: stats.isDirectory() ? 'folder' : 'special', target };
}

export function fileInfoOf(target: string, stats: Stats, now: number): FileInfo {
  const { size, ino: inode } = stats;
  return { type: 'file', target, size, inode, times: timesOf(stats, now), isUnsized: mayBeUnsized(stats) };
}

/** A file that the kernel makes up as it is read takes no blocks, and gives its size as 0 or as one page. */
export function mayBeUnsized({ size, blocks }: Stats): boolean {
  return blocks === 0 && (size === 0 || size === 4096 || size === 16_384 || size === 65_536);
}
