/** The spool blocks that all unpacking holds, and how far it may run ahead of the scans. */
import { MiB } from '../../base/limits.js';
import { BLOCK_BYTES } from '../../protocol/source.js';
import { MAX_THREADS } from '../thread-pool.js';
import type { UploadContext } from '../uploads/upload.js';

/** A gzip stream unpacks on one core, so the cores can all be busy only if each has room for most of a later file. */
export const AHEAD_BYTES_PER_INPUT = 128 * MiB;

/** One archive that is being unpacked. */
export interface Borrower {
  /** Takes more blocks if it may. */
  topUp(): void;
  close(reason: Error): void;
  readonly settled: Promise<void>;
}

export class SpoolBlocks {
  /** Oldest first, which is the order in which they get blocks. */
  readonly borrowers = new Set<Borrower>();
  /** How many users each block has, by its number. */
  private readonly users = new Map<number, number>();
  private isOfferDue = false;

  constructor(readonly context: UploadContext) {}

  get hasSpace(): boolean {
    return (this.users.size + 1) * BLOCK_BYTES <= this.aheadBytes;
  }

  /** A member this long may well outgrow its share of the space. */
  get longBytes(): number {
    return this.aheadBytes / MAX_THREADS / 4;
  }

  private get aheadBytes(): number {
    return Math.min(this.context.limits.maxSpool / 4, MAX_THREADS * AHEAD_BYTES_PER_INPUT);
  }

  /** The new block has one user. */
  allocate(): number {
    const position = this.context.spool.allocate();
    this.users.set(position / BLOCK_BYTES, 1);
    return position;
  }

  share(position: number): void {
    const block = Math.floor(position / BLOCK_BYTES);
    this.users.set(block, this.users.get(block)! + 1);
  }

  /** Returns whether that freed the block. */
  drop(position: number): boolean {
    const block = Math.floor(position / BLOCK_BYTES);
    const users = this.users.get(block)! - 1;
    if (users > 0) {
      this.users.set(block, users);
      return false;
    }
    this.users.delete(block);
    this.context.spool.free(block * BLOCK_BYTES);
    this.offer();
    return true;
  }

  /** Lets every borrower top up, once for all that happens in this turn of the event loop. */
  offer(): void {
    if (this.isOfferDue) return;
    this.isOfferDue = true;
    setImmediate(() => {
      this.isOfferDue = false;
      for (const borrower of this.borrowers) borrower.topUp();
    });
  }
}
