/** What all datasets share. */
import type { Logger } from 'pino';
import type { RootsAndBuckets } from '../../inputs/open.js';
import type { Scanner } from '../../scan/scanner.js';
import type { LocalDatasets } from '../store/local-datasets.js';

export type DatasetHost = RootsAndBuckets & Pick<Scanner, 'limits' | 'spool' | 'unpacker' | 'residentBlocks' | 'load'>;

export interface DatasetContext {
  readonly host: DatasetHost;
  readonly records: LocalDatasets;
  readonly log: Logger;
  readonly chores: Chores;
  /** What is left of `--s3-cache-size`. */
  readonly cacheLeft: { bytes: number };
}

/** Work that no request waits for, and that the next start or listing makes up for if it fails. */
export class Chores {
  private readonly running = new Set<Promise<unknown>>();

  constructor(private readonly log: Logger) {}

  add(work: Promise<unknown>): void {
    const chore = work
      .catch((err: unknown) => this.log.error({ err }, "A dataset's files or counts could not be updated"))
      .finally(() => this.running.delete(chore));
    this.running.add(chore);
  }

  async finish(): Promise<void> {
    await Promise.all(this.running);
  }
}
