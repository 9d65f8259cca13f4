/** Streams blobs, commits and tags, one after another, out of a single `git cat-file`. */
import { GitProcess } from './process.js';

export interface OpenBlob {
  readonly size: number;
  readonly chunks: AsyncIterable<Buffer>;
}

export class Blobs {
  private readonly git: GitProcess;
  private current: AsyncGenerator<Buffer, void> | undefined;
  /** What is left of the current blob, with the line feed after it. */
  private remaining = 0;

  constructor(root: string) {
    this.git = new GitProcess(root, ['cat-file', '--batch']);
  }

  /** Discards the rest of the previous blob. Gives nothing if the repository lacks this one. */
  async open(blob: string): Promise<OpenBlob | undefined> {
    await this.current?.return();
    while (this.remaining > 0) await this.take(this.remaining);
    const size = sizeIn((await this.git.send(`${blob}\n`).readUntil('\n')) ?? '');
    if (size === undefined) return undefined;
    this.remaining = size + 1;
    return { size, chunks: (this.current = this.chunks()) };
  }

  close(): void {
    this.git.close();
  }

  private async *chunks(): AsyncGenerator<Buffer, void> {
    while (this.remaining > 1) yield await this.take(this.remaining - 1);
  }

  private async take(most: number): Promise<Buffer> {
    const bytes = await this.git.read(most);
    if (!bytes) throw new Error('git cat-file ended in the middle of a file');
    this.remaining -= bytes.length;
    return bytes;
  }
}

export async function totalSize(root: string, blobs: readonly string[]): Promise<number> {
  const headers = await GitProcess.output(
    root,
    ['cat-file', '--batch-check'],
    blobs.map((blob) => `${blob}\n`).join(''),
  );
  return headers.reduce((total, header) => total + (sizeIn(header) ?? 0), 0);
}

function sizeIn(header: string): number | undefined {
  const size = / (?:blob|commit|tag) (\d+)$/.exec(header)?.[1];
  return size === undefined ? undefined : Number(size);
}
