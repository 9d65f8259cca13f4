/** A file that grows at its end, with small writes gathered into large ones. */
import { open, type FileHandle } from 'node:fs/promises';
import { KiB } from '../../base/limits.js';
import { FILE_MODE } from './disk.js';

const WRITE_BYTES = 256 * KiB;

export class Appender {
  /** Counts the bytes that are still to be written too. */
  length = 0;
  private pending: Uint8Array[] = [];
  private written = 0;

  private constructor(private readonly file: FileHandle) {}

  /** To continue a file, `truncate` it to the part that is kept. */
  static async open(path: string): Promise<Appender> {
    return new Appender(await open(path, 'a', FILE_MODE));
  }

  /** Whether it still needs any that it was given. */
  get holdsBytes(): boolean {
    return this.pending.length > 0;
  }

  async append(bytes: Uint8Array): Promise<void> {
    this.pending.push(bytes);
    this.length += bytes.length;
    if (this.length - this.written >= WRITE_BYTES) await this.flush();
  }

  async truncate(length: number): Promise<void> {
    if ((await this.file.stat()).size < length) throw new Error('A file in --data-dir has lost committed bytes');
    await this.file.truncate(length);
    this.pending = [];
    this.length = this.written = length;
  }

  async sync(): Promise<void> {
    await this.flush();
    await this.file.datasync();
  }

  /** Only what has been synced is sure to stay. */
  close(): Promise<void> {
    return this.file.close();
  }

  async flush(): Promise<void> {
    const chunks = this.pending.splice(0);
    // Unlike `write`, this goes on after a short write, and so meets the error that caused it.
    await this.file.appendFile(chunks.length === 1 ? chunks[0]! : Buffer.concat(chunks));
    this.written = this.length;
  }
}
