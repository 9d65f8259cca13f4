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
import type { SettledBytes } from '../protocol/redaction.js';
import { END_OF_INPUT, type RenderItem } from '../protocol/render.js';
import type { Counts, Summary } from '../protocol/summary.js';
import type { BatchTelemetry } from '../protocol/telemetry.js';
import type { ScanResult } from '../protocol/worker.js';
import { redactedEnding, rendererFor } from '../render/redact/answers.js';
import { Renderer } from '../render/renderer.js';
import { BatchSummaries } from './batch-summaries.js';
import { Cutter } from './cutter.js';
import { round } from './meter.js';
import { Patience, type Wait } from './patience.js';
import type { ScanPlan } from './scan.js';
import { NO_COUNTS } from './totals.js';

export interface QuickResult {
  /** The whole answer. A string has its bytes as Latin-1. */
  readonly body: Buffer | string;
  readonly summary: Summary;
}

export type QuickPlan = Omit<ScanPlan, 'inputs' | 'onEnd'>;

/** After this long the usual way takes over, with its deadline, and notices if the caller has left. */
export const QUICK_PATIENCE_MS = 2000;
/** A larger table, of some 1,500 hits, is better left to a render thread. */
const MAX_TABLE_BYTES = 160 * KiB;

const patience = new Patience(QUICK_PATIENCE_MS);

interface Rendered {
  readonly counts: Counts;
  bodyWith(summary: Summary): QuickResult['body'];
}

export class QuickScan implements QueuedScan {
  readonly history: BatchHistory;
  isAbandoned = false;
  isSpent = false;
  private readonly piece: Piece;
  private readonly startedAt = performance.now();
  private readonly wait: Wait;

  constructor(
    private readonly queue: Queue,
    readonly options: QuickPlan,
    private readonly input: Input,
    private readonly end: (result: QuickResult | undefined) => void,
  ) {
    this.history = new BatchHistory(options.set, options.tuning);
    this.piece = new Cutter(options.set, options.matching, options.tuning).cut(input, 0, Infinity)!;
    this.wait = patience.join(this, this.startedAt);
    queue.offer(this, true);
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
    const rendered = options.rendering.redaction
      ? this.redact(table, result.looseEndRow)
      : this.render(batch, table, result.looseEndRow);
    if (!rendered) {
      this.fail();
      return;
    }
    const ms = round(performance.now() - this.startedAt);
    const summary = BatchSummaries.of(batch).summary(options.setName, piece.end, ms, rendered.counts);
    this.close({ body: rendered.bodyWith(summary), summary });
  }

  private render(batch: BatchTelemetry, table: HitTable, endRow: number): Rendered {
    const { rendering } = this.options;
    if (endRow === 0) {
      const bodyWith = (summary: Summary): string => BatchSummaries.of(batch).cleanAnswer(rendering.mediaType, summary);
      return { counts: NO_COUNTS, bodyWith };
    }
    const renderer = new Renderer(rendering);
    const output = renderer.renderAll([{ type: 'telemetry', batch }, ...this.itemsOf(table, endRow)]);
    return { counts: renderer.counts, bodyWith: (summary) => output.summary(summary).take() };
  }

  /** Nothing if it has to fail. */
  private redact(table: HitTable, endRow: number): Rendered | undefined {
    const { rendering } = this.options;
    const redaction = rendering.redaction!;
    const { source, end } = this.piece;
    if (endRow === 0 && !redaction.asText && source.kind === 'inline')
      return { counts: NO_COUNTS, bodyWith: () => source.bytes as Buffer };
    const renderer = rendererFor(rendering);
    const chunks = [renderer.render(this.itemsOf(table, endRow, { source, end }), 0)];
    while (chunks.at(-1)!.hasMore) chunks.push(renderer.more());
    if (chunks.at(-1)!.isFull) return undefined;
    const bodyWith = (summary: Summary): Buffer =>
      Buffer.concat([...chunks.map(({ bytes }) => bytes), redactedEnding(redaction, summary)]);
    return { counts: renderer.status.counts, bodyWith };
  }

  private itemsOf(table: HitTable, endRow: number, bytes?: SettledBytes): RenderItem[] {
    const ranges = [{ table, firstRow: 0, endRow }];
    return [
      { type: 'input', name: this.input.name, index: this.input.index, isNewlyNamed: true, reportFrom: 0 },
      { type: 'rows', ranges, pieceStart: 0, base: NO_DISTANCE, horizon: END_OF_INPUT, bytes },
    ];
  }

  private close(result: QuickResult | undefined): void {
    if (this.isAbandoned) return;
    this.isAbandoned = true;
    this.wait.leave();
    this.queue.withdraw(this);
    this.end(result);
  }
}
