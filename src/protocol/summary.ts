/** What a scan reports. */
import type { Problem } from '../base/errors.js';
import type { Skip } from './skip.js';

export const STATUSES = ['complete', 'partial', 'failed', 'cancelled'] as const;

/** The stages that can hold a scan up, in the order of its bytes. */
export const SCAN_STAGES = ['list', 'read', 'upload', 'device', 'resolve', 'render'] as const;
export type ScanStage = (typeof SCAN_STAGES)[number];

export interface ScanTelemetry {
  backend: 'gpu' | 'cpu' | 'mixed';
  batches: number;
  ms: number;
  frontier: number;
  survivors: number;
  requeues: number;
  /** Milliseconds per stage, summed over workers. */
  stages: Record<'queued' | 'read' | 'upload' | 'device' | 'resolve', number>;
  /** Each stage's time, divided by how many batches it can work on at once. What earlier releases stored lacks it. */
  busyMs?: Record<ScanStage, number>;
  /** The one with the most `busyMs`. */
  slowestStage?: ScanStage;
}

export function slowestOf(busyMs: Record<ScanStage, number>): ScanStage {
  return SCAN_STAGES.reduce((a, b) => (busyMs[b] > busyMs[a] ? b : a));
}

export interface Summary extends Counts {
  status: (typeof STATUSES)[number];
  inputs: number;
  bytes: number;
  /** The first `MAX_LISTED_SKIPS`. */
  skipped: Skip[];
  /** How many more there were, if any. */
  unlistedSkips?: number;
  /** The links in folders that are broken or lead out of the roots, if there are any. */
  unfollowedLinks?: number;
  ruleset: string;
  telemetry: ScanTelemetry;
  error?: Problem;
}

export const MAX_LISTED_SKIPS = 1000;

type Skips = Pick<Summary, 'skipped' | 'unlistedSkips'>;

export function skipCountOf({ skipped, unlistedSkips = 0 }: Skips): number {
  return skipped.length + unlistedSkips;
}

/** A summary's fields for `count` skips, of which `first` are the first. */
export function listSkips(first: readonly Skip[], count: number): Skips {
  const skipped = first.slice(0, MAX_LISTED_SKIPS);
  return count > skipped.length ? { skipped, unlistedSkips: count - skipped.length } : { skipped };
}

export function countLinks(count: number): Pick<Summary, 'unfollowedLinks'> {
  return count > 0 ? { unfollowedLinks: count } : {};
}

export function statusOf(found: Skips & Pick<Summary, 'truncatedRules'>, error?: Problem): Summary['status'] {
  if (error) return error.code === 'cancelled' ? 'cancelled' : 'failed';
  return skipCountOf(found) > 0 || found.truncatedRules.length > 0 ? 'partial' : 'complete';
}

export interface Counts {
  hits: number;
  hitsByRule: Record<string, number>;
  /** With `countByInput`: see `InputCounts`. */
  hitsByInput?: Record<string, number>;
  unlistedHits?: number;
  suppressed: number;
  truncatedRules: string[];
}

export type Totals = Omit<Summary, 'status' | 'ruleset' | 'error'>;
