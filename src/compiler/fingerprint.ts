/** Hashes the compiler's code, since a version number stays the same across rebuilds. Bundles hold only the result. */
import { createHash } from 'node:crypto';
import fs from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { attempt } from './cache-folder.js';

/** Everything that decides what a source compiles to. */
const COMPILER_FOLDERS = ['./', '../base/', '../rules/', '../regex/'];

/** Taken as the code loads, since a rebuild may replace its files while it runs. */
export const FINGERPRINT = attempt(() => {
  const sum = createHash('sha256');
  for (const folder of COMPILER_FOLDERS.map((path) => fileURLToPath(new URL(path, import.meta.url)))) {
    const names = fs.readdirSync(folder, { recursive: true, encoding: 'utf8' }).filter((name) => name.endsWith('.js'));
    for (const name of names.sort()) sum.update(`\0${name}\0`).update(fs.readFileSync(join(folder, name)));
  }
  return sum.digest('hex');
});
