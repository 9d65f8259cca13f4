/** Puts a batch together from one block of a dataset, for the worker that has the block or is to load it. */
import type { Block, Placement } from '../inputs/placement.js';
import { PolicyError } from '../policy/launch.js';
import { bytesOf } from '../protocol/launch.js';
import type { BlockUse } from '../protocol/worker.js';
import { reserve, tryPlan, type Assembly, type Batch } from './batcher.js';
import { launchLimit } from './demand.js';
import type { Device } from './device.js';
import { planBatch } from './planner.js';
import type { QueuedScan } from './queued-scan.js';
import type { Worker } from './worker.js';

/** `later`: its blocks' workers are busy. `empty`: no block is waiting. `blocked`: memory must be freed first. */
export function assembleBlock(
  device: Device,
  lead: QueuedScan,
  assembly: Assembly,
): Batch | 'later' | 'empty' | 'blocked' {
  const { residentBlocks, turns, timeoutMs } = assembly;
  const { set, hints } = lead.options;
  for (;;) {
    let worker!: Worker;
    const portion = lead.takeBlock((block) => {
      const choice = block.bytes > launchLimit(hints) ? 'never' : residentBlocks.workerFor(block, device, set);
      if (typeof choice === 'string') return choice;
      worker = choice;
      return 'now';
    });
    if (typeof portion === 'string') return portion;

    const { pieces, stays } = portion;
    const { block } = stays[0]!;
    const isNew = !residentBlocks.holds(block);
    const resident = { block, isNew, hotBlockCount: residentBlocks.hotBlockCount(block.dataset) };
    const plan = tryPlan(() =>
      planBatch(device, lead, pieces, { maxPriorityAge: turns.maxAge, timeoutMs, isConstrained: false, resident }),
    );
    const fits = !(plan instanceof PolicyError) && bytesOf(plan.memory) + block.length <= device.ledger.budget;
    const memory = fits ? reserve(device, worker, plan, residentBlocks, isNew ? block.length : 0) : undefined;
    if (fits && memory) {
      if (isNew) residentBlocks.noteLoading(block, device, worker);
      return {
        worker,
        portions: [portion],
        pieces,
        plan,
        memory,
        resident: { block, use: useOf(block, stays, isNew) },
      };
    }
    portion.giveBack();
    if (fits || device.ledger.pinned > 0) return 'blocked';
    block.isUnusable = true;
  }
}

function useOf({ key, length, anchorEnd, contents }: Block, wanted: readonly Placement[], isNew: boolean): BlockUse {
  const places = wanted.map(({ origin, trustedEnd }) => ({ origin, trustedEnd }));
  if (!isNew) return { key, length, anchorEnd, places };
  const parts = contents.filter((content) => content.type === 'range');
  return { key, length, anchorEnd, places, parts };
}
