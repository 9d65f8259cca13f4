/** Adds up what a scan's tasks measured, and finds the stage that held it up most. */
import type { Members, ScanItem } from '../inputs/input.js';
import { STAGING_BUFFERS } from '../protocol/launch.js';
import { slowestOf, type ScanStage, type ScanTelemetry } from '../protocol/summary.js';
import { noMeasures, STAGES, type Measures } from '../protocol/worker.js';

export class Meter {
  private readonly startedAt = performance.now();
  private readonly total = noMeasures();
  /** The part of `total` that batches on a GPU took. */
  private readonly onGpu = { batches: 0, read: 0, device: 0 };
  /** What is not spread over workers. */
  private readonly serial = { list: 0, resolve: 0 };
  private batches = 0;
  private backend: ScanTelemetry['backend'] | undefined;

  /** A scan of one batch needs no `devices`. */
  constructor(private readonly devices: readonly { readonly pool: { readonly size: number } }[] = []) {}

  /** Without `batchOn`, it is a task that followed a rule past a piece. Those run one after another. */
  add({ frontier, survivors, requeues, ms }: Measures, batchOn?: 'gpu' | 'cpu'): void {
    if (batchOn) {
      this.batches++;
      this.backend = (this.backend ?? batchOn) === batchOn ? batchOn : 'mixed';
    } else {
      this.serial.resolve += ms.resolve;
    }
    if (batchOn === 'gpu') {
      this.onGpu.batches++;
      this.onGpu.read += ms.read;
      this.onGpu.device += ms.device;
    }
    this.total.frontier += frontier;
    this.total.survivors += survivors;
    this.total.requeues += requeues;
    for (const stage of STAGES) this.total.ms[stage] += ms[stage];
  }

  /** Times the waits for inputs. After one that is still arriving, the wait may be for the scan itself, and is left out. */
  async *listing<T extends ScanItem | Members>(inputs: AsyncIterable<T>): AsyncIterable<T> {
    let askedAt = performance.now();
    for await (const item of inputs) {
      this.serial.list += Math.max(0, performance.now() - askedAt);
      yield item;
      askedAt = item.type === 'input' && !item.content.ended ? Infinity : performance.now();
    }
    this.serial.list += Math.max(0, performance.now() - askedAt);
  }

  /** `usual` is the backend to name if no batch has run. */
  summarize(usual: ScanTelemetry['backend'], renderMs = 0): ScanTelemetry {
    const backend = this.backend ?? usual;
    const { ms, frontier, survivors, requeues } = this.total;
    const stages = {
      queued: round(ms.queued),
      read: round(ms.read),
      upload: round(ms.upload),
      device: round(ms.device),
      resolve: round(ms.resolve),
    };
    const busyMs = this.busyMs(renderMs);
    return {
      backend,
      batches: this.batches,
      ms: round(performance.now() - this.startedAt),
      frontier,
      survivors,
      requeues,
      stages,
      busyMs,
      slowestStage: slowestOf(busyMs),
    };
  }

  /** A card uploads and searches one batch at a time, and reads into a few buffers. The rest is spread over workers. */
  private busyMs(renderMs: number): Record<ScanStage, number> {
    const { devices, onGpu, serial, batches } = this;
    const { read, upload, device, resolve } = this.total.ms;
    const workers = devices.reduce((total, { pool }) => total + pool.size, 0);
    const atOnce = (most: number, count: number): number => Math.max(1, Math.min(most, count));
    const onCpu = atOnce(workers, batches - onGpu.batches);
    const cards = atOnce(devices.length, onGpu.batches);
    const readers = atOnce(Math.min(workers, cards * STAGING_BUFFERS), onGpu.batches);
    return {
      list: round(serial.list),
      read: round((read - onGpu.read) / onCpu + onGpu.read / readers),
      upload: round(upload / cards),
      device: round((device - onGpu.device) / onCpu + onGpu.device / cards),
      resolve: round((resolve - serial.resolve) / atOnce(workers, batches) + serial.resolve),
      render: round(renderMs),
    };
  }
}

export function round(ms: number): number {
  return Math.round(ms * 100) / 100;
}
