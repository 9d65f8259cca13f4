/** A job's uploaded content. Small inputs share one file, so that thousands of them cost one sync. */
import { mkdir, open, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { KiB } from '../../base/limits.js';
import { fixedContent, type Content } from '../../inputs/input.js';
import { Appender } from './appender.js';
import { FOLDER_MODE, syncFolder } from './disk.js';
import type { ContentRef } from './job-record.js';

const MAX_PACKED_BYTES = 64 * KiB;
const PACK = 'small';

export class ContentWriter {
  private fileCount = 0;

  private constructor(
    private readonly folder: string,
    private readonly pack: Appender,
  ) {}

  static async open(folder: string): Promise<ContentWriter> {
    await mkdir(folder, { recursive: true, mode: FOLDER_MODE });
    return new ContentWriter(folder, await Appender.open(join(folder, PACK)));
  }

  /** One at a time. */
  async add(chunks: AsyncIterable<Uint8Array> | Iterable<Uint8Array>): Promise<ContentRef> {
    const name = String(this.fileCount);
    const held: Uint8Array[] = [];
    let length = 0;
    let own: Appender | undefined;
    try {
      for await (const chunk of chunks) {
        held.push(chunk);
        if ((length += chunk.length) <= MAX_PACKED_BYTES) continue;
        own ??= await Appender.open(join(this.folder, name));
        for (const bytes of held.splice(0)) await own.append(bytes);
      }
      await own?.sync();
    } finally {
      await own?.close();
    }
    if (own) {
      this.fileCount++;
      return { file: name, start: 0, length };
    }
    const start = this.pack.length;
    await this.pack.append(Buffer.concat(held));
    return { file: PACK, start, length };
  }

  async sync(): Promise<void> {
    await this.pack.sync();
    await syncFolder(this.folder);
  }

  close(): Promise<void> {
    return this.pack.close();
  }
}

export async function openContent(folder: string, ref: ContentRef): Promise<Content> {
  const { file, start, length } = ref;
  const path = join(folder, file);
  if (file !== PACK) return contentAt(path, (await stat(path)).ino, ref);
  const pack = await open(path, 'r');
  const { buffer, bytesRead } = await pack.read(new Uint8Array(length), 0, length, start).finally(() => pack.close());
  if (bytesRead < length) throw new Error(`${path} has lost stored content`);
  return fixedContent(length, { kind: 'inline', start: 0, bytes: buffer });
}

export function contentAt(path: string, inode: number, { start, length }: ContentRef): Content {
  return fixedContent(length, { kind: 'file', path: Buffer.from(path).toString('latin1'), inode, offset: start });
}
