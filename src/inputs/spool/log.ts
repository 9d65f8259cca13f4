/** A stream of bytes in the spool, which grows at its end and is given back from its start. */
import { totalLength } from '../../base/buffers.js';
import { BLOCK_BYTES, type Extent } from '../../protocol/source.js';
import type { Copy, Spool } from './spool.js';

export class SpoolLog {
  /** The bytes that have been written. */
  length = 0;
  /** The position in the spool of each block still held, by its number in this log. */
  private readonly blocks = new Map<number, number>();
  /** Where the appends that are under way end. */
  private end = 0;
  private lastAppend: Promise<unknown> = Promise.resolve();
  private writing = 0;
  private isClosed = false;

  constructor(
    private readonly spool: Spool,
    private readonly allocate = (): number => spool.allocate(),
  ) {}

  /** Several may be under way, and they end in order. After one has failed, all later ones fail. */
  async append(chunks: readonly Uint8Array[], copy?: Copy): Promise<void> {
    if (this.isClosed) return;
    const start = this.end;
    const end = (this.end += totalLength(chunks));
    for (let block = Math.ceil(start / BLOCK_BYTES); block * BLOCK_BYTES < end; block++) {
      this.blocks.set(block, this.allocate());
    }
    this.writing++;
    const rest = chunks.filter(({ length }) => length > 0).reverse();
    const writes = this.extents(start, end).map(({ position, length }) =>
      this.spool.write(pop(rest, length), position, copy),
    );
    const steps = [this.lastAppend, ...writes];
    const append = async (): Promise<void> => {
      await Promise.allSettled(steps);
      this.writing--;
      this.releaseIfClosed();
      await Promise.all(steps);
      this.length = end;
    };
    await (this.lastAppend = append());
  }

  extents(start: number, end: number): Extent[] {
    const extents: Extent[] = [];
    for (let at = start; at < end;) {
      const length = Math.min(end - at, BLOCK_BYTES - (at % BLOCK_BYTES));
      const position = this.positionOf(at);
      extents.push({ start: at, position, length, bytes: this.spool.inMemory(position, length) });
      at += length;
    }
    return extents;
  }

  /** Reads from `start` to the end of its block or of the log. */
  read(start: number): Promise<Buffer> {
    return this.spool.read(this.positionOf(start), Math.min(this.length - start, BLOCK_BYTES - (start % BLOCK_BYTES)));
  }

  release(before: number, keptBytes = 0): void {
    for (const [block, position] of this.blocks) {
      if ((block + 1) * BLOCK_BYTES > before) return;
      if (block * BLOCK_BYTES < keptBytes) continue;
      this.blocks.delete(block);
      this.spool.free(position);
    }
  }

  close(): void {
    this.isClosed = true;
    this.releaseIfClosed();
  }

  /** A write in flight keeps its blocks, or it could land in another caller's bytes. */
  private releaseIfClosed(): void {
    if (this.isClosed && this.writing === 0) this.release(Infinity);
  }

  private positionOf(offset: number): number {
    const position = this.blocks.get(Math.floor(offset / BLOCK_BYTES));
    if (position === undefined) throw new Error(`Offset ${offset} is not in the spool`);
    return position + (offset % BLOCK_BYTES);
  }
}

/** Takes the first `length` bytes from chunks that are in reverse order. */
function pop(rest: Uint8Array[], length: number): Uint8Array[] {
  const taken: Uint8Array[] = [];
  for (let left = length; left > 0; left -= taken.at(-1)!.length) {
    const chunk = rest.pop()!;
    taken.push(chunk.length > left ? chunk.subarray(0, left) : chunk);
    if (chunk.length > left) rest.push(chunk.subarray(left));
  }
  return taken;
}
