/** A folder of checksummed entries, a file each, which several processes may use at once. */
import { createHash, randomUUID } from 'node:crypto';
import fs from 'node:fs';
import { join } from 'node:path';
import { deserialize, serialize } from 'node:v8';
import { GiB } from '../base/limits.js';

const MAX_CACHE_BYTES = GiB;
const MAX_ENTRIES = 256;
/** Entries, and what a crash left of one that was being written. Other files in the folder are left alone. */
const OUR_FILE = /^[\da-f]{64}\.set(\.[\da-f-]{36})?$/;
const CHECKSUM_BYTES = 32;

/** Gives nothing unless the entry is there, whole and ours. */
export function recall(cacheDir: string | undefined, key: string): unknown {
  return cacheDir === undefined ? undefined : attempt(() => readOwnEntry(cacheDir, key));
}

/** Returns `value`, whether or not it could be written. */
export function keep<T>(cacheDir: string | undefined, key: string, value: T): T {
  if (cacheDir === undefined) return value;
  attempt(() => {
    fs.mkdirSync(cacheDir, { recursive: true, mode: 0o700 });
    writeEntry(cacheDir, key, value, 0o600);
    evict(cacheDir);
  });
  return value;
}

/** No fault of a cache is worth failing for. */
export function attempt<T>(work: () => T): T | undefined {
  try {
    return work();
  } catch {
    return undefined;
  }
}

/** It covers the key, so that an entry under another's name is refused too. */
function checksumOf(key: string, payload: Uint8Array): Buffer {
  return createHash('sha256').update(key).update(payload).digest();
}

function pathOf(folder: string, key: string): string {
  return join(folder, `${key}.set`);
}

function readOwnEntry(folder: string, key: string): unknown {
  const stats = fs.statSync(pathOf(folder, key));
  // Whoever can write an entry decides what scans find.
  const isOurs = !process.getuid || (stats.uid === process.getuid() && (stats.mode & 0o022) === 0);
  if (!stats.isFile() || !isOurs) return undefined;
  attempt(() => fs.utimesSync(pathOf(folder, key), new Date(), new Date()));
  return readEntry(folder, key);
}

export function readEntry(folder: string, key: string): unknown {
  const entry = fs.readFileSync(pathOf(folder, key));
  const payload = entry.subarray(CHECKSUM_BYTES);
  if (!checksumOf(key, payload).equals(entry.subarray(0, CHECKSUM_BYTES))) return undefined;
  return deserialize(payload);
}

export function writeEntry(folder: string, key: string, value: unknown, mode: number): void {
  const path = pathOf(folder, key);
  const payload = serialize(value);
  const draft = `${path}.${randomUUID()}`;
  try {
    fs.writeFileSync(draft, checksumOf(key, payload), { flag: 'wx', mode });
    fs.appendFileSync(draft, payload);
    fs.renameSync(draft, path);
  } finally {
    fs.rmSync(draft, { force: true });
  }
}

/** Keeps the entries that were used last. */
function evict(folder: string): void {
  const files = fs.readdirSync(folder).flatMap((name) => {
    const stats = OUR_FILE.test(name) && fs.statSync(join(folder, name), { throwIfNoEntry: false });
    return stats ? [{ name, size: stats.size, usedAt: stats.mtimeMs }] : [];
  });
  let total = 0;
  for (const [rank, { name, size }] of files.sort((a, b) => b.usedAt - a.usedAt).entries()) {
    if ((total += size) > MAX_CACHE_BYTES || rank >= MAX_ENTRIES) fs.rmSync(join(folder, name), { force: true });
  }
}
