/**
 * A scan of one small, plain input that is already in memory. It is one piece of one batch, so it needs no lane, no
 * joining and no signals, which together cost more than scanning it. Whenever things are not that simple, it gives
 * up before it has reported anything, and the caller scans in the usual way.
 */
import { BatchHistory } from '../dispatch/batch-history.js';
import type { Queue } from '../dispatch/queue.js';
import type { Portion, QueuedScan } from '../dispatch/queued-scan.js';
import type { Input } from '../inputs/input.js';
import { runsOf } from '../protocol/hit-table.js';
import type { Hit } from '../protocol/hit.js';
import { NO_DISTANCE, type Piece, type PieceResult } from '../protocol/piece.js';
import { statusOf, type Summary } from '../protocol/summary.js';
import type { BatchTelemetry } from '../protocol/telemetry.js';
import type { Resolved } from '../protocol/worker.js';
import { END_OF_INPUT } from '../render/links.js';
import { Reporter } from '../render/reporter.js';
import { Tally } from '../render/tally.js';
import { Cutter } from './cutter.js';
import { Meter } from './meter.js';
import type { ScanPlan } from './scan.js';

export interface QuickResult {
  readonly batch: BatchTelemetry;
  readonly hits: Hit[];
  readonly summary: Summary;
}

export type QuickPlan = Omit<ScanPlan, 'inputs' | 'onEnd'>;

/** After this long the usual way takes over, with its deadline, and notices if the caller has left. */
export const QUICK_PATIENCE_MS = 2000;
/** More hits, or more text, are better streamed. */
const MAX_ROWS = 1024;
const MAX_TEXT_LENGTH = 1 << 20;

export class QuickScan implements QueuedScan {
  readonly history: BatchHistory;
  isAbandoned = false;
  isSpent = false;
  private readonly piece: Piece;
  private readonly meter = new Meter();
  private readonly timer: NodeJS.Timeout;

  constructor(
    private readonly queue: Queue,
    readonly options: QuickPlan,
    private readonly input: Input,
    private readonly end: (result: QuickResult | undefined) => void,
  ) {
    const cutter = new Cutter(options, options.tuning);
    this.history = new BatchHistory(options.set, options.tuning);
    this.piece = cutter.cut(input, 0, Infinity)!;
    this.timer = setTimeout(() => this.fail(), QUICK_PATIENCE_MS);
    queue.offer(this);
  }

  take(maxBytes: number, wholeInputsOnly: boolean): Portion | undefined {
    if (this.isSpent || this.isAbandoned) return undefined;
    if (this.piece.end > maxBytes) {
      if (!wholeInputsOnly) this.fail();
      return undefined;
    }
    this.isSpent = true;
    return {
      source: this,
      pieces: [this.piece],
      giveBack: () => this.fail(),
      finish: (resolved, batch) => this.finish(resolved, batch),
    };
  }

  takeBlock(): 'empty' {
    return 'empty';
  }

  fail(): void {
    this.close(undefined);
  }

  private finish({ counted, described, pieces: [result] }: Resolved, batch: BatchTelemetry): void {
    const { options, input, piece } = this;
    const table = piece.options.describes ? described : counted;
    const { firstRow, looseEndRow, open, hasCrowdedRun } = result as PieceResult;
    const isSimple = 'open' in result! && open.length === 0 && !hasCrowdedRun;
    if (!isSimple || looseEndRow - firstRow > MAX_ROWS || table.strings.length > MAX_TEXT_LENGTH) {
      this.fail();
      return;
    }
    const tally = new Tally(options.set, options.caps);
    const runs = runsOf(table, firstRow, looseEndRow);
    const groups =
      runs.length === 0
        ? []
        : [...new Reporter(options, tally, input, true).report(runs, 0, NO_DISTANCE, END_OF_INPUT)];
    this.meter.add(batch, batch.backend);
    const { hits, hitsByRule, suppressed, truncatedRules } = tally.summarize();
    const status = statusOf({ skipped: [], truncatedRules });
    const telemetry = this.meter.summarize(batch.backend);
    const summary = {
      status,
      inputs: 1,
      bytes: piece.end,
      hits,
      hitsByRule,
      suppressed,
      truncatedRules,
      skipped: [],
      ruleset: options.setName,
      telemetry,
    };
    this.close({ batch, hits: groups.flat(), summary });
  }

  private close(result: QuickResult | undefined): void {
    if (this.isAbandoned) return;
    this.isAbandoned = true;
    clearTimeout(this.timer);
    this.queue.withdraw(this);
    this.end(result);
  }
}
