/**
 * Compiled sets on disk, so that a restart or the command line need not compile them again. An entry's key covers all
 * that decides its content, so none is ever out of date.
 */
import { hash } from 'node:crypto';
import fs from 'node:fs';
import { compileRules, limitsFor, type Compiled, type CompileRequest } from '../rules/compile.js';
import { packSource } from '../rules/source.js';
import { attempt, keep, readEntry, recall, writeEntry } from './cache-folder.js';
import { BUILD, keyOfName, share, SHIPPED } from './shipped.js';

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
export function ship(requests: Record<string, CompileRequest>): void {
  fs.rmSync(SHIPPED, { recursive: true, force: true });
  fs.mkdirSync(SHIPPED);
  for (const [name, request] of Object.entries(requests)) {
    writeEntry(SHIPPED, keyOf(request), compileRules(request), 0o644);
    writeEntry(SHIPPED, keyOfName(name), keyOf(request), 0o644);
  }
}

function keyOf({ source, skipInvalid, limits }: CompileRequest): string {
  const { maxPattern, maxRegexes, maxLiterals } = limitsFor(source, limits);
  // Node's own case tables decide which indicators are repeats.
  const unicode = 'json' in source ? '' : process.versions.unicode;
  const settings = [BUILD, unicode, maxPattern, maxRegexes, maxLiterals];
  return hash('sha256', JSON.stringify([...settings, packSource(source, skipInvalid).key]));
}
