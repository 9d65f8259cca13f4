/** Adds up the scans that make up a job or a command, so that they have one summary. */
import type { Problem } from '../base/errors.js';
import { InputCounts } from '../protocol/input-counts.js';
import {
  countLinks,
  listSkips,
  skipCountOf,
  slowestOf,
  statusOf,
  type Counts,
  type ScanTelemetry,
  type Summary,
  type Totals,
} from '../protocol/summary.js';

export const NO_COUNTS: Counts = { hits: 0, hitsByRule: {}, suppressed: 0, truncatedRules: [] };

export function noTotals(backend: ScanTelemetry['backend']): Totals {
  const stages = { queued: 0, read: 0, upload: 0, device: 0, resolve: 0 };
  const telemetry = { backend, batches: 0, ms: 0, frontier: 0, survivors: 0, requeues: 0, stages };
  return { inputs: 0, bytes: 0, hits: 0, hitsByRule: {}, truncatedRules: [], suppressed: 0, skipped: [], telemetry };
}

export function addCounts(a: Counts, b: Counts): Counts {
  const counts = new Map(Object.entries(a.hitsByRule));
  for (const [id, count] of Object.entries(b.hitsByRule)) counts.set(id, count + (counts.get(id) ?? 0));
  return {
    hits: a.hits + b.hits,
    hitsByRule: Object.fromEntries([...counts].sort(([x], [y]) => (x < y ? -1 : 1))),
    ...InputCounts.sum(a, b),
    suppressed: a.suppressed + b.suppressed,
    truncatedRules: [...new Set([...a.truncatedRules, ...b.truncatedRules])].sort(),
  };
}

export function addTotals(a: Totals, b: Totals): Totals {
  return {
    inputs: a.inputs + b.inputs,
    bytes: a.bytes + b.bytes,
    ...addCounts(a, b),
    // A list with a gap would not be the first skips.
    ...listSkips(a.unlistedSkips ? a.skipped : [...a.skipped, ...b.skipped], skipCountOf(a) + skipCountOf(b)),
    ...countLinks((a.unfollowedLinks ?? 0) + (b.unfollowedLinks ?? 0)),
    telemetry: addTelemetry(a.telemetry, b.telemetry),
  };
}

function addTelemetry(a: ScanTelemetry, b: ScanTelemetry): ScanTelemetry {
  const busyMs = a.busyMs && b.busyMs ? addNumbers(a.busyMs, b.busyMs) : (a.busyMs ?? b.busyMs);
  return {
    ...addNumbers(a, b),
    backend: a.batches === 0 || a.backend === b.backend ? b.backend : 'mixed',
    stages: addNumbers(a.stages, b.stages),
    ...(busyMs && { busyMs, slowestStage: slowestOf(busyMs) }),
  };
}

export function summaryOf(totals: Totals, ruleset: string, error?: Problem): Summary {
  return { status: statusOf(totals, error), ...totals, ruleset, ...(error && { error }) };
}

/** `b`, with each number of `a` added to its own. */
function addNumbers<T extends object>(a: T, b: T): T {
  const sums = Object.entries(b).map(([name, value]: [string, unknown]) => {
    const other = a[name as keyof T];
    const isNumeric = typeof value === 'number' && typeof other === 'number';
    return [name, isNumeric ? Math.round((value + other) * 100) / 100 : value];
  });
  return Object.fromEntries(sums) as T;
}
