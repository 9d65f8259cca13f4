/** Git LFS commits a small pointer in a file's place, and keeps the content apart. */
import { createReadStream } from 'node:fs';
import { stat } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { GitProcess } from './process.js';

export const MAX_POINTER_BYTES = 1024;
const POINTER = /^version https:\/\/git-lfs\.github\.com\/spec\/v1\r?\noid sha256:([0-9a-f]{64})\r?\nsize (\d+)\s*$/;

export interface Pointer {
  readonly id: string;
  readonly size: number;
}

export function pointerIn(blob: Buffer): Pointer | undefined {
  const [, id, size] = POINTER.exec(blob.toString('latin1')) ?? [];
  return id === undefined ? undefined : { id, size: Number(size) };
}

export class LfsObjects {
  private folder: Promise<string> | undefined;

  constructor(private readonly root: string) {}

  /** Nothing unless all of it has been fetched. */
  async open({ id, size }: Pointer): Promise<AsyncIterable<Buffer> | undefined> {
    const path = join(await (this.folder ??= this.findFolder()), id.slice(0, 2), id.slice(2, 4), id);
    const stats = await stat(path).catch(() => undefined);
    return stats?.isFile() && stats.size === size ? chunksAt(path) : undefined;
  }

  private async findFolder(): Promise<string> {
    const [gitFolder] = await GitProcess.output(this.root, ['rev-parse', '--git-common-dir']);
    const [storage] = await GitProcess.output(this.root, ['config', '--default=lfs', '--path', '--get', 'lfs.storage']);
    return resolve(this.root, gitFolder!, storage!, 'objects');
  }
}

/** The file is opened only when it is read. */
async function* chunksAt(path: string): AsyncGenerator<Buffer> {
  yield* createReadStream(path) as AsyncIterable<Buffer>;
}
