/** Puts a batch together from one block of a dataset. */
import type { Block } from '../inputs/placement.js';
import { PolicyError } from '../policy/launch.js';
import { bytesOf } from '../protocol/launch.js';
import { reserve, tryPlan, type Assembly, type Batch } from './batcher.js';
import { canUseGpu, launchLimit } from './demand.js';
import type { Device } from './device.js';
import { planBatch } from './planner.js';
import type { QueuedScan, TakenSlice } from './queued-scan.js';
import { SearchedBatch } from './searched-batch.js';
import type { Worker } from './worker.js';

/**
 * `later`: its blocks are being loaded or are on another device, or the card has enough to do. `empty`: no block is
 * waiting. `blocked`: memory must be freed first.
 */
export function assembleBlock(
  device: Device,
  worker: Worker,
  lead: QueuedScan,
  assembly: Assembly,
  mayLoad: boolean,
): Batch | SearchedBatch | 'later' | 'empty' | 'blocked' {
  const { residentBlocks } = assembly;
  const { early, options } = lead;
  const when = (block: Block): 'now' | 'later' | 'never' => {
    if (block.bytes > launchLimit(options.hints) || !canUseGpu(device, lead)) return 'never';
    const mustWait = residentBlocks.holds(block) ? device.pendingSearches.isFull : !mayLoad;
    return mustWait ? 'later' : residentBlocks.when(block, device, options.set);
  };
  for (;;) {
    const taken = lead.takeBlock((block) => early?.when(block) ?? when(block));
    if (typeof taken === 'string') {
      const expected = early?.blocks.filter((block) => residentBlocks.holds(block)) ?? [];
      const block = expected.find((block) => when(block) === 'now');
      const batch = block && batchOf(device, worker, lead, assembly, block);
      // The worker may be giving its memory back now, and can then have no other batch.
      if (batch === 'blocked') return batch;
      if (typeof batch !== 'object') return expected.length > 0 ? 'later' : taken;
      early!.begin(block!);
      return batch;
    }

    const search = early?.take(taken.block);
    if (search) return new SearchedBatch(taken, search);
    const batch = batchOf(device, worker, lead, assembly, taken.block, taken);
    if (typeof batch === 'object') return batch;
    const isBlocked = batch === 'blocked' || device.ledger.pinned > 0;
    taken.giveBack(!isBlocked);
    if (isBlocked) return 'blocked';
  }
}

/** Without a `slice`, it is an early search. */
function batchOf(
  device: Device,
  worker: Worker,
  lead: QueuedScan,
  { residentBlocks, turns, timeoutMs }: Assembly,
  block: Block,
  slice?: TakenSlice,
): Batch | 'blocked' | 'too-large' {
  const { pieces = [], places = [] } = slice ?? {};
  const isNew = !residentBlocks.holds(block);
  const resident = { block, isNew, hotBlockCount: residentBlocks.hotBlockCount(block.dataset) };
  const plan = tryPlan(() =>
    planBatch(device, lead, pieces, { maxPriorityAge: turns.maxAge, timeoutMs, isConstrained: false, resident }),
  );
  const { staging, budget } = device.ledger;
  if (plan instanceof PolicyError || bytesOf(plan.memory) + block.length + staging > budget) return 'too-large';
  const memory = reserve(device, worker, plan, residentBlocks, isNew ? block.length : 0);
  if (!memory) return 'blocked';
  const lineCounts = residentBlocks.begin(block, device, lead.options.tuning.segmentBytes);
  const { key, length, anchorEnd, stepLimit } = block;
  const contents = isNew ? block.contents : undefined;
  const inputStarts = slice ? undefined : block.starts;
  const use = { key, length, anchorEnd, stepLimit, places, lineCounts, contents, inputStarts };
  const taken = slice ?? { scan: lead, pieces, giveBack: () => lead.early!.fail(block), finish: () => undefined };
  return { worker, taken: [taken], pieces, plan, memory, resident: { block, slice, use } };
}
