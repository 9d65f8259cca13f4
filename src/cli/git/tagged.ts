/** Files that a tag, or any other ref, leads to without a commit: a blob, or those of a tree. */
import type { Change } from './changes.js';
import { GitProcess } from './process.js';

export async function taggedFiles(root: string): Promise<Change[]> {
  const refs = await GitProcess.output(root, ['for-each-ref', '--format=%(objectname)^{} %(refname:short)']);
  const peel = ['cat-file', '--batch-check=%(objecttype) %(objectname) %(rest)'];
  const files: Change[][] = [];
  for (const line of await GitProcess.output(root, peel, refs.map((ref) => `${ref}\n`).join(''))) {
    const [type, id = '', ref = ''] = line.split(' ');
    if (type === 'blob') files.push([fileOf(`(tagged ${ref})`, id)]);
    if (type === 'tree') files.push(await filesOfTree(root, id, `(tagged ${ref})/`));
  }
  return files.flat();
}

export async function filesOfTree(root: string, tree: string, prefix = ''): Promise<Change[]> {
  const files: Change[] = [];
  const listing = new GitProcess(root, ['ls-tree', '-r', '-z', '--full-tree', tree]).send('', true);
  for (let entry; (entry = await listing.readUntil('\0')) !== undefined;) {
    const [, blob, path = ''] = /^\d+ blob (\w+)\t(.*)/s.exec(entry) ?? [];
    if (blob) files.push(fileOf(prefix + path, blob));
  }
  return files;
}

const fileOf = (name: string, blob: string): Change => ({ name, blob, oldBlobs: [], isRenamed: false });
