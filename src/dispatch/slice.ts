/** Some pieces of a block that has been searched, which any worker can resolve. */
import { packPieces } from '../protocol/piece-list.js';
import type { BatchTelemetry } from '../protocol/telemetry.js';
import type { BatchTask, Sliced } from '../protocol/worker.js';
import type { QueuedScan, TakenBlock } from './queued-scan.js';
import { requeue, superviseRun } from './setbacks.js';
import type { Worker } from './worker.js';

export interface Slice {
  readonly scan: QueuedScan;
  /** The last to end resolves with the whole batch's telemetry, and one that must run again with nothing. */
  run(worker: Worker): Promise<BatchTelemetry | Slice[] | undefined>;
}

export function slicesOf(
  block: TakenBlock,
  search: BatchTask,
  { found, cuts }: Sliced,
  telemetry: BatchTelemetry,
): Slice[] {
  const slices = block.slice(cuts);
  let unfinished = slices.length;
  return slices.map((taken) => ({
    scan: block.scan,
    async run(worker) {
      const { scan, pieces, places } = taken;
      const use = { ...search.block!, places, contents: undefined, found };
      const task = { ...search, pieces: packPieces(pieces), pieceCounts: [pieces.length], block: use };
      const done = await superviseRun(worker, () => scan.isAbandoned, worker.run(task, scan.options.set));
      unfinished--;
      if (done?.outcome.type !== 'resolved') {
        requeue({ worker, taken: [taken], pieces }, done);
        return undefined;
      }
      telemetry.ms.resolve += done.measures.ms.resolve;
      taken.finish(done.outcome.scans[0]!, unfinished === 0 ? telemetry : undefined);
      return unfinished === 0 ? telemetry : [];
    },
  }));
}
