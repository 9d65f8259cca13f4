/** A batch that the device has searched. Any worker can resolve a slice of it. */
import { byteLengthOf } from '../protocol/hit-table.js';
import { packPieces } from '../protocol/piece-list.js';
import { bytesIn, type Piece } from '../protocol/piece.js';
import type { BatchTelemetry } from '../protocol/telemetry.js';
import type { SlicedSearch } from './early-searches.js';
import type { HandedOn, QueuedScan, TakenSlice } from './queued-scan.js';
import { requeue, superviseRun } from './setbacks.js';
import type { Worker } from './worker.js';

export class SearchedBatch {
  readonly scan: QueuedScan;
  readonly since = performance.now();
  private readonly cuts: number[];
  private readonly pieces: readonly Piece[];
  private tableBytes = 0;
  private hasSetback = false;
  /** Of the slices that have been resolved. */
  private telemetry: BatchTelemetry | undefined;
  private running = 0;

  constructor(
    private rest: HandedOn | TakenSlice | undefined,
    private readonly search: SlicedSearch,
  ) {
    const { scan, pieces } = rest!;
    this.scan = scan;
    this.cuts = [...search.cuts];
    this.pieces = pieces;
    if (search.task.block) scan.history.succeeded(pieces, search.measures, 0);
  }

  /** Those that no worker has had. */
  get shares(): number {
    if (!this.rest) return 0;
    return this.search.cuts.length > 0 ? this.cuts.length + 1 : this.search.shares;
  }

  /** Resolves about so many shares, and gives nothing if they must run again. The last slice to end calls `onEnd`. */
  async run(worker: Worker, shares: number, onEnd: (whole: BatchTelemetry) => void): Promise<'unfinished' | undefined> {
    const { scan, search } = this;
    const taken = this.take(shares);
    const { pieces } = taken;
    const places = 'places' in taken ? taken.places : undefined;
    const slice = { found: search.found, length: search.length, places, isOfBlock: search.task.block !== undefined };
    const own = {
      pieces: packPieces(pieces),
      pieceCounts: [pieces.length],
      block: undefined,
      slice,
      maySlice: false,
      handsOn: false,
    };
    const task = { ...search.task, ...own, textPlace: 'device' as const };
    this.running++;
    const done = await superviseRun(worker, () => scan.isAbandoned, worker.run(task, scan.options.set));
    const result = done?.outcome.type === 'resolved' ? done.outcome.scans[0] : undefined;
    if (result) {
      // Bytes that run again count in that batch.
      this.telemetry = { ...search.telemetry, bytes: (this.telemetry?.bytes ?? 0) + bytesIn(pieces) };
      this.telemetry.ms.resolve += done!.measures.ms.resolve;
      this.tableBytes += byteLengthOf(result.table);
      taken.finish(result);
    } else {
      this.hasSetback = true;
      requeue({ worker, taken: [taken], pieces }, done);
    }
    if (--this.running === 0 && !this.rest && this.telemetry) {
      // Unlike blocks, the next batches can be made smaller if resolving took long or gave much.
      if (!search.task.block && !this.hasSetback)
        scan.history.succeeded(this.pieces, { ...search.measures, ms: this.telemetry.ms }, this.tableBytes);
      taken.report(this.telemetry);
      onEnd(this.telemetry);
    }
    return result && 'unfinished';
  }

  private take(shares: number): HandedOn | TakenSlice {
    let [slice, rest]: SearchedBatch['rest'][] = [this.rest];
    this.cuts.splice(0, shares - 1);
    // A cut divides nothing where the scan leaves out a file.
    while (!rest && this.cuts.length > 0 && 'cutAt' in slice!) [slice, rest] = slice.cutAt(this.cuts.shift()!);
    this.rest = rest;
    return slice!;
  }
}
