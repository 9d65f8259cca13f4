/**
 * Compiled sets on disk, so that a restart or the command line need not compile them again. An entry's key covers all
 * that decides its content, so none is ever out of date.
 */
import { createHash, hash } from 'node:crypto';
import fs from 'node:fs';
import { endianness } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { compileRules, limitsFor, type Compiled, type CompileRequest } from '../rules/compile.js';
import { packSource } from '../rules/source.js';
import { attempt, keep, readEntry, recall, writeEntry } from './cache-folder.js';

/** Everything that decides what a source compiles to. */
const COMPILER_FOLDERS = ['./', '../base/', '../rules/', '../regex/'];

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

/** Replaces the entries that come with the build. */
export function ship(requests: readonly CompileRequest[]): void {
  fs.rmSync(SHIPPED, { recursive: true, force: true });
  fs.mkdirSync(SHIPPED);
  for (const request of requests) writeEntry(SHIPPED, keyOf(request), compileRules(request), 0o644);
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
