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
  readonly stopping: AbortSignal;
  /** What is left of `--s3-cache-size`. */
  readonly cacheLeft: { bytes: number };
}

/** Work that no request waits for, and that the next start or listing makes up for if it fails. */
export class Chores {
  private readonly running = new Set<Promise<unknown>>();

  constructor(
    private readonly log: Logger,
    private readonly stopping: AbortSignal,
  ) {}

  add(work: Promise<unknown>): void {
    const chore = work
      .catch((err: unknown) => {
        if (!this.stopping.aborted) this.log.error({ err }, "A dataset's files or counts could not be updated");
      })
      .finally(() => this.running.delete(chore));
    this.running.add(chore);
  }

  async finish(): Promise<void> {
    while (this.running.size > 0) await Promise.all(this.running);
  }
}
