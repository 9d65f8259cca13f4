/** The files under the service's `--root`. */
import { execFileSync } from 'node:child_process';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { KiB, MiB } from '../../src/base/limits.js';
import { hitsOf, plantedText, plantedTexts, type Spot, type Text } from './content.js';
import type { Random } from './random.js';

export interface Files {
  readonly paths: readonly { readonly path: string; readonly hits: readonly Spot[] }[];
  /** A tar.gz of many files. */
  readonly tarball: Text;
}

export function writeFiles(root: string, random: Random): Files {
  const tree = plantedTexts(random, 200, 32 * KiB);
  const large = plantedText(random, 'large.txt', 24 * MiB);
  mkdirSync(join(root, 'tree'), { recursive: true });
  for (const { name, bytes } of tree) writeFileSync(join(root, 'tree', name), bytes);
  writeFileSync(join(root, large.name), large.bytes);
  const name = 'tree.tar.gz';
  execFileSync('tar', ['-czf', name, 'tree'], { cwd: root });
  const tarball = { name, bytes: readFileSync(join(root, name)), hits: hitsOf(tree, `${name}!tree/`) };
  const paths = [
    { path: 'tree', hits: hitsOf(tree, 'tree/') },
    { path: large.name, hits: large.hits },
    { path: name, hits: tarball.hits },
  ];
  return { paths, tarball };
}
