/** A file that grows at its end, with small writes gathered into large ones. */
import { open, type FileHandle } from 'node:fs/promises';
import { KiB } from '../../base/limits.js';
import { FILE_MODE } from './disk.js';

interface AppenderOptions {
  readonly writeBytes?: number;
  readonly onWritten?: (bytes: Uint8Array) => void;
}

const WRITE_BYTES = 256 * KiB;

export class Appender {
  /** Counts the bytes that are still to be written too. */
  length = 0;
  private pending: Uint8Array[] = [];
  private written = 0;

  private constructor(
    private readonly file: FileHandle,
    private readonly options: AppenderOptions,
  ) {}

  /** To continue a file, `truncate` it to the part that is kept. */
  static async open(path: string, options: AppenderOptions = {}): Promise<Appender> {
    return new Appender(await open(path, 'a', FILE_MODE), options);
  }

  async append(bytes: Uint8Array): Promise<void> {
    this.pending.push(bytes);
    this.length += bytes.length;
    if (this.length - this.written >= (this.options.writeBytes ?? WRITE_BYTES)) await this.flush();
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
    const { bytesWritten } = await this.file.writev(chunks);
    // After a short write, this meets the error that caused it.
    if (bytesWritten < this.length - this.written)
      await this.file.appendFile(Buffer.concat(chunks).subarray(bytesWritten));
    for (const chunk of chunks) this.options.onWritten?.(chunk);
    this.written = this.length;
  }
}
