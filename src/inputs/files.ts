/** `path` inputs: files and folders under the roots. Paths are Latin-1 strings of their bytes, so any name works. */
import { realpath, stat } from 'node:fs/promises';
import { dirname, join, relative, resolve, sep } from 'node:path';
import { ServiceError } from '../errors.js';
import {
  FACTS_PER_ENTRY,
  FOLDER,
  ODD,
  oddityOf,
  toText,
  withSeparator,
  type Listing,
  type Oddity,
} from './folders/list.js';
import { Branch, Lister } from './folders/lister.js';
import { fixedContent, type Input, type Skip } from './input.js';
import { SIGNATURES } from './signature.js';
import { describeFileError } from './source.js';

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
    const places = await Promise.all(
      [...new Set(bases.map((base) => resolve(base, fromText(given))))].map(followLinks),
    );
    const allowed = places.filter(({ path }) => this.contains(path));
    const isRefused = allowed.length === 0 || (!this.contains(places[0]!.path) && !allowed.some((at) => at.exists));
    if (isRefused) throw new ServiceError('path_forbidden', `${JSON.stringify(given)} is not under a --root.`);
    return (allowed.find((place) => place.exists) ?? allowed[0]!).path;
  }
}

async function followLinks(path: string): Promise<{ path: string; exists: boolean }> {
  for (let existing = path; ; existing = dirname(existing)) {
    const real = await realPathOf(existing).catch(() => undefined);
    if (real === undefined) continue;
    const exists = existing === path;
    return { path: exists ? real : join(real, relative(existing, path)), exists };
  }
}

export interface WalkOptions {
  /** Asked about everything below the top. What it excludes is left out without a skip, and a folder is not entered. */
  readonly isExcluded?: ((name: string, isFolder: boolean) => boolean) | undefined;
  /** What a skip calls the roots. */
  readonly rootsName?: string;
}

type Found = Input | Skip;
type Entry = Found | Branch<Found>;

/** The file at `path`, or every file below it in order of name. Links are followed while they stay under a root. */
export async function* walk(
  roots: Roots,
  path: string,
  name: string,
  index: number,
  { isExcluded, rootsName = 'every --root' }: WalkOptions = {},
): AsyncGenerator<Found> {
  const lister = new Lister(roots.hiddenPaths, expand);
  const seenFolders = new Set<string>();

  function expand({ step: { folder }, name: folderName, place }: Branch<Found>, listing: Listing): Entry[] {
    if ('fault' in listing) return [{ input: folderName, code: 'unreadable', message: listing.fault }];
    const { names, facts, oddities, leftOver } = listing;
    const [pathPrefix, namePrefix] = [withSeparator(folder), prefixBelow(folderName)];
    const entries: Entry[] = [];
    let oddCount = 0;
    for (const [i, child] of (names ? names.split('\0') : []).entries()) {
      const kind = facts[FACTS_PER_ENTRY * i]!;
      const oddity = kind === ODD ? oddities[oddCount++] : undefined;
      const childName = namePrefix + toText(child);
      if (isExcluded?.(childName, kind === FOLDER || oddity?.kind === 'folder')) continue;
      if (oddity) {
        // A link to a folder that this walk reaches anyway, under its own name, would only repeat it or loop.
        const isRepeat =
          oddity.kind === 'folder' && oddity.target.startsWith(path + sep) && roots.contains(oddity.target);
        if (!isRepeat) entries.push(entryFor(oddity, childName, [...place, i]));
      } else if (kind === FOLDER) {
        entries.push(new Branch({ folder: pathPrefix + child }, childName, [...place, i], false));
      } else {
        const source = { kind: 'file', path: pathPrefix + child, inode: facts[FACTS_PER_ENTRY * i + 2]! } as const;
        const content = fixedContent(facts[FACTS_PER_ENTRY * i + 1]!, source);
        const times = { mtimeMs: facts[FACTS_PER_ENTRY * i + 3]!, ctimeMs: facts[FACTS_PER_ENTRY * i + 4]! };
        entries.push({ name: childName, index, content, times, signature: SIGNATURES[kind]! });
      }
    }
    for (const [i, children] of leftOver.entries()) {
      entries.push(new Branch({ folder, children }, folderName, [...place, facts.length + i], false));
    }
    return entries;
  }

  function entryFor(oddity: Oddity, entryName: string, place: number[]): Entry {
    if (oddity.kind === 'unreadable') return { input: entryName, code: 'unreadable', message: oddity.message };
    if (oddity.target !== undefined && !roots.contains(oddity.target)) {
      return { input: entryName, code: 'unreadable', message: `It is a link that leads outside ${rootsName}.` };
    }
    if (oddity.kind === 'folder') return new Branch({ folder: oddity.target }, entryName, place, true);
    if (oddity.kind === 'special') {
      return { input: entryName, code: 'unsupported', message: 'It is a pipe, socket or device, not a file.' };
    }
    const source = { kind: 'file', path: oddity.target, inode: oddity.inode } as const;
    return { name: entryName, index, content: fixedContent(oddity.size, source), times: oddity.times };
  }

  const pending = [entryFor(await examineTop(path), name, [])];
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

/** Not on a thread, so that a single file needs none. */
async function examineTop(path: string): Promise<Oddity> {
  try {
    const target = await realPathOf(path);
    return oddityOf(target, await stat(bytesOf(target)));
  } catch (error) {
    return { kind: 'unreadable', message: describeFileError(error) };
  }
}

/** The folder's name stays as it was given, apart from a leading `./`: it need not be a path. */
export function prefixBelow(folderName: string): string {
  const separator = folderName === '' || folderName.endsWith('/') ? '' : '/';
  return (folderName + separator).replace(/^(\.\/+)+/, '');
}
