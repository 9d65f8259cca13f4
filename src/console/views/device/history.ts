/** The service's counters over time. Rates come from their differences, which miss no batch however busy it is. */
import type { BatchTelemetry } from '../../../client/index.js';

export type Topology = BatchTelemetry['launched']['topology'];
export const TOPOLOGIES: readonly Topology[] = [
  'sparse_frontier',
  'hybrid_frontier',
  'dense_frontier',
  'fused_dense',
  'memory_constrained',
];
export const SAMPLE_MS = 1000;
export const WINDOW_SECONDS = 60;
/** Samples further apart than this are not joined. */
const MAX_GAP_SECONDS = 5;

interface Counters {
  /** In seconds, as are all times here. */
  readonly at: number;
  /** Another value means another process, whose counters started anew. */
  readonly startedAt: number;
  readonly bytes: number;
  /** For each of `TOPOLOGIES`. */
  readonly batches: readonly number[];
}

export interface Sample {
  readonly at: number;
  readonly queueDepth: number;
  readonly queuedJobs: number;
  readonly memory: { readonly used: number; readonly peak: number; readonly budget: number; readonly process: number };
  /** A second, since the sample before. Missing after a gap. */
  readonly rates: { readonly bytes: number; readonly batches: readonly number[] } | undefined;
}

let last: Counters | undefined;
let samples: readonly Sample[] = [];

/** Takes Prometheus's text format, and gives the samples in the window. */
export function record(metrics: string): readonly Sample[] {
  const lines = metrics.split('\n');
  const sum = (name: string, label = ''): number =>
    lines
      .filter((line) => (line.startsWith(`${name} `) || line.startsWith(`${name}{`)) && line.includes(label))
      .reduce((total, line) => total + Number(line.slice(line.lastIndexOf(' '))), 0);
  const now: Counters = {
    at: Date.now() / 1000,
    startedAt: sum('process_start_time_seconds'),
    bytes: sum('hitstream_scanned_bytes_total'),
    batches: TOPOLOGIES.map((topology) => sum('hitstream_batches_total', `topology="${topology}"`)),
  };
  const memory = {
    used: sum('hitstream_device_memory_used_bytes'),
    peak: sum('hitstream_device_memory_peak_bytes'),
    budget: sum('hitstream_device_memory_budget_bytes'),
    process: sum('process_resident_memory_bytes'),
  };
  const sample = {
    at: now.at,
    queueDepth: sum('hitstream_queue_depth'),
    queuedJobs: sum('hitstream_jobs', 'state="queued"'),
    memory,
    rates: last && ratesBetween(last, now),
  };
  last = now;
  return (samples = [...samples.filter(({ at }) => at > now.at - WINDOW_SECONDS && at < now.at), sample]);
}

function ratesBetween(before: Counters, now: Counters): Sample['rates'] {
  const seconds = now.at - before.at;
  if (now.startedAt !== before.startedAt || now.bytes < before.bytes || seconds <= 0 || seconds > MAX_GAP_SECONDS)
    return undefined;
  return {
    bytes: (now.bytes - before.bytes) / seconds,
    batches: now.batches.map((total, index) => (total - before.batches[index]!) / seconds),
  };
}
