/** Finds the repository or folder that a scan's input names are relative to. */
import { existsSync, realpathSync, statSync, type Stats } from 'node:fs';
import { dirname, isAbsolute, join, relative, resolve, sep } from 'node:path';
import { explaining } from '../../base/errors.js';
import { reasonOf } from '../user-files.js';

export const STANDARD_INPUT = '-';

export interface Place {
  readonly gitRoot: string | undefined;
  /** What names are relative to. */
  readonly base: string;
  /** The deepest folder that holds all the paths. */
  readonly folder: string;
  /** The paths that are folders. */
  readonly namedFolders: readonly string[];
}

export function isWithin(folder: string, path: string): boolean {
  const way = relative(folder, path);
  return way !== '..' && !way.startsWith(`..${sep}`) && !isAbsolute(way);
}

export function statOf(path: string): Stats {
  return explaining(`${path} cannot be scanned`, () => statSync(path), reasonOf);
}

/** With git, a path only selects among the changed files, and need not exist any more. */
export function findPlace(paths: readonly string[], usesGit: boolean): Place {
  const here = process.cwd();
  const namedFolders: string[] = [];
  const folders = paths.flatMap((path) => {
    if (path === STANDARD_INPUT) return [];
    const stats = usesGit ? statSync(path, { throwIfNoEntry: false }) : statOf(path);
    if (stats?.isDirectory()) {
      namedFolders.push(absolutePathOf(path));
      return namedFolders.slice(-1);
    }
    return !stats || stats.isFile() ? [dirname(absolutePathOf(path))] : [];
  });
  let folder = folders[0] ?? here;
  const holdsAll = (): boolean => folders.every((other) => isWithin(folder, other));
  while (!holdsAll() && dirname(folder) !== folder) folder = dirname(folder);
  // A submodule's files have the same names whether it is scanned alone or with the rest, but its commits are its own.
  const ownRoot = usesGit ? undefined : gitRootOf(here);
  const gitRoot =
    ownRoot !== undefined && isWithin(ownRoot, folder)
      ? ownRoot
      : (gitRootOf(folder) ?? (usesGit && isBare(folder) ? folder : undefined));
  return { gitRoot, base: gitRoot ?? here, folder, namedFolders };
}

/** The base's own name is empty. */
export function nameOf({ base }: Place, path: string): string {
  return relative(base, absolutePathOf(path)).split(sep).join('/');
}

/** Links below the working directory keep their names. Others are followed, since it may have been reached by one. */
function absolutePathOf(path: string): string {
  const absolute = resolve(path);
  if (isWithin(process.cwd(), absolute)) return absolute;
  const stats = statSync(absolute, { throwIfNoEntry: false });
  if (stats?.isDirectory()) return realpathSync(absolute);
  const parent = dirname(absolute);
  return parent === absolute ? absolute : join(absolutePathOf(parent), relative(parent, absolute));
}

function gitRootOf(folder: string): string | undefined {
  if (existsSync(join(folder, '.git'))) return folder;
  return dirname(folder) === folder ? undefined : gitRootOf(dirname(folder));
}

function isBare(folder: string): boolean {
  return ['HEAD', 'objects', 'refs'].every((name) => existsSync(join(folder, name)));
}

/** Where a file of that name may be: in the scanned folder, and in the base. */
export function settingsFiles({ folder, base }: Place, fileName: string, others: readonly string[] = []): string[] {
  const paths = [...new Set([folder, base, ...others])].map((parent) => join(parent, fileName));
  return paths.map((path) => relative(process.cwd(), path));
}
