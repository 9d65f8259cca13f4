/** The commit that a range starts from. What it holds was there before the range, so the range cannot have changed it. */
import { spawnSync } from 'node:child_process';
import { existsSync, realpathSync } from 'node:fs';
import { relative, resolve, sep } from 'node:path';
import { isWithin } from '../scan/place.js';
import { readUserFile, type ReadFile } from '../user-files.js';
import { gitProgram } from './program.js';
import type { Range } from './range.js';

export class RangeBase {
  private constructor(
    private readonly root: string,
    readonly commit: string,
  ) {}

  /** Nothing for a whole history. A range that git refuses is reported when its commits are listed. */
  static of(root: string, { git, not = [] }: Range): RangeBase | undefined {
    const isRevision = (word: string): boolean => !word.startsWith('-');
    const range = [...[git].filter(isRevision), ...not.filter(isRevision).map((one) => `^${one}`)];
    const { stdout } = spawnSync(gitProgram(), ['--no-replace-objects', 'rev-parse', ...range, '--'], { cwd: root });
    const commit = /^\^([0-9a-f]+)$/m.exec(String(stdout))?.[1];
    return commit === undefined ? undefined : new RangeBase(root, commit);
  }

  /** The file as it was, or as it is on disk if git does not track it. Nothing if it is missing, or was added later. */
  find(path: string): Buffer | undefined {
    const name = this.nameOf(resolve(path));
    const answer = name && this.git(['cat-file', '--batch', '--follow-symlinks'], `${this.commit}:${name}\n`);
    if (answer && /^[0-9a-f]+ blob /.test(answer.toString('latin1', 0, 80)))
      return answer.subarray(answer.indexOf('\n') + 1, -1);
    if (!existsSync(path)) return undefined;
    const names = [name, this.nameOf(realpathSync(path))].filter((one) => one !== undefined);
    const isTracked = names.length > 0 && this.git(['--literal-pathspecs', 'ls-files', '--', ...names]).length > 0;
    return isTracked ? undefined : readUserFile(path, 'The file');
  }

  readonly read: ReadFile = (path, role) => {
    const content = this.find(path);
    if (!content) throw new Error(`${role} ${path} cannot be read: it is not in ${this.commit}, the base of the range`);
    return content;
  };

  private nameOf(path: string): string | undefined {
    return isWithin(this.root, path) ? relative(this.root, path).split(sep).join('/') : undefined;
  }

  private git(args: readonly string[], input = ''): Buffer {
    const options = { cwd: this.root, input, maxBuffer: Infinity };
    const { status, stdout, stderr } = spawnSync(gitProgram(), ['--no-replace-objects', ...args], options);
    if (status !== 0) throw new Error(`git cannot read the base of the range: ${String(stderr).trim()}`);
    return stdout;
  }
}
