/** The sets that the build compiled. Reading one loads neither the compiler nor the built-in rules, which a small scan would feel. */
import { createHash, hash } from 'node:crypto';
import fs from 'node:fs';
import { endianness } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import type { Compiled } from '../rules/compile.js';
import type { RuleSet } from '../rules/rule-set.js';
import { attempt, readEntry } from './cache-folder.js';

/** Everything that decides what a source compiles to. */
const COMPILER_FOLDERS = ['./', '../base/', '../rules/', '../regex/'];

/** Entries that the build made. */
export const SHIPPED = fileURLToPath(new URL('../../compiled/', import.meta.url));
/** Taken as the code loads, since a rebuild may replace its files while it runs. */
export const BUILD = attempt(fingerprintBuild);

/** Its entry holds the key of the set's own. */
export const keyOfName = (name: string): string => hash('sha256', JSON.stringify([BUILD, 'name', name]));

/** Nothing if there is no such set, or the code has changed since the build. */
export function shippedSet(name: string): RuleSet | undefined {
  const set = attempt(() => (readEntry(SHIPPED, readEntry(SHIPPED, keyOfName(name)) as string) as Compiled).set);
  if (set) share(set);
  return set;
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
export function share(holder: object): void {
  for (const [name, value] of Object.entries(holder) as [string, unknown][]) {
    if (ArrayBuffer.isView(value)) {
      const bytes = Buffer.from(new SharedArrayBuffer(value.byteLength));
      bytes.set(new Uint8Array(value.buffer, value.byteOffset, value.byteLength));
      const View = value.constructor as new (buffer: SharedArrayBuffer) => unknown;
      Object.assign(holder, { [name]: Buffer.isBuffer(value) ? bytes : new View(bytes.buffer) });
    } else if (typeof value === 'object' && value !== null && !Array.isArray(value)) share(value);
  }
}
