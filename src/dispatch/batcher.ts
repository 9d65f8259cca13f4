/** Puts a batch together: the pieces of the scan whose turn it is, small inputs of others, and memory for them all. */
import { ServiceError } from '../base/errors.js';
import { KiB, MiB } from '../base/limits.js';
import type { Block } from '../inputs/placement.js';
import { PolicyError } from '../policy/launch.js';
import type { MemoryPlan } from '../protocol/launch.js';
import { bytesIn, costOf, inputsIn, type Piece } from '../protocol/piece.js';
import type { BlockUse } from '../protocol/worker.js';
import { batchLimit, canUseGpu } from './demand.js';
import type { Device } from './device.js';
import { pacedBytes } from './pace.js';
import { planBatch, type Plan } from './planner.js';
import type { InputSize, QueuedScan, Taken, TakenSlice } from './queued-scan.js';
import type { ResidentBlocks } from './resident-blocks.js';
import type { Turns } from './turns.js';
import type { Worker } from './worker.js';

export interface Batch {
  readonly worker: Worker;
  /** By scan, the lead's first. */
  readonly taken: readonly Taken[];
  readonly pieces: readonly Piece[];
  readonly plan: Plan;
  /** What the ledger granted, which may be more than the plan needs. */
  readonly memory: MemoryPlan;
  /** The `slice` is all that the scan has in the block. An early search has none yet. */
  readonly resident?: { readonly block: Block; readonly slice: TakenSlice | undefined; readonly use: BlockUse };
}

/** What the queue brings to putting any batch together. */
export interface Assembly {
  readonly turns: Turns;
  readonly residentBlocks: ResidentBlocks;
  readonly timeoutMs: number;
}

/** Scans share a batch only up to this size, so that none waits noticeably for its mates' bytes. */
const SHARED_BYTES = 512 * KiB;
/** While urgent scans are coming, others take shorter turns on the device, which cannot be interrupted. */
const YIELDING_BYTES = 4 * MiB;
const MAX_MATES = 255;
/** So many fill all staging buffers. */
const LARGE_BATCHES = 6;
/** While other batches hold the memory, waiting for them is better than a batch smaller than this. */
const MIN_WORTHWHILE_BYTES = 256 * KiB;

export function budgetExceeded(
  neededBytes: number,
  budgetBytes: number,
  limit = '--device-memory-budget',
): ServiceError {
  const message = `The smallest batch needs ${neededBytes} bytes of device memory, and ${limit} is ${budgetBytes} bytes.`;
  return new ServiceError('budget_exceeded', message);
}

/** `empty`: the scan has nothing ready. `blocked`: memory must be freed first. Throws if it can never fit. */
export function assembleBatch(
  device: Device,
  worker: Worker,
  lead: QueuedScan,
  { turns, residentBlocks, timeoutMs }: Assembly,
): Batch | 'empty' | 'blocked' {
  const { turnBytes } = lead.history;
  let limit = Math.min(batchLimit(device, lead), pacedBytes(lead));
  if (turns.isContended && turnBytes !== undefined) limit = Math.min(limit, turnBytes);
  else if (device.pool.isDownToReserve) limit = Math.min(limit, SHARED_BYTES);
  if (turns.expectsUrgent && lead.options.priority !== 'high') limit = Math.min(limit, YIELDING_BYTES);
  let isConstrained = false;
  if (lead.options.hints.topology === 'memory_constrained') limit = Math.ceil(limit / 2);
  for (;;) {
    const taken = gather(lead, turns, limit, sizeWanted(device, lead));
    const pieces = ([] as Piece[]).concat(...taken.map((own) => own.pieces));
    if (pieces.length === 0) return 'empty';
    const bytes = bytesIn(pieces);
    const plan = tryPlan(() =>
      planBatch(device, lead, pieces, { maxPriorityAge: turns.maxAge, timeoutMs, isConstrained }),
    );
    const isShort = !(plan instanceof PolicyError) && plan.unhinted.topology === 'memory_constrained';
    const shouldHalve = plan instanceof PolicyError || (isShort && !isConstrained && bytes > MIN_WORTHWHILE_BYTES);
    const memory = shouldHalve ? undefined : reserve(device, worker, plan, residentBlocks);
    if (memory) return { worker, taken, pieces, plan: plan as Plan, memory };

    for (const own of taken) own.giveBack();
    if (!shouldHalve || (device.ledger.pinned > 0 && bytes <= MIN_WORTHWHILE_BYTES)) return 'blocked';
    if (plan instanceof PolicyError && limit === 1) throw budgetExceeded(plan.neededBytes!, plan.budgetBytes!);
    isConstrained ||= isShort;
    limit = Math.max(1, Math.floor(Math.min(limit, bytes + inputsIn(pieces)) / 2));
  }
}

