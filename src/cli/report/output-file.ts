/** The file of `--output`. It appears whole or not at all, so a scan that fails leaves an earlier report as it was. */
import { closeSync, existsSync, openSync, realpathSync, renameSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { explaining } from '../../base/errors.js';
import { reasonOf } from '../user-files.js';

export class OutputFile {
  private readonly target: string;
  /** Nothing for a pipe or a device, which is written directly. */
  private readonly draft: string | undefined;
  private readonly fd: number;

  constructor(
    private readonly path: string,
    isPrivate: boolean,
  ) {
    const isPlain = statSync(path, { throwIfNoEntry: false })?.isFile() ?? true;
    this.target = isPlain && existsSync(path) ? realpathSync(path) : path;
    this.draft = isPlain ? draftOf(this.target) : undefined;
    this.fd = this.attempt(() => openSync(this.draft ?? path, isPlain ? 'wx' : 'w', isPrivate ? 0o600 : 0o666));
  }

  write(text: string | Uint8Array): void {
    this.attempt(() => writeFileSync(this.fd, text));
  }

  publish(): void {
    const { draft } = this;
    if (draft) this.attempt(() => renameSync(draft, this.target));
  }

  close(): void {
    closeSync(this.fd);
    if (this.draft) rmSync(this.draft, { force: true });
  }

  private attempt<T>(work: () => T): T {
    return explaining(`${this.path} cannot be written`, work, reasonOf);
  }
}

export function draftOf(path: string): string {
  return `${path}.${process.pid}.part`;
}
