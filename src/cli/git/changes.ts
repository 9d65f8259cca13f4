/** What the index or some commits change. Only git's plumbing is asked, which users' settings for diffs do not reach. */
import { GitProcess } from './process.js';

export interface Change {
  readonly name: string;
  /** Nothing while a conflict is unresolved. */
  readonly blob: string | undefined;
  /** The file in each parent, where it had one. */
  readonly oldBlobs: readonly (string | undefined)[];
  readonly isRenamed: boolean;
}

export interface ChangeSet {
  readonly commit: string | undefined;
  readonly changes: Change[];
}

const RAW = ['-r', '--raw', '-z', '--no-abbrev', '--find-renames', '--ignore-submodules=none'];
/** A file or a link, and neither a submodule nor nothing. */
const BLOB_MODE = /^1[02]0/;

export async function listStaged(root: string): Promise<GitProcess> {
  const [head] = await GitProcess.output(root, ['rev-list', '--max-count=1', '--ignore-missing', 'HEAD', '--']);
  const [tree] = head ? [head] : await GitProcess.output(root, ['hash-object', '-t', 'tree', '--stdin']);
  return new GitProcess(root, ['diff-index', '--cached', ...RAW, tree!, '--']).send('', true);
}

export async function isShallow(root: string): Promise<boolean> {
  return (await GitProcess.output(root, ['rev-parse', '--is-shallow-repository']))[0] === 'true';
}

/** Of a merge, `-c` lists the files that differ from every parent. */
export function listCommits(root: string, commits: readonly string[], ...flags: string[]): GitProcess {
  const git = new GitProcess(root, ['diff-tree', '--stdin', '--always', '--root', '-c', ...RAW, ...flags]);
  return git.send(commits.map((commit) => `${commit}\n`).join(''), true);
}

/** Reads a listing from either of the above. */
export async function* changeSetsOf(listing: GitProcess): AsyncGenerator<ChangeSet> {
  let set: ChangeSet | undefined;
  for (let record; (record = await listing.readUntil('\0')) !== undefined;) {
    if (!record.startsWith(':')) {
      if (set) yield set;
      set = { commit: record, changes: [] };
      continue;
    }
    // A colon for each parent, then the modes and the blobs, the parents' first, and the status.
    const parents = record.lastIndexOf(':') + 1;
    const fields = record.slice(parents).split(' ');
    const blobs = fields.slice(parents + 1, -1).map((blob, i) => (BLOB_MODE.test(fields[i]!) ? blob : undefined));
    const status = fields.at(-1)!;
    if (parents === 1 && /^[RC]/.test(status)) await listing.readUntil('\0');
    const name = (await listing.readUntil('\0'))!;
    const blob = blobs.pop();
    set ??= { commit: undefined, changes: [] };
    if (blob || status === 'U') set.changes.push({ name, blob, oldBlobs: blobs, isRenamed: /^R\d*$/.test(status) });
  }
  if (set) yield set;
}

export type LineRange = readonly [first: number, last: number];

/** Users' drivers, filters and attributes must not change what counts as a line. */
const PLAIN_DIFF = ['--text', '--no-ext-diff', '--no-textconv', '--no-color', '--unified=0', '--inter-hunk-context=0'];
const MAX_HUNK_HEADER = 128;

export async function addedLines(root: string, oldBlob: string, blob: string): Promise<LineRange[]> {
  const git = new GitProcess(root, ['diff', ...PLAIN_DIFF, '--diff-algorithm=myers', oldBlob, blob, '--']).send(
    '',
    true,
  );
  const ranges: LineRange[] = [];
  for (let line; (line = await git.readUntil('\n', MAX_HUNK_HEADER)) !== undefined;) {
    const [, first, count = '1'] = /^@@ -[\d,]+ \+(\d+)(?:,(\d+))? @@/.exec(line) ?? [];
    if (first && count !== '0') ranges.push([Number(first), Number(first) + Number(count) - 1]);
  }
  return ranges;
}
