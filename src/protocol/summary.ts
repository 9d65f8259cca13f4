/** What a scan reports. */
import type { Problem } from '../base/errors.js';
import type { Skip } from './skip.js';

export const STATUSES = ['complete', 'partial', 'failed', 'cancelled'] as const;

export interface ScanTelemetry {
  backend: 'gpu' | 'cpu' | 'mixed';
  batches: number;
  ms: number;
  frontier: number;
  survivors: number;
  requeues: number;
  /** Milliseconds per stage, summed over workers. */
  stages: Record<'queued' | 'read' | 'upload' | 'device' | 'resolve', number>;
}

export interface Summary extends Counts {
  status: (typeof STATUSES)[number];
  inputs: number;
  bytes: number;
  skipped: Skip[];
  ruleset: string;
  telemetry: ScanTelemetry;
  error?: Problem;
}

export function statusOf(found: Pick<Summary, 'skipped' | 'truncatedRules'>, error?: Problem): Summary['status'] {
  if (error) return error.code === 'cancelled' ? 'cancelled' : 'failed';
  return found.skipped.length > 0 || found.truncatedRules.length > 0 ? 'partial' : 'complete';
}

export interface Counts {
  hits: number;
  hitsByRule: Record<string, number>;
  suppressed: number;
  truncatedRules: string[];
}

export type Totals = Omit<Summary, 'status' | 'ruleset' | 'error'>;
