import type { Hit } from '../protocol/hit.js';
import type { Skip } from '../protocol/skip.js';
import type { Summary } from '../protocol/summary.js';

/** One form in which results are written. */

/** A batch's telemetry, which is written as it is. */
export interface BatchId {
  readonly batchId: number;
}

export interface Format {
  hits(hits: readonly Hit[]): string | Buffer;
  skip(skip: Skip): string;
  telemetry(batch: BatchId): string;
  summary(summary: Summary): string;
}
