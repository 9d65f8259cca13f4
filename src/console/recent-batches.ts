/** The latest batches that the page has heard of, from the telemetry stream and from its own scans. */
import type { BatchTelemetry } from '../client/index.js';

const MAX_BATCHES = 300;
const byId = new Map<number, BatchTelemetry>();

export const recentBatches = {
  add(batch: BatchTelemetry): void {
    // Ids start again after a restart, and the newer batch then belongs at the end.
    byId.delete(batch.batchId);
    byId.set(batch.batchId, batch);
    if (byId.size > MAX_BATCHES) byId.delete(byId.keys().next().value!);
  },
  /** The oldest first. */
  all: (): BatchTelemetry[] => [...byId.values()],
};
