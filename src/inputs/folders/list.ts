/**
 * In the thread: lists folders, and finds each file's size, inode and signature with one open. Paths and names are
 * Latin-1 strings of their bytes, so any name works.
 */
import {
  closeSync,
  constants,
  fstatSync,
  lstatSync,
  openSync,
  readdirSync,
  readSync,
  realpathSync,
  statSync,
  type Dirent,
  type Stats,
} from 'node:fs';
import { sep } from 'node:path';
import type { FileTimes } from '../input.js';
import { mayHideZip, TAIL_BYTES } from '../archives/zip-tail.js';
import { HEAD_BYTES, signatureOf, SIGNATURES } from '../signature.js';
import { describeFileError } from '../source.js';

/** A folder to list or, with `children`, some of its entries that an earlier listing left over. */
export interface Step {
  readonly folder: string;
  readonly children?: readonly Child[];
}

export interface ListTask {
  readonly kind: 'list';
  readonly steps: readonly Step[];
  /** Real paths that must not even be opened. */
  readonly hidden: readonly string[];
}

/** What is neither a file to open nor a real folder. A link's target is only looked at: it may be out of bounds. */
export type Oddity =
  | { readonly kind: 'unreadable'; readonly message: string }
  | { readonly kind: 'special'; readonly target?: string }
  | { readonly kind: 'folder'; readonly target: string }
  | {
      readonly kind: 'file';
      readonly target: string;
      readonly size: number;
      readonly inode: number;
      readonly times: FileTimes;
    };

/** A name, with a slash after that of a folder. */
type Child = string | { readonly name: string; readonly oddity: Oddity };

/** Flat, since thousands of small objects take the main thread long to receive. */
export type Listing =
  | { readonly fault: string }
  | {
      /** In order, with a NUL between them. */
      readonly names: string;
      /** For each: FOLDER, ODD or the place of its signature in SIGNATURES; its size, inode, mtime and ctime. */
      readonly facts: readonly number[];
      /** One for each ODD. */
      readonly oddities: readonly Oddity[];
      /** The rest of a large folder, in portions for other threads. */
      readonly leftOver: readonly (readonly Child[])[];
    };

export const [FOLDER, ODD] = [-1, -2];
export const FACTS_PER_ENTRY = 5;
const PORTION = 256;
/** Without O_NONBLOCK, a pipe put in the file's place would hang the thread. */
const OPEN_FLAGS = constants.O_RDONLY | constants.O_NONBLOCK | constants.O_NOFOLLOW;

const head = Buffer.alloc(HEAD_BYTES);
const tail = Buffer.alloc(TAIL_BYTES);

const isAscii = (text: string): boolean => !/[\x80-\xff]/.test(text);
const toPath = (path: string): string | Buffer => (isAscii(path) ? path : Buffer.from(path, 'latin1'));
export const toText = (name: string): string => (isAscii(name) ? name : Buffer.from(name, 'latin1').toString());
export const withSeparator = (folder: string): string => (folder.endsWith(sep) ? folder : folder + sep);

export function list({ steps, hidden }: ListTask): Listing[] {
  return steps.map(({ folder, children }) => {
    const prefix = withSeparator(folder);
    try {
      return inspect(prefix, children ?? childrenOf(prefix, hidden));
    } catch (error) {
      return { fault: describeFileError(error) };
    }
  });
}

/** With the slash after a folder's name, the order within each folder gives the order of whole paths. */
function childrenOf(prefix: string, hidden: readonly string[]): Child[] {
  const hiddenHere = hidden.filter((path) => path.startsWith(prefix)).map((path) => path.slice(prefix.length));
  const keyed = entriesOf(prefix)
    .filter(({ name }) => !hiddenHere.includes(name))
    .map(({ name, type }): { key: string; child: Child } => {
      if (type?.isFile()) return { key: toText(name), child: name };
      if (type?.isDirectory()) return { key: `${toText(name)}/`, child: `${name}/` };
      const oddity = examine(prefix + name);
      return { key: toText(name) + (oddity.kind === 'folder' ? '/' : ''), child: { name, oddity } };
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

function examine(path: string): Oddity {
  try {
    const target = realpathSync.native(toPath(path), 'latin1');
    return oddityOf(target, statSync(toPath(target)));
  } catch (error) {
    return { kind: 'unreadable', message: describeFileError(error) };
  }
}

export function oddityOf(target: string, stats: Stats): Oddity {
  const { size, ino: inode, mtimeMs, ctimeMs } = stats;
  if (stats.isFile()) return { kind: 'file', target, size, inode, times: { mtimeMs, ctimeMs } };
  return { kind: stats.isDirectory() ? 'folder' : 'special', target };
}

function inspect(prefix: string, children: readonly Child[]): Listing {
  const facts: number[] = [];
  const oddities: Oddity[] = [];
  const names = children.slice(0, PORTION).map((child) => {
    if (typeof child === 'string' && child.endsWith('/')) {
      facts.push(FOLDER, 0, 0, 0, 0);
      return child.slice(0, -1);
    }
    const oddity = typeof child === 'string' ? inspectFile(prefix + child, facts) : child.oddity;
    if (oddity) {
      facts.push(ODD, 0, 0, 0, 0);
      oddities.push(oddity);
    }
    return typeof child === 'string' ? child : child.name;
  });
  const leftOver: Child[][] = [];
  for (let at = PORTION; at < children.length; at += PORTION) leftOver.push(children.slice(at, at + PORTION));
  return { names: names.join('\0'), facts, oddities, leftOver };
}

/** Adds the file's facts, or returns why it has none. */
function inspectFile(path: string, facts: number[]): Oddity | undefined {
  let fd: number | undefined;
  try {
    fd = openSync(toPath(path), OPEN_FLAGS);
    const stats = fstatSync(fd);
    if (!stats.isFile()) return { kind: 'special' };
    const length = stats.size > 0 ? readSync(fd, head, 0, HEAD_BYTES, 0) : 0;
    const first = head.subarray(0, length);
    const tailAt = Math.max(0, stats.size - TAIL_BYTES);
    const readsTail = stats.size > length && mayHideZip(first);
    const last = readsTail ? tail.subarray(0, readSync(fd, tail, 0, TAIL_BYTES, tailAt)) : first;
    const signature = SIGNATURES.indexOf(signatureOf(first, last));
    facts.push(signature, stats.size, stats.ino, stats.mtimeMs, stats.ctimeMs);
    return undefined;
  } catch (error) {
    return { kind: 'unreadable', message: describeFileError(error) };
  } finally {
    if (fd !== undefined) closeSync(fd);
  }
}
