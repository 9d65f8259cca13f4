/**
 * A scan of one small, plain input that is already in memory. It is one piece of one batch, so it needs no window, no
 * render thread and no signals, which together cost more than scanning it. Whenever things are not that simple, it gives
 * up before it has reported anything, and the caller scans in the usual way.
 */
import { KiB } from '../base/limits.js';
import { BatchHistory } from '../dispatch/batch-history.js';
import type { Queue } from '../dispatch/queue.js';
import type { QueuedScan, Taken } from '../dispatch/queued-scan.js';
import type { Input } from '../inputs/input.js';
import { byteLengthOf } from '../protocol/hit-table.js';
import { NO_DISTANCE, type Piece } from '../protocol/piece.js';
import { END_OF_INPUT, type RenderItem } from '../protocol/render.js';
import { statusOf, type Summary } from '../protocol/summary.js';
import type { BatchTelemetry } from '../protocol/telemetry.js';
import type { ScanResult } from '../protocol/worker.js';
import { Renderer } from '../render/renderer.js';
import { Cutter } from './cutter.js';
import { Meter } from './meter.js';
import type { ScanPlan } from './scan.js';

export interface QuickResult {
  /** The whole answer. */
  readonly body: Buffer;
  readonly summary: Summary;
}

export type QuickPlan = Omit<ScanPlan, 'inputs' | 'onEnd'>;

/** After this long the usual way takes over, with its deadline, and notices if the caller has left. */
export const QUICK_PATIENCE_MS = 2000;
/** A larger table, of some 1,500 hits, is better left to a render thread. */
const MAX_TABLE_BYTES = 160 * KiB;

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
    this.history = new BatchHistory(options.set, options.tuning);
    this.piece = new Cutter(options.set, options.matching, options.tuning).cut(input, 0, Infinity)!;
    this.timer = setTimeout(() => this.fail(), QUICK_PATIENCE_MS);
    queue.offer(this);
  }

  take(maxBytes: number, wholeInputsOnly: boolean): Taken | undefined {
    if (this.isSpent || this.isAbandoned) return undefined;
    if (this.piece.end > maxBytes) {
      if (!wholeInputsOnly) this.fail();
      return undefined;
    }
    this.isSpent = true;
    return {
      scan: this,
      pieces: [this.piece],
      giveBack: () => this.fail(),
      finish: (result, batch) => this.finish(result, batch),
    };
  }

  takeBlock(): 'empty' {
    return 'empty';
  }

  fail(): void {
    this.close(undefined);
  }

  private finish({ table, pieces: [result] }: ScanResult, batch: BatchTelemetry): void {
    const { options, input, piece } = this;
    if (result?.type !== 'rows' || result.hasCrowdedRun || byteLengthOf(table) > MAX_TABLE_BYTES) {
      this.fail();
      return;
    }
    const items: RenderItem[] = [{ type: 'telemetry', batch }];
    if (result.looseEndRow > 0) {
      const ranges = [{ table, firstRow: 0, endRow: result.looseEndRow }];
      items.push({ type: 'input', name: input.name, index: input.index, isNewlyNamed: true, reportFrom: 0 });
      items.push({ type: 'rows', ranges, pieceStart: 0, base: NO_DISTANCE, horizon: END_OF_INPUT });
    }
    const renderer = new Renderer(options.rendering);
    const output = renderer.renderAll(items);
    this.meter.add(batch, batch.backend);
    const telemetry = this.meter.summarize(batch.backend);
    const { hits, hitsByRule, suppressed, truncatedRules } = renderer.status.counts;
    const status = statusOf({ skipped: [], truncatedRules });
    const ruleset = options.setName;
    const summary = {
      status,
      inputs: 1,
      bytes: piece.end,
      hits,
      hitsByRule,
      suppressed,
      truncatedRules,
      skipped: [],
      telemetry,
      ruleset,
    };
    this.close({ body: output.summary(summary).take(), summary });
  }

  private close(result: QuickResult | undefined): void {
    if (this.isAbandoned) return;
    this.isAbandoned = true;
    clearTimeout(this.timer);
    this.queue.withdraw(this);
    this.end(result);
  }
}