export function tryPlan(plan: () => Plan): Plan | PolicyError {
  try {
    return plan();
  } catch (error) {
    if (error instanceof PolicyError && error.code === 'budget_exceeded') return error;
    throw error;
  }
}

/** If idle workers hold the room that is needed, one of them is asked to give it back. Blocks of datasets go last. */
export function reserve(
  device: Device,
  worker: Worker,
  plan: Plan,
  residentBlocks: ResidentBlocks,
  blockBytes = 0,
): MemoryPlan | undefined {
  const { ledger, pool } = device;
  if (plan.textPlace === 'host') return plan.memory;
  // When memory is short, the worker keeps nothing that this batch does not need.
  const share = plan.unhinted.topology === 'memory_constrained' ? 0 : ledger.working / pool.size;
  const granted = ledger.grant(worker, plan.memory, share, blockBytes);
  if (granted) return granted;
  const holders = ledger.idleHolders().filter((holder) => pool.available.includes(holder));
  const holder = holders.find((other) => other !== worker) ?? holders[0];
  if (holder) device.reclaim(holder);
  else if (pool.available.length === pool.workers.size) residentBlocks.makeRoom(device);
  return undefined;
}

/** Large files keep the link busy, and small ones the cores. Taken in their order, each kind would wait for the other. */
function sizeWanted(device: Device, scan: QueuedScan): InputSize | undefined {
  const { running, runningLarge } = scan.history;
  if (running === 0 || !canUseGpu(device, scan)) return undefined;
  return runningLarge < Math.min(LARGE_BATCHES, running / 2) ? 'large' : 'small';
}

function gather(lead: QueuedScan, turns: Turns, limit: number, size: InputSize | undefined): Taken[] {
  const first = (size && lead.take(limit, false, size)) ?? lead.take(limit, false);
  if (!first) return [];
  const taken = [first];
  let room = canShare(lead) ? Math.min(limit, SHARED_BYTES) - costOf(first.pieces, lead.options.tuning) : 0;
  for (const mate of turns.inOrder()) {
    if (room <= 0 || taken.length > MAX_MATES) break;
    const { set, tuning } = mate.options;
    if (mate === lead || set.digest !== lead.options.set.digest || tuning !== lead.options.tuning || !canShare(mate))
      continue;
    if (!mayMix(lead, mate)) continue;
    const own = mate.take(room, true);
    if (!own) continue;
    taken.push(own);
    room -= costOf(own.pieces, tuning);
  }
  return taken;
}

/** A batch's figures go to all its scans, so scopes share none. Nor does a paced key ride in another's larger batch. */
function mayMix(lead: QueuedScan, mate: QueuedScan): boolean {
  const [leader, other] = [lead.options.origin?.sender, mate.options.origin?.sender];
  return leader?.scope === other?.scope && (!other?.bytesPerSecond || other.key === leader?.key);
}

/** A hinted scan runs alone, so that its hints steer nobody else's bytes. */
function canShare({ options, history }: QueuedScan): boolean {
  return !history.isIsolated && Object.keys(options.hints).length === 0;
}
