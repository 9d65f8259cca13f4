/** Joins the source files of some folders into a few large files, each source once. */
import { readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { MiB } from '../src/limits.js';

export interface Corpus {
  readonly files: readonly string[];
  readonly bytes: number;
}

const SOURCE_NAME = /\.(py|pyi|pyx|[cm]?[jt]s|json|[ch](pp)?|cc|cuh?|inl|rs|go|java|md|rst|txt|ya?ml|toml|cmake)$/;

function* sourceFiles(folder: string): Generator<string> {
  for (const entry of readdirSync(folder, { withFileTypes: true }).sort((a, b) => (a.name < b.name ? -1 : 1))) {
    if (entry.isDirectory()) yield* sourceFiles(join(folder, entry.name));
    else if (entry.isFile() && SOURCE_NAME.test(entry.name)) yield join(folder, entry.name);
  }
}

/** Stops at `maxBytes`, or when the folders run out. There are at least `minFiles` files, of at most 64 MiB. */
export function buildCorpus(folders: readonly string[], maxBytes: number, minFiles: number, prefix: string): Corpus {
  const paths = folders.flatMap((folder) => [...sourceFiles(folder)]);
  const available = paths.reduce((total, path) => total + statSync(path).size, 0);
  if (available === 0) throw new Error(`there are no source files in ${folders.join(', ')}`);
  const fileBytes = Math.min(64 * MiB, Math.ceil(Math.min(available, maxBytes) / minFiles));
  const files: string[] = [];
  const buffer = Buffer.alloc(fileBytes);
  let bytes = 0;
  const flush = (length: number): void => {
    files.push(`${prefix}-${String(files.length).padStart(4, '0')}`);
    writeFileSync(files.at(-1)!, buffer.subarray(0, length));
  };
  for (const path of paths) {
    if (bytes === maxBytes) break;
    for (let rest = readFileSync(path).subarray(0, maxBytes - bytes); rest.length > 0;) {
      const copied = rest.copy(buffer, bytes % fileBytes);
      rest = rest.subarray(copied);
      if ((bytes += copied) % fileBytes === 0) flush(fileBytes);
    }
  }
  if (bytes % fileBytes > 0) flush(bytes % fileBytes);
  return { files, bytes };
}
