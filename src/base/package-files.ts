/** Files that ship beside the compiled code, which lies three folders below the package's root. */
import { readFileSync } from 'node:fs';

export function readPackageFile(path: string): string {
  return readFileSync(new URL(`../../../${path}`, import.meta.url), 'utf8');
}

export const VERSION = (JSON.parse(readPackageFile('package.json')) as { version: string }).version;
