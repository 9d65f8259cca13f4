/** Results that have been written but not yet read by the caller: first in memory, then in the spool. */
import { MiB } from '../../base/limits.js';
import { SpoolLog } from './log.js';
import type { Spool } from './spool.js';

const MAX_MEMORY_BYTES = 4 * MiB;

/** A queue of bytes, for one writer and one reader. */
export class Backlog {
  /** The bytes waiting. */
  length = 0;
  /** Called when bytes have been taken. */
  onShift = (): void => undefined;
  /** Older than anything in the log. */
  private readonly inMemory: Buffer[] = [];
  private readonly log: SpoolLog;
  private spooled = 0;
  private readTo = 0;

  constructor(private readonly spool: Spool) {
    this.log = new SpoolLog(spool);
  }

  /** Whether `push` would have to use the spool. */
  get isSpilling(): boolean {
    return this.spooled > 0 || this.length >= MAX_MEMORY_BYTES;
  }

  /** Throws if the spool has no room. */
  async push(bytes: Buffer): Promise<void> {
    if (this.isSpilling) {
      this.spool.charge(bytes.length);
      this.spooled += bytes.length;
      await this.log.append([bytes]);
    } else {
      this.inMemory.push(bytes);
    }
    this.length += bytes.length;
  }

  /** The oldest bytes. Call only while `length` is above 0. */
  async shift(): Promise<Buffer> {
    let bytes = this.inMemory.shift();
    if (!bytes) {
      bytes = await this.log.read(this.readTo);
      this.log.release((this.readTo += bytes.length));
      this.discharge(bytes.length);
    }
    this.length -= bytes.length;
    this.onShift();
    return bytes;
  }

  close(): void {
    this.log.close();
    this.discharge(this.spooled);
  }

  private discharge(bytes: number): void {
    const charged = Math.min(bytes, this.spooled);
    this.spooled -= charged;
    this.spool.charge(-charged);
  }
}
