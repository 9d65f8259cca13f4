/** Adds up what a scan's tasks measured. */
import type { ScanTelemetry } from '../protocol/summary.js';
import { noMeasures, STAGES, type Measures } from '../protocol/worker.js';

export class Meter {
  private readonly startedAt = performance.now();
  private readonly total = noMeasures();
  private batches = 0;
  private backend: ScanTelemetry['backend'] | undefined;

  add({ frontier, survivors, requeues, ms }: Measures, batchOn?: 'gpu' | 'cpu'): void {
    if (batchOn) {
      this.batches++;
      this.backend = (this.backend ?? batchOn) === batchOn ? batchOn : 'mixed';
    }
    this.total.frontier += frontier;
    this.total.survivors += survivors;
    this.total.requeues += requeues;
    for (const stage of STAGES) this.total.ms[stage] += ms[stage];
  }

  /** `usual` is the backend to name if no batch has run. */
  summarize(usual: ScanTelemetry['backend']): ScanTelemetry {
    const backend = this.backend ?? usual;
    const { ms, frontier, survivors, requeues } = this.total;
    const stages = {
      queued: round(ms.queued),
      read: round(ms.read),
      upload: round(ms.upload),
      device: round(ms.device),
      resolve: round(ms.resolve),
    };
    return {
      backend,
      batches: this.batches,
      ms: round(performance.now() - this.startedAt),
      frontier,
      survivors,
      requeues,
      stages,
    };
  }
}

function round(ms: number): number {
  return Math.round(ms * 100) / 100;
}
