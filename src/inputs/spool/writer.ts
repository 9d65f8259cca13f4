/**
 * Writes a stream to the spool. Chunks are copied into blocks that are used again, so that the socket's buffers die
 * young, and several blocks are written at once, since one thread cannot keep up with a socket.
 */
import { BLOCK_BYTES } from '../../protocol/source.js';
import type { SpoolLog } from './log.js';

const MAX_WRITES = 4;
/** How long a block that is not full waits for more. */
const GATHER_MS = 2;

export class SpoolWriter {
  private block: Buffer | undefined;
  private filled = 0;
  private taken = 0;
  private writes = 0;
  private readonly spare: Buffer[] = [];
  private timer: NodeJS.Timeout | undefined;

  /** `onWritten` is called after each write, with its error if it failed. */
  constructor(
    private readonly log: SpoolLog,
    private readonly onWritten: (error?: unknown) => void,
  ) {}

  get hasRoom(): boolean {
    return this.writes < MAX_WRITES;
  }

  write(chunk: Buffer): void {
    for (let at = 0; at < chunk.length;) {
      // A short stream never needs a whole block.
      this.block ??= this.spare.pop() ?? Buffer.allocUnsafe(Math.min(BLOCK_BYTES, this.taken + chunk.length - at));
      const room = Math.min(this.block.length - this.filled, BLOCK_BYTES - (this.taken % BLOCK_BYTES));
      const count = chunk.copy(this.block, this.filled, at, Math.min(chunk.length, at + room));
      at += count;
      this.filled += count;
      this.taken += count;
      if (count === room) this.flush();
    }
    if (this.block) this.timer ??= setTimeout(() => this.flush(), GATHER_MS);
  }

  flush(): void {
    const { block, filled } = this;
    clearTimeout(this.timer);
    [this.block, this.filled, this.timer] = [undefined, 0, undefined];
    if (!block) return;
    this.writes++;
    this.log.append(block.subarray(0, filled)).then(() => {
      this.writes--;
      // Blocks are kept only while the stream is fast enough to fill them.
      if (filled === BLOCK_BYTES) this.spare.push(block);
      this.onWritten();
    }, this.onWritten);
  }
}
