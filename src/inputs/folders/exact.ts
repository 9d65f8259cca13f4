/**
 * Opens a real path only if it still is one. A folder on the way can be swapped for a link after the path was checked
 * against the roots, and `O_NOFOLLOW` guards only the last name. Linux tells where a descriptor has really led, and
 * opens names below it, which leaves no gap. Elsewhere the path is resolved again, which leaves a short one.
 */
import {
  closeSync,
  constants,
  existsSync,
  fstatSync,
  lstatSync,
  open,
  openSync,
  readlinkSync,
  realpathSync,
  type Stats,
} from 'node:fs';
import { lstat } from 'node:fs/promises';
import { basename } from 'node:path';
import { promisify } from 'node:util';
import { isAscii, toText } from '../../protocol/file-list.js';

const DESCRIPTORS = descriptorFolder();
const HAS_DESCRIPTORS = process.platform === 'linux' && existsSync(DESCRIPTORS);
/** Linux's flag to find a file without opening it, which could wake a device or drop a lock. */
const O_PATH = 0o10000000;
const openAsync = promisify(open);

export const toPath = (path: string): string | Buffer => (isAscii(path) ? path : Buffer.from(path, 'latin1'));

export interface HeldFolder {
  /** Names after it are in this folder, whatever becomes of its path. */
  readonly prefix: string;
  close(): void;
}

/** `prefix` is a real path that ends in a separator. */
export function holdFolder(prefix: string): HeldFolder {
  const path = prefix.slice(0, -1) || prefix;
  if (!HAS_DESCRIPTORS) {
    checkSame(realpathSync.native(toPath(path), 'latin1'), path);
    return { prefix, close: () => undefined };
  }
  const fd = checked(openSync(toPath(path), O_PATH | constants.O_DIRECTORY), path);
  return { prefix: `${DESCRIPTORS}${fd}/`, close: () => closeSync(fd) };
}

export function statExactSync(realPath: string): Stats {
  return HAS_DESCRIPTORS ? statAndClose(openSync(toPath(realPath), O_PATH), realPath) : lstatSync(toPath(realPath));
}

export async function statExact(realPath: string): Promise<Stats> {
  if (!HAS_DESCRIPTORS) return lstat(toPath(realPath));
  return statAndClose(await openAsync(toPath(realPath), O_PATH), realPath);
}

function statAndClose(fd: number, realPath: string): Stats {
  checked(fd, realPath);
  try {
    return fstatSync(fd);
  } finally {
    closeSync(fd);
  }
}

/** This thread's own, if there is one. Threads that share `/proc/self` wait for its locks, and 16 take twice as long. */
function descriptorFolder(): string {
  const own = existsSync('/proc/thread-self') && `/proc/${basename(readlinkSync('/proc/thread-self'))}/fd/`;
  return own && existsSync(own) ? own : '/proc/self/fd/';
}

/** Closes `fd` if it throws. */
function checked(fd: number, realPath: string): number {
  try {
    checkSame(readlinkSync(DESCRIPTORS + String(fd), 'latin1'), realPath);
    return fd;
  } catch (error) {
    closeSync(fd);
    throw error;
  }
}

function checkSame(found: string, expected: string): void {
  // A file system that ignores case gives back the spelling that was used first.
  if (found !== expected && toText(found).toLowerCase() !== toText(expected).toLowerCase())
    throw new Error('it was moved or replaced during the scan');
}
