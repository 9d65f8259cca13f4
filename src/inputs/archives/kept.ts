/** The bytes that a decoder last took. It may take text for its data, so after a failure they go to the shell. */
import { MiB } from '../../base/limits.js';
import type { Archive } from './archive.js';

/** At least this much is kept, and about twice as much at most. */
const KEPT_BYTES = MiB;

export class Kept {
  private older: Buffer[] = [];
  private newer: Buffer[] = [];
  private newerLength = 0;

  /** Keeps what is taken from now until `end`. */
  constructor(private readonly archive: Archive) {
    archive.reader.onTake = (bytes): void => {
      if (this.newerLength >= KEPT_BYTES) [this.older, this.newer, this.newerLength] = [this.newer, [], 0];
      this.newer.push(Buffer.from(bytes));
      this.newerLength += bytes.length;
    };
  }

  /** Forgets the bytes so far. */
  clear(): void {
    [this.older, this.newer, this.newerLength] = [[], [], 0];
  }

  async end(hasFailed: boolean): Promise<void> {
    const { reader, shell, budget } = this.archive;
    reader.onTake = undefined;
    if (!hasFailed || budget.isSpent) return;
    const bytes = Buffer.concat([...this.older, ...this.newer]);
    await shell.extend(reader.position - bytes.length, bytes);
  }
}
