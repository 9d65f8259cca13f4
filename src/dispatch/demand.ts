/** How large a batch may be on a device, and how much room one is expected to need there. */
import { KiB, MiB } from '../base/limits.js';
import type { Block } from '../inputs/placement.js';
import { lengthOf } from '../protocol/batch-layout.js';
import * as work from '../protocol/launch.js';
import { bytesIn, type Piece } from '../protocol/piece.js';
import { DEFAULT_TUNING } from '../protocol/tuning.js';
import type { RuleSet } from '../rules/rule-set.js';
import { BYTES_PER_HIT, MIN_TIMED_BYTES } from './batch-history.js';
import type { Device } from './device.js';
import type { Hints } from './hints.js';
import type { QueuedScan } from './queued-scan.js';

export interface Demand {
  /** Of input, and of the whole buffer with its margins and padding. */
  readonly bytes: number;
  readonly length: number;
  /** Per byte. */
  readonly survivorRate: number;
  /** The predicted frontier. */
  readonly queueLen: number;
  readonly frontierSlots: number;
  readonly ringSlots: number;
  /** What the scan's own overflows have shown that it needs. */
  readonly leastRingSlots: number;
}

export const MIN_SLOTS = 1024;
const SPARE_ROOM = 1.25;
/** Before any measurement asks for more. */
const BYTES_PER_FRONTIER_SLOT = 32;
const BYTES_PER_RING_SLOT = 64;
/** The text, a quarter each for the frontier and the ring, and room for those two to grow. */
const DEVICE_BYTES_PER_BYTE = 2.2;
/** A dispatch cannot be cancelled, so a narrow hinted launch gets batches of at most this much per lane. */
const MAX_BYTES_PER_LANE = 4 * KiB;

const SMALL_BATCH_BYTES = 8 * MiB;
const GROWTH = 1 / 6;
const USUAL_CANDIDATES = 8192;
const LAST_CANDIDATES = 16_384;

export function demandOf(
  device: Device,
  { options: { set, tuning }, history }: QueuedScan,
  pieces: readonly Piece[],
  block: Block | undefined,
): Demand {
  const bytes = block?.bytes ?? bytesIn(pieces);
  const signals = device.signals.of(set.digest);
  const rates = history.rates ?? signals.rates;
  // Past `most`, the batch is cut rather than stored, unless it is a single byte.
  const slotsFor = (rate: number, most: number): number =>
    work.roundUp(Math.min(Math.ceil(SPARE_ROOM * rate * Math.max(bytes, 1)), bytes > 1 ? most : Infinity));
  const usual = (most: number, bytesPerSlot: number): number =>
    Math.min(most, Math.max(MIN_SLOTS, work.roundUp(bytes / bytesPerSlot)));
  const frontierSlots = slotsFor(rates.frontier, work.mostFrontier(tuning.maxCandidates, block?.length));
  const ringSlots = slotsFor(rates.survivors, tuning.maxCandidates);
  const burstSlots = Math.min(tuning.maxCandidates, work.roundUp(2 * signals.mostSurvivors));
  return {
    bytes,
    length: block?.length ?? lengthOf(pieces, tuning.segmentBytes),
    survivorRate: rates.survivors,
    queueLen: Math.min(Math.max(1, Math.round(rates.frontier * bytes)), 2 ** 30),
    frontierSlots: Math.max(usual(tuning.frontierSlots, BYTES_PER_FRONTIER_SLOT), frontierSlots),
    ringSlots: Math.max(usual(Math.max(tuning.ringSlots, burstSlots), BYTES_PER_RING_SLOT), ringSlots),
    leastRingSlots: history.rates ? ringSlots : 0,
  };
}

/** A scan that has seen so many owners end may be what ends them, and goes on without. */
const MAX_OWNERS_LOST = 2;

/** Whether the scan's next batch can go to the card. The CPU finds the same hits. */
export function canUseGpu({ owner, ledger }: Device, { options: { set, tuning }, history }: QueuedScan): boolean {
  if (!owner || (history.ownersLost?.size ?? 0) >= MAX_OWNERS_LOST || history.lacksExchange || history.isDense)
    return false;
  return (
    ledger.budget === ledger.limit ||
    ledger.working > 2 * leastMemory(set, tuning.segmentBytes, tuning.marginBytes) + DEFAULT_TUNING.batchBytes
  );
}

/** The most input for one batch, so that the budget has room for every worker, or for as many as is worthwhile. */
export function batchLimit(device: Device, scan: QueuedScan): number {
  const { set, hints, tuning } = scan.options;
  const first = firstBatchBytes(device, scan);
  // What suits a GPU is too much for one core.
  if (!canUseGpu(device, scan)) return Math.min(first, device.expectsGpu ? DEFAULT_TUNING.batchBytes : Infinity);
  const fitting = (bytes: number): number => Math.floor((bytes - set.tables.byteLength) / DEVICE_BYTES_PER_BYTE);
  const budget = device.ledger.working;
  const byMemory = Math.max(fitting(budget / device.pool.size), Math.min(fitting(budget), MiB), 1);
  return Math.min(first, byMemory, launchLimit(hints), tuning.batchBytes, sharedOutBytes(device, scan));
}

/** Until one of its batches is measured, a scan expects a hit for each candidate that its set last had. A table that overflows is lost work. */
function firstBatchBytes({ signals }: Device, { options: { set, tuning }, history }: QueuedScan): number {
  if (history.turnBytes !== undefined) return Infinity;
  const tableRate = BYTES_PER_HIT * signals.of(set.digest).rates.survivors;
  return Math.max(MIN_TIMED_BYTES, Math.floor(tuning.tableBytes / 2 / tableRate));
}

/** Large batches spare the owner, but one worker resolves each. So they are for long scans with few candidates. */
function sharedOutBytes({ signals, pool }: Device, scan: QueuedScan): number {
  const { options, history } = scan;
  // Towards the end they shrink again, or the other workers would wait for the last.
  const nearestEnd = Math.min(history.takenBytes, options.tuning.batchBytes / GROWTH);
  const left = (most: number): number => scan.bytesLeft?.(most) ?? most;
  const { survivors } = signals.of(options.set.digest).rates;
  // With a hit in every line, even a small batch takes long.
  const share = Math.max(left(pool.size * SMALL_BATCH_BYTES) / pool.size, LAST_CANDIDATES / survivors, MiB);
  const growth = Math.min(GROWTH * left(nearestEnd), USUAL_CANDIDATES / survivors);
  return Math.floor(Math.min(share, SMALL_BATCH_BYTES) + growth);
}

export function launchLimit({ workerGroups, workgroupSizeX = work.USUAL_GROUP_SIZE }: Hints): number {
  return workerGroups ? workerGroups * Math.min(workerGroups, workgroupSizeX) * MAX_BYTES_PER_LANE : Infinity;
}

/** The device memory of the smallest batch that is sure to make progress. */
export function leastMemory(set: RuleSet, segmentBytes: number, marginBytes: number): number {
  const length = Math.max(marginBytes, set.longestLiteral) + 4 * segmentBytes;
  const buffers = work.bufferSizes(length, segmentBytes, { frontierSlots: MIN_SLOTS, hitCapacity: MIN_SLOTS });
  return work.bytesOf({ buffers, tables: new Map([[set.digest, set.tables.byteLength]]) });
}
