/** What a command-line scan reads, and what scans it. Each workload works with each runner. */
import { MiB } from '../../base/limits.js';
import type { ScanItem, SkipItem } from '../../inputs/input.js';
import { totalSizeOf } from '../../protocol/file-list.js';
import type { Hit } from '../../protocol/hit.js';
import type { Totals } from '../../protocol/summary.js';
import type { BatchTelemetry } from '../../protocol/telemetry.js';
import type { NotesOf } from '../../render/sarif.js';
import type { ScanOptions } from '../../scan/options.js';

/** Can be read once, until the next target is asked for. */
export interface StreamTarget {
  readonly type: 'stream';
  readonly name: string;
  readonly index: number;
  readonly chunks: AsyncIterable<Buffer>;
}

export type Target = ScanItem | StreamTarget;

export function sizeOf(target: Target): number {
  if (target.type === 'files') return totalSizeOf(target.list);
  return target.type === 'input' ? target.content.length : 0;
}

/** What one scan takes: all the files, the index, or one commit. */
export interface Round {
  readonly targets: AsyncIterable<Target> | Iterable<Target>;
  readonly commit?: string | undefined;
  /** Whether a hit is one to report. Without it, all are. */
  readonly isWanted?: (hit: Hit) => Promise<boolean>;
}

export interface Workload {
  readonly rounds: AsyncIterable<Round> | Iterable<Round>;
  /** `Infinity` for `LARGE_BYTES` or more, or when that cannot be told soon. */
  readonly expectedBytes: number;
  /** What progress is counted in. */
  readonly unit: 'byte' | 'commit';
  /** All the work in that unit, if it can be known. It may take long. */
  measure(signal: AbortSignal): Promise<number | undefined>;
  close(): void;
}

/** From this on, a scan gets every core, and may get a GPU. */
export const LARGE_BYTES = 256 * MiB;
/** How many files are listed to find out how much there is. */
export const MAX_LISTED_AHEAD = 10_000;

export type ReportEvent =
  | { readonly type: 'hits'; readonly hits: Hit[] }
  | SkipItem
  | { readonly type: 'telemetry'; readonly batch: BatchTelemetry };

export interface Runner {
  readonly notesOf: NotesOf;
  /** Gives hits by input, start and rule. Throws if the scan fails. */
  scan(targets: Round['targets'], options: ScanOptions, signal: AbortSignal): AsyncGenerator<ReportEvent, Totals>;
  close(): Promise<void>;
}

export interface Preview<T> {
  readonly seen: readonly T[];
  /** Nothing follows what was seen. */
  readonly isAll: boolean;
  /** Every item, from the first. */
  readonly items: AsyncIterable<T>;
}

/** Reads ahead until `isEnough` says so of an item. */
export async function lookAhead<T>(items: AsyncGenerator<T>, isEnough: (item: T) => boolean): Promise<Preview<T>> {
  const seen: T[] = [];
  let next = await items.next();
  for (; !next.done; next = await items.next()) {
    seen.push(next.value);
    if (isEnough(next.value)) break;
  }
  async function* again(): AsyncGenerator<T> {
    yield* seen;
    yield* items;
  }
  return { seen, isAll: next.done === true, items: again() };
}
