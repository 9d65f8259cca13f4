/** Fetches the blobs that a partial clone lacks, many at a time. Left to itself, git would connect once for each. */
import { counted, notify } from '../terminal.js';
import { changeSetsOf, listCommits, type Change } from './changes.js';
import { GitProcess } from './process.js';

const BLOBS_PER_FETCH = 10_000;
/** As git fetches a missing object itself. */
const FETCH = ['--no-tags', '--no-write-fetch-head', '--recurse-submodules=no', '--filter=blob:none', '--stdin'];

export async function fetchMissing(
  root: string,
  commits: readonly string[],
  isChosen: (change: Change) => boolean,
): Promise<void> {
  const remote = await promisorOf(root);
  if (remote === undefined || commits.length === 0 || /^(1|true|yes|on)$/i.test(process.env.GIT_NO_LAZY_FETCH ?? ''))
    return;
  const wanted = new Set<string | undefined>();
  // Finding renames would read blobs.
  for await (const { changes } of changeSetsOf(listCommits(root, commits, '--no-renames')))
    for (const { blob, oldBlobs } of changes.filter(isChosen)) for (const id of [blob, ...oldBlobs]) wanted.add(id);

  const walk = ['rev-list', '--objects', '--quiet', '--missing=print', '--no-walk', '--stdin'];
  const lines = await GitProcess.output(root, walk, commits.map((commit) => `${commit}\n${commit}^@\n`).join(''));
  const missing = lines.flatMap((line) =>
    line.startsWith('?') && wanted.has(line.slice(1)) ? `${line.slice(1)}\n` : [],
  );
  if (missing.length > 0) notify('note', `Fetching ${counted(missing.length, 'file')} that this partial clone lacks`);
  for (let start = 0; start < missing.length; start += BLOBS_PER_FETCH) {
    const ids = missing.slice(start, start + BLOBS_PER_FETCH).join('');
    await GitProcess.output(root, ['-c', 'fetch.negotiationAlgorithm=noop', 'fetch', ...FETCH, '--', remote], ids);
  }
}

async function promisorOf(root: string): Promise<string | undefined> {
  const settings = await GitProcess.output(root, ['config', '--list']);
  return settings
    .map((setting) => /^remote\.(.+)\.promisor=true$|^extensions\.partialclone=(.+)/.exec(setting))
    .map((found) => found?.[1] ?? found?.[2])
    .find(Boolean);
}
