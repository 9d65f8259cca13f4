/** Puts a batch together from one block of a dataset. */
import { PolicyError } from '../policy/launch.js';
import { bytesOf } from '../protocol/launch.js';
import { reserve, tryPlan, type Assembly, type Batch } from './batcher.js';
import { canUseGpu, launchLimit } from './demand.js';
import type { Device } from './device.js';
import { planBatch } from './planner.js';
import type { QueuedScan } from './queued-scan.js';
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
): Batch | 'later' | 'empty' | 'blocked' {
  const { residentBlocks, turns, timeoutMs } = assembly;
  const { set, hints } = lead.options;
  for (;;) {
    const taken = lead.takeBlock((block) => {
      if (block.bytes > launchLimit(hints) || !canUseGpu(device, lead)) return 'never';
      const mustWait = residentBlocks.holds(block) ? device.pendingSearches.isFull : !mayLoad;
      return mustWait ? 'later' : residentBlocks.when(block, device, set);
    });
    if (typeof taken === 'string') return taken;

    const { pieces, block, places } = taken;
    const isNew = !residentBlocks.holds(block);
    const resident = { block, isNew, hotBlockCount: residentBlocks.hotBlockCount(block.dataset) };
    const plan = tryPlan(() =>
      planBatch(device, lead, pieces, { maxPriorityAge: turns.maxAge, timeoutMs, isConstrained: false, resident }),
    );
    const fits =
      !(plan instanceof PolicyError) &&
      bytesOf(plan.memory) + block.length + device.ledger.staging <= device.ledger.budget;
    const memory = fits ? reserve(device, worker, plan, residentBlocks, isNew ? block.length : 0) : undefined;
    if (fits && memory) {
      const lineCounts = residentBlocks.begin(block, device, lead.options.tuning.segmentBytes);
      const { key, length, anchorEnd } = block;
      const use = { key, length, anchorEnd, places, lineCounts, contents: isNew ? block.contents : undefined };
      return { worker, taken: [taken], pieces, plan, memory, resident: { taken, use } };
    }
    const isBlocked = fits || device.ledger.pinned > 0;
    taken.giveBack(!isBlocked);
    if (isBlocked) return 'blocked';
  }
}
