/** The sets that the build compiled. Reading one loads neither the compiler nor the built-in rules, which a small scan would feel. */
import { hash } from 'node:crypto';
import { endianness } from 'node:os';
import { fileURLToPath } from 'node:url';
import type { Compiled } from '../rules/compile.js';
import type { RuleSet } from '../rules/rule-set.js';
import { attempt, readEntry } from './cache-folder.js';
import { FINGERPRINT } from './fingerprint.js';

/** Entries that the build made. */
export const SHIPPED = fileURLToPath(new URL('../../compiled/', import.meta.url));
export const BUILD = FINGERPRINT && `${FINGERPRINT} ${endianness()}`;

/** Its entry holds the key of the set's own. */
export const keyOfName = (name: string): string => hash('sha256', JSON.stringify([BUILD, 'name', name]));

/** Nothing if there is no such set, or the code has changed since the build. */
export function shippedSet(name: string): RuleSet | undefined {
  const set = attempt(() => (readEntry(SHIPPED, readEntry(SHIPPED, keyOfName(name)) as string) as Compiled).set);
  if (set) share(set);
  return set;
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
