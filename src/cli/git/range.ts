/** The commits that `--git`, `--not` and `--since` choose. */
import type { ScanFlags } from '../scan/flags.js';
import { GitProcess } from './process.js';

export type Range = Pick<ScanFlags, 'not' | 'since'> & { readonly git: string };

const ALL_COMMITS = '--all';
const KINDS_OF_REF = /^--(remotes|branches|tags)(=|$)/;

export const isWholeHistory = ({ git, not, since }: Range): boolean =>
  git === ALL_COMMITS && (not ?? since) === undefined;

/** Oldest first. */
export async function commitsIn(root: string, { git, not = [], since = -Infinity }: Range): Promise<string[]> {
  const isAll = git === ALL_COMMITS;
  const options = [...(isAll ? [git] : []), '--not', ...not.filter((one) => KINDS_OF_REF.test(one)), '--not'];
  const revisions = [
    ...(isAll ? await stashesIn(root) : [git]),
    ...not.filter((one) => !KINDS_OF_REF.test(one)).map((one) => `^${one}`),
  ];
  const list = ['rev-list', '--reverse', '--date-order', '--timestamp'];
  const lines = await GitProcess.output(root, [...list, ...options, '--end-of-options', ...revisions, '--']);
  // Git's own `--since` stops at the first older commit, and so misses those behind one with a wrong clock.
  return lines.flatMap((line) => {
    const [seconds, commit] = line.split(' ');
    return 1000 * Number(seconds) < since ? [] : commit!;
  });
}

/** Only the latest has a ref. The others are in its log. */
function stashesIn(root: string): Promise<string[]> {
  return GitProcess.output(root, ['rev-list', '--walk-reflogs', '--ignore-missing', 'refs/stash', '--']);
}
