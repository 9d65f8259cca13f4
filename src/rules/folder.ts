/** Finds the rule files in a folder. */
import { readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { formatOfName, type RuleFormat } from './formats.js';

export interface FolderListing {
  /** Names are relative to the folder. */
  readonly files: { readonly name: string; readonly format: RuleFormat }[];
  /** The files that have no known ending. */
  readonly ignored: string[];
}

/** Passes over what is hidden, such as the inner folders of a mounted Kubernetes volume. `given` holds for all files. */
export function listRuleFolder(folder: string, given?: RuleFormat): FolderListing {
  const listing: FolderListing = { files: [], ignored: [] };
  function visit(parent: string): void {
    for (const entry of readdirSync(join(folder, parent)).sort()) {
      if (entry.startsWith('.')) continue;
      const name = parent + entry;
      const stats = statSync(join(folder, name));
      if (stats.isDirectory()) visit(`${name}/`);
      if (!stats.isFile()) continue;
      const format = given ?? formatOfName(entry)?.format;
      if (format) listing.files.push({ name, format });
      else listing.ignored.push(name);
    }
  }
  visit('');
  return listing;
}
