/** Compiled sets on disk, so that a restart or the command line need not compile them again. */
import { createHash, hash, randomUUID } from 'node:crypto';
import fs from 'node:fs';
import { endianness } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { deserialize, serialize } from 'node:v8';
import { GiB } from '../limits.js';
import { compileRules, limitsFor, type Compiled, type CompileRequest } from './compile.js';
import { packSource } from './source.js';

const MAX_CACHE_BYTES = GiB;
const MAX_ENTRIES = 256;
/** Entries, and what a crash left of one that was being written. Other files in the folder are left alone. */
const OUR_FILE = /^[\da-f]{64}\.set(\.[\da-f-]{36})?$/;
const CHECKSUM_BYTES = 32;
/** Everything that decides what a source compiles to. */
const COMPILER_FOLDERS = ['../rules/', '../regex/'];

/** Entries that the build made. */
const SHIPPED = fileURLToPath(new URL('../../compiled/', import.meta.url));
/** Taken as the code loads, since a rebuild may replace its files while it runs. */
const BUILD = attempt(fingerprintBuild);

/** A folder that is damaged or cannot be written only costs the compile. */
export function compileCached(request: CompileRequest, cacheDir: string | undefined): Compiled {
  if (BUILD === undefined) return compileRules(request);
  const key = keyOf(request);
  const cached = (attempt(() => readEntry(SHIPPED, key)) ?? recall(cacheDir, key)) as Compiled | undefined;
  if (!cached) return keep(cacheDir, key, compileRules(request));
  share(cached.set);
  return cached;
}

/** Keeps what the compiler's code makes of `facts`, for as long as `isCurrent` says that nothing else has changed. */
export function readCached<T>(
  facts: readonly unknown[],
  cacheDir: string | undefined,
  read: () => T,
  isCurrent: (value: T) => boolean,
): T {
  if (BUILD === undefined) return read();
  const key = hash('sha256', JSON.stringify([BUILD, 'read', ...facts]));
  const cached = recall(cacheDir, key) as T | undefined;
  return cached !== undefined && attempt(() => isCurrent(cached)) ? cached : keep(cacheDir, key, read());
}

function recall(cacheDir: string | undefined, key: string): unknown {
  return cacheDir === undefined ? undefined : attempt(() => readOwnEntry(cacheDir, key));
}

function keep<T>(cacheDir: string | undefined, key: string, value: T): T {
  if (cacheDir === undefined) return value;
  attempt(() => {
    fs.mkdirSync(cacheDir, { recursive: true, mode: 0o700 });
    writeEntry(cacheDir, key, value, 0o600);
    evict(cacheDir);
  });
  return value;
}

/** Replaces the entries that come with the build. */
export function ship(requests: readonly CompileRequest[]): void {
  fs.rmSync(SHIPPED, { recursive: true, force: true });
  fs.mkdirSync(SHIPPED);
  for (const request of requests) writeEntry(SHIPPED, keyOf(request), compileRules(request), 0o644);
}

function attempt<T>(work: () => T): T | undefined {
  try {
    return work();
  } catch {
    return undefined;
  }
}

function keyOf({ source, skipInvalid, limits }: CompileRequest): string {
  const { maxPattern, maxRegexes, maxLiterals } = limitsFor(source, limits);
  // Node's own case tables decide which indicators are repeats.
  const unicode = 'json' in source ? '' : process.versions.unicode;
  const settings = [BUILD, unicode, maxPattern, maxRegexes, maxLiterals];
  return hash('sha256', JSON.stringify([...settings, packSource(source, skipInvalid).key]));
}

/** Hashes the code itself, since a version number stays the same across rebuilds. */
function fingerprintBuild(): string {
  const sum = createHash('sha256').update(endianness());
  for (const folder of COMPILER_FOLDERS.map((path) => fileURLToPath(new URL(path, import.meta.url)))) {
    const names = fs.readdirSync(folder, { recursive: true, encoding: 'utf8' }).filter((name) => name.endsWith('.js'));
    for (const name of names.sort()) sum.update(`\0${name}\0`).update(fs.readFileSync(join(folder, name)));
  }
  return sum.digest('hex');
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

function readEntry(folder: string, key: string): unknown {
  const entry = fs.readFileSync(pathOf(folder, key));
  const payload = entry.subarray(CHECKSUM_BYTES);
  if (!checksumOf(key, payload).equals(entry.subarray(0, CHECKSUM_BYTES))) return undefined;
  return deserialize(payload);
}

/** Moves the arrays of a set back into memory that threads share. */
function share(holder: object): void {
  for (const [name, value] of Object.entries(holder) as [string, unknown][]) {
    if (ArrayBuffer.isView(value)) {
      const bytes = Buffer.from(new SharedArrayBuffer(value.byteLength));
      bytes.set(new Uint8Array(value.buffer, value.byteOffset, value.byteLength));
      const View = value.constructor as new (buffer: SharedArrayBuffer) => unknown;
      Object.assign(holder, { [name]: Buffer.isBuffer(value) ? bytes : new View(bytes.buffer) });
    } else if (typeof value === 'object' && value !== null && !Array.isArray(value)) share(value);
  }
}

function writeEntry(folder: string, key: string, value: unknown, mode: number): void {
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
