/** A file that holds some of the disk back, since SQLite must write in order to delete. */
import { randomBytes } from 'node:crypto';
import { appendFileSync, statSync, truncateSync } from 'node:fs';
import { KiB, MiB } from '../../base/limits.js';
import { FILE_MODE } from './disk.js';

export const RESERVE_SUFFIX = '-reserve';
const RESERVE_BYTES = 4 * MiB;
/** It is given up a little at a time, as another program may take whatever is free. */
const STEP_BYTES = 256 * KiB;

export class Reserve {
  constructor(private readonly path: string) {}

  private get size(): number {
    return statSync(this.path, { throwIfNoEntry: false })?.size ?? 0;
  }

  fill(): void {
    try {
      // Random, so that a file system cannot compress it.
      while (this.size < RESERVE_BYTES) appendFileSync(this.path, randomBytes(STEP_BYTES), { mode: FILE_MODE });
    } catch {
      // It has all the room that there is.
    }
  }

  /** Returns whether there was any left to give. */
  release(): boolean {
    const { size } = this;
    if (size > 0) truncateSync(this.path, Math.max(0, size - STEP_BYTES));
    return size > 0;
  }
}
