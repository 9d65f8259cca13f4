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
import { byteLengthOf, type HitTable } from '../protocol/hit-table.js';
import { NO_DISTANCE, type Piece } from '../protocol/piece.js';
import { END_OF_INPUT } from '../protocol/render.js';
import { statusOf, type Counts, type Summary } from '../protocol/summary.js';
import type { BatchTelemetry } from '../protocol/telemetry.js';
import type { ScanResult } from '../protocol/worker.js';
import { Output } from '../render/output.js';
import { Renderer } from '../render/renderer.js';
import { Cutter } from './cutter.js';
import { Meter } from './meter.js';
import type { ScanPlan } from './scan.js';

export interface QuickResult {
  /** The whole answer. */
  readonly body: Buffer | string;
  readonly summary: Summary;
}

export type QuickPlan = Omit<ScanPlan, 'inputs' | 'onEnd'>;

/** After this long the usual way takes over, with its deadline, and notices if the caller has left. */
export const QUICK_PATIENCE_MS = 2000;
/** A larger table, of some 1,500 hits, is better left to a render thread. */
const MAX_TABLE_BYTES = 160 * KiB;

const NO_COUNTS: Counts = { hits: 0, hitsByRule: {}, suppressed: 0, truncatedRules: [] };

/** For an answer without hits. A string needs no buffer, and goes out in one piece with the headers. */
class TextOutput extends Output {
  body = '';

  override text(text: string): this {
    this.body += text;
    return this;
  }
}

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
    const { options, piece } = this;
    if (result?.type !== 'rows' || result.runSkip || byteLengthOf(table) > MAX_TABLE_BYTES) {
      this.fail();
      return;
    }
    const { output, counts } = this.render(batch, table, result.looseEndRow);
    this.meter.add(batch, batch.backend);
    const telemetry = this.meter.summarize(batch.backend);
    const { hits, hitsByRule, suppressed, truncatedRules } = counts;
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
    output.summary(summary);
    this.close({ body: output instanceof TextOutput ? output.body : output.take(), summary });
  }

  private render(batch: BatchTelemetry, table: HitTable, endRow: number): { output: Output; counts: Counts } {
    const { rendering } = this.options;
    if (endRow === 0) return { output: new TextOutput(rendering.mediaType).telemetry(batch), counts: NO_COUNTS };
    const renderer = new Renderer(rendering);
    const output = renderer.renderAll([
      { type: 'telemetry', batch },
      { type: 'input', name: this.input.name, index: this.input.index, isNewlyNamed: true, reportFrom: 0 },
      {
        type: 'rows',
        ranges: [{ table, firstRow: 0, endRow }],
        pieceStart: 0,
        base: NO_DISTANCE,
        horizon: END_OF_INPUT,
      },
    ]);
    return { output, counts: renderer.status.counts };
  }

  private close(result: QuickResult | undefined): void {
    if (this.isAbandoned) return;
    this.isAbandoned = true;
    clearTimeout(this.timer);
    this.queue.withdraw(this);
    this.end(result);
  }
}
