/** Adds up what a scan's tasks measured. */
import type { ScanTelemetry } from '../hits/summary.js';
import { noMeasures, STAGES, type Measures } from '../work/tasks.js';

export class Meter {
  private readonly startedAt = performance.now();
  private readonly total = noMeasures();
  private batches = 0;

  add({ frontier, survivors, requeues, ms }: Measures, isBatch: boolean): void {
    this.batches += Number(isBatch);
    this.total.frontier += frontier;
    this.total.survivors += survivors;
    this.total.requeues += requeues;
    for (const stage of STAGES) this.total.ms[stage] += ms[stage];
  }

  summarize(backend: ScanTelemetry['backend']): ScanTelemetry {
    const { ms, ...counts } = this.total;
    const stages = { ...ms };
    for (const stage of STAGES) stages[stage] = round(ms[stage]);
    return { backend, batches: this.batches, ms: round(performance.now() - this.startedAt), ...counts, stages };
  }
}

function round(ms: number): number {
  return Math.round(ms * 100) / 100;
}
