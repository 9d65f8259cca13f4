/** Prometheus metrics. No label holds anything that a caller sent. */
import { statfs } from 'node:fs/promises';
import { collectDefaultMetrics, Counter, Gauge, Histogram, Registry } from 'prom-client';
import type { Device } from '../dispatch/device.js';
import type { Queue } from '../dispatch/queue.js';
import { kernelStatus } from '../dispatch/status.js';
import { SKIP_CODES, type Skip } from '../protocol/skip.js';
import type { Summary } from '../protocol/summary.js';
import { STAGES } from '../protocol/worker.js';
import type { Admission } from '../scan/admission.js';

let ofProcess: Registry | undefined;

/** The collectors of Node.js's metrics cannot be stopped, so all services of a process share them. */
function withProcessMetrics(): Registry {
  if (!ofProcess) collectDefaultMetrics({ register: (ofProcess = new Registry()) });
  return Registry.merge([ofProcess]);
}

export class Metrics {
  readonly registry = withProcessMetrics();
  private readonly scans = this.tally('scans_total', 'Scans that ended, by status.', 'status');
  private readonly hits = this.counter('hits_total', 'Hits of the scans that ended.');
  private readonly skips = this.counter('skips_total', 'Inputs that were not fully scanned, by the reason.', ['code']);
  /** By route, method and status. Plain numbers, since prom-client checks and hashes the labels at each use. */
  private readonly answers = new Map<string, { method: string; status: number; count: number }[]>();
  private readonly seconds = new Histogram({
    name: 'hitstream_scan_duration_seconds',
    help: 'From the start of a scan to its end.',
    buckets: [0.001, 0.005, 0.025, 0.1, 0.5, 2.5, 10, 60, 600],
    registers: [this.registry],
  });

  constructor(queue: Queue, devices: readonly Device[], admission: Admission, folders: Record<string, string>) {
    // So that the first one shows as a rise.
    for (const code of SKIP_CODES) this.skips.inc({ code }, 0);
    const requests: Counter = new Counter({
      name: 'hitstream_http_requests_total',
      help: 'Requests that were answered.',
      labelNames: ['method', 'route', 'status'],
      registers: [this.registry],
      collect: () => {
        requests.reset();
        for (const [route, tallies] of this.answers)
          for (const { method, status, count } of tallies) requests.inc({ method, route, status }, count);
      },
    });
    const launchLabels = ['backend', 'topology', 'mode'];
    const batches = this.counter('batches_total', 'Batches that succeeded, by launch.', launchLabels);
    const bytes = this.counter('scanned_bytes_total', 'Bytes of input in those batches.');
    const candidates = this.tally('candidates_total', 'Candidates after each stage.', 'stage');
    const stages = this.tally('stage_seconds_total', 'Time in each stage, summed over workers.', 'stage');
    const requeues = this.counter('requeues_total', 'Batches that had to run again.');
    queue.on('requeue', () => requeues.inc());
    queue.on('batch', (batch) => {
      batches.inc({ backend: batch.backend, topology: batch.launched.topology, mode: batch.launched.executionMode });
      bytes.inc(batch.bytes);
      candidates('filter', batch.frontier);
      candidates('verify', batch.survivors);
      for (const stage of STAGES) stages(stage, batch.ms[stage] / 1000);
    });

    const perDevice = (name: string, help: string, read: (device: Device) => number): void =>
      this.gauge(name, help, ['device'], (gauge) => {
        for (const device of devices) gauge.set({ device: device.info.name }, read(device));
      });
    this.gauge('admitted', 'Scans and jobs that count against --max-queued.', [], (gauge) =>
      gauge.set(admission.places),
    );
    this.gauge(
      'disk_free_bytes',
      'The room that is left for the data folder and the spool.',
      ['folder'],
      async (gauge) => {
        for (const [folder, path] of Object.entries(folders)) {
          const disk = await statfs(path).catch(() => undefined);
          gauge.set({ folder }, disk ? disk.bavail * disk.bsize : 0);
        }
      },
    );
    this.gauge('queue_depth', 'Scans that are waiting for a worker.', [], (gauge) => gauge.set(queue.waiting));
    perDevice('device_memory_budget_bytes', 'The most that buffers may take.', ({ ledger }) => ledger.budget);
    perDevice('device_memory_used_bytes', 'What buffers take now.', ({ ledger }) => ledger.used);
    perDevice('device_memory_peak_bytes', 'The most that buffers have taken.', ({ ledger }) => ledger.peak);
    perDevice('workers', 'Workers that are running or starting.', ({ pool }) => pool.workers.size);
    perDevice('workers_idle', 'Workers without a task.', ({ pool }) => pool.available.length);
    const lookups: Counter = new Counter({
      name: 'hitstream_kernel_cache_lookups_total',
      help: 'Lookups in the kernel cache. Clearing the cache resets it.',
      labelNames: ['result'],
      registers: [this.registry],
      collect() {
        const { stats } = kernelStatus(devices);
        lookups.reset();
        lookups.inc({ result: 'hit' }, stats.cacheHits);
        lookups.inc({ result: 'miss' }, stats.cacheMisses);
      },
    });
  }

  watchJobs(count: () => Promise<Record<string, number>>): void {
    this.gauge(
      'jobs',
      "The jobs that are kept, by state. In a cluster, all nodes' together.",
      ['state'],
      async (gauge) => {
        // The other metrics matter most when the store is away.
        const counts = await count().catch(() => ({}));
        gauge.reset();
        for (const [state, jobs] of Object.entries<number>(counts)) gauge.set({ state }, jobs);
      },
    );
  }

  /** `route` is the pattern that the URL matched, if any. */
  answered(method: string, route: string | undefined, status: number): void {
    let tallies = this.answers.get((route ??= 'none'));
    if (!tallies) this.answers.set(route, (tallies = []));
    const tally = tallies.find((known) => known.status === status && known.method === method);
    if (tally) tally.count++;
    else tallies.push({ method, status, count: 1 });
  }

  skipped({ code }: Skip): void {
    this.skips.inc({ code });
  }

  scanEnded({ status, hits, telemetry }: Summary): void {
    this.scans(status, 1);
    if (hits > 0) this.hits.inc(hits);
    this.seconds.observe(telemetry.ms / 1000);
  }

  private counter(name: string, help: string, labelNames: string[] = []): Counter {
    return new Counter({ name: `hitstream_${name}`, help, labelNames, registers: [this.registry] });
  }

  /** A counter for what happens often: it is added up in plain numbers until it is read. */
  private tally(name: string, help: string, label: string): (value: string, amount: number) => void {
    const pending = new Map<string, number>();
    const counter: Counter = new Counter({
      name: `hitstream_${name}`,
      help,
      labelNames: [label],
      registers: [this.registry],
      collect() {
        for (const [value, amount] of pending) counter.inc({ [label]: value }, amount);
        pending.clear();
      },
    });
    return (value, amount) => void pending.set(value, (pending.get(value) ?? 0) + amount);
  }

  private gauge(name: string, help: string, labelNames: string[], read: (gauge: Gauge) => void | Promise<void>): void {
    const settings = { name: `hitstream_${name}`, help, labelNames, registers: [this.registry] };
    const gauge: Gauge = new Gauge({ ...settings, collect: () => read(gauge) });
  }
}
